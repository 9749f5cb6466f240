//! Finds the last matrix that is written as a series of rows.
//!
//! Two blocks grow side by side. Rows that are plainly rows make a matrix of any size, so that a
//! ragged or short answer is still the answer. Rows among words make one only at the board's size.

use super::block::{Block, starts_plain, starts_worded};
use super::lines::{Lead, Line, Row, lines};
use super::matrix::{Found, Matrix};
use super::pieces::{Piece, Pieces};
use super::question::Question;
use super::quotes::Quotes;
use super::token::Token;
use super::tokens::Tokens;

/// Gives the last such matrix from `tokens` on, or `before` if there is none that ends later.
pub fn find_last<'a>(
    tokens: Tokens<'a>,
    before: Option<Found<'a>>,
    question: &Question,
) -> Option<Found<'a>> {
    let mut last = Last { question, found: None, quotes: Quotes::default() };
    last.replace(before);
    let mut plain = Block::default();
    let mut worded = Block::default();
    for line in lines(tokens, question) {
        let row = line.row.filter(|row| {
            !row.series.is_punctuation()
                || (plain.takes_dots(row, question) && worded.takes_dots(row, question))
        });
        if line.full_rows == question.rows && question.rows > 1 && !is_about_column(&line) {
            last.close(&mut plain, &mut worded);
            last.take_rows_of(&line);
        } else if let Some(row) = row {
            if !worded.join_worded(row, question) {
                last.close_worded(&mut worded);
                if starts_worded(&row, line.ender, question) {
                    worded.push(row, question);
                }
            }
            if !plain.join_plain(row, question) {
                last.close_plain(&mut plain);
                if starts_plain(&row, question) {
                    plain.push(row, question);
                }
            }
        } else if line.is_filler {
            plain.pass(&line);
            worded.pass(&line);
        } else {
            last.close(&mut plain, &mut worded);
        }
        if matches!(line.ender, Token::Fence | Token::Begin | Token::End) {
            last.close(&mut plain, &mut worded);
        }
    }
    last.found
}

fn is_about_column(line: &Line<'_>) -> bool {
    line.row.is_some_and(|row| row.lead == Lead::Column)
}

/// The last matrix so far.
struct Last<'a, 'q> {
    question: &'q Question,
    found: Option<Found<'a>>,
    quotes: Quotes,
}

impl<'a> Last<'a, '_> {
    fn close(&mut self, plain: &mut Block<'a>, worded: &mut Block<'a>) {
        self.close_worded(worded);
        self.close_plain(plain);
    }

    fn close_plain(&mut self, block: &mut Block<'a>) {
        if let Some(row) = block.last_row() {
            let question = self.question;
            let has_header = block.has_header();
            let matrix = &mut block.matrix;
            matrix.drop_labels(has_header, question);
            let is_bare = row.lead == Lead::Bare;
            let is_remark = if matrix.rows().all(|row| self.quotes.has(row.iter().copied())) {
                // Most of the board, without a word, is an answer that lacks a row.
                !(is_bare && matrix.height > 2 && 2 * matrix.height > question.rows)
            } else {
                // Such as a numbered list of pairs.
                !is_bare && matrix.width() + 1 < question.cols.max(4)
            };
            if matrix.height >= question.rows || !is_remark {
                self.offer(matrix, &row);
            }
        }
        block.clear();
    }

    fn close_worded(&mut self, block: &mut Block<'a>) {
        if let Some(row) = block.last_row()
            && block.matrix.has_size_of(self.question)
        {
            self.offer(&mut block.matrix, &row);
        }
        block.clear();
    }

    /// Takes a line that holds as many rows as the board has.
    fn take_rows_of(&mut self, line: &Line<'a>) {
        let Some(last_row) = line.row else { return };
        let question = self.question;
        let mut matrix = Matrix::default();
        let mut tokens = line.start;
        let mut pieces = Pieces::default();
        while tokens.start < last_row.after.start
            && let Some(piece) = pieces.next(&mut tokens, question)
        {
            if let Piece::Series(series) = piece
                && series.len > 1
            {
                matrix.push_row(series.cells(question), question);
            }
        }
        self.offer(&mut matrix, &last_row);
    }

    /// Of two that end together, the one with more rows wins.
    fn offer(&mut self, matrix: &mut Matrix, last_row: &Row<'a>) {
        let end = last_row.after.start;
        let is_later = self.found.as_ref().is_none_or(|found| {
            let is_better = found.matrix.as_ref().is_some_and(|rival| rival.height < matrix.height);
            end > found.after.start || (end == found.after.start && is_better)
        });
        if is_later {
            let matrix = (!last_row.is_cut_off).then(|| std::mem::take(matrix));
            self.replace(Some(Found { matrix, after: last_row.after }));
        }
    }

    fn replace(&mut self, found: Option<Found<'a>>) {
        let matrix = found.as_ref().and_then(|found| found.matrix.as_ref());
        self.quotes = matrix.map(Quotes::of).unwrap_or_default();
        self.found = found;
    }
}
