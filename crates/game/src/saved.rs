//! A game as it is stored. Every later release must open this form, so it speaks of cells and
//! generators, never of planes.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::{Checked, LevelProblem};
use super::goal::{Goal, MAX_COLORS, Part, PartCounts};
use super::mechanics::streams::Streams;
use super::mechanics::tuned::referee::PieceBoard;
use super::mechanics::tuned::stored::StoredPieces;
use super::needs::Needs;
use super::piece::{Cell, Piece};
use super::piece_grid::PieceGrid;
use super::position::{Draws, Position};
use super::prepared::Prepared;
use super::refill::Generators;
use super::state::State;
use super::tuned::TileBoard;
use candymill_base::random::Rng;
use candymill_board::{Cpu, vectorized_up_to_avx2};

const VERSION: u32 = 1;

/// A xoshiro256 generator's.
type Words = [u64; 4];

#[derive(Serialize, Deserialize)]
pub struct SavedGame {
    /// These three have an entry for each cell, in reading order.
    colors: Vec<u32>,
    pieces: String,
    jelly: Vec<u32>,
    total: u32,
    collect: [u32; MAX_COLORS],
    parts: [u32; Part::ALL.len()],
    moves_left: u32,
    pub failed: bool,
    random: Words,
    refills: [Words; 4],
    /// With mechanics: those of deals, chocolate and ingredients.
    streams: Option<[Words; 3]>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    saved: T,
}

pub fn to_text(saved: impl Serialize) -> String {
    serde_json::to_string(&Versioned { version: VERSION, saved }).expect("all keys are strings")
}

pub fn of_text<T: DeserializeOwned>(text: &str) -> Checked<T> {
    let unreadable = |error: serde_json::Error| LevelProblem::BadSave(error.to_string());
    let Versioned::<&serde_json::value::RawValue> { version, saved } =
        serde_json::from_str(text).map_err(unreadable)?;
    if version != VERSION {
        return Err(LevelProblem::BadSave(format!(
            "its version, {version}, needs a later release"
        )));
    }
    serde_json::from_str(saved.get()).map_err(unreadable)
}

pub fn misfit() -> LevelProblem {
    LevelProblem::BadSave("it is damaged, or belongs to another level".into())
}

impl SavedGame {
    pub fn of(state: &State, level: &Prepared, failed: bool) -> Self {
        let (moves_left, random, refills, streams) = match state {
            State::Tuned(position, draws, _) => {
                (position.moves_left, &draws.random, &draws.streams, None)
            }
            State::TunedPieces(position, draws, _) => {
                let Streams { refills, deals, chocolate, ingredients } = &draws.streams;
                let streams = [deals, chocolate, ingredients].map(Rng::state);
                (position.moves_left, &draws.random, refills, Some(streams))
            }
            State::Reference(..) | State::ReferencePieces(..) => unreachable!("callers get tuned"),
        };
        let grid = state.grid(level);
        let Goal { total, collect, jelly, parts } = state.needs(level);
        Self {
            colors: grid.cells.iter().map(|cell| cell.color).collect(),
            pieces: grid.symbols().concat(),
            jelly,
            total,
            collect,
            parts: parts.0,
            moves_left,
            failed,
            random: random.state(),
            refills: refills.states(),
            streams,
        }
    }

    pub fn to_state(&self, level: &Prepared) -> Checked<State> {
        let rules = &level.rules;
        let pieces = StoredPieces::of(&self.grid(level).ok_or_else(misfit)?);
        let goal = self.goal(level).ok_or_else(misfit)?;
        if self.moves_left > rules.moves || self.streams.is_some() != rules.mechanics.is_some() {
            return Err(misfit());
        }
        let needs = Needs::new(&goal, rules.board.cols);
        let random = Rng::of_state(self.random);
        let refills = Generators::of_states(self.refills);
        let cpu = Cpu::best();
        let Some(streams) = self.streams else {
            let board = TileBoard { quad: pieces.colors, needs };
            let position = vectorized_up_to_avx2!(cpu, simd => {
                Position::resume(level.on_tile::<_, 4>(simd, cpu), rules, board, self.moves_left)
            });
            return Ok(State::Tuned(position, Draws { random, streams: refills }, cpu));
        };
        let board = PieceBoard::new(pieces, needs, goal.parts);
        let position = vectorized_up_to_avx2!(cpu, simd => {
            Position::resume(level.pieces_on_tile::<_, 4>(simd, cpu), rules, board, self.moves_left)
        });
        let [deals, chocolate, ingredients] = streams.map(Rng::of_state);
        let draws = Draws { random, streams: Streams { refills, deals, chocolate, ingredients } };
        Ok(State::TunedPieces(position.into(), draws.into(), cpu))
    }

    /// The board, if the level could have it.
    fn grid(&self, level: &Prepared) -> Option<PieceGrid> {
        let mut grid = level.rules.start();
        if [self.colors.len(), self.pieces.len()] != [grid.cells.len(); 2] {
            return None;
        }
        for ((cell, symbol), &color) in
            grid.cells.iter_mut().zip(self.pieces.chars()).zip(&self.colors)
        {
            let saved = Cell { piece: Piece::of_symbol(symbol)?, color };
            let fits = if !cell.piece.is_open() {
                saved == *cell
            } else if level.rules.mechanics.is_none() {
                saved.is_plain()
            } else {
                saved.piece.is_open()
                    && (saved.piece.has_color() == (color > 0) || saved == Cell::EMPTY)
            };
            if !fits || color as usize > level.rules.weights.len() {
                return None;
            }
            *cell = saved;
        }
        Some(grid)
    }

    /// What is left of the goal, if the level asks for as much.
    fn goal(&self, level: &Prepared) -> Option<Goal> {
        let whole = level.rules.needs();
        let is_within = |left: &[u32], whole: &[u32]| {
            left.len() == whole.len() && left.iter().zip(whole).all(|(left, whole)| left <= whole)
        };
        let fits = self.total <= whole.total
            && is_within(&self.collect, &whole.collect)
            && is_within(&self.jelly, &whole.jelly)
            && is_within(&self.parts, &whole.parts.0);
        let Self { total, collect, parts, .. } = *self;
        fits.then(|| Goal { total, collect, jelly: self.jelly.clone(), parts: PartCounts(parts) })
    }
}
