//! Inputs to chunks of whole records: folders, archives, encodings and framing.

mod chunk;
mod decode;
mod discover;
mod document;
mod exclusion;
mod extent;
mod format;
mod frame;
mod glued;
mod joined;
mod labelled;
mod levels;
mod lines;
mod open;
mod progress;
mod reader;
mod section;
mod source;
mod step;
mod stretch;
#[cfg(test)]
mod tests;
mod watched;

pub use chunk::{Chunk, Content, Frame};
pub use decode::decoded;
pub use discover::{Found, ListedEntry, discover, discover_listed};
pub use exclusion::Exclusion;
pub use frame::can_split;
pub use progress::Progress;
pub use reader::plain_lines;
pub use reader::{CHUNK_BYTES, Reader};
pub use source::{Input, Part, RegularFile, STDIN_NAME};

/// The longest record, unless the user allows more.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
