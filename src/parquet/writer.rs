//! Joins the row groups that worker threads have encoded into one Parquet file.

use std::mem::take;
use std::sync::Arc;

use candymill_base::error::Error;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::column::Chunk;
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

/// Makes the bytes of a Parquet file, a row group at a time.
pub struct Writer(SerializedFileWriter<Vec<u8>>);

impl Writer {
    pub fn new(schema: &Schema) -> Result<Self> {
        let properties =
            WriterProperties::builder().set_key_value_metadata(schema.metadata.clone());
        let root = schema.descriptor.root_schema_ptr();
        SerializedFileWriter::new(Vec::new(), root, properties.build().into()).map(Self)
    }

    /// Whether a row group has this file's columns, with the same types.
    pub fn accepts(&self, group: &RowGroup) -> bool {
        self.0.schema_descr().root_schema() == group.schema.descriptor.root_schema()
    }

    /// Adds a row group, and returns the file's next bytes. Fails if the group's input cannot be
    /// read.
    pub fn append(&mut self, RowGroup { input, chunks, .. }: RowGroup) -> Result<Vec<u8>> {
        if !chunks.is_empty() {
            let mut group = self.0.next_row_group()?;
            for Chunk { bytes, summary } in chunks {
                match (bytes, &input) {
                    (None, Some(input)) => group.append_column(&input.bytes, summary)?,
                    (bytes, _) => group.append_column(&bytes.unwrap_or_default(), summary)?,
                }
            }
            group.close()?;
        }
        self.0.flush()?;
        Ok(take(self.0.inner_mut()))
    }

    /// Returns the file's last bytes, which end in its footer.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.0.into_inner().map_err(internal_error)
    }
}

/// Returns the error for a failure to encode in memory, which no input should cause.
pub fn internal_error(cause: ParquetError) -> Error {
    Error::Internal(format!("cannot encode Parquet: {cause}"))
}
