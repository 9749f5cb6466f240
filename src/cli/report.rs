//! The command line's side of a job over many boards: files, progress and diagnostics.

use std::borrow::Cow;

use indicatif::ProgressBar;
use serde::Serialize;

use super::console::{self, Unit};
use super::flags::Dataset;
use crate::error::{BadRecord, Error, Result};
use crate::input::discover;
use crate::mill::{self, Options, Sink, Task};
use crate::output::{self, Codec, Output};
use crate::stats::Stats;
use crate::text::{counted, printable};

/// Bad records that get a warning each.
const WARNED_RECORDS: u64 = 5;

/// A sink that writes to files and tells the user how it is going.
pub struct Report {
    results: Output,
    rejects: Option<Output>,
    bar: ProgressBar,
    unwritten_rejects: Vec<u8>,
    skipped: u64,
}

#[derive(Serialize)]
struct Reject<'a> {
    file: &'a str,
    line: u64,
    record: u64,
    error: &'a str,
    text: Cow<'a, str>,
}

impl Report {
    pub fn new(results: Option<Output>, rejects: Option<Output>, bar: ProgressBar) -> Self {
        let results = results.expect("results always have a path");
        Self { results, rejects, bar, unwritten_rejects: Vec::new(), skipped: 0 }
    }

    /// Names the side files that are missing after an end that may not look like a failure.
    fn warn_of_unwritten(&self, error: &Error, stats: Option<&Output>) {
        let why = match error {
            Error::AllRecordsBad(_) => "no record is good",
            _ if error.is_closed_pipe() => "the pipe closed early",
            _ => return,
        };
        for output in self.rejects.iter().chain(stats).filter(|output| output.is_staged()) {
            let warning = format!("{why}, so {} was not written", printable(&output.name));
            self.bar.suspend(|| console::say_warning(&warning));
        }
    }

    /// Clears the progress bar and puts the files in place, `extra` among them.
    pub fn commit(self, extra: Option<Output>) -> Result<()> {
        output::commit([Some(self.results), self.rejects, extra])?;
        self.bar.finish_and_clear();
        Ok(())
    }
}

impl Sink for Report {
    fn codec(&self) -> Codec {
        self.results.codec
    }

    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(rejects) = self.rejects.as_mut().filter(|_| !self.unwritten_rejects.is_empty())
        {
            rejects.write_aside(&self.unwritten_rejects)?;
            self.unwritten_rejects.clear();
        }
        self.results.write_sealed(bytes)
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) {
        self.skipped += 1;
        if self.skipped <= WARNED_RECORDS {
            self.warn(&bad.to_string());
        } else if self.skipped == WARNED_RECORDS + 1 {
            let advice = if self.rejects.is_some() {
                "the rejects file gets them all"
            } else {
                "--rejects FILE keeps them all"
            };
            self.warn(&format!("more bad records are skipped without a warning; {advice}"));
        }
        if self.rejects.is_some() {
            let BadRecord { file, line, record, cause, .. } = bad;
            let reject = Reject {
                file,
                line: *line,
                record: *record,
                error: cause,
                text: String::from_utf8_lossy(text),
            };
            serde_json::to_writer(&mut self.unwritten_rejects, &reject)
                .expect("a Vec takes any bytes");
            self.unwritten_rejects.push(b'\n');
        }
    }

    fn warn(&mut self, warning: &str) {
        self.bar.suspend(|| console::say_warning(warning));
    }

    fn progress(&mut self, position: u64, boards: u64) {
        if !self.bar.is_hidden() {
            self.bar.set_message(counted(boards, "board"));
            self.bar.set_position(position);
        }
    }
}

/// Runs a task over a dataset. The named outputs appear only if `accept` agrees.
pub fn mill_dataset<T: Task, R>(
    task: T,
    flags: &Dataset,
    options: &Options,
    accept: impl FnOnce(&Stats, Vec<T::State>) -> Result<R>,
) -> Result<(Stats, R)> {
    let inputs = discover(&flags.inputs)?;
    let paths = [Some(&*flags.results.output), flags.rejects.as_deref(), flags.stats.as_deref()];
    let [results, rejects, mut stats_file] = output::open(paths, &inputs)?;
    let total_bytes = inputs.iter().map(|input| input.size).sum();
    let bar = console::progress(
        Unit::Bytes,
        total_bytes,
        flags.workers.quiet || flags.results.go_to_terminal(),
    );
    let mut report = Report::new(results, rejects, bar);

    let (stats, states) = mill::run(task, inputs, options, &mut report)
        .inspect_err(|error| report.warn_of_unwritten(error, stats_file.as_ref()))?;
    let accepted = accept(&stats, states)?;
    if let Some(file) = &mut stats_file {
        file.write_aside(&stats.to_line())?;
    }
    report.commit(stats_file)?;
    Ok((stats, accepted))
}

/// How fast a run went, and on what.
pub fn pace_of(stats: &Stats) -> String {
    let run = stats.run.clone().unwrap_or_default();
    format!(
        "{} on {}, {}",
        console::pace(stats.boards, run.input_bytes, run.seconds),
        counted(run.threads as u64, "thread"),
        run.kernel
    )
}

pub fn say_skipped(stats: &Stats, flags: &Dataset) {
    if stats.rejected > 0 {
        let kept = flags
            .rejects
            .as_ref()
            .map(|path| format!(", kept in {}", printable(&path.to_string_lossy())));
        console::say(&format!(
            "  skipped  {}{}",
            counted(stats.rejected, "bad record"),
            kept.unwrap_or_default()
        ));
    }
}
