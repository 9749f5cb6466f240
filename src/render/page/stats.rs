//! The page of `candymill stats --html`: headline numbers, and charts of the boards' rounds,
//! crushed cells and sizes.
//!
//! If the statistics come from `check`, the page starts with the scores: by the groups of
//! `--group-by`, by depth (the number of rounds that a board takes) and by mistake.

use std::io::{self, Write};

use askama::Template;
use candymill_base::text::{counted, excerpt, percent};
use indicatif::HumanCount;

use super::{Bar, Legend, ResponsiveChart, Table, list_sources};
use crate::render::chart::{self, Binning, Line, LineChart, Point, SizeMap};
use crate::render::summary::{self, Accuracy};
use crate::stats::{Graded, GroupBin, Stats};

/// The width of the page's text, in pixels.
const WIDTH: f64 = 860.0;

/// Writes the page. `sources` names the statistics files.
pub fn write(stats: &Stats, sources: &[String], out: &mut dyn Write) -> io::Result<()> {
    StatsPage { stats, sources: list_sources(sources) }.write_into(out)
}

/// The whole page. Its template also calls the functions of this file.
#[derive(Template)]
#[template(path = "stats.html")]
struct StatsPage<'a> {
    stats: &'a Stats,
    sources: String,
}

impl StatsPage<'_> {
    fn rounds_chart(&self) -> ResponsiveChart {
        let by_rounds = summary::boards_by_rounds(self.stats);
        let binning = Binning::widening(&by_rounds, 50);
        ResponsiveChart::new(WIDTH, |width| chart::histogram(&by_rounds, &binning, "rounds", width))
    }

    /// Draws the histogram of boards by the share of their cells that was crushed.
    fn crushed_chart(&self) -> ResponsiveChart {
        let bins = self.stats.by_crushed_percent.iter();
        let by_percent = Vec::from_iter(bins.map(|bin| (bin.percent, bin.boards)));
        let binning = Binning::with_width(1, 0, 100);
        let what = "percent of cells crushed";
        ResponsiveChart::new(WIDTH, |width| chart::histogram(&by_percent, &binning, what, width))
    }

    /// Returns a table of the boards' sizes if there are only a few, which would leave a heat map
    /// nearly blank.
    fn size_table(&self) -> Option<Table> {
        const MAX_LISTED: usize = 16;
        let Stats { by_size, boards, .. } = self.stats;
        if by_size.len() > MAX_LISTED {
            return None;
        }
        let mut table = Table::new("sizes", ["rows x columns", "boards", "share"]);
        for bin in by_size {
            let size = format!("{}x{}", bin.rows, bin.cols);
            let share = 100.0 * bin.boards as f64 / *boards as f64;
            let cells = [size, HumanCount(bin.boards).to_string(), percent(bin.boards, *boards)];
            table.push(cells, Some(Bar { low: 0.0, high: share, tick: share }));
        }
        Some(table)
    }
}

fn size_chart(map: &SizeMap) -> ResponsiveChart {
    ResponsiveChart::new(WIDTH, |width| map.draw(width))
}

fn group_field(graded: &Graded) -> String {
    graded.grouped_by.as_ref().map_or("group".into(), |field| excerpt(field.as_bytes()))
}

/// Returns a table of scores. Each row's bar has a tick at the score, on a band that spans its
/// interval.
fn score_table(title: &str, scores: Vec<Accuracy>) -> Table {
    let mut table = Table::new("scores", summary::accuracy_columns(title));
    for score in scores {
        let [low, high] = summary::percent_interval(score.correct, score.answers);
        let tick = 100.0 * score.correct as f64 / score.answers as f64;
        table.push(score.into_row(), Some(Bar { low, high, tick }));
    }
    table
}

fn mistake_table(graded: &Graded) -> Table {
    let mut table = Table::new("mistakes", summary::MISTAKE_COLUMNS);
    summary::mistake_rows(graded).for_each(|cells| table.push(cells, None));
    table
}

/// A section that compares a few groups of `check --group-by`: by score, by depth and by mistakes.
#[derive(Template)]
#[template(path = "groups.html")]
struct GroupComparison {
    scores: Table,
    by_depth: Option<(Legend, ResponsiveChart)>,
    mistakes: Option<Table>,
    /// The number of answers whose depth and mistake are not known by group, because version 0.2.0
    /// did not store them.
    answers_without_details: u64,
}

impl GroupComparison {
    /// Splits the groups into sections that are each small enough for one chart.
    fn all(graded: &Graded) -> impl Iterator<Item = Self> {
        graded.by_group.chunks(summary::GROUPS_PER_TABLE).map(|groups| Self::new(graded, groups))
    }

    fn new(graded: &Graded, groups: &[GroupBin]) -> Self {
        let detailed = Vec::from_iter(groups.iter().filter(|group| !group.by_rounds.is_empty()));
        let has_mistakes = detailed.iter().any(|group| !group.by_mistake.is_empty());
        Self {
            scores: score_table("group", groups.iter().map(Accuracy::from_group).collect()),
            by_depth: (!detailed.is_empty()).then(|| depth_chart(graded, &detailed)),
            mistakes: has_mistakes.then(|| mistake_shares(graded, &detailed)),
            answers_without_details: groups
                .iter()
                .map(|group| group.boards - detailed_answers(group))
                .sum(),
        }
    }
}

/// Returns how many of a group's answers have their depth and mistake stored with the group.
fn detailed_answers(group: &GroupBin) -> u64 {
    group.by_rounds.iter().map(|bin| bin.boards).sum()
}

/// Draws each group's accuracy against the number of rounds.
fn depth_chart(graded: &Graded, groups: &[&GroupBin]) -> (Legend, ResponsiveChart) {
    let binning = summary::depth_bins(&graded.by_rounds);
    let line = |group: &&GroupBin| {
        let name = summary::group_name(&group.group);
        let point = |(bin, Accuracy { name: rounds, correct, answers })| Point {
            bin,
            share: correct as f64 / answers as f64,
            tooltip: Some(format!("{name}, rounds {rounds}: {correct} of {answers} correct")),
        };
        let points = summary::scores_in_bins(&group.by_rounds, &binning).map(point).collect();
        Line { name, points }
    };
    let lines = groups.iter().map(line).collect();
    let title = "Accuracy by depth, for each group";
    let chart = LineChart::new(title, ["rounds", "correct"], binning, lines);
    (chart.legend(), ResponsiveChart::new(WIDTH, |width| chart.draw(width)))
}

/// Returns a table of the commonest mistakes, each as a share of each group's answers.
fn mistake_shares(graded: &Graded, groups: &[&GroupBin]) -> Table {
    // A file from elsewhere could name any number of kinds.
    const MAX_KINDS: usize = 13;
    let kinds = summary::commonest_mistakes(graded, MAX_KINDS);
    // With spaces for underscores, a long name wraps between its words.
    let names = kinds.iter().map(|kind| excerpt(kind.mistake.as_bytes()).replace('_', " "));
    let mut table = Table::new("shares", ["group".into()].into_iter().chain(names));
    for group in groups {
        let shares = kinds.iter().map(|kind| {
            let own = group.by_mistake.iter().find(|own| own.mistake == kind.mistake);
            percent(own.map_or(0, |own| own.boards), detailed_answers(group))
        });
        table.push([summary::group_name(&group.group)].into_iter().chain(shares), None);
    }
    table
}
