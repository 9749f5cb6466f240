//! Statistics as one HTML page that needs nothing else.

use html_escape::encode_text;

use super::summary::{self, Figure};
use super::{chart, scores};
use crate::stats::{Graded, Stats};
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
    let mut body = format!(
        "<h1>{}</h1>\n<p>From {}</p>\n{}",
        counted(stats.boards, "board"),
        encode_text(&printable(&named)),
        cards(summary::counts(stats))
    );
    if let Some(graded) = &stats.graded {
        body += &score_sections(graded);
    }
    if stats.boards > 0 {
        body += "<h2>Rounds</h2>\n";
        body += &cards(summary::rounds(stats));
        body += &chart::bars(&summary::by_rounds(stats), "rounds");
        // Empty bins at both ends make the axis run from 0 to 100.
        let mut by_percent = vec![(0, 0), (100, 0)];
        by_percent.extend(stats.by_crushed_percent.iter().map(|bin| (bin.percent, bin.boards)));
        body += "<h2>Share crushed</h2>\n";
        body += &chart::bars(&by_percent, "percent of cells crushed");
        body += "<h2>Board sizes</h2>\n";
        body += &chart::sizes(&stats.by_size);
    }
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>candymill report</title>\n<style>\n{STYLE}\n</style>\n{body}</html>\n"
    )
}

fn score_sections(graded: &Graded) -> String {
    let (binning, bins) = scores::by_depth(graded, 51);
    let mut html = String::from("<h2>Accuracy by depth</h2>\n");
    html += &format!("<p>{}</p>\n", encode_text(&scores::headline(graded)));
    html += &chart::accuracy(binning, &bins);
    if !graded.by_mistake.is_empty() {
        let figure = |[name, answers, share, meaning]: [String; 4]| {
            [name, answers, format!("{share}: the answer {meaning}")]
        };
        html += "<h2>Mistakes</h2>\n";
        html += &cards(scores::mistakes(graded).map(figure).collect());
    }
    html
}

fn cards(figures: Vec<Figure>) -> String {
    let card = |figure: &Figure| {
        let [name, number, remark] = figure.each_ref().map(encode_text);
        format!("<div><dt>{name}</dt><dd>{number}<small>{remark}</small></dd></div>\n")
    };
    format!("<dl>\n{}</dl>\n", figures.iter().map(card).collect::<String>())
}
