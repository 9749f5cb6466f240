//! Sums up a line: the row that it may be, and what stands around that row.

use super::labels::{is_column_word, is_row_word};
use super::pieces::{Piece, Pieces};
use super::question::Question;
use super::series::Series;
use super::token::{Bracket, Token};
use super::tokens::Tokens;

/// A label names its row or column within this many words.
const LABEL_WORDS: usize = 3;

/// What stands before a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    /// Nothing, or a bullet.
    Bare,
    /// `2.` or `Row 2:`.
    Numbered,
    /// Words and a colon.
    Label,
    Prose,
    Column,
}

/// What stands after a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    Bare,
    /// Words that a mark sets off, as in `0 0 0 (empty)`.
    Note,
    /// Words that go on with the sentence.
    Prose,
}

/// A line's widest series.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub series: Series<'a>,
    pub lead: Lead,
    /// The last number before it.
    pub number: Option<i32>,
    /// Whether that says which row of the board it is.
    pub is_indexed: bool,
    pub tail: Tail,
    /// The line has other numbers that could as well be the row's.
    pub is_crowded: bool,
    /// The text ends inside the bracket before it.
    pub is_cut_off: bool,
    pub after: Tokens<'a>,
}

impl Row<'_> {
    /// Whether it is only the number of an item, as in `1. Find the runs`.
    pub fn is_list_item(&self) -> bool {
        self.series.len == 1 && self.tail != Tail::Bare && self.series.first.ends_in_stop()
    }
}

pub struct Line<'a> {
    pub start: Tokens<'a>,
    pub row: Option<Row<'a>>,
    pub words: usize,
    /// How many of its series are as wide as the board, if no others have several cells.
    pub full_rows: usize,
    /// It has no letter or digit, or only says which row comes next.
    pub is_filler: bool,
    pub is_blank: bool,
    pub ends_in_stop: bool,
    pub ender: Token<'a>,
}

/// The lines from here to the end of the text.
pub fn lines<'a>(mut tokens: Tokens<'a>, question: &Question) -> impl Iterator<Item = Line<'a>> {
    let mut last_ender = Token::RowEnd;
    std::iter::from_fn(move || {
        if last_ender == Token::End {
            return None;
        }
        let mut line = Reader::default().read(&mut tokens, question);
        line.is_blank &= last_ender == Token::LineBreak && line.ender == Token::LineBreak;
        last_ender = line.ender;
        Some(line)
    })
}

#[derive(Default)]
struct Reader<'a> {
    row: Option<Row<'a>>,
    words: usize,
    names_row: bool,
    names_column: bool,
    has_colon: bool,
    number: Option<i32>,
    series: usize,
    /// Those of several cells, and those as wide as the board.
    wide_series: usize,
    full_series: usize,
    has_digit: bool,
    has_factor: bool,
    /// Whether a mark has followed the row.
    is_set_off: bool,
    is_in_comment: bool,
    ends_in_stop: bool,
}

