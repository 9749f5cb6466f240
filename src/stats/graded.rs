//! The scores of graded answers, in total and for each group of `--group-by`.
//!
//! [`Graded`] and its bins are the stored form, which is part of a statistics file. [`GradedSum`]
//! is the running form, to which both single answers and stored scores are added. A wrong answer is
//! counted under the name of its [`Mistake`](crate::grade::Mistake), such as `stopped_early`, or
//! else of its [`Reason`], such as `shape`.

use std::collections::BTreeMap;

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

use crate::grade::Reason;

/// The scores of the answers that `candymill check` graded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Graded {
    /// The number of answers that were graded.
    pub boards: u64,
    /// The number of right answers.
    pub correct: u64,
    /// The numbers of answers and of right answers, by the rounds that their board takes.
    pub by_rounds: Vec<ScoreBin>,
    /// The numbers of wrong answers by the name of their mistake, or by their reason if no mistake
    /// was recognized.
    pub by_mistake: Vec<MistakeBin>,
    /// The key or path that `--group-by` named. Files of version 0.2.0 have groups without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grouped_by: Option<String>,
    /// The scores of each group. They cover only the runs that had `--group-by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_group: Vec<GroupBin>,
}

impl Graded {
    /// Whether the tables add up to the totals.
    pub(super) fn is_consistent(&self) -> bool {
        let wrong = self.boards.checked_sub(self.correct);
        let totals = wrong.map(|wrong| [self.correct, wrong].map(u128::from));
        totals.is_some()
            && right_and_wrong(&self.by_rounds, &self.by_mistake) == totals
            && self.by_group.iter().all(GroupBin::is_consistent)
            && self.groups_fit_totals()
    }

    /// Whether the groups together have no more right or wrong answers than the totals. They may
    /// have fewer, after a merge with a file that has no groups.
    fn groups_fit_totals(&self) -> bool {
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

/// A row of [`Graded::by_rounds`](crate::Graded::by_rounds).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoreBin {
    /// The number of rounds.
    pub rounds: u64,
    /// The number of answers to boards that take this many rounds.
    pub boards: u64,
    /// The number of right answers to boards that take this many rounds.
    pub correct: u64,
}

/// A row of [`Graded::by_mistake`](crate::Graded::by_mistake).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MistakeBin {
    /// The name of the mistake, or of the reason why an answer is wrong.
    pub mistake: String,
    /// The number of answers that make this mistake.
    pub boards: u64,
}

/// A row of [`Graded::by_group`](crate::Graded::by_group).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupBin {
    /// The value of the field to group by: a string as it is, the empty string if the field is null
    /// or absent, or else its JSON.
    pub group: String,
    /// The number of answers in this group.
    pub boards: u64,
    /// The number of right answers in this group.
    pub correct: u64,
    /// The group's answers and right answers, by the rounds that their board takes. Files of
    /// version 0.2.0 have neither this table nor [`by_mistake`](Self::by_mistake), so after a merge
    /// the two cover only the answers of later files.
    #[serde(default)]
    pub by_rounds: Vec<ScoreBin>,
    /// The group's wrong answers by the name of their mistake, or by their reason if no mistake was
    /// recognized.
    #[serde(default)]
    pub by_mistake: Vec<MistakeBin>,
}

impl GroupBin {
    /// Whether the tables agree with each other, and hold no more answers than the totals.
    fn is_consistent(&self) -> bool {
        right_and_wrong(&self.by_rounds, &self.by_mistake).is_some_and(|[right, wrong]| {
            right <= self.correct.into() && wrong <= self.boards.saturating_sub(self.correct).into()
        })
    }
}

/// Returns the numbers of right and of wrong answers that two stored tables hold, or `None` if the
/// tables contradict each other.
fn right_and_wrong(by_rounds: &[ScoreBin], by_mistake: &[MistakeBin]) -> Option<[u128; 2]> {
    let mut right = 0;
    let mut wrong = 0;
    for bin in by_rounds {
        right += u128::from(bin.correct);
        wrong += u128::from(bin.boards.checked_sub(bin.correct)?);
    }
    let mistakes: u128 = by_mistake.iter().map(|bin| u128::from(bin.boards)).sum();
    (mistakes == wrong).then_some([right, wrong])
}

/// The running counts of all answers, and of the answers in each group.
#[derive(Default)]
pub struct GradedSum {
    pub all: Scores,
    pub groups: Groups,
}

impl GradedSum {
    /// Adds stored scores. Fails if they were grouped by a different field from earlier ones.
    pub fn add(&mut self, stored: &Graded) -> Result<()> {
        if let Some(field) = &stored.grouped_by {
            let first = self.groups.field.get_or_insert_with(|| field.clone());
            // `--group-by` finds its field in any letter case.
            if !first.eq_ignore_ascii_case(field) {
                return Err(Error::Request(printable(&format!(
                    "scores grouped by \"{first}\" cannot be merged with scores grouped by \"{field}\"; \
                     grade all parts with the same --group-by"
                ))));
            }
        }
        self.all.add((stored.boards, stored.correct), &stored.by_rounds, &stored.by_mistake);
        stored.by_group.iter().for_each(|bin| self.groups.add(bin));
        Ok(())
    }

    /// Adds the counts of another batch of the same run.
    pub fn absorb(&mut self, other: Self) {
        self.all.absorb(&other.all);
        self.groups.absorb(other.groups);
    }

