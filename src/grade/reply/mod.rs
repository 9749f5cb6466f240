//! Reads the final matrix of a model's reply.
//!
//! The grade is used as a reward, so the strict rule fails closed: it describes the few shapes of a
//! reply whose answer is beyond doubt, and every other reply is unreadable. The reader sees neither
//! the board nor the right answer, so a reply gains nothing by offering several.
//!
//! 1. [`thinking`] drops the model's thinking.
//! 2. The [`lexer`] cuts the rest into tokens, and ignores the markup that it knows.
//! 3. The [`strict`] rule, or else the [`loose`] one, picks the tokens of the answer.
//! 4. [`matrix`] reads those, which must be one matrix and nothing else.
//!
//! A reply is untrusted, so each step takes time and memory in proportion to its length.

mod answer;
mod lexer;
mod loose;
mod matrix;
mod strict;
#[cfg(test)]
mod tests;
mod thinking;

pub use answer::{Answer, NoAnswer};

use candymill_board::CellValues;

/// How the answer is picked out of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// The reply must end in one declared matrix.
    #[default]
    Strict,
    /// The last matrix counts, whatever stands around it.
    Loose,
}

/// The settings that replies are read with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a> {
    pub rule: Rule,
    /// Only what follows the last of this text counts, and a reply must have it.
    pub answer_after: Option<&'a str>,
    pub values: CellValues,
    /// The width of a flat list, if one counts as a matrix.
    pub flat_cols: Option<usize>,
}

impl Reader<'_> {
    /// Returns the reply's answer, or the step of the rule that the reply fails.
    pub fn read(&self, reply: &[u8]) -> Result<Answer, NoAnswer> {
        let text = lexer::normalize(&String::from_utf8_lossy(reply));
        let marker = self.answer_after.map(lexer::normalize);
        let lexed = lexer::lex(thinking::text_after(&text, marker.as_deref())?);
        let matrix = match strict::answer(&lexed, self.flat_cols) {
            Err(_) if self.rule == Rule::Loose => loose::answer(&lexed.tokens, self.flat_cols),
            declared => declared,
        };
        matrix?.to_answer(self.values)
    }
}
