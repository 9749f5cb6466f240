//! The fast path of `run`, for series of records with the same keys and small boards of one-digit
//! cells.
//!
//! Such boards are stabilized fastest many at a time, in a [`BitSlicedBatch`], where each bit of a
//! vector belongs to a different board. So each record's line is written at once, but *deferred*:
//! it has gaps for the stable board and the counts. Lines from the *general path*, which handles
//! one record at a time, are kept in their places between the deferred ones. When the bit-sliced
//! batch is full, or the pass ends, its boards are stabilized together and the gaps are filled.
//!
//! The fast path only accepts or declines a record. A declined record takes the general path, so
//! every error comes from there.

use candymill_base::json::syntax;
use candymill_board::{BitSlicedBatch, Cpu, Engine, Fingerprinter, vectorized};
use fearless_simd::Simd;

use super::batch::RecordBatch;
use crate::buffer::{Buffer, SliceWriter};
use crate::io::CHUNK_BYTES;
use crate::json::encode::{MAX_COUNTS_LEN, fingerprint_field, put_counts};
use crate::json::{Layout, decode, encode, rewrite};
use crate::location::Location;
use crate::pipeline::options::Options;
use crate::stats::Tally;

/// The space for text in one call of [`DeferredLines::add`]. A record that does not fit is
/// declined.
const WRITER_BYTES: usize = 64 << 10;

/// Output lines that wait for their boards to be stabilized together in a bit-sliced batch.
pub struct DeferredLines {
    cpu: Cpu,
    settle_first: bool,
    format: LineFormat,
    sliced: BitSlicedBatch,
    /// The line of each board in the bit-sliced batch, in the same order.
    lines: Box<[DeferredLine; BitSlicedBatch::CAPACITY]>,
    /// The deferred lines without their results, and any finished lines that come between them.
    text: Buffer,
    /// The length of the batch's output before the first deferred line.
    written: usize,
}

impl DeferredLines {
    /// Returns `None` if the options rule out the fast path.
    pub fn new(options: &Options) -> Option<Self> {
        let Engine::Simd(cpu) = options.engine else { return None };
        let digits_are_cells = options.values.empty == 0;
        let adds_more =
            options.trace || options.source_field.is_some() || !options.prefix.is_empty();
        if !digits_are_cells || adds_more || options.output_field.as_ref() == Some(&options.field) {
            return None;
        }
        let output_key = options.output_field.as_deref().map(rewrite::key);
        let format = LineFormat {
            bare: options.bare,
            matrix_opening: format!("{{{}", rewrite::key(&options.field)),
            output_prefix: output_key.map(|key| format!(",{key}")),
            fingerprinter: options.fingerprint.then(|| (cpu, Fingerprinter::default())),
        };
        Some(Self {
            cpu,
            settle_first: options.settle_first,
            format,
            sliced: BitSlicedBatch::default(),
            lines: Box::new([DeferredLine::default(); _]),
            text: Buffer::default(),
            written: 0,
        })
    }

    /// Whether it pays to defer more lines, when the chunk has about `records_left` more records.
    pub fn is_worthwhile(&self, records_left: usize) -> bool {
        !self.sliced.is_empty() || records_left >= BitSlicedBatch::MIN_WORTHWHILE_LEN
    }

    /// Whether [`Self::finish`] must be called before more lines are added.
    pub fn is_full(&self) -> bool {
        self.sliced.len() == BitSlicedBatch::CAPACITY || self.text.len() >= CHUNK_BYTES
    }

    /// Defers the batch's next records, for as long as there is space and they have the same keys
    /// as the record that `layout` parsed last.
    ///
    /// That record must have had no `pieces` key, and no field that the output omits.
    #[inline(never)]
    pub fn add(&mut self, batch: &mut RecordBatch, layout: &Layout) {
        self.take_other_lines(&mut batch.out);
        let boards_before = self.sliced.len();
        vectorized!(self.cpu, simd => self.add_with(simd, batch, layout));
        batch.records += (self.sliced.len() - boards_before) as u64;
    }

    /// Moves the lines that the general path has written since the latest deferred line from `out`
    /// to `text`, which keeps all lines in input order.
    fn take_other_lines(&mut self, out: &mut Buffer) {
        if self.sliced.is_empty() {
            self.written = out.len();
        }
        self.text.push(&out[self.written..]);
        out.truncate(self.written);
    }

    #[inline(always)]
    fn add_with<S: Simd>(&mut self, simd: S, batch: &mut RecordBatch, layout: &Layout) {
        let Self { format, sliced, lines, text, .. } = self;
        let mut accepted_len = text.len();
        let mut writer = text.writer(WRITER_BYTES);
        while let Some(line) = lines.get_mut(sliced.len())
            && let Some((ahead, location)) = batch.chunk.peek()
        {
            let boards = sliced.len();
            line.location = location;
            let len = format.write_line(simd, ahead, layout, sliced, line, &mut writer);
            if !len.is_some_and(|len| batch.chunk.consume_record(len)) {
                // Undo the declined record. Its text is dropped too, as it lies past
                // `accepted_len`.
                sliced.truncate(boards);
                break;
            }
            accepted_len = writer.len();
        }
        text.advance(accepted_len - text.len());
    }

