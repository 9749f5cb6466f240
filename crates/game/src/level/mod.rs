//! Levels: how one is described and checked, and how a bot plays it.
//!
//! A level passes through three forms. [`parse`] (with [`keys`]) or [`builder`] produces a
//! [`RawLevel`], which stores the values as they were given. [`validate`] turns that into a
//! [`LevelSpec`], or into a [`LevelError`]. A [`CompiledLevel`] adds the tables that the [rule
//! sets](crate::position::Rules) play with, and the public [`Level`] shares one of those.
//! [`lint`](mod@lint) warns of levels that are valid but probably not what was meant.

pub mod builder;
pub mod keys;
pub mod lint;
pub mod parse;
pub mod validate;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use candymill_base::random::Rng;
use candymill_board::{Engine, vectorized_up_to_avx2};

use crate::bots::features::Evaluate;
use crate::bots::lookahead::EvalTables;
use crate::bots::{Bot, Player, Policy};
use crate::deal::Dealer;
use crate::goal::Goal;
use crate::level::builder::LevelBuilder;
use crate::level::lint::{LevelWarning, lint, lint_scores};
use crate::level::validate::{LevelError, LevelResult, LevelSpec, MAX_MOVES, Mechanics, RawLevel};
use crate::piece::PieceGrid;
use crate::playthrough::Playthrough;
use crate::position::Position;
use crate::scalar::ScalarRules;
use crate::score::{Explanation, Score};
use crate::simd::mechanics::{MechanicsPlanes, MechanicsRules};
use crate::simd::plain::{LevelPlanes, PlainRules};

/// A board's shape, its colours, a move limit, and optionally a goal and mechanics. Clones share
/// their data, and so are cheap.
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
pub struct Level(pub(crate) Arc<CompiledLevel>);

impl Level {
    /// Starts to describe a level that has a full board, colours of even odds and no goal. To be
    /// valid, it needs sides from 1 to 16, 3 to 15 colours, and 1 to 10,000 moves.
    pub fn builder(rows: u32, cols: u32, colors: u32, moves: u32) -> LevelBuilder {
        let [rows, cols, colors, moves] = [rows, cols, colors, moves].map(i64::from);
        LevelBuilder(RawLevel { rows, cols, colors, moves, ..RawLevel::default() })
    }

    /// Returns the number of rows.
    pub fn rows(&self) -> usize {
        self.0.spec.board.rows
    }

    /// Returns the number of columns.
    pub fn cols(&self) -> usize {
        self.0.spec.board.cols
    }

    /// Returns the number of colours.
    pub fn colors(&self) -> usize {
        self.0.spec.weights.len()
    }

    /// Returns the move limit.
    pub fn moves(&self) -> u32 {
        self.0.spec.moves
    }

    /// Whether the level has mechanics: special candies, blockers and the like.
    pub fn has_mechanics(&self) -> bool {
        self.0.spec.mechanics.is_some()
    }

    /// Returns a number for each cell, top row first: 1 for a spawner (where candies enter), plus 2
    /// for an ingredient spawner, plus 4 for an exit. A level that does not list those cells has
    /// the default ones.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// let level = candymill::Level::builder(2, 3, 4, 9).exits(&[[1, 2]]).build()?;
    /// assert_eq!(level.layout(), [[3, 3, 3], [0, 0, 4]]);
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn layout(&self) -> Vec<Vec<i8>> {
        let Mechanics { spawners, ingredient_spawners, exits, .. } = self.0.mechanics();
        let mut layout = vec![vec![0; self.cols()]; self.rows()];
        for (coords, bit) in [(spawners, 1), (ingredient_spawners, 2), (exits, 4)] {
            for &(row, col) in coords {
                layout[row][col] |= bit;
            }
        }
        layout
    }

    /// Lets a bot play the games with these numbers, on this thread.
    ///
    /// A game depends only on the level, the bot, the seed and its number, so threads can each play
    /// a range and [`merge`](Score::merge) their scores. Except with [`Bot::Lookahead`], a game is
    /// also the same in every release.
    ///
    /// # Errors
    ///
    /// Fails if the level cannot be dealt, or if a cascade passes 10,000 rounds.
    pub fn play(&self, bot: Bot, seed: u64, games: Range<u64>) -> Result<Score, LevelError> {
        self.play_as(Player::new(bot), seed, games)
    }

