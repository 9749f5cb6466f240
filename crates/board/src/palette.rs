//! Numbers a board's colours, so that up to 15 of any value take four planes.
//!
//! Sixteen cells at a time are compared with each colour so far. A candy that matches none is a new
//! colour, which is rare after the first few cells. With the two-digit decoder and the table of
//! colours' text, this speeds a run on values above 9 up by about three tenths.

use fearless_simd::{prelude::*, u8x16, u16x16, u32x16};

use super::tile::SIDE;

/// The candy that each four-bit number stands for. 0 stays the empty cell.
#[derive(Clone, Copy)]
pub struct Palette {
    pub candies: [u16; 16],
    /// The highest number in use.
    pub colors: usize,
}

impl Palette {
    /// Leaves a number for each cell in `numbers`, and a tile's width of slack. Declines more than
    /// 15 colours. Only the low 16 bits of a cell count, so a hole is 0.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, cells: &[u32], numbers: &mut Vec<u8>) -> Option<Self> {
        let mut palette = Self { candies: [0; 16], colors: 0 };
        let mut in_every_lane = [u16x16::splat(simd, 0); 16];
        if numbers.len() < cells.len() + 2 * SIDE {
            numbers.resize(cells.len() + 2 * SIDE, 0);
        }
        let (blocks, _) = numbers.as_chunks_mut::<SIDE>();
        for (start, numbers) in (0..cells.len()).step_by(SIDE).zip(blocks) {
            let (left, right) = sixteen_cells(simd, &cells[start..]).split();
            let candies: u16x16<S> = left.narrow(right);
            loop {
                // A mask is -1 in each lane, so this takes one off for every colour after a cell's own.
                let mut found = candies.simd_eq(0);
                let mut count = u16x16::splat(simd, palette.colors as u16);
                for &candy in &in_every_lane[..palette.colors] {
                    count += found.to_vector().bitcast::<u16x16<S>>();
                    found |= candies.simd_eq(candy);
                }
                if found.all_true() {
                    let (left, right) = count.split();
                    let bytes: u8x16<S> = left.narrow(right);
                    bytes.store_array(numbers);
                    break;
                }
                let new = candies[(!found.to_bitmask()).trailing_zeros() as usize];
                in_every_lane[palette.colors] = u16x16::splat(simd, new);
                palette.colors += 1;
                *palette.candies.get_mut(palette.colors)? = new;
            }
        }
        Some(palette)
    }
}

/// The first sixteen of `cells`, with zeros for any that are missing.
#[inline(always)]
pub fn sixteen_cells<S: Simd>(simd: S, cells: &[u32]) -> u32x16<S> {
    if let Some(whole) = cells.first_chunk() {
        return u32x16::load_array_ref(simd, whole);
    }
    let mut padded = [0; SIDE];
    padded[..cells.len()].copy_from_slice(cells);
    u32x16::load_array(simd, padded)
}
