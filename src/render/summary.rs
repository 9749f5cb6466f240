//! Statistics as headline figures, and as text for a terminal.

use indicatif::HumanCount;

use super::bins::Binning;
use super::scale::Scale;
use super::table;
use crate::stats::Stats;
use candymill_base::text::{percent, printable};

/// A name, a number, and what helps to read it.
pub type Figure = [String; 3];

pub fn counts(stats: &Stats) -> Vec<Figure> {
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

/// Nothing, if there are no boards.
pub fn rounds(stats: &Stats) -> Vec<Figure> {
    let Some(deepest) = stats.deepest.as_ref().filter(|_| stats.boards > 0) else {
        return Vec::new();
    };
    let figure = |name: &str, number: String| [name.into(), number, String::new()];
    let place = format!("{}:{}", printable(&deepest.file), deepest.line);
    vec![
        figure("mean rounds", format!("{:.2}", stats.rounds as f64 / stats.boards as f64)),
        figure("median rounds", percentile(stats, 50).to_string()),
        figure("99th percentile", percentile(stats, 99).to_string()),
        ["most rounds".into(), deepest.rounds.to_string(), place],
    ]
}

/// The fewest rounds that at least `share` percent of boards stay within.
fn percentile(stats: &Stats, share: u128) -> u64 {
    let mut boards = 0;
    for bin in &stats.by_rounds {
        boards += u128::from(bin.boards);
        if 100 * boards >= share * u128::from(stats.boards) {
            return bin.rounds;
        }
    }
    0
}

pub fn by_rounds(stats: &Stats) -> Vec<(u64, u64)> {
    stats.by_rounds.iter().map(|bin| (bin.rounds, bin.boards)).collect()
}

pub fn draw(stats: &Stats) -> String {
    const BAR_WIDTH: f64 = 40.0;
    let figures = table::plain(None, counts(stats).into_iter().chain(rounds(stats)), 1..2);
    if stats.by_rounds.is_empty() {
        return figures + "\n";
    }
    let by_rounds = by_rounds(stats);
    let binning = Binning::widening(&by_rounds, 24);
    let sums = binning.sums(&by_rounds);
    let scale = Scale::of(sums.iter().copied());
    let filled = sums.into_iter().enumerate().filter(|&(_, boards)| boards > 0);
    let rows = filled.map(|(bin, boards)| {
        let eighths = (8.0 * BAR_WIDTH * scale.length(boards)).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        [binning.label(bin), HumanCount(boards).to_string(), percent(boards, stats.boards), bar]
    });
    let header = ["rounds", "boards", "share", if scale.is_log { "log scale" } else { "" }];
    format!("{figures}\n\n{}\n", table::plain(Some(header), rows, 0..3))
}
