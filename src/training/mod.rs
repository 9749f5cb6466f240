//! The work of `tasks`, which writes a training set for language models.
//!
//! A *task* is a board with a prompt and a worked solution ([`text`]). The tasks are divided into
//! [`splits`], such as `train` and `test`, that share no board. Each file is made a *group* of
//! tasks at a time: the [`sampler`] finds the boards, and [`records`] encodes them. The [`card`]
//! counts the tasks as they go by, and is written last.
//!
//! This does not use the pipeline's scheduler, because it has an ordered step between two parallel
//! ones: a board can be encoded only once it has been checked against all earlier boards.

mod card;
mod records;
mod sampler;
mod splits;
pub mod text;

use std::cmp::Reverse;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use candymill_base::error::{Error, Naming, Result};
use candymill_board::generate::CorpusSpec;
use card::Card;
use rayon::prelude::*;
use records::FileWriter;
pub use records::Format;
use sampler::Sampler;
pub use splits::Splits;

use crate::io::MAX_RECORD_BYTES;
use crate::io::output::{Output, StagedFolder};
use crate::pipeline::scheduler::{start_pool, thread_count};
use crate::shards::part_path;

/// The most that one group of tasks, or one file, may hold.
struct Capacity {
    tasks: u32,
    /// The estimated size of the tasks as text.
    bytes: u64,
}

/// A group is a Parquet row group, and each thread has one in memory.
const GROUP: Capacity = Capacity { tasks: 1000, bytes: 16 << 20 };
const FILE: Capacity = Capacity { tasks: 100_000, bytes: 1 << 30 };

/// The settings of a training set. Each is the flag of `candymill tasks` with the same name.
pub struct TrainingSet {
    pub count: u32,
    pub seed: u64,
    pub rows: RangeInclusive<u32>,
    pub cols: RangeInclusive<u32>,
    pub colors: RangeInclusive<u32>,
    pub rounds: RangeInclusive<u32>,
    pub splits: Splits,
    pub format: Format,
    pub threads: usize,
    pub naming: Naming,
}

impl TrainingSet {
    /// Writes the set to a new or empty folder, and returns the number of bytes in its data files.
    /// `progress` is called once for each task.
    ///
    /// Fails, and writes nothing, if the settings are invalid, if too few different boards fit
    /// them, or if the folder cannot be written.
    pub fn write(&self, path: &Path, progress: &(dyn Fn() + Sync)) -> Result<u64> {
        self.validate()?;
        let pool = start_pool(thread_count(self.threads))?;
        let mut folder = StagedFolder::create(path)?;
        let mut writer = SetWriter {
            set: self,
            sampler: Sampler::new(self, progress),
            card: Card::new(self),
            bytes: 0,
        };
        // A small board has few positions, which a large split would use up if it came first. Of
        // two equal splits, the one that is listed first is taken to be for training.
        let mut splits = self.splits.divide(self.count);
        splits.sort_by_key(|split| (split.ids.len(), Reverse(split.ids.start)));
        for (index, split) in splits.iter().enumerate() {
            writer.sampler.start_split(index + 1 == splits.len());
            let whole = format!("{}.{}", split.name, self.format.extension());
            let files = self.cut(split.ids.clone(), FILE);
            for (part, ids) in (0..).zip(&files) {
                let name = part_path(Path::new(&whole), part, files.len() as u32);
                folder.add(&name, |file| {
                    pool.install(|| writer.write_file(split.name, ids.clone(), file))
                })?;
            }
        }
        let card = writer.card.into_markdown()?;
        folder.add(Path::new("README.md"), |file| file.write_compressed(card.as_bytes()))?;
        folder.commit()?;
        Ok(writer.bytes)
    }

