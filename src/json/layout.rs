//! Validates a record, and finds its fields and its board.

use std::ops::Range;

use super::error::RecordError;
use super::lookalike::Lookalike;
use super::lookup::{self, Found};
use super::matrix::{Form, Notation, Scratch};
use super::record::Record;
use super::shape::{Lead, Shape};
use crate::buffer::Buffer;
use candymill_base::json::label;
use candymill_base::json::members::{self, Field};
use candymill_base::json::syntax::{self, SyntaxError, SyntaxErrorKind};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::excerpt;
use candymill_board::Solver;

/// Fields whose places are kept. Any more are found again when needed: a place can take ten times
/// the memory of its text.
const KEPT_FIELDS: usize = 1024;

/// The key under which a line of a move log has its special candies and blockers.
pub const PIECES_KEY: &str = "pieces";

/// Where the parts of a record are. Reused from record to record.
pub struct Layout {
    /// The board's key or path.
    field: String,
    notation: Notation,
    pub form: Form,
    scratch: Scratch,
    shape: Shape,
    /// The record is an object with no whitespace at its top level.
    pub is_compact: bool,
    /// The [lengths](candymill_base::json::key::Key::length_bits) of its keys.
    pub key_lengths: u64,
    /// Whether one of its keys is `pieces`, in any letter case.
    pub has_pieces_key: bool,
    /// Empty for a bare matrix.
    fields: Vec<Field>,
    /// The board's text.
    pub board: Range<usize>,
}

impl Layout {
    pub fn new(field: &str, notation: Notation) -> Self {
        Self {
            field: field.into(),
            notation,
            form: Form::Rows,
            scratch: Scratch::default(),
            shape: Shape::default(),
            is_compact: false,
            key_lengths: 0,
            has_pieces_key: false,
            fields: Vec::new(),
            board: 0..0,
        }
    }

    /// Validates all of `record`, and decodes its board into `solver`.
    #[inline(always)]
    pub fn parse(&mut self, record: Record<'_>, solver: &mut Solver) -> Result<(), RecordError> {
        let mut fields = self.fields.iter_mut();
        let guessed = self.shape.walk(
            record.padded,
            #[inline(always)]
            |lead, start| {
                let end = if lead.is_board {
                    let padded = record.padded.get(start..)?;
                    let (len, form) =
                        self.notation.decode_fast(padded, solver, &mut self.scratch)?;
                    self.board = start..start + len;
                    self.form = form;
                    start + len
                } else {
                    syntax::value(record.text, start, 1).ok()?
                };
                let field = fields.next()?;
                field.key.span = lead.key_before(start);
                field.value = start..end;
                Some(end)
            },
        );
        if guessed != Some(record.text.len()) {
            self.parse_afresh(record, solver)?;
        }
        Ok(())
    }

    /// As [`Shape::walk`], with the shape of the record that was parsed last. If that was a bare
    /// matrix, so must this one be, and it has no lead.
    #[inline(always)]
    pub fn walk_like_last(
        &self,
        text: &[u8],
        mut walk_value: impl FnMut(Option<&Lead>, usize) -> Option<usize>,
    ) -> Option<usize> {
        if self.is_bare_matrix() {
            return walk_value(None, 0);
        }
        self.shape.walk(
            text,
            #[inline(always)]
            |lead, start| walk_value(Some(lead), start),
        )
    }

