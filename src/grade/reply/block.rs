//! Rows that follow each other, and the rules by which one more joins them.

use super::lines::{Lead, Line, Row, Tail, width};
use super::matrix::Matrix;
use super::question::Question;
use super::token::Token;

/// What has come since a block's last row.
#[derive(Clone, Copy, Default)]
struct Gap {
    has_blank: bool,
    has_rule: bool,
}

#[derive(Default)]
pub struct Block<'a> {
    pub matrix: Matrix,
    previous: Option<Row<'a>>,
    is_packed: bool,
    has_number: bool,
    is_parted_by_blanks: bool,
    rules: usize,
    has_rule_under_first: bool,
    gap: Gap,
}

/// Whether a row can open a block that is a matrix at any size.
pub fn starts_plain(row: &Row<'_>, question: &Question) -> bool {
    // One number is a row only where that is the board's width, and is not after a label.
    let is_wide = row.series.len > 1
        || (width(&row.series, question) == question.cols && row.lead != Lead::Label);
    matches!(row.lead, Lead::Bare | Lead::Numbered | Lead::Label)
        && row.tail == Tail::Bare
        && is_wide
        && !row.is_crowded
}

/// Whether it can open a block that is a matrix only at the board's size. `ender` ends its line.
pub fn starts_worded(row: &Row<'_>, ender: Token<'_>, question: &Question) -> bool {
    // In `Of 4 4 4 comes [0 0 0; 1 2 3]`, the row is what stands before the row end.
    let is_before_row_end = ender == Token::RowEnd && row.after.token == ender;
    is_full(row, question) && (!row.is_crowded || is_before_row_end)
}

fn is_full(row: &Row<'_>, question: &Question) -> bool {
    width(&row.series, question) == question.cols && question.cols > 1 && !row.is_list_item()
}

impl<'a> Block<'a> {
    pub fn pass(&mut self, filler: &Line<'_>) {
        self.gap.has_blank |= filler.is_blank;
        self.gap.has_rule |= !filler.start.token.ends_line();
    }

    /// Whether `...` or `.` is a row of empty cells here.
    pub fn takes_dots(&self, row: &Row<'_>, question: &Question) -> bool {
        let may_be_row = row.series.is_packed(question) || question.cols == 1;
        let fits = self.previous.is_none() || self.is_packed || question.cols == 1;
        let is_apart = self.matrix.height > 1 && self.gap.has_blank && !self.is_parted_by_blanks;
        may_be_row && fits && !is_apart && self.matrix.height < question.rows
    }

    /// Adds the row to a plain block, and says whether it could.
    pub fn join_plain(&mut self, row: Row<'a>, question: &Question) -> bool {
        let Some(previous) = self.previous else { return false };
        let row_width = width(&row.series, question);
        let is_tight = !self.gap.has_blank && !self.gap.has_rule;
        let is_alike = row_width == width(&previous.series, question)
            && row.series.is_packed(question) == self.is_packed;
        let leads_agree = match (previous.lead, row.lead) {
            (Lead::Bare, Lead::Bare) | (Lead::Numbered, Lead::Numbered) => true,
            (Lead::Label, Lead::Bare) => is_alike,
            _ => false,
        };
        let is_row = match row.tail {
            Tail::Bare => is_alike || (row.series.len > 1 && !self.is_packed) || is_tight,
            Tail::Note => is_alike && is_tight && row_width > 1,
            Tail::Prose => false,
        };
        leads_agree && is_row && previous.tail == Tail::Bare && self.join(previous, row, question)
    }

    /// The same, for a block whose rows may stand among words.
    pub fn join_worded(&mut self, row: Row<'a>, question: &Question) -> bool {
        let Some(previous) = self.previous else { return false };
        let leads_agree = match (previous.lead, row.lead) {
            (_, Lead::Column) => false,
            (Lead::Label, Lead::Numbered) | (Lead::Numbered, Lead::Label) => true,
            (_, Lead::Bare) | (Lead::Prose, Lead::Numbered) if self.matrix.height == 1 => true,
            (previous, lead) => previous == lead,
        };
        leads_agree
            && is_full(&row, question)
            && row.series.is_packed(question) == self.is_packed
            && self.join(previous, row, question)
    }

    /// Adds the row if its number and the gap before it fit the block.
    fn join(&mut self, previous: Row<'a>, row: Row<'a>, question: &Question) -> bool {
        let height = self.matrix.height;
        let counts_back = (previous.lead, row.lead) == (Lead::Numbered, Lead::Numbered)
            && row.number.is_some()
            && row.number <= previous.number;
        let rule_ends_it = self.gap.has_rule && height >= question.rows && self.rules < height - 1;
        if row.is_crowded || counts_back || rule_ends_it {
            return false;
        }
        if height > 1 && self.gap.has_blank != self.is_parted_by_blanks {
            if self.gap.has_blank {
                return false;
            }
            // Blank lines part all rows or none, so the previous row began another matrix.
            self.clear();
            self.push(previous, question);
        }
        self.push(row, question);
        true
    }

    pub fn push(&mut self, row: Row<'a>, question: &Question) {
        let gap = std::mem::take(&mut self.gap);
        match self.matrix.height {
            0 => self.is_packed = row.series.is_packed(question),
            1 => {
                self.is_parted_by_blanks = gap.has_blank;
                self.has_rule_under_first = gap.has_rule;
                self.rules = gap.has_rule.into();
            }
            _ => self.rules += usize::from(gap.has_rule),
        }
        self.previous = Some(row);
        self.has_number |= !row.series.is_punctuation();
        if self.is_packed && row.series.is_packed(question) {
            self.matrix.push_row(row.series.first.unpack(question.cols, question.values), question);
        } else {
            self.matrix.push_row(row.series.cells(question), question);
        }
    }

    pub fn clear(&mut self) {
        self.matrix.clear();
        self.previous = None;
        self.has_number = false;
        self.is_parted_by_blanks = false;
        self.rules = 0;
        self.gap = Gap::default();
    }

    /// Its last row, if it has enough to be a matrix.
    pub fn last_row(&self) -> Option<Row<'a>> {
        self.previous.filter(|_| self.matrix.height > 1 && self.has_number)
    }

    /// Whether its only rule is under its first row.
    pub fn has_header(&self) -> bool {
        self.has_rule_under_first && self.rules == 1
    }
}