    /// Plays games as [`play`](Self::play) does, with a bot that has a chosen effort or skill.
    ///
    /// # Errors
    ///
    /// Fails if the level cannot be dealt, or if a cascade passes 10,000 rounds.
    pub fn play_as(
        &self,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.play_on(Engine::default(), player, seed, games)
    }

    /// Plays the games of [`play_as`](Self::play_as) more slowly, so that the score includes an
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
    ///
    /// # Errors
    ///
    /// Fails if the level cannot be dealt, or if a cascade passes 10,000 rounds.
    pub fn explain(
        &self,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.explain_on(Engine::default(), player, seed, games)
    }

    /// Plays the games of [`play_as`](Self::play_as), or of [`explain`](Self::explain) if `explain`
    /// is true. If another thread sets `stop`, this returns `None` before the next move.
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
    ///
    /// # Errors
    ///
    /// Fails if the level cannot be dealt, or if a cascade passes 10,000 rounds.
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

    /// Returns the warnings that `candymill play` would print, given the score of some games of the
    /// level. Only the warnings about frequent deals and stuck games use the score, so an empty one
    /// finds all the others.
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// let level = candymill::Level::builder(7, 7, 5, 10).specials(false).striped(1).build()?;
    /// assert!(level.warnings(&Default::default())[0].starts_with("the goal cannot be met"));
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn warnings(&self, score: &Score) -> Vec<String> {
        let warnings = [self.lint(), lint_scores(std::slice::from_ref(score))];
        warnings.iter().flatten().map(LevelWarning::to_string).collect()
    }

    #[doc(hidden)]
    pub fn lint(&self) -> Vec<LevelWarning> {
        lint(&self.0.spec)
    }

    /// Returns this level with another move limit, capped at 10,000. Its games are the same until
    /// the lower limit.
    #[doc(hidden)]
    pub fn with_moves(&self, moves: u32) -> Self {
        Self::new(LevelSpec { moves: moves.min(MAX_MOVES), ..self.0.spec.clone() })
    }

    #[doc(hidden)]
    pub fn play_on(
        &self,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        Ok(self.0.play(engine, self.policy(player), seed, games, &AtomicBool::new(false))?)
    }

    #[doc(hidden)]
    pub fn explain_on(
        &self,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        self.explain_unless(&AtomicBool::new(false), engine, player, seed, games)
    }

    /// Once `stop` is set, this returns the score so far, before the next move.
    fn explain_unless(
        &self,
        stop: &AtomicBool,
        engine: Engine,
        player: Player,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        let mut score = self.empty_score(true);
        for number in games {
            let mut game = Playthrough::start(engine, self, player, seed, number, &mut score)?;
            while !game.is_over() {
                if stop.load(Ordering::Relaxed) {
                    return Ok(score);
                }
                game.step(&mut score)?;
            }
        }
        Ok(score)
    }

    pub(crate) fn policy(&self, player: Player) -> Policy<'_> {
        Policy::new(player, || self.eval_tables())
    }

    pub(crate) fn eval_tables(&self) -> &EvalTables {
        self.0.eval_tables.get_or_init(|| self.make_eval_tables())
    }

    /// Builds the lookahead bot's tables, finding the cells that are hard to hit by playing at
    /// random. Those games are the same whatever the seed and the move limit.
    fn make_eval_tables(&self) -> EvalTables {
        const GAMES: u64 = 64;
        const MOVES: u32 = 30;
        let spec = &self.0.spec;
        let practice = Self::new(LevelSpec { goal: None, moves: MOVES, ..spec.clone() });
        // An error can be ignored: the games that the caller asked for will report it.
        let score = practice.explain(Player::new(Bot::Random), 0, 0..GAMES).unwrap_or_default();
        let explanation = score.explanation.unwrap_or_else(|| Explanation::new(spec));
        EvalTables::new(spec, &explanation.hits.concat())
    }

    fn new(spec: LevelSpec) -> Self {
        Self(Arc::new(CompiledLevel::new(spec)))
    }

    /// Returns an empty score, ready to have games of this level added.
    #[doc(hidden)]
    pub fn empty_score(&self, is_explained: bool) -> Score {
        let spec = &self.0.spec;
        Score { explanation: is_explained.then(|| Explanation::new(spec)), ..Score::new(spec) }
    }

    #[doc(hidden)]
    pub fn goal(&self) -> Option<&Goal> {
        self.0.spec.goal.as_ref()
    }

    #[doc(hidden)]
    pub fn wants_ingredients(&self) -> bool {
        self.0.spec.wanted_ingredients() > 0
    }

    /// Returns the first board, with colour 0 wherever a colour is to be dealt.
    #[doc(hidden)]
    pub fn start(&self) -> PieceGrid {
        self.0.spec.start()
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Level").field(&self.0.spec).finish()
    }
}

