//! Finds the final matrix in a model's reply.
//!
//! There is no reader for each style. [`spoken`] narrows the reply to the part that counts, and
//! [`tokens`] cuts that into cells, words, brackets and row ends. Three passes over the tokens follow:
//!
//! 1. [`nests`] finds the last matrix in nested brackets.
//! 2. [`rows`] looks after it for a later one that is a series of rows.
//! 3. [`lookalike`] looks after that for anything else like a board. If there is, the reply has no
//!    answer: going back to an earlier matrix would give marks for a discarded draft.
//!
//! The reply is untrusted, so each pass is linear in its length, and keeps only a board's worth of
//! cells. None of them knows the right answer, only its size.

mod answer;
mod block;
mod cell;
mod characters;
mod evidence;
mod labels;
mod lines;
mod lookalike;
mod markup;
mod matrix;
mod nests;
mod pieces;
mod question;
mod quotes;
mod rows;
mod series;
mod spoken;
#[cfg(test)]
mod tests;
mod token;
mod tokens;

pub use answer::{Answer, NoAnswer};
use matrix::{Found, Matrix};
pub use question::Question;
use token::Token;
use tokens::Tokens;

/// The matrix that ends last in the part of `reply` that counts.
pub fn read(
    reply: &[u8],
    answer_after: Option<&str>,
    question: &Question,
) -> Result<Answer, NoAnswer> {
    let spoken = spoken::of(reply, answer_after)?;
    // A stop sequence or the token limit can swallow the closing tag of a second answer.
    if let Some(unclosed) = spoken.unclosed {
        let second = last_matrix(unclosed, question);
        if second != Err(NoAnswer::NoMatrix) || starts_matrix(unclosed, question) {
            return second;
        }
    }
    last_matrix(spoken.text, question)
}

fn last_matrix(text: &[u8], question: &Question) -> Result<Answer, NoAnswer> {
    let start = Tokens::new(text);
    let nests = nests::find_last(start, question);
    // What looks like a broken nest may be the first row of a block.
    let rest = match &nests.nested {
        Some(Found { matrix: Some(_), after }) => *after,
        _ => nests.nested_start.unwrap_or(start),
    };
    let mut last = rows::find_last(rest, nests.nested, question);
    let is_flat = nests.flat.is_some()
        && last
            .as_ref()
            .is_none_or(|last| last.after.start <= nests.flat_start && !nests.is_flat_short);
    if is_flat {
        last = nests.flat;
    }
    let Some(Found { matrix, after }) = last else {
        let has_lookalike = lookalike::follows(&Matrix::default(), start, question);
        return Err(if has_lookalike { NoAnswer::UnknownStyle } else { NoAnswer::NoMatrix });
    };
    let matrix = matrix.ok_or(NoAnswer::Broken)?;
    if lookalike::follows(&matrix, after, question) {
        return Err(NoAnswer::Lookalike);
    }
    matrix.to_answer(is_flat)
}

/// Whether the text opens as a matrix does, or has cells side by side.
fn starts_matrix(text: &[u8], question: &Question) -> bool {
    let mut tokens = Tokens::new(text);
    while matches!(tokens.token, Token::LineBreak | Token::Fence) {
        tokens.advance();
    }
    matches!(tokens.token, Token::Cell(_) | Token::Open(_) | Token::Begin)
        || lines::lines(tokens, question).any(|line| {
            line.row.is_some_and(|row| row.series.len > 1 && row.lead != lines::Lead::Prose)
        })
}
