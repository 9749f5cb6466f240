//! Adds up the statistics of a dataset's parts, each at the cost of its own size.

use std::collections::BTreeMap;

use super::format::{PercentBin, RoundsBin, SizeBin, Stats};
use super::graded::GradedSum;
use super::groups::Groups;
use candymill_base::error::{Error, Result};

#[derive(Default)]
pub struct Sum {
    /// All but its tables.
    total: Stats,
    by_rounds: BTreeMap<u64, u64>,
    by_percent: BTreeMap<u64, u64>,
    by_size: BTreeMap<(u64, u64), u64>,
    graded: GradedSum,
}

impl Sum {
    /// Takes the parts in order. After an error the sum means nothing.
    pub fn add(&mut self, part: &Stats) -> Result<()> {
        let total = &mut self.total;
        add(&mut total.boards, part.boards)?;
        add(&mut total.rejected, part.rejected)?;
        add(&mut total.cells, part.cells)?;
        add(&mut total.crushed, part.crushed)?;
        add(&mut total.rounds, part.rounds)?;
        add(&mut total.already_stable, part.already_stable)?;
        add(&mut total.cleared, part.cleared)?;
        add(&mut total.floating, part.floating)?;
        for bin in &part.by_rounds {
            add(self.by_rounds.entry(bin.rounds).or_default(), bin.boards)?;
        }
        for bin in &part.by_crushed_percent {
            add(self.by_percent.entry(bin.percent).or_default(), bin.boards)?;
        }
        for bin in &part.by_size {
            add(self.by_size.entry((bin.rows, bin.cols)).or_default(), bin.boards)?;
        }
        if let Some(graded) = &part.graded {
            self.graded.add(graded)?;
        }
        let depth = |stats: &Stats| stats.deepest.as_ref().map(|deepest| deepest.rounds);
        if depth(part) > depth(total) {
            total.deepest.clone_from(&part.deepest);
        }
        Ok(())
    }

    pub fn groups(&self) -> &Groups {
        &self.graded.groups
    }

    pub fn into_stats(self) -> Stats {
        let percent_bin = |percent, boards| PercentBin { percent, boards };
        Stats {
            by_rounds: bins(self.by_rounds, |rounds, boards| RoundsBin { rounds, boards }),
            by_crushed_percent: bins(self.by_percent, percent_bin),
            by_size: bins(self.by_size, |(rows, cols), boards| SizeBin { rows, cols, boards }),
            graded: self.graded.to_graded(),
            ..self.total
        }
    }
}

fn add(sum: &mut u64, count: u64) -> Result<()> {
    let overflow = || Error::Request("the counts are too large to add up".into());
    *sum = sum.checked_add(count).ok_or_else(overflow)?;
    Ok(())
}

fn bins<K, B>(table: BTreeMap<K, u64>, bin: impl Fn(K, u64) -> B) -> Vec<B> {
    let filled = table.into_iter().filter(|&(_, boards)| boards > 0);
    filled.map(|(key, boards)| bin(key, boards)).collect()
}
