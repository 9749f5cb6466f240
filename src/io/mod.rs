//! Files and streams: from the paths that a user gives to chunks of records, and from results to
//! finished output files.
//!
//! An input passes through these modules in order:
//!
//! - [`mod@discover`] expands the paths into a list of [`Input`]s, with the help of [`globs`].
//! - [`source`] opens an input, and notices if its file changes during the run.
//! - [`decompress`] detects the format, and yields UTF-8 text. For gzip and zstd it uses
//!   [`archive`].
//! - [`framing`] finds where each record starts and ends in that text.
//! - [`reader`] drives the three steps above, and fills [`Chunk`]s for the worker threads.
//!
//! On the way out, workers [`compress`] their own results, and [`output`] writes them to files that
//! appear whole or not at all. Both directions use [`paths`] and [`platform`].

mod archive;
mod chunk;
mod compress;
mod decompress;
mod discover;
mod framing;
mod globs;
pub mod output;
mod paths;
pub mod platform;
mod reader;
mod source;
#[cfg(test)]
mod tests;

pub use archive::{ReadAhead, WindowBudget};
pub use chunk::{Chunk, Content, Frame};
pub use compress::{Codec, Compressor, uncompressed_name};
pub use decompress::decoded;
pub use discover::{Discovery, ListedEntry, discover, discover_listed};
pub use framing::can_split;
pub use globs::{Exclusion, expand_input};
pub use paths::{
    OutputFormat, PathError, Resolver, are_case_aliases, display_name, fold_case_on_windows,
    folder_of, has_parquet_name, hash_ignoring_case, is_data_file, is_folder, is_hidden, resolved,
};
pub use reader::{CHUNK_BYTES, Progress, Reader, open_line_file};
pub use source::{
    FileRange, FileVersion, Input, Part, RawInput, RegularFile, STDIN_NAME, checksum,
};

/// The length in bytes of the longest record that is accepted, unless the user sets another limit.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
