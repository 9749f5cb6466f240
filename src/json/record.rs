//! Parses a record: validates it, finds its fields, and decodes its board.
//!
//! A record is a JSON object with a board in one of its *fields* (key-value pairs), or a *bare
//! matrix*, a board on its own. Parsing builds no tree. A [`Layout`] stores only the span of each
//! top-level key and value, so that they can later be copied to the output as bytes. The board is
//! decoded when the parser reaches it, so a SIMD decoder's pass also validates the board's text.
//!
//! Keys are matched exactly if possible, and otherwise in any letter case. A name with dots in it
//! may also be a path to a nested value.

use std::ops::Range;

use candymill_base::json::syntax::{self, SyntaxError, SyntaxErrorKind};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::json::{Field, Key, fields, items, label, unquote};
use candymill_base::text::excerpt;
use candymill_board::{HOLE, Solver};
use candymill_game::{Cell, Piece, PieceGrid};

use super::error::{FormatHint, RecordError};
use super::key_template::{KeyPrefix, KeyTemplate};
use super::{Form, Notation, Scratch};
use crate::buffer::{Buffer, SLACK};

/// The most fields of a record whose spans are stored. Any further ones are parsed again when they
/// are needed, because a span can take ten times the memory of its text.
const MAX_STORED_FIELDS: usize = 1024;

/// The nesting depth of a top-level field's value, which lies inside the record's own braces.
const FIELD_DEPTH: usize = 1;

/// The key under which a line of `play --log` lists its special candies and blockers.
pub const PIECES_KEY: &str = "pieces";

/// The text of one record, which has not been validated yet.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub text: &'a [u8],
    /// The bytes of `text`, followed by [`SLACK`] more that SIMD code may load.
    pub padded: &'a [u8],
    /// The line that the record starts on, if its input is a *document*, such as a JSON array, in
    /// which records may span lines. It is `None` in JSON Lines.
    pub document_line: Option<u64>,
}

impl<'a> Record<'a> {
    /// Returns the record in the first `len` bytes of `padded`. Panics unless at least [`SLACK`]
    /// bytes follow them.
    #[inline(always)]
    pub fn new(padded: &'a [u8], len: usize, document_line: Option<u64>) -> Self {
        let padded = &padded[..len + SLACK];
        Self { text: &padded[..len], padded, document_line }
    }

    /// Copies `text`, adds the padding that a record needs, and calls `work` with that record. This
    /// is for text that is not in a [`Buffer`].
    pub fn with_copy_of<T>(text: &str, work: impl FnOnce(Record<'_>) -> T) -> T {
        work(Record::new(&[text.as_bytes(), &[0; SLACK]].concat(), text.len(), None))
    }
}

/// The layout of the record that was parsed last: where its fields and its board are, and how the
/// board is written. It parses each record, and can encode a board in that record's style.
///
/// One layout is reused for record after record. It does not borrow the text, so the methods that
/// take `text` must be given the record that was parsed last.
pub struct Layout {
    /// The key of the board, or a dotted path to it such as `puzzle.board`.
    board_key: String,
    notation: Notation,
    pub form: Form,
    scratch: Scratch,
    /// The text between the last record's values, which the next record is expected to repeat.
    template: KeyTemplate,
    /// Whether the record is an object with no whitespace at its top level.
    pub is_compact: bool,
    /// A bit for the [length](Key::length_bits) of each of the record's keys. One AND with it shows
    /// that no key can have a given name, without comparing any.
    pub key_lengths: u64,
    /// Whether one of the record's keys is `pieces`, in any letter case.
    pub has_pieces_key: bool,
    /// The record's first [`MAX_STORED_FIELDS`] top-level fields. A bare matrix has none.
    fields: Vec<Field>,
    /// The span of the board in the record's text.
    pub board: Range<usize>,
}

impl Layout {
    /// Returns a layout for records whose board is under `board_key`, written in `notation`.
    pub fn new(board_key: &str, notation: Notation) -> Self {
        Self {
            board_key: board_key.into(),
            notation,
            form: Form::Rows,
            scratch: Scratch::default(),
            template: KeyTemplate::default(),
            is_compact: false,
            key_lengths: 0,
            has_pieces_key: false,
            fields: Vec::new(),
            board: 0..0,
        }
    }

