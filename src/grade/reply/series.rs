//! Groups cells that follow each other, with only gaps between them.

use super::cell::Numeral;
use super::question::Question;
use super::token::{Bracket, Token};
use super::tokens::Tokens;

/// One or more cells. It keeps only their place, so a long one takes no memory.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    place: Tokens<'a>,
    pub first: Numeral<'a>,
    pub last: Numeral<'a>,
    pub len: usize,
}

impl<'a> Series<'a> {
    /// Takes the series that starts here, if any.
    pub fn take(tokens: &mut Tokens<'a>) -> Option<Self> {
        if !matches!(tokens.token, Token::Cell(_) | Token::Open(Bracket::Square)) {
            return None;
        }
        let place = *tokens;
        let first = take_cell(tokens)?;
        let mut series = Self { place, first, last: first, len: 1 };
        let first_has_stop = first.ends_in_stop();
        while series.goes_on_with(tokens.token, first_has_stop)
            && let Some(next) = take_cell(tokens)
        {
            series.last = next;
            series.len += 1;
        }
        Some(series)
    }

    fn goes_on_with(&self, token: Token<'_>, first_has_stop: bool) -> bool {
        match token {
            Token::Cell(next) if !next.has_digit() && !next.is_empty_mark() => false,
            // Either all cells have a stop, as in numpy, or it ends a list's number or a sentence.
            Token::Cell(next) if self.last.ends_in_stop() => first_has_stop && next.ends_in_stop(),
            _ => !self.last.ends_in_stop(),
        }
    }

    pub fn numerals(&self) -> impl Iterator<Item = Numeral<'a>> + use<'a> {
        let mut tokens = self.place;
        (0..self.len).map_while(move |_| take_cell(&mut tokens))
    }

    pub fn cells(&self, question: &Question) -> impl Iterator<Item = u32> + use<'a> {
        let values = question.values;
        self.numerals().map(move |numeral| numeral.cell(values))
    }

    /// Whether it is a row's digits, with nothing between them.
    pub fn is_packed(&self, question: &Question) -> bool {
        self.len == 1 && self.first.packs(question.cols)
    }

    /// Whether it is an ellipsis or a lone stop, unless rows around it say otherwise.
    pub fn is_punctuation(&self) -> bool {
        self.len == 1 && !self.first.has_digit()
    }
}

/// A cell may have square brackets of its own, as in `[0][0][3]`.
fn take_cell<'a>(tokens: &mut Tokens<'a>) -> Option<Numeral<'a>> {
    if let Token::Cell(numeral) = tokens.token {
        tokens.advance();
        return Some(numeral);
    }
    let mut ahead = *tokens;
    if ahead.advance() == Token::Open(Bracket::Square)
        && let Token::Cell(numeral) = ahead.advance()
        && ahead.advance() == Token::Close(Bracket::Square)
    {
        *tokens = ahead;
        return Some(numeral);
    }
    None
}
