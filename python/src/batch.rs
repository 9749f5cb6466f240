//! Levels, which arrive as JSON: bots' games, and batches for the environments.

use std::sync::{Mutex, PoisonError};

use candymill::{Bot, GameBatch, Level, Score, Swap};
use numpy::{PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::{threads, value_error};

/// Moves in a job: some milliseconds' worth.
const JOB_MOVES: u32 = 30_000;

/// Gives the fields that `candymill play` adds, as JSON.
#[pyfunction]
pub fn play(
    py: Python<'_>,
    level: &str,
    games: usize,
    bot: &str,
    seed: u64,
    threads: usize,
) -> PyResult<String> {
    let level: Level = level.parse().map_err(value_error)?;
    let bot = match bot {
        "random" => Bot::Random,
        "greedy" => Bot::Greedy,
        _ => {
            return Err(value_error(format!(r#"`bot` must be "random" or "greedy", not {bot:?}"#)));
        }
    };
    let total = Mutex::new(Score::default());
    let per_job = JOB_MOVES.div_ceil(level.moves()) as usize;
    threads::run(py, threads, (0..games).step_by(per_job), |first| {
        let numbers = first as u64..games.min(first.saturating_add(per_job)) as u64;
        let score = level.play(bot, seed, numbers).map_err(value_error)?;
        total.lock().unwrap_or_else(PoisonError::into_inner).merge(&score);
        Ok(())
    })?;
    let total = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    serde_json::to_string(&total).map_err(value_error)
}

#[pyclass(module = "candymill._native")]
pub struct Games {
    level: Level,
    /// By action number.
    swaps: Vec<Swap>,
    batch: GameBatch,
}

#[pymethods]
impl Games {
    #[new]
    fn new(py: Python<'_>, level: &str, seed: u64, count: usize) -> PyResult<Self> {
        let level: Level = level.parse().map_err(value_error)?;
        let batch = py.detach(|| GameBatch::new(&level, seed, count)).map_err(value_error)?;
        Ok(Self { swaps: Swap::all(level.rows(), level.cols()).collect(), level, batch })
    }

    /// Rows, columns, colours, moves and actions.
    fn dimensions(&self) -> (usize, usize, usize, u32, usize) {
        let level = &self.level;
        (level.rows(), level.cols(), level.colors(), level.moves(), self.swaps.len())
    }

    fn has_mechanics(&self) -> bool {
        self.level.has_mechanics()
    }

    fn step(
        &mut self,
        actions: PyReadonlyArray1<'_, i64>,
        mut rewards: PyReadwriteArray1<'_, f64>,
    ) -> PyResult<()> {
        let py = actions.py();
        let actions = actions.as_slice()?;
        let Self { swaps, batch, .. } = self;
        let count = swaps.len() as i64;
        if let Some(action) = actions.iter().find(|action| !(0..count).contains(action)) {
            return Err(value_error(format!("action {action} is out of range: there are {count}")));
        }
        let moves = py.detach(|| batch.step(actions.iter().map(|&action| swaps[action as usize])));
        for (reward, made) in rewards.as_slice_mut()?.iter_mut().zip(moves.map_err(value_error)?) {
            *reward = made.gain.into();
        }
        Ok(())
    }

    fn write_observation(
        &self,
        mut board: PyReadwriteArrayDyn<'_, i8>,
        mut jelly: PyReadwriteArrayDyn<'_, i8>,
        mut needed: PyReadwriteArrayDyn<'_, i32>,
        mut moves_left: PyReadwriteArrayDyn<'_, i32>,
    ) -> PyResult<()> {
        self.batch.write_boards(board.as_slice_mut()?);
        self.batch.write_jelly(jelly.as_slice_mut()?);
        self.batch.write_needed(needed.as_slice_mut()?);
        for (left, game) in moves_left.as_slice_mut()?.iter_mut().zip(self.batch.games()) {
            *left = game.moves_left() as i32;
        }
        Ok(())
    }

    fn write_masks(&self, mut masks: PyReadwriteArrayDyn<'_, i8>) -> PyResult<()> {
        self.batch.write_action_masks(masks.as_slice_mut()?);
        Ok(())
    }

    fn write_endings(
        &self,
        mut over: PyReadwriteArray1<'_, bool>,
        mut won: PyReadwriteArray1<'_, bool>,
    ) -> PyResult<()> {
        let flags = over.as_slice_mut()?.iter_mut().zip(won.as_slice_mut()?);
        for ((over, won), game) in flags.zip(self.batch.games()) {
            *over = game.is_over();
            *won = game.is_won();
        }
        Ok(())
    }
}
