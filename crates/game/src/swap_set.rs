//! The legal swaps of a tile as bits, and the choice of one of them.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::swap::Swap;
use candymill_base::random::Rng;
use candymill_board::tile::SIDE;
use candymill_board::{Cpu, Plane};

/// A swap as the number of its bit in a [`SwapSet`].
#[derive(Clone, Copy, Default)]
pub struct SwapBit(u16);

impl SwapBit {
    /// Takes a swap that lies on a board of so many rows.
    #[inline]
    pub fn of(swap: Swap, rows: usize) -> Self {
        let height = rows - 1 - swap.second().0;
        Self(((usize::from(swap.is_horizontal) * SIDE + swap.col) * SIDE + height) as u16)
    }

    #[inline(always)]
    pub fn is_horizontal(self) -> bool {
        usize::from(self.0) >= SIDE * SIDE
    }

    /// Of its left or lower cell.
    #[inline(always)]
    pub fn col_and_height(self) -> (usize, usize) {
        (usize::from(self.0) / SIDE % SIDE, usize::from(self.0) % SIDE)
    }

    #[inline]
    pub fn swap(self, rows: usize) -> Swap {
        let (col, height) = self.col_and_height();
        Swap::of_bit(self.is_horizontal(), col, height, rows)
    }
}

/// Its order, by which bots pick, is that of its bits.
#[derive(Clone, Copy, Default)]
pub struct SwapSet {
    /// Vertical swaps by their lower cell, then horizontal ones by their left cell.
    pub planes: [Plane; 2],
    len: u32,
}

impl SwapSet {
    const WORDS: usize = 8;

    #[inline(always)]
    pub fn new([vertical, horizontal]: [Plane; 2]) -> Self {
        Self { planes: [vertical, horizontal], len: vertical.count() + horizontal.count() }
    }

    /// Takes swaps that lie on a board of so many rows.
    pub fn of(swaps: impl Iterator<Item = Swap>, rows: usize) -> Self {
        let mut planes = [Plane::default(); 2];
        for swap in swaps {
            let bit = usize::from(SwapBit::of(swap, rows).0);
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

    /// Picks evenly among the swaps of the most `worth`, which is their gain and then their candies.
    #[inline(always)]
    pub fn pick_best(&self, random: &mut Rng, worth: impl Fn(SwapBit) -> (u32, u32)) -> SwapBit {
        let mut best = [SwapBit::default(); 2 * SIDE * SIDE];
        let mut ties = 0;
        let mut most = 0;
        self.for_each(
            #[inline(always)]
            |swap| {
                let (gain, candies) = worth(swap);
                let worth = (gain << 16) | candies;
                // Which swap is better cannot be predicted, so this has no branch.
                ties = select_unpredictable(worth > most, 0, ties);
                most = most.max(worth);
                best[ties % best.len()] = swap;
                ties += usize::from(worth == most);
            },
        );
        random.pick(&best[..ties])
    }

    /// The swap that has `rank` others before it.
    #[inline(always)]
    pub fn nth<S: Simd>(&self, simd: S, cpu: Cpu, rank: u32) -> SwapBit {
        SwapBit(nth_bit_of(simd, cpu, &self.planes, rank) as u16)
    }
}

/// The number of the bit of some planes that has `rank` others before it.
#[inline(always)]
pub fn nth_bit_of<S: Simd, const PLANES: usize>(
    simd: S,
    cpu: Cpu,
    planes: &[Plane; PLANES],
    rank: u32,
) -> usize {
    let word = |index: usize| planes[index / 4 % PLANES].0[index % 4];
    // Which word it is in cannot be predicted, so this has no branch.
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
