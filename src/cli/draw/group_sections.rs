//! The groups of `check --group-by`, side by side on a page.

use std::cmp::Reverse;

use super::bins::Binning;
use super::chart::{self, Line};
use super::html::{self, cells};
use super::score_sections::score_table;
use super::scores::{self, FIRST_GROUPS, Part};
use super::svg::Svg;
use crate::stats::{Graded, GroupBin};
use crate::text::{counted, excerpt, percent};

/// The kinds of mistake that get a column. A file from elsewhere could name any number.
const MOST_MISTAKES: usize = 13;

/// Okabe and Ito's darker colours. With the dashes, they tell a chart's lines apart.
const COLORS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c1c1c"];
const DASHES: [&str; 3] = ["none", "9 4", "2 4"];

pub fn heading(graded: &Graded) -> String {
    let field =
        graded.grouped_by.as_ref().map_or("group".into(), |field| excerpt(field.as_bytes()));
    format!("<h1>Accuracy by {}</h1>\n", html::text(&field))
}

/// All but the first few groups are folded away, so that the rest of the page stays within reach.
pub fn comparison(graded: &Graded) -> String {
    let mut sections = graded.by_group.chunks(FIRST_GROUPS).map(|groups| section(graded, groups));
    let mut html = sections.next().unwrap_or_default();
    if let Some(more) = scores::more_groups(graded) {
        let rest: String = sections.collect();
        html = format!(
            "<p>These are the first {FIRST_GROUPS} groups by name. The others follow below.</p>\n\
             {html}<details><summary>{more}</summary>\n{rest}</details>\n"
        );
    }
    if let Some(note) = scores::ungrouped(graded) {
        html += &format!("<p>{note}</p>\n");
    }
    html
}

/// Compares a few groups by their scores, by depth and by their mistakes.
fn section(graded: &Graded, groups: &[GroupBin]) -> String {
    let mut html = score_table("group", groups.iter().map(Part::from_group));
    let detailed = Vec::from_iter(groups.iter().filter(|group| !group.by_rounds.is_empty()));
    if !detailed.is_empty() {
        html += "<h2>By depth</h2>\n";
        html += &depth_chart(&detailed, &scores::depth_bins(&graded.by_rounds));
    }
    if detailed.iter().any(|group| !group.by_mistake.is_empty()) {
        html += "<h2>Mistakes, as a share of each group's answers</h2>\n";
        html += &mistake_table(graded, &detailed);
    }
    let undetailed: u64 = groups.iter().map(|group| group.boards - detailed_answers(group)).sum();
    if undetailed > 0 {
        html += &format!(
            "<p>For {} graded by version 0.2.0, the groups' depths and mistakes are not known.</p>\n",
            counted(undetailed, "answer")
        );
    }
    html
}

/// Returns how many of a group's answers its own tables cover.
fn detailed_answers(group: &GroupBin) -> u64 {
    group.by_rounds.iter().map(|bin| bin.boards).sum()
}

fn depth_chart(groups: &[&GroupBin], binning: &Binning) -> String {
    let mut legend = String::new();
    let mut lines = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let line = Line {
            name: scores::group_name(&group.group),
            color: COLORS[index % COLORS.len()],
            dashes: DASHES[index / COLORS.len() % DASHES.len()],
            scores: scores::by_depth_bin(&group.by_rounds, binning).collect(),
        };
        let mut sample = Svg::default();
        sample.line([(0.0, 6.0), (32.0, 6.0)], &line.pen());
        let sample = sample.finish(32.0, 12.0, "");
        legend += &format!("<li>{sample}{}</li>\n", html::text(&line.name));
        lines.push(line);
    }
    format!("<ul class=\"legend\">\n{legend}</ul>\n{}", chart::accuracy_lines(&lines, binning))
}

fn mistake_table(graded: &Graded, groups: &[&GroupBin]) -> String {
    let mut kinds = Vec::from_iter(&graded.by_mistake);
    kinds.sort_by_key(|kind| Reverse(kind.boards));
    kinds.truncate(MOST_MISTAKES);
    let names = kinds.iter().map(|kind| cells("th", [excerpt(kind.mistake.as_bytes())]));
    let header = cells("th", ["group"]) + &names.collect::<String>();
    let rows = groups.iter().map(|group| {
        let shares = kinds.iter().map(|kind| {
            let own = group.by_mistake.iter().find(|own| own.mistake == kind.mistake);
            cells("td", [percent(own.map_or(0, |own| own.boards), detailed_answers(group))])
        });
        let name = cells("td", [scores::group_name(&group.group)]);
        format!("<tr>{name}{}</tr>\n", shares.collect::<String>())
    });
    html::table("shares", &header, rows)
}
