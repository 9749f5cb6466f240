//! Reads the final matrix of a model's reply.
//!
//! The grade is used as a reward in training, so the default rule fails closed: it describes the
//! few forms of reply whose answer is beyond doubt, and every other reply is unreadable. The
//! [`Reader`] sees neither the board nor the right answer, so a reply gains nothing by offering
//! several answers.
//!
//! 1. [`text_after_thinking`] drops the model's thinking.
//! 2. The [`lexer`] cuts the rest into tokens, and ignores the markup that it knows.
//! 3. The strict or the loose [`Rule`] picks the tokens of the answer.
//! 4. [`matrix`] parses those tokens, which must be one matrix and nothing else.
//!
//! A reply is untrusted, so each step takes time and memory in proportion to its length.
//!
//! Under the **strict rule**, a reply must end in one declared matrix, and declare no different one
//! before it. These terms are used:
//!
//! - A *declaration* is `<answer>`, `\boxed{`, or a label. In a reply without any, the start of the
//!   text counts as one.
//! - A *label*, such as `So the final board is:`, is a few [plain words](PlainWord) at the start of
//!   a line, among them `final` or `answer`.
//! - A *draft* is the content of any declaration but the last.
//! - A *hedge* is a draft that differs from the final answer. It makes the reply unreadable.
//!
//! The **loose rule** is for replies that were never asked to declare an answer: the last matrix
//! counts. It does not look at what a reply says about that matrix, so it scores retractions,
//! hedges and replies that were cut off after a draft. It must not be used for rewards.

mod lexer;
mod matrix;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use candymill_base::text::excerpt;
use candymill_board::{BoardError, CellValues, Grid};
use regex_automata::meta::Regex;

use self::lexer::Token::{
    self, AnswerEndTag, AnswerTag, Boxed, Close, Colon, Comma, FullStop, Hash, Newline, Number,
    Open, PlainWord, RowEnd, TableRule, Word,
};
use self::lexer::{Bracket, Lexed};
use self::matrix::{Matrix, brackets_match, is_matrix_token, is_number, numbers};

/// The rule by which the answer is picked out of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// The reply must end in one declared matrix.
    #[default]
    Strict,
    /// The last matrix counts, whatever stands around it.
    Loose,
}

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
        // The loose rule is a fallback, so it agrees with the strict rule wherever that succeeds.
        let matrix = match strict_answer(&lexed, self.flat_cols) {
            Err(_) if self.rule == Rule::Loose => loose_answer(&lexed.tokens, self.flat_cols),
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

/// The marks (tags or special tokens) that start and end each kind of thinking, such as `<think>`
/// and `</think>`. Pattern `2 * k` starts kind `k`, and pattern `2 * k + 1` ends it.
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
    // For each kind of thinking: its starts minus its ends, and the text of its last start.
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

const BRACE: Token = Open(Bracket::Curly);

/// Returns the answer under the strict rule, or fails with the step that the reply does not pass.
fn strict_answer(lexed: &Lexed, flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    if let Some(mark) = &lexed.first_unknown_mark {
        return Err(NoAnswer::UnknownMark(mark.clone()));
    }
    let tokens = &lexed.tokens[..];
    let starts = declarations(tokens);
    let last = starts.last().copied().unwrap_or(0);
    let matrix = parse_declared(&tokens[last..], flat_cols).map_err(|error| match error {
        NoAnswer::NotOneMatrix if starts.is_empty() => NoAnswer::Undeclared,
        other => other,
    })?;
    if lexed.ends_open {
        return Err(NoAnswer::CutOff);
    }
    // Markup such as `\fbox` cannot declare the answer, but can start a draft. Each draft ends, at
    // the latest, where the next one from the same list or the last declaration starts.
    let other_starts =
        Vec::from_iter(lexed.draft_starts.iter().copied().filter(|&at| at < last).chain([last]));
    let spans = starts.windows(2).chain(other_starts.windows(2));
    let mut drafts = Vec::from_iter(spans.map(|span| draft(&tokens[span[0]..span[1]])));
    // In `<answer>A or \boxed{B}</answer>`, all that the tags enclose before the box is a draft.
    if tokens[last] != AnswerTag
        && tokens[last..].contains(&AnswerEndTag)
        && let Some(tag) = tokens[..last].iter().rposition(|token| *token == AnswerTag)
    {
        drafts.push(&tokens[tag..last]);
    }
    if drafts.into_iter().any(|draft| is_hedge(draft, &matrix)) {
        return Err(NoAnswer::Hedge);
    }
    Ok(matrix)
}

/// Returns the index at which each declaration starts.
fn declarations(tokens: &[Token]) -> Vec<usize> {
    let mut starts = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let starts_line = index == 0 || tokens[index - 1] == Newline;
        if matches!(token, AnswerTag | Boxed) || (starts_line && label_len(&tokens[index..]) > 0) {
            starts.push(index);
        }
    }
    starts
}

