//! Stabilizes one board at a time, by crushing its runs of candies until none is left.
//!
//! A [`Solver`] stores the board in the form that its [`Engine`] needs, [bit planes](Planes) or a
//! plain [`Grid`], and hides the difference from its callers. [`Rounds`] plays one round at a time:
//! one crush of all runs, and the fall after it.

use std::fmt;

use crate::kernel::{self, Progress};
use crate::{Cpu, Grid, Planes, scalar};

/// Loads, stabilizes and stores one board at a time, and keeps its buffers for the next.
///
/// With the SIMD engine the board lives in `planes`, and `grid` only passes numbers in and out.
/// With the scalar engine the board lives in `grid`.
#[derive(Clone, Default)]
pub struct Solver {
    engine: Engine,
    planes: Planes,
    grid: Grid,
    /// An upper bound on the candies in `planes`.
    candy_bound: u32,
}

impl Solver {
    /// Returns a solver that has no board yet.
    pub fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    /// Returns the engine that this solver uses.
    #[inline(always)]
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Replaces the board with a copy of `grid`.
    #[inline]
    pub fn load(&mut self, grid: &Grid) {
        match self.engine {
            Engine::Simd(cpu) => self.candy_bound = self.planes.load(cpu, grid),
            Engine::Scalar => self.grid.copy_from(grid),
        }
    }

    /// Replaces the board with the one that `fill` writes into a grid, and returns the result of
    /// `fill`. If `fill` fails, the solver has no valid board.
    #[inline(always)]
    pub fn load_with<T, E>(
        &mut self,
        fill: impl FnOnce(&mut Grid) -> Result<T, E>,
    ) -> Result<T, E> {
        let filled = fill(&mut self.grid)?;
        if let Engine::Simd(cpu) = self.engine {
            self.candy_bound = self.planes.load(cpu, &self.grid);
        }
        Ok(filled)
    }

    /// Copies the engine and the board of `other`, and reuses this solver's buffers.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.engine = other.engine;
        self.candy_bound = other.candy_bound;
        match self.engine {
            Engine::Simd(_) => self.planes.copy_from(&other.planes),
            Engine::Scalar => self.grid.copy_from(&other.grid),
        }
    }

    /// Returns the bit planes, for a decoder to fill directly with candies up to `candy_bound`. The
    /// engine must be the SIMD one.
    #[inline(always)]
    pub fn planes_to_fill(&mut self, candy_bound: u32) -> &mut Planes {
        debug_assert!(matches!(self.engine, Engine::Simd(_)));
        self.candy_bound = candy_bound;
        &mut self.planes
    }

    /// Returns the instruction set and the board's bit planes, if the engine is the SIMD one and no
    /// candy can be larger than `candy_bound`.
    #[inline(always)]
    pub fn planes(&self, candy_bound: u32) -> Option<(Cpu, &Planes)> {
        match self.engine {
            Engine::Simd(cpu) if self.candy_bound <= candy_bound => Some((cpu, &self.planes)),
            _ => None,
        }
    }

    /// Returns an upper bound on the numbers that the bit planes store. These are the candies, or
    /// indices into a palette of candies if the board has one.
    #[inline]
    pub fn largest_number(&self) -> u32 {
        self.planes.palette.as_ref().map_or(self.candy_bound, |palette| palette.colors as u32)
    }

    /// Returns the number of holes in the board.
    #[inline(always)]
    pub fn holes(&self) -> usize {
        match self.engine {
            Engine::Simd(_) => self.planes.hole_count,
            Engine::Scalar => self.grid.holes(),
        }
    }

    /// Exchanges two candies, each given as a row and a column.
    #[inline]
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        match self.engine {
            Engine::Simd(_) => self.planes.exchange(a, b),
            Engine::Scalar => self.grid.exchange(a, b),
        }
    }

    /// Returns the board's numbers of rows and columns.
    #[inline(always)]
    pub fn size(&self) -> (usize, usize) {
        match self.engine {
            Engine::Simd(_) => (self.planes.rows, self.planes.cols),
            Engine::Scalar => (self.grid.rows, self.grid.cols),
        }
    }

    /// Returns the cell at `row` and `col`, or `None` outside the board.
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> Option<u32> {
        let (rows, cols) = self.size();
        if row >= rows || col >= cols {
            return None;
        }
        Some(match self.engine {
            Engine::Simd(_) => self.planes.cell(row, col),
            Engine::Scalar => self.grid.cells[row * cols + col],
        })
    }

    /// Returns the current board as a grid, in the solver's own buffer.
    #[inline]
    pub fn grid(&mut self) -> &Grid {
        if let Engine::Simd(cpu) = self.engine {
            self.planes.store(cpu, &mut self.grid);
        }
        &self.grid
    }

    /// Returns the current board as a new grid.
    pub fn to_grid(&self) -> Grid {
        let Engine::Simd(cpu) = self.engine else { return self.grid.clone() };
        let mut grid = Grid::default();
        self.planes.store(cpu, &mut grid);
        grid
    }

    /// Crushes runs and lets candies fall until no run is left.
    ///
    /// With `settle_first`, candies above an empty cell fall before the first round. Otherwise they
    /// fall only once something has been crushed.
    #[inline(always)]
    pub fn stabilize(&mut self, settle_first: bool) -> Outcome {
        match self.engine {
            Engine::Simd(cpu) => kernel::stabilize(cpu, &mut self.planes, settle_first),
            Engine::Scalar => scalar::stabilize(&mut self.grid, settle_first),
        }
    }

    /// Lets every candy fall, and crushes nothing.
    #[inline]
    pub fn settle(&mut self) {
        match self.engine {
            Engine::Simd(cpu) => kernel::settle(cpu, &mut self.planes),
            Engine::Scalar => scalar::fall(&mut self.grid),
        }
    }

    fn step(&mut self, progress: &mut Option<Progress>, removed: &mut Vec<u32>) {
        match self.engine {
            Engine::Simd(cpu) => kernel::step(cpu, &mut self.planes, progress, removed),
            Engine::Scalar => scalar::step(&mut self.grid, removed),
        }
    }
}

