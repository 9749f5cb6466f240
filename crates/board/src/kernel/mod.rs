//! The SIMD kernels, which stabilize one board that is stored as [bit planes](Planes).
//!
//! There is one kernel for boards of one *tile* (up to 16 by 16), in [`small`], and one for all
//! others, in `large`. This file picks the kernel, and has the bit operations that both share. No
//! kernel allocates, and each uses a fixed amount of stack.
//!
//! A lane of a vector is a column, with its bottom cell in the lowest bit. Two cells are equal if
//! no plane tells them apart, so XOR with a shifted plane compares all cells at once
//! ([`Comparison`]). The candies in a run, three or more equal ones in line, are called *doomed*.
//! Once they are removed, the others fall by closing the lowest gap of every column, again and
//! again.

mod large;
pub mod small;

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u16x16, u64x4};

use self::large::LargeBoard;
pub(crate) use self::large::Progress;
use self::small::{Holes, NoHoles};
use crate::planes::BAND_ROWS;
use crate::{Cpu, MAX_SIDE, Outcome, Plane, Planes, vectorized};

/// The number of bands of 64 rows in the tallest board.
const MAX_BANDS: usize = MAX_SIDE / BAND_ROWS;

/// Crushes runs and lets candies fall until no run is left. With `settle_first`, candies above an
/// empty cell fall before the first round.
pub(crate) fn stabilize(cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    // Each arm has its own dispatch, so that small boards do not pay for the large kernel's stack
    // frame.
    match (board.is_one_tile(), board.hole_count > 0) {
        (true, false) => vectorized!(cpu, simd => stabilize_small(simd, board, settle_first)),
        (true, true) => vectorized!(cpu, simd => {
            small::stabilize(simd, &holes_of_small(simd, board), &mut board.quads, settle_first)
        }),
        (false, false) => vectorized!(cpu, simd => stabilize_large(simd, cpu, board, settle_first)),
        (false, true) => {
            vectorized!(cpu, simd => stabilize_large_with_holes(simd, cpu, board, settle_first))
        }
    }
}

/// Returns the masks by which candies fall past the holes of a one-tile board, if it has any.
#[inline(always)]
fn holes_of_small<S: Simd>(simd: S, board: &Planes) -> Holes {
    Holes::new(simd, &board.holes().first().copied().unwrap_or_default())
}

#[inline(always)]
fn stabilize_small<S: Simd>(simd: S, board: &mut Planes, settle_first: bool) -> Outcome {
    match &mut board.quads[..] {
        // A local copy of the four planes stays in registers, which saves a quarter of the time.
        [quad] => {
            let mut local = [*quad];
            let outcome = small::stabilize(simd, &NoHoles, &mut local, settle_first);
            [*quad] = local;
            outcome
        }
        quads => small::stabilize(simd, &NoHoles, quads, settle_first),
    }
}

/// Stabilizes a board of several tiles that has no holes.
///
/// Every arm is the same code, compiled with different constants. Knowing that there is one band
/// nearly halves the time, and one nibble (candies up to 15) saves a quarter. Candies up to 7 leave
/// `quad[3]` empty, and skipping that plane saves a sixth of the rest.
#[inline(always)]
fn stabilize_large<S: Simd>(simd: S, cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    match (board.bands(), board.nibbles) {
        (1, 1) if board.quads.iter().all(|quad| quad[3].0 == [0; 4]) => {
            LargeBoard::<S, 1>::new(simd, cpu, board, 1)
                .without_last_plane()
                .stabilize(settle_first)
        }
        (1, 1) => LargeBoard::<S, 1>::new(simd, cpu, board, 1).stabilize(settle_first),
        (1, nibbles) => LargeBoard::<S, 1>::new(simd, cpu, board, nibbles).stabilize(settle_first),
        (_, 1) => LargeBoard::<S, MAX_BANDS>::new(simd, cpu, board, 1).stabilize(settle_first),
        (_, nibbles) => {
            LargeBoard::<S, MAX_BANDS>::new(simd, cpu, board, nibbles).stabilize(settle_first)
        }
    }
}

#[inline(always)]
fn stabilize_large_with_holes<S: Simd>(
    simd: S,
    cpu: Cpu,
    board: &mut Planes,
    settle_first: bool,
) -> Outcome {
    match (board.bands(), board.nibbles) {
        (1, 1) => LargeBoard::<S, 1>::with_holes(simd, cpu, board, 1).stabilize(settle_first),
        (_, 1) => {
            LargeBoard::<S, MAX_BANDS>::with_holes(simd, cpu, board, 1).stabilize(settle_first)
        }
        (_, nibbles) => LargeBoard::<S, MAX_BANDS>::with_holes(simd, cpu, board, nibbles)
            .stabilize(settle_first),
    }
}

/// Lets every candy fall, and crushes nothing.
pub(crate) fn settle(cpu: Cpu, board: &mut Planes) {
    let nibbles = board.nibbles;
    if board.is_one_tile() {
        vectorized!(cpu, simd => small::settle(simd, &holes_of_small(simd, board), &mut board.quads));
    } else {
        vectorized!(cpu, simd => LargeBoard::<_, MAX_BANDS>::with_holes(simd, cpu, board, nibbles).settle());
    }
}

