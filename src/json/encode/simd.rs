//! The SIMD encoders, which write a board as JSON straight from its bit planes ([`Planes`]) or from
//! a batch of small boards ([`BitSlicedBatch`]).
//!
//! - Rows of one-digit cells have a fixed stride, so one OR with `0,` writes sixteen cells.
//!   [`push_one_digit`] does that for bit planes, and [`put_bitsliced`] for a batch.
//! - [`push_few_colors`] copies the text of each cell from a table, for up to 15 colours of any
//!   value.
//!
//! A store has a fixed width, so it reaches past the end of a cell or a row. The text that comes
//! next overwrites the excess, and the last of it lands in the buffer's spare bytes.

use candymill_board::tile::{self, SIDE, Tile};
use candymill_board::{BitSlicedBatch, CellValues, Cpu, HOLE, HOLE_NUMBER, Planes, vectorized};
use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use super::format_value;
use crate::buffer::{Buffer, SliceWriter};
use crate::json::decode::one_digit::{OPENING, Window};

/// Writes a board whose cells are all below 10, as a list of rows.
#[inline(always)]
pub fn push_one_digit<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    debug_assert_eq!(board.nibbles, 1);
    if board.is_one_tile() {
        return push_one_digit_tile(simd, board, out);
    }
    let pitch = 2 * board.cols + 2;
    let len = board.rows * pitch + 1;
    let text = out.spare(len);
    tile::for_each_looped(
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
                        // Four bytes are one store. The next row overwrites the `0`.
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

/// Writes a one-digit board that fits one tile of 16 by 16 cells. The board is first shifted to the
/// top of the tile, so that each row comes from a fixed position.
#[inline(always)]
fn push_one_digit_tile<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    let tile = Tile::whole(board.rows, board.cols);
    let packed = tile.top_aligned_rows(board.tile(simd, tile, 0));
    let len = write_small(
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

/// Writes the board at `index` of a bit-sliced batch whose cells are all below 10. Returns `None`
/// if the writer has too little room.
#[inline(always)]
pub fn put_bitsliced<S: Simd>(
    simd: S,
    batch: &BitSlicedBatch,
    index: usize,
    writer: &mut SliceWriter<'_>,
) -> Option<()> {
    let board = batch.board(simd, index);
    let len = write_small(
        (board.rows, board.cols),
        writer.window()?,
        #[inline(always)]
        |row| board.row(row),
    );
    writer.advance(len);
    Some(())
}

/// Appends the board at `index` of a bit-sliced batch whose cells are all below 10. Unlike
/// [`put_bitsliced`], it does its own SIMD dispatch, so it is for use outside a tight loop.
#[inline(never)]
pub fn push_bitsliced(cpu: Cpu, batch: &BitSlicedBatch, index: usize, out: &mut Buffer) {
    let mut writer = out.writer(0);
    vectorized!(cpu, simd => put_bitsliced(simd, batch, index, &mut writer))
        .expect("the slack is enough");
    let len = writer.len();
    out.advance(len - out.len());
}

/// Returns the length of the longest text that [`put_bitsliced`] writes for a board of this batch.
pub fn max_bitsliced_len(batch: &BitSlicedBatch) -> usize {
    let (rows, cols) = batch.largest_size();
    rows * (2 * cols + "],".len()) + "[".len()
}

/// Writes a board of up to 16 by 16 cells, all below 10, and returns the length of its text.
#[inline(always)]
fn write_small<S: Simd>(
    (rows, cols): (usize, usize),
    window: &mut Window,
    cells_of_row: impl Fn(usize) -> u16x16<S>,
) -> usize {
    // The clamp changes nothing, but lets the compiler remove the bounds checks.
    let pitch = 2 * cols.clamp(1, SIDE) + 2;
    window[..OPENING].copy_from_slice(b"[[");
    tile::unrolled_while(
        #[inline(always)]
        |row| {
            let start = OPENING + row * pitch;
            put_cells(cells_of_row(row), &mut window[start..]);
            window[start + pitch - "],[".len()..][..4].copy_from_slice(b"],[0");
            row + 1 < rows
        },
    );
    let len = rows * pitch + 1;
    window[len - 1] = b']';
    len
}

/// Writes sixteen cells below 10, each with a comma after it.
#[inline(always)]
fn put_cells<S: Simd>(cells: u16x16<S>, text: &mut [u8]) {
    (cells | u16::from_le_bytes(*b"0,")).to_bytes().store_slice(&mut text[..2 * SIDE]);
}

/// The size of an entry of a [`ColorTable`]. An entry is some text, with its length in the last
/// byte.
const ENTRY_LEN: usize = 16;

/// The factor from a cell's one-byte *code* to the offset of its entry in a [`ColorTable`]. A CPU's
/// addressing modes multiply by 4 for free.
const SCALE: usize = 4;

/// The difference between the codes of neighbouring entries. Each colour has two entries: one for
/// after a comma, and one for after the break between rows.
const STEP: usize = ENTRY_LEN / SCALE;

/// The code of an entry without text, which pads the last block of cells.
const PADDING_CODE: u8 = 2 * STEP as u8 * (HOLE_NUMBER + 1);

/// The text of each colour. It is long enough for any byte to lead to an entry, which removes the
/// bounds checks.
type ColorTable = [u8; SCALE * 256 + ENTRY_LEN];

/// The output for a block of sixteen cells. Their text is shorter than 256 bytes, so a byte can be
/// the offset into this.
type BlockText = [u8; 256 + ENTRY_LEN];

/// Writes a board of up to 15 colours, whatever their values, from a table of their text. `board`
/// must have four planes, which store no number over `largest`.
///
/// The planes are turned into a one-byte code for each cell, which locates its entry in the table.
/// A cell then takes one load and one store, with no branch. The first cell of a row uses an entry
/// of its own, which also closes the row before.
#[inline(always)]
pub fn push_few_colors<S: Simd>(
    simd: S,
    board: &Planes,
    largest: u32,
    values: CellValues,
    is_flat: bool,
    out: &mut Buffer,
) {
    let mut table: ColorTable = [0; _];
    let mut longest = 0;
    for number in 0..=largest {
        let value = values.value(board.candy(number));
        longest = longest.max(add_entries(&mut table, number as usize, value));
    }
    if board.hole_count > 0 {
        longest = longest.max(add_entries(&mut table, HOLE_NUMBER.into(), values.value(HOLE)));
    }
    let cells = board.rows * board.cols;
    let max_text = cells * (longest + ",".len())
        + board.rows * "][".len()
        + size_of::<BlockText>()
        + ENTRY_LEN;
    let (text, codes) = out.spare(max_text + cells).split_at_mut(max_text);

    let row_start = tile::lane_numbers(simd)
        .simd_eq(0)
        .select(u16x16::splat(simd, STEP as u16), u16x16::splat(simd, 0));
    board.store_numbers(
        simd,
        codes,
        #[inline(always)]
        |tile, numbers| {
            let codes = numbers << (2 * STEP).ilog2();
            if tile.left_col == 0 && !is_flat { codes | row_start } else { codes }
        },
    );
    // No row ends before the first cell, so it takes the entry with a plain comma.
    codes[0] &= !(STEP as u8);
    codes[cells..][..SIDE].fill(PADDING_CODE);

    // The first cell's comma becomes the last of the opening brackets.
    let brackets = if is_flat { 1 } else { 2 };
    let mut len = brackets - 1;
    for block in codes[..cells.next_multiple_of(SIDE)].as_chunks::<SIDE>().0 {
        let window: &mut BlockText = text[len..].first_chunk_mut().expect("the text has room");
        let mut at = 0u8;
        for &code in block {
            let entry = &table[SCALE * usize::from(code)..][..ENTRY_LEN];
            window[at.into()..][..ENTRY_LEN].copy_from_slice(entry);
            at += entry[ENTRY_LEN - 1];
        }
        len += usize::from(at);
    }
    text[..brackets].fill(b'[');
    text[len..][..2].copy_from_slice(b"]]");
    out.advance(len + brackets);
}

/// Fills in the two entries for the colour `number`, and returns the length of the text of its
/// `value`.
#[inline(always)]
fn add_entries(table: &mut ColorTable, number: usize, value: i32) -> usize {
    let (text, len) = format_value(value);
    let after_comma = u128::from(b',') | (text << 8) | ((len as u128 + 1) << 120);
    let row_break = u128::from(u32::from_le_bytes(*b"],[\0"));
    let after_row = row_break | (text << 24) | ((len as u128 + 3) << 120);
    let entries = &mut table[2 * ENTRY_LEN * number..][..2 * ENTRY_LEN];
    entries[..ENTRY_LEN].copy_from_slice(&after_comma.to_le_bytes());
    entries[ENTRY_LEN..].copy_from_slice(&after_row.to_le_bytes());
    len
}
