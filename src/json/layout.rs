//! Validates a record, and finds its fields and its board.

use std::ops::Range;

use super::error::RecordError;
use super::key::Key;
use super::lookalike::Lookalike;
use super::members::{self, Field};
use super::record::Record;
use super::syntax::{self, SyntaxError};
use super::syntax_report::SyntaxReport;
use super::{label, matrix};
use crate::board::Solver;
use crate::text::excerpt;

/// Fields whose places are kept. Any more are found again when needed: a place can take ten times
/// the memory of its text.
const KEPT_FIELDS: usize = 1024;

/// Where the parts of a record are. Reused from record to record.
#[derive(Default)]
pub struct Layout {
    /// Empty for a bare matrix.
    fields: Vec<Field>,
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
                    if self.fields.len() < KEPT_FIELDS {
                        self.fields.push(Field { key, value: start..end });
                    }
                    Ok(end)
                },
            );
            walked.and_then(|end| syntax::end(text, end)).map_err(reported)?;
            if boards != 1 {
                self.board = self.find(text, name)?.ok_or_else(|| no_board(text, start, name))?;
                return matrix::decode(record, self.board.clone(), name, solver);
            }
        } else {
            let start = label::matrix_start(text, name);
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

    #[inline(always)]
    pub fn is_bare_matrix(&self) -> bool {
        self.fields.is_empty()
    }

    /// Visits the record's top-level fields in order.
    #[inline(always)]
    pub fn for_each_field(&self, text: &[u8], mut visit: impl FnMut(&Field)) {
        for field in &self.fields {
            visit(field);
        }
        if let Some(last) = self.fields.get(KEPT_FIELDS - 1) {
            visit_fields_after(text, last, &mut visit);
        }
    }

    /// The value under the key `name` or, failing that, under the only key that differs in case.
    pub fn find(&self, text: &[u8], name: &str) -> Result<Option<Range<usize>>, RecordError> {
        for matches in [Key::is, Key::is_ignoring_case] {
            let (mut first, mut second) = (None, None);
            self.for_each_field(text, |field| {
                if second.is_none() && matches(&field.key, text, name) {
                    match first {
                        None => first = Some(field.clone()),
                        Some(_) => second = Some(field.clone()),
                    }
                }
            });
            match (first, second) {
                (None, _) => {}
                (Some(only), None) => return Ok(Some(only.value)),
                (Some(first), Some(second)) => {
                    let keys = [first, second].map(|field| excerpt(&text[field.key.span]));
                    return Err(RecordError::TwoFields { field: name.into(), keys });
                }
            }
        }
        Ok(None)
    }
}

#[cold]
fn visit_fields_after(text: &[u8], last: &Field, visit: &mut dyn FnMut(&Field)) {
    members::fields(text, last.value.end).for_each(|field| visit(&field));
}

/// The error for the object at `start`.
fn no_board(text: &[u8], start: usize, name: &str) -> RecordError {
    const MOST_KEYS: usize = 10;
    let fields = members::fields(text, start).take(MOST_KEYS + 1);
    let mut keys: Vec<String> = fields.map(|field| excerpt(&text[field.key.span])).collect();
    if let Some(one_too_many) = keys.get_mut(MOST_KEYS) {
        *one_too_many = "...".into();
    }
    RecordError::NoBoard {
        field: name.into(),
        keys,
        seems: Lookalike::of_record(text, start, name),
    }
}
