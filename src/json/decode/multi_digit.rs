//! The SIMD decoder for boards of integers of any length, with any spacing. It fills a [`Grid`].
//!
//! A row is read in windows of 64 bytes. Bit masks of its digits, commas and spaces check the
//! grammar for the whole window at once, and say where each number starts. Digits are then joined
//! by multiplication, in the narrowest lanes that the window's longest number fits.

use candymill_base::json::syntax::skip_space;
use candymill_board::{CellValues, Grid, MAX_CANDY, MAX_SIDE};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, u8x32, u8x64, u16x16, u32x8, u64x4};

/// The number of bytes that are classified at once, one for each bit of a mask.
const WINDOW: usize = 64;
/// The bytes of a window, and enough after them to load any number that starts inside it.
type Window = [u8; WINDOW + 16];

/// Decodes the list of rows at the start of `text`, whose numbers need no converting to cells.
/// Returns the length of its text, or `None` to decline.
#[inline(always)]
pub fn decode_plain<S: Simd>(simd: S, text: &[u8], grid: &mut Grid) -> Option<usize> {
    decode_rows::<S, false>(simd, text, grid)
}

/// Decodes the board at the start of `text`, whose numbers stand for cells as `values` says. It is
/// a flat list if `cols` is given, and otherwise a list of rows. Returns the length of its text, or
/// `None` to decline.
#[inline(always)]
pub fn decode_any<S: Simd>(
    simd: S,
    text: &[u8],
    values: CellValues,
    cols: Option<usize>,
    grid: &mut Grid,
) -> Option<usize> {
    let len = match cols {
        None => decode_rows::<S, true>(simd, text, grid)?,
        Some(cols) => {
            grid.reset(0, cols);
            // A flat list is read as one long row, from just after its `[`.
            let len = decode_row::<S, true>(simd, text, 1, MAX_SIDE * cols, &mut grid.cells)?;
            grid.rows = grid.cells.len() / cols;
            len
        }
    };
    (grid.cells.len() == grid.rows * grid.cols && values.to_cells(&mut grid.cells)).then_some(len)
}

/// Decodes a list of rows and returns the length of its text, or `None` to decline. With `SIGNED`,
/// numbers may be negative, and each cell gets the bits of an `i32`.
#[inline(always)]
fn decode_rows<S: Simd, const SIGNED: bool>(
    simd: S,
    text: &[u8],
    grid: &mut Grid,
) -> Option<usize> {
    if text.first() != Some(&b'[') {
        return None;
    }
    grid.reset(0, 0);
    let mut at = 0;
    loop {
        at = skip_space(text, at + 1);
        if text.get(at) != Some(&b'[') {
            return None;
        }
        at = decode_row::<S, SIGNED>(simd, text, at + 1, MAX_SIDE, &mut grid.cells)?;
        at = skip_space(text, at);
        grid.rows += 1;
        if grid.rows == 1 {
            grid.cols = grid.cells.len();
        }
        if grid.cells.len() != grid.rows * grid.cols || grid.rows > MAX_SIDE {
            return None;
        }
        match text.get(at)? {
            b',' => {}
            b']' => return Some(at + 1),
            _ => return None,
        }
    }
}

/// Appends the cells from `at` to the next closing bracket, and returns the index after that
/// bracket. Declines if they are malformed, or if there are more than `max_len`.
#[inline(always)]
fn decode_row<S: Simd, const SIGNED: bool>(
    simd: S,
    text: &[u8],
    mut at: usize,
    max_len: usize,
    cells: &mut Vec<u32>,
) -> Option<usize> {
    let max_cells = cells.len() + max_len;
    loop {
        let window: &Window = text.get(at..)?.first_chunk()?;
        let bytes = u8x64::from_slice(simd, &window[..WINDOW]);
        let brackets = bytes.simd_eq(b']').to_bitmask();
        let commas = bytes.simd_eq(b',').to_bitmask();
        // Only whole cells are taken: those up to the row's end, or else up to the last comma.
        let last =
            if brackets != 0 { brackets.trailing_zeros() } else { commas.checked_ilog2()? };
        let taken = u64::MAX >> (63 - last);
        let separators = (commas | brackets) & taken;
        let digits = (bytes ^ b'0').simd_le(9).to_bitmask() & taken;
        let starts = digits & !(digits << 1);
        let stops = !digits & (digits << 1);

        let mut signs = if SIGNED { bytes.simd_eq(b'-').to_bitmask() & taken } else { 0 };
        if ((signs << 1) & !starts) != 0 {
            return None;
        }

        // Values and separators must alternate. A negative value starts at its sign.
        let value_starts = (starts ^ (signs << 1)) | signs;
        let after_separators = (separators << 1) | 1;
        let alternates = if (digits | separators | signs) == taken {
            (after_separators & taken) == value_starts
        } else {
            let spaces = (bytes.simd_eq(b' ')
                | bytes.simd_eq(b'\t')
                | bytes.simd_eq(b'\n')
                | bytes.simd_eq(b'\r'))
            .to_bitmask();
            // Adding a bit at the first of some spaces carries it to the byte after them.
            let past_spaces = |bits: u64| bits.wrapping_add(spaces) & !spaces & taken;
            past_spaces(after_separators) == value_starts && past_spaces(stops) == separators
        };
        let leading_zeros = bytes.simd_eq(b'0').to_bitmask() & starts & (digits >> 1);
        if !alternates || leading_zeros != 0 {
            return None;
        }

        let first_cell = cells.len();
        // `twos` and `fives` have a bit wherever that many digits follow in a row.
        let twos = digits & (digits >> 1);
        let fives = twos & (twos >> 2) & (digits >> 4);
        if fives == 0 {
            push_short(simd, window, starts, cells);
        } else if (fives & (fives >> 4)) == 0 {
            push_medium(simd, window, starts, stops, cells);
        } else {
            push_long(window, starts, stops, cells)?;
        }
        while signs != 0 {
            let earlier = (starts & (signs ^ (signs - 1))).count_ones() as usize;
            cells[first_cell + earlier] = cells[first_cell + earlier].wrapping_neg();
            signs &= signs - 1;
        }
        at += last as usize + 1;
        if cells.len() > max_cells {
            return None;
        }
        if brackets != 0 {
            return Some(at);
        }
    }
}

