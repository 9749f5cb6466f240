//! A cascade as text. Its colours are escape codes, and it reads the same without them.

use std::io::{self, Write};

use anstyle::{Ansi256Color, Style};

use super::cascade::{Cascade, Panel, digits, widest_label};
use super::pieces::legend;
use super::window::{Cell, MOST_CELLS_ACROSS, Mark};
use candymill_board::{CellValues, Grid, HOLE};
use candymill_game::Piece;

const GAP: &str = "   ";
/// What stands before a cell, by its layers of jelly.
const JELLY: [&str; 4] = ["", "_", "=", "%"];
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// How many of the board's columns fit a terminal of `width`.
pub fn columns_that_fit(grid: &Grid, values: CellValues, has_pieces: bool, width: usize) -> usize {
    let cell_width =
        widest_label(grid.largest_candy(), grid.cols, values) + 2 + usize::from(has_pieces);
    (width.saturating_sub(digits(grid.rows - 1) + 1) / cell_width).clamp(3, MOST_CELLS_ACROSS)
}

/// Draws as many rounds side by side as fit in `width`.
pub fn draw(cascade: &Cascade, source: &str, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let label_width = digits(cascade.window.rows.end - 1);
    let cell_width = cascade.digits() + usize::from(cascade.has_jelly);
    let board_width = label_width + 1 + cascade.window.cols.len() * (cell_width + 2);
    let panel_width = cascade.panels.iter().map(Panel::text_width).fold(board_width, usize::max);
    let side_by_side = ((width + GAP.len()) / (panel_width + GAP.len())).max(1);
    let padding = " ".repeat(panel_width - board_width);
    let no_sign = no_sign(cascade);
    let col_label = |col| format!(" {:>cell_width$} ", format!("{col}{no_sign}"));
    let col_labels: String = cascade.window.cols.clone().map(col_label).collect();

    writeln!(out, "{BOLD}{source}{BOLD:#}: {}", cascade.headline)?;
    for panels in cascade.panels.chunks(side_by_side) {
        writeln!(out)?;
        let mut line = |part: &dyn Fn(&Panel) -> String| {
            writeln!(out, "{}", panels.iter().map(part).collect::<Vec<_>>().join(GAP).trim_end())
        };
        line(&|panel| {
            format!("{BOLD}{}{BOLD:#}{}", panel.title, " ".repeat(panel_width - panel.title.len()))
        })?;
        line(&|_| {
            format!(
                "{:label_width$} {FAINT}{}{FAINT:#}{no_sign} {padding}",
                "",
                col_labels.trim_end()
            )
        })?;
        for (index, row) in cascade.window.rows.clone().enumerate() {
            line(&|panel| {
                let drawn =
                    panel.rows[index].iter().map(|&cell| draw_cell(cascade, cell, cell_width));
                let missing = (cascade.window.cols.len() - drawn.len()) * (cell_width + 2);
                let cells: String = drawn.collect();
                format!("{FAINT}{row:>label_width$}|{FAINT:#}{cells}{:missing$}{padding}", "")
            })?;
        }
        for index in 0..panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0) {
            line(&|panel| {
                format!("{:panel_width$}", panel.caption.get(index).map_or("", String::as_str))
            })?;
        }
    }
    let mut marks = String::new();
    for &mark in &cascade.marks {
        let (open, close, meaning) = spelling(mark);
        marks += &format!("{open}n{close} is {meaning}, ");
    }
    if cascade.has_holes {
        marks += "# is a hole, ";
    }
    let and = if marks.is_empty() { "" } else { "and " };
    writeln!(out, "\n{marks}{and}{} is empty.", cascade.values.empty)?;
    if cascade.has_jelly {
        let [_, one, two, three] = JELLY;
        writeln!(out, "{one}n lies on one layer of jelly, {two}n on two, and {three}n on three.")?;
    }
    legend(&cascade.pieces, width)
        .iter()
        .chain(&cascade.notes)
        .try_for_each(|note| writeln!(out, "{note}"))
}

/// What keeps a bare number in line with those that have a piece's sign.
fn no_sign(cascade: &Cascade) -> &'static str {
    if cascade.pieces.is_empty() { "" } else { " " }
}

fn draw_cell(
    cascade: &Cascade,
    cell @ Cell { candy, piece, jelly, mark }: Cell,
    width: usize,
) -> String {
    const BLACK: Ansi256Color = Ansi256Color(16);
    const WHITE: Ansi256Color = Ansi256Color(231);
    let unpainted = if matches!(piece, Piece::Plain | Piece::Hole) { FAINT } else { BOLD };
    let style = cascade.paint(candy).map_or(unpainted, |paint| {
        if paint.is_dark { WHITE } else { BLACK }.on(Ansi256Color(paint.xterm))
    });
    let mut label = if candy == HOLE { "#".into() } else { cascade.label(cell) };
    if piece == Piece::Plain || label.len() == 1 {
        label += no_sign(cascade);
    }
    label.insert_str(0, JELLY[usize::from(jelly)]);
    let Some(mark) = mark else { return format!("{style} {label:>width$} {style:#}") };
    let (open, close, _) = spelling(mark);
    let style = style.bold().underline();
    format!("{style}{open}{label:>width$}{close}{style:#}")
}

/// A mark's brackets, and what they say of a cell.
fn spelling(mark: Mark) -> (char, char, &'static str) {
    match mark {
        Mark::Doomed => ('[', ']', "about to be crushed"),
        Mark::Hit => ('[', ']', "hit"),
        Mark::Wrong => ('<', '>', "wrong"),
        Mark::Swapped => ('(', ')', "swapped"),
    }
}
