//! Grades one answer at a time, for `check`, `show` and the library.

use std::ops::Range;

use super::options::Options;
use crate::board::{Grid, Outcome, Solver};
use crate::buffer::Buffer;
use crate::grade::reply::{self, Answer, NoAnswer, Question};
use crate::grade::{Difference, Explainer, Mistake, Reason};
use crate::json::{Form, Layout, Record, RecordError, Scratch, message};

/// How answers are read and judged.
#[derive(Clone, Copy, Debug)]
pub struct Grading {
    /// An answer that is no list of cells is a model's reply.
    pub extract: bool,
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
        if grading.extract && message::is_reply(text) {
            let grade = |reply: &[u8]| self.grade_reply(reply, stable, options, grading);
            return message::with_reply(text, name, grade).unwrap_or_else(Verdict::unreadable);
        }
        match self.compare(record, value, name, stable, options) {
            Ok(difference) => self.verdict(difference, stable, options, grading),
            Err(error) => Verdict::unreadable(error.describe(options.naming)),
        }
    }

    pub fn grade_reply(
        &mut self,
        text: &[u8],
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        let answer = match read_reply(text, stable, options) {
            Ok(answer) => answer,
            Err(no_answer) => return Verdict::unreadable(no_answer),
        };
        self.answer_form = if answer.is_flat { Form::Flat } else { Form::Rows };
        let difference = if answer.size == stable.size() {
            Difference::between(&answer.grid, stable.grid(), options.values)
        } else {
            Some(Difference::Shape { given: answer.size, right: stable.size() })
        };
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

/// Whether an answer would have a matrix if it were read as a reply to this board.
pub fn holds_matrix(answer: &[u8], board: &Solver, options: &Options) -> bool {
    let has_matrix = |text: &[u8]| read_reply(text, board, options).is_ok();
    message::is_reply(answer) && message::with_reply(answer, "", has_matrix) == Ok(true)
}

fn read_reply(text: &[u8], board: &Solver, options: &Options) -> Result<Answer, NoAnswer> {
    let (rows, cols) = board.size();
    let question = Question { rows, cols, values: options.values, flat_cols: options.cols };
    reply::read(text, options.answer_after.as_deref(), &question)
}
