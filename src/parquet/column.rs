//! Decodes, filters and encodes the values of one leaf, whatever its type.

use std::mem::replace;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::reader::ColumnReader;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::file::{ParquetFile, damage};

/// Defines [`Values`], with a variant for each of Parquet's physical types.
macro_rules! values {
    ($($variant:ident($value:ty): $physical:ident, $reader:ident, $writer:ident;)*) => {
        /// The values of a leaf that are not null.
        pub(super) enum Values {
            $($variant(Vec<$value>),)*
        }

        impl Values {
            fn new(physical: PhysicalType) -> Self {
                match physical {
                    $(PhysicalType::$physical => Self::$variant(Vec::new()),)*
                }
            }

            fn retain(&mut self, keep: &mut dyn FnMut() -> bool) {
                match self {
                    $(Self::$variant(values) => values.retain(|_| keep()),)*
                }
            }

            fn clear(&mut self) {
                match self {
                    $(Self::$variant(values) => values.clear(),)*
                }
            }
        }

        impl Column {
            /// Appends up to `rows` rows, and returns how many there were.
            fn append(&mut self, reader: &mut ColumnReader, rows: usize) -> Result<usize> {
                let (definitions, repetitions) = (&mut self.definitions, &mut self.repetitions);
                match (reader, &mut self.values) {
                    $((ColumnReader::$reader(reader), Values::$variant(values)) => {
                        Ok(reader.read_records(rows, Some(definitions), Some(repetitions), values)?.0)
                    })*
                    _ => unreachable!("a column has the type of its reader"),
                }
            }

            fn write(&self, writer: &mut ColumnWriter<'_>) -> Result<usize> {
                let [definitions, repetitions] = [&self.definitions, &self.repetitions]
                    .map(|levels| (!levels.is_empty()).then_some(&levels[..]));
                match (writer, &self.values) {
                    $((ColumnWriter::$writer(writer), Values::$variant(values)) => {
                        writer.write_batch(values, definitions, repetitions)
                    })*
                    _ => unreachable!("a column has the type of its writer"),
                }
            }
        }
    };
}

values! {
    Bool(bool): BOOLEAN, BoolColumnReader, BoolColumnWriter;
    Int32(i32): INT32, Int32ColumnReader, Int32ColumnWriter;
    Int64(i64): INT64, Int64ColumnReader, Int64ColumnWriter;
    Int96(Int96): INT96, Int96ColumnReader, Int96ColumnWriter;
    Float(f32): FLOAT, FloatColumnReader, FloatColumnWriter;
    Double(f64): DOUBLE, DoubleColumnReader, DoubleColumnWriter;
    Bytes(ByteArray): BYTE_ARRAY, ByteArrayColumnReader, ByteArrayColumnWriter;
    Fixed(FixedLenByteArray): FIXED_LEN_BYTE_ARRAY, FixedLenByteArrayColumnReader, FixedLenByteArrayColumnWriter;
}

/// Some consecutive rows of one leaf. A list of levels is empty if the leaf's maximum for it is 0.
pub struct Column {
    pub(super) leaf: ColumnDescPtr,
    pub(super) values: Values,
    pub(super) definitions: Vec<i16>,
    pub(super) repetitions: Vec<i16>,
}

impl Column {
    pub fn new(leaf: ColumnDescPtr) -> Self {
        let values = Values::new(leaf.physical_type());
        Self { leaf, values, definitions: Vec::new(), repetitions: Vec::new() }
    }

    fn clear(&mut self) {
        self.values.clear();
        self.definitions.clear();
        self.repetitions.clear();
    }

    /// Replaces the rows with the reader's next `rows`. Fails if it has fewer.
    pub fn read(&mut self, reader: &mut ColumnReader, rows: usize) -> Result<()> {
        self.clear();
        if self.append(reader, rows)? != rows || self.repetitions.first().is_some_and(|&it| it != 0)
        {
            return Err(damage("a column has fewer rows than its row group"));
        }
        Ok(())
    }

    /// Empties the rows, and fails unless the reader has no more.
    pub fn read_end(&mut self, reader: &mut ColumnReader) -> Result<()> {
        self.clear();
        match self.append(reader, 1)? {
            0 => Ok(()),
            _ => Err(damage("a column has more rows than its row group")),
        }
    }

    /// Adds a row to a leaf of 64-bit integers that is in no list.
    pub fn push_integer(&mut self, number: u64) {
        let Values::Int64(values) = &mut self.values else { unreachable!("not an integer column") };
        values.push(number as i64);
        self.define(1);
    }

    /// Adds a row to a leaf of text. If the leaf is in a list, the row's list has this one item.
    pub fn push_text(&mut self, text: &[u8]) {
        let Values::Bytes(values) = &mut self.values else { unreachable!("not a text column") };
        values.push(text.into());
        self.define(1);
        if self.leaf.max_rep_level() > 0 {
            self.repetitions.push(0);
        }
    }

