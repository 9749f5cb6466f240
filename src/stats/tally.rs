//! The running counts of a run, which are cheap enough to update for every board.
//!
//! Each batch (the records that one thread takes at a time) counts into a [`Tally`] of its own,
//! without locks, and the tallies are then added up. Totals that follow from a histogram, such as
//! the number of boards, are worked out only at the end.

use std::cmp::Reverse;
use std::mem::take;

use candymill_board::Outcome;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::graded::GradedSum;
use super::{Deepest, PercentBin, RoundsBin, SizeBin, Stats, VERSION};
use crate::location::{Location, Shift};

/// Boards whose sides are both below this length are counted in a flat table, which saves hashing
/// their size.
const SMALL_SIDES: usize = 17;

/// Running counts of boards. They do not depend on the order in which boards are added, so each
/// batch can keep its own.
#[derive(Default)]
pub struct Tally {
    cells: u64,
    crushed: u64,
    cleared: u64,
    floating: u64,
    /// The number of boards for each number of rounds.
    by_rounds: Vec<u64>,
    /// The number of boards for each percentage of crushed cells.
    by_percent: Vec<u64>,
    /// The number of small boards of each size, at the index `rows * SMALL_SIDES + cols`.
    by_small_size: Vec<u64>,
    /// The number of boards of each size that `by_small_size` does not cover.
    by_large_size: FxHashMap<(u32, u32), u64>,
    /// The rounds and the location of the *deepest* board, the one with the most rounds. The
    /// location is reversed so that the maximum is the earliest of equally deep boards.
    deepest: Option<(u64, Reverse<Location>)>,
    pub extras: SummaryCounts,
    pub graded: GradedSum,
}

impl Tally {
    #[inline(always)]
    pub fn add(
        &mut self,
        (rows, cols): (usize, usize),
        holes: usize,
        outcome: &Outcome,
        location: &Location,
    ) {
        let cells = (rows * cols - holes) as u32;
        self.cells += u64::from(cells);
        self.crushed += outcome.crushed;
        self.cleared += u64::from(outcome.cleared);
        self.floating += u64::from(outcome.floating);
        add_to_bin(&mut self.by_rounds, outcome.rounds as usize, 1);
        // 100 times the cells of the largest board fits in 32 bits, where division is quicker.
        add_to_bin(&mut self.by_percent, (100 * outcome.crushed as u32 / cells.max(1)) as usize, 1);
        if rows.max(cols) < SMALL_SIDES {
            add_to_bin(&mut self.by_small_size, rows * SMALL_SIDES + cols, 1);
        } else {
            *self.by_large_size.entry((rows as u32, cols as u32)).or_default() += 1;
        }
        // `by_rounds` ends at the most rounds so far, so only a board in its last bin can be
        // deepest.
        if outcome.rounds as usize + 1 == self.by_rounds.len() {
            self.update_deepest(outcome.rounds, location);
        }
    }

    #[inline(never)]
    fn update_deepest(&mut self, rounds: u64, location: &Location) {
        self.deepest = self.deepest.max(Some((rounds, Reverse(*location))));
    }

    /// Corrects the location of the deepest board. A batch may count lines and records from its own
    /// start, and `shift` has the numbers of those before it.
    pub fn shift(&mut self, shift: Shift) {
        if let Some((_, Reverse(location))) = &mut self.deepest {
            *location = shift.apply(*location);
        }
    }

    /// Moves the counts of `other` into this tally. `other` is left empty, but keeps its buffers.
    pub fn merge_from(&mut self, other: &mut Self) {
        self.cells += take(&mut other.cells);
        self.crushed += take(&mut other.crushed);
        self.cleared += take(&mut other.cleared);
        self.extras.add(take(&mut other.extras));
        self.floating += take(&mut other.floating);
        move_counts(&mut other.by_rounds, &mut self.by_rounds);
        move_counts(&mut other.by_percent, &mut self.by_percent);
        move_counts(&mut other.by_small_size, &mut self.by_small_size);
        for (size, boards) in other.by_large_size.drain() {
            *self.by_large_size.entry(size).or_default() += boards;
        }
        self.graded.absorb(take(&mut other.graded));
        self.deepest = self.deepest.max(other.deepest.take());
    }

