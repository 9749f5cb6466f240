//! The kernel that stabilizes boards larger than 16 by 16, stored as [bit planes](Planes).
//!
//! A vector holds a *group* of four 64-bit columns, and a taller column is cut into *bands* of 64
//! rows. Each band falls within itself, and then the bands of a column are joined.
//!
//! A round sweeps the groups from left to right. Scanning a group for runs of candies reads only
//! that group and the next, and remembers the horizontal runs that start in the group. So the group
//! can fall at once, before the rest of the board is scanned. Only groups within two columns of a
//! fall are *awake*, and are scanned in the next round. Skipping the others makes a cascade of
//! 2,000 rounds on 1000x1000 eight times as fast.
//!
//! Holes first count as gaps, so that a column's candies gather at its bottom. The candies are then
//! spread out over the column's *open* cells, those that are not holes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask64x4, u64x4};

use super::{Columns, Comparison, compact, occupied};
use crate::planes::{BAND_ROWS, GROUP_COLS};
use crate::{Cpu, MAX_SIDE, Outcome, Plane, Planes, Quad};

/// A set of groups, with a bit for each.
type GroupSet = [u64; MAX_SIDE / GROUP_COLS / 64];

/// The mask with a bit for each of the four columns of a group.
const ALL_COLS: u64 = 0b1111;

/// The state that is kept between rounds when a board is stabilized one round at a time.
pub(crate) struct Progress {
    /// The groups to scan in the next round.
    awake: GroupSet,
    /// Whether no candy floats.
    settled: bool,
}

/// A view of a board of at most `MAX_BANDS` bands, on which the kernel runs.
pub(super) struct LargeBoard<'a, S: Simd, const MAX_BANDS: usize> {
    simd: S,
    use_pext: bool,
    quads: &'a mut [Quad],
    /// The holes, as a plane for each band of each group. It is empty if there are none.
    holes: &'a [Plane],
    groups: usize,
    bands: usize,
    nibbles: usize,
    /// The number of planes in each band that the kernel reads: four a nibble, or one fewer.
    used_planes: usize,
    /// Whether no candy floats, which means that none is above an empty cell.
    settled: bool,
}

impl<'a, S: Simd, const MAX_BANDS: usize> LargeBoard<'a, S, MAX_BANDS> {
    /// Returns the view of a board without holes, for which no code for holes is compiled.
    ///
    /// `nibbles` must equal `board.nibbles`. It is passed so that the caller can make it constant.
    #[inline(always)]
    pub(super) fn new(simd: S, cpu: Cpu, board: &'a mut Planes, nibbles: usize) -> Self {
        debug_assert_eq!(board.hole_count, 0);
        Self { holes: &[], ..Self::with_holes(simd, cpu, board, nibbles) }
    }

    /// Returns the view of a board that may have holes. `nibbles` must equal the board's own.
    #[inline(always)]
    pub(super) fn with_holes(simd: S, cpu: Cpu, board: &'a mut Planes, nibbles: usize) -> Self {
        let groups = board.groups();
        // The clamp changes nothing, but makes `bands` a constant when `MAX_BANDS` is 1.
        let bands = board.bands().clamp(1, MAX_BANDS);
        debug_assert_eq!((bands, nibbles), (board.bands(), board.nibbles));
        let holes = if board.hole_count > 0 { &board.holes[..] } else { &[] };
        let quads = &mut board.quads[..];
        debug_assert!(quads.len() >= (groups + 1) * bands * nibbles, "no empty group follows");
        Self {
            simd,
            use_pext: cpu.use_pext,
            quads,
            holes,
            groups,
            bands,
            nibbles,
            used_planes: 4 * nibbles,
            settled: false,
        }
    }

    /// Makes the kernel skip the last plane, which must be empty.
    #[inline(always)]
    pub(super) fn without_last_plane(self) -> Self {
        Self { used_planes: self.used_planes - 1, ..self }
    }

    /// Crushes runs and lets candies fall until no run is left. With `settle_first`, floating
    /// candies fall before the first round.
    #[inline(always)]
    pub(super) fn stabilize(&mut self, settle_first: bool) -> Outcome {
        let (before, floating) = self.count_candies();
        self.settled = !floating;
        let mut awake = self.all_groups();
        let mut rounds = 0;
        let mut row_starts = [u64x4::empty(self.simd); MAX_BANDS];
        let mut doomed = row_starts;
        loop {
            // In the first fall, floating candies drop in every column, even in those without a
            // crush.
            if !self.settled && (settle_first || rounds > 0) {
                self.settle();
                awake = self.all_groups();
            }
            if !self.round(&mut awake, &mut row_starts, &mut doomed, &mut |_, _, _| {}) {
                let (after, _) = self.count_candies();
                return Outcome::new(rounds, before - after, after == 0, floating);
            }
            rounds += 1;
        }
    }

