//! The HTML page of `candymill play --html`, which shows a *pack* (all the input's levels, in
//! order) at a glance.
//!
//! [`LevelPage`] has the pack's difficulty curve, the levels that stand out, and a row for each
//! level. A row opens to show its [`LevelDetails`], with a picture of the [`StartingBoard`] and
//! heat maps of the games.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use askama::Template;
use candymill_base::text::{compact, counted, excerpt, percent};
use candymill_game::{Explanation, Level, Piece, Score};

use super::{Legend, ResponsiveChart, Table, list_sources};
use crate::pipeline::play::{
    LevelResults, LevelSummary, PlayResults, PlaySettings, WinCurve, WinRate,
};
use crate::render::chart::{Band, Binning, Line, LineChart, Point, round_numbers};
use crate::render::drawing::picture::draw_tile;
use crate::render::drawing::{ANY_COLOR, PALETTE, Tile, Viewport, meanings, sign};
use crate::render::summary::win_rate_interval;
use crate::render::svg::{BLUE, FAINT_INK, Rect, Svg};

/// A level is hard if no bot wins this percentage of its games.
const HARD_UNDER: f64 = 25.0;

/// A level is easy if every bot wins more than this percentage of its games.
const EASY_OVER: f64 = 90.0;

/// The width of the page's text, in pixels.
const WIDTH: f64 = 1080.0;

/// Writes the page. `sources` names the inputs.
pub fn write(
    settings: &PlaySettings,
    played: &PlayResults,
    sources: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let levels = || played.summaries.iter().enumerate();
    let levels_with = |rate: fn(&LevelSummary) -> Option<&WinRate>| {
        Vec::from_iter(levels().filter_map(|(index, level)| Some((index, rate(level)?))))
    };
    // Among levels with the same win rate, the one that needs more moves is harder. A rate is never
    // negative, so its bits sort as the number does.
    let ease = |rate: &WinRate| (rate.fraction().to_bits(), Reverse(rate.half_won_by));
    let mut hard = levels_with(hard_rate);
    hard.sort_by_key(|(_, rate)| ease(rate));
    let mut easy = levels_with(easy_rate);
    easy.sort_by_key(|(_, rate)| Reverse(ease(rate)));
    let with_rate = |(index, rate): (usize, &WinRate)| {
        (index, format!(" ({})", percent(rate.wins, rate.games)))
    };
    let with_warnings = levels().filter(|(_, level)| level.warnings > 0);
    let page = LevelPage {
        settings,
        played,
        sources: list_sources(sources),
        hardest: ShortList::new(hard.into_iter().map(with_rate)),
        easiest: ShortList::new(easy.into_iter().map(with_rate)),
        with_warnings: ShortList::new(with_warnings.map(|(index, _)| (index, String::new()))),
    };
    page.write_into(out)
}

/// The whole page. Its template also calls the functions of this file.
#[derive(Template)]
#[template(path = "levels.html")]
struct LevelPage<'a> {
    settings: &'a PlaySettings,
    played: &'a PlayResults,
    sources: String,
    hardest: ShortList,
    easiest: ShortList,
    with_warnings: ShortList,
}

