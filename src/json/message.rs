//! Finds the text of a model's reply in a chat message, a list of messages or of content parts, or
//! a whole response as an API's client has stored it.
//!
//! All these forms nest the same few kinds of object and list. So instead of a parser for each API,
//! there is one recursive descent to the text, which gives up at any sign that the reply is
//! unfinished or is not the only one. [`crate::grade::reply`] then reads the answer from that text.
//!
//! A *part* is one item of a message's content. *Thinking* is a model's reasoning before it
//! answers.

use std::ops::Range;

use candymill_base::json::{
    Field, fields, is_given, items, syntax, unquote, whole_number, with_content,
};
use candymill_base::text::{excerpt, printable};

use super::record::find_by_name;

/// The keys under which an object without a role holds the rest of a response.
const WRAPPERS: [&str; 6] = ["choices", "candidates", "message", "output", "outputs", "parts"];

/// The keys that say why a model stopped.
const FINISH_KEYS: [&str; 3] = ["finish_reason", "finishReason", "done_reason"];
/// The values of the [`FINISH_KEYS`] that mean a complete reply. Any other means an unfinished one.
const FINISHED: [&str; 8] =
    ["stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "1"];

/// The keys that may say why a model stopped, but may also hold a stop sequence or a harness's own
/// status.
const STATUS_KEYS: [&str; 4] = ["stop_reason", "stopReason", "native_finish_reason", "status"];
/// The values of the [`STATUS_KEYS`] that mean an unfinished reply. Any other is accepted.
#[rustfmt::skip]
const UNFINISHED: [&str; 13] = [
    "max_tokens", "length", "model_context_window_exceeded", "pause_turn", "tool_use", "refusal",
    "content_filtered", "guardrail_intervened",
    "incomplete", "in_progress", "queued", "failed", "cancelled",
];

/// The keys under which a message or a part carries thinking apart from the text.
const THINKING_KEYS: [&str; 4] = ["reasoning_content", "reasoningContent", "reasoning", "thinking"];

/// The reason why a JSON value holds no reply to grade.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoReply {
    #[error("the reply's last message is not the assistant's")]
    NotTheAssistants,
    #[error("the reply has no text")]
    NoText,
    #[error("there are several replies; grade one, such as {first}")]
    Several { first: String },
    #[error("the reply hit the token limit, or is otherwise unfinished: its {key} is {value}")]
    Unfinished { key: &'static str, value: String },
    #[error("the reply has the key {0} twice")]
    KeyTwice(&'static str),
}

/// The text of a model's reply, taken out of the JSON around it.
#[derive(Default)]
pub struct Reply {
    /// The unescaped text. It is bytes because a string that was cut inside a character may have a
    /// lone surrogate.
    pub text: Vec<u8>,
    /// Whether a server has already removed the thinking and its tags from the text.
    pub has_thinking_apart: bool,
}

/// Whether a valid JSON value can be a reply: a string, an object or a list of these, but not a
/// list of cells.
pub fn is_reply(value: &[u8]) -> bool {
    let Some(start) = value.iter().position(|&byte| byte != b'[' && !syntax::is_space(byte)) else {
        return false;
    };
    match value[start] {
        b'"' if start > 0 => {
            let end = syntax::value(value, start, 0).unwrap_or(value.len());
            !str::from_utf8(&value[start..end]).is_ok_and(|cell| whole_number(cell).is_ok())
        }
        first => matches!(first, b'"' | b'{'),
    }
}

impl Reply {
    /// Finds the reply in a valid JSON value, which error messages call `path`. Fails unless the
    /// value holds exactly one finished reply from the assistant.
    pub fn find(value: &[u8], path: &str) -> Result<Self, NoReply> {
        let mut reply = Self::default();
        reply.descend(value, printable(path))?;
        Ok(reply)
    }

    /// Appends the text that `value` leads to.
    fn descend(&mut self, value: &[u8], path: String) -> Result<(), NoReply> {
        match value[0] {
            b'[' => self.descend_list(value, path),
            b'{' => {
                let (key, inner) = self.content_field(&Object::new(value))?;
                self.descend(inner, format!("{path}.{key}"))
            }
            _ => self.add_text(value),
        }
    }

    /// Returns the key and the value of the field of `object` that leads on to the text.
    fn content_field<'a>(
        &mut self,
        object: &Object<'a>,
    ) -> Result<(&'static str, &'a [u8]), NoReply> {
        object.check_finished()?;
        self.has_thinking_apart |= object.has_thinking()?;
        let content = match object.word("role")?.as_deref() {
            Some("assistant" | "model") => object.first_field(&["content", "parts"])?,
            Some(_) => return Err(NoReply::NotTheAssistants),
            // A Gemini candidate has a whole message as its content, and a plain completion has
            // only text.
            None => match (object.first_field(&WRAPPERS)?, object.get("content")?) {
                (Some(wrapped), _) => Some(wrapped),
                (None, Some(message @ [b'{', ..])) => Some(("content", message)),
                (None, _) if object.first_field(&FINISH_KEYS)?.is_some() => {
                    object.first_field(&["text", "response"])?
                }
                (None, _) => None,
            },
        };
        content.ok_or(NoReply::NoText)
    }

    /// Appends the text of a list: all its parts, its last message or its only choice.
    fn descend_list(&mut self, list: &[u8], path: String) -> Result<(), NoReply> {
        let objects = || items(list, 0).map(|item| Object::new(&list[item]));
        let (index, last) = items(list, 0).enumerate().last().ok_or(NoReply::NoText)?;
        let mut has_messages = false;
        let mut is_all_parts = true;
        for object in objects() {
            let is_message = object.get("role")?.is_some();
            has_messages |= is_message;
            is_all_parts &= !is_message && object.is_part()?;
            self.has_thinking_apart |= !is_message && object.has_thinking()?;
        }
        if is_all_parts {
            for part in objects() {
                part.part_text()?.map_or(Ok(()), |text| self.add_text(text))?;
            }
            return if self.text.is_empty() { Err(NoReply::NoText) } else { Ok(()) };
        }
        if has_messages && Object::new(&list[last.clone()]).get("role")?.is_none() {
            return Err(NoReply::NotTheAssistants);
        }
        if !has_messages && index > 0 {
            return Err(NoReply::Several { first: path + ".0" });
        }
        self.descend(&list[last], format!("{path}.{index}"))
    }

    /// Appends the content of a JSON string. Fails for any other kind of value.
    fn add_text(&mut self, string: &[u8]) -> Result<(), NoReply> {
        let added = with_content(string, |content| self.text.extend_from_slice(content));
        added.filter(|()| string[0] == b'"').ok_or(NoReply::NoText)
    }
}

/// A valid JSON value and its fields, of which it has none unless it is an object.
struct Object<'a> {
    text: &'a [u8],
    fields: Vec<Field>,
}

