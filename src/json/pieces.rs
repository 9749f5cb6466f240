//! The `pieces` that a record has beside its board, as a line of a log does.

use super::layout::{Layout, PIECES_KEY};
use candymill_base::json::key::unquote;
use candymill_base::json::members::items;
use candymill_board::{HOLE, Solver};
use candymill_game::{Cell, Piece, PieceGrid};

/// Takes a record that has been parsed into `layout` and `board`. Its field is the user's own data
/// unless it has a string of pieces for each row, and says more than the board does.
#[inline(always)]
pub fn pieces_of(text: &[u8], layout: &Layout, board: &mut Solver) -> Option<PieceGrid> {
    if !layout.has_pieces_key {
        return None;
    }
    read(text, layout, board)
}

fn read(text: &[u8], layout: &Layout, board: &mut Solver) -> Option<PieceGrid> {
    let value = layout.find(text, PIECES_KEY).ok()?.filter(|value| text[value.start] == b'[')?;
    let (rows, cols) = board.size();
    let mut pieces = Vec::new();
    for row in items(text, value.start) {
        let symbols = (text[row.start] == b'"').then(|| unquote(&text[row]))?;
        if symbols.len() != cols {
            return None;
        }
        for symbol in symbols.chars() {
            pieces.push(Piece::of_symbol(symbol)?);
        }
    }
    let says_nothing = pieces.iter().all(|piece| matches!(piece, Piece::Plain | Piece::Hole));
    if pieces.len() != rows * cols || says_nothing {
        return None;
    }
    let cell = |(piece, &candy): (Piece, &u32)| match candy {
        HOLE => Cell::colorless(Piece::Hole),
        color if piece.has_color() => Cell { piece, color },
        _ => Cell::colorless(piece),
    };
    let cells = pieces.into_iter().zip(&board.grid().cells).map(cell).collect();
    Some(PieceGrid { rows, cols, cells })
}
