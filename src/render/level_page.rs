//! The levels of a run of `play` as one page: the pack's difficulty curve, the levels that stand
//! out, and a row for each level that opens to show its details.

use std::cmp::Reverse;
use std::io::{self, Write};

use askama::Template;

use super::bins::{Binning, round_numbers};
use super::chart::{Band, Line, LineChart, Point};
use super::html::{self, Chart, Legend};
use super::level_section::{Details, limit_text};
use crate::pipeline::play::{Brief, Play, Played, Rate};
use candymill_base::text::{counted, excerpt, percent};

/// A level is hard if no bot wins so many percent of its games.
const HARD_UNDER: f64 = 25.0;

/// A level is easy if every bot wins more than so many percent of its games.
const EASY_OVER: f64 = 90.0;

/// The width of the page's text, in pixels.
const WIDTH: f64 = 1080.0;

/// Writes the page. `sources` names the inputs.
pub fn draw(
    play: &Play,
    played: &Played,
    sources: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let levels = || played.briefs.iter().enumerate();
    let rated = |rate: fn(&Brief) -> Option<&Rate>| {
        Vec::from_iter(levels().filter_map(|(index, level)| Some((index, rate(level)?))))
    };
    // Among levels with the same win rate, the one that needs more moves is harder.
    let ease = |rate: &Rate| (rate.share().to_bits(), Reverse(rate.half_won_by));
    let mut hard = rated(hard_rate);
    hard.sort_by_key(|(_, rate)| ease(rate));
    let mut easy = rated(easy_rate);
    easy.sort_by_key(|(_, rate)| Reverse(ease(rate)));
    let with_rate =
        |(index, rate): (usize, &Rate)| (index, format!(" ({})", percent(rate.wins, rate.games)));
    let doubted = levels().filter(|(_, level)| level.warnings > 0);
    let page = LevelPage {
        play,
        played,
        sources: html::sources(sources),
        hardest: ShortList::new(hard.into_iter().map(with_rate)),
        easiest: ShortList::new(easy.into_iter().map(with_rate)),
        doubted: ShortList::new(doubted.map(|(index, _)| (index, String::new()))),
    };
    page.write_into(out)
}

/// Returns the rate of the best bot, if the level is hard.
fn hard_rate(level: &Brief) -> Option<&Rate> {
    let best = level.rates.iter().max_by(|a, b| a.share().total_cmp(&b.share()));
    best.filter(|rate| rate.share() < HARD_UNDER / 100.0)
}

/// Returns the rate of the worst bot, if the level is easy.
fn easy_rate(level: &Brief) -> Option<&Rate> {
    let worst = level.rates.iter().min_by(|a, b| a.share().total_cmp(&b.share()));
    worst.filter(|rate| rate.share() > EASY_OVER / 100.0)
}

/// The first few of some levels.
struct ShortList {
    /// Each level's index, with the text that follows its name.
    named: Vec<(usize, String)>,
    more: usize,
}

impl ShortList {
    fn new(mut levels: impl Iterator<Item = (usize, String)>) -> Self {
        const MOST_NAMED: usize = 8;
        Self { named: levels.by_ref().take(MOST_NAMED).collect(), more: levels.count() }
    }
}

#[derive(Template)]
#[template(path = "levels.html")]
struct LevelPage<'a> {
    play: &'a Play,
    played: &'a Played,
    sources: String,
    hardest: ShortList,
    easiest: ShortList,
    doubted: ShortList,
}

impl LevelPage<'_> {
    fn name(&self, index: usize) -> String {
        excerpt(self.played.briefs[index].name.as_bytes())
    }

    fn headline(&self) -> String {
        let count = |list: &ShortList| match list.named.len() + list.more {
            0 => "none".into(),
            count => count.to_string(),
        };
        let levels = counted(self.played.levels, "level");
        format!("{levels}: {} hard, {} easy", count(&self.hardest), count(&self.easiest))
    }

    fn method(&self) -> String {
        let Self { play, played, .. } = self;
        let mut method = format!("{} a level and bot", counted(play.games, "game"));
        for (place, player) in play.players.iter().enumerate() {
            if play.games_of(place) < play.games {
                let games = counted(play.games_of(place), "game");
                method += &format!(" ({games} for {})", player.bot().name());
            }
        }
        method += &format!(", seed {}", play.seed);
        if let Some(effort) = play.players.iter().find_map(|player| player.effort()) {
            method += &format!(", effort {effort}");
        }
        if play.players[0].skill() < 1.0 {
            method += &format!(", skill {}", play.players[0].skill());
        }
        if played.rejected > 0 {
            method += &format!("; skipped {}", counted(played.rejected, "bad record"));
        }
        method
    }

    /// Draws each bot's win rate against the order of the levels, unless none has a goal. In a long
    /// pack, a point is the mean of several levels.
    fn difficulty_curve(&self) -> Option<(Legend, Chart)> {
        const MOST_POINTS: u64 = 300;
        let Played { briefs, levels, .. } = self.played;
        if briefs.iter().all(|level| level.rates.is_empty()) {
            return None;
        }
        let width = round_numbers().find(|width| levels / width <= MOST_POINTS)?;
        let binning = Binning::of_width(width, 1, *levels);
        let line = |(place, bot): (usize, &str)| {
            let rates = (1..).zip(briefs).filter_map(|(number, level)| {
                Some((binning.index(number), level.rates.get(place)?))
            });
            let point = |in_bin: &[(usize, &Rate)]| {
                let bin = in_bin[0].0;
                let wins: u64 = in_bin.iter().map(|(_, rate)| rate.wins).sum();
                let games: u64 = in_bin.iter().map(|(_, rate)| rate.games).sum();
                let levels = match width {
                    1 => self.name(bin),
                    _ => format!("levels {}", binning.label(bin)),
                };
                let tooltip = format!("{levels}: {bot} wins {}", percent(wins, games));
                Point { bin, share: wins as f64 / games as f64, tooltip: Some(tooltip) }
            };
            let points = Vec::from_iter(rates).chunk_by(|a, b| a.0 == b.0).map(point).collect();
            Line { name: bot.into(), points }
        };
        let bots = self.play.players.iter().map(|player| player.bot().name());
        let lines = bots.enumerate().map(line).collect();
        let title = "Win rate by level order";
        let mut chart = LineChart::new(title, ["level order", "win rate"], binning, lines);
        chart.bands = vec![
            Band { name: "hard", shares: 0.0..HARD_UNDER / 100.0, color: "#fbe3d1" },
            Band { name: "easy", shares: EASY_OVER / 100.0..1.0, color: "#d3efe4" },
        ];
        Some((chart.legend(), Chart::new(WIDTH, |width| chart.draw(width))))
    }
}
