//! What `bench` found, as JSON and as tables.

use std::path::Path;

use serde::Serialize;

use super::stages::Stage;
use crate::cli::console::{BOLD, megabytes};
use crate::render::table;
use candymill_base::text::{compact, printable};

#[derive(Serialize)]
pub struct Measured {
    pub version: u32,
    pub kernel: &'static str,
    pub cores: usize,
    pub workloads: Vec<Described>,
    pub results: Vec<Rate>,
    pub swaps: Vec<SwapsRate>,
    pub games: Vec<GamesRate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FilesRate>,
}

#[derive(Serialize)]
pub struct FilesRate {
    pub workload: String,
    pub threads: usize,
    pub boards_per_second: f64,
    pub megabytes_per_second: f64,
    pub copy_megabytes_per_second: f64,
}

#[derive(Serialize)]
pub struct Described {
    pub name: String,
    pub description: String,
    pub boards: usize,
    pub bytes: usize,
}

#[derive(Serialize)]
pub struct Rate {
    pub workload: String,
    pub kernel: &'static str,
    pub threads: usize,
    pub stage: &'static str,
    pub boards_per_second: f64,
    pub megabytes_per_second: f64,
}

#[derive(Serialize)]
pub struct SwapsRate {
    pub workload: String,
    pub kernel: &'static str,
    pub threads: usize,
    pub boards_per_second: f64,
}

#[derive(Serialize)]
pub struct GamesRate {
    pub bot: &'static str,
    pub kernel: &'static str,
    pub threads: usize,
    pub moves_per_second: f64,
}

/// `folder` is where the files were.
pub fn tabulate(measured: &Measured, folder: &Path) -> String {
    let mut text = format!("Instructions: {}. Cores: {}.\n", measured.kernel, measured.cores);
    text += &files_table(&measured.files, folder);
    text += "\nIn memory, as boards/s (MB/s). The first three stages take one board at a time.\n";
    let per_workload = measured.results.chunks(measured.results.len() / measured.workloads.len());
    for (workload, results) in measured.workloads.iter().zip(per_workload) {
        let (setups, _) = results.as_chunks::<{ Stage::ALL.len() }>();
        let whole = |setup: &[Rate; 4]| setup[Stage::Pipeline as usize].boards_per_second;
        let rows = setups.iter().map(|setup| {
            let cell = |rate: &Rate| {
                let megabytes = megabytes(rate.megabytes_per_second * 1e6);
                format!("{} ({megabytes})", compact(rate.boards_per_second))
            };
            let [parse, stabilize, write, pipeline] = setup.each_ref().map(cell);
            let gain = format!("{:.1}x", whole(setup) / whole(&setups[0]));
            let Rate { kernel, threads, .. } = setup[0];
            [kernel.into(), threads.to_string(), parse, stabilize, write, pipeline, gain]
        });
        let header = ["kernel", "threads", "parse", "stabilize", "write", "pipeline", "gain"];
        let table = table::plain(Some(header), rows, 1..7);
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
        [
            printable(&rate.workload),
            rate.threads.to_string(),
            compact(rate.boards_per_second),
            megabytes(rate.megabytes_per_second * 1e6),
            megabytes(rate.copy_megabytes_per_second * 1e6),
            format!("{:.2}x", rate.copy_megabytes_per_second / rate.megabytes_per_second),
        ]
    });
    let header = ["workload", "threads", "boards/s", "MB/s", "copy's MB/s", "time / copy"];
    let description = format!("from file to file, in {}", printable(&folder.display().to_string()));
    section("run", &description, &table::plain(Some(header), rows, 1..6))
}

/// Each row is a name, a kernel, threads and a rate. The gain is over the reference before it.
fn rate_table<'a>(
    title: &str,
    description: &str,
    [name, unit]: [&str; 2],
    rates: impl ExactSizeIterator<Item = (&'a str, &'a str, usize, f64)>,
) -> String {
    if rates.len() == 0 {
        return String::new();
    }
    let mut reference = 1.0;
    let rows = rates.map(|(name, kernel, threads, rate)| {
        if kernel == "reference" {
            reference = rate;
        }
        let gain = format!("{:.1}x", rate / reference);
        [printable(name), kernel.into(), threads.to_string(), compact(rate), gain]
    });
    let table = table::plain(Some([name, "kernel", "threads", unit, "gain"]), rows, 2..5);
    section(title, description, &table)
}

fn section(title: &str, description: &str, table: &str) -> String {
    format!("\n{BOLD}{title}{BOLD:#}: {description}\n{table}\n")
}
