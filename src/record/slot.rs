//! The place where a worker keeps the board in hand, in whichever form its kernel needs.

use fearless_simd::dispatch;

use super::fault::Fault;
use super::{digits, general, numbers, spell};
use crate::board::Planes;
use crate::buffer::Buffer;
use crate::cpu::Cpu;
use crate::grid::Grid;
use crate::kernel::{self, Outcome, reference};

/// Which code decodes and stabilizes boards.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The fast decoders and the bit-plane kernels.
    Tuned(Cpu),
    /// The general decoder and the plain scalar kernel.
    Reference,
}

impl Engine {
    /// The name that statistics and benchmarks give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tuned(cpu) => cpu.name(),
            Self::Reference => "reference",
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::Tuned(Cpu::best())
    }
}

/// Holds one board at a time, and keeps its buffers for the next.
///
/// With a tuned engine the board lives in `planes`, and `grid` only passes numbers to and from text.
#[derive(Clone, Default)]
pub struct Slot {
    engine: Engine,
    planes: Planes,
    grid: Grid,
    one_digit: bool,
}

impl Slot {
    pub fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    /// Decodes the matrix that `padded` opens with and gives its length, or declines.
    /// It also declines unless the matrix is followed by a buffer's slack.
    #[inline(always)]
    pub fn decode_fast(&mut self, padded: &[u8]) -> Option<usize> {
        let Engine::Tuned(cpu) = self.engine else { return None };
        if let Some(len) =
            dispatch!(cpu.level, simd => digits::decode(simd, padded, &mut self.planes))
        {
            self.one_digit = true;
            return Some(len);
        }
        self.decode_numbers(cpu, padded)
    }

    fn decode_numbers(&mut self, cpu: Cpu, padded: &[u8]) -> Option<usize> {
        let len = dispatch!(cpu.level, simd => numbers::decode(simd, padded, &mut self.grid))?;
        self.adopt_grid();
        Some(len)
    }

    /// Decodes a value that the walker accepted.
    pub fn decode_general(&mut self, value: &[u8], field: &str) -> Result<(), Fault> {
        general::decode(value, field, &mut self.grid)?;
        self.adopt_grid();
        Ok(())
    }

    pub fn load(&mut self, grid: &Grid) {
        self.grid.copy_from(grid);
        self.adopt_grid();
    }

    fn adopt_grid(&mut self) {
        if let Engine::Tuned(cpu) = self.engine {
            self.planes.load(cpu, &self.grid);
            self.one_digit = self.planes.nibbles == 1
                && self.grid.cells.iter().fold(true, |all, &cell| all & (cell < 10));
        }
    }

    /// Rows and columns.
    #[inline]
    pub fn size(&self) -> (usize, usize) {
        match self.engine {
            Engine::Tuned(_) => (self.planes.rows, self.planes.cols),
            Engine::Reference => (self.grid.rows, self.grid.cols),
        }
    }

    #[inline(always)]
    pub fn stabilize(&mut self, settle_first: bool) -> Outcome {
        match self.engine {
            Engine::Tuned(cpu) => kernel::stabilize(cpu, &mut self.planes, settle_first),
            Engine::Reference => reference::stabilize(&mut self.grid, settle_first),
        }
    }

    /// The board as it is now.
    pub fn grid(&mut self) -> &Grid {
        if let Engine::Tuned(cpu) = self.engine {
            self.planes.store(cpu, &mut self.grid);
        }
        &self.grid
    }

    /// Writes the board as it is now, without spaces.
    #[inline(always)]
    pub fn encode(&mut self, out: &mut Buffer) {
        match self.engine {
            Engine::Tuned(cpu) if self.one_digit => {
                dispatch!(cpu.level, simd => digits::encode(simd, &self.planes, out))
            }
            _ => spell::push_grid(self.grid(), out),
        }
    }
}