/// Appends numbers of up to four digits, converting eight at a time. `starts` has a bit for the
/// first digit of each. This case speeds parsing up by two fifths.
#[inline(always)]
fn push_short<S: Simd>(simd: S, window: &Window, mut starts: u64, cells: &mut Vec<u32>) {
    let len = cells.len() + starts.count_ones() as usize;
    while starts != 0 {
        let mut texts = [0; 8];
        for text in &mut texts {
            *text = u32::from_le_bytes(bytes_at(window, starts.trailing_zeros() as usize));
            starts &= starts.wrapping_sub(1);
        }
        let digits = u32x8::load_array(simd, texts).to_bytes() ^ b'0';
        // Shift out the bytes after each number, so that its last digit is the top byte.
        let mut after: u32x8<S> =
            digits.simd_le(9).select(u8x32::splat(simd, 0), u8x32::splat(simd, 8)).bitcast();
        after |= after << 8;
        after |= after << 16;
        let aligned: u16x16<S> =
            (digits.bitcast::<u32x8<S>>() << ((after * 0x0101_0101) >> 24)).bitcast();
        cells.extend_from_slice(join_digits(aligned).as_slice());
    }
    cells.truncate(len);
}

/// Appends numbers of up to eight digits, converting four at a time. `starts` has a bit for the
/// first digit of each, and `stops` for the byte after its last. This case speeds parsing up by a
/// third.
#[inline(always)]
fn push_medium<S: Simd>(
    simd: S,
    window: &Window,
    mut starts: u64,
    mut stops: u64,
    cells: &mut Vec<u32>,
) {
    let len = cells.len() + starts.count_ones() as usize;
    while starts != 0 {
        let mut texts = [0; 4];
        for text in &mut texts {
            let start = starts.trailing_zeros();
            let stop = stops.trailing_zeros();
            *text = u64::from_le_bytes(bytes_at(window, start as usize))
                .wrapping_shl(start.wrapping_sub(stop).wrapping_mul(8));
            starts &= starts.wrapping_sub(1);
            stops &= stops.wrapping_sub(1);
        }
        let fours = join_digits(u64x4::load_array(simd, texts).bitcast::<u16x16<S>>() & 0x0f0f);
        let (left, right) = fours.split();
        let (high, low) = left.deinterleave(right);
        cells.extend_from_slice((high * 10_000 + low).as_slice());
    }
    cells.truncate(len);
}

/// Returns the number that each four digits stand for: the bytes 1, 2, 3, 4 become 1234.
#[inline(always)]
fn join_digits<S: Simd>(digits: u16x16<S>) -> u32x8<S> {
    let twos: i16x16<S> = ((digits * ((10 << 8) | 1)) >> 8).bitcast();
    let weights: i16x16<S> = u32x8::splat(digits.token(), (1 << 16) | 100).bitcast();
    twos.pairwise_dot_product(weights).bitcast()
}

/// Appends numbers of any length, one at a time. Declines if one is larger than [`MAX_CANDY`].
#[inline(always)]
fn push_long(window: &Window, mut starts: u64, mut stops: u64, cells: &mut Vec<u32>) -> Option<()> {
    while starts != 0 {
        let start = starts.trailing_zeros() as usize;
        let stop = stops.trailing_zeros() as usize;
        starts &= starts - 1;
        stops &= stops.wrapping_sub(1);
        let value = match stop - start {
            len @ ..=8 => up_to_eight_digits(window, start, len),
            len @ ..=10 => {
                up_to_eight_digits(window, start, len - 8) * 100_000_000
                    + up_to_eight_digits(window, stop - 8, 8)
            }
            _ => return None,
        };
        cells.push(u32::try_from(value).ok().filter(|&cell| cell <= MAX_CANDY)?);
    }
    Some(())
}

/// Returns the number in the `len` digits at `start`, where `len` is 1 to 8. Each multiplication
/// joins neighbouring groups of digits: ones, then twos, then fours.
#[inline(always)]
fn up_to_eight_digits(window: &Window, start: usize, len: usize) -> u64 {
    let text = u64::from_le_bytes(bytes_at(window, start));
    let ones = (text << (64 - 8 * len)) & 0x0f0f_0f0f_0f0f_0f0f;
    let twos = (ones.wrapping_mul((10 << 8) | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul((100 << 16) | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul((10_000 << 32) | 1) >> 32
}

#[inline(always)]
fn bytes_at<const N: usize>(window: &Window, at: usize) -> [u8; N] {
    debug_assert!(at <= WINDOW, "numbers start inside the window, and spare lanes at its end");
    let mut bytes = [0; N];
    bytes.copy_from_slice(&window[at..at + N]);
    bytes
}
