//! `candymill bench`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console::{self, Unit};
use super::flags::{Boards, Exclusions, FlatBoards, Workers};
use super::measure::games::{self, BOTS};
use super::measure::report::{Described, GamesRate, Measured, Rate, SwapsRate, tabulate};
use super::measure::{self, BuiltIn, Stage, Workload, files, on_threads};
use super::paths::discover;
use crate::pipeline::Options;
use crate::pipeline::scheduler::thread_count;
use candymill_base::error::Result;
use candymill_base::text::printable;
use candymill_board::Engine;

/// Shared between the workloads' stages. All else takes about as long again.
const TOTAL_TIME: Duration = Duration::from_secs(4);
const LONGEST_MEASUREMENT: Duration = Duration::from_millis(600);

/// Measure this machine's throughput
#[derive(Args)]
#[command(after_help = "\
It times `run` from file to file beside a copy, and then its stages in memory.
MB/s counts input text, at every stage.

Examples:
  candymill bench
  candymill bench boards.ndjson -j 8
  candymill bench --json --dir /scratch > machine.json")]
pub struct Bench {
    /// Measure on the first 4 MiB of each of these files [default: built-in workloads]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    exclusions: Exclusions,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    /// Where to time files, of up to about 170 MB in all [default: the temporary folder; with --json, nowhere]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,

    #[command(flatten)]
    boards: Boards,

    #[command(flatten)]
    flat: FlatBoards,

    #[command(flatten)]
    workers: Workers,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        // No result is kept, so none can cost a record one of its own fields.
        let base = Options { replace_fields: true, ..Options::default() };
        let options = self.boards.options(self.flat.cols, base)?;
        let workloads: Box<dyn ExactSizeIterator<Item = Result<Workload>>> =
            if self.inputs.is_empty() {
                Box::new(BuiltIn::all().into_iter().map(BuiltIn::workload))
            } else {
                let inputs = discover(&self.inputs, &self.exclusions.exclude)?.inputs;
                Box::new(inputs.into_iter().map(|input| Workload::sample(input, &options)))
            };
        let tuned = Engine::default();
        let most_threads = thread_count(self.workers.threads);
        let doubling = (0..).map(|power| 1 << power).take_while(|&threads| threads < most_threads);
        let mut setups = vec![(Engine::Scalar, 1)];
        setups.extend(doubling.chain([most_threads]).map(|threads| (tuned, threads)));
        let steps = workloads.len() * setups.len();
        let time = (TOTAL_TIME / steps as u32).min(LONGEST_MEASUREMENT) / 2;

        let bar = console::progress(Unit::Steps, Some(steps as u64), self.workers.quiet);
        let mut measured = Measured {
            version: 1,
            kernel: tuned.name(),
            cores: thread_count(0),
            workloads: Vec::new(),
            results: Vec::new(),
            swaps: Vec::new(),
            games: Vec::new(),
            files: Vec::new(),
        };
        let folder = self.dir.clone().unwrap_or_else(std::env::temp_dir);
        let mut times_files = self.dir.is_some() || !self.json;
        for workload in workloads {
            let workload = workload?;
            let boards = workload.boards();
            let bytes = workload.bytes();
            bar.set_message(printable(&workload.name));
            for &setup in &setups {
                measure_in_memory(&workload, setup, time, &mut measured)?;
                bar.inc(1);
            }
            if times_files {
                // The last rate is that of the whole pipeline on all threads.
                let rate = measured.results.last().map_or(0.0, |rate| rate.boards_per_second);
                let passes = rate * time.as_secs_f64() / boards as f64;
                match files::rate(&workload, most_threads, passes, &folder) {
                    Ok(rate) => measured.files.push(rate),
                    Err(error) if self.dir.is_some() => return Err(error),
                    Err(error) => {
                        let advice = "to time files, name another folder with --dir";
                        bar.suspend(|| console::say_warning(&format!("{error}; {advice}")));
                        times_files = false;
                    }
                }
            }
            let Workload { name, description, .. } = workload;
            measured.workloads.push(Described { name, description, boards, bytes });
        }
        if self.inputs.is_empty() {
            bar.set_message("play");
            measured.games = measure_games(&setups, time)?;
        }
        bar.finish_and_clear();
        console::print(&if self.json {
            serde_json::to_string(&measured).expect("all keys are strings") + "\n"
        } else {
            tabulate(&measured, &folder)
        })
    }
}

fn measure_in_memory(
    workload: &Workload,
    (engine, threads): (Engine, usize),
    time: Duration,
    measured: &mut Measured,
) -> Result<()> {
    let kernel = engine.name();
    let rates = Stage::ALL.into_iter().zip(measure::rates(workload, engine, threads, time)?);
    measured.results.extend(rates.map(|(stage, passes)| Rate {
        workload: workload.name.clone(),
        kernel,
        threads,
        stage: stage.name(),
        boards_per_second: passes * workload.boards() as f64,
        megabytes_per_second: passes * workload.bytes() as f64 / 1e6,
    }));
    let swaps = || Ok(games::swaps_step(workload, engine).map(|step| games::rate(step, time / 2)));
    if let Some(boards_per_second) = on_threads(threads, swaps)?.into_iter().sum() {
        let workload = workload.name.clone();
        measured.swaps.push(SwapsRate { workload, kernel, threads, boards_per_second });
    }
    Ok(())
}

fn measure_games(setups: &[(Engine, usize)], time: Duration) -> Result<Vec<GamesRate>> {
    let mut rates = Vec::new();
    for (name, bot) in BOTS {
        for &(engine, threads) in setups {
            let by_thread =
                on_threads(threads, || Ok(games::rate(games::games_step(bot, engine)?, time)))?;
            let moves_per_second = by_thread.into_iter().sum();
            rates.push(GamesRate { bot: name, kernel: engine.name(), threads, moves_per_second });
        }
    }
    Ok(rates)
}
