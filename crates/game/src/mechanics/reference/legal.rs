//! Which swaps are legal among pieces.

use crate::piece::{Cell, Piece};
use crate::piece_grid::PieceGrid;
use crate::reference::makes_run;
use crate::swap::Swap;

/// Two specials combine, and so do a bomb and a plain candy.
pub fn combine(a: Cell, b: Cell) -> bool {
    (a.piece.is_special() && b.piece.is_special())
        || (a.piece == Piece::Bomb && b.is_plain())
        || (b.piece == Piece::Bomb && a.is_plain())
}

/// Whether both cells are loose, and they combine or afterwards one of them is in a run.
pub fn is_legal(grid: &PieceGrid, swap: Swap) -> bool {
    let a = grid[swap.first()];
    let b = grid[swap.second()];
    a.is_loose() && b.is_loose() && (combine(a, b) || makes_run(swap, |place| grid[place].color))
}
