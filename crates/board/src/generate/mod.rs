//! Generates reproducible boards, optionally with an exact *depth*, the number of rounds of
//! crushing and falling that a board takes to become stable.
//!
//! A [`CorpusSpec`] describes a dataset of boards, or *corpus*. A [`BoardGenerator`] generates any
//! one of them from the seed and the board's id alone. For a given depth it first tries some random
//! boards. If none fits, it builds the rounds, the *cascade*, backwards from the last one
//! (`cascade.rs` and `step.rs`), and colours the other cells so that they take no part in it
//! (`fill.rs`).
//!
//! A seed must give the same corpus in every release. Any change to which random numbers are drawn,
//! or in what order, changes the boards. Golden tests catch such a change.

mod cascade;
mod fill;
mod step;

use std::ops::RangeInclusive;

use candymill_base::error::{Error, Naming};
use candymill_base::random::Rng;
use candymill_base::text::counted;
use rustc_hash::FxHashMap;

use self::cascade::Cascade;
use crate::{Grid, MAX_CANDY, MAX_SIDE, Solver};

/// The total number of cells in the random boards that each attempt tries before it builds a
/// cascade.
const RANDOM_CELLS: usize = 16_384;

/// The work that the search for one board of a corpus may do, which lasts a few seconds.
pub const FULL_EFFORT: usize = 200_000_000;

/// The settings that decide which boards a corpus has. Each board draws its own value from each
/// range.
#[derive(Clone, Debug)]
pub struct CorpusSpec {
    /// The number of boards.
    pub count: u64,
    /// The id of the first board.
    pub start: u64,
    /// The seed, which picks one of all the corpora with these settings.
    pub seed: u64,
    /// The number of rows.
    pub rows: RangeInclusive<u32>,
    /// The number of columns.
    pub cols: RangeInclusive<u32>,
    /// The number of colours on a board.
    pub colors: RangeInclusive<u32>,
    /// The largest cell value. If it is set, each board's colours get distinct random values from 1
    /// to this.
    pub max_value: Option<u32>,
    /// The exact number of rounds that a board takes. If it is not set, every cell is drawn
    /// independently.
    pub rounds: Option<RangeInclusive<u32>>,
}

impl CorpusSpec {
    /// Checks the settings. Fails if one is out of range, or if any combination that the ranges
    /// allow is impossible.
    pub fn validate(&self) -> Result<(), CorpusError> {
        check_range("rows", &self.rows, 1..=MAX_SIDE as u32)?;
        check_range("cols", &self.cols, 1..=MAX_SIDE as u32)?;
        check_range("colors", &self.colors, 1..=MAX_CANDY)?;
        if let Some(rounds) = &self.rounds {
            check_range("rounds", rounds, 0..=u32::MAX)?;
        }
        let colors = *self.colors.end();
        if self.max_value.is_some_and(|max_value| !(colors..=MAX_CANDY).contains(&max_value)) {
            return Err(CorpusError::MaxValue { colors });
        }
        if self.start.checked_add(self.count.saturating_sub(1)).is_none() {
            return Err(CorpusError::PastLastId);
        }
        let Some(rounds) = &self.rounds else { return Ok(()) };
        let (rows, cols) = (*self.rows.start(), *self.cols.start());
        let max = max_rounds(rows, cols);
        if *rounds.end() > max {
            return Err(CorpusError::TooManyRounds { rows, cols, rounds: *rounds.end(), max });
        }
        let with_one_color = u32::from(*self.rows.end().max(self.cols.end()) >= 3);
        if *self.colors.start() == 1 && *rounds != (with_one_color..=with_one_color) {
            return Err(CorpusError::OneColor);
        }
        Ok(())
    }
}

/// Returns an upper bound on the depth of a board of this size.
pub fn max_rounds(rows: u32, cols: u32) -> u32 {
    match (rows, cols) {
        (..3, ..3) => 0,
        // Nothing can fall in a single row.
        (1, _) => 1,
        _ => rows * cols / 3,
    }
}

