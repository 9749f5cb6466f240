//! Properties that must hold for any input bytes at all, most of them by comparing a fast path with
//! a simpler implementation.
//!
//! The seeded tests and the fuzz targets share these checks. Each panics if its property fails.

use std::io::{self, Cursor, Read};

use candymill_base::error::Error;
use candymill_base::json::syntax::{self, SyntaxErrorKind};
use candymill_board::{BitSlicedBatch, CellValues, Cpu, Engine, Grid, MAX_CANDY, MAX_SIDE, Solver};
use serde::de::IgnoredAny;

use crate::buffer::{Buffer, SLACK};
use crate::grade::reply::{Answer, Reader, Rule};
use crate::io::Input;
use crate::json::{Form, Layout, Notation, Record, RecordError};
use crate::location::Location;
use crate::pipeline::{Options, Records, process};
use crate::stats::Stats;

/// Checks that the JSON validator accepts exactly what serde_json does, plus Python's `NaN` and
/// `Infinity`.
pub fn validator(text: &[u8]) {
    let walked = syntax::validate(text);
    if walked.is_err_and(|error| error.kind == SyntaxErrorKind::TooDeep) {
        return;
    }
    let standard = str::from_utf8(text)
        .map(|text| text.replace("NaN", "[]").replace("-Infinity", "[]").replace("Infinity", "[]"));
    let is_valid = standard.is_ok_and(|text| serde_json::from_str::<IgnoredAny>(&text).is_ok());
    assert_eq!(walked.is_ok(), is_valid, "{}", text.escape_ascii());
}

/// Checks that the SIMD decoders agree with the fallback decoder on every instruction set, and the
/// fallback decoder with serde_json.
pub fn decoders(text: &[u8]) {
    let foreign = Notation {
        values: CellValues { empty: -1, hole: Some(-2) },
        cols: Some(1 + text.len() % 2),
    };
    let holed = Notation { values: CellValues::FOR_LEVELS, cols: None };
    for notation in [Notation::default(), foreign, holed] {
        let fallback = decode(text, notation, Engine::Scalar);
        for cpu in Cpu::available() {
            let fast = decode(text, notation, Engine::Simd(cpu));
            assert_eq!(fast, fallback, "{} on {}", cpu.name(), text.escape_ascii());
        }
    }
    if let Ok(rows) = serde_json::from_slice::<Vec<Vec<u32>>>(text) {
        let is_side = |len: usize| (1..=MAX_SIDE).contains(&len);
        let is_row = |row: &Vec<u32>| {
            is_side(row.len())
                && row.len() == rows[0].len()
                && row.iter().all(|&cell| cell <= MAX_CANDY)
        };
        let is_board = is_side(rows.len()) && rows.iter().all(is_row);
        let fallback = decode(text, Notation::default(), Engine::Scalar);
        assert_eq!(fallback.ok().map(|grid| grid.to_rows()), is_board.then_some(rows));
    }
}

/// Checks that the record `text` has the same result alone as after the record `before`, whose keys
/// the parser then expects again (its *key template*).
pub fn key_templates(before: &[u8], text: &[u8]) {
    let last_of = |lines: &[&[u8]]| {
        let mut layout = Layout::new("board", Notation::default());
        let mut solver = Solver::default();
        let mut out = Buffer::default();
        let padded = [&lines.concat()[..], &[b'}'; SLACK]].concat();
        let mut parsed = Ok(());
        let mut start = 0;
        for line in lines {
            let record = Record::new(&padded[start..], line.len(), None);
            out.clear();
            parsed = layout.parse(record, &mut solver);
            if parsed.is_ok() {
                // Leaving out `id` makes the rewriter rely on what the layout kept of `before`.
                let rewriter = Options::default().rewriter(&[("id", true)]).unwrap();
                rewriter.open(record, &layout, &mut out, |out| layout.encode(&mut solver, out));
            }
            start += line.len();
        }
        (parsed, out.to_vec())
    };
    assert_eq!(last_of(&[before, text]), last_of(&[text]), "{}", text.escape_ascii());
}

/// Checks that `text`, among enough small boards to start a [`BitSlicedBatch`], gives the same
/// output and statistics as with the scalar reference.
pub fn bitsliced_batches(text: &[u8]) {
    let small_boards =
        "{\"id\":1,\"board\":[[1,1,1],[2,3,4]]}\n".repeat(BitSlicedBatch::MIN_WORTHWHILE_LEN + 2);
    let input = [small_boards.as_bytes(), text, b"\n", small_boards.as_bytes()].concat();
    let results = |engine| {
        let options = Options { engine, skip_bad: true, threads: 1, ..Options::default() };
        let mut output = Vec::new();
        let stats = process(Cursor::new(input.clone()), &mut output, &options);
        (output, stats.ok().map(|stats| Stats { run: None, ..stats }))
    };
    assert!(results(Engine::default()) == results(Engine::Scalar), "{}", text.escape_ascii());
}

/// Decodes the board of one record, and checks that encoding it again gives the text that
/// serde_json would. Fails if the record is bad.
pub(crate) fn decode(text: &[u8], notation: Notation, engine: Engine) -> Result<Grid, RecordError> {
    // What follows a record must never be taken for more of it.
    let padded = [text, "1]]},[1,1]".repeat(SLACK / 10 + 1).as_bytes()].concat();
    let mut solver = Solver::new(engine);
    let mut written = Buffer::default();
    let mut layout = Layout::new("board", notation);
    layout.parse(Record::new(&padded, text.len(), None), &mut solver)?;
    layout.encode(&mut solver, &mut written);
    let grid = solver.grid();
    let values: Vec<i32> = grid.cells.iter().map(|&cell| notation.values.value(cell)).collect();
    let expected = match layout.form {
        Form::Rows => serde_json::to_vec(&Vec::from_iter(values.chunks(grid.cols))),
        Form::Flat => serde_json::to_vec(&values),
    };
    assert_eq!(Some(&*written), expected.ok().as_deref());
    Ok(solver.grid().clone())
}

