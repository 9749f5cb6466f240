//! The JSON format of saved games.
//!
//! Every later release must be able to read this format. So it describes cells and generator
//! states, never the bit planes that the SIMD code happens to use, and its serialized names must
//! never change. A saved game does not include its level; restoring one checks that it fits the
//! level given.

use candymill_base::random::Rng;
use candymill_board::Cpu;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::goal::{Goal, GoalCounts, GoalProgress, MAX_COLORS, Objective, ObjectiveCounts};
use crate::level::CompiledLevel;
use crate::level::validate::{LevelErrorKind, LevelResult};
use crate::piece::{Cell, Piece, PieceGrid};
use crate::position::{GameRng, Position, RngStreams};
use crate::simd::SimdState;
use crate::simd::mechanics::{MechanicsBoard, MechanicsRules};
use crate::simd::pieces::StoredPieces;
use crate::simd::plain::{PlainBoard, PlainRules};
use crate::simd::refill::RefillRng;

/// The version of the format that this release writes.
const VERSION: u32 = 1;

/// The state of one xoshiro256 generator.
type RngState = [u64; 4];

#[derive(Serialize, Deserialize)]
pub struct SavedGame {
    /// The colour of each cell in reading order, or 0.
    colors: Vec<u32>,
    /// The symbol of each cell's piece, in reading order.
    pieces: String,
    /// The layers of jelly on each cell, in reading order.
    jelly: Vec<u32>,
    total: u32,
    collect: [u32; MAX_COLORS],
    #[serde(rename = "parts")]
    objectives: [u32; Objective::ALL.len()],
    moves_left: u32,
    /// Whether a move returned an error, which ended the game.
    pub failed: bool,
    random: RngState,
    refills: [RngState; 4],
    /// For a level with mechanics, the generators for deals, chocolate and ingredients.
    streams: Option<[RngState; 3]>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    saved: T,
}

pub fn to_text(saved: impl Serialize) -> String {
    serde_json::to_string(&Versioned { version: VERSION, saved }).expect("all keys are strings")
}

/// Parses what [`to_text`] returned. Fails if the text is malformed or has another version.
pub fn from_text<T: DeserializeOwned>(text: &str) -> LevelResult<T> {
    let unreadable = |error: serde_json::Error| LevelErrorKind::BadSave(error.to_string());
    let Versioned::<&serde_json::value::RawValue> { version, saved } =
        serde_json::from_str(text).map_err(unreadable)?;
    if version != VERSION {
        return Err(LevelErrorKind::BadSave(format!(
            "its version, {version}, needs a later release"
        )));
    }
    serde_json::from_str(saved.get()).map_err(unreadable)
}

/// Returns the error for a saved game that parses but does not fit its level.
pub fn mismatch_error() -> LevelErrorKind {
    LevelErrorKind::BadSave("it is damaged, or belongs to another level".into())
}

impl SavedGame {
    pub fn new(state: &SimdState, level: &CompiledLevel, failed: bool) -> Self {
        let (moves_left, random, refills, streams) = match state {
            SimdState::Plain(position, rng, _) => {
                (position.moves_left, &rng.random, &rng.streams, None)
            }
            SimdState::Mechanics(position, rng, _) => {
                let RngStreams { refills, deals, chocolate, ingredients } = &rng.streams;
                let streams = [deals, chocolate, ingredients].map(Rng::state);
                (position.moves_left, &rng.random, refills, Some(streams))
            }
        };
        let grid = state.piece_grid(level);
        let Goal { counts, jelly } = state.remaining_goal(level);
        let GoalCounts { total, collect, objectives } = counts;
        Self {
            colors: grid.cells.iter().map(|cell| cell.color).collect(),
            pieces: grid.symbols().concat(),
            jelly,
            total,
            collect,
            objectives: objectives.0,
            moves_left,
            failed,
            random: random.state(),
            refills: refills.states(),
            streams,
        }
    }

    /// Rebuilds the game's state. Fails if the saved game does not fit `level`.
    pub fn to_state(&self, level: &CompiledLevel) -> LevelResult<SimdState> {
        let spec = &level.spec;
        let pieces = StoredPieces::from_grid(&self.grid(level).ok_or_else(mismatch_error)?);
        let goal = self.goal(level).ok_or_else(mismatch_error)?;
        if self.moves_left > spec.moves || self.streams.is_some() != spec.mechanics.is_some() {
            return Err(mismatch_error());
        }
        let progress = GoalProgress::new(&goal, spec.board.cols);
        let random = Rng::from_state(self.random);
        let refills = RefillRng::from_states(self.refills);
        let cpu = Cpu::best();
        let Some(streams) = self.streams else {
            let board = PlainBoard { quad: pieces.colors, progress };
            let position =
                Position::resume(&PlainRules::new(&cpu, level), spec, board, self.moves_left);
            return Ok(SimdState::Plain(position, GameRng { random, streams: refills }, cpu));
        };
        let board = MechanicsBoard::new(pieces, progress);
        let position =
            Position::resume(&MechanicsRules::new(&cpu, level), spec, board, self.moves_left);
        let [deals, chocolate, ingredients] = streams.map(Rng::from_state);
        let rng =
            GameRng { random, streams: RngStreams { refills, deals, chocolate, ingredients } };
        Ok(SimdState::Mechanics(position.into(), rng.into(), cpu))
    }

    /// Returns the saved board, or `None` if the level could not have such a board.
    fn grid(&self, level: &CompiledLevel) -> Option<PieceGrid> {
        let mut grid = level.spec.start();
        if [self.colors.len(), self.pieces.len()] != [grid.cells.len(); 2] {
            return None;
        }
        for ((cell, symbol), &color) in
            grid.cells.iter_mut().zip(self.pieces.chars()).zip(&self.colors)
        {
            let saved = Cell { piece: Piece::from_symbol(symbol)?, color };
            // Walls and holes never change, and only with mechanics can a cell stay empty.
            let fits = if !cell.piece.is_open() {
                saved == *cell
            } else if level.spec.mechanics.is_none() {
                saved.is_plain()
            } else {
                saved.piece.is_open()
                    && (saved.piece.has_color() == (color > 0) || saved == Cell::EMPTY)
            };
            if !fits || color as usize > level.spec.weights.len() {
                return None;
            }
            *cell = saved;
        }
        Some(grid)
    }

    /// Returns what is left of the goal, or `None` if the saved amounts exceed what the level asks
    /// for.
    fn goal(&self, level: &CompiledLevel) -> Option<Goal> {
        let whole = level.spec.goal_or_empty();
        let is_within = |left: &[u32], whole: &[u32]| {
            left.len() == whole.len() && left.iter().zip(whole).all(|(left, whole)| left <= whole)
        };
        let Self { total, collect, objectives, .. } = *self;
        let counts = GoalCounts { total, collect, objectives: ObjectiveCounts(objectives) };
        let fits = is_within(&counts.to_array(), &whole.counts.to_array())
            && is_within(&self.jelly, &whole.jelly);
        fits.then(|| Goal { counts, jelly: self.jelly.clone() })
    }
}
