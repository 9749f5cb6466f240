//! `candymill run`: stabilizes every board of a dataset, which is to crush candies and let the
//! others fall until no three match. It then prints a summary.

use candymill_base::text::{counted, percent, printable};
use clap::Args;

use super::Failure;
use super::console::{BOLD, eprint_line, run_throughput};
use super::files::DatasetFlags;
use super::flags::{KernelFlags, SettleFlags, StatsFlags};
use crate::pipeline::stabilize::Stabilize;
use crate::pipeline::{DynTask, Options, Totals};
use crate::stats::Stats;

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
pub struct RunArgs {
    #[command(flatten)]
    pub dataset: DatasetFlags,

    #[command(flatten)]
    stats: StatsFlags,

    #[command(flatten)]
    settling: SettleFlags,

    /// Keep the input board, and add the stable one under NAME
    #[arg(long, value_name = "NAME")]
    output_field: Option<String>,

    /// Write only the stable matrix
    #[arg(long)]
    bare: bool,

    /// Add each round's removed cells and resulting board
    #[arg(long)]
    trace: bool,

    /// Add a hash of the board that ignores how its colours are numbered, and left-right mirroring
    #[arg(long)]
    fingerprint: bool,

    #[command(flatten)]
    kernel: KernelFlags,
}

impl RunArgs {
    pub fn execute(self) -> Result<(), Failure> {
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
        let stats = self.dataset.run(
            DynTask::new(task, &options),
            &options,
            stats_path,
            &mut totals,
            &|_, _| Ok(()),
        )?;
        if !self.dataset.stream.workers.quiet {
            eprint_summary(&stats, &totals);
            self.dataset.eprint_skipped(&stats, totals.resumed);
        }
        Ok(())
    }
}

fn eprint_summary(stats: &Stats, totals: &Totals) {
    let throughput = run_throughput(stats, totals.resumed);
    eprint_line(&format!(
        "{BOLD}Stabilized {}{BOLD:#} {throughput}",
        counted(stats.boards, "board")
    ));
    if let Some(deepest) = &stats.deepest {
        let mean = stats.rounds as f64 / stats.boards as f64;
        eprint_line(&format!(
            "  rounds   {mean:.2} a board, at most {} ({}:{})",
            deepest.rounds,
            printable(&deepest.file),
            deepest.line
        ));
        eprint_line(&format!(
            "  crushed  {}, {} of all cells",
            counted(stats.crushed, "candy"),
            percent(stats.crushed, stats.cells)
        ));
    }
}
