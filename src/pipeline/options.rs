//! The settings that all commands share, and the checks that they do not conflict.

use candymill_base::error::{Error, Naming, field_name};
use candymill_board::{CellValues, Engine, MAX_SIDE};

use crate::io::{CHUNK_BYTES, MAX_RECORD_BYTES};
use crate::json::rewrite::{AddedField, FieldChanges, Rewriter};
use crate::json::{Layout, Notation};

/// The settings of [`process`](crate::process) and [`grade`](crate::grade()). Each field except
/// `answer_after` and `loose` matches the flag of `candymill run` with that name.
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
    /// If set, the input board is kept, and the stable board is added under this key.
    pub output_field: Option<String>,
    /// Whether to write only the stable matrix, without the rest of the record.
    pub bare: bool,
    /// Whether to add each round's removed cells and resulting board.
    pub trace: bool,
    /// Whether to add a hash of the input board, which stays the same if the colours are renamed or
    /// the board is mirrored left to right.
    pub fingerprint: bool,
    /// The text to put before the name of each added field, except `output_field`.
    pub prefix: String,
    /// Whether an added field may replace a field of the record that has another value, which is
    /// otherwise an error even with `skip_bad`. This also drops the `trace` and `fingerprint` of an
    /// earlier run.
    pub replace_fields: bool,
    /// Whether candies fall before the board is first scanned for runs.
    pub settle_first: bool,
    /// The numbers that stand for an empty cell and for a hole.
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
    /// The number of columns, from 1 to 4096, of a board that is given as a flat list. Such a board
    /// is written as a flat list too.
    pub cols: Option<usize>,
    /// If set, [`grade`](crate::grade()) reads only what follows the last occurrence of this text
    /// in a reply, as `candymill check --answer-after` does.
    pub answer_after: Option<String>,
    /// Whether [`grade`](crate::grade()) accepts a reply's last matrix even if it is not declared
    /// as the answer, as `candymill check --extract=loose` does. That is not safe for rewards.
    pub loose: bool,
    /// Whether to count bad records and go on, instead of stopping at the first.
    pub skip_bad: bool,
    /// The size limit of a record, and of a trace, in bytes. The default is 64 MiB.
    pub max_record_bytes: usize,
    /// The number of worker threads. The default, 0, means one for each core.
    pub threads: usize,
    /// If set, the input's name is added under this key.
    pub(crate) source_field: Option<String>,
    /// Whether the input is a Spark *split*: a range of a file, cut at any line end.
    pub(crate) is_split: bool,
    /// The top-level keys of a level that `play` treats as the user's own data.
    pub(crate) keep: Vec<String>,
    /// The number of records before this input, when Spark divides a `play` among its tasks.
    pub(crate) levels_before: u64,
    /// If set, `play` plays only the records with these numbers, counted from 1.
    pub(crate) only_levels: Option<std::ops::Range<u64>>,
    pub(crate) engine: Engine,
    /// The approximate size of a batch's input.
    pub(crate) chunk_bytes: usize,
    /// How messages spell a setting: as a flag of the command, or as a field of this struct.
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

/// A reason why some settings are invalid. [`Options::refuse`] turns it into an error.
pub(crate) enum Conflict {
    /// `bare` leaves no place for the field that this setting adds.
    Bare(&'static str),
    /// A setting names a field that the output adds.
    AddedField {
        setting: &'static str,
        field: String,
    },
    /// What this setting writes has no Parquet form.
    NoParquetForm(&'static str),
    AnswerIsBoard,
    EmptyAnswerAfter,
    ColsOutOfRange,
}

impl Options {
    /// Returns a record parser that looks for the board where these options say.
    pub(crate) fn layout(&self) -> Layout {
        Layout::new(&self.field, self.notation())
    }

    pub(crate) fn notation(&self) -> Notation {
        Notation { values: self.values, cols: self.cols }
    }

    /// Fails if an option cannot go with a Parquet output.
    pub(crate) fn refuse_for_parquet(&self) -> Result<(), Error> {
        match [("trace", self.trace), ("bare", self.bare)].into_iter().find(|&(_, is_set)| is_set) {
            Some((setting, _)) => Err(self.refuse(Conflict::NoParquetForm(setting))),
            None => Ok(()),
        }
    }

    /// Returns the error that describes a conflict, with the settings spelt by `naming`.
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
            Conflict::NoParquetForm(setting) => format!(
                "{} has no Parquet form; leave it out, or write one file such as out.ndjson",
                name(setting)
            ),
            Conflict::ColsOutOfRange => format!("{} must be from 1 to {MAX_SIDE}", name("cols")),
            Conflict::EmptyAnswerAfter => format!("{} must not be empty", name("answer_after")),
            Conflict::AnswerIsBoard => {
                let [field, answer_field] = ["field", "answer_field"].map(name);
                format!("{field} and {answer_field} must differ: the board is the question")
            }
        })
    }

    /// Returns the rewriter, which copies a record's own fields to its output line. `results` lists
    /// every field that the command can add, in output order, each with whether this run writes it.
    /// Those fields come after any `output_field`, and before any `source_field`.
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
        let user_named = |setting, name: &str, added: &[AddedField]| {
            self.refuse_added(setting, name, added)?;
            Ok::<_, Error>(AddedField { name: name.into(), chosen_by: Some(setting) })
        };
        if let Some(name) = &self.source_field {
            changes.added.push(user_named("source_field", name, &changes.added)?);
        }
        if !self.bare {
            self.refuse_added("field", &self.field, &changes.added)?;
        }
        if let Some(name) = &self.output_field {
            changes.added.insert(0, user_named("output_field", name, &changes.added)?);
        }
        Ok(Rewriter::new(&self.field, changes))
    }

    /// Returns, as text, every option that the output can depend on. `--resume` keeps an earlier
    /// run's output file only if this text has not changed.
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

    /// Fails if `field`, the value of `setting`, is among the fields that the output adds.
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
