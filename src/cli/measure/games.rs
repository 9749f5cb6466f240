//! Times `swaps` and `play`, without their text.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::workload::Workload;
use candymill_base::error::{Error, Result};
use candymill_board::{Engine, Solver};
use candymill_game::{Bot, Level, Player, SwapFinder};

/// Boards that are parsed ahead.
const SAMPLE_BOARDS: usize = 1000;

/// Small boards are what match-3 games have, and one large one can take the reference seconds.
const LONGEST_SIDE: usize = 16;

/// A piece of work that can be repeated, and says how many boards or moves it got through.
pub type Step = Box<dyn FnMut() -> u64>;

/// The bots, by the names that `play` gives them.
pub const BOTS: [(&str, Bot); 2] = [("random", Bot::Random), ("greedy", Bot::Greedy)];

/// Lists the swaps of the workload's small boards, one a step. `None` if it has none.
pub fn swaps_step(workload: &Workload, engine: Engine) -> Option<Step> {
    let mut layout = workload.options.layout();
    let mut boards = Vec::new();
    let mut solver = Solver::new(engine);
    for index in 0..workload.boards().min(SAMPLE_BOARDS) {
        layout.parse(workload.record(index), &mut solver).ok()?;
        let (rows, cols) = solver.size();
        if rows.max(cols) <= LONGEST_SIDE {
            boards.push(solver.clone());
        }
    }
    if boards.is_empty() {
        return None;
    }
    let mut finder = SwapFinder::default();
    let mut next = 0;
    Some(Box::new(move || {
        next = (next + 1) % boards.len();
        black_box(finder.find(&mut boards[next]));
        1
    }))
}

/// Plays ten games of 9x9 with 6 colours and 30 moves a step.
pub fn games_step(bot: Bot, engine: Engine) -> Result<Step> {
    let level =
        Level::builder(9, 9, 6, 30).build().map_err(|error| Error::Internal(error.to_string()))?;
    let mut first = 0;
    Ok(Box::new(move || {
        first += 10;
        level
            .play_on(engine, Player::new(bot), 0, first..first + 10)
            .map_or(0, |score| score.moves_made)
    }))
}

/// What `step` gets through in a second, measured for about `time`.
pub fn rate(mut step: Step, time: Duration) -> f64 {
    let started = Instant::now();
    let mut done = 0;
    while done == 0 || started.elapsed() < time {
        // Several steps for each reading of the clock, which is not free.
        done += (0..8).map(|_| step()).sum::<u64>();
    }
    done as f64 / started.elapsed().as_secs_f64()
}
