//! `candymill bench`: measures this machine's throughput, and prints it as tables or as JSON.
//!
//! Each *workload*, a sample of records, is timed with several *setups*. A setup is an engine
//! (scalar or SIMD, called `kernel` in the output) and a number of threads. This file chooses the
//! setups and formats the results, and [`measure`] does the timing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use candymill_base::error::Result;
use candymill_base::text::{compact, printable};
use candymill_board::Engine;
use clap::Args;
use serde::Serialize;

use super::console::{self, BOLD, ProgressUnit, megabytes};
use super::files::discover_inputs;
use super::flags::{BoardFlags, ExcludeFlags, FlatBoardFlags, WorkerFlags};
use super::measure::{self, BOTS, BuiltInWorkload, FilesRate, Stage, Workload, on_threads};
use crate::io::Codec;
use crate::pipeline::Options;
use crate::pipeline::scheduler::thread_count;
use crate::render::text_table;

/// The time that is shared out between the stages of all workloads. The other measurements take
/// about as long again.
const TOTAL_TIME: Duration = Duration::from_secs(4);
/// The most time that one workload gets with one setup.
const MAX_MEASUREMENT_TIME: Duration = Duration::from_millis(600);

/// Measure this machine's throughput
#[derive(Args)]
#[command(after_help = "\
It times `run` from file to file, compared with copying the file, and then its stages in memory.
MB/s counts input text, at every stage.

Examples:
  candymill bench
  candymill bench boards.ndjson -j 8
  candymill bench --json --dir /scratch > machine.json")]
pub struct BenchArgs {
    /// Measure on the first 4 MiB of each of these files [default: built-in workloads]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    exclusions: ExcludeFlags,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    /// Where to write the timed files, up to about 170 MB in all [default: the temporary folder;
    /// with --json, files are not timed]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,

    #[command(flatten)]
    boards: BoardFlags,

    #[command(flatten)]
    flat: FlatBoardFlags,

    #[command(flatten)]
    workers: WorkerFlags,
}

impl BenchArgs {
    pub fn execute(self) -> Result<()> {
        // The results are discarded, so it does no harm if they replace a record's own fields.
        let base = Options { replace_fields: true, ..Options::default() };
        let options = self.boards.options(self.flat.cols, base)?;
        let workloads: Box<dyn ExactSizeIterator<Item = Result<Workload>>> =
            if self.inputs.is_empty() {
                Box::new(BuiltInWorkload::all().into_iter().map(BuiltInWorkload::workload))
            } else {
                let inputs = discover_inputs(&self.inputs, &self.exclusions.exclude)?.inputs;
                Box::new(inputs.into_iter().map(|input| Workload::sample(input, &options)))
            };
        let simd = Engine::default();
        let max_threads = thread_count(self.workers.threads);
        // The scalar reference runs on one thread, and SIMD on 1, 2, 4 and so on up to all threads.
        let doubling = (0..).map(|power| 1 << power).take_while(|&threads| threads < max_threads);
        let mut setups = vec![(Engine::Scalar, 1)];
        setups.extend(doubling.chain([max_threads]).map(|threads| (simd, threads)));
        let steps = workloads.len() * setups.len();
        // The time is halved because `measure::stage_rates` takes twice what it is given.
        let time = (TOTAL_TIME / steps as u32).min(MAX_MEASUREMENT_TIME) / 2;

        let bar =
            console::progress_bar(ProgressUnit::Steps, Some(steps as u64), self.workers.quiet);
        let mut measured = BenchResults {
            version: 1,
            kernel: simd.name(),
            cores: thread_count(0),
            workloads: Vec::new(),
            results: Vec::new(),
            swaps: Vec::new(),
            games: Vec::new(),
            files: Vec::new(),
        };
        let folder = self.dir.clone().unwrap_or_else(std::env::temp_dir);
        let mut should_time_files = self.dir.is_some() || !self.json;
        for workload in workloads {
            let workload = workload?;
            let boards = workload.boards();
            let bytes = workload.bytes();
            bar.set_message(printable(&workload.name));
            for &setup in &setups {
                measure_in_memory(&workload, setup, time, &mut measured)?;
                bar.inc(1);
            }
            if should_time_files {
                // The last rate is that of the whole pipeline on all threads. It sizes the file so
                // that a run takes about `time`.
                let rate = measured.results.last().map_or(0.0, |rate| rate.boards_per_second);
                let passes = rate * time.as_secs_f64() / boards as f64;
                let mut runs = vec![(Codec::Plain, passes)];
                // Compression takes several times as long, and only the first workload gets it.
                if measured.workloads.is_empty() {
                    runs.extend([Codec::Zstd, Codec::Gzip].map(|codec| (codec, passes / 4.0)));
                }
                let timed = runs.into_iter().try_for_each(|(codec, passes)| {
                    measure::files_rate(&workload, codec, max_threads, passes, &folder)
                        .map(|rate| measured.files.push(rate))
                });
                match timed {
                    Ok(()) => {}
                    // Only a folder that the user chose has to be writable.
                    Err(error) if self.dir.is_some() => return Err(error),
                    Err(error) => {
                        let advice = "to time files, name another folder with --dir";
                        bar.suspend(|| console::eprint_warning(&format!("{error}; {advice}")));
                        should_time_files = false;
                    }
                }
            }
            let Workload { name, description, .. } = workload;
            measured.workloads.push(WorkloadInfo { name, description, boards, bytes });
        }
        if self.inputs.is_empty() {
            bar.set_message("play");
            measured.games = measure_games(&setups, time)?;
        }
        bar.finish_and_clear();
        console::print(&if self.json {
            serde_json::to_string(&measured).expect("all keys are strings") + "\n"
        } else {
            format_results(&measured, &folder)
        })
    }
}

