//! Why the games of a level were lost, and where on its board they were played.

use serde::Serialize;

use super::goal::Goal;
use super::piece::Piece;
use super::piece_grid::PieceGrid;
use super::rules::Rules;
use candymill_board::Plane;

/// Exact sums over some games of one level: the fields that `candymill play --explain` adds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// What the lost games left undone.
    pub lost: Losses,
    /// For each cell, top row first, the rounds of all games in which a run or a blast hit it.
    pub hits: Vec<Vec<u64>>,
}

/// Sums over the lost games of a level. One without a goal loses none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Losses {
    /// Games lost.
    pub games: u64,
    /// Those that had at most a tenth of the whole goal left.
    pub near: u64,
    /// An entry for each part of the goal.
    pub unmet: Vec<Unmet>,
    /// For each cell, top row first, the lost games that left jelly there.
    pub jelly: Vec<Vec<u64>>,
    /// For each cell, the lost games that left an ingredient there, if the goal asks for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingredients: Option<Vec<Vec<u64>>>,
}

/// How a part of the goal fared in the lost games.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unmet {
    /// Its key in `goal`, with the colour for `collect`, as in `collect 2`.
    pub part: String,
    /// The lost games in which it was not met.
    pub games: u64,
    /// The sum of what they left of it.
    pub left: u64,
}

impl Explanation {
    pub(super) fn new(rules: &Rules) -> Self {
        let zeros = vec![vec![0; rules.board.cols]; rules.board.rows];
        let unmet = |part| Unmet { part, games: 0, left: 0 };
        let unmet = rules.needs().part_names().into_iter().map(unmet).collect();
        let ingredients = (rules.wanted_ingredients() > 0).then(|| zeros.clone());
        let lost = Losses { games: 0, near: 0, unmet, jelly: zeros.clone(), ingredients };
        Self { lost, hits: zeros }
    }

    pub(super) fn add_hits(&mut self, rounds: &[Plane]) {
        let rows = self.hits.len();
        for round in rounds {
            round.for_each_cell(|col, height| self.hits[rows - 1 - height][col] += 1);
        }
    }

    /// Counts a game that ended with the `rest` of its `goal` unmet. `last_board` is called only if
    /// ingredients are counted.
    pub(super) fn add_loss(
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

    pub(super) fn merge(&mut self, other: &Self) {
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
    /// The part that most games left unmet, and the first of equals. `None` without a lost game.
    pub fn most_unmet(&self) -> Option<&Unmet> {
        self.unmet.iter().rev().max_by_key(|unmet| unmet.games).filter(|unmet| unmet.games > 0)
    }
}

fn add_cells(sums: &mut [Vec<u64>], other: &[Vec<u64>]) {
    for (sum, count) in sums.iter_mut().flatten().zip(other.iter().flatten()) {
        *sum += count;
    }
}
