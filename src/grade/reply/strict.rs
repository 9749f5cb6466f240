//! The strict rule: a reply must end in one declared matrix, and declare no other before it.
//!
//! A *declaration* is `<answer>`, `\boxed{`, or a *label*: a line that opens with a few plain words,
//! among them `final` or `answer`. In a reply without any, the start of the text stands for one.

use super::answer::NoAnswer;
use super::lexer::Token::{
    self, AnswerEndTag, AnswerTag, Boxed, Colon, Comma, FullStop, Hash, Newline, Open, PlainWord,
    Word,
};
use super::lexer::{Bracket, Lexed};
use super::matrix::{Matrix, numbers};

const BRACE: Token = Open(Bracket::Curly);

/// Returns the declared matrix, or the step of the rule that the reply fails.
pub fn answer(lexed: &Lexed, flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    if let Some(mark) = &lexed.first_unknown_mark {
        return Err(NoAnswer::UnknownMark(mark.clone()));
    }
    let tokens = &lexed.tokens[..];
    let starts = declarations(tokens);
    let last = starts.last().copied().unwrap_or(0);
    let matrix = read_declared(&tokens[last..], flat_cols).map_err(|error| match error {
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
    if drafts.into_iter().any(|draft| differs(draft, &matrix)) {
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

/// Returns the length of the label that opens a line, or 0 if there is none.
fn label_len(line: &[Token]) -> usize {
    let marks = count_leading(line, |token| matches!(*token, Hash | BRACE));
    let words = plain_words_len(&line[marks..], false);
    if line[marks..][..words].contains(&PlainWord { declares: true }) { marks + words } else { 0 }
}

/// Returns the length of the plain words that `tokens` open with, and of the punctuation after each.
fn plain_words_len(tokens: &[Token], may_span_lines: bool) -> usize {
    if !matches!(tokens.first(), Some(PlainWord { .. })) {
        return 0;
    }
    count_leading(tokens, |token| {
        matches!(token, PlainWord { .. } | Colon | Comma) || (may_span_lines && *token == Newline)
    })
}

/// Returns the length of a declaration, and of any plain words that lead from it to its matrix.
fn introduction_len(declared: &[Token]) -> usize {
    let own = if matches!(declared, [AnswerTag | Boxed, ..]) { 1 } else { label_len(declared) };
    let space = count_leading(&declared[own..], |token| matches!(*token, Newline | BRACE));
    match plain_words_len(&declared[own + space..], true) {
        0 => own,
        words => own + space + words,
    }
}

/// Reads the last declaration, which must reach to the end of the reply.
fn read_declared(declared: &[Token], flat_cols: Option<usize>) -> Result<Matrix, NoAnswer> {
    let (introduction, rest) = declared.split_at(introduction_len(declared));
    let in_tags = without_last(without_last(rest, FullStop), AnswerEndTag);
    let has_end_tag = rest[in_tags.len()..].contains(&AnswerEndTag);
    let answer = if has_end_tag { without_last(in_tags, FullStop) } else { in_tags };
    // The brace of `{"answer": ..}` or `\boxed{board = ..}` is closed after the matrix.
    let braces = introduction.iter().filter(|token| **token == BRACE);
    Matrix::read(&Vec::from_iter(braces.chain(answer).copied()), flat_cols)
}

/// Drops the line breaks at the end of `tokens`, and then `last` if they end in that.
fn without_last(tokens: &[Token], last: Token) -> &[Token] {
    let end = tokens.iter().rposition(|token| *token != Newline).map_or(0, |index| index + 1);
    tokens[..end].strip_suffix(&[last]).unwrap_or(&tokens[..end])
}

/// Returns what an earlier declaration holds: all up to its `</answer>`, or else the rest of its line
/// and what follows that up to the next word.
fn draft(declared: &[Token]) -> &[Token] {
    let rest = &declared[introduction_len(declared)..];
    let end = rest.iter().position(|token| *token == AnswerEndTag).unwrap_or_else(|| {
        let line = count_leading(rest, |token| *token != Newline);
        line + count_leading(&rest[line..], |token| !matches!(token, Word | PlainWord { .. }))
    });
    &rest[..end]
}

/// Whether a draft has a row's worth of numbers or more, and is not the answer again. The answer may
/// have a few numbers on one side, as after "Final board after 2 rounds".
fn differs(draft: &[Token], answer: &Matrix) -> bool {
    let cells = Vec::from_iter(numbers(draft));
    let repeats_answer = cells.len() < answer.cells.len() + answer.cols
        && (cells.starts_with(&answer.cells) || cells.ends_with(&answer.cells));
    cells.len() >= answer.cols && !repeats_answer
}

fn count_leading(tokens: &[Token], is_wanted: impl Fn(&Token) -> bool) -> usize {
    tokens.iter().take_while(|token| is_wanted(token)).count()
}
