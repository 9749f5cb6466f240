//! Draws the charts of the HTML pages as SVG: histograms, line charts and a heat map of board
//! sizes.
//!
//! Each chart can be drawn at any width. A [`Binning`] groups the values along an axis, and a
//! [`Scale`] turns counts into lengths or shades. The histogram for terminals uses both as well. A
//! *round* number is 1, 2 or 5 times a power of ten, and the *pitch* is the pixels from bin to bin.

use std::collections::BTreeMap;
use std::ops::Range;

use candymill_base::text::{compact, counted};

use super::page::Legend;
use super::svg::{BLUE, FAINT_INK, INK, Rect, Svg};
use crate::stats::SizeBin;

/// The space to the left of a plot for the y axis, in pixels.
const Y_AXIS_WIDTH: f64 = 62.0;
const GRID: &str = "fill=\"#e2e2e2\"";

/// Returns the area for the data in a chart of this width.
fn plot_area(width: f64) -> Rect {
    Rect {
        x: Y_AXIS_WIDTH,
        y: 14.0,
        width: width - Y_AXIS_WIDTH - 16.0,
        height: (width / 2.2).min(230.0),
    }
}

/// Draws a histogram of boards. `table` has pairs of a value and its number of boards, and `what`
/// says what the values are.
pub fn histogram(table: &[(u64, u64)], binning: &Binning, what: &str, width: f64) -> String {
    let plot = plot_area(width);
    let sums = binning.sums(table);
    let scale = Scale::new(sums.iter().copied());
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
    label_x_axis(&mut svg, plot, binning, what);
    label_y_axis(&mut svg, plot, if scale.is_log { "boards, log scale" } else { "boards" });
    svg.finish(width, bottom + 50.0, &format!("Boards by {what}"))
}

/// A chart of shares from 0% to 100% against bins, with a line for each group or bot.
pub struct LineChart {
    title: &'static str,
    /// The titles of the x axis and of the y axis.
    axes: [&'static str; 2],
    binning: Binning,
    lines: Vec<Line>,
    pub bands: Vec<Band>,
    /// A bin that is marked with a vertical line.
    pub marked_bin: Option<usize>,
}

/// One line of a [`LineChart`], with its name in the legend.
pub struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Point {
    pub bin: usize,
    /// The point's height, from 0 to 1.
    pub share: f64,
    /// The text to show on hover. If any point of a line has one, the line's points are drawn as
    /// dots.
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

    /// Returns a legend with an entry for each line and each band.
    pub fn legend(&self) -> Legend {
        let entry = |name: &str, draw: &dyn Fn(&mut Svg)| {
            let mut svg = Svg::default();
            draw(&mut svg);
            (svg.finish(32.0, 12.0, name), name.to_owned())
        };
        let lines = self.lines.iter().enumerate().map(|(index, line)| {
            entry(&line.name, &|svg| svg.line([(0.0, 6.0), (32.0, 6.0)], &stroke(index, 2.5).1))
        });
        let bands = self.bands.iter().map(|Band { name, color, .. }| {
            let sample = Rect { x: 0.0, y: 0.0, width: 32.0, height: 12.0 };
            entry(name, &|svg| svg.rect(sample, &format!("fill=\"{color}\""), None))
        });
        Legend { entries: lines.chain(bands).collect() }
    }

    /// Returns the chart as an SVG document of this width.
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
            let (color, stroke) = stroke(index, if has_dots { 0.3 * dot } else { 2.5 });
            svg.line(points.iter().map(|point| (x_of(point.bin), y_of(point.share))), &stroke);
            for Point { bin, share, tooltip } in points.iter().filter(|_| has_dots) {
                let middle = Rect { x: x_of(*bin), y: y_of(*share), width: 0.0, height: 0.0 };
                let style = format!("rx=\"4\" fill=\"{color}\"");
                svg.rect(middle.inset(-dot / 2.0), &style, tooltip.as_deref());
            }
        }
        label_x_axis(&mut svg, plot, &self.binning, self.axes[0]);
        label_y_axis(&mut svg, plot, self.axes[1]);
        svg.finish(width, y_of(0.0) + 50.0, self.title)
    }
}

