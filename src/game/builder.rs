//! Checks a level's settings.

use super::error::{Checked, LevelProblem};
use super::rules::{Goal, MAX_COLORS, MAX_LEVEL_SIDE, Rules};
use crate::board::{CellValues, Grid, HOLE, MAX_CANDY, reference};

type Allowed = std::ops::RangeInclusive<i64>;

/// The settings of a [`Level`](crate::Level), from [`Level::builder`](crate::Level::builder).
#[derive(Clone, Debug, Default)]
pub struct LevelBuilder {
    pub(crate) rows: i64,
    pub(crate) cols: i64,
    pub(crate) colors: i64,
    pub(crate) moves: i64,
    pub(crate) board: Option<Vec<Vec<i64>>>,
    pub(crate) weights: Option<Vec<i64>>,
    pub(crate) goal: Option<GoalParts>,
}

#[derive(Clone, Debug, Default)]
pub struct GoalParts {
    pub total: i64,
    pub collect: Vec<i64>,
    pub jelly: Option<Vec<Vec<i64>>>,
}

impl LevelBuilder {
    /// The first board, top row first: -1 is a hole, 0 is dealt at random, and 1 up are candies.
    pub fn board<R: AsRef<[i32]>>(mut self, rows: &[R]) -> Self {
        self.board = Some(rows.iter().map(|row| widened(row.as_ref())).collect());
        self
    }

    /// Each colour's relative odds, from 1 to 1000.
    pub fn weights(mut self, weights: &[u32]) -> Self {
        self.weights = Some(widened(weights));
        self
    }

    /// Adds to the goal: crush so many candies.
    pub fn total(mut self, candies: u32) -> Self {
        self.goal.get_or_insert_default().total = candies.into();
        self
    }

    /// Adds to the goal: crush so many of colour 1, 2 and so on.
    pub fn collect(mut self, candies: &[u32]) -> Self {
        self.goal.get_or_insert_default().collect = widened(candies);
        self
    }

    /// Adds to the goal: clear these layers, 0 to 3 on a cell. A cell loses one each round in which
    /// its candy is crushed.
    pub fn jelly<R: AsRef<[u32]>>(mut self, rows: &[R]) -> Self {
        let layers = rows.iter().map(|row| widened(row.as_ref())).collect();
        self.goal.get_or_insert_default().jelly = Some(layers);
        self
    }

    pub(super) fn rules(&self) -> Checked<Rules> {
        let side = 1..=MAX_LEVEL_SIDE as i64;
        let rows = within(self.rows, side.clone(), || "\"rows\"".into())? as usize;
        let cols = within(self.cols, side, || "\"cols\"".into())? as usize;
        let colors = within(self.colors, 3..=MAX_COLORS as i64, || "\"colors\"".into())? as usize;
        let moves = within(self.moves, 1..=10_000, || "\"moves\"".into())?;

        let mut board = Grid::default();
        board.reset(rows, cols);
        if let Some(given) = &self.board {
            board.cells = matrix("board", given, &board, -1..=colors as i64)?;
            CellValues::OF_LEVELS.to_cells(&mut board.cells);
            let mut in_runs = Vec::new();
            reference::step(&mut board.clone(), &mut in_runs);
            if let Some(&index) = in_runs.first() {
                let (row, col) = board.position(index as usize);
                return Err(LevelProblem::PresetRun { row, col });
            }
        }
        let weights = match &self.weights {
            None => vec![1; colors],
            Some(given) if given.len() == colors => list("weights", given, 1..=1000)?,
            Some(_) => return Err(LevelProblem::WeightCount(colors)),
        };
        let goal = self.goal.as_ref().map(|parts| parts.goal(&board, colors)).transpose()?;
        Ok(Rules { board, weights, moves, goal })
    }
}

impl GoalParts {
    fn goal(&self, board: &Grid, colors: usize) -> Checked<Goal> {
        let count = 0..=i64::from(MAX_CANDY);
        let total = within(self.total, count.clone(), || "\"total\"".into())?;
        if self.collect.len() > colors {
            return Err(LevelProblem::CollectCount(colors));
        }
        let mut collect = [0; MAX_COLORS];
        collect[..self.collect.len()].copy_from_slice(&list("collect", &self.collect, count)?);
        let jelly = match &self.jelly {
            Some(layers) => matrix("jelly", layers, board, 0..=3)?,
            None => vec![0; board.cells.len()],
        };
        if let Some(index) = (0..jelly.len()).find(|&at| jelly[at] > 0 && board.cells[at] == HOLE) {
            let (row, col) = board.position(index);
            return Err(LevelProblem::JellyOnHole { row, col });
        }
        let goal = Goal { total, collect, jelly };
        if goal.is_nothing() { Err(LevelProblem::EmptyGoal) } else { Ok(goal) }
    }
}

fn widened<T: Copy + Into<i64>>(numbers: &[T]) -> Vec<i64> {
    numbers.iter().map(|&number| number.into()).collect()
}

/// Gives the low bits of a number that is `allowed`, so that -1 can still become a hole.
fn within(found: i64, allowed: Allowed, place: impl FnOnce() -> String) -> Checked<u32> {
    if allowed.contains(&found) {
        return Ok(found as u32);
    }
    let (low, high) = allowed.into_inner();
    Err(LevelProblem::OutOfRange { place: place(), low, high, found })
}

fn list(field: &str, numbers: &[i64], allowed: Allowed) -> Checked<Vec<u32>> {
    let check = |(color, &number)| {
        within(number, allowed.clone(), || format!("\"{field}\" for colour {color}"))
    };
    (1..).zip(numbers).map(check).collect()
}

fn matrix(
    field: &'static str,
    given: &[Vec<i64>],
    like: &Grid,
    allowed: Allowed,
) -> Checked<Vec<u32>> {
    let Grid { rows, cols, .. } = *like;
    if given.len() != rows || given.iter().any(|row| row.len() != cols) {
        return Err(LevelProblem::WrongSize { field, rows, cols });
    }
    let check = |(index, &number)| {
        let (row, col) = like.position(index);
        within(number, allowed.clone(), || format!("\"{field}\" at row {row}, column {col}"))
    };
    given.iter().flatten().enumerate().map(check).collect()
}
