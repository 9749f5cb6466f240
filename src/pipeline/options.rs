//! The settings of a run.

use crate::io::input::{CHUNK_BYTES, MAX_RECORD_BYTES};
use crate::json::rewrite::{AddedField, FieldChanges, Rewriter};
use crate::json::{Layout, Notation};
use candymill_base::error::{Error, Naming, field_name};
use candymill_board::{CellValues, Engine, MAX_SIDE};

/// How [`process`](crate::process) reads and writes records. Each field but `answer_after` and
/// `loose` is the flag of `candymill run` with that name.
///
/// ```
/// let mut options = candymill::Options::default();
/// options.field = "grid".into();
/// options.bare = true;
///
/// let mut output = Vec::new();
/// candymill::process(&br#"{"grid":[[2,2,2,5]]}"#[..], &mut output, &options)?;
/// assert_eq!(output, b"[[0,0,0,5]]\n");
/// # Ok::<(), candymill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The key that holds the board, or a path such as `doc.board`. The default is `board`.
    pub field: String,
    /// Keep the input board, and add the stable one under this key.
    pub output_field: Option<String>,
    /// Write only the stable matrix.
    pub bare: bool,
    /// Add each round's removed cells and resulting board.
    pub trace: bool,
    /// Add a hash of the input board that ignores its colours' names and a left-right mirror.
    pub fingerprint: bool,
    /// Put this before the name of each added field, except `output_field`.
    pub prefix: String,
    /// Let an added field replace a record's own that has another value, which is otherwise an error
    /// even with `skip_bad`. Also drop an earlier run's `trace` and `fingerprint`.
    pub replace_fields: bool,
    /// Let candies fall before the first scan.
    pub settle_first: bool,
    /// The values of an empty cell and of a hole.
    ///
    /// ```
    /// let mut options = candymill::Options::default();
    /// options.values = candymill::CellValues::new(-1, Some(-2))?;
    /// options.bare = true;
    ///
    /// let mut output = Vec::new();
    /// candymill::process(&b"[[4,5,6],[-2,-2,7],[0,0,0]]"[..], &mut output, &options)?;
    /// assert_eq!(output, b"[[-1,-1,-1],[-2,-2,6],[4,5,7]]\n");
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub values: CellValues,
    /// The columns of a board that is given as a flat list, from 1 to 4096. It comes out flat.
    pub cols: Option<usize>,
    /// For [`grade`](crate::grade()): only what follows the last of this text in a reply counts, as
    /// with `candymill check --answer-after`.
    pub answer_after: Option<String>,
    /// For [`grade`](crate::grade()): take a reply's last matrix even if it is not declared as the
    /// answer, as with `candymill check --extract=loose`. That is not safe for rewards.
    pub loose: bool,
    /// Count bad records and go on, instead of stopping at the first.
    pub skip_bad: bool,
    /// The longest record, and the longest trace. The default is 64 MiB.
    pub max_record_bytes: usize,
    /// Worker threads. The default, 0, means one for each core.
    pub threads: usize,
    /// Add the input's name under this key.
    pub(crate) source_field: Option<String>,
    /// Whether the input is a piece of a file that Spark cuts at any line end.
    pub(crate) is_split: bool,
    /// For `play`: the top-level keys of a level that are the user's own data.
    pub(crate) keep: Vec<String>,
    /// For a share of a larger `play`: the records before this input, and the numbers to play.
    pub(crate) levels_before: u64,
    pub(crate) only_levels: Option<std::ops::Range<u64>>,
    pub(crate) engine: Engine,
    pub(crate) chunk_bytes: usize,
    pub(crate) naming: Naming,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            field: "board".into(),
            output_field: None,
            bare: false,
            trace: false,
            fingerprint: false,
            prefix: String::new(),
            replace_fields: false,
            settle_first: false,
            values: CellValues::default(),
            cols: None,
            answer_after: None,
            loose: false,
            skip_bad: false,
            max_record_bytes: MAX_RECORD_BYTES,
            threads: 0,
            source_field: None,
            is_split: false,
            keep: Vec::new(),
            levels_before: 0,
            only_levels: None,
            engine: Engine::default(),
            chunk_bytes: CHUNK_BYTES,
            naming: field_name,
        }
    }
}

