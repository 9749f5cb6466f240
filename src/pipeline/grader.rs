//! Grades one answer at a time, for `check`, `show` and the library.

use std::ops::Range;

use super::options::Options;
use crate::buffer::Buffer;
use crate::grade::reply::{Reader, Rule};
use crate::grade::{Difference, Explainer, Mistake, Reason};
use crate::json::message::{self, Reply};
use crate::json::{Form, Layout, Record, RecordError, Scratch};
use candymill_board::{Grid, Outcome, Solver};

/// How answers are read and judged.
#[derive(Clone, Copy, Debug)]
pub struct Grading {
    /// The rule by which an answer that is no list of cells is read as a model's reply, if it is.
    pub extract: Option<Rule>,
    /// A wrong cell gets its [`Mistake`].
    pub explain: bool,
}

pub struct Verdict {
    pub reason: Reason,
    pub detail: String,
    pub mistake: Option<Mistake>,
}

impl Verdict {
    pub fn new(reason: Reason, detail: String) -> Self {
        Self { reason, detail, mistake: None }
    }

    fn unreadable(cause: impl ToString) -> Self {
        Self::new(Reason::Unreadable, cause.to_string())
    }

    /// The mistake's name, or the reason's if it has none.
    pub fn label(&self) -> &'static str {
        self.mistake.map_or(self.reason.name(), Mistake::name)
    }
}

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Grader {
    /// Holds the latest answer, if that was a board but not the right one.
    pub answer: Solver,
    /// The form of that answer.
    pub answer_form: Form,
    input: Grid,
    stable_text: Buffer,
    scratch: Scratch,
    explainer: Explainer,
}

impl Grader {
    /// Stabilizes the board that the next answers are to.
    pub fn solve(
        &mut self,
        board: &mut Solver,
        layout: &Layout,
        options: &Options,
        grading: Grading,
    ) -> Outcome {
        if grading.explain {
            self.input.copy_from(board.grid());
        }
        let outcome = board.stabilize(options.settle_first);
        self.stable_text.clear();
        layout.encode(board, &mut self.stable_text);
        outcome
    }

    /// Compares a value of a valid record, which goes by `name`, with the `stable` board.
    pub fn compare(
        &mut self,
        record: Record<'_>,
        value: Range<usize>,
        name: &str,
        stable: &mut Solver,
        options: &Options,
    ) -> Result<Option<Difference>, RecordError> {
        if record.text[value.clone()] == *self.stable_text {
            return Ok(None);
        }
        self.answer_form =
            options.notation().decode(record, value, name, &mut self.answer, &mut self.scratch)?;
        Ok(Difference::between(self.answer.grid(), stable.grid(), options.values))
    }

    /// Grades such a value as an answer.
    pub fn grade(
        &mut self,
        record: Record<'_>,
        value: Range<usize>,
        name: &str,
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        let text = &record.text[value.clone()];
        if grading.extract.is_some() && message::is_reply(text) {
            return match Reply::find(text, name) {
                Ok(reply) => self.grade_reply(&reply, stable, options, grading),
                Err(no_reply) => Verdict::unreadable(no_reply),
            };
        }
        match self.compare(record, value, name, stable, options) {
            Ok(difference) => self.verdict(difference, stable, options, grading),
            Err(error) => Verdict::unreadable(error.describe(options.naming)),
        }
    }

    pub fn grade_reply(
        &mut self,
        reply: &Reply,
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        let reader = Reader {
            rule: grading.extract.unwrap_or_default(),
            // A server that takes the thinking out of the text takes the mark at its end too.
            answer_after: options.answer_after.as_deref().filter(|_| !reply.has_thinking_apart),
            values: options.values,
            flat_cols: options.cols,
        };
        let answer = match reader.read(&reply.text) {
            Ok(answer) => answer,
            Err(no_answer) => return Verdict::unreadable(no_answer),
        };
        self.answer_form = if answer.is_flat { Form::Flat } else { Form::Rows };
        let difference = Difference::between(&answer.grid, stable.grid(), options.values);
        if difference.is_some() {
            self.answer.load(&answer.grid);
        }
        self.verdict(difference, stable, options, grading)
    }

    fn verdict(
        &mut self,
        difference: Option<Difference>,
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        let Some(difference) = difference else { return Verdict::new(Reason::Ok, String::new()) };
        let mut verdict = Verdict::new(difference.reason(), difference.to_string());
        if grading.explain && verdict.reason == Reason::Cell {
            verdict.mistake = Some(self.explainer.explain(
                &self.input,
                stable.grid(),
                self.answer.grid(),
                options.settle_first,
            ));
        }
        verdict
    }
}
