//! Reads and writes Apache Parquet, through the `parquet` crate and without Arrow.
//!
//! A Parquet file is a series of *row groups*, and a row group stores each *leaf* of the schema as
//! one compressed *column chunk*. A nested value is flattened into its leaves, with two numbers for
//! each entry. The *repetition level* says which list the entry continues, where 0 starts a row.
//! The *definition level* is below its maximum if the entry stands for a null or an empty list.
//!
//! There are two routes for a file's rows:
//!
//! - Any command can read them as lines of JSON, from [`JsonRows`].
//! - `run` can write Parquet too. It then encodes only the [`BoardColumn`], and a [`Writer`] copies
//!   the other chunks as they are. `generate` and `tasks` write new files in the same way.

mod boards;
mod column;
mod file;
mod json;
mod metadata;
mod schema;
mod writer;

pub use boards::{Board, BoardColumn, Boards};
pub use column::{Chunk, ChunkWriter, Column};
pub use file::{ParquetFile, guarded};
pub use json::{JsonRows, RowWriter, Rows};
pub use schema::{Content, Schema};
pub use writer::{RowGroup, RowGroupBuilder, Writer, internal_error};
