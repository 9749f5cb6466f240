//! Builds row groups on worker threads, and joins them into one Parquet file.

use std::mem::take;
use std::sync::Arc;

use candymill_base::error::Error;
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::column::{Chunk, ChunkWriter, Column};
use super::file::ParquetFile;
use super::schema::Schema;

/// A row group that is ready to be written.
pub struct RowGroup {
    pub schema: Arc<Schema>,
    /// The file from which chunks are copied.
    pub input: Option<Arc<ParquetFile>>,
    /// A chunk for each leaf of the schema, or none at all if the group has no rows.
    pub chunks: Vec<Chunk>,
}

/// About how many cells and bytes of text are encoded at a time.
const SLICE_SIZE: usize = 64 << 10;

/// Encodes a row group that has no input, a row at a time.
pub struct RowGroupBuilder {
    schema: Arc<Schema>,
    writers: Vec<ChunkWriter>,
    next_leaf: usize,
    unflushed_size: usize,
}

impl RowGroupBuilder {
    pub fn new(schema: Arc<Schema>, compression: Compression) -> Self {
        let leaves = schema.added_leaves().iter();
        let writers = leaves.map(|leaf| ChunkWriter::new(Arc::clone(leaf), compression)).collect();
        Self { schema, writers, next_leaf: 0, unflushed_size: 0 }
    }

    /// Returns the leaf that takes the row's next value. A row has one for each leaf of the schema.
    pub fn next_leaf(&mut self) -> &mut Column {
        self.next_leaf += 1;
        &mut self.writers[self.next_leaf - 1].column
    }

    /// Ends a row that has about `size` cells and bytes of text.
    pub fn end_row(&mut self, size: usize) -> Result<(), Error> {
        self.next_leaf = 0;
        self.unflushed_size += size;
        if self.unflushed_size < SLICE_SIZE {
            return Ok(());
        }
        self.unflushed_size = 0;
        self.writers.iter_mut().try_for_each(ChunkWriter::flush).map_err(internal_error)
    }

    pub fn finish(self) -> Result<RowGroup, Error> {
        let chunks = self.writers.into_iter().map(ChunkWriter::finish).collect::<Result<_>>();
        Ok(RowGroup { schema: self.schema, input: None, chunks: chunks.map_err(internal_error)? })
    }
}

/// Makes the bytes of a Parquet file, a row group at a time.
pub struct Writer {
    file: SerializedFileWriter<Vec<u8>>,
    /// The schema of the latest row group. Each input has its own.
    schema: Arc<Schema>,
}

impl Writer {
    pub fn new(schema: Arc<Schema>) -> Result<Self> {
        let properties =
            WriterProperties::builder().set_key_value_metadata(schema.metadata.clone());
        let root = schema.descriptor.root_schema_ptr();
        let file = SerializedFileWriter::new(Vec::new(), root, properties.build().into())?;
        Ok(Self { file, schema })
    }

    /// Returns why this file cannot take a row group that comes from another input.
    pub fn conflict_with(&self, group: &RowGroup) -> Option<String> {
        let is_same_input = Arc::ptr_eq(&self.schema, &group.schema);
        if is_same_input { None } else { self.schema.conflict_with(&group.schema) }
    }

    /// Adds a row group, and returns the file's next bytes. Fails if the group's input cannot be
    /// read.
    pub fn append(&mut self, RowGroup { schema, input, chunks }: RowGroup) -> Result<Vec<u8>> {
        self.schema = schema;
        if !chunks.is_empty() {
            let mut group = self.file.next_row_group()?;
            for Chunk { bytes, summary } in chunks {
                match (bytes, &input) {
                    (None, Some(input)) => group.append_column(&input.bytes, summary)?,
                    (bytes, _) => group.append_column(&bytes.unwrap_or_default(), summary)?,
                }
            }
            group.close()?;
        }
        self.file.flush()?;
        Ok(take(self.file.inner_mut()))
    }

    /// Returns the file's last bytes, which end in its footer.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.file.into_inner().map_err(internal_error)
    }
}

/// Returns the error for a failure to encode in memory, which no input should cause.
pub fn internal_error(cause: ParquetError) -> Error {
    Error::Internal(format!("cannot encode Parquet: {cause}"))
}
