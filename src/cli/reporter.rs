//! Receives what a run produces, and passes it on to files and to the user.
//!
//! The pipeline never prints. It hands results, bad (unusable) records, warnings and progress to a
//! [`Sink`], in input order. [`Reporter`] is the command line's sink: it writes the results, lists
//! the bad records in the rejects file, words the warnings and moves the progress bar.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bstr::BStr;
use candymill_base::error::{BadRecord, Error, Result};
use candymill_base::text::{counted, printable};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

use super::console::{self, ProgressUnit};
use super::spark;
use crate::io::output::{self, Output};
use crate::io::{Codec, Exclusion};
use crate::pipeline::{Sink, Warning};

/// The number of bad records that get a warning each. Later ones share a single warning.
const MAX_WARNED_RECORDS: u64 = 5;

/// The [`Sink`] of a command: it owns the outputs and the progress bar for the length of a run.
pub struct Reporter {
    /// The output for results, or `None` if each input has an output of its own.
    results: Option<Output>,
    rejects: Option<RejectsWriter>,
    /// The file of statistics or the HTML page, which is written when the run has ended.
    report_file: Option<Output>,
    unit: ProgressUnit,
    bar: ProgressBar,
    /// The number of bad records that have been skipped so far.
    skipped: u64,
    /// Whether the warning about a candy above an empty cell should mention `--settle-first`. It
    /// should if the command has that flag and the user did not pass it.
    pub mentions_settle_first: bool,
    /// The files and folders that the command line names as inputs, before folders are searched.
    pub named_inputs: Vec<PathBuf>,
    /// Whether the [Spark job](spark) started this run, and so wants warnings as JSON.
    pub is_for_spark: bool,
}

impl Reporter {
    pub fn new(
        [results, rejects, report_file]: [Option<Output>; 3],
        unit: ProgressUnit,
        bar: ProgressBar,
    ) -> Self {
        let rejects = rejects.map(RejectsWriter::new);
        Self {
            results,
            rejects,
            report_file,
            unit,
            bar,
            skipped: 0,
            mentions_settle_first: false,
            named_inputs: Vec::new(),
            is_for_spark: false,
        }
    }

    /// Returns the error that ended the run, with any advice added. If every record was bad, it
    /// also warns of the unwritten files, since a user who skips bad records still expects them.
    pub fn explain_failure(&self, error: Error) -> Error {
        if let Error::AllRecordsBad(count) = error {
            if self.is_for_spark {
                spark::send_note("all_bad", count.into());
            }
            self.warn_unwritten("no record is good");
        }
        match error {
            Error::BadRecord(bad) => Error::BadRecord(self.with_exclude_advice(&bad)),
            other => other,
        }
    }

    /// Warns that the rejects file and the report file were not written, and says `why`.
    pub fn warn_unwritten(&self, why: &str) {
        let rejects = self.rejects.iter().map(RejectsWriter::output);
        for output in rejects.chain(&self.report_file).filter(|output| output.is_staged()) {
            self.eprint_warning(&format!("{why}, so {} was not written", printable(&output.name)));
        }
    }

    /// Renames all outputs from their temporary names to their final ones, and clears the bar.
    ///
    /// `records` is the number of good records in the run, and `write` writes the report file if
    /// there is one. Fails if a write does, or if a run without records would replace a file that
    /// has content.
    pub fn commit(
        mut self,
        records: u64,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if let Some(file) = &mut self.report_file {
            file.write_side_file(write)?;
        }
        let rejects = self.rejects.map(RejectsWriter::finish).transpose()?;
        let commit = if records == 0 { output::commit_empty } else { output::commit };
        commit([self.results, rejects, self.report_file])?;
        self.bar.finish_and_clear();
        Ok(())
    }

    /// Prints a warning without garbling the progress bar.
    pub fn eprint_warning(&self, warning: &str) {
        self.bar.suspend(|| console::eprint_warning(warning));
    }

    /// Reports a warning about the record on a line of an input, to the user or to the Spark job.
    fn warn_at(&self, file: &str, line: u64, message: &str) {
        if self.is_for_spark {
            spark::send_note("warning", json!({"file": file, "line": line, "message": message}));
        } else {
            self.eprint_warning(&format!("{}:{line}: {message}", printable(file)));
        }
    }