/// Times the stages of `run` and the search for swaps on one workload, and adds the rates to
/// `measured`.
fn measure_in_memory(
    workload: &Workload,
    (engine, threads): (Engine, usize),
    time: Duration,
    measured: &mut BenchResults,
) -> Result<()> {
    let kernel = engine.name();
    let rates = Stage::ALL.into_iter().zip(measure::stage_rates(workload, engine, threads, time)?);
    measured.results.extend(rates.map(|(stage, passes)| StageRate {
        workload: workload.name.clone(),
        kernel,
        threads,
        stage: stage.name(),
        boards_per_second: passes * workload.boards() as f64,
        megabytes_per_second: passes * workload.bytes() as f64 / 1e6,
    }));
    let swaps =
        || Ok(measure::swaps_step(workload, engine).map(|step| measure::step_rate(step, time / 2)));
    if let Some(boards_per_second) = on_threads(threads, swaps)?.into_iter().sum() {
        let workload = workload.name.clone();
        measured.swaps.push(SwapsRate { workload, kernel, threads, boards_per_second });
    }
    Ok(())
}

fn measure_games(setups: &[(Engine, usize)], time: Duration) -> Result<Vec<GamesRate>> {
    let mut rates = Vec::new();
    for bot in BOTS {
        for &(engine, threads) in setups {
            let by_thread = on_threads(threads, || {
                Ok(measure::step_rate(measure::games_step(bot, engine)?, time))
            })?;
            let moves_per_second = by_thread.into_iter().sum();
            rates.push(GamesRate {
                bot: bot.name(),
                kernel: engine.name(),
                threads,
                moves_per_second,
            });
        }
    }
    Ok(rates)
}

/// Everything that `bench` measured. Its JSON form is the output of `--json`.
#[derive(Serialize)]
struct BenchResults {
    /// The version of this JSON format.
    version: u32,
    /// The name of the fastest engine on this CPU.
    kernel: &'static str,
    cores: usize,
    workloads: Vec<WorkloadInfo>,
    /// The rates of the stages, ordered by workload, then by setup, and then by stage.
    results: Vec<StageRate>,
    swaps: Vec<SwapsRate>,
    games: Vec<GamesRate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<FilesRate>,
}

#[derive(Serialize)]
struct WorkloadInfo {
    name: String,
    description: String,
    boards: usize,
    bytes: usize,
}

/// The speed of one stage of `run` on one workload, in memory.
#[derive(Serialize)]
struct StageRate {
    workload: String,
    kernel: &'static str,
    threads: usize,
    stage: &'static str,
    boards_per_second: f64,
    megabytes_per_second: f64,
}

#[derive(Serialize)]
struct SwapsRate {
    workload: String,
    kernel: &'static str,
    threads: usize,
    boards_per_second: f64,
}

