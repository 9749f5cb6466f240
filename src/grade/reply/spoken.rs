//! Narrows a reply to the part that counts: what follows its thinking, and is in its answer tags.

use std::ops::Range;

use bstr::ByteSlice;

use super::answer::NoAnswer;
use super::characters::{is_any_of, leading};

/// A longer name between `<` and `>` is no tag.
const LONGEST_NAME: usize = 64;
const THINKING_TAGS: [&str; 3] = ["think", "thinking", "thought"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Thinking,
    Reasoning,
    Answer,
}

struct Tag {
    kind: Kind,
    is_closing: bool,
    span: Range<usize>,
}

/// Where a reply's answer may be.
pub struct Spoken<'a> {
    /// The content of the last pair of answer tags, or else all that counts.
    pub text: &'a [u8],
    /// What follows a later `<answer>` that was never closed.
    pub unclosed: Option<&'a [u8]>,
}

pub fn of<'a>(reply: &'a [u8], answer_after: Option<&str>) -> Result<Spoken<'a>, NoAnswer> {
    let mut start = thinking_end(reply)?;
    if let Some(marker) = answer_after {
        start = start.max(reply.rfind(marker).ok_or(NoAnswer::NoMarker)? + marker.len());
    }
    let text = &reply[start..];
    let mut pair = None;
    let mut latest_open = None;
    let mut first_open = None;
    let mut is_reasoning = false;
    for Tag { kind, is_closing, span } in tags(text) {
        if kind == Kind::Reasoning {
            if is_closing && !is_reasoning {
                // The marker stood in the reasoning after an answer.
                return Err(NoAnswer::NoMarker);
            }
            is_reasoning = !is_closing;
        } else if kind != Kind::Answer || is_reasoning {
            continue;
        } else if !is_closing {
            latest_open = Some(span.end);
            first_open = first_open.or(latest_open);
        } else if let Some(open) = latest_open.take() {
            pair = Some(&text[open..span.start]);
            first_open = None;
        }
    }
    let unclosed = first_open.filter(|_| pair.is_some()).map(|open| &text[open..]);
    Ok(Spoken { text: pair.unwrap_or(text), unclosed })
}

/// Where the last thinking ends.
fn thinking_end(reply: &[u8]) -> Result<usize, NoAnswer> {
    let mut end = 0;
    // The outermost open tag. The end of reasoning inside thinking does not close it.
    let mut open: Option<Tag> = None;
    let mut is_in_answer = false;
    let mut answer_end = None;
    let mut explains_answer = false;
    for tag in tags(reply) {
        let previous_answer_end = answer_end.take();
        if tag.kind == Kind::Answer {
            answer_end = (tag.is_closing && is_in_answer).then_some(tag.span.end);
            is_in_answer = !tag.is_closing;
        } else if !tag.is_closing && open.is_none() {
            explains_answer = tag.kind == Kind::Reasoning
                && previous_answer_end
                    .is_some_and(|end| reply[end..tag.span.start].trim_ascii().is_empty());
            open = Some(tag);
        } else if !tag.is_closing {
            explains_answer = false;
        } else if open
            .as_ref()
            .is_none_or(|open| open.kind == tag.kind || tag.kind == Kind::Thinking)
        {
            if !(explains_answer && tag.kind == Kind::Reasoning) {
                end = tag.span.end;
                is_in_answer = false;
            }
            explains_answer = false;
            open = None;
        }
    }
    match open {
        Some(tag) => Err(NoAnswer::StillThinking(reply[tag.span].to_str_lossy().into())),
        None => Ok(end),
    }
}

fn tags(text: &[u8]) -> impl Iterator<Item = Tag> {
    memchr::memchr2_iter(b'<', b'[', text).filter_map(|start| {
        let (kind, is_closing, len) = tag_at(&text[start..])?;
        Some(Tag { kind, is_closing, span: start..start + len })
    })
}

/// Its kind, whether it closes, and its length.
fn tag_at(text: &[u8]) -> Option<(Kind, bool, usize)> {
    for (mark, is_closing) in [
        ("[THINK]", false),
        ("[/THINK]", true),
        ("<|channel|>analysis", false),
        ("<|channel|>final", true),
    ] {
        if text.starts_with_str(mark) {
            return Some((Kind::Thinking, is_closing, mark.len()));
        }
    }
    let inside = text.strip_prefix(b"<")?;
    let is_closing = inside.starts_with(b"/");
    let inside = &inside[usize::from(is_closing)..inside.len().min(LONGEST_NAME)];
    let name_len = leading(inside, |byte| byte.is_ascii_alphanumeric() || b":_-.".contains(byte));
    if inside.get(name_len) != Some(&b'>') {
        return None;
    }
    let full_name = &inside[..name_len];
    let name = full_name.rsplit_str(":").next()?;
    let kind = if is_any_of(name, &THINKING_TAGS) {
        Kind::Thinking
    } else if is_any_of(name, &["reasoning"]) {
        Kind::Reasoning
    } else if is_any_of(full_name, &["answer"]) {
        Kind::Answer
    } else {
        return None;
    };
    Some((kind, is_closing, usize::from(is_closing) + name_len + 2))
}
