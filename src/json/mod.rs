//! A record's text to a board or a level, and back. Nothing here knows of files.
//!
//! [`syntax`](candymill_base::json::syntax) validates a record, and [`Layout`] notes where its fields are. The board goes to the
//! vector decoders, which accept or decline, and then to the fallback decoder, which explains what
//! it refuses. [`rewrite`] copies the other fields back out.

pub mod bundled;
pub mod encode;
mod equality;
mod error;
mod fallback;
mod few_colors;
mod layout;
mod lookalike;
mod lookup;
mod matrix;
pub mod message;
mod multi_digit;
mod one_digit;
mod pieces;
mod record;
mod respell;
pub mod rewrite;
mod row_pattern;
mod shape;
#[cfg(test)]
mod tests;
mod two_digit;

pub use error::RecordError;
pub use fallback::grid_of;
pub use layout::Layout;
pub use matrix::{Form, Notation, Scratch};
pub use pieces::pieces_of;
pub use record::Record;
pub use row_pattern::LARGEST_DIGIT;