/// Returns the colour of a chart's line, and the SVG attributes that it is drawn with.
fn stroke(index: usize, thickness: f64) -> (&'static str, String) {
    // These are Okabe and Ito's darker colours. The dashes tell lines apart in grey too.
    const COLORS: [&str; 7] =
        ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c1c1c"];
    const DASHES: [&str; 3] = ["none", "7 3", "2 3"];
    let color = COLORS[index % COLORS.len()];
    let dashes = DASHES[index % DASHES.len()];
    let width = format!("stroke-width=\"{thickness:.1}\"");
    (color, format!("stroke=\"{color}\" {width} stroke-dasharray=\"{dashes}\""))
}

/// A heat map of how many boards have each number of rows and of columns.
pub struct SizeMap {
    rows: Binning,
    cols: Binning,
    /// The number of boards in each pair of a row bin and a column bin that has any.
    cells: BTreeMap<(usize, usize), u64>,
    scale: Scale,
}

impl SizeMap {
    pub fn new(table: &[SizeBin]) -> Self {
        let binning = |side: fn(&SizeBin) -> u64, max_bins| {
            Binning::widening(
                &Vec::from_iter(table.iter().map(|bin| (side(bin), bin.boards))),
                max_bins,
            )
        };
        let rows = binning(|bin| bin.rows, 26);
        let cols = binning(|bin| bin.cols, 52);
        let mut cells: BTreeMap<(usize, usize), u64> = BTreeMap::new();
        for bin in table {
            let boards = cells.entry((rows.index(bin.rows), cols.index(bin.cols))).or_default();
            *boards = boards.saturating_add(bin.boards);
        }
        Self { rows, cols, scale: Scale::new(cells.values().copied()), cells }
    }

    /// Returns the sentences that say how to read the shades.
    pub fn caption(&self) -> String {
        let shades = if self.scale.is_log { " Shades are on a log scale." } else { "" };
        format!("The darkest cell has {}.{shades}", counted(self.scale.top, "board"))
    }

    /// Returns the map as an SVG document of this width.
    pub fn draw(&self, chart_width: f64) -> String {
        let Self { rows, cols, cells, scale } = self;
        let full = plot_area(chart_width);
        let width = (full.width / cols.count() as f64).min(110.0);
        let height = (390.0 / rows.count() as f64).min(56.0);
        let plot = Rect {
            width: width * cols.count() as f64,
            height: height * rows.count() as f64,
            ..full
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
                svg.text(cell.text_position(), ink, &compact(boards as f64));
            }
        }
        for bin in labelled_bins(rows, height, 20.0) {
            let y = plot.y + (bin as f64 + 0.5) * height;
            tick_label(&mut svg, y, &rows.start(bin).to_string());
        }
        label_x_axis(&mut svg, plot, cols, "columns");
        label_y_axis(&mut svg, plot, &axis_title("rows", rows));
        svg.finish(chart_width, plot.y + plot.height + 50.0, "Boards by size")
    }
}

/// Returns the bins that get a label on an axis, from the last to the first. Labels are at least
/// `room` pixels apart. A bin of the standard width gets one only if it starts at a round multiple.
fn labelled_bins(binning: &Binning, pitch: f64, room: f64) -> Vec<usize> {
    let every = round_numbers().find(|&every| every as f64 * pitch >= room).unwrap_or(1);
    let mut bins: Vec<usize> = Vec::new();
    for bin in (0..binning.count()).rev() {
        let is_round = (binning.start(bin) / binning.width).is_multiple_of(every);
        let has_room = bins.last().is_none_or(|next| (next - bin) as f64 * pitch >= room);
        if (is_round || bin >= binning.equal_bins) && has_room {
            bins.push(bin);
        }
    }
    bins
}

/// Returns the title of an axis of `what`, with a remark on the width of its bins.
fn axis_title(what: &str, binning: &Binning) -> String {
    let mut title = what.to_owned();
    if binning.width > 1 {
        title += &format!(", in bins of {}", binning.width);
    }
    if binning.count() > binning.equal_bins {
        title += &format!("; bins widen from {}", binning.start(binning.equal_bins));
    }
    title
}

fn label_x_axis(svg: &mut Svg, plot: Rect, binning: &Binning, what: &str) {
    let pitch = plot.width / binning.count() as f64;
    let bottom = plot.y + plot.height;
    let longest = binning.start(binning.count() - 1).to_string().len() as f64;
    for bin in labelled_bins(binning, pitch, 8.0 * longest + 12.0) {
        let at = (plot.x + (bin as f64 + 0.5) * pitch, bottom + 18.0);
        svg.text(at, &format!("fill=\"{FAINT_INK}\""), &binning.start(bin).to_string());
    }
    svg.text((plot.x + plot.width / 2.0, bottom + 40.0), "", &axis_title(what, binning));
}