    /// Returns the counts in their stored form. `names` holds the name of each input, by its index.
    pub fn to_stats(&self, names: &[String]) -> Stats {
        let by_rounds: Vec<_> = non_empty_bins(&self.by_rounds)
            .map(|(rounds, boards)| RoundsBin { rounds, boards })
            .collect();
        let size_bin = |(&(rows, cols), &boards): (&(u32, u32), &u64)| SizeBin {
            rows: rows.into(),
            cols: cols.into(),
            boards,
        };
        let mut by_size: Vec<_> = self.by_large_size.iter().map(size_bin).collect();
        by_size.extend(non_empty_bins(&self.by_small_size).map(|(size, boards)| SizeBin {
            rows: size / SMALL_SIDES as u64,
            cols: size % SMALL_SIDES as u64,
            boards,
        }));
        by_size.sort_by_key(|bin| (bin.rows, bin.cols));
        Stats {
            version: VERSION,
            boards: by_rounds.iter().map(|bin| bin.boards).sum(),
            rejected: 0,
            cells: self.cells,
            crushed: self.crushed,
            rounds: by_rounds.iter().map(|bin| bin.rounds * bin.boards).sum(),
            already_stable: self.by_rounds.first().copied().unwrap_or(0),
            cleared: self.cleared,
            floating: self.floating,
            by_rounds,
            by_crushed_percent: non_empty_bins(&self.by_percent)
                .map(|(percent, boards)| PercentBin { percent, boards })
                .collect(),
            by_size,
            deepest: self.deepest.map(|(rounds, Reverse(Location { input, line, record }))| {
                Deepest { rounds, file: names[input].clone(), line, record }
            }),
            graded: self.graded.to_graded(),
            run: None,
        }
    }
}

/// Adds `boards` to a bin of a histogram, which grows if it is too short.
#[inline]
fn add_to_bin(table: &mut Vec<u64>, bin: usize, boards: u64) {
    match table.get_mut(bin) {
        Some(count) => *count += boards,
        None => grow_to_bin(table, bin, boards),
    }
}

#[cold]
fn grow_to_bin(table: &mut Vec<u64>, bin: usize, boards: u64) {
    table.resize(bin, 0);
    table.push(boards);
}

fn move_counts(from: &mut Vec<u64>, to: &mut Vec<u64>) {
    for (bin, boards) in from.drain(..).enumerate() {
        add_to_bin(to, bin, boards);
    }
}

/// Returns the index and the count of each bin that is not empty.
fn non_empty_bins(table: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    (0..).zip(table.iter().copied()).filter(|&(_, boards)| boards > 0)
}

/// The counts that a run's summary shows, but that statistics files do not hold.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SummaryCounts {
    /// The number of legal swaps of all boards.
    pub swaps: u64,
    /// The number of boards that have no legal swap.
    pub dead: u64,
    /// The number of unreadable answers in which `--extract=loose` would find a matrix.
    pub loosely_read: u64,
    /// The number of unreadable answers in which `--extract=loose` would find the right matrix.
    pub loosely_right: u64,
    /// Whether any record has the field to group by, even if its value is null.
    pub has_group_field: bool,
    /// The number of graded boards for which the unchanged input is the right answer.
    pub unchanged: u64,
}

impl SummaryCounts {
    pub fn add(&mut self, other: Self) {
        self.swaps += other.swaps;
        self.dead += other.dead;
        self.loosely_read += other.loosely_read;
        self.loosely_right += other.loosely_right;
        self.has_group_field |= other.has_group_field;
        self.unchanged += other.unchanged;
    }
}
