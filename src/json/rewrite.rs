//! Writes a record, one JSON value of a dataset, back out with a command's results added to it.
//!
//! The record's own keys and values are copied byte for byte, so nothing is lost by parsing and
//! formatting them. Only the board is written afresh. A field (a key and its value) is *left out*
//! if a result has its name. If the two values differ, that is an error unless the user passed
//! `--replace-fields`.

use std::ops::Range;

use candymill_base::json::{Field, fields, is_given, items, unquote, with_content};
use candymill_base::text::excerpt;

use super::{Layout, Record, RecordError};
use crate::buffer::Buffer;

/// Copies records to the output so that new fields can be added at their end.
///
/// A command calls [`open`](Self::open), writes its fields under their names without `--prefix`,
/// and closes the line. A few lines [need a second pass](Self::needs_second_pass), which adds the
/// prefix and makes sure that none of the record's values is lost.
pub struct Rewriter {
    pub changes: FieldChanges,
    /// The key for a record that is only a matrix, or `None` if an added field has that name.
    bare_key: Option<String>,
    /// The JSON key of each added field, with its colon.
    added_keys: Vec<String>,
    /// The names of the fields that are not copied, which are the added ones and the dropped ones.
    left_out: Vec<String>,
    /// Bit `len % 64` for each name in `left_out`, to rule out most keys without comparing them.
    left_out_lengths: u64,
}

/// The changes that a command makes to the fields of each record.
#[derive(Clone, Default)]
pub struct FieldChanges {
    /// The fields to add, in the order in which they are written.
    pub added: Vec<AddedField>,
    /// The names of results that an earlier command wrote and this one does not. They are removed.
    pub dropped: Vec<String>,
    /// Whether `--prefix` makes some added names differ from those that the command writes.
    pub has_prefix: bool,
    /// Whether an added field may replace a field of the record that has a different value.
    pub may_replace: bool,
}

/// A field that a command adds to each record.
#[derive(Clone)]
pub struct AddedField {
    /// The field's name, including any `--prefix`.
    pub name: String,
    /// The setting, if any, with which the user chose the name. Such a name takes no prefix.
    pub chosen_by: Option<&'static str>,
}

/// A line of output that holds a record's own fields, and is ready for the added ones.
#[derive(Clone, Copy, Default)]
pub struct OpenLine {
    /// The offset in the output of the comma or brace before the first added field.
    pub added_at: usize,
    pub has_left_out: bool,
}

impl Rewriter {
    pub fn new(board_key: &str, changes: FieldChanges) -> Self {
        let added = Vec::from_iter(changes.added.iter().map(|added| added.name.clone()));
        let bare_key = (!added.iter().any(|name| name == board_key)).then(|| key(board_key));
        let added_keys = added.iter().map(|name| key(name)).collect();
        let left_out = [added, changes.dropped.clone()].concat();
        let left_out_lengths =
            left_out.iter().fold(0, |bits, name| bits | (1 << (name.len() % 64)));
        Self { changes, bare_key, added_keys, left_out, left_out_lengths }
    }

    pub fn added(&self) -> &[AddedField] {
        &self.changes.added
    }

