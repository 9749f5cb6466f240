//! A cascade as an SVG picture.

use std::io::{self, Write};

use super::cascade::{Cascade, Panel, digits};
use super::palette::Paint;
use super::pieces;
use super::svg::{self, FAINT_INK, INK, Rect, Svg};
use super::window::{Cell, Mark};
use candymill_board::HOLE;
use candymill_game::Piece;

const PAGE_WIDTH: f64 = 960.0;
const MARGIN: f64 = 16.0;
const LINE: f64 = 22.0;
const CAPTION_LINE: f64 = 17.0;
const CELL_HEIGHT: f64 = 26.0;
/// Generous for most fonts, since text cannot be measured here.
const CHARACTER: f64 = 8.4;
/// The width of a column of the legend, which has room for its longest entry.
const LEGEND_COLUMN: f64 = 300.0;
const JELLY_NOTE: &str = "A pink frame is jelly: the darker, the more layers.";
const LEFT: &str = "text-anchor=\"start\"";

pub fn draw(cascade: &Cascade, source: &str, out: &mut dyn Write) -> io::Result<()> {
    let length = |text: &str| text.chars().count() as f64 * CHARACTER;
    let cell_width = CELL_HEIGHT.max(cascade.digits() as f64 * CHARACTER + 12.0);
    let label_width = digits(cascade.window.rows.end - 1) as f64 * CHARACTER + 4.0;
    let board_width = label_width + cascade.window.cols.len() as f64 * cell_width;
    let panel_width = cascade
        .panels
        .iter()
        .map(|panel| panel.text_width() as f64 * CHARACTER)
        .fold(board_width, f64::max)
        + MARGIN;
    let caption_lines = cascade.panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0);
    let panel_height = 2.0 * LINE
        + cascade.window.rows.len() as f64 * CELL_HEIGHT
        + caption_lines as f64 * CAPTION_LINE
        + MARGIN;
    let across = ((PAGE_WIDTH / panel_width) as usize).clamp(1, cascade.panels.len());

    let title = format!("{source}: {}", cascade.headline);
    let mut notes: Vec<&str> = cascade.marks.iter().map(|&mark| outline(mark).1).collect();
    if cascade.has_holes || cascade.pieces.contains(&Piece::Hole) {
        notes.push("Holes are left blank.");
    }
    if cascade.has_jelly {
        notes.push(JELLY_NOTE);
    }
    notes.extend(cascade.notes.iter().map(String::as_str));
    let legend = pieces::meanings(&cascade.pieces).filter(|&(piece, _)| piece != Piece::Hole);
    let legend = Vec::from_iter(legend);
    let panels_end = MARGIN + LINE + cascade.panels.len().div_ceil(across) as f64 * panel_height;
    let texts = notes.iter().copied().chain([title.as_str()]);
    let width = texts.map(length).fold(across as f64 * panel_width - MARGIN, f64::max);
    let width = width.max(legend.len().min(2) as f64 * LEGEND_COLUMN);
    let legend_across = ((width / LEGEND_COLUMN) as usize).max(1);
    let legend_end = panels_end + legend.len().div_ceil(legend_across) as f64 * (CELL_HEIGHT + 4.0);
    let height = legend_end + notes.len() as f64 * LINE + MARGIN / 2.0;
    out.write_all(svg::opening(width + 2.0 * MARGIN, height, &title).as_bytes())?;

    let mut svg = Svg::default();
    svg.text((MARGIN, MARGIN + 12.0), &format!("{LEFT} font-weight=\"bold\""), &title);
    for (index, panel) in cascade.panels.iter().enumerate() {
        let left = MARGIN + (index % across) as f64 * panel_width + label_width;
        let top = 2.0 * MARGIN + LINE / 2.0 + (index / across) as f64 * panel_height;
        draw_panel(&mut svg, cascade, panel, (left, top), cell_width, out)?;
    }
    for (index, (piece, meaning)) in legend.into_iter().enumerate() {
        let x = MARGIN + (index % legend_across) as f64 * LEGEND_COLUMN;
        let y = panels_end - 6.0 + (index / legend_across) as f64 * (CELL_HEIGHT + 4.0);
        let rect = Rect { x, y, width: CELL_HEIGHT, height: CELL_HEIGHT };
        let paint = piece.has_color().then_some(pieces::ANY_COLOR);
        let cell = Cell { candy: 0, piece, jelly: 0, mark: None };
        draw_cell(&mut svg, cell, paint, &pieces::sign(piece), rect);
        let place = (x + CELL_HEIGHT + 6.0, rect.text_place().1);
        svg.text(place, &format!("{LEFT} fill=\"{FAINT_INK}\""), meaning);
    }
    for (index, note) in notes.into_iter().enumerate() {
        let y = legend_end + index as f64 * LINE + 10.0;
        svg.text((MARGIN, y), &format!("{LEFT} fill=\"{FAINT_INK}\""), note);
    }
    svg.flush(out)?;
    out.write_all(svg::CLOSING.as_bytes())
}