    /// Validates all of `record`, and decodes its board into `solver`. Fails if the record is not
    /// valid JSON, or does not have exactly one valid board.
    ///
    /// The fast path assumes that the record has the same keys and spacing as the one before, which
    /// [`KeyTemplate`] checks. If not, or if the SIMD decoders decline the board, the record is
    /// parsed again from its start.
    #[inline(always)]
    pub fn parse(&mut self, record: Record<'_>, solver: &mut Solver) -> Result<(), RecordError> {
        // Only spans and `form` are updated here. The number of `fields`, `is_compact`,
        // `key_lengths` and `has_pieces_key` stay valid from the last record, because they depend
        // only on text that the template has matched. Code that changes them must discard the
        // template.
        let mut fields = self.fields.iter_mut();
        let matched_len = self.template.walk(
            record.padded,
            #[inline(always)]
            |prefix, start| {
                let end = if prefix.is_board {
                    let padded = record.padded.get(start..)?;
                    let (len, form) =
                        self.notation.decode_fast(padded, solver, &mut self.scratch)?;
                    self.board = start..start + len;
                    self.form = form;
                    start + len
                } else {
                    syntax::value(record.text, start, FIELD_DEPTH).ok()?
                };
                let field = fields.next()?;
                field.key.span = prefix.key_before(start);
                field.value = start..end;
                Some(end)
            },
        );
        if matched_len != Some(record.text.len()) {
            self.parse_without_template(record, solver)?;
        }
        Ok(())
    }

    /// Walks the record at the start of `text` with the key template of the record that was parsed
    /// last, and returns its length, or `None` if it does not match. [`KeyTemplate::walk`]
    /// describes `walk_value`.
    ///
    /// If the last record was a bare matrix, `walk_value` is called once, with no [`KeyPrefix`].
    #[inline(always)]
    pub fn walk_with_template(
        &self,
        text: &[u8],
        mut walk_value: impl FnMut(Option<&KeyPrefix>, usize) -> Option<usize>,
    ) -> Option<usize> {
        if self.is_bare_matrix() {
            return walk_value(None, 0);
        }
        self.template.walk(
            text,
            #[inline(always)]
            |prefix, start| walk_value(Some(prefix), start),
        )
    }

    /// Parses a record without assuming anything about its keys, and tries to learn a key template
    /// from it.
    #[inline(never)]
    fn parse_without_template(
        &mut self,
        record: Record<'_>,
        solver: &mut Solver,
    ) -> Result<(), RecordError> {
        self.template.discard();
        let text = record.text;
        let reported = |error| syntax_error(record, error);
        self.fields.clear();
        self.has_pieces_key = false;
        let start = syntax::skip_space(text, 0);
        let mut decoded = false;

        if text.get(start) == Some(&b'{') {
            let mut exact_matches = 0;
            let mut key_lengths = 0;
            let mut compact_len = "{".len();
            let walked = syntax::object(
                text,
                start,
                #[inline(always)]
                |key, start| {
                    let end = if key.is(text, &self.board_key) {
                        exact_matches += 1;
                        decoded = self.walk_board(record, start, FIELD_DEPTH, solver)?;
                        self.board.end
                    } else {
                        syntax::value(text, start, FIELD_DEPTH)?
                    };
                    self.has_pieces_key |= key.is_ignoring_case(text, PIECES_KEY);
                    key_lengths |= key.length_bits();
                    compact_len += key.span.end - key.span.start + end - start + ":,".len();
                    if self.fields.len() < MAX_STORED_FIELDS {
                        self.fields.push(Field { key, value: start..end });
                    }
                    Ok(end)
                },
            );
            walked.and_then(|end| syntax::end(text, end)).map_err(reported)?;
            self.is_compact = compact_len == text.len();
            self.key_lengths = key_lengths;
            // With no exact match, the board may still be under a dotted path or a key in another
            // letter case, which `find` looks up. With several, `find` reports the duplicate.
            if exact_matches != 1 {
                let found = self.find(text, &self.board_key)?;
                self.board = found.ok_or_else(|| no_board_error(text, start, &self.board_key))?;
                let (board, key) = (self.board.clone(), &self.board_key);
                self.form = self.notation.decode(record, board, key, solver, &mut self.scratch)?;
                return Ok(());
            }
            if decoded {
                self.template.learn(record, &self.fields, &self.board);
            }
        } else {
            self.is_compact = false;
            let start = label::matrix_start(text, &self.board_key);
            decoded = self.walk_board(record, start, 0, solver).map_err(reported)?;
            syntax::end(text, self.board.end).map_err(reported)?;
            if text[start] != b'[' {
                return Err(RecordError::NotARecord { found: excerpt(&text[start..]) });
            }
        }
        if !decoded {
            let board = &text[self.board.clone()];
            self.form = self.notation.decode_fallback(board, &self.board_key, solver)?;
        }
        Ok(())
    }