impl LevelPage<'_> {
    fn name(&self, index: usize) -> String {
        excerpt(self.played.summaries[index].name.as_bytes())
    }

    fn headline(&self) -> String {
        let count = |list: &ShortList| match list.named.len() + list.more {
            0 => "none".into(),
            count => count.to_string(),
        };
        let levels = counted(self.played.levels, "level");
        format!("{levels}: {} hard, {} easy", count(&self.hardest), count(&self.easiest))
    }

    /// Returns a sentence on how the games were played: their number, the seed and the bots'
    /// settings.
    fn method(&self) -> String {
        let Self { settings, played, .. } = self;
        let mut method = format!("{} a level and bot", counted(settings.games, "game"));
        for (player_index, player) in settings.players.iter().enumerate() {
            if settings.games_of(player_index) < settings.games {
                let games = counted(settings.games_of(player_index), "game");
                method += &format!(" ({games} for {})", player.bot().name());
            }
        }
        method += &format!(", seed {}", settings.seed);
        if let Some(effort) = settings.players.iter().find_map(|player| player.effort()) {
            method += &format!(", effort {effort}");
        }
        if settings.players[0].skill() < 1.0 {
            method += &format!(", skill {}", settings.players[0].skill());
        }
        if played.rejected > 0 {
            method += &format!("; skipped {}", counted(played.rejected, "bad record"));
        }
        method
    }

    /// Draws each bot's win rate against the order of the levels, or returns `None` if no level has
    /// a goal. In a long pack, each point is the mean of several levels.
    fn difficulty_curve(&self) -> Option<(Legend, ResponsiveChart)> {
        const MAX_POINTS: u64 = 300;
        let PlayResults { summaries, levels, .. } = self.played;
        if summaries.iter().all(|level| level.rates.is_empty()) {
            return None;
        }
        let per_point = round_numbers().find(|size| levels / size <= MAX_POINTS)?;
        let binning = Binning::with_width(per_point, 1, *levels);
        let line = |(player_index, bot): (usize, &str)| {
            let rates = (1..).zip(summaries).filter_map(|(number, level)| {
                Some((binning.index(number), level.rates.get(player_index)?))
            });
            let point = |in_bin: &[(usize, &WinRate)]| {
                let bin = in_bin[0].0;
                let wins: u64 = in_bin.iter().map(|(_, rate)| rate.wins).sum();
                let games: u64 = in_bin.iter().map(|(_, rate)| rate.games).sum();
                let levels = match per_point {
                    1 => self.name(bin),
                    _ => format!("levels {}", binning.label(bin)),
                };
                let tooltip = format!("{levels}: {bot} wins {}", percent(wins, games));
                Point { bin, share: wins as f64 / games as f64, tooltip: Some(tooltip) }
            };
            let points = Vec::from_iter(rates).chunk_by(|a, b| a.0 == b.0).map(point).collect();
            Line { name: bot.into(), points }
        };
        let bots = self.settings.players.iter().map(|player| player.bot().name());
        let lines = bots.enumerate().map(line).collect();
        let title = "Win rate by level order";
        let mut chart = LineChart::new(title, ["level order", "win rate"], binning, lines);
        chart.bands = vec![
            Band { name: "hard", shares: 0.0..HARD_UNDER / 100.0, color: "#fbe3d1" },
            Band { name: "easy", shares: EASY_OVER / 100.0..1.0, color: "#d3efe4" },
        ];
        Some((chart.legend(), ResponsiveChart::new(WIDTH, |width| chart.draw(width))))
    }
}

/// Returns the rate of the best bot, if the level is hard.
fn hard_rate(level: &LevelSummary) -> Option<&WinRate> {
    let best = level.rates.iter().max_by(|a, b| a.fraction().total_cmp(&b.fraction()));
    best.filter(|rate| rate.fraction() < HARD_UNDER / 100.0)
}

/// Returns the rate of the worst bot, if the level is easy.
fn easy_rate(level: &LevelSummary) -> Option<&WinRate> {
    let worst = level.rates.iter().min_by(|a, b| a.fraction().total_cmp(&b.fraction()));
    worst.filter(|rate| rate.fraction() > EASY_OVER / 100.0)
}

/// A list of levels that names the first few, and counts the others.
struct ShortList {
    /// The index of each named level, with the text that follows its name.
    named: Vec<(usize, String)>,
    more: usize,
}

impl ShortList {
    fn new(mut levels: impl Iterator<Item = (usize, String)>) -> Self {
        const MAX_NAMED: usize = 8;
        Self { named: levels.by_ref().take(MAX_NAMED).collect(), more: levels.count() }
    }
}

/// The section that a level's row opens to show: its board, where its games went wrong, and what
/// more moves would do.
#[derive(Template)]
#[template(path = "level.html")]
struct LevelDetails<'a> {
    results: &'a LevelResults,
    /// The name of the bot behind each of the level's scores.
    bots: Vec<&'static str>,
    board: StartingBoard,
}

impl<'a> LevelDetails<'a> {
    fn new(settings: &PlaySettings, results: &'a LevelResults) -> Self {
        let players = settings.players.iter().take(results.scores.len());
        let bots = players.map(|player| player.bot().name()).collect();
        Self { results, bots, board: StartingBoard::new(&results.level) }
    }

    /// Whether the level's row shows only the start of its name.
    fn has_long_name(&self) -> bool {
        excerpt(self.results.name.as_bytes()).ends_with("...")
    }

