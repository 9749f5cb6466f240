//! The parts that all pages share. A page is one file without scripts, made from `templates/`.
//!
//! Templates escape every value. Only markup that was made here, or by [`Svg`](super::svg::Svg), is
//! marked as `safe` in them.

use std::fmt;

use askama::Template;

use candymill_base::text::printable;

/// Escapes markup, and also control characters and those that reorder text.
#[derive(Clone, Copy)]
pub struct Escaper;

impl askama::filters::Escaper for Escaper {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        out.write_str(&html_escape::encode_double_quoted_attribute(&printable(text)))
    }
}

#[derive(Template)]
#[template(path = "table.html")]
pub struct Table {
    class: &'static str,
    header: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    cells: Vec<String>,
    bar: Option<Bar>,
}

/// A band with a mark on it, all in percent of the bar's length.
pub struct Bar {
    pub low: f64,
    pub high: f64,
    pub mark: f64,
}

impl Table {
    pub fn new(class: &'static str, header: impl IntoIterator<Item: ToString>) -> Self {
        let header = header.into_iter().map(|title| title.to_string()).collect();
        Self { class, header, rows: Vec::new() }
    }

    /// Adds a row. Either all rows of a table end in a bar, or none does.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>, bar: Option<Bar>) {
        self.rows.push(Row { cells: cells.into_iter().collect(), bar });
    }

    fn has_bars(&self) -> bool {
        self.rows.first().is_some_and(|row| row.bar.is_some())
    }
}

/// Small pictures in SVG, each with its meaning.
#[derive(Template)]
#[template(path = "legend.html")]
pub struct Legend {
    pub entries: Vec<(String, String)>,
}

/// A chart in SVG at two widths, of which the style sheet shows the one that suits the screen.
#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    wide: String,
    narrow: String,
}

impl Chart {
    /// The width of a chart on a phone, in pixels.
    pub const NARROW: f64 = 380.0;

    pub fn new(width: f64, draw: impl Fn(f64) -> String) -> Self {
        Self { wide: draw(width), narrow: draw(Self::NARROW) }
    }
}

/// Names the first few of the files that a page comes from.
pub fn sources(names: &[String]) -> String {
    const MOST_NAMED: usize = 5;
    let mut named = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED {
        named += &format!(" and {} more", names.len() - MOST_NAMED);
    }
    named
}
