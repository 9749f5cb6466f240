//! The task of `swaps`: label each board with its legal swaps.

use super::options::Options;
use super::task::{Applied, Parsed, Task};
use crate::buffer::Buffer;
use crate::json::RecordError;
use crate::json::encode::{push_counts, push_four_numbers};
use crate::json::rewrite::Rewriter;
use crate::stats::Tally;
use candymill_base::error::Result;
use candymill_board::Outcome;
use candymill_game::{Swap, SwapFinder, Trials};

pub struct LabelSwaps {
    rewriter: Rewriter,
}

#[derive(Default)]
pub struct Labels {
    finder: SwapFinder,
    waiting: Waiting,
}

/// Lines that have a gap for their labels, while their swaps are in the trials.
#[derive(Default)]
struct Waiting {
    trials: Trials,
    /// Each one's place in the output, and its number of swaps.
    gaps: Vec<(usize, usize)>,
    text: Buffer,
}

impl Waiting {
    fn fill_gaps(&mut self, out: &mut Buffer) {
        let Some(&(start, _)) = self.gaps.first() else { return };
        self.text.clear();
        self.text.push(&out[start..]);
        out.truncate(start);
        let mut tried = self.trials.finish();
        let mut copied = 0;
        for (gap, swaps) in self.gaps.drain(..) {
            out.push(&self.text[copied..gap - start]);
            copied = gap - start;
            push_labels(tried.by_ref().take(swaps), out);
        }
        out.push(&self.text[copied..]);
    }
}

fn push_labels(tried: impl Iterator<Item = (Swap, Outcome)>, out: &mut Buffer) {
    out.push(b"\"swaps\":[");
    let mut best = None;
    for (swap, outcome) in tried {
        out.push(b"{\"swap\":");
        push_swap(swap, out);
        out.push(b",");
        push_counts(&outcome, out);
        out.push(b"},");
        if best.is_none_or(|(_, most)| outcome.crushed > most) {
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

impl LabelSwaps {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self { rewriter: options.rewriter(&[("swaps", true), ("best", true)])? })
    }
}

#[inline(always)]
pub fn push_swap(swap: Swap, out: &mut Buffer) {
    push_four_numbers(swap.cells().map(|number| number as u16), out);
}

impl Task for LabelSwaps {
    type State = Labels;

    const CAN_SETTLE_FIRST: bool = false;

    fn settings(&self) -> String {
        "swaps".into()
    }

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        labels: &mut Labels,
        Parsed { record, layout, solver }: Parsed<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<Applied, RecordError> {
        let swaps = labels.finder.list(solver).ok_or(RecordError::TooLargeForSwaps)?;
        let line = self.rewriter.open(record, layout, out, |out| layout.encode(solver, out));
        if line.has_left_out {
            self.rewriter.refuse_left_out(record, layout, "field", &layout.board, None)?;
        }
        tally.extras.swaps += swaps.len() as u64;
        tally.extras.dead += u64::from(swaps.is_empty());
        // A line that is to be reviewed must be whole when this returns.
        let may_wait = !self.rewriter.needs_review(line);
        if may_wait && !swaps.is_empty() && Trials::can_take(solver, swaps.len()) {
            let waiting = &mut labels.waiting;
            if !waiting.trials.has_room_for(swaps.len()) {
                waiting.fill_gaps(out);
            }
            waiting.trials.add(solver, swaps);
            waiting.gaps.push((out.len(), swaps.len()));
        } else {
            push_labels(labels.finder.try_listed(solver).iter().copied(), out);
        }
        out.push(b"}\n");
        // This tells whether the board came in with a run, or with floating candies.
        Ok(Applied { outcome: solver.stabilize(false), line })
    }

    fn end_turn(labels: &mut Labels, out: &mut Buffer) {
        labels.waiting.fill_gaps(out);
    }
}
