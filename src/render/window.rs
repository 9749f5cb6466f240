//! The part of a board that is drawn.

use std::ops::{Range, RangeInclusive};

use candymill_base::text::counted;
use candymill_board::Solver;
use candymill_game::{Piece, PieceGrid};

/// The most rows and columns drawn unless more are asked for.
pub const MOST_CELLS_ACROSS: usize = 32;

/// The most cells in all panels together. As a picture, that is about a gigabyte.
const MOST_CELLS: usize = 8_000_000;

#[derive(Clone, Copy)]
pub struct Cell {
    pub candy: u32,
    pub piece: Piece,
    /// Its layers, 0 to 3.
    pub jelly: u8,
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Doomed,
    /// The same among pieces, which do not all go when they are hit.
    Hit,
    Swapped,
    Wrong,
}

pub struct Window {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Window {
    pub fn refuse_too_many(&self, panels: usize) -> Result<(), String> {
        let cells = panels.saturating_mul(self.rows.len() * self.cols.len());
        if cells <= MOST_CELLS {
            return Ok(());
        }
        let [cells, limit] = [cells, MOST_CELLS].map(|cells| counted(cells as u64, "cell"));
        Err(format!(
            "that would draw {cells}, and the limit is {limit}; narrow --rounds, --rows or --cols"
        ))
    }

    /// Of a board that ends inside the window, rows come out short or empty.
    pub fn cut_out(&self, board: &Solver) -> Vec<Vec<Cell>> {
        let cell = |row, col| {
            Some(Cell { candy: board.get(row, col)?, piece: Piece::Plain, jelly: 0, mark: None })
        };
        self.rows
            .clone()
            .map(|row| self.cols.clone().map_while(|col| cell(row, col)).collect())
            .collect()
    }

    pub fn cut_out_pieces(&self, grid: &PieceGrid) -> Vec<Vec<Cell>> {
        let cell = |place| Cell {
            candy: grid[place].color,
            piece: grid[place].piece,
            jelly: 0,
            mark: None,
        };
        let row = |row| self.cols.clone().map(|col| cell((row, col))).collect();
        self.rows.clone().map(row).collect()
    }

    /// Marks those of the board's `cells` that are in `drawn`.
    pub fn mark(
        &self,
        drawn: &mut [Vec<Cell>],
        cells: impl IntoIterator<Item = (usize, usize)>,
        mark: Mark,
    ) {
        for (row, col) in cells {
            if self.rows.contains(&row) && self.cols.contains(&col) {
                drawn[row - self.rows.start][col - self.cols.start].mark = Some(mark);
            }
        }
    }

    /// How to see the rest of a board of this size, if there is any.
    pub fn note(&self, (rows, cols): (usize, usize)) -> Option<String> {
        if (self.rows.len(), self.cols.len()) == (rows, cols) {
            return None;
        }
        let [drawn_rows, drawn_cols, all_rows, all_cols] =
            [&self.rows, &self.cols, &(0..rows), &(0..cols)]
                .map(|span| format!("{}-{}", span.start, span.end - 1));
        Some(format!(
            "Only rows {drawn_rows} and columns {drawn_cols} are drawn; --rows {all_rows} --cols {all_cols} draws all."
        ))
    }
}

/// The part of a side that was asked for, or else up to `most` cells around `focus`.
pub fn span(
    what: &str,
    len: usize,
    asked: &Option<RangeInclusive<usize>>,
    focus: usize,
    most: usize,
) -> Result<Range<usize>, String> {
    match asked {
        Some(asked) if *asked.start() >= len => {
            Err(format!("there is no {what} {}: the last is {}", asked.start(), len - 1))
        }
        Some(asked) => Ok(*asked.start()..*asked.end().min(&(len - 1)) + 1),
        None => {
            let start = focus.saturating_sub(most / 2).min(len.saturating_sub(most));
            Ok(start..len.min(start + most))
        }
    }
}
