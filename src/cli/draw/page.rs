//! Statistics as one HTML page that needs nothing else.

use html_escape::encode_text;

use super::bins::Binning;
use super::summary::{self, Figure};
use super::{chart, score_sections};
use crate::stats::Stats;
use crate::text::{counted, printable};

const STYLE: &str = "\
body { font: 16px/1.4 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 860px; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p, dt, small { color: #6b6b6b; overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)); gap: .6rem }
dl div { background: #f5f6f7; border-radius: 6px; padding: .6rem .8rem }
dd { margin: 0; font-size: 1.25rem; font-weight: 600; overflow-wrap: anywhere }
small { display: block; font-size: .8rem; font-weight: 400 }
svg { max-width: 100%; height: auto }";

/// `sources` names the statistics files.
pub fn draw(stats: &Stats, sources: &[String]) -> String {
    const MOST_SOURCES: usize = 5;
    let mut named = sources[..sources.len().min(MOST_SOURCES)].join(", ");
    if sources.len() > MOST_SOURCES {
        named += &format!(" and {} more", sources.len() - MOST_SOURCES);
    }
    let from = format!("<p>From {}</p>\n", encode_text(&printable(&named)));
    let boards = counted(stats.boards, "board");
    let mut body = match &stats.graded {
        Some(graded) => {
            let result = score_sections::result(graded);
            format!("{result}{from}{}<h2>{boards}</h2>\n", score_sections::tables(graded))
        }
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
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>candymill report</title>\n<style>\n{STYLE}\n{}\n</style>\n{body}</html>\n",
        score_sections::STYLE
    )
}

fn cards(figures: Vec<Figure>) -> String {
    let card = |figure: &Figure| {
        let [name, number, remark] = figure.each_ref().map(encode_text);
        format!("<div><dt>{name}</dt><dd>{number}<small>{remark}</small></dd></div>\n")
    };
    format!("<dl>\n{}</dl>\n", figures.iter().map(card).collect::<String>())
}