/// Settings that cannot be followed.
pub(crate) enum Conflict {
    /// `bare` leaves no place for what this setting adds.
    Bare(&'static str),
    /// A setting names a field that the output adds.
    AddedField {
        setting: &'static str,
        field: String,
    },
    AnswerIsBoard,
    EmptyAnswerAfter,
    ColsOutOfRange,
}

impl Options {
    /// For parsing records as these options say.
    pub(crate) fn layout(&self) -> Layout {
        Layout::new(&self.field, self.notation())
    }

    pub(crate) fn notation(&self) -> Notation {
        Notation { values: self.values, cols: self.cols }
    }

    pub(crate) fn refuse(&self, conflict: Conflict) -> Error {
        let name = self.naming;
        Error::Request(match conflict {
            Conflict::Bare(setting) => {
                let [bare, setting] = ["bare", setting].map(name);
                format!("{bare} writes only the matrix, so it cannot go with {setting}")
            }
            Conflict::AddedField { setting, field } => {
                let setting = name(setting);
                format!("{setting} cannot be `{field}`: the output adds a field of that name")
            }
            Conflict::ColsOutOfRange => format!("{} must be from 1 to {MAX_SIDE}", name("cols")),
            Conflict::EmptyAnswerAfter => format!("{} must not be empty", name("answer_after")),
            Conflict::AnswerIsBoard => {
                let [field, answer_field] = ["field", "answer_field"].map(name);
                format!("{field} and {answer_field} must differ: the board is the question")
            }
        })
    }

    /// Returns the rewriter for a command. `results` has every field that the command can add, in the
    /// order of its lines, each with whether this run writes it. They come after any `output_field`,
    /// and before any `source_field`.
    ///
    /// Fails if two added fields would have one name, or if one would hide the board.
    pub(crate) fn rewriter(&self, results: &[(&str, bool)]) -> Result<Rewriter, Error> {
        let has_prefix = !self.prefix.is_empty();
        let mut changes =
            FieldChanges { has_prefix, may_replace: self.replace_fields, ..Default::default() };
        for &(name, is_written) in results {
            let name = format!("{}{name}", self.prefix);
            if is_written {
                changes.added.push(AddedField { name, chosen_by: None });
            } else if self.replace_fields {
                changes.dropped.push(name);
            }
        }
        let chosen = |setting, name: &str, added: &[AddedField]| {
            self.refuse_added(setting, name, added)?;
            Ok::<_, Error>(AddedField { name: name.into(), chosen_by: Some(setting) })
        };
        if let Some(name) = &self.source_field {
            changes.added.push(chosen("source_field", name, &changes.added)?);
        }
        if !self.bare {
            self.refuse_added("field", &self.field, &changes.added)?;
        }
        if let Some(name) = &self.output_field {
            changes.added.insert(0, chosen("output_field", name, &changes.added)?);
        }
        Ok(Rewriter::new(&self.field, changes))
    }

    /// All that a result can depend on, as text to compare.
    pub(crate) fn settings(&self) -> String {
        let Self {
            field,
            output_field,
            bare,
            trace,
            fingerprint,
            prefix,
            replace_fields,
            settle_first,
            values,
            cols,
            answer_after,
            skip_bad,
            max_record_bytes,
            source_field,
            engine,
            loose: _,
            is_split: _,
            keep: _,
            levels_before: _,
            only_levels: _,
            threads: _,
            chunk_bytes: _,
            naming: _,
        } = self;
        let switches = [
            *bare,
            *trace,
            *fingerprint,
            *replace_fields,
            *settle_first,
            *skip_bad,
            matches!(engine, Engine::Scalar),
        ];
        format!(
            "{:?}",
            (
                field,
                output_field,
                source_field,
                prefix,
                values,
                cols,
                answer_after,
                max_record_bytes,
                switches
            )
        )
    }

    /// Refuses a setting whose `field` is among those that the output adds.
    pub(crate) fn refuse_added(
        &self,
        setting: &'static str,
        field: &str,
        added: &[AddedField],
    ) -> Result<(), Error> {
        if added.iter().any(|added| added.name == field) {
            return Err(self.refuse(Conflict::AddedField { setting, field: field.into() }));
        }
        Ok(())
    }
}
