//! The HTML pages, and the components that they share. [`stats`] is the page of `candymill stats`,
//! and [`levels`] is the page of `candymill play`.
//!
//! A page is one self-contained file without scripts, made from the askama templates in
//! `../templates/`. Templates escape every value. Only markup that was made by another template, or
//! by [`Svg`](super::svg::Svg), may be marked as `safe` in them.

pub mod levels;
pub mod stats;

use std::convert::identity;
use std::fmt;

use askama::Template;
use candymill_base::text::printable;

use super::list_first_few;

/// The templates' escaper, which `askama.toml` names. It escapes markup, and also control
/// characters and those that reorder text.
#[derive(Clone, Copy)]
pub struct Escaper;

impl askama::filters::Escaper for Escaper {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        out.write_str(&html_escape::encode_double_quoted_attribute(&printable(text)))
    }
}

/// An HTML table of text, whose rows may end in a bar.
#[derive(Template)]
#[template(path = "table.html")]
struct Table {
    class: &'static str,
    header: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    cells: Vec<String>,
    bar: Option<Bar>,
}

/// A horizontal bar with a band from `low` to `high`, and a line at `tick`. All three are
/// percentages of the bar's length.
struct Bar {
    low: f64,
    high: f64,
    tick: f64,
}

impl Table {
    fn new(class: &'static str, header: impl IntoIterator<Item: ToString>) -> Self {
        let header = header.into_iter().map(|title| title.to_string()).collect();
        Self { class, header, rows: Vec::new() }
    }

    /// Adds a row. Either all rows of a table end in a bar, or none does.
    fn push(&mut self, cells: impl IntoIterator<Item = String>, bar: Option<Bar>) {
        self.rows.push(Row { cells: cells.into_iter().collect(), bar });
    }

    fn has_bars(&self) -> bool {
        self.rows.first().is_some_and(|row| row.bar.is_some())
    }
}

/// A list that explains the symbols of a chart or of a board.
#[derive(Template)]
#[template(path = "legend.html")]
pub struct Legend {
    /// Pairs of a small SVG picture and its meaning.
    pub entries: Vec<(String, String)>,
}

/// An SVG chart at two widths, of which the style sheet shows the one that suits the screen.
#[derive(Template)]
#[template(path = "chart.html")]
struct ResponsiveChart {
    wide: String,
    narrow: String,
}

impl ResponsiveChart {
    /// The width of a chart on a phone, in pixels.
    const NARROW: f64 = 380.0;

    /// Calls `draw` for the SVG at `width` pixels, and again at a phone's width.
    fn new(width: f64, draw: impl Fn(f64) -> String) -> Self {
        Self { wide: draw(width), narrow: draw(Self::NARROW) }
    }
}

/// Lists the first few of the files that a page comes from, and counts the others.
fn list_sources(names: &[String]) -> String {
    const MAX_NAMED: usize = 5;
    list_first_few(names, MAX_NAMED, identity)
}
