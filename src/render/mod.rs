//! Pictures and tables for people. The commands decide where they go.

pub mod answer;
mod bins;
pub mod cascade;
mod chart;
pub mod first_round;
pub mod game;
mod html;
mod level_charts;
pub mod level_page;
mod level_section;
pub mod level_table;
pub mod page;
mod palette;
pub mod picture;
mod pieces;
mod scale;
pub mod scores;
pub mod summary;
mod svg;
pub mod table;
pub mod terminal;
pub mod window;
