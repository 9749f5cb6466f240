//! The batch of games behind the Gymnasium environments. Each `write_*` method fills arrays that
//! Python has allocated, which have a row for each game.

use std::iter::zip;

use candymill::{GameBatch, Swap};
use numpy::{PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::game::Level;
use crate::play::{JOB_MOVES, player};
use crate::{threads, value_error};

/// A batch of games whose moves are given as action numbers.
#[pyclass(module = "candymill._native")]
pub struct Games {
    /// The swap that each action number stands for.
    swaps: Vec<Swap>,
    batch: GameBatch,
}

impl Games {
    fn from_batch(batch: GameBatch) -> Self {
        let (rows, cols) = batch.size();
        Self { swaps: Swap::all(rows, cols).collect(), batch }
    }
}

fn library_levels(levels: &[Bound<'_, Level>]) -> Vec<candymill::Level> {
    levels.iter().map(|level| level.get().0.clone()).collect()
}

/// The seeds of a new batch, which Python passes as a number or as a list.
#[derive(FromPyObject)]
enum Seeds {
    /// One seed for the whole batch.
    Shared(u64),
    /// A seed for each game.
    Own(Vec<u64>),
}

#[pymethods]
impl Games {
    /// Deals a game for each entry of `first`, which is the index of that game's first level.
    #[new]
    fn new(
        py: Python<'_>,
        levels: Vec<Bound<'_, Level>>,
        seeds: Seeds,
        first: Vec<usize>,
        step_limit: Option<u32>,
    ) -> PyResult<Self> {
        let levels = library_levels(&levels);
        let deal = || match seeds {
            Seeds::Shared(seed) => GameBatch::from_levels(&levels, seed, &first),
            Seeds::Own(seeds) => GameBatch::from_seeds(&levels, &Vec::from_iter(zip(seeds, first))),
        };
        let mut batch = py.detach(deal).map_err(value_error)?;
        if let Some(steps) = step_limit {
            batch.limit_steps(steps);
        }
        Ok(Self::from_batch(batch))
    }

    #[staticmethod]
    fn restore(levels: Vec<Bound<'_, Level>>, saved: &str) -> PyResult<Self> {
        GameBatch::restore(&library_levels(&levels), saved)
            .map(Self::from_batch)
            .map_err(value_error)
    }

    fn save(&self) -> String {
        self.batch.save()
    }

    fn branch(&self, seed: u64) -> Self {
        Self::from_batch(self.batch.branch(seed))
    }

    /// Returns the numbers of games, rows, columns and actions.
    fn dimensions(&self) -> (usize, usize, usize, usize) {
        let (rows, cols) = self.batch.size();
        (self.batch.games().len(), rows, cols, self.swaps.len())
    }

    /// Makes one action in each game, and writes the rewards. With `restarts`, a game that has
    /// ended spends this step on starting anew. Fails if an action is out of range.
    fn step(
        &mut self,
        actions: PyReadonlyArray1<'_, i64>,
        mut rewards: PyReadwriteArray1<'_, f64>,
        restarts: bool,
    ) -> PyResult<()> {
        let py = actions.py();
        let actions = actions.as_slice()?;
        let Self { swaps, batch } = self;
        let count = swaps.len() as i64;
        if let Some(action) = actions.iter().find(|action| !(0..count).contains(action)) {
            return Err(value_error(format!("action {action} is out of range: there are {count}")));
        }
        let chosen = actions.iter().map(|&action| swaps[action as usize]);
        let moves = py.detach(|| if restarts { batch.step(chosen) } else { batch.play(chosen) });
        for (reward, made) in rewards.as_slice_mut()?.iter_mut().zip(moves.map_err(value_error)?) {
            *reward = made.gain.into();
        }
        Ok(())
    }

    fn restart_ended(&mut self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.batch.restart_ended()).map_err(value_error)
    }

    fn write_observation(
        &self,
        mut board: PyReadwriteArrayDyn<'_, i8>,
        mut jelly: PyReadwriteArrayDyn<'_, i8>,
        mut moves_left: PyReadwriteArrayDyn<'_, i32>,
    ) -> PyResult<()> {
        self.batch.write_boards(board.as_slice_mut()?);
        self.batch.write_jelly(jelly.as_slice_mut()?);
        for (left, game) in moves_left.as_slice_mut()?.iter_mut().zip(self.batch.games()) {
            *left = game.moves_left() as i32;
        }
        Ok(())
    }

    /// Writes what is left of each game's goal, for as many of its parts as a row has room for.
    fn write_needed(&self, mut needed: PyReadwriteArrayDyn<'_, i32>) -> PyResult<()> {
        self.batch.write_needed(needed.as_slice_mut()?);
        Ok(())
    }

    fn write_pieces(&self, mut pieces: PyReadwriteArrayDyn<'_, i8>) -> PyResult<()> {
        self.batch.write_pieces(pieces.as_slice_mut()?);
        Ok(())
    }

    /// Writes the index of the level that each game is playing.
    fn write_levels(&self, mut levels: PyReadwriteArray1<'_, i64>) -> PyResult<()> {
        for (level, &index) in levels.as_slice_mut()?.iter_mut().zip(self.batch.level_indices()) {
            *level = index as i64;
        }
        Ok(())
    }

    /// Writes a bot's choice in each game, or 0 for a game that is over.
    fn write_bot_actions(
        &self,
        mut actions: PyReadwriteArray1<'_, i64>,
        bot: &str,
        effort: u32,
        seed: u64,
    ) -> PyResult<()> {
        let py = actions.py();
        let player = player(bot, effort)?;
        let per_job = JOB_MOVES.div_ceil(player.rollouts_per_move()) as usize;
        let (rows, cols) = self.batch.size();
        let jobs = actions.as_slice_mut()?.chunks_mut(per_job).enumerate();
        threads::run(py, 0, jobs, |(job, actions)| {
            let games = self.batch.games().iter().enumerate().skip(job * per_job);
            for (action, (index, game)) in actions.iter_mut().zip(games) {
                // Each game has its own seed, so that equal boards do not all get the same action.
                let swap = game.bot_swap(player, seed.wrapping_add(index as u64));
                *action = swap.and_then(|swap| swap.action(rows, cols)).unwrap_or(0) as i64;
            }
            Ok(())
        })
    }

    fn write_masks(&self, mut masks: PyReadwriteArrayDyn<'_, i8>) -> PyResult<()> {
        self.batch.write_action_masks(masks.as_slice_mut()?);
        Ok(())
    }

    fn write_endings(
        &self,
        mut over: PyReadwriteArray1<'_, bool>,
        mut cut_off: PyReadwriteArray1<'_, bool>,
        mut won: PyReadwriteArray1<'_, bool>,
    ) -> PyResult<()> {
        let flags =
            over.as_slice_mut()?.iter_mut().zip(cut_off.as_slice_mut()?).zip(won.as_slice_mut()?);
        for (((over, cut_off), won), game) in flags.zip(self.batch.games()) {
            *over = game.is_over();
            *cut_off = self.batch.is_cut_off(game);
            *won = game.is_won();
        }
        Ok(())
    }
}
