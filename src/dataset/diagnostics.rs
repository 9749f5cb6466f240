//! Passes warnings and bad records on to a sink, in input order.

use std::mem::{Discriminant, discriminant};

use super::sink::{Sink, Warning};
use crate::error::{BadRecord, Error, Naming, Result};
use crate::files::input::{Frame, Input};
use crate::json::RecordError;
use crate::location::Location;

pub struct Diagnostics {
    /// Of the inputs.
    pub names: Vec<String>,
    pub rejected: u64,
    naming: Naming,
    warned: Vec<Discriminant<Warning>>,
}

impl Diagnostics {
    pub fn new(inputs: &[Input], naming: Naming) -> Self {
        let names = inputs.iter().map(|input| input.name.clone()).collect();
        Self { names, rejected: 0, naming, warned: Vec::new() }
    }

    /// Passes on the first warning of each kind.
    pub fn warn(&mut self, location: Location, warning: &Warning, sink: &mut dyn Sink) {
        if !self.warned.contains(&discriminant(warning)) {
            self.warned.push(discriminant(warning));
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
        frame.bad_record(&self.names[frame.location.input], error.describe(self.naming))
    }

    /// Skipping all of a run's `records` is no success.
    pub fn refuse_all_bad(&self, records: u64) -> Result<()> {
        if self.rejected > 0 && self.rejected == records {
            return Err(Error::AllRecordsBad(self.rejected));
        }
        Ok(())
    }
}
