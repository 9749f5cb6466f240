//! Formats results as numbers and text tables: the statistics of `run`, the scores of `check` and
//! the levels of `play`, in that order.
//!
//! The `format_*` functions return whole tables for a terminal. The smaller functions return single
//! numbers and rows, which the HTML pages use too, so that both say the same. A board's *depth* is
//! its number of rounds, and a *group* is the answers with one value of the `--group-by` field.

use std::cmp::Reverse;
use std::iter::zip;

use candymill_base::interval::wilson;
use candymill_base::text::{counted, excerpt, partial_percent, percent, printable};
use candymill_game::Score;
use indicatif::HumanCount;

use super::chart::{Binning, Scale};
use super::text_table;
use crate::grade::Mistake;
use crate::pipeline::play::{LevelResults, PlaySettings, WinCurve};
use crate::stats::{Graded, GroupBin, MistakeBin, ScoreBin, Stats};

/// Formats statistics for a terminal: the headline numbers, and a histogram of the rounds.
pub fn format_stats(stats: &Stats) -> String {
    const BAR_WIDTH: f64 = 40.0;
    let metrics =
        text_table(None, count_metrics(stats).into_iter().chain(round_metrics(stats)), 1..2);
    if stats.by_rounds.is_empty() {
        return metrics + "\n";
    }
    let by_rounds = boards_by_rounds(stats);
    let binning = Binning::widening(&by_rounds, 24);
    let sums = binning.sums(&by_rounds);
    let scale = Scale::new(sums.iter().copied());
    let filled = sums.into_iter().enumerate().filter(|&(_, boards)| boards > 0);
    let rows = filled.map(|(bin, boards)| {
        let eighths = (8.0 * BAR_WIDTH * scale.length(boards)).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        [binning.label(bin), HumanCount(boards).to_string(), percent(boards, stats.boards), bar]
    });
    let header = ["rounds", "boards", "share", if scale.is_log { "log scale" } else { "" }];
    format!("{metrics}\n\n{}\n", text_table(Some(&header), rows, 0..3))
}

/// A headline number as three texts: its name, its value, and a remark that helps to read it.
pub type Metric = [String; 3];

pub fn count_metrics(stats: &Stats) -> Vec<Metric> {
    let count = |name: &str, count: u64, remark: String| {
        [name.into(), HumanCount(count).to_string(), remark]
    };
    let of_boards =
        |name, boards| count(name, boards, format!("{} of boards", percent(boards, stats.boards)));
    let of_cells = format!("{} of cells", percent(stats.crushed, stats.cells));
    vec![
        count("boards", stats.boards, String::new()),
        count("bad records", stats.rejected, String::new()),
        count("cells", stats.cells, String::new()),
        count("candies crushed", stats.crushed, of_cells),
        of_boards("already stable", stats.already_stable),
        of_boards("cleared", stats.cleared),
        of_boards("floating", stats.floating),
    ]
}

/// Returns the mean, median, 99th percentile and maximum of the rounds, or nothing if there are no
/// boards.
pub fn round_metrics(stats: &Stats) -> Vec<Metric> {
    let Some(deepest) = stats.deepest.as_ref().filter(|_| stats.boards > 0) else {
        return Vec::new();
    };
    let metric = |name: &str, number: String| [name.into(), number, String::new()];
    let location = format!("{}:{}", printable(&deepest.file), deepest.line);
    vec![
        metric("mean rounds", format!("{:.2}", stats.rounds as f64 / stats.boards as f64)),
        metric("median rounds", rounds_percentile(stats, 50).to_string()),
        metric("99th percentile", rounds_percentile(stats, 99).to_string()),
        ["most rounds".into(), deepest.rounds.to_string(), location],
    ]
}

/// Returns the smallest number of rounds that at least `share` percent of the boards do not exceed.
fn rounds_percentile(stats: &Stats, share: u128) -> u64 {
    let mut boards = 0;
    for bin in &stats.by_rounds {
        boards += u128::from(bin.boards);
        if 100 * boards >= share * u128::from(stats.boards) {
            return bin.rounds;
        }
    }
    0
}

/// Returns pairs of a number of rounds and the number of boards that took so many.
pub fn boards_by_rounds(stats: &Stats) -> Vec<(u64, u64)> {
    stats.by_rounds.iter().map(|bin| (bin.rounds, bin.boards)).collect()
}

/// Formats the overall score, its interval and its tables for a terminal.
pub fn format_scores(graded: &Graded) -> String {
    format!(
        "  {}\n  interval {}\n\n{}\n",
        score_headline(graded),
        overall_interval(graded),
        format_score_tables(graded)
    )
}

/// Formats the tables of groups, depths and mistakes for a terminal.
pub fn format_score_tables(graded: &Graded) -> String {
    let mut tables = Vec::new();
    if !graded.by_group.is_empty() {
        tables.push(group_table(graded));
    }
    tables.push(score_table("rounds", scores_by_depth(graded).into_iter(), 0));
    if !graded.by_mistake.is_empty() {
        tables.push(text_table(Some(&MISTAKE_COLUMNS), mistake_rows(graded), 1..3));
    }
    tables.join("\n\n")
}

