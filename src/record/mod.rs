//! A record's text to a board and back. Knows nothing of files or framing.

mod digits;
mod fault;
mod general;
mod numbers;
mod slot;
pub mod spell;
pub mod syntax;
#[cfg(test)]
mod tests;
pub mod write;

use std::ops::Range;

pub use fault::Fault;
use fault::PANDAS_HINT;
pub use slot::{Engine, Slot};
use syntax::{Key, Snag};

use crate::text::{excerpt, printable};

/// One record's bytes.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub text: &'a [u8],
    /// `text`, and a buffer's slack after it.
    pub padded: &'a [u8],
    /// In a document, where records may span lines: the line that this one starts on.
    pub document_line: Option<u64>,
}

/// A top-level field of a record.
#[derive(Clone, Debug)]
pub struct Field {
    pub key: Key,
    pub value: Range<usize>,
}

/// Where the parts of a record are. Reused from record to record.
#[derive(Default)]
pub struct Layout {
    /// Empty for a bare matrix.
    pub fields: Vec<Field>,
    /// The board's text.
    pub board: Range<usize>,
}

impl Layout {
    /// Validates all of `record`, and decodes the board under the key `name` into `slot`.
    #[inline(always)]
    pub fn parse(&mut self, record: Record<'_>, name: &str, slot: &mut Slot) -> Result<(), Fault> {
        let text = record.text;
        let snagged = |snag| Fault::from_snag(text, snag, record.document_line);
        self.fields.clear();
        let start = syntax::skip_space(text, 0);
        let mut decoded = false;

        if text.get(start) == Some(&b'{') {
            let mut boards = 0;
            let walked = syntax::object(
                text,
                start,
                #[inline(always)]
                |key, start| {
                    let end = if key.is(text, name) {
                        boards += 1;
                        decoded = self.walk_board(record, start, 1, slot)?;
                        self.board.end
                    } else {
                        syntax::value(text, start, 1)?
                    };
                    self.fields.push(Field { key, value: start..end });
                    Ok(end)
                },
            );
            walked.and_then(|end| syntax::end(text, end)).map_err(snagged)?;
            if boards != 1 {
                self.board =
                    self.find(text, name)?.ok_or_else(|| self.no_such_field(text, name))?;
                return decode_value(record, self.board.clone(), name, slot);
            }
        } else {
            let start = general::matrix_start(text, name);
            decoded = self.walk_board(record, start, 0, slot).map_err(snagged)?;
            syntax::end(text, self.board.end).map_err(snagged)?;
            if text[start] != b'[' {
                return Err(Fault::new(format!(
                    "a record must be an object or a matrix, not `{}`",
                    excerpt(&text[start..])
                )));
            }
        }
        if decoded { Ok(()) } else { slot.decode_general(&text[self.board.clone()], name) }
    }

    /// Finds the end of the board at `start`, and says whether it is decoded too: the fast decoder
    /// saves the walker a pass over it.
    #[inline(always)]
    fn walk_board(
        &mut self,
        record: Record<'_>,
        start: usize,
        depth: usize,
        slot: &mut Slot,
    ) -> Result<bool, Snag> {
        let decoded = slot
            .decode_fast(&record.padded[start..])
            .map(|len| start + len)
            .filter(|&end| end <= record.text.len());
        self.board = match decoded {
            Some(end) => start..end,
            None => start..syntax::value(record.text, start, depth)?,
        };
        Ok(decoded.is_some())
    }

    /// The value under the key `name` or, failing that, under the only key that differs in case.
    pub fn find(&self, text: &[u8], name: &str) -> Result<Option<Range<usize>>, Fault> {
        for matches in [Key::is, Key::is_ignoring_case] {
            let mut found = self.fields.iter().filter(|field| matches(&field.key, text, name));
            match (found.next(), found.next()) {
                (None, _) => {}
                (Some(only), None) => return Ok(Some(only.value.clone())),
                (Some(first), Some(second)) => {
                    let [first, second] =
                        [first, second].map(|field| excerpt(&text[field.key.span.clone()]));
                    return Err(Fault::new(format!(
                        "two {} fields, {first} and {second}; keep one",
                        printable(name)
                    )));
                }
            }
        }
        Ok(None)
    }

    fn no_such_field(&self, text: &[u8], name: &str) -> Fault {
        const MOST_KEYS: usize = 10;
        let mut keys: Vec<String> = self
            .fields
            .iter()
            .take(MOST_KEYS)
            .map(|field| excerpt(&text[field.key.span.clone()]))
            .collect();
        if self.fields.len() > MOST_KEYS {
            keys.push("...".into());
        }
        let found = if keys.is_empty() { "no keys".into() } else { keys.join(", ") };
        let is_pandas_table = keys
            .first()
            .is_some_and(|key| ["\"0\"", "\"columns\"", "\"schema\""].contains(&&**key));
        let fix = if is_pandas_table { PANDAS_HINT } else { "name the board's key with --field" };
        Fault::new(format!("no \"{}\" field (found {found}); {fix}", printable(name)))
    }
}

/// Decodes a value of a record that has been validated.
pub fn decode_value(
    record: Record<'_>,
    value: Range<usize>,
    name: &str,
    slot: &mut Slot,
) -> Result<(), Fault> {
    match slot.decode_fast(&record.padded[value.start..]) {
        Some(_) => Ok(()),
        None => slot.decode_general(&record.text[value], name),
    }
}
