//! Counts, and their merging.

mod file;
mod format;
mod graded;
mod groups;
mod scores;
mod sum;
mod tally;

pub use format::{Deepest, PercentBin, RoundsBin, RunInfo, SizeBin, Stats};
pub use graded::Graded;
pub use groups::GroupBin;
pub use scores::{MistakeBin, ScoreBin};
pub(crate) use sum::Sum;
pub(crate) use tally::{Extras, Tally};

use crate::grade::Reason;
use candymill_base::error::Error;

impl Default for Stats {
    fn default() -> Self {
        Tally::default().to_stats(&[])
    }
}

impl Stats {
    /// Whether some record had a board and, if answers were graded, an answer.
    pub(crate) fn has_good_record(&self) -> bool {
        let mut mistakes = self.graded.iter().flat_map(|graded| &graded.by_mistake);
        let missing = mistakes.find(|bin| bin.mistake == Reason::Missing.name());
        self.boards > missing.map_or(0, |bin| bin.boards)
    }

    /// Adds the statistics of a later part of the same dataset. Fails, and changes nothing,
    /// if a count would pass `u64::MAX` or if the two were grouped by different fields.
    ///
    /// ```
    /// let run = |text: &'static str| candymill::process(text.as_bytes(), std::io::sink(), &Default::default());
    /// let mut total = run("[[1,1,1]]")?;
    /// total.merge(&run("[[2,2,2,2]]")?)?;
    /// assert_eq!((total.boards, total.crushed), (2, 7));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn merge(&mut self, later: &Self) -> Result<(), Error> {
        let mut sum = Sum::default();
        sum.add(self)?;
        sum.add(later)?;
        *self = sum.into_stats();
        Ok(())
    }
}
