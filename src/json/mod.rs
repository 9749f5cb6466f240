//! A record's text to a board or a level, and back. Nothing here knows of files.
//!
//! [`syntax`] validates a record, and [`Layout`] notes where its fields are. The board goes to the
//! vector decoders, which accept or decline, and then to the fallback decoder, which explains what
//! it refuses. [`rewrite`] copies the other fields back out.

pub mod bundled;
pub mod encode;
mod equality;
mod error;
mod fallback;
mod few_colors;
mod key;
pub mod label;
mod layout;
mod level;
mod level_keys;
mod level_value;
mod lookalike;
mod lookup;
mod matrix;
mod members;
pub mod message;
mod multi_digit;
mod number;
mod one_digit;
mod pieces;
mod record;
mod respell;
pub mod rewrite;
mod row_pattern;
mod shape;
pub mod syntax;
mod syntax_report;
#[cfg(test)]
mod tests;
mod two_digit;

pub use error::{CellProblem, RecordError};
pub use fallback::grid_of;
pub use key::unquote;
pub use layout::Layout;
pub use level::parse_level;
pub use level_keys::{ExtraKeys, RESULT_KEYS};
pub use matrix::{Form, Notation, Scratch};
pub use members::{fields, is_given};
pub use pieces::pieces_of;
pub use record::Record;
pub use row_pattern::LARGEST_DIGIT;
pub use syntax_report::SyntaxReport;
