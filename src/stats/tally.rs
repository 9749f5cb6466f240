//! A worker's running counts, cheap to update for every board.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Deepest, PercentBin, RoundsBin, SizeBin, Stats, VERSION};
use crate::input::Place;
use crate::kernel::Outcome;

/// Counts that do not depend on the order of boards, so that each worker can keep its own.
#[derive(Default)]
pub struct Tally {
    crushed: u64,
    cleared: u64,
    floating: u64,
    by_rounds: Vec<u64>,
    by_percent: Vec<u64>,
    by_size: FxHashMap<(u32, u32), u64>,
    deepest: Option<(u64, Reverse<Place>)>,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, (rows, cols): (usize, usize), outcome: &Outcome, place: Place) {
        self.crushed += outcome.crushed;
        self.cleared += u64::from(outcome.cleared);
        self.floating += u64::from(outcome.floating);
        count(&mut self.by_rounds, outcome.rounds as usize, 1);
        // 100 times the cells of the largest board fit 32 bits, whose division is quicker.
        count(
            &mut self.by_percent,
            (100 * outcome.crushed as u32 / (rows * cols) as u32) as usize,
            1,
        );
        *self.by_size.entry((rows as u32, cols as u32)).or_default() += 1;
        if outcome.rounds as usize + 1 == self.by_rounds.len() {
            self.deepest = self.deepest.max(Some((outcome.rounds, Reverse(place))));
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.crushed += other.crushed;
        self.cleared += other.cleared;
        self.floating += other.floating;
        for (table, other) in
            [(&mut self.by_rounds, other.by_rounds), (&mut self.by_percent, other.by_percent)]
        {
            other.into_iter().enumerate().for_each(|(bin, boards)| count(table, bin, boards));
        }
        for (size, boards) in other.by_size {
            *self.by_size.entry(size).or_default() += boards;
        }
        self.deepest = self.deepest.max(other.deepest);
    }

    /// Takes the names of the inputs.
    pub fn into_stats(self, names: &[String]) -> Stats {
        let filled = |table: Vec<u64>| (0..).zip(table).filter(|&(_, boards)| boards > 0);
        let by_rounds: Vec<_> =
            filled(self.by_rounds).map(|(rounds, boards)| RoundsBin { rounds, boards }).collect();
        let size_bin = |((rows, cols), boards): ((u32, u32), u64)| SizeBin {
            rows: rows.into(),
            cols: cols.into(),
            boards,
        };
        let mut by_size: Vec<_> = self.by_size.into_iter().map(size_bin).collect();
        by_size.sort_by_key(|bin| (bin.rows, bin.cols));
        Stats {
            version: VERSION,
            boards: by_rounds.iter().map(|bin| bin.boards).sum(),
            rejected: 0,
            cells: by_size.iter().map(|bin| bin.rows * bin.cols * bin.boards).sum(),
            crushed: self.crushed,
            rounds: by_rounds.iter().map(|bin| bin.rounds * bin.boards).sum(),
            already_stable: by_rounds
                .first()
                .filter(|bin| bin.rounds == 0)
                .map_or(0, |bin| bin.boards),
            cleared: self.cleared,
            floating: self.floating,
            by_rounds,
            by_crushed_percent: filled(self.by_percent)
                .map(|(percent, boards)| PercentBin { percent, boards })
                .collect(),
            by_size,
            deepest: self.deepest.map(|(rounds, Reverse(Place { input, line, record }))| Deepest {
                rounds,
                file: names[input].clone(),
                line,
                record,
            }),
            run: None,
        }
    }
}

#[inline]
fn count(table: &mut Vec<u64>, bin: usize, boards: u64) {
    if bin >= table.len() {
        table.resize(bin + 1, 0);
    }
    table[bin] += boards;
}
