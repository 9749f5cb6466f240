//! Boards of one-digit cells, straight between text and bit planes.
//!
//! Such rows have a fixed stride, so one XOR against the expected pattern both checks and
//! decodes sixteen cells, and one OR writes them. Loads and stores take a whole tile's width, so
//! they reach past a row's end: the decoder masks that off, and the encoder overwrites it.
//! That is about five times as fast as the general decoder and encoder.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x8, u16x16};

use super::two_digit::{FIRST_CODE, LARGEST_CELL};
use crate::board::tile::{self, Row, SIDE, Tile};
use crate::board::{HOLE_NUMBER, MAX_SIDE, Planes};
use crate::buffer::Buffer;

/// The two brackets before the first cell.
const OPENING: usize = 2;

/// The text of a small board lies within so many bytes. Offsets are taken modulo this, which changes
/// none but spares their bounds checks.
const REACH: usize = 1024;
type Window = [u8; REACH + 64];

/// Decodes the matrix that `text` opens with and gives its length, or declines.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, text: &[u8], board: &mut Planes) -> Option<usize> {
    match text.first_chunk()? {
        [b'[', b'[', _, b',', b' ', _] | [b'[', b'[', _, b']', b',', b' '] => {
            decode_strided::<S, 3, false>(simd, text, board)
        }
        [b'[', b'[', _, b',' | b']', _, _] => decode_strided::<S, 2, false>(simd, text, board),
        _ => None,
    }
}

/// The same for the codes that [`squeeze`](super::two_digit::squeeze) makes.
#[inline(always)]
pub fn decode_codes<S: Simd>(simd: S, codes: &[u8], board: &mut Planes) -> Option<usize> {
    if codes.starts_with(b"[[") { decode_strided::<S, 2, true>(simd, codes, board) } else { None }
}

/// `STRIDE` is 2 for `1,2` and 3 for `1, 2`. With `CODED`, cells are codes in place of digits.
#[inline(always)]
fn decode_strided<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    text: &[u8],
    board: &mut Planes,
) -> Option<usize> {
    let window: &Window = text.first_chunk()?;
    let width = match u8x32::from_slice(simd, &window[OPENING..][..32]).simd_eq(b']').to_bitmask() {
        0 => memchr::memchr(b']', &text[OPENING..])?,
        brackets => brackets.trailing_zeros() as usize,
    };
    if width % STRIDE != 1 {
        return None;
    }
    if width < SIDE * STRIDE
        && let Some(len) = decode_tile::<S, STRIDE, CODED>(simd, window, width, board)
    {
        return Some(len);
    }
    decode_tiles::<S, STRIDE, CODED>(simd, text, width, board)
}

#[inline(always)]
fn is_between_rows<const STRIDE: usize>(text: &[u8; 4]) -> bool {
    let (between_rows, spare_bits) = if STRIDE == 2 { (*b"],[?", 8) } else { (*b"], [", 0) };
    (u32::from_le_bytes(*text) << spare_bits) == (u32::from_le_bytes(between_rows) << spare_bits)
}

/// A board of up to sixteen rows, each `width` bytes wide. It is read into the top of a tile and
/// then lowered, so that its rows need not be counted first.
#[inline(always)]
fn decode_tile<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    window: &Window,
    width: usize,
    board: &mut Planes,
) -> Option<usize> {
    let pattern = RowPattern::<S, STRIDE>::new::<CODED>(simd, width, HOLE_NUMBER);
    let none = u16x16::splat(simd, 0);
    let mut packed = [none; 4];
    let mut holes = none;
    let mut wrong = u8x32::splat(simd, 0);
    let mut start = OPENING;
    let mut end = 0;
    let mut spare_rows = 0;
    tile::while_descending(
        #[inline(always)]
        |height| {
            let cells = pattern.read(&window[start % REACH..][..SIDE * STRIDE], &mut wrong);
            packed[height % 4] |= (cells & 15) << (height & 12) as u32;
            if CODED {
                holes |= ((cells >> HOLE_NUMBER.ilog2()) & 1) << height as u32;
            }
            end = start + width;
            spare_rows = height as u32;
            start = end + STRIDE + 1;
            window[end % REACH..].first_chunk().is_some_and(is_between_rows::<STRIDE>)
        },
    );
    if !window[end % REACH..].starts_with(b"]]") || wrong.simd_eq(0).any_false() {
        return None;
    }
    let tile = Tile::whole(SIDE - spare_rows as usize, width.div_ceil(STRIDE));
    let on_board = tile.lanes_on_board(simd);
    let mut planes = tile::transpose(packed);
    for plane in &mut planes {
        *plane = on_board.select(*plane >> spare_rows, none);
    }
    board.reshape(tile.rows, tile.cols, 1);
    board.set_tile(simd, tile, 0, planes);
    if CODED {
        board.set_holes(on_board.select(holes >> spare_rows, none));
    }
    Some(end + "]]".len())
}

