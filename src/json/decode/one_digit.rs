//! The SIMD decoder for boards of one-digit cells, which goes straight from text to bit planes
//! ([`Planes`]) or to a batch of small boards ([`BitSlicedBatch`]).
//!
//! Rows of one-digit cells have a fixed stride, so one XOR against the expected text, a
//! [`RowPattern`], both checks and decodes sixteen cells. Together with the matching encoder, this
//! decoder is about five times as fast as the general decoder and encoder.
//!
//! A load takes the width of a *tile*, sixteen cells, so it reaches past the end of a row. The
//! pattern tolerates any bytes there, and the decoder masks those lanes off.

use candymill_board::tile::{self, SIDE, Tile};
use candymill_board::{BitSlicedBatch, HOLE_NUMBER, MAX_SIDE, Planes, SmallBoard, Solver};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u16x8, u16x16};

use super::normalize::FIRST_CODE;

/// The largest cell that is written with one digit.
pub const MAX_DIGIT: u32 = 9;

/// The length of the `[[` before a board's first cell.
pub const OPENING: usize = 2;

/// A span of bytes that holds the text of any one-digit board of up to 16 by 16 cells, along with
/// all that its loads and stores reach.
pub type Window = [u8; 1024];

/// Decodes the matrix of one-digit cells at the start of `text` into `board`. Returns the length of
/// its text, or `None` to decline.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, text: &[u8], board: &mut Planes) -> Option<usize> {
    match stride(text)? {
        2 => decode_strided::<S, 2, false>(simd, text, board),
        _ => decode_strided::<S, 3, false>(simd, text, board),
    }
}

/// Decodes the output of [`to_codes`](super::normalize::to_codes) into `board`. Returns the length
/// of the matrix in `codes`, or `None` to decline.
#[inline(always)]
pub fn decode_codes<S: Simd>(simd: S, codes: &[u8], board: &mut Planes) -> Option<usize> {
    if codes.starts_with(b"[[") { decode_strided::<S, 2, true>(simd, codes, board) } else { None }
}

/// Decodes a matrix whose cells are `STRIDE` bytes apart, which is 2 for `1,2` and 3 for `1, 2`.
/// With `CODED`, each cell is a one-byte [code](super::normalize::to_codes) instead of a digit.
#[inline(always)]
fn decode_strided<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    text: &[u8],
    board: &mut Planes,
) -> Option<usize> {
    let width = row_width::<S, STRIDE>(simd, text)?;
    if let Some(len) = decode_tile::<S, STRIDE, CODED>(simd, text, width, board) {
        return Some(len);
    }
    decode_tiles::<S, STRIDE, CODED>(simd, text, width, board)
}

#[inline(always)]
fn pattern<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    len: usize,
) -> RowPattern<S, STRIDE> {
    if CODED { RowPattern::for_codes(simd, len) } else { RowPattern::for_digits(simd, len) }
}

/// Decodes a board that fits one tile, and whose rows are each `width` bytes wide.
///
/// The board is read into the top of the tile and then shifted down, so that its rows need not be
/// counted first. Together with the encoder's case for one tile, this saves a tenth of a command's
/// time where batches cannot be used.
#[inline(always)]
fn decode_tile<S: Simd, const STRIDE: usize, const CODED: bool>(
    simd: S,
    text: &[u8],
    width: usize,
    board: &mut Planes,
) -> Option<usize> {
    let none = u16x16::splat(simd, 0);
    let mut packed = [none; 4];
    let mut holes = none;
    let mut spare_rows = 0;
    let len = read_small(
        &pattern::<S, STRIDE, CODED>(simd, width),
        text.first_chunk()?,
        width,
        #[inline(always)]
        |row, cells| {
            let height = SIDE - 1 - row;
            // This is the packed form of `tile`: nibble `height / 4` of vector `height % 4`.
            packed[height % 4] |= (cells & 15) << (height & 12) as u32;
            if CODED {
                holes |= ((cells >> HOLE_NUMBER.ilog2()) & 1) << height as u32;
            }
            spare_rows = height as u32;
        },
    )?;
    let tile = Tile::whole(SIDE - spare_rows as usize, width.div_ceil(STRIDE));
    let on_board = tile.lanes_on_board(simd);
    let mut planes = tile::transpose(packed);
    for plane in &mut planes {
        *plane = on_board.select(*plane >> spare_rows, none);
    }
    board.reshape(tile.rows, tile.cols, 1);
    board.set_tile(simd, tile, 0, planes);
    if CODED {
        board.add_holes(tile, on_board.select(holes >> spare_rows, none));
    }
    Some(len)
}

