//! Pictures and tables for people. Everything here builds strings; the command line prints them.

pub mod bins;
pub mod cascade;
mod chart;
pub mod page;
pub mod picture;
pub mod summary;
mod svg;
pub mod table;
pub mod terminal;