    /// Validates all of a record that need not have a board, such as a game's level, and stores the
    /// spans of its fields. Fails if it is not valid JSON.
    pub fn parse_object(&mut self, record: Record<'_>) -> Result<(), RecordError> {
        let text = record.text;
        syntax::validate(text).map_err(|error| syntax_error(record, error))?;
        let start = syntax::skip_space(text, 0);
        self.template.discard();
        self.board = 0..0;
        self.is_compact = false;
        self.fields.clear();
        self.fields.extend(fields(text, start).take(MAX_STORED_FIELDS));
        Ok(())
    }

    /// Validates the board that starts at `start`, at nesting depth `depth`, and stores its span.
    /// Returns whether the fast path also decoded it, which saves the validator a pass over it.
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

    /// Writes the board in `solver` with the same cell values and [`Form`] as the record's own.
    #[inline(always)]
    pub fn encode(&self, solver: &mut Solver, out: &mut Buffer) {
        self.notation.encode(solver, self.form, out);
    }

    /// Whether the record is a matrix on its own, with no object around it.
    #[inline(always)]
    pub fn is_bare_matrix(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline(always)]
    pub fn for_each_field(&self, text: &[u8], mut visit: impl FnMut(&Field)) {
        for field in &self.fields {
            visit(field);
        }
        if let Some(last) = self.fields.get(MAX_STORED_FIELDS - 1) {
            visit_fields_after(text, last, &mut visit);
        }
    }