/// Formats the scores of the first groups, with notes on the answers that they leave out.
fn group_table(graded: &Graded) -> String {
    let mut text = score_table(
        "group",
        graded.by_group.iter().take(GROUPS_PER_TABLE).map(Accuracy::from_group),
        1,
    );
    if let Some(more) = more_groups(graded) {
        text += &format!("\n  and {more}; the statistics and their page have them all");
    }
    if let Some(note) = ungrouped_note(graded) {
        text += &format!("\n  {note}");
    }
    text
}

/// Formats a table of scores, whose columns are aligned to the right from `first_numeric` on.
fn score_table(
    title: &str,
    scores: impl Iterator<Item = Accuracy>,
    first_numeric: usize,
) -> String {
    let header = accuracy_columns(title);
    text_table(Some(&header), scores.map(Accuracy::into_row), first_numeric..header.len())
}

/// The most kinds of mistake that are listed. A file from elsewhere could name any number.
const MAX_MISTAKES: usize = 24;

/// The header for the rows of [`mistake_rows`].
pub const MISTAKE_COLUMNS: [&str; 4] = ["mistake", "answers", "share", "the answer"];

/// The number of groups that a terminal lists, and that a page compares at a time.
pub const GROUPS_PER_TABLE: usize = 20;

/// The score of a subset of the answers, such as one group or one bin of rounds.
pub struct Accuracy {
    /// The subset's name, which is safe to print.
    pub name: String,
    pub correct: u64,
    pub answers: u64,
}

impl Accuracy {
    pub fn from_group(bin: &GroupBin) -> Self {
        Self { name: group_name(&bin.group), correct: bin.correct, answers: bin.boards }
    }

    /// Formats the score as a row under [`accuracy_columns`].
    pub fn into_row(self) -> [String; 5] {
        let Self { name, correct, answers } = self;
        [
            name,
            HumanCount(correct).to_string(),
            HumanCount(answers).to_string(),
            percent(correct, answers),
            score_interval(correct, answers),
        ]
    }
}

/// Returns the header of a table of scores. `title` says what the subsets are.
pub fn accuracy_columns(title: &str) -> [&str; 5] {
    [title, "correct", "answers", "score", "95% interval"]
}

/// Formats the interval of a score of `check`, as in `9.5% to 90.5%`. Like [`percent`], it reads 0%
/// or 100% only when that is exact.
fn score_interval(correct: u64, answers: u64) -> String {
    let [low, high] = percent_interval(correct, answers).map(partial_percent);
    let low = if correct == 0 { "0%" } else { &low };
    let high = if correct == answers { "100%" } else { &high };
    format!("{low} to {high}")
}

pub fn overall_interval(graded: &Graded) -> String {
    format!("{}, with 95% confidence", score_interval(graded.correct, graded.boards))
}

/// Returns a group's name in a form that is safe to print. A long name loses its middle, since the
/// names of models and files often differ only at the end.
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

/// Counts the groups after the first [`GROUPS_PER_TABLE`], as in `5 more groups`, if there are any.
pub fn more_groups(graded: &Graded) -> Option<String> {
    let more = graded.by_group.len().saturating_sub(GROUPS_PER_TABLE);
    (more > 0).then(|| counted(more as u64, "more group"))
}

/// Returns a note on the answers that are in no group, if there are any. That happens when files
/// with groups are merged with files without.
pub fn ungrouped_note(graded: &Graded) -> Option<String> {
    let grouped: u64 = graded.by_group.iter().map(|bin| bin.boards).sum();
    let others = graded.boards.saturating_sub(grouped);
    (others > 0)
        .then(|| format!("not in a group: {} graded without --group-by", counted(others, "answer")))
}

/// Formats the overall score, as in `3 of 4 answers correct (75.0%)`.
pub fn score_headline(graded: &Graded) -> String {
    let correct = HumanCount(graded.correct);
    let answers = counted(graded.boards, "answer");
    format!("{correct} of {answers} correct ({})", percent(graded.correct, graded.boards))
}

/// Returns up to `max_count` kinds of mistake, the commonest first.
pub fn commonest_mistakes(graded: &Graded, max_count: usize) -> Vec<&MistakeBin> {
    let mut bins = Vec::from_iter(&graded.by_mistake);
    bins.sort_by_key(|bin| Reverse(bin.boards));
    bins.truncate(max_count);
    bins
}

/// Returns a row for each kind of mistake, the commonest first: its name, its number of answers,
/// their share and its meaning. All are safe to print.
pub fn mistake_rows(graded: &Graded) -> impl Iterator<Item = [String; 4]> {
    commonest_mistakes(graded, MAX_MISTAKES).into_iter().map(|MistakeBin { mistake, boards }| {
        [
            excerpt(mistake.as_bytes()),
            HumanCount(*boards).to_string(),
            percent(*boards, graded.boards),
            mistake_meaning(mistake),
        ]
    })
}