impl<'a> Reader<'a> {
    fn read(mut self, tokens: &mut Tokens<'a>, question: &Question) -> Line<'a> {
        let start = *tokens;
        let mut pieces = Pieces::default();
        loop {
            let before = pieces.previous();
            let Some(piece) = pieces.next(tokens, question) else { break };
            self.ends_in_stop = false;
            match piece {
                Piece::Series(series) => self.see_series(series, before, *tokens, question),
                Piece::Position => self.has_digit = true,
                Piece::Other(Token::Word(word)) => self.see_word(word),
                Piece::Other(token) => self.see_mark(token, before),
            }
        }
        let is_row_heading = self.names_row
            && self.words == 1
            && self.series == 1
            && self.row.is_some_and(|row| row.series.len == 1 && !row.series.is_packed(question));
        let has_content = self.words > 0 || self.has_digit || self.wide_series > 0;
        Line {
            start,
            row: self.row.filter(|_| !is_row_heading),
            words: self.words,
            full_rows: if self.full_series == self.wide_series && !self.has_factor {
                self.full_series
            } else {
                0
            },
            is_filler: is_row_heading || !has_content,
            is_blank: start.token.ends_line(),
            ends_in_stop: self.ends_in_stop,
            ender: tokens.advance(),
        }
    }

    fn see_series(
        &mut self,
        series: Series<'a>,
        before: Option<Token<'a>>,
        after: Tokens<'a>,
        question: &Question,
    ) {
        self.ends_in_stop = series.last.ends_in_stop() || series.is_punctuation();
        if self.is_in_comment || (series.is_punctuation() && self.series > 0 && !self.has_colon) {
            return;
        }
        self.series += 1;
        self.has_digit |= series.first.has_digit();
        let is_wide = width(&series, question) > 1;
        self.wide_series += usize::from(series.len > 1);
        // As in `[0, 0, 0] * 2`.
        self.has_factor |= series.len == 1
            && !series.last.ends_in_stop()
            && matches!(
                (before, after.token),
                (Some(Token::Close(_)), Token::Open(_) | Token::Close(_))
            );
        self.full_series += usize::from(series.len > 1 && series.len == question.cols);
        self.names_column |= self.row.is_none() && is_column(before);
        let mut is_crowded = false;
        if let Some(row) = &mut self.row
            && width(&row.series, question) > 1
            // In `10. 3 4`, the first number is the row's, though it could be a packed row.
            && !(is_wide && self.series == 2 && row.series.len == 1)
        {
            // A lone number crowds the row too if no word comes between them, as in `2 1 5/4`.
            row.is_crowded |= is_wide || (row.tail == Tail::Bare && !series.is_punctuation());
            if width(&series, question) < width(&row.series, question) {
                return;
            }
            is_crowded = true;
        }
        let is_cut_off = after.token == Token::End
            && matches!(before, Some(Token::Open(Bracket::Square | Bracket::Curly)));
        let lead = self.lead();
        self.row = Some(Row {
            series,
            lead,
            number: self.number,
            is_indexed: lead == Lead::Numbered && self.names_row,
            tail: Tail::Bare,
            is_crowded,
            is_cut_off,
            after,
        });
        self.is_set_off = series.last.ends_in_stop();
        self.number = series.last.number();
    }

    /// That of a row which would start here.
    fn lead(&self) -> Lead {
        let is_label = self.words <= LABEL_WORDS;
        if self.names_column && !self.names_row {
            Lead::Column
        } else if self.words == 0 && self.series == 1 {
            Lead::Bare
        } else if is_label && self.series <= 2 && (self.words == 0 || self.names_row) {
            Lead::Numbered
        } else if self.has_colon {
            Lead::Label
        } else {
            Lead::Prose
        }
    }

    fn see_word(&mut self, word: &[u8]) {
        // Chinese for `row 2` has a word on each side of the number.
        self.words += usize::from(word != "第".as_bytes());
        self.has_colon = false;
        if self.words <= LABEL_WORDS {
            self.names_row |= !self.names_column && is_row_word(word);
            self.names_column |= is_column_word(word);
        }
        if let Some(row) = &mut self.row
            && row.tail == Tail::Bare
        {
            row.tail = if self.is_set_off { Tail::Note } else { Tail::Prose };
        }
    }

    fn see_mark(&mut self, token: Token<'_>, before: Option<Token<'_>>) {
        self.names_column |= token == Token::Mark(':') && is_column(before);
        self.is_set_off |= !matches!(token, Token::Close(_));
        self.has_colon |= matches!(token, Token::Mark(':' | '='));
        self.ends_in_stop = matches!(token, Token::Mark('.' | '!' | '?'));
        self.is_in_comment |= token == Token::Comment && self.wide_series > 0;
    }
}

fn is_column(token: Option<Token<'_>>) -> bool {
    matches!(token, Some(Token::Word(word)) if is_column_word(word))
}

/// The cells that a series has as a row.
pub fn width(series: &Series<'_>, question: &Question) -> usize {
    if series.is_packed(question) { question.cols } else { series.len }
}