    /// Returns a copy of a bad record's error. If the record is the first of a file that was found
    /// in a folder, the file may not be a dataset at all, so the copy suggests `--exclude`.
    fn with_exclude_advice(&self, bad: &BadRecord) -> BadRecord {
        let mut advised = bad.clone();
        if bad.record == 1
            && !bad.is_refusal
            && let Some(path) = self.path_within_folder(Path::new(&bad.file))
        {
            let flag = Exclusion::flag_for(path);
            advised.cause += &format!("; if this file is no dataset, leave it out with {flag}");
        }
        advised
    }

    /// Returns a file's path within the input folder that it was found in, or `None` if the command
    /// line names the file itself.
    fn path_within_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        if self.named_inputs.iter().any(|named| named == file) {
            return None;
        }
        self.named_inputs.iter().find_map(|folder| file.strip_prefix(folder).ok())
    }
}

impl Sink for Reporter {
    fn codec(&self) -> Codec {
        self.results.as_ref().map_or(Codec::Plain, |results| results.codec)
    }

    fn wanted_skips(&self) -> Option<u64> {
        // The one extra record triggers the warning that more are skipped.
        self.rejects.is_none().then_some(MAX_WARNED_RECORDS + 1)
    }

    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(rejects) = &mut self.rejects {
            rejects.flush()?;
        }
        self.results.as_mut().map_or(Ok(()), |results| results.write_compressed(bytes))
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        self.skipped += 1;
        if self.skipped <= MAX_WARNED_RECORDS {
            self.warn_at(&bad.file, bad.line, &self.with_exclude_advice(bad).message());
        } else if self.skipped == MAX_WARNED_RECORDS + 1 && !self.is_for_spark {
            let advice = if self.rejects.is_some() {
                "the rejects file gets them all"
            } else {
                "--rejects FILE keeps them all"
            };
            self.eprint_warning(&format!(
                "more bad records are skipped without a warning; {advice}"
            ));
        }
        if let Some(rejects) = &mut self.rejects {
            rejects.add(bad, text)?;
        }
        Ok(())
    }

    fn warn(&mut self, file: &str, line: u64, warning: &Warning) {
        let message = match warning {
            Warning::Floating => {
                let mut message =
                    "a candy floats above an empty cell; if 0 is a colour, pass --empty -1"
                        .to_owned();
                if self.mentions_settle_first {
                    message += ". Candies fall only after a crush (see --settle-first)";
                }
                message
            }
            Warning::Level(message) => message.clone(),
        };
        self.warn_at(file, line, &message);
    }

    fn failed(&mut self, error: &Error) {
        self.bar.suspend(|| match error {
            Error::BadRecord(bad) => console::eprint_error(self.with_exclude_advice(bad)),
            _ => console::eprint_error(error),
        });
    }

    fn progress(&mut self, position: u64, count: u64) {
        if !self.bar.is_hidden() {
            let noun = if let ProgressUnit::Games = self.unit { "game" } else { "board" };
            self.bar.set_message(counted(count, noun));
            // The time before the first step says nothing about the speed, so the ETA ignores it.
            if position == 0 {
                self.bar.reset_eta();
            }
            self.bar.set_position(position);
        }
    }
}

/// The writer of the rejects file, which has a line of JSON for each bad record.
struct RejectsWriter(BufWriter<Output>);

impl RejectsWriter {
    fn new(output: Output) -> Self {
        Self(output.into_side_file())
    }

    fn output(&self) -> &Output {
        self.0.get_ref()
    }

    fn add(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        let BadRecord { file, line, record, cause, .. } = bad;
        let text = format_args!("{}", BStr::new(text));
        let reject = RejectLine { file, line: *line, record: *record, error: cause, text };
        let written = serde_json::to_writer(&mut self.0, &reject).map_err(io::Error::from);
        written
            .and_then(|()| self.0.write_all(b"\n"))
            .map_err(|cause| self.output().write_error(cause))
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(|cause| self.output().write_error(cause))
    }

    /// Flushes the buffer, and returns the output so that it can be committed.
    fn finish(mut self) -> Result<Output> {
        self.flush()?;
        Ok(self.0.into_parts().0)
    }
}

#[derive(Serialize)]
struct RejectLine<'a> {
    file: &'a str,
    line: u64,
    record: u64,
    error: &'a str,
    /// The record's text, with U+FFFD for bytes that are not UTF-8. As `Arguments`, it is written
    /// without a copy.
    text: fmt::Arguments<'a>,
}
