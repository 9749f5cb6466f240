//! `candymill bench`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::console::{self, BOLD, Unit, megabytes};
use super::flags::{Boards, FlatBoards, Workers};
use super::paths::discover;
use crate::board::Engine;
use crate::cli::draw::table;
use crate::cli::measure::{self, BuiltIn, Stage, Workload};
use crate::dataset::Options;
use crate::dataset::pipeline::thread_count;
use crate::error::Result;
use crate::text::{compact, printable};

/// Shared between all measurements.
const TOTAL_TIME: Duration = Duration::from_secs(10);
const LONGEST_MEASUREMENT: Duration = Duration::from_millis(600);

/// Measure this machine's throughput
#[derive(Args)]
#[command(after_help = "\
Everything happens in memory. MB/s counts input text, at every stage.

Examples:
  candymill bench
  candymill bench boards.ndjson -j 8
  candymill bench --json > machine.json")]
pub struct Bench {
    /// Measure on the first 4 MiB of each of these files [default: built-in workloads]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    boards: Boards,

    #[command(flatten)]
    flat: FlatBoards,

    #[command(flatten)]
    workers: Workers,
}

#[derive(Serialize)]
struct Measured {
    version: u32,
    kernel: &'static str,
    cores: usize,
    workloads: Vec<Described>,
    results: Vec<Rate>,
}

#[derive(Serialize)]
struct Described {
    name: String,
    description: String,
    boards: usize,
    bytes: usize,
}

#[derive(Serialize)]
struct Rate {
    workload: String,
    kernel: &'static str,
    threads: usize,
    stage: &'static str,
    boards_per_second: f64,
    megabytes_per_second: f64,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        let options = self.boards.options(self.flat.cols, Options::default())?;
        let workloads: Box<dyn ExactSizeIterator<Item = Result<Workload>>> = if self
            .inputs
            .is_empty()
        {
            Box::new(BuiltIn::all().into_iter().map(BuiltIn::workload))
        } else {
            Box::new(
                discover(&self.inputs)?.into_iter().map(|input| Workload::sample(input, &options)),
            )
        };
        let (tuned, most_threads) = (Engine::default(), thread_count(self.workers.threads));
        let doubling = (0..)
            .map(|power| 1 << power)
            .take_while(|&threads| threads < most_threads)
            .chain([most_threads]);
        let setups: Vec<_> = [(Engine::Reference, 1)]
            .into_iter()
            .chain(doubling.map(|threads| (tuned, threads)))
            .collect();
        let steps = workloads.len() * setups.len();
        let time = (TOTAL_TIME / steps as u32).min(LONGEST_MEASUREMENT) / 2;

        let bar = console::progress(Unit::Steps, Some(steps as u64), self.workers.quiet);
        let mut measured = Measured {
            version: 1,
            kernel: tuned.name(),
            cores: thread_count(0),
            workloads: Vec::new(),
            results: Vec::new(),
        };
        for workload in workloads {
            let workload = workload?;
            let (boards, bytes) = (workload.boards(), workload.bytes());
            bar.set_message(printable(&workload.name));
            for &(engine, threads) in &setups {
                let rates =
                    Stage::ALL.into_iter().zip(measure::rates(&workload, engine, threads, time)?);
                measured.results.extend(rates.map(|(stage, passes)| Rate {
                    workload: workload.name.clone(),
                    kernel: engine.name(),
                    threads,
                    stage: stage.name(),
                    boards_per_second: passes * boards as f64,
                    megabytes_per_second: passes * bytes as f64 / 1e6,
                }));
                bar.inc(1);
            }
            measured.workloads.push(Described {
                name: workload.name,
                description: workload.description,
                boards,
                bytes,
            });
        }
        bar.finish_and_clear();
        console::print(&if self.json {
            serde_json::to_string(&measured).expect("all keys are strings") + "\n"
        } else {
            tabulate(&measured)
        })
    }
}

fn tabulate(measured: &Measured) -> String {
    let mut text = format!(
        "Instructions: {}. Cores: {}. Each cell is boards/s (MB/s).\n",
        measured.kernel, measured.cores
    );
    let per_workload = measured.results.chunks(measured.results.len() / measured.workloads.len());
    for (Described { name, description, .. }, results) in
        measured.workloads.iter().zip(per_workload)
    {
        let (setups, _) = results.as_chunks::<{ Stage::ALL.len() }>();
        let whole = |setup: &[Rate; 4]| setup[Stage::Pipeline as usize].boards_per_second;
        let rows = setups.iter().map(|setup| {
            let cell = |rate: &Rate| {
                format!(
                    "{} ({})",
                    compact(rate.boards_per_second),
                    megabytes(rate.megabytes_per_second * 1e6)
                )
            };
            let [parse, stabilize, write, pipeline] = setup.each_ref().map(cell);
            let gain = format!("{:.1}x", whole(setup) / whole(&setups[0]));
            [
                setup[0].kernel.into(),
                setup[0].threads.to_string(),
                parse,
                stabilize,
                write,
                pipeline,
                gain,
            ]
        });
        let header = ["kernel", "threads", "parse", "stabilize", "write", "pipeline", "gain"];
        text += &format!(
            "\n{BOLD}{}{BOLD:#}: {description}\n{}\n",
            printable(name),
            table::plain(Some(header), rows, 1..7)
        );
    }
    text
}
