//! The fast path for the keys of a JSON record, which expects those of the record before.
//!
//! Nearly all records of a file have the same keys, in the same order and with the same spacing.
//! The text between two values is a *key prefix*, and a record's prefixes make a *key template*:
//! `{"id":7,"board":[[1]]}` has the prefixes `{"id":` and `,"board":`. Each prefix of the next
//! record is compared with the template's in one step. A match stands in for both validating the
//! key and looking up its name, which saves up to a tenth of a command's time. After a mismatch,
//! the caller parses the record in full, so a template never changes a result.

use std::ops::Range;

use candymill_base::json::Field;

use super::Record;

/// The most bytes in a [`KeyPrefix`]. A record with a longer one gets no template.
const MAX_PREFIX_LEN: usize = 32;
/// The most fields in a record that gets a template.
const MAX_FIELDS: usize = 32;

/// The number of records that are parsed without a template after a mismatch. A file whose keys
/// keep changing then pays little for the attempts.
const BACKOFF_RECORDS: u32 = 8;

/// The keys, punctuation and spacing that the next record is expected to have between its values.
#[derive(Default)]
pub struct KeyTemplate {
    /// The text before each value, in order. It is empty while there is no template.
    prefixes: Vec<KeyPrefix>,
    /// The number of records to go until a new template is learnt.
    backoff: u32,
}

impl KeyTemplate {
    pub fn discard(&mut self) {
        if !self.prefixes.is_empty() {
            self.prefixes.clear();
            self.backoff = BACKOFF_RECORDS;
        }
    }

    /// Builds the template from `record`, unless it is still backing off or the record is over the
    /// limits. The previous template must have been discarded.
    ///
    /// The record must be a valid object, `fields` its fields, and `board` one of their values.
    pub fn learn(&mut self, record: Record<'_>, fields: &[Field], board: &Range<usize>) {
        self.backoff = self.backoff.saturating_sub(1);
        if self.backoff > 0 || fields.len() > MAX_FIELDS {
            return;
        }
        let mut at = 0;
        for Field { key, value } in fields {
            let len = value.start - at;
            let Some(text) = record.padded[at..].first_chunk().filter(|_| len <= MAX_PREFIX_LEN)
            else {
                self.backoff = BACKOFF_RECORDS;
                return self.prefixes.clear();
            };
            let mask = std::array::from_fn(|index| if index < len { u8::MAX } else { 0 });
            // The array starts as all colons, which supplies the one after the key.
            let mut compact = [b':'; MAX_PREFIX_LEN];
            compact[0] = if at == 0 { b'{' } else { b',' };
            compact[1..=key.span.len()].copy_from_slice(&record.text[key.span.clone()]);
            self.prefixes.push(KeyPrefix {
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

    /// Returns the length of the object at the start of `text`, or `None` if it does not match the
    /// template.
    ///
    /// `walk_value` is called with each key prefix and the start of the value after it. It returns
    /// the end of that value, or `None` to decline the record.
    #[inline(always)]
    pub fn walk(
        &self,
        text: &[u8],
        mut walk_value: impl FnMut(&KeyPrefix, usize) -> Option<usize>,
    ) -> Option<usize> {
        let mut at = 0;
        for prefix in &self.prefixes {
            let found = words(text.get(at..)?.first_chunk()?);
            let mut differing = 0;
            for (index, word) in found.iter().enumerate() {
                differing |= (word ^ prefix.text[index]) & prefix.mask[index];
            }
            if differing != 0 {
                return None;
            }
            at = walk_value(prefix, at + prefix.len)?;
        }
        // `at` is still 0 if there is no template.
        (at > 0 && text.get(at) == Some(&b'}')).then_some(at + 1)
    }
}

/// The text that comes before a field's value, from the end of the previous value or the start of
/// the record. Examples are `{"id":` and `, "board": `.
pub struct KeyPrefix {
    /// The prefix, followed by whatever came after it.
    text: Words,
    /// A mask that is set in the first `len` bytes, which are the part of `text` to compare.
    mask: Words,
    len: usize,
    /// The prefix without whitespace, as it is written to the output.
    pub compact: [u8; MAX_PREFIX_LEN],
    /// The number of bytes of `compact` that are in use.
    pub compact_len: usize,
    /// The span of the key within the prefix, quotes included.
    key: Range<usize>,
    /// Whether the value after this prefix is the board.
    pub is_board: bool,
}

impl KeyPrefix {
    /// Returns the span of this prefix's key in a record, given the start of the value after it.
    #[inline(always)]
    pub fn key_before(&self, value: usize) -> Range<usize> {
        let start = value - self.len;
        start + self.key.start..start + self.key.end
    }
}

/// The bytes of a key prefix as 64-bit words, which are quick to compare.
type Words = [u64; MAX_PREFIX_LEN / 8];

#[inline(always)]
fn words(bytes: &[u8; MAX_PREFIX_LEN]) -> Words {
    let (words, _) = bytes.as_chunks();
    [words[0], words[1], words[2], words[3]].map(u64::from_le_bytes)
}
