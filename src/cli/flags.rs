//! Flags that several commands share.

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use crate::dataset::Options;
use crate::dataset::pipeline::MAX_THREADS;
use crate::files::input::MAX_RECORD_BYTES;

/// How messages name a setting here: `max_value` is `--max-value`.
pub fn flag_name(setting: &str) -> String {
    format!("--{}", setting.replace('_', "-"))
}

#[derive(Args)]
pub struct Workers {
    /// Worker threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0, hide_default_value = true,
          value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_THREADS as u64))]
    pub threads: usize,

    /// Show no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Results {
    /// Write to FILE, whole or not at all; .gz and .zst compress [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,
}

impl Results {
    /// A progress bar would get mixed up with results on the same screen.
    pub fn go_to_terminal(&self) -> bool {
        self.output == Path::new("-") && io::stdout().is_terminal()
    }
}

#[derive(Args)]
pub struct Boards {
    /// The key that holds the board
    #[arg(long, value_name = "NAME", default_value = "board")]
    pub field: String,

    /// Let floating candies fall before the first scan
    #[arg(long)]
    pub settle_first: bool,

    /// Treat a longer record as bad [default: 64 MiB]
    #[arg(long, value_name = "N", default_value_t = MAX_RECORD_BYTES, hide_default_value = true,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub max_record_bytes: usize,
}

impl Boards {
    pub fn options(&self) -> Options {
        Options {
            field: self.field.clone(),
            settle_first: self.settle_first,
            max_record_bytes: self.max_record_bytes,
            naming: flag_name,
            ..Options::default()
        }
    }
}

/// What `run` and `check` have in common.
#[derive(Args)]
pub struct Dataset {
    /// Files, folders, or - [default: standard input]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub results: Results,

    /// Write aggregate statistics to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,

    #[command(flatten)]
    pub boards: Boards,

    /// Go on past bad records, and count them
    #[arg(long)]
    pub skip_bad: bool,

    /// Go on past bad records, and write each to FILE with its place and cause
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,

    #[command(flatten)]
    pub workers: Workers,
}

impl Dataset {
    pub fn options(&self) -> Options {
        Options {
            skip_bad: self.skip_bad || self.rejects.is_some(),
            threads: self.workers.threads,
            ..self.boards.options()
        }
    }
}

/// Reads `7` or `3-50`.
pub fn range<T: FromStr + PartialOrd>(text: &str) -> Result<RangeInclusive<T>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    match (low.parse(), high.parse()) {
        (Ok(low), Ok(high)) if low <= high => Ok(low..=high),
        _ => Err("expected a number, or a range from low to high such as 3-50"),
    }
}