    fn validate(&self) -> Result<()> {
        let (rows, cols, rounds) = (*self.rows.end(), *self.cols.end(), *self.rounds.end());
        let any_size = CorpusSpec {
            count: self.count.into(),
            start: 0,
            seed: self.seed,
            rows: self.rows.clone(),
            cols: self.cols.clone(),
            colors: self.colors.clone(),
            max_value: None,
            rounds: None,
        };
        // Unlike in a corpus, only the largest size needs room for every depth.
        let largest = CorpusSpec {
            rows: rows..=rows,
            cols: cols..=cols,
            rounds: Some(self.rounds.clone()),
            ..any_size.clone()
        };
        let checked = any_size.validate().and_then(|()| largest.validate());
        checked.map_err(|error| error.into_error(self.naming))?;

        let [count_name, rows_name, cols_name, rounds_name] =
            ["count", "rows", "cols", "rounds"].map(self.naming);
        let splits = self.splits.len();
        if (self.count as usize) < splits {
            let advice =
                format!("{splits} splits need at least {splits} tasks; raise {count_name}");
            return Err(Error::Request(advice));
        }
        if self.longest_record() > MAX_RECORD_BYTES as u64 {
            return Err(Error::Request(format!(
                "a task on a {rows}x{cols} board of depth {rounds} could be longer than {} MiB; \
                 lower {rounds_name}, {rows_name} or {cols_name}",
                MAX_RECORD_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Returns the flags of `candymill tasks` that decide which tasks the set has.
    fn flags(&self) -> String {
        let Self { count, seed, splits, .. } = self;
        let [rows, cols, colors, rounds] =
            [&self.rows, &self.cols, &self.colors, &self.rounds].map(range_text);
        format!(
            "-n {count} --seed {seed} --rows {rows} --cols {cols} --colors {colors} \
             --rounds {rounds} --split {splits}"
        )
    }

    /// Estimates the length of the set's longest record as JSON.
    fn longest_record(&self) -> u64 {
        let [rows, cols, rounds] =
            [&self.rows, &self.cols, &self.rounds].map(|range| u64::from(*range.end()));
        let cell_bytes = u64::from(self.colors.end().ilog10()) + 2;
        // The board is there after each round, and as `board`, `expected`, question and answer.
        let boards = (rounds + 4) * rows * (cols * cell_bytes + 3);
        // Every third cell may start a run, which takes a line of the solution.
        boards + rows * cols / 3 * 60 + 1024
    }

    /// Cuts a range of ids into the fewest equal parts that each fit in `capacity`.
    fn cut(&self, ids: Range<u32>, capacity: Capacity) -> Vec<Range<u32>> {
        let most = (capacity.bytes / self.longest_record()).clamp(1, capacity.tasks.into());
        let len = ids.len() as u64;
        let parts = len.div_ceil(most);
        let start = |part: u64| ids.start + (part * len / parts) as u32;
        (0..parts).map(|part| start(part)..start(part + 1)).collect()
    }
}

/// Formats a range as the command's flags take it.
fn range_text<T: Display + PartialEq>(range: &RangeInclusive<T>) -> String {
    let (low, high) = (range.start(), range.end());
    if low == high { low.to_string() } else { format!("{low}-{high}") }
}

/// What the files of one set share while they are written.
struct SetWriter<'a> {
    set: &'a TrainingSet,
    sampler: Sampler<'a>,
    card: Card<'a>,
    /// The number of bytes that have been written.
    bytes: u64,
}

impl<'a> SetWriter<'a> {
    /// Finds the tasks with these ids, and writes them as one file of a split. It must be called
    /// inside the thread pool.
    fn write_file(&mut self, split: &'a str, ids: Range<u32>, output: &mut Output) -> Result<()> {
        let format = self.set.format;
        let mut file = FileWriter::new(format, output)?;
        for groups in self.set.cut(ids, GROUP).chunks(rayon::current_num_threads()) {
            let sampled = groups.iter().map(|ids| self.sampler.sample(ids.clone()));
            let groups = sampled.collect::<Result<Vec<_>>>()?;
            let encoded = groups.par_iter().map(|tasks| records::encode(format, tasks));
            for (tasks, group) in groups.iter().zip(encoded.collect::<Result<Vec<_>>>()?) {
                for (task, &lengths) in tasks.iter().zip(&group.lengths) {
                    self.card.add(split, task, lengths);
                }
                file.append(group)?;
            }
        }
        self.bytes += file.finish()?;
        Ok(())
    }
}