fn tick_label(svg: &mut Svg, y: f64, text: &str) {
    svg.text(
        (Y_AXIS_WIDTH - 6.0, y + 4.0),
        &format!("text-anchor=\"end\" fill=\"{FAINT_INK}\""),
        text,
    );
}

fn label_y_axis(svg: &mut Svg, plot: Rect, title: &str) {
    // The rotation turns the axes too, so the first coordinate is minus the distance from the top.
    svg.text((-(plot.y + plot.height / 2.0), 14.0), "transform=\"rotate(-90)\"", title);
}

/// A division of a range of whole numbers into a readable number of bins.
///
/// The first bins all have the same width, a round number, and start at multiples of it. Wider bins
/// may follow them, to hold outliers.
pub struct Binning {
    /// The first value of each bin.
    starts: Vec<u64>,
    /// The last value of the last bin.
    end: u64,
    /// The width of the equal bins.
    width: u64,
    equal_bins: usize,
}

impl Binning {
    /// Chooses bins for a `table` of pairs of a value and its count.
    ///
    /// Up to `max_bins` equal bins suit the bulk of the values. Later bins start at 20, 50, 100 and
    /// so on, so that an outlier does not squeeze all other values into one bin.
    pub fn widening(table: &[(u64, u64)], max_bins: u64) -> Self {
        let mut table = table.to_vec();
        table.sort_unstable();
        let values = || table.iter().map(|&(value, _)| value);
        let low = values().next().unwrap_or(0);
        let high = values().next_back().unwrap_or(0);
        // The lowest quarter sets the width, since even a majority of the values may lie far out.
        let for_bulk = narrowest_width(low, lower_quartile(&table), max_bins / 4);
        let width = for_bulk.min(narrowest_width(low, high, max_bins));
        // This is the last value that `max_bins` equal bins reach.
        let last_near =
            values().rfind(|value| value / width - low / width < max_bins).unwrap_or(low);
        let mut binning = Self::with_width(width, low, last_near);
        if binning.end < high {
            let first_wider = binning.end + 1;
            let later = first_wider.saturating_add(width)..=high;
            binning.starts.push(first_wider);
            binning.starts.extend(round_numbers().filter(|start| later.contains(start)));
            binning.end = high;
        }
        binning
    }

    /// Returns equal bins of this width that cover the values from `low` to `high`.
    pub fn with_width(width: u64, low: u64, high: u64) -> Self {
        let starts = Vec::from_iter((low / width..=high / width).map(|bin| bin * width));
        let end = (high / width * width).saturating_add(width - 1);
        Self { equal_bins: starts.len(), starts, end, width }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// Returns the bin that holds a value.
    pub fn index(&self, value: u64) -> usize {
        self.starts.partition_point(|&start| start <= value).saturating_sub(1)
    }

    fn start(&self, bin: usize) -> u64 {
        self.starts[bin]
    }

    /// Formats the values of a bin, as in `7` or `10-19`.
    pub fn label(&self, bin: usize) -> String {
        let first = self.starts[bin];
        let last = self.starts.get(bin + 1).map_or(self.end, |next| next - 1);
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }

    /// Returns the total count in each bin, given pairs of a value and its count.
    pub fn sums(&self, table: &[(u64, u64)]) -> Vec<u64> {
        let mut sums = vec![0u64; self.count()];
        for &(value, count) in table {
            let sum = &mut sums[self.index(value)];
            *sum = sum.saturating_add(count);
        }
        sums
    }
}

/// Returns the numbers 1, 2, 5, 10, 20, 50 and so on.
pub fn round_numbers() -> impl Iterator<Item = u64> {
    (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)))
}

/// Returns the smallest round width at which at most `max_bins` bins reach from `low` to `high`.
fn narrowest_width(low: u64, high: u64, max_bins: u64) -> u64 {
    round_numbers().find(|width| high / width - low / width < max_bins).unwrap_or(u64::MAX)
}

/// Returns the lower quartile of a sorted table of pairs of a value and its count.
fn lower_quartile(table: &[(u64, u64)]) -> u64 {
    let all: u128 = table.iter().map(|&(_, count)| u128::from(count)).sum();
    let mut so_far = 0;
    for &(value, count) in table {
        so_far += u128::from(count);
        if 4 * so_far >= all {
            return value;
        }
    }
    0
}

