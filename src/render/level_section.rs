//! One level on a page: its board, where its games went wrong, and what more moves would do.

use askama::Template;

use super::bins::Binning;
use super::chart::{Line, LineChart, Point};
use super::html::{Chart, Legend, Table};
use super::level_charts::{self, FirstBoard};
use super::level_table::interval;
use super::svg::BLUE;
use crate::pipeline::play::{Curve, Listed, Play};
use candymill_base::text::{compact, counted, excerpt, percent};
use candymill_game::{Explanation, Score};

#[derive(Template)]
#[template(path = "level.html")]
pub struct Details<'a> {
    listed: &'a Listed,
    /// The name of the bot behind each of the level's scores.
    bots: Vec<&'static str>,
    board: FirstBoard,
}

struct HeatMap {
    picture: String,
    title: &'static str,
    caption: String,
}

pub fn limit_text(limit: Result<usize, usize>) -> String {
    limit.map_or_else(|tried| format!("over {tried}"), |moves| moves.to_string())
}

impl<'a> Details<'a> {
    pub fn new(play: &Play, listed: &'a Listed) -> Self {
        let players = play.players.iter().take(listed.scores.len());
        let bots = players.map(|player| player.bot().name()).collect();
        Self { listed, bots, board: FirstBoard::new(&listed.level) }
    }

    /// Whether the level's row shows only the start of its name.
    fn has_long_name(&self) -> bool {
        excerpt(self.listed.name.as_bytes()).ends_with("...")
    }

    fn goal_parts(&self) -> Vec<(String, u32)> {
        let Some(goal) = self.listed.level.goal() else { return Vec::new() };
        goal.part_names().into_iter().zip(goal.parts_left(goal)).collect()
    }

    /// Chooses the games to draw heat maps of. What stops a good player is the level's doing, but a
    /// map needs some lost games.
    fn mapped_games(&self) -> Option<(&str, &Score)> {
        let players = self.bots.iter().copied().zip(&self.listed.scores);
        let by_rate = |a: &(_, &Score), b: &(_, &Score)| a.1.win_rate().total_cmp(&b.1.win_rate());
        let loses_enough =
            |(_, score): &(_, &Score)| 20 * (score.games - score.wins) >= score.games;
        players.clone().filter(loses_enough).max_by(by_rate).or_else(|| players.min_by(by_rate))
    }

    fn heat_maps(&self) -> Vec<HeatMap> {
        let level = &self.listed.level;
        let Some((bot, score)) = self.mapped_games() else { return Vec::new() };
        let Some(Explanation { lost, hits, .. }) = &score.explanation else { return Vec::new() };
        let per_game = |hits: u64| match hits as f64 / score.games as f64 {
            few @ ..9.95 => format!("{few:.1}"),
            many => compact(many.round()),
        };
        let title = "Hits a game";
        let mut maps = vec![HeatMap {
            picture: level_charts::heat_map(level, hits, BLUE, per_game, title),
            title,
            caption: format!("By {bot}. Pale cells are hard to reach."),
        }];
        let in_percent = |games: u64| match 100.0 * games as f64 / lost.games as f64 {
            0.0 => String::new(),
            ..1.0 => "<1".into(),
            share => format!("{share:.0}"),
        };
        let has_jelly = level.goal().is_some_and(|goal| goal.has_jelly());
        for (counts, color, title) in [
            (has_jelly.then_some(&lost.jelly), "#c2185b", "Jelly left"),
            (lost.ingredients.as_ref(), "#b34d00", "Ingredients left"),
        ] {
            if let Some(counts) = counts.filter(|_| lost.games > 0) {
                let games = counted(lost.games, "game");
                maps.push(HeatMap {
                    picture: level_charts::heat_map(level, counts, color, in_percent, title),
                    title,
                    caption: format!("In percent of the {games} that {bot} lost."),
                });
            }
        }
        maps
    }

    /// Draws each bot's win rate against the move limit, up to where nearly all games are won.
    fn win_rates(&self) -> (Legend, String) {
        const MOST_POINTS: usize = 200;
        let Listed { level, curves, .. } = self.listed;
        let nearly_all_won = |curve: &Curve| curve.limit_for(99).unwrap_or_else(|tried| tried);
        let last = curves.iter().map(nearly_all_won).fold(level.moves() as usize, usize::max);
        let line = |(&bot, curve): (&&str, &Curve)| {
            let wins = [0].into_iter().chain(curve.wins()).take(last + 1).enumerate();
            let point =
                |(bin, wins)| Point { bin, share: wins as f64 / curve.games as f64, tooltip: None };
            let points = wins.step_by(last.div_ceil(MOST_POINTS)).map(point).collect();
            Line { name: bot.into(), points }
        };
        let lines = self.bots.iter().zip(curves).map(line).collect();
        let binning = Binning::of_width(1, 0, last as u64);
        let mut chart =
            LineChart::new("Win rate by move limit", ["move limit", "win rate"], binning, lines);
        chart.marked_bin = Some(level.moves() as usize);
        (chart.legend(), chart.draw(Chart::NARROW))
    }

    /// Returns a table with a column for each bot.
    fn bot_table(&self) -> Table {
        let Listed { scores, curves, .. } = self.listed;
        let mut table = Table::new("bots", [""].iter().chain(&self.bots));
        let mut row = |name: &str, text: &dyn Fn(usize) -> String| {
            table.push([name.into()].into_iter().chain((0..scores.len()).map(text)), None);
        };
        row("wins", &|bot| percent(scores[bot].wins, scores[bot].games));
        row("95% interval", &|bot| interval(&scores[bot]));
        for share in [25, 50, 75, 90] {
            row(&format!("moves to win {share}%"), &|bot| limit_text(curves[bot].limit_for(share)));
        }
        let explanations = scores.iter().filter_map(|score| score.explanation.as_ref());
        let losses = Vec::from_iter(explanations.map(|explanation| &explanation.lost));
        if losses.iter().any(|lost| lost.games > 0) {
            let of_lost = |bot: usize, games| match losses[bot].games {
                0 => "none lost".into(),
                lost => percent(games, lost),
            };
            row("lost games that got 90% of the goal", &|bot| of_lost(bot, losses[bot].near));
            for (part, name) in losses[0].unmet.iter().map(|unmet| &unmet.part).enumerate() {
                let unmet = |bot: usize| &losses[bot].unmet[part];
                row(&format!("lost games that missed \"{name}\""), &|bot| {
                    of_lost(bot, unmet(bot).games)
                });
                row(&format!("\"{name}\" still needed in those, on average"), &|bot| match unmet(
                    bot,
                )
                .games
                {
                    0 => String::new(),
                    games => format!("{:.1}", unmet(bot).left as f64 / games as f64),
                });
            }
        }
        if scores.iter().any(|score| score.stuck > Some(0)) {
            let stuck = |bot: usize| percent(scores[bot].stuck.unwrap_or(0), scores[bot].games);
            row("games that got stuck", &stuck);
        }
        table
    }
}