/// Returns the number of tokens in the label that opens a line, or 0 if there is none.
fn label_len(line: &[Token]) -> usize {
    // A label may be a Markdown heading, or the first key of a JSON object.
    let prefix = count_leading(line, |token| matches!(*token, Hash | BRACE));
    let words = plain_words_len(&line[prefix..], false);
    if line[prefix..][..words].contains(&PlainWord { declares: true }) { prefix + words } else { 0 }
}

/// Returns the number of tokens at the start that are plain words or the punctuation after them.
fn plain_words_len(tokens: &[Token], may_span_lines: bool) -> usize {
    if !matches!(tokens.first(), Some(PlainWord { .. })) {
        return 0;
    }
    count_leading(tokens, |token| {
        matches!(token, PlainWord { .. } | Colon | Comma) || (may_span_lines && *token == Newline)
    })
}

/// Returns the number of tokens in the declaration that `declared` starts with, including any plain
/// words that lead from it to its matrix.
fn introduction_len(declared: &[Token]) -> usize {
    let own = if matches!(declared, [AnswerTag | Boxed, ..]) { 1 } else { label_len(declared) };
    let space = count_leading(&declared[own..], |token| matches!(*token, Newline | BRACE));
    match plain_words_len(&declared[own + space..], true) {
        0 => own,
        words => own + space + words,
    }
}

/// Parses the matrix of the last declaration. Fails if more than full stops and `</answer>` follow.
fn parse_declared(declared: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let (introduction, rest) = declared.split_at(introduction_len(declared));
    let in_tags = without_last(without_last(rest, FullStop), AnswerEndTag);
    let has_end_tag = rest[in_tags.len()..].contains(&AnswerEndTag);
    let answer = if has_end_tag { without_last(in_tags, FullStop) } else { in_tags };
    // The brace of `{"answer": ..}` or `\boxed{board = ..}` is closed after the matrix.
    let braces = introduction.iter().filter(|token| **token == BRACE);
    Matrix::parse(&Vec::from_iter(braces.chain(answer).copied()), flat_cols)
}

/// Strips any line breaks from the end of `tokens`, and then one `last` token if it is there.
fn without_last(tokens: &[Token], last: Token) -> &[Token] {
    let end = tokens.iter().rposition(|token| *token != Newline).map_or(0, |index| index + 1);
    tokens[..end].strip_suffix(&[last]).unwrap_or(&tokens[..end])
}

/// Returns the draft of an earlier declaration: everything up to its `</answer>`. Without that tag,
/// it is the rest of the line and any later tokens up to the next word.
fn draft(declared: &[Token]) -> &[Token] {
    let rest = &declared[introduction_len(declared)..];
    let end = rest.iter().position(|token| *token == AnswerEndTag).unwrap_or_else(|| {
        let line = count_leading(rest, |token| *token != Newline);
        line + count_leading(&rest[line..], |token| !matches!(token, Word | PlainWord { .. }))
    });
    &rest[..end]
}

