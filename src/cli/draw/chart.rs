//! The report's charts.

use std::collections::BTreeMap;

use super::bins::{Binning, round_numbers};
use super::scale::Scale;
use super::scores::Part;
use super::svg::{BLUE, FAINT_INK, Rect, Svg};
use crate::stats::SizeBin;
use crate::text::{compact, counted};

const WIDTH: f64 = 860.0;
const PLOT: Rect = Rect { x: 70.0, y: 14.0, width: 770.0, height: 230.0 };
const GRID: &str = "fill=\"#e2e2e2\"";

/// Boards by `what`, from pairs of a value and its boards.
pub fn bars(table: &[(u64, u64)], binning: &Binning, what: &str) -> String {
    let sums = binning.sums(table);
    let scale = Scale::of(sums.iter().copied());
    let bottom = PLOT.y + PLOT.height;
    let mut svg = Svg::default();
    svg.rect(Rect { y: bottom, height: 1.0, ..PLOT }, GRID, None);
    for count in scale.ticks() {
        let y = bottom - PLOT.height * scale.length(count);
        svg.rect(Rect { y, height: 1.0, ..PLOT }, GRID, None);
        tick_label(&mut svg, y, &compact(count as f64));
    }
    let pitch = PLOT.width / binning.count() as f64;
    let width = (pitch * 0.86).min(90.0);
    for (bin, boards) in sums.into_iter().enumerate().filter(|&(_, boards)| boards > 0) {
        let height = PLOT.height * scale.length(boards);
        let x = PLOT.x + (bin as f64 + 0.5) * pitch - width / 2.0;
        let bar = Rect { x, y: bottom - height, width, height };
        let tooltip = format!("{what} {}: {}", binning.label(bin), counted(boards, "board"));
        svg.rect(bar, &format!("fill=\"{BLUE}\""), Some(&tooltip));
    }
    label_across(&mut svg, PLOT, binning, what);
    label_upright(&mut svg, PLOT, if scale.is_log { "boards, log scale" } else { "boards" });
    svg.finish(WIDTH, bottom + 50.0, &format!("Boards by {what}"))
}

/// One group's scores by depth.
pub struct Line {
    pub name: String,
    pub color: &'static str,
    pub dashes: &'static str,
    /// Each with the index of its bin.
    pub scores: Vec<(usize, Part)>,
}

impl Line {
    /// Returns the SVG attributes that it is drawn with.
    pub fn pen(&self) -> String {
        format!(
            "stroke=\"{}\" stroke-width=\"2.5\" stroke-dasharray=\"{}\"",
            self.color, self.dashes
        )
    }
}

/// Accuracy against rounds. Each point has a mark, which tells its counts on hover.
pub fn accuracy_lines(lines: &[Line], binning: &Binning) -> String {
    const MARK: f64 = 8.0;
    let y_of = |share: f64| PLOT.y + PLOT.height * (1.0 - share);
    let pitch = PLOT.width / binning.count() as f64;
    let point = |(bin, score): &(usize, Part)| {
        (PLOT.x + (*bin as f64 + 0.5) * pitch, y_of(score.correct as f64 / score.answers as f64))
    };
    let mut svg = Svg::default();
    for percent in [0, 25, 50, 75, 100] {
        let y = y_of(f64::from(percent) / 100.0);
        svg.rect(Rect { y, height: 1.0, ..PLOT }, GRID, None);
        tick_label(&mut svg, y, &format!("{percent}%"));
    }
    for line in lines {
        svg.line(line.scores.iter().map(point), &line.pen());
        for entry @ (_, Part { name: rounds, correct, answers }) in &line.scores {
            let (x, y) = point(entry);
            let mark = Rect { x: x - MARK / 2.0, y: y - MARK / 2.0, width: MARK, height: MARK };
            let tooltip = format!("{}, rounds {rounds}: {correct} of {answers} correct", line.name);
            svg.rect(mark, &format!("rx=\"4\" fill=\"{}\"", line.color), Some(&tooltip));
        }
    }
    label_across(&mut svg, PLOT, binning, "rounds");
    label_upright(&mut svg, PLOT, "correct");
    svg.finish(WIDTH, y_of(0.0) + 50.0, "Accuracy by depth, for each group")
}

