//! The schema of a Parquet output.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as PhysicalType};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use super::boards::{BoardColumn, count_leaves};
use super::file::ParquetFile;
use super::metadata::{Changes, Notes, RangeIndex};

/// What a new column holds. Any of them may hold nulls, as the columns of most writers may.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Integer,
    /// An unsigned integer of 64 bits.
    Unsigned,
    Text,
    /// A list of rows of 32-bit integers.
    Matrix,
    /// A list of chat messages, with a leaf of text for `role` and then one for `content`.
    Messages,
    /// The same type as the input's boards.
    Like(&'a BoardColumn),
}

impl Content<'_> {
    fn to_parquet(self, name: &str) -> Result<TypePtr> {
        let leaf = |name, physical, logical| {
            let leaf = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            leaf.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
        };
        match self {
            Self::Integer => leaf(name, PhysicalType::INT64, None),
            Self::Unsigned => {
                leaf(name, PhysicalType::INT64, Some(LogicalType::integer(64, false)))
            }
            Self::Text => leaf(name, PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
            Self::Matrix => {
                let row =
                    list("element", item_group(leaf("element", PhysicalType::INT32, None)?)?)?;
                list(name, item_group(row)?)
            }
            Self::Messages => {
                let fields =
                    vec![Self::Text.to_parquet("role")?, Self::Text.to_parquet("content")?];
                let message = Type::group_type_builder("element").with_fields(fields);
                list(
                    name,
                    item_group(message.with_repetition(Repetition::OPTIONAL).build()?.into())?,
                )
            }
            Self::Like(BoardColumn { node, .. }) if node.is_group() => {
                list(name, Arc::clone(&node.get_fields()[0]))
            }
            Self::Like(BoardColumn { node, .. }) => {
                let logical = node.get_basic_info().logical_type_ref().cloned();
                leaf(name, PhysicalType::BYTE_ARRAY, logical.or(Some(LogicalType::String)))
            }
        }
    }
}

/// Returns the type of a list. Parquet's lists have three levels, and `repeated` is the middle one.
fn list(name: &str, repeated: TypePtr) -> Result<TypePtr> {
    let list = Type::group_type_builder(name).with_logical_type(Some(LogicalType::List));
    Ok(list.with_repetition(Repetition::OPTIONAL).with_fields(vec![repeated]).build()?.into())
}

fn item_group(item: TypePtr) -> Result<TypePtr> {
    let group = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
    Ok(group.with_fields(vec![item]).build()?.into())
}

/// The columns of an output, which are some of an input's and then the new ones.
pub struct Schema {
    pub(super) descriptor: SchemaDescriptor,
    pub(super) metadata: Option<Vec<KeyValue>>,
    /// What `metadata` says about the columns.
    notes: Notes,
    /// The number of leaves in the input's columns, after which those of the new columns follow.
    kept_leaves: usize,
}

impl Schema {
    /// Returns the schema of an output with the `added` columns. If it has an input, it first has
    /// that file's columns with the given indices, and it keeps that file's metadata.
    pub fn new(
        input: Option<(&ParquetFile, &[usize])>,
        added: &[(&str, Content<'_>)],
    ) -> Result<Self> {
        let (mut columns, mut metadata) = (Vec::new(), None);
        if let Some((file, kept)) = input {
            let own = file.schema().root_schema().get_fields();
            columns.extend(kept.iter().map(|&index| Arc::clone(&own[index])));
            let entries = file.metadata().file_metadata().key_value_metadata();
            metadata =
                entries.map(|entries| Changes { own, kept, added }.apply(entries)).transpose()?;
        }
        let kept_leaves = columns.iter().map(count_leaves).sum();
        for (name, content) in added {
            columns.push(content.to_parquet(name)?);
        }
        let input_rows = input.map_or(0, |(file, _)| file.metadata().file_metadata().num_rows());
        let root = Type::group_type_builder("schema").with_fields(columns).build()?;
        Ok(Self {
            descriptor: SchemaDescriptor::new(root.into()),
            notes: Notes::new(metadata.as_ref(), input_rows),
            metadata,
            kept_leaves,
        })
    }

    /// Returns why one file cannot hold the rows of both schemas, which come from two inputs.
    pub(super) fn conflict_with(&self, other: &Self) -> Option<String> {
        let [ours, theirs] = [self, other].map(|it| it.descriptor.root_schema().get_fields());
        let notes = [&self.notes, &other.notes];
        if let Some(RangeIndex { name, .. }) = notes.iter().find_map(|it| it.range_index.as_ref()) {
            return Some(format!("the pandas index `{name}` would be lost"));
        }
        let differs = |&(index, column): &(usize, &TypePtr)| {
            ours.get(index) != theirs.get(index)
                || !notes[0].agree_on(notes[1], index, column.name())
        };
        let longer = if ours.len() > theirs.len() { ours } else { theirs };
        let (_, column) = longer.iter().enumerate().find(differs)?;
        Some(format!("the column `{}` has another type or place", column.name()))
    }

    /// Returns the leaves of the new columns, in order.
    pub fn added_leaves(&self) -> &[ColumnDescPtr] {
        &self.descriptor.columns()[self.kept_leaves..]
    }
}
