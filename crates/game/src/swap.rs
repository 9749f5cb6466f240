//! Swaps, in two forms.
//!
//! [`Swap`] is the public form: a row, a column and a direction, ordered by action number. Inside a
//! game, a swap is a [`SwapBit`], the index of a bit in a [`SwapSet`] of two bit planes. The set
//! has one bit for each cell and direction, so SIMD code can find all legal swaps at once, and a
//! bot can pick one without building a list.

use std::hint::select_unpredictable;

use candymill_base::random::Rng;
use candymill_board::tile::SIDE;
use candymill_board::{Cpu, Plane};
use fearless_simd::prelude::*;

/// An exchange of two cells that share a side.
///
/// Swaps have the same order everywhere: the vertical ones in reading order, then the horizontal
/// ones. A swap's index in that order is its *action* number.
///
/// ```
/// # use candymill_game as candymill;
/// use candymill::Swap;
///
/// assert_eq!(Swap::right(0, 1).cells(), [0, 1, 0, 2]);
/// assert_eq!(Swap::right(0, 1).action(2, 3), Some(4));
/// assert_eq!(Swap::all(2, 3).len(), 7);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Swap {
    /// Whether the second cell is to the right of the first, and not below it.
    pub(crate) is_horizontal: bool,
    /// The row of the upper or left cell.
    pub(crate) row: usize,
    /// The column of the upper or left cell.
    pub(crate) col: usize,
}

impl Swap {
    /// Returns the swap of the cell at `row` and `col` with the one below it.
    pub fn down(row: usize, col: usize) -> Self {
        Self { is_horizontal: false, row, col }
    }

    /// Returns the swap of the cell at `row` and `col` with the one to its right.
    pub fn right(row: usize, col: usize) -> Self {
        Self { is_horizontal: true, row, col }
    }

    /// Returns every swap of a board, legal or not, ordered by action number.
    pub fn all(rows: usize, cols: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..Self::count(rows, cols)).map(move |action| Self::from_action(action, rows, cols))
    }

    /// Returns the two cells as `[row, col, row2, col2]`, the upper or left cell first.
    pub fn cells(self) -> [usize; 4] {
        let (row, col) = self.second();
        [self.row, self.col, row, col]
    }

    /// Returns the swap's action number on a board of this size, or `None` if it leaves the board.
    pub fn action(self, rows: usize, cols: usize) -> Option<usize> {
        let (last_row, last_col) = self.second();
        if last_row >= rows || last_col >= cols {
            return None;
        }
        Some(if self.is_horizontal {
            (rows - 1) * cols + self.row * (cols - 1) + self.col
        } else {
            self.row * cols + self.col
        })
    }

    #[doc(hidden)]
    pub fn count(rows: usize, cols: usize) -> usize {
        rows.saturating_sub(1) * cols + rows * cols.saturating_sub(1)
    }

    /// Returns the swap with an action number, which must be below [`Self::count`].
    fn from_action(action: usize, rows: usize, cols: usize) -> Self {
        match action.checked_sub((rows - 1) * cols) {
            None => Self::down(action / cols, action % cols),
            Some(index) => Self::right(index / (cols - 1), index % (cols - 1)),
        }
    }

    /// Returns the swap whose left or lower cell is in column `col`, `height` cells above the
    /// bottom row.
    #[inline(always)]
    pub(crate) fn from_bit(is_horizontal: bool, col: usize, height: usize, rows: usize) -> Self {
        Self { is_horizontal, row: rows - 1 - height - usize::from(!is_horizontal), col }
    }

    /// Returns the row and column of the upper or left cell.
    #[doc(hidden)]
    pub fn first(self) -> (usize, usize) {
        (self.row, self.col)
    }

    /// Returns the row and column of the lower or right cell.
    #[doc(hidden)]
    pub fn second(self) -> (usize, usize) {
        let across = usize::from(self.is_horizontal);
        (self.row.saturating_add(1 - across), self.col.saturating_add(across))
    }
}

/// A swap, as the index of its bit in a [`SwapSet`].
#[derive(Clone, Copy, Default)]
pub struct SwapBit(u16);

impl SwapBit {
    /// Converts a swap, which must lie on a board that has `rows` rows.
    #[inline]
    pub fn new(swap: Swap, rows: usize) -> Self {
        let height = rows - 1 - swap.second().0;
        Self(((usize::from(swap.is_horizontal) * SIDE + swap.col) * SIDE + height) as u16)
    }

    #[inline(always)]
    pub fn is_horizontal(self) -> bool {
        usize::from(self.0) >= SIDE * SIDE
    }

    /// Returns the column of the swap's left or lower cell, and its height above the bottom row.
    #[inline(always)]
    pub fn col_and_height(self) -> (usize, usize) {
        (usize::from(self.0) / SIDE % SIDE, usize::from(self.0) % SIDE)
    }

    #[inline]
    pub fn to_swap(self, rows: usize) -> Swap {
        let (col, height) = self.col_and_height();
        Swap::from_bit(self.is_horizontal(), col, height, rows)
    }
}

