//! Paths that cannot be used as they were given.

use crate::error::Error;
use crate::text::printable;

/// Found before any work starts.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("{folder} holds no .ndjson, .jsonl or .json file, plain or with .gz or .zst")]
    NoDataset { folder: String },
    #[error("the output {output} is also the input {input}; write it somewhere else")]
    OutputIsInput { output: String, input: String },
    #[error("the output {output} is also the output {other}; write it somewhere else")]
    SameOutput { output: String, other: String },
}

impl From<PathError> for Error {
    fn from(error: PathError) -> Self {
        Self::Request(printable(&error.to_string()))
    }
}
