//! `candymill generate`: writes a reproducible [`Corpus`] of random boards.

use std::ops::RangeInclusive;
use std::time::Instant;

use candymill_base::error::{Error, Result};
use candymill_base::text::counted;
use clap::{Args, Parser};

use super::console::{self, BOLD, ProgressUnit};
use super::files::open_outputs;
use super::flags::{OutputFlags, StatsFlags, WorkerFlags, flag_name, parse_range};
use super::reporter::Reporter;
use crate::Corpus;
use crate::io::{Discovery, OutputFormat};
use crate::pipeline::generate::Generate;
use crate::pipeline::records::add_run_info;
use crate::pipeline::{Options, Sink, Totals};
use crate::shards::CorpusParts;

/// Write a reproducible corpus of full boards
#[derive(Args)]
#[command(after_help = "\
--rows, --cols, --colors and --rounds take a number, or a range such as 3-50 from which each board
picks at random. A board depends only on its id, the seed, those flags and --max-value.

Examples:
  candymill generate -n 1000000 -o boards.ndjson.zst
  candymill generate -n 100000000 -o corpus/ --parts 16 --format ndjson.zst --stats stats.json
  candymill generate -n 500 --rounds 1-20 --answers -o tests.ndjson
  candymill generate --rows 3-50 --cols 3-50 --colors 3-8 --max-value 2000
  candymill generate --start 1000000 -n 1000000 --seed 7 -o part-1.ndjson")]
#[command(mut_arg("output", |output| output.value_name("FILE|FOLDER/").help(
    "Write to FILE, or in parts to FOLDER/. The files appear whole or not at all; .gz and .zst \
     compress, and .parquet is Parquet [default: standard output]"
)))]
pub struct GenerateArgs {
    #[command(flatten)]
    corpus: CorpusFlags,

    #[command(flatten)]
    results: OutputFlags,

    /// With -o FOLDER/: write N files, in parallel [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=99_999))]
    parts: Option<u32>,

    /// With -o FOLDER/: the extension of the files [default: ndjson]
    #[arg(long, value_parser = ["ndjson", "ndjson.gz", "ndjson.zst", "parquet"])]
    format: Option<String>,

    #[command(flatten)]
    stats: StatsFlags,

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
        let Self { corpus, results, parts, format, stats, workers } = self;
        let corpus = corpus.into_corpus(workers.threads);
        corpus.spec().validate().map_err(|error| error.into_error(flag_name))?;
        let stats_path = stats.stats.as_deref();
        let folder = if results.is_folder() {
            let extension = format.as_deref().unwrap_or("ndjson");
            let parts = parts.unwrap_or(1);
            Some(CorpusParts::new(&corpus, &results.output, extension, parts, stats_path)?)
        } else if parts.is_some() || format.is_some() {
            let advice = "--parts and --format need a folder of outputs: add -o FOLDER/";
            return Err(Error::Request(advice.into()));
        } else {
            None
        };
        let file = folder.is_none().then_some(&*results.output);
        let [rejects, stats_file] = [None, stats_path].map(|path| (path, OutputFormat::Ndjson));
        let paths = [(file, OutputFormat::NdjsonOrParquet), rejects, stats_file];
        let outputs = open_outputs(paths, &Discovery::default())?;
        let names = Vec::from_iter(outputs[0].as_ref().map(|output| output.name.clone()));
        let is_hidden = workers.quiet || results.is_terminal();
        let bar = console::progress_bar(ProgressUnit::Boards, Some(corpus.count), is_hidden);
        let mut reporter = Reporter::new(outputs, ProgressUnit::Boards, bar);

        let started = Instant::now();
        let codec = folder.as_ref().map_or(reporter.codec(), CorpusParts::codec);
        let work =
            Generate { corpus, codec, naming: flag_name, counts_boards: stats_path.is_some() };
        let mut totals = Totals::default();
        let stats = if let Some(folder) = &folder {
            folder.write(&work, &mut reporter, &mut totals)?;
            folder.stats(&totals)
        } else {
            (reporter, totals) = work.write(reporter)?;
            totals.tally.to_stats(&names)
        };
        let options = Options { threads: workers.threads, ..Options::default() };
        let stats = add_run_info(stats, &totals, &options, started)?;
        let Totals { records: count, text_bytes, .. } = totals;
        reporter.commit(count, |out| stats.write(out))?;
        if !workers.quiet {
            let throughput =
                console::throughput(count, text_bytes, started.elapsed().as_secs_f64());
            console::eprint_line(&format!(
                "{BOLD}Generated {}{BOLD:#} {throughput}",
                counted(count, "board")
            ));
        }
        Ok(())
    }
}
