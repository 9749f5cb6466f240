//! What a search for one board is after, and how long it may go on.

/// What was drawn for one board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub rows: usize,
    pub cols: usize,
    pub colors: u32,
    pub rounds: usize,
}

impl Request {
    pub fn cells(self) -> usize {
        self.rows * self.cols
    }
}

/// A search, or one attempt of it, found nothing.
pub struct GaveUp;

/// Counts work instead of time, so that a search ends the same way on every machine.
pub struct Budget(usize);

impl Budget {
    /// Enough for one board: a few seconds' worth.
    pub fn new() -> Self {
        Self(200_000_000)
    }

    pub fn spend(&mut self, effort: usize) -> Result<(), GaveUp> {
        self.0 = self.0.saturating_sub(effort);
        if self.0 > 0 { Ok(()) } else { Err(GaveUp) }
    }
}
