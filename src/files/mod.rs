//! Finding, decoding and framing inputs; compressing outputs, and putting them in place whole.

mod case;
mod codec;
mod error;
pub mod input;
mod names;
pub mod output;
mod platform;
mod resolve;
pub mod shards;
mod stamp;

pub use codec::{Codec, Compressor};
pub use error::PathError;
pub use names::OutputFormat;
pub use resolve::resolved;