/// Decodes a board of any size, a tile at a time. Its rows are each `width` bytes wide.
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
    // Taking a tile's worth of text here also proves that no load below runs past the end.
    if !rest.get(..SIDE * STRIDE)?.starts_with(b"]]") || rows.max(cols) > MAX_SIDE {
        return None;
    }

    board.reshape(rows, cols, 1);
    let mut wrong = u8x32::splat(simd, 0);
    tile::for_each_looped(
        rows,
        cols,
        #[inline(always)]
        |tile| {
            let offset = tile.left_col * STRIDE;
            let pattern = pattern::<S, STRIDE, CODED>(simd, width - offset);
            let mut holes = u16x16::splat(simd, 0);
            let planes = tile.pack(
                simd,
                #[inline(always)]
                |row| {
                    let start = OPENING + row * pitch + offset;
                    let cells = pattern.read(&text[start..][..SIDE * STRIDE], &mut wrong);
                    holes = (holes << 1) | ((cells >> HOLE_NUMBER.ilog2()) & 1);
                    cells & 15
                },
            );
            board.set_tile(simd, tile, 0, planes);
            if CODED {
                board.add_holes(
                    tile,
                    tile.lanes_on_board(simd).select(holes, u16x16::splat(simd, 0)),
                );
            }
        },
    );
    wrong.simd_eq(0).all_true().then_some(text.len() - rest.len() + "]]".len())
}

/// Whether [`into_bitsliced`] is likely to accept `text`, whose board has already been decoded into
/// `solver`.
#[inline(always)]
pub fn suits_bitsliced(text: &[u8], solver: &Solver) -> bool {
    let Some((_, planes)) = solver.planes(MAX_DIGIT) else { return false };
    planes.fits_batch() && stride(text).is_some()
}

/// Adds the small matrix of one-digit cells at the start of `text` to a bit-sliced batch, which
/// must not be full. Returns the length of its text, or `None` to decline.
#[inline(always)]
pub fn into_bitsliced<S: Simd>(simd: S, text: &[u8], batch: &mut BitSlicedBatch) -> Option<usize> {
    match stride(text)? {
        2 => into_bitsliced_strided::<S, 2>(simd, text, batch),
        _ => into_bitsliced_strided::<S, 3>(simd, text, batch),
    }
}

#[inline(always)]
fn into_bitsliced_strided<S: Simd, const STRIDE: usize>(
    simd: S,
    text: &[u8],
    batch: &mut BitSlicedBatch,
) -> Option<usize> {
    let width = row_width::<S, STRIDE>(simd, text)?;
    let pattern = RowPattern::<S, STRIDE>::for_digits(simd, width);
    let mut board = SmallBoard::new(simd, width.div_ceil(STRIDE));
    let lanes = tile::lane_numbers(simd).simd_lt(board.cols as u16);
    let on_board = lanes.select(u16x16::splat(simd, 15), u16x16::splat(simd, 0));
    let len = read_small(
        &pattern,
        text.first_chunk()?,
        width,
        #[inline(always)]
        |_, cells| board.push_row(cells & on_board),
    )?;
    batch.push(&board);
    Some(len)
}

/// Returns the distance in bytes from cell to cell of the matrix at the start of `text`: 2 for
/// `1,2` and 3 for `1, 2`. Returns `None` if its first cell is not one byte long.
#[inline(always)]
fn stride(text: &[u8]) -> Option<usize> {
    match text.first_chunk()? {
        [b'[', b'[', _, b',', b' ', _] | [b'[', b'[', _, b']', b',', b' '] => Some(3),
        [b'[', b'[', _, b',' | b']', _, _] => Some(2),
        _ => None,
    }
}

/// Returns the number of bytes between the first row's brackets, or `None` if that is not a whole
/// number of cells.
#[inline(always)]
fn row_width<S: Simd, const STRIDE: usize>(simd: S, text: &[u8]) -> Option<usize> {
    let row = text.get(OPENING..)?;
    let width = match u8x32::from_slice(simd, row.get(..32)?).simd_eq(b']').to_bitmask() {
        0 => memchr::memchr(b']', row)?,
        brackets => brackets.trailing_zeros() as usize,
    };
    (width % STRIDE == 1).then_some(width)
}

