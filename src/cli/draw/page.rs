//! Statistics as one HTML page that needs nothing else.

use html_escape::encode_text;

use super::bins::Binning;
use super::summary::{self, Figure};
use super::{chart, group_sections, html, score_sections};
use crate::stats::Stats;
use crate::text::counted;

/// `sources` names the statistics files.
pub fn draw(stats: &Stats, sources: &[String]) -> String {
    let from = html::sources(sources);
    let boards = counted(stats.boards, "board");
    let mut body = match &stats.graded {
        // A score that is pooled over several models means nothing, so the groups come first.
        Some(graded) if !graded.by_group.is_empty() => format!(
            "{}{from}{}<h1 class=\"pooled\">All answers together</h1>\n{}{}<h2>{boards}</h2>\n",
            group_sections::heading(graded),
            group_sections::comparison(graded),
            score_sections::result(graded),
            score_sections::tables(graded)
        ),
        Some(graded) => format!(
            "{}{}{from}{}<h2>{boards}</h2>\n",
            score_sections::heading(graded),
            score_sections::result(graded),
            score_sections::tables(graded)
        ),
        None => format!("<h1>{boards}</h1>\n{from}"),
    };
    body += &cards(summary::counts(stats));
    if stats.boards > 0 {
        body += "<h2>Rounds</h2>\n";
        body += &cards(summary::rounds(stats));
        let by_rounds = summary::by_rounds(stats);
        body += &chart::bars(&by_rounds, &Binning::widening(&by_rounds, 50), "rounds");
        let by_percent =
            Vec::from_iter(stats.by_crushed_percent.iter().map(|bin| (bin.percent, bin.boards)));
        body += "<h2>Share crushed</h2>\n";
        body +=
            &chart::bars(&by_percent, &Binning::of_width(1, 0, 100), "percent of cells crushed");
        body += "<h2>Board sizes</h2>\n";
        body += &chart::sizes(&stats.by_size);
    }
    html::opening("candymill report", score_sections::STYLE) + &body + html::CLOSING
}

fn cards(figures: Vec<Figure>) -> String {
    let card = |figure: &Figure| {
        let [name, number, remark] = figure.each_ref().map(encode_text);
        format!("<div><dt>{name}</dt><dd>{number}<small>{remark}</small></dd></div>\n")
    };
    format!("<dl>\n{}</dl>\n", figures.iter().map(card).collect::<String>())
}
