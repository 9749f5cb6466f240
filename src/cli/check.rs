//! `candymill check`

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clap::Args;
use indicatif::HumanCount;

use super::console::{BOLD, say, say_warning};
use super::flags::Dataset;
use super::report::{mill_dataset, say_skipped};
use crate::error::{Error, Result};
use crate::mill::grade::{Grade, Grader, Reason};
use crate::render::bins::Binning;
use crate::render::table;
use crate::stats::Stats;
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

    /// The key that holds the answer
    #[arg(long, value_name = "NAME", default_value = "answer")]
    answer_field: String,

    /// Fail unless exactly N records are graded
    #[arg(long, value_name = "N")]
    count: Option<u64>,
}

/// Answers by the rounds of their board, and how they fared.
type Counts = Vec<((u64, Reason), u64)>;

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let options = self.dataset.options();
        let task = Grade::new(&options, &self.answer_field)?;
        let saw_wrong_answer = Arc::clone(&task.saw_wrong_answer);
        match mill_dataset(task, &self.dataset, &options, |stats, graders| {
            self.accept(stats, graders)
        }) {
            Ok((stats, counts)) if !self.dataset.workers.quiet => {
                say_score(&counts, stats.boards);
                say_skipped(&stats, &self.dataset);
                say_score_by_rounds(&counts);
                if stats.rounds == 0 {
                    say_warning(
                        "no board has a run; if a solution changed the boards in place, give it copies",
                    );
                }
            }
            Err(error) if !error.is_closed_pipe() => return Err(error),
            Err(_) if !self.dataset.workers.quiet => {
                say_warning("the pipe closed early, so not every answer was graded")
            }
            _ => {}
        }
        Ok(if saw_wrong_answer.load(Ordering::Relaxed) {
            WRONG_ANSWER.into()
        } else {
            ExitCode::SUCCESS
        })
    }

    /// Refuses a score that would mean nothing.
    fn accept(&self, stats: &Stats, graders: Vec<Grader>) -> Result<Counts> {
        let counts: Counts = graders.into_iter().flat_map(|grader| grader.counts).collect();
        let problem = match self.count {
            _ if stats.boards == 0 => "there is no record to grade".into(),
            _ if counts.iter().all(|((_, reason), _)| *reason == Reason::Missing) => {
                format!(
                    "no record has the field \"{}\"; name the answer's key with --answer-field",
                    printable(&self.answer_field)
                )
            }
            Some(count) if count != stats.boards => format!(
                "graded {}, but --count says {}",
                counted(stats.boards, "record"),
                HumanCount(count)
            ),
            _ => return Ok(counts),
        };
        Err(Error::Request(problem))
    }
}

fn say_score(counts: &Counts, graded: u64) {
    let mut by_reason = BTreeMap::new();
    for &((_, reason), answers) in counts {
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

fn say_score_by_rounds(counts: &Counts) {
    let binning = Binning::covering(counts.iter().map(|&((rounds, _), _)| rounds), 24);
    let mut bins: BTreeMap<usize, (u64, u64)> = BTreeMap::new();
    for &((rounds, reason), answers) in counts {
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
