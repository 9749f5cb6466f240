//! Wording for bad records: the cause, the spot, and the fix where there is one.

use super::syntax::{MAX_DEPTH, Snag, SnagKind, Wanted, skip_space};
use crate::text::excerpt;

pub const TOLIST_HINT: &str =
    "if this is a printed NumPy array, write `array.tolist()` as JSON instead";

pub const PANDAS_HINT: &str = "if pandas wrote this, use to_json(orient=\"records\", lines=True)";

/// Why a record is bad.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: String,
    /// The JSON itself is broken, so in a document there is no telling where the next record starts.
    pub breaks_syntax: bool,
}

impl Fault {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), breaks_syntax: false }
    }

    pub fn broken(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), breaks_syntax: true }
    }

    pub fn too_long(what: &str, limit: usize) -> Self {
        Self::new(format!(
            "{what} is longer than {limit} bytes; raise --max-record-bytes to allow it"
        ))
    }

    /// Explains what the walker met in `text`. `document_line` is the line that a document's
    /// record starts on.
    #[cold]
    pub fn from_snag(text: &[u8], Snag { at, kind }: Snag, document_line: Option<u64>) -> Self {
        let spot = spot(text, at, document_line);
        let not_utf8 = format!("the text is not UTF-8 at {spot}; save the file as UTF-8");
        let rest = &text[at..];
        match kind {
            SnagKind::TooDeep => {
                Self::new(format!("nesting is deeper than the limit of {MAX_DEPTH} at {spot}"))
            }
            SnagKind::NotUtf8 => Self::new(not_utf8),
            SnagKind::Expected(_)
                if rest.utf8_chunks().next().is_some_and(|chunk| chunk.valid().is_empty()) =>
            {
                Self::broken(not_utf8)
            }
            SnagKind::Expected(_) if rest.is_empty() => {
                // A first value that breaks on a later line is taken for a line of its own.
                let hint = match text.trim_ascii_end().last() {
                    Some(b'[' | b'{' | b',') => {
                        "; if it goes on over more lines, check their syntax"
                    }
                    _ => "",
                };
                Self::broken(format!("broken JSON: the record is cut off at {spot}{hint}"))
            }
            SnagKind::Expected(wanted) => {
                let hint = hint(&text[..at], rest, wanted)
                    .map(|hint| format!("; {hint}"))
                    .unwrap_or_default();
                Self::broken(format!(
                    "broken JSON at {spot}: expected {}, found `{}`{hint}",
                    describe(wanted),
                    excerpt(rest)
                ))
            }
        }
    }
}

fn spot(text: &[u8], at: usize, document_line: Option<u64>) -> String {
    let before = &text[..at];
    match (document_line, memchr::memrchr(b'\n', before)) {
        (Some(first), Some(line_end)) => {
            let line = first + memchr::memchr_iter(b'\n', before).count() as u64;
            format!("line {line}, byte column {}", at - line_end)
        }
        (Some(_), None) => format!("byte {} of the record", at + 1),
        (None, _) => format!("byte column {}", at + 1),
    }
}

fn describe(wanted: Wanted) -> &'static str {
    match wanted {
        Wanted::Value => "a value",
        Wanted::Key => "a key in double quotes",
        Wanted::Colon => "`:`",
        Wanted::CommaOrBrace => "`,` or `}`",
        Wanted::CommaOrBracket => "`,` or `]`",
        Wanted::Digit => "a digit",
        Wanted::Escape => "a JSON escape",
        Wanted::ClosingQuote => "the string's closing quote",
        Wanted::End => "nothing after the record",
    }
}

fn hint(before: &[u8], rest: &[u8], wanted: Wanted) -> Option<&'static str> {
    let opens_with =
        |starts: &[&str]| starts.iter().any(|start| rest.starts_with(start.as_bytes()));
    Some(match wanted {
        _ if rest[0] == 0 => "if the file is UTF-16, give it a byte order mark or save it as UTF-8",
        Wanted::End if before.ends_with(b"\r") => "lines end in CR alone: convert them to LF",
        Wanted::End if opens_with(&["{", "[", ",", "\u{feff}"]) => {
            "put one record on each line, with no comma between them"
        }
        Wanted::Key | Wanted::Value if opens_with(&["'", "True", "False", "None"]) => {
            "if Python printed this, write it with `json.dumps`"
        }
        Wanted::Value if opens_with(&["array("]) => TOLIST_HINT,
        Wanted::CommaOrBracket if rest[0].is_ascii_digit() && before.ends_with(b" ") => TOLIST_HINT,
        _ if skip_space(before, 0) == before.len() => {
            "every line must be JSON: remove titles, comments and code fences, and convert CSV"
        }
        _ => return None,
    })
}
