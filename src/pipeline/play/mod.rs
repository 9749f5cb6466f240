//! The work of `play`: it reads levels, has bots play them, and writes a line for each level and
//! player, or one for each move.
//!
//! A batch is a range of one level's games, or all games of a few small levels, so even a single
//! level uses every core. Scores are sums of integers, so how the games are divided changes
//! nothing. [`batch`] makes and plays the batches, and [`collector`] adds them up. This file has
//! the run's settings, and the results that the terminal summary and *the page* (the HTML report)
//! show. A *reported* player is one that gets result lines; any other plays only for the page.

mod batch;
mod collector;

use std::sync::Arc;

use batch::{Planner, PlayWork};
use candymill_base::error::Result;
use candymill_game::{Level, Player, Score};
pub use collector::PROGRESS_SCALE;
use collector::{Collector, LevelLines};

use super::options::Options;
use super::records::Records;
use super::scheduler::{run_one, thread_count};
use super::sink::{Diagnostics, Sink, refuse_all_bad};
use crate::io::Input;

/// Plays every level in `inputs` on a pool of threads, and writes the lines to `sink`. The sink is
/// returned even if the run fails.
pub fn play<S: Sink + 'static>(
    settings: PlaySettings,
    inputs: Vec<Input>,
    options: &Options,
    sink: S,
) -> (S, Result<PlayResults>) {
    let lines = match LevelLines::new(&settings, options) {
        Ok(lines) => Arc::new(lines),
        Err(error) => return (sink, Err(error)),
    };
    let names = inputs.iter().map(|input| input.name.clone()).collect();
    let planner =
        Planner::new(Records::for_levels(inputs, options), settings.clone(), Arc::clone(&lines));
    let work = Arc::new(PlayWork {
        settings: settings.clone(),
        engine: options.engine,
        codec: sink.codec(),
    });
    let diagnostics = Diagnostics::new(names, options.naming);
    let collector = Collector::new(settings, lines, options.skip_bad, diagnostics, sink);
    let (collector, result) = run_one(planner, work, collector, thread_count(options.threads));
    let Collector { sink, played, .. } = collector;
    let result = result.and_then(|()| refuse_all_bad(played.levels, played.rejected));
    (sink, result.map(|()| played))
}

/// The cost of a batch, counted in moves of a simple bot. It comes to a few milliseconds of play.
const BATCH_COST: u64 = 30_000;

/// The least cost of a logged move, which keeps a batch's log to a few hundred kilobytes.
const LOGGED_MOVE_COST: u64 = 33;

/// The most games that an unreported player plays. Such a player is the slowest bot, and would
/// otherwise turn a run of seconds into one of hours.
const MAX_PAGE_GAMES: u64 = 1000;

#[derive(Clone)]
pub struct PlaySettings {
    /// The number of games of each level that each reported player plays.
    pub games: u64,
    pub players: Vec<Player>,
    /// How many players, from the start of `players`, get result lines. The others play only for
    /// the HTML page.
    pub reported: usize,
    pub seed: u64,
    /// Whether to write a line for each move, instead of one for each level and player.
    pub log: bool,
    /// Whether each result line says why games were lost.
    pub explain: bool,
    /// Whether to gather the data for an HTML page.
    pub has_page: bool,
}

impl PlaySettings {
    /// Whether games must record why they were lost.
    pub fn is_explained(&self) -> bool {
        self.explain || self.has_page
    }

    pub fn is_reported(&self, player: usize) -> bool {
        player < self.reported
    }

    pub fn games_of(&self, player: usize) -> u64 {
        if self.is_reported(player) { self.games } else { self.games.min(MAX_PAGE_GAMES) }
    }

    /// Returns the cost of one move by the player with this index, in the units of [`BATCH_COST`].
    pub fn move_cost(&self, player: usize) -> u64 {
        let min = if self.log { LOGGED_MOVE_COST } else { 1 };
        u64::from(self.players[player].rollouts_per_move()).max(min)
    }
}

/// The number of levels that the terminal summary lists.
pub const SUMMARY_LEVELS: usize = 20;
/// The number of levels whose details the HTML page shows.
const PAGE_LEVELS: usize = 200;

