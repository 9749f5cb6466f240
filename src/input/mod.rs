//! Files to chunks of records. Nobody else knows about archives, encodings or framing.

mod decode;
mod discover;
mod document;
mod frame;
mod reader;
#[cfg(test)]
mod tests;

pub use decode::decoded;
pub use discover::{Input, discover};
pub use frame::BOM;
pub use reader::{CHUNK_BYTES, Chunk, Frame, Place, Reader};

/// The longest record, unless the user allows more.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
