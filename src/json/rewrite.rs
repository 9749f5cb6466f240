//! Writes a record's fields back out, each with the bytes that it came with.

use std::ops::Range;

use super::equality::are_equal;
use super::error::RecordError;
use super::layout::Layout;
use super::record::Record;
use crate::buffer::Buffer;
use candymill_base::json::members::{Field, fields, is_given};
use candymill_base::text::excerpt;

/// `name` as a JSON key, with its colon.
pub fn key(name: &str) -> String {
    format!("{}:", serde_json::Value::from(name))
}

/// A field that a command adds to each record.
#[derive(Clone)]
pub struct AddedField {
    /// With any prefix.
    pub name: String,
    /// The setting with which the user chose the name, which then takes no prefix.
    pub chosen_by: Option<&'static str>,
}

/// What a command does to the fields of a record.
#[derive(Clone, Default)]
pub struct FieldChanges {
    /// In the order in which they are written.
    pub added: Vec<AddedField>,
    /// The names of an earlier run's results that are to go, although this run does not write them.
    pub dropped: Vec<String>,
    /// Whether some names differ from those that the command writes at first.
    pub has_prefix: bool,
    /// Whether an added field may take the place of a record's own that has another value.
    pub may_replace: bool,
}

/// Rewrites records so that new fields can be added at their end.
///
/// A command calls [`open`](Self::open), writes its fields under their plain names, and closes the
/// line. Most lines are then done. Those that [`needs_review`](Self::needs_review) picks are gone
/// over again, to add the prefix and to make sure that none of the record's values is lost.
pub struct Rewriter {
    changes: FieldChanges,
    /// The key that a bare matrix takes, unless an added field has that name.
    bare_key: Option<String>,
    /// The key of each added field.
    added_keys: Vec<String>,
    /// The names of the fields that are left out: the added ones and the dropped ones.
    left_out: Vec<String>,
    /// A bit for the length of each name in `left_out`, to rule out most keys at a glance.
    left_out_lengths: u64,
}

/// A line that holds a record's own fields, and is ready for the added ones.
#[derive(Clone, Copy, Default)]
pub struct OpenLine {
    /// The place in the output of the comma or brace before the first added field.
    pub added_at: usize,
    /// Whether any of the record's fields was left out.
    pub has_left_out: bool,
}

impl Rewriter {
    /// `field` is the board's key.
    pub fn new(field: &str, changes: FieldChanges) -> Self {
        let added = Vec::from_iter(changes.added.iter().map(|added| added.name.clone()));
        let bare_key = (!added.iter().any(|name| name == field)).then(|| key(field));
        let added_keys = added.iter().map(|name| key(name)).collect();
        let left_out = [added, changes.dropped.clone()].concat();
        let left_out_lengths =
            left_out.iter().fold(0, |bits, name| bits | (1 << (name.len() % 64)));
        Self { changes, bare_key, added_keys, left_out, left_out_lengths }
    }

    pub fn added(&self) -> &[AddedField] {
        &self.changes.added
    }

    /// Writes `{` and each field with a comma after it, leaving the board to `board`.
    /// Fields that will be added or are to be dropped are left out.
    #[inline(always)]
    pub fn open(
        &self,
        record: Record<'_>,
        layout: &Layout,
        out: &mut Buffer,
        mut board: impl FnMut(&mut Buffer),
    ) -> OpenLine {
        if layout.is_compact
            && record.document_line.is_none()
            && (layout.key_lengths & self.left_out_lengths) == 0
        {
            let before = layout.board.start - 1;
            let after = layout.board.end;
            out.push_prefix(record.padded, before, record.text[before]);
            board(out);
            out.push_prefix(&record.padded[after..], record.text.len() - "}".len() - after, b',');
            return OpenLine { added_at: out.len() - 1, has_left_out: false };
        }
        out.push(b"{");
        if layout.is_bare_matrix()
            && let Some(key) = &self.bare_key
        {
            out.push(key.as_bytes());
            board(out);
            out.push(b",");
        }
        let mut has_left_out = false;
        layout.for_each_field(
            record.text,
            #[inline(always)]
            |field| {
                if (self.left_out_lengths & field.key.length_bits()) != 0
                    && self.leaves_out(record, field)
                {
                    has_left_out = true;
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
        OpenLine { added_at: out.len() - 1, has_left_out }
    }

    #[inline(never)]
    fn leaves_out(&self, record: Record<'_>, field: &Field) -> bool {
        self.left_out.iter().any(|name| field.key.is(record.text, name))
    }

    /// Whether a line must go through [`Self::add_prefix`] and [`Self::refuse_losses`].
    #[inline(always)]
    pub fn needs_review(&self, line: OpenLine) -> bool {
        line.has_left_out | self.changes.has_prefix
    }

    /// Gives the added fields their names with the prefix, if there is one. They must be the last
    /// thing in `out`, from `added_at` to the end of their line.
    pub fn add_prefix(&self, added_at: usize, out: &mut Buffer, scratch: &mut Buffer) {
        if !self.changes.has_prefix {
            return;
        }
        scratch.clear();
        scratch.push(&out[added_at..]);
        out.truncate(added_at + 1);
        for (key, field) in self.added_keys.iter().zip(fields(scratch, 0)) {
            out.push(key.as_bytes());
            out.push(&scratch[field.value]);
            out.push(b",");
        }
        out.replace_last(b"}\n");
    }

    /// Fails if an added field takes the place of another value of the record's own, unless that was
    /// asked for. A null is no value, and the input board is not lost by giving way to the stable one.
    ///
    /// `added` is the line's text from [`OpenLine::added_at`] on. `for_each_field` goes through the
    /// fields of the record in `text`, whose board is at `board`.
    pub fn refuse_losses(
        &self,
        added: &[u8],
        text: &[u8],
        board: &Range<usize>,
        for_each_field: impl Fn(&mut dyn FnMut(&Field)),
    ) -> Result<(), RecordError> {
        if self.changes.may_replace {
            return Ok(());
        }
        // The added text is walked only as far as the last field that the record has too.
        let mut shared = 0;
        for_each_field(&mut |own| {
            if (self.left_out_lengths & own.key.length_bits()) != 0
                && let Some(index) = self.added().iter().position(|it| own.key.is(text, &it.name))
            {
                shared = shared.max(index + 1);
            }
        });
        for (AddedField { name, chosen_by }, new) in
            self.added()[..shared].iter().zip(fields(added, 0))
        {
            let new = &added[new.value];
            let mut lost = None;
            for_each_field(&mut |Field { key, value }| {
                if lost.is_none()
                    && key.is(text, name)
                    && value != board
                    && is_given(text, value)
                    && !are_equal(new, &text[value.clone()])
                {
                    lost = Some([&text[key.span.clone()], &text[value.clone()], new].map(excerpt));
                }
            });
            if let Some([key, own, new]) = lost {
                return Err(RecordError::OwnField { key, own, new, chosen_by: *chosen_by });
            }
        }
        Ok(())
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
            if field.value.contains(&value.start) && self.leaves_out(record, field) && !has_stand_in
            {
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
