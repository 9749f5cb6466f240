//! Finds the last matrix in nested brackets, and the last flat list.

use super::matrix::{Found, Matrix};
use super::question::Question;
use super::token::{Bracket, Token};
use super::tokens::Tokens;

#[derive(Default)]
pub struct Nests<'a> {
    pub nested: Option<Found<'a>>,
    /// Where that one starts.
    pub nested_start: Option<Tokens<'a>>,
    /// Only if it comes later, and boards may be flat.
    pub flat: Option<Found<'a>>,
    pub flat_start: usize,
    pub is_flat_short: bool,
}

/// Reads each token once: a nest that breaks off is not read again from its middle.
pub fn find_last<'a>(mut tokens: Tokens<'a>, question: &Question) -> Nests<'a> {
    let mut last = Nests::default();
    let mut reader = Reader { question, matrix: Matrix::default(), content: Content::default() };
    // The innermost two of the opening brackets in a row.
    let mut outer = None;
    while tokens.token != Token::End {
        let Token::Open(bracket) = tokens.token else {
            tokens.advance();
            continue;
        };
        let start = tokens;
        tokens.advance();
        skip_layout(&mut tokens);
        let has_calls = skip_call(&mut tokens);
        if matches!(tokens.token, Token::Open(_)) {
            outer = Some((start, Outer { bracket, has_calls }));
        } else if let Some((start, outer)) = outer.take() {
            if let Some(found) = reader.nested(&mut tokens, outer, bracket) {
                last = Nests { nested: Some(found), nested_start: Some(start), ..Nests::default() };
            }
        } else if let (Bracket::Square, Some(cols)) = (bracket, question.flat_cols)
            && let Some(found) = reader.flat(&mut tokens, cols)
        {
            // No more cells than a row or a column has are a remark, if there is anything else.
            let is_short = found.matrix.as_ref().is_some_and(|list| list.is_one_line_of(question));
            if !is_short || last.is_flat_short || last.flat.is_none() {
                last.flat = Some(found);
                last.flat_start = start.start;
                last.is_flat_short = is_short;
            }
        }
    }
    last
}

#[derive(Clone, Copy)]
struct Outer {
    bracket: Bracket,
    /// Whether its rows are calls, as in `vec![vec![1, 2], vec![3, 4]]`.
    has_calls: bool,
}

/// Skips a name such as `vec!` or `np.array`, if a bracket touches it.
fn skip_call(tokens: &mut Tokens<'_>) -> bool {
    const LONGEST_NAME: usize = 3;
    let mut ahead = *tokens;
    for _ in 0..LONGEST_NAME {
        let end = ahead.end;
        if !matches!(ahead.token, Token::Word(_) | Token::Mark('!' | '.')) {
            break;
        }
        ahead.advance();
        if ahead.start == end && matches!(ahead.token, Token::Open(_)) {
            *tokens = ahead;
            return true;
        }
    }
    false
}

/// Skips line breaks and comments.
fn skip_layout(tokens: &mut Tokens<'_>) {
    loop {
        match tokens.token {
            Token::LineBreak | Token::RowEnd | Token::CommentEnd => {
                tokens.advance();
            }
            Token::Comment => {
                while !matches!(tokens.token, Token::LineBreak | Token::CommentEnd | Token::End) {
                    tokens.advance();
                }
            }
            _ => return,
        }
    }
}

/// What has been seen between the brackets.
#[derive(Default)]
struct Content {
    has_number: bool,
    has_other: bool,
}

impl Content {
    /// Takes the row's next cell. It stops at a bracket, or where the row is abandoned.
    fn next_cell(&mut self, tokens: &mut Tokens<'_>, question: &Question) -> Option<u32> {
        loop {
            if !self.has_other {
                skip_layout(tokens);
            }
            match tokens.token {
                Token::Cell(numeral) => {
                    tokens.advance();
                    self.has_number |= numeral.has_digit();
                    return Some(numeral.cell(question.values));
                }
                Token::Open(_) | Token::Close(_) => return None,
                // After a word, a line break shows that the row was abandoned for prose.
                token if token.ends_line() => return None,
                _ => self.has_other = true,
            }
            tokens.advance();
        }
    }
}

struct Reader<'q> {
    question: &'q Question,
    matrix: Matrix,
    content: Content,
}

impl Reader<'_> {
    /// Reads on from inside the first row. Gives nothing if it was not meant as a matrix.
    fn nested<'a>(
        &mut self,
        tokens: &mut Tokens<'a>,
        Outer { bracket: outer, has_calls }: Outer,
        inner: Bracket,
    ) -> Option<Found<'a>> {
        let Self { question, matrix, content } = self;
        matrix.clear();
        *content = Content::default();
        let mut widest = 0;
        let is_closed = loop {
            let cells = std::iter::from_fn(|| content.next_cell(tokens, question));
            widest = widest.max(matrix.push_row(cells, question));
            if !take(tokens, Token::Close(inner)) {
                break false;
            }
            skip_layout(tokens);
            if has_calls {
                skip_call(tokens);
            }
            if !take(tokens, Token::Open(inner)) {
                break take(tokens, Token::Close(outer));
            }
        };
        let is_whole = is_closed && !content.has_other;
        let mut ahead = *tokens;
        // The text may end in the name of a call.
        if has_calls {
            ahead.advance();
        }
        let is_cut_off = !is_closed && ahead.token == Token::End;
        let is_matrix = if has_calls && widest < 2 {
            // Such as `[board[0], board[1]]`.
            false
        } else if !has_calls && (outer, inner) == (Bracket::Square, Bracket::Square) {
            content.has_number || is_cut_off || (is_whole && widest > 0)
        } else if inner == Bracket::Round && widest <= 2 && question.cols != 2 {
            // Positions, unless they are the rows of a board one wide.
            is_whole && widest == 1 && matrix.has_size_of(question)
        } else if is_whole {
            // Prose has `([4, 4, 4])` too.
            let is_aside = outer == Bracket::Round && inner != outer;
            widest > 0 && (matrix.height > 1 || (matrix.has_size_of(question) && !is_aside))
        } else {
            is_cut_off && content.has_number && (matrix.height > 1 || !content.has_other)
        };
        is_matrix.then(|| self.found(is_whole, *tokens))
    }

    /// Reads on from inside the bracket, in rows of `cols`.
    fn flat<'a>(&mut self, tokens: &mut Tokens<'a>, cols: usize) -> Option<Found<'a>> {
        let Self { question, matrix, content } = self;
        matrix.clear();
        *content = Content::default();
        let mut cells = std::iter::from_fn(|| content.next_cell(tokens, question)).peekable();
        while cells.peek().is_some() {
            matrix.push_row(cells.by_ref().take(cols), question);
        }
        let is_whole = take(tokens, Token::Close(Bracket::Square));
        (content.has_number && !content.has_other).then(|| self.found(is_whole, *tokens))
    }

    fn found<'a>(&mut self, is_whole: bool, after: Tokens<'a>) -> Found<'a> {
        Found { matrix: is_whole.then(|| std::mem::take(&mut self.matrix)), after }
    }
}

fn take(tokens: &mut Tokens<'_>, token: Token<'_>) -> bool {
    let is_there = tokens.token == token;
    if is_there {
        tokens.advance();
    }
    is_there
}
