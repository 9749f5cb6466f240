//! Reads a file's metadata, and carries it over to an output.
//!
//! Arrow, Spark, pandas and `datasets` each keep a schema of their own there, with the types that
//! Parquet lacks, such as time zones and categories. Those must follow the output's columns.
//! Otherwise Spark would hide the added columns, pyarrow would ignore its whole schema, and pandas
//! would cast a replaced column to its old type.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::schema::types::TypePtr;
use polars_arrow_format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow_format::ipc::{self as arrow, MessageHeader};
use serde_json::{Value, json};

use super::file::damage;
use super::schema::Content;

const ARROW_KEY: &str = "ARROW:schema";

/// Arrow's schema is the Base64 of an IPC message: this marker, a length, and a FlatBuffer.
const ARROW_MARKER: &[u8] = &[0xff; 4];

fn decode_arrow(text: &str) -> Option<arrow::Message> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    let message = arrow::MessageRef::read_as_root(bytes.strip_prefix(ARROW_MARKER)?.get(4..)?);
    message.ok()?.try_into().ok()
}

/// What other libraries have noted about a file's columns.
pub struct Notes {
    /// Arrow's field for each column, or none at all.
    arrow: Vec<arrow::Field>,
    /// The type of each column in `datasets`, by name. It has the names of class labels.
    features: Value,
    pub range_index: Option<RangeIndex>,
}

/// A named index of evenly spaced integers, such as ids. pandas stores no column for it.
pub struct RangeIndex {
    pub name: String,
    pub start: i64,
    pub step: i64,
}

impl Notes {
    /// Reads the metadata of a file of this many rows.
    pub fn new(metadata: Option<&Vec<KeyValue>>, rows: i64) -> Self {
        let text = |key| metadata?.iter().find(|entry| entry.key == key)?.value.as_deref();
        let json = |key| text(key).and_then(|text| text.parse::<Value>().ok()).unwrap_or_default();
        let arrow = match text(ARROW_KEY).and_then(decode_arrow).and_then(|it| it.header) {
            Some(MessageHeader::Schema(schema)) => schema.fields.unwrap_or_default(),
            _ => Vec::new(),
        };
        let index = &json("pandas")["index_columns"][0];
        let range = index["start"].as_i64().zip(index["step"].as_i64());
        // pyarrow keeps the entry when it filters a table, so one of another length is stale.
        let range = range.filter(|&(start, step)| {
            let span = index["stop"].as_i64().map(|stop| i128::from(stop) - i128::from(start));
            let len = span.and_then(|span| {
                (span + i128::from(step) - i128::from(step.signum())).checked_div(step.into())
            });
            len == Some(rows.into())
        });
        let range_index = index["name"].as_str().zip(range);
        Self {
            arrow,
            features: json("huggingface")["info"]["features"].clone(),
            range_index: range_index.map(|(name, (start, step))| RangeIndex {
                name: name.into(),
                start,
                step,
            }),
        }
    }

    /// Whether the column with this index and name has the same type in both files.
    pub fn agree_on(&self, other: &Self, index: usize, name: &str) -> bool {
        self.arrow.get(index) == other.arrow.get(index)
            && self.features[name] == other.features[name]
    }

    /// Returns the words for something that the file would lose if a row were dropped from it.
    pub fn lost_by_dropping_rows(&self) -> Option<String> {
        if let Some(RangeIndex { name, .. }) = &self.range_index {
            return Some(format!("the pandas index `{name}`"));
        }
        let name = self.arrow.iter().find(|field| has_ordered_dictionary(field))?.name.as_ref()?;
        Some(format!("the order of the categories of `{name}`"))
    }
}

/// Whether a field, or one inside it, has categories whose order only its dictionary records. That
/// is rebuilt when rows are dropped. polars also notes the order of its enums in the field.
fn has_ordered_dictionary(field: &arrow::Field) -> bool {
    let mut keys = field.custom_metadata.iter().flatten().flat_map(|entry| &entry.key);
    let is_ordered = field.dictionary.as_ref().is_some_and(|dictionary| dictionary.is_ordered);
    (is_ordered && !keys.any(|key| key.starts_with("_PL_ENUM")))
        || field.children.iter().flatten().any(has_ordered_dictionary)
}

/// How an output's columns differ from its input's.
pub struct Changes<'a> {
    /// The input's columns.
    pub own: &'a [TypePtr],
    /// The indices of those that the output keeps.
    pub kept: &'a [usize],
    pub added: &'a [(&'a str, Content<'a>)],
}

