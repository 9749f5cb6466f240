//! A level that is ready to be played.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::bots::Bot;
use super::builder::LevelBuilder;
use super::error::LevelError;
use super::prepared::Prepared;
use super::score::Score;
use super::settings::Settings;
use crate::board::Engine;

/// A board's shape, its colours, a move limit and perhaps a goal and mechanics. Clones share their data.
///
/// ```
/// use candymill::{Bot, Level};
///
/// let level = Level::builder(9, 9, 6, 20).collect(&[30, 20]).build()?;
/// let score = level.play(Bot::Greedy, 0, 0..2000)?;
/// assert!((0.08..0.13).contains(&score.win_rate()));
///
/// let same: Level = r#"{"rows":9,"cols":9,"colors":6,"moves":20,"goal":{"collect":[30,20]}}"#.parse()?;
/// assert_eq!(same.play(Bot::Greedy, 0, 0..2000)?, score);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Level(pub(super) Arc<Prepared>);

// Not in `builder.rs`, which this file imports for `Level::builder`.
impl LevelBuilder {
    /// Checks the settings. A level can still turn out impossible to deal, or endless, in play.
    pub fn build(&self) -> Result<Level, LevelError> {
        Ok(Level(Arc::new(Prepared::new(self.0.check()?))))
    }
}

impl Level {
    /// A full board with sides up to 16, 3 to 15 colours of even odds, 1 to 10,000 moves and no goal.
    pub fn builder(rows: u32, cols: u32, colors: u32, moves: u32) -> LevelBuilder {
        let [rows, cols, colors, moves] = [rows, cols, colors, moves].map(i64::from);
        LevelBuilder(Settings { rows, cols, colors, moves, ..Settings::default() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rules.board.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.0.rules.board.cols
    }

    /// The number of colours.
    pub fn colors(&self) -> usize {
        self.0.rules.weights.len()
    }

    /// The move limit.
    pub fn moves(&self) -> u32 {
        self.0.rules.moves
    }

    /// Whether it is played with pieces: special candies, blockers and the like.
    pub fn has_mechanics(&self) -> bool {
        self.0.rules.mechanics.is_some()
    }

    /// Lets a bot play the games with these numbers, on this thread.
    ///
    /// A game depends only on the level, the bot, the seed and its number, in every release. So
    /// threads can each take a range, and [`merge`](Score::merge) their scores.
    pub fn play(&self, bot: Bot, seed: u64, games: Range<u64>) -> Result<Score, LevelError> {
        self.play_on(Engine::default(), bot, seed, games)
    }

    pub(crate) fn play_on(
        &self,
        engine: Engine,
        bot: Bot,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        Ok(self.0.play(engine, bot, seed, games)?)
    }

    /// That of no games.
    pub(crate) fn empty_score(&self) -> Score {
        Score::new(&self.0.rules)
    }

    pub(crate) fn has_goal(&self) -> bool {
        self.0.rules.goal.is_some()
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Level").field(&self.0.rules).finish()
    }
}
