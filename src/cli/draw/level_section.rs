//! One level on a page: its board, where its games went wrong, and what more moves would do.

use super::html::{self, cells};
use super::level_charts;
use super::level_table::interval;
use super::picture::JELLY_NOTE;
use super::pieces::legend;
use super::svg::BLUE;
use crate::dataset::play::{Listed, Play};
use crate::game::{Explanation, Level, Losses, Piece, Score};
use crate::text::{compact, counted, percent};

const JELLY_RED: &str = "#c2185b";

pub fn draw(play: &Play, listed: &Listed) -> String {
    let Listed { name, level, scores, curves, warnings } = listed;
    let bots = Vec::from_iter(play.players.iter().map(|player| player.bot().name()));
    let mut html = format!("<h2>{}</h2>\n<p>{}</p>\n", html::text(name), description(level));
    for warning in warnings {
        html += &format!("<p class=\"warning\">Warning: {}.</p>\n", html::text(warning));
    }

    // What stops a good player is the level's doing, but a map needs some lost games.
    let players = bots.iter().zip(scores);
    let loses_enough = |(_, score): &(_, &Score)| score.games - score.wins >= score.games / 20;
    let best = players.clone().filter(loses_enough).max_by_key(|(_, score)| score.wins);
    let mapped = best.or_else(|| players.min_by_key(|(_, score)| score.wins));
    let maps = mapped.map(|(bot, score)| maps(level, bot, score)).unwrap_or_default();
    html += &format!("<div class=\"figures\">\n{}{maps}</div>\n", board(level));
    if level.goal().is_some() {
        let chart = level_charts::win_rates(&bots, curves, level.moves());
        html += "<div class=\"figures\">\n";
        html += &figure(&chart, "Win rate by move limit", "The upright line is the level's own.");
        html += &bot_table(&bots, listed);
        html += "</div>\n";
    }
    html
}

pub fn limit_text(limit: Result<usize, usize>) -> String {
    limit.map_or_else(|tried| format!("over {tried}"), |moves| moves.to_string())
}

fn description(level: &Level) -> String {
    let goal = match level.goal() {
        Some(goal) => {
            let parts = goal.part_names().into_iter().zip(goal.parts_left(goal));
            let parts = Vec::from_iter(parts.map(|(part, amount)| format!("{part}: {amount}")));
            format!("Goal: <b>{}</b>", parts.join("</b>, <b>"))
        }
        None => "No goal".into(),
    };
    let moves = counted(level.moves().into(), "move");
    format!("{}x{}, {} colours, {moves}. {goal}.", level.rows(), level.cols(), level.colors())
}

fn board(level: &Level) -> String {
    let mut pieces = Vec::from_iter(level.start().cells.iter().map(|cell| cell.piece));
    pieces.retain(|&piece| piece != Piece::Hole);
    pieces.sort_unstable();
    let mut remarks = vec!["Grey candies are dealt at random.".to_owned()];
    if has_jelly(level) {
        remarks.push(JELLY_NOTE.into());
    }
    remarks.extend(legend(&pieces, usize::MAX));
    figure(&level_charts::first_board(level), "Board", &remarks.join(" "))
}

fn has_jelly(level: &Level) -> bool {
    level.goal().is_some_and(|goal| goal.has_jelly())
}

fn maps(level: &Level, bot: &str, score: &Score) -> String {
    let Some(Explanation { lost, hits }) = &score.explanation else { return String::new() };
    let a_game = |hits: u64| match hits as f64 / score.games as f64 {
        few @ ..9.95 => format!("{few:.1}"),
        many => compact(many.round()),
    };
    let title = "Hits a game";
    let map = level_charts::heat_map(level, hits, BLUE, a_game, title);
    let mut html = figure(&map, title, &format!("By {bot}. Pale cells are hard to reach."));
    if has_jelly(level) && lost.games > 0 {
        let in_percent = |games: u64| match 100.0 * games as f64 / lost.games as f64 {
            0.0 => String::new(),
            ..1.0 => "<1".into(),
            share => format!("{share:.0}"),
        };
        let title = "Jelly left";
        let map = level_charts::heat_map(level, &lost.jelly, JELLY_RED, in_percent, title);
        let remark = format!("In percent of the {} that {bot} lost.", counted(lost.games, "game"));
        html += &figure(&map, title, &remark);
    }
    html
}

/// A column for each bot.
fn bot_table(bots: &[&str], Listed { scores, curves, .. }: &Listed) -> String {
    let row = |name: &str, texts: &mut dyn Iterator<Item = String>| {
        let texts: String = texts.map(|text| cells("td", [text])).collect();
        format!("<tr>{}{texts}</tr>\n", cells("td", [name]))
    };
    let mut rows = vec![
        row("wins", &mut scores.iter().map(|score| percent(score.wins, score.games))),
        row("95% interval", &mut scores.iter().map(interval)),
    ];
    for share in [25, 50, 75, 90] {
        let limits = &mut curves.iter().map(|curve| limit_text(curve.limit_for(share)));
        rows.push(row(&format!("moves to win {share}%"), limits));
    }
    let losses =
        Vec::from_iter(scores.iter().filter_map(|score| Some(&score.explanation.as_ref()?.lost)));
    if losses.iter().any(|lost| lost.games > 0) {
        for (index, unmet) in losses[0].unmet.iter().enumerate() {
            let shortfalls = &mut losses.iter().map(|lost| shortfall(lost, index));
            rows.push(row(&format!("losses short of {}", unmet.part), shortfalls));
        }
        let near = &mut losses.iter().map(|lost| percent(lost.near, lost.games));
        rows.push(row("losses within a tenth", near));
    }
    if scores.iter().any(|score| score.stuck > Some(0)) {
        let stuck = |score: &Score| percent(score.stuck.unwrap_or(0), score.games);
        rows.push(row("games that got stuck", &mut scores.iter().map(stuck)));
    }
    let header: String = [""].iter().chain(bots).map(|bot| cells("th", [bot])).collect();
    html::table("bots", &header, rows.into_iter())
}

/// How many of the lost games left a part unmet, and by how much on average.
fn shortfall(lost: &Losses, part: usize) -> String {
    let unmet = &lost.unmet[part];
    let share = percent(unmet.games, lost.games);
    if unmet.games == 0 {
        return share;
    }
    format!("{share}, by {:.1}", unmet.left as f64 / unmet.games as f64)
}

fn figure(svg: &str, title: &str, remark: &str) -> String {
    format!("<figure>{svg}<figcaption><b>{title}</b>{}</figcaption></figure>\n", html::text(remark))
}
