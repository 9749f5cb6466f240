//! Sums over the games of a level.

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::explanation::Explanation;
use super::position::Position;
use super::rules::{Move, Rules};
use candymill_base::interval::wilson;

/// Exact sums over some games of one level. Serializes to the fields that `candymill play` adds,
/// from `games` on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// Games played.
    pub games: u64,
    /// Games won.
    pub wins: u64,
    /// For each move up to the level's limit, the games won on exactly that move.
    pub wins_by_move: Vec<u64>,
    /// Moves made.
    pub moves_made: u64,
    /// Legal swaps on offer at those moves.
    pub choices: u64,
    /// Rounds of all cascades.
    pub rounds: u64,
    /// Candies removed.
    pub crushed: u64,
    /// Deals for a dead board.
    pub redeals: u64,
    /// For a level with mechanics: games lost to a dead board that no deal could mend.
    pub stuck: Option<u64>,
    /// There if the score comes from [`Level::explain`](crate::Level::explain).
    pub explanation: Option<Explanation>,
}

impl Score {
    pub(super) fn new(rules: &Rules) -> Self {
        let wins_by_move = vec![0; rules.moves as usize];
        Self { wins_by_move, stuck: rules.mechanics.as_ref().map(|_| 0), ..Self::default() }
    }

    /// Takes a game that has just been dealt.
    #[inline(always)]
    pub(super) fn add_game<Board>(&mut self, position: &Position<Board>) {
        self.games += 1;
        self.redeals += u64::from(position.is_redealt);
    }

    #[inline(always)]
    pub(super) fn add_move(&mut self, choices: u32, made: Move) {
        self.moves_made += 1;
        self.choices += u64::from(choices);
        self.rounds += u64::from(made.rounds);
        self.crushed += u64::from(made.crushed);
        self.redeals += u64::from(made.redealt);
    }

    /// Adds nothing for a game that goes on, or has run out of moves.
    #[inline(always)]
    pub(super) fn add_ending<Board>(&mut self, position: &Position<Board>) {
        if position.is_won {
            let moves_taken = self.wins_by_move.len() - position.moves_left as usize;
            self.wins += 1;
            self.wins_by_move[moves_taken - 1] += 1;
        }
        if position.is_stuck {
            *self.stuck.get_or_insert(0) += 1;
        }
    }

    /// Adds other games of the same level.
    pub fn merge(&mut self, other: &Self) {
        self.games += other.games;
        self.wins += other.wins;
        self.moves_made += other.moves_made;
        self.choices += other.choices;
        self.rounds += other.rounds;
        self.crushed += other.crushed;
        self.redeals += other.redeals;
        if let Some(stuck) = other.stuck {
            *self.stuck.get_or_insert(0) += stuck;
        }
        match (&mut self.explanation, &other.explanation) {
            (Some(explanation), Some(other)) => explanation.merge(other),
            (None, Some(other)) => self.explanation = Some(other.clone()),
            (_, None) => {}
        }
        self.wins_by_move.resize(self.wins_by_move.len().max(other.wins_by_move.len()), 0);
        for (sum, wins) in self.wins_by_move.iter_mut().zip(&other.wins_by_move) {
            *sum += wins;
        }
    }

    /// The share of games won, or 0 without games.
    pub fn win_rate(&self) -> f64 {
        self.wins as f64 / self.games.max(1) as f64
    }

    /// Wilson's 95% interval for the win rate, to six significant digits.
    pub fn win_interval(&self) -> [f64; 2] {
        wilson(self.wins, self.games)
    }
}

impl Serialize for Score {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let count =
            10 + usize::from(self.stuck.is_some()) + 2 * usize::from(self.explanation.is_some());
        let mut fields = serializer.serialize_struct("Score", count)?;
        fields.serialize_field("games", &self.games)?;
        fields.serialize_field("wins", &self.wins)?;
        fields.serialize_field("win_rate", &self.win_rate())?;
        fields.serialize_field("win_interval", &self.win_interval())?;
        fields.serialize_field("wins_by_move", &self.wins_by_move)?;
        fields.serialize_field("moves_made", &self.moves_made)?;
        fields.serialize_field("choices", &self.choices)?;
        fields.serialize_field("rounds", &self.rounds)?;
        fields.serialize_field("crushed", &self.crushed)?;
        fields.serialize_field("redeals", &self.redeals)?;
        if let Some(stuck) = &self.stuck {
            fields.serialize_field("stuck", stuck)?;
        }
        if let Some(explanation) = &self.explanation {
            fields.serialize_field("lost", &explanation.lost)?;
            fields.serialize_field("hits", &explanation.hits)?;
        }
        fields.end()
    }
}
