//! A level's settings as they were given, and their check.

use super::checks::{list, matrix, within};
use super::error::{Checked, LevelProblem};
use super::goal::{Goal, MAX_COLORS, Part, PartCounts};
use super::mechanics::settings::MechanicsSettings;
use super::piece::Piece;
use super::rules::{MAX_LEVEL_SIDE, MAX_MOVES, Mechanics, Rules};
use candymill_board::{CellValues, Grid, HOLE, MAX_CANDY, scalar};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub rows: i64,
    pub cols: i64,
    pub colors: i64,
    pub moves: i64,
    pub board: Option<Vec<Vec<i64>>>,
    pub weights: Option<Vec<i64>>,
    pub goal: Option<GoalSettings>,
    pub mechanics: Option<MechanicsSettings>,
}

#[derive(Clone, Debug, Default)]
pub struct GoalSettings {
    pub total: i64,
    pub collect: Vec<i64>,
    pub jelly: Option<Vec<Vec<i64>>>,
    /// For each [`Part`].
    pub parts: [Option<i64>; Part::ALL.len()],
}

impl Settings {
    pub fn check(&self) -> Checked<Rules> {
        let side = 1..=MAX_LEVEL_SIDE as i64;
        let rows = within(self.rows, side.clone(), || "\"rows\"".into())? as usize;
        let cols = within(self.cols, side, || "\"cols\"".into())? as usize;
        let colors = within(self.colors, 3..=MAX_COLORS as i64, || "\"colors\"".into())? as usize;
        let moves = within(self.moves, 1..=MAX_MOVES.into(), || "\"moves\"".into())?;

        let mut board = Grid::default();
        board.reset(rows, cols);
        if let Some(given) = &self.board {
            board.cells = matrix("board", given, &board, -1..=colors as i64)?;
            CellValues::OF_LEVELS.to_cells(&mut board.cells);
        }
        let mechanics = self.mechanics.as_ref().map(|given| given.check(&mut board)).transpose()?;
        let mut in_runs = Vec::new();
        scalar::step(&mut board.clone(), &mut in_runs);
        if let Some(&index) = in_runs.first() {
            let (row, col) = board.position(index as usize);
            return Err(LevelProblem::PresetRun { row, col });
        }
        let weights = match &self.weights {
            None => vec![1; colors],
            Some(given) if given.len() == colors => list("weights", given, 1..=1000)?,
            Some(_) => return Err(LevelProblem::WeightCount(colors)),
        };
        let goal = self.goal.as_ref().map(|given| given.check(&board, colors, mechanics.as_ref()));
        Ok(Rules { board, weights, moves, goal: goal.transpose()?, mechanics })
    }
}

impl GoalSettings {
    fn check(&self, board: &Grid, colors: usize, mechanics: Option<&Mechanics>) -> Checked<Goal> {
        let count = 0..=i64::from(MAX_CANDY);
        let total = within(self.total, count.clone(), || "\"total\"".into())?;
        if self.collect.len() > colors {
            return Err(LevelProblem::CollectCount(colors));
        }
        let mut collect = [0; MAX_COLORS];
        collect[..self.collect.len()].copy_from_slice(&list(
            "collect",
            &self.collect,
            count.clone(),
        )?);
        let jelly = match &self.jelly {
            Some(layers) => matrix("jelly", layers, board, 0..=3)?,
            None => vec![0; board.cells.len()],
        };
        for index in (0..jelly.len()).filter(|&index| jelly[index] > 0) {
            let (row, col) = board.position(index);
            if board.cells[index] == HOLE {
                return Err(LevelProblem::MisplacedJelly { what: "hole", row, col });
            }
            if mechanics.is_some_and(|mechanics| mechanics.start.cells[index].piece == Piece::Wall)
            {
                return Err(LevelProblem::MisplacedJelly { what: "wall", row, col });
            }
        }
        let mut parts = PartCounts::default();
        for (part, given) in Part::ALL.into_iter().zip(self.parts) {
            let Some(given) = given else { continue };
            if mechanics.is_none() {
                return Err(LevelProblem::NeedsMechanics(part.name()));
            }
            parts[part] = within(given, count.clone(), || format!("\"{}\"", part.name()))?;
        }
        let goal = Goal { total, collect, jelly, parts };
        if goal.is_nothing() { Err(LevelProblem::EmptyGoal) } else { Ok(goal) }
    }
}
