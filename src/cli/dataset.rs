//! Runs a task over the inputs and outputs that the flags name.

use std::path::Path;

use super::console::{self, Unit};
use super::exclude_advice::ExcludeAdvice;
use super::flags::{Dataset, Stream};
use super::folder;
use super::paths;
use super::report::Report;
use super::stop::Stop;
use crate::io::OutputFormat;
use crate::io::input::Found;
use crate::pipeline::{self, Options, Resumed, Task, Totals};
use crate::stats::Stats;
use candymill_base::error::{Error, Result};
use candymill_base::text::{counted, printable};

impl Dataset {
    /// The named outputs appear only if `accept` agrees.
    pub fn run<T: Task>(
        &self,
        task: T,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats, &Totals) -> Result<()>,
    ) -> Result<Stats, Stop> {
        if self.stream.results.name_a_folder() {
            return folder::run(self, task, options, stats_path, totals, accept);
        }
        if self.resume || self.parts.is_some() || self.keep_going {
            let advice =
                "--resume, --parts and --keep-going need a folder of outputs: add -o FOLDER/";
            return Err(Error::Request(advice.into()).into());
        }
        let found = self.stream.discover()?;
        let total_bytes = found.inputs.iter().map(|input| input.size).sum();
        let stats_file = (stats_path, OutputFormat::Ndjson);
        let mut report = self.stream.report(&found, stats_file, Unit::Bytes, total_bytes)?;
        report.suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
        let (report, ran) = pipeline::run(task, found.inputs, options, report, totals);
        let stats = ran.map_err(|error| report.explain(error))?;
        accept(&stats, totals)?;
        report.commit(stats.boards, |out| stats.write(out))?;
        Ok(stats)
    }

    /// The summary's lines on what was skipped, if anything was.
    pub fn say_skipped(&self, stats: &Stats, Resumed { shards, boards }: Resumed) {
        self.stream.say_skipped(stats.rejected);
        if shards > 0 {
            console::say(&format!(
                "  resumed  skipped {} with {}, done earlier; this run did {}",
                counted(shards, "shard"),
                counted(boards, "board"),
                counted(stats.boards - boards, "board")
            ));
        }
    }
}

impl Stream {
    pub fn discover(&self) -> Result<Found> {
        let mut found = paths::discover(&self.inputs, &self.exclusions.exclude)?;
        if let (Some(piece), [input]) = (&self.spark_piece, &mut found.inputs[..]) {
            input.name = piece.file.clone();
            input.is_part = piece.mid_file;
        }
        Ok(found)
    }

    /// Opens the outputs, and starts the progress bar.
    pub fn report(
        &self,
        found: &Found,
        side_file: (Option<&Path>, OutputFormat),
        unit: Unit,
        total: Option<u64>,
    ) -> Result<Report> {
        let results = (Some(&*self.results.output), OutputFormat::Ndjson);
        let rejects = (self.rejects.as_deref(), OutputFormat::Ndjson);
        let outputs = paths::open([results, rejects, side_file], found)?;
        let hidden = self.workers.quiet || self.results.go_to_terminal();
        let mut report = Report::new(outputs, unit, console::progress(unit, total, hidden));
        report.exclude_advice = ExcludeAdvice(self.inputs.clone());
        report.is_for_spark = self.spark_piece.is_some();
        Ok(report)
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
