//! Turns a tuned game's planes into a number for each cell.

use fearless_simd::{prelude::*, u8x16, u16x16};

use super::goal::PartCounts;
use super::mechanics::tuned::pieces::Pieces;
use super::mechanics::tuned::stored::StoredPieces;
use super::needs::Needs;
use super::piece::Piece;
use super::prepared::Prepared;
use super::state::State;
use super::swap_set::SwapSet;
use candymill_board::tile::SIDE;
use candymill_board::{Cpu, Plane, Quad};

/// The number of a hole, which is its place among the pieces and has the fifth plane to itself.
const HOLE: u8 = 16;

/// What the games of both kinds of level have on planes.
pub struct View<'a> {
    level: &'a Prepared,
    colors: &'a Quad,
    pieces: Option<&'a StoredPieces>,
    pub needs: &'a Needs,
    pub parts: PartCounts,
    pub legal: &'a SwapSet,
    pub cpu: Cpu,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn of(state: &'a State, level: &'a Prepared) -> Self {
        match state {
            State::Tuned(position, _, cpu) => Self {
                level,
                colors: &position.board.quad,
                pieces: None,
                needs: &position.board.needs,
                parts: PartCounts::default(),
                legal: position.legal(),
                cpu: *cpu,
            },
            State::TunedPieces(position, _, cpu) => Self {
                level,
                colors: &position.board.pieces.colors,
                pieces: Some(&position.board.pieces),
                needs: &position.board.needs,
                parts: position.board.parts,
                legal: position.legal(),
                cpu: *cpu,
            },
            State::Reference(..) | State::ReferencePieces(..) => unreachable!("a batch is tuned"),
        }
    }

    #[inline(always)]
    pub fn colors_and_holes(&self) -> [Plane; 5] {
        let [a, b, c, d] = *self.colors;
        [a, b, c, d, self.holes()]
    }

    /// The bits of each piece's place in [`Piece::SYMBOLS`].
    #[inline(always)]
    pub fn piece_numbers<S: Simd>(&self, simd: S) -> [Plane; 5] {
        let mut planes = [Plane::default(); 5];
        planes[4] = self.holes();
        let (Some(stored), Some(level)) = (self.pieces, &self.level.pieces) else { return planes };
        let pieces = Pieces::<S, 4>::load(simd, stored);
        let mut bits = [pieces.none(); 4];
        let walls =
            self.level.tiles.open.get::<S, u16x16<S>>(simd) ^ level.open.get::<S, u16x16<S>>(simd);
        add(&mut bits, 1, pieces.of(Piece::RowStriped));
        add(&mut bits, 2, pieces.of(Piece::ColumnStriped));
        add(&mut bits, 3, pieces.of(Piece::Wrapped));
        add(&mut bits, 4, pieces.of(Piece::Bomb));
        add(&mut bits, 5, pieces.locked);
        for layers in 1..=7 {
            add(&mut bits, 5 + layers, pieces.blockers_of(layers));
        }
        add(&mut bits, 13, pieces.chocolate);
        add(&mut bits, 14, pieces.of(Piece::Ingredient));
        add(&mut bits, 15, walls);
        for (plane, bits) in planes.iter_mut().zip(bits) {
            plane.set(bits);
        }
        planes
    }

    /// Also all that lies off the board.
    #[inline(always)]
    fn holes(&self) -> Plane {
        Plane(self.level.tiles.open.0.map(|open| !open))
    }
}

/// Gives some cells that had 0 a number.
#[inline(always)]
fn add<S: Simd>(bits: &mut [u16x16<S>; 4], number: u8, cells: u16x16<S>) {
    for (bit, plane) in bits.iter_mut().enumerate() {
        if (number >> bit) & 1 != 0 {
            *plane |= cells;
        }
    }
}

/// Room for a board's numbers, and for what its last row spills.
pub type Scratch = [u8; SIDE * SIDE + SIDE];

/// Writes the number of each cell of `rows` to `out`, in rows of `cols`. Holes get `for_hole`, and
/// so does the rest of `out`.
#[inline(always)]
pub fn unpack<S: Simd>(
    simd: S,
    planes: &[Plane],
    (rows, cols): (usize, usize),
    for_hole: i8,
    scratch: &mut Scratch,
    out: &mut [i8],
) {
    // Whole vectors are stored, and each row overwrites what the one before spilled.
    for row in 0..rows {
        let mut numbers = u16x16::splat(simd, 0);
        for plane in planes.iter().rev() {
            let bits = (plane.get::<S, u16x16<S>>(simd) >> (rows - 1 - row) as u32) & 1;
            numbers = numbers + numbers + bits;
        }
        let (left, right) = numbers.split();
        let bytes: u8x16<S> = left.narrow(right);
        let bytes = bytes.simd_eq(HOLE).select(u8x16::splat(simd, for_hole as u8), bytes);
        bytes.store_slice(&mut scratch[row * cols..][..SIDE]);
    }
    let (board, padding) = out.split_at_mut(rows * cols);
    for (out, &number) in board.iter_mut().zip(&*scratch) {
        *out = number as i8;
    }
    if !padding.is_empty() {
        padding.fill(for_hole);
    }
}
