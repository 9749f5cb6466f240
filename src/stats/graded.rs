//! The scores of `check`, as they are stored and merged.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::groups::{GroupBin, Groups};
use crate::error::{Error, Result};
use crate::grade::Reason;
use crate::text::printable;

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
    /// Answers and right answers by group, of the runs that had `--group-by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_group: Vec<GroupBin>,
}

/// A row of [`Graded::by_rounds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoreBin {
    /// The number of rounds.
    pub rounds: u64,
    /// Answers to boards that take so many.
    pub boards: u64,
    /// The right ones among them.
    pub correct: u64,
}

/// A row of [`Graded::by_mistake`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MistakeBin {
    /// Its name.
    pub mistake: String,
    /// Answers that make it.
    pub boards: u64,
}

impl Graded {
    /// Takes counts by rounds and name. `None` if there are none.
    pub(super) fn of_answers(
        answers: &FxHashMap<(u64, &'static str), u64>,
        groups: Groups,
    ) -> Option<Self> {
        let mut sum = GradedSum { groups, ..GradedSum::default() };
        for (&(rounds, name), &boards) in answers {
            let (graded, correct) = sum.by_rounds.entry(rounds).or_default();
            *graded += boards;
            if name == Reason::Ok.name() {
                *correct += boards;
            } else {
                *sum.by_mistake.entry(name.into()).or_default() += boards;
            }
        }
        sum.into_graded()
    }

    /// Whether its tables add up to its totals.
    pub(super) fn is_consistent(&self) -> bool {
        let graded = self.by_rounds.iter().map(|bin| u128::from(bin.boards)).sum();
        let correct: u128 = self.by_rounds.iter().map(|bin| u128::from(bin.correct)).sum();
        let wrong: u128 = self.by_mistake.iter().map(|bin| u128::from(bin.boards)).sum();
        [graded, correct, correct + wrong]
            == [self.boards, self.correct, self.boards].map(u128::from)
            && self.by_rounds.iter().all(|bin| bin.correct <= bin.boards)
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

/// No count here can pass that of all boards, whose sum is checked.
#[derive(Default)]
pub struct GradedSum {
    /// Answers, and right answers.
    by_rounds: BTreeMap<u64, (u64, u64)>,
    by_mistake: BTreeMap<String, u64>,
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
        for bin in &part.by_rounds {
            let (graded, correct) = self.by_rounds.entry(bin.rounds).or_default();
            *graded = graded.saturating_add(bin.boards);
            *correct = correct.saturating_add(bin.correct);
        }
        for bin in &part.by_mistake {
            let boards = self.by_mistake.entry(bin.mistake.clone()).or_default();
            *boards = boards.saturating_add(bin.boards);
        }
        for bin in &part.by_group {
            self.groups.add(&bin.group, bin.boards, bin.correct);
        }
        Ok(())
    }

    pub fn into_graded(self) -> Option<Graded> {
        let grouped_by = self.groups.field.clone();
        let mut graded =
            Graded { grouped_by, by_group: self.groups.into_bins(), ..Graded::default() };
        let filled = self.by_rounds.into_iter().filter(|&(_, (boards, _))| boards > 0);
        for (rounds, (boards, correct)) in filled {
            graded.boards = graded.boards.saturating_add(boards);
            graded.correct = graded.correct.saturating_add(correct);
            graded.by_rounds.push(ScoreBin { rounds, boards, correct });
        }
        let mistakes = self.by_mistake.into_iter().filter(|&(_, boards)| boards > 0);
        graded.by_mistake =
            mistakes.map(|(mistake, boards)| MistakeBin { mistake, boards }).collect();
        (graded.boards > 0).then_some(graded)
    }
}
