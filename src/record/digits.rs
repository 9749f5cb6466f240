//! Boards of one-digit cells, straight between text and bit planes.
//!
//! Such rows have a fixed stride, so one XOR against the expected pattern both checks and
//! decodes sixteen cells, and one OR writes them.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x16};

use crate::board::Planes;
use crate::board::tile::{self, SIDE};
use crate::buffer::Buffer;
use crate::grid::MAX_SIDE;

/// The two brackets before the first cell.
const OPENING: usize = 2;

/// Decodes the matrix that `text` opens with and gives its length, or declines.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, text: &[u8], board: &mut Planes) -> Option<usize> {
    match text.first_chunk()? {
        [b'[', b'[', _, b',', b' ', _] | [b'[', b'[', _, b']', b',', b' '] => {
            decode_strided::<S, 3>(simd, text, board)
        }
        [b'[', b'[', _, b',' | b']', _, _] => decode_strided::<S, 2>(simd, text, board),
        _ => None,
    }
}

/// `STRIDE` is 2 for `1,2` and 3 for `1, 2`.
#[inline(always)]
fn decode_strided<S: Simd, const STRIDE: usize>(
    simd: S,
    text: &[u8],
    board: &mut Planes,
) -> Option<usize> {
    let first_row = &text[OPENING..];
    let width =
        match u8x32::load_array_ref(simd, first_row.first_chunk()?).simd_eq(b']').to_bitmask() {
            0 => memchr::memchr(b']', first_row)?,
            brackets => brackets.trailing_zeros() as usize,
        };
    let cols = width.div_ceil(STRIDE);
    let between_rows: &[u8] = if STRIDE == 2 { b"],[" } else { b"], [" };
    let pitch = width + between_rows.len();
    let (mut rows, mut row_end) = (1, OPENING + width);
    while text.get(row_end..row_end + between_rows.len())? == between_rows {
        rows += 1;
        row_end += pitch;
    }
    // Taking a tile's worth of text here also shows that no load below runs out of it.
    let closed = text.get(row_end..row_end + SIDE * STRIDE)?.starts_with(b"]]");
    if !closed || width % STRIDE != 1 || rows.max(cols) > MAX_SIDE {
        return None;
    }

    board.reshape(rows, cols, 1);
    let mut wrong = u8x32::splat(simd, 0);
    tile::for_each(
        rows,
        cols,
        #[inline(always)]
        |tile| {
            let offset = tile.left_col * STRIDE;
            let pattern = RowPattern::<S, STRIDE>::new(simd, width - offset);
            let planes = tile.pack(
                simd,
                #[inline(always)]
                |row| {
                    pattern
                        .read(&text[OPENING + row * pitch + offset..][..SIDE * STRIDE], &mut wrong)
                },
            );
            board.set_tile(simd, tile, 0, planes);
        },
    );
    wrong.simd_eq(0).all_true().then_some(row_end + 2)
}

/// What the text of sixteen cells must look like.
///
/// Compact text is one vector. Spaced text takes two, loaded so that each 128-bit half has the
/// text of the eight cells that belong there: swizzles cannot cross halves.
struct RowPattern<S: Simd, const STRIDE: usize> {
    /// Each byte, if all cells were 0.
    expected: [u8x32<S>; 2],
    /// The most that XOR with `expected` may leave: 9 for a cell, anything past the row's end.
    tolerance: [u8x32<S>; 2],
}

impl<S: Simd, const STRIDE: usize> RowPattern<S, STRIDE> {
    /// Where the halves of each vector start in the text.
    const HALVES: [[usize; 2]; 2] = if STRIDE == 2 { [[0, 16]; 2] } else { [[0, 24], [8, 32]] };

    /// Takes the bytes that are left of the row.
    #[inline(always)]
    fn new(simd: S, len: usize) -> Self {
        let anything = u8x32::splat(simd, u8::MAX);
        let mut pattern = Self { expected: [anything; 2], tolerance: [anything; 2] };
        for (vector, halves) in Self::HALVES.into_iter().enumerate() {
            let offset = |byte: usize| halves[byte / 16] + byte % 16;
            let in_row = u8x32::from_fn(simd, |byte| offset(byte) as u8)
                .simd_lt(len.min(SIDE * STRIDE) as u8);
            let tolerance = u8x32::from_fn(simd, |byte| [9, 0, 0][offset(byte) % STRIDE]);
            pattern.expected[vector] = u8x32::from_fn(simd, |byte| b"0, "[offset(byte) % STRIDE]);
            pattern.tolerance[vector] = in_row.select(tolerance, anything);
        }
        pattern
    }

    /// Gives the cells of `text`, and sets bits in `wrong` if it does not fit the pattern.
    #[inline(always)]
    fn read(&self, text: &[u8], wrong: &mut u8x32<S>) -> u16x16<S> {
        let simd = wrong.token();
        if STRIDE == 2 {
            let cells = u8x32::from_slice(simd, text) ^ self.expected[0];
            *wrong |= cells.saturating_sub(self.tolerance[0]);
            return cells.bitcast::<u16x16<S>>() & 15;
        }
        let mut cells = [u16x16::splat(simd, 0); 2];
        for (vector, [low, high]) in Self::HALVES.into_iter().enumerate() {
            let bytes = u8x16::from_slice(simd, &text[low..][..16])
                .combine(u8x16::from_slice(simd, &text[high..][..16]));
            let bytes = bytes ^ self.expected[vector];
            *wrong |= bytes.saturating_sub(self.tolerance[vector]);
            let sources =
                u8x32::from_fn(simd, |byte| ((byte % 16 / 2 * STRIDE + 16 - low) % 16) as u8);
            cells[vector] = bytes.swizzle_dyn_within_blocks(sources).bitcast();
        }
        let in_first_vector = u16x16::from_fn(simd, |lane| lane as u16 % 8).simd_lt(4);
        in_first_vector.select(cells[0], cells[1]) & 15
    }
}

/// Writes a board whose cells are all below 10.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    let pitch = 2 * board.cols + 2;
    let len = board.rows * pitch + 1;
    let text = out.spare(len);
    text[..OPENING].copy_from_slice(b"[[");
    tile::for_each(
        board.rows,
        board.cols,
        #[inline(always)]
        |tile| {
            let packed = tile::transpose(board.tile(simd, tile, 0));
            let ends_row = tile.left_col + tile.cols == board.cols;
            for row in tile.top_row..tile.top_row + tile.rows {
                let line = &mut text[OPENING + row * pitch + 2 * tile.left_col..][..2 * SIDE + 4];
                (tile.row(&packed, row) | u16::from_le_bytes(*b"0,"))
                    .to_bytes()
                    .store_slice(&mut line[..2 * SIDE]);
                if ends_row {
                    line[2 * tile.cols - 1..][..4].copy_from_slice(b"],[0");
                }
            }
        },
    );
    text[len - 1] = b']';
    out.advance(len);
}