    /// Returns the name and the amount of each objective of the level's goal.
    fn objectives(&self) -> Vec<(String, u32)> {
        self.results.level.goal().map(|goal| goal.named_parts_left(goal)).unwrap_or_default()
    }

    /// Chooses the bot whose games the heat maps show: the best that loses at least 5% of them, or
    /// else the worst. A good bot's losses say the most about the level, but a map needs enough
    /// lost games to show a pattern.
    fn heat_map_games(&self) -> Option<(&str, &Score)> {
        let players = self.bots.iter().copied().zip(&self.results.scores);
        let by_rate = |a: &(_, &Score), b: &(_, &Score)| a.1.win_rate().total_cmp(&b.1.win_rate());
        let loses_enough =
            |(_, score): &(_, &Score)| 20 * (score.games - score.wins) >= score.games;
        players.clone().filter(loses_enough).max_by(by_rate).or_else(|| players.min_by(by_rate))
    }

    /// Draws how often each cell was hit, and where lost games left jelly (layers to be cleared)
    /// and ingredients (pieces to be brought to an exit).
    fn heat_maps(&self) -> Vec<HeatMap> {
        let level = &self.results.level;
        let Some((bot, score)) = self.heat_map_games() else { return Vec::new() };
        let Some(Explanation { lost, hits, .. }) = &score.explanation else { return Vec::new() };
        let per_game = |hits: u64| match hits as f64 / score.games as f64 {
            // From 9.95 on, one decimal would print as 10.0.
            few @ ..9.95 => format!("{few:.1}"),
            many => compact(many.round()),
        };
        let title = "Hits a game";
        let mut maps = vec![HeatMap {
            picture: heat_map(level, hits, BLUE, per_game, title),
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
                    picture: heat_map(level, counts, color, in_percent, title),
                    title,
                    caption: format!("In percent of the {games} that {bot} lost."),
                });
            }
        }
        maps
    }

    /// Draws each bot's win rate against the move limit, up to where nearly all games are won.
    fn win_rates(&self) -> (Legend, String) {
        const MAX_POINTS: usize = 200;
        let LevelResults { level, curves, .. } = self.results;
        let nearly_all_won = |curve: &WinCurve| curve.limit_for(99).unwrap_or_else(|tried| tried);
        let last = curves.iter().map(nearly_all_won).fold(level.moves() as usize, usize::max);
        let line = |(&bot, curve): (&&str, &WinCurve)| {
            // `wins` starts at a limit of one move, so 0 is put first for a limit of none.
            let wins = [0].into_iter().chain(curve.wins()).take(last + 1).enumerate();
            let point =
                |(bin, wins)| Point { bin, share: wins as f64 / curve.games as f64, tooltip: None };
            let points = wins.step_by(last.div_ceil(MAX_POINTS)).map(point).collect();
            Line { name: bot.into(), points }
        };
        let lines = self.bots.iter().zip(curves).map(line).collect();
        let binning = Binning::with_width(1, 0, last as u64);
        let mut chart =
            LineChart::new("Win rate by move limit", ["move limit", "win rate"], binning, lines);
        chart.marked_bin = Some(level.moves() as usize);
        (chart.legend(), chart.draw(ResponsiveChart::NARROW))
    }

    /// Returns a table of wins, move limits and causes of loss, with a column for each bot.
    fn bot_table(&self) -> Table {
        let LevelResults { scores, curves, .. } = self.results;
        let mut table = Table::new("bots", [""].iter().chain(&self.bots));
        let mut row = |name: &str, text: &dyn Fn(usize) -> String| {
            table.push([name.into()].into_iter().chain((0..scores.len()).map(text)), None);
        };
        row("wins", &|bot| percent(scores[bot].wins, scores[bot].games));
        row("95% interval", &|bot| win_rate_interval(&scores[bot]));
        for share in [25, 50, 75, 90] {
            row(&format!("moves to win {share}%"), &|bot| {
                format_move_limit(curves[bot].limit_for(share))
            });
        }
        let explanations = scores.iter().filter_map(|score| score.explanation.as_ref());
        let losses = Vec::from_iter(explanations.map(|explanation| &explanation.lost));
        if losses.iter().any(|lost| lost.games > 0) {
            let of_lost = |bot: usize, games| match losses[bot].games {
                0 => "none lost".into(),
                lost => percent(games, lost),
            };
            row("lost games that got 90% of the goal", &|bot| of_lost(bot, losses[bot].near));
            for (objective, name) in losses[0].unmet.iter().map(|unmet| &unmet.part).enumerate() {
                let unmet = |bot: usize| &losses[bot].unmet[objective];
                row(&format!("lost games that missed \"{name}\""), &|bot| {
                    of_lost(bot, unmet(bot).games)
                });
                let mean_left = |bot: usize| match unmet(bot).games {
                    0 => String::new(),
                    games => format!("{:.1}", unmet(bot).left as f64 / games as f64),
                };
                row(&format!("\"{name}\" still needed in those, on average"), &mean_left);
            }
        }
        if scores.iter().any(|score| score.stuck > Some(0)) {
            let stuck = |bot: usize| percent(scores[bot].stuck.unwrap_or(0), scores[bot].games);
            row("games that got stuck", &stuck);
        }
        table
    }
}