    /// Writes `{` and each field of `record` with a comma after it, except those that are left out.
    /// `write_board` writes the board.
    #[inline(always)]
    pub fn open(
        &self,
        record: Record<'_>,
        layout: &Layout,
        out: &mut Buffer,
        mut write_board: impl FnMut(&mut Buffer),
    ) -> OpenLine {
        // With no whitespace to strip and no field to leave out, the text on each side of the board
        // is copied whole. A comma takes the place of the closing brace.
        if layout.is_compact
            && record.document_line.is_none()
            && (layout.key_lengths & self.left_out_lengths) == 0
        {
            let before = layout.board.start - 1;
            let after = layout.board.end;
            out.push_head(record.padded, before, record.text[before]);
            write_board(out);
            out.push_head(&record.padded[after..], record.text.len() - "}".len() - after, b',');
            return OpenLine { added_at: out.len() - 1, has_left_out: false };
        }
        out.push(b"{");
        if layout.is_bare_matrix()
            && let Some(key) = &self.bare_key
        {
            out.push(key.as_bytes());
            write_board(out);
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
                out.push_head(&record.padded[field.key.span.start..], field.key.span.len(), b':');
                if field.value.contains(&layout.board.start) {
                    let is_nested = field.value.start != layout.board.start;
                    if is_nested {
                        copy(record, field.value.start..layout.board.start, out);
                    }
                    write_board(out);
                    if is_nested {
                        copy(record, layout.board.end..field.value.end, out);
                    }
                    out.push(b",");
                } else if record.document_line.is_none() {
                    out.push_head(&record.padded[field.value.start..], field.value.len(), b',');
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

    /// Whether a line needs a second pass, through [`Self::add_prefix`] and
    /// [`Self::check_no_value_lost`].
    #[inline(always)]
    pub fn needs_second_pass(&self, line: OpenLine) -> bool {
        line.has_left_out | self.changes.has_prefix
    }

    /// Renames the added fields with the prefix, if there is one. They must be the last thing in
    /// `out`, from `added_at` to the end of their line.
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

    /// Fails if an added field replaces a field of the record that has a different value, unless
    /// the user allowed that. A null counts as no value, and the stabilized board may always
    /// replace the input board.
    ///
    /// `added` is the line's text from [`OpenLine::added_at`] on. `for_each_field` must call its
    /// argument with each field of the record in `text`, whose board has the span `board`.
    pub fn check_no_value_lost(
        &self,
        added: &[u8],
        text: &[u8],
        board: &Range<usize>,
        for_each_field: impl Fn(&mut dyn FnMut(&Field)),
    ) -> Result<(), RecordError> {
        if self.changes.may_replace {
            return Ok(());
        }
        // The added fields are parsed only as far as the last one that the record has too.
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
                    && !values_are_equal(new, &text[value.clone()])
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

    /// Fails if the span `value`, which the user selected with `setting`, lies in a field that was
    /// left out of the output.
    ///
    /// `stand_in` names an added field that is meant to replace that value, and so causes no error.
    #[cold]
    pub fn check_not_left_out(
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

/// Returns `name` as a JSON key: quoted, escaped, and followed by a colon.
pub fn key(name: &str) -> String {
    format!("{}:", serde_json::Value::from(name))
}

/// Copies the span `value` of `record` to `out`, without the line breaks that it may have if
/// records span lines.
pub fn copy(record: Record<'_>, value: Range<usize>, out: &mut Buffer) {
    if record.document_line.is_none() {
        return out.push(&record.text[value]);
    }
    for line in record.text[value].split(|byte| matches!(byte, b'\r' | b'\n')) {
        out.push(line);
    }
}

/// Whether two valid JSON values are equal, apart from whitespace, escapes, the order of keys and
/// the way numbers are written. A tool that has read and rewritten a file may have changed any of
/// those.
///
/// Recursion and key lookups follow `ours`, so a hostile `theirs` cannot multiply the work.
fn values_are_equal(ours: &[u8], theirs: &[u8]) -> bool {
    if ours == theirs {
        return true;
    }
    let same =
        |one: Range<usize>, other: Range<usize>| values_are_equal(&ours[one], &theirs[other]);
    match (ours[0], theirs[0]) {
        (b'[', b'[') => {
            let mut others = items(theirs, 0);
            items(ours, 0).all(|one| others.next().is_some_and(|other| same(one, other)))
                && others.next().is_none()
        }
        (b'{', b'{') => {
            let is_in_theirs = |Field { key, value }| {
                let name = unquote(&ours[key.span]);
                let other = fields(theirs, 0).find(|other| other.key.is(theirs, &name));
                other.is_some_and(|other| same(value, other.value))
            };
            fields(ours, 0).count() == fields(theirs, 0).count()
                && fields(ours, 0).all(is_in_theirs)
        }
        (b'"', b'"') => {
            with_content(ours, |one| with_content(theirs, |other| one == other)) == Some(Some(true))
        }
        _ => {
            let number = |text| str::from_utf8(text).ok()?.parse::<f64>().ok();
            number(ours).is_some_and(|one| number(theirs) == Some(one))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_equal_however_they_are_written() {
        for (one, other, are_same) in [
            ("3", "3.0", true),
            ("0.25", "25e-2", true),
            (r#""a/é""#, r#""\u0061\/\u00e9""#, true),
            (r#"[{"a":[1,2],"b":null}]"#, r#"[ {"b": null, "a": [1.0, 2]} ]"#, true),
            ("3", "4", false),
            ("3", r#""3""#, false),
            ("1", "true", false),
            (r#""a""#, r#""A""#, false),
            ("[1,2]", "[1,2,3]", false),
            ("[]", "{}", false),
            (r#"{"a":1}"#, r#"{"a":1,"b":2}"#, false),
            (r#"{"a":1,"b":2}"#, r#"{"a":1,"c":2}"#, false),
        ] {
            assert_eq!(
                values_are_equal(one.as_bytes(), other.as_bytes()),
                are_same,
                "{one} {other}"
            );
            assert_eq!(
                values_are_equal(other.as_bytes(), one.as_bytes()),
                are_same,
                "{other} {one}"
            );
        }
    }
}
