//! Small boards of one-digit cells, straight between text and a bundle.

use fearless_simd::{prelude::*, u16x16};

use super::row_pattern::{self, LARGEST_DIGIT, RowPattern};
use crate::buffer::{Buffer, Room};
use candymill_board::tile;
use candymill_board::{Bundle, Cpu, SmallBoard, Solver, vectorized};

/// Whether [`decode`] would likely take `text`, whose board is in `solver`.
#[inline(always)]
pub fn would_take(text: &[u8], solver: &Solver) -> bool {
    let Some((_, planes)) = solver.planes(LARGEST_DIGIT) else { return false };
    planes.fits_bundle() && row_pattern::stride(text).is_some()
}

/// Adds the matrix that `text` opens with to `bundle` and gives its length, or declines.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, text: &[u8], bundle: &mut Bundle) -> Option<usize> {
    match row_pattern::stride(text)? {
        2 => decode_strided::<S, 2>(simd, text, bundle),
        _ => decode_strided::<S, 3>(simd, text, bundle),
    }
}

#[inline(always)]
fn decode_strided<S: Simd, const STRIDE: usize>(
    simd: S,
    text: &[u8],
    bundle: &mut Bundle,
) -> Option<usize> {
    let width = row_pattern::row_width::<S, STRIDE>(simd, text)?;
    let pattern = RowPattern::<S, STRIDE>::of_digits(simd, width);
    let mut board = SmallBoard::new(simd, width.div_ceil(STRIDE));
    let lanes = tile::lane_numbers(simd).simd_lt(board.cols as u16);
    let on_board = lanes.select(u16x16::splat(simd, 15), u16x16::splat(simd, 0));
    let len = row_pattern::read_small(
        &pattern,
        text.first_chunk()?,
        width,
        #[inline(always)]
        |_, cells| board.push_row(cells & on_board),
    )?;
    bundle.push(&board);
    Some(len)
}

/// Writes one of the boards of a bundle whose cells are below 10, as it is now.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, bundle: &Bundle, index: usize, room: &mut Room<'_>) -> Option<()> {
    let board = bundle.board(simd, index);
    let len = row_pattern::write_small(
        (board.rows, board.cols),
        room.window()?,
        #[inline(always)]
        |row| board.row(row),
    );
    room.advance(len);
    Some(())
}

/// The same outside a tight loop.
#[inline(never)]
pub fn push_board(cpu: Cpu, bundle: &Bundle, index: usize, out: &mut Buffer) {
    let mut room = out.room(0);
    vectorized!(cpu, simd => encode(simd, bundle, index, &mut room)).expect("the slack is enough");
    let len = room.len();
    out.advance(len - out.len());
}

/// The most that [`encode`] writes for a board of `bundle`.
pub fn longest_text(bundle: &Bundle) -> usize {
    let (rows, cols) = bundle.largest_size();
    rows * (2 * cols + "],".len()) + "[".len()
}
