//! Parses a record on the guess that it has the shape of the one before, as nearly all do.
//!
//! The text from one value to the next is compared with what was there last time, in one step. That
//! stands in for walking the key, and for looking at its name. It saves up to a tenth of a run.

use std::ops::Range;

use super::members::Field;
use super::record::Record;
use super::syntax;

const LONGEST_LEAD: usize = 32;
const MOST_FIELDS: usize = 32;

/// After a wrong guess, so many records are parsed without one. A file whose shapes keep changing
/// then pays little for the guessing.
const PATIENCE: u32 = 8;

/// The text before a value, from the end of the value before: `{"id":` or `, "board": `.
struct Lead {
    text: [u8; LONGEST_LEAD],
    /// Set in the bytes of `text` that count.
    mask: [u8; LONGEST_LEAD],
    len: usize,
    key: Range<usize>,
    is_board: bool,
}

#[derive(Default)]
pub struct Shape {
    /// Empty while there is no guess.
    leads: Vec<Lead>,
    wait: u32,
}

impl Shape {
    pub fn forget(&mut self) {
        if !self.leads.is_empty() {
            self.leads.clear();
            self.wait = PATIENCE;
        }
    }

    /// Takes a valid object, all its fields, and its board, which is one of their values.
    pub fn learn(&mut self, record: Record<'_>, fields: &[Field], board: &Range<usize>) {
        self.wait = self.wait.saturating_sub(1);
        if self.wait > 0 || fields.len() > MOST_FIELDS {
            return;
        }
        let mut at = 0;
        for Field { key, value } in fields {
            let len = value.start - at;
            let Some(&text) = record.padded[at..].first_chunk().filter(|_| len <= LONGEST_LEAD)
            else {
                self.wait = PATIENCE;
                return self.leads.clear();
            };
            let mask = std::array::from_fn(|index| if index < len { u8::MAX } else { 0 });
            let key = key.span.start - at..key.span.end - at;
            self.leads.push(Lead { text, mask, len, key, is_board: value == board });
            at = value.end;
        }
    }

    /// If the record is valid and has this shape, moves `fields` to their places in it.
    /// `decode_board` gets the board's start, and gives its end or declines.
    #[inline(always)]
    pub fn walk(
        &self,
        record: Record<'_>,
        fields: &mut [Field],
        mut decode_board: impl FnMut(usize) -> Option<usize>,
    ) -> Option<()> {
        let mut at = 0;
        for (lead, field) in self.leads.iter().zip(fields) {
            let text: &[u8; LONGEST_LEAD] = record.padded.get(at..)?.first_chunk()?;
            let mut differing = [0; LONGEST_LEAD];
            for (index, differing) in differing.iter_mut().enumerate() {
                *differing = (text[index] ^ lead.text[index]) & lead.mask[index];
            }
            if differing != [0; LONGEST_LEAD] {
                return None;
            }
            let start = at + lead.len;
            let end = if lead.is_board {
                decode_board(start)?
            } else {
                syntax::value(record.text, start, 1).ok()?
            };
            field.key.span = at + lead.key.start..at + lead.key.end;
            field.value = start..end;
            at = end;
        }
        (at > 0 && at + 1 == record.text.len() && record.text[at] == b'}').then_some(())
    }
}
