//! The pictures of a level on its page.

use super::bins::round_numbers;
use super::palette::{PALETTE, Paint};
use super::picture::draw_cell;
use super::pieces::sign;
use super::svg::{BLUE, FAINT_INK, INK, Rect, Svg};
use super::window::Window;
use crate::dataset::play::Curve;
use crate::game::{Level, Piece};

const CELL: f64 = 30.0;
/// Room for the numbers of rows and columns.
const EDGE: f64 = 16.0;

pub fn first_board(level: &Level) -> String {
    const DEALT: Paint = Paint { rgb: 0xe6e6e6, xterm: 254, is_dark: false };
    let window = Window { rows: 0..level.rows(), cols: 0..level.cols() };
    let cells = window.cut_out_pieces(&level.start());
    on_cells(level, "The level's first board", |svg, row, col, rect| {
        let mut cell = cells[row][col];
        cell.jelly = level.goal().map_or(0, |goal| goal.jelly[row * level.cols() + col] as u8);
        let (paint, label) = match cell.candy as usize {
            0 => (cell.piece.has_color().then_some(DEALT), sign(cell.piece)),
            color => {
                (Some(PALETTE[(color - 1) % PALETTE.len()]), format!("{color}{}", sign(cell.piece)))
            }
        };
        draw_cell(svg, cell, paint, &label, rect);
    })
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

/// A line for each bot, with a mark at the level's own `limit`.
pub fn win_rates(bots: &[&str], curves: &[Curve], limit: u32) -> String {
    const PLOT: Rect = Rect { x: 44.0, y: 30.0, width: 400.0, height: 170.0 };
    const MOST_POINTS: usize = 200;
    const PENS: [(&str, &str); 3] = [(BLUE, "none"), ("#d55e00", "7 3"), ("#009e73", "2 3")];
    let nearly_all_won = |curve: &Curve| curve.limit_for(99).unwrap_or_else(|tried| tried);
    let last = curves.iter().map(nearly_all_won).fold(limit as usize, usize::max);
    let x_of = |moves: usize| PLOT.x + PLOT.width * moves as f64 / last as f64;
    let y_of = |share: f64| PLOT.y + PLOT.height * (1.0 - share);
    let faint = format!("font-size=\"11\" fill=\"{FAINT_INK}\"");

    let mut svg = Svg::default();
    for percent in [0, 25, 50, 75, 100] {
        let y = y_of(f64::from(percent) / 100.0);
        svg.rect(Rect { y, height: 1.0, ..PLOT }, "fill=\"#e2e2e2\"", None);
        svg.text(
            (PLOT.x - 6.0, y + 4.0),
            &format!("{faint} text-anchor=\"end\""),
            &format!("{percent}%"),
        );
    }
    let tick = round_numbers().find(|&tick| last as u64 <= 10 * tick).unwrap_or(1);
    for moves in (0..=last).step_by(tick as usize) {
        svg.text((x_of(moves), y_of(0.0) + 16.0), &faint, &moves.to_string());
    }
    svg.rect(
        Rect { x: x_of(limit as usize) - 0.5, width: 1.0, ..PLOT },
        &format!("fill=\"{INK}\""),
        None,
    );
    for (index, (bot, curve)) in bots.iter().zip(curves).enumerate() {
        let (color, dashes) = PENS[index % PENS.len()];
        let pen = format!("stroke=\"{color}\" stroke-width=\"2.5\" stroke-dasharray=\"{dashes}\"");
        let wins = [0].into_iter().chain(curve.wins()).take(last + 1).enumerate();
        let point = |(moves, wins)| (x_of(moves), y_of(wins as f64 / curve.games as f64));
        svg.line(wins.step_by(last.div_ceil(MOST_POINTS)).map(point), &pen);
        let x = PLOT.x + 120.0 * index as f64;
        svg.line([(x, 12.0), (x + 24.0, 12.0)], &pen);
        svg.text((x + 30.0, 16.0), "text-anchor=\"start\"", bot);
    }
    svg.finish(PLOT.x + PLOT.width + 20.0, y_of(0.0) + 24.0, "Win rate by move limit")
}