/// A heat map of rows against columns.
pub fn sizes(table: &[SizeBin]) -> String {
    let rows =
        Binning::widening(&Vec::from_iter(table.iter().map(|bin| (bin.rows, bin.boards))), 26);
    let cols =
        Binning::widening(&Vec::from_iter(table.iter().map(|bin| (bin.cols, bin.boards))), 52);
    let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
    for bin in table {
        let boards = cells.entry((rows.index(bin.rows), cols.index(bin.cols))).or_default();
        *boards = boards.saturating_add(bin.boards);
    }
    let scale = Scale::of(cells.values().copied());
    let width = (PLOT.width / cols.count() as f64).min(110.0);
    let height = (390.0 / rows.count() as f64).min(56.0);
    let plot =
        Rect { width: width * cols.count() as f64, height: height * rows.count() as f64, ..PLOT };
    let shade = |boards: u64| 0.12 + 0.88 * scale.length(boards);

    let mut svg = Svg::default();
    svg.rect(plot, "fill=\"none\" stroke=\"#e2e2e2\"", None);
    for (&(row, col), &boards) in &cells {
        let cell = Rect {
            x: plot.x + col as f64 * width,
            y: plot.y + row as f64 * height,
            width: width - 1.0,
            height: height - 1.0,
        };
        let size = format!("rows {}, columns {}", rows.label(row), cols.label(col));
        let style = format!("fill=\"{BLUE}\" fill-opacity=\"{:.2}\"", shade(boards));
        svg.rect(cell, &style, Some(&format!("{size}: {}", counted(boards, "board"))));
        if width >= 44.0 && height >= 18.0 {
            let ink = if shade(boards) > 0.65 { "fill=\"#fff\"" } else { "" };
            let middle = (cell.x + width / 2.0, cell.y + height / 2.0 + 4.0);
            svg.text(middle, ink, &compact(boards as f64));
        }
    }
    for bin in labelled(&rows, height, 20.0) {
        let y = plot.y + (bin as f64 + 0.5) * height;
        tick_label(&mut svg, y, &rows.first_of(bin).to_string());
    }
    label_across(&mut svg, plot, &cols, "columns");
    label_upright(&mut svg, plot, &axis_title("rows", &rows));
    let mut legend = format!("The darkest cell has {}.", counted(scale.top, "board"));
    if scale.is_log {
        legend += " Shades are on a log scale.";
    }
    let style = format!("text-anchor=\"start\" fill=\"{FAINT_INK}\"");
    svg.text((plot.x, plot.y + plot.height + 66.0), &style, &legend);
    svg.finish(WIDTH, plot.y + plot.height + 76.0, "Boards by size")
}

/// The bins whose labels are round numbers and leave each other `room`, from the last.
fn labelled(binning: &Binning, pitch: f64, room: f64) -> Vec<usize> {
    let every = round_numbers().find(|&every| every as f64 * pitch >= room).unwrap_or(1);
    let mut bins: Vec<usize> = Vec::new();
    for bin in (0..binning.count()).rev() {
        let is_round = (binning.first_of(bin) / binning.width).is_multiple_of(every);
        let has_room = bins.last().is_none_or(|next| (next - bin) as f64 * pitch >= room);
        if (is_round || bin >= binning.equal) && has_room {
            bins.push(bin);
        }
    }
    bins
}

fn axis_title(what: &str, binning: &Binning) -> String {
    let mut title = what.to_owned();
    if binning.width > 1 {
        title += &format!(", in bins of {}", binning.width);
    }
    if binning.count() > binning.equal {
        title += &format!("; bins widen from {}", binning.first_of(binning.equal));
    }
    title
}

fn label_across(svg: &mut Svg, plot: Rect, binning: &Binning, what: &str) {
    let pitch = plot.width / binning.count() as f64;
    let bottom = plot.y + plot.height;
    let longest = binning.first_of(binning.count() - 1).to_string().len() as f64;
    for bin in labelled(binning, pitch, 8.0 * longest + 8.0) {
        let at = (plot.x + (bin as f64 + 0.5) * pitch, bottom + 18.0);
        svg.text(at, &format!("fill=\"{FAINT_INK}\""), &binning.first_of(bin).to_string());
    }
    svg.text((plot.x + plot.width / 2.0, bottom + 40.0), "", &axis_title(what, binning));
}

/// Labels the height `y` of the upright axis.
fn tick_label(svg: &mut Svg, y: f64, text: &str) {
    svg.text((PLOT.x - 8.0, y + 4.0), &format!("text-anchor=\"end\" fill=\"{FAINT_INK}\""), text);
}

fn label_upright(svg: &mut Svg, plot: Rect, title: &str) {
    svg.text((-(plot.y + plot.height / 2.0), 14.0), "transform=\"rotate(-90)\"", title);
}
