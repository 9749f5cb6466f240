//! Finding, decoding and framing inputs; compressing outputs, and putting them in place whole.

mod codec;
mod error;
pub mod input;
pub mod output;
mod platform;
mod resolve;
mod section;
pub mod shards;

pub use codec::{Codec, Compressor, unpacked_name};
