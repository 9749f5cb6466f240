//! What a game on planes still needs to meet its goal.

use fearless_simd::{prelude::*, u16x16};

use super::goal::{Goal, MAX_COLORS, PartCounts};
use candymill_board::{Plane, Quad};

#[derive(Clone, Copy)]
pub struct Needs {
    pub total: u32,
    pub collect: [u32; MAX_COLORS],
    /// A bit for each entry of `collect` that is not 0.
    colors: u32,
    /// The low and the high bit of each cell's layers.
    pub jelly: [Plane; 2],
    jelly_layers: u32,
}

impl Needs {
    pub fn new(goal: &Goal, cols: usize) -> Self {
        let Goal { total, collect, ref jelly, .. } = *goal;
        let colors = collect.iter().rfold(0, |bits, &needed| (bits << 1) | u32::from(needed > 0));
        let plane = |bit| Plane::of_cells(jelly, cols, |layers| (layers & bit) != 0);
        Self { total, collect, colors, jelly: [1, 2].map(plane), jelly_layers: jelly.iter().sum() }
    }

    /// The opposite of [`Self::new`], which leaves out the `parts`.
    pub fn to_goal(self, parts: PartCounts, rows: usize, cols: usize) -> Goal {
        let mut jelly = vec![0; rows * cols];
        for (plane, layers) in self.jelly.iter().zip([1, 2]) {
            plane.for_each_cell(|col, height| jelly[(rows - 1 - height) * cols + col] += layers);
        }
        Goal { total: self.total, collect: self.collect, jelly, parts }
    }

    #[inline(always)]
    pub fn are_none(&self) -> bool {
        (self.total | self.colors | self.jelly_layers) == 0
    }

    #[inline(always)]
    pub fn has_colors(&self) -> bool {
        self.colors != 0
    }

    #[inline(always)]
    pub fn has_jelly(&self) -> bool {
        self.jelly_layers > 0
    }

    /// The colours of which any are needed.
    #[inline(always)]
    pub fn colors(&self) -> impl Iterator<Item = usize> + use<> {
        let mut bits = self.colors;
        std::iter::from_fn(move || {
            let color = (bits != 0).then_some(bits.trailing_zeros() as usize + 1);
            bits &= bits.wrapping_sub(1);
            color
        })
    }

    /// What the goal would lose by the `count` candies in `removed`, and the jelly on `cleared`.
    #[inline(always)]
    pub fn gain<S: Simd>(
        &self,
        quad: &Quad,
        removed: u16x16<S>,
        count: u32,
        cleared: u16x16<S>,
    ) -> u32 {
        let mut gain = count.min(self.total);
        for color in self.colors() {
            gain += Plane::of(of_color(quad, removed, color)).count().min(self.collect[color - 1]);
        }
        if self.has_jelly() {
            gain += Plane::of(self.with_jelly(cleared)).count();
        }
        gain
    }

    /// Takes those off the goal, and gives their gain.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        quad: &Quad,
        removed: u16x16<S>,
        count: u32,
        cleared: u16x16<S>,
    ) -> u32 {
        let mut gain = count.min(self.total);
        self.total -= gain;
        for color in self.colors() {
            let needed = &mut self.collect[color - 1];
            let taken = Plane::of(of_color(quad, removed, color)).count().min(*needed);
            *needed -= taken;
            self.colors ^= u32::from(*needed == 0) << (color - 1);
            gain += taken;
        }
        if self.has_jelly() {
            let hit = self.with_jelly(cleared);
            let [low, high] = &mut self.jelly;
            let low_bits: u16x16<S> = low.get(hit.token());
            let high_bits: u16x16<S> = high.get(hit.token());
            low.set(low_bits ^ hit);
            high.set(high_bits ^ (hit & !low_bits));
            let layers = Plane::of(hit).count();
            self.jelly_layers -= layers;
            gain += layers;
        }
        gain
    }

    #[inline(always)]
    pub fn with_jelly<S: Simd>(&self, cells: u16x16<S>) -> u16x16<S> {
        let [low, high] = &self.jelly;
        cells & (low.get::<S, u16x16<S>>(cells.token()) | high.get::<S, u16x16<S>>(cells.token()))
    }
}

/// Those of the cells that have a colour.
#[inline(always)]
pub fn of_color<S: Simd>(quad: &Quad, mut cells: u16x16<S>, color: usize) -> u16x16<S> {
    for (bit, plane) in quad.iter().enumerate() {
        let where_clear = ((color >> bit) & 1).wrapping_sub(1) as u16;
        cells &= plane.get::<S, u16x16<S>>(cells.token()) ^ where_clear;
    }
    cells
}
