//! Recognizes the labels around a matrix in text that was pasted from LeetCode, such as `Input:
//! board =` and `Output:`. Letters match in either case.

use super::syntax::{self, skip_space};

/// Returns the index after any leading whitespace, and after a label `board =` or `Input: board =`
/// if a matrix follows it. `board_key` is accepted in place of `board`.
pub fn matrix_start(text: &[u8], board_key: &str) -> usize {
    let start = skip_space(text, 0);
    let name_start = after_heading(text, start, "input").unwrap_or(start);
    for name in ["board", board_key] {
        if let Some(name_end) = after_word(text, name_start, name)
            && let Some(value) = after_word(text, skip_space(text, name_end), "=")
            && text.get(skip_space(text, value)) == Some(&b'[')
        {
            return skip_space(text, value);
        }
    }
    start
}

/// Returns the index after the label that `text` opens with, or `None` if it opens with none.
///
/// A label is something that a matrix on a later line would belong to: `NAME =`, which `Input:` may
/// precede, or `Output:` or `Expected:`. If the text ends inside a possible label, the result is
/// the end of the text.
pub fn label_end(text: &[u8]) -> Option<usize> {
    let start = skip_space(text, 0);
    if let Some(end) = after_answer_heading(text, start) {
        return Some(end);
    }
    let name_start = after_heading(text, start, "input").unwrap_or(start);
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let name_end = name_start + text[name_start..].iter().take_while(is_in_name).count();
    let sign = name_end + text[name_end..].iter().take_while(|byte| b" \t".contains(byte)).count();
    match text.get(sign) {
        None => Some(sign),
        Some(b'=') if name_end > name_start => Some(skip_space(text, sign + 1)),
        Some(_) => None,
    }
}

/// Whether a record of JSON Lines opens with a label whose matrix does not end on the label's line,
/// as in `board = [[1,2],`. Only the record's first line is read.
pub fn reaches_past_its_line(record: &[u8]) -> bool {
    if matches!(record.first(), Some(b'{' | b'[')) {
        return false;
    }
    let first_line = record.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = [first_line, b"\n"].concat();
    label_end(&line).is_some_and(|start| {
        syntax::structure(&line[start..]).is_err_and(|error| start + error.at == line.len())
    })
}

/// Returns the index after `Output:` or `Expected:` and the whitespace that follows, if one of them
/// is at `at`.
pub(super) fn after_answer_heading(text: &[u8], at: usize) -> Option<usize> {
    after_heading(text, at, "output").or_else(|| after_heading(text, at, "expected"))
}

/// Returns the index after the heading `word` and the whitespace that follows, if it is at `at`. A
/// heading ends with a colon or a line break.
fn after_heading(text: &[u8], at: usize, word: &str) -> Option<usize> {
    let end = after_word(text, at, word)?;
    match text.get(end) {
        Some(b':' | b'\r' | b'\n') => Some(skip_space(text, end + 1)),
        _ => None,
    }
}

fn after_word(text: &[u8], at: usize, word: &str) -> Option<usize> {
    let end = at + word.len();
    text.get(at..end)?.eq_ignore_ascii_case(word.as_bytes()).then_some(end)
}
