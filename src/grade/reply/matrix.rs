//! Parses tokens that must be one matrix and nothing else.
//!
//! The numbers are the cells, and what matters is the *gap* between each number and the next: it
//! separates two cells, separates two rows, or shows that this is not a matrix. Rows are either all
//! in brackets of their own, where line breaks mean nothing, or all ended by a line break or a mark
//! such as `;`.

use candymill_board::{BoardError, CellValues, Grid, MAX_SIDE};

use super::lexer::Bracket;
use super::lexer::Token::{
    self, Ampersand, Close, Comma, Newline, Number, Open, Pipe, RowEnd, TableRule,
};
use super::{Answer, NoAnswer};

/// A rectangle of numbers from a reply, which have not yet been checked to be cells.
pub struct Matrix {
    pub cols: usize,
    /// The value of each number in reading order, or `None` where it is not a valid `i32`.
    pub cells: Vec<Option<i32>>,
    /// Whether the matrix was written as one flat list.
    is_flat: bool,
}

/// The meaning of the tokens between two neighbouring numbers.
#[derive(PartialEq)]
enum Gap {
    BetweenCells,
    BetweenRows,
}

impl Matrix {
    /// Parses `tokens`, and fails unless they are exactly one matrix with rows of equal length.
    /// With `flat_cols`, a single list of cells is cut into rows of that length.
    pub fn parse(tokens: &[Token], flat_cols: Option<usize>) -> Result<Self, NoAnswer> {
        let first = tokens.iter().position(is_number).ok_or(NoAnswer::NoMatrix)?;
        let last = tokens.iter().rposition(is_number).unwrap_or(first);
        let (head, body, tail) = (&tokens[..first], &tokens[first..=last], &tokens[last + 1..]);
        if !tokens.iter().all(is_matrix_token) {
            return Err(NoAnswer::NotOneMatrix);
        }
        if !brackets_match(tokens) {
            return Err(NoAnswer::CutOff);
        }
        let rows_have_brackets = body.iter().any(|token| matches!(token, Open(_) | Close(_)));
        let read_gap = if rows_have_brackets { gap_in_brackets } else { gap_in_lines };
        let mut lengths = vec![1];
        // After the first number, each chunk is a gap followed by the number that ends it.
        for gap in body[1..].split_inclusive(is_number) {
            match read_gap(&gap[..gap.len() - 1]).ok_or(NoAnswer::NotOneMatrix)? {
                Gap::BetweenCells => *lengths.last_mut().expect("it starts with one row") += 1,
                Gap::BetweenRows => lengths.push(1),
            }
        }
        if !is_head(head) || !is_tail(tail) {
            return Err(NoAnswer::NotOneMatrix);
        }
        let cols = lengths[0];
        if let Some(row) = lengths.iter().position(|&len| len != cols) {
            return Err(NoAnswer::Shape(BoardError::Ragged { row, len: lengths[row], cols }));
        }
        let cells = numbers(body).collect();
        // `[1,2,3]` may be a flat list, but `[[1,2,3]]` is a matrix of one row.
        let lists =
            head.iter().filter(|token| matches!(token, Open(Bracket::Square | Bracket::Round)));
        let is_one_list = lengths.len() == 1 && lists.count() <= 1;
        match flat_cols.filter(|_| is_one_list) {
            None => Ok(Self { cols, cells, is_flat: false }),
            Some(flat) if cols.is_multiple_of(flat) => {
                Ok(Self { cols: flat, cells, is_flat: true })
            }
            Some(flat) => Err(NoAnswer::PartialRow { cells: cols, cols: flat }),
        }
    }

    /// Converts the numbers to cells. Fails if the matrix is larger than any board, or has a number
    /// that stands for no cell.
    pub fn to_answer(&self, values: CellValues) -> Result<Answer, NoAnswer> {
        let (rows, cols) = (self.cells.len() / self.cols, self.cols);
        if rows.max(cols) > MAX_SIDE {
            return Err(NoAnswer::Shape(BoardError::TooLarge));
        }
        let cell = |(index, number): (usize, &Option<i32>)| {
            let cell = number.and_then(|value| values.cell(value));
            cell.ok_or(NoAnswer::NotACell { row: index / cols, col: index % cols })
        };
        let cells = self.cells.iter().enumerate().map(cell).collect::<Result<_, _>>()?;
        Ok(Answer { grid: Grid { rows, cols, cells }, is_flat: self.is_flat })
    }
}

pub fn numbers(tokens: &[Token]) -> impl Iterator<Item = Option<i32>> {
    tokens.iter().filter_map(|token| if let Number(value) = token { Some(*value) } else { None })
}

pub fn is_number(token: &Token) -> bool {
    matches!(token, Number(_))
}

pub fn is_matrix_token(token: &Token) -> bool {
    matches!(
        token,
        Number(_) | Open(_) | Close(_) | Comma | Pipe | Ampersand | RowEnd | Newline | TableRule
    )
}

/// Whether every bracket is closed by one of its own kind, in the right order.
pub fn brackets_match(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    for &token in tokens {
        match token {
            Open(bracket) => open.push(bracket),
            Close(bracket) if open.pop() != Some(bracket) => return false,
            _ => {}
        }
    }
    open.is_empty()
}

/// Classifies a gap where rows have brackets, as in `[1,2],[3,4]`. `None` means not a matrix.
fn gap_in_brackets(gap: &[Token]) -> Option<Gap> {
    let separators = Vec::from_iter(gap.iter().copied().filter(|token| *token != Newline));
    match separators.strip_prefix(&[Comma]).unwrap_or(&separators) {
        [Close(_), Open(_)] | [Close(_), Comma | RowEnd, Open(_)] => Some(Gap::BetweenRows),
        _ => matches!(separators[..], [] | [Comma | Pipe | Ampersand]).then_some(Gap::BetweenCells),
    }
}

/// Classifies a gap where rows have no brackets, as in `1 2; 3 4`. `None` means not a matrix.
fn gap_in_lines(gap: &[Token]) -> Option<Gap> {
    let is_row_end = |token: &Token| matches!(token, Newline | RowEnd | TableRule);
    let between_rows = match gap {
        [] | [Comma | Pipe | Ampersand] => return Some(Gap::BetweenCells),
        // A row may end in a comma, and the rows of a Markdown table start and end with a pipe.
        [Comma | Pipe, between @ ..] | between => between.strip_suffix(&[Pipe]).unwrap_or(between),
    };
    (!between_rows.is_empty() && between_rows.iter().all(is_row_end)).then_some(Gap::BetweenRows)
}

/// Whether the tokens of `head` may stand before a matrix's first cell.
fn is_head(head: &[Token]) -> bool {
    let head = head.strip_suffix(&[Pipe]).unwrap_or(head);
    head.iter().all(|token| matches!(token, Open(_) | Newline | TableRule))
}

/// Whether the tokens of `tail` may stand after a matrix's last cell. Two commas may not, because
/// they would leave room for an empty cell.
fn is_tail(tail: &[Token]) -> bool {
    tail.strip_prefix(&[Pipe]).unwrap_or(tail).split(|token| matches!(token, Close(_))).all(|gap| {
        let mut separators = gap.iter().filter(|token| **token != Newline);
        matches!([separators.next(), separators.next()], [None | Some(Comma | RowEnd), None])
    })
}