fn draw_panel(
    svg: &mut Svg,
    cascade: &Cascade,
    panel: &Panel,
    (left, top): (f64, f64),
    cell_width: f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let label = format!("font-size=\"10\" fill=\"{FAINT_INK}\"");
    svg.text((left, top + 14.0), LEFT, &panel.title);
    let x_of = |index: usize| left + index as f64 * cell_width;
    let y_of = |index: usize| top + 1.7 * LINE + index as f64 * CELL_HEIGHT;
    for (index, col) in cascade.window.cols.clone().enumerate() {
        svg.text((x_of(index) + cell_width / 2.0, y_of(0) - 4.0), &label, &col.to_string());
    }
    for (index, (row, cells)) in cascade.window.rows.clone().zip(&panel.rows).enumerate() {
        let y = y_of(index);
        svg.text((left - 4.0, y + 17.0), &format!("{label} text-anchor=\"end\""), &row.to_string());
        for (index, &cell) in cells.iter().enumerate() {
            let x = x_of(index) + 1.0;
            let rect = Rect { x, y: y + 1.0, width: cell_width - 2.0, height: CELL_HEIGHT - 2.0 };
            draw_cell(svg, cell, cascade.paint(cell.candy), &cascade.label(cell), rect);
        }
        svg.flush(out)?;
    }
    for (line, text) in (1..).zip(&panel.caption) {
        let y = y_of(panel.rows.len()) + f64::from(line) * CAPTION_LINE;
        svg.text((left, y), &format!("{LEFT} fill=\"{FAINT_INK}\""), text);
    }
    Ok(())
}

pub fn draw_cell(
    svg: &mut Svg,
    Cell { candy, piece, jelly, mark }: Cell,
    paint: Option<Paint>,
    label: &str,
    mut rect: Rect,
) {
    if candy == HOLE || piece == Piece::Hole {
        return;
    }
    if jelly > 0 {
        let pink = ["#ffb8d2", "#f0609a", "#a30d4f"][usize::from(jelly) - 1];
        svg.rect(rect.inset(-1.0), &format!("fill=\"{pink}\""), None);
        rect = rect.inset(2.5);
    }
    let (fill, ink) = match paint {
        Some(paint) => (paint.rgb, if paint.is_dark { "#fff" } else { INK }),
        None => pieces::shade(piece).unwrap_or((0xf3f3f3, "#999")),
    };
    let (shape, weight) = match mark {
        Some(mark) => (outline(mark).0.into(), " font-weight=\"bold\""),
        None => (format!("rx=\"{}\"", pieces::corner_radius(piece)), ""),
    };
    svg.rect(rect, &format!("fill=\"#{fill:06x}\" {shape}"), None);
    if mark.is_none() {
        pieces::decorate(svg, piece, rect);
    }
    if !label.is_empty() {
        svg.text(rect.text_place(), &format!("fill=\"{ink}\"{weight}"), label);
    }
}

/// A mark's attributes, and the note that explains them.
fn outline(mark: Mark) -> (&'static str, &'static str) {
    const RING: &str = r##"rx="12" stroke="#1c1c1c" stroke-width="3""##;
    match mark {
        Mark::Doomed => (RING, "Ringed candies are about to be crushed."),
        Mark::Hit => (RING, "Ringed pieces are hit."),
        Mark::Wrong => {
            (r##"stroke="#e00000" stroke-width="4""##, "Cells in a thick red square are wrong.")
        }
        Mark::Swapped => (
            r##"stroke="#1c1c1c" stroke-width="3" stroke-dasharray="4 2""##,
            "Dashed candies are swapped.",
        ),
    }
}
