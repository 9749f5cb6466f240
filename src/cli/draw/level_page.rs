//! The levels of a run of `play` as one page: which are too hard, and then each in full.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::html::{self, cells};
use super::level_section::{self, limit_text};
use crate::dataset::play::{Brief, Play, Played, Rate};
use crate::game::Bot;
use crate::text::{counted, excerpt, percent};

/// A level is hard if no bot wins so many percent of its games.
const HARD_UNDER: f64 = 25.0;

const STYLE: &str = "\
body { max-width: 1080px }
a { color: #0072b2 }
p span { display: inline-block }
h2 { overflow-wrap: anywhere }
.lead { color: inherit; font-size: 1.1rem; margin: .5rem 0 }
tr > :first-child { text-align: left }
.levels tr > :last-child { text-align: left; padding-left: 1.5rem }
.bots { font-size: .9rem }
.bots td { padding-block: .15rem }
.levels td:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 7rem }
.rate { width: 7rem; font-weight: 600; background: linear-gradient(to left, #cfe6f4 var(--rate), #f5f6f7 0) padding-box }
.hard .rate { background: linear-gradient(to left, #f5c4a0 var(--rate), #fdf1e7 0) padding-box }
.tag { font-size: .75rem; padding: .05rem .4rem; border-radius: 4px; color: #fff; background: #b34d00; white-space: nowrap }
.tag.doubt, .warning { color: #1c1c1c; background: #fbeea8 }
.warning { padding: .4rem .7rem; border-radius: 6px }
section { border-top: 2px solid #e2e2e2; margin-top: 2.5rem; content-visibility: auto; contain-intrinsic-size: auto 800px }
section h2 { margin: 1rem 0 0 }
section h2 + p { margin-top: .2rem }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 2rem; margin: 1rem 0; align-items: flex-start }
.figures .scrolls { flex: 1 1 26rem }
figure { margin: 0; max-width: 100% }
figcaption { font-size: .85rem; color: #6b6b6b; width: 0; min-width: max(100%, 12rem) }
figcaption b { display: block; color: #1c1c1c }";

/// `sources` names the inputs.
pub fn draw(
    play: &Play,
    played: &Played,
    sources: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    out.write_all(html::opening("candymill levels", STYLE).as_bytes())?;
    out.write_all(headline(played).as_bytes())?;
    out.write_all(method(play, played).as_bytes())?;
    out.write_all(html::sources(sources).as_bytes())?;
    let rows = (0..played.briefs.len()).map(|index| row(play, played, index));
    out.write_all(html::table("levels", &header(play), rows).as_bytes())?;
    if played.briefs.len() > played.listed.len() {
        writeln!(out, "<p>The first {} levels follow in full.</p>", played.listed.len())?;
    }
    for (index, listed) in played.listed.iter().enumerate() {
        writeln!(out, "<section id=\"level-{}\">", index + 1)?;
        out.write_all(level_section::draw(play, listed).as_bytes())?;
        writeln!(out, "</section>")?;
    }
    out.write_all(html::CLOSING.as_bytes())
}

fn share(rate: &Rate) -> f64 {
    100.0 * rate.wins as f64 / rate.games as f64
}

/// That of the best bot, if the level is hard.
fn hard_rate(level: &Brief) -> Option<&Rate> {
    level.rates.iter().max_by_key(|rate| rate.wins).filter(|best| share(best) < HARD_UNDER)
}

fn headline(played: &Played) -> String {
    let levels = || played.briefs.iter().enumerate();
    let mut hard =
        Vec::from_iter(levels().filter_map(|(index, level)| Some((index, hard_rate(level)?))));
    // Among levels that are never won, the one that needs more moves is harder.
    hard.sort_by_key(|(_, rate)| (rate.wins, Reverse(rate.half_won_by)));
    let all = counted(played.levels, "level");
    let mut html = match hard.len() {
        0 => format!("<h1>{all}, none hard</h1>\n"),
        count => format!("<h1>{all}, {count} hard</h1>\n"),
    };
    let with_rate = |&(index, rate): &(usize, &Rate)| {
        format!("{} ({})", link(played, index), html::text(&percent(rate.wins, rate.games)))
    };
    html += &short_list("lead", "Hardest", hard.iter().map(with_rate).collect());
    let doubted = levels().filter(|(_, level)| level.warnings > 0);
    let doubted = doubted.map(|(index, _)| link(played, index)).collect();
    html + &short_list("warning", "Perhaps not what was meant", doubted)
}

/// A paragraph with the first of some items, which are HTML. Nothing if there are none.
fn short_list(class: &str, title: &str, items: Vec<String>) -> String {
    const MOST_NAMED: usize = 10;
    if items.is_empty() {
        return String::new();
    }
    let mut list = items[..items.len().min(MOST_NAMED)].join("</span>, <span>");
    if items.len() > MOST_NAMED {
        list += &format!("</span> and <span>{} more", items.len() - MOST_NAMED);
    }
    format!("<p class=\"{class}\">{title}: <span>{list}</span></p>\n")
}

fn method(play: &Play, played: &Played) -> String {
    let (effort, skill) = play.players[0].effort_and_skill();
    let mut settings =
        format!("{} a level and bot, seed {}", counted(play.games, "game"), play.seed);
    if play.players.iter().any(|player| player.bot() == Bot::Lookahead) {
        settings += &format!(", effort {effort}");
    }
    if skill < 1.0 {
        settings += &format!(", skill {skill}");
    }
    if played.rejected > 0 {
        settings += &format!("; skipped {}", counted(played.rejected, "bad record"));
    }
    format!(
        "<p>A level is hard if no bot wins {HARD_UNDER}% of its games. To find the moves that it would \
         need, its games were played on past the limit. {settings}.</p>\n"
    )
}

fn header(play: &Play) -> String {
    let mut header = cells("th", ["level", "move limit"]);
    for player in &play.players {
        header += &format!("<th>{}<br>wins</th><th>moves to<br>win half</th>", player.bot().name());
    }
    header + &cells("th", ["most often unmet"])
}

fn row(play: &Play, played: &Played, index: usize) -> String {
    let level = &played.briefs[index];
    let is_hard = hard_rate(level).is_some();
    let mut html =
        format!("<tr{}><td>{}", if is_hard { " class=\"hard\"" } else { "" }, link(played, index));
    if is_hard {
        html += " <span class=\"tag\">hard</span>";
    }
    if level.warnings > 0 {
        html += &format!(
            " <span class=\"tag doubt\">{}</span>",
            counted(level.warnings as u64, "warning")
        );
    }
    html += &format!("</td><td>{}</td>", level.moves);
    for rate in &level.rates {
        let wins = html::text(&percent(rate.wins, rate.games));
        html += &format!("<td class=\"rate\" style=\"--rate:{:.1}%\">{wins}</td>", share(rate));
        html += &cells("td", [limit_text(rate.half_won_by)]);
    }
    if level.rates.is_empty() {
        html += &cells("td", ["no goal", ""]).repeat(play.players.len());
    }
    html + &cells("td", [level.most_unmet.as_deref().unwrap_or("")]) + "</tr>\n"
}

/// A level's name, which leads to its section if it has one.
fn link(played: &Played, index: usize) -> String {
    let name = html::text(&excerpt(played.briefs[index].name.as_bytes()));
    if index < played.listed.len() {
        format!("<a href=\"#level-{}\">{name}</a>", index + 1)
    } else {
        name
    }
}
