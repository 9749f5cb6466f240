//! Takes small boards of small values through a bundle, by way of a byte a cell.

use super::integer::Integer;
use crate::board::tile::SIDE;
use crate::board::{Bundle, CellValues, Cpu, Outcome};

#[derive(Default)]
pub struct Bundled {
    bundle: Bundle,
    bytes: Vec<u8>,
}

impl Bundled {
    /// Whether the size fits, and each value less that of an empty cell is its own cell.
    pub fn takes((rows, cols): (usize, usize), values: CellValues) -> bool {
        rows.max(cols) <= SIDE && values.offset() as i32 == -values.empty
    }

    /// Loads up to a bundle of boards, and says whether all their cells fit.
    pub fn load<T: Integer>(
        &mut self,
        boards: &[T],
        (rows, cols): (usize, usize),
        values: CellValues,
    ) -> bool {
        self.bytes.resize(boards.len() + Bundle::BYTE_SLACK, 0);
        // No early exit, so that the loop is vectorized.
        let mut bits = T::default();
        for (byte, &value) in self.bytes.iter_mut().zip(boards) {
            let cell = value.wrapping_add(T::wrapping_from(values.offset() as i32));
            bits = bits | cell;
            *byte = cell.into() as u8;
        }
        if !(0..=Bundle::LARGEST_CELL.into()).contains(&bits.into()) {
            return false;
        }
        self.bundle.load_bytes(
            Cpu::best(),
            (rows, cols),
            boards.len() / (rows * cols),
            &self.bytes,
        );
        true
    }

    pub fn stabilize<T: Integer>(
        &mut self,
        settle_first: bool,
        values: CellValues,
        stable: &mut [T],
    ) {
        self.bundle.stabilize(Cpu::best(), settle_first);
        self.bundle.store_bytes(Cpu::best(), &mut self.bytes);
        for (value, &cell) in stable.iter_mut().zip(&self.bytes) {
            *value = T::wrapping_from(i32::from(cell) - values.offset() as i32);
        }
    }

    pub fn outcome(&self, board: usize) -> Outcome {
        self.bundle.outcome(board)
    }
}
