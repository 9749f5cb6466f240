//! The scores of `check`, as they are stored and merged.

use serde::{Deserialize, Serialize};

use super::groups::{GroupBin, Groups};
use super::scores::{MistakeBin, ScoreBin, Scores, right_and_wrong};
use candymill_base::error::{Error, Result};
use candymill_base::text::printable;

/// How the answers fared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Graded {
    /// Answers graded.
    pub boards: u64,
    /// Right answers.
    pub correct: u64,
    /// Both, by the rounds of their board.
    pub by_rounds: Vec<ScoreBin>,
    /// Wrong answers by the name of their mistake, or else of their reason.
    pub by_mistake: Vec<MistakeBin>,
    /// The key or path that `--group-by` named. Files of version 0.2.0 have groups without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grouped_by: Option<String>,
    /// The scores of each group, of the runs that had `--group-by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_group: Vec<GroupBin>,
}

impl Graded {
    /// Whether its tables add up to its totals.
    pub(super) fn is_consistent(&self) -> bool {
        let wrong = self.boards.checked_sub(self.correct);
        let totals = wrong.map(|wrong| [self.correct, wrong].map(u128::from));
        totals.is_some()
            && right_and_wrong(&self.by_rounds, &self.by_mistake) == totals
            && self.by_group.iter().all(GroupBin::is_consistent)
            && self.holds_its_groups()
    }

    /// They may fall short of the totals, after a merge with a file that has none.
    fn holds_its_groups(&self) -> bool {
        let mut correct = 0;
        let mut wrong = 0;
        for bin in &self.by_group {
            let Some(missed) = bin.boards.checked_sub(bin.correct) else { return false };
            correct += u128::from(bin.correct);
            wrong += u128::from(missed);
        }
        correct <= self.correct.into() && wrong <= self.boards.saturating_sub(self.correct).into()
    }
}

/// Running counts of all answers, and of each group's.
#[derive(Default)]
pub struct GradedSum {
    pub all: Scores,
    pub groups: Groups,
}

impl GradedSum {
    /// Fails if the part was grouped by another field than those before it.
    pub fn add(&mut self, part: &Graded) -> Result<()> {
        if let Some(field) = &part.grouped_by {
            let first = self.groups.field.get_or_insert_with(|| field.clone());
            // `--group-by` finds its field in any letter case.
            if !first.eq_ignore_ascii_case(field) {
                return Err(Error::Request(printable(&format!(
                    "scores grouped by \"{first}\" cannot be merged with scores grouped by \"{field}\"; \
                     grade all parts with the same --group-by"
                ))));
            }
        }
        self.all.add((part.boards, part.correct), &part.by_rounds, &part.by_mistake);
        part.by_group.iter().for_each(|bin| self.groups.add(bin));
        Ok(())
    }

    /// Takes the counts of another batch of the same run.
    pub fn absorb(&mut self, other: Self) {
        self.all.absorb(&other.all);
        self.groups.absorb(other.groups);
    }

    /// Returns `None` if no answer was counted.
    pub fn to_graded(&self) -> Option<Graded> {
        (self.all.boards > 0).then(|| Graded {
            boards: self.all.boards,
            correct: self.all.correct,
            by_rounds: self.all.by_rounds(),
            by_mistake: self.all.by_mistake(),
            grouped_by: self.groups.field.clone(),
            by_group: self.groups.to_bins(),
        })
    }
}
