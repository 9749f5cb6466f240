//! The task of `check`, which compares each record's answer with its *stable board*: the record's
//! board after every run of candies has been crushed.
//!
//! A [`Grader`] does the grading. This file finds the answer in the record, counts the verdict
//! overall and in the record's group, and writes it. A wrong, missing or unreadable answer is just
//! a verdict. Only a *bad record*, such as one without a valid board, is an error.

use std::borrow::Cow;
use std::ops::Range;

use candymill_base::error::Result;
use candymill_base::json::{is_given, unquote};
use candymill_base::text::printable;
use candymill_board::Outcome;

use super::grade::{Grader, Grading, Verdict};
use super::options::{Conflict, Options};
use super::records::{ParsedRecord, Task, TaskOutput};
use crate::buffer::Buffer;
use crate::grade::Reason;
use crate::grade::reply::Rule;
use crate::json::encode::{push_number, push_string};
use crate::json::rewrite::{self, Rewriter};
use crate::json::{Layout, Record, RecordError};
use crate::stats::Tally;

/// The field in which a record may give its own stable board.
const EXPECTED: &str = "expected";

/// The fields in which common evaluation harnesses put a model's reply.
const REPLY_FIELDS: [&str; 17] = [
    "completion",
    "completions",
    "response",
    "responses",
    "output",
    "outputs",
    "reply",
    "generation",
    "generations",
    "generated_text",
    "prediction",
    "model_answer",
    "model_output",
    "model_response",
    "resps",
    "filtered_resps",
    "messages",
];

pub struct Check {
    options: Options,
    answer_field: String,
    grading: Grading,
    rewriter: Rewriter,
    /// If set, the key or path by whose value records are grouped, with a score for each group.
    pub group_field: Option<String>,
    /// Whether to refuse a record that has one of the [`REPLY_FIELDS`]. This is set when the user
    /// has named no answer field, and may not have noticed that the reply is not what gets graded.
    pub refuses_ungraded_replies: bool,
}

pub struct GradedRecord {
    outcome: Outcome,
    pub verdict: Verdict,
    /// Where the answer is in the record's text, if it has one.
    answer: Option<Range<usize>>,
}

impl Check {
    /// Fails if the answer field is the board's field, or if an option names an added field.
    pub fn new(options: &Options, answer_field: &str, grading: Grading) -> Result<Self> {
        // Each field that `check` can add, and whether this run writes it.
        let rewriter = options.rewriter(&[
            ("rounds", true),
            ("correct", true),
            ("reason", true),
            ("detail", true),
            ("mistake", grading.explain),
        ])?;
        options.refuse_added("answer_field", answer_field, rewriter.added())?;
        if options.field == answer_field {
            return Err(options.refuse(Conflict::AnswerIsBoard));
        }
        Ok(Self {
            options: options.clone(),
            answer_field: answer_field.into(),
            grading,
            rewriter,
            group_field: None,
            refuses_ungraded_replies: false,
        })
    }

    /// Stabilizes the record's board, and grades its answer. Fails if the record has an `expected`
    /// field that is wrong or unreadable.
    pub fn grade_record(
        &self,
        grader: &mut Grader,
        parsed: &mut ParsedRecord<'_>,
    ) -> Result<GradedRecord, RecordError> {
        let Self { options, answer_field, grading, .. } = self;
        let ParsedRecord { record, layout, .. } = *parsed;
        let outcome = grader.solve(parsed.solver, layout, options, *grading);
        let found = layout.find(record.text, answer_field);
        // A record that is only a matrix has no answer: the board must not be graded as one.
        let answer = found.clone().unwrap_or_default().filter(|value| *value != layout.board);
        self.verify_expected(grader, parsed, answer.as_ref())?;
        let verdict = if let Err(repeated_key) = found {
            Verdict::new(Reason::Unreadable, repeated_key.describe(options.naming))
        } else if let Some(value) = answer.clone() {
            grader.grade(record, value, answer_field, parsed.solver, options, *grading)
        } else {
            Verdict::new(Reason::Missing, format!("no \"{}\" field", printable(answer_field)))
        };
        Ok(GradedRecord { outcome, verdict, answer })
    }

    /// Fails if the record's `expected` field differs from its stable board. The field is not
    /// checked if the input board or the answer is read from it, or from a path inside it.
    fn verify_expected(
        &self,
        grader: &mut Grader,
        parsed: &mut ParsedRecord<'_>,
        answer: Option<&Range<usize>>,
    ) -> Result<(), RecordError> {
        if self.options.field == EXPECTED || self.answer_field == EXPECTED {
            return Ok(());
        }
        let ParsedRecord { record, layout, .. } = *parsed;
        let Some(value) = layout.find(record.text, EXPECTED)? else { return Ok(()) };
        let encloses = |inner: &Range<usize>| value.contains(&inner.start);
        if !is_given(record.text, &value) || encloses(&layout.board) || answer.is_some_and(encloses)
        {
            return Ok(());
        }
        match grader.compare(record, value, EXPECTED, parsed.solver, &self.options) {
            Ok(None) => Ok(()),
            Ok(Some(difference)) => {
                Err(RecordError::ExpectedMismatch { difference: difference.to_string() })
            }
            Err(error) => Err(RecordError::ExpectedNotABoard(Box::new(error))),
        }
    }

    /// Fails if the record has a field that looks like a model's reply, other than the board's.
    fn refuse_ungraded_reply(record: Record<'_>, layout: &Layout) -> Result<(), RecordError> {
        let text = record.text;
        let mut reply_field = None;
        layout.for_each_field(text, |field| {
            if reply_field.is_none()
                && REPLY_FIELDS.iter().any(|name| field.key.is_ignoring_case(text, name))
                && is_given(text, &field.value)
                && !field.value.contains(&layout.board.start)
            {
                reply_field = Some(unquote(&text[field.key.span.clone()]));
            }
        });
        reply_field.map_or(Ok(()), |field| Err(RecordError::UngradedReply(field)))
    }

