//! Writes a corpus on all cores.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use super::corpus_lines::LineWriter;
use super::relay::relayed;
use super::scheduler::{Batch, Collect, Work, Worker, run_one, thread_count};
use super::sink::Sink;
use crate::Corpus;
use crate::buffer::Buffer;
use crate::io::input::CHUNK_BYTES;
use crate::io::{Codec, Compressor};
use candymill_base::error::{Error, Naming, Result, field_name};

impl Corpus {
    /// Writes one line of JSON for each board.
    pub fn write(&self, output: impl Write) -> Result<(), Error> {
        self.spec().validate().map_err(|error| error.worded(field_name))?;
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
        let mut writer = LineWriter::new(&self.corpus);
        let mut compressor = Compressor::new(self.codec);
        Box::new(move |Boards { numbers, out, uncompressed_len }| {
            out.clear();
            writer.write(numbers.clone(), out).map_err(|error| error.worded(self.naming))?;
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
