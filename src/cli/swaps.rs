//! `candymill swaps`

use clap::Args;

use super::console::{BOLD, pace_of, say};
use super::flags::{Dataset, Kernel};
use super::stop::Stop;
use crate::pipeline::swaps::LabelSwaps;
use crate::pipeline::{Options, Totals};
use crate::stats::Stats;
use candymill_base::text::{counted, percent};

/// Label every board with its legal swaps
#[derive(Args)]
#[command(after_help = "\
Each record gains `swaps`, with the rounds and candies of each swap's cascade (no refill), and `best`.

Examples:
  echo '[[1,2,1],[3,1,3]]' | candymill swaps
  candymill generate -n 100000 --rounds 0 | candymill swaps -o labelled.ndjson.zst
  candymill swaps moves.ndjson --hole -1")]
pub struct Swaps {
    #[command(flatten)]
    pub dataset: Dataset,

    #[command(flatten)]
    kernel: Kernel,
}

impl Swaps {
    pub fn execute(self) -> Result<(), Stop> {
        let options = Options { engine: self.kernel.engine(), ..self.dataset.options()? };
        let task = LabelSwaps::new(&options)?;
        let mut totals = Totals::default();
        let stats = self.dataset.run(task, &options, None, &mut totals, |_, _| Ok(()))?;
        if !self.dataset.stream.workers.quiet {
            summarize(&stats, &totals);
            self.dataset.say_skipped(&stats, totals.resumed);
        }
        Ok(())
    }
}

fn summarize(stats: &Stats, Totals { tally, resumed, .. }: &Totals) {
    let pace = pace_of(stats, *resumed);
    say(&format!("{BOLD}Labelled {}{BOLD:#} {pace}", counted(stats.boards, "board")));
    if stats.boards > 0 {
        let share =
            |boards| format!("{} ({})", counted(boards, "board"), percent(boards, stats.boards));
        say(&format!("  swaps    {:.2} a board", tally.extras.swaps as f64 / stats.boards as f64));
        say(&format!("  dead     {}", share(tally.extras.dead)));
        say(&format!(
            "  unstable {} came in with a run",
            share(stats.boards - stats.already_stable)
        ));
    }
}
