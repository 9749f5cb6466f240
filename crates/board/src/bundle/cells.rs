//! The kernel across boards: the rules, cell by cell, with a bit for each board in place of a truth value.
//!
//! Two cells are equal in the boards where no plane differs, and a gap closes by selecting, in the
//! boards that have it, the cell above. A board that is stable has no gaps, so further rounds leave
//! it alone. Boards need not share a floor, because nothing under a gap moves.

use fearless_simd::{prelude::*, u64x4};

use super::square::{Column, SUMMARY, Square};
use crate::bits::Columns;
use crate::cpu::Cpu;
use crate::outcome::Outcome;
use crate::planes::Quad;
use crate::tile::{SIDE, while_ascending};
use crate::vectorized;

/// A bit for each board.
type Boards<S> = u64x4<S>;

/// A scan has a cell's answer only once it is so many cells further on.
const LAG: usize = 2;

/// The answers of a scan, after [`LAG`] that mean nothing.
type Spared<S> = [Boards<S>; LAG + SIDE];

/// Enough for the cells of a board.
const COUNT_BITS: usize = 9;

/// The fields of a summary, by their first bit.
const BEFORE: usize = 0;
const AFTER: usize = 16;
const ROUNDS: usize = 32;
const FLOATING: usize = 48;

/// Before the kernel runs, a board's summary has a bit for each of its rows.
#[inline(always)]
pub fn summary_of_rows(rows: usize) -> u64 {
    (1 << rows) - 1
}

#[inline(always)]
pub fn outcome_of_summary(summary: u64) -> Outcome {
    let count = |field: usize| (summary >> field) & ((1 << COUNT_BITS) - 1);
    let crushed = count(BEFORE) - count(AFTER);
    Outcome::new(count(ROUNDS), crushed, count(AFTER) == 0, ((summary >> FLOATING) & 1) != 0)
}

/// Takes a transposed square, and the most rows and columns of its boards.
#[inline(never)]
pub fn stabilize(cpu: Cpu, square: &mut Square, size: (usize, usize), settle_first: bool) {
    vectorized!(cpu, simd => {
        let mut cells = Cells::new(simd, square, size);
        let before = cells.survey();
        // Up to seven colours leave the last plane empty, which spares a quarter of the loads and stores.
        let rounds = if before.in_last_plane.any() {
            cells.cascade::<4>(before.floating, settle_first)
        } else {
            cells.cascade::<3>(before.floating, settle_first)
        };
        let after = cells.survey();
        before.candies.store(square, BEFORE);
        after.candies.store(square, AFTER);
        rounds.store(square, ROUNDS);
        square.vector_mut(SUMMARY, FLOATING).set(before.floating);
    });
}

struct Survey<S: Simd> {
    candies: Counter<S>,
    floating: Boards<S>,
    in_last_plane: Boards<S>,
}

struct Cells<'a, S: Simd> {
    simd: S,
    columns: &'a mut [Column; SIDE],
    rows: usize,
    cols: usize,
    has_row: [Boards<S>; SIDE],
}

impl<'a, S: Simd> Cells<'a, S> {
    #[inline(always)]
    fn new(simd: S, square: &'a mut Square, (rows, cols): (usize, usize)) -> Self {
        let mut has_row = [Boards::empty(simd); SIDE];
        for (row, boards) in has_row.iter_mut().enumerate() {
            *boards = square.vector(SUMMARY, row).get(simd);
        }
        // The limits change nothing, but spare the bounds checks.
        Self { simd, columns: &mut square.0, rows: rows.min(SIDE), cols: cols.min(SIDE), has_row }
    }

    /// Plays rounds on the first `PLANES` planes until no board has a run, and counts them.
    #[inline(always)]
    fn cascade<const PLANES: usize>(
        &mut self,
        floating: Boards<S>,
        settle_first: bool,
    ) -> Counter<S> {
        let mut rounds = Counter::new(self.simd);
        let mut by_rows = [[Boards::empty(self.simd); _]; SIDE];
        let mut unsettled = floating;
        let mut falling = if settle_first { floating } else { Boards::empty(self.simd) };
        loop {
            if falling.any() {
                self.settle::<PLANES>(falling);
                unsettled &= !falling;
            }
            let crushed = self.round::<PLANES>(&mut by_rows);
            if !crushed.any() {
                return rounds;
            }
            rounds.add(crushed);
            // A board's first fall takes in every column, not only those with a crush.
            falling = crushed & unsettled;
        }
    }