/// Whether a draft is a hedge: it has at least a row's worth of numbers, and does not repeat the
/// answer. A repetition may have a few more numbers on one side, as in "Final board after 2
/// rounds".
fn is_hedge(draft: &[Token], answer: &Matrix) -> bool {
    let cells = Vec::from_iter(numbers(draft));
    let repeats_answer = cells.len() < answer.cells.len() + answer.cols
        && (cells.starts_with(&answer.cells) || cells.ends_with(&answer.cells));
    cells.len() >= answer.cols && !repeats_answer
}

fn count_leading(tokens: &[Token], is_wanted: impl Fn(&Token) -> bool) -> usize {
    tokens.iter().take_while(|token| is_wanted(token)).count()
}

/// Returns the answer under the loose rule: the last matrix in the last answer tags, or else the
/// last one in the whole text. Fails if there is none, or if that one is malformed.
fn loose_answer(tokens: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let tagged = tokens.iter().rposition(|token| *token == AnswerTag).and_then(|tag| {
        let inside = tokens[tag + 1..].split(|token| *token == AnswerEndTag).next()?;
        let is_all_matrix = inside.iter().all(is_matrix_token) && inside.iter().any(is_number);
        last_matrix(inside, flat_cols).or(is_all_matrix.then_some(inside))
    });
    let found = tagged.or_else(|| last_matrix(tokens, flat_cols));
    Matrix::parse(found.ok_or(NoAnswer::NoMatrix)?, flat_cols)
}

/// Returns the matrix that ends last, or the outer one if two end together.
fn last_matrix(tokens: &[Token], flat_cols: Option<usize>) -> Option<&[Token]> {
    let found = [last_in_brackets(tokens, flat_cols.is_some()), last_in_lines(tokens)];
    Some(&tokens[found.into_iter().flatten().max_by_key(|range| (range.end, range.len()))?])
}

/// Returns the span of the last pair of brackets that encloses rows and no text. A single row, as
/// in `(1, 0)`, counts only if `accepts_flat_list` is set.
fn last_in_brackets(tokens: &[Token], accepts_flat_list: bool) -> Option<Range<usize>> {
    let mut found = None;
    let mut opened = Vec::new();
    // Each of these is the index of a number token. `last_number` is the latest one, and
    // `before_break` the latest that a line break or `;` follows. `ended_row` is the latest that is
    // known to end a row, because another row or a closing bracket has come after it.
    let mut last_number = 0;
    let mut before_break = 0;
    let mut ended_row = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Open(_) => opened.push(index),
            Number(_) => (last_number, ended_row) = (index, ended_row.max(before_break)),
            Newline | RowEnd => before_break = last_number,
            Close(_) => {
                let latest_row = if accepts_flat_list { last_number } else { ended_row };
                if let Some(start) = opened.pop().filter(|&start| latest_row > start) {
                    found = Some(start..index + 1);
                }
                ended_row = last_number;
            }
            _ if !is_matrix_token(token) => opened.clear(),
            _ => {}
        }
    }
    found
}

/// Returns the span of the last two or more rows that follow each other on lines of their own. The
/// first may come after a colon, and the last may end in a full stop.
fn last_in_lines(tokens: &[Token]) -> Option<Range<usize>> {
    let mut found = None;
    let mut block_start = 0;
    let mut rows = 0;
    let mut line_start = 0;
    for line in tokens.split(|token| *token == Newline) {
        let after_colon = line.iter().rposition(|token| *token == Colon).map_or(0, |at| at + 1);
        let row = line[after_colon..].strip_suffix(&[FullStop]).unwrap_or(&line[after_colon..]);
        let is_row = row.iter().any(is_number)
            && row.iter().all(is_matrix_token)
            && row.iter().filter(|token| matches!(token, Open(_))).count() <= 1
            && brackets_match(row);
        if after_colon > 0 || !(is_row || row == [TableRule]) {
            rows = 0;
        }
        if is_row {
            let start = line_start + after_colon;
            if rows == 0 {
                block_start = start;
            }
            rows += row.split(|token| *token == RowEnd).filter(|part| !part.is_empty()).count();
            if rows > 1 {
                found = Some(block_start..start + row.len());
            }
        }
        line_start += line.len() + 1;
    }
    found
}
