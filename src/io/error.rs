//! Paths that cannot be used as they were given.

use candymill_base::error::Error;
use candymill_base::text::printable;

/// Why a run is refused. Nearly all of these are found before any work starts.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("{folder} holds no .ndjson, .jsonl, .json or part-*.txt file, plain or with .gz or .zst{}", if *has_exclusions { ", that is not excluded" } else { "" })]
    NoDataset { folder: String, has_exclusions: bool },
    #[error(
        "{first} and {second} {}, so its records would count twice; give only one, or leave one out with --exclude",
        if *are_twins { "look like one file, packed in two ways" } else { "are the same file" }
    )]
    ReadTwice { first: String, second: String, are_twins: bool },
    #[error(
        "{path} would not be read: {why}; mend that, or leave it out on purpose with {exclusion}"
    )]
    Unread { path: String, why: &'static str, exclusion: String },
    #[error("{output} would hold {format}, which is not what its name says; {fix}")]
    Misnamed { output: String, format: &'static str, fix: String },
    #[error("there is no record to write, so {output} was kept; if it is to go, remove it")]
    WouldEmpty { output: String },
    #[error("the output {output} is also the input {input}; write it somewhere else")]
    OutputIsInput { output: String, input: String },
    #[error(
        "{input} is no regular file, so it cannot have an output of its own; write to one file"
    )]
    Unnamed { input: String },
    #[error(
        "the inputs {first} and {second} would both be written to {output}; name the folder that holds both"
    )]
    SameShard { first: String, second: String, output: String },
    #[error("the output {output} is also an input, {input}; write it somewhere else")]
    ShardIsInput { output: String, input: String },
    #[error(
        "the output {output} is or lies in the input folder {input}, where the next run would take it for input; write it somewhere else{}",
        exclusion.as_ref().map(|flag| format!(", or add {flag}")).unwrap_or_default()
    )]
    InsideInput { output: String, input: String, exclusion: Option<String> },
    #[error(
        "{input} cannot be cut into parts: only plain UTF-8 with a record on each line can, in a file that can seek"
    )]
    Uncuttable { input: String },
    #[error(
        "{earlier} holds results of {input}, cut another way, and would double its records; remove those, or write somewhere else"
    )]
    CutOtherwise { earlier: String, input: String },
    #[error(
        "{output} would stand beside its twin {twin}, and double its records; remove one, or write somewhere else"
    )]
    BesideTwin { output: String, twin: String },
    #[error(
        "{output} holds the results of {earlier}, and would be replaced by those of {input}; write each input to a folder of its own, or remove that file"
    )]
    OtherOrigin { output: String, earlier: String, input: String },
    #[error(
        "another run is at work on the same outputs in {folder}; wait for it, or write somewhere else"
    )]
    Busy { folder: String },
    #[error("the output {output} is also the output {other}; write it somewhere else")]
    SameOutput { output: String, other: String },
}

impl From<PathError> for Error {
    fn from(error: PathError) -> Self {
        Self::Request(printable(&error.to_string()))
    }
}
