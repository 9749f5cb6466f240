//! Turns the rows of a Parquet file into JSON objects, with the columns as their fields.
//!
//! The `parquet` crate assembles each row, and spells its dates, decimals and binary values. This
//! module keeps what the crate's own JSON would lose: the order of the columns, `NaN` and
//! `Infinity`, UUIDs, and the microseconds of Spark's timestamps. The crate takes over 100 ns for
//! each item of a list, so columns of lists of numbers, such as boards, have a fast path.

use std::io::{self, Read};
use std::mem::replace;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::column::reader::ColumnReader;
use parquet::errors::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;
use parquet::record::reader::{ReaderIter, TreeBuilder};
use parquet::record::{Field, Row};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::boards::{can_hold, count_leaves, list_depth, list_item};
use super::column::{Column, Values};
use super::file::{FileBytes, ParquetFile, damage, guarded};
use super::metadata::RangeIndex;
use crate::buffer::Buffer;
use crate::io::Progress;
use crate::json::encode::{push_number, push_string};
use crate::json::rewrite;

/// A reader of whole rows. Call its methods under [`guarded`].
pub struct Rows {
    /// A reader of the file under its [`readable`] schema.
    reader: SerializedFileReader<FileBytes>,
}

impl Rows {
    pub fn new(file: &ParquetFile) -> Result<Self> {
        let schema = SchemaDescriptor::new(readable(&file.schema().root_schema_ptr())?);
        let options = ReadOptionsBuilder::new().with_parquet_schema(Arc::new(schema)).build();
        Ok(Self { reader: SerializedFileReader::new_with_options(file.bytes.clone(), options)? })
    }

    /// Returns the rows of a row group, with only the columns whose indices pass `is_wanted`.
    pub fn in_group(
        &self,
        file: &ParquetFile,
        group: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<ReaderIter> {
        let columns = self.reader.metadata().file_metadata().schema().get_fields().iter();
        let wanted = columns.enumerate().filter(|&(index, _)| is_wanted(index));
        let root = Type::group_type_builder("schema")
            .with_fields(wanted.map(|(_, column)| Arc::clone(column)).collect())
            .build()?;
        TreeBuilder::new().with_batch_size(file.slice_rows(group)).as_iter(
            Arc::new(SchemaDescriptor::new(Arc::new(root))),
            &*self.reader.get_row_group(group)?,
        )
    }
}

/// Writes the rows of one row group as JSON. Call its methods under [`guarded`].
pub struct RowWriter {
    /// For each column, its key with a colon, and its fast path if it has one.
    columns: Vec<(String, Option<NumberLists>)>,
    /// The columns that have no fast path.
    others: ReaderIter,
    /// If pandas has an index without a column: its key, its next value and its step.
    index: Option<(String, i64, i64)>,
}

impl RowWriter {
    pub fn new(file: &ParquetFile, rows: &Rows, group: usize) -> Result<Self> {
        let mut columns = Vec::new();
        let mut leaf = 0;
        for node in file.schema().root_schema().get_fields() {
            columns.push((rewrite::key(node.name()), NumberLists::new(file, group, node, leaf)?));
            leaf += count_leaves(node);
        }
        let others = rows.in_group(file, group, |index| columns[index].1.is_none())?;
        let index = file.notes.range_index.as_ref().map(|RangeIndex { name, start, step }| {
            let earlier = file.metadata().row_groups()[..group].iter().map(|it| it.num_rows());
            let first = step.wrapping_mul(earlier.fold(0, i64::wrapping_add)).wrapping_add(*start);
            (rewrite::key(name), first, *step)
        });
        let index = index.filter(|(key, ..)| columns.iter().all(|(other, _)| other != key));
        Ok(Self { columns, others, index })
    }