    /// Plays one round. `removed` is called with a column, the height of the bottom of a band, and
    /// the cells that are removed from that column of that band.
    #[inline(always)]
    pub(super) fn step(
        &mut self,
        progress: &mut Option<Progress>,
        removed: &mut impl FnMut(usize, usize, u64),
    ) {
        let progress = match progress {
            Some(progress) => progress,
            None => progress
                .insert(Progress { awake: self.all_groups(), settled: !self.count_candies().1 }),
        };
        self.settled = progress.settled;
        let mut row_starts = [u64x4::empty(self.simd); MAX_BANDS];
        let mut doomed = row_starts;
        let crushed = self.round(&mut progress.awake, &mut row_starts, &mut doomed, removed);
        if crushed && !self.settled {
            self.settle();
            *progress = Progress { awake: self.all_groups(), settled: true };
        }
    }

    #[inline(always)]
    pub(super) fn settle(&mut self) {
        for group in 0..self.groups {
            for band in 0..self.bands {
                self.remove(group, band, ALL_COLS, u64x4::empty(self.simd));
            }
            self.land(group, 0..self.bands, ALL_COLS);
        }
        self.settled = true;
    }

    /// Crushes the runs in the `awake` groups, and replaces that set with the groups to scan next.
    /// Returns whether there was a run. `row_starts` and `doomed` are working space for
    /// [`Self::scan`].
    #[inline(always)]
    fn round(
        &mut self,
        awake: &mut GroupSet,
        row_starts: &mut [u64x4<S>; MAX_BANDS],
        doomed: &mut [u64x4<S>; MAX_BANDS],
        removed: &mut impl FnMut(usize, usize, u64),
    ) -> bool {
        let mut any_fell = false;
        let mut woken_from_left = 0;
        for word in 0..self.groups.div_ceil(64) {
            let mut unscanned = awake[word];
            let mut left_fell = 0u64;
            let mut right_fell = 0u64;
            while unscanned != 0 {
                let bit = unscanned.trailing_zeros();
                unscanned &= unscanned - 1;
                let group = word * 64 + bit as usize;
                // The empty group after the board can be woken too.
                if group < self.groups {
                    let fell = self.crush(group, row_starts, doomed, removed);
                    left_fell |= u64::from((fell & 0b0011) != 0) << bit;
                    right_fell |= u64::from((fell & 0b1100) != 0) << bit;
                }
            }
            // A fall in a group's left or right two columns also wakes its neighbour on that side.
            awake[word] =
                (left_fell >> 1) | left_fell | right_fell | (right_fell << 1) | woken_from_left;
            if word > 0 {
                awake[word - 1] |= left_fell << 63;
            }
            woken_from_left = right_fell >> 63;
            any_fell |= (left_fell | right_fell) != 0;
        }
        any_fell
    }

    /// Removes the candies of a group that are in a run, and lets the rest fall. Returns a bit for
    /// each column that lost a candy.
    #[inline(always)]
    fn crush(
        &mut self,
        group: usize,
        row_starts: &mut [u64x4<S>; MAX_BANDS],
        doomed: &mut [u64x4<S>; MAX_BANDS],
        removed: &mut impl FnMut(usize, usize, u64),
    ) -> u64 {
        let bands = self.scan(group, row_starts, doomed);
        let mut fell = 0;
        let mut lowest = 0;
        for (band, &doomed) in doomed[..bands].iter().enumerate().rev() {
            let cols = doomed.simd_eq(0).to_bitmask() ^ ALL_COLS;
            if cols != 0 {
                for (lane, cells) in doomed.to_array().into_iter().enumerate() {
                    removed(group * GROUP_COLS + lane, band * BAND_ROWS, cells);
                }
                fell |= cols;
                lowest = band;
            }
        }
        if fell == 0 {
            return fell;
        }
        for (band, &doomed) in doomed[..bands].iter().enumerate().skip(lowest) {
            // With holes, a band that lost nothing must be packed too before it is joined.
            if MAX_BANDS == 1 || !self.holes.is_empty() || doomed.any() {
                self.remove(group, band, fell, doomed);
            }
        }
        // A board with floating candies is about to be settled as a whole.
        if self.settled {
            self.land(group, lowest..bands, fell);
        }
        fell
    }