/// The ratio of the largest count to the smallest from which a scale is logarithmic. On a linear
/// scale, the smallest would be too small to see.
const MIN_LOG_RATIO: u64 = 100;

/// A linear or logarithmic mapping from counts to lengths or shades.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The count that takes the whole length.
    top: u64,
    pub is_log: bool,
}

impl Scale {
    /// Returns a scale that fits the counts. It is logarithmic if they span orders of magnitude.
    pub fn new(counts: impl Iterator<Item = u64> + Clone) -> Self {
        let top = counts.clone().max().unwrap_or(0).max(1);
        let smallest = counts.filter(|&count| count > 0).min().unwrap_or(top);
        Self { top, is_log: top / smallest >= MIN_LOG_RATIO }
    }

    /// Returns a count's share of the whole length, from 0 to 1.
    pub fn length(self, count: u64) -> f64 {
        if self.is_log && count > 0 {
            // The scale starts at a half, so that a count of one has a length.
            (2.0 * count as f64).ln() / (2.0 * self.top as f64).ln()
        } else {
            count as f64 / self.top as f64
        }
    }

    /// Returns the round counts to mark on an axis.
    fn ticks(self) -> Vec<u64> {
        const MAX_TICKS: u32 = 8;
        if self.is_log {
            let highest = self.top.ilog10();
            let powers = (0..=highest).step_by((highest / MAX_TICKS + 1) as usize);
            return powers.map(|power| 10u64.pow(power)).collect();
        }
        let step =
            round_numbers().find(|step| self.top / step < MAX_TICKS.into()).unwrap_or(self.top);
        (0..=self.top / step).map(|line| line * step).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists the bins that hold anything, each as `label:count`.
    fn filled(table: impl IntoIterator<Item = (u64, u64)>) -> String {
        let table = Vec::from_iter(table);
        let binning = Binning::widening(&table, 20);
        let bins = binning.sums(&table).into_iter().enumerate().filter(|&(_, sum)| sum > 0);
        Vec::from_iter(bins.map(|(bin, sum)| format!("{}:{sum}", binning.label(bin)))).join(" ")
    }

    #[test]
    fn few_values_get_a_bin_each_and_many_share_round_ones() {
        assert_eq!(filled([]), "");
        assert_eq!(filled([(3, 1), (5, 7)]), "3:1 5:7");
        let even = filled((0..800).map(|rounds| (rounds, 1)));
        assert!(even.starts_with("0-49:50 50-99:50 ") && even.ends_with(" 750-799:50"), "{even}");
    }

    #[test]
    fn far_values_get_wider_bins_and_leave_the_others_theirs() {
        assert_eq!(filled([(1, 1), (5000, 1)]), "1:1 5000:1");
        assert_eq!(
            filled([(0, 50), (1, 30), (7, 2), (25, 1), (49, 1), (3412, 1)]),
            "0:50 1:30 7:2 20-49:2 2000-3412:1"
        );
        assert_eq!(filled([(1, 9), (2, 9), (900, 50)]), "1:9 2:9 500-900:50");
        assert_eq!(filled([(100, 9), (101, 9), (130, 1)]), "100:9 101:9 102-130:1");
    }

    #[test]
    fn the_widest_span_still_fits() {
        let max = u64::MAX;
        assert_eq!(filled([(0, 1), (max, 1)]), format!("0:1 5000000000000000000-{max}:1"));
        assert!(filled([(0, 1), (max, max)]).ends_with(&format!("-{max}:{max}")));
    }

    #[test]
    fn near_counts_keep_their_proportions() {
        let scale = Scale::new([0, 2, 90, 180].into_iter());
        assert_eq!([0, 90, 180].map(|count| scale.length(count)), [0.0, 0.5, 1.0]);
        assert_eq!(scale.ticks(), [0, 50, 100, 150]);
    }

    #[test]
    fn one_among_millions_is_still_seen() {
        let scale = Scale::new([0, 1, 3_000_000].into_iter());
        assert_eq!([0, 3_000_000].map(|count| scale.length(count)), [0.0, 1.0]);
        assert!(scale.length(1) > 0.04 && scale.length(10) > 4.0 * scale.length(1));
        assert_eq!(scale.ticks(), [1, 10, 100, 1000, 10_000, 100_000, 1_000_000]);
    }
}