    /// Appends the next row as an object, and returns whether there was one.
    pub fn push_next(&mut self, out: &mut Buffer) -> Result<bool> {
        let Some(others) = self.others.next().transpose()? else { return Ok(false) };
        let mut others = others.get_column_iter();
        out.push(b"{");
        if let Some((key, next, step)) = &mut self.index {
            out.push(key.as_bytes());
            push_value(&Field::Long(replace(next, next.wrapping_add(*step))), out);
        }
        for (position, (key, lists)) in self.columns.iter_mut().enumerate() {
            out.push(if position == 0 && self.index.is_none() { b"" } else { b"," });
            out.push(key.as_bytes());
            match lists {
                Some(lists) => lists.push_next(out)?,
                None => push_value(others.next().expect("the row has the other columns").1, out),
            }
        }
        out.push(b"}");
        Ok(true)
    }
}

/// A column of numbers in lists of any depth, which is written straight from its levels.
struct NumberLists {
    reader: ColumnReader,
    /// The slice of rows that is being written.
    column: Column,
    /// Whether stored integers stand for themselves, and not for dates or decimals.
    is_integer: bool,
    slice_rows: usize,
    unread_rows: usize,
    /// The indices of the slice's next levels and of its next value.
    entry: usize,
    value: usize,
    /// For each depth of list, the definition level at which the list is empty. Below that level it
    /// is null, and above it has items.
    empty_levels: Vec<i16>,
}

impl NumberLists {
    /// Returns `None` unless `node`, whose first leaf is `leaf`, is such a column.
    fn new(file: &ParquetFile, group: usize, node: &TypePtr, leaf: usize) -> Result<Option<Self>> {
        use PhysicalType::{DOUBLE, FLOAT, INT32, INT64};
        let Some(descriptor) = file.schema().columns().get(leaf).filter(|descriptor| {
            matches!(descriptor.physical_type(), INT32 | INT64 | FLOAT | DOUBLE)
                && list_depth(node).is_some_and(|it| it > 0 && it == descriptor.max_rep_level())
        }) else {
            return Ok(None);
        };
        let (mut list, mut level, mut empty_levels) = (node, 0, Vec::new());
        while let Some(item) = list_item(list) {
            level += i16::from(list.is_optional());
            empty_levels.push(level);
            (list, level) = (item, level + 1);
        }
        Ok(Some(Self {
            reader: file.column_reader(group, leaf)?,
            column: Column::new(Arc::clone(descriptor)),
            is_integer: can_hold(descriptor, 0),
            slice_rows: file.slice_rows(group),
            unread_rows: file.rows(group),
            entry: 0,
            value: 0,
            empty_levels,
        }))
    }

    fn push_next(&mut self, out: &mut Buffer) -> Result<()> {
        if self.entry == self.column.repetitions.len() {
            let rows = self.slice_rows.min(self.unread_rows);
            self.column.read(&mut self.reader, rows)?;
            (self.entry, self.value, self.unread_rows) = (0, 0, self.unread_rows - rows);
        }
        let Column { leaf, values, definitions, repetitions } = &self.column;
        let mut open_lists = 0;
        loop {
            let level = definitions[self.entry];
            let mut is_empty = false;
            while let Some(&empty) = self.empty_levels.get(open_lists).filter(|&&it| it <= level) {
                out.push(b"[");
                open_lists += 1;
                is_empty = level == empty;
            }
            if level == leaf.max_def_level() {
                match values {
                    Values::Int32(all) if self.is_integer && all[self.value] >= 0 => {
                        push_number(all[self.value] as u64, out);
                    }
                    Values::Int64(all) if self.is_integer && all[self.value] >= 0 => {
                        push_number(all[self.value] as u64, out);
                    }
                    Values::Int32(all) => {
                        push_value(&Field::convert_int32(leaf, all[self.value]), out)
                    }
                    Values::Int64(all) => {
                        push_value(&Field::convert_int64(leaf, all[self.value]), out)
                    }
                    Values::Float(all) => push_value(&Field::Float(all[self.value]), out),
                    Values::Double(all) => push_value(&Field::Double(all[self.value]), out),
                    _ => unreachable!("`new` checks the type"),
                }
                self.value += 1;
            } else if !is_empty {
                out.push(b"null");
            }
            self.entry += 1;
            // The next entry continues this many of the open lists.
            let continued = repetitions.get(self.entry).map_or(0, |&level| level as usize);
            if continued > open_lists {
                return Err(damage("a list goes on after its end"));
            }
            (continued..open_lists).for_each(|_| out.push(b"]"));
            open_lists = continued;
            if continued == 0 {
                return Ok(());
            }
            out.push(b",");
        }
    }
}

// Two precisions that no real decimal has. A decimal is the only kind of value for which the crate
// passes on both the bytes and a number from the schema, so `readable` disguises other types as
// one.
const INT96_PRECISION: i32 = -1;
const UUID_PRECISION: i32 = -2;

/// Returns a schema for the same bytes, without the types that the crate's row reader rounds,
/// misreads or rejects.
fn readable(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    if node.is_group() {
        let fields = node.get_fields().iter().map(readable).collect::<Result<_>>()?;
        return Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }));
    }
    let bytes = |len| {
        Type::primitive_type_builder(info.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY)
            .with_repetition(info.repetition())
            .with_length(len)
    };
    let (len, marker) = match (node.get_physical_type(), info.logical_type_ref()) {
        (PhysicalType::INT96, _) => (12, INT96_PRECISION),
        (_, Some(LogicalType::Uuid)) => (16, UUID_PRECISION),
        _ if info.converted_type() == ConvertedType::INTERVAL => {
            return Ok(bytes(12).build()?.into());
        }
        _ => return Ok(Arc::clone(node)),
    };
    let decimal = bytes(len).with_converted_type(ConvertedType::DECIMAL);
    let mut decimal = decimal.with_precision(1).with_scale(0).build()?;
    if let Type::PrimitiveType { precision, .. } = &mut decimal {
        *precision = marker;
    }
    Ok(decimal.into())
}