impl Changes<'_> {
    /// Returns the output's metadata. A schema that does not describe the input's columns is left
    /// out. Fails if Arrow's cannot be read, since it may be the only record of some types.
    pub fn apply(&self, entries: &[KeyValue]) -> Result<Vec<KeyValue>> {
        let arrow =
            entries.iter().find(|entry| entry.key == ARROW_KEY).and_then(|it| it.value.as_ref());
        if arrow.is_some_and(|text| decode_arrow(text).is_none()) {
            return Err(damage(
                "its Arrow schema cannot be read; write NDJSON, which does not need it",
            ));
        }
        let updated = |KeyValue { key, value }: &KeyValue| match value {
            Some(value) => Some(KeyValue::new(key.clone(), self.update(key, value)?)),
            None => Some(KeyValue::new(key.clone(), None)),
        };
        Ok(entries.iter().filter_map(updated).collect())
    }

    fn update(&self, key: &str, value: &str) -> Option<String> {
        match key {
            ARROW_KEY => self.update_arrow(value),
            "org.apache.spark.sql.parquet.row.metadata" => self.update_spark(value),
            "pandas" if self.kept.len() < self.own.len() => self.update_pandas(value),
            _ => Some(value.into()),
        }
    }

    /// Returns a description of each of the output's columns, given those of the input's.
    /// `describe` makes one for an added column.
    fn columns<T: Clone>(
        &self,
        own: &[T],
        describe: impl Fn(&str, Content<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let kept = self.kept.iter().map(|&index| own.get(index).cloned());
        let added = self.added.iter().map(|&(name, content)| describe(name, content));
        kept.chain(added).collect::<Option<_>>().filter(|_| own.len() == self.own.len())
    }

    fn update_arrow(&self, text: &str) -> Option<String> {
        let mut message = decode_arrow(text)?;
        let Some(MessageHeader::Schema(schema)) = &mut message.header else { return None };
        let own = schema.fields.take()?;
        schema.fields = Some(self.columns(&own, |name, content| {
            let of_type = |type_| arrow::Field { type_: Some(type_), ..Default::default() };
            let integer = arrow::Int { bit_width: 64, is_signed: true };
            let field = match content {
                Content::Integer => of_type(arrow::Type::Int(integer.into())),
                Content::Text => of_type(arrow::Type::Utf8(arrow::Utf8 {}.into())),
                Content::Like(boards) => {
                    let mut steps = boards.path.iter();
                    let column = own.get(*steps.next()?)?;
                    steps
                        .try_fold(column, |field, &step| field.children.as_ref()?.get(step))?
                        .clone()
                }
                Content::Unsigned | Content::Matrix | Content::Messages => return None,
            };
            Some(arrow::Field { name: Some(name.into()), nullable: true, ..field })
        })?);
        // The schema has its own copy of the other metadata.
        for arrow::KeyValue { key, value } in schema.custom_metadata.iter_mut().flatten() {
            if key.as_deref() == Some("pandas") {
                *value = value.as_ref().and_then(|value| self.update("pandas", value));
            }
        }

        let mut message = Builder::new().finish(&message, None).to_vec();
        message.resize(message.len().next_multiple_of(8), 0);
        let len = u32::try_from(message.len()).ok()?.to_le_bytes();
        Some(BASE64_STANDARD.encode([ARROW_MARKER, &len, &message].concat()))
    }

    fn update_spark(&self, text: &str) -> Option<String> {
        let own: Value = serde_json::from_str(text).ok()?;
        let fields = self.columns(own["fields"].as_array()?, |name, content| {
            let kind = match content {
                Content::Integer => &json!("long"),
                Content::Text => &json!("string"),
                Content::Like(boards) => {
                    boards.path.iter().fold(&own, |kind, &step| &kind["fields"][step]["type"])
                }
                Content::Unsigned | Content::Matrix | Content::Messages => return None,
            };
            Some(json!({"name": name, "type": kind, "nullable": true, "metadata": {}}))
        })?;
        Some(json!({"type": "struct", "fields": fields}).to_string())
    }

    /// pandas needs no entry for an added column, so only those of the columns that are gone are
    /// removed. It does need one for each column of its index.
    fn update_pandas(&self, text: &str) -> Option<String> {
        let mut schema: Value = serde_json::from_str(text).ok()?;
        let index = schema["index_columns"].as_array()?.clone();
        schema.get_mut("columns")?.as_array_mut()?.retain(|column| {
            let name = &column["field_name"];
            index.contains(name) || self.kept.iter().any(|&kept| name == self.own[kept].name())
        });
        Some(schema.to_string())
    }
}
