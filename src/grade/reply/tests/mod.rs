mod examples;
mod properties;
mod styles;

use super::{NoAnswer, Question, read};
use crate::board::CellValues;

type Rows = Vec<Vec<u32>>;

fn question(rows: usize, cols: usize) -> Question {
    Question { rows, cols, values: CellValues::default(), flat_cols: None }
}

/// The answer to a board of the size of `board`, if it has that size.
fn rows_in(reply: &str, board: &Rows) -> Result<Option<Rows>, NoAnswer> {
    let size = (board.len(), board[0].len());
    let answer = read(reply.as_bytes(), None, &question(size.0, size.1))?;
    Ok((answer.size == size).then(|| answer.grid.to_rows()))
}

fn scores(reply: &str, right: &Rows) -> bool {
    rows_in(reply, right).is_ok_and(|rows| rows.as_ref() == Some(right))
}
