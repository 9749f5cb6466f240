//! The position of a record, one JSON value of a dataset, for error messages and statistics.

/// The position of a record among a command's inputs. Locations sort in input order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The index of the record's input in the list of inputs.
    pub input: usize,
    /// The record's number in its input, counted from 1 and including bad records.
    pub record: u64,
    /// The line that the record starts on, counted from 1.
    pub line: u64,
}

/// A correction for locations that were counted without some earlier lines of their input.
///
/// A worker thread that reads its own byte range of a file cannot know how many lines and records
/// the earlier ranges have. The thread that collects the results in order adds those counts up in a
/// `Shift`, and corrects each location.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    input: usize,
    records: u64,
    lines: u64,
}

impl Shift {
    /// Adds the lines and records that lie between two locations of one input. If the last call had
    /// a different input, the correction starts again from zero.
    pub fn add(&mut self, from: Location, to: Location) {
        if self.input != from.input {
            *self = Self { input: from.input, ..Self::default() };
        }
        self.records += to.record - from.record;
        self.lines += to.line - from.line;
    }

    /// Returns `location` corrected, or unchanged if it is in a different input.
    pub fn apply(self, mut location: Location) -> Location {
        if location.input == self.input {
            location.record += self.records;
            location.line += self.lines;
        }
        location
    }
}
