//! Generates reproducible boards, optionally with an exact *depth*, or number of rounds.
//!
//! A [`CorpusSpec`] describes a corpus, and a [`BoardGenerator`] generates any one of its boards from the
//! seed and the board's id alone. For a given depth it first tries some random boards. If none
//! fits, it builds a cascade backwards from its last round (`cascade.rs`), and colours the other
//! cells so that they take no part in it (`fill.rs`).
//!
//! A seed must give the same corpus in every release. Any change to what is drawn here, or to the
//! order of the draws, changes the boards. Golden tests guard against that.

mod cascade;
mod fill;
mod spec;

use candymill_base::random::Rng;
use rustc_hash::FxHashMap;

use self::cascade::Cascade;
pub use self::spec::{CorpusError, CorpusSpec};
use crate::{Grid, Solver};

/// The total number of cells in the random boards that each attempt tries before it builds a
/// cascade.
const RANDOM_CELLS: usize = 16_384;

/// Generates the boards of a corpus, and keeps its buffers from one board to the next.
#[derive(Default)]
pub struct BoardGenerator {
    grid: Grid,
    solver: Solver,
    /// The value that [`Self::relabel`] has given to each colour.
    values: FxHashMap<u32, u32>,
    /// The entries of the shuffle in [`Self::relabel`] that have been moved.
    shuffled: FxHashMap<u32, u32>,
}

impl BoardGenerator {
    /// Generates board number `id` of a corpus, which must have passed [`CorpusSpec::validate`].
    /// Fails if the search finds no board of the depth that was drawn.
    pub fn generate(&mut self, corpus: &CorpusSpec, id: u64) -> Result<&Grid, CorpusError> {
        let random = &mut Rng::new(corpus.seed, id);
        let rows = random.within(&corpus.rows) as usize;
        let cols = random.within(&corpus.cols) as usize;
        let colors = random.within(&corpus.colors);
        self.grid.reset(rows, cols);
        match corpus.rounds.as_ref().map(|rounds| random.within(rounds)) {
            None => self.fill_at_random(colors, random),
            Some(0) => fill::without_runs(&mut self.grid, colors, random),
            Some(rounds) => {
                let target = Target { rows, cols, colors, rounds: rounds as usize };
                if self.search(target, random).is_err() {
                    self.search_again(corpus, id, target, random)?;
                }
            }
        }
        if let Some(max_value) = corpus.max_value {
            self.relabel(max_value, random);
        }
        Ok(&self.grid)
    }

    /// Repeats a failed search with the most rows, columns and colours that the corpus allows,
    /// since those that were drawn may have been too few for the depth.
    fn search_again(
        &mut self,
        corpus: &CorpusSpec,
        id: u64,
        failed: Target,
        random: &mut Rng,
    ) -> Result<(), CorpusError> {
        let (rows, cols) = (*corpus.rows.end() as usize, *corpus.cols.end() as usize);
        let target = Target { rows, cols, colors: *corpus.colors.end(), ..failed };
        self.grid.reset(rows, cols);
        if target == failed || self.search(target, random).is_err() {
            return Err(CorpusError::GaveUp { id, target });
        }
        Ok(())
    }

    /// Gives every cell an independent random colour.
    fn fill_at_random(&mut self, colors: u32, random: &mut Rng) {
        self.grid.cells.fill_with(|| random.color(colors));
    }

    /// Fills the grid with a board of the target depth, or gives up when the budget is spent.
    /// Random boards look the most natural, so each attempt tries a few before it builds a cascade.
    fn search(&mut self, target: Target, random: &mut Rng) -> Result<(), GaveUp> {
        let budget = &mut Budget::new();
        for attempt in 0.. {
            for _ in 0..(RANDOM_CELLS / target.cells()).max(usize::from(target.colors == 1)) {
                self.fill_at_random(target.colors, random);
                if self.has_depth(target.rounds) {
                    return Ok(());
                }
            }
            budget.spend(RANDOM_CELLS / 2)?;
            if let Ok(cascade) = Cascade::build(target, attempt, random, budget)
                && fill::around_cascade(&cascade, &mut self.grid, target.colors, random, budget)
                    .is_ok()
                && self.has_depth(target.rounds)
            {
                break;
            }
        }
        Ok(())
    }

    /// Whether the board in the grid takes exactly this many rounds.
    fn has_depth(&mut self, rounds: usize) -> bool {
        self.solver.load(&self.grid);
        self.solver.stabilize(false).rounds == rounds as u64
    }

    /// Replaces each colour with its own random value from 1 to `max_value`. It uses a Fisher-Yates
    /// shuffle that stores only the entries that it has touched.
    fn relabel(&mut self, max_value: u32, random: &mut Rng) {
        self.values.clear();
        self.shuffled.clear();
        for cell in &mut self.grid.cells {
            let drawn = self.values.len() as u32;
            *cell = *self.values.entry(*cell).or_insert_with(|| {
                let place = drawn + random.below(max_value - drawn);
                let displaced = self.shuffled.get(&drawn).copied().unwrap_or(drawn);
                1 + self.shuffled.insert(place, displaced).unwrap_or(place)
            });
        }
    }
}

/// The size, number of colours and depth that were drawn for one board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    rows: usize,
    cols: usize,
    colors: u32,
    rounds: usize,
}

impl Target {
    fn cells(self) -> usize {
        self.rows * self.cols
    }
}

/// The error of a search, or of one attempt in it, that found no board.
struct GaveUp;

/// The work that a search may still do. It counts work instead of time, so that a search ends the
/// same way on every machine.
struct Budget(usize);

impl Budget {
    /// Returns the budget for one board, which lasts a few seconds.
    fn new() -> Self {
        Self(200_000_000)
    }

    /// Deducts `effort`, and fails once the budget is used up.
    fn spend(&mut self, effort: usize) -> Result<(), GaveUp> {
        self.0 = self.0.saturating_sub(effort);
        if self.0 > 0 { Ok(()) } else { Err(GaveUp) }
    }
}
