//! A level that is ready to be played.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::bots::{Bot, Player, Policy};
use super::builder::LevelBuilder;
use super::doubt::LevelWarning;
use super::error::LevelError;
use super::explanation::Explanation;
use super::goal::Goal;
use super::lookahead::Guide;
use super::piece_grid::PieceGrid;
use super::prepared::Prepared;
use super::review::{review, review_games};
use super::rules::{MAX_MOVES, Mechanics, Rules, Trace};
use super::score::Score;
use super::settings::Settings;
use super::state::State;
use candymill_board::Engine;

/// A board's shape, its colours, a move limit and perhaps a goal and mechanics. Clones share their data.
///
/// ```
/// # use candymill_game as candymill;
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
        Ok(Level::of(self.0.check()?))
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

    /// Returns a number for each cell, top row first: 1 for a spawner, plus 2 for an ingredient
    /// spawner, plus 4 for an exit. A level that does not list those cells has the default ones.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// let level = candymill::Level::builder(2, 3, 4, 9).exits(&[[1, 2]]).build()?;
    /// assert_eq!(level.layout(), [[3, 3, 3], [0, 0, 4]]);
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn layout(&self) -> Vec<Vec<i8>> {
        let Mechanics { spawners, ingredient_spawners, exits, .. } =
            self.0.rules.mechanics.clone().unwrap_or_else(|| Mechanics::new(self.start()));
        let mut layout = vec![vec![0; self.cols()]; self.rows()];
        for (places, bit) in [(spawners, 1), (ingredient_spawners, 2), (exits, 4)] {
            for (row, col) in places {
                layout[row][col] |= bit;
            }
        }
        layout
    }

    /// Lets a bot play the games with these numbers, on this thread.
    ///
    /// A game depends only on the level, the bot, the seed and its number, and but for
    /// [`Bot::Lookahead`] is the same in every release. So threads can each take a range, and
    /// [`merge`](Score::merge) their scores.
    pub fn play(&self, bot: Bot, seed: u64, games: Range<u64>) -> Result<Score, LevelError> {
        self.play_as(Player::new(bot), seed, games)
    }

    /// The same, for a bot with an effort or a skill.
    pub fn play_as(
        &self,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.play_on(Engine::default(), player, seed, games)
    }

    /// Plays the games of [`play_as`](Self::play_as) more slowly, and gives the score an
    /// [`explanation`](Score::explanation).
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// use candymill::{Bot, Level, Player};
    ///
    /// let level = Level::builder(7, 7, 5, 10).total(20).collect(&[0, 99]).build()?;
    /// let lost = level.explain(Player::new(Bot::Greedy), 0, 0..50)?.explanation.unwrap().lost;
    /// let unmet = Vec::from_iter(lost.unmet.iter().map(|unmet| (&unmet.part[..], unmet.games)));
    /// assert_eq!(unmet, [("total", 0), ("collect 2", 50)]);
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn explain(
        &self,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.explain_on(Engine::default(), player, seed, games)
    }

    /// Plays the games of [`play_as`](Self::play_as), or of [`explain`](Self::explain) if that is asked
    /// for, unless another thread sets `stop`. Then it returns `None` before the next move.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// use std::sync::atomic::AtomicBool;
    /// use candymill::{Bot, Level, Player};
    ///
    /// let level = Level::builder(9, 9, 6, 20).build()?;
    /// let play = |stop| level.play_unless(&AtomicBool::new(stop), Player::new(Bot::Greedy), 0, 0..9, false);
    /// assert_eq!((play(false)?, play(true)?), (Some(level.play(Bot::Greedy, 0, 0..9)?), None));
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn play_unless(
        &self,
        stop: &AtomicBool,
        player: Player,
        seed: u64,
        games: Range<u64>,
        explain: bool,
    ) -> Result<Option<Score>, LevelError> {
        let engine = Engine::default();
        let score = if explain {
            self.explain_unless(stop, engine, player, seed, games)?
        } else {
            self.0.play(engine, self.policy(player), seed, games, stop)?
        };
        Ok((!stop.load(Ordering::Relaxed)).then_some(score))
    }

    /// What `candymill play` would warn of, given some games of the level. An empty score will do for
    /// all but frequent deals and stuck games.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// let level = candymill::Level::builder(7, 7, 5, 10).specials(false).striped(1).build()?;
    /// assert!(level.warnings(&Default::default())[0].starts_with("the goal cannot be met"));
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn warnings(&self, score: &Score) -> Vec<String> {
        let doubts = [self.doubts(), review_games(std::slice::from_ref(score))];
        doubts.iter().flatten().map(LevelWarning::to_string).collect()
    }

    /// Those that need no games.
    pub fn doubts(&self) -> Vec<LevelWarning> {
        review(&self.0.rules)
    }

    /// The same level with up to so many moves, whose games begin as this one's do.
    pub fn with_moves(&self, moves: u32) -> Self {
        Self::of(Rules { moves: moves.min(MAX_MOVES), ..self.0.rules.clone() })
    }

    pub fn play_on(
        &self,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        Ok(self.0.play(engine, self.policy(player), seed, games, &AtomicBool::new(false))?)
    }

    pub fn explain_on(
        &self,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.explain_unless(&AtomicBool::new(false), engine, player, seed, games)
    }

    fn explain_unless(
        &self,
        stop: &AtomicBool,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        let policy = self.policy(player);
        let mut score = self.empty_score(true);
        let mut trace = Trace::default();
        for number in games {
            let mut game = State::begin(engine, &self.0, seed, number)?;
            game.score_deal(&self.0, &mut score);
            while !game.is_over() {
                if stop.load(Ordering::Relaxed) {
                    return Ok(score);
                }
                game.play_scored(&self.0, policy, &mut score, &mut trace)?;
            }
        }
        Ok(score)
    }

    pub(super) fn policy(&self, player: Player) -> Policy<'_> {
        Policy::new(player, || self.guide())
    }

    pub(super) fn guide(&self) -> &Guide {
        self.0.guide.get_or_init(|| self.make_guide())
    }

    /// Finds the cells that are hard to hit by playing at random. Those games are the same whatever
    /// the seed and the move limit.
    fn make_guide(&self) -> Guide {
        const GAMES: u64 = 64;
        const MOVES: u32 = 30;
        let rules = &self.0.rules;
        let practice = Self::of(Rules { goal: None, moves: MOVES, ..rules.clone() });
        // If the level fails here, its real games will say so.
        let score = practice.explain(Player::new(Bot::Random), 0, 0..GAMES).unwrap_or_default();
        let explanation = score.explanation.unwrap_or_else(|| Explanation::new(rules));
        Guide::new(rules, &explanation.hits.concat())
    }

    fn of(rules: Rules) -> Self {
        Self(Arc::new(Prepared::new(rules)))
    }

    /// That of no games.
    pub fn empty_score(&self, is_explained: bool) -> Score {
        let rules = &self.0.rules;
        Score { explanation: is_explained.then(|| Explanation::new(rules)), ..Score::new(rules) }
    }

    pub fn goal(&self) -> Option<&Goal> {
        self.0.rules.goal.as_ref()
    }

    pub fn wants_ingredients(&self) -> bool {
        self.0.rules.wanted_ingredients() > 0
    }

    /// The first board, with colour 0 where one is to be dealt.
    pub fn start(&self) -> PieceGrid {
        self.0.rules.start()
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Level").field(&self.0.rules).finish()
    }
}