/// The choice between the SIMD code and the scalar reference, for decoding and stabilizing boards.
/// The results are the same.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The JSON fast paths and the bit-plane kernels, with this instruction set.
    Simd(Cpu),
    /// The fallback JSON decoder and the scalar reference kernel.
    Scalar,
}

impl Engine {
    /// Returns the engine's name in statistics and benchmarks: its instruction set, or `reference`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Simd(cpu) => cpu.name(),
            Self::Scalar => "reference",
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::Simd(Cpu::best())
    }
}

/// The counts and flags that describe what stabilizing a board did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The number of rounds that removed something.
    pub rounds: u64,
    /// The number of candies that were removed.
    pub crushed: u64,
    /// Whether the board came in with a candy above an empty cell.
    pub floating: bool,
    /// Whether the board had at least one round and ended empty.
    pub cleared: bool,
}

impl Outcome {
    #[inline(always)]
    pub(crate) fn new(rounds: u64, crushed: u64, ends_empty: bool, floating: bool) -> Self {
        Self { rounds, crushed, floating, cleared: (rounds > 0) & ends_empty }
    }
}

/// An iterator over the rounds of a board's cascade, which `Board::rounds` returns. Each item is
/// the row and column of every candy that a round removed, in reading order.
///
/// The board changes as the rounds go by. A round takes time only for the columns that it touches,
/// not for the whole board.
pub struct Rounds<'a> {
    /// The solver that holds the board, as it is after the rounds so far.
    #[doc(hidden)]
    pub solver: &'a mut Solver,
    /// The state that the kernel for large boards keeps between rounds.
    progress: Option<Progress>,
    /// The cells that the last round removed, as unsorted indices into the board in reading order.
    removed: Vec<u32>,
}

impl<'a> Rounds<'a> {
    /// Starts the cascade of the board in `solver`. With `settle_first`, floating candies fall
    /// before the first round.
    #[doc(hidden)]
    #[inline]
    pub fn new(solver: &'a mut Solver, settle_first: bool) -> Self {
        if settle_first {
            solver.settle();
        }
        Self { solver, progress: None, removed: Vec::new() }
    }

    /// Plays a round, and returns the number of candies that it removed, which is 0 once the board
    /// is stable.
    #[doc(hidden)]
    #[inline]
    pub fn step(&mut self) -> usize {
        self.removed.clear();
        self.solver.step(&mut self.progress, &mut self.removed);
        self.removed.len()
    }

    /// Returns the row and column of each cell that the last round removed, in reading order.
    #[doc(hidden)]
    #[inline]
    pub fn removed(&mut self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.removed.sort_unstable();
        let (_, cols) = self.solver.size();
        self.removed.iter().map(move |&index| (index as usize / cols, index as usize % cols))
    }

    /// Returns the cell at `row` and `col` after the rounds so far, or `None` outside the board.
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> Option<u32> {
        self.solver.get(row, col)
    }

    /// Returns the cells after the rounds so far, top row first.
    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        self.solver.to_grid().to_rows()
    }
}

impl Iterator for Rounds<'_> {
    type Item = Vec<(usize, usize)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.step() == 0 {
            return None;
        }
        Some(self.removed().collect())
    }
}

impl fmt::Debug for Rounds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rounds({:?})", self.to_rows())
    }
}
