//! What a level asks for, and how much of it is left during a game.
//!
//! A goal has *parts*: a total of candies, candies of given colours, layers of jelly and, with
//! mechanics, the [`Objective`]s. The *gain* of a round or a move is how much it takes off all
//! parts together. [`Goal`] stores the jelly cell by cell, for levels and the scalar rules.
//! [`GoalProgress`] stores the jelly as two bitboards, for the SIMD rules. Both keep the other
//! parts in [`GoalCounts`].

use std::ops::{Index, IndexMut};

use candymill_board::{Plane, Quad};
use fearless_simd::prelude::*;

use crate::piece::Piece;
use crate::simd::bitboard::{Bitboard, with_color};

/// The most colours that a level can have. With 0 for none, a colour fits in four bits.
pub const MAX_COLORS: usize = 15;

/// A level's goal, or what is left of it during a game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Goal {
    pub(crate) counts: GoalCounts,
    /// The layers of jelly on each cell, in reading order.
    pub jelly: Vec<u32>,
}

impl Goal {
    /// Returns the amount of every possible part: the total, the colours, the jelly, the
    /// objectives.
    fn amounts(&self) -> [u32; GoalCounts::LEN + 1] {
        let mut amounts = [self.jelly.iter().sum(); _];
        amounts[..GoalCounts::LEN].copy_from_slice(&self.counts.to_array());
        // The jelly is still in the last slot. Move it in front of the objectives.
        amounts[1 + MAX_COLORS..].rotate_right(1);
        amounts
    }

    /// Returns the name of each part that this goal asks for, such as `collect 2`.
    pub(crate) fn part_names(&self) -> Vec<String> {
        let mut names = vec!["total".to_owned()];
        names.extend((1..=MAX_COLORS).map(|color| format!("collect {color}")));
        names.push("jelly".into());
        names.extend(Objective::ALL.map(|objective| objective.name().into()));
        let asked = names.into_iter().zip(self.amounts()).filter(|&(_, amount)| amount > 0);
        asked.map(|(name, _)| name).collect()
    }

    /// Returns how much is left, in `rest`, of each part that this goal asks for. The order is that
    /// of [`Self::part_names`].
    pub(crate) fn parts_left(&self, rest: &Self) -> impl Iterator<Item = u32> + use<> {
        let both = self.amounts().into_iter().zip(rest.amounts());
        both.filter(|&(asked, _)| asked > 0).map(|(_, left)| left)
    }

    /// Returns the name of each part that this goal asks for, and how much of it `rest` has.
    pub fn named_parts_left(&self, rest: &Self) -> Vec<(String, u32)> {
        self.part_names().into_iter().zip(self.parts_left(rest)).collect()
    }

    pub(crate) fn jelly_rows(&self, cols: usize) -> Vec<Vec<u32>> {
        self.jelly.chunks(cols).map(<[_]>::to_vec).collect()
    }

    /// Whether any cell has jelly.
    pub fn has_jelly(&self) -> bool {
        self.jelly.iter().any(|&layers| layers > 0)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.counts == GoalCounts::default() && !self.has_jelly()
    }

    pub(crate) fn take_candy(&mut self, color: u32) -> u32 {
        take(&mut self.counts.total, 1) + take(&mut self.counts.collect[color as usize - 1], 1)
    }

    /// Removes a layer of jelly from the cell at `index`, if it has one, and returns the gain.
    pub(crate) fn take_jelly(&mut self, index: usize) -> u32 {
        take(&mut self.jelly[index], 1)
    }

    pub(crate) fn take_objectives(&mut self, taken: &ObjectiveCounts) -> u32 {
        Objective::ALL
            .into_iter()
            .map(|objective| self.counts.objectives.take(objective, taken[objective]))
            .sum()
    }
}

/// The parts of a goal that are single numbers: everything but the jelly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GoalCounts {
    /// The number of candies to crush, of any colour.
    pub total: u32,
    /// The number of candies to crush of colour 1, 2 and so on.
    pub collect: [u32; MAX_COLORS],
    pub objectives: ObjectiveCounts,
}

impl GoalCounts {
    const LEN: usize = 1 + MAX_COLORS + Objective::ALL.len();

    /// Returns all counts in this order: the total, the colours, and then the objectives.
    pub fn to_array(self) -> [u32; Self::LEN] {
        let mut counts = [self.total; _];
        counts[1..=MAX_COLORS].copy_from_slice(&self.collect);
        counts[1 + MAX_COLORS..].copy_from_slice(&self.objectives.0);
        counts
    }
}

/// A part of a goal that only a level with mechanics can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    Blockers,
    Locks,
    Chocolate,
    Ingredients,
    Striped,
    Wrapped,
    Bombs,
}

impl Objective {
    pub const ALL: [Self; 7] = [
        Self::Blockers,
        Self::Locks,
        Self::Chocolate,
        Self::Ingredients,
        Self::Striped,
        Self::Wrapped,
        Self::Bombs,
    ];