fn check_range(
    setting: &'static str,
    range: &RangeInclusive<u32>,
    allowed: RangeInclusive<u32>,
) -> Result<(), CorpusError> {
    let (low, high) = (*range.start(), *range.end());
    if low > high {
        return Err(CorpusError::Backwards { setting, low, high });
    }
    if !allowed.contains(&low) || !allowed.contains(&high) {
        return Err(CorpusError::OutOfRange { setting, allowed });
    }
    Ok(())
}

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
        if let Some(rounds) = &corpus.rounds {
            let target = Target { rows, cols, colors, rounds: random.within(rounds) as usize };
            if self.find(target, FULL_EFFORT, random).is_none() {
                self.search_again(corpus, id, target, random)?;
            }
        } else {
            self.grid.reset(rows, cols);
            self.fill_at_random(colors, random);
        }
        if let Some(max_value) = corpus.max_value {
            self.relabel(max_value, random);
        }
        Ok(&self.grid)
    }

    /// Searches for a board that meets `target`, and gives up once it has spent `effort`. The
    /// target must be one that a valid [`CorpusSpec`] allows.
    pub fn find(&mut self, target: Target, effort: usize, random: &mut Rng) -> Option<&Grid> {
        self.grid.reset(target.rows, target.cols);
        if target.rounds == 0 {
            fill::without_runs(&mut self.grid, target.colors, random);
        } else {
            self.search(target, &mut Budget(effort), random).ok()?;
        }
        Some(&self.grid)
    }

    /// Repeats a failed search with the most rows, columns and colours that the corpus allows,
    /// since the numbers that were drawn may have been too few for the depth.
    fn search_again(
        &mut self,
        corpus: &CorpusSpec,
        id: u64,
        failed: Target,
        random: &mut Rng,
    ) -> Result<(), CorpusError> {
        let (rows, cols) = (*corpus.rows.end() as usize, *corpus.cols.end() as usize);
        let target = Target { rows, cols, colors: *corpus.colors.end(), ..failed };
        if target == failed || self.find(target, FULL_EFFORT, random).is_none() {
            return Err(CorpusError::GaveUp { id, target });
        }
        Ok(())
    }

    fn fill_at_random(&mut self, colors: u32, random: &mut Rng) {
        self.grid.cells.fill_with(|| random.color(colors));
    }

    /// Fills the grid with a board of the target depth, or gives up when the budget is spent.
    /// Random boards look the most natural, so each attempt tries a few before it builds a cascade.
    fn search(
        &mut self,
        target: Target,
        budget: &mut Budget,
        random: &mut Rng,
    ) -> Result<(), GaveUp> {
        for attempt in 0.. {
            // With one colour there is only one board, which is tried however large it is.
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
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The number of colours.
    pub colors: u32,
    /// The depth.
    pub rounds: usize,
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
    fn spend(&mut self, effort: usize) -> Result<(), GaveUp> {
        self.0 = self.0.saturating_sub(effort);
        if self.0 > 0 { Ok(()) } else { Err(GaveUp) }
    }
}

/// The reason why a corpus, or one of its boards, cannot be generated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the comment on each variant covers its fields")]
pub enum CorpusError {
    /// A setting's range starts above its end.
    Backwards { setting: &'static str, low: u32, high: u32 },
    /// A setting is outside its limits.
    OutOfRange { setting: &'static str, allowed: RangeInclusive<u32> },
    /// `max_value` is less than the number of colours, or more than the largest candy.
    MaxValue { colors: u32 },
    /// The id of the last board would not fit 64 bits.
    PastLastId,
    /// The smallest board cannot take as many rounds as were asked for.
    TooManyRounds { rows: u32, cols: u32, rounds: u32, max: u32 },
    /// A board may have one colour, and such a board cannot take the rounds that were asked for.
    OneColor,
    /// The search for one board spent its budget.
    GaveUp { id: u64, target: Target },
}

impl CorpusError {
    /// Converts this into an [`Error::Request`] whose message spells each setting through `name`.
    pub fn into_error(self, name: Naming) -> Error {
        let [rows_name, cols_name, colors_name, rounds_name] =
            ["rows", "cols", "colors", "rounds"].map(name);
        Error::Request(match self {
            Self::Backwards { setting, low, high } => {
                format!("{} {low}-{high} is backwards; write {high}-{low}", name(setting))
            }
            Self::OutOfRange { setting, allowed } => {
                format!("{} must be from {} to {}", name(setting), allowed.start(), allowed.end())
            }
            Self::MaxValue { colors } => format!(
                "{} must be from {colors} to {MAX_CANDY}, to leave room for {colors} different colours",
                name("max_value")
            ),
            Self::PastLastId => format!(
                "{} and {} reach past the last id, {}",
                name("start"),
                name("count"),
                u64::MAX
            ),
            Self::TooManyRounds { rows, cols, rounds, max } => format!(
                "a {rows}x{cols} board cannot take {} (at most {max}); \
                 lower {rounds_name}, or raise {rows_name} or {cols_name}",
                counted(rounds.into(), "round")
            ),
            Self::OneColor => {
                format!("a board of one colour clears in exactly one round; raise {colors_name}")
            }
            Self::GaveUp { id, target: Target { rows, cols, colors, rounds } } => format!(
                "gave up on board {id}: found no {rows}x{cols} board with {colors} colours that takes \
                 {rounds} rounds; lower {rounds_name}, or raise {colors_name}, {rows_name} or {cols_name}"
            ),
        })
    }
}
