//! Runs a task over the inputs and outputs that the flags name.

use std::path::Path;

use super::console::{self, Unit};
use super::flags::{Dataset, Stream};
use super::paths::{self, Content, discover};
use super::report::Report;
use crate::dataset::{self, Options, Task, Totals};
use crate::error::{Error, Result};
use crate::files::input::{Found, Input};
use crate::files::output::Output;
use crate::files::shards::{Journal, Plan};
use crate::stats::Stats;
use crate::text::{counted, printable};

impl Dataset {
    /// The named outputs appear only if `accept` agrees.
    pub fn run<T: Task>(
        &self,
        task: T,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats) -> Result<()>,
    ) -> Result<Stats> {
        let is_sharded = self.stream.results.name_a_folder();
        if !is_sharded && (self.resume || self.parts.is_some()) {
            return Err(Error::Request(
                "--resume and --parts need a folder of outputs: add -o FOLDER/".into(),
            ));
        }
        let found = discover(&self.stream.inputs)?;
        let total_bytes = found.inputs.iter().map(|input| input.size).sum();
        let suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
        let (report, ran) = if is_sharded {
            let (plan, journal, outputs) = self.prepare_shards(found, stats_path, options)?;
            let bar = console::progress(Unit::Bytes, total_bytes, self.stream.workers.quiet);
            let mut report = Report::new(outputs, Unit::Bytes, bar);
            report.suggests_settling = suggests_settling;
            let ran = dataset::run_shards(task, (&plan, &journal), options, &mut report, totals);
            (report, ran)
        } else {
            let mut report =
                self.stream.report(&found.inputs, stats_path, Unit::Bytes, total_bytes)?;
            report.suggests_settling = suggests_settling;
            let ran = dataset::run(task, found.inputs, options, &mut report, totals);
            (report, ran)
        };
        let stats = ran.inspect_err(|error| report.warn_of_unwritten(error))?;
        accept(&stats)?;
        report.commit(Some(&stats))?;
        Ok(stats)
    }

    /// Refuses what cannot be done, and only then makes folders and opens the other outputs.
    fn prepare_shards(
        &self,
        found: Found,
        stats: Option<&Path>,
        options: &Options,
    ) -> Result<(Plan, Journal, [Option<Output>; 3])> {
        let Stream { results, rejects, .. } = &self.stream;
        let others: Vec<&Path> = [rejects.as_deref(), stats].into_iter().flatten().collect();
        let plan =
            Plan::new(found, &results.output, &others, self.parts, options.max_record_bytes)?;
        plan.make_folders()?;
        paths::warn_of_misnamed_shards(&plan);
        let journal = if self.resume {
            Journal::resume(&plan.folder)
        } else {
            Journal::for_one_run(&plan.folder)
        }?;
        let outputs = paths::open_with(
            [None, rejects.as_deref(), stats].map(|path| (path, Content::Ndjson)),
            &[],
            &plan.staging,
        )?;
        journal.watch(outputs.iter().flatten())?;
        Ok((plan, journal, outputs))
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