struct HeatMap {
    picture: String,
    title: &'static str,
    caption: String,
}

/// Formats the move limit that wins some share of the games. `Err` holds the highest limit that was
/// tried, when even that was not enough.
fn format_move_limit(limit: Result<usize, usize>) -> String {
    limit.map_or_else(|tried| format!("over {tried}"), |moves| moves.to_string())
}

/// The side of a cell in the pictures of a board, in pixels.
const CELL_SIDE: f64 = 30.0;
/// The space for the numbers of rows and columns, in pixels.
const GUTTER: f64 = 16.0;

/// An SVG picture of the board that a level's games start from, and a legend of all that is on it.
struct StartingBoard {
    picture: String,
    legend: Legend,
}

impl StartingBoard {
    fn new(level: &Level) -> Self {
        let viewport = Viewport::for_level(level);
        let mut cells = viewport.crop_pieces(&level.start());
        let jelly = level.goal().map_or(&[][..], |goal| &goal.jelly);
        for (tile, &layers) in cells.iter_mut().flatten().zip(jelly) {
            tile.jelly = layers as u8;
        }
        let all = || cells.iter().flatten();
        let kinds = Vec::from_iter(BTreeSet::from_iter(all().map(|tile| tile.piece)));
        // Only levels with mechanics (rules beyond plain candies) have spawners and exits to show.
        let markers = match level.has_mechanics() {
            false => &[][..],
            true if level.wants_ingredients() || kinds.contains(&Piece::Ingredient) => {
                &LayoutMarker::ALL
            }
            true => &[LayoutMarker::Spawner],
        };
        let layout = level.layout();
        let picture = draw_grid(level, "The level's first board", |svg, row, col, rect| {
            draw_starting_tile(svg, cells[row][col], rect);
            for marker in markers.iter().filter(|&&marker| (layout[row][col] & marker as i8) != 0) {
                marker.draw(svg, rect);
            }
        });

        let blank = Tile { candy: 0, piece: Piece::Plain, jelly: 0, mark: None };
        let mut examples = Vec::new();
        if all().any(|tile| tile.candy == 0 && tile.piece == Piece::Plain) {
            examples.push((blank, None, "candy dealt at random"));
        }
        let drawn = meanings(&kinds).filter(|&(piece, _)| piece != Piece::Hole);
        examples.extend(drawn.map(|(piece, meaning)| (Tile { piece, ..blank }, None, meaning)));
        let jelly_meanings = ["1 layer of jelly", "2 layers of jelly", "3 layers of jelly"];
        let layers =
            (1..).zip(jelly_meanings).filter(|&(jelly, _)| all().any(|tile| tile.jelly == jelly));
        examples.extend(layers.map(|(jelly, meaning)| (Tile { jelly, ..blank }, None, meaning)));
        examples.extend(markers.iter().map(|&marker| (blank, Some(marker), marker.meaning())));
        let entry = |(tile, marker, meaning): (Tile, Option<LayoutMarker>, &str)| {
            let mut svg = Svg::default();
            let rect = Rect { x: 0.0, y: 0.0, width: CELL_SIDE, height: CELL_SIDE }.inset(2.0);
            draw_starting_tile(&mut svg, tile, rect);
            marker.inspect(|marker| marker.draw(&mut svg, rect));
            (svg.finish(CELL_SIDE, CELL_SIDE, meaning), meaning.into())
        };
        Self { picture, legend: Legend { entries: examples.into_iter().map(entry).collect() } }
    }
}