    /// Returns the objective's key in a level's `goal`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blockers => "blockers",
            Self::Locks => "locks",
            Self::Chocolate => "chocolate",
            Self::Ingredients => "ingredients",
            Self::Striped => "striped",
            Self::Wrapped => "wrapped",
            Self::Bombs => "bombs",
        }
    }

    /// Returns the objective that a piece counts towards when it is hit, if any.
    pub fn for_piece(piece: Piece) -> Option<Self> {
        match piece {
            Piece::Blocker(_) => Some(Self::Blockers),
            Piece::Locked => Some(Self::Locks),
            Piece::Chocolate => Some(Self::Chocolate),
            Piece::RowStriped | Piece::ColumnStriped => Some(Self::Striped),
            Piece::Wrapped => Some(Self::Wrapped),
            Piece::Bomb => Some(Self::Bombs),
            Piece::Plain | Piece::Spark | Piece::Ingredient | Piece::Wall | Piece::Hole => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ObjectiveCounts(pub [u32; Objective::ALL.len()]);

impl ObjectiveCounts {
    #[inline(always)]
    pub fn are_zero(&self) -> bool {
        self.0.iter().fold(0, |bits, count| bits | count) == 0
    }

    #[inline(always)]
    pub fn take(&mut self, objective: Objective, count: u32) -> u32 {
        take(&mut self[objective], count)
    }
}

impl Index<Objective> for ObjectiveCounts {
    type Output = u32;

    #[inline(always)]
    fn index(&self, objective: Objective) -> &u32 {
        &self.0[objective as usize]
    }
}

impl IndexMut<Objective> for ObjectiveCounts {
    #[inline(always)]
    fn index_mut(&mut self, objective: Objective) -> &mut u32 {
        &mut self.0[objective as usize]
    }
}

/// Subtracts up to `count` from `needed`, and returns how much was subtracted.
#[inline(always)]
fn take(needed: &mut u32, count: u32) -> u32 {
    let taken = count.min(*needed);
    *needed -= taken;
    taken
}

/// What a game on bit planes still needs to meet its goal.
#[derive(Clone, Copy)]
pub struct GoalProgress {
    pub counts: GoalCounts,
    /// A bit for each colour that is still needed, so that a round can skip the others.
    colors: u32,
    /// The low and the high bit of each cell's layers of jelly.
    pub jelly: [Plane; 2],
    /// The number of layers on all cells together.
    jelly_layers: u32,
}

impl GoalProgress {
    pub fn new(goal: &Goal, cols: usize) -> Self {
        let Goal { counts, ref jelly } = *goal;
        let colors =
            counts.collect.iter().rfold(0, |bits, &needed| (bits << 1) | u32::from(needed > 0));
        let plane = |bit| Plane::from_cells(jelly, cols, |layers| (layers & bit) != 0);
        Self { counts, colors, jelly: [1, 2].map(plane), jelly_layers: jelly.iter().sum() }
    }

    pub fn to_goal(self, rows: usize, cols: usize) -> Goal {
        let mut jelly = vec![0; rows * cols];
        for (plane, layers) in self.jelly.iter().zip([1, 2]) {
            plane.for_each_cell(|col, height| jelly[(rows - 1 - height) * cols + col] += layers);
        }
        Goal { counts: self.counts, jelly }
    }

    /// Whether everything but the objectives is met. A plain level has no objectives.
    #[inline(always)]
    pub fn needs_no_candies_or_jelly(&self) -> bool {
        (self.counts.total | self.colors | self.jelly_layers) == 0
    }

    /// Whether candies of any particular colour are still needed.
    #[inline(always)]
    pub fn needs_colors(&self) -> bool {
        self.colors != 0
    }

    #[inline(always)]
    pub fn has_jelly(&self) -> bool {
        self.jelly_layers > 0
    }

    /// Returns the colours that are still needed, counted from 1.
    #[inline(always)]
    pub fn colors(&self) -> impl Iterator<Item = usize> + use<> {
        let mut bits = self.colors;
        std::iter::from_fn(move || {
            let color = (bits != 0).then_some(bits.trailing_zeros() as usize + 1);
            bits &= bits.wrapping_sub(1);
            color
        })
    }

    /// Returns what would be gained by crushing the `count` candies in `removed`, whose colours are
    /// in `quad`, and by taking a layer of jelly off the `cleared` cells.
    #[inline(always)]
    pub fn gain<S: Simd>(
        &self,
        quad: &Quad,
        removed: Bitboard<S>,
        count: u32,
        cleared: Bitboard<S>,
    ) -> u32 {
        let mut gain = count.min(self.counts.total);
        for color in self.colors() {
            gain += Plane::from_vector(with_color(quad, removed, color))
                .count()
                .min(self.counts.collect[color - 1]);
        }
        if self.has_jelly() {
            gain += Plane::from_vector(self.with_jelly(cleared)).count();
        }
        gain
    }

    /// Takes off the goal what [`Self::gain`] counts for the same arguments, and returns that gain.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        quad: &Quad,
        removed: Bitboard<S>,
        count: u32,
        cleared: Bitboard<S>,
    ) -> u32 {
        let mut gain = count.min(self.counts.total);
        self.counts.total -= gain;
        for color in self.colors() {
            let needed = &mut self.counts.collect[color - 1];
            let taken = Plane::from_vector(with_color(quad, removed, color)).count().min(*needed);
            *needed -= taken;
            self.colors ^= u32::from(*needed == 0) << (color - 1);
            gain += taken;
        }
        if self.has_jelly() {
            let hit = self.with_jelly(cleared);
            let [low, high] = &mut self.jelly;
            let low_bits: Bitboard<S> = low.get(hit.token());
            let high_bits: Bitboard<S> = high.get(hit.token());
            // Subtract 1 from each two-bit count: the high bit flips where the low bit was 0.
            low.set(low_bits ^ hit);
            high.set(high_bits ^ (hit & !low_bits));
            let layers = Plane::from_vector(hit).count();
            self.jelly_layers -= layers;
            gain += layers;
        }
        gain
    }

    /// Returns those of `cells` that have jelly.
    #[inline(always)]
    pub fn with_jelly<S: Simd>(&self, cells: Bitboard<S>) -> Bitboard<S> {
        let [low, high] = &self.jelly;
        cells
            & (low.get::<S, Bitboard<S>>(cells.token()) | high.get::<S, Bitboard<S>>(cells.token()))
    }
}
