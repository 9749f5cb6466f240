//! The position of a record among the inputs of a run, for error messages and statistics.

/// The position of a record among the inputs of a run. Locations sort in the order of the input.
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
/// When workers read ranges of a file for themselves, nobody knows yet how many lines and records
/// the earlier ranges have. Whoever takes the results in order adds those up here, and corrects
/// each location.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    input: usize,
    records: u64,
    lines: u64,
}

impl Shift {
    /// Adds the lines and records that lie between two locations of one input. If that is a
    /// different input from before, the correction starts again from zero.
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
