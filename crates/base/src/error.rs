//! The error that stops a command, and the report of a *bad record*: one JSON value of the input,
//! usually a line, that cannot be used.

use std::{fmt, io};

use crate::text::printable;

/// A result whose error is an [`Error`], unless another type is given.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A function that turns the name of a setting's field, such as `max_value`, into the name that the
/// user knows, such as `--max-value`.
///
/// Functions that write advice on a setting take one, so only the command line knows of flags.
pub type Naming = fn(&str) -> String;

/// Returns the name of a setting's field in backticks. This is the [`Naming`] of the Rust library.
pub fn field_name(setting: &str) -> String {
    format!("`{setting}`")
}

/// The reason why processing or generating stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record is not a board in any form that is understood, or would lose one of its own fields.
    #[error("{0}")]
    BadRecord(BadRecord),
    /// Bad records were to be skipped, but every record was bad. The number counts them.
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
        /// The underlying I/O error.
        cause: io::Error,
    },
    /// An output could not be written.
    #[error("cannot write {}: {cause}", printable(name))]
    #[non_exhaustive]
    Write {
        /// The output's name.
        name: String,
        /// The underlying I/O error.
        cause: io::Error,
    },
    /// A thread could not be started, or it panicked.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    /// Returns a function for `map_err` that makes an [`Error::Read`] for the input `name`.
    #[doc(hidden)]
    pub fn reading(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { name: name.to_string(), cause }
    }

    /// Returns a function for `map_err` that makes an [`Error::Write`] for the output `name`.
    #[doc(hidden)]
    pub fn writing(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { name: name.to_string(), cause }
    }

    /// Returns a function for `map_err` that makes an [`Error::Write`] for a file, not a pipe.
    ///
    /// The error never counts as a [closed pipe](Self::is_closed_pipe). A mount that has lost its
    /// connection may report a broken pipe, which must not be taken for a reader that stopped
    /// early.
    #[doc(hidden)]
    pub fn storing(name: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::writing(name)(io::Error::other(cause)),
            _ => Self::writing(name)(cause),
        }
    }

    /// Returns the error for a thread that could not be started.
    #[doc(hidden)]
    pub fn cannot_start_thread(cause: impl fmt::Display) -> Self {
        Self::Internal(format!("cannot start a thread: {cause}"))
    }

    /// Returns the error for a thread that has panicked.
    #[doc(hidden)]
    pub fn thread_panicked() -> Self {
        Self::Internal("a thread met a bug".into())
    }

    /// Whether a write failed because the reader of a pipe, such as `head`, closed it early.
    #[doc(hidden)]
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// The location of a bad record, and what is wrong with it. It displays as `FILE:LINE: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRecord {
    /// The input's name.
    pub file: String,
    /// The line that the record starts on, counted from 1.
    pub line: u64,
    /// The record's number in its input, counted from 1.
    pub record: u64,
    /// A description of the problem, with the fix where there is one.
    pub cause: String,
    /// Whether the input is a JSON document rather than one record a line. The message then gives
    /// the record's number too.
    #[doc(hidden)]
    pub in_document: bool,
    /// Whether the record itself is valid, and the user's options have to change instead.
    #[doc(hidden)]
    pub is_refusal: bool,
}

impl BadRecord {
    /// Returns the part of the displayed text that follows `FILE:LINE: `.
    #[doc(hidden)]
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
