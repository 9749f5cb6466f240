//! How the candies of a large board move: within a band of 64 rows, and from band to band.
//!
//! A group's planes come band by band from the bottom, `depth` to a band.

use fearless_simd::{prelude::*, u64x4};

use super::bits::{Columns, squeeze};
use super::planes::{BAND_ROWS, Plane};

/// Keeps the cells in `kept`, and lets them fall to the band's floor.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn remove_gaps<S: Simd>(simd: S, use_pext: bool, planes: &mut [Plane], kept: u64x4<S>) {
    #[cfg(target_arch = "x86_64")]
    if use_pext && let Some(avx2) = simd.level().as_avx2() {
        return x86::extract(avx2, planes, *kept);
    }
    squeeze(simd, planes, kept);
}

/// Lifts the cells of a band so that they leave out its holes. Those pushed over its top are lost.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn spread<S: Simd>(simd: S, use_pext: bool, planes: &mut [Plane], mut holes: u64x4<S>) {
    #[cfg(target_arch = "x86_64")]
    if use_pext && let Some(avx2) = simd.level().as_avx2() {
        return x86::deposit(avx2, planes, *!holes);
    }
    while holes.any() {
        let under_lowest_hole = !holes & (holes - 1);
        for plane in &mut *planes {
            let cells: u64x4<S> = plane.get(simd);
            // To add a number to itself shifts it up.
            plane.set(cells + (cells & !under_lowest_hole));
        }
        holes &= holes - 1;
    }
}

/// Closes the gaps between the bands of a column, each of which has fallen within itself.
#[inline(always)]
pub fn join(group: &mut [Plane], col: usize, depth: usize, bands: usize) {
    let mut height = 0;
    for band in 0..bands {
        let planes = &group[band * depth..][..depth];
        let candies = planes.iter().fold(0, |candies, plane| candies | plane.0[col]);
        let landing = height / BAND_ROWS;
        let shift = height % BAND_ROWS;
        if landing < band {
            for bit in 0..depth {
                let cells = std::mem::take(&mut group[band * depth + bit].0[col]);
                group[landing * depth + bit].0[col] |= cells << shift;
                group[(landing + 1) * depth + bit].0[col] = cells >> 1 >> (63 - shift);
            }
        }
        height += candies.count_ones() as usize;
    }
}

/// Gives each band of a joined column the candies for which the open cells under it have no room.
/// `holes` has a plane for each band, or none.
#[inline(always)]
pub fn part(group: &mut [Plane], col: usize, depth: usize, holes: &[Plane]) {
    let open_cells = |holes: &Plane| holes.0[col].count_zeros() as usize;
    let mut height: usize = holes.iter().map(open_cells).sum();
    for (band, holes) in holes.iter().enumerate().rev() {
        height -= open_cells(holes);
        let source = height / BAND_ROWS;
        let shift = height % BAND_ROWS;
        if source < band {
            for bit in 0..depth {
                let lower = group[source * depth + bit].0[col];
                let upper = group[(source + 1) * depth + bit].0[col];
                group[band * depth + bit].0[col] = (lower >> shift) | (upper << 1 << (63 - shift));
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_pdep_u64, _pext_u64};

    use crate::planes::{GROUP_COLS, Plane};

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn extract(avx2: Avx2, planes: &mut [Plane], kept: [u64; GROUP_COLS]) {
            for plane in &mut *planes {
                for (column, kept) in plane.0.iter_mut().zip(kept) {
                    *column = _pext_u64(*column, kept);
                }
            }
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn deposit(avx2: Avx2, planes: &mut [Plane], open: [u64; GROUP_COLS]) {
            for plane in &mut *planes {
                for (column, open) in plane.0.iter_mut().zip(open) {
                    *column = _pdep_u64(*column, open);
                }
            }
        }
    );
}
