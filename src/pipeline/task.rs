//! What a command does with each record.

use crate::buffer::Buffer;
use crate::json::rewrite::{OpenLine, Rewriter};
use crate::json::{Layout, Record, RecordError, pieces_of};
use crate::stats::Tally;
use candymill_board::{Outcome, Solver};

pub trait Task: Send + Sync + 'static {
    /// What a thread keeps from record to record.
    type State: Default + Send + 'static;

    /// Whether it follows `settle_first`.
    const CAN_SETTLE_FIRST: bool = true;

    /// Whether its lines are those that [`Drafts`](super::drafts::Drafts) writes.
    const CAN_DRAFT: bool = false;

    fn rewriter(&self) -> &Rewriter;

    /// Its name and its own settings, as text to compare.
    fn settings(&self) -> String;

    /// Works on the record's board and writes its line. `tally` is for the task's own counts.
    fn apply(
        &self,
        state: &mut Self::State,
        parsed: Parsed<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<Applied, RecordError>;

    /// Writes what it has left out of the lines so far.
    fn end_turn(_state: &mut Self::State, _out: &mut Buffer) {}
}

/// A valid record, with its board loaded.
pub struct Parsed<'a> {
    pub record: Record<'a>,
    pub layout: &'a Layout,
    pub solver: &'a mut Solver,
}

impl Parsed<'_> {
    /// Fails if the record has special candies or blockers, which no task knows the rules of.
    #[inline(always)]
    pub fn refuse_pieces(&mut self) -> Result<(), RecordError> {
        match pieces_of(self.record.text, self.layout, self.solver) {
            Some(_) => Err(RecordError::HasPieces),
            None => Ok(()),
        }
    }
}

pub struct Applied {
    pub outcome: Outcome,
    /// What the rewriter said of the line.
    pub line: OpenLine,
}
