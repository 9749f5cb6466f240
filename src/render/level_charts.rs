//! The pictures of a level's board on its page.

use std::collections::BTreeSet;

use super::html::Legend;
use super::palette::PALETTE;
use super::picture::draw_cell;
use super::pieces::{self, sign};
use super::svg::{FAINT_INK, Rect, Svg};
use super::window::{Cell, Window};
use candymill_game::{Level, Piece};

const CELL: f64 = 30.0;
/// Room for the numbers of rows and columns.
const EDGE: f64 = 16.0;

/// The board that a level's games start from, and the legend of all that is on it.
pub struct FirstBoard {
    pub picture: String,
    pub legend: Legend,
}

impl FirstBoard {
    pub fn new(level: &Level) -> Self {
        let window = Window { rows: 0..level.rows(), cols: 0..level.cols() };
        let mut cells = window.cut_out_pieces(&level.start());
        let jelly = level.goal().map_or(&[][..], |goal| &goal.jelly);
        for (cell, &layers) in cells.iter_mut().flatten().zip(jelly) {
            cell.jelly = layers as u8;
        }
        let all = || cells.iter().flatten();
        let kinds = Vec::from_iter(BTreeSet::from_iter(all().map(|cell| cell.piece)));
        let markers = match level.has_mechanics() {
            false => &[][..],
            true if level.wants_ingredients() || kinds.contains(&Piece::Ingredient) => &Marker::ALL,
            true => &[Marker::Spawner],
        };
        let layout = level.layout();
        let picture = on_cells(level, "The level's first board", |svg, row, col, rect| {
            draw_piece(svg, cells[row][col], rect);
            for marker in markers.iter().filter(|&&marker| (layout[row][col] & marker as i8) != 0) {
                marker.draw(svg, rect);
            }
        });

        let blank = Cell { candy: 0, piece: Piece::Plain, jelly: 0, mark: None };
        let mut examples = Vec::new();
        if all().any(|cell| cell.candy == 0 && cell.piece == Piece::Plain) {
            examples.push((blank, None, "candy dealt at random"));
        }
        let drawn = pieces::meanings(&kinds).filter(|&(piece, _)| piece != Piece::Hole);
        examples.extend(drawn.map(|(piece, meaning)| (Cell { piece, ..blank }, None, meaning)));
        let meanings = ["1 layer of jelly", "2 layers of jelly", "3 layers of jelly"];
        let layers =
            (1..).zip(meanings).filter(|&(jelly, _)| all().any(|cell| cell.jelly == jelly));
        examples.extend(layers.map(|(jelly, meaning)| (Cell { jelly, ..blank }, None, meaning)));
        examples.extend(markers.iter().map(|&marker| (blank, Some(marker), marker.meaning())));
        let entry = |(cell, marker, meaning): (Cell, Option<Marker>, &str)| {
            let mut svg = Svg::default();
            let rect = Rect { x: 0.0, y: 0.0, width: CELL, height: CELL }.inset(2.0);
            draw_piece(&mut svg, cell, rect);
            marker.inspect(|marker| marker.draw(&mut svg, rect));
            (svg.finish(CELL, CELL, meaning), meaning.into())
        };
        Self { picture, legend: Legend { entries: examples.into_iter().map(entry).collect() } }
    }
}

fn draw_piece(svg: &mut Svg, cell: Cell, rect: Rect) {
    let (paint, label) = match cell.candy as usize {
        0 => (cell.piece.has_color().then_some(pieces::ANY_COLOR), sign(cell.piece)),
        color => {
            (Some(PALETTE[(color - 1) % PALETTE.len()]), format!("{color}{}", sign(cell.piece)))
        }
    };
    draw_cell(svg, cell, paint, &label, rect);
}

/// A place where pieces enter or leave. Each is its own bit of [`Level::layout`].
#[derive(Clone, Copy)]
enum Marker {
    Spawner = 1,
    IngredientSpawner = 2,
    Exit = 4,
}

impl Marker {
    const ALL: [Self; 3] = [Self::Spawner, Self::IngredientSpawner, Self::Exit];

    fn meaning(self) -> &'static str {
        match self {
            Self::Spawner => "spawner: candies enter",
            Self::IngredientSpawner => "ingredient spawner",
            Self::Exit => "exit: ingredients leave",
        }
    }

    /// Draws it on the edge of a cell, clear of the cell's label and of the other markers.
    fn draw(self, svg: &mut Svg, Rect { x, y, width, height }: Rect) {
        let style = |color| format!("fill=\"{color}\" stroke=\"#fff\"");
        let arrow = |x: f64, y: f64, half: f64| [(x - half, y), (x + half, y), (x, y + 8.0)];
        match self {
            Self::Spawner => svg.polygon(arrow(x + 7.0, y - 1.0, 6.0), &style("#1c1c1c")),
            Self::IngredientSpawner => {
                let dot = Rect { x: x + width - 10.0, y: y - 1.0, width: 9.0, height: 9.0 };
                svg.rect(dot, &format!("rx=\"5\" {}", style("#c00020")), None);
            }
            Self::Exit => {
                svg.polygon(arrow(x + width / 2.0, y + height - 6.0, 12.0), &style("#00785a"));
            }
        }
    }
}

/// The cell that counts most has the full `color`.
pub fn heat_map(
    level: &Level,
    counts: &[Vec<u64>],
    color: &str,
    label: impl Fn(u64) -> String,
    title: &str,
) -> String {
    let start = level.start();
    let most = counts.iter().flatten().copied().max().unwrap_or(0);
    on_cells(level, title, |svg, row, col, rect| {
        let count = counts[row][col];
        let heat = count as f64 / most.max(1) as f64;
        match start[(row, col)].piece {
            Piece::Hole => return,
            Piece::Wall => return svg.rect(rect, "fill=\"#8a8a8a\"", None),
            _ if count == 0 => svg.rect(rect, "fill=\"#f3f3f3\"", None),
            _ => svg.rect(
                rect,
                &format!("fill=\"{color}\" opacity=\"{:.2}\"", 0.08 + 0.92 * heat),
                None,
            ),
        }
        let ink = if heat > 0.7 { " fill=\"#fff\"" } else { "" };
        svg.text(rect.text_place(), &format!("font-size=\"11\"{ink}"), &label(count));
    })
}

/// A picture of the level's size, with its rows and columns numbered.
fn on_cells(level: &Level, title: &str, draw: impl Fn(&mut Svg, usize, usize, Rect)) -> String {
    let at = |index: usize| EDGE + index as f64 * CELL;
    let faint = format!("font-size=\"10\" fill=\"{FAINT_INK}\"");
    let mut svg = Svg::default();
    for col in 0..level.cols() {
        svg.text((at(col) + CELL / 2.0, EDGE - 4.0), &faint, &col.to_string());
    }
    for row in 0..level.rows() {
        svg.text((EDGE / 2.0 - 1.0, at(row) + CELL / 2.0 + 4.0), &faint, &row.to_string());
        for col in 0..level.cols() {
            draw(
                &mut svg,
                row,
                col,
                Rect { x: at(col), y: at(row), width: CELL, height: CELL }.inset(1.0),
            );
        }
    }
    svg.finish(at(level.cols()), at(level.rows()), title)
}