impl<'a> Object<'a> {
    fn new(text: &'a [u8]) -> Self {
        let fields = if text[0] == b'{' { fields(text, 0).collect() } else { Vec::new() };
        Self { text, fields }
    }

    /// Returns the value under `key`, and fails if the key occurs twice. A null counts as absent,
    /// because dataframes and client libraries write it for a missing field.
    fn get(&self, key: &'static str) -> Result<Option<&'a [u8]>, NoReply> {
        let found = find_by_name(self.text, key, |visit| self.fields.iter().for_each(visit));
        let is_given = |value: &Range<usize>| is_given(self.text, value);
        Ok(found.or(Err(NoReply::KeyTwice(key)))?.filter(is_given).map(|value| &self.text[value]))
    }

    fn first_field(
        &self,
        keys: &[&'static str],
    ) -> Result<Option<(&'static str, &'a [u8])>, NoReply> {
        let entry =
            |&key: &&'static str| self.get(key).map(|value| Some((key, value?))).transpose();
        keys.iter().find_map(entry).transpose()
    }

    /// Returns the string under `key`, or the JSON text of any other value there, in lower case.
    fn word(&self, key: &'static str) -> Result<Option<String>, NoReply> {
        let text = |value: &[u8]| if value[0] == b'"' { unquote(value) } else { excerpt(value) };
        Ok(self.get(key)?.map(|value| text(value).to_ascii_lowercase()))
    }

    /// Fails if any field says that the model was cut off, or that this is not its final message.
    fn check_finished(&self) -> Result<(), NoReply> {
        let refuse = |key, is_unfinished: fn(&str) -> bool| match self.word(key)? {
            Some(value) if is_unfinished(&value) => {
                Err(NoReply::Unfinished { key, value: excerpt(value.as_bytes()) })
            }
            _ => Ok(()),
        };
        for key in FINISH_KEYS {
            refuse(key, |value| !FINISHED.contains(&value))?;
        }
        for key in STATUS_KEYS {
            refuse(key, |value| UNFINISHED.contains(&value))?;
        }
        refuse("done", |value| value == "false")?;
        refuse("channel", |value| matches!(value, "analysis" | "commentary"))?;
        refuse("phase", |value| value == "commentary")
    }

    /// Whether this is a part of a message's content, and not a choice or a whole response.
    fn is_part(&self) -> Result<bool, NoReply> {
        let keys = [&WRAPPERS[..], &FINISH_KEYS, &["content"]].concat();
        Ok(self.text[0] == b'{'
            && (self.get("type")?.is_some() || self.first_field(&keys)?.is_none()))
    }

    /// Returns a part's text, unless the part is thinking or of some other kind.
    fn part_text(&self) -> Result<Option<&'a [u8]>, NoReply> {
        match self.word("type")?.as_deref() {
            _ if self.is_thought()? => Ok(None),
            Some("text" | "output_text") => self.get("text")?.ok_or(NoReply::NoText).map(Some),
            Some(_) => Ok(None),
            None => self.get("text"),
        }
    }

    /// Whether this is a part that Gemini has marked as thinking.
    fn is_thought(&self) -> Result<bool, NoReply> {
        Ok(self.word("thought")?.is_some_and(|value| value != "false"))
    }

    /// Whether this is a part that is thinking, or a message that has thinking beside its text.
    fn has_thinking(&self) -> Result<bool, NoReply> {
        let kind = self.word("type")?;
        let is_beside = self.get("role")?.is_some() || self.first_field(&WRAPPERS)?.is_none();
        let thinking = self.first_field(&THINKING_KEYS)?.filter(|_| is_beside);
        Ok(self.is_thought()?
            || matches!(kind.as_deref(), Some("thinking" | "redacted_thinking" | "reasoning"))
            || thinking.is_some_and(|(_, value)| value != b"\"\""))
    }
}
