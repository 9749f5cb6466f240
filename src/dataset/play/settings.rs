//! What a run of `play` is asked for.

use crate::game::Player;

/// The work of a batch, in moves of a simple bot: some milliseconds of play.
pub const BATCH_WORK: u64 = 30_000;

/// The same for a move of the log, so that a batch has a few hundred kilobytes of it.
const LOGGED_MOVE_WORK: u64 = 33;

#[derive(Clone)]
pub struct Play {
    /// For each level and player.
    pub games: u64,
    pub players: Vec<Player>,
    pub seed: u64,
    /// Write a line for each move, not for each level.
    pub log: bool,
    /// Add why games were lost to each level's line.
    pub explain: bool,
    /// Keep what a page needs.
    pub has_page: bool,
}

impl Play {
    pub fn is_explained(&self) -> bool {
        self.explain || self.has_page
    }

    pub fn names_bots(&self) -> bool {
        self.players.len() > 1
    }

    /// The work of one move, by the player's place.
    pub fn move_work(&self, player: usize) -> u64 {
        let least = if self.log { LOGGED_MOVE_WORK } else { 1 };
        u64::from(self.players[player].trials_a_move()).max(least)
    }
}
