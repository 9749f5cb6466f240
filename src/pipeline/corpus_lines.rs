//! The lines that `generate` writes.

use std::ops::Range;

use crate::Corpus;
use crate::buffer::Buffer;
use crate::json::encode::{push_counts, push_fingerprint, push_grid, push_number};
use crate::json::{Form, LARGEST_DIGIT, Notation, bundled};
use candymill_board::generate::{CorpusError, Maker};
use candymill_board::tile::SIDE;
use candymill_board::{
    Bundle, CellValues, Cpu, Fingerprinter, Outcome, SmallBoard, Solver, vectorized,
};

/// Keeps its buffers from batch to batch.
pub struct LineWriter<'a> {
    corpus: &'a Corpus,
    maker: Maker,
    solver: Solver,
    fingerprinter: Fingerprinter,
    boards: Bundle,
    stable: Bundle,
}

impl<'a> LineWriter<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            maker: Maker::default(),
            solver: Solver::default(),
            fingerprinter: Fingerprinter::default(),
            boards: Bundle::default(),
            stable: Bundle::default(),
        }
    }

    /// Takes boards by their numbers, counted from the corpus's first.
    pub fn write(&mut self, mut numbers: Range<u64>, out: &mut Buffer) -> Result<(), CorpusError> {
        while self.suits_bundles()
            && numbers.end - numbers.start >= Bundle::FEWEST_WORTHWHILE as u64
        {
            let count = (numbers.end - numbers.start).min(Bundle::CAPACITY as u64);
            self.write_bundle(self.corpus.start + numbers.start, count, out)?;
            numbers.start += count;
        }
        numbers.try_for_each(|number| self.write_one(self.corpus.start + number, out))
    }

    fn suits_bundles(&self) -> bool {
        let Corpus { rows, cols, colors, max_value, answers, fingerprint, .. } = self.corpus;
        let is_small = *rows.end().max(cols.end()) as usize <= SIDE;
        is_small && max_value.unwrap_or(*colors.end()) <= LARGEST_DIGIT && *answers && !fingerprint
    }

    fn write_one(&mut self, id: u64, out: &mut Buffer) -> Result<(), CorpusError> {
        let board = self.maker.make(&self.corpus.spec(), id)?;
        open_line(id, out);
        push_grid(board, CellValues::default(), out);
        if self.corpus.answers {
            self.solver.load(board);
            let outcome = self.solver.stabilize(false);
            push_answer(&outcome, out, |out| {
                Notation::default().encode(&mut self.solver, Form::Rows, out)
            });
        }
        if self.corpus.fingerprint {
            push_fingerprint(self.fingerprinter.of(board), out);
        }
        out.push(b"}\n");
        Ok(())
    }

    fn write_bundle(
        &mut self,
        first_id: u64,
        count: u64,
        out: &mut Buffer,
    ) -> Result<(), CorpusError> {
        let cpu = Cpu::best();
        self.boards.clear();
        self.stable.clear();
        for index in 0..count {
            let grid = self.maker.make(&self.corpus.spec(), first_id + index)?;
            vectorized!(cpu, simd => {
                let board = SmallBoard::of_grid(simd, grid);
                self.boards.push(&board);
                self.stable.push(&board);
            });
        }
        self.stable.stabilize(cpu, false);
        for index in 0..self.boards.len() {
            open_line(first_id + index as u64, out);
            bundled::push_board(cpu, &self.boards, index, out);
            let outcome = self.stable.outcome(index);
            push_answer(&outcome, out, |out| bundled::push_board(cpu, &self.stable, index, out));
            out.push(b"}\n");
        }
        Ok(())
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
