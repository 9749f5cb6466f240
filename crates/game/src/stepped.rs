//! One game, a move at a time.

use std::fmt;

use super::bots::Player;
use super::error::{Checked, LevelError};
use super::level::Level;
use super::piece::Piece;
use super::piece_grid::PieceGrid;
use super::rules::{Move, Trace};
use super::saved::{self, SavedGame};
use super::score::Score;
use super::state::{State, with};
use super::swap::Swap;
use super::swap_set::SwapBit;
use super::tuned::store_colors;
use candymill_base::random::Rng;
use candymill_board::{CellValues, Engine, Grid, HOLE};

/// A game in progress. Until it is over, it always has a legal swap. A clone plays on by itself,
/// with the same new candies to come; a [`branch`](Self::branch) gets others.
///
/// ```
/// # use candymill_game as candymill;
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

    /// Opens what [`save`](Self::save) gave, in this release or an earlier one, for the same level.
    pub fn restore(level: &Level, text: &str) -> Result<Self, LevelError> {
        Ok(Self::of_saved(level, &saved::of_text(text)?)?)
    }

    pub(super) fn of_saved(level: &Level, saved: &SavedGame) -> Checked<Self> {
        Ok(Self { level: level.clone(), state: saved.to_state(&level.0)?, failed: saved.failed })
    }

    /// The game as it stands, with all that it is yet to draw, as JSON. It leaves out the level.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// use candymill::{Game, Level};
    ///
    /// let level = Level::builder(7, 7, 5, 10).specials(true).build()?;
    /// let mut game = Game::new(&level, 0, 0)?;
    /// let mut twin = Game::restore(&level, &game.save())?;
    /// let swap = game.swaps()[0];
    /// assert_eq!((twin.play(swap)?, twin.to_rows()), (game.play(swap)?, game.to_rows()));
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn save(&self) -> String {
        saved::to_text(self.to_saved())
    }

    pub(super) fn to_saved(&self) -> SavedGame {
        SavedGame::of(&self.state, &self.level.0, self.failed)
    }

    /// A copy whose future draws come from `seed` alone. A clone knows the future, so a search that
    /// is to be honest tries its moves on branches.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// use candymill::{Game, Level, Swap};
    ///
    /// let mut game = Game::new(&Level::builder(9, 9, 6, 10).build()?, 0, 0)?;
    /// let worth = |&swap: &Swap| -> u32 {
    ///     (0..8).map(|seed| game.branch(seed).play(swap).map_or(0, |made| made.gain)).sum()
    /// };
    /// let best = game.swaps().into_iter().max_by_key(worth).unwrap();
    /// assert!(game.play(best)?.gain >= 3);
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn branch(&self, seed: u64) -> Self {
        let mut branch = self.clone();
        // Without the fork, it would have the draws of the seed's own game.
        branch.state.redraw(&self.level.0, Rng::new(seed, u64::MAX).fork());
        branch
    }

    /// The swap that a player would make, or `None` once the game is over. It depends on the
    /// position and `seed`, and never on the game's own draws.
    #[doc(alias = "bot_action")]
    pub fn bot_swap(&self, player: Player, seed: u64) -> Option<Swap> {
        if self.is_over() {
            return None;
        }
        // So that one seed does not give the same draws at every move.
        let legal = with!(&self.state, position => position.legal());
        let words = legal.planes.iter().flat_map(|plane| plane.0);
        let id = words.fold(self.moves_made().into(), |id: u64, word| id.rotate_left(7) ^ word);
        let random = &mut Rng::new(seed, id).fork();
        let swap = self.state.choose(&self.level.0, self.level.policy(player), random);
        Some(swap.swap(self.level.rows()))
    }

    /// Its level.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// Deals a game for [`Self::play_scored`], and counts it in `score`.
    pub fn start_scored(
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
        self.piece_grid().symbols()
    }

    /// The layers of jelly that are left on each cell, top row first.
    pub fn jelly(&self) -> Vec<Vec<u32>> {
        let layers = self.state.needs(&self.level.0).jelly;
        layers.chunks(self.level.cols()).map(<[_]>::to_vec).collect()
    }

    /// What is left of each part of the goal, under the names of [`Unmet`](crate::Unmet).
    pub fn needed(&self) -> Vec<(String, u32)> {
        let goal = self.level.0.rules.needs();
        let rest = self.state.needs(&self.level.0);
        goal.part_names().into_iter().zip(goal.parts_left(&rest)).collect()
    }

    /// Writes the colours and holes.
    pub fn store(&self, grid: &mut Grid) {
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

    pub fn piece_grid(&self) -> PieceGrid {
        self.state.grid(&self.level.0)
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

    pub fn moves_made(&self) -> u32 {
        self.level.moves() - self.moves_left()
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
    pub fn play_scored(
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
