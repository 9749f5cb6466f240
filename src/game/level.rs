//! A level that is ready to be played.

use std::fmt;
use std::sync::Arc;

use super::builder::LevelBuilder;
use super::deal::{Deal, Dealer};
use super::error::LevelError;
use super::reference::is_legal;
use super::rules::Rules;
use super::swap::Swap;
use super::tuned::TileLevel;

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
    pub dealer: Dealer,
    pub tiles: TileLevel,
    /// How its games begin. A board without blanks is used as it is, so if it is dead, afresh.
    pub first_deal: Deal,
}

impl LevelBuilder {
    /// Checks the settings. A level can still turn out impossible to deal, or endless, in play.
    pub fn build(&self) -> Result<Level, LevelError> {
        let rules = self.rules()?;
        let (dealer, board) = (Dealer::new(&rules), &rules.board);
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

    pub(crate) fn has_goal(&self) -> bool {
        self.0.rules.goal.is_some()
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Level").field(&self.0.rules).finish()
    }
}