    /// Adds the verdict to the score of the record's group, if there is a `group_field`.
    fn count_in_group(
        &self,
        parsed: &ParsedRecord<'_>,
        rounds: u64,
        verdict: &Verdict,
        tally: &mut Tally,
    ) -> Result<(), RecordError> {
        let Some(field) = &self.group_field else { return Ok(()) };
        let text = parsed.record.text;
        let value = parsed.layout.find(text, field)?;
        tally.extras.has_group_field |= value.is_some();
        let name = value.map(|value| group_name(text, value)).unwrap_or_default();
        tally.graded.groups.field.get_or_insert_with(|| field.clone());
        tally.graded.groups.count(&name, rounds, verdict.label());
        Ok(())
    }
}

impl Task for Check {
    type State = Grader;

    fn settings(&self) -> String {
        let mut settings = format!("check {:?} {:?}", self.answer_field, self.grading);
        if let Some(field) = &self.group_field {
            settings += &format!(" by {field:?}");
        }
        if self.refuses_ungraded_replies {
            settings += " refusing ungraded replies";
        }
        settings
    }

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        grader: &mut Grader,
        mut parsed: ParsedRecord<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<TaskOutput, RecordError> {
        if self.refuses_ungraded_replies {
            Self::refuse_ungraded_reply(parsed.record, parsed.layout)?;
        }
        let GradedRecord { outcome, verdict, answer } = self.grade_record(grader, &mut parsed)?;
        let ParsedRecord { record, layout, .. } = parsed;
        let line = self
            .rewriter
            .open(record, layout, out, |out| rewrite::copy(record, layout.board.clone(), out));
        // The copy omits any field that has the name of a result. That must not lose the board or
        // the answer, and no result stands in for either (hence `None`).
        if line.has_left_out {
            self.rewriter.check_not_left_out(record, layout, "field", &layout.board, None)?;
            if let Some(answer) = &answer {
                self.rewriter.check_not_left_out(record, layout, "answer_field", answer, None)?;
            }
        }
        // A skipped record must not be counted anywhere, so nothing is counted until no skippable
        // error can follow. `count_in_group` can raise the last one, and does so before it counts.
        self.count_in_group(&parsed, outcome.rounds, &verdict, tally)?;
        tally.graded.all.count(outcome.rounds, verdict.label());
        let candies_fell_first = self.options.settle_first && outcome.floating;
        tally.extras.unchanged += u64::from(outcome.rounds == 0 && !candies_fell_first);
        // The summary says how `--extract=loose`, which takes a reply's last matrix, would grade
        // the unreadable replies. That keeps a formatting problem from being blamed on the model.
        if verdict.reason == Reason::Unreadable
            && self.grading.extract != Some(Rule::Loose)
            && let Some(answer) = answer
        {
            let loosely = Grading { extract: Some(Rule::Loose), explain: false };
            // The field's name (`""`) would appear only in the verdict's detail, which is dropped.
            let Verdict { reason, .. } =
                grader.grade(record, answer, "", parsed.solver, &self.options, loosely);
            tally.extras.loosely_read += u64::from(reason != Reason::Unreadable);
            tally.extras.loosely_right += u64::from(reason == Reason::Ok);
        }

        out.push(b"\"rounds\":");
        push_number(outcome.rounds, out);
        out.push(b",\"correct\":");
        out.push(if verdict.reason == Reason::Ok { b"true" } else { b"false" });
        out.push(b",\"reason\":");
        push_string(verdict.reason.name(), out);
        out.push(b",\"detail\":");
        push_string(&verdict.detail, out);
        if self.grading.explain {
            out.push(b",\"mistake\":");
            push_string(verdict.label(), out);
        }
        out.push(b"}\n");
        Ok(TaskOutput { outcome, line })
    }
}

/// Returns the name of the group for a value in a valid record: a string's content, the empty
/// string for null or NaN, and compact JSON for anything else.
fn group_name(text: &[u8], value: Range<usize>) -> Cow<'_, str> {
    if !is_given(text, &value) {
        return "".into();
    }
    match &text[value] {
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => String::from_utf8_lossy(plain),
        escaped @ [b'"', ..] => unquote(escaped).into(),
        nested @ [b'[' | b'{', ..] => compact(&String::from_utf8_lossy(nested)).into(),
        other => String::from_utf8_lossy(other),
    }
}

/// Removes the whitespace outside strings. This does not parse the JSON, because that would round
/// numbers and refuse NaN.
fn compact(json: &str) -> String {
    let mut compact = String::with_capacity(json.len());
    let mut in_string = false;
    let mut is_escaped = false;
    for character in json.chars() {
        if character == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = character == '\\' && !is_escaped;
        if in_string || !character.is_ascii_whitespace() {
            compact.push(character);
        }
    }
    compact
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_itself_and_anything_else_its_compact_json() {
        for (json, wanted) in [
            (r#"" a é ""#, " a é "),
            (r#""\u0061\n\"""#, "a\n\""),
            (r#""""#, ""),
            ("null", ""),
            ("NaN", ""),
            ("0.70", "0.70"),
            ("false", "false"),
            ("{ \"a b\" :\r\n[1, NaN] }", r#"{"a b":[1,NaN]}"#),
            (r#"["\" ", "\\", " "]"#, r#"["\" ","\\"," "]"#),
        ] {
            assert_eq!(group_name(json.as_bytes(), 0..json.len()), wanted);
        }
    }
}
