//! Runs a task over the inputs and outputs that the flags name.

use super::console::{self, Unit};
use super::flags::Dataset;
use super::paths::{self, Content, discover};
use super::report::Report;
use crate::dataset::{self, Options, Task, Totals};
use crate::error::Result;
use crate::stats::{Stats, Tally};
use crate::text::{counted, printable};

impl Dataset {
    /// The named outputs appear only if `accept` agrees.
    pub fn run<T: Task>(
        &self,
        task: T,
        options: &Options,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats, &Tally) -> Result<()>,
    ) -> Result<Stats> {
        let inputs = discover(&self.inputs)?;
        let outputs = [Some(&*self.results.output), self.rejects.as_deref(), self.stats.as_deref()];
        let [results, rejects, mut stats_file] =
            paths::open(outputs.map(|path| (path, Content::Ndjson)), &inputs)?;
        let total_bytes = inputs.iter().map(|input| input.size).sum();
        let hidden = self.workers.quiet || self.results.go_to_terminal();
        let mut report =
            Report::new(results, rejects, console::progress(Unit::Bytes, total_bytes, hidden));
        report.settle_first = options.settle_first;

        let stats = dataset::run(task, inputs, options, &mut report, totals)
            .inspect_err(|error| report.warn_of_unwritten(error, stats_file.as_ref()))?;
        accept(&stats, &totals.tally)?;
        if let Some(file) = &mut stats_file {
            file.write_side_file(|out| stats.write(out))?;
        }
        report.commit(stats_file)?;
        Ok(stats)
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
