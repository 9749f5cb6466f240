//! Splits a line that holds several records, which `cat` makes of files without a final newline.
//!
//! Every line passes through here, so a quick scan rules out nearly all of them, and the syntax is
//! walked only for the rest.

use candymill_base::json::syntax::{self, skip_space};
use candymill_base::text::bom_len;

/// If `line` opens with a whole object or array and another starts after it, returns where the first
/// ends and where the second starts.
#[inline(always)]
pub fn split_point(line: &[u8]) -> Option<(usize, usize)> {
    let start = skip_space(line, 0);
    if !may_be_joined(&line[start..]) {
        return None;
    }
    let end = start + syntax::structure(&line[start..]).ok()?;
    Some((end, next_record(line, end)?))
}

/// Never false for a line that has a split point. It stops at the first candidate, so that the time
/// to take a long line apart stays linear.
#[inline(always)]
pub fn may_be_joined(line: &[u8]) -> bool {
    match line {
        [b'{', inside @ .., _] => {
            memchr::memchr_iter(b'}', inside).any(|brace| next_record(line, brace + 2).is_some())
        }
        // A matrix has too many brackets to visit each, so blocks of it are tested without branches.
        [b'[', after @ ..] => line.chunks(64).zip(after.chunks(64)).any(|(bytes, next_bytes)| {
            bytes.iter().zip(next_bytes).fold(false, |found, (&byte, &next)| {
                found | ((byte == b']') & (next != b',') & (next != b']'))
            })
        }),
        _ => false,
    }
}

/// Returns the start of an object or array that follows `at`, past whitespace and byte order marks.
fn next_record(line: &[u8], at: usize) -> Option<usize> {
    let marks = skip_space(line, at);
    let start = skip_space(line, marks + bom_len(&line[marks..]));
    matches!(line.get(start), Some(b'{' | b'[')).then_some(start)
}
