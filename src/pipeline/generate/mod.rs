//! The work of `generate`, which writes a [`Corpus`], a reproducible set of boards, on all cores.
//!
//! A board depends only on the corpus's settings and on its own id. So a batch is just a range of
//! board numbers, and the lines do not depend on how the numbers are divided.

mod row_groups;

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use candymill_base::error::{Error, Naming, Result, field_name};
use candymill_board::generate::{BoardGenerator, CorpusError, CorpusSpec};
use candymill_board::tile::SIDE;
use candymill_board::{
    BitSlicedBatch, CellValues, Cpu, Fingerprinter, Outcome, SmallBoard, Solver, vectorized,
};

use super::Totals;
use super::scheduler::{Batch, Collect, Processor, Work, run_one, thread_count};
use super::sink::{Sink, with_channel_sink};
use crate::Corpus;
use crate::buffer::Buffer;
use crate::io::{CHUNK_BYTES, Codec, Compressor};
use crate::json::encode::{fingerprint_field, push_counts, push_grid, push_number};
use crate::json::{Form, MAX_DIGIT, Notation, encode};
use crate::location::Location;
use crate::parquet::{RowGroup, Writer, internal_error};
use crate::stats::Tally;

impl Corpus {
    /// Writes one line of JSON for each board.
    ///
    /// # Errors
    ///
    /// Fails if the corpus's settings are invalid, if no board with the wanted number of rounds can
    /// be found, or if `output` cannot be written.
    pub fn write(&self, output: impl Write) -> Result<(), Error> {
        self.spec().validate().map_err(|error| error.into_error(field_name))?;
        let work = Generate {
            corpus: self.clone(),
            codec: Codec::Plain,
            naming: field_name,
            counts_boards: false,
        };
        with_channel_sink(output, |sink| work.write(sink).map(drop))
    }
}

/// The work on each batch of a corpus, which must have been validated.
pub struct Generate {
    pub corpus: Corpus,
    pub codec: Codec,
    pub naming: Naming,
    /// Whether every board is stabilized and counted, for statistics.
    pub counts_boards: bool,
}

impl Generate {
    /// Writes the whole corpus to one sink, on a pool of threads. Returns the sink with the counts.
    pub fn write<S: Sink + 'static>(self, sink: S) -> Result<(S, Totals)> {
        let source = self.source(0..self.corpus.count);
        let collector = self.collector(sink)?;
        let threads = thread_count(self.corpus.threads);
        let (collector, result) = run_one(source, Arc::new(self), collector, threads);
        result.and_then(|()| collector.finish())
    }

    /// Returns the collector that writes one output to `sink`.
    pub fn collector<S>(&self, sink: S) -> Result<Collector<S>> {
        let mut parquet = None;
        if self.codec == Codec::Parquet {
            parquet = Some(
                Writer::new(row_groups::schema(&self.corpus)?.into()).map_err(internal_error)?,
            );
        }
        Ok(Collector { sink, totals: Totals::default(), parquet })
    }

    /// Returns the source of the boards with these numbers, which count from the first board.
    pub fn source(&self, numbers: Range<u64>) -> CorpusSource {
        let corpus = &self.corpus;
        if self.codec == Codec::Parquet {
            return CorpusSource { numbers, per_batch: row_groups::boards_per_group(corpus) };
        }
        // A board with a given number of rounds is slow to find, so it counts as a longer line.
        let search_cost = corpus.rounds.as_ref().map_or(0, |rounds| *rounds.end() as usize * 1000);
        let per_batch = (CHUNK_BYTES / longest_line(corpus).saturating_add(search_cost)).max(1);
        CorpusSource { numbers, per_batch: per_batch as u64 }
    }
}

