//! Turns boards, games and statistics into pictures and tables for people. Nothing here prints: the
//! commands decide where the text goes.
//!
//! - [`drawing`] shows a board round by round or a game move by move, as text or as SVG.
//! - [`summary`] formats statistics and scores as numbers and text tables.
//! - [`page`] writes HTML pages, from the templates in `templates/`.
//! - [`chart`] draws the pages' charts, and [`svg`] builds the markup of all pictures.

mod chart;
pub mod drawing;
pub mod page;
pub mod summary;
mod svg;

use std::borrow::Borrow;
use std::fmt::Display;
use std::ops::Range;

use comfy_table::{CellAlignment, Table, presets};

/// Formats a table without borders. The columns in `numeric` are aligned to the right.
pub fn text_table(
    header: Option<&[&str]>,
    rows: impl IntoIterator<Item: Into<Vec<String>>>,
    numeric: Range<usize>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows.into_iter().map(Into::<Vec<String>>::into));
    if let Some(header) = header {
        table.set_header(header);
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if numeric.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Joins the first `max` names with commas, and adds ` and N more` if there are others.
/// `format_count` decides how N is written.
pub fn list_first_few<N: Display>(
    names: &[impl Borrow<str>],
    max: usize,
    format_count: fn(u64) -> N,
) -> String {
    let (named, unnamed) = names.split_at(names.len().min(max));
    let mut list = named.join(", ");
    if !unnamed.is_empty() {
        list += &format!(" and {} more", format_count(unnamed.len() as u64));
    }
    list
}
