//! Grades one answer to one board. The right answer is the *stable* board, in which no run of
//! candies is left. [`grade`] and [`grade_json`] are the library's entry points, and share the
//! [`Grader`] with `check` and `show`.
//!
//! The rules for finding the answer in a reply and for naming a mistake are in
//! [`mod@crate::grade`]. This file applies them to JSON values and [`Options`].

use std::ops::Range;

use candymill_base::error::Error;
use candymill_base::json::syntax;
use candymill_board::{Grid, Outcome, Solver};

use super::options::{Conflict, Options};
use crate::Board;
use crate::buffer::Buffer;
use crate::grade::reply::{Reader, Rule};
use crate::grade::{Difference, Explainer, Mistake, PartialCredit, Reason};
use crate::json::message::{self, Reply};
use crate::json::{Form, Layout, Record, RecordError, Scratch, grid_from_rows};

/// The result of grading a reply, with the fields that `candymill check --extract --explain` adds
/// to a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grade {
    /// Whether the reply's answer is the stable board.
    pub correct: bool,
    /// The class of the result: `ok`, `cell`, `shape` or `unreadable`.
    pub reason: &'static str,
    /// What is wrong, in words.
    pub detail: String,
    /// The kind of mistake, such as `stopped_early`, if `reason` is `cell`. Otherwise it equals
    /// `reason`.
    pub mistake: &'static str,
    credit: PartialCredit,
}

impl Grade {
    /// Returns a reward with partial credit: 1 for a right answer, and 0 for one that is unreadable
    /// or has another size.
    ///
    /// Any other answer gets half of `(m - b) / (cells - b)`, and at least 0. Here `m` counts its
    /// right cells, and `b` those of the better of two lazy answers: the input, and an empty board.
    ///
    /// ```
    /// let reply = "<answer>[[0, 0, 0], [1, 2, 4]]</answer>";
    /// let grade = candymill::grade(&[[1, 2, 3], [4, 4, 4]], reply, &Default::default())?;
    /// assert_eq!(grade.score(), 0.5 * (5.0 - 3.0) / (6.0 - 3.0));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn score(&self) -> f64 {
        if self.correct { 1.0 } else { self.credit.score() }
    }
}

/// Grades a model's reply to a board, whose rows are given from the top. Only the options `values`,
/// `settle_first`, `answer_after` and `loose` have an effect.
///
/// Once its thinking is dropped, the reply must end in one declared matrix: in answer tags, in
/// `\boxed{}`, after a label such as `Final answer:`, or alone. Any other reply is `unreadable`.
///
/// # Errors
///
/// Fails if `board` is not a valid board, or if [`Options::answer_after`] is the empty string. A
/// wrong or unreadable reply is not an error.
///
/// # Examples
///
/// ```
/// let mut options = candymill::Options::default();
/// let grade = candymill::grade(&[[4, 4, 4]], "It stays. <answer>[[4, 4, 4]]</answer>", &options)?;
/// assert_eq!((grade.correct, grade.mistake), (false, "unchanged"));
///
/// let undeclared = "It clears to [[0, 0, 0]], I think.";
/// assert_eq!(candymill::grade(&[[4, 4, 4]], undeclared, &options)?.reason, "unreadable");
/// options.loose = true;
/// assert!(candymill::grade(&[[4, 4, 4]], undeclared, &options)?.correct);
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn grade<R: AsRef<[i64]>>(board: &[R], reply: &str, options: &Options) -> Result<Grade, Error> {
    grade_with(board, options, |grader, stable, options, grading| {
        let reply = Reply { text: reply.into(), has_thinking_apart: false };
        grader.grade_reply(&reply, stable, options, grading)
    })
}

