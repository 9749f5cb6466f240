//! What a run has played, for its summary and its page.

use candymill_game::{Level, Score};

/// The levels that a summary lists, and that a page has in full.
pub const SUMMARY_LEVELS: usize = 20;
pub const PAGE_LEVELS: usize = 200;

#[derive(Default)]
pub struct Played {
    pub levels: u64,
    pub rejected: u64,
    pub games: u64,
    pub moves: u64,
    /// The first levels.
    pub listed: Vec<Listed>,
    /// For a page: all levels, in brief.
    pub briefs: Vec<Brief>,
}

pub struct Listed {
    /// The level's id or number.
    pub name: String,
    pub level: Level,
    /// One for each player. One that only the page shows is missing if the level has no goal, or if
    /// one of its games failed.
    pub scores: Vec<Score>,
    /// For each player, the games won on each move. For a page, that goes past the level's limit.
    pub curves: Vec<Curve>,
    pub warnings: Vec<String>,
}

pub struct Curve {
    pub games: u64,
    pub wins_by_move: Vec<u64>,
}

pub struct Brief {
    pub name: String,
    pub moves: u32,
    /// One for each score, or none if the level has no goal.
    pub rates: Vec<Rate>,
    pub most_unmet: Option<String>,
    pub warnings: u64,
}

pub struct Rate {
    pub wins: u64,
    pub games: u64,
    /// The least limit that wins half of the games, or else the most that was tried.
    pub half_won_by: Result<usize, usize>,
}

impl Rate {
    /// Returns the share of games won, from 0 to 1.
    pub fn share(&self) -> f64 {
        self.wins as f64 / self.games as f64
    }
}

impl Played {
    /// Takes the players' scores of one level.
    pub fn count(&mut self, scores: &[Score]) {
        self.levels += 1;
        for score in scores {
            self.games += score.games;
            self.moves += score.moves_made;
        }
    }

    /// Whether the summary or the page will show the next level.
    pub fn wants_level(&self, has_page: bool) -> bool {
        has_page || self.listed.len() < SUMMARY_LEVELS
    }

    /// Takes a level that is wanted.
    pub fn keep(&mut self, level: Listed, has_page: bool) {
        if has_page {
            self.briefs.push(level.brief());
        }
        if self.listed.len() < PAGE_LEVELS {
            self.listed.push(level);
        }
    }
}

impl Listed {
    /// The part of the goal that most lost games left unmet, over the first few players.
    pub fn most_unmet(&self, players: usize) -> Option<String> {
        let mut sum = Score::default();
        self.scores.iter().take(players).for_each(|score| sum.merge(score));
        sum.explanation?.lost.most_unmet().map(|unmet| unmet.part.clone())
    }

    fn brief(&self) -> Brief {
        let rate = |(score, curve): (&Score, &Curve)| Rate {
            wins: score.wins,
            games: score.games,
            half_won_by: curve.limit_for(50),
        };
        let rates = self.scores.iter().zip(&self.curves).filter(|_| self.level.goal().is_some());
        Brief {
            name: self.name.clone(),
            moves: self.level.moves(),
            rates: rates.map(rate).collect(),
            most_unmet: self.most_unmet(self.scores.len()),
            warnings: self.warnings.len() as u64,
        }
    }
}

impl Curve {
    pub fn of(score: &Score) -> Self {
        Self { games: score.games, wins_by_move: score.wins_by_move.clone() }
    }

    /// The wins under each move limit, from 1.
    pub fn wins(&self) -> impl Iterator<Item = u64> {
        self.wins_by_move.iter().scan(0, |wins, on_this_move| {
            *wins += on_this_move;
            Some(*wins)
        })
    }

    /// The least limit that wins so many percent of the games, or else the most that was tried.
    pub fn limit_for(&self, percent: u8) -> Result<usize, usize> {
        let wanted = u128::from(percent) * u128::from(self.games);
        let index = self.wins().position(|wins| 100 * u128::from(wins) >= wanted);
        index.map(|index| index + 1).ok_or(self.wins_by_move.len())
    }
}