/// Appends a row as a JSON object.
fn push_row(row: &Row, out: &mut Buffer) {
    out.push(b"{");
    for (index, (name, value)) in row.get_column_iter().enumerate() {
        out.push(if index == 0 { b"" } else { b"," });
        push_string(name, out);
        out.push(b":");
        push_value(value, out);
    }
    out.push(b"}");
}

fn push_value(value: &Field, out: &mut Buffer) {
    match *value {
        Field::Group(ref row) => push_row(row, out),
        Field::ListInternal(ref list) => {
            out.push(b"[");
            for item in list.elements() {
                push_value(item, out);
                out.push(b",");
            }
            if list.len() == 0 { out.push(b"]") } else { out.replace_last(b"]") }
        }
        Field::Str(ref text) => push_string(text, out),
        Field::Float16(number) => push_value(&Field::Double(number.into()), out),
        Field::Float(number) => push_value(&Field::Double(number.into()), out),
        Field::Double(number) if number.is_nan() => out.push(b"NaN"),
        Field::Double(f64::INFINITY) => out.push(b"Infinity"),
        Field::Double(f64::NEG_INFINITY) => out.push(b"-Infinity"),
        Field::MapInternal(ref map) => {
            let entries = map.entries().iter().map(|(key, value)| (to_text(key), value.clone()));
            push_row(&Row::new(entries.collect()), out);
        }
        Field::Decimal(ref disguised) if disguised.precision() == INT96_PRECISION => {
            push_string(&int96_text(disguised.data()), out);
        }
        Field::Decimal(ref disguised) if disguised.precision() == UUID_PRECISION => {
            let mut text = String::from_iter(disguised.data().iter().map(|it| format!("{it:02x}")));
            [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
            push_string(&text, out);
        }
        // The crate ends a whole decimal with a point.
        Field::Decimal(_) => push_string(value.to_string().trim_end_matches('.'), out),
        _ => serde_json::to_writer(out, &value.to_json_value()).expect("a buffer takes any bytes"),
    }
}

/// Returns a value as text, as the key of a JSON object must be.
fn to_text(value: &Field) -> String {
    let mut json = Buffer::default();
    push_value(value, &mut json);
    serde_json::from_slice(&json).unwrap_or_else(|_| String::from_utf8_lossy(&json).into())
}

/// Spells an INT96 timestamp as the crate spells others. Its 12 bytes hold the nanosecond of the
/// day, and then the Julian day.
fn int96_text(bytes: &[u8]) -> String {
    const JULIAN_DAY_OF_1970: i64 = 2_440_588;
    const MICROS_A_DAY: i64 = 86_400_000_000;
    let nanos = bytes.first_chunk().map_or(0, |nanos| i64::from_le_bytes(*nanos));
    let day = bytes.last_chunk().map_or(0, |day| i32::from_le_bytes(*day));
    let midnight = (i64::from(day) - JULIAN_DAY_OF_1970).saturating_mul(MICROS_A_DAY);
    let text = Field::TimestampMicros(midnight.saturating_add(nanos.div_euclid(1000))).to_string();
    match nanos.rem_euclid(1000) {
        0 => text,
        rest => text.replace(" +", &format!("{rest:03} +")),
    }
}

/// A Parquet file as a stream of JSON, with a line for each row.
pub struct JsonRows {
    file: ParquetFile,
    rows: Rows,
    /// The rest of the current row group.
    group: Option<RowWriter>,
    next_group: usize,
    /// The average stored size of the current group's rows, which each adds to `progress`.
    row_bytes: u64,
    progress: Progress,
    line: Buffer,
    /// The number of bytes of `line` that have been read.
    read: usize,
}

impl JsonRows {
    pub fn new(file: ParquetFile, progress: Progress) -> io::Result<Self> {
        let rows = guarded(|| Rows::new(&file))?;
        let line = Buffer::default();
        Ok(Self { file, rows, group: None, next_group: 0, row_bytes: 0, progress, line, read: 0 })
    }

    /// Replaces `line` with the next row, or with nothing at the end of the file.
    fn next_line(&mut self) -> Result<()> {
        self.line.clear();
        self.read = 0;
        loop {
            if let Some(group) = &mut self.group
                && group.push_next(&mut self.line)?
            {
                self.line.push(b"\n");
                self.progress.add_stored(self.row_bytes);
                return Ok(());
            }
            let Some(group) = self.file.metadata().row_groups().get(self.next_group) else {
                return Ok(());
            };
            self.row_bytes = (group.compressed_size() / group.num_rows().max(1)).max(0) as u64;
            self.group = Some(RowWriter::new(&self.file, &self.rows, self.next_group)?);
            self.next_group += 1;
        }
    }
}

impl Read for JsonRows {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.read == self.line.len() {
            guarded(|| self.next_line())?;
        }
        let read = (&self.line[self.read..]).read(into)?;
        self.read += read;
        Ok(read)
    }
}
