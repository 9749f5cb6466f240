//! Grades one answer at a time, for `check`, `show` and the library.

use std::ops::Range;

use super::options::Options;
use crate::board::{Board, Grid, Outcome, Solver};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::grade::{Difference, Explainer, Mistake, Reason, extract};
use crate::json::{Form, Layout, Record, RecordError, Scratch, grid_of, unquote};

/// How answers are read and judged.
#[derive(Clone, Copy, Debug)]
pub struct Grading {
    /// A text answer is a model's reply.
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
        if grading.extract && record.text[value.start] == b'"' {
            return self.grade_reply(&unquote(&record.text[value]), stable, options, grading);
        }
        match self.compare(record, value, name, stable, options) {
            Err(error) => Verdict::new(Reason::Unreadable, error.describe(options.naming)),
            Ok(None) => Verdict::new(Reason::Ok, String::new()),
            Ok(Some(difference)) => {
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
    }

    fn grade_reply(
        &mut self,
        reply: &str,
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        match extract(reply, options.cols.is_some()) {
            Ok(matrix) => Record::with_copy_of(&matrix, |record| {
                self.grade(record, 0..matrix.len(), "", stable, options, grading)
            }),
            Err(no_answer) => Verdict::new(Reason::Unreadable, no_answer.to_string()),
        }
    }
}

/// How a reply fared: what `candymill check --extract --explain` adds to a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grade {
    /// Whether its answer is the stable board.
    pub correct: bool,
    /// `ok`, `cell`, `shape` or `unreadable`.
    pub reason: &'static str,
    /// What is wrong, in words.
    pub detail: String,
    /// For a wrong cell, the kind of mistake, such as `stopped_early`. Otherwise the reason again.
    pub mistake: &'static str,
}

/// Grades a model's reply to a board, given top row first. Of the options, `values` and
/// `settle_first` count.
///
/// ```
/// let grade = candymill::grade(&[[4, 4, 4]], "It stays [[4, 4, 4]].", &Default::default())?;
/// assert_eq!((grade.correct, grade.mistake), (false, "unchanged"));
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn grade<R: AsRef<[i64]>>(board: &[R], reply: &str, options: &Options) -> Result<Grade, Error> {
    let options = &Options { cols: None, ..options.clone() };
    let grid = grid_of(board, options.values).map_err(|error| error.worded(options.naming))?;
    let mut solver = Board::from_grid(&grid).0;
    let mut grader = Grader::default();
    let grading = Grading { extract: true, explain: true };
    grader.solve(&mut solver, &options.layout(), options, grading);
    let verdict = grader.grade_reply(reply, &mut solver, options, grading);
    Ok(Grade {
        correct: verdict.reason == Reason::Ok,
        reason: verdict.reason.name(),
        mistake: verdict.label(),
        detail: verdict.detail,
    })
}
