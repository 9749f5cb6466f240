//! Goes through a line's series, positions and other tokens.

use super::question::Question;
use super::series::Series;
use super::token::{Bracket, Token};
use super::tokens::Tokens;

/// A part of a line.
pub enum Piece<'a> {
    Series(Series<'a>),
    /// A cell's row and column.
    Position,
    Other(Token<'a>),
}

/// Takes a line's pieces off some tokens.
#[derive(Default)]
pub struct Pieces<'a> {
    previous: Option<Token<'a>>,
    /// First in its line or after a label, a pair in square brackets is more likely a short row.
    expects_position: bool,
}

impl<'a> Pieces<'a> {
    pub fn next(&mut self, tokens: &mut Tokens<'a>, question: &Question) -> Option<Piece<'a>> {
        if tokens.token.ends_line() {
            return None;
        }
        let Some(series) = Series::take(tokens) else {
            if !matches!(tokens.token, Token::Open(_) | Token::Close(_)) {
                self.expects_position = !matches!(tokens.token, Token::Mark(':' | '='));
            }
            self.previous = Some(tokens.token);
            return Some(Piece::Other(tokens.advance()));
        };
        let is_position = series.len == 2
            && question.cols != 2
            && match (self.previous.take(), tokens.token) {
                (Some(Token::Open(Bracket::Round)), Token::Close(Bracket::Round)) => true,
                (Some(Token::Open(Bracket::Square)), Token::Close(Bracket::Square)) => {
                    self.expects_position && is_on_board(&series, question)
                }
                _ => false,
            };
        self.previous = Some(Token::Cell(series.last));
        Some(if is_position { Piece::Position } else { Piece::Series(series) })
    }

    /// The token before the next piece.
    pub fn previous(&self) -> Option<Token<'a>> {
        self.previous
    }
}

fn is_on_board(pair: &Series<'_>, question: &Question) -> bool {
    let is_within = |number: Option<i32>, side| number.is_some_and(|index| index as usize <= side);
    is_within(pair.first.number(), question.rows) && is_within(pair.last.number(), question.cols)
}
