//! What a command does with each record.

use super::sink::Warning;
use crate::board::{Outcome, Solver};
use crate::buffer::Buffer;
use crate::json::rewrite::Rewriter;
use crate::json::{Layout, Record, RecordError};
use crate::stats::Tally;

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

    /// A warning of its own about a good record. It may have only one kind.
    fn warning(&self, _record: Record<'_>, _layout: &Layout) -> Option<Warning> {
        None
    }

    /// Writes what it has left out of the lines so far.
    fn end_turn(_state: &mut Self::State, _out: &mut Buffer) {}
}

/// A valid record, with its board loaded.
pub struct Parsed<'a> {
    pub record: Record<'a>,
    pub layout: &'a Layout,
    pub solver: &'a mut Solver,
}

pub struct Applied {
    pub outcome: Outcome,
    /// The record already had a field that was added.
    pub replaced: bool,
}