/// Checks the reading of a model's reply. The first byte picks the reader's settings, and the rest
/// is the reply.
///
/// - Any reply can be read without a panic.
/// - Whenever [`Rule::Strict`] finds an answer, [`Rule::Loose`] finds the same one.
/// - An answer in `<answer>` tags no longer counts once more words or numbers follow it.
pub fn replies(bytes: &[u8]) {
    let Some((&settings, text)) = bytes.split_first() else { return };
    let values = if (settings & 16) == 0 { CellValues::default() } else { CellValues::FOR_LEVELS };
    let flat_cols = ((settings & 32) != 0).then_some(usize::from(settings % 4) + 1);
    let strict = Reader { rule: Rule::Strict, answer_after: None, values, flat_cols };
    let loose = Reader { rule: Rule::Loose, ..strict };
    let shown = text.escape_ascii();

    let loosely = loose.read(text);
    if let Ok(answer) = strict.read(text) {
        assert_eq!(loosely.as_ref(), Ok(&answer), "{shown}");
    }
    if let Ok(Answer { grid, .. }) = loosely {
        assert!(grid.rows > 0 && grid.cells.len() == grid.rows * grid.cols, "{shown}");
    }

    // Random text is most unlikely to quote these cells.
    let grid = Grid { rows: 2, cols: 2, cells: vec![70_001, 70_132, 70_263, 70_394] };
    let declared = format!("<answer>{:?}</answer>", grid.to_rows());
    let scores = |parts: &[&[u8]]| strict.read(&parts.concat()).is_ok_and(|read| read.grid == grid);
    for said in [&b" no"[..], b"\n7"] {
        assert!(!scores(&[declared.as_bytes(), text, said]), "{shown}");
        assert!(!scores(&[declared.as_bytes(), said, text]), "{shown}");
    }
    // An opening tag such as `<think>` takes at least a byte, so this many closing tags are enough.
    let ends =
        "</think></thought></reasoning>[/THINK]<channel|>assistantfinal".repeat(text.len() + 1);
    assert!(scores(&[text, ends.as_bytes(), declared.as_bytes()]), "{shown}");
}

/// Checks that the way in which the input is cut into reads and chunks does not change its records.
///
/// The one exception is how much of a damaged compressed file comes out before its error, because a
/// decompressor drops the text of the read that fails.
pub fn framing(bytes: &[u8], read_bytes: usize, limit: usize) {
    let fails_earlier = |early: &Framed, late: &Framed| {
        early.undecodable
            && late.records.starts_with(&early.records)
            && (late.undecodable || late.broken_at.is_some())
    };
    for open in [Records::new, Records::for_levels] {
        let whole = frames_with(open, bytes, usize::MAX, 1 << 16, limit);
        let in_short_reads = frames_with(open, bytes, read_bytes, 1 + 3 * read_bytes, limit);
        if !fails_earlier(&whole, &in_short_reads) && !fails_earlier(&in_short_reads, &whole) {
            assert_eq!(in_short_reads, whole, "{}", bytes.escape_ascii());
        }
    }
}

/// The records that an input was split into, and how it ended.
#[derive(Debug, PartialEq)]
pub(crate) struct Framed {
    /// The line, number and text of each record.
    pub records: Vec<(u64, u64, String)>,
    /// The line and number of the bad record that ended the input, if one did.
    pub broken_at: Option<(u64, u64)>,
    /// Whether the input ended in an error of reading or decompression.
    pub undecodable: bool,
}

/// Splits `bytes` into records of at most `limit` bytes, with reads of at most `read_bytes` and
/// chunks of `chunk_bytes`.
pub(crate) fn frames_with(
    open: fn(Vec<Input>, &Options) -> Records,
    bytes: &[u8],
    read_bytes: usize,
    chunk_bytes: usize,
    limit: usize,
) -> Framed {
    let input = Input::from_stream("input", ShortReads(Cursor::new(bytes.to_vec()), read_bytes));
    let options = Options { max_record_bytes: limit, chunk_bytes, ..Options::default() };
    let mut records = open(vec![input], &options);
    let mut framed = Framed { records: Vec::new(), broken_at: None, undecodable: false };
    loop {
        let frame = match records.next_frame() {
            Ok(Some(frame)) => frame,
            Ok(None) => return framed,
            Err(Error::BadRecord(bad)) => {
                return Framed { broken_at: Some((bad.line, bad.record)), ..framed };
            }
            Err(_) => return Framed { undecodable: true, ..framed },
        };
        let Location { line, record, .. } = frame.location;
        if records.parse(&frame).is_err_and(|error| frame.is_fatal(&error)) {
            return Framed { broken_at: Some((line, record)), ..framed };
        }
        framed.records.push((line, record, String::from_utf8_lossy(records.text(&frame)).into()));
    }
}

/// A reader that returns at most the given number of bytes from each read.
struct ShortReads(Cursor<Vec<u8>>, usize);

impl Read for ShortReads {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = into.len().min(self.1);
        self.0.read(&mut into[..len])
    }
}
