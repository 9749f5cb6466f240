//! JSON's syntax: a validating walker that accepts `NaN`, and ways to read what it has validated.

pub mod key;
pub mod label;
pub mod members;
pub mod number;
pub mod syntax;
pub mod syntax_report;
