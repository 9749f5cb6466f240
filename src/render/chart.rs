//! The charts of the pages. Each can be drawn at any width.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bins::{Binning, round_numbers};
use super::html::{Chart, Legend};
use super::scale::Scale;
use super::svg::{BLUE, FAINT_INK, INK, Rect, Svg};
use crate::stats::SizeBin;
use candymill_base::text::{compact, counted};

/// Room to the left of a plot, for the upright axis.
const LEFT: f64 = 62.0;
const GRID: &str = "fill=\"#e2e2e2\"";

/// Returns the area for the data in a chart of this width.
fn plot_area(width: f64) -> Rect {
    Rect { x: LEFT, y: 14.0, width: width - LEFT - 16.0, height: (width / 2.2).min(230.0) }
}

/// Draws boards by `what`, from pairs of a value and its boards.
pub fn bars(table: &[(u64, u64)], binning: &Binning, what: &str, width: f64) -> String {
    let plot = plot_area(width);
    let sums = binning.sums(table);
    let scale = Scale::of(sums.iter().copied());
    let bottom = plot.y + plot.height;
    let mut svg = Svg::default();
    svg.rect(Rect { y: bottom, height: 1.0, ..plot }, GRID, None);
    for count in scale.ticks() {
        let y = bottom - plot.height * scale.length(count);
        svg.rect(Rect { y, height: 1.0, ..plot }, GRID, None);
        tick_label(&mut svg, y, &compact(count as f64));
    }
    let pitch = plot.width / binning.count() as f64;
    let bar_width = (pitch * 0.86).min(90.0);
    for (bin, boards) in sums.into_iter().enumerate().filter(|&(_, boards)| boards > 0) {
        let height = plot.height * scale.length(boards);
        let x = plot.x + (bin as f64 + 0.5) * pitch - bar_width / 2.0;
        let bar = Rect { x, y: bottom - height, width: bar_width, height };
        let tooltip = format!("{what} {}: {}", binning.label(bin), counted(boards, "board"));
        svg.rect(bar, &format!("fill=\"{BLUE}\""), Some(&tooltip));
    }
    label_across(&mut svg, plot, binning, what);
    label_upright(&mut svg, plot, if scale.is_log { "boards, log scale" } else { "boards" });
    svg.finish(width, bottom + 50.0, &format!("Boards by {what}"))
}

/// Shares from 0% to 100% against bins, with a line for each group or bot.
pub struct LineChart {
    title: &'static str,
    /// The titles of the horizontal and of the upright axis.
    axes: [&'static str; 2],
    binning: Binning,
    lines: Vec<Line>,
    pub bands: Vec<Band>,
    /// A bin that gets an upright line.
    pub marked_bin: Option<usize>,
}

pub struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Point {
    pub bin: usize,
    pub share: f64,
    /// A point that has this is drawn as a dot, which shows it on hover.
    pub tooltip: Option<String>,
}

/// A range of shares that is shaded behind the lines.
pub struct Band {
    pub name: &'static str,
    pub shares: Range<f64>,
    pub color: &'static str,
}

impl LineChart {
    pub fn new(
        title: &'static str,
        axes: [&'static str; 2],
        binning: Binning,
        lines: Vec<Line>,
    ) -> Self {
        Self { title, axes, binning, lines, bands: Vec::new(), marked_bin: None }
    }

    pub fn legend(&self) -> Legend {
        let entry = |name: &str, draw: &dyn Fn(&mut Svg)| {
            let mut svg = Svg::default();
            draw(&mut svg);
            (svg.finish(32.0, 12.0, name), name.to_owned())
        };
        let lines = self.lines.iter().enumerate().map(|(index, line)| {
            entry(&line.name, &|svg| svg.line([(0.0, 6.0), (32.0, 6.0)], &pen(index, 2.5).1))
        });
        let bands = self.bands.iter().map(|Band { name, color, .. }| {
            let sample = Rect { x: 0.0, y: 0.0, width: 32.0, height: 12.0 };
            entry(name, &|svg| svg.rect(sample, &format!("fill=\"{color}\""), None))
        });
        Legend { entries: lines.chain(bands).collect() }
    }

    pub fn draw(&self, width: f64) -> String {
        let plot = plot_area(width);
        let pitch = plot.width / self.binning.count() as f64;
        let x_of = |bin: usize| plot.x + (bin as f64 + 0.5) * pitch;
        let y_of = |share: f64| plot.y + plot.height * (1.0 - share);
        let mut svg = Svg::default();
        for Band { shares, color, .. } in &self.bands {
            let height = plot.height * (shares.end - shares.start);
            let band = Rect { y: y_of(shares.end), height, ..plot };
            svg.rect(band, &format!("fill=\"{color}\""), None);
        }
        for percent in [0, 25, 50, 75, 100] {
            let y = y_of(f64::from(percent) / 100.0);
            svg.rect(Rect { y, height: 1.0, ..plot }, GRID, None);
            tick_label(&mut svg, y, &format!("{percent}%"));
        }
        if let Some(bin) = self.marked_bin {
            let rule = Rect { x: x_of(bin) - 0.5, width: 1.0, ..plot };
            svg.rect(rule, &format!("fill=\"{INK}\""), None);
        }
        // Dots and lines get thinner where there are many points, so that they stay apart.
        let dot = (0.6 * pitch).clamp(3.0, 8.0);
        for (index, Line { points, .. }) in self.lines.iter().enumerate() {
            let has_dots = points.iter().any(|point| point.tooltip.is_some());
            let (color, pen) = pen(index, if has_dots { 0.3 * dot } else { 2.5 });
            svg.line(points.iter().map(|point| (x_of(point.bin), y_of(point.share))), &pen);
            for Point { bin, share, tooltip } in points.iter().filter(|_| has_dots) {
                let middle = Rect { x: x_of(*bin), y: y_of(*share), width: 0.0, height: 0.0 };
                let style = format!("rx=\"4\" fill=\"{color}\"");
                svg.rect(middle.inset(-dot / 2.0), &style, tooltip.as_deref());
            }
        }
        label_across(&mut svg, plot, &self.binning, self.axes[0]);
        label_upright(&mut svg, plot, self.axes[1]);
        svg.finish(width, y_of(0.0) + 50.0, self.title)
    }
}

/// Returns the colour of a chart's line, and the SVG attributes that it is drawn with.
fn pen(index: usize, thickness: f64) -> (&'static str, String) {
    // These are Okabe and Ito's darker colours. The dashes tell lines apart in grey too.
    const COLORS: [&str; 7] =
        ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c1c1c"];
    const DASHES: [&str; 3] = ["none", "7 3", "2 3"];
    let color = COLORS[index % COLORS.len()];
    let dashes = DASHES[index % DASHES.len()];
    let width = format!("stroke-width=\"{thickness:.1}\"");
    (color, format!("stroke=\"{color}\" {width} stroke-dasharray=\"{dashes}\""))
}

/// A heat map of boards by their rows and columns.
pub struct SizeMap {
    rows: Binning,
    cols: Binning,
    /// The boards in each pair of bins that has any.
    cells: BTreeMap<(usize, usize), u64>,
    scale: Scale,
}

impl SizeMap {
    pub fn new(table: &[SizeBin]) -> Self {
        let binning = |side: fn(&SizeBin) -> u64, most| {
            Binning::widening(
                &Vec::from_iter(table.iter().map(|bin| (side(bin), bin.boards))),
                most,
            )
        };
        let rows = binning(|bin| bin.rows, 26);
        let cols = binning(|bin| bin.cols, 52);
        let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
        for bin in table {
            let boards = cells.entry((rows.index(bin.rows), cols.index(bin.cols))).or_default();
            *boards = boards.saturating_add(bin.boards);
        }
        Self { rows, cols, scale: Scale::of(cells.values().copied()), cells }
    }

