//! Flags that several commands share.

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};

use super::spark::Piece;
use crate::grade::reply::Rule;
use crate::io::input::{Exclusion, MAX_RECORD_BYTES};
use crate::pipeline::Options;
use crate::pipeline::scheduler::MAX_THREADS;
use candymill_base::error::Result;
use candymill_board::{CellValues, Engine, MAX_SIDE};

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
    pub fn name_a_folder(&self) -> bool {
        let ends_in_slash = self.output.to_string_lossy().ends_with(std::path::is_separator);
        ends_in_slash || (self.output != Path::new("-") && self.output.is_dir())
    }

    /// A progress bar would get mixed up with results on the same screen.
    pub fn go_to_terminal(&self) -> bool {
        self.output == Path::new("-") && io::stdout().is_terminal()
    }
}

#[derive(Args)]
pub struct Boards {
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

#[derive(Args)]
pub struct FlatBoards {
    /// The columns of a board that is given as a flat list
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SIDE as u64))]
    pub cols: Option<usize>,
}

impl Boards {
    pub fn options(&self, cols: Option<usize>, base: Options) -> Result<Options> {
        let values =
            CellValues::checked(self.empty, self.hole).map_err(|error| error.worded(flag_name))?;
        Ok(Options { field: self.field.clone(), values, cols, naming: flag_name, ..base })
    }
}

#[derive(Args)]
pub struct Settling {
    /// Let floating candies fall before the first scan
    #[arg(long)]
    pub settle_first: bool,
}

#[derive(Args)]
pub struct Replies {
    /// Read a text or chat answer as a model's reply
    #[arg(long, value_name = "RULE", num_args = 0..=1, require_equals = true, default_missing_value = "strict")]
    extract: Option<RuleName>,

    /// Count only what follows the last TEXT in a reply, such as the end of its thinking
    #[arg(long, value_name = "TEXT", requires = "extract", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub answer_after: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    /// The default: the reply must end in one declared matrix, as in answer tags
    Strict,
    /// Its last matrix counts, wherever it stands; not safe for rewards
    Loose,
}

impl Replies {
    /// The rule that replies are read by, if they are read at all.
    pub fn rule(&self) -> Option<Rule> {
        self.extract.map(|name| match name {
            RuleName::Strict => Rule::Strict,
            RuleName::Loose => Rule::Loose,
        })
    }
}

#[derive(Args)]
pub struct RecordLimit {
    /// Treat a longer record as bad [default: 64 MiB]
    #[arg(long, value_name = "N", default_value_t = MAX_RECORD_BYTES, hide_default_value = true,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub max_record_bytes: usize,
}

#[derive(Args)]
pub struct Kernel {
    /// The fastest code for this CPU, or plain scalar code with the same output
    #[arg(long, value_enum, default_value_t = KernelName::Auto)]
    kernel: KernelName,
}

#[derive(Clone, Copy, ValueEnum)]
enum KernelName {
    Auto,
    Reference,
}

impl Kernel {
    pub fn engine(&self) -> Engine {
        match self.kernel {
            KernelName::Auto => Engine::default(),
            KernelName::Reference => Engine::Scalar,
        }
    }
}

#[derive(Args)]
pub struct Exclusions {
    /// Leave out of input folders what has this name, or this path within them; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<Exclusion>,
}

/// What every command that streams records has.
#[derive(Args)]
pub struct Stream {
    /// Files, folders, or - [default: standard input]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub results: Results,

    #[command(flatten)]
    pub exclusions: Exclusions,

    /// Put P before the name of each added field, to keep the input's own fields of those names
    #[arg(long, value_name = "P", value_parser = NonEmptyStringValueParser::new())]
    prefix: Option<String>,

    /// Let added fields replace the input's own, and drop an earlier run's other results
    #[arg(long)]
    replace_fields: bool,

    /// Go on past bad records, and count them
    #[arg(long)]
    skip_bad: bool,

    /// Go on past bad records, and write each to FILE with its place and cause
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,

    #[command(flatten)]
    limit: RecordLimit,

    #[command(flatten)]
    pub workers: Workers,

    /// For the Spark job only
    #[arg(long, hide = true, value_parser = |json: &str| serde_json::from_str::<Piece>(json))]
    pub spark_piece: Option<Piece>,
}

impl Stream {
    pub fn options(&self) -> Options {
        Options {
            prefix: self.prefix.clone().unwrap_or_default(),
            replace_fields: self.replace_fields,
            is_split: self.spark_piece.as_ref().is_some_and(|piece| piece.is_split),
            skip_bad: self.skip_bad || self.rejects.is_some(),
            max_record_bytes: self.limit.max_record_bytes,
            threads: self.workers.threads,
            naming: flag_name,
            ..Options::default()
        }
    }
}

/// What every command that streams boards has.
#[derive(Args)]
#[command(mut_arg("output", |output| output.value_name("FILE|FOLDER/").help(
    "Write to FILE, or each input to a file of its own in FOLDER/; whole or not at all. \
     .gz and .zst compress [default: standard output]"
)))]
pub struct Dataset {
    #[command(flatten)]
    pub stream: Stream,

    #[command(flatten)]
    boards: Boards,

    #[command(flatten)]
    flat: FlatBoards,

    /// Add the input's name to each record, under NAME
    #[arg(long, value_name = "NAME")]
    source_field: Option<String>,

    /// With -o FOLDER/: cut each input into N outputs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=99_999))]
    pub parts: Option<u32>,

    /// With -o FOLDER/: skip the inputs that an earlier --resume run finished
    #[arg(long)]
    pub resume: bool,

    /// With -o FOLDER/: finish the other inputs when one fails
    #[arg(long)]
    pub keep_going: bool,
}

impl Dataset {
    pub fn options(&self) -> Result<Options> {
        let base = Options { source_field: self.source_field.clone(), ..self.stream.options() };
        self.boards.options(self.flat.cols, base)
    }
}

#[derive(Args)]
pub struct StatsFile {
    /// Write aggregate statistics to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

/// Reads `7` or `3-50`.
pub fn range<T: FromStr + PartialOrd>(text: &str) -> Result<RangeInclusive<T>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    match (low.parse(), high.parse()) {
        (Ok(low), Ok(high)) if low <= high => Ok(low..=high),
        _ => Err("expected a number, or a range from low to high such as 3-50"),
    }
}