/// A board of any size, whose rows are each `width` bytes wide. It may have no holes.
#[inline(always)]
fn decode_tiles<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    text: &[u8],
    width: usize,
    board: &mut Planes,
) -> Option<usize> {
    let cols = width.div_ceil(STRIDE);
    let pitch = width + STRIDE + 1;
    let mut rows = 1;
    let mut rest = &text[OPENING + width..];
    while is_between_rows::<STRIDE>(rest.first_chunk()?) {
        rows += 1;
        rest = rest.get(pitch..)?;
    }
    // Taking a tile's worth of text here also shows that no load below runs out of it.
    if !rest.get(..SIDE * STRIDE)?.starts_with(b"]]") || rows.max(cols) > MAX_SIDE {
        return None;
    }

    board.reshape(rows, cols, 1);
    let mut wrong = u8x32::splat(simd, 0);
    tile::for_each_of_many(
        rows,
        cols,
        #[inline(always)]
        |tile| {
            let offset = tile.left_col * STRIDE;
            let pattern = RowPattern::<S, STRIDE>::new::<CODED>(simd, width - offset, LARGEST_CELL);
            let planes = tile.pack(
                simd,
                #[inline(always)]
                |row| {
                    let start = OPENING + row * pitch + offset;
                    pattern.read(&text[start..][..SIDE * STRIDE], &mut wrong) & 15
                },
            );
            board.set_tile(simd, tile, 0, planes);
        },
    );
    wrong.simd_eq(0).all_true().then_some(text.len() - rest.len() + "]]".len())
}

/// What the text of sixteen cells must look like.
///
/// Compact text is one vector. Spaced text takes two, loaded so that each 128-bit half has the
/// text of the eight cells that belong there: swizzles cannot cross halves.
struct RowPattern<S: Simd, const STRIDE: usize> {
    /// Each byte, if all cells were 0.
    expected: [u8x32<S>; 2],
    /// The most that XOR with `expected` may leave: the largest cell, or anything past the row's end.
    tolerance: [u8x32<S>; 2],
}

impl<S: Simd, const STRIDE: usize> RowPattern<S, STRIDE> {
    /// Where the halves of each vector start in the text.
    const HALVES: [[usize; 2]; 2] = if STRIDE == 2 { [[0, 16]; 2] } else { [[0, 24], [8, 32]] };

    /// Where each byte of the vectors is in the text.
    const OFFSETS: [[u8; 32]; 2] = {
        let mut offsets = [[0; 32]; 2];
        let mut byte = 0;
        while byte < 64 {
            offsets[byte / 32][byte % 32] =
                (Self::HALVES[byte / 32][byte / 16 % 2] + byte % 16) as u8;
            byte += 1;
        }
        offsets
    };

    /// For each byte of the vectors, the entry of `cycle` for its place within a cell's text.
    const fn repeating(cycle: [u8; 3]) -> [[u8; 32]; 2] {
        let mut bytes = Self::OFFSETS;
        let mut byte = 0;
        while byte < 64 {
            bytes[byte / 32][byte % 32] = cycle[bytes[byte / 32][byte % 32] as usize % STRIDE];
            byte += 1;
        }
        bytes
    }

