//! Makes the board with a given id.

use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::random::Random;
use super::{Corpus, calm, filler};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::record::Slot;

/// The effort after which the search for one board gives up: a few seconds' worth.
const EFFORT: usize = 200_000_000;

/// Cells of random boards that each attempt looks through before it builds one.
const RANDOM_CELLS: usize = 16_384;

/// What was drawn for one board.
#[derive(Clone, Copy)]
pub struct Request {
    pub rows: usize,
    pub cols: usize,
    pub colors: u32,
    pub rounds: usize,
}

impl Request {
    pub fn cells(self) -> usize {
        self.rows * self.cols
    }
}

/// Counts work instead of time, so that a search ends the same way on every machine.
pub struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, effort: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(effort);
        (self.0 > 0).then_some(())
    }
}

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Maker {
    grid: Grid,
    slot: Slot,
    values: FxHashMap<u32, u32>,
    shuffled: FxHashMap<u32, u32>,
}

impl Maker {
    /// Takes a corpus that has been validated.
    pub fn make(&mut self, corpus: &Corpus, id: u64) -> Result<&Grid> {
        let random = &mut Random::new(corpus.seed, id);
        let [rows, cols, colors] =
            [&corpus.rows, &corpus.cols, &corpus.colors].map(|range| random.within(range));
        self.grid.reset(rows as usize, cols as usize);
        match corpus.rounds.as_ref().map(|rounds| random.within(rounds)) {
            None => self.scatter(colors, random),
            Some(0) => calm::fill(&mut self.grid, colors, random),
            Some(rounds) => {
                let request = Request {
                    rows: rows as usize,
                    cols: cols as usize,
                    colors,
                    rounds: rounds as usize,
                };
                self.search(request, random).ok_or_else(|| {
                    Error::Request(format!(
                        "gave up on board {id}: found no {rows}x{cols} board with {colors} colours that takes {rounds} rounds; \
                         lower --rounds, or raise --colors, --rows or --cols"
                    ))
                })?;
            }
        }
        if let Some(max_value) = corpus.max_value {
            self.relabel(max_value, random);
        }
        Ok(&self.grid)
    }

    fn scatter(&mut self, colors: u32, random: &mut Random) {
        self.grid.cells.fill_with(|| random.color(colors));
    }

    /// Random boards are the most natural, so each attempt tries a few before it builds one.
    fn search(&mut self, request: Request, random: &mut Random) -> Option<()> {
        let budget = &mut Budget(EFFORT);
        for attempt in 0.. {
            for _ in 0..(RANDOM_CELLS / request.cells()).max(usize::from(request.colors == 1)) {
                self.scatter(request.colors, random);
                if self.takes(request.rounds) {
                    return Some(());
                }
            }
            budget.spend(RANDOM_CELLS / 2)?;
            if let Some(chain) = Chain::build(request, attempt, random, budget)
                && filler::complete(&chain, &mut self.grid, request.colors, random, budget)
                    .is_some()
                && self.takes(request.rounds)
            {
                break;
            }
        }
        Some(())
    }

    fn takes(&mut self, rounds: usize) -> bool {
        self.slot.load(&self.grid);
        self.slot.stabilize(false).rounds == rounds as u64
    }

    /// Gives each colour its own value up to `max_value`, by a Fisher-Yates shuffle that stores
    /// only the places that it has touched.
    fn relabel(&mut self, max_value: u32, random: &mut Random) {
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