    /// Writes the cells of a group that are in a run to `doomed`, and returns the number of bands
    /// that it wrote. The bands above those have no candies.
    ///
    /// `row_starts` holds the starts of the horizontal runs of the group that was scanned last,
    /// which need not be the left neighbour. Stale starts do no harm: a run that crosses into the
    /// next group lies within two columns of a fall, so that next group is awake and is scanned
    /// next.
    #[inline(always)]
    fn scan(
        &self,
        group: usize,
        row_starts: &mut [u64x4<S>; MAX_BANDS],
        doomed: &mut [u64x4<S>; MAX_BANDS],
    ) -> usize {
        let simd = self.simd;
        let mut stacked_below = u64x4::empty(simd);
        for band in 0..self.bands {
            let here = self.band(group, band);
            let next = self.band(group + 1, band);
            let under = self.band(group, band.saturating_sub(1));
            let mut cells = Comparison::new(u64x4::empty(simd));
            for ((plane, next), under) in here.iter().zip(next).zip(under) {
                let plane: u64x4<S> = plane.get(simd);
                let next: u64x4<S> = next.get(simd);
                let mut below = plane << 1;
                if band > 0 {
                    below |= under.get::<S, u64x4<S>>(simd) >> 63;
                }
                cells.add(plane, below, plane.slide::<1>(next), plane.slide::<2>(next));
            }
            // Nothing floats, so the bands above an empty one are empty too.
            if MAX_BANDS > 1 && self.settled && !cells.candies.any() && self.is_open(group, band) {
                return band;
            }
            let starts = cells.row_starts();
            let earlier = row_starts[band];
            let in_rows = starts | earlier.slide::<3>(starts) | earlier.slide::<2>(starts);
            let tops = cells.stacked() & ((cells.stacked() << 1) | (stacked_below >> 63));
            doomed[band] = in_rows | tops | (tops >> 1) | (tops >> 2);
            if band > 0 {
                doomed[band - 1] |= (tops << 63) | (tops << 62);
            }
            row_starts[band] = starts;
            stacked_below = cells.stacked();
        }
        self.bands
    }

    /// Removes the `doomed` cells from one band of a group. The other candies in the columns `cols`
    /// fall to the bottom of the band, as if its holes were gaps.
    #[inline(always)]
    fn remove(&mut self, group: usize, band: usize, cols: u64, doomed: u64x4<S>) {
        let Self { simd, use_pext, .. } = *self;
        let mut kept = occupied::<S, u64x4<S>>(simd, self.band(group, band)) & !doomed;
        if !self.holes.is_empty() {
            kept = mask64x4::from_bitmask(simd, cols).select(kept, !u64x4::empty(simd));
        }
        remove_gaps(simd, use_pext, self.band_mut(group, band), kept);
    }

    /// Completes the fall of the columns `cols`, after each of `bands` has fallen within itself:
    /// joins the bands, and lifts the candies out of the holes. The bands under `bands` must be
    /// full.
    #[inline(always)]
    fn land(&mut self, group: usize, bands: Range<usize>, cols: u64) {
        let Self { simd, use_pext, .. } = *self;
        let first = group * self.bands;
        let holes = self.holes.get(first + bands.start..first + bands.end).unwrap_or_default();
        if MAX_BANDS > 1 {
            let per_band = 4 * self.nibbles;
            let planes = &mut self.quads.as_flattened_mut()[(first + bands.start) * per_band..];
            for col in (0..GROUP_COLS).filter(|col| (cols >> col) & 1 != 0) {
                join_bands(planes, col, per_band, bands.len());
                split_into_bands(planes, col, per_band, holes);
            }
        }
        for (band, holes) in bands.zip(holes) {
            let holes =
                mask64x4::from_bitmask(simd, cols).select(holes.get(simd), u64x4::empty(simd));
            spread_over_holes(simd, use_pext, self.band_mut(group, band), holes);
        }
    }

    /// Whether each column of a group has a cell in the band that is not a hole. A column that is
    /// all holes there may have candies above, even though the band is empty.
    #[inline(always)]
    fn is_open(&self, group: usize, band: usize) -> bool {
        let holes = self.holes.get(group * self.bands + band);
        holes.is_none_or(|holes| !holes.0.contains(&u64::MAX))
    }

    /// Returns the number of candies, and whether any of them floats.
    #[inline(always)]
    fn count_candies(&self) -> (u64, bool) {
        let empty = u64x4::empty(self.simd);
        let mut count = empty;
        let mut floating = empty;
        for group in 0..self.groups {
            let mut has_gap_below = empty;
            for band in 0..self.bands {
                let candies: u64x4<S> = occupied(self.simd, self.band(group, band));
                let mut solid = candies;
                if let Some(holes) = self.holes.get(group * self.bands + band) {
                    solid |= holes.get::<S, u64x4<S>>(self.simd);
                }
                count += candies.count_ones();
                floating |= candies & (solid.floating() | has_gap_below);
                has_gap_below = solid.simd_eq(u64::MAX).select(has_gap_below, !empty);
            }
        }
        (count.reduce_sum(), floating.any())
    }

