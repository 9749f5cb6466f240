//! `candymill generate`

use std::ops::RangeInclusive;
use std::time::Instant;

use clap::{Args, Parser};

use super::console::{self, BOLD, Unit};
use super::flags::{Results, Workers, flag_name, range};
use super::paths;
use super::report::Report;
use crate::Corpus;
use crate::io::OutputFormat;
use crate::io::input::Found;
use crate::pipeline;
use candymill_base::error::Result;
use candymill_base::text::counted;

/// Write a reproducible corpus of full boards
#[derive(Args)]
#[command(after_help = "\
R, C, K and --rounds take a number, or a range such as 3-50 that is drawn from for each board.
A board depends only on its id, the seed and the shape flags.

Examples:
  candymill generate -n 1000000 -o boards.ndjson.zst
  candymill generate -n 500 --rounds 1-20 --answers -o tests.ndjson
  candymill generate --rows 3-50 --cols 3-50 --colors 3-8 --max-value 2000
  candymill generate --start 1000000 -n 1000000 --seed 7 -o part-1.ndjson")]
pub struct Generate {
    #[command(flatten)]
    corpus: CorpusFlags,

    #[command(flatten)]
    results: Results,

    #[command(flatten)]
    workers: Workers,
}

// The flags that decide which lines are written.
#[derive(Parser)]
pub struct CorpusFlags {
    /// How many boards
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000)]
    count: u64,

    /// The first board's id, to split a corpus between machines
    #[arg(long, value_name = "N", default_value_t = 0)]
    start: u64,

    /// Another seed gives another corpus
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Rows of a board
    #[arg(long, value_name = "R", default_value = "9", value_parser = range::<u32>)]
    rows: RangeInclusive<u32>,

    /// Columns of a board
    #[arg(long, value_name = "C", default_value = "9", value_parser = range::<u32>)]
    cols: RangeInclusive<u32>,

    /// Colours of a board
    #[arg(long, value_name = "K", default_value = "6", value_parser = range::<u32>)]
    colors: RangeInclusive<u32>,

    /// Draw each board's K colours from 1 to V, not 1 to K
    #[arg(long, value_name = "V")]
    max_value: Option<u32>,

    /// Make boards that take exactly this many rounds
    #[arg(long, value_name = "R", value_parser = range::<u32>)]
    rounds: Option<RangeInclusive<u32>>,

    /// Add `expected`, `rounds` and `crushed`
    #[arg(long)]
    answers: bool,

    /// Add a hash of the board that ignores its colours' names and a left-right mirror
    #[arg(long)]
    fingerprint: bool,
}

impl CorpusFlags {
    pub fn into_corpus(self, threads: usize) -> Corpus {
        Corpus {
            count: self.count,
            start: self.start,
            seed: self.seed,
            rows: self.rows,
            cols: self.cols,
            colors: self.colors,
            max_value: self.max_value,
            rounds: self.rounds,
            answers: self.answers,
            fingerprint: self.fingerprint,
            threads,
        }
    }
}

impl Generate {
    pub fn execute(self) -> Result<()> {
        let Self { corpus, results, workers } = self;
        let corpus = corpus.into_corpus(workers.threads);
        let count = corpus.count;
        corpus.spec().validate().map_err(|error| error.worded(flag_name))?;
        let [output] =
            paths::open([(Some(&results.output), OutputFormat::Ndjson)], &Found::default())?;
        let bar =
            console::progress(Unit::Boards, Some(count), workers.quiet || results.go_to_terminal());
        let report = Report::new([output, None, None], Unit::Boards, bar);
        let started = Instant::now();
        let (report, bytes) = pipeline::generate::write(&corpus, flag_name, report);
        let bytes = bytes?;
        report.commit(count, |_| Ok(()))?;
        if !workers.quiet {
            let pace = console::pace(count, bytes, started.elapsed().as_secs_f64());
            console::say(&format!("{BOLD}Generated {}{BOLD:#} {pace}", counted(count, "board")));
        }
        Ok(())
    }
}
