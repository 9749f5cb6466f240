//! The task of `run`, which crushes each record's board until it is *stable*, with no run of
//! candies left. [`process`] is the same command for the library.

use std::io::{Read, Write};

use candymill_base::error::{Error, Result};
use candymill_board::{Fingerprinter, MAX_SIDE, Rounds, Solver};

use super::DynTask;
use super::options::{Conflict, Options};
use super::records::{ParsedRecord, Task, TaskOutput, Totals, run};
use super::sink::with_channel_sink;
use crate::buffer::Buffer;
use crate::io::Input;
use crate::json::encode::{fingerprint_field, push_counts, push_number};
use crate::json::rewrite::{self, OpenLine, Rewriter};
use crate::json::{Layout, RecordError};
use crate::stats::{Stats, Tally};

/// Stabilizes every board in `input` and writes one line for each to `output`, in input order.
///
/// This is `candymill run`: it accepts the same input forms, compressed ones included, and uses
/// bounded memory. The input must be `'static` because it is read on a thread that is not waited
/// for after an error.
///
/// # Errors
///
/// - [`Error::Request`] if an option is out of range, or if some options conflict.
/// - [`Error::BadRecord`] at the first bad record, unless [`Options::skip_bad`] skips it. `output`
///   then holds exactly the results before that record.
/// - [`Error::AllRecordsBad`] if every record was skipped.
/// - Another [`Error`] if `input` cannot be read or decompressed, if `output` cannot be written, or
///   if the threads cannot be started.
///
/// # Examples
///
/// ```
/// let input = r#"{"id":7,"board":[[1,2,3],[4,4,4]]}"#;
/// let mut output = Vec::new();
/// let stats = candymill::process(input.as_bytes(), &mut output, &candymill::Options::default())?;
/// assert_eq!(output, b"{\"id\":7,\"board\":[[0,0,0],[1,2,3]],\"rounds\":1,\"crushed\":3}\n");
/// assert_eq!(stats.crushed, 3);
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn process(
    input: impl Read + Send + 'static,
    output: impl Write,
    options: &Options,
) -> Result<Stats, Error> {
    let task = Stabilize::new(options)?;
    let inputs = vec![Input::from_stream("<input>", input)];
    let task = DynTask::new(task, options);
    with_channel_sink(output, |sink| run(task, inputs, options, sink, &mut Totals::default()).1)
}

pub struct Stabilize {
    options: Options,
    rewriter: Rewriter,
    /// The key of `output_field` as JSON, with its colon.
    output_key: Option<String>,
}

/// The buffers that a thread reuses for traces and fingerprints.
#[derive(Default)]
pub struct Scratch {
    /// A copy of the input board, which is stepped through to write the trace.
    traced: Solver,
    fingerprinter: Fingerprinter,
}

impl Stabilize {
    /// Fails if an option is out of range, or if some options conflict.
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
        // Each field that `run` can add, and whether this run writes it.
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

    /// Writes the `trace` field, by stabilizing the board in `solver` one round at a time. Fails if
    /// the trace exceeds the size limit of a record.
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
        // `>=` allows for the closing bracket, which is still to come.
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

    const CAN_DEFER: bool = true;
    const CAN_WRITE_PARQUET: bool = true;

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
        ParsedRecord { record, layout, solver }: ParsedRecord<'_>,
        out: &mut Buffer,
        _: &mut Tally,
    ) -> Result<TaskOutput, RecordError> {
        let Options { bare, trace, fingerprint, settle_first, .. } = self.options;
        if trace {
            scratch.traced.copy_from(solver);
        }
        let fingerprint = fingerprint.then(|| scratch.fingerprinter.fingerprint(solver.grid()));
        if bare {
            let outcome = solver.stabilize(settle_first);
            layout.encode(solver, out);
            out.push(b"\n");
            return Ok(TaskOutput { outcome, line: OpenLine::default() });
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
        // The output line omits any input field that has the name of a result. That must not lose
        // the board, unless `output_field` is meant to replace it.
        if line.has_left_out {
            let stand_in = self.options.output_field.as_deref();
            self.rewriter.check_not_left_out(record, layout, "field", &layout.board, stand_in)?;
        }
        push_counts(&outcome, out);
        if trace {
            self.write_trace(layout, &mut scratch.traced, out)?;
        }
        if let Some(fingerprint) = fingerprint {
            out.push(&fingerprint_field(fingerprint));
        }
        out.push(b"}\n");
        Ok(TaskOutput { outcome, line })
    }
}
