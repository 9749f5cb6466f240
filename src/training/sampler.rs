//! Finds the boards of a training set, so that no task repeats and no split leaks into another.
//!
//! A task's *positions* are its board, and the board after each round but the last. Two splits leak
//! if they have positions with the same fingerprint, because a solution from one then spells out
//! the rest of a solution from the other.
//!
//! Boards are drawn for a group of tasks in parallel, each from its task's own random numbers. They
//! are then checked in order against the earlier ones, and those that clash are drawn again. So the
//! result does not depend on the number of threads.

use std::ops::Range;

use candymill_base::error::{Error, Result};
use candymill_base::random::Rng;
use candymill_base::text::counted;
use candymill_board::generate::{BoardGenerator, CorpusError, FULL_EFFORT, Target, max_rounds};
use candymill_board::{Fingerprinter, Grid, Rounds, Solver};
use indicatif::HumanCount;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use twox_hash::XxHash3_128;

use super::TrainingSet;

/// The cells that a board needs for each round, to count as having room. Tighter boards are slow to
/// find, and end in so few positions that the first split would take them all.
const CELLS_PER_ROUND: u32 = 5;

/// The number of times that a size and colours are drawn for a board, before the largest are taken.
const DRAWS: u32 = 8;

/// The effort of the search after the first draw. It doubles with each further one, so a hopeless
/// size usually costs only milliseconds.
const FIRST_EFFORT: usize = FULL_EFFORT / 1024;

/// The number of boards of one depth that may clash in a row before the set is refused. So many in
/// a row mean that only a few boards in a hundred are still new.
const MAX_CLASHES: u32 = 200;

/// One task of a training set, without its text.
#[derive(Clone)]
pub struct Task {
    pub id: u32,
    pub rounds: u32,
    pub board: Grid,
    pub fingerprint: u128,
    /// The keys of the positions after the first.
    later_positions: Vec<Key>,
    random: Rng,
}

/// The low half of a fingerprint. If two boards share one by chance, the later is just drawn again.
type Key = u64;

/// Hands out the tasks of one split after another, and remembers their positions.
pub struct Sampler<'a> {
    set: &'a TrainingSet,
    progress: &'a (dyn Fn() + Sync),
    random: Rng,
    /// The depths that are still to be dealt, before each of them comes once more.
    undealt_depths: Vec<u32>,
    /// The keys that no new task may have: those of all boards so far, and those of the later
    /// positions of finished splits. A board is full, so it never equals a later position.
    taken: FxHashSet<Key>,
    /// The later positions of this split, which its tasks may share. This is `None` in the last
    /// split, since no other has to avoid them.
    own_positions: Option<Vec<Key>>,
    /// A count for each depth, from the lowest.
    counts: Vec<DepthCount>,
}

#[derive(Clone, Default)]
struct DepthCount {
    accepted: u64,
    clashes_in_a_row: u32,
}

impl<'a> Sampler<'a> {
    /// Returns a sampler for a valid set. It calls `progress` once for each task.
    pub fn new(set: &'a TrainingSet, progress: &'a (dyn Fn() + Sync)) -> Self {
        // Every setting goes into the seed. Otherwise a test set that is made by a second command
        // would begin with boards of the first set.
        let settings = XxHash3_128::oneshot(set.flags().as_bytes());
        Self {
            set,
            progress,
            random: Rng::new(set.seed, settings as u64),
            undealt_depths: Vec::new(),
            taken: FxHashSet::default(),
            own_positions: None,
            counts: vec![DepthCount::default(); set.rounds.clone().count()],
        }
    }

    pub fn start_split(&mut self, is_last: bool) {
        self.taken.extend(self.own_positions.take().into_iter().flatten());
        self.own_positions = (!is_last).then(Vec::new);
        self.undealt_depths.clear();
    }

    /// Returns the split's next tasks, with these ids. Fails if no board of some depth can be
    /// found, or if nearly all of them clash.
    pub fn sample(&mut self, ids: Range<u32>) -> Result<Vec<Task>> {
        let mut tasks = Vec::from_iter(ids.map(|id| self.deal(id)));
        let mut pending = Vec::from_iter(&mut tasks);
        while !pending.is_empty() {
            let drawn = pending.par_iter_mut().map_init(BoardFinder::default, |finder, task| {
                if task.board.cells.is_empty() {
                    (self.progress)();
                }
                finder.draw(self.set, task)
            });
            if let Some(error) = drawn.find_map_first(Result::err) {
                return Err(error.into_error(self.set.naming));
            }
            for task in std::mem::take(&mut pending) {
                if !self.accept(task)? {
                    pending.push(task);
                }
            }
        }
        Ok(tasks)
    }