impl Work<CorpusBatch> for Generate {
    fn processor(&self) -> Processor<'_, CorpusBatch> {
        let mut writer = LineWriter::new(&self.corpus);
        let mut compressor = Compressor::new(self.codec);
        Box::new(move |CorpusBatch { numbers, out, uncompressed_len, tally, row_group }| {
            out.clear();
            let tally = self.counts_boards.then_some(tally);
            if self.codec == Codec::Parquet {
                *row_group = Some(row_groups::encode(self, &mut writer, numbers.clone(), tally)?);
                return Ok(());
            }
            let written = writer.write(numbers.clone(), out, tally);
            written.map_err(|error| error.into_error(self.naming))?;
            *uncompressed_len = out.len();
            compressor.compress_in_place(out)
        })
    }
}

/// Estimates the length of the corpus's longest line, for sizing batches.
fn longest_line(corpus: &Corpus) -> usize {
    // A cell takes its digits and a comma, a row two brackets, and the rest of a line about 32.
    let cell_bytes = corpus.max_value.unwrap_or(*corpus.colors.end()).ilog10() as usize + 2;
    let matrix = *corpus.rows.end() as usize * (*corpus.cols.end() as usize * cell_bytes + 2);
    (32 + matrix) * (1 + usize::from(corpus.answers))
}

/// The boards that are not yet in a batch, numbered from the corpus's first board.
pub struct CorpusSource {
    numbers: Range<u64>,
    per_batch: u64,
}

#[derive(Default)]
pub struct CorpusBatch {
    numbers: Range<u64>,
    out: Buffer,
    uncompressed_len: usize,
    tally: Tally,
    /// If the output is Parquet, this takes the place of `out`.
    row_group: Option<RowGroup>,
}

impl Batch for CorpusBatch {
    type Source = CorpusSource;

    fn fill(&mut self, CorpusSource { numbers, per_batch }: &mut CorpusSource) -> Result<bool> {
        self.numbers = numbers.start..numbers.end.min(numbers.start.saturating_add(*per_batch));
        numbers.start = self.numbers.end;
        Ok(!self.numbers.is_empty())
    }

    fn footprint(&self) -> usize {
        self.out.footprint()
    }
}

/// Passes a job's batches to a sink, and adds up their counts.
pub struct Collector<S> {
    sink: S,
    totals: Totals,
    parquet: Option<Writer>,
}

impl<S: Sink> Collector<S> {
    /// Ends the output, and returns the sink with the counts.
    pub fn finish(mut self) -> Result<(S, Totals)> {
        if let Some(writer) = self.parquet {
            self.sink.results(&writer.finish()?)?;
        }
        Ok((self.sink, self.totals))
    }
}

impl<S: Sink> Collect<CorpusBatch> for Collector<S> {
    fn collect(&mut self, batch: &mut CorpusBatch) -> Result<()> {
        let Totals { tally, records, text_bytes, .. } = &mut self.totals;
        tally.merge_from(&mut batch.tally);
        *records += batch.numbers.end - batch.numbers.start;
        if let Some((writer, group)) = self.parquet.as_mut().zip(batch.row_group.take()) {
            let bytes = writer.append(group).map_err(internal_error)?;
            *text_bytes += bytes.len() as u64;
            self.sink.results(&bytes)?;
        } else {
            *text_bytes += batch.uncompressed_len as u64;
            self.sink.results(&batch.out)?;
        }
        // There is no input, so boards stand in for its bytes.
        self.sink.progress(*records, *records);
        Ok(())
    }
}

/// Generates boards and writes their lines. It reuses its buffers from batch to batch.
struct LineWriter<'a> {
    corpus: &'a Corpus,
    spec: CorpusSpec,
    generator: BoardGenerator,
    solver: Solver,
    fingerprinter: Fingerprinter,
    /// The generated boards of a bit-sliced batch.
    boards: BitSlicedBatch,
    /// A copy of `boards`, which is stabilized in place.
    stable: BitSlicedBatch,
}