/// Draws a tile of a starting board, where candy 0 stands for one that is yet to be dealt.
fn draw_starting_tile(svg: &mut Svg, tile: Tile, rect: Rect) {
    let (paint, label) = match tile.candy as usize {
        0 => (tile.piece.has_color().then_some(ANY_COLOR), sign(tile.piece)),
        color => {
            (Some(PALETTE[(color - 1) % PALETTE.len()]), format!("{color}{}", sign(tile.piece)))
        }
    };
    draw_tile(svg, tile, paint, &label, rect);
}

/// A symbol for a cell where pieces enter or leave. Each value is its bit in [`Level::layout`].
#[derive(Clone, Copy)]
enum LayoutMarker {
    Spawner = 1,
    IngredientSpawner = 2,
    Exit = 4,
}

impl LayoutMarker {
    const ALL: [Self; 3] = [Self::Spawner, Self::IngredientSpawner, Self::Exit];

    fn meaning(self) -> &'static str {
        match self {
            Self::Spawner => "spawner: candies enter",
            Self::IngredientSpawner => "ingredient spawner",
            Self::Exit => "exit: ingredients leave",
        }
    }

    /// Draws the marker on the edge of a cell, clear of the cell's label and of the other markers.
    fn draw(self, svg: &mut Svg, Rect { x, y, width, height }: Rect) {
        let style = |color| format!("fill=\"{color}\" stroke=\"#fff\"");
        let arrow = |x: f64, y: f64, half: f64| [(x - half, y), (x + half, y), (x, y + 8.0)];
        match self {
            Self::Spawner => svg.polygon(arrow(x + 7.0, y - 1.0, 6.0), &style("#1c1c1c")),
            Self::IngredientSpawner => {
                let dot = Rect { x: x + width - 10.0, y: y - 1.0, width: 9.0, height: 9.0 };
                svg.rect(dot, &format!("rx=\"5\" {}", style("#c00020")), None);
            }
            Self::Exit => {
                svg.polygon(arrow(x + width / 2.0, y + height - 6.0, 12.0), &style("#00785a"));
            }
        }
    }
}

/// Draws a count for each cell of a level as an SVG heat map. The cell with the largest count has
/// the full `color`, and `label` formats the counts.
fn heat_map(
    level: &Level,
    counts: &[Vec<u64>],
    color: &str,
    label: impl Fn(u64) -> String,
    title: &str,
) -> String {
    let start = level.start();
    let max_count = counts.iter().flatten().copied().max().unwrap_or(0);
    draw_grid(level, title, |svg, row, col, rect| {
        let count = counts[row][col];
        let heat = count as f64 / max_count.max(1) as f64;
        match start[(row, col)].piece {
            Piece::Hole => return,
            Piece::Wall => return svg.rect(rect, "fill=\"#8a8a8a\"", None),
            _ if count == 0 => svg.rect(rect, "fill=\"#f3f3f3\"", None),
            _ => svg.rect(
                rect,
                &format!("fill=\"{color}\" opacity=\"{:.2}\"", 0.08 + 0.92 * heat),
                None,
            ),
        }
        let ink = if heat > 0.7 { " fill=\"#fff\"" } else { "" };
        svg.text(rect.text_position(), &format!("font-size=\"11\"{ink}"), &label(count));
    })
}

/// Returns an SVG picture of a level's grid, with its rows and columns numbered. It calls `draw`
/// with the row, the column and the rectangle of each cell.
fn draw_grid(level: &Level, title: &str, draw: impl Fn(&mut Svg, usize, usize, Rect)) -> String {
    let at = |index: usize| GUTTER + index as f64 * CELL_SIDE;
    let faint = format!("font-size=\"10\" fill=\"{FAINT_INK}\"");
    let mut svg = Svg::default();
    for col in 0..level.cols() {
        svg.text((at(col) + CELL_SIDE / 2.0, GUTTER - 4.0), &faint, &col.to_string());
    }
    for row in 0..level.rows() {
        svg.text((GUTTER / 2.0 - 1.0, at(row) + CELL_SIDE / 2.0 + 4.0), &faint, &row.to_string());
        for col in 0..level.cols() {
            draw(
                &mut svg,
                row,
                col,
                Rect { x: at(col), y: at(row), width: CELL_SIDE, height: CELL_SIDE }.inset(1.0),
            );
        }
    }
    svg.finish(at(level.cols()), at(level.rows()), title)
}
