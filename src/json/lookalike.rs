//! Guesses what was given in place of a board or a record, so that an error can name the fix.

use serde_json::Value;

use candymill_base::error::Naming;
use candymill_base::json::key::unquote;
use candymill_base::json::members::{Field, fields, items};
use candymill_base::json::syntax_report::TOLIST_HINT;
use candymill_base::shell;

/// Fields of a record that are looked at. One that has more is no wrapper.
const MOST_FIELDS: usize = 32;

/// How deep a board is looked for.
const MOST_LEVELS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookalike {
    PandasTable,
    PrintedArray,
    /// A list of records, under this key.
    Wrapper(String),
    /// A record whose board is at this path.
    Nested(String),
}

impl Lookalike {
    /// For the valid object at `at`, which has no board under `name`.
    pub fn of_record(text: &[u8], at: usize, name: &str) -> Option<Self> {
        let first = fields(text, at).next()?;
        let is_layout = ["columns", "schema"].iter().any(|key| first.key.is(text, key));
        if is_layout || is_row_number(text, &first) {
            return Some(Self::PandasTable);
        }
        let mut fields = fields(text, at).take(MOST_FIELDS);
        if let Some(list) = fields.find(|field| lists_records(text, field.value.start, name)) {
            return Some(Self::Wrapper(unquote(&text[list.key.span])));
        }
        let last_step = name.rsplit('.').next().unwrap_or(name);
        let steps = path_to(text, at, last_step, MOST_LEVELS)?;
        // A path cannot go through a key with a dot.
        let is_path = !steps.iter().any(|step| step.contains('.'));
        is_path.then(|| Self::Nested(steps.join(".")))
    }

    /// For a valid object in a board's place.
    pub fn of_object(text: &[u8]) -> Option<Self> {
        is_row_number(text, &fields(text, 0).next()?).then_some(Self::PandasTable)
    }

    /// For the content of a string in a board's place.
    pub fn of_text(text: &[u8]) -> Option<Self> {
        let is_printed =
            text.starts_with(b"array(") || (text.starts_with(b"[[") && !text.contains(&b','));
        is_printed.then_some(Self::PrintedArray)
    }

    pub fn advice(&self, name: Naming) -> String {
        match self {
            Self::PandasTable => {
                "if pandas wrote this, use to_json(orient=\"records\", lines=True)".into()
            }
            Self::PrintedArray => TOLIST_HINT.into(),
            Self::Nested(path) => {
                let setting = name("field");
                let fix = match shell::flag(&setting, path) {
                    Some(flag) if flag.starts_with('-') => format!("use {flag}"),
                    Some(_) => format!("set {setting} to {path}"),
                    None => format!("set {setting} to its path"),
                };
                format!("there is one further in: {fix}")
            }
            Self::Wrapper(key) => match shell::word(&format!(".{}[]", Value::from(&**key))) {
                Some(filter) => {
                    format!("to unwrap a list of records, pipe the file through `jq -c {filter}`")
                }
                None => "this holds a list of records, which jq can unwrap".into(),
            },
        }
    }
}

fn is_row_number(text: &[u8], field: &Field) -> bool {
    let key = &text[field.key.span.start + 1..field.key.span.end - 1];
    !key.is_empty() && key.iter().all(u8::is_ascii_digit)
}

/// Whether the value at `at` is an array that opens with a record.
fn lists_records(text: &[u8], at: usize, name: &str) -> bool {
    if text[at] != b'[' {
        return false;
    }
    let Some(first) = items(text, at).next() else { return false };
    match text[first.start] {
        b'{' => fields(text, first.start).any(|field| field.key.is_ignoring_case(text, name)),
        b'[' => items(text, first.start).next().is_some_and(|row| text[row.start] == b'['),
        _ => false,
    }
}

/// The steps from the value at `at` to a key `name`. Of a list, only the first item is looked into.
fn path_to(text: &[u8], at: usize, name: &str, levels: usize) -> Option<Vec<String>> {
    let levels = levels.checked_sub(1)?;
    let (first, rest) = match text[at] {
        b'[' => ("0".into(), path_to(text, items(text, at).next()?.start, name, levels)?),
        b'{' => fields(text, at).take(MOST_FIELDS).find_map(|Field { key, value }| {
            let is_board = key.is_ignoring_case(text, name);
            let rest =
                if is_board { Vec::new() } else { path_to(text, value.start, name, levels)? };
            Some((unquote(&text[key.span]), rest))
        })?,
        _ => return None,
    };
    Some([vec![first], rest].concat())
}
