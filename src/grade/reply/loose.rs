//! The loose rule, for replies that were never asked to declare an answer: the last matrix counts.
//!
//! It does not look at what a reply says about that matrix, so it scores retractions, hedges and
//! replies that were cut off after a draft. It must not be used for rewards.

use std::ops::Range;

use super::answer::NoAnswer;
use super::lexer::Token::{
    self, AnswerEndTag, AnswerTag, Close, Colon, FullStop, Newline, Number, Open, RowEnd, TableRule,
};
use super::matrix::{Matrix, brackets_match, is_matrix_token, is_number};

/// Returns the last matrix in the last answer tags, or else the last one in the whole text.
pub fn answer(tokens: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let tagged = tokens.iter().rposition(|token| *token == AnswerTag).and_then(|tag| {
        let inside = tokens[tag + 1..].split(|token| *token == AnswerEndTag).next()?;
        let is_all_matrix = inside.iter().all(is_matrix_token) && inside.iter().any(is_number);
        last_matrix(inside, flat_cols).or(is_all_matrix.then_some(inside))
    });
    let found = tagged.or_else(|| last_matrix(tokens, flat_cols));
    Matrix::read(found.ok_or(NoAnswer::NoMatrix)?, flat_cols)
}

/// Returns the matrix that ends last. Of two that end together, it is the one that holds the other.
fn last_matrix(tokens: &[Token], flat_cols: Option<usize>) -> Option<&[Token]> {
    let found = [last_in_brackets(tokens, flat_cols.is_some()), last_in_lines(tokens)];
    Some(&tokens[found.into_iter().flatten().max_by_key(|range| (range.end, range.len()))?])
}

/// Finds the last pair of brackets that holds rows and no text. One row alone is only a list.
fn last_in_brackets(tokens: &[Token], takes_list: bool) -> Option<Range<usize>> {
    let mut found = None;
    let mut opened = Vec::new();
    // These are indices of numbers: the latest, the latest that a line break or `;` follows, and the
    // latest that is known to end a row, since another row or a closing bracket has come after it.
    let mut number = 0;
    let mut before_break = 0;
    let mut ended_row = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Open(_) => opened.push(index),
            Number(_) => (number, ended_row) = (index, ended_row.max(before_break)),
            Newline | RowEnd => before_break = number,
            Close(_) => {
                let latest_row = if takes_list { number } else { ended_row };
                if let Some(start) = opened.pop().filter(|&start| latest_row > start) {
                    found = Some(start..index + 1);
                }
                ended_row = number;
            }
            _ if !is_matrix_token(token) => opened.clear(),
            _ => {}
        }
    }
    found
}

/// Finds the last two or more rows that follow each other on lines of their own. The first may come
/// after a colon, and the last may end in a full stop.
fn last_in_lines(tokens: &[Token]) -> Option<Range<usize>> {
    let mut found = None;
    let mut block_start = 0;
    let mut rows = 0;
    let mut line_start = 0;
    for line in tokens.split(|token| *token == Newline) {
        let after_colon = line.iter().rposition(|token| *token == Colon).map_or(0, |at| at + 1);
        let row = line[after_colon..].strip_suffix(&[FullStop]).unwrap_or(&line[after_colon..]);
        let is_row = row.iter().any(is_number)
            && row.iter().all(is_matrix_token)
            && row.iter().filter(|token| matches!(token, Open(_))).count() <= 1
            && brackets_match(row);
        if after_colon > 0 || !(is_row || row == [TableRule]) {
            rows = 0;
        }
        if is_row {
            let start = line_start + after_colon;
            if rows == 0 {
                block_start = start;
            }
            rows += row.split(|token| *token == RowEnd).filter(|part| !part.is_empty()).count();
            if rows > 1 {
                found = Some(block_start..start + row.len());
            }
        }
        line_start += line.len() + 1;
    }
    found
}
