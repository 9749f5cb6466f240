//! The SIMD encoders, which write a board as JSON straight from its bit planes ([`Planes`]) or from
//! a batch of small boards ([`BitSlicedBatch`]).
//!
//! - Rows of one-digit cells have a fixed stride, so one OR with `0,` writes sixteen cells.
//!   [`push_one_digit`] does that for bit planes, and [`put_bitsliced`] for a batch.
//! - [`push_up_to_fifteen`] writes that same text, and then inserts the tens digits of 10 to 15.
//! - [`push_few_colors`] copies the text of each cell from a table, for up to 15 colours of any
//!   value.
//!
//! A store has a fixed width, so it reaches past the end of a cell or a row. The text that comes
//! next overwrites the excess, and the last of it lands in the buffer's spare bytes.

use candymill_board::tile::{self, SIDE, Tile};
use candymill_board::{BitSlicedBatch, CellValues, Cpu, HOLE, HOLE_NUMBER, Planes, vectorized};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u16x16, u64x2};

use super::put_value;
use crate::buffer::{Buffer, SLACK, SliceWriter};
use crate::json::decode::one_digit::{OPENING, Window};

/// Writes a board whose cells are all below 10, as a list of rows.
#[inline(always)]
pub fn push_one_digit<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    let len = put_one_digit(simd, board, out.spare(one_digit_len(board)));
    out.advance(len);
}

/// Returns the length of a board's text if each cell takes one byte.
#[inline(always)]
fn one_digit_len(board: &Planes) -> usize {
    board.rows * (2 * board.cols + "],".len()) + "[".len()
}

/// Writes a board of four planes with the byte `b'0' + cell` for each cell, and returns the length
/// of its text. `text` must have room for that and [`SLACK`] bytes more.
#[inline(always)]
fn put_one_digit<S: Simd>(simd: S, board: &Planes, text: &mut [u8]) -> usize {
    debug_assert_eq!(board.nibbles, 1);
    if board.is_one_tile() {
        return put_one_digit_tile(
            simd,
            board,
            text.first_chunk_mut().expect("the slack is enough"),
        );
    }
    let pitch = 2 * board.cols + 2;
    let len = one_digit_len(board);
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
    len
}

