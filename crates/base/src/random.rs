//! A board's or a game's own stream of random numbers. Every detail here is part of what a seed promises.

use std::ops::RangeInclusive;

use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

#[derive(Clone)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// No two pairs of seed and id share a state, so no corpus is a shifted copy of another.
    #[inline]
    pub fn new(seed: u64, id: u64) -> Self {
        let splitmix = |state: u64| SplitMix64::from_seed(state.to_le_bytes()).next_u64();
        let first = splitmix(splitmix(seed) ^ id);
        let second = splitmix(first ^ seed);
        Self::of_state([first, second, splitmix(second), splitmix(!first)])
    }

    /// The state of another generator, whose stream has nothing to do with this one's.
    #[inline]
    pub fn new_state(&mut self) -> [u64; 4] {
        std::array::from_fn(|_| self.0.next_u64())
    }

    /// Such a generator.
    #[inline]
    pub fn fork(&mut self) -> Self {
        Self::of_state(self.new_state())
    }

    #[inline]
    pub fn of_state(state: [u64; 4]) -> Self {
        Self(Xoshiro256PlusPlus::from_seed(seed_bytes(state)))
    }

    pub fn state(&self) -> [u64; 4] {
        let bytes = self.0.state();
        let (words, _) = bytes.as_chunks();
        std::array::from_fn(|word| u64::from_le_bytes(words[word]))
    }

    /// Scales 64 random bits to `0..bound`. With 32-bit bounds the bias is under one in 2^32.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.0.next_u64()) * u128::from(bound)) >> 64) as u32
    }

    /// True with a probability from 0 to 1.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        f64::from(self.below(u32::MAX)) < probability * f64::from(u32::MAX)
    }

    #[inline]
    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    #[inline]
    pub fn within(&mut self, range: &RangeInclusive<u32>) -> u32 {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    #[inline]
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }

    #[inline]
    pub fn color(&mut self, colors: u32) -> u32 {
        1 + self.below(colors)
    }

    /// A colour that is not `banned`. There must be one.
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

/// The seed that gives a xoshiro256 generator this state.
#[inline]
pub fn seed_bytes(state: [u64; 4]) -> [u8; 32] {
    std::array::from_fn(|byte| state[byte / 8].to_le_bytes()[byte % 8])
}
