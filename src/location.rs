//! Where a record is.

/// A record's place among the inputs of a run. Ordered as the input is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// An index into the list of inputs.
    pub input: usize,
    /// Counted from 1 in its input, bad records included.
    pub record: u64,
    /// The line that the record starts on, counted from 1.
    pub line: u64,
}

/// Lines and records of one input that were not counted in some locations.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    input: usize,
    records: u64,
    lines: u64,
}

impl Shift {
    /// Adds all that lies between two locations. What was added for another input is forgotten.
    pub fn add(&mut self, from: Location, to: Location) {
        if self.input != from.input {
            *self = Self { input: from.input, ..Self::default() };
        }
        self.records += to.record - from.record;
        self.lines += to.line - from.line;
    }

    pub fn apply(self, mut location: Location) -> Location {
        if location.input == self.input {
            location.record += self.records;
            location.line += self.lines;
        }
        location
    }
}