/// Whether `text` starts with the end of one row and the start of the next: `],[` or `], [`.
#[inline(always)]
fn is_between_rows<const STRIDE: usize>(text: &[u8; 4]) -> bool {
    // Compact text has only three bytes here, so the shift drops the fourth.
    let (between_rows, spare_bits) = if STRIDE == 2 { (*b"],[?", 8) } else { (*b"], [", 0) };
    (u32::from_le_bytes(*text) << spare_bits) == (u32::from_le_bytes(between_rows) << spare_bits)
}

/// Reads a board of up to 16 by 16 cells, whose rows are each `width` bytes wide. Returns the
/// length of its text, or `None` to decline.
///
/// `visit` is called with each row's index and what [`RowPattern::read`] returns for it, even if
/// the board is declined in the end.
#[inline(always)]
fn read_small<S: Simd, const STRIDE: usize>(
    pattern: &RowPattern<S, STRIDE>,
    window: &Window,
    width: usize,
    mut visit: impl FnMut(usize, u16x16<S>),
) -> Option<usize> {
    // This check also proves that every row lies in the window, which removes the bounds checks.
    if width >= SIDE * STRIDE {
        return None;
    }
    let pitch = width + STRIDE + 1;
    let mut wrong = u8x32::splat(pattern.expected[0].token(), 0);
    let mut end = 0;
    tile::unrolled_while(
        #[inline(always)]
        |row| {
            let start = OPENING + row * pitch;
            visit(row, pattern.read(&window[start..][..SIDE * STRIDE], &mut wrong));
            end = start + width;
            window[end..].first_chunk().is_some_and(is_between_rows::<STRIDE>)
        },
    );
    let is_board = window[end..].starts_with(b"]]") && wrong.simd_eq(0).all_true();
    is_board.then_some(end + "]]".len())
}

/// The text that sixteen one-digit cells must have, with their separators.
///
/// Compact text (`1,2`) fits one vector. Spaced text (`1, 2`) takes two, which are loaded so that
/// each 128-bit half has the text of the eight cells that belong there, because swizzles cannot
/// cross halves.
struct RowPattern<S: Simd, const STRIDE: usize> {
    /// The bytes that the text would have if all cells were 0.
    expected: [u8x32<S>; 2],
    /// The most that XOR with `expected` may leave in each byte: the largest cell at a cell, 0 at a
    /// separator, and anything past the row's end.
    tolerance: [u8x32<S>; 2],
}

impl<S: Simd, const STRIDE: usize> RowPattern<S, STRIDE> {
    /// The offset in the text of each half of the two vectors.
    const HALVES: [[usize; 2]; 2] = if STRIDE == 2 { [[0, 16]; 2] } else { [[0, 24], [8, 32]] };

    /// The offset in the text of each byte of the two vectors.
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

    /// Returns two vectors in which each byte is the entry of `cycle` for its role in the text: a
    /// cell, a comma or a space.
    const fn repeating(cycle: [u8; 3]) -> [[u8; 32]; 2] {
        let mut bytes = Self::OFFSETS;
        let mut byte = 0;
        while byte < 64 {
            bytes[byte / 32][byte % 32] = cycle[bytes[byte / 32][byte % 32] as usize % STRIDE];
            byte += 1;
        }
        bytes
    }

    #[inline(always)]
    fn for_digits(simd: S, len: usize) -> Self {
        Self::new(simd, len, b'0', MAX_DIGIT as u8)
    }

    #[inline(always)]
    fn for_codes(simd: S, len: usize) -> Self {
        Self::new(simd, len, FIRST_CODE, HOLE_NUMBER)
    }

    /// Returns the pattern for cells from 0 to `largest`, where 0 is written as the byte `zero`, in
    /// a row that has `len` bytes left.
    #[inline(always)]
    fn new(simd: S, len: usize, zero: u8, largest: u8) -> Self {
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

    /// Returns the sixteen cells of `text`, each in the low byte of a lane. Sets bits in `wrong` if
    /// the text does not fit the pattern.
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