    /// Adds the definition levels of `count` values that are not null.
    pub(super) fn define(&mut self, count: usize) {
        if self.leaf.max_def_level() > 0 {
            self.definitions.resize(self.definitions.len() + count, self.leaf.max_def_level());
        }
    }

    /// Removes each row whose entry in `keep` is false.
    fn retain(&mut self, keep: &[bool]) {
        let mut rows = keep.iter();
        let mut is_kept = false;
        let mut kept_entries = Vec::from_iter(self.repetitions.iter().map(|&level| {
            if level == 0 {
                is_kept = rows.next() == Some(&true);
            }
            is_kept
        }));
        if kept_entries.is_empty() {
            kept_entries = keep.into();
        }
        let has_value = |&entry: &usize| {
            self.definitions.get(entry).is_none_or(|&level| level == self.leaf.max_def_level())
        };
        let mut entries = (0..kept_entries.len()).filter(has_value);
        self.values.retain(&mut || entries.next().is_some_and(|entry| kept_entries[entry]));
        for levels in [&mut self.definitions, &mut self.repetitions] {
            let mut kept = kept_entries.iter();
            levels.retain(|_| kept.next() == Some(&true));
        }
    }
}

/// A column chunk that is ready to be written.
pub struct Chunk {
    /// The chunk's pages, or `None` if it is to be copied from the input file.
    pub(super) bytes: Option<Bytes>,
    pub(super) summary: ColumnCloseResult,
}

impl Chunk {
    /// Returns the chunk for those rows of a leaf whose entries in `keep` are true. If that is all
    /// of them, the chunk is copied as it is, and is decoded only to find any damage.
    pub fn from_input(
        file: &ParquetFile,
        group: usize,
        leaf: usize,
        keep: &[bool],
    ) -> Result<Self> {
        let metadata = file.metadata().row_group(group).column(leaf);
        let is_copied = !keep.contains(&false);
        let mut reader = file.column_reader(group, leaf)?;
        let mut writer = ChunkWriter::new(metadata.column_descr_ptr(), metadata.compression());
        let mut entries = 0;
        for keep in keep.chunks(file.slice_rows(group)) {
            writer.column.read(&mut reader, keep.len())?;
            entries += keep.len().max(writer.column.repetitions.len());
            if !is_copied {
                writer.column.retain(keep);
                writer.flush()?;
            }
        }
        writer.column.read_end(&mut reader)?;
        if entries as i64 != metadata.num_values() {
            return Err(damage("a column's pages do not add up to its values"));
        }
        if !is_copied {
            return writer.finish();
        }
        let summary = ColumnCloseResult {
            bytes_written: metadata.compressed_size() as u64,
            rows_written: keep.len() as u64,
            metadata: metadata.clone(),
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(Self { bytes: None, summary })
    }
}

/// The size of a page before compression. Until a page is full, the crate keeps 8 bytes for each of
/// its cells, and those should fit in a core's cache.
const PAGE_BYTES: usize = 32 << 10;

/// Encodes and compresses a column chunk in memory, so that a worker thread can do it.
pub struct ChunkWriter {
    /// The rows that the next [`Self::flush`] encodes.
    pub column: Column,
    writer: ColumnWriter<'static>,
    pages: Pages,
}

impl ChunkWriter {
    pub fn new(leaf: ColumnDescPtr, compression: Compression) -> Self {
        // The least and greatest cell of all boards would help no query.
        let statistics = if leaf.max_rep_level() > 0 {
            EnabledStatistics::None
        } else {
            EnabledStatistics::Chunk
        };
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_statistics_enabled(statistics)
            .set_offset_index_disabled(true)
            .set_data_page_size_limit(PAGE_BYTES)
            .set_write_batch_size(8 << 10)
            .build();
        let pages = Pages(Arc::new(Mutex::new(TrackedWrite::new(Vec::new()))));
        let writer = get_column_writer(leaf.clone(), properties.into(), Box::new(pages.clone()));
        Self { column: Column::new(leaf), writer, pages }
    }

    /// Encodes the rows of `column`, and empties it.
    pub fn flush(&mut self) -> Result<()> {
        // The crate would take an empty list of levels for a missing one.
        let leaf = &self.column.leaf;
        if leaf.max_def_level() == 0 || !self.column.definitions.is_empty() {
            self.column.write(&mut self.writer)?;
        }
        self.column.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Chunk> {
        self.flush()?;
        let summary = self.writer.close()?;
        let mut pages = self.pages.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = replace(&mut *pages, TrackedWrite::new(Vec::new())).into_inner()?;
        Ok(Chunk { bytes: Some(bytes.into()), summary })
    }
}

/// The bytes of a chunk's pages. They are shared because a column writer never gives its page
/// writer back.
#[derive(Clone)]
struct Pages(Arc<Mutex<TrackedWrite<Vec<u8>>>>);

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec> {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        SerializedPageWriter::new(&mut bytes).write_page(page)
    }

    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}
