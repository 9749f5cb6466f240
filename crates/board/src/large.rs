//! The kernel for larger boards: 64-bit words, four columns (a group) at a time.
//!
//! A round sweeps from left to right. A group's scan reads only itself and the next group, and
//! remembers the row runs that start in it, so it can fall at once: no marks are stored.
//! Only groups within two columns of a fall are *awake* for the next round, which makes a
//! cascade of 2,000 rounds on 1000x1000 eight times as fast.
//!
//! Holes first count as gaps, so that a column's candies gather on its floor. They are then spread
//! out over its open cells.

use std::ops::Range;

use fearless_simd::{mask64x4, prelude::*, u64x4};

use super::bands::{self, remove_gaps, spread};
use super::bits::{Columns, Comparison, occupied};
use super::cpu::Cpu;
use super::grid::MAX_SIDE;
use super::outcome::Outcome;
use super::planes::{BAND_ROWS, GROUP_COLS, Plane, Planes, Quad};

/// A bit for each group.
type GroupSet = [u64; MAX_SIDE / GROUP_COLS / 64];

/// A bit for each column of a group.
const ALL_COLS: u64 = 0b1111;

/// What stepping remembers of a board from round to round.
pub struct Progress {
    awake: GroupSet,
    settled: bool,
}

/// A board of at most `MAX_BANDS` bands, while it is stabilized.
pub struct LargeBoard<'a, S: Simd, const MAX_BANDS: usize> {
    simd: S,
    use_pext: bool,
    quads: &'a mut [Quad],
    /// A plane for each band of each group, or none.
    holes: &'a [Plane],
    groups: usize,
    bands: usize,
    nibbles: usize,
    /// The planes of a band that hold anything.
    depth: usize,
    /// No candy floats, so there is nothing above an empty cell.
    settled: bool,
}

impl<'a, S: Simd, const MAX_BANDS: usize> LargeBoard<'a, S, MAX_BANDS> {
    /// For a board without holes, which is then compiled without the code for them.
    #[inline(always)]
    pub fn new(simd: S, cpu: Cpu, board: &'a mut Planes, nibbles: usize) -> Self {
        debug_assert_eq!(board.hole_count, 0);
        Self { holes: &[], ..Self::with_holes(simd, cpu, board, nibbles) }
    }