/// Plays one round, and appends the index in reading order of each removed cell to `removed`.
/// `progress` must be `None` before a board's first round.
pub(crate) fn step(
    cpu: Cpu,
    board: &mut Planes,
    progress: &mut Option<Progress>,
    removed: &mut Vec<u32>,
) {
    let Planes { rows, cols, nibbles, .. } = *board;
    let mut report = |col: usize, floor: usize, mut cells: u64| {
        while cells != 0 {
            let row = rows - 1 - floor - cells.trailing_zeros() as usize;
            removed.push((row * cols + col) as u32);
            cells &= cells - 1;
        }
    };
    if board.is_one_tile() {
        let doomed = vectorized!(cpu, simd => small::step(simd, &holes_of_small(simd, board), &mut board.quads));
        for (col, cells) in doomed.into_iter().enumerate() {
            report(col, 0, cells.into());
        }
    } else {
        vectorized!(cpu, simd => {
            LargeBoard::<_, MAX_BANDS>::with_holes(simd, cpu, board, nibbles).step(progress, &mut report)
        });
    }
}

/// A 256-bit vector whose lanes are columns of a bit plane, with the bottom cell in the lowest bit.
pub trait Columns<S: Simd>: SimdInt<S, ByteVector = u8x32<S>, Element: From<u8>> {
    /// Returns the vector with no bit set.
    #[inline(always)]
    fn empty(simd: S) -> Self {
        Self::splat(simd, 0.into())
    }

    /// Whether any bit is set.
    #[inline(always)]
    fn any(self) -> bool {
        self.simd_eq(Self::empty(self.token())).any_false()
    }

    /// Returns the set bits above each lane's lowest zero, which are the cells over a gap.
    /// `x & (x + 1)` clears the bits under that zero, so `0b1011` becomes `0b1000`.
    #[inline(always)]
    fn floating(self) -> Self {
        self & (self + Self::splat(self.token(), 1.into()))
    }
}

impl<S: Simd> Columns<S> for u16x16<S> {}
impl<S: Simd> Columns<S> for u64x4<S> {}

/// Loads the first `COUNT` of a tile's planes as vectors. Planes that `stored` lacks are zero.
#[inline(always)]
pub fn load<S: Simd, const COUNT: usize>(simd: S, stored: &[Plane]) -> [u16x16<S>; COUNT] {
    let mut planes = [u16x16::empty(simd); COUNT];
    for (plane, stored) in planes.iter_mut().zip(stored) {
        *plane = stored.get(simd);
    }
    planes
}

/// Returns the cells that hold a candy, which is the OR of the planes.
#[inline(always)]
pub fn occupied<S: Simd, V: Columns<S>>(simd: S, planes: &[Plane]) -> V {
    let mut candies = V::empty(simd);
    for plane in planes {
        candies |= plane.get::<S, V>(simd);
    }
    candies
}

/// Compares all cells with their neighbours, one plane at a time. Two cells are equal if no plane
/// differs.
pub struct Comparison<S, V> {
    /// The cells that are set in any of the planes so far.
    pub candies: V,
    /// The cells that differ from the one under them.
    unlike_below: V,
    /// The cells that differ from either of the two to their right.
    unlike_right: V,
    simd: PhantomData<S>,
}

impl<S: Simd, V: Columns<S>> Comparison<S, V> {
    /// Starts a comparison with no planes. `empty` must be the vector of zeros.
    #[inline(always)]
    pub fn new(empty: V) -> Self {
        Self { candies: empty, unlike_below: empty, unlike_right: empty, simd: PhantomData }
    }

    /// Adds a plane to the comparison. `below`, `right` and `far_right` are the same plane, shifted
    /// so that each cell has the bit of the cell one down, one to the right and two to the right.
    #[inline(always)]
    pub fn add(&mut self, plane: V, below: V, right: V, far_right: V) {
        self.candies |= plane;
        self.unlike_below |= plane ^ below;
        self.unlike_right |= (plane ^ right) | (plane ^ far_right);
    }

    /// Returns the candies that equal the one under them.
    #[inline(always)]
    pub fn stacked(&self) -> V {
        self.candies & !self.unlike_below
    }

    /// Returns the candies that are the leftmost of three equal ones in a row.
    #[inline(always)]
    pub fn row_starts(&self) -> V {
        self.candies & !self.unlike_right
    }
}

/// Removes the cells that are not in `kept`, and lets the rest fall to the bottom of their lanes.
/// It closes the lowest gap of every lane at once, until none is left.
#[inline(always)]
fn compact<S: Simd, V: Columns<S>>(simd: S, planes: &mut [Plane], mut kept: V) {
    for plane in &mut *planes {
        plane.set(plane.get::<S, V>(simd) & kept);
    }
    loop {
        // Each pass closes three gaps, as many as a vertical run leaves. A test after each gap
        // would often be mispredicted.
        let mut moving = [kept; 3];
        for moving in &mut moving {
            *moving = kept.floating();
            kept = lower(kept, *moving);
        }
        for plane in &mut *planes {
            plane.set(lower(lower(lower(plane.get(simd), moving[0]), moving[1]), moving[2]));
        }
        if !kept.floating().any() {
            return;
        }
    }
}

/// Moves the bits of `plane` that are in `moving` down by one, using `x - x / 2 = x / 2`. The bit
/// under each block of moving cells must be zero.
#[inline(always)]
pub fn lower<S: Simd, V: Columns<S>>(plane: V, moving: V) -> V {
    plane - ((plane & moving) >> 1)
}