    pub fn caption(&self) -> String {
        let shades = if self.scale.is_log { " Shades are on a log scale." } else { "" };
        format!("The darkest cell has {}.{shades}", counted(self.scale.top, "board"))
    }

    pub fn chart(&self, width: f64) -> Chart {
        Chart::new(width, |width| self.draw(width))
    }

    fn draw(&self, chart_width: f64) -> String {
        let Self { rows, cols, cells, scale } = self;
        let most = plot_area(chart_width);
        let width = (most.width / cols.count() as f64).min(110.0);
        let height = (390.0 / rows.count() as f64).min(56.0);
        let plot = Rect {
            width: width * cols.count() as f64,
            height: height * rows.count() as f64,
            ..most
        };
        let shade = |boards: u64| 0.12 + 0.88 * scale.length(boards);

        let mut svg = Svg::default();
        svg.rect(plot, "fill=\"none\" stroke=\"#e2e2e2\"", None);
        for (&(row, col), &boards) in cells {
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
                svg.text(cell.text_place(), ink, &compact(boards as f64));
            }
        }
        for bin in labelled(rows, height, 20.0) {
            let y = plot.y + (bin as f64 + 0.5) * height;
            tick_label(&mut svg, y, &rows.first_of(bin).to_string());
        }
        label_across(&mut svg, plot, cols, "columns");
        label_upright(&mut svg, plot, &axis_title("rows", rows));
        svg.finish(chart_width, plot.y + plot.height + 50.0, "Boards by size")
    }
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
    for bin in labelled(binning, pitch, 8.0 * longest + 12.0) {
        let at = (plot.x + (bin as f64 + 0.5) * pitch, bottom + 18.0);
        svg.text(at, &format!("fill=\"{FAINT_INK}\""), &binning.first_of(bin).to_string());
    }
    svg.text((plot.x + plot.width / 2.0, bottom + 40.0), "", &axis_title(what, binning));
}

/// Labels the height `y` of the upright axis.
fn tick_label(svg: &mut Svg, y: f64, text: &str) {
    svg.text((LEFT - 6.0, y + 4.0), &format!("text-anchor=\"end\" fill=\"{FAINT_INK}\""), text);
}

fn label_upright(svg: &mut Svg, plot: Rect, title: &str) {
    svg.text((-(plot.y + plot.height / 2.0), 14.0), "transform=\"rotate(-90)\"", title);
}
