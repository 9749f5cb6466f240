//! The command line's sink: results to a file, and progress and warnings to the user.

use std::io::{self, Write};

use indicatif::ProgressBar;
use serde_json::json;

use super::console::Unit;
use super::exclude_advice::ExcludeAdvice;
use super::rejects::Rejects;
use super::{console, spark, warnings};
use crate::io::Codec;
use crate::io::output::{self, Output};
use crate::pipeline::{Sink, Warning};
use candymill_base::error::{BadRecord, Error, Result};
use candymill_base::text::{counted, printable};

/// Bad records that get a warning each.
const WARNED_RECORDS: u64 = 5;

pub struct Report {
    /// `None` if each input has an output of its own.
    results: Option<Output>,
    rejects: Option<Rejects>,
    /// Statistics, or a page.
    side_file: Option<Output>,
    unit: Unit,
    bar: ProgressBar,
    skipped: u64,
    /// Whether the warning of floating candies should name `--settle-first`.
    pub suggests_settling: bool,
    pub exclude_advice: ExcludeAdvice,
    pub is_for_spark: bool,
}

impl Report {
    pub fn new(
        [results, rejects, side_file]: [Option<Output>; 3],
        unit: Unit,
        bar: ProgressBar,
    ) -> Self {
        let rejects = rejects.map(Rejects::new);
        Self {
            results,
            rejects,
            side_file,
            unit,
            bar,
            skipped: 0,
            suggests_settling: false,
            exclude_advice: ExcludeAdvice::default(),
            is_for_spark: false,
        }
    }

    /// Gives the error that ended the run, with any advice. Names the side files that are missing
    /// after an end that may not look like a failure.
    pub fn explain(&self, error: Error) -> Error {
        if let Error::AllRecordsBad(count) = error {
            if self.is_for_spark {
                spark::note("all_bad", count.into());
            }
            self.say_unwritten("no record is good");
        }
        self.exclude_advice.advised_error(error)
    }

    pub fn say_unwritten(&self, why: &str) {
        let rejects = self.rejects.iter().map(Rejects::output);
        for output in rejects.chain(&self.side_file).filter(|output| output.is_staged()) {
            self.say_warning(&format!("{why}, so {} was not written", printable(&output.name)));
        }
    }

    /// Puts the files in place, and clears the progress bar. `records` is the number of good records
    /// that the run had, and `write` gives the side file, if there is one.
    pub fn commit(
        mut self,
        records: u64,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if let Some(file) = &mut self.side_file {
            file.write_side_file(write)?;
        }
        let rejects = self.rejects.map(Rejects::finish).transpose()?;
        let commit = if records == 0 { output::commit_empty } else { output::commit };
        commit([self.results, rejects, self.side_file])?;
        self.bar.finish_and_clear();
        Ok(())
    }

    pub fn say_warning(&self, warning: &str) {
        self.bar.suspend(|| console::say_warning(warning));
    }

    fn warn_at(&self, file: &str, line: u64, message: &str) {
        if self.is_for_spark {
            spark::note("warning", json!({"file": file, "line": line, "message": message}));
        } else {
            self.say_warning(&format!("{}:{line}: {message}", printable(file)));
        }
    }
}

impl Sink for Report {
    fn codec(&self) -> Codec {
        self.results.as_ref().map_or(Codec::Plain, |results| results.codec)
    }

    fn wanted_skips(&self) -> Option<u64> {
        self.rejects.is_none().then_some(WARNED_RECORDS + 1)
    }

    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(rejects) = &mut self.rejects {
            rejects.flush()?;
        }
        self.results.as_mut().map_or(Ok(()), |results| results.write_compressed(bytes))
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        self.skipped += 1;
        if self.skipped <= WARNED_RECORDS {
            self.warn_at(&bad.file, bad.line, &self.exclude_advice.advised(bad).message());
        } else if self.skipped == WARNED_RECORDS + 1 && !self.is_for_spark {
            let advice = if self.rejects.is_some() {
                "the rejects file gets them all"
            } else {
                "--rejects FILE keeps them all"
            };
            self.say_warning(&format!("more bad records are skipped without a warning; {advice}"));
        }
        if let Some(rejects) = &mut self.rejects {
            rejects.add(bad, text)?;
        }
        Ok(())
    }

    fn warn(&mut self, file: &str, line: u64, warning: &Warning) {
        self.warn_at(file, line, &warnings::about_record(warning, self.suggests_settling));
    }

    fn failed(&mut self, error: &Error) {
        self.bar.suspend(|| match error {
            Error::BadRecord(bad) => console::say_error(self.exclude_advice.advised(bad)),
            _ => console::say_error(error),
        });
    }

    fn shows_progress(&self) -> bool {
        !self.bar.is_hidden()
    }

    fn progress(&mut self, position: u64, count: u64) {
        if self.shows_progress() {
            let noun = if let Unit::Games = self.unit { "game" } else { "board" };
            self.bar.set_message(counted(count, noun));
            // The time before the first step says nothing of the pace.
            if position == 0 {
                self.bar.reset_eta();
            }
            self.bar.set_position(position);
        }
    }
}
