//! The seeded random number generator behind generated boards and games.
//!
//! A seed must give the same boards and games in every release. So the seeding, and the way in
//! which each method turns random bits into a result, must never change.

use std::ops::RangeInclusive;

use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// A xoshiro256++ generator. Each board and each game has its own, so that results do not depend on
/// the number of threads.
#[derive(Clone)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// Returns the generator for board or game number `id` under `seed`.
    ///
    /// No two pairs of seed and id share a state, so no dataset is a shifted copy of another.
    #[inline]
    pub fn new(seed: u64, id: u64) -> Self {
        let splitmix = |state: u64| SplitMix64::from_seed(state.to_le_bytes()).next_u64();
        let first = splitmix(splitmix(seed) ^ id);
        let second = splitmix(first ^ seed);
        Self::from_state([first, second, splitmix(second), splitmix(!first)])
    }

    /// Draws the state for a new generator, whose stream is independent of this one's.
    #[inline]
    pub fn fork_state(&mut self) -> [u64; 4] {
        std::array::from_fn(|_| self.0.next_u64())
    }

    /// Returns a new, independent generator that is seeded from this one.
    #[inline]
    pub fn fork(&mut self) -> Self {
        Self::from_state(self.fork_state())
    }

    /// Returns a generator with the given state, such as one that [`Self::state`] saved.
    #[inline]
    pub fn from_state(state: [u64; 4]) -> Self {
        Self(Xoshiro256PlusPlus::from_seed(seed_bytes(state)))
    }

    /// Returns the current state, from which the generator can be restored.
    pub fn state(&self) -> [u64; 4] {
        let bytes = self.0.state();
        let (words, _) = bytes.as_chunks();
        std::array::from_fn(|word| u64::from_le_bytes(words[word]))
    }

    /// Returns a uniform number in `0..bound`.
    ///
    /// It scales 64 random bits, so with a 32-bit bound the bias is under one in 2^32.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.0.next_u64()) * u128::from(bound)) >> 64) as u32
    }

    /// Returns true with the given probability, which is from 0 to 1.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        f64::from(self.below(u32::MAX)) < probability * f64::from(u32::MAX)
    }

    /// Returns a uniform index in `0..len`. `len` must fit 32 bits.
    #[inline]
    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    /// Returns a uniform number in `range`, which must be neither empty nor all of `u32`.
    #[inline]
    pub fn within(&mut self, range: &RangeInclusive<u32>) -> u32 {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    /// Returns one of `choices`, each with the same probability. Panics if there are none.
    #[inline]
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }

    /// Returns a uniform colour in `1..=colors`.
    #[inline]
    pub fn color(&mut self, colors: u32) -> u32 {
        1 + self.below(colors)
    }

    /// Returns a uniform colour in `1..=colors` that is not in `banned`. Loops for ever if every
    /// colour is banned.
    #[inline]
    pub fn color_except(&mut self, colors: u32, banned: &[u32]) -> u32 {
        loop {
            let color = self.color(colors);
            if !banned.contains(&color) {
                return color;
            }
        }
    }
}

/// Returns the seed that gives a xoshiro256 generator this state.
#[inline]
pub fn seed_bytes(state: [u64; 4]) -> [u8; 32] {
    std::array::from_fn(|byte| state[byte / 8].to_le_bytes()[byte % 8])
}