/// A level's specification with everything that is precomputed from it, shared by all of its games.
pub struct CompiledLevel {
    pub spec: LevelSpec,
    pub dealer: Dealer,
    pub planes: LevelPlanes,
    /// The extra bit planes of a level with mechanics. `None` for a *plain* level, which has only
    /// candies and holes.
    pub mechanics_planes: Option<Box<MechanicsPlanes>>,
    /// The default mechanics of a plain level, built when they are first needed.
    default_mechanics: OnceLock<Mechanics>,
    eval_tables: OnceLock<EvalTables>,
}

impl CompiledLevel {
    fn new(spec: LevelSpec) -> Self {
        let compile = |mechanics| Box::new(MechanicsPlanes::new(mechanics));
        Self {
            dealer: Dealer::new(&spec),
            planes: LevelPlanes::new(&spec),
            mechanics_planes: spec.mechanics.as_ref().map(compile),
            default_mechanics: OnceLock::new(),
            eval_tables: OnceLock::new(),
            spec,
        }
    }

    /// Returns the level's mechanics. A plain level gets the defaults, under which candies and
    /// holes behave just as they do without mechanics.
    pub fn mechanics(&self) -> &Mechanics {
        let default = || self.default_mechanics.get_or_init(|| Mechanics::new(self.spec.start()));
        self.spec.mechanics.as_ref().unwrap_or_else(default)
    }

    /// Plays the games with these numbers. Once `stop` is set, it returns before the next move.
    fn play(
        &self,
        engine: Engine,
        policy: Policy<'_>,
        seed: u64,
        games: Range<u64>,
        stop: &AtomicBool,
    ) -> LevelResult<Score> {
        // Each method of a SIMD rule set picks its own instruction set. The macro here is for the
        // loop around those calls, which also runs faster with the newer instructions.
        match engine {
            Engine::Scalar => self.play_with(&ScalarRules::new(self), policy, seed, games, stop),
            Engine::Simd(cpu) if self.spec.mechanics.is_none() => {
                vectorized_up_to_avx2!(cpu, _ => {
                    self.play_with(&PlainRules::new(&cpu, self), policy, seed, games, stop)
                })
            }
            Engine::Simd(cpu) => vectorized_up_to_avx2!(cpu, _ => {
                self.play_with(&MechanicsRules::new(&cpu, self), policy, seed, games, stop)
            }),
        }
    }

    /// Plays whole games and records only their sums, which is faster than a [`Playthrough`].
    #[inline(always)]
    fn play_with(
        &self,
        rules: &impl Evaluate,
        policy: Policy<'_>,
        seed: u64,
        games: Range<u64>,
        stop: &AtomicBool,
    ) -> LevelResult<Score> {
        let mut score = Score::new(&self.spec);
        for number in games {
            let random = Rng::new(seed, number);
            let (mut position, mut rng) = Position::begin(rules, &self.spec, random)?;
            score.add_game(&position);
            while !position.is_over() {
                if stop.load(Ordering::Relaxed) {
                    return Ok(score);
                }
                let choices = position.legal().len();
                let swap = policy.choose(rules, &position, &mut rng.random);
                score.add_move(choices, position.play(rules, swap, &mut rng, None)?);
            }
            score.add_ending(&position);
        }
        Ok(score)
    }
}
