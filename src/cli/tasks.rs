//! `candymill tasks`: writes a [`TrainingSet`] for language models.

use std::ops::RangeInclusive;
use std::path::{PathBuf, is_separator};
use std::time::Instant;

use candymill_base::error::{Error, Result};
use candymill_base::text::{counted, printable};
use clap::{Args, value_parser};
use indicatif::HumanCount;

use super::console::{self, BOLD, ProgressUnit};
use super::flags::{WorkerFlags, flag_name, parse_range};
use crate::io::is_data_file;
use crate::training::{Format, Splits, TrainingSet};

/// Write a training set for language models: prompts, worked solutions and splits without leaks
#[derive(Args)]
#[command(after_help = "\
--rows, --cols, --colors and --rounds take a number, or a range such as 4-10. Each split has every
number of rounds equally often, and a board's size is drawn from those with room for its rounds.

Examples:
  candymill tasks -o set/
  candymill tasks -n 200000 --rows 4-10 --cols 4-10 --rounds 1-15 -o set/
  candymill tasks -n 600 --rows 9 --cols 9 --rounds 9-20 --split test=100 -o hard/")]
pub struct TasksArgs {
    /// Write to FOLDER, which must be new or empty, and appears whole or not at all
    #[arg(short, long, value_name = "FOLDER/")]
    output: PathBuf,

    /// How many tasks, in all splits together
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
    count: u32,

    /// Another seed gives another set
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Rows of a board
    #[arg(long, value_name = "R", default_value = "5-9", value_parser = parse_range::<u32>)]
    rows: RangeInclusive<u32>,

    /// Columns of a board
    #[arg(long, value_name = "C", default_value = "5-9", value_parser = parse_range::<u32>)]
    cols: RangeInclusive<u32>,

    /// Colours of a board
    #[arg(long, value_name = "K", default_value = "3-6", value_parser = parse_range::<u32>)]
    colors: RangeInclusive<u32>,

    /// Rounds that a board takes
    #[arg(long, value_name = "N", default_value = "1-8", value_parser = parse_range::<u32>)]
    rounds: RangeInclusive<u32>,

    /// The splits, and their shares of the tasks
    #[arg(long, value_name = "NAME=PERCENT,..", default_value = "train=90,validation=5,test=5")]
    split: Splits,

    /// The format of the files
    #[arg(long, value_enum, default_value_t = Format::Parquet)]
    format: Format,

    #[command(flatten)]
    workers: WorkerFlags,
}

impl TasksArgs {
    pub fn execute(self) -> Result<()> {
        let Self { output, count, seed, rows, cols, colors, rounds, split, format, workers } = self;
        let name = output.to_string_lossy();
        if name == "-" || (is_data_file(&output) && !name.ends_with(is_separator)) {
            return Err(Error::Request(format!(
                "a training set is a folder of files, so it cannot go to {}; write -o FOLDER/",
                printable(&name)
            )));
        }
        let set = TrainingSet {
            count,
            seed,
            rows,
            cols,
            colors,
            rounds,
            splits: split,
            format,
            threads: workers.threads,
            naming: flag_name,
        };
        let bar = console::progress_bar(ProgressUnit::Boards, Some(count.into()), workers.quiet);
        let started = Instant::now();
        let bytes = set.write(&output, &|| bar.inc(1))?;
        bar.finish_and_clear();
        if !workers.quiet {
            let splits = set.splits.divide(count).into_iter();
            let sizes = splits
                .map(|split| format!("{} {}", HumanCount(split.ids.len() as u64), split.name));
            console::eprint_line(&format!(
                "{BOLD}Generated {}{BOLD:#} ({}) {}",
                counted(count.into(), "task"),
                Vec::from_iter(sizes).join(", "),
                console::throughput(count.into(), bytes, started.elapsed().as_secs_f64())
            ));
        }
        Ok(())
    }
}
