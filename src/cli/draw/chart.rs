//! The report's charts.

use std::collections::BTreeMap;

use super::bins::{Binning, Histogram, round_numbers};
use super::svg::{FAINT_INK, Rect, Svg};
use crate::stats::SizeBin;
use crate::text::{compact, counted, percent};

const WIDTH: f64 = 860.0;
const PLOT: Rect = Rect { x: 70.0, y: 14.0, width: 770.0, height: 230.0 };
const BLUE: &str = "#0072b2";

/// Boards by `what`, from pairs of a value and its boards.
pub fn bars(table: &[(u64, u64)], what: &str) -> String {
    let histogram = Histogram::new(table, 101);
    let step = round_numbers().find(|step| histogram.tallest() / step < 6).unwrap_or(u64::MAX);
    let lines = histogram.tallest().div_ceil(step).max(1);
    let scale = Scale { step: step as f64, lines, title: "boards" };
    let filled = histogram.boards.iter().enumerate().filter(|&(_, &boards)| boards > 0);
    let bars = filled.map(|(bin, &boards)| (bin, boards as f64, counted(boards, "board")));
    bar_chart(bars, histogram.binning, what, &scale, &format!("Boards by {what}"))
}

/// The share of right answers, from pairs of those and all answers in bins of rounds.
pub fn accuracy(binning: Binning, bins: &[(u64, u64)]) -> String {
    let scale = Scale { step: 25.0, lines: 4, title: "percent correct" };
    let filled = bins.iter().enumerate().filter(|&(_, &(_, answers))| answers > 0);
    let bars = filled.map(|(bin, &(correct, answers))| {
        let tooltip =
            format!("{} of {} correct", percent(correct, answers), counted(answers, "answer"));
        (bin, 100.0 * correct as f64 / answers as f64, tooltip)
    });
    bar_chart(bars, binning, "rounds", &scale, "Accuracy by depth")
}

/// A chart's upright axis.
struct Scale {
    step: f64,
    lines: u64,
    title: &'static str,
}

/// Each bar is a bin of `what`, a value and its tooltip.
fn bar_chart(
    bars: impl Iterator<Item = (usize, f64, String)>,
    binning: Binning,
    what: &str,
    scale: &Scale,
    title: &str,
) -> String {
    let mut svg = Svg::default();
    let height_of = |value: f64| PLOT.height * value / (scale.lines as f64 * scale.step);
    for value in (0..=scale.lines).map(|line| line as f64 * scale.step) {
        let y = PLOT.y + PLOT.height - height_of(value);
        svg.rect(Rect { y, height: 1.0, ..PLOT }, "fill=\"#e2e2e2\"", None);
        tick_label(&mut svg, y, &compact(value));
    }
    let pitch = PLOT.width / binning.count as f64;
    let width = (pitch * 0.86).min(90.0);
    for (bin, value, tooltip) in bars {
        // The rare case is the interesting one, so no bar is too short to see.
        let height = height_of(value).max(2.0);
        let x = PLOT.x + (bin as f64 + 0.5) * pitch - width / 2.0;
        let bar = Rect { x, y: PLOT.y + PLOT.height - height, width, height };
        let tooltip = format!("{what} {}: {tooltip}", binning.label(bin));
        svg.rect(bar, &format!("fill=\"{BLUE}\""), Some(&tooltip));
    }
    label_across(&mut svg, PLOT, binning, what);
    label_upright(&mut svg, PLOT, scale.title);
    svg.finish(WIDTH, PLOT.y + PLOT.height + 50.0, title)
}

/// A heat map of rows against columns.
pub fn sizes(table: &[SizeBin]) -> String {
    let rows = Binning::covering(table.iter().map(|bin| bin.rows), 26);
    let cols = Binning::covering(table.iter().map(|bin| bin.cols), 52);
    let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
    for bin in table {
        let boards = cells.entry((rows.index(bin.rows), cols.index(bin.cols))).or_default();
        *boards = boards.saturating_add(bin.boards);
    }
    let most = cells.values().copied().max().unwrap_or(0).max(1);
    let width = (PLOT.width / cols.count as f64).min(110.0);
    let height = (390.0 / rows.count as f64).min(56.0);
    let plot =
        Rect { width: width * cols.count as f64, height: height * rows.count as f64, ..PLOT };
    let shade = |boards: u64| 0.12 + 0.88 * boards as f64 / most as f64;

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
    for bin in labelled(rows, height, 20.0) {
        let y = plot.y + (bin as f64 + 0.5) * height;
        tick_label(&mut svg, y, &rows.first_of(bin).to_string());
    }
    label_across(&mut svg, plot, cols, "columns");
    label_upright(&mut svg, plot, &axis_title("rows", rows));
    let legend = format!("The darkest cell has {}.", counted(most, "board"));
    let style = format!("text-anchor=\"start\" fill=\"{FAINT_INK}\"");
    svg.text((plot.x, plot.y + plot.height + 66.0), &style, &legend);
    svg.finish(WIDTH, plot.y + plot.height + 76.0, "Boards by size")
}

/// The bins whose labels are round numbers and leave each other `room`.
fn labelled(binning: Binning, pitch: f64, room: f64) -> impl Iterator<Item = usize> {
    let every = round_numbers().find(|&every| every as f64 * pitch >= room).unwrap_or(1);
    (0..binning.count)
        .filter(move |&bin| (binning.first_of(bin) / binning.width).is_multiple_of(every))
}

fn axis_title(what: &str, binning: Binning) -> String {
    if binning.width == 1 { what.into() } else { format!("{what}, in bins of {}", binning.width) }
}

fn label_across(svg: &mut Svg, plot: Rect, binning: Binning, what: &str) {
    let pitch = plot.width / binning.count as f64;
    let bottom = plot.y + plot.height;
    let longest = binning.first_of(binning.count - 1).to_string().len() as f64;
    for bin in labelled(binning, pitch, 9.0 * longest + 14.0) {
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
