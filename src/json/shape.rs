//! Parses a record on the guess that it has the shape of the one before, as nearly all do.
//!
//! The text from one value to the next is compared with what was there last time, in one step. That
//! stands in for walking the key, and for looking at its name. It saves up to a tenth of a run.

use std::ops::Range;

use super::record::Record;
use candymill_base::json::members::Field;

const LONGEST_LEAD: usize = 32;
const MOST_FIELDS: usize = 32;

/// After a wrong guess, so many records are parsed without one. A file whose shapes keep changing
/// then pays little for the guessing.
const PATIENCE: u32 = 8;

type Words = [u64; LONGEST_LEAD / 8];

#[inline(always)]
fn words(bytes: &[u8; LONGEST_LEAD]) -> Words {
    let (words, _) = bytes.as_chunks();
    [words[0], words[1], words[2], words[3]].map(u64::from_le_bytes)
}

/// The text before a value, from the end of the value before: `{"id":` or `, "board": `.
pub struct Lead {
    text: Words,
    /// Set in the bytes of `text` that count.
    mask: Words,
    len: usize,
    /// The text without whitespace, as it is written.
    pub compact: [u8; LONGEST_LEAD],
    pub compact_len: usize,
    key: Range<usize>,
    pub is_board: bool,
}

impl Lead {
    /// Where the key is, if the value starts at `value`.
    #[inline(always)]
    pub fn key_before(&self, value: usize) -> Range<usize> {
        let start = value - self.len;
        start + self.key.start..start + self.key.end
    }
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
            let Some(text) = record.padded[at..].first_chunk().filter(|_| len <= LONGEST_LEAD)
            else {
                self.wait = PATIENCE;
                return self.leads.clear();
            };
            let mask = std::array::from_fn(|index| if index < len { u8::MAX } else { 0 });
            let mut compact = [b':'; LONGEST_LEAD];
            compact[0] = if at == 0 { b'{' } else { b',' };
            compact[1..=key.span.len()].copy_from_slice(&record.text[key.span.clone()]);
            self.leads.push(Lead {
                text: words(text),
                mask: words(&mask),
                len,
                compact,
                compact_len: key.span.len() + ",:".len(),
                key: key.span.start - at..key.span.end - at,
                is_board: value == board,
            });
            at = value.end;
        }
    }

    /// If `text` opens with an object of this shape, gives its length. `walk_value` gets each lead
    /// and the start of the value after it, and gives that value's end or declines.
    #[inline(always)]
    pub fn walk(
        &self,
        text: &[u8],
        mut walk_value: impl FnMut(&Lead, usize) -> Option<usize>,
    ) -> Option<usize> {
        let mut at = 0;
        for lead in &self.leads {
            let found = words(text.get(at..)?.first_chunk()?);
            let mut differing = 0;
            for (index, word) in found.iter().enumerate() {
                differing |= (word ^ lead.text[index]) & lead.mask[index];
            }
            if differing != 0 {
                return None;
            }
            at = walk_value(lead, at + lead.len)?;
        }
        (at > 0 && text.get(at) == Some(&b'}')).then_some(at + 1)
    }
}
