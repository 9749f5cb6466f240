//! A board of pieces, cell by cell.

use std::ops::{Index, IndexMut};

use super::piece::{Cell, Piece};
use candymill_board::{Grid, HOLE};

/// A row and a column.
pub type Place = (usize, usize);

/// Cells in reading order, row 0 on top. Every place off the board reads as a hole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PieceGrid {
    pub rows: usize,
    pub cols: usize,
    pub cells: Vec<Cell>,
}

impl PieceGrid {
    /// Of a board that has candies and holes only.
    pub fn of_plain(grid: &Grid) -> Self {
        let cell = |&cell: &u32| match cell {
            HOLE => Cell::colorless(Piece::Hole),
            color => Cell::plain(color),
        };
        Self { rows: grid.rows, cols: grid.cols, cells: grid.cells.iter().map(cell).collect() }
    }

    /// Every place, in reading order.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let cols = self.cols;
        (0..self.rows).flat_map(move |row| (0..cols).map(move |col| (row, col)))
    }

    /// The places whose cells are `wanted`, in reading order.
    pub fn find(&self, wanted: impl Fn(Cell) -> bool) -> Vec<Place> {
        self.places().filter(|&place| wanted(self[place])).collect()
    }

    pub fn exchange(&mut self, a: Place, b: Place) {
        (self[a], self[b]) = (self[b], self[a]);
    }

    /// A string for each row, as `pieces` has them.
    pub fn symbols(&self) -> Vec<String> {
        let symbols = |row: &[Cell]| row.iter().map(|cell| cell.piece.symbol()).collect();
        self.cells.chunks(self.cols).map(symbols).collect()
    }
}

impl Index<Place> for PieceGrid {
    type Output = Cell;

    fn index(&self, (row, col): Place) -> &Cell {
        const HOLE: Cell = Cell::colorless(Piece::Hole);
        if row < self.rows && col < self.cols { &self.cells[row * self.cols + col] } else { &HOLE }
    }
}

impl IndexMut<Place> for PieceGrid {
    fn index_mut(&mut self, (row, col): Place) -> &mut Cell {
        debug_assert!(col < self.cols);
        &mut self.cells[row * self.cols + col]
    }
}

/// The place so far down and to the right, which may be off the board.
pub fn offset((row, col): Place, down: isize, right: isize) -> Place {
    (row.wrapping_add_signed(down), col.wrapping_add_signed(right))
}

/// The places that share a side with this one.
pub fn beside(place: Place) -> [Place; 4] {
    [(-1, 0), (0, -1), (0, 1), (1, 0)].map(|(down, right)| offset(place, down, right))
}
