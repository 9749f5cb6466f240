//! Opens a Parquet file, and turns whatever goes wrong in reading it into a plain error.

use std::cell::Cell;
use std::collections::HashSet;
use std::io::{self, BufReader, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use bytes::Bytes;
use candymill_base::text::printable;
use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use super::metadata::Notes;
use crate::io::FileRange;

/// About how many values of a leaf are decoded at a time. This keeps them in a core's cache.
const SLICE_VALUES: i64 = 64 << 10;

/// An open Parquet file, which many threads may read at once. Call its methods under [`guarded`].
pub struct ParquetFile {
    pub(super) bytes: FileBytes,
    reader: SerializedFileReader<FileBytes>,
    pub notes: Notes,
}

impl ParquetFile {
    /// Reads the file's footer. Fails if that is damaged, names an unsupported compression, or
    /// gives two columns one name.
    pub fn open(file: FileRange) -> io::Result<Self> {
        let bytes = FileBytes(file);
        let reader = guarded(|| {
            let reader = SerializedFileReader::new(bytes.clone())?;
            let rows = reader.metadata().row_groups().iter().map(|group| group.num_rows());
            if rows.map(i128::from).sum::<i128>()
                != reader.metadata().file_metadata().num_rows().into()
            {
                return Err(damage("its row groups do not add up to its rows"));
            }
            Ok(reader)
        })?;
        for chunk in reader.metadata().row_groups().iter().flat_map(RowGroupMetaData::columns) {
            let name = match chunk.compression() {
                Compression::BROTLI(_) => "Brotli",
                Compression::LZ4 | Compression::LZ4_RAW => "LZ4",
                Compression::LZO => "LZO",
                _ => continue,
            };
            return Err(io::Error::other(format!(
                "this Parquet file is compressed with {name}; write it again with Snappy, zstd or gzip"
            )));
        }
        // The crate finds a leaf by its name, and would read one of these in place of the other.
        let mut paths = HashSet::new();
        let leaves = reader.metadata().file_metadata().schema_descr().columns();
        if let Some(twin) = leaves.iter().find(|leaf| !paths.insert(leaf.path())) {
            let name = printable(&twin.path().string());
            return Err(io::Error::other(format!("two columns are named `{name}`; rename one")));
        }
        let footer = reader.metadata().file_metadata();
        let notes = guarded(|| Ok(Notes::new(footer.key_value_metadata(), footer.num_rows())))?;
        Ok(Self { bytes, reader, notes })
    }

    pub fn metadata(&self) -> &ParquetMetaData {
        self.reader.metadata()
    }

    pub fn schema(&self) -> &SchemaDescriptor {
        self.metadata().file_metadata().schema_descr()
    }

    /// Returns the number of rows in a row group.
    pub fn rows(&self, group: usize) -> usize {
        self.metadata().row_group(group).num_rows().max(0) as usize
    }

    /// Returns how many rows of a row group to decode at a time, which is fewer for large boards.
    pub fn slice_rows(&self, group: usize) -> usize {
        let group = self.metadata().row_group(group);
        let values = group.columns().iter().map(|chunk| chunk.num_values()).max().unwrap_or(0);
        let values_per_row = (values / group.num_rows().max(1)).max(1);
        // A power of two makes whole bit-sliced batches.
        1 << (SLICE_VALUES / values_per_row).clamp(1, 4096).ilog2()
    }

    pub fn column_reader(&self, group: usize, leaf: usize) -> Result<ColumnReader> {
        self.reader.get_row_group(group)?.get_column_reader(leaf)
    }
}

/// The bytes of a file, as the `parquet` crate asks for them.
#[derive(Clone)]
pub struct FileBytes(FileRange);

impl Length for FileBytes {
    fn len(&self) -> u64 {
        self.0.file.snapshot.version.size
    }
}

impl ChunkReader for FileBytes {
    type T = BufReader<FileRange>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(32 << 10, self.0.with_range(start..self.len())))
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        if len as u64 > self.len().saturating_sub(start) {
            return Err(damage("it refers to bytes past its end"));
        }
        let mut bytes = vec![0; len];
        self.0.with_range(start..self.len()).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

pub(super) fn damage(cause: &str) -> ParquetError {
    ParquetError::General(cause.into())
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which reads a Parquet file, and puts its error in plain words.
///
/// The `parquet` crate panics on some kinds of damage. Such a panic becomes an error too, and is
/// kept from the panic hook, which would print it.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> io::Result<T> {
    static WRAP_HOOK: Once = Once::new();
    WRAP_HOOK.call_once(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                hook(info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    result.unwrap_or_else(|_| Err(damage("its data contradicts its schema"))).map_err(explain)
}

fn explain(error: ParquetError) -> io::Error {
    let cause = match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(cause) if cause.raw_os_error().is_some() => return *cause,
            Ok(cause) => cause.to_string(),
            Err(cause) => cause.to_string(),
        },
        ParquetError::General(cause) | ParquetError::EOF(cause) => cause,
        other => other.to_string(),
    };
    // The crate's messages may quote whole values from the file.
    let cause = printable(&format!("{cause:.120}"));
    io::Error::other(format!("the Parquet file is damaged or cut short: {cause}"))
}
