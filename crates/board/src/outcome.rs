//! The counts that every kernel gives.

/// What stabilizing a board did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Rounds that removed something.
    pub rounds: u64,
    /// Candies removed.
    pub crushed: u64,
    /// The board came in with a candy above an empty cell.
    pub floating: bool,
    /// The board had a round and ended empty.
    pub cleared: bool,
}

impl Outcome {
    #[inline(always)]
    pub(super) fn new(rounds: u64, crushed: u64, ends_empty: bool, floating: bool) -> Self {
        Self { rounds, crushed, floating, cleared: (rounds > 0) & ends_empty }
    }
}
