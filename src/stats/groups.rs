//! Scores by the value of a field.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

use super::scores::{MistakeBin, ScoreBin, Scores, right_and_wrong};
use candymill_base::error::{Error, Result};

/// A field with more values than this tells records apart, not groups.
const MOST_GROUPS: usize = 10_000;

/// Of all names together. Even as escapes, they then leave room in a statistics file.
const MOST_NAME_MIB: usize = 8;

/// A row of [`Graded::by_group`](crate::Graded::by_group).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupBin {
    /// The field's value: a string as it is, nothing if it is null or absent, or else its JSON.
    pub group: String,
    /// Answers in records with that value.
    pub boards: u64,
    /// The right ones among them.
    pub correct: u64,
    /// Both, by the rounds of their board. Files of version 0.2.0 have neither this table nor the
    /// next, so after a merge the two cover only the answers of later files.
    #[serde(default)]
    pub by_rounds: Vec<ScoreBin>,
    /// The wrong ones, by the name of their mistake or else of their reason.
    #[serde(default)]
    pub by_mistake: Vec<MistakeBin>,
}

impl GroupBin {
    /// Whether its tables agree with each other, and hold no more than its totals.
    pub(super) fn is_consistent(&self) -> bool {
        right_and_wrong(&self.by_rounds, &self.by_mistake).is_some_and(|[right, wrong]| {
            right <= self.correct.into() && wrong <= self.boards.saturating_sub(self.correct).into()
        })
    }
}

/// Running counts.
#[derive(Default)]
pub struct Groups {
    /// The key or path whose values name the groups, if that is known.
    pub field: Option<String>,
    by_name: BTreeMap<String, Scores>,
    name_bytes: usize,
}

impl Groups {
    /// Counts one answer, as [`Scores::count`] does.
    pub fn count(&mut self, name: &str, rounds: u64, label: &str) {
        self.update(name, |scores| scores.count(rounds, label));
    }

    /// Adds a group as it is stored.
    pub fn add(&mut self, GroupBin { group, boards, correct, by_rounds, by_mistake }: &GroupBin) {
        if *boards > 0 {
            self.update(group, |scores| scores.add((*boards, *correct), by_rounds, by_mistake));
        }
    }

    /// Takes the counts of another batch of the same run.
    pub fn absorb(&mut self, other: Self) {
        self.field = self.field.take().or(other.field);
        for (name, theirs) in other.by_name {
            self.update(&name, |scores| scores.absorb(&theirs));
        }
    }

    fn update(&mut self, name: &str, change: impl FnOnce(&mut Scores)) {
        // This avoids `entry` for a known name, which would be copied for every record.
        if let Some(scores) = self.by_name.get_mut(name) {
            return change(scores);
        }
        self.name_bytes += name.len();
        change(self.by_name.entry(name.into()).or_default());
    }

    /// A run asks after each batch or shard, so that its memory stays bounded.
    pub fn refuse_too_many(&self) -> Result<()> {
        let excess = if self.by_name.len() > MOST_GROUPS {
            format!("more than {} groups", HumanCount(MOST_GROUPS as u64))
        } else if self.name_bytes > (MOST_NAME_MIB << 20) {
            format!("more than {MOST_NAME_MIB} MiB of groups' names")
        } else {
            return Ok(());
        };
        Err(Error::Request(format!(
            "--group-by gives {excess}; choose a field that many records share, such as the model's name"
        )))
    }

    /// Sorted by name.
    pub fn to_bins(&self) -> Vec<GroupBin> {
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