    /// Stabilizes and counts the boards, and appends the completed lines to `out`. Returns the
    /// location of the first board that had a candy above an empty cell.
    #[inline(never)]
    pub fn finish(&mut self, out: &mut Buffer, tally: &mut Tally) -> Option<Location> {
        if self.sliced.is_empty() {
            return None;
        }
        self.take_other_lines(out);
        self.sliced.stabilize(self.cpu, self.settle_first);
        vectorized!(self.cpu, simd => self.fill_gaps(simd, out))
            .expect("space was reserved for every line");
        let mut first_floating = None;
        for (index, line) in self.lines[..self.sliced.len()].iter().enumerate() {
            let outcome = self.sliced.outcome(index);
            // The 0 is the number of holes, which the fast path never accepts.
            tally.add(self.sliced.size(index), 0, &outcome, &line.location);
            if first_floating.is_none() && outcome.floating {
                first_floating = Some(line.location);
            }
        }
        self.sliced.clear();
        self.text.clear();
        first_floating
    }

    /// Copies `text` to `out` with the results inserted. Space is reserved for the longest results,
    /// so this never returns `None`.
    #[inline(always)]
    fn fill_gaps<S: Simd>(&self, simd: S, out: &mut Buffer) -> Option<()> {
        let Self { format, sliced, lines, .. } = self;
        let max_in_gaps =
            sliced.len() * (encode::max_bitsliced_len(sliced) + ",".len() + MAX_COUNTS_LEN);
        let mut writer = out.writer(self.text.len() + max_in_gaps);
        let text = self.text.padded();
        let mut copied = 0;
        for (index, line) in lines[..sliced.len()].iter().enumerate() {
            writer.push_part(text, copied..line.board_gap)?;
            copied = line.board_gap;
            encode::put_bitsliced(simd, sliced, index, &mut writer)?;
            if !format.bare {
                if line.counts_gap > copied {
                    writer.push_part(text, copied..line.counts_gap)?;
                    copied = line.counts_gap;
                }
                writer.push(b",")?;
                let len = put_counts(&sliced.outcome(index), writer.window()?);
                writer.advance(len);
            }
        }
        writer.push(&self.text[copied..])?;
        let len = writer.len();
        out.advance(len - out.len());
        Some(())
    }
}

/// Where a deferred line's record is in the input, and where its gaps are in the text.
#[derive(Clone, Copy, Default)]
struct DeferredLine {
    location: Location,
    board_gap: usize,
    /// The offset at which `rounds` and `crushed` go. It is unused with `--bare`.
    counts_gap: usize,
}

/// The parts of an output line that depend on the options.
struct LineFormat {
    /// Whether a line is only the stable matrix.
    bare: bool,
    /// The brace and key that are put before a record that is only a matrix.
    matrix_opening: String,
    /// A comma and the key of the stable board, if the input board is kept as well.
    output_prefix: Option<String>,
    /// The instruction set and the buffers for fingerprints, if lines end with one.
    fingerprinter: Option<(Cpu, Fingerprinter)>,
}

impl LineFormat {
    /// Writes the line, with gaps, of the record at the start of `text`, and adds its board to the
    /// bit-sliced batch. Returns the record's length, or `None` to decline it.
    ///
    /// A record is declined if a value has a line break, or if the text between its values differs
    /// from that of the last parsed record. `Chunk::consume_record` relies on this.
    #[inline(always)]
    fn write_line<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        layout: &Layout,
        sliced: &mut BitSlicedBatch,
        line: &mut DeferredLine,
        writer: &mut SliceWriter<'_>,
    ) -> Option<usize> {
        let line_start = writer.len();
        let index = sliced.len();
        let len = layout.walk_with_template(
            text,
            #[inline(always)]
            |prefix, start| {
                // `prefix` is the text before a value, with its key. A bare matrix has none.
                match prefix {
                    Some(prefix) => writer.push_part(&prefix.compact, 0..prefix.compact_len)?,
                    None => writer.push(self.matrix_opening.as_bytes())?,
                }
                if prefix.is_some_and(|prefix| !prefix.is_board) {
                    // The value lies at depth 1, inside the record's braces.
                    let end = syntax::value_on_one_line(text, start, 1)?;
                    writer.push_part(text, start..end)?;
                    return Some(end);
                }
                let end = start + decode::into_bitsliced(simd, text.get(start..)?, sliced)?;
                line.board_gap = writer.len();
                // The input board is kept here, and the gap moves to the output field below.
                if self.output_prefix.is_some() {
                    encode::put_bitsliced(simd, sliced, index, writer)?;
                }
                Some(end)
            },
        )?;
        if self.bare {
            writer.truncate(line_start);
            line.board_gap = line_start;
            writer.push(b"\n")?;
            return Some(len);
        }
        if let Some(prefix) = &self.output_prefix {
            writer.push(prefix.as_bytes())?;
            line.board_gap = writer.len();
        }
        line.counts_gap = writer.len();
        if let Some((cpu, fingerprinter)) = &mut self.fingerprinter {
            writer.push(&fingerprint_field(
                fingerprinter.fingerprint_in_batch(*cpu, sliced, index),
            ))?;
        }
        writer.push(b"}\n")?;
        Some(len)
    }
}