    /// Removes every run and closes its gaps. Gives the boards that had one.
    #[inline(always)]
    fn round<const PLANES: usize>(&mut self, by_rows: &mut [Spared<S>; SIDE]) -> Boards<S> {
        let Self { simd, rows, cols, .. } = *self;
        for (row, spared) in by_rows[..rows].iter_mut().enumerate() {
            scan::<S, PLANES>(simd, cols, |col| &self.columns[col][row], spared);
        }
        let mut crushed = Boards::empty(simd);
        let mut by_column = [crushed; _];
        for (col, column) in self.columns[..cols].iter_mut().enumerate() {
            scan::<S, PLANES>(simd, rows, |row| &column[row], &mut by_column);
            // From the top down, so that each cell is still where the scans saw it.
            while_ascending(
                #[inline(always)]
                |row| {
                    let spared = by_rows[row][LAG + col] & by_column[LAG + row];
                    let doomed = candies::<S, PLANES>(simd, &column[row]) & !spared;
                    if doomed.any() {
                        close_gap::<S, PLANES>(&mut column[..=row], doomed);
                        crushed |= doomed;
                    }
                    row + 1 < rows
                },
            );
        }
        crushed
    }

    /// Lets every candy of some boards fall.
    #[inline(always)]
    fn settle<const PLANES: usize>(&mut self, boards: Boards<S>) {
        for column in &mut self.columns[..self.cols] {
            let mut has_candy_above = Boards::empty(self.simd);
            for row in 0..self.rows {
                let candies = candies::<S, PLANES>(self.simd, &column[row]);
                let gap = boards & has_candy_above & self.has_row[row] & !candies;
                if gap.any() {
                    close_gap::<S, PLANES>(&mut column[..=row], gap);
                }
                has_candy_above |= candies;
            }
        }
    }

    #[inline(always)]
    fn survey(&self) -> Survey<S> {
        let none = Boards::empty(self.simd);
        let mut survey =
            Survey { candies: Counter::new(self.simd), floating: none, in_last_plane: none };
        for column in &self.columns[..self.cols] {
            let mut above = none;
            for (cell, &has_row) in column[..self.rows].iter().zip(&self.has_row) {
                let candies = candies::<S, 4>(self.simd, cell);
                survey.candies.add(candies);
                survey.floating |= above & has_row & !candies;
                survey.in_last_plane |= cell[3].get::<S, Boards<S>>(self.simd);
                above = candies;
            }
        }
        survey
    }
}

/// The boards that have a candy in a cell.
#[inline(always)]
fn candies<S: Simd, const PLANES: usize>(simd: S, cell: &Quad) -> Boards<S> {
    let mut candies = Boards::empty(simd);
    for plane in &cell[..PLANES] {
        candies |= plane.get::<S, Boards<S>>(simd);
    }
    candies
}

/// Finds, for each cell of a row or column, the boards where it is not one of three equal ones.
/// Empty cells count as equal too, which is for the caller to mask.
#[inline(always)]
fn scan<'a, S: Simd, const PLANES: usize>(
    simd: S,
    len: usize,
    cell: impl Fn(usize) -> &'a Quad,
    spared: &mut Spared<S>,
) {
    let none = Boards::empty(simd);
    let mut before = [none; PLANES];
    let mut differed = !none;
    // What is known so far of the latest two cells.
    let mut second_last = !none;
    let mut last = !none;
    while_ascending(
        #[inline(always)]
        |index| {
            let mut differs = none;
            for (before, plane) in before.iter_mut().zip(cell(index)) {
                let plane = plane.get(simd);
                differs |= *before ^ plane;
                *before = plane;
            }
            let ends_no_run = differed | differs;
            spared[index] = second_last & ends_no_run;
            second_last = last & ends_no_run;
            last = ends_no_run;
            differed = differs;
            index + 1 < len
        },
    );
    spared[len] = second_last;
    spared[len + 1] = last;
}

/// In some boards, drops the last of `cells` and moves all those above it down by one.
#[inline(always)]
fn close_gap<S: Simd, const PLANES: usize>(cells: &mut [Quad], boards: Boards<S>) {
    let simd = boards.token();
    let mut above = [Boards::empty(simd); PLANES];
    for cell in cells {
        for (plane, above) in cell.iter_mut().zip(&mut above) {
            let here: Boards<S> = plane.get(simd);
            plane.set(here ^ ((here ^ *above) & boards));
            *above = here;
        }
    }
}

/// A number for each board: a vector for each of its bits, the lowest first.
struct Counter<S: Simd>([Boards<S>; COUNT_BITS]);

impl<S: Simd> Counter<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self([Boards::empty(simd); COUNT_BITS])
    }

    /// Adds one for some boards.
    #[inline(always)]
    fn add(&mut self, boards: Boards<S>) {
        let mut carry = boards;
        for bit in &mut self.0 {
            let sum = *bit ^ carry;
            carry &= *bit;
            *bit = sum;
        }
    }

    #[inline(always)]
    fn store(&self, square: &mut Square, field: usize) {
        for (index, &bit) in self.0.iter().enumerate() {
            square.vector_mut(SUMMARY, field + index).set(bit);
        }
    }
}
