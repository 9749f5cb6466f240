//! `candymill check`

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::Args;
use indicatif::HumanCount;

use super::console::{BOLD, say, say_warning};
use super::flags::{Dataset, Settling, StatsFile};
use crate::cli::draw::bins::Binning;
use crate::cli::draw::table;
use crate::dataset::{Options, Totals, check};
use crate::error::{Error, Result};
use crate::grade::Reason;
use crate::stats::{Stats, Tally};
use crate::text::{counted, percent, printable};

const WRONG_ANSWER: u8 = 3;

/// Grade answers against the stable boards
#[derive(Args)]
#[command(after_help = "\
Each record comes out with `rounds`, `correct`, `reason` and `detail` added.
The exit status is 3 if any answer is wrong.

Examples:
  candymill check answers.ndjson --count 1000 -o graded.ndjson
  candymill check replies.jsonl --field input --answer-field output
  candymill check answers.ndjson | jq -c 'select(.correct | not)'")]
pub struct Check {
    #[command(flatten)]
    pub dataset: Dataset,

    #[command(flatten)]
    stats: StatsFile,

    #[command(flatten)]
    settling: Settling,

    /// The key that holds the answer, or a path such as choices.0.text
    #[arg(long, value_name = "NAME", default_value = "answer")]
    answer_field: String,

    /// Fail unless exactly N records are graded
    #[arg(long, value_name = "N")]
    count: Option<u64>,
}

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let options =
            Options { settle_first: self.settling.settle_first, ..self.dataset.options()? };
        let mut totals = Totals::default();
        let task = check::Check::new(&options, &self.answer_field)?;
        let ran = self.dataset.run(
            task,
            &options,
            self.stats.stats.as_deref(),
            &mut totals,
            |stats, tally| self.accept(stats, tally),
        );
        match ran {
            Err(error) if !error.is_closed_pipe() => return Err(error),
            _ if self.dataset.stream.workers.quiet => {}
            Ok(stats) => self.summarize(&stats, &totals.tally),
            Err(_) => say_warning("the pipe closed early, so not every answer was graded"),
        }
        if totals.tally.answers.keys().any(|&(_, reason)| reason != Reason::Ok) {
            return Ok(WRONG_ANSWER.into());
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Refuses a score that would mean nothing.
    fn accept(&self, stats: &Stats, tally: &Tally) -> Result<()> {
        if stats.boards == 0 {
            return Err(Error::Request("there is no record to grade".into()));
        }
        if tally.answers.keys().all(|&(_, reason)| reason == Reason::Missing) {
            return Err(Error::Request(format!(
                "no record has the field \"{}\"; name the answer's key with --answer-field",
                printable(&self.answer_field)
            )));
        }
        if let Some(count) = self.count
            && count != stats.boards
        {
            let graded = counted(stats.boards, "record");
            return Err(Error::Request(format!(
                "graded {graded}, but --count says {}",
                HumanCount(count)
            )));
        }
        Ok(())
    }

    fn summarize(&self, stats: &Stats, tally: &Tally) {
        say_score(tally, stats.boards);
        self.dataset.stream.say_skipped(stats.rejected);
        say_score_by_rounds(tally);
        if stats.rounds == 0 {
            say_warning(
                "no board has a run; if a solution changed the boards in place, give it copies",
            );
        }
    }
}

fn say_score(tally: &Tally, graded: u64) {
    let mut by_reason = BTreeMap::new();
    for (&(_, reason), &answers) in &tally.answers {
        *by_reason.entry(reason).or_default() += answers;
    }
    let correct = by_reason.remove(&Reason::Ok).unwrap_or(0);
    say(&format!(
        "{BOLD}{} of {} correct ({}){BOLD:#}",
        HumanCount(correct),
        counted(graded, "answer"),
        percent(correct, graded)
    ));
    if !by_reason.is_empty() {
        let reasons: Vec<_> = by_reason
            .iter()
            .map(|(reason, &answers)| format!("{} {}", HumanCount(answers), reason.name()))
            .collect();
        say(&format!("  wrong    {}", reasons.join(", ")));
    }
}

fn say_score_by_rounds(tally: &Tally) {
    let binning = Binning::covering(tally.answers.keys().map(|&(rounds, _)| rounds), 24);
    let mut bins: BTreeMap<usize, (u64, u64)> = BTreeMap::new();
    for (&(rounds, reason), &answers) in &tally.answers {
        let (correct, graded) = bins.entry(binning.index(rounds)).or_default();
        *correct += if reason == Reason::Ok { answers } else { 0 };
        *graded += answers;
    }
    let rows = bins.into_iter().map(|(bin, (correct, graded))| {
        [
            binning.label(bin),
            HumanCount(correct).to_string(),
            HumanCount(graded).to_string(),
            percent(correct, graded),
        ]
    });
    say(&format!(
        "\n{}",
        table::plain(Some(["rounds", "correct", "answers", "score"]), rows, 0..4)
    ));
}