    #[inline(always)]
    pub fn with_holes(simd: S, cpu: Cpu, board: &'a mut Planes, nibbles: usize) -> Self {
        let groups = board.groups();
        // The clamp changes nothing, but lets the compiler make a constant of one band.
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
            depth: 4 * nibbles,
            settled: false,
        }
    }

    /// For a board whose last plane is empty.
    #[inline(always)]
    pub fn without_last_plane(self) -> Self {
        Self { depth: self.depth - 1, ..self }
    }

    #[inline(always)]
    pub fn stabilize(&mut self, settle_first: bool) -> Outcome {
        let (before, floating) = self.survey();
        self.settled = !floating;
        let mut awake = self.all_groups();
        let mut rounds = 0;
        let mut row_starts = [u64x4::empty(self.simd); MAX_BANDS];
        let mut doomed = row_starts;
        loop {
            // The first fall takes in every column, not only those with a crush.
            if !self.settled && (settle_first || rounds > 0) {
                self.settle();
                awake = self.all_groups();
            }
            if !self.round(&mut awake, &mut row_starts, &mut doomed, &mut |_, _, _| {}) {
                let (after, _) = self.survey();
                return Outcome::new(rounds, before - after, after == 0, floating);
            }
            rounds += 1;
        }
    }

    /// Plays one round. `removed` gets a column, the height of a band's floor, and cells of that band.
    #[inline(always)]
    pub fn step(
        &mut self,
        progress: &mut Option<Progress>,
        removed: &mut impl FnMut(usize, usize, u64),
    ) {
        let progress = match progress {
            Some(progress) => progress,
            None => {
                progress.insert(Progress { awake: self.all_groups(), settled: !self.survey().1 })
            }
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
    pub fn settle(&mut self) {
        for group in 0..self.groups {
            for band in 0..self.bands {
                self.remove(group, band, ALL_COLS, u64x4::empty(self.simd));
            }
            self.land(group, 0..self.bands, ALL_COLS);
        }
        self.settled = true;
    }

    /// Crushes the runs in the `awake` groups, and leaves there the groups to look at next.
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
            let mut waiting = awake[word];
            let mut left_fell = 0u64;
            let mut right_fell = 0u64;
            while waiting != 0 {
                let bit = waiting.trailing_zeros();
                waiting &= waiting - 1;
                let group = word * 64 + bit as usize;
                // The empty group after the board can be woken too.
                if group < self.groups {
                    let fell = self.crush(group, row_starts, doomed, removed);
                    left_fell |= u64::from((fell & 0b0011) != 0) << bit;
                    right_fell |= u64::from((fell & 0b1100) != 0) << bit;
                }
            }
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

    /// Removes a group's doomed candies and lets the rest fall. Gives a bit for each column that lost one.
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

    /// Finds a group's doomed cells, and says how many bands of `doomed` it filled in.
    ///
    /// `row_starts` holds the row runs of the group scanned last, which may be further left than
    /// the neighbour. That is harmless: a run that leaves its group lies within two columns of a
    /// fall, so the group that it enters is awake and is scanned next.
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

    /// Removes cells from one band of a group. The rest of `cols` fall to its floor, through any holes.
    #[inline(always)]
    fn remove(&mut self, group: usize, band: usize, cols: u64, doomed: u64x4<S>) {
        let Self { simd, use_pext, .. } = *self;
        let mut kept = occupied::<S, u64x4<S>>(simd, self.band(group, band)) & !doomed;
        if !self.holes.is_empty() {
            kept = mask64x4::from_bitmask(simd, cols).select(kept, !u64x4::empty(simd));
        }
        remove_gaps(simd, use_pext, self.band_mut(group, band), kept);
    }

    /// Ends the fall of `cols`, once each of `bands` has fallen within itself. Those under them are full.
    #[inline(always)]
    fn land(&mut self, group: usize, bands: Range<usize>, cols: u64) {
        let Self { simd, use_pext, .. } = *self;
        let first = group * self.bands;
        let holes = self.holes.get(first + bands.start..first + bands.end).unwrap_or_default();
        if MAX_BANDS > 1 {
            let depth = 4 * self.nibbles;
            let planes = &mut self.quads.as_flattened_mut()[(first + bands.start) * depth..];
            for col in (0..GROUP_COLS).filter(|col| (cols >> col) & 1 != 0) {
                bands::join(planes, col, depth, bands.len());
                bands::part(planes, col, depth, holes);
            }
        }
        for (band, holes) in bands.zip(holes) {
            let holes =
                mask64x4::from_bitmask(simd, cols).select(holes.get(simd), u64x4::empty(simd));
            spread(simd, use_pext, self.band_mut(group, band), holes);
        }
    }

    /// Whether each column has a cell in the band. One that is all holes there may have candies above.
    #[inline(always)]
    fn is_open(&self, group: usize, band: usize) -> bool {
        let holes = self.holes.get(group * self.bands + band);
        holes.is_none_or(|holes| !holes.0.contains(&u64::MAX))
    }

    /// The number of candies, and whether one of them floats.
    #[inline(always)]
    fn survey(&self) -> (u64, bool) {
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
        &self.quads[first..][..self.nibbles].as_flattened()[..self.depth]
    }

    #[inline(always)]
    fn band_mut(&mut self, group: usize, band: usize) -> &mut [Plane] {
        let first = (group * self.bands + band) * self.nibbles;
        &mut self.quads[first..][..self.nibbles].as_flattened_mut()[..self.depth]
    }
}
