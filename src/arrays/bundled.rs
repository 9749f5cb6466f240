//! Takes small boards of small values through a bundle, as a byte a cell.

use super::integer::Integer;
use candymill_board::tile::SIDE;
use candymill_board::{Bundle, CellValues, Cpu, Outcome};

pub struct Bundled {
    size: (usize, usize),
    /// What a cell has more than its value.
    offset: u8,
    settle_first: bool,
    bundle: Bundle,
    /// For boards that are not bytes yet, or too few: room for them, and for their stable boards.
    bytes: Vec<u8>,
}

impl Bundled {
    /// `None` unless the size fits, and each value less that of an empty cell is its own cell.
    pub fn new(size: (usize, usize), values: CellValues, settle_first: bool) -> Option<Self> {
        let offset = values.offset() as u8;
        if size.0.max(size.1) > SIDE || i32::from(offset) != -values.empty {
            return None;
        }
        Some(Self { size, offset, settle_first, bundle: Bundle::default(), bytes: Vec::new() })
    }

    /// Stabilizes as many of `boards` as a bundle holds, and says whether their cells fit one.
    /// It may leave anything in the rest of `stable`.
    pub fn stabilize<T: Integer>(&mut self, boards: &[T], stable: &mut [T]) -> bool {
        let Self { size, offset, settle_first, ref mut bundle, ref mut bytes } = *self;
        let cells = Bundle::CAPACITY * size.0 * size.1;
        let room = cells + Bundle::BYTE_SLACK;
        if let Some((boards, stable)) = T::as_byte_slices(boards, stable)
            && boards.len() >= room
        {
            debug_assert_eq!(offset, 0, "bytes have no negative value for an empty cell");
            return bundle.stabilize_bytes(Cpu::best(), size, settle_first, boards, stable);
        }
        let boards = &boards[..boards.len().min(cells)];
        bytes.resize(2 * room, 0);
        let (before, after) = bytes.split_at_mut(room);
        before[boards.len()..].fill(0);
        let fits = narrow(boards, offset, before)
            && bundle.stabilize_bytes(Cpu::best(), size, settle_first, before, after);
        if fits {
            for (value, &cell) in stable.iter_mut().zip(&after[..cells]) {
                *value = T::wrapping_from(i32::from(cell) - i32::from(offset));
            }
        }
        fits
    }

    #[inline]
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.bundle.outcomes()
    }
}

/// Says whether each value's cell fits a byte.
fn narrow<T: Integer>(values: &[T], offset: u8, cells: &mut [u8]) -> bool {
    // No early exit, so that the loop is vectorized.
    let mut bits = T::default();
    for (byte, &value) in cells.iter_mut().zip(values) {
        let cell = value.with_offset(offset);
        bits = bits | cell;
        *byte = cell.into() as u8;
    }
    u8::try_from(bits.into()).is_ok()
}
