//! The lines of `play --log`.

use crate::buffer::Buffer;
use crate::json::encode::{push_grid, push_number, push_numbers};
use crate::pipeline::swaps::push_swap;
use candymill_board::{CellValues, Grid};
use candymill_game::{Move, PieceGrid, Refill, Swap};

/// A line of the log.
pub struct LoggedMove<'a> {
    /// The level's id, as JSON.
    pub level: &'a [u8],
    pub game: u64,
    pub number: u32,
    pub dealt: bool,
    pub board: &'a Grid,
    pub pieces: Option<PieceGrid>,
    pub swap: Swap,
    pub refill: &'a Refill,
    pub made: Move,
    pub won: bool,
}

impl LoggedMove<'_> {
    pub fn push(&self, out: &mut Buffer) {
        out.push(b"{\"level\":");
        out.push(self.level);
        out.push(b",\"game\":");
        push_number(self.game, out);
        out.push(b",\"move\":");
        push_number(self.number.into(), out);
        out.push(b",\"dealt\":");
        out.push(if self.dealt { b"true" } else { b"false" });
        out.push(b",\"board\":");
        push_grid(self.board, CellValues::OF_LEVELS, out);
        if let Some(pieces) = &self.pieces {
            // No symbol needs an escape.
            out.push(format!(r#","pieces":["{}"]"#, pieces.symbols().join(r#"",""#)).as_bytes());
        }
        out.push(b",\"swap\":");
        push_swap(self.swap, out);
        out.push(b",\"refill\":[");
        for column in &self.refill[..self.board.cols] {
            push_numbers(column.iter().map(|&candy| candy.into()), out);
            out.push(b",");
        }
        out.replace_last(b"],\"rounds\":");
        push_number(self.made.rounds.into(), out);
        out.push(b",\"crushed\":");
        push_number(self.made.crushed.into(), out);
        out.push(if self.won { b",\"won\":true}\n" } else { b",\"won\":false}\n" });
    }
}
