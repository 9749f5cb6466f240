//! Grades one reply, for the library.

use super::grader::{Grader, Grading, Verdict};
use super::options::{Conflict, Options};
use crate::board::{Board, Solver};
use crate::error::Error;
use crate::grade::Reason;
use crate::json::{Record, grid_of, syntax};

const GRADING: Grading = Grading { extract: true, explain: true };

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
/// `settle_first` and `answer_after` count.
///
/// ```
/// let grade = candymill::grade(&[[4, 4, 4]], "It stays [[4, 4, 4]].", &Default::default())?;
/// assert_eq!((grade.correct, grade.mistake), (false, "unchanged"));
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn grade<R: AsRef<[i64]>>(board: &[R], reply: &str, options: &Options) -> Result<Grade, Error> {
    grade_with(board, options, |grader, stable, options| {
        grader.grade_reply(reply.as_bytes(), stable, options, GRADING)
    })
}

/// Like [`grade`], for a reply that is given as JSON: a string, a chat message, a list of messages
/// or of content parts, or a board. Any other value is `unreadable`, and broken JSON is an error.
///
/// ```
/// let chat = r#"[{"role": "assistant", "content": "It clears: [[0, 0, 0]]"}]"#;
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
    grade_with(board, options, |grader, stable, options| {
        Record::with_copy_of(reply, |record| {
            grader.grade(record, 0..reply.len(), "reply", stable, options, GRADING)
        })
    })
}

fn grade_with<R: AsRef<[i64]>>(
    board: &[R],
    options: &Options,
    judge: impl FnOnce(&mut Grader, &mut Solver, &Options) -> Verdict,
) -> Result<Grade, Error> {
    if options.answer_after.as_deref() == Some("") {
        return Err(options.refuse(Conflict::EmptyAnswerAfter));
    }
    let options = &Options { cols: None, ..options.clone() };
    let grid = grid_of(board, options.values).map_err(|error| error.worded(options.naming))?;
    let mut solver = Board::from_grid(&grid).0;
    let mut grader = Grader::default();
    grader.solve(&mut solver, &options.layout(), options, GRADING);
    let verdict = judge(&mut grader, &mut solver, options);
    Ok(Grade {
        correct: verdict.reason == Reason::Ok,
        reason: verdict.reason.name(),
        mistake: verdict.label(),
        detail: verdict.detail,
    })
}
