//! Writes a [`Drawing`] as text for a terminal.
//!
//! Colours are ANSI escape codes, which may be stripped, so the text must say everything without
//! them. A candy is a number, a piece such as a blocker has a [`sign`], and a [`Mark`] is a pair of
//! brackets: `[3]` is a 3 that is about to be crushed.

use std::io::{self, Write};

use anstyle::{Ansi256Color, Style};
use candymill_board::{CellValues, Grid, HOLE};
use candymill_game::Piece;

use super::{
    Drawing, MAX_CELLS_ACROSS, Mark, Panel, Tile, digits, meanings, sign, widest_label, wrap,
};

/// The space between panels that stand side by side.
const GAP: &str = "   ";
/// The prefix of a tile's label, for each number of layers of jelly.
const JELLY: [&str; 4] = ["", "_", "=", "%"];
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// Returns how many of a board's columns to draw in a terminal that is `width` characters wide.
pub fn columns_that_fit(grid: &Grid, values: CellValues, has_pieces: bool, width: usize) -> usize {
    // A cell has room for two brackets and a piece's sign. A row starts with its number and `|`.
    let cell_width =
        widest_label(grid.largest_candy(), grid.cols, values) + 2 + usize::from(has_pieces);
    (width.saturating_sub(digits(grid.rows - 1) + 1) / cell_width).clamp(3, MAX_CELLS_ACROSS)
}

/// Writes a drawing, with as many panels side by side as fit in `width` characters. `source` names
/// the file and line that it comes from.
pub fn write(drawing: &Drawing, source: &str, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let gutter_width = digits(drawing.viewport.rows.end - 1);
    let label_width = drawing.label_width() + usize::from(drawing.has_jelly);
    let board_width = gutter_width + 1 + drawing.viewport.cols.len() * (label_width + 2);
    let panel_width = drawing.panels.iter().map(Panel::text_width).fold(board_width, usize::max);
    let side_by_side = ((width + GAP.len()) / (panel_width + GAP.len())).max(1);
    let padding = " ".repeat(panel_width - board_width);
    let sign_padding = sign_padding(drawing);
    let col_label = |col| format!(" {:>label_width$} ", format!("{col}{sign_padding}"));
    let col_labels: String = drawing.viewport.cols.clone().map(col_label).collect();

    writeln!(out, "{BOLD}{source}{BOLD:#}: {}", drawing.headline)?;
    for panels in drawing.panels.chunks(side_by_side) {
        writeln!(out)?;
        let mut line = |text_of: &dyn Fn(&Panel) -> String| {
            writeln!(out, "{}", panels.iter().map(text_of).collect::<Vec<_>>().join(GAP).trim_end())
        };
        line(&|panel| {
            format!("{BOLD}{}{BOLD:#}{}", panel.title, " ".repeat(panel_width - panel.title.len()))
        })?;
        line(&|_| {
            format!(
                "{:gutter_width$} {FAINT}{}{FAINT:#}{sign_padding} {padding}",
                "",
                col_labels.trim_end()
            )
        })?;
        for (index, row) in drawing.viewport.rows.clone().enumerate() {
            line(&|panel| {
                let drawn =
                    panel.rows[index].iter().map(|&tile| format_tile(drawing, tile, label_width));
                // An answer of the wrong size can have short rows.
                let missing = (drawing.viewport.cols.len() - drawn.len()) * (label_width + 2);
                let cells: String = drawn.collect();
                format!("{FAINT}{row:>gutter_width$}|{FAINT:#}{cells}{:missing$}{padding}", "")
            })?;
        }
        for index in 0..panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0) {
            line(&|panel| {
                format!("{:panel_width$}", panel.caption.get(index).map_or("", String::as_str))
            })?;
        }
    }
    let mut marks = String::new();
    for &mark in &drawing.marks {
        let (open, close, meaning) = brackets(mark);
        marks += &format!("{open}n{close} is {meaning}, ");
    }
    if drawing.has_holes {
        marks += "# is a hole, ";
    }
    let and = if marks.is_empty() { "" } else { "and " };
    writeln!(out, "\n{marks}{and}{} is empty.", drawing.values.empty)?;
    if drawing.has_jelly {
        let [_, one, two, three] = JELLY;
        writeln!(out, "{one}n lies on one layer of jelly, {two}n on two, and {three}n on three.")?;
    }
    legend(&drawing.pieces, width)
        .iter()
        .chain(&drawing.notes)
        .try_for_each(|note| writeln!(out, "{note}"))
}

/// Returns the padding that keeps a bare number in line with those that have a piece's sign.
fn sign_padding(drawing: &Drawing) -> &'static str {
    if drawing.pieces.is_empty() { "" } else { " " }
}

/// Returns a tile as styled text: a label of `width` characters, between spaces or a mark's
/// brackets.
fn format_tile(
    drawing: &Drawing,
    tile @ Tile { candy, piece, jelly, mark }: Tile,
    width: usize,
) -> String {
    const BLACK: Ansi256Color = Ansi256Color(16);
    const WHITE: Ansi256Color = Ansi256Color(231);
    let unpainted = if matches!(piece, Piece::Plain | Piece::Hole) { FAINT } else { BOLD };
    let style = drawing.paint(candy).map_or(unpainted, |paint| {
        if paint.is_dark { WHITE } else { BLACK }.on(Ansi256Color(paint.xterm))
    });
    let mut label = if candy == HOLE { "#".into() } else { drawing.label(tile) };
    if piece == Piece::Plain || label.len() == 1 {
        label += sign_padding(drawing);
    }
    label.insert_str(0, JELLY[usize::from(jelly)]);
    let Some(mark) = mark else { return format!("{style} {label:>width$} {style:#}") };
    let (open, close, _) = brackets(mark);
    let style = style.bold().underline();
    format!("{style}{open}{label:>width$}{close}{style:#}")
}

/// Returns a mark's brackets, and the words that explain them in the legend.
fn brackets(mark: Mark) -> (char, char, &'static str) {
    match mark {
        Mark::Crushed => ('[', ']', "about to be crushed"),
        Mark::Hit => ('[', ']', "hit"),
        Mark::Wrong => ('<', '>', "wrong"),
        Mark::Swapped => ('(', ')', "swapped"),
    }
}

/// Returns lines that explain the signs of these pieces, wrapped to `width` where possible.
fn legend(pieces: &[Piece], width: usize) -> Vec<String> {
    let entries = meanings(pieces).map(|(piece, meaning)| format!("{} {meaning}", sign(piece)));
    wrap(&Vec::from_iter(entries), width)
}
