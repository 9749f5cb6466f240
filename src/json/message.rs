//! Finds the text of a reply in a chat message, a list of messages or a list of content parts.

use std::ops::Range;

use super::key::with_content;
use super::lookup::by_path;
use super::members::items;
use super::number::whole_number;
use super::syntax;
use crate::text::printable;

/// Why a value holds no text to grade.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoReply {
    #[error("the reply's last message is not the assistant's")]
    NotTheAssistants,
    #[error("the reply has no text")]
    NoText,
    #[error("there are several replies; grade one, such as {first}")]
    Several { first: String },
}

/// Whether a valid value is text, a message or a list of these, and not a list of cells.
pub fn is_reply(value: &[u8]) -> bool {
    let Some(start) = value.iter().position(|&byte| byte != b'[' && !syntax::is_space(byte)) else {
        return false;
    };
    match value[start] {
        b'{' => start > 0 || field(value, 0..value.len(), "role").is_some(),
        b'"' if start > 0 => {
            let end = syntax::value(value, start, 0).unwrap_or(value.len());
            !str::from_utf8(&value[start..end]).is_ok_and(|cell| whole_number(cell).is_ok())
        }
        first => first == b'"',
    }
}

/// Lends the text of such a value, which goes by `path`.
pub fn with_reply<T>(
    value: &[u8],
    path: &str,
    read: impl FnOnce(&[u8]) -> T,
) -> Result<T, NoReply> {
    let found = &value[innermost(value, printable(path))?];
    if found.starts_with(b"\"") {
        return with_content(found, read).ok_or(NoReply::NoText);
    }
    let mut joined = Vec::new();
    for part in items(found, 0) {
        if has_string(found, &part, "type", &["text", "output_text"]) {
            let text = field(found, part, "text").ok_or(NoReply::NoText)?;
            with_content(&found[text], |content| joined.extend_from_slice(content))
                .ok_or(NoReply::NoText)?;
        }
    }
    if joined.is_empty() { Err(NoReply::NoText) } else { Ok(read(&joined)) }
}

/// Goes down to a string or a list of parts.
fn innermost(text: &[u8], mut path: String) -> Result<Range<usize>, NoReply> {
    let mut value = 0..text.len();
    loop {
        match text[value.start] {
            b'"' => return Ok(value),
            b'{' if has_string(text, &value, "role", &["assistant"]) => {
                value = field(text, value, "content").ok_or(NoReply::NoText)?;
                path += ".content";
            }
            b'{' if field(text, value.clone(), "role").is_some() => {
                return Err(NoReply::NotTheAssistants);
            }
            b'[' => {
                let list = || items(text, value.start);
                let has = |item, key| field(text, item, key).is_some();
                let (index, last) = list().enumerate().last().ok_or(NoReply::NoText)?;
                if !list().any(|item| has(item, "role")) {
                    if list().all(|item| has(item, "type")) {
                        return Ok(value);
                    }
                    if index > 0 {
                        return Err(NoReply::Several { first: path + ".0" });
                    }
                } else if !has(last.clone(), "role") {
                    return Err(NoReply::NotTheAssistants);
                }
                value = last;
                path += &format!(".{index}");
            }
            _ => return Err(NoReply::NoText),
        }
    }
}

/// A key that is there twice counts as absent.
fn field(text: &[u8], object: Range<usize>, key: &str) -> Option<Range<usize>> {
    by_path(text, object, key).ok().flatten()
}

fn has_string(text: &[u8], object: &Range<usize>, key: &str, wanted: &[&str]) -> bool {
    let is_wanted =
        |content: &[u8]| wanted.iter().any(|name| content.eq_ignore_ascii_case(name.as_bytes()));
    field(text, object.clone(), key)
        .is_some_and(|value| with_content(&text[value], is_wanted) == Some(true))
}