/// Writes a one-digit board that fits one tile of 16 by 16 cells. The board is first shifted to the
/// top of the tile, so that each row comes from a fixed position.
#[inline(always)]
fn put_one_digit_tile<S: Simd>(simd: S, board: &Planes, window: &mut Window) -> usize {
    let tile = Tile::whole(board.rows, board.cols);
    let packed = tile.top_aligned_rows(board.tile(simd, tile, 0));
    write_small(
        (board.rows, board.cols),
        window,
        #[inline(always)]
        |row| {
            let height = SIDE - 1 - row;
            (packed[height % 4] >> (height & 12) as u32) & 15
        },
    )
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

/// The swizzles that spread sixteen bytes out, to leave a gap before some of the even ones. The
/// index has a bit for each even byte. In a gap, the swizzle holds the digit that belongs there.
static TENS_SWIZZLES: [[u8; 32]; 256] = {
    let mut table = [[b'1'; 32]; 256];
    let mut step = 0;
    while step < 16 * table.len() {
        let (index, byte) = (step / 16, step % 16);
        let gaps = (index % (2 << (byte / 2))).count_ones() as usize;
        table[index][byte + gaps] = byte as u8;
        step += 1;
    }
    table
};

/// Writes a board whose planes hold the values themselves, from 0 to 15, as a list of rows. This
/// takes half the time of copying each cell from a table.
///
/// The board is first written with one byte a cell, which puts every cell at an even offset. One
/// swizzle for each sixteen bytes of that text then inserts the tens digits.
#[inline(always)]
fn push_up_to_fifteen<S: Simd>(simd: S, board: &Planes, out: &mut Buffer) {
    let short_len = one_digit_len(board);
    let max_text = short_len + board.rows * board.cols + SLACK;
    let (text, short) = out.spare(max_text + short_len).split_at_mut(max_text);
    put_one_digit(simd, board, short);
    short[short_len..][..32].fill(0);

    let padded_len = short_len.next_multiple_of(32);
    let mut len = 0;
    for block in short[..padded_len].as_chunks().0 {
        let pairs: u16x16<S> = u8x32::load_array_ref(simd, block).bitcast();
        let has_tens = ((pairs & 0xff) - u16::from(b'0' + 10)).simd_le(5);
        let (low, high) = has_tens.select(pairs - 10, pairs).to_bytes().split();
        let indices = (has_tens.to_bitmask() as u16).to_le_bytes();
        for (units, index) in [low, high].into_iter().zip(indices) {
            let swizzle = u8x32::load_array_ref(simd, &TENS_SWIZZLES[usize::from(index)]);
            let spread = u8x32::block_splat(units).swizzle_dyn_within_blocks(swizzle);
            swizzle.simd_eq(b'1').select(swizzle, spread).store_slice(&mut text[len..][..32]);
            len += 16 + index.count_ones() as usize;
        }
    }
    out.advance(len - (padded_len - short_len));
}

/// Whether a swizzle of bytes is one instruction. With SSE2 it is a scalar loop.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn has_swizzle<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

/// The size of an entry of a [`ColorTable`], which is the text of a separator and a value.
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

/// The output for eight cells. Their text is shorter than 256 bytes, so a byte can be the offset
/// into this.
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
    let stores_values = values.empty == 0 && board.hole_count == 0 && !board.has_palette();
    if stores_values && !is_flat && has_swizzle(simd) {
        return push_up_to_fifteen(simd, board, out);
    }
    let mut table: ColorTable = [0; _];
    let mut lens = [0; 32];
    for number in 0..largest + 1 {
        let value = values.value(board.candy(number));
        lens[number as usize] = add_entries(&mut table, number as usize, value);
    }
    if board.hole_count > 0 {
        let number = HOLE_NUMBER.into();
        lens[number] = add_entries(&mut table, number, values.value(HOLE));
    }
    let lens = u8x32::load_array(simd, lens);
    let longest = usize::from(lens.reduce_max());
    let cells = board.rows * board.cols;
    let max_text = cells * longest + board.rows * "][".len() + size_of::<BlockText>() + ENTRY_LEN;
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
    let blocks = codes[..cells.next_multiple_of(SIDE)].as_chunks().0;
    let len = if longest + "][".len() <= 8 {
        copy_entries::<S, 8>(blocks, &table, lens, text, brackets - 1)
    } else {
        copy_entries::<S, ENTRY_LEN>(blocks, &table, lens, text, brackets - 1)
    };
    text[..brackets].fill(b'[');
    text[len..][..2].copy_from_slice(b"]]");
    out.advance(len + brackets);
}

/// Copies the entry of each code to `text`, from `len` on, and returns the index after the last.
/// `lens` has the length of each colour's first entry. No entry may be longer than `WIDTH`.
///
/// The offsets of eight cells are found before any of them is copied. If each came from the entry
/// before, a CPU that does not let loads pass stores would take twice the time.
#[inline(always)]
fn copy_entries<S: Simd, const WIDTH: usize>(
    blocks: &[[u8; SIDE]],
    table: &ColorTable,
    lens: u8x32<S>,
    text: &mut [u8],
    mut len: usize,
) -> usize {
    let (low, high) = lens.split();
    for block in blocks {
        let codes = u8x16::load_array_ref(lens.token(), block);
        // The break between rows is two bytes longer than a comma.
        let breaks = (codes & STEP as u8) >> (STEP / 2).ilog2();
        let lens = low.concat_swizzle_dyn(high, codes >> (2 * STEP).ilog2()) + breaks;
        for (codes, lens) in block.chunks_exact(8).zip(lens.bitcast::<u64x2<S>>().to_array()) {
            let window: &mut BlockText = text[len..].first_chunk_mut().expect("the text has room");
            // The multiplication gives the prefix sums of the eight bytes.
            let ends = lens.wrapping_mul(0x0101_0101_0101_0101);
            for (&code, at) in codes.iter().zip((ends << 8).to_le_bytes()) {
                let entry = &table[SCALE * usize::from(code)..][..WIDTH];
                window[at.into()..][..WIDTH].copy_from_slice(entry);
            }
            len += (ends >> 56) as usize;
        }
    }
    len
}

/// Fills in the two entries for the colour `number`, and returns the length of the first.
#[inline(always)]
fn add_entries(table: &mut ColorTable, number: usize, value: i32) -> u8 {
    let entries = &mut table[2 * ENTRY_LEN * number..][..2 * ENTRY_LEN];
    let (after_comma, after_row) = entries.split_at_mut(ENTRY_LEN);
    after_row[..3].copy_from_slice(b"],[");
    put_value(value, &mut after_row[3..]);
    after_comma[0] = b',';
    1 + put_value(value, &mut after_comma[1..]) as u8
}
