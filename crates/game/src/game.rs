//! [`Game`]: one game that the caller plays a move at a time.
//!
//! A game pairs a level with a [`SimdState`], which has the board and the random number generators.
//! That inner code trusts its caller to make legal swaps. `Game` accepts any swap, and can also be
//! saved, restored and branched.

use std::fmt;

use candymill_base::random::Rng;
use candymill_board::{CellValues, Cpu, Grid};

use crate::bots::Player;
use crate::level::Level;
use crate::level::validate::{LevelError, LevelResult};
use crate::position::{GameRng, Move, Rules};
use crate::saved::{self, SavedGame};
use crate::simd::{SimdState, with_position, with_rules};
use crate::swap::Swap;

/// A game in progress. Until it is over, it always has a legal swap.
///
/// A clone plays on independently and gets the same new candies; a [`branch`](Self::branch) gets
/// different ones.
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
    pub(crate) state: SimdState,
    /// Whether a move has returned an error, which ends the game.
    failed: bool,
}

impl Game {
    /// Deals game `number` of a seed. `candymill play` and [`Level::play`] start that game from the
    /// same board.
    ///
    /// # Errors
    ///
    /// Fails if 1,000 deals in a row have a run or no legal swap.
    pub fn new(level: &Level, seed: u64, number: u64) -> Result<Self, LevelError> {
        let state = SimdState::begin(Cpu::best(), &level.0, Rng::new(seed, number))?;
        Ok(Self { level: level.clone(), state, failed: false })
    }

    /// Restores a game from the text that [`save`](Self::save) returned, in this release or an
    /// earlier one.
    ///
    /// # Errors
    ///
    /// Fails if the text is damaged, does not fit `level`, or needs a later release.
    pub fn restore(level: &Level, text: &str) -> Result<Self, LevelError> {
        Ok(Self::from_saved(level, &saved::from_text(text)?)?)
    }

    pub(crate) fn from_saved(level: &Level, saved: &SavedGame) -> LevelResult<Self> {
        Ok(Self { level: level.clone(), state: saved.to_state(&level.0)?, failed: saved.failed })
    }

    /// Returns the game as JSON, with the state of its random number generators. The level is not
    /// included.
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

    pub(crate) fn to_saved(&self) -> SavedGame {
        SavedGame::new(&self.state, &self.level.0, self.failed)
    }

    /// Returns a copy whose future random draws depend on `seed` alone.
    ///
    /// A clone would reveal the very candies that the game is about to get. A search that must not
    /// see the future should try its moves on branches instead.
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
        // Without the fork, the branch would draw the same numbers as game `u64::MAX` of `seed`.
        let random = Rng::new(seed, u64::MAX).fork();
        with_rules!(&mut branch.state, &self.level.0, rules, _, rng => {
            let fresh = GameRng::new(rules, random);
            rng.random = fresh.random;
            rng.streams = fresh.streams;
        });
        branch
    }

    /// Returns the swap that `player` would make, or `None` once the game is over. The choice
    /// depends on the position and on `seed`, never on the game's own random draws.
    #[doc(alias = "bot_action")]
    pub fn bot_swap(&self, player: Player, seed: u64) -> Option<Swap> {
        if self.is_over() {
            return None;
        }
        // The position is hashed in, so that one seed does not repeat the same draws at every move.
        let legal = with_position!(&self.state, position => position.legal());
        let words = legal.planes.iter().flat_map(|plane| plane.0);
        let hash =
            words.fold(self.moves_made().into(), |hash: u64, word| hash.rotate_left(7) ^ word);
        let random = &mut Rng::new(seed, hash).fork();
        let policy = self.level.policy(player);
        let swap = with_rules!(&self.state, &self.level.0, rules, position, _ => {
            policy.choose(rules, position, random)
        });
        Some(swap.to_swap(self.level.rows()))
    }

    /// Returns the level that is being played.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// Returns the cells' colours, top row first. Holes are -1, and other cells without a colour
    /// are 0.
    pub fn to_rows(&self) -> Vec<Vec<i32>> {
        let mut grid = Grid::default();
        with_rules!(&self.state, &self.level.0, rules, position, _ => {
            rules.store_colors(&position.board, &mut grid);
        });
        signed_rows(&grid)
    }

    /// Returns the cells' pieces, in the format of
    /// [`LevelBuilder::pieces`](crate::LevelBuilder::pieces). An empty cell is a `.` whose colour
    /// is 0.
    pub fn pieces(&self) -> Vec<String> {
        self.state.piece_grid(&self.level.0).symbols()
    }

    /// Returns the layers of jelly that are left on each cell, top row first.
    pub fn jelly(&self) -> Vec<Vec<u32>> {
        self.state.remaining_goal(&self.level.0).jelly_rows(self.level.cols())
    }

    /// Returns the name of each part of the goal, as in [`Unmet::part`](crate::Unmet::part), and
    /// how much of it is left.
    pub fn needed(&self) -> Vec<(String, u32)> {
        let level = &self.level.0;
        level.spec.goal_or_empty().named_parts_left(&self.state.remaining_goal(level))
    }

    /// Returns the legal swaps, ordered by [action number](Swap::action).
    pub fn swaps(&self) -> Vec<Swap> {
        with_position!(&self.state, position => position.legal()).to_sorted_swaps(self.level.rows())
    }

    /// Returns the number of moves that remain before the level's limit.
    pub fn moves_left(&self) -> u32 {
        with_position!(&self.state, position => position.moves_left)
    }

    /// Returns the number of moves made so far, including illegal ones.
    pub(crate) fn moves_made(&self) -> u32 {
        self.level.moves() - self.moves_left()
    }

    /// Whether the level has a goal and that goal is met.
    pub fn is_won(&self) -> bool {
        with_position!(&self.state, position => position.is_won)
    }

    /// Whether the game is lost because the board has no legal swap and no new deal gave it one.
    /// This can happen only in a level with mechanics.
    pub fn is_stuck(&self) -> bool {
        with_position!(&self.state, position => position.is_stuck)
    }

    /// Whether the game is won, stuck or out of moves, or a move has failed.
    pub fn is_over(&self) -> bool {
        self.failed || with_position!(&self.state, position => position.is_over())
    }

    /// Makes a swap and plays its cascade, with new candies falling in. An illegal swap changes
    /// nothing and costs a move. Once the game is over, this does nothing.
    ///
    /// # Errors
    ///
    /// Fails if the cascade passes 10,000 rounds, or if a board without mechanics has no legal swap
    /// and cannot be dealt again. The game is then over.
    pub fn play(&mut self, swap: Swap) -> Result<Move, LevelError> {
        if self.is_over() {
            return Ok(Move::default());
        }
        let level = &self.level.0;
        let played = with_rules!(&mut self.state, level, rules, position, rng => {
            position.play_checked(rules, &level.spec, swap, rng)
        });
        self.failed = played.is_err();
        Ok(played?)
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

/// Returns a grid's colours as rows of numbers, with -1 for a hole.
pub fn signed_rows(grid: &Grid) -> Vec<Vec<i32>> {
    let values = |row: &[u32]| row.iter().map(|&cell| CellValues::FOR_LEVELS.value(cell)).collect();
    grid.iter_rows().map(values).collect()
}
