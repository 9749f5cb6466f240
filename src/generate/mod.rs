//! Reproducible corpora, with boards of a chosen depth.
//!
//! A seed keeps its corpus in every release. Any change to what is drawn here, or in which
//! order, changes boards; golden tests guard against that.

mod chain;
mod corpus;
mod error;
mod filler;
mod maker;
mod no_runs;
mod search;
mod step;

pub use corpus::Corpus;
pub(crate) use error::CorpusError;
pub(crate) use maker::Maker;

use crate::board::Board;
use crate::error::{Error, field_name};

impl Corpus {
    /// The board with this id, which need not be among those that `write` writes.
    pub fn board(&self, id: u64) -> Result<Board, Error> {
        self.validate().map_err(|error| error.worded(field_name))?;
        let mut maker = Maker::default();
        let grid = maker.make(self, id).map_err(|error| error.worded(field_name))?;
        Ok(Board::from_grid(grid))
    }
}
