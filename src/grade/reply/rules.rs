//! The two rules that pick the tokens of the answer out of a reply.
//!
//! Under the **strict rule**, a reply must end in one declared matrix, and declare no different one
//! before it. These terms are used:
//!
//! - A *declaration* is `<answer>`, `\boxed{`, or a label. In a reply without any, the start of the
//!   text counts as one.
//! - A *label* is the start of a line that opens with a few plain words, among them `final` or
//!   `answer`.
//! - A *draft* is what a declaration other than the last holds.
//! - A *hedge* is a draft that differs from the final answer. It makes the reply unreadable.
//!
//! The **loose rule** is for replies that were never asked to declare an answer: the last matrix
//! counts. It does not look at what a reply says about that matrix, so it scores retractions,
//! hedges and replies that were cut off after a draft. It must not be used for rewards.

use std::ops::Range;

use super::NoAnswer;
use super::lexer::Token::{
    self, AnswerEndTag, AnswerTag, Boxed, Close, Colon, Comma, FullStop, Hash, Newline, Number,
    Open, PlainWord, RowEnd, TableRule, Word,
};
use super::lexer::{Bracket, Lexed};
use super::matrix::{Matrix, brackets_match, is_matrix_token, is_number, numbers};

const BRACE: Token = Open(Bracket::Curly);

/// Returns the answer under the strict rule, or fails with the step that the reply does not pass.
pub fn strict_answer(lexed: &Lexed, flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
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
    let others = Vec::from_iter(lexed.drafts.iter().copied().filter(|&at| at < last).chain([last]));
    let spans = starts.windows(2).chain(others.windows(2));
    let mut drafts = Vec::from_iter(spans.map(|span| draft(&tokens[span[0]..span[1]])));
    // If answer tags enclose the last declaration, all that they hold before it is declared too.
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
    let marks = count_leading(line, |token| matches!(*token, Hash | BRACE));
    let words = plain_words_len(&line[marks..], false);
    if line[marks..][..words].contains(&PlainWord { declares: true }) { marks + words } else { 0 }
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

/// Parses the matrix of the last declaration. Fails unless only closing marks follow it.
fn parse_declared(declared: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let (introduction, rest) = declared.split_at(introduction_len(declared));
    let in_tags = without_last(without_last(rest, FullStop), AnswerEndTag);
    let has_end_tag = rest[in_tags.len()..].contains(&AnswerEndTag);
    let answer = if has_end_tag { without_last(in_tags, FullStop) } else { in_tags };
    // The brace of `{"answer": ..}` or `\boxed{board = ..}` is closed after the matrix.
    let braces = introduction.iter().filter(|token| **token == BRACE);
    Matrix::parse(&Vec::from_iter(braces.chain(answer).copied()), flat_cols)
}

/// Returns `tokens` without the line breaks at their end, and then without `last` if they end in
/// that.
fn without_last(tokens: &[Token], last: Token) -> &[Token] {
    let end = tokens.iter().rposition(|token| *token != Newline).map_or(0, |index| index + 1);
    tokens[..end].strip_suffix(&[last]).unwrap_or(&tokens[..end])
}

/// Returns the draft that an earlier declaration holds: everything up to its `</answer>`, or else
/// the rest of its line and what follows that up to the next word.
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

/// Returns the number of tokens at the start for which `is_wanted` holds.
fn count_leading(tokens: &[Token], is_wanted: impl Fn(&Token) -> bool) -> usize {
    tokens.iter().take_while(|token| is_wanted(token)).count()
}

/// Returns the answer under the loose rule: the last matrix in the last answer tags, or else the
/// last one in the whole text. Fails if there is none, or if that one is malformed.
pub fn loose_answer(tokens: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let tagged = tokens.iter().rposition(|token| *token == AnswerTag).and_then(|tag| {
        let inside = tokens[tag + 1..].split(|token| *token == AnswerEndTag).next()?;
        let is_all_matrix = inside.iter().all(is_matrix_token) && inside.iter().any(is_number);
        last_matrix(inside, flat_cols).or(is_all_matrix.then_some(inside))
    });
    let found = tagged.or_else(|| last_matrix(tokens, flat_cols));
    Matrix::parse(found.ok_or(NoAnswer::NoMatrix)?, flat_cols)
}

/// Returns the matrix that ends last. Of two that end together, it is the one that holds the other.
fn last_matrix(tokens: &[Token], flat_cols: Option<usize>) -> Option<&[Token]> {
    let found = [last_in_brackets(tokens, flat_cols.is_some()), last_in_lines(tokens)];
    Some(&tokens[found.into_iter().flatten().max_by_key(|range| (range.end, range.len()))?])
}

/// Returns the span of the last pair of brackets that holds rows and no text. One row alone is only
/// a list, which counts only with `takes_list`.
fn last_in_brackets(tokens: &[Token], takes_list: bool) -> Option<Range<usize>> {
    let mut found = None;
    let mut opened = Vec::new();
    // These are indices of numbers: the latest, the latest that a line break or `;` follows, and the
    // latest that is known to end a row, since another row or a closing bracket has come after it.
    let mut number = 0;
    let mut before_break = 0;
    let mut ended_row = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Open(_) => opened.push(index),
            Number(_) => (number, ended_row) = (index, ended_row.max(before_break)),
            Newline | RowEnd => before_break = number,
            Close(_) => {
                let latest_row = if takes_list { number } else { ended_row };
                if let Some(start) = opened.pop().filter(|&start| latest_row > start) {
                    found = Some(start..index + 1);
                }
                ended_row = number;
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
