//! Reads the final matrix of a model's reply.
//!
//! The grade is used as a reward, so the strict rule fails closed: it describes the few forms of
//! reply whose answer is beyond doubt, and every other reply is unreadable. The reader sees neither
//! the board nor the right answer, so a reply gains nothing by offering several.
//!
//! 1. [`text_after_thinking`] drops the model's thinking.
//! 2. The [`lexer`] cuts the rest into tokens, and ignores the markup that it knows.
//! 3. One of the two [`rules`], strict or loose, picks the tokens of the answer.
//! 4. [`matrix`] parses those tokens, which must be one matrix and nothing else.
//!
//! A reply is untrusted, so each step takes time and memory in proportion to its length.

mod lexer;
mod matrix;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use candymill_base::text::excerpt;
use candymill_board::{BoardError, CellValues, Grid};
use regex_automata::meta::Regex;

/// The rule by which the answer is picked out of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// The reply must end in one declared matrix.
    #[default]
    Strict,
    /// The last matrix counts, whatever stands around it.
    Loose,
}

/// Reads the answers of replies, under the settings in its fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a> {
    pub rule: Rule,
    /// A marker that a reply must contain. Only what follows its last occurrence counts.
    pub answer_after: Option<&'a str>,
    /// The numbers that stand for an empty cell and a hole.
    pub values: CellValues,
    /// The width of the board, if a flat list of cells is to count as a matrix.
    pub flat_cols: Option<usize>,
}

impl Reader<'_> {
    /// Returns the reply's answer, or fails with the step of the rule that the reply does not pass.
    pub fn read(&self, reply: &[u8]) -> Result<Answer, NoAnswer> {
        let text = lexer::normalize(&String::from_utf8_lossy(reply));
        let marker = self.answer_after.map(lexer::normalize);
        let lexed = lexer::lex(text_after_thinking(&text, marker.as_deref())?);
        let matrix = match rules::strict_answer(&lexed, self.flat_cols) {
            Err(_) if self.rule == Rule::Loose => {
                rules::loose_answer(&lexed.tokens, self.flat_cols)
            }
            declared => declared,
        };
        matrix?.to_answer(self.values)
    }
}

/// The board that a reply gives as its final answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub grid: Grid,
    /// Whether the board was written as one flat list.
    pub is_flat: bool,
}

/// The reason why a reply has no readable answer. Any text that it quotes is shortened and safe to
/// print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the reply ends inside {0}")]
    StillThinking(String),
    #[error("the reply lacks the text that its answer must come after")]
    NoMarker,
    #[error("the reply has the unknown mark {0}, which may open thinking")]
    UnknownMark(String),
    #[error("the reply declares no answer, and is more than a matrix")]
    Undeclared,
    #[error("the reply has no matrix")]
    NoMatrix,
    #[error("the answer is cut off, or its brackets do not match")]
    CutOff,
    #[error("what follows the reply's last declaration is not one matrix and nothing else")]
    NotOneMatrix,
    #[error("the reply declares two different answers")]
    Hedge,
    #[error("the answer's flat list of {cells} cells does not fill rows of {cols}")]
    PartialRow { cells: usize, cols: usize },
    #[error("row {row}, column {col} of the answer is no candy, empty cell or hole")]
    NotACell { row: usize, col: usize },
    #[error(transparent)]
    Shape(BoardError),
}

/// The marks that start and end each kind of thinking. Pattern `2 * k` starts kind `k`, and the
/// next pattern ends it. An end closes only a start of its own kind.
static THINKING_MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let named = ["think(?:ing)?", "thought", "reasoning"].map(|name| {
        let name = format!("(?:[a-z0-9_]{{1,16}}:)?{name}");
        [
            format!(r"(?i)[<◁]{name}[>▷]|<\|(?:begin_of|start)_{name}\|>"),
            format!(r"(?i)[<◁]/{name}[>▷]|<\|end(?:_of)?_{name}\|>"),
        ]
    });
    let fixed = [
        [r"\[THINK\]", r"\[/THINK\]"],
        [r"<\|channel>", r"<channel\|>"],
        // The bare words are what is left of gpt-oss's marks when special tokens are stripped.
        [
            r"<\|channel\|>analysis|\A[ \n]*analysis",
            r"<\|channel\|>final<\|message\|>|assistantfinal",
        ],
    ];
    let patterns = named.as_flattened().iter().map(String::as_str).chain(fixed.concat());
    Regex::new_many(&Vec::from_iter(patterns)).expect("the patterns are valid")
});

/// Returns the text after the last end of thinking, and after the last `marker` if one is given.
/// Fails if some kind of thinking has more starts than ends, or if the marker is missing.
fn text_after_thinking<'a>(text: &'a str, marker: Option<&str>) -> Result<&'a str, NoAnswer> {
    // For each kind of thinking, this holds its number of starts minus its ends, and the text of
    // its last start.
    let mut kinds = vec![(0_isize, ""); THINKING_MARKS.pattern_len() / 2];
    let mut from = 0;
    for mark in THINKING_MARKS.find_iter(text) {
        let pattern = mark.pattern().as_usize();
        let (unclosed, last_start) = &mut kinds[pattern / 2];
        if pattern.is_multiple_of(2) {
            *unclosed += 1;
            *last_start = text[mark.range()].trim_start();
        } else {
            *unclosed -= 1;
            from = mark.end();
        }
    }
    if let Some((_, start)) = kinds.iter().find(|(unclosed, _)| *unclosed > 0) {
        return Err(NoAnswer::StillThinking(excerpt(start.as_bytes())));
    }
    if let Some(marker) = marker {
        from = from.max(text.rfind(marker).ok_or(NoAnswer::NoMarker)? + marker.len());
    }
    Ok(&text[from..])
}
