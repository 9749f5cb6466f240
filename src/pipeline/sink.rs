//! Where a run's output and diagnostics go.
//!
//! The pipeline never prints or opens an output itself: it calls a [`Sink`]. The command line's
//! sink writes files and messages, each file of an output folder (a *shard*) has a sink of its own,
//! and the library uses a [`ChannelSink`]. A *bad record* is one that cannot be used, and is
//! skipped under `--skip-bad`.

use std::io::{self, Write};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use candymill_base::error::{BadRecord, Error, Naming, Result};
use serde::{Deserialize, Serialize};

use crate::io::{Codec, Frame};
use crate::json::RecordError;
use crate::location::Location;

/// Receives a run's output, warnings, bad records and progress, in input order.
pub trait Sink: Send {
    /// Returns how workers must compress the bytes that are passed to [`Self::results`].
    fn codec(&self) -> Codec {
        Codec::Plain
    }
    /// Writes some whole output lines, which are already compressed. An error ends the run.
    fn results(&mut self, bytes: &[u8]) -> Result<()>;
    /// Returns how many skipped records the sink needs to hear of, without their text. `None` means
    /// that it needs all of them, with their text.
    fn wanted_skips(&self) -> Option<u64> {
        None
    }
    /// Reports a bad record that the run skips. An error ends the run.
    fn skipped(&mut self, _bad: &BadRecord, _text: &[u8]) -> Result<()> {
        Ok(())
    }
    /// Reports a warning about the record on this line of this file.
    fn warn(&mut self, _file: &str, _line: u64, _warning: &Warning) {}
    /// Reports that a shard has failed, in a run that goes on with the others.
    fn failed(&mut self, _error: &Error) {}
    /// Reports the total progress so far, in bytes of input before decompression, and in records.
    fn progress(&mut self, _stored_bytes: u64, _records: u64) {}
}

/// Something about a usable record that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Warning {
    /// An input board has a candy above an empty cell. A run reports this only once.
    Floating,
    /// The text of a level warning. These are reported for every level.
    Level(String),
}

/// Passes warnings and bad records to a sink, adding the names of their inputs and dropping
/// repeated warnings.
pub struct Diagnostics {
    /// The names of the inputs, which a [`Location`] refers to by index.
    pub names: Arc<[String]>,
    pub rejected: u64,
    naming: Naming,
    seen_warnings: SeenWarnings,
}

impl Diagnostics {
    pub fn new(names: Arc<[String]>, naming: Naming) -> Self {
        Self { names, rejected: 0, naming, seen_warnings: SeenWarnings::default() }
    }

    /// Reports a warning if it is the first of its kind, or if it is about a level.
    pub fn warn(&mut self, location: Location, warning: &Warning, sink: &mut dyn Sink) {
        if matches!(warning, Warning::Level(_)) || self.seen_warnings.is_new(warning) {
            sink.warn(&self.names[location.input], location.line, warning);
        }
    }

    /// Counts a bad record and reports it as skipped. Fails if the sink does.
    pub fn skip(
        &mut self,
        frame: &Frame,
        error: &RecordError,
        text: &[u8],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.rejected += 1;
        sink.skipped(&self.bad_record(frame, error), text)
    }

    pub fn bad_record(&self, frame: &Frame, error: &RecordError) -> BadRecord {
        frame.report_error(&self.names[frame.location.input], error, self.naming)
    }
}

#[derive(Default)]
pub struct SeenWarnings(Vec<Discriminant<Warning>>);

impl SeenWarnings {
    /// Records the warning's kind, and returns whether it is the first of that kind.
    pub fn is_new(&mut self, warning: &Warning) -> bool {
        let is_new = !self.0.contains(&discriminant(warning));
        if is_new {
            self.0.push(discriminant(warning));
        }
        is_new
    }
}

/// Fails if a run has skipped some records and found no good one.
pub fn refuse_all_bad(good: u64, rejected: u64) -> Result<()> {
    if good == 0 && rejected > 0 {
        return Err(Error::AllRecordsBad(rejected));
    }
    Ok(())
}

/// What error messages call the library user's writer.
const OUTPUT_NAME: &str = "<output>";

/// A sink that sends the output to another thread, and waits until that thread has written it. It
/// ignores warnings, bad records and progress.
pub struct ChannelSink {
    requests: Sender<Vec<u8>>,
    answers: Receiver<io::Result<()>>,
}

impl Sink for ChannelSink {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.requests.send(bytes.to_vec()).ok();
        let written = self.answers.recv().map_err(|_| Error::thread_panicked())?;
        written.map_err(Error::writing(OUTPUT_NAME))
    }
}

/// Calls `run` on a new thread, and meanwhile writes to `output` whatever `run` passes to its sink.
/// This lets workers write to a writer that is not `Send`.
///
/// Returns once the sink has been dropped and `run` has returned. Fails if `run` or a write does.
pub fn with_channel_sink<T: Send>(
    mut output: impl Write,
    run: impl FnOnce(ChannelSink) -> Result<T> + Send,
) -> Result<T> {
    thread::scope(|scope| {
        let (requests, requested) = channel();
        let (answer, answers) = channel();
        let runner = thread::Builder::new()
            .spawn_scoped(scope, || run(ChannelSink { requests, answers }))
            .map_err(Error::cannot_start_thread)?;
        for bytes in requested {
            answer.send(output.write_all(&bytes)).ok();
        }
        let value = runner.join().map_err(|_| Error::thread_panicked())??;
        output.flush().map_err(Error::writing(OUTPUT_NAME))?;
        Ok(value)
    })
}
