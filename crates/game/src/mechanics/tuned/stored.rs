//! How a board of pieces lies in memory between moves.
//!
//! Colours have their usual planes. Two more give a loose piece its *kind*, so that a fall moves
//! only two planes more than without mechanics:
//!
//! | kind | with a colour | without |
//! | --- | --- | --- |
//! | 0 | plain | not loose |
//! | 1 | hits its row | bomb |
//! | 2 | hits its column | ingredient |
//! | 3 | wrapped | spark |

use crate::piece::{Cell, Piece};
use crate::piece_grid::PieceGrid;
use crate::tuned::number_at;
use candymill_board::{Plane, Quad};

/// Walls and holes never change, so the level has those.
#[derive(Clone, Copy, Default)]
pub struct StoredPieces {
    pub colors: Quad,
    pub kinds: [Plane; 2],
    pub locked: Plane,
    /// The bits of each blocker's layers.
    pub layers: [Plane; 3],
    pub chocolate: Plane,
}

impl StoredPieces {
    pub fn of(grid: &PieceGrid) -> Self {
        let layers = |cell: Cell| if let Piece::Blocker(layers) = cell.piece { layers } else { 0 };
        Self {
            colors: planes(grid, |cell| cell.color as u8),
            kinds: planes(grid, |cell| kind(cell.piece)),
            locked: plane(grid, |cell| cell.piece == Piece::Locked),
            layers: planes(grid, layers),
            chocolate: plane(grid, |cell| cell.piece == Piece::Chocolate),
        }
    }

    /// Takes the size, walls and holes from the level's first board.
    pub fn to_grid(self, start: &PieceGrid) -> PieceGrid {
        let mut grid = start.clone();
        for (row, col) in start.places() {
            if start[(row, col)].piece.is_open() {
                grid[(row, col)] = self.cell(col, start.rows - 1 - row);
            }
        }
        grid
    }

    fn cell(&self, col: usize, height: usize) -> Cell {
        let number = |planes: &[Plane]| number_at(planes, col, height);
        let color = number(&self.colors).into();
        let piece = match (number(&self.kinds), color) {
            (1, 0) => Piece::Bomb,
            (1, _) => Piece::RowStriped,
            (2, 0) => Piece::Ingredient,
            (2, _) => Piece::ColumnStriped,
            (3, 0) => Piece::Spark,
            (3, _) => Piece::Wrapped,
            _ if number(&[self.locked]) > 0 => Piece::Locked,
            _ if number(&[self.chocolate]) > 0 => Piece::Chocolate,
            _ if number(&self.layers) > 0 => Piece::Blocker(number(&self.layers)),
            _ => Piece::Plain,
        };
        Cell { piece, color }
    }
}

#[inline(always)]
pub fn kind(piece: Piece) -> u8 {
    match piece {
        Piece::RowStriped | Piece::Bomb => 1,
        Piece::ColumnStriped | Piece::Ingredient => 2,
        Piece::Wrapped | Piece::Spark => 3,
        _ => 0,
    }
}

pub fn plane(grid: &PieceGrid, is_set: impl Fn(Cell) -> bool) -> Plane {
    Plane::of_cells(&grid.cells, grid.cols, is_set)
}

fn planes<const BITS: usize>(grid: &PieceGrid, number: impl Fn(Cell) -> u8) -> [Plane; BITS] {
    std::array::from_fn(|bit| plane(grid, |cell| (number(cell) >> bit) & 1 != 0))
}
