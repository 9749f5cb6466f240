//! Move generation: finds all legal swaps of a board at once, on its bit planes.
//!
//! Six masks say which candies equal the cell at an offset: one and two to the right, one and two
//! up, and on both diagonals to the right. Equality is transitive, so shifted copies of those masks
//! can find every run that a swap would make. When the candy `X` below moves right, it makes a run
//! if it equals both `a`s, both `b`s, both `c`s, or the nearer `b` and the nearer `c`. The other
//! three directions are the same, rotated.
//!
//! ```text
//!   b
//!   b
//! X . a a
//!   c
//!   c
//! ```

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::simd::bitboard::Mask;

/// Returns the legal vertical swaps, marked on their lower cell, and the horizontal ones, marked on
/// their left cell. `planes` are the bit planes of the colours, and `none` is the empty mask. The
/// board may already have runs.
#[inline(always)]
pub fn legal_swaps<M: Mask>(none: M, planes: &[M]) -> [M; 2] {
    let mut candies = none;
    for &plane in planes {
        candies = candies | plane;
    }
    let [vertical, horizontal] = swaps_into_runs(none, planes, candies, candies);
    // On a board that already has a run, swapping two of its candies would seem to make that run.
    let mut differ = [none; 2];
    for &plane in planes {
        differ = [differ[0] | (plane ^ plane.at(0, 1)), differ[1] | (plane ^ plane.at(1, 0))];
    }
    [vertical & differ[0], horizontal & differ[1]]
}

/// Returns the swaps that make a run, in the form of [`legal_swaps`], on a board that has no run
/// yet. `candies` are the cells with a colour, and only `loose` cells can be swapped.
#[inline(always)]
pub fn swaps_into_runs<M: Mask>(none: M, planes: &[M], candies: M, loose: M) -> [M; 2] {
    let [up, down, right, left] = landings(none, planes, candies);
    [
        (up.makes_run() | down.makes_run()) & loose & loose.at(0, 1),
        (right.makes_run() | left.makes_run()) & loose & loose.at(1, 0),
    ]
}

/// What the candies that move in one direction would match where they land. Each mask has a bit for
/// each swap, on the swap's lower or left cell.
pub struct Landing<M> {
    /// The step that the candies make, to the right and up.
    pub direction: (i32, i32),
    /// The swaps whose candy equals both of the next two cells in that direction.
    pub ahead: M,
    /// For each side of its path, the swaps whose candy equals its new neighbour there. The upper
    /// or right side comes first.
    pub near: [M; 2],
    /// For each side, the swaps whose candy equals both that neighbour and the cell beyond it.
    pub far: [M; 2],
}

impl<M: Mask> Landing<M> {
    /// `beyond` says, for each side, whether the new neighbour equals the cell beyond it.
    #[inline(always)]
    fn new(direction: (i32, i32), ahead: M, near: [M; 2], beyond: [M; 2]) -> Self {
        Self { direction, ahead, near, far: [near[0] & beyond[0], near[1] & beyond[1]] }
    }

    /// Returns the swaps whose candy makes a run across its path.
    #[inline(always)]
    pub fn across(&self) -> M {
        self.far[0] | self.far[1] | (self.near[0] & self.near[1])
    }

    #[inline(always)]
    fn makes_run(&self) -> M {
        self.ahead | self.across()
    }
}

/// Returns the landings of the candies that move up, down, right and left.
#[inline(always)]
pub fn landings<M: Mask>(none: M, planes: &[M], candies: M) -> [Landing<M>; 4] {
    const OFFSETS: [(i32, i32); 6] = [(1, 0), (2, 0), (0, 1), (0, 2), (1, 1), (1, -1)];
    let mut equal = [!none; 6];
    for &plane in planes {
        for (equal, (right, up)) in equal.iter_mut().zip(OFFSETS) {
            *equal = *equal & !(plane ^ plane.at(right, up));
        }
    }
    for equal in &mut equal {
        *equal = *equal & candies;
    }
    let [right, right_2, up, up_2, rising, falling] = equal;
    [
        Landing::new(
            (0, 1),
            up_2 & up.at(0, 2),
            [rising, falling.at(-1, 1)],
            [right.at(1, 1), right.at(-2, 1)],
        ),
        Landing::new(
            (0, -1),
            up_2.at(0, -1) & up.at(0, -2),
            [falling.at(0, 1), rising.at(-1, 0)],
            [right.at(1, 0), right.at(-2, 0)],
        ),
        Landing::new(
            (1, 0),
            right_2 & right.at(2, 0),
            [rising, falling],
            [up.at(1, 1), up.at(1, -2)],
        ),
        Landing::new(
            (-1, 0),
            right_2.at(-1, 0) & right.at(-2, 0),
            [falling.at(0, 1), rising.at(0, -1)],
            [up.at(0, 1), up.at(0, -2)],
        ),
    ]
}

pub const WIDE_SIDE: usize = 64;

/// A mask with a 64-bit word for each column, for boards that are larger than 16x16.
#[derive(Clone, Copy)]
pub struct WideMask(pub [u64; WIDE_SIDE]);

impl Mask for WideMask {
    fn at(self, right: i32, up: i32) -> Self {
        Self(std::array::from_fn(|col| {
            let column = self.0.get(col.wrapping_add_signed(right as isize)).copied().unwrap_or(0);
            if up >= 0 { column >> up } else { column << -up }
        }))
    }
}

macro_rules! column_by_column {
    ($($operator:ident::$method:ident),*) => {$(
        impl $operator for WideMask {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|col| self.0[col].$method(other.0[col])))
            }
        }
    )*};
}

column_by_column!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl Not for WideMask {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(u64::not))
    }
}
