//! `candymill swaps`: labels every board of a dataset with its legal swaps, and prints a summary.
//! The summary calls a board *dead* if it has no legal swap.

use candymill_base::text::{counted, percent};
use clap::Args;

use super::Failure;
use super::console::{BOLD, eprint_line, run_throughput};
use super::files::DatasetFlags;
use super::flags::KernelFlags;
use crate::pipeline::swaps::LabelSwaps;
use crate::pipeline::{DynTask, Options, Totals};
use crate::stats::Stats;

/// Label every board with its legal swaps
#[derive(Args)]
#[command(after_help = "\
Each record gains `swaps`, with the rounds and candies of each swap's cascade (no refill), and `best`.

Examples:
  echo '[[1,2,1],[3,1,3]]' | candymill swaps
  candymill generate -n 100000 --rounds 0 | candymill swaps -o labelled.ndjson.zst
  candymill swaps moves.ndjson --hole -1")]
pub struct SwapsArgs {
    #[command(flatten)]
    pub dataset: DatasetFlags,

    #[command(flatten)]
    kernel: KernelFlags,
}

impl SwapsArgs {
    pub fn execute(self) -> Result<(), Failure> {
        let options = Options { engine: self.kernel.engine(), ..self.dataset.options()? };
        let task = LabelSwaps::new(&options)?;
        let mut totals = Totals::default();
        let stats = self.dataset.run(
            DynTask::new(task, &options),
            &options,
            None,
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

fn eprint_summary(stats: &Stats, Totals { tally, resumed, .. }: &Totals) {
    let throughput = run_throughput(stats, *resumed);
    eprint_line(&format!("{BOLD}Labelled {}{BOLD:#} {throughput}", counted(stats.boards, "board")));
    if stats.boards > 0 {
        let share =
            |boards| format!("{} ({})", counted(boards, "board"), percent(boards, stats.boards));
        eprint_line(&format!(
            "  swaps    {:.2} a board",
            tally.extras.swaps as f64 / stats.boards as f64
        ));
        eprint_line(&format!("  dead     {}", share(tally.extras.dead)));
        eprint_line(&format!(
            "  unstable {} came in with a run",
            share(stats.boards - stats.already_stable)
        ));
    }
}
