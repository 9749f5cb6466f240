//! `candymill.play`: a bot plays many games of a level, on several threads.

use std::sync::{Mutex, PoisonError};

use candymill::{Bot, Level, Player, Score};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::{threads, value_error};

/// The number of moves in one job, including those of rollouts. They take some milliseconds.
pub const JOB_MOVES: u32 = 30_000;

/// Returns the player for a bot's name and effort, or a `ValueError` if either is invalid.
pub fn player(bot: &str, effort: u32) -> PyResult<Player> {
    let Some(bot) = Bot::ALL.into_iter().find(|known| known.name() == bot) else {
        let bots = r#""random", "greedy" or "lookahead""#;
        return Err(value_error(format!("`bot` must be {bots}, not {bot:?}")));
    };
    let refusal = || value_error(format!("`effort` must be from 1 to 1000, not {effort}"));
    Player::new(bot).with_effort(effort).ok_or_else(refusal)
}

/// Plays a level that is given as JSON. `settings` is the bot's name, effort and skill. Returns the
/// fields that `candymill play` adds, as a JSON list of two objects, and the level's warnings.
#[pyfunction]
pub fn play(
    py: Python<'_>,
    level: &str,
    games: usize,
    settings: (String, u32, f64),
    seed: u64,
    explain: bool,
    threads: usize,
) -> PyResult<(String, Vec<String>)> {
    let level: Level = level.parse().map_err(value_error)?;
    let (bot, effort, skill) = settings;
    let refusal = || value_error(format!("`skill` must be from 0 to 1, not {skill}"));
    let player = player(&bot, effort)?.with_skill(skill).ok_or_else(refusal)?;
    let total = Mutex::new(Score::default());
    let per_job = JOB_MOVES.div_ceil(level.moves() * player.rollouts_per_move()) as usize;
    threads::run_stoppable(py, threads, (0..games).step_by(per_job), |first, stop| {
        let numbers = first as u64..games.min(first.saturating_add(per_job)) as u64;
        let score = level.play_unless(stop, player, seed, numbers, explain).map_err(value_error)?;
        let score = score.ok_or_else(|| PyKeyboardInterrupt::new_err(()))?;
        total.lock().unwrap_or_else(PoisonError::into_inner).merge(&score);
        Ok(())
    })?;
    let total = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((serde_json::to_string(&(player, &total)).map_err(value_error)?, level.warnings(&total)))
}