/// Grades a reply that is given as JSON: a string, a chat message, a list of messages or of content
/// parts, an API's whole response, or a board. Any other value is `unreadable`. The reply's text is
/// read as in [`grade`].
///
/// # Errors
///
/// Fails if `reply` is not valid JSON or is nested too deep, if `board` is not a valid board, or if
/// [`Options::answer_after`] is the empty string.
///
/// # Examples
///
/// ```
/// let chat = r#"[{"role": "assistant", "content": "<answer>[[0, 0, 0]]</answer>"}]"#;
/// assert!(candymill::grade_json(&[[4, 4, 4]], chat, &Default::default())?.correct);
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn grade_json<R: AsRef<[i64]>>(
    board: &[R],
    reply: &str,
    options: &Options,
) -> Result<Grade, Error> {
    let reply = reply.trim_ascii();
    if syntax::validate(reply.as_bytes()).is_err() {
        return Err(Error::Request("the reply is not valid JSON, or is nested too deep".into()));
    }
    grade_with(board, options, |grader, stable, options, grading| {
        Record::with_copy_of(reply, |record| {
            grader.grade(record, 0..reply.len(), "reply", stable, options, grading)
        })
    })
}

/// Validates and stabilizes `board`, and then calls `judge` to grade a reply to it.
fn grade_with<R: AsRef<[i64]>>(
    board: &[R],
    options: &Options,
    judge: impl FnOnce(&mut Grader, &mut Solver, &Options, Grading) -> Verdict,
) -> Result<Grade, Error> {
    if options.answer_after.as_deref() == Some("") {
        return Err(options.refuse(Conflict::EmptyAnswerAfter));
    }
    // The board is given as rows, so the answer must be too.
    let options = &Options { cols: None, ..options.clone() };
    let grid =
        grid_from_rows(board, options.values).map_err(|error| error.into_error(options.naming))?;
    let mut solver = Board::from_grid(&grid).0;
    let mut grader = Grader::default();
    let rule = if options.loose { Rule::Loose } else { Rule::Strict };
    let grading = Grading { extract: Some(rule), explain: true };
    grader.solve(&mut solver, &options.layout(), options, grading);
    let verdict = judge(&mut grader, &mut solver, options, grading);
    let credit = match verdict.reason {
        Reason::Cell => PartialCredit::new(&grid, solver.grid(), grader.answer.grid()),
        _ => PartialCredit::default(),
    };
    Ok(Grade {
        credit,
        correct: verdict.reason == Reason::Ok,
        reason: verdict.reason.name(),
        mistake: verdict.label(),
        detail: verdict.detail,
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Grading {
    /// If set, an answer that is not a list of cells is treated as a model's reply, and its board
    /// is extracted by this rule.
    pub extract: Option<Rule>,
    /// Whether an answer with a wrong cell is classified by its [`Mistake`].
    pub explain: bool,
}

pub struct Verdict {
    pub reason: Reason,
    /// What is wrong, in words. It is empty for a right answer.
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

    /// Returns the name of the mistake, or that of the reason if no mistake was classified.
    pub fn label(&self) -> &'static str {
        self.mistake.map_or(self.reason.name(), Mistake::name)
    }
}

/// Grades answers, and reuses its buffers from board to board. Call [`Self::solve`] on a board
/// before grading the answers to it.
#[derive(Default)]
pub struct Grader {
    /// The latest answer, if it was a board but not the right one.
    pub answer: Solver,
    /// How the board in `answer` was written.
    pub answer_form: Form,
    /// The board before it was stabilized, which is kept only to classify mistakes.
    input: Grid,
    /// The stable board as JSON. An answer with the very same text is right without being parsed.
    stable_text: Buffer,
    scratch: Scratch,
    explainer: Explainer,
}

impl Grader {
    /// Stabilizes `board` in place, and prepares to grade answers to it.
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

    /// Compares the board at `value` in a valid record with the `stable` board, and returns how
    /// they differ. Fails if the value is not a board, with a message that calls it `name`.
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

    /// Grades the answer at `value` in a valid record. Messages call that value `name`.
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

    fn grade_reply(
        &mut self,
        reply: &Reply,
        stable: &mut Solver,
        options: &Options,
        grading: Grading,
    ) -> Verdict {
        let reader = Reader {
            rule: grading.extract.unwrap_or_default(),
            // A server that moves the thinking to a field of its own also removes its end marker.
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
