//! Writes a record's fields back out, each with the bytes that it came with.

use std::ops::Range;

use super::error::RecordError;
use super::layout::Layout;
use super::members::Field;
use super::record::Record;
use crate::buffer::Buffer;
use crate::text::excerpt;

/// `name` as a JSON key, with its colon.
pub fn key(name: &str) -> String {
    format!("{}:", serde_json::Value::from(name))
}

/// Rewrites records so that new fields can be added at their end.
pub struct Rewriter {
    /// The key that a bare matrix takes, unless that is one of `added`.
    bare_key: Option<String>,
    added: Vec<String>,
    /// A bit for the length of each name in `added`, to rule out most keys at a glance.
    added_lengths: u64,
}

impl Rewriter {
    pub fn new(field: &str, added: &[&str]) -> Self {
        let bare_key = (!added.contains(&field)).then(|| key(field));
        let added_lengths = added.iter().fold(0, |bits, name| bits | (1 << (name.len() % 64)));
        Self { bare_key, added_lengths, added: added.iter().map(ToString::to_string).collect() }
    }

    /// Writes `{` and each field with a comma after it, leaving the board to `board`.
    /// Fields that will be added are left out, and the result says whether there were any.
    #[inline(always)]
    pub fn open(
        &self,
        record: Record<'_>,
        layout: &Layout,
        out: &mut Buffer,
        mut board: impl FnMut(&mut Buffer),
    ) -> bool {
        if layout.is_compact
            && record.document_line.is_none()
            && (layout.key_lengths & self.added_lengths) == 0
        {
            let before = layout.board.start - 1;
            let after = layout.board.end;
            out.push_prefix(record.padded, before, record.text[before]);
            board(out);
            out.push_prefix(&record.padded[after..], record.text.len() - "}".len() - after, b',');
            return false;
        }
        out.push(b"{");
        if layout.is_bare_matrix()
            && let Some(key) = &self.bare_key
        {
            out.push(key.as_bytes());
            board(out);
            out.push(b",");
        }
        let mut left_out = false;
        layout.for_each_field(
            record.text,
            #[inline(always)]
            |field| {
                if (self.added_lengths & field.key.length_bits()) != 0 && self.adds(record, field) {
                    left_out = true;
                    return;
                }
                out.push_prefix(&record.padded[field.key.span.start..], field.key.span.len(), b':');
                if field.value.contains(&layout.board.start) {
                    let is_nested = field.value.start != layout.board.start;
                    if is_nested {
                        copy(record, field.value.start..layout.board.start, out);
                    }
                    board(out);
                    if is_nested {
                        copy(record, layout.board.end..field.value.end, out);
                    }
                    out.push(b",");
                } else if record.document_line.is_none() {
                    out.push_prefix(&record.padded[field.value.start..], field.value.len(), b',');
                } else {
                    copy(record, field.value.clone(), out);
                    out.push(b",");
                }
            },
        );
        left_out
    }

    #[inline(never)]
    fn adds(&self, record: Record<'_>, field: &Field) -> bool {
        self.added.iter().any(|name| field.key.is(record.text, name))
    }

    /// The added fields that a record already has.
    pub fn repeated(&self, record: Record<'_>, layout: &Layout) -> Vec<String> {
        let is_there = |name: &&String| {
            let mut found = false;
            layout.for_each_field(record.text, |field| found |= field.key.is(record.text, name));
            found
        };
        self.added.iter().filter(is_there).cloned().collect()
    }

    /// Refuses a record if `value`, which `setting` led to, is in a field that was left out.
    /// `stand_in` is an added field that takes that value's place.
    #[cold]
    pub fn refuse_left_out(
        &self,
        record: Record<'_>,
        layout: &Layout,
        setting: &'static str,
        value: &Range<usize>,
        stand_in: Option<&str>,
    ) -> Result<(), RecordError> {
        let mut refusal = Ok(());
        layout.for_each_field(record.text, |field| {
            let has_stand_in = stand_in.is_some_and(|name| field.key.is(record.text, name));
            if field.value.contains(&value.start) && self.adds(record, field) && !has_stand_in {
                let key = excerpt(&record.text[field.key.span.clone()]);
                refusal = Err(RecordError::AddedField { setting, key });
            }
        });
        refusal
    }
}

/// Copies a value, without the line breaks that it may have in a document.
pub fn copy(record: Record<'_>, value: Range<usize>, out: &mut Buffer) {
    if record.document_line.is_none() {
        return out.push(&record.text[value]);
    }
    for line in record.text[value].split(|byte| matches!(byte, b'\r' | b'\n')) {
        out.push(line);
    }
}