    /// Takes the bytes that are left of the row and, for `CODED` text, the largest cell to accept.
    #[inline(always)]
    fn new<const CODED: bool>(simd: S, len: usize, largest_coded: u8) -> Self {
        let zero = if CODED { FIRST_CODE } else { b'0' };
        let largest = if CODED { largest_coded } else { 9 };
        let anything = u8x32::splat(simd, u8::MAX);
        let mut pattern = Self { expected: [anything; 2], tolerance: [anything; 2] };
        for vector in 0..2 {
            let in_row = u8x32::load_array(simd, Self::OFFSETS[vector])
                .simd_lt(len.min(SIDE * STRIDE) as u8);
            let at_cells =
                u8x32::load_array(simd, const { Self::repeating([u8::MAX, 0, 0]) }[vector]);
            let separators = u8x32::load_array(simd, const { Self::repeating(*b"\0, ") }[vector]);
            pattern.expected[vector] = (at_cells & zero) | separators;
            pattern.tolerance[vector] = in_row.select(at_cells & largest, anything);
        }
        pattern
    }

    /// Gives the cells of `text` in the low byte of each lane, and sets bits in `wrong` if it does not fit the pattern.
    #[inline(always)]
    fn read(&self, text: &[u8], wrong: &mut u8x32<S>) -> u16x16<S> {
        let simd = wrong.token();
        if STRIDE == 2 {
            let cells = u8x32::from_slice(simd, text) ^ self.expected[0];
            *wrong |= cells.saturating_sub(self.tolerance[0]);
            return cells.bitcast();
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
        in_first_vector.select(cells[0], cells[1])
    }
}

/// Writes a board whose cells are all below 10.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    debug_assert_eq!(board.nibbles, 1);
    let pitch = 2 * board.cols + 2;
    let len = board.rows * pitch + 1;
    let text = out.spare(len);
    if board.is_one_tile()
        && let Some(window) = text.first_chunk_mut()
    {
        encode_tile(simd, board, window);
    } else {
        tile::for_each_of_many(
            board.rows,
            board.cols,
            #[inline(always)]
            |tile| {
                let packed = tile::transpose(board.tile(simd, tile, 0));
                let ends_row = tile.left_col + tile.cols == board.cols;
                tile.for_each_row(
                    #[inline(always)]
                    |row| {
                        let start = OPENING + row.number * pitch + 2 * tile.left_col;
                        let line = &mut text[start..][..2 * SIDE + 4];
                        put_cells(row.cells(&packed), line);
                        if ends_row {
                            line[2 * tile.cols - 1..][..4].copy_from_slice(b"],[0");
                        }
                    },
                );
            },
        );
    }
    text[..OPENING].copy_from_slice(b"[[");
    text[len - 1] = b']';
    out.advance(len);
}

/// Raises the board to the top of its tile, so that its rows come in a fixed order.
#[inline(always)]
fn encode_tile<S: Simd>(simd: S, board: &Planes, window: &mut Window) {
    let spare_rows = SIDE - board.rows;
    let mut planes = board.tile(simd, Tile::whole(board.rows, board.cols), 0);
    for plane in &mut planes {
        *plane <<= spare_rows as u32;
    }
    let packed = tile::transpose(planes);
    let mut start = OPENING;
    tile::while_descending(
        #[inline(always)]
        |height| {
            put_cells(Row { number: 0, height }.cells(&packed), &mut window[start % REACH..]);
            let end = start + 2 * board.cols - 1;
            window[end % REACH..][..4].copy_from_slice(b"],[0");
            start = end + "],[".len();
            height > spare_rows
        },
    );
}

/// Writes sixteen cells, each with a comma.
#[inline(always)]
fn put_cells<S: Simd>(cells: u16x16<S>, text: &mut [u8]) {
    (cells | u16::from_le_bytes(*b"0,")).to_bytes().store_slice(&mut text[..2 * SIDE]);
}