    /// Returns the counts in their stored form, or `None` if no answer was counted.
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

/// The running counts of all answers, or of the answers in one group.
///
/// No count can pass the number of all boards, whose sum is checked for overflow, so saturating
/// additions are enough here.
#[derive(Clone, Default)]
pub struct Scores {
    pub boards: u64,
    pub correct: u64,
    /// The numbers of answers and of right answers, for each number of rounds.
    by_rounds: BTreeMap<u64, (u64, u64)>,
    by_mistake: BTreeMap<String, u64>,
}

impl Scores {
    /// Counts one answer to a board that takes `rounds` rounds. `label` is `ok` for a right answer,
    /// and otherwise names the mistake or the reason.
    pub fn count(&mut self, rounds: u64, label: &str) {
        let correct = u64::from(label == Reason::Ok.name());
        self.add_totals(1, correct);
        self.add_rounds(ScoreBin { rounds, boards: 1, correct });
        self.add_mistakes(label, 1 - correct);
    }

    /// Adds stored scores. `totals` holds the numbers of answers and of right answers.
    fn add(&mut self, totals: (u64, u64), by_rounds: &[ScoreBin], by_mistake: &[MistakeBin]) {
        self.add_totals(totals.0, totals.1);
        by_rounds.iter().for_each(|&bin| self.add_rounds(bin));
        by_mistake.iter().for_each(|bin| self.add_mistakes(&bin.mistake, bin.boards));
    }

    fn absorb(&mut self, other: &Self) {
        self.add((other.boards, other.correct), &other.by_rounds(), &other.by_mistake());
    }

    fn add_totals(&mut self, boards: u64, correct: u64) {
        self.boards = self.boards.saturating_add(boards);
        self.correct = self.correct.saturating_add(correct);
    }

    fn add_rounds(&mut self, bin: ScoreBin) {
        if bin.boards > 0 {
            let (boards, correct) = self.by_rounds.entry(bin.rounds).or_default();
            *boards = boards.saturating_add(bin.boards);
            *correct = correct.saturating_add(bin.correct);
        }
    }

    fn add_mistakes(&mut self, name: &str, boards: u64) {
        // This avoids `entry`, which would copy the name for every answer.
        if let Some(count) = self.by_mistake.get_mut(name) {
            *count = count.saturating_add(boards);
        } else if boards > 0 {
            self.by_mistake.insert(name.into(), boards);
        }
    }

    fn by_rounds(&self) -> Vec<ScoreBin> {
        let bin = |(&rounds, &(boards, correct))| ScoreBin { rounds, boards, correct };
        self.by_rounds.iter().map(bin).collect()
    }

    fn by_mistake(&self) -> Vec<MistakeBin> {
        let bin = |(name, &boards): (&String, _)| MistakeBin { mistake: name.clone(), boards };
        self.by_mistake.iter().map(bin).collect()
    }
}

/// The most groups that a run may have. A field with more values identifies records, not groups.
const MAX_GROUPS: usize = 10_000;

/// The most MiB that the names of all groups may take together. Even if every byte has to be
/// escaped, they then fit into a statistics file.
const MAX_NAME_MIB: usize = 8;

/// The running counts of answers for each value of the `--group-by` field.
#[derive(Default)]
pub struct Groups {
    /// The key or path whose values name the groups, if that is known.
    pub field: Option<String>,
    by_name: BTreeMap<String, Scores>,
    /// The total length of the keys of `by_name`.
    name_bytes: usize,
}

impl Groups {
    pub fn count(&mut self, name: &str, rounds: u64, label: &str) {
        self.update(name, |scores| scores.count(rounds, label));
    }

    fn add(&mut self, GroupBin { group, boards, correct, by_rounds, by_mistake }: &GroupBin) {
        if *boards > 0 {
            self.update(group, |scores| scores.add((*boards, *correct), by_rounds, by_mistake));
        }
    }

    /// Adds the counts of another batch of the same run.
    fn absorb(&mut self, other: Self) {
        self.field = self.field.take().or(other.field);
        for (name, theirs) in other.by_name {
            self.update(&name, |scores| scores.absorb(&theirs));
        }
    }

    /// Calls `change` on the scores of the group called `name`, which is created if it is new.
    fn update(&mut self, name: &str, change: impl FnOnce(&mut Scores)) {
        // This avoids `entry` for a known name, which would be copied for every record.
        if let Some(scores) = self.by_name.get_mut(name) {
            return change(scores);
        }
        self.name_bytes += name.len();
        change(self.by_name.entry(name.into()).or_default());
    }

    /// Fails if there are too many groups, or if their names are too long. A run calls this
    /// whenever it has merged in more counts, so that its memory stays bounded.
    pub fn refuse_too_many(&self) -> Result<()> {
        let excess = if self.by_name.len() > MAX_GROUPS {
            format!("more than {} groups", HumanCount(MAX_GROUPS as u64))
        } else if self.name_bytes > (MAX_NAME_MIB << 20) {
            format!("more than {MAX_NAME_MIB} MiB of groups' names")
        } else {
            return Ok(());
        };
        Err(Error::Request(format!(
            "--group-by gives {excess}; choose a field that many records share, such as the model's name"
        )))
    }

    /// Returns the groups in their stored form, sorted by name.
    fn to_bins(&self) -> Vec<GroupBin> {
        let bin = |(name, scores): (&String, &Scores)| GroupBin {
            group: name.clone(),
            boards: scores.boards,
            correct: scores.correct,
            by_rounds: scores.by_rounds(),
            by_mistake: scores.by_mistake(),
        };
        self.by_name.iter().map(bin).collect()
    }
}