/// A set of swaps on a board of up to 16x16 cells. Bots pick the nth set bit, so changing the order
/// of the bits would change every seed's games.
#[derive(Clone, Copy, Default)]
pub struct SwapSet {
    /// The vertical swaps, marked on their lower cell, then the horizontal ones, marked on their
    /// left cell.
    pub planes: [Plane; 2],
    len: u32,
}

impl SwapSet {
    const WORDS: usize = 8;

    #[inline(always)]
    pub fn new([vertical, horizontal]: [Plane; 2]) -> Self {
        Self { planes: [vertical, horizontal], len: vertical.count() + horizontal.count() }
    }

    /// Collects swaps, which must lie on a board that has `rows` rows.
    pub fn from_swaps(swaps: impl Iterator<Item = Swap>, rows: usize) -> Self {
        let mut planes = [Plane::default(); 2];
        for swap in swaps {
            let bit = usize::from(SwapBit::new(swap, rows).0);
            planes[bit / 256].0[bit / 64 % 4] |= 1 << (bit % 64);
        }
        Self::new(planes)
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        self.planes[index / 4 % 2].0[index % 4]
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn to_vec(self) -> Vec<SwapBit> {
        let mut swaps = Vec::new();
        self.for_each(|swap| swaps.push(swap));
        swaps
    }

    pub fn to_sorted_swaps(self, rows: usize) -> Vec<Swap> {
        let mut swaps = Vec::new();
        self.for_each(|swap| swaps.push(swap.to_swap(rows)));
        swaps.sort_unstable();
        swaps
    }

    #[inline]
    pub fn contains(&self, SwapBit(bit): SwapBit) -> bool {
        (self.word(usize::from(bit) / 64) >> (bit % 64)) & 1 != 0
    }

    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(SwapBit)) {
        for index in 0..Self::WORDS {
            let mut bits = self.word(index);
            while bits != 0 {
                visit(SwapBit((64 * index as u32 + bits.trailing_zeros()) as u16));
                bits &= bits - 1;
            }
        }
    }

    /// Picks uniformly among the swaps with the greatest `worth`. That function returns how much a
    /// swap takes off the goal and, to break ties, how many candies it crushes.
    #[inline(always)]
    pub fn pick_best(&self, random: &mut Rng, worth: impl Fn(SwapBit) -> (u32, u32)) -> SwapBit {
        let mut best = [SwapBit::default(); 2 * SIDE * SIDE];
        let mut ties = 0;
        let mut max_worth = 0;
        self.for_each(
            #[inline(always)]
            |swap| {
                let (gain, candies) = worth(swap);
                // A board has at most 256 candies, so the packed pair compares as a tuple would.
                let worth = (gain << 16) | candies;
                // Which swap is better cannot be predicted, so this has no branch. Every swap is
                // stored, but only a best one is counted. The `%` removes a bounds check.
                ties = select_unpredictable(worth > max_worth, 0, ties);
                max_worth = max_worth.max(worth);
                best[ties % best.len()] = swap;
                ties += usize::from(worth == max_worth);
            },
        );
        random.pick(&best[..ties])
    }

    /// Returns the swap at index `rank`, in the order of the bits.
    #[inline(always)]
    pub fn nth<S: Simd>(&self, simd: S, cpu: Cpu, rank: u32) -> SwapBit {
        SwapBit(nth_set_bit(simd, cpu, &self.planes, rank) as u16)
    }
}

/// Returns the index of the set bit of `planes` that has `rank` set bits before it.
#[inline(always)]
pub fn nth_set_bit<S: Simd, const PLANES: usize>(
    simd: S,
    cpu: Cpu,
    planes: &[Plane; PLANES],
    rank: u32,
) -> usize {
    let word = |index: usize| planes[index / 4 % PLANES].0[index % 4];
    // Which word holds the bit cannot be predicted, so this loop has no branch.
    let mut index = 0;
    let mut skipped = 0;
    let mut seen = 0;
    for before in 0..4 * PLANES - 1 {
        seen += word(before).count_ones();
        index = select_unpredictable(seen <= rank, before + 1, index);
        skipped = select_unpredictable(seen <= rank, seen, skipped);
    }
    64 * index + nth_bit(simd, cpu, word(index), rank - skipped) as usize
}

/// Returns the index of the set bit of `word` that has `rank` set bits below it, using x86's PDEP
/// instruction on the CPUs where it is fast.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn nth_bit<S: Simd>(simd: S, cpu: Cpu, mut word: u64, rank: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2()
        && cpu.use_pext
    {
        return deposit(avx2, 1 << rank, word).trailing_zeros();
    }
    for _ in 0..rank {
        word &= word - 1;
    }
    word.trailing_zeros()
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn deposit(avx2: Avx2, bits: u64, mask: u64) -> u64 {
        std::arch::x86_64::_pdep_u64(bits, mask)
    }
);
