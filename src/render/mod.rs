//! Pictures and tables for people. Everything here builds strings; the command line prints them.

pub mod bins;
pub mod table;
