//! The *dataset card* of a training set: the `README.md` that describes it to people, and whose
//! YAML header tells `datasets` which files each split has.

use std::collections::BTreeMap;
use std::fmt;

use askama::Template;
use candymill_base::error::{Error, Result};
use candymill_base::text::counted;
use indicatif::HumanCount;

use super::sampler::Task;
use super::splits::Split;
use super::{TrainingSet, range_text, text};

/// Counts a set's tasks as they are written.
pub struct Card<'a> {
    set: &'a TrainingSet,
    /// The figures for each split and depth.
    rows: BTreeMap<(&'a str, u32), Row>,
    /// The task that the card shows, with its split.
    example: Option<(&'a str, Task)>,
}

/// One line of the card's table.
#[derive(Default)]
struct Row {
    rows: Summary,
    cols: Summary,
    cells: Summary,
    prompt_lengths: Summary,
    completion_lengths: Summary,
}

/// A summary of some numbers. It displays as their range.
struct Summary {
    count: u64,
    sum: u64,
    min: u64,
    max: u64,
}

impl Default for Summary {
    fn default() -> Self {
        Self { count: 0, sum: 0, min: u64::MAX, max: 0 }
    }
}

impl Summary {
    fn add(&mut self, number: usize) {
        let number = number as u64;
        self.count += 1;
        self.sum += number;
        self.min = self.min.min(number);
        self.max = self.max.max(number);
    }

    fn mean(&self) -> u64 {
        (self.sum + self.count / 2) / self.count
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&range_text(&(self.min..=self.max)))
    }
}

#[derive(Template)]
#[template(path = "card.md", escape = "none", whitespace = "preserve")]
struct Markdown<'a> {
    set: &'a TrainingSet,
    splits: Vec<Split<'a>>,
    rows: Vec<((&'a str, u32), Row)>,
    example_id: u32,
    prompt: String,
    completion: String,
}

impl<'a> Card<'a> {
    pub fn new(set: &'a TrainingSet) -> Self {
        Self { set, rows: BTreeMap::new(), example: None }
    }

    /// Counts a task of a split, with the lengths of its prompt and its completion.
    pub fn add(&mut self, split: &'a str, task: &Task, [prompt, completion]: [usize; 2]) {
        let row = self.rows.entry((split, task.rounds)).or_default();
        row.rows.add(task.board.rows);
        row.cols.add(task.board.cols);
        row.cells.add(task.board.cells.len());
        row.prompt_lengths.add(prompt);
        row.completion_lengths.add(completion);
        // The best example is small, and has two rounds. It comes from the last split to be
        // written, which is the largest, so that the card does not give away a test task.
        let badness = |task: &Task| (task.rounds.abs_diff(2), task.board.cells.len());
        let is_better = |(its_split, example): &(&str, Task)| {
            *its_split != split || badness(task) < badness(example)
        };
        if self.example.as_ref().is_none_or(is_better) {
            self.example = Some((split, task.clone()));
        }
    }

    /// Returns the card's text. The set must have been written, and so have a task.
    pub fn into_markdown(self) -> Result<String> {
        let (_, example) = self.example.expect("a set has at least one task");
        let splits = self.set.splits.divide(self.set.count);
        let mut rows = Vec::from_iter(self.rows);
        rows.sort_by_key(|((name, _), _)| splits.iter().position(|split| split.name == *name));
        let markdown = Markdown {
            set: self.set,
            splits,
            rows,
            example_id: example.id,
            prompt: text::prompt(&example.board),
            completion: text::solution(&example.board)?,
        };
        let text = markdown.render().map_err(|cause| Error::Internal(cause.to_string()))?;
        Ok(text + "\n")
    }
}
