//! `candymill run`

use clap::Args;

use super::console::{BOLD, pace_of, say};
use super::flags::{Dataset, Kernel, Settling, StatsFile};
use super::stop::Stop;
use crate::pipeline::stabilize::Stabilize;
use crate::pipeline::{Options, Totals};
use crate::stats::Stats;
use candymill_base::text::{counted, percent, printable};

/// Stabilize every board in a dataset
#[derive(Args)]
#[command(after_help = "\
Examples:
  echo '[[1,2,3],[4,4,4]]' | candymill run
  candymill run boards.ndjson -o stable.ndjson --stats stats.json
  candymill run shards/ -o stable/ --resume --rejects bad.ndjson
  candymill run hub/ -o stable/ --keep-going --exclude dataset_info.json
  candymill run levels.jsonl.gz --field grid --output-field answer
  candymill run game-logs.ndjson --empty -1 --hole -2 --cols 9")]
pub struct Run {
    #[command(flatten)]
    pub dataset: Dataset,

    #[command(flatten)]
    stats: StatsFile,

    #[command(flatten)]
    settling: Settling,

    /// Keep the input board, and add the stable one under NAME
    #[arg(long, value_name = "NAME")]
    output_field: Option<String>,

    /// Write only the stable matrix
    #[arg(long)]
    bare: bool,

    /// Add each round's removed cells and resulting board
    #[arg(long)]
    trace: bool,

    /// Add a hash of the board that ignores its colours' names and a left-right mirror
    #[arg(long)]
    fingerprint: bool,

    #[command(flatten)]
    kernel: Kernel,
}

impl Run {
    pub fn execute(self) -> Result<(), Stop> {
        let options = Options {
            output_field: self.output_field,
            bare: self.bare,
            trace: self.trace,
            fingerprint: self.fingerprint,
            settle_first: self.settling.settle_first,
            engine: self.kernel.engine(),
            ..self.dataset.options()?
        };
        let task = Stabilize::new(&options)?;
        let mut totals = Totals::default();
        let stats_path = self.stats.stats.as_deref();
        let stats = self.dataset.run(task, &options, stats_path, &mut totals, |_, _| Ok(()))?;
        if !self.dataset.stream.workers.quiet {
            summarize(&stats, &totals);
            self.dataset.say_skipped(&stats, totals.resumed);
        }
        Ok(())
    }
}

fn summarize(stats: &Stats, totals: &Totals) {
    let pace = pace_of(stats, totals.resumed);
    say(&format!("{BOLD}Stabilized {}{BOLD:#} {pace}", counted(stats.boards, "board")));
    if let Some(deepest) = &stats.deepest {
        let mean = stats.rounds as f64 / stats.boards as f64;
        say(&format!(
            "  rounds   {mean:.2} a board, at most {} ({}:{})",
            deepest.rounds,
            printable(&deepest.file),
            deepest.line
        ));
        say(&format!(
            "  crushed  {}, {} of all cells",
            counted(stats.crushed, "candy"),
            percent(stats.crushed, stats.cells)
        ));
    }
}
