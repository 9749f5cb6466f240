//! Writes a corpus on the pipeline.

use std::io::Write;
use std::ops::Range;

use super::pipeline::{Batch, Job, Pipeline, thread_count};
use super::sink::{Plain, Sink};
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
        let mut sink = Plain(output);
        write(self, field_name, &mut sink)?;
        sink.finish()
    }
}

#[derive(Default)]
struct Boards {
    /// Counted from the corpus's first board.
    numbers: Range<u64>,
    weight: usize,
    out: Buffer,
    uncompressed_len: usize,
}

impl Batch for Boards {
    fn weight(&self) -> usize {
        self.weight
    }
}

struct Generate {
    corpus: Corpus,
    codec: Codec,
    naming: Naming,
}

impl Job for Generate {
    type Batch = Boards;
    type Worker = (Maker, Solver, Fingerprinter, Compressor);

    fn worker(&self) -> Self::Worker {
        (Maker::default(), Solver::default(), Fingerprinter::default(), Compressor::new(self.codec))
    }

    fn work(
        &self,
        (maker, solver, fingerprinter, compressor): &mut Self::Worker,
        batch: &mut Boards,
    ) -> Result<()> {
        let out = &mut batch.out;
        out.clear();
        for id in batch.numbers.clone().map(|number| self.corpus.start + number) {
            let board = maker.make(&self.corpus, id).map_err(|error| error.worded(self.naming))?;
            out.push(b"{\"id\":");
            push_number(id, out);
            out.push(b",\"board\":");
            push_grid(board, CellValues::default(), out);
            if self.corpus.answers {
                solver.load(board);
                let outcome = solver.stabilize(false);
                out.push(b",\"expected\":");
                Notation::default().encode(solver, Form::Rows, out);
                out.push(b",");
                push_counts(&outcome, out);
            }
            if self.corpus.fingerprint {
                push_fingerprint(fingerprinter.of(board), out);
            }
            out.push(b"}\n");
        }
        batch.uncompressed_len = out.len();
        compressor.compress_in_place(out)
    }
}

/// Writes a corpus that has been validated, and gives the bytes of its text.
pub fn write(corpus: &Corpus, naming: Naming, sink: &mut dyn Sink) -> Result<u64> {
    let board_bytes = longest_line(corpus);
    // A board with rounds takes a search, so fewer of those make a batch.
    let effort = corpus.rounds.as_ref().map_or(0, |rounds| *rounds.end() as usize * 1000);
    let per_batch = (CHUNK_BYTES / board_bytes.saturating_add(effort)).max(1) as u64;
    let (count, mut next) = (corpus.count, 0u64);
    let fill = move |batch: &mut Boards| {
        batch.numbers = next..count.min(next.saturating_add(per_batch));
        (next, batch.weight) = (batch.numbers.end, board_bytes * per_batch as usize);
        Ok(!batch.numbers.is_empty())
    };
    let job = Generate { corpus: corpus.clone(), codec: sink.codec(), naming };
    let mut pipeline = Pipeline::start(job, thread_count(corpus.threads), fill)?;
    let mut bytes = 0;
    while let Some(batch) = pipeline.next()? {
        sink.results(&batch.out)?;
        sink.progress(batch.numbers.end, batch.numbers.end);
        bytes += batch.uncompressed_len as u64;
    }
    Ok(bytes)
}

/// Near enough, for sizing batches.
fn longest_line(corpus: &Corpus) -> usize {
    let cell_bytes = corpus.max_value.unwrap_or(*corpus.colors.end()).ilog10() as usize + 2;
    let matrix = *corpus.rows.end() as usize * (*corpus.cols.end() as usize * cell_bytes + 2);
    (32 + matrix) * (1 + usize::from(corpus.answers))
}