/// The results of a run of `play`, for its terminal summary and its HTML page.
#[derive(Default)]
pub struct PlayResults {
    pub levels: u64,
    /// The number of unusable levels that `--skip-bad` skipped.
    pub rejected: u64,
    pub games: u64,
    pub moves: u64,
    /// The full results of the first levels.
    pub details: Vec<LevelResults>,
    /// A summary of every level, which is kept only for a page.
    pub summaries: Vec<LevelSummary>,
}

impl PlayResults {
    fn count(&mut self, scores: &[Score]) {
        self.levels += 1;
        for score in scores {
            self.games += score.games;
            self.moves += score.moves_made;
        }
    }

    /// Whether the summary or the page will show the next level.
    fn wants_level(&self, has_page: bool) -> bool {
        has_page || self.details.len() < SUMMARY_LEVELS
    }

    /// Stores a level's results. The caller must first check [`Self::wants_level`].
    fn keep(&mut self, level: LevelResults, has_page: bool) {
        if has_page {
            self.summaries.push(level.summary());
        }
        if self.details.len() < PAGE_LEVELS {
            self.details.push(level);
        }
    }
}

pub struct LevelResults {
    /// The level's id or number.
    pub name: String,
    pub level: Level,
    /// The score of each player. An unreported player has none if the level has no goal, or if one
    /// of that player's games failed.
    pub scores: Vec<Score>,
    /// The win curve of each score. For a page, it goes past the level's move limit.
    pub curves: Vec<WinCurve>,
    pub warnings: Vec<String>,
}

impl LevelResults {
    /// Returns the objective that lost games most often left unmet, among the games of the first
    /// `players` players.
    pub fn most_unmet(&self, players: usize) -> Option<String> {
        let mut sum = Score::default();
        self.scores.iter().take(players).for_each(|score| sum.merge(score));
        sum.explanation?.lost.most_unmet().map(|unmet| unmet.part.clone())
    }

    fn summary(&self) -> LevelSummary {
        let rate = |(score, curve): (&Score, &WinCurve)| WinRate {
            wins: score.wins,
            games: score.games,
            half_won_by: curve.limit_for(50),
        };
        let rates = self.scores.iter().zip(&self.curves).filter(|_| self.level.goal().is_some());
        LevelSummary {
            name: self.name.clone(),
            moves: self.level.moves(),
            rates: rates.map(rate).collect(),
            most_unmet: self.most_unmet(self.scores.len()),
            warnings: self.warnings.len() as u64,
        }
    }
}

/// How a player's wins grow with the move limit.
pub struct WinCurve {
    pub games: u64,
    /// The number of games that were won on each move, from the first.
    pub wins_by_move: Vec<u64>,
}

impl WinCurve {
    pub fn from_score(score: &Score) -> Self {
        Self { games: score.games, wins_by_move: score.wins_by_move.clone() }
    }

    /// Returns the number of games won within each move limit, from a limit of 1 upwards.
    pub fn wins(&self) -> impl Iterator<Item = u64> {
        self.wins_by_move.iter().scan(0, |wins, on_this_move| {
            *wins += on_this_move;
            Some(*wins)
        })
    }

    /// Returns the smallest move limit that wins `percent` percent of the games, or `Err` with the
    /// largest limit that was tried.
    pub fn limit_for(&self, percent: u8) -> Result<usize, usize> {
        let wanted = u128::from(percent) * u128::from(self.games);
        let index = self.wins().position(|wins| 100 * u128::from(wins) >= wanted);
        index.map(|index| index + 1).ok_or(self.wins_by_move.len())
    }
}

/// The row of one level in the page's overview.
pub struct LevelSummary {
    /// The level's id or number.
    pub name: String,
    pub moves: u32,
    /// The win rate of each score. It is empty if the level has no goal.
    pub rates: Vec<WinRate>,
    /// The objective that lost games most often left unmet.
    pub most_unmet: Option<String>,
    pub warnings: u64,
}

pub struct WinRate {
    pub wins: u64,
    pub games: u64,
    /// The smallest move limit that wins half of the games, or `Err` with the largest limit that
    /// was tried.
    pub half_won_by: Result<usize, usize>,
}

impl WinRate {
    pub fn fraction(&self) -> f64 {
        self.wins as f64 / self.games as f64
    }
}
