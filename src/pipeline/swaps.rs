//! The task of `swaps`, which labels each board with its legal swaps and what each would crush.
//!
//! A swap is legal if it makes a run of candies, and each swapped board has to be stabilized. Where
//! the boards allow it, the swaps of many records are stabilized together in a [`SwapBatch`], and
//! their lines are written with a gap that is filled afterwards.

use candymill_base::error::Result;
use candymill_board::Outcome;
use candymill_game::{Swap, SwapBatch, SwapFinder};

use super::options::Options;
use super::records::{ParsedRecord, Task, TaskOutput};
use crate::buffer::Buffer;
use crate::json::RecordError;
use crate::json::encode::{push_counts, push_four_numbers};
use crate::json::rewrite::Rewriter;
use crate::stats::Tally;

pub struct LabelSwaps {
    rewriter: Rewriter,
}

impl LabelSwaps {
    /// Fails if an option names a field that the task adds.
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self { rewriter: options.rewriter(&[("swaps", true), ("best", true)])? })
    }
}

impl Task for LabelSwaps {
    type State = Scratch;

    const CAN_SETTLE_FIRST: bool = false;

    fn settings(&self) -> String {
        "swaps".into()
    }

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        scratch: &mut Scratch,
        ParsedRecord { record, layout, solver }: ParsedRecord<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<TaskOutput, RecordError> {
        let swaps = scratch.finder.list(solver).ok_or(RecordError::TooLargeForSwaps)?;
        let line = self.rewriter.open(record, layout, out, |out| layout.encode(solver, out));
        // The copy omits any field named `swaps` or `best`, so the board must not be inside one.
        if line.has_left_out {
            self.rewriter.check_not_left_out(record, layout, "field", &layout.board, None)?;
        }
        tally.extras.swaps += swaps.len() as u64;
        tally.extras.dead += u64::from(swaps.is_empty());
        // A line that the rewriter will go over again must be complete when this returns.
        let may_defer = !self.rewriter.needs_second_pass(line);
        if may_defer && !swaps.is_empty() && SwapBatch::accepts(solver, swaps.len()) {
            let deferred = &mut scratch.deferred;
            if !deferred.swap_batch.has_room_for(swaps.len()) {
                deferred.fill_gaps(out);
            }
            deferred.swap_batch.add(solver, swaps);
            deferred.gaps.push((out.len(), swaps.len()));
        } else {
            push_labels(scratch.finder.try_listed(solver).iter().copied(), out);
        }
        out.push(b"}\n");
        // The statistics count the input board's own cascade. `false` is for `settle_first`.
        Ok(TaskOutput { outcome: solver.stabilize(false), line })
    }

    fn end_pass(scratch: &mut Scratch, out: &mut Buffer) {
        scratch.deferred.fill_gaps(out);
    }
}

#[derive(Default)]
pub struct Scratch {
    finder: SwapFinder,
    deferred: DeferredLabels,
}

/// Output lines that have a gap for their `swaps` and `best` fields, while their swapped boards
/// wait to be stabilized together.
#[derive(Default)]
struct DeferredLabels {
    swap_batch: SwapBatch,
    /// For each line, the offset of its gap in the output, and its number of swaps.
    gaps: Vec<(usize, usize)>,
    /// A temporary copy of the output from the first gap on.
    text: Buffer,
}

impl DeferredLabels {
    /// Stabilizes the waiting boards, and inserts the fields of each line into `out`.
    fn fill_gaps(&mut self, out: &mut Buffer) {
        let Some(&(start, _)) = self.gaps.first() else { return };
        self.text.clear();
        self.text.push(&out[start..]);
        out.truncate(start);
        let mut tried = self.swap_batch.finish();
        let mut copied = 0;
        for (gap, swaps) in self.gaps.drain(..) {
            out.push(&self.text[copied..gap - start]);
            copied = gap - start;
            push_labels(tried.by_ref().take(swaps), out);
        }
        out.push(&self.text[copied..]);
    }
}

/// Writes the fields `swaps` and `best`. The best swap is the first that crushes the most.
fn push_labels(tried: impl Iterator<Item = (Swap, Outcome)>, out: &mut Buffer) {
    out.push(b"\"swaps\":[");
    let mut best = None;
    for (swap, outcome) in tried {
        out.push(b"{\"swap\":");
        push_swap(swap, out);
        out.push(b",");
        push_counts(&outcome, out);
        out.push(b"},");
        if best.is_none_or(|(_, max)| outcome.crushed > max) {
            best = Some((swap, outcome.crushed));
        }
    }
    match best {
        Some((swap, _)) => {
            out.replace_last(b"],\"best\":");
            push_swap(swap, out);
        }
        None => out.push(b"],\"best\":null"),
    }
}

/// Writes a swap as a JSON list of the rows and columns of its two cells.
#[inline(always)]
pub fn push_swap(swap: Swap, out: &mut Buffer) {
    push_four_numbers(swap.cells().map(|number| number as u16), out);
}
