//! Words for the commands and flags that messages advise, safe to paste into a POSIX shell.

use crate::text::printable;

/// Nobody would paste a longer word, and a hostile key can have megabytes.
const LONGEST_WORD: usize = 4096;

/// `text` as one word. `None` if it cannot be shown whole and as it is.
pub fn word(text: &str) -> Option<String> {
    let is_lossy = text.contains(char::REPLACEMENT_CHARACTER);
    if text.len() > LONGEST_WORD || is_lossy || printable(text) != text {
        return None;
    }
    Some(shlex::try_quote(text).ok()?.into())
}

/// A flag and its value, which must not pass for another flag.
pub fn flag(name: &str, value: &str) -> Option<String> {
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    Some(format!("{name}{separator}{}", word(value)?))
}
