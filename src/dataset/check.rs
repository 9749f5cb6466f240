//! The task of `check`: compare each record's answer with its stable board.

use std::ops::Range;

use super::options::{Conflict, Options};
use super::task::{Applied, Parsed, Task};
use crate::board::Solver;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::grade::{Difference, Reason};
use crate::json::encode::{push_number, push_string};
use crate::json::rewrite::{self, Rewriter};
use crate::json::{RecordError, is_given};
use crate::stats::Tally;
use crate::text::printable;

const ADDED: [&str; 4] = ["rounds", "correct", "reason", "detail"];
const EXPECTED: &str = "expected";

pub struct Check {
    options: Options,
    answer_field: String,
    rewriter: Rewriter,
}

#[derive(Default)]
pub struct Grader {
    stable_text: Buffer,
    answer: Solver,
}

impl Check {
    pub fn new(options: &Options, answer_field: &str) -> Result<Self> {
        options.refuse_added("field", &options.field, &ADDED)?;
        options.refuse_added("answer_field", answer_field, &ADDED)?;
        if options.field == answer_field {
            return Err(options.refuse(Conflict::AnswerIsBoard));
        }
        let rewriter = Rewriter::new(&options.field, &ADDED);
        Ok(Self { options: options.clone(), answer_field: answer_field.into(), rewriter })
    }

    /// Refuses a record whose board does not lead to its own `expected`, unless that is what is graded.
    fn verify_expected(
        &self,
        grader: &mut Grader,
        parsed: &mut Parsed<'_>,
        answer: Option<&Range<usize>>,
    ) -> Result<(), RecordError> {
        if self.options.field == EXPECTED || self.answer_field == EXPECTED {
            return Ok(());
        }
        let Some(value) = parsed.layout.find(parsed.record.text, EXPECTED)? else { return Ok(()) };
        if [Some(&parsed.layout.board), answer]
            .into_iter()
            .flatten()
            .any(|read| value.contains(&read.start))
        {
            return Ok(());
        }
        if !is_given(parsed.record.text, &value) {
            return Ok(());
        }
        match grader.compare(parsed, value, EXPECTED) {
            Ok(None) => Ok(()),
            Ok(Some(difference)) => {
                Err(RecordError::Unexpected { difference: difference.to_string() })
            }
            Err(error) => Err(RecordError::UnreadableExpected(Box::new(error))),
        }
    }

    /// Gives the reason and its detail.
    fn grade(
        &self,
        grader: &mut Grader,
        parsed: &mut Parsed<'_>,
        answer: Result<Option<Range<usize>>, RecordError>,
    ) -> (Reason, String) {
        let compared = match answer {
            Ok(Some(value)) if value != parsed.layout.board => {
                grader.compare(parsed, value, &self.answer_field)
            }
            Ok(_) => {
                return (
                    Reason::Missing,
                    format!("no \"{}\" field", printable(&self.answer_field)),
                );
            }
            Err(twice) => Err(twice),
        };
        match compared {
            Ok(None) => (Reason::Ok, String::new()),
            Ok(Some(difference)) => (difference.reason(), difference.to_string()),
            Err(error) => (Reason::Unreadable, error.describe(self.options.naming)),
        }
    }
}

impl Grader {
    /// Compares a value of the record with its board, which has been stabilized.
    fn compare(
        &mut self,
        parsed: &mut Parsed<'_>,
        value: Range<usize>,
        name: &str,
    ) -> Result<Option<Difference>, RecordError> {
        if parsed.record.text[value.clone()] == *self.stable_text {
            return Ok(None);
        }
        let notation = parsed.layout.notation;
        notation.decode(parsed.record, value, name, &mut self.answer)?;
        Ok(Difference::between(self.answer.grid(), parsed.solver.grid(), notation.values))
    }
}

impl Task for Check {
    type State = Grader;

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        grader: &mut Grader,
        mut parsed: Parsed<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<Applied, RecordError> {
        let outcome = parsed.solver.stabilize(self.options.settle_first);
        grader.stable_text.clear();
        parsed.layout.encode(parsed.solver, &mut grader.stable_text);
        let found = parsed.layout.find(parsed.record.text, &self.answer_field);
        let answer = found.clone().unwrap_or_default();
        self.verify_expected(grader, &mut parsed, answer.as_ref())?;
        let (reason, detail) = self.grade(grader, &mut parsed, found);

        let Parsed { record, layout, .. } = parsed;
        let replaced = self
            .rewriter
            .open(record, layout, out, |out| rewrite::copy(record, layout.board.clone(), out));
        if replaced {
            self.rewriter.refuse_left_out((record, layout), ("field", &layout.board), None)?;
            if let Some(answer) = &answer {
                self.rewriter.refuse_left_out((record, layout), ("answer_field", answer), None)?;
            }
        }
        *tally.answers.entry((outcome.rounds, reason)).or_default() += 1;
        out.push(b"\"rounds\":");
        push_number(outcome.rounds, out);
        out.push(if reason == Reason::Ok { b",\"correct\":true" } else { b",\"correct\":false" });
        out.push(b",\"reason\":");
        push_string(reason.name(), out);
        out.push(b",\"detail\":");
        push_string(&detail, out);
        out.push(b"}\n");
        Ok(Applied { outcome, replaced })
    }
}
