//! The scores of `check`, for its summary and for `stats`.

use std::cmp::Reverse;
use std::iter::zip;

use indicatif::HumanCount;

use super::bins::Binning;
use super::table;
use crate::grade::Mistake;
use crate::stats::{Graded, GroupBin, MistakeBin, ScoreBin};
use candymill_base::interval::wilson;
use candymill_base::text::{counted, excerpt, partial_percent, percent, printable};

/// Mistakes that are listed. A file from elsewhere could name any number.
const MOST_MISTAKES: usize = 24;

pub const MISTAKE_COLUMNS: [&str; 4] = ["mistake", "answers", "share", "the answer"];

/// Groups that are listed before anyone asks for more.
pub const FIRST_GROUPS: usize = 20;

/// The score of some of the answers.
pub struct Part {
    /// Safe to print.
    pub name: String,
    pub correct: u64,
    pub answers: u64,
}

impl Part {
    pub fn from_group(bin: &GroupBin) -> Self {
        Self { name: group_name(&bin.group), correct: bin.correct, answers: bin.boards }
    }

    /// In the order of [`columns`].
    pub fn into_row(self) -> [String; 5] {
        let Self { name, correct, answers } = self;
        [
            name,
            HumanCount(correct).to_string(),
            HumanCount(answers).to_string(),
            percent(correct, answers),
            interval(correct, answers),
        ]
    }
}

/// `title` says what the parts are.
pub fn columns(title: &str) -> [&str; 5] {
    [title, "correct", "answers", "score", "95% interval"]
}

/// `9.5% to 90.5%`. Like [`percent`], it reads 0% or 100% only when that is exact.
fn interval(correct: u64, answers: u64) -> String {
    let [low, high] = wilson(correct, answers).map(|end| partial_percent(100.0 * end));
    let low = if correct == 0 { "0%" } else { &low };
    let high = if correct == answers { "100%" } else { &high };
    format!("{low} to {high}")
}

pub fn confidence(graded: &Graded) -> String {
    format!("{}, with 95% confidence", interval(graded.correct, graded.boards))
}

/// A long name loses its middle, since those of models and files often differ only at the end.
pub fn group_name(name: &str) -> String {
    const KEPT_AT_EACH_END: usize = 28;
    if name.is_empty() {
        return "(none)".into();
    }
    let starts = || name.char_indices().map(|(start, _)| start);
    let head_end = starts().nth(KEPT_AT_EACH_END).unwrap_or(name.len());
    let tail_start = starts().nth_back(KEPT_AT_EACH_END - 1).unwrap_or(0);
    if head_end + "...".len() >= tail_start {
        return printable(name);
    }
    printable(&format!("{}...{}", &name[..head_end], &name[tail_start..]))
}

/// `5 more groups`, if there are any after the first.
pub fn more_groups(graded: &Graded) -> Option<String> {
    let more = graded.by_group.len().saturating_sub(FIRST_GROUPS);
    (more > 0).then(|| counted(more as u64, "more group"))
}

/// What to say if files with groups were merged with files without.
pub fn ungrouped(graded: &Graded) -> Option<String> {
    let grouped: u64 = graded.by_group.iter().map(|bin| bin.boards).sum();
    let others = graded.boards.saturating_sub(grouped);
    (others > 0)
        .then(|| format!("not in a group: {} graded without --group-by", counted(others, "answer")))
}

pub fn headline(graded: &Graded) -> String {
    let correct = HumanCount(graded.correct);
    let answers = counted(graded.boards, "answer");
    format!("{correct} of {answers} correct ({})", percent(graded.correct, graded.boards))
}

/// The commonest first, each as its name, answers, share and meaning, and safe to print.
pub fn mistakes(graded: &Graded) -> impl Iterator<Item = [String; 4]> {
    let mut bins: Vec<_> = graded.by_mistake.iter().collect();
    bins.sort_by_key(|bin| Reverse(bin.boards));
    bins.into_iter().take(MOST_MISTAKES).map(|MistakeBin { mistake, boards }| {
        [
            excerpt(mistake.as_bytes()),
            HumanCount(*boards).to_string(),
            percent(*boards, graded.boards),
            meaning(mistake),
        ]
    })
}

/// What the name of a mistake or reason says of the answer. A later release's has no meaning here.
fn meaning(name: &str) -> String {
    match name {
        "cell" => "has a wrong cell".into(),
        "shape" => "has another size".into(),
        "unreadable" => "cannot be read as a board".into(),
        "missing" => "is not in the record".into(),
        _ => Mistake::named(name).map(Mistake::meaning).unwrap_or_default(),
    }
}

pub fn depth_bins(by_rounds: &[ScoreBin]) -> Binning {
    Binning::widening(&Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.boards))), 24)
}

/// Returns the score in each bin of rounds that has answers, with the bin's index.
pub fn by_depth_bin(
    by_rounds: &[ScoreBin],
    binning: &Binning,
) -> impl Iterator<Item = (usize, Part)> {
    let answers = Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.boards)));
    let correct = Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.correct)));
    let bins = zip(binning.sums(&correct), binning.sums(&answers)).enumerate();
    let filled = bins.filter(|&(_, (_, answers))| answers > 0);
    filled
        .map(|(bin, (correct, answers))| (bin, Part { name: binning.label(bin), correct, answers }))
}

/// Returns the score of all answers in each bin of rounds that has any.
pub fn depths(graded: &Graded) -> Vec<Part> {
    let binning = depth_bins(&graded.by_rounds);
    by_depth_bin(&graded.by_rounds, &binning).map(|(_, part)| part).collect()
}

/// The score and all its tables, as text for a terminal.
pub fn draw(graded: &Graded) -> String {
    format!("  {}\n  interval {}\n\n{}\n", headline(graded), confidence(graded), tables(graded))
}

/// Groups, depth and mistakes, as text for a terminal.
pub fn tables(graded: &Graded) -> String {
    let mut tables = Vec::new();
    if !graded.by_group.is_empty() {
        tables.push(group_table(graded));
    }
    tables.push(score_table("rounds", depths(graded).into_iter(), 0));
    if !graded.by_mistake.is_empty() {
        tables.push(table::plain(Some(MISTAKE_COLUMNS), mistakes(graded), 1..3));
    }
    tables.join("\n\n")
}

fn group_table(graded: &Graded) -> String {
    let mut text =
        score_table("group", graded.by_group.iter().take(FIRST_GROUPS).map(Part::from_group), 1);
    if let Some(more) = more_groups(graded) {
        text += &format!("\n  and {more}; the statistics and their page have them all");
    }
    if let Some(note) = ungrouped(graded) {
        text += &format!("\n  {note}");
    }
    text
}

fn score_table(title: &str, parts: impl Iterator<Item = Part>, first_numeric: usize) -> String {
    let header = columns(title);
    table::plain(Some(header), parts.map(Part::into_row), first_numeric..header.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_reaches_nothing_or_all_only_if_the_score_does() {
        assert_eq!(interval(0, 10), "0% to 27.8%");
        assert_eq!(interval(10, 10), "72.2% to 100%");
        assert_eq!(interval(1, 10_000_000), "<0.1% to <0.1%");
        assert_eq!(interval(9_999_999, 10_000_000), "99.9% to 99.9%");
    }

    #[test]
    fn a_long_name_keeps_both_ends() {
        let name = format!("a{}z", "é".repeat(500));
        assert_eq!(group_name(&name), format!("a{0}...{0}z", "é".repeat(27)));
        assert_eq!(group_name(&"x".repeat(59)), "x".repeat(59));
    }
}
