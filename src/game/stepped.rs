//! One game, a move at a time.

use std::fmt;

use super::bots::Player;
use super::error::{Checked, LevelError};
use super::level::Level;
use super::piece::Piece;
use super::piece_grid::PieceGrid;
use super::rules::{Move, Trace};
use super::score::Score;
use super::state::{State, with};
use super::swap::Swap;
use super::swap_set::SwapBit;
use super::tuned::store_colors;
use crate::board::{CellValues, Engine, Grid, HOLE};

/// A game in progress. Until it is over, it always has a legal swap. A clone plays on by itself,
/// with the same new candies to come.
///
/// ```
/// use candymill::{Game, Level};
///
/// let level = Level::builder(7, 7, 5, 10).total(20).build()?;
/// let mut game = Game::new(&level, 0, 0)?;
/// while !game.is_over() {
///     let first = game.swaps()[0];
///     assert!(game.play(first)?.crushed >= 3);
/// }
/// assert!(game.is_won() && game.moves_left() >= 3);
/// # Ok::<(), candymill::LevelError>(())
/// ```
#[derive(Clone)]
pub struct Game {
    level: Level,
    pub(super) state: State,
    /// The level turned out impossible, which ends the game.
    failed: bool,
}

impl Game {
    /// Deals game `number` of a seed: the one that `candymill play` and [`Level::play`] begin with.
    pub fn new(level: &Level, seed: u64, number: u64) -> Result<Self, LevelError> {
        Ok(Self::on(Engine::default(), level, seed, number)?)
    }

    pub(super) fn on(engine: Engine, level: &Level, seed: u64, number: u64) -> Checked<Self> {
        let state = State::begin(engine, &level.0, seed, number)?;
        Ok(Self { level: level.clone(), state, failed: false })
    }

    /// Deals a game for [`Self::play_scored`], and counts it in `score`.
    pub(crate) fn start_scored(
        engine: Engine,
        level: &Level,
        seed: u64,
        number: u64,
        score: &mut Score,
    ) -> Result<Self, LevelError> {
        let game = Self::on(engine, level, seed, number)?;
        game.state.score_deal(&level.0, score);
        Ok(game)
    }

    /// The cells' colours, top row first. Holes are -1, and other cells without a colour are 0.
    pub fn to_rows(&self) -> Vec<Vec<i32>> {
        let mut grid = Grid::default();
        self.store(&mut grid);
        let values =
            |row: &[u32]| row.iter().map(|&cell| CellValues::OF_LEVELS.value(cell)).collect();
        grid.iter_rows().map(values).collect()
    }

    /// The cells' pieces, as [`LevelBuilder::pieces`](crate::LevelBuilder::pieces) takes them. An
    /// empty cell is a `.` whose colour is 0.
    pub fn pieces(&self) -> Vec<String> {
        self.state.grid(&self.level.0).symbols()
    }

    /// Writes the colours and holes.
    pub(crate) fn store(&self, grid: &mut Grid) {
        grid.copy_from(&self.level.0.rules.board);
        match &self.state {
            State::Tuned(position, ..) => store_colors(&position.board.quad, grid),
            State::TunedPieces(position, ..) => store_colors(&position.board.pieces.colors, grid),
            State::Reference(position, _) => grid.copy_from(&position.board.grid),
            State::ReferencePieces(position, _) => {
                for (stored, cell) in grid.cells.iter_mut().zip(&position.board.grid.cells) {
                    *stored = if cell.piece == Piece::Hole { HOLE } else { cell.color };
                }
            }
        }
    }

    /// The board, if the level has mechanics.
    pub(crate) fn piece_grid(&self) -> Option<PieceGrid> {
        self.level.has_mechanics().then(|| self.state.grid(&self.level.0))
    }

    /// The legal swaps, by action number.
    pub fn swaps(&self) -> Vec<Swap> {
        let mut swaps = Vec::new();
        let legal = with!(&self.state, position => position.legal());
        legal.for_each(|swap| swaps.push(swap.swap(self.level.rows())));
        swaps.sort_unstable();
        swaps
    }

    /// Moves until the limit.
    pub fn moves_left(&self) -> u32 {
        with!(&self.state, position => position.moves_left)
    }

    /// Whether the level has a goal, and it is met.
    pub fn is_won(&self) -> bool {
        with!(&self.state, position => position.is_won)
    }

    /// Whether the game is lost to a dead board that no deal could mend. That takes mechanics.
    pub fn is_stuck(&self) -> bool {
        with!(&self.state, position => position.is_stuck)
    }

    /// Whether the game is won, stuck or out of moves, or a move has failed.
    pub fn is_over(&self) -> bool {
        self.failed || self.state.is_over()
    }

    /// Makes a swap and plays its cascade, with new candies falling in. An illegal swap changes
    /// nothing and costs a move. Once the game is over, nothing happens.
    ///
    /// Fails if the cascade passes 10,000 rounds, or a dead board without mechanics cannot be dealt
    /// again.
    pub fn play(&mut self, swap: Swap) -> Result<Move, LevelError> {
        if self.is_over() {
            return Ok(Move::default());
        }
        let rows = self.level.rows();
        if swap.action(rows, self.level.cols()).is_some() {
            let swap = SwapBit::of(swap, rows);
            if with!(&self.state, position => position.legal().contains(swap)) {
                let made = self.state.play(&self.level.0, swap, None);
                self.failed = made.is_err();
                return Ok(made?);
            }
        }
        with!(&mut self.state, position => position.moves_left -= 1);
        Ok(Move::default())
    }

    /// Makes a player's move in a game that is not over, and overwrites `trace`.
    pub(crate) fn play_scored(
        &mut self,
        player: Player,
        score: &mut Score,
        trace: &mut Trace,
    ) -> Result<(Swap, Move), LevelError> {
        let played = self.state.play_scored(&self.level.0, self.level.policy(player), score, trace);
        self.failed = played.is_err();
        let (swap, made) = played?;
        Ok((swap.swap(self.level.rows()), made))
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("board", &self.to_rows())
            .field("moves_left", &self.moves_left())
            .finish_non_exhaustive()
    }
}
