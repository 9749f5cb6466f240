//! Boards of one-digit cells, straight between text and bit planes.
//!
//! Such rows have a fixed stride, so one XOR against the expected pattern both checks and
//! decodes sixteen cells, and one OR writes them. Loads and stores take a whole tile's width, so
//! they reach past a row's end: the decoder masks that off, and the encoder overwrites it.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x8, u16x16};

use crate::board::MAX_SIDE;
use crate::board::Planes;
use crate::board::tile::{self, SIDE};
use crate::buffer::Buffer;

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
    let (between_rows, spare_bits) = if STRIDE == 2 { (*b"],[?", 8) } else { (*b"], [", 0) };
    let pitch = width + STRIDE + 1;
    let (mut rows, mut rest) = (1, &first_row[width..]);
    while u32::from_le_bytes(*rest.first_chunk()?) << spare_bits
        == u32::from_le_bytes(between_rows) << spare_bits
    {
        (rows, rest) = (rows + 1, rest.get(pitch..)?);
    }
    // Taking a tile's worth of text here also shows that no load below runs out of it.
    let closed = rest.get(..SIDE * STRIDE)?.starts_with(b"]]");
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
    wrong.simd_eq(0).all_true().then_some(text.len() - rest.len() + 2)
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

    /// Where each byte of the vectors is in the text.
    const OFFSETS: [[u8; 32]; 2] = {
        let (mut offsets, mut byte) = ([[0; 32]; 2], 0);
        while byte < 64 {
            offsets[byte / 32][byte % 32] =
                (Self::HALVES[byte / 32][byte / 16 % 2] + byte % 16) as u8;
            byte += 1;
        }
        offsets
    };

    /// For each byte of the vectors, the entry of `cycle` for its place within a cell's text.
    const fn repeating(cycle: [u8; 3]) -> [[u8; 32]; 2] {
        let (mut bytes, mut byte) = (Self::OFFSETS, 0);
        while byte < 64 {
            bytes[byte / 32][byte % 32] = cycle[bytes[byte / 32][byte % 32] as usize % STRIDE];
            byte += 1;
        }
        bytes
    }

    /// Takes the bytes that are left of the row.
    #[inline(always)]
    fn new(simd: S, len: usize) -> Self {
        let anything = u8x32::splat(simd, u8::MAX);
        let mut pattern = Self { expected: [anything; 2], tolerance: [anything; 2] };
        for vector in 0..2 {
            let in_row = u8x32::load_array(simd, Self::OFFSETS[vector])
                .simd_lt(len.min(SIDE * STRIDE) as u8);
            let tolerance = u8x32::load_array(simd, const { Self::repeating([9, 0, 0]) }[vector]);
            pattern.expected[vector] =
                u8x32::load_array(simd, const { Self::repeating(*b"0, ") }[vector]);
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
            // The first vector has four cells of each half, and the second the other four.
            let sources = [[0, 3, 6, 9, 0, 0, 0, 0], [0, 0, 0, 0, 4, 7, 10, 13]][vector];
            let sources = u16x16::block_splat(u16x8::load_array(simd, sources)).to_bytes();
            cells[vector] = bytes.swizzle_dyn_within_blocks(sources).bitcast();
        }
        let in_first_vector = (tile::lane_numbers(simd) & 7).simd_lt(4);
        in_first_vector.select(cells[0], cells[1]) & 15
    }
}

/// Writes a board whose cells are all below 10.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    debug_assert_eq!(board.nibbles, 1);
    let pitch = 2 * board.cols + 2;
    let len = board.rows * pitch + 1;
    let text = out.spare(len);
    debug_assert!(text.len() >= len + 2 * SIDE + 4, "the last row spills into the slack");
    text[..OPENING].copy_from_slice(b"[[");
    tile::for_each(
        board.rows,
        board.cols,
        #[inline(always)]
        |tile| {
            let packed = tile::transpose(board.tile(simd, tile, 0));
            let ends_row = tile.left_col + tile.cols == board.cols;
            tile.for_each_row(
                #[inline(always)]
                |row| {
                    let line = &mut text[OPENING + row.number * pitch + 2 * tile.left_col..]
                        [..2 * SIDE + 4];
                    (row.cells(&packed) | u16::from_le_bytes(*b"0,"))
                        .to_bytes()
                        .store_slice(&mut line[..2 * SIDE]);
                    if ends_row {
                        line[2 * tile.cols - 1..][..4].copy_from_slice(b"],[0");
                    }
                },
            );
        },
    );
    text[len - 1] = b']';
    out.advance(len);
}
