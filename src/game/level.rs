//! A level that is ready to be played.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::bots::Bot;
use super::builder::LevelBuilder;
use super::deal::Dealer;
use super::error::{Checked, LevelError};
use super::mechanics::reference::referee::ScalarPieceReferee;
use super::mechanics::tuned::level::PieceLevel;
use super::mechanics::tuned::referee::PieceReferee;
use super::position::{Position, Referee};
use super::reference::ScalarReferee;
use super::rules::Rules;
use super::score::Score;
use super::settings::Settings;
use super::tuned::{TileLevel, TileReferee};
use crate::board::{Cpu, Engine, vectorized};
use crate::random::Random;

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

pub(super) struct Prepared {
    pub rules: Rules,
    dealer: Dealer,
    tiles: TileLevel,
    /// There if the rules have mechanics.
    pieces: Option<Box<PieceLevel>>,
}

impl Prepared {
    #[inline(always)]
    pub fn on_tile<S, const PLANES: usize>(&self, simd: S, cpu: Cpu) -> TileReferee<'_, S, PLANES> {
        TileReferee { simd, cpu, level: &self.tiles, dealer: &self.dealer }
    }

    pub fn scalar(&self) -> ScalarReferee<'_> {
        ScalarReferee { rules: &self.rules, dealer: &self.dealer }
    }

    /// Takes a level with mechanics, as does [`Self::scalar_pieces`].
    #[inline(always)]
    pub fn pieces_on_tile<S, const PLANES: usize>(
        &self,
        simd: S,
        cpu: Cpu,
    ) -> PieceReferee<'_, S, PLANES> {
        let level = self.pieces.as_ref().expect("the level has mechanics");
        let mechanics = self.scalar_pieces().mechanics;
        PieceReferee { simd, cpu, tiles: &self.tiles, level, mechanics, dealer: &self.dealer }
    }

    pub fn scalar_pieces(&self) -> ScalarPieceReferee<'_> {
        let mechanics = self.rules.mechanics.as_ref().expect("the level has mechanics");
        ScalarPieceReferee { rules: &self.rules, mechanics, dealer: &self.dealer }
    }

    #[inline(always)]
    fn play(
        &self,
        referee: impl Referee,
        bot: Bot,
        seed: u64,
        games: Range<u64>,
    ) -> Checked<Score> {
        let mut score = Score::new(&self.rules);
        for number in games {
            let random = Random::new(seed, number);
            let (mut position, mut draws) = Position::begin(referee, &self.rules, random)?;
            score.add_game(&position);
            while !position.is_over() {
                let choices = position.legal().len();
                let swap = bot.choose(referee, &position, &mut draws.random);
                score.add_move(choices, position.play(referee, swap, &mut draws, None)?);
            }
            score.add_ending(&position);
        }
        Ok(score)
    }
}

// Not in `builder.rs`, which this file imports for `Level::builder`.
impl LevelBuilder {
    /// Checks the settings. A level can still turn out impossible to deal, or endless, in play.
    pub fn build(&self) -> Result<Level, LevelError> {
        let rules = self.0.check()?;
        let dealer = Dealer::new(&rules);
        let tiles = TileLevel::new(&rules);
        let pieces = rules.mechanics.as_ref().map(|given| Box::new(PieceLevel::new(&rules, given)));
        Ok(Level(Arc::new(Prepared { rules, dealer, tiles, pieces })))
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
        let level = &*self.0;
        // The instructions are chosen once for all the games, so that no move pays for that.
        macro_rules! tuned {
            ($cpu:ident, $referee:ident, $planes:literal) => {
                vectorized!($cpu, simd => {
                    level.play(level.$referee::<_, $planes>(simd, $cpu), bot, seed, games)
                })
            };
        }
        let has_few_colors = self.colors() < 8;
        Ok(match (engine, self.has_mechanics()) {
            (Engine::Tuned(cpu), false) if has_few_colors => tuned!(cpu, on_tile, 3),
            (Engine::Tuned(cpu), false) => tuned!(cpu, on_tile, 4),
            (Engine::Tuned(cpu), true) if has_few_colors => tuned!(cpu, pieces_on_tile, 3),
            (Engine::Tuned(cpu), true) => tuned!(cpu, pieces_on_tile, 4),
            (Engine::Reference, false) => level.play(level.scalar(), bot, seed, games),
            (Engine::Reference, true) => level.play(level.scalar_pieces(), bot, seed, games),
        }?)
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
