//! The kernel for larger boards: 64-bit words, four columns (a group) at a time.
//!
//! A round sweeps from left to right. A group's scan reads only itself and the next group, and
//! remembers the row runs that start in it, so it can fall at once: no marks are stored.
//! Only groups within two columns of a fall are *awake* for the next round, which makes a
//! cascade of 2,000 rounds on 1000x1000 eight times as fast.
//!
//! Holes first count as gaps, so that a column's candies gather on its floor. They are then spread
//! out over its open cells.

use fearless_simd::{prelude::*, u64x4};

use super::bands::{self, remove_gaps, spread};
use super::bits::{Columns, Comparison, occupied};
use super::cpu::Cpu;
use super::grid::MAX_SIDE;
use super::outcome::Outcome;
use super::planes::{BAND_ROWS, GROUP_COLS, Plane, Planes, Quad};

/// A bit for each group.
type GroupSet = [u64; MAX_SIDE / GROUP_COLS / 64];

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
    /// No candy floats, so without holes there is nothing above an empty band.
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
                self.remove(group, band, u64x4::empty(self.simd));
            }
            self.land(group);
        }
        self.settled = true;
    }

    /// Ends the fall of a group whose every band has fallen within itself.
    #[inline(always)]
    fn land(&mut self, group: usize) {
        for col in 0..GROUP_COLS {
            self.join_bands(group, col, self.bands);
        }
        if self.holes.is_empty() {
            return;
        }
        let holes = &self.holes[group * self.bands..][..self.bands];
        if MAX_BANDS > 1 {
            for col in 0..GROUP_COLS {
                let depth = 4 * self.nibbles;
                bands::part(self.group_mut(group), col, depth, holes);
            }
        }
        for (band, holes) in holes.iter().enumerate() {
            let Self { simd, use_pext, .. } = *self;
            spread(simd, use_pext, self.band_mut(group, band), holes.get(simd));
        }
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
        for (band, &doomed) in doomed[..bands].iter().enumerate() {
            let cols = doomed.simd_eq(0).to_bitmask() ^ 0b1111;
            if cols != 0 {
                for (lane, cells) in doomed.to_array().into_iter().enumerate() {
                    removed(group * GROUP_COLS + lane, band * BAND_ROWS, cells);
                }
                self.remove(group, band, doomed);
                fell |= cols;
            }
        }
        // A board with floating candies is about to be settled as a whole.
        if fell == 0 || !self.settled {
            return fell;
        }
        if !self.holes.is_empty() {
            for (band, doomed) in doomed[..bands].iter().enumerate() {
                if !doomed.any() {
                    self.remove(group, band, *doomed);
                }
            }
            self.land(group);
        } else if MAX_BANDS > 1 {
            for col in (0..GROUP_COLS).filter(|col| (fell >> col) & 1 != 0) {
                self.join_bands(group, col, bands);
            }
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
            if MAX_BANDS > 1 && self.settled && self.holes.is_empty() && !cells.candies.any() {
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

    /// Removes cells from one band of a group, and lets the rest fall to that band's floor.
    #[inline(always)]
    fn remove(&mut self, group: usize, band: usize, doomed: u64x4<S>) {
        let Self { simd, use_pext, .. } = *self;
        let planes = self.band_mut(group, band);
        let kept = occupied::<S, u64x4<S>>(simd, planes) & !doomed;
        remove_gaps(simd, use_pext, planes, kept);
    }

    #[inline(always)]
    fn join_bands(&mut self, group: usize, col: usize, bands: usize) {
        if MAX_BANDS > 1 {
            let depth = 4 * self.nibbles;
            bands::join(&mut self.group_mut(group)[..bands * depth], col, depth);
        }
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

    /// The planes of each band, from the bottom.
    #[inline(always)]
    fn group_mut(&mut self, group: usize) -> &mut [Plane] {
        let quads = self.bands * self.nibbles;
        self.quads[group * quads..][..quads].as_flattened_mut()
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