impl<'a> LineWriter<'a> {
    fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            spec: corpus.spec(),
            generator: BoardGenerator::default(),
            solver: Solver::default(),
            fingerprinter: Fingerprinter::default(),
            boards: BitSlicedBatch::default(),
            stable: BitSlicedBatch::default(),
        }
    }

    /// Writes the boards with these numbers, which count from the corpus's first board, and adds
    /// them to any `tally`. Fails if one of them cannot be generated.
    fn write(
        &mut self,
        mut numbers: Range<u64>,
        out: &mut Buffer,
        mut tally: Option<&mut Tally>,
    ) -> Result<(), CorpusError> {
        while (self.corpus.answers || tally.is_some())
            && self.can_bit_slice()
            && numbers.end - numbers.start >= BitSlicedBatch::MIN_WORTHWHILE_LEN as u64
        {
            let count = (numbers.end - numbers.start).min(BitSlicedBatch::CAPACITY as u64);
            self.write_bit_sliced(numbers.start..numbers.start + count, out, tally.as_deref_mut())?;
            numbers.start += count;
        }
        numbers.try_for_each(|number| self.write_one(number, out, tally.as_deref_mut()))
    }

    /// Whether many boards can be stabilized at once, in a [`BitSlicedBatch`]. That needs small
    /// boards of one-digit cells, whose lines have no fingerprints.
    fn can_bit_slice(&self) -> bool {
        let Corpus { rows, cols, colors, max_value, fingerprint, .. } = self.corpus;
        let is_small = *rows.end().max(cols.end()) as usize <= SIDE;
        is_small && max_value.unwrap_or(*colors.end()) <= MAX_DIGIT && !fingerprint
    }

    fn write_one(
        &mut self,
        number: u64,
        out: &mut Buffer,
        tally: Option<&mut Tally>,
    ) -> Result<(), CorpusError> {
        let board = self.generator.generate(&self.spec, self.corpus.start + number)?;
        open_line(self.corpus.start + number, out);
        push_grid(board, CellValues::default(), out);
        if self.corpus.answers || tally.is_some() {
            self.solver.load(board);
            let outcome = self.solver.stabilize(false);
            count(tally, number, self.solver.size(), &outcome);
            if self.corpus.answers {
                push_answer(&outcome, out, |out| {
                    Notation::default().encode(&mut self.solver, Form::Rows, out)
                });
            }
        }
        if self.corpus.fingerprint {
            out.push(&fingerprint_field(self.fingerprinter.fingerprint(board)));
        }
        out.push(b"}\n");
        Ok(())
    }

    /// Generates some boards, stabilizes them in one bit-sliced batch, and writes their lines.
    fn write_bit_sliced(
        &mut self,
        numbers: Range<u64>,
        out: &mut Buffer,
        mut tally: Option<&mut Tally>,
    ) -> Result<(), CorpusError> {
        let cpu = Cpu::best();
        self.boards.clear();
        self.stable.clear();
        for number in numbers.clone() {
            let grid = self.generator.generate(&self.spec, self.corpus.start + number)?;
            vectorized!(cpu, simd => {
                let board = SmallBoard::from_grid(simd, grid);
                self.boards.push(&board);
                self.stable.push(&board);
            });
        }
        self.stable.stabilize(cpu, false);
        for (index, number) in numbers.enumerate() {
            open_line(self.corpus.start + number, out);
            encode::push_bitsliced(cpu, &self.boards, index, out);
            let outcome = self.stable.outcome(index);
            count(tally.as_deref_mut(), number, self.boards.size(index), &outcome);
            if self.corpus.answers {
                push_answer(&outcome, out, |out| {
                    encode::push_bitsliced(cpu, &self.stable, index, out)
                });
            }
            out.push(b"}\n");
        }
        Ok(())
    }
}

/// Counts the board with this number, if there is a tally.
fn count(tally: Option<&mut Tally>, number: u64, size: (usize, usize), outcome: &Outcome) {
    if let Some(tally) = tally {
        let holes = 0;
        tally.add(
            size,
            holes,
            outcome,
            &Location { input: 0, record: number + 1, line: number + 1 },
        );
    }
}

fn open_line(id: u64, out: &mut Buffer) {
    out.push(b"{\"id\":");
    push_number(id, out);
    out.push(b",\"board\":");
}

fn push_answer(outcome: &Outcome, out: &mut Buffer, push_stable: impl FnOnce(&mut Buffer)) {
    out.push(b",\"expected\":");
    push_stable(out);
    out.push(b",");
    push_counts(outcome, out);
}