    #[inline(always)]
    fn all_groups(&self) -> GroupSet {
        let mut all = GroupSet::default();
        for (word, bits) in all.iter_mut().enumerate().take(self.groups.div_ceil(64)) {
            *bits = u64::MAX >> (64 * (word + 1)).saturating_sub(self.groups);
        }
        all
    }

    #[inline(always)]
    fn band(&self, group: usize, band: usize) -> &[Plane] {
        let first = (group * self.bands + band) * self.nibbles;
        &self.quads[first..][..self.nibbles].as_flattened()[..self.used_planes]
    }

    #[inline(always)]
    fn band_mut(&mut self, group: usize, band: usize) -> &mut [Plane] {
        let first = (group * self.bands + band) * self.nibbles;
        &mut self.quads[first..][..self.nibbles].as_flattened_mut()[..self.used_planes]
    }
}

/// Removes the cells of a band that are not in `kept`, and lets the rest fall to the bottom of the
/// band.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn remove_gaps<S: Simd>(simd: S, use_pext: bool, planes: &mut [Plane], kept: u64x4<S>) {
    #[cfg(target_arch = "x86_64")]
    if use_pext && let Some(avx2) = simd.level().as_avx2() {
        return x86::extract(avx2, planes, *kept);
    }
    compact(simd, planes, kept);
}

/// Moves the cells of a band up so that they skip its holes. Cells that are pushed past the top of
/// the band are lost.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn spread_over_holes<S: Simd>(simd: S, use_pext: bool, planes: &mut [Plane], mut holes: u64x4<S>) {
    #[cfg(target_arch = "x86_64")]
    if use_pext && let Some(avx2) = simd.level().as_avx2() {
        return x86::deposit(avx2, planes, *!holes);
    }
    while holes.any() {
        let under_lowest_hole = !holes & (holes - 1);
        for plane in &mut *planes {
            let cells: u64x4<S> = plane.get(simd);
            // Adding the bits from the lowest hole up to themselves shifts them up by one.
            plane.set(cells + (cells & !under_lowest_hole));
        }
        holes &= holes - 1;
    }
}

/// Closes the gaps between the bands of one column, each of which has fallen within itself.
///
/// `group` has a group's planes band by band from the bottom, `per_band` of them to a band.
#[inline(always)]
fn join_bands(group: &mut [Plane], col: usize, per_band: usize, bands: usize) {
    let mut height = 0;
    for band in 0..bands {
        let planes = &group[band * per_band..][..per_band];
        let candies = planes.iter().fold(0, |candies, plane| candies | plane.0[col]);
        let landing = height / BAND_ROWS;
        let shift = height % BAND_ROWS;
        if landing < band {
            for bit in 0..per_band {
                let cells = std::mem::take(&mut group[band * per_band + bit].0[col]);
                group[landing * per_band + bit].0[col] |= cells << shift;
                // The shift is done in two steps, because one of 64 bits would overflow.
                group[(landing + 1) * per_band + bit].0[col] = cells >> 1 >> (63 - shift);
            }
        }
        height += candies.count_ones() as usize;
    }
}

/// Shares out the candies of a joined column among its bands: each band receives, at its bottom,
/// the candies that do not fit the open cells of the bands under it.
///
/// `group` is laid out as for [`join_bands`]. `holes` has a plane for each band, or is empty.
#[inline(always)]
fn split_into_bands(group: &mut [Plane], col: usize, per_band: usize, holes: &[Plane]) {
    let open_cells = |holes: &Plane| holes.0[col].count_zeros() as usize;
    let mut height: usize = holes.iter().map(open_cells).sum();
    for (band, holes) in holes.iter().enumerate().rev() {
        height -= open_cells(holes);
        let source = height / BAND_ROWS;
        let shift = height % BAND_ROWS;
        if source < band {
            for bit in 0..per_band {
                let lower = group[source * per_band + bit].0[col];
                let upper = group[(source + 1) * per_band + bit].0[col];
                group[band * per_band + bit].0[col] =
                    (lower >> shift) | (upper << 1 << (63 - shift));
            }
        }
    }
}

/// The forms of [`remove_gaps`] and [`spread_over_holes`] that use PEXT and PDEP, at one
/// instruction for each column of a plane.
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