/// Returns what the name of a mistake or a reason says about an answer. The text is empty for an
/// unknown name, which a later release may have written.
fn mistake_meaning(name: &str) -> String {
    match name {
        "cell" => "has a wrong cell".into(),
        "shape" => "has another size".into(),
        "unreadable" => "cannot be read as a board".into(),
        "missing" => "is not in the record".into(),
        _ => Mistake::from_name(name).map(Mistake::description).unwrap_or_default(),
    }
}

pub fn depth_bins(by_rounds: &[ScoreBin]) -> Binning {
    Binning::widening(&Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.boards))), 24)
}

/// Returns the score in each bin of rounds that has answers, with the bin's index.
pub fn scores_in_bins(
    by_rounds: &[ScoreBin],
    binning: &Binning,
) -> impl Iterator<Item = (usize, Accuracy)> {
    let answers = Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.boards)));
    let correct = Vec::from_iter(by_rounds.iter().map(|bin| (bin.rounds, bin.correct)));
    let bins = zip(binning.sums(&correct), binning.sums(&answers)).enumerate();
    let filled = bins.filter(|&(_, (_, answers))| answers > 0);
    filled.map(|(bin, (correct, answers))| {
        (bin, Accuracy { name: binning.label(bin), correct, answers })
    })
}

/// Returns the score of all answers in each bin of rounds that has any.
pub fn scores_by_depth(graded: &Graded) -> Vec<Accuracy> {
    let binning = depth_bins(&graded.by_rounds);
    scores_in_bins(&graded.by_rounds, &binning).map(|(_, score)| score).collect()
}

/// Formats the levels of `play` as a table for a terminal: several figures for a single bot, or
/// else each bot's win rate. Players after the first `settings.reported` are only for HTML.
pub fn format_levels(settings: &PlaySettings, levels: &[LevelResults]) -> String {
    let mut header = vec!["level"];
    if settings.reported > 1 {
        let players = &settings.players[..settings.reported];
        header.extend(players.iter().map(|player| player.bot().name()));
    } else {
        header.extend([
            "win rate",
            "95% interval",
            "half won by",
            "candies a move",
            "swaps on offer",
        ]);
    }
    let numeric = 1..header.len();
    if settings.explain {
        header.push("most often unmet");
    }
    let row = |results: &LevelResults| {
        let mut row = vec![excerpt(results.name.as_bytes())];
        let has_goal = results.level.goal().is_some();
        let rate = |score: &Score| {
            if has_goal { percent(score.wins, score.games) } else { "no goal".into() }
        };
        let scores = &results.scores[..settings.reported];
        row.extend(scores.iter().map(rate));
        if let [only] = scores {
            row.extend(single_bot_cells(only, has_goal));
        }
        if settings.explain {
            row.push(results.most_unmet(settings.reported).unwrap_or_default());
        }
        row
    };
    text_table(Some(&header), levels.iter().map(row), numeric)
}

/// Formats the interval of a win rate of `play`, as in `9.5-90.5%`.
pub fn win_rate_interval(score: &Score) -> String {
    let [low, high] = percent_interval(score.wins, score.games);
    format!("{low:.1}-{high:.1}%")
}

/// Returns the cells that follow a single bot's win rate in [`format_levels`].
fn single_bot_cells(score: &Score, has_goal: bool) -> [String; 4] {
    let per_move = |sum: u64| match score.moves_made {
        0 => String::new(),
        moves => format!("{:.2}", sum as f64 / moves as f64),
    };
    [
        if has_goal { win_rate_interval(score) } else { String::new() },
        WinCurve::from_score(score)
            .limit_for(50)
            .map(|limit| format!("move {limit}"))
            .unwrap_or_default(),
        per_move(score.crushed),
        per_move(score.choices),
    ]
}

/// Returns the ends of the 95% confidence interval for a rate of success, as percentages.
pub fn percent_interval(successes: u64, trials: u64) -> [f64; 2] {
    wilson(successes, trials).map(|end| 100.0 * end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_reaches_nothing_or_all_only_if_the_score_does() {
        assert_eq!(score_interval(0, 10), "0% to 27.8%");
        assert_eq!(score_interval(10, 10), "72.2% to 100%");
        assert_eq!(score_interval(1, 10_000_000), "<0.1% to <0.1%");
        assert_eq!(score_interval(9_999_999, 10_000_000), "99.9% to 99.9%");
    }

    #[test]
    fn a_long_name_keeps_both_ends() {
        let name = format!("a{}z", "é".repeat(500));
        assert_eq!(group_name(&name), format!("a{0}...{0}z", "é".repeat(27)));
        assert_eq!(group_name(&"x".repeat(59)), "x".repeat(59));
    }
}
