//! Writes a corpus on all cores.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use super::relay::relayed;
use super::scheduler::{Batch, Collect, Work, Worker, run_one, thread_count};
use super::sink::Sink;
use crate::board::{CellValues, Fingerprinter, Solver};
use crate::buffer::Buffer;
use crate::error::{Error, Naming, Result, field_name};
use crate::files::input::CHUNK_BYTES;
use crate::files::{Codec, Compressor};
use crate::generate::{Corpus, Maker};
use crate::json::encode::{push_counts, push_fingerprint, push_grid, push_number};
use crate::json::{Form, Notation};

impl Corpus {
    /// Writes one line of JSON for each board.
    pub fn write(&self, output: impl Write) -> Result<(), Error> {
        self.validate().map_err(|error| error.worded(field_name))?;
        relayed(output, |sink| write(self, field_name, sink).1)?;
        Ok(())
    }
}

/// The boards that are in no batch yet, counted from the corpus's first.
struct Unmade {
    numbers: Range<u64>,
    per_batch: u64,
}

#[derive(Default)]
struct Boards {
    numbers: Range<u64>,
    out: Buffer,
    uncompressed_len: usize,
}

impl Batch for Boards {
    type Source = Unmade;

    fn fill(&mut self, Unmade { numbers, per_batch }: &mut Unmade) -> Result<bool> {
        self.numbers = numbers.start..numbers.end.min(numbers.start.saturating_add(*per_batch));
        numbers.start = self.numbers.end;
        Ok(!self.numbers.is_empty())
    }

    fn footprint(&self) -> usize {
        self.out.footprint()
    }
}

struct Generate {
    corpus: Corpus,
    codec: Codec,
    naming: Naming,
}

impl Work<Boards> for Generate {
    fn worker(&self) -> Worker<'_, Boards> {
        let Self { corpus, codec, naming } = self;
        let mut maker = Maker::default();
        let mut solver = Solver::default();
        let mut fingerprinter = Fingerprinter::default();
        let mut compressor = Compressor::new(*codec);
        Box::new(move |Boards { numbers, out, uncompressed_len }| {
            out.clear();
            for id in numbers.clone().map(|number| corpus.start + number) {
                let board = maker.make(corpus, id).map_err(|error| error.worded(*naming))?;
                out.push(b"{\"id\":");
                push_number(id, out);
                out.push(b",\"board\":");
                push_grid(board, CellValues::default(), out);
                if corpus.answers {
                    solver.load(board);
                    let outcome = solver.stabilize(false);
                    out.push(b",\"expected\":");
                    Notation::default().encode(&mut solver, Form::Rows, out);
                    out.push(b",");
                    push_counts(&outcome, out);
                }
                if corpus.fingerprint {
                    push_fingerprint(fingerprinter.of(board), out);
                }
                out.push(b"}\n");
            }
            *uncompressed_len = out.len();
            compressor.compress_in_place(out)
        })
    }
}

struct Collector<S> {
    sink: S,
    text_bytes: u64,
}

impl<S: Sink> Collect<Boards> for Collector<S> {
    fn take(&mut self, batch: &mut Boards) -> Result<()> {
        self.sink.results(&batch.out)?;
        self.sink.progress(batch.numbers.end, batch.numbers.end);
        self.text_bytes += batch.uncompressed_len as u64;
        Ok(())
    }
}

/// Writes a corpus that has been validated. Gives back the sink, with the bytes of the text.
pub fn write<S: Sink + 'static>(corpus: &Corpus, naming: Naming, sink: S) -> (S, Result<u64>) {
    // A board with rounds takes a search, so fewer of those make a batch.
    let effort = corpus.rounds.as_ref().map_or(0, |rounds| *rounds.end() as usize * 1000);
    let per_batch = (CHUNK_BYTES / longest_line(corpus).saturating_add(effort)).max(1) as u64;
    let unmade = Unmade { numbers: 0..corpus.count, per_batch };
    let work = Arc::new(Generate { corpus: corpus.clone(), codec: sink.codec(), naming });
    let collector = Collector { sink, text_bytes: 0 };
    let (collector, ending) = run_one(unmade, work, collector, thread_count(corpus.threads));
    (collector.sink, ending.map(|()| collector.text_bytes))
}

/// Near enough, for sizing batches.
fn longest_line(corpus: &Corpus) -> usize {
    let cell_bytes = corpus.max_value.unwrap_or(*corpus.colors.end()).ilog10() as usize + 2;
    let matrix = *corpus.rows.end() as usize * (*corpus.cols.end() as usize * cell_bytes + 2);
    (32 + matrix) * (1 + usize::from(corpus.answers))
}
