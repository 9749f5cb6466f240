//! `candymill generate`: writes a reproducible [`Corpus`] of random boards.

use std::ops::RangeInclusive;
use std::time::Instant;

use candymill_base::error::Result;
use candymill_base::text::counted;
use clap::{Args, Parser};

use super::console::{self, BOLD, ProgressUnit};
use super::files::open_outputs;
use super::flags::{OutputFlags, WorkerFlags, flag_name, parse_range};
use super::reporter::Reporter;
use crate::io::{Discovery, OutputFormat};
use crate::{Corpus, pipeline};

/// Write a reproducible corpus of full boards
#[derive(Args)]
#[command(after_help = "\
--rows, --cols, --colors and --rounds take a number, or a range such as 3-50 from which each board
picks at random. A board depends only on its id, the seed, those flags and --max-value.

Examples:
  candymill generate -n 1000000 -o boards.ndjson.zst
  candymill generate -n 500 --rounds 1-20 --answers -o tests.ndjson
  candymill generate --rows 3-50 --cols 3-50 --colors 3-8 --max-value 2000
  candymill generate --start 1000000 -n 1000000 --seed 7 -o part-1.ndjson")]
pub struct GenerateArgs {
    #[command(flatten)]
    corpus: CorpusFlags,

    #[command(flatten)]
    results: OutputFlags,

    #[command(flatten)]
    workers: WorkerFlags,
}

// The flags that decide which boards are written. `bench` parses its built-in workloads with them.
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
    #[arg(long, value_name = "R", default_value = "9", value_parser = parse_range::<u32>)]
    rows: RangeInclusive<u32>,

    /// Columns of a board
    #[arg(long, value_name = "C", default_value = "9", value_parser = parse_range::<u32>)]
    cols: RangeInclusive<u32>,

    /// Colours of a board
    #[arg(long, value_name = "K", default_value = "6", value_parser = parse_range::<u32>)]
    colors: RangeInclusive<u32>,

    /// Pick each board's K colours from 1 to V, not 1 to K
    #[arg(long, value_name = "V")]
    max_value: Option<u32>,

    /// Make boards that take exactly this many rounds
    #[arg(long, value_name = "N", value_parser = parse_range::<u32>)]
    rounds: Option<RangeInclusive<u32>>,

    /// Add `expected`, `rounds` and `crushed`
    #[arg(long)]
    answers: bool,

    /// Add a hash of the board that ignores how its colours are numbered, and left-right mirroring
    #[arg(long)]
    fingerprint: bool,
}

impl CorpusFlags {
    /// Returns the corpus that these flags describe, to be generated on this many threads.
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

impl GenerateArgs {
    pub fn execute(self) -> Result<()> {
        let Self { corpus, results, workers } = self;
        let corpus = corpus.into_corpus(workers.threads);
        let count = corpus.count;
        corpus.spec().validate().map_err(|error| error.into_error(flag_name))?;
        let [output] =
            open_outputs([(Some(&results.output), OutputFormat::Ndjson)], &Discovery::default())?;
        let bar = console::progress_bar(
            ProgressUnit::Boards,
            Some(count),
            workers.quiet || results.is_terminal(),
        );
        let reporter = Reporter::new([output, None, None], ProgressUnit::Boards, bar);
        let started = Instant::now();
        let (reporter, bytes) = pipeline::generate::write(&corpus, flag_name, reporter);
        let bytes = bytes?;
        // `generate` has no statistics or HTML page for the closure to write.
        reporter.commit(count, |_| Ok(()))?;
        if !workers.quiet {
            let throughput = console::throughput(count, bytes, started.elapsed().as_secs_f64());
            console::eprint_line(&format!(
                "{BOLD}Generated {}{BOLD:#} {throughput}",
                counted(count, "board")
            ));
        }
        Ok(())
    }
}
