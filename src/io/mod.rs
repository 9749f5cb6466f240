//! Finding, decoding and framing inputs; compressing outputs, and putting them in place whole.

pub mod case;
pub mod codec;
pub mod error;
pub mod input;
pub mod names;
pub mod output;
pub mod platform;
pub mod resolve;
pub mod stamp;

pub use codec::{Codec, Compressor};
pub use error::PathError;
pub use names::OutputFormat;
pub use resolve::resolved;
