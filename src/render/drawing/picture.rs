//! Writes a [`Drawing`] as an SVG picture: a title, the panels in rows, a legend of pieces, and
//! notes.
//!
//! The picture's size is worked out first, so that the markup can be streamed out one row of tiles
//! at a time.

use std::io::{self, Write};

use candymill_board::HOLE;
use candymill_game::Piece;

use super::{ANY_COLOR, Drawing, Mark, Paint, Panel, Tile, digits, meanings, sign};
use crate::render::svg::{self, FAINT_INK, INK, Rect, Svg};

/// The width at which a row of panels wraps. Like all lengths here, it is in pixels.
const PAGE_WIDTH: f64 = 960.0;
const MARGIN: f64 = 16.0;
const LINE_HEIGHT: f64 = 22.0;
const CAPTION_LINE_HEIGHT: f64 = 17.0;
const CELL_HEIGHT: f64 = 26.0;
/// The assumed width of a character. It is generous for most fonts, since text cannot be measured
/// here.
const CHAR_WIDTH: f64 = 8.4;
/// The width of a column of the legend, which has room for its longest entry.
const LEGEND_COLUMN: f64 = 300.0;
const JELLY_NOTE: &str = "A pink frame is jelly: the darker, the more layers.";
const ALIGN_LEFT: &str = "text-anchor=\"start\"";

/// Writes a drawing as an SVG document. `source` names the file and line that it comes from.
pub fn write(drawing: &Drawing, source: &str, out: &mut dyn Write) -> io::Result<()> {
    let text_width = |text: &str| text.chars().count() as f64 * CHAR_WIDTH;
    let cell_width = CELL_HEIGHT.max(drawing.label_width() as f64 * CHAR_WIDTH + 12.0);
    let gutter_width = digits(drawing.viewport.rows.end - 1) as f64 * CHAR_WIDTH + 4.0;
    let board_width = gutter_width + drawing.viewport.cols.len() as f64 * cell_width;
    let panel_width = drawing
        .panels
        .iter()
        .map(|panel| panel.text_width() as f64 * CHAR_WIDTH)
        .fold(board_width, f64::max)
        + MARGIN;
    let caption_lines = drawing.panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0);
    let panel_height = 2.0 * LINE_HEIGHT
        + drawing.viewport.rows.len() as f64 * CELL_HEIGHT
        + caption_lines as f64 * CAPTION_LINE_HEIGHT
        + MARGIN;
    let panels_across = ((PAGE_WIDTH / panel_width) as usize).clamp(1, drawing.panels.len());

    let title = format!("{source}: {}", drawing.headline);
    let mut notes: Vec<&str> = drawing.marks.iter().map(|&mark| outline(mark).1).collect();
    if drawing.has_holes || drawing.pieces.contains(&Piece::Hole) {
        notes.push("Holes are left blank.");
    }
    if drawing.has_jelly {
        notes.push(JELLY_NOTE);
    }
    notes.extend(drawing.notes.iter().map(String::as_str));
    let legend = meanings(&drawing.pieces).filter(|&(piece, _)| piece != Piece::Hole);
    let legend = Vec::from_iter(legend);
    let panels_end =
        MARGIN + LINE_HEIGHT + drawing.panels.len().div_ceil(panels_across) as f64 * panel_height;
    let texts = notes.iter().copied().chain([title.as_str()]);
    let width = texts.map(text_width).fold(panels_across as f64 * panel_width - MARGIN, f64::max);
    let width = width.max(legend.len().min(2) as f64 * LEGEND_COLUMN);
    let legend_across = ((width / LEGEND_COLUMN) as usize).max(1);
    let legend_end = panels_end + legend.len().div_ceil(legend_across) as f64 * (CELL_HEIGHT + 4.0);
    let height = legend_end + notes.len() as f64 * LINE_HEIGHT + MARGIN / 2.0;
    out.write_all(svg::opening(width + 2.0 * MARGIN, height, &title).as_bytes())?;

    let mut svg = Svg::default();
    svg.text((MARGIN, MARGIN + 12.0), &format!("{ALIGN_LEFT} font-weight=\"bold\""), &title);
    for (index, panel) in drawing.panels.iter().enumerate() {
        let left = MARGIN + (index % panels_across) as f64 * panel_width + gutter_width;
        let top = 2.0 * MARGIN + LINE_HEIGHT / 2.0 + (index / panels_across) as f64 * panel_height;
        draw_panel(&mut svg, drawing, panel, (left, top), cell_width, out)?;
    }
    for (index, (piece, meaning)) in legend.into_iter().enumerate() {
        let x = MARGIN + (index % legend_across) as f64 * LEGEND_COLUMN;
        let y = panels_end - 6.0 + (index / legend_across) as f64 * (CELL_HEIGHT + 4.0);
        let rect = Rect { x, y, width: CELL_HEIGHT, height: CELL_HEIGHT };
        let paint = piece.has_color().then_some(ANY_COLOR);
        let tile = Tile { candy: 0, piece, jelly: 0, mark: None };
        draw_tile(&mut svg, tile, paint, &sign(piece), rect);
        let position = (x + CELL_HEIGHT + 6.0, rect.text_position().1);
        svg.text(position, &format!("{ALIGN_LEFT} fill=\"{FAINT_INK}\""), meaning);
    }
    for (index, note) in notes.into_iter().enumerate() {
        let y = legend_end + index as f64 * LINE_HEIGHT + 10.0;
        svg.text((MARGIN, y), &format!("{ALIGN_LEFT} fill=\"{FAINT_INK}\""), note);
    }
    svg.flush(out)?;
    out.write_all(svg::CLOSING.as_bytes())
}

