//! Aligned columns of text.

use std::ops::Range;

use comfy_table::{CellAlignment, Table, presets};

/// A table without borders, with the columns in `numeric` aligned to the right.
pub fn plain<const N: usize>(
    header: Option<[&str; N]>,
    rows: impl IntoIterator<Item = [String; N]>,
    numeric: Range<usize>,
) -> String {
    of_any_width(header.map(Vec::from), rows.into_iter().map(Vec::from), numeric)
}

/// The same, where the number of columns depends on the run.
pub fn of_any_width(
    header: Option<Vec<&str>>,
    rows: impl IntoIterator<Item = Vec<String>>,
    numeric: Range<usize>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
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
