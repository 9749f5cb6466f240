//! Validates a record, and finds its fields and its board.

use std::ops::Range;

use super::error::{Lookalike, RecordError};
use super::record::Record;
use super::syntax::{self, Key, SyntaxError};
use super::syntax_report::SyntaxReport;
use super::{fallback, matrix};
use crate::board::Solver;
use crate::text::excerpt;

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
    /// Validates all of `record`, and decodes the board under the key `name` into `solver`.
    #[inline(always)]
    pub fn parse(
        &mut self,
        record: Record<'_>,
        name: &str,
        solver: &mut Solver,
    ) -> Result<(), RecordError> {
        let text = record.text;
        let reported =
            |error| RecordError::Syntax(SyntaxReport::new(text, error, record.document_line));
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
                        decoded = self.walk_board(record, start, 1, solver)?;
                        self.board.end
                    } else {
                        syntax::value(text, start, 1)?
                    };
                    self.fields.push(Field { key, value: start..end });
                    Ok(end)
                },
            );
            walked.and_then(|end| syntax::end(text, end)).map_err(reported)?;
            if boards != 1 {
                self.board =
                    self.find(text, name)?.ok_or_else(|| self.no_such_field(text, name))?;
                return matrix::decode(record, self.board.clone(), name, solver);
            }
        } else {
            let start = fallback::matrix_start(text, name);
            decoded = self.walk_board(record, start, 0, solver).map_err(reported)?;
            syntax::end(text, self.board.end).map_err(reported)?;
            if text[start] != b'[' {
                return Err(RecordError::NotARecord { found: excerpt(&text[start..]) });
            }
        }
        if decoded {
            return Ok(());
        }
        matrix::decode_fallback(&text[self.board.clone()], name, solver)
    }

    /// Finds the end of the board at `start`, and says whether it is decoded too: the fast decoder
    /// saves the walker a pass over it.
    #[inline(always)]
    fn walk_board(
        &mut self,
        record: Record<'_>,
        start: usize,
        depth: usize,
        solver: &mut Solver,
    ) -> Result<bool, SyntaxError> {
        if let Some(len) = matrix::decode_fast(&record.padded[start..], solver)
            && start + len <= record.text.len()
        {
            self.board = start..start + len;
            return Ok(true);
        }
        self.board = start..syntax::value(record.text, start, depth)?;
        Ok(false)
    }

    /// The value under the key `name` or, failing that, under the only key that differs in case.
    pub fn find(&self, text: &[u8], name: &str) -> Result<Option<Range<usize>>, RecordError> {
        for matches in [Key::is, Key::is_ignoring_case] {
            let mut found = self.fields.iter().filter(|field| matches(&field.key, text, name));
            match (found.next(), found.next()) {
                (None, _) => {}
                (Some(only), None) => return Ok(Some(only.value.clone())),
                (Some(first), Some(second)) => {
                    let keys = [first, second].map(|field| excerpt(&text[field.key.span.clone()]));
                    return Err(RecordError::TwoFields { field: name.into(), keys });
                }
            }
        }
        Ok(None)
    }

    fn no_such_field(&self, text: &[u8], name: &str) -> RecordError {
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

        let is_pandas_table = keys
            .first()
            .is_some_and(|key| ["\"0\"", "\"columns\"", "\"schema\""].contains(&&**key));
        let seems = is_pandas_table.then_some(Lookalike::PandasTable);
        RecordError::NoBoard { field: name.into(), keys, seems }
    }
}
