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
