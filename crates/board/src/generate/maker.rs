//! Makes the board with a given id.

use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::corpus::CorpusSpec;
use super::error::CorpusError;
use super::search::{Budget, GaveUp, Request};
use super::{filler, no_runs};
use crate::{Grid, Solver};
use candymill_base::random::Rng;

/// Cells of random boards that each attempt looks through before it builds one.
const RANDOM_CELLS: usize = 16_384;

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Maker {
    grid: Grid,
    solver: Solver,
    values: FxHashMap<u32, u32>,
    shuffled: FxHashMap<u32, u32>,
}

impl Maker {
    /// Takes a corpus that has been validated.
    pub fn make(&mut self, corpus: &CorpusSpec, id: u64) -> Result<&Grid, CorpusError> {
        let random = &mut Rng::new(corpus.seed, id);
        let rows = random.within(&corpus.rows) as usize;
        let cols = random.within(&corpus.cols) as usize;
        let colors = random.within(&corpus.colors);
        self.grid.reset(rows, cols);
        match corpus.rounds.as_ref().map(|rounds| random.within(rounds)) {
            None => self.scatter(colors, random),
            Some(0) => no_runs::fill(&mut self.grid, colors, random),
            Some(rounds) => {
                let request = Request { rows, cols, colors, rounds: rounds as usize };
                if self.search(request, random).is_err() {
                    self.search_again(corpus, id, request, random)?;
                }
            }
        }
        if let Some(max_value) = corpus.max_value {
            self.relabel(max_value, random);
        }
        Ok(&self.grid)
    }

    /// Where sides or colours are ranges, a board that was drawn too cramped gets the largest of each.
    fn search_again(
        &mut self,
        corpus: &CorpusSpec,
        id: u64,
        failed: Request,
        random: &mut Rng,
    ) -> Result<(), CorpusError> {
        let (rows, cols) = (*corpus.rows.end() as usize, *corpus.cols.end() as usize);
        let request = Request { rows, cols, colors: *corpus.colors.end(), ..failed };
        self.grid.reset(rows, cols);
        if request == failed || self.search(request, random).is_err() {
            return Err(CorpusError::GaveUp { id, request });
        }
        Ok(())
    }

    fn scatter(&mut self, colors: u32, random: &mut Rng) {
        self.grid.cells.fill_with(|| random.color(colors));
    }

    /// Random boards are the most natural, so each attempt tries a few before it builds one.
    fn search(&mut self, request: Request, random: &mut Rng) -> Result<(), GaveUp> {
        let budget = &mut Budget::new();
        for attempt in 0.. {
            for _ in 0..(RANDOM_CELLS / request.cells()).max(usize::from(request.colors == 1)) {
                self.scatter(request.colors, random);
                if self.takes(request.rounds) {
                    return Ok(());
                }
            }
            budget.spend(RANDOM_CELLS / 2)?;
            if let Ok(chain) = Chain::build(request, attempt, random, budget)
                && filler::complete(&chain, &mut self.grid, request.colors, random, budget).is_ok()
                && self.takes(request.rounds)
            {
                break;
            }
        }
        Ok(())
    }

    fn takes(&mut self, rounds: usize) -> bool {
        self.solver.load(&self.grid);
        self.solver.stabilize(false).rounds == rounds as u64
    }

    /// Gives each colour its own value up to `max_value`, by a Fisher-Yates shuffle that stores
    /// only the places that it has touched.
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
