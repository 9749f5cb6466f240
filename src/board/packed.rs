//! Stabilizes small boards of small candies straight from a byte a cell, and back.

use fearless_simd::{prelude::*, u8x16};

use super::cpu::{Cpu, vectorized};
use super::gravity::NoHoles;
use super::outcome::Outcome;
use super::planes::Plane;
use super::small;
use super::tile::{self, SIDE, Tile};

/// The largest cell that fits.
pub const MAX_PACKED: u8 = 15;

/// Bytes after the last board that both slices must have: a row is loaded and stored 16 at a time.
/// What spills past a row's end is masked off, or overwritten by the next row.
pub const PACKED_SLACK: usize = SIDE;

/// Takes a board for each of `outcomes`.
pub fn stabilize_packed(
    cpu: Cpu,
    (rows, cols): (usize, usize),
    settle_first: bool,
    (boards, stable): (&[u8], &mut [u8]),
    outcomes: &mut [Outcome],
) {
    debug_assert!(boards.len().min(stable.len()) >= outcomes.len() * rows * cols + PACKED_SLACK);
    let tile = Tile::whole(rows, cols);
    vectorized!(cpu, simd => {
        for (index, outcome) in outcomes.iter_mut().enumerate() {
            let start = index * rows * cols;
            *outcome = stabilize_one(simd, tile, settle_first, &boards[start..], &mut stable[start..]);
        }
    });
}

#[inline(always)]
fn stabilize_one<S: Simd>(
    simd: S,
    tile: Tile,
    settle_first: bool,
    board: &[u8],
    stable: &mut [u8],
) -> Outcome {
    let [a, b, c, d] = tile.pack(
        simd,
        #[inline(always)]
        |row| tile::widen_row(simd, &board[row * tile.cols..]),
    );
    let mut quads = [[Plane::of(a), Plane::of(b), Plane::of(c), Plane::of(d)]];
    let outcome = small::stabilize(simd, &NoHoles, &mut quads, settle_first);
    let [[a, b, c, d]] = quads;
    let packed = tile::transpose([a.get(simd), b.get(simd), c.get(simd), d.get(simd)]);
    tile.for_each_row(
        #[inline(always)]
        |row| {
            let (left, right) = row.cells(&packed).split();
            let bytes: u8x16<S> = left.narrow(right);
            bytes.store_slice(&mut stable[row.number * tile.cols..][..SIDE]);
        },
    );
    outcome
}
