//! Scores by the value of a field.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A field with more values than this tells records apart, not groups.
const MOST_GROUPS: usize = 10_000;

/// Of all names together. Even as escapes, they then fit a statistics file.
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
}

/// Running counts.
#[derive(Clone, Default)]
pub struct Groups {
    /// The key or path whose values name the groups, if that is known.
    pub field: Option<String>,
    /// Answers, and right answers.
    by_name: BTreeMap<String, (u64, u64)>,
    name_bytes: usize,
}

impl Groups {
    pub fn add(&mut self, name: &str, boards: u64, correct: u64) {
        // Not `entry`, which would copy the name for every record.
        if let Some((all, right)) = self.by_name.get_mut(name) {
            *all = all.saturating_add(boards);
            *right = right.saturating_add(correct);
        } else if boards > 0 {
            self.by_name.insert(name.into(), (boards, correct));
            self.name_bytes += name.len();
        }
    }

    /// Takes the counts of another batch of the same run.
    pub fn absorb(&mut self, other: Self) {
        self.field = self.field.take().or(other.field);
        for (name, (boards, correct)) in other.by_name {
            self.add(&name, boards, correct);
        }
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
    pub fn into_bins(self) -> Vec<GroupBin> {
        let bin = |(group, (boards, correct))| GroupBin { group, boards, correct };
        self.by_name.into_iter().map(bin).collect()
    }
}
