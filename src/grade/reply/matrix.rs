//! Collects a matrix's rows, in no more memory than the board takes.

use super::answer::{Answer, NoAnswer};
use super::cell::NOT_A_CELL;
use super::question::Question;
use super::tokens::Tokens;
use crate::board::{BoardError, Grid};

/// Something that was meant as a matrix.
pub struct Found<'a> {
    /// `None` if it is broken.
    pub matrix: Option<Matrix>,
    pub after: Tokens<'a>,
}

/// Keeps one row and one column more than the board has, for a table's labels. Any larger matrix is
/// wrong, and only its size matters.
#[derive(Default)]
pub struct Matrix {
    rows: Vec<KeptRow>,
    cells: Vec<u32>,
    pub height: usize,
}

#[derive(Clone, Copy)]
struct KeptRow {
    start: usize,
    end: usize,
    /// Before it was cropped.
    width: usize,
}

impl Matrix {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.height = 0;
    }

    pub fn push_row(&mut self, cells: impl Iterator<Item = u32>, question: &Question) -> usize {
        self.height += 1;
        if self.rows.len() > question.rows {
            return cells.count();
        }
        let start = self.cells.len();
        let mut width = 0;
        for cell in cells {
            if width <= question.cols {
                self.cells.push(cell);
            }
            width += 1;
        }
        self.rows.push(KeptRow { start, end: self.cells.len(), width });
        width
    }

    /// That of the first row.
    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, |row| row.width)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.rows.iter().map(|row| &self.cells[row.start..row.end])
    }

    pub fn row(&self, index: usize) -> Option<&[u32]> {
        self.rows.get(index).map(|row| &self.cells[row.start..row.end])
    }

    pub fn has_size_of(&self, question: &Question) -> bool {
        self.height == question.rows && self.rows.iter().all(|row| row.width == question.cols)
    }

    /// Whether it has no more cells than one row or column of a board that has several of each.
    pub fn is_one_line_of(&self, question: &Question) -> bool {
        let Question { rows, cols, .. } = *question;
        rows.min(cols) > 1 && self.cells.len() <= rows.max(cols)
    }

    /// Drops a header, and a first column that counts, if that gives the board's size.
    /// A first row is a header if it counts, or if `is_ruled_off`.
    pub fn drop_labels(&mut self, is_ruled_off: bool, question: &Question) {
        let has_header = self.height == question.rows + 1;
        let Some(top) = self.rows().next() else { return };
        let top_counts = top.len() > 1 && counts(top.iter().copied(), question);
        if has_header && !is_ruled_off && !top_counts {
            return;
        }
        let body = &self.rows[usize::from(has_header)..];
        let has_width = |width| body.iter().all(|row| row.width == width);
        let has_index = has_width(question.cols + 1)
            && counts(body.iter().map(|row| self.cells[row.start]), question);
        if self.height - usize::from(has_header) != question.rows
            || !(has_index || has_width(question.cols))
        {
            return;
        }
        self.rows.drain(..usize::from(has_header));
        self.height = question.rows;
        for row in &mut self.rows {
            row.start += usize::from(has_index);
            row.width = question.cols;
        }
    }

    pub fn to_answer(&self, is_flat: bool) -> Result<Answer, NoAnswer> {
        let cols = self.width();
        if let Some(row) = self.rows.iter().position(|row| row.width != cols) {
            let len = self.rows[row].width;
            return Err(NoAnswer::Shape(BoardError::Ragged { row, len, cols }));
        }
        if cols == 0 {
            return Err(NoAnswer::Shape(BoardError::Empty));
        }
        let cells: Vec<u32> = self.rows().flatten().copied().collect();
        let grid = Grid { rows: self.rows.len(), cols: cells.len() / self.rows.len(), cells };
        if let Some(index) = grid.cells.iter().position(|&cell| cell == NOT_A_CELL) {
            let (row, col) = grid.position(index);
            return Err(NoAnswer::NotACell { row, col });
        }
        Ok(Answer { size: (self.height, cols), grid, is_flat })
    }
}

/// Whether the cells count up from 0 or 1.
fn counts(cells: impl Iterator<Item = u32> + Clone, question: &Question) -> bool {
    [0, 1].into_iter().any(|first| {
        cells.clone().zip(first..).all(|(cell, number)| question.values.cell(number) == Some(cell))
    })
}
