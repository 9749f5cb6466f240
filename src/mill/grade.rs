//! The task of `check`: compare each record's answer with its stable board.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::stabilize::refuse_added_name;
use super::{Applied, Options, Task};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::kernel::Outcome;
use crate::record::spell::push_number;
use crate::record::write::{self, Rewriter};
use crate::record::{Fault, Layout, Record, Slot, decode_value};
use crate::text::printable;

const ADDED: [&str; 4] = ["rounds", "correct", "reason", "detail"];
const EXPECTED: &str = "expected";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Ok,
    Cell,
    Shape,
    Unreadable,
    Missing,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Cell => "cell",
            Self::Shape => "shape",
            Self::Unreadable => "unreadable",
            Self::Missing => "missing",
        }
    }
}

pub struct Grade {
    answer_field: String,
    settle_first: bool,
    checks_expected: bool,
    rewriter: Rewriter,
    /// Known even if the run is cut short.
    pub saw_wrong_answer: Arc<AtomicBool>,
}

#[derive(Default)]
pub struct Grader {
    /// Answers by the rounds of their board, and how they fared.
    pub counts: BTreeMap<(u64, Reason), u64>,
    stable_text: Buffer,
    answer: Slot,
    detail: String,
}

impl Grade {
    pub fn new(options: &Options, answer_field: &str) -> Result<Self> {
        refuse_added_name("--field", &options.field, &ADDED)?;
        refuse_added_name("--answer-field", answer_field, &ADDED)?;
        if options.field == answer_field {
            return Err(Error::Request(
                "--field and --answer-field must differ: the board is the question".into(),
            ));
        }
        Ok(Self {
            answer_field: answer_field.into(),
            settle_first: options.settle_first,
            checks_expected: options.field != EXPECTED && answer_field != EXPECTED,
            rewriter: Rewriter::new(&options.field, &ADDED),
            saw_wrong_answer: Arc::default(),
        })
    }
}

impl Grader {
    /// Compares a value of the record with the board in `stable`, and words any difference in `detail`.
    fn compare(
        &mut self,
        record: Record<'_>,
        value: Range<usize>,
        name: &str,
        stable: &mut Slot,
    ) -> Reason {
        self.detail.clear();
        if record.text[value.clone()] == *self.stable_text {
            return Reason::Ok;
        }
        if let Err(fault) = decode_value(record, value, name, &mut self.answer) {
            self.detail = fault.cause;
            return Reason::Unreadable;
        }
        let (given, right) = (self.answer.grid(), stable.grid());
        if (given.rows, given.cols) != (right.rows, right.cols) {
            write!(
                self.detail,
                "{}x{}, should be {}x{}",
                given.rows, given.cols, right.rows, right.cols
            )
            .ok();
            return Reason::Shape;
        }
        let Some(index) = given.cells.iter().zip(&right.cells).position(|(a, b)| a != b) else {
            return Reason::Ok;
        };
        let (row, col) = right.position(index);
        write!(
            self.detail,
            "row {row}, column {col}: {}, should be {}",
            given.cells[index], right.cells[index]
        )
        .ok();
        Reason::Cell
    }
}

impl Task for Grade {
    type State = Grader;

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    fn apply(
        &self,
        grader: &mut Grader,
        record: Record<'_>,
        layout: &Layout,
        slot: &mut Slot,
        out: &mut Buffer,
    ) -> Result<Applied, Fault> {
        let outcome @ Outcome { rounds, .. } = slot.stabilize(self.settle_first);
        grader.stable_text.clear();
        slot.encode(&mut grader.stable_text);

        // pandas has null or NaN where a record has no such field.
        let expected =
            if self.checks_expected { layout.find(record.text, EXPECTED)? } else { None };
        let is_given =
            |value: &Range<usize>| !matches!(&record.text[value.clone()], b"null" | b"NaN");
        match expected.filter(is_given).map(|value| grader.compare(record, value, EXPECTED, slot)) {
            None | Some(Reason::Ok) => {}
            Some(Reason::Unreadable) => {
                return Err(Fault::new(format!("\"expected\" is not a board: {}", grader.detail)));
            }
            Some(_) => {
                return Err(Fault::new(format!(
                    "the board does not lead to \"expected\" ({}); if a solution changed the board in place, give it a copy",
                    grader.detail
                )));
            }
        }
        let reason = match layout.find(record.text, &self.answer_field) {
            Ok(Some(value)) if value != layout.board => {
                grader.compare(record, value, &self.answer_field, slot)
            }
            Ok(_) => {
                grader.detail = format!("no \"{}\" field", printable(&self.answer_field));
                Reason::Missing
            }
            Err(twice) => {
                grader.detail = twice.cause;
                Reason::Unreadable
            }
        };
        *grader.counts.entry((rounds, reason)).or_default() += 1;
        if reason != Reason::Ok && !self.saw_wrong_answer.load(Ordering::Relaxed) {
            self.saw_wrong_answer.store(true, Ordering::Relaxed);
        }

        let replaced = self
            .rewriter
            .open(record, layout, out, |out| write::copy(record, layout.board.clone(), b',', out));
        out.push(b"\"rounds\":");
        push_number(rounds, out);
        out.push(if reason == Reason::Ok {
            b",\"correct\":true,\"reason\":\""
        } else {
            b",\"correct\":false,\"reason\":\""
        });
        out.push(reason.name().as_bytes());
        out.push(b"\",\"detail\":");
        serde_json::to_writer(&mut *out, &grader.detail).map_err(Fault::new)?;
        out.push(b"}\n");
        Ok(Applied { outcome, replaced })
    }
}