    #[inline(never)]
    fn parse_afresh(&mut self, record: Record<'_>, solver: &mut Solver) -> Result<(), RecordError> {
        self.shape.forget();
        let text = record.text;
        let reported = |error| report(record, error);
        self.fields.clear();
        self.has_pieces_key = false;
        let start = syntax::skip_space(text, 0);
        let mut decoded = false;

        if text.get(start) == Some(&b'{') {
            let mut boards = 0;
            let mut key_lengths = 0;
            let mut compact_len = "{".len();
            let walked = syntax::object(
                text,
                start,
                #[inline(always)]
                |key, start| {
                    let end = if key.is(text, &self.field) {
                        boards += 1;
                        decoded = self.walk_board(record, start, 1, solver)?;
                        self.board.end
                    } else {
                        syntax::value(text, start, 1)?
                    };
                    self.has_pieces_key |= key.is_ignoring_case(text, PIECES_KEY);
                    key_lengths |= key.length_bits();
                    compact_len += key.span.end - key.span.start + end - start + ":,".len();
                    if self.fields.len() < KEPT_FIELDS {
                        self.fields.push(Field { key, value: start..end });
                    }
                    Ok(end)
                },
            );
            walked.and_then(|end| syntax::end(text, end)).map_err(reported)?;
            self.is_compact = compact_len == text.len();
            self.key_lengths = key_lengths;
            if boards != 1 {
                let found = self.find(text, &self.field)?;
                self.board = found.ok_or_else(|| no_board(text, start, &self.field))?;
                let board = self.board.clone();
                self.form =
                    self.notation.decode(record, board, &self.field, solver, &mut self.scratch)?;
                return Ok(());
            }
            if decoded {
                self.shape.learn(record, &self.fields, &self.board);
            }
        } else {
            self.is_compact = false;
            let start = label::matrix_start(text, &self.field);
            decoded = self.walk_board(record, start, 0, solver).map_err(reported)?;
            syntax::end(text, self.board.end).map_err(reported)?;
            if text[start] != b'[' {
                return Err(RecordError::NotARecord { found: excerpt(&text[start..]) });
            }
        }
        if !decoded {
            self.form =
                self.notation.decode_fallback(&text[self.board.clone()], &self.field, solver)?;
        }
        Ok(())
    }

    /// Validates all of a `record` that need not have a board, and notes its fields if it has any.
    pub fn parse_object(&mut self, record: Record<'_>) -> Result<(), RecordError> {
        let text = record.text;
        syntax::validate(text).map_err(|error| report(record, error))?;
        let start = syntax::skip_space(text, 0);
        self.shape.forget();
        self.board = 0..0;
        self.is_compact = false;
        self.fields.clear();
        self.fields.extend(members::fields(text, start).take(KEPT_FIELDS));
        Ok(())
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
        if let Some((len, form)) =
            self.notation.decode_fast(&record.padded[start..], solver, &mut self.scratch)
            && start + len <= record.text.len()
        {
            self.board = start..start + len;
            self.form = form;
            return Ok(true);
        }
        self.board = start..syntax::value(record.text, start, depth)?;
        Ok(false)
    }

    /// Writes the board in `solver` in the terms and the form of the record's own.
    #[inline(always)]
    pub fn encode(&self, solver: &mut Solver, out: &mut Buffer) {
        self.notation.encode(solver, self.form, out);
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

    /// The value of the field `name`, in any letter case. If there is none, `name` may be a path.
    pub fn find(&self, text: &[u8], name: &str) -> Found {
        let top_level =
            |name| lookup::by_name(text, name, |visit| self.for_each_field(text, visit));
        if let Some(value) = top_level(name)? {
            return Ok(Some(value));
        }
        let Some((first, rest)) = name.split_once('.') else { return Ok(None) };
        match top_level(first)? {
            Some(outer) => lookup::by_path(text, outer, rest),
            None => Ok(None),
        }
    }
}

#[cold]
fn report(record: Record<'_>, mut error: SyntaxError) -> RecordError {
    // Broken JSON ends a document, so bad UTF-8 before it must not pass for the only fault.
    if record.document_line.is_some()
        && error.kind == SyntaxErrorKind::NotUtf8
        && let Err(broken) = syntax::structure(record.text)
        && broken.kind != SyntaxErrorKind::TooDeep
    {
        error = broken;
    }
    RecordError::Syntax(SyntaxReport::new(record.text, error, record.document_line))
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
    let seems = Lookalike::of_record(text, start, name);
    RecordError::NoBoard { field: name.into(), keys, seems }
}
