//! [`Score`]: the sums over a level's games, and the [`Explanation`] of why games were lost and
//! which cells were hit.
//!
//! Every field is an exact integer sum, so scores of separate ranges of games can be merged in any
//! order with the same result.

use candymill_base::interval::wilson;
use candymill_board::Plane;
use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::goal::Goal;
use crate::level::validate::LevelSpec;
use crate::piece::{Piece, PieceGrid};
use crate::position::{Move, Position};

/// Exact sums over some games of one level. It serializes to the fields that `candymill play` adds
/// to a level, from `games` on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// The number of games played.
    pub games: u64,
    /// The number of games won.
    pub wins: u64,
    /// For each move up to the level's limit, the number of games won on exactly that move.
    pub wins_by_move: Vec<u64>,
    /// The number of moves made.
    pub moves_made: u64,
    /// The number of legal swaps, summed over the boards on which a move was made.
    pub choices: u64,
    /// The number of rounds in all cascades.
    pub rounds: u64,
    /// The number of candies removed.
    pub crushed: u64,
    /// The number of times that a board had no legal swap and was dealt again.
    pub redeals: u64,
    /// The number of games lost because no new deal gave the board a legal swap. It is `None` for a
    /// level without mechanics.
    pub stuck: Option<u64>,
    /// The explanation, if the score comes from [`Level::explain`](crate::Level::explain).
    pub explanation: Option<Explanation>,
}

impl Score {
    pub(crate) fn new(spec: &LevelSpec) -> Self {
        let wins_by_move = vec![0; spec.moves as usize];
        Self { wins_by_move, stuck: spec.mechanics.as_ref().map(|_| 0), ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn add_game<Board>(&mut self, position: &Position<Board>) {
        self.games += 1;
        self.redeals += u64::from(position.is_redealt);
    }

    /// Counts a move that was chosen among `choices` legal swaps.
    #[inline(always)]
    pub(crate) fn add_move(&mut self, choices: u32, outcome: Move) {
        self.moves_made += 1;
        self.choices += u64::from(choices);
        self.rounds += u64::from(outcome.rounds);
        self.crushed += u64::from(outcome.crushed);
        self.redeals += u64::from(outcome.redealt);
    }

    /// Counts a game that is won or stuck. Adds nothing for one that goes on or has run out of
    /// moves.
    #[inline(always)]
    pub(crate) fn add_ending<Board>(&mut self, position: &Position<Board>) {
        if position.is_won {
            let moves_taken = self.wins_by_move.len() - position.moves_left as usize;
            self.wins += 1;
            self.wins_by_move[moves_taken - 1] += 1;
        }
        if position.is_stuck {
            *self.stuck.get_or_insert(0) += 1;
        }
    }

    /// Adds the sums of other games of the same level.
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

    /// Returns the share of games that were won, or 0 if there are no games.
    pub fn win_rate(&self) -> f64 {
        self.wins as f64 / self.games.max(1) as f64
    }

    /// Returns Wilson's 95% confidence interval for the win rate, to six significant digits.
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

/// Why a level's games were lost, and which cells of its board were hit. These are the fields that
/// `candymill play --explain` adds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// What the lost games left undone.
    pub lost: Losses,
    /// For each cell, top row first, the number of rounds in which a run or a blast hit it, over
    /// all games.
    pub hits: Vec<Vec<u64>>,
}

/// Sums over the lost games of a level. A level without a goal has no lost games.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Losses {
    /// The number of games lost.
    pub games: u64,
    /// The number of lost games that had at most a tenth of the whole goal left.
    pub near: u64,
    /// An entry for each part of the goal, such as its total, one colour or its jelly.
    pub unmet: Vec<Unmet>,
    /// For each cell, top row first, the number of lost games that left jelly there.
    pub jelly: Vec<Vec<u64>>,
    /// For each cell, top row first, the number of lost games that left an ingredient there. It is
    /// `None` unless the goal asks for ingredients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingredients: Option<Vec<Vec<u64>>>,
}

/// How one part of the goal fared in the lost games.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unmet {
    /// The part's key in the level's `goal`, followed by the colour for `collect`, as in `collect
    /// 2`.
    pub part: String,
    /// The number of lost games in which this part was not met.
    pub games: u64,
    /// The amount of this part that was left, summed over those games.
    pub left: u64,
}

impl Explanation {
    /// Returns an empty explanation, with matrices of the level's size.
    pub(crate) fn new(spec: &LevelSpec) -> Self {
        let zeros = vec![vec![0; spec.board.cols]; spec.board.rows];
        let unmet = |part| Unmet { part, games: 0, left: 0 };
        let unmet = spec.goal_or_empty().part_names().into_iter().map(unmet).collect();
        let ingredients = (spec.wanted_ingredients() > 0).then(|| zeros.clone());
        let lost = Losses { games: 0, near: 0, unmet, jelly: zeros.clone(), ingredients };
        Self { lost, hits: zeros }
    }

    pub(crate) fn add_hits(&mut self, rounds: &[Plane]) {
        let rows = self.hits.len();
        for round in rounds {
            round.for_each_cell(|col, height| self.hits[rows - 1 - height][col] += 1);
        }
    }

    /// Counts a lost game, in which `rest` is what was left of `goal`. `last_board` is called only
    /// if ingredients are counted.
    pub(crate) fn add_loss(
        &mut self,
        goal: &Goal,
        rest: &Goal,
        last_board: impl FnOnce() -> PieceGrid,
    ) {
        let lost = &mut self.lost;
        let sum_of = |rest| goal.parts_left(rest).map(u64::from).sum::<u64>();
        lost.games += 1;
        lost.near += u64::from(10 * sum_of(rest) <= sum_of(goal));
        for (unmet, left) in lost.unmet.iter_mut().zip(goal.parts_left(rest)) {
            unmet.games += u64::from(left > 0);
            unmet.left = unmet.left.saturating_add(left.into());
        }
        for (games, &layers) in lost.jelly.iter_mut().flatten().zip(&rest.jelly) {
            *games += u64::from(layers > 0);
        }
        if let Some(ingredients) = &mut lost.ingredients {
            for (row, col) in last_board().find(|cell| cell.piece == Piece::Ingredient) {
                ingredients[row][col] += 1;
            }
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.lost.games += other.lost.games;
        self.lost.near += other.lost.near;
        for (unmet, other) in self.lost.unmet.iter_mut().zip(&other.lost.unmet) {
            unmet.games += other.games;
            unmet.left = unmet.left.saturating_add(other.left);
        }
        add_cells(&mut self.lost.jelly, &other.lost.jelly);
        if let (Some(sums), Some(other)) = (&mut self.lost.ingredients, &other.lost.ingredients) {
            add_cells(sums, other);
        }
        add_cells(&mut self.hits, &other.hits);
    }
}

impl Losses {
    /// Returns the part that the most games left unmet, and the first such part in a tie. Returns
    /// `None` if no game was lost.
    #[doc(hidden)]
    pub fn most_unmet(&self) -> Option<&Unmet> {
        self.unmet.iter().rev().max_by_key(|unmet| unmet.games).filter(|unmet| unmet.games > 0)
    }
}

fn add_cells(sums: &mut [Vec<u64>], other: &[Vec<u64>]) {
    for (sum, count) in sums.iter_mut().flatten().zip(other.iter().flatten()) {
        *sum += count;
    }
}
