//! The task of `run`: write each record with its stable board.

use super::options::{Conflict, Options};
use super::task::{Applied, Parsed, Task};
use crate::buffer::Buffer;
use crate::json::encode::{push_counts, push_fingerprint, push_number};
use crate::json::rewrite::{self, OpenLine, Rewriter};
use crate::json::{Layout, RecordError};
use crate::stats::Tally;
use candymill_base::error::Result;
use candymill_board::{Fingerprinter, MAX_SIDE, Rounds, Solver};

pub struct Stabilize {
    options: Options,
    rewriter: Rewriter,
    output_key: Option<String>,
}

#[derive(Default)]
pub struct Scratch {
    /// The board that a trace starts from.
    traced: Solver,
    fingerprinter: Fingerprinter,
}

impl Stabilize {
    pub fn new(options: &Options) -> Result<Self> {
        if options.cols.is_some_and(|cols| !(1..=MAX_SIDE).contains(&cols)) {
            return Err(options.refuse(Conflict::ColsOutOfRange));
        }
        if options.bare {
            let additions = [
                ("trace", options.trace),
                ("source_field", options.source_field.is_some()),
                ("fingerprint", options.fingerprint),
                ("output_field", options.output_field.is_some()),
                ("prefix", !options.prefix.is_empty()),
            ];
            if let Some((setting, _)) = additions.into_iter().find(|&(_, is_set)| is_set) {
                return Err(options.refuse(Conflict::Bare(setting)));
            }
        }
        let results = [
            ("rounds", true),
            ("crushed", true),
            ("trace", options.trace),
            ("fingerprint", options.fingerprint),
        ];
        Ok(Self {
            options: options.clone(),
            rewriter: options.rewriter(&results)?,
            output_key: options.output_field.as_deref().map(rewrite::key),
        })
    }

    /// Steps through the board in `solver`, writing each round.
    #[inline(never)]
    fn write_trace(
        &self,
        layout: &Layout,
        solver: &mut Solver,
        out: &mut Buffer,
    ) -> Result<(), RecordError> {
        out.push(b",\"trace\":");
        let start = out.len();
        let limit = self.options.max_record_bytes;
        // The closing bracket is still to come, so reaching the limit is passing it.
        let check_limit = |out: &Buffer| {
            if out.len() - start >= limit {
                return Err(RecordError::TooLong { what: "trace", limit });
            }
            Ok(())
        };
        out.push(b"[");
        let mut rounds = Rounds::new(solver, self.options.settle_first);
        let mut separator = "";
        while rounds.step() > 0 {
            out.push(separator.as_bytes());
            separator = ",";
            out.push(b"{\"removed\":[");
            for (row, col) in rounds.removed() {
                out.push(b"[");
                push_number(row as u64, out);
                out.push(b",");
                push_number(col as u64, out);
                out.push(b"],");
                check_limit(out)?;
            }
            out.replace_last(b"],\"board\":");
            layout.encode(rounds.solver, out);
            out.push(b"}");
            check_limit(out)?;
        }
        out.push(b"]");
        Ok(())
    }
}

impl Task for Stabilize {
    type State = Scratch;

    const CAN_DRAFT: bool = true;

    fn settings(&self) -> String {
        "run".into()
    }

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    #[inline(always)]
    fn apply(
        &self,
        scratch: &mut Scratch,
        Parsed { record, layout, solver }: Parsed<'_>,
        out: &mut Buffer,
        _: &mut Tally,
    ) -> Result<Applied, RecordError> {
        let Options { bare, trace, fingerprint, settle_first, .. } = self.options;
        if trace {
            scratch.traced.copy_from(solver);
        }
        let fingerprint = fingerprint.then(|| scratch.fingerprinter.of(solver.grid()));
        if bare {
            let outcome = solver.stabilize(settle_first);
            layout.encode(solver, out);
            out.push(b"\n");
            return Ok(Applied { outcome, line: OpenLine::default() });
        }
        let outcome;
        let line;
        if let Some(key) = &self.output_key {
            line = self.rewriter.open(record, layout, out, |out| layout.encode(solver, out));
            outcome = solver.stabilize(settle_first);
            out.push(key.as_bytes());
            layout.encode(solver, out);
            out.push(b",");
        } else {
            outcome = solver.stabilize(settle_first);
            line = self.rewriter.open(record, layout, out, |out| layout.encode(solver, out));
        }
        if line.has_left_out {
            let stand_in = self.options.output_field.as_deref();
            self.rewriter.refuse_left_out(record, layout, "field", &layout.board, stand_in)?;
        }
        push_counts(&outcome, out);
        if trace {
            self.write_trace(layout, &mut scratch.traced, out)?;
        }
        if let Some(fingerprint) = fingerprint {
            push_fingerprint(fingerprint, out);
        }
        out.push(b"}\n");
        Ok(Applied { outcome, line })
    }
}
