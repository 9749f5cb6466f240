//! A level's settings, once they are known to be valid.

use super::goal::{Goal, Part};
use super::piece_grid::{PieceGrid, Place};
use candymill_board::{Grid, Plane};

pub const MAX_LEVEL_SIDE: usize = 16;
pub const MAX_MOVES: u32 = 10_000;

/// Rounds of one move, and deals in a row, beyond which a level cannot be played.
pub const MAX_ROUNDS: u32 = 10_000;
pub const MAX_DEALS: u32 = 1000;

/// Deals for a dead board with mechanics, after which the game is stuck.
pub const MAX_REDEALS: u32 = 100;

#[derive(Clone, Debug)]
pub struct Rules {
    /// Preset colours and holes. The other cells are 0.
    pub board: Grid,
    /// One for each colour.
    pub weights: Vec<u32>,
    pub moves: u32,
    pub goal: Option<Goal>,
    pub mechanics: Option<Mechanics>,
}

#[derive(Clone, Debug)]
pub struct Mechanics {
    /// The first board, with colour 0 where one is to be dealt.
    pub start: PieceGrid,
    pub makes_specials: bool,
    pub spawners: Vec<Place>,
    pub ingredient_spawners: Vec<Place>,
    pub exits: Vec<Place>,
    pub max_ingredients: u32,
}

impl Mechanics {
    /// Returns the mechanics of a level that gives nothing but its first board. Pieces enter at the
    /// highest open cell of each column, and ingredients leave from the lowest.
    pub fn new(start: PieceGrid) -> Self {
        let open_cells = |col| {
            let column = (0..start.rows).map(move |row| (row, col));
            column.filter(|&place| start[place].piece.is_open())
        };
        let spawners = Vec::from_iter((0..start.cols).filter_map(|col| open_cells(col).next()));
        Self {
            makes_specials: false,
            ingredient_spawners: spawners.clone(),
            spawners,
            exits: (0..start.cols).filter_map(|col| open_cells(col).next_back()).collect(),
            max_ingredients: 2,
            start,
        }
    }
}

impl Rules {
    /// Returns how many ingredients the goal asks for.
    pub fn wanted_ingredients(&self) -> u32 {
        self.goal.as_ref().map_or(0, |goal| goal.parts[Part::Ingredients])
    }

    /// The first board, with colour 0 where one is to be dealt.
    pub fn start(&self) -> PieceGrid {
        match &self.mechanics {
            Some(mechanics) => mechanics.start.clone(),
            None => PieceGrid::of_plain(&self.board),
        }
    }

    /// The goal, or one that needs nothing.
    pub fn needs(&self) -> Goal {
        let nothing = || Goal { jelly: vec![0; self.board.cells.len()], ..Goal::default() };
        self.goal.clone().unwrap_or_else(nothing)
    }

    /// A refill draws 16-bit numbers. Each colour takes those from the bound before it up to its
    /// own, and one past the last bound is drawn again, which keeps the odds exact.
    pub fn refill_bounds(&self) -> Vec<u16> {
        let scale = u32::from(u16::MAX) / self.weights.iter().sum::<u32>();
        let mut bound = 0;
        let next_bound = |weight: &u32| {
            bound += weight * scale;
            bound as u16
        };
        self.weights.iter().map(next_bound).collect()
    }
}

/// What a move did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Rounds of its cascade. An illegal swap has none.
    pub rounds: u32,
    /// Candies removed.
    pub crushed: u32,
    /// What it took off the goal's parts together, or the candies removed if the level has no goal.
    pub gain: u32,
    /// It left the board dead, and the game goes on with a new deal.
    pub redealt: bool,
}

/// For each column, the new candies of a move in the order in which they entered.
pub type Refill = [Vec<u8>; MAX_LEVEL_SIDE];

/// What happened within a move, for those who ask.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Trace {
    pub refill: Refill,
    /// For each round, the cells that a run or a blast hit.
    pub hits: Vec<Plane>,
}

impl Trace {
    pub fn clear(&mut self) {
        self.refill.iter_mut().for_each(Vec::clear);
        self.hits.clear();
    }
}
