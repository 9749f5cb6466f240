//! Statistics as one HTML page that needs nothing else.

use std::cmp::Reverse;
use std::io::{self, Write};

use askama::Template;
use indicatif::HumanCount;

use super::bins::Binning;
use super::chart::{self, Line, LineChart, Point, SizeMap};
use super::html::{self, Bar, Chart, Legend, Table};
use super::scores::{self, Part};
use super::summary;
use crate::stats::{Graded, GroupBin, Stats};
use candymill_base::interval::wilson;
use candymill_base::text::{counted, excerpt, percent};

/// The width of the page's text, in pixels.
const WIDTH: f64 = 860.0;

/// Writes the page. `sources` names the statistics files.
pub fn draw(stats: &Stats, sources: &[String], out: &mut dyn Write) -> io::Result<()> {
    StatsPage { stats, sources: html::sources(sources) }.write_into(out)
}

#[derive(Template)]
#[template(path = "stats.html")]
struct StatsPage<'a> {
    stats: &'a Stats,
    sources: String,
}

impl StatsPage<'_> {
    fn rounds_chart(&self) -> Chart {
        let by_rounds = summary::by_rounds(self.stats);
        let binning = Binning::widening(&by_rounds, 50);
        Chart::new(WIDTH, |width| chart::bars(&by_rounds, &binning, "rounds", width))
    }

    fn crushed_chart(&self) -> Chart {
        let bins = self.stats.by_crushed_percent.iter();
        let by_percent = Vec::from_iter(bins.map(|bin| (bin.percent, bin.boards)));
        let binning = Binning::of_width(1, 0, 100);
        let what = "percent of cells crushed";
        Chart::new(WIDTH, |width| chart::bars(&by_percent, &binning, what, width))
    }

    /// Lists the sizes if there are only a few, which would leave a heat map nearly blank.
    fn size_table(&self) -> Option<Table> {
        const MOST_LISTED: usize = 16;
        let Stats { by_size, boards, .. } = self.stats;
        if by_size.len() > MOST_LISTED {
            return None;
        }
        let mut table = Table::new("sizes", ["rows x columns", "boards", "share"]);
        for bin in by_size {
            let size = format!("{}x{}", bin.rows, bin.cols);
            let share = 100.0 * bin.boards as f64 / *boards as f64;
            let cells = [size, HumanCount(bin.boards).to_string(), percent(bin.boards, *boards)];
            table.push(cells, Some(Bar { low: 0.0, high: share, mark: share }));
        }
        Some(table)
    }
}

fn group_field(graded: &Graded) -> String {
    graded.grouped_by.as_ref().map_or("group".into(), |field| excerpt(field.as_bytes()))
}

/// Each row's bar has a mark at the score, on a band that spans its interval.
fn score_table(title: &str, parts: Vec<Part>) -> Table {
    let mut table = Table::new("scores", scores::columns(title));
    for part in parts {
        let [low, high] = wilson(part.correct, part.answers).map(|end| 100.0 * end);
        let mark = 100.0 * part.correct as f64 / part.answers as f64;
        table.push(part.into_row(), Some(Bar { low, high, mark }));
    }
    table
}

fn mistake_table(graded: &Graded) -> Table {
    let mut table = Table::new("mistakes", scores::MISTAKE_COLUMNS);
    scores::mistakes(graded).for_each(|cells| table.push(cells, None));
    table
}

/// A few groups of `check --group-by`, compared by their scores, by depth and by their mistakes.
#[derive(Template)]
#[template(path = "groups.html")]
struct Groups {
    scores: Table,
    by_depth: Option<(Legend, Chart)>,
    mistakes: Option<Table>,
    /// The answers that the groups' own tables do not cover.
    undetailed: u64,
}

impl Groups {
    fn all(graded: &Graded) -> impl Iterator<Item = Self> {
        graded.by_group.chunks(scores::FIRST_GROUPS).map(|groups| Self::new(graded, groups))
    }

    fn new(graded: &Graded, groups: &[GroupBin]) -> Self {
        let detailed = Vec::from_iter(groups.iter().filter(|group| !group.by_rounds.is_empty()));
        let has_mistakes = detailed.iter().any(|group| !group.by_mistake.is_empty());
        Self {
            scores: score_table("group", groups.iter().map(Part::from_group).collect()),
            by_depth: (!detailed.is_empty()).then(|| depth_chart(graded, &detailed)),
            mistakes: has_mistakes.then(|| mistake_shares(graded, &detailed)),
            undetailed: groups.iter().map(|group| group.boards - detailed_answers(group)).sum(),
        }
    }
}

/// Returns how many of a group's answers its own tables cover.
fn detailed_answers(group: &GroupBin) -> u64 {
    group.by_rounds.iter().map(|bin| bin.boards).sum()
}

fn depth_chart(graded: &Graded, groups: &[&GroupBin]) -> (Legend, Chart) {
    let binning = scores::depth_bins(&graded.by_rounds);
    let line = |group: &&GroupBin| {
        let name = scores::group_name(&group.group);
        let point = |(bin, Part { name: rounds, correct, answers })| Point {
            bin,
            share: correct as f64 / answers as f64,
            tooltip: Some(format!("{name}, rounds {rounds}: {correct} of {answers} correct")),
        };
        let points = scores::by_depth_bin(&group.by_rounds, &binning).map(point).collect();
        Line { name, points }
    };
    let lines = groups.iter().map(line).collect();
    let title = "Accuracy by depth, for each group";
    let chart = LineChart::new(title, ["rounds", "correct"], binning, lines);
    (chart.legend(), Chart::new(WIDTH, |width| chart.draw(width)))
}

fn mistake_shares(graded: &Graded, groups: &[&GroupBin]) -> Table {
    // A file from elsewhere could name any number of kinds.
    const MOST_KINDS: usize = 13;
    let mut kinds = Vec::from_iter(&graded.by_mistake);
    kinds.sort_by_key(|kind| Reverse(kind.boards));
    kinds.truncate(MOST_KINDS);
    // With spaces for underscores, a long name wraps between its words.
    let names = kinds.iter().map(|kind| excerpt(kind.mistake.as_bytes()).replace('_', " "));
    let mut table = Table::new("shares", ["group".into()].into_iter().chain(names));
    for group in groups {
        let shares = kinds.iter().map(|kind| {
            let own = group.by_mistake.iter().find(|own| own.mistake == kind.mistake);
            percent(own.map_or(0, |own| own.boards), detailed_answers(group))
        });
        table.push([scores::group_name(&group.group)].into_iter().chain(shares), None);
    }
    table
}
