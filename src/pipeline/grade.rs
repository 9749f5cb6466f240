//! Grades one reply, for the library.

use super::grader::{Grader, Grading, Verdict};
use super::options::{Conflict, Options};
use crate::Board;
use crate::grade::Reason;
use crate::grade::reply::Rule;
use crate::json::message::Reply;
use crate::json::{Record, grid_of};
use candymill_base::error::Error;
use candymill_base::json::syntax;
use candymill_board::Solver;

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

/// Grades a model's reply to a board, given top row first. Of the options, `values`,
/// `settle_first`, `answer_after` and `loose` count.
///
/// Once its thinking is dropped, the reply must end in one declared matrix: in answer tags, in
/// `\boxed{}`, after a label such as `Final answer:`, or alone. Any other is `unreadable`.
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

/// Like [`grade`], for a reply that is given as JSON: a string, a chat message, a list of messages
/// or of content parts, an API's whole response, or a board. Any other value is `unreadable`,
/// and broken JSON is an error.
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

fn grade_with<R: AsRef<[i64]>>(
    board: &[R],
    options: &Options,
    judge: impl FnOnce(&mut Grader, &mut Solver, &Options, Grading) -> Verdict,
) -> Result<Grade, Error> {
    if options.answer_after.as_deref() == Some("") {
        return Err(options.refuse(Conflict::EmptyAnswerAfter));
    }
    let options = &Options { cols: None, ..options.clone() };
    let grid = grid_of(board, options.values).map_err(|error| error.worded(options.naming))?;
    let mut solver = Board::from_grid(&grid).0;
    let mut grader = Grader::default();
    let rule = if options.loose { Rule::Loose } else { Rule::Strict };
    let grading = Grading { extract: Some(rule), explain: true };
    grader.solve(&mut solver, &options.layout(), options, grading);
    let verdict = judge(&mut grader, &mut solver, options, grading);
    Ok(Grade {
        correct: verdict.reason == Reason::Ok,
        reason: verdict.reason.name(),
        mistake: verdict.label(),
        detail: verdict.detail,
    })
}
