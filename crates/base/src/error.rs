//! What can go wrong in a run.

use std::{fmt, io};

use crate::text::printable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a front end refers to a setting, given its field's name. Messages that advise on a setting
/// take one, so that nothing below the command line knows of flags.
pub type Naming = fn(&str) -> String;

/// The library's [`Naming`]: settings go by their fields.
pub fn field_name(setting: &str) -> String {
    format!("`{setting}`")
}

/// Why processing or generating stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record is not a board in any form that is understood, or would lose one of its own fields.
    #[error("{0}")]
    BadRecord(BadRecord),
    /// Bad records were to be skipped, but there was no other kind.
    #[error("every record is bad ({0} in all)")]
    AllRecordsBad(u64),
    /// The options contradict each other, or ask for something that cannot be done.
    #[error("{0}")]
    Request(String),
    /// An input could not be read or decoded.
    #[error("cannot read {}: {cause}", printable(name))]
    #[non_exhaustive]
    Read {
        /// The input's name.
        name: String,
        /// What went wrong.
        cause: io::Error,
    },
    /// An output could not be written.
    #[error("cannot write {}: {cause}", printable(name))]
    #[non_exhaustive]
    Write {
        /// The output's name.
        name: String,
        /// What went wrong.
        cause: io::Error,
    },
    /// A thread could not be started, or met a bug.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub fn reading(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { name: name.to_string(), cause }
    }

    pub fn writing(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { name: name.to_string(), cause }
    }

    /// Like [`Self::writing`], for a file that is to be kept. A mount that has lost its connection
    /// may report a broken pipe, which must not pass for a reader that has had enough.
    pub fn storing(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::writing(name)(io::Error::other(cause)),
            _ => Self::writing(name)(cause),
        }
    }

    pub fn cannot_start(cause: impl fmt::Display) -> Self {
        Self::Internal(format!("cannot start a thread: {cause}"))
    }

    /// For a thread that has panicked.
    pub fn met_a_bug() -> Self {
        Self::Internal("a thread met a bug".into())
    }

    /// A reader such as `head` has had enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Where a bad record is, and what is wrong with it. Displays as `FILE:LINE: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRecord {
    /// The input's name.
    pub file: String,
    /// The line that the record starts on, counted from 1.
    pub line: u64,
    /// The record's number in its input, counted from 1.
    pub record: u64,
    /// What is wrong, and the fix where there is one.
    pub cause: String,
    #[doc(hidden)]
    pub in_document: bool,
    /// The record is valid, and it is the request that has to change.
    #[doc(hidden)]
    pub is_refusal: bool,
}

impl BadRecord {
    /// What follows `FILE:LINE: `.
    pub fn message(&self) -> String {
        let Self { record, cause, .. } = self;
        if self.in_document { format!("record {record}: {cause}") } else { cause.clone() }
    }
}

impl fmt::Display for BadRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", printable(&self.file), self.line, self.message())
    }
}
