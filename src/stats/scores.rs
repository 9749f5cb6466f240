//! Running counts of graded answers, and the tables that they are stored as.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::grade::Reason;

/// A row of [`Graded::by_rounds`](crate::Graded::by_rounds).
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

/// A row of [`Graded::by_mistake`](crate::Graded::by_mistake).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MistakeBin {
    /// Its name.
    pub mistake: String,
    /// Answers that make it.
    pub boards: u64,
}

/// The counts of all answers, or of one group's. None can pass that of all boards, whose sum is checked.
#[derive(Clone, Default)]
pub struct Scores {
    pub boards: u64,
    pub correct: u64,
    /// Answers, and right answers.
    by_rounds: BTreeMap<u64, (u64, u64)>,
    by_mistake: BTreeMap<String, u64>,
}

impl Scores {
    /// Counts one answer to a board of so many `rounds`. `label` names its mistake or reason.
    pub fn count(&mut self, rounds: u64, label: &str) {
        let correct = u64::from(label == Reason::Ok.name());
        self.add_totals(1, correct);
        self.add_rounds(ScoreBin { rounds, boards: 1, correct });
        self.add_mistakes(label, 1 - correct);
    }

    /// Adds counts as they are stored.
    pub fn add(&mut self, totals: (u64, u64), by_rounds: &[ScoreBin], by_mistake: &[MistakeBin]) {
        self.add_totals(totals.0, totals.1);
        by_rounds.iter().for_each(|&bin| self.add_rounds(bin));
        by_mistake.iter().for_each(|bin| self.add_mistakes(&bin.mistake, bin.boards));
    }

    pub fn absorb(&mut self, other: &Self) {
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

    pub fn by_rounds(&self) -> Vec<ScoreBin> {
        let bin = |(&rounds, &(boards, correct))| ScoreBin { rounds, boards, correct };
        self.by_rounds.iter().map(bin).collect()
    }

    pub fn by_mistake(&self) -> Vec<MistakeBin> {
        let bin = |(name, &boards): (&String, _)| MistakeBin { mistake: name.clone(), boards };
        self.by_mistake.iter().map(bin).collect()
    }
}

/// Returns the right and the wrong answers that two stored tables hold, unless they contradict each other.
pub fn right_and_wrong(by_rounds: &[ScoreBin], by_mistake: &[MistakeBin]) -> Option<[u128; 2]> {
    let mut right = 0;
    let mut wrong = 0;
    for bin in by_rounds {
        right += u128::from(bin.correct);
        wrong += u128::from(bin.boards.checked_sub(bin.correct)?);
    }
    let mistakes: u128 = by_mistake.iter().map(|bin| u128::from(bin.boards)).sum();
    (mistakes == wrong).then_some([right, wrong])
}
