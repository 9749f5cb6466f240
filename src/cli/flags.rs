//! The groups of flags that several commands share, and their conversion to the library's options.
//!
//! A command includes a group with `#[command(flatten)]`. The two largest groups, which describe a
//! whole run from inputs to outputs, are in [`files`](super::files).

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use candymill_base::error::Result;
use candymill_board::{CellValues, Engine, MAX_SIDE};
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};

use crate::grade::reply::Rule;
use crate::io::{Exclusion, MAX_RECORD_BYTES};
use crate::pipeline::Options;
use crate::pipeline::scheduler::MAX_THREADS;

/// Returns the flag for one of the library's settings, for use in messages: `max_value` becomes
/// `--max-value`.
pub fn flag_name(setting: &str) -> String {
    format!("--{}", setting.replace('_', "-"))
}

#[derive(Args)]
pub struct WorkerFlags {
    /// Worker threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0, hide_default_value = true,
          value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_THREADS as u64))]
    pub threads: usize,

    /// Show no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write to FILE, which appears whole or not at all; .gz and .zst compress [default: standard
    /// output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,
}

impl OutputFlags {
    /// Whether `-o` names a folder: it ends in a path separator, or such a folder exists.
    pub fn is_folder(&self) -> bool {
        let ends_in_slash = self.output.to_string_lossy().ends_with(std::path::is_separator);
        ends_in_slash || crate::io::is_folder(&self.output)
    }

    /// Whether the results go to a terminal, where a progress bar would get mixed up with them.
    pub fn is_terminal(&self) -> bool {
        self.output == Path::new("-") && io::stdout().is_terminal()
    }
}

#[derive(Args)]
pub struct BoardFlags {
    /// The key that holds the board, or a path such as doc.board
    #[arg(long, value_name = "NAME", default_value = "board")]
    field: String,

    /// The value of an empty cell: 0 or negative. With -1, 0 is a colour
    #[arg(long, value_name = "V", default_value_t = 0, allow_negative_numbers = true)]
    empty: i32,

    /// The value of a cell that is not part of the board: 0 or negative
    #[arg(long, value_name = "V", allow_negative_numbers = true)]
    hole: Option<i32>,
}

impl BoardFlags {
    /// Returns `base` with these flags applied. `cols` is the width of boards that come as one flat
    /// list of cells. Fails if `--empty` or `--hole` has an invalid value.
    pub fn options(&self, cols: Option<usize>, base: Options) -> Result<Options> {
        let values = CellValues::checked(self.empty, self.hole)
            .map_err(|error| error.into_error(flag_name))?;
        Ok(Options { field: self.field.clone(), values, cols, naming: flag_name, ..base })
    }
}

#[derive(Args)]
pub struct FlatBoardFlags {
    /// The columns of a board that is given as a flat list
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SIDE as u64))]
    pub cols: Option<usize>,
}

#[derive(Args)]
pub struct SettleFlags {
    /// Let floating candies fall before the first scan
    #[arg(long)]
    pub settle_first: bool,
}

#[derive(Args)]
pub struct ReplyFlags {
    /// Read a text or chat answer as a model's reply
    #[arg(long, value_name = "RULE", num_args = 0..=1, require_equals = true, default_missing_value = "strict")]
    extract: Option<RuleArg>,

    /// Count only what follows the last TEXT in a reply, such as the end of its thinking
    #[arg(long, value_name = "TEXT", requires = "extract", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub answer_after: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleArg {
    /// The default: the reply must end in one declared matrix, as in answer tags
    Strict,
    /// The reply's last matrix counts, wherever it stands; not safe for rewards
    Loose,
}

impl ReplyFlags {
    /// Returns the rule for finding the answer in a reply, or `None` without `--extract`.
    pub fn rule(&self) -> Option<Rule> {
        self.extract.map(|name| match name {
            RuleArg::Strict => Rule::Strict,
            RuleArg::Loose => Rule::Loose,
        })
    }
}

#[derive(Args)]
pub struct RecordLimitFlags {
    /// Treat a longer record as bad [default: 64 MiB]
    #[arg(long, value_name = "N", default_value_t = MAX_RECORD_BYTES, hide_default_value = true,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub max_record_bytes: usize,
}

#[derive(Args)]
pub struct KernelFlags {
    /// The fastest code for this CPU, or plain scalar code with the same output
    #[arg(long, value_enum, default_value_t = KernelArg::Auto)]
    kernel: KernelArg,
}

#[derive(Clone, Copy, ValueEnum)]
enum KernelArg {
    Auto,
    Reference,
}

impl KernelFlags {
    pub fn engine(&self) -> Engine {
        match self.kernel {
            KernelArg::Auto => Engine::default(),
            KernelArg::Reference => Engine::Scalar,
        }
    }
}

#[derive(Args)]
pub struct ExcludeFlags {
    /// In input folders, skip any file or folder whose name or relative path matches GLOB; may be
    /// repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<Exclusion>,
}

#[derive(Args)]
pub struct StatsFlags {
    /// Write aggregate statistics to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

/// Parses a number such as `7`, or a range such as `3-50`, into an inclusive range.
pub fn parse_range<T: FromStr + PartialOrd>(text: &str) -> Result<RangeInclusive<T>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    match (low.parse(), high.parse()) {
        (Ok(low), Ok(high)) if low <= high => Ok(low..=high),
        _ => Err("expected a number, or a range from low to high such as 3-50"),
    }
}
