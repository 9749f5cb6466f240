//! Weighs a line of later text against the last matrix.

use super::lines::{Lead, Line, Row, Tail};
use super::matrix::Matrix;
use super::pieces::{Piece, Pieces};
use super::question::Question;
use super::quotes::Quotes;
use super::series::Series;
use super::token::Token;

/// Fewer numbers together are common in prose.
pub const NARROWEST_ROW: usize = 3;

/// What looks like a board, in a line or in a run of lines.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// Rows of the matrix, and other stretches of a board's width of numbers.
    pub quoted: usize,
    pub new: usize,
    /// The first of them is the matrix's top row, or nearly.
    pub starts_at_top: bool,
    /// A quote stands under another row's number.
    pub has_moved_row: bool,
    /// Those that are in no quote.
    pub numbers: usize,
    /// The last series of about a board's width, for as long as they are all equally wide.
    pub alike: Alike,
    /// The text ends in a series that is too short for a row.
    pub ends_short: bool,
}

impl Evidence {
    pub fn rows(&self) -> usize {
        self.quoted + self.new
    }
}

#[derive(Clone, Copy, Default)]
pub struct Alike {
    width: usize,
    pub count: usize,
    pub has_new: bool,
}

impl Alike {
    pub fn then(self, later: Self) -> Self {
        if later.count == 0 || later.width != self.width {
            return later;
        }
        Self { count: self.count + later.count, has_new: self.has_new || later.has_new, ..self }
    }
}

pub struct Witness<'m> {
    question: &'m Question,
    matrix: &'m Matrix,
    quotes: Quotes,
    /// Whether the matrix could be written with one digit a cell.
    may_be_packed: bool,
}

impl<'m> Witness<'m> {
    pub fn new(matrix: &'m Matrix, question: &'m Question) -> Self {
        let may_be_packed = matrix.rows().flatten().all(|&cell| question.values.value(cell) < 10);
        Self { question, matrix, quotes: Quotes::of(matrix), may_be_packed }
    }

    /// `row` is the line's own.
    pub fn weigh(&self, line: &Line<'_>, row: &Row<'_>) -> Evidence {
        let question = self.question;
        let row_width = question.cols.max(NARROWEST_ROW);
        // A long number in a sentence, or alone after a label, is just a number.
        let has_packed_rows = self.may_be_packed
            && (line.words == 0
                || row.lead == Lead::Numbered
                || row.is_crowded
                || row.series.len > 1);
        let mut seen = Evidence::default();
        // The numbers with only punctuation between them, less those of rows already counted.
        let mut stretch = 0;
        let mut tokens = line.start;
        let mut pieces = Pieces::default();
        while let Some(piece) = pieces.next(&mut tokens, question) {
            let series = match piece {
                Piece::Series(series) if !series.is_punctuation() => series,
                Piece::Other(Token::Word(word)) if !may_mark_cell(word) => {
                    stretch = 0;
                    continue;
                }
                Piece::Position => {
                    stretch = 0;
                    continue;
                }
                _ => continue,
            };
            let is_label = series.len == 1 && tokens.token == Token::Mark(':') && line.words > 0;
            if is_label && stretch == 0 {
                continue;
            }
            if seen.rows() == 0 {
                seen.starts_at_top = self.resembles_top(&series);
            }
            let is_quote = series.len > 1 && self.quotes.has(series.cells(question));
            if series.len > 1 {
                seen.alike = seen.alike.then(self.alike(series.len, is_quote));
                seen.ends_short = series.len < question.cols && tokens.token == Token::End;
            }
            if is_quote {
                seen.quoted += 1;
                stretch = 0;
                continue;
            }
            let packed = series.numerals().filter(|numeral| numeral.packs(question.cols));
            let packed = if has_packed_rows { packed.count() } else { 0 };
            seen.numbers += series.len;
            stretch += series.len + packed * (question.cols - 1);
            seen.new += stretch / row_width;
            stretch %= row_width;
        }
        seen.has_moved_row = seen.quoted > 0 && self.is_misnumbered(row);
        if row.series.len == 1
            && row.tail != Tail::Prose
            && (row.lead == Lead::Bare || row.is_indexed)
            && !row.is_list_item()
        {
            let digits = if self.may_be_packed { row.series.first.byte_len() } else { 1 };
            seen.alike = self.alike(digits, self.quotes.has(row.series.cells(question)));
        }
        seen
    }

    /// One series. A wrong answer often has a column too few or too many.
    fn alike(&self, width: usize, is_quote: bool) -> Alike {
        let count = usize::from(width.abs_diff(self.question.cols) <= 1);
        Alike { width, count, has_new: !is_quote }
    }

    /// Whether its label names a row that it is not, counting from 0 and from 1.
    fn is_misnumbered(&self, row: &Row<'_>) -> bool {
        let Some(number) = row.number.filter(|_| row.is_indexed && !row.is_crowded) else {
            return false;
        };
        ![number, number.saturating_sub(1)].into_iter().any(|index| {
            let named = self.matrix.row(index as usize);
            named.is_some_and(|named| row.series.cells(self.question).eq(named.iter().copied()))
        })
    }

    /// Whether it starts as the top row does, but for one cell in three or more.
    fn resembles_top(&self, series: &Series<'_>) -> bool {
        let Question { cols, values, .. } = *self.question;
        let Some(top) = self.matrix.row(0) else { return false };
        if series.is_packed(self.question) {
            return differences(series.first.unpack(cols, values), top) <= 1;
        }
        let allowed = usize::from(series.len.min(cols) >= NARROWEST_ROW);
        // The last cell may have lost digits.
        let compared = (series.len - 1).max(NARROWEST_ROW);
        (2..=cols + 1).contains(&series.len)
            && differences(series.cells(self.question).take(compared), top) <= allowed
    }
}

fn differences(cells: impl Iterator<Item = u32>, row: &[u32]) -> usize {
    cells.zip(row).filter(|(cell, other)| cell != *other).count()
}

/// One letter may, as `x` does.
fn may_mark_cell(word: &[u8]) -> bool {
    matches!(word, [letter] if !b"aAI".contains(letter))
}
