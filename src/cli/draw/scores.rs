//! The scores of `check`, for its summary and for `stats`.

use std::cmp::Reverse;

use indicatif::HumanCount;

use super::bins::Binning;
use super::table;
use crate::stats::{Graded, MistakeBin};
use crate::text::{counted, excerpt, percent};

/// Mistakes that are listed. A file from elsewhere could name any number.
const MOST_MISTAKES: usize = 24;

pub fn headline(graded: &Graded) -> String {
    let correct = HumanCount(graded.correct);
    let answers = counted(graded.boards, "answer");
    format!("{correct} of {answers} correct ({})", percent(graded.correct, graded.boards))
}

/// The commonest first, each with a name that is safe to print.
pub fn mistakes(graded: &Graded) -> Vec<(String, u64)> {
    let named =
        |MistakeBin { mistake, boards }: &MistakeBin| (excerpt(mistake.as_bytes()), *boards);
    let mut mistakes: Vec<_> = graded.by_mistake.iter().map(named).collect();
    mistakes.sort_by_key(|&(_, boards)| Reverse(boards));
    mistakes.truncate(MOST_MISTAKES);
    mistakes
}

/// Right answers and all answers, in bins of rounds.
pub fn by_depth(graded: &Graded, most_bins: u64) -> (Binning, Vec<(u64, u64)>) {
    let binning = Binning::covering(graded.by_rounds.iter().map(|bin| bin.rounds), most_bins);
    let mut bins = vec![(0, 0); binning.count];
    for bin in &graded.by_rounds {
        let (correct, answers) = &mut bins[binning.index(bin.rounds)];
        *correct += bin.correct;
        *answers += bin.boards;
    }
    (binning, bins)
}

pub fn depth_table(graded: &Graded) -> String {
    let (binning, bins) = by_depth(graded, 24);
    let filled = bins.into_iter().enumerate().filter(|&(_, (_, answers))| answers > 0);
    let rows = filled.map(|(bin, (correct, answers))| {
        let score = percent(correct, answers);
        [
            binning.label(bin),
            HumanCount(correct).to_string(),
            HumanCount(answers).to_string(),
            score,
        ]
    });
    table::plain(Some(["rounds", "correct", "answers", "score"]), rows, 0..4)
}

/// All of it, as text for a terminal.
pub fn draw(graded: &Graded) -> String {
    let mut text = format!("\n  {}\n\n{}\n", headline(graded), depth_table(graded));
    if !graded.by_mistake.is_empty() {
        let row = |(name, answers)| {
            [name, HumanCount(answers).to_string(), percent(answers, graded.boards)]
        };
        let rows = mistakes(graded).into_iter().map(row);
        text += &format!("\n{}\n", table::plain(Some(["mistake", "answers", "share"]), rows, 1..3));
    }
    text
}
