//! Runs a task over the inputs and outputs that the flags name.

use std::path::Path;

use super::console::{self, Unit};
use super::flags::{Dataset, Stream};
use super::paths::{self, Content, discover};
use super::report::Report;
use crate::dataset::{self, Options, Task, Totals};
use crate::error::Result;
use crate::files::input::Input;
use crate::stats::{Stats, Tally};
use crate::text::{counted, printable};

impl Dataset {
    /// The named outputs appear only if `accept` agrees.
    pub fn run<T: Task>(
        &self,
        task: T,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats, &Tally) -> Result<()>,
    ) -> Result<Stats> {
        let inputs = discover(&self.stream.inputs)?;
        let total_bytes = inputs.iter().map(|input| input.size).sum();
        let mut report = self.stream.report(&inputs, stats_path, Unit::Bytes, total_bytes)?;
        report.suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
        let stats = dataset::run(task, inputs, options, &mut report, totals)
            .inspect_err(|error| report.warn_of_unwritten(error))?;
        accept(&stats, &totals.tally)?;
        report.commit(Some(&stats))?;
        Ok(stats)
    }
}

impl Stream {
    /// Opens the outputs, and starts the progress bar.
    pub fn report(
        &self,
        inputs: &[Input],
        stats: Option<&Path>,
        unit: Unit,
        total: Option<u64>,
    ) -> Result<Report> {
        let outputs = [Some(&*self.results.output), self.rejects.as_deref(), stats];
        let outputs = paths::open(outputs.map(|path| (path, Content::Ndjson)), inputs)?;
        let hidden = self.workers.quiet || self.results.go_to_terminal();
        Ok(Report::new(outputs, unit, console::progress(unit, total, hidden)))
    }

    /// The summary's line on bad records, if there were any.
    pub fn say_skipped(&self, rejected: u64) {
        if rejected == 0 {
            return;
        }
        let mut line = format!("  skipped  {}", counted(rejected, "bad record"));
        if let Some(path) = &self.rejects {
            line += &format!(", kept in {}", printable(&path.to_string_lossy()));
        }
        console::say(&line);
    }
}