    /// Returns the span of the value under the key `name`, in any letter case. If there is no such
    /// key, `name` is tried as a dotted path. Fails if two keys match equally well.
    pub fn find(&self, text: &[u8], name: &str) -> Found {
        let top_level = |name| find_by_name(text, name, |visit| self.for_each_field(text, visit));
        if let Some(value) = top_level(name)? {
            return Ok(Some(value));
        }
        let Some((first, rest)) = name.split_once('.') else { return Ok(None) };
        match top_level(first)? {
            Some(outer) => find_by_path(text, outer, rest),
            None => Ok(None),
        }
    }
}

#[cold]
fn syntax_error(record: Record<'_>, mut error: SyntaxError) -> RecordError {
    // Broken JSON ends a document, whereas a record with bad UTF-8 can be skipped. So if a record
    // has both faults, the broken JSON is reported, even if it comes later.
    if record.document_line.is_some()
        && error.kind == SyntaxErrorKind::NotUtf8
        && let Err(broken) = syntax::structure(record.text)
        && broken.kind != SyntaxErrorKind::TooDeep
    {
        error = broken;
    }
    RecordError::Syntax(SyntaxReport::new(record.text, error, record.document_line))
}

/// Parses the fields that follow `last`, whose spans were not stored, and calls `visit` with each.
#[cold]
fn visit_fields_after(text: &[u8], last: &Field, visit: &mut dyn FnMut(&Field)) {
    fields(text, last.value.end).for_each(|field| visit(&field));
}

fn no_board_error(text: &[u8], start: usize, name: &str) -> RecordError {
    const MAX_KEYS: usize = 10;
    let fields = fields(text, start).take(MAX_KEYS + 1);
    let mut keys: Vec<String> = fields.map(|field| excerpt(&text[field.key.span])).collect();
    if let Some(one_too_many) = keys.get_mut(MAX_KEYS) {
        *one_too_many = "...".into();
    }
    let hint = FormatHint::for_record(text, start, name);
    RecordError::NoBoard { field: name.into(), keys, hint }
}

/// The result of a lookup: the span of the value if there is one, or an error if two keys match.
pub type Found = Result<Option<Range<usize>>, RecordError>;

/// Returns the span of the value under the key `name` or, failing that, under a key that differs
/// from it only in letter case. Fails if two keys match equally well.
///
/// `for_each_field` must call its argument with each field of the object to search.
pub fn find_by_name(
    text: &[u8],
    name: &str,
    for_each_field: impl Fn(&mut dyn FnMut(&Field)),
) -> Found {
    for matches in [Key::is, Key::is_ignoring_case] {
        let mut first = None;
        let mut second = None;
        for_each_field(&mut |field| {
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
                return Err(RecordError::DuplicateField { field: name.into(), keys });
            }
        }
    }
    Ok(None)
}

/// Follows a dotted path of keys and list indices, such as `choices.0.text`, from the valid JSON at
/// `value`, and returns the span that it leads to. Fails if two keys match one step.
fn find_by_path(text: &[u8], mut value: Range<usize>, path: &str) -> Found {
    for step in path.split('.') {
        let inner = match text[value.start] {
            b'{' => find_by_name(text, step, |visit| {
                fields(text, value.start).for_each(|field| visit(&field))
            })?,
            b'[' => step.parse().ok().and_then(|index| items(text, value.start).nth(index)),
            _ => None,
        };
        let Some(inner) = inner else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}

/// Returns the special candies and blockers that a record lists under `pieces`, as a line of
/// `play --log` does. The record must have been parsed into `layout` and `solver`.
///
/// The field counts only if it has a string of piece symbols for each row, with something other
/// than plain candies and holes. Otherwise it is the user's own data, and the result is `None`.
#[inline(always)]
pub fn record_pieces(text: &[u8], layout: &Layout, solver: &mut Solver) -> Option<PieceGrid> {
    if !layout.has_pieces_key {
        return None;
    }
    parse_pieces(text, layout, solver)
}

fn parse_pieces(text: &[u8], layout: &Layout, solver: &mut Solver) -> Option<PieceGrid> {
    let value = layout.find(text, PIECES_KEY).ok()?.filter(|value| text[value.start] == b'[')?;
    let (rows, cols) = solver.size();
    let mut pieces = Vec::new();
    for row in items(text, value.start) {
        let symbols = (text[row.start] == b'"').then(|| unquote(&text[row]))?;
        if symbols.len() != cols {
            return None;
        }
        for symbol in symbols.chars() {
            pieces.push(Piece::from_symbol(symbol)?);
        }
    }
    let says_nothing = pieces.iter().all(|piece| matches!(piece, Piece::Plain | Piece::Hole));
    if pieces.len() != rows * cols || says_nothing {
        return None;
    }
    let cell = |(piece, &candy): (Piece, &u32)| match candy {
        HOLE => Cell::colorless(Piece::Hole),
        color if piece.has_color() => Cell { piece, color },
        _ => Cell::colorless(piece),
    };
    let cells = pieces.into_iter().zip(&solver.grid().cells).map(cell).collect();
    Some(PieceGrid { rows, cols, cells })
}
