//! Writes a corpus on the pipeline.

use std::ops::Range;

use super::Corpus;
use super::maker::Maker;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::input::CHUNK_BYTES;
use crate::mill::Sink;
use crate::mill::stabilize::{write_board, write_counts};
use crate::output::{Codec, Compressor};
use crate::pipeline::{Batch, Job, Pipeline, thread_count};
use crate::record::Slot;
use crate::record::spell::{push_grid, push_number};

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
}

impl Job for Generate {
    type Batch = Boards;
    type Worker = (Maker, Slot, Compressor);

    fn worker(&self) -> Self::Worker {
        (Maker::default(), Slot::default(), Compressor::new(self.codec))
    }

    fn work(&self, (maker, slot, compressor): &mut Self::Worker, batch: &mut Boards) -> Result<()> {
        let out = &mut batch.out;
        out.clear();
        for id in batch.numbers.clone().map(|number| self.corpus.start + number) {
            let board = maker.make(&self.corpus, id)?;
            out.push(b"{\"id\":");
            push_number(id, out);
            out.push(b",\"board\":");
            push_grid(board, out);
            if self.corpus.answers {
                slot.load(board);
                let outcome = slot.stabilize(false);
                out.push(b",\"expected\":");
                write_board(slot, out);
                write_counts(&outcome, out);
            }
            out.push(b"}\n");
        }
        batch.uncompressed_len = out.len();
        compressor.seal(out)
    }
}

/// Gives the bytes of text written.
pub fn run(corpus: &Corpus, sink: &mut dyn Sink) -> Result<u64> {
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
    let job = Generate { corpus: corpus.clone(), codec: sink.codec() };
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
