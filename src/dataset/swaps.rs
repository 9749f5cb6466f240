//! The task of `swaps`: label each board with its legal swaps.

use super::options::Options;
use super::task::{Applied, Parsed, Task};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::game::{Swap, SwapFinder};
use crate::json::RecordError;
use crate::json::encode::{push_counts, push_numbers};
use crate::json::rewrite::Rewriter;
use crate::stats::Tally;

const ADDED: [&str; 2] = ["swaps", "best"];

pub struct LabelSwaps {
    rewriter: Rewriter,
}

impl LabelSwaps {
    pub fn new(options: &Options) -> Result<Self> {
        options.refuse_added("field", &options.field, &ADDED)?;
        Ok(Self { rewriter: options.rewriter(&ADDED)? })
    }
}

#[inline(always)]
pub fn push_swap(swap: Swap, out: &mut Buffer) {
    push_numbers(swap.cells().map(|number| number as u64), out);
}

impl Task for LabelSwaps {
    type State = SwapFinder;

    const CAN_SETTLE_FIRST: bool = false;

    fn settings(&self) -> String {
        "swaps".into()
    }

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        finder: &mut SwapFinder,
        Parsed { record, layout, solver }: Parsed<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<Applied, RecordError> {
        let swaps = finder.find(solver).ok_or(RecordError::TooLargeForSwaps)?;
        let replaced = self.rewriter.open(record, layout, out, |out| layout.encode(solver, out));
        if replaced {
            self.rewriter.refuse_left_out(record, layout, "field", &layout.board, None)?;
        }
        out.push(b"\"swaps\":[");
        for (swap, outcome) in swaps {
            out.push(b"{\"swap\":");
            push_swap(*swap, out);
            out.push(b",");
            push_counts(outcome, out);
            out.push(b"},");
        }
        // Of equals, `max_by_key` keeps the last.
        match swaps.iter().rev().max_by_key(|(_, outcome)| outcome.crushed) {
            Some(&(best, _)) => {
                out.replace_last(b"],\"best\":");
                push_swap(best, out);
            }
            None => out.push(b"],\"best\":null"),
        }
        out.push(b"}\n");
        tally.extras.swaps += swaps.len() as u64;
        tally.extras.dead += u64::from(swaps.is_empty());
        // This tells whether the board came in with a run, or with floating candies.
        Ok(Applied { outcome: solver.stabilize(false), replaced })
    }
}
