//! Holds the board in hand, in whichever form its kernel needs.

use super::cpu::Cpu;
use super::grid::Grid;
use super::large::Progress;
use super::outcome::Outcome;
use super::planes::Planes;
use super::{kernel, scalar};

/// Which code decodes and stabilizes boards.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The fast decoders and the bit-plane kernels.
    Simd(Cpu),
    /// The fallback decoder and the plain scalar kernel.
    Scalar,
}

impl Engine {
    /// The name that statistics and benchmarks give it.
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

/// Loads, stabilizes and stores one board at a time, and keeps its buffers for the next.
///
/// With a tuned engine the board lives in `planes`, and `grid` only passes numbers in and out.
#[derive(Clone, Default)]
pub struct Solver {
    engine: Engine,
    planes: Planes,
    grid: Grid,
    /// No candy in `planes` is larger.
    candy_bound: u32,
}

impl Solver {
    pub fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    #[inline(always)]
    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn load(&mut self, grid: &Grid) {
        match self.engine {
            Engine::Simd(cpu) => self.candy_bound = self.planes.load(cpu, grid),
            Engine::Scalar => self.grid.copy_from(grid),
        }
    }

    /// Loads the board that `fill` leaves in a grid. If that fails, no board is loaded.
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

    /// Takes on the engine and the board of `other`, in its own buffers.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.engine = other.engine;
        self.candy_bound = other.candy_bound;
        match self.engine {
            Engine::Simd(_) => self.planes.copy_from(&other.planes),
            Engine::Scalar => self.grid.copy_from(&other.grid),
        }
    }

    /// The planes of a tuned engine, for the caller to fill with candies up to `candy_bound`.
    #[inline(always)]
    pub fn planes_to_fill(&mut self, candy_bound: u32) -> &mut Planes {
        debug_assert!(matches!(self.engine, Engine::Simd(_)));
        self.candy_bound = candy_bound;
        &mut self.planes
    }

    /// The board's planes, if it has any and its candies are known to be at most `candy_bound`.
    #[inline(always)]
    pub fn planes(&self, candy_bound: u32) -> Option<(Cpu, &Planes)> {
        match self.engine {
            Engine::Simd(cpu) if self.candy_bound <= candy_bound => Some((cpu, &self.planes)),
            _ => None,
        }
    }

    /// The largest number in the board's planes.
    pub fn largest_number(&self) -> u32 {
        self.planes.palette.as_ref().map_or(self.candy_bound, |palette| palette.colors as u32)
    }

    #[inline(always)]
    pub fn holes(&self) -> usize {
        match self.engine {
            Engine::Simd(_) => self.planes.hole_count,
            Engine::Scalar => self.grid.holes(),
        }
    }

    /// Exchanges the candies at two pairs of row and column.
    #[inline]
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        match self.engine {
            Engine::Simd(_) => self.planes.exchange(a, b),
            Engine::Scalar => self.grid.exchange(a, b),
        }
    }

    /// Rows and columns.
    #[inline(always)]
    pub fn size(&self) -> (usize, usize) {
        match self.engine {
            Engine::Simd(_) => (self.planes.rows, self.planes.cols),
            Engine::Scalar => (self.grid.rows, self.grid.cols),
        }
    }

    /// A cell, or `None` outside the board.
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

    /// The board as it is now.
    pub fn grid(&mut self) -> &Grid {
        if let Engine::Simd(cpu) = self.engine {
            self.planes.store(cpu, &mut self.grid);
        }
        &self.grid
    }

    /// A copy of the board as it is now.
    pub fn to_grid(&self) -> Grid {
        let Engine::Simd(cpu) = self.engine else { return self.grid.clone() };
        let mut grid = Grid::default();
        self.planes.store(cpu, &mut grid);
        grid
    }

    #[inline(always)]
    pub fn stabilize(&mut self, settle_first: bool) -> Outcome {
        match self.engine {
            Engine::Simd(cpu) => kernel::stabilize(cpu, &mut self.planes, settle_first),
            Engine::Scalar => scalar::stabilize(&mut self.grid, settle_first),
        }
    }

    /// Lets every candy fall, and crushes nothing.
    pub fn settle(&mut self) {
        match self.engine {
            Engine::Simd(cpu) => kernel::settle(cpu, &mut self.planes),
            Engine::Scalar => scalar::fall(&mut self.grid),
        }
    }

    /// As [`kernel::step`], with either engine.
    pub(super) fn step(&mut self, progress: &mut Option<Progress>, removed: &mut Vec<u32>) {
        match self.engine {
            Engine::Simd(cpu) => kernel::step(cpu, &mut self.planes, progress, removed),
            Engine::Scalar => scalar::step(&mut self.grid, removed),
        }
    }
}