#[derive(Serialize)]
struct GamesRate {
    bot: &'static str,
    kernel: &'static str,
    threads: usize,
    moves_per_second: f64,
}

/// Formats the results as tables for a terminal. `folder` is where the temporary files were.
fn format_results(measured: &BenchResults, folder: &Path) -> String {
    let mut text = format!("Instructions: {}. Cores: {}.\n", measured.kernel, measured.cores);
    text += &files_table(&measured.files, folder);
    text += "\nIn memory, as boards/s (MB/s). The first three stages take one board at a time.\n";
    let per_workload = measured.results.chunks(measured.results.len() / measured.workloads.len());
    for (workload, results) in measured.workloads.iter().zip(per_workload) {
        let (setups, _) = results.as_chunks::<{ Stage::ALL.len() }>();
        let pipeline_rate =
            |setup: &[StageRate; 4]| setup[Stage::Pipeline as usize].boards_per_second;
        let rows = setups.iter().map(|setup| {
            let cell = |rate: &StageRate| {
                let megabytes = megabytes(rate.megabytes_per_second * 1e6);
                format!("{} ({megabytes})", compact(rate.boards_per_second))
            };
            let [parse, stabilize, write, pipeline] = setup.each_ref().map(cell);
            // The first setup is the scalar one.
            let gain = format!("{:.1}x", pipeline_rate(setup) / pipeline_rate(&setups[0]));
            let StageRate { kernel, threads, .. } = setup[0];
            [kernel.into(), threads.to_string(), parse, stabilize, write, pipeline, gain]
        });
        let [parse, stabilize, write, pipeline] = Stage::ALL.map(Stage::name);
        let header = ["kernel", "threads", parse, stabilize, write, pipeline, "gain"];
        let table = text_table(Some(&header), rows, 1..7);
        text += &section(&printable(&workload.name), &workload.description, &table);
    }
    let swaps = measured
        .swaps
        .iter()
        .map(|rate| (&*rate.workload, rate.kernel, rate.threads, rate.boards_per_second));
    text += &rate_table("swaps", "boards with sides up to 16", ["workload", "boards/s"], swaps);
    let games = measured
        .games
        .iter()
        .map(|rate| (rate.bot, rate.kernel, rate.threads, rate.moves_per_second));
    text + &rate_table("play", "9x9, 6 colours, 30 moves", ["bot", "moves/s"], games)
}

fn files_table(rates: &[FilesRate], folder: &Path) -> String {
    if rates.is_empty() {
        return String::new();
    }
    let rows = rates.iter().map(|rate| {
        let compression = rate.compression.map(|name| format!(", {name} to {name}"));
        [
            printable(&rate.workload) + &compression.unwrap_or_default(),
            rate.threads.to_string(),
            compact(rate.boards_per_second),
            megabytes(rate.megabytes_per_second * 1e6),
            megabytes(rate.copy_megabytes_per_second * 1e6),
            format!("{:.2}x", rate.copy_megabytes_per_second / rate.megabytes_per_second),
        ]
    });
    let header = ["workload", "threads", "boards/s", "MB/s", "copy's MB/s", "time / copy"];
    let description = format!("from file to file, in {}", printable(&folder.display().to_string()));
    section("run", &description, &text_table(Some(&header), rows, 1..6))
}

/// Formats rows that each have a name, a kernel, a number of threads and a rate. A row's gain is
/// its rate over that of the last scalar row before it.
fn rate_table<'a>(
    title: &str,
    description: &str,
    [name, unit]: [&str; 2],
    rates: impl ExactSizeIterator<Item = (&'a str, &'a str, usize, f64)>,
) -> String {
    if rates.len() == 0 {
        return String::new();
    }
    let mut scalar_rate = 1.0;
    let rows = rates.map(|(name, kernel, threads, rate)| {
        if kernel == Engine::Scalar.name() {
            scalar_rate = rate;
        }
        let gain = format!("{:.1}x", rate / scalar_rate);
        [printable(name), kernel.into(), threads.to_string(), compact(rate), gain]
    });
    let table = text_table(Some(&[name, "kernel", "threads", unit, "gain"]), rows, 2..5);
    section(title, description, &table)
}

fn section(title: &str, description: &str, table: &str) -> String {
    format!("\n{BOLD}{title}{BOLD:#}: {description}\n{table}\n")
}
