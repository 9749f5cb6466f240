//! Carries an input's metadata over to its output.
//!
//! Arrow, Spark and pandas each keep a schema of their own there, with the types that Parquet lacks,
//! such as time zones and categories. Those must follow the output's columns. Otherwise Spark would
//! hide the added columns, pyarrow would ignore its whole schema, and pandas would cast a replaced
//! column to its old type.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::file::metadata::KeyValue;
use parquet::schema::types::TypePtr;
use polars_arrow_format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow_format::ipc::{self as arrow, MessageHeader};
use serde_json::{Value, json};

use super::schema::Content;

/// How an output's columns differ from its input's.
pub struct Changes<'a> {
    /// The input's columns.
    pub own: &'a [TypePtr],
    /// The indices of those that the output keeps.
    pub kept: &'a [usize],
    pub added: &'a [(&'a str, Content<'a>)],
}

impl Changes<'_> {
    /// Returns the output's metadata. A schema that cannot be updated is left out.
    pub fn apply(&self, entries: &[KeyValue]) -> Vec<KeyValue> {
        let updated = |KeyValue { key, value }: &KeyValue| match value {
            Some(value) => Some(KeyValue::new(key.clone(), self.update(key, value)?)),
            None => Some(KeyValue::new(key.clone(), None)),
        };
        entries.iter().filter_map(updated).collect()
    }

    fn update(&self, key: &str, value: &str) -> Option<String> {
        match key {
            "ARROW:schema" => self.update_arrow(value),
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

    /// Arrow's schema is the Base64 of an IPC message: a marker, a length, and a FlatBuffer.
    fn update_arrow(&self, text: &str) -> Option<String> {
        const MARKER: &[u8] = &[0xff; 4];
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        let message =
            arrow::MessageRef::read_as_root(bytes.strip_prefix(MARKER)?.get(4..)?).ok()?;
        let mut message = arrow::Message::try_from(message).ok()?;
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
                Content::Unsigned | Content::Matrix => return None,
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
        Some(BASE64_STANDARD.encode([MARKER, &len, &message].concat()))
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
                Content::Unsigned | Content::Matrix => return None,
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
