//! What a level asks for.

use std::ops::{Index, IndexMut};

use super::piece::Piece;

pub const MAX_COLORS: usize = 15;

/// A part of a goal that only a level with mechanics can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Blockers,
    Locks,
    Chocolate,
    Ingredients,
    Striped,
    Wrapped,
    Bombs,
}

impl Part {
    pub const ALL: [Self; 7] = [
        Self::Blockers,
        Self::Locks,
        Self::Chocolate,
        Self::Ingredients,
        Self::Striped,
        Self::Wrapped,
        Self::Bombs,
    ];

    /// Its key in `goal`.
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

    /// What a piece counts as when it is hit.
    pub fn of(piece: Piece) -> Option<Self> {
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

/// A number for each [`Part`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartCounts(pub [u32; Part::ALL.len()]);

impl PartCounts {
    #[inline(always)]
    pub fn are_zero(&self) -> bool {
        self.0.iter().fold(0, |bits, count| bits | count) == 0
    }

    /// Takes up to `count` off a part, and gives how many that was.
    #[inline(always)]
    pub fn take(&mut self, part: Part, count: u32) -> u32 {
        take(&mut self[part], count)
    }
}

impl Index<Part> for PartCounts {
    type Output = u32;

    #[inline(always)]
    fn index(&self, part: Part) -> &u32 {
        &self.0[part as usize]
    }
}

impl IndexMut<Part> for PartCounts {
    #[inline(always)]
    fn index_mut(&mut self, part: Part) -> &mut u32 {
        &mut self.0[part as usize]
    }
}

/// A goal, or what is left of it. Each `take` method gives its gain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Goal {
    pub total: u32,
    /// For colour 1, 2 and so on.
    pub collect: [u32; MAX_COLORS],
    /// Layers on each cell, in reading order.
    pub jelly: Vec<u32>,
    pub parts: PartCounts,
}

impl Goal {
    /// `total`, the colours, `jelly` and the [`Part`]s.
    const AMOUNTS: usize = 2 + MAX_COLORS + Part::ALL.len();

    fn amounts(&self) -> [u32; Self::AMOUNTS] {
        let mut amounts = [0; Self::AMOUNTS];
        amounts[0] = self.total;
        amounts[1..=MAX_COLORS].copy_from_slice(&self.collect);
        amounts[1 + MAX_COLORS] = self.jelly.iter().sum();
        amounts[2 + MAX_COLORS..].copy_from_slice(&self.parts.0);
        amounts
    }

    /// The name of each part that this goal asks for, such as `collect 2`.
    pub fn part_names(&self) -> Vec<String> {
        let mut names = vec!["total".to_owned()];
        names.extend((1..=MAX_COLORS).map(|color| format!("collect {color}")));
        names.push("jelly".into());
        names.extend(Part::ALL.map(|part| part.name().into()));
        let asked = names.into_iter().zip(self.amounts()).filter(|&(_, amount)| amount > 0);
        asked.map(|(name, _)| name).collect()
    }

    /// How much `rest` has of each part that this goal asks for.
    pub fn parts_left(&self, rest: &Self) -> impl Iterator<Item = u32> + use<> {
        let both = self.amounts().into_iter().zip(rest.amounts());
        both.filter(|&(asked, _)| asked > 0).map(|(_, left)| left)
    }

    pub fn has_jelly(&self) -> bool {
        self.jelly.iter().any(|&layers| layers > 0)
    }

    pub fn is_nothing(&self) -> bool {
        self.total == 0
            && self.collect.iter().chain(&self.jelly).all(|&needed| needed == 0)
            && self.parts.are_zero()
    }

    pub fn take_candy(&mut self, color: u32) -> u32 {
        take(&mut self.total, 1) + take(&mut self.collect[color as usize - 1], 1)
    }

    pub fn take_jelly(&mut self, index: usize) -> u32 {
        take(&mut self.jelly[index], 1)
    }

    pub fn take_parts(&mut self, taken: &PartCounts) -> u32 {
        Part::ALL.into_iter().map(|part| self.parts.take(part, taken[part])).sum()
    }
}

#[inline(always)]
fn take(needed: &mut u32, count: u32) -> u32 {
    let taken = count.min(*needed);
    *needed -= taken;
    taken
}