/// Draws a panel whose first column starts at `left`, and flushes `svg` to `out` after each row.
fn draw_panel(
    svg: &mut Svg,
    drawing: &Drawing,
    panel: &Panel,
    (left, top): (f64, f64),
    cell_width: f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let number_style = format!("font-size=\"10\" fill=\"{FAINT_INK}\"");
    svg.text((left, top + 14.0), ALIGN_LEFT, &panel.title);
    let x_of = |index: usize| left + index as f64 * cell_width;
    let y_of = |index: usize| top + 1.7 * LINE_HEIGHT + index as f64 * CELL_HEIGHT;
    for (index, col) in drawing.viewport.cols.clone().enumerate() {
        svg.text((x_of(index) + cell_width / 2.0, y_of(0) - 4.0), &number_style, &col.to_string());
    }
    for (index, (row, cells)) in drawing.viewport.rows.clone().zip(&panel.rows).enumerate() {
        let y = y_of(index);
        svg.text(
            (left - 4.0, y + 17.0),
            &format!("{number_style} text-anchor=\"end\""),
            &row.to_string(),
        );
        for (index, &tile) in cells.iter().enumerate() {
            let x = x_of(index) + 1.0;
            let rect = Rect { x, y: y + 1.0, width: cell_width - 2.0, height: CELL_HEIGHT - 2.0 };
            draw_tile(svg, tile, drawing.paint(tile.candy), &drawing.label(tile), rect);
        }
        svg.flush(out)?;
    }
    for (line, text) in (1..).zip(&panel.caption) {
        let y = y_of(panel.rows.len()) + f64::from(line) * CAPTION_LINE_HEIGHT;
        svg.text((left, y), &format!("{ALIGN_LEFT} fill=\"{FAINT_INK}\""), text);
    }
    Ok(())
}

/// Draws a tile in `rect`: its jelly as a frame, its mark as an outline, and its label. A hole,
/// which is not part of the board, is left blank.
pub fn draw_tile(
    svg: &mut Svg,
    Tile { candy, piece, jelly, mark }: Tile,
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
        None => colorless_piece_colors(piece).unwrap_or((0xf3f3f3, "#999")),
    };
    let (shape, weight) = match mark {
        Some(mark) => (outline(mark).0.into(), " font-weight=\"bold\""),
        None => (format!("rx=\"{}\"", corner_radius(piece)), ""),
    };
    svg.rect(rect, &format!("fill=\"#{fill:06x}\" {shape}"), None);
    if mark.is_none() {
        decorate(svg, piece, rect);
    }
    if !label.is_empty() {
        svg.text(rect.text_position(), &format!("fill=\"{ink}\"{weight}"), label);
    }
}

/// Returns the SVG attributes of a mark's outline, and the note that explains it.
fn outline(mark: Mark) -> (&'static str, &'static str) {
    const RING: &str = r##"rx="12" stroke="#1c1c1c" stroke-width="3""##;
    match mark {
        Mark::Crushed => (RING, "Ringed candies are about to be crushed."),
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

/// Returns the background and the text colour of a piece that has no candy colour.
fn colorless_piece_colors(piece: Piece) -> Option<(u32, &'static str)> {
    match piece {
        Piece::Bomb => Some((0x241c33, "#fff")),
        Piece::Spark => Some((0xfff3c4, INK)),
        Piece::Blocker(_) => Some((0x2f4f6b, "#fff")),
        Piece::Chocolate => Some((0x5b3a24, "#fff")),
        Piece::Ingredient => Some((0xffd9dc, INK)),
        Piece::Wall => Some((0x8a8a8a, "#fff")),
        _ => None,
    }
}

/// Returns the radius of a piece's corners. Pieces that fall are rounded, and fixed ones are
/// square.
fn corner_radius(piece: Piece) -> u32 {
    match piece {
        Piece::Bomb | Piece::Spark | Piece::Ingredient => 12,
        Piece::Locked | Piece::Blocker(_) | Piece::Chocolate | Piece::Wall => 0,
        _ => 3,
    }
}

/// Draws a candy's stripes, wrapper or lock, or a blocker's frame, within `rect` and clear of the
/// label. With these, no piece needs its colour to be told from another.
fn decorate(svg: &mut Svg, piece: Piece, rect @ Rect { x, y, width, height }: Rect) {
    const STRIPE: &str = "fill=\"#fff\"";
    match piece {
        Piece::RowStriped => {
            for y in [y + 2.5, y + height - 4.5] {
                svg.rect(Rect { x: x + 4.0, y, width: width - 8.0, height: 2.0 }, STRIPE, None);
            }
        }
        Piece::ColumnStriped => {
            for x in [x + 2.5, x + width - 4.5] {
                svg.rect(Rect { x, y: y + 4.0, width: 2.0, height: height - 8.0 }, STRIPE, None);
            }
        }
        Piece::Wrapped | Piece::Locked => {
            let line = if piece == Piece::Wrapped {
                "stroke=\"#fff\" rx=\"6\""
            } else {
                "stroke=\"#333\""
            };
            svg.rect(rect.inset(2.5), &format!("fill=\"none\" stroke-width=\"1.5\" {line}"), None);
        }
        Piece::Blocker(_) => {
            svg.rect(rect.inset(1.0), "fill=\"none\" stroke=\"#0f2233\" stroke-width=\"2\"", None);
        }
        _ => {}
    }
}
