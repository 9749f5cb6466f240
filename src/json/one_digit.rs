//! Boards of one-digit cells, straight between text and bit planes.
//!
//! With [`row_pattern`], that is about five times as fast as the general decoder and encoder.

use fearless_simd::{prelude::*, u8x32, u16x16};

use super::row_pattern::{self, OPENING, RowPattern, is_between_rows, put_cells};
use crate::buffer::Buffer;
use candymill_board::tile::{self, SIDE, Tile};
use candymill_board::{HOLE_NUMBER, MAX_SIDE, Planes};

/// Decodes the matrix that `text` opens with and gives its length, or declines.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, text: &[u8], board: &mut Planes) -> Option<usize> {
    match row_pattern::stride(text)? {
        2 => decode_strided::<S, 2, false>(simd, text, board),
        _ => decode_strided::<S, 3, false>(simd, text, board),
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
    let width = row_pattern::row_width::<S, STRIDE>(simd, text)?;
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
    if CODED { RowPattern::of_codes(simd, len) } else { RowPattern::of_digits(simd, len) }
}

/// A board of up to sixteen rows, each `width` bytes wide. It is read into the top of a tile and
/// then lowered, so that its rows need not be counted first. With [`encode_tile`], this saves a tenth of
/// a run that cannot use bundles.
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
    let len = row_pattern::read_small(
        &pattern::<S, STRIDE, CODED>(simd, width),
        text.first_chunk()?,
        width,
        #[inline(always)]
        |row, cells| {
            let height = SIDE - 1 - row;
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

/// A board of any size, whose rows are each `width` bytes wide.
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

/// Writes a board whose cells are all below 10.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    debug_assert_eq!(board.nibbles, 1);
    if board.is_one_tile() {
        return encode_tile(simd, board, out);
    }
    let pitch = 2 * board.cols + 2;
    let len = board.rows * pitch + 1;
    let text = out.spare(len);
    tile::for_each_of_many(
        board.rows,
        board.cols,
        #[inline(always)]
        |tile| {
            let text = &mut text[OPENING + 2 * tile.left_col..];
            let ends_row = tile.left_col + tile.cols == board.cols;
            let row_end = 2 * tile.cols.clamp(1, SIDE) - 1;
            tile.unpack(
                board.tile(simd, tile, 0),
                #[inline(always)]
                |row, cells| {
                    let line = &mut text[row * pitch..][..2 * SIDE + 4];
                    put_cells(cells, line);
                    if ends_row {
                        line[row_end..][..4].copy_from_slice(b"],[0");
                    }
                },
            );
        },
    );
    text[..OPENING].copy_from_slice(b"[[");
    text[len - 1] = b']';
    out.advance(len);
}

/// Raises the board to the top of its tile, so that its rows come in a fixed order.
#[inline(always)]
fn encode_tile<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    let tile = Tile::whole(board.rows, board.cols);
    let packed = tile.raised(board.tile(simd, tile, 0));
    let len = row_pattern::write_small(
        (board.rows, board.cols),
        out.window(),
        #[inline(always)]
        |row| {
            let height = SIDE - 1 - row;
            (packed[height % 4] >> (height & 12) as u32) & 15
        },
    );
    out.advance(len);
}
