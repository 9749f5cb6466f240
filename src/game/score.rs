//! Sums over the games of a level.

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::deal::Deal;
use super::rules::Move;
use crate::interval::wilson;

/// Exact sums over some games of one level. Serializes to the fields that `candymill play` adds.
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
}

impl Score {
    pub(crate) fn new(moves: u32) -> Self {
        Self { wins_by_move: vec![0; moves as usize], ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn add_game(&mut self, first_deal: Deal) {
        self.games += 1;
        self.redeals += u64::from(first_deal == Deal::Afresh);
    }

    #[inline(always)]
    pub(super) fn add_move(&mut self, choices: u32, made: Move) {
        self.moves_made += 1;
        self.choices += u64::from(choices);
        self.rounds += u64::from(made.rounds);
        self.crushed += u64::from(made.crushed);
        self.redeals += u64::from(made.redealt);
    }

    #[inline(always)]
    pub(super) fn add_win(&mut self, moves_taken: u32) {
        self.wins += 1;
        self.wins_by_move[moves_taken as usize - 1] += 1;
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
        let mut fields = serializer.serialize_struct("Score", 10)?;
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
        fields.end()
    }
}
