//! The scores of `check`, as the opening of a page.

use html_escape::encode_text;
use indicatif::HumanCount;

use super::html::{cells, table};
use super::scores::{self, MISTAKE_COLUMNS, Part};
use crate::interval::wilson;
use crate::stats::Graded;
use crate::text::{counted, percent};

pub const STYLE: &str = "\
.result { font-size: 2.6rem; line-height: 1.1 }
.lead { color: inherit; font-size: 1.1rem; margin: .5rem 0 }
tr > :first-child, tr > :last-child { text-align: left }
td:first-child { min-width: 6rem; white-space: normal; overflow-wrap: anywhere }
.scores td:nth-child(4) { font-weight: 600 }
.scores tr > :last-child { width: 30%; min-width: 9rem }
.mistakes tr > :last-child { width: 55%; padding-left: 1.5rem }
.shares tr > :last-child { text-align: right }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.4rem; margin: .5rem 0; padding: 0; list-style: none; overflow-wrap: anywhere }
.legend svg { margin-right: .4rem }
.pooled { margin-top: 3rem; padding-top: 1rem; border-top: 1px solid #e2e2e2 }
.ends { display: flex; justify-content: space-between }
.range { position: relative; height: 10px; background: #eef0f2 }
.range i { position: absolute; height: 100%; background: #9ccbe6 }
.range b { position: absolute; top: -3px; width: 4px; height: 16px; margin-left: -2px; background: #0072b2 }
summary { cursor: pointer; margin: .6rem 0; color: #0072b2 }";

/// Returns the heading of a page without groups, which is its score.
pub fn heading(graded: &Graded) -> String {
    let score = percent(graded.correct, graded.boards);
    format!("<h1 class=\"result\">{} correct</h1>\n", encode_text(&score))
}

pub fn result(graded: &Graded) -> String {
    format!(
        "<p class=\"lead\">{} of {} correct. The interval is {}.</p>\n",
        HumanCount(graded.correct),
        counted(graded.boards, "answer"),
        encode_text(&scores::confidence(graded))
    )
}

pub fn tables(graded: &Graded) -> String {
    let mut html = "<h2>Accuracy by depth</h2>\n".to_owned();
    html += &score_table("rounds", scores::depths(graded).into_iter());
    if !graded.by_mistake.is_empty() {
        let rows =
            scores::mistakes(graded).map(|texts| format!("<tr>{}</tr>\n", cells("td", texts)));
        html += "<h2>Mistakes</h2>\n";
        html += &table("mistakes", &cells("th", MISTAKE_COLUMNS), rows);
    }
    html
}

pub fn score_table(title: &str, parts: impl Iterator<Item = Part>) -> String {
    let header = cells("th", scores::columns(title))
        + "<th><div class=\"ends\"><span>0%</span><span>100%</span></div></th>";
    let rows = parts.map(|part| {
        let range = range(&part);
        format!("<tr>{}<td>{range}</td></tr>\n", cells("td", part.into_row()))
    });
    table("scores", &header, rows)
}

/// A mark at the score, on a band that spans its interval.
fn range(part: &Part) -> String {
    let [low, high] = wilson(part.correct, part.answers).map(|end| 100.0 * end);
    let width = high - low;
    let score = 100.0 * part.correct as f64 / part.answers as f64;
    format!(
        "<div class=\"range\"><i style=\"left:{low:.1}%;width:{width:.1}%\"></i><b style=\"left:{score:.1}%\"></b></div>"
    )
}
