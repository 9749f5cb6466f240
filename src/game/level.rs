//! A level that is ready to be played.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::bots::Bot;
use super::builder::LevelBuilder;
use super::deal::{Deal, Dealer};
use super::error::{Checked, LevelError};
use super::position::{Position, Referee};
use super::reference::{ScalarReferee, is_legal};
use super::rules::Rules;
use super::score::Score;
use super::swap::Swap;
use super::tuned::{TileLevel, TileReferee};
use crate::board::{Cpu, Engine, vectorized};
use crate::random::Random;

/// A board's shape, its colours, a move limit and perhaps a goal. Clones share their data.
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
    /// How its games begin. A board without blanks is used as it is, so if it is dead, afresh.
    pub first_deal: Deal,
}

impl Prepared {
    #[inline(always)]
    pub fn on_tile<S, const PLANES: usize>(&self, simd: S, cpu: Cpu) -> TileReferee<'_, S, PLANES> {
        TileReferee { simd, cpu, level: &self.tiles, dealer: &self.dealer }
    }

    pub fn scalar(&self) -> ScalarReferee<'_> {
        ScalarReferee { rules: &self.rules, dealer: &self.dealer }
    }

    #[inline(always)]
    fn play(
        &self,
        referee: impl Referee,
        bot: Bot,
        seed: u64,
        games: Range<u64>,
    ) -> Checked<Score> {
        let mut score = Score::new(self.rules.moves);
        for number in games {
            score.add_game(self.first_deal);
            let random = Random::new(seed, number);
            let (mut position, mut draws) =
                Position::begin(referee, &self.rules, self.first_deal, random)?;
            while !position.is_over() {
                let choices = position.legal().len();
                let swap = bot.choose(referee, &position, &mut draws.random);
                score.add_move(choices, position.play(referee, swap, &mut draws, None)?);
            }
            if position.is_won {
                score.add_win(self.rules.moves - position.moves_left);
            }
        }
        Ok(score)
    }
}

// Not in `builder.rs`, which this file imports for `Level::builder`.
impl LevelBuilder {
    /// Checks the settings. A level can still turn out impossible to deal, or endless, in play.
    pub fn build(&self) -> Result<Level, LevelError> {
        let rules = self.rules()?;
        let dealer = Dealer::new(&rules);
        let board = &rules.board;
        let is_dead = || !Swap::all(board.rows, board.cols).any(|swap| is_legal(board, swap));
        let first_deal =
            if dealer.is_fixed(Deal::First) && is_dead() { Deal::Afresh } else { Deal::First };
        Ok(Level(Arc::new(Prepared { tiles: TileLevel::new(&rules), dealer, first_deal, rules })))
    }
}

impl Level {
    /// A full board with sides up to 16, 3 to 15 colours of even odds, 1 to 10,000 moves and no goal.
    pub fn builder(rows: u32, cols: u32, colors: u32, moves: u32) -> LevelBuilder {
        let [rows, cols, colors, moves] = [rows, cols, colors, moves].map(i64::from);
        LevelBuilder { rows, cols, colors, moves, ..LevelBuilder::default() }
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
        Ok(match engine {
            Engine::Tuned(cpu) if self.colors() < 8 => {
                vectorized!(cpu, simd => level.play(level.on_tile::<_, 3>(simd, cpu), bot, seed, games))
            }
            Engine::Tuned(cpu) => {
                vectorized!(cpu, simd => level.play(level.on_tile::<_, 4>(simd, cpu), bot, seed, games))
            }
            Engine::Reference => level.play(level.scalar(), bot, seed, games),
        }?)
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
