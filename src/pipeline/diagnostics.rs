//! Passes warnings and bad records on to a sink, in input order.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use super::sink::{Sink, Warning};
use crate::io::input::Frame;
use crate::json::RecordError;
use crate::location::Location;
use candymill_base::error::{BadRecord, Error, Naming, Result};

pub struct Diagnostics {
    /// Of the inputs.
    pub names: Arc<[String]>,
    pub rejected: u64,
    naming: Naming,
    warned: Warned,
}

/// The kinds of warning that have been given.
#[derive(Default)]
pub struct Warned(Vec<Discriminant<Warning>>);

impl Warned {
    pub fn is_new(&mut self, warning: &Warning) -> bool {
        let is_new = !self.0.contains(&discriminant(warning));
        if is_new {
            self.0.push(discriminant(warning));
        }
        is_new
    }
}

impl Diagnostics {
    pub fn new(names: Arc<[String]>, naming: Naming) -> Self {
        Self { names, rejected: 0, naming, warned: Warned::default() }
    }

    /// Passes on the first warning of each kind, and all about levels.
    pub fn warn(&mut self, location: Location, warning: &Warning, sink: &mut dyn Sink) {
        if matches!(warning, Warning::Level(_)) || self.warned.is_new(warning) {
            sink.warn(&self.names[location.input], location.line, warning);
        }
    }

    pub fn skip(
        &mut self,
        frame: &Frame,
        error: &RecordError,
        text: &[u8],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.rejected += 1;
        sink.skipped(&self.blame(frame, error), text)
    }

    pub fn blame(&self, frame: &Frame, error: &RecordError) -> BadRecord {
        frame.blame(&self.names[frame.location.input], error, self.naming)
    }
}

/// Skipping every record is no success.
pub fn refuse_all_bad(good: u64, rejected: u64) -> Result<()> {
    if good == 0 && rejected > 0 {
        return Err(Error::AllRecordsBad(rejected));
    }
    Ok(())
}
