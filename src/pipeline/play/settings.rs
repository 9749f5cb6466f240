//! What a run of `play` is asked for.

use candymill_game::Player;

/// The work of a batch, in moves of a simple bot: some milliseconds of play.
pub const BATCH_WORK: u64 = 30_000;

/// The same for a move of the log, so that a batch has a few hundred kilobytes of it.
const LOGGED_MOVE_WORK: u64 = 33;

/// The most games of a player that only the page shows. That one is the slowest bot, and would
/// otherwise turn a run of seconds into one of hours.
const MOST_PAGE_GAMES: u64 = 1000;

#[derive(Clone)]
pub struct Play {
    /// The games that each level's results sum up.
    pub games: u64,
    pub players: Vec<Player>,
    /// How many of the first players get results. The others play only for the page.
    pub reported: usize,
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

    pub fn is_reported(&self, player: usize) -> bool {
        player < self.reported
    }

    /// Returns how many games of each level a player has, by the player's place.
    pub fn games_of(&self, player: usize) -> u64 {
        if self.is_reported(player) { self.games } else { self.games.min(MOST_PAGE_GAMES) }
    }

    /// The work of one move, by the player's place.
    pub fn move_work(&self, player: usize) -> u64 {
        let least = if self.log { LOGGED_MOVE_WORK } else { 1 };
        u64::from(self.players[player].trials_a_move()).max(least)
    }
}
