//! A small builder of SVG markup.
//!
//! All text is escaped, so it may come from the input. A `style` argument is a string of attributes
//! that is written as it is, so it must never hold anything from the input.

use std::io::{self, Write};

use html_escape::encode_text;

/// The colour of ordinary text.
pub const INK: &str = "#1c1c1c";
/// The colour of notes and of the labels on an axis.
pub const FAINT_INK: &str = "#6b6b6b";
/// The colour of bars and of heat maps.
pub const BLUE: &str = "#0072b2";

/// A rectangle in pixels, where `x` and `y` are its top left corner.
#[derive(Clone, Copy)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// Returns the rectangle with each side moved inwards, or outwards if `by` is negative.
    pub fn inset(self, by: f64) -> Self {
        let Self { x, y, width, height } = self;
        Self { x: x + by, y: y + by, width: width - 2.0 * by, height: height - 2.0 * by }
    }

    /// Returns the position at which text of the default size is centred in the rectangle. SVG
    /// places text by its baseline, which lies 4.5 pixels below the text's middle.
    pub fn text_position(self) -> (f64, f64) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0 + 4.5)
    }
}

/// A buffer of SVG elements.
#[derive(Default)]
pub struct Svg(String);

impl Svg {
    /// Adds a rectangle, with a `tooltip` that shows on hover.
    pub fn rect(&mut self, Rect { x, y, width, height }: Rect, style: &str, tooltip: Option<&str>) {
        let ending = tooltip.map_or("/>".into(), |tooltip| {
            format!("><title>{}</title></rect>", encode_text(tooltip))
        });
        let [x, y, width, height] = [x, y, width, height].map(rounded);
        self.0 += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" {style}{ending}\n"
        );
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, style: &str) {
        self.0 +=
            &format!("<polyline points=\"{}\" fill=\"none\" {style}/>\n", format_points(points));
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = (f64, f64)>, style: &str) {
        self.0 += &format!("<polygon points=\"{}\" {style}/>\n", format_points(corners));
    }

    /// Adds text, which is centred on `x` unless `style` says otherwise.
    pub fn text(&mut self, (x, y): (f64, f64), style: &str, text: &str) {
        let [x, y] = [x, y].map(rounded);
        self.0 += &format!("<text x=\"{x}\" y=\"{y}\" {style}>{}</text>\n", encode_text(text));
    }

    /// Writes the elements so far and empties the buffer, so that a large picture is never held
    /// whole. The caller writes [`opening`] before them and [`CLOSING`] after.
    pub fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(std::mem::take(&mut self.0).as_bytes())
    }

    /// Returns a whole SVG document that holds the elements.
    pub fn finish(self, width: f64, height: f64, title: &str) -> String {
        opening(width, height, title) + &self.0 + CLOSING
    }
}

pub const CLOSING: &str = "</svg>\n";

/// Returns the start of an SVG document, with its default styles, its title and a white background.
pub fn opening(width: f64, height: f64, title: &str) -> String {
    let width = width.ceil();
    let height = height.ceil();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"system-ui, sans-serif\" font-size=\"13\" text-anchor=\"middle\" fill=\"{INK}\">\n\
         <title>{}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
        encode_text(title)
    )
}

fn format_points(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let points = points.into_iter().map(|(x, y)| format!("{},{}", rounded(x), rounded(y)));
    Vec::from_iter(points).join(" ")
}

/// Rounds a length to two decimals, which keeps the markup short.
fn rounded(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}
