//! `candymill check`: grades each record's answer against the stable board, which is what the
//! record's board becomes when nothing is left to crush. It then prints the score.
//!
//! Scripts rely on the exit status, so the command fails when its score would mislead: when nothing
//! was graded, or when a closed pipe cut the grading short.

use candymill_base::error::{Error, Result};
use candymill_base::text::{counted, percent, printable};
use clap::Args;
use indicatif::HumanCount;

use super::console::{BOLD, eprint_line, eprint_warning};
use super::files::DatasetFlags;
use super::flags::{ReplyFlags, SettleFlags, StatsFlags};
use super::{EXIT_SUCCESS, Failure};
use crate::grade::Reason;
use crate::grade::reply::Rule;
use crate::pipeline::{DynTask, Grading, Options, Totals, check};
use crate::render::summary;
use crate::stats::{Graded, Stats};

/// The exit status when all records were graded and at least one answer is wrong.
const EXIT_WRONG_ANSWER: u8 = 3;

/// Grade answers against the stable boards
#[derive(Args)]
#[command(after_help = "\
Each record comes out with `rounds`, `correct`, `reason` and `detail` added.
The exit status is 3 if any answer is wrong.

Examples:
  candymill check answers.ndjson --count 1000 -o graded.ndjson
  candymill check replies.jsonl --field doc.board --answer-field response --extract --explain
  candymill check answers.ndjson --group-by model --stats scores.json -o graded.ndjson
  candymill check answers.ndjson | jq -c 'select(.correct | not)'")]
pub struct CheckArgs {
    #[command(flatten)]
    pub dataset: DatasetFlags,

    #[command(flatten)]
    stats: StatsFlags,

    #[command(flatten)]
    settling: SettleFlags,

    /// The key that holds the answer, or a path such as choices.0.text [default: answer]
    #[arg(long, value_name = "NAME")]
    answer_field: Option<String>,

    #[command(flatten)]
    replies: ReplyFlags,

    /// Add `mistake`: the likely slip behind a wrong answer, such as stopping early
    #[arg(long)]
    explain: bool,

    /// Also score by the value of this key or path, such as model
    #[arg(long, value_name = "FIELD")]
    group_by: Option<String>,

    /// Fail unless exactly N records are graded
    #[arg(long, value_name = "N")]
    count: Option<u64>,
}

impl CheckArgs {
    /// Runs the command, and returns an exit status that says whether every answer is right.
    pub fn execute(self) -> Result<u8, Failure> {
        let options = Options {
            settle_first: self.settling.settle_first,
            answer_after: self.replies.answer_after.clone(),
            ..self.dataset.options()?
        };
        let mut totals = Totals::default();
        let grading = Grading { extract: self.replies.rule(), explain: self.explain };
        let mut task = check::Check::new(&options, self.answer_field(), grading)?;
        task.group_field.clone_from(&self.group_by);
        // If a record has both `answer` and a model's reply, the default may grade the wrong one.
        task.refuses_ungraded_replies = self.answer_field.is_none();
        let stats_path = self.stats.stats.as_deref();
        let accept = |stats: &Stats, totals: &Totals| self.validate(stats, totals);
        let ran = self.dataset.run(
            DynTask::new(task, &options),
            &options,
            stats_path,
            &mut totals,
            &accept,
        );
        let stats = match ran {
            Err(Failure::Error(error)) if error.is_closed_pipe() => {
                let refusal = "the reader closed the pipe before every answer was graded; \
                               read all of it, or write to a file with -o";
                return Err(Error::Request(refusal.into()).into());
            }
            ran => ran?,
        };
        if !self.dataset.stream.workers.quiet {
            self.eprint_summary(&stats, &totals);
        }
        let saw_wrong_answer = stats.graded.is_some_and(|graded| graded.correct < graded.boards);
        Ok(if saw_wrong_answer { EXIT_WRONG_ANSWER } else { EXIT_SUCCESS })
    }

    fn answer_field(&self) -> &str {
        self.answer_field.as_deref().unwrap_or("answer")
    }

    /// Fails if the score would be meaningless: nothing was graded, no record has a field that the
    /// flags name, or the number of records differs from `--count`.
    fn validate(&self, stats: &Stats, totals: &Totals) -> Result<()> {
        if stats.boards == 0 {
            return Err(Error::Request("there is no record to grade".into()));
        }
        if !stats.has_good_record() {
            return Err(Error::Request(format!(
                "no record has the field \"{}\"; name the answer's key with --answer-field",
                printable(self.answer_field())
            )));
        }
        if let Some(field) = &self.group_by
            && !totals.tally.extras.has_group_field
        {
            return Err(Error::Request(format!(
                "no record has the field \"{}\"; give --group-by a key or path of the input",
                printable(field)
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

    /// Prints how many replies the strict [`Rule`] could not read, and how many of them the loose
    /// rule would score as right. This separates a badly formatted answer from a wrong one.
    fn eprint_unreadable(&self, graded: &Graded, totals: &Totals) {
        let count = |reason: Reason| {
            let bin = graded.by_mistake.iter().find(|bin| bin.mistake == reason.name());
            bin.map_or(0, |bin| bin.boards)
        };
        let unreadable = count(Reason::Unreadable);
        if self.replies.rule() == Some(Rule::Strict) && unreadable > 0 {
            let wrong = graded.boards - graded.correct - unreadable - count(Reason::Missing);
            eprint_line(&format!(
                "  format   {} unreadable, besides {} wrong; --extract=loose would score {} of the unreadable",
                HumanCount(unreadable),
                HumanCount(wrong),
                HumanCount(totals.tally.extras.loosely_right)
            ));
        }
    }

    fn eprint_summary(&self, stats: &Stats, totals: &Totals) {
        let graded = &stats.graded.clone().unwrap_or_default();
        eprint_line(&format!(
            "{BOLD}{}{BOLD:#} in the field \"{}\"",
            summary::score_headline(graded),
            printable(self.answer_field())
        ));
        eprint_line(&format!("  interval {}", summary::overall_interval(graded)));
        self.eprint_unreadable(graded, totals);
        let unchanged = totals.tally.extras.unchanged;
        if unchanged > 0 {
            let score = percent(unchanged, graded.boards);
            eprint_line(&format!("  baseline returning every board unchanged would score {score}"));
        }
        self.dataset.eprint_skipped(stats, totals.resumed);
        eprint_line(&format!("\n{}", summary::format_score_tables(graded)));
        if self.replies.rule().is_none() && totals.tally.extras.loosely_read > 0 {
            eprint_warning(
                "some unreadable answers seem to hold a matrix; --extract finds it in a model's reply",
            );
        }
        if stats.rounds == 0 {
            eprint_warning(
                "no board has a run; if a solution changed the boards in place, give it copies",
            );
        }
    }
}
