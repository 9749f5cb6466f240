//! Finds the last matrix that is written as a series of rows.
//!
//! Two blocks grow side by side. Rows that are plainly rows make a matrix of any size, so that a
//! ragged or short answer is still the answer. Rows among words make one only at the board's size.

use super::lines::{Lead, Line, Row, Tail, lines, width};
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
            worded.see_worded(row, line.ender, &mut last);
            plain.see_plain(row, &mut last);
        } else if line.is_filler {
            plain.gap.widen(&line);
            worded.gap.widen(&line);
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

/// What has come since a block's last row.
#[derive(Clone, Copy, Default)]
struct Gap {
    has_blank: bool,
    has_rule: bool,
}

impl Gap {
    fn widen(&mut self, filler: &Line<'_>) {
        self.has_blank |= filler.is_blank;
        self.has_rule |= !filler.start.token.ends_line();
    }
}

#[derive(Default)]
struct Block<'a> {
    matrix: Matrix,
    /// Its first row and its last.
    ends: Option<(Row<'a>, Row<'a>)>,
    is_packed: bool,
    has_number: bool,
    is_parted_by_blanks: bool,
    rules: usize,
    has_rule_under_first: bool,
    gap: Gap,
}

impl<'a> Block<'a> {
    /// Whether `...` or `.` is a row of empty cells here.
    fn takes_dots(&self, row: &Row<'_>, question: &Question) -> bool {
        let may_be_row = row.series.is_packed(question) || question.cols == 1;
        let fits = self.ends.is_none() || self.is_packed || question.cols == 1;
        let is_apart = self.matrix.height > 1 && self.gap.has_blank && !self.is_parted_by_blanks;
        may_be_row && fits && !is_apart && self.matrix.height < question.rows
    }

    fn see_plain(&mut self, row: Row<'a>, last: &mut Last<'a, '_>) {
        let question = last.question;
        let row_width = width(&row.series, question);
        let is_tight = !self.gap.has_blank && !self.gap.has_rule;
        let joins = self.ends.is_some_and(|(_, previous)| {
            let is_as_wide = row_width == width(&previous.series, question);
            let follows_label = previous.lead == Lead::Label && row.lead == Lead::Bare;
            let has_plain_lead = matches!(row.lead, Lead::Bare | Lead::Numbered);
            let is_alike = is_as_wide && row.series.is_packed(question) == self.is_packed;
            let is_row = match row.tail {
                Tail::Bare => is_alike || (row.series.len > 1 && !self.is_packed) || is_tight,
                Tail::Note => is_alike && is_tight && row_width > 1,
                Tail::Prose => false,
            };
            ((row.lead == previous.lead && has_plain_lead) || (follows_label && is_alike))
                && previous.tail == Tail::Bare
                && is_row
                && !row.is_crowded
        });
        if joins && self.goes_on_with(&row, question) {
            return self.push(row, question);
        }
        last.close_plain(self);
        // One number is a row only where that is the board's width, and is not after a label.
        let is_wide = row.series.len > 1 || (row_width == question.cols && row.lead != Lead::Label);
        if matches!(row.lead, Lead::Bare | Lead::Numbered | Lead::Label)
            && row.tail == Tail::Bare
            && is_wide
            && !row.is_crowded
        {
            self.push(row, question);
        }
    }

    fn see_worded(&mut self, row: Row<'a>, ender: Token<'_>, last: &mut Last<'a, '_>) {
        let question = last.question;
        let is_list_item =
            row.series.len == 1 && row.tail != Tail::Bare && row.series.first.ends_in_stop();
        let is_full =
            width(&row.series, question) == question.cols && question.cols > 1 && !is_list_item;
        let joins = self.ends.is_some_and(|(_, previous)| {
            let is_second = self.matrix.height == 1;
            let leads_agree = match (previous.lead, row.lead) {
                (_, Lead::Column) => false,
                (Lead::Label, Lead::Numbered) | (Lead::Numbered, Lead::Label) => true,
                (_, Lead::Bare) | (Lead::Prose, Lead::Numbered) if is_second => true,
                (previous, lead) => previous == lead,
            };
            leads_agree && row.series.is_packed(question) == self.is_packed
        });
        if joins && is_full && !row.is_crowded && self.goes_on_with(&row, question) {
            return self.push(row, question);
        }
        last.close_worded(self);
        // In `Of 4 4 4 comes [0 0 0; 1 2 3]`, the row is what stands before the row end.
        if is_full && (!row.is_crowded || (ender == Token::RowEnd && row.after.token == ender)) {
            self.push(row, question);
        }
    }

    /// Whether the row's number and the gap before it fit the block. If blank lines stop parting
    /// the rows, the block starts again from its last one.
    fn goes_on_with(&mut self, row: &Row<'a>, question: &Question) -> bool {
        let Some((_, previous)) = self.ends else { return false };
        let height = self.matrix.height;
        let counts_back = row.lead == Lead::Numbered
            && previous.lead == Lead::Numbered
            && row.number.is_some()
            && row.number <= previous.number;
        let rule_ends_it = self.gap.has_rule && height >= question.rows && self.rules < height - 1;
        if counts_back || rule_ends_it {
            return false;
        }
        if height == 1 || self.gap.has_blank == self.is_parted_by_blanks {
            return true;
        }
        if self.gap.has_blank {
            return false;
        }
        self.clear();
        self.push(previous, question);
        true
    }

    fn push(&mut self, row: Row<'a>, question: &Question) {
        let gap = std::mem::take(&mut self.gap);
        let first = self.ends.map_or(row, |(first, _)| first);
        match self.matrix.height {
            0 => self.is_packed = row.series.is_packed(question),
            1 => {
                self.is_parted_by_blanks = gap.has_blank;
                self.has_rule_under_first = gap.has_rule;
                self.rules = gap.has_rule.into();
            }
            _ => self.rules += usize::from(gap.has_rule),
        }
        self.ends = Some((first, row));
        self.has_number |= !row.series.is_punctuation();
        if self.is_packed && row.series.is_packed(question) {
            self.matrix.push_row(row.series.first.unpack(question.cols, question.values), question);
        } else {
            self.matrix.push_row(row.series.cells(question), question);
        }
    }

    fn clear(&mut self) {
        self.matrix.clear();
        self.ends = None;
        self.has_number = false;
        self.is_parted_by_blanks = false;
        self.rules = 0;
        self.gap = Gap::default();
    }

    /// Its last row, if it has enough to be a matrix.
    fn last_row(&self) -> Option<Row<'a>> {
        let (_, last) = self.ends?;
        (self.matrix.height > 1 && self.has_number).then_some(last)
    }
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
            let matrix = &mut block.matrix;
            matrix.drop_labels(block.has_rule_under_first && block.rules == 1, question);
            let is_bare = row.lead == Lead::Bare;
            let is_remark = if matrix.rows().all(|row| self.quotes.has(row.iter().copied())) {
                // Most of the board, without a word, is an answer that lacks a row.
                !(is_bare && matrix.height > 2 && 2 * matrix.height > question.rows)
            } else {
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