    /// Returns a task that has its depth, and no board yet. Depths are dealt like a shuffled pack
    /// of cards, so the start of a split is as balanced as the whole.
    fn deal(&mut self, id: u32) -> Task {
        if self.undealt_depths.is_empty() {
            self.undealt_depths.extend(self.set.rounds.clone());
        }
        Task {
            id,
            rounds: self.undealt_depths.swap_remove(self.random.index(self.undealt_depths.len())),
            board: Grid::default(),
            fingerprint: 0,
            later_positions: Vec::new(),
            random: self.random.fork(),
        }
    }

    /// Records a task's positions unless one of them is taken, and returns whether it did. Fails
    /// after too many clashes in a row.
    fn accept(&mut self, task: &Task) -> Result<bool> {
        let count = &mut self.counts[(task.rounds - self.set.rounds.start()) as usize];
        let leaks = task.later_positions.iter().any(|key| self.taken.contains(key));
        if !leaks && self.taken.insert(task.fingerprint as Key) {
            *count = DepthCount { accepted: count.accepted + 1, clashes_in_a_row: 0 };
            if let Some(own) = &mut self.own_positions {
                own.extend(&task.later_positions);
            }
            return Ok(true);
        }
        count.clashes_in_a_row += 1;
        if count.clashes_in_a_row < MAX_CLASHES {
            return Ok(false);
        }
        let [count_name, rows, cols, colors] =
            ["count", "rows", "cols", "colors"].map(self.set.naming);
        Err(Error::Request(format!(
            "too few different boards take {}: after {} of the {} or so that the set needs, nearly \
             every new one repeats an earlier one or leads to a position of another split; \
             lower {count_name}, or raise {rows}, {cols} or {colors}",
            counted(task.rounds.into(), "round"),
            HumanCount(count.accepted),
            HumanCount(u64::from(self.set.count).div_ceil(self.set.rounds.clone().count() as u64)),
        )))
    }
}

/// One thread's buffers for drawing boards.
#[derive(Default)]
struct BoardFinder {
    generator: BoardGenerator,
    solver: Solver,
    fingerprinter: Fingerprinter,
}

impl BoardFinder {
    /// Gives a task a new board of its depth. Fails if none is found, even at the largest size and
    /// with the most colours.
    fn draw(&mut self, set: &TrainingSet, task: &mut Task) -> Result<(), CorpusError> {
        let Task { id, rounds, random, .. } = task;
        let (rows, cols) = (*set.rows.end() as usize, *set.cols.end() as usize);
        let largest = Target { rows, cols, colors: *set.colors.end(), rounds: *rounds as usize };
        for draw in 0..=DRAWS {
            let (target, effort) = match draw {
                DRAWS => (largest, FULL_EFFORT),
                _ => (draw_target(set, *rounds, random), FIRST_EFFORT << draw),
            };
            if let Some(board) = self.generator.find(target, effort, random) {
                task.board.copy_from(board);
                self.take_fingerprints(task);
                return Ok(());
            }
        }
        Err(CorpusError::GaveUp { id: (*id).into(), target: largest })
    }

    fn take_fingerprints(&mut self, task: &mut Task) {
        task.fingerprint = self.fingerprinter.fingerprint(&task.board);
        task.later_positions.clear();
        self.solver.load(&task.board);
        let mut cascade = Rounds::new(&mut self.solver, false);
        for _ in 1..task.rounds {
            cascade.step();
            task.later_positions.push(self.fingerprinter.fingerprint(cascade.solver.grid()) as Key);
        }
    }
}

/// Draws a number of colours, and one of the sizes that have room for this depth. The set's largest
/// size always counts as having room.
fn draw_target(set: &TrainingSet, rounds: u32, random: &mut Rng) -> Target {
    let min_cells = (CELLS_PER_ROUND * rounds).min(set.rows.end() * set.cols.end());
    loop {
        let (rows, cols) = (random.within(&set.rows), random.within(&set.cols));
        if rows * cols >= min_cells && max_rounds(rows, cols) >= rounds {
            let [rows, cols, rounds] = [rows, cols, rounds].map(|number| number as usize);
            return Target { rows, cols, colors: random.within(&set.colors), rounds };
        }
    }
}
