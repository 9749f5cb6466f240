//! Tells whether the text after the last matrix still looks like a board, or like the start of one.
//!
//! This is what keeps a draft from scoring when the final answer is in a style that cannot be read.

use super::evidence::{Evidence, NARROWEST_ROW, Witness};
use super::lines::{Lead, Line, Row, Tail, lines};
use super::matrix::Matrix;
use super::question::Question;
use super::token::Token;
use super::tokens::Tokens;

/// Fewer rows of a width that is not the board's may be chance.
const FEWEST_ALIKE: usize = 3;

pub fn follows(matrix: &Matrix, after: Tokens<'_>, question: &Question) -> bool {
    let witness = Witness::new(matrix, question);
    let mut run = Evidence::default();
    let mut ending = Ending::Finished;
    let mut is_in_latex_matrix = false;
    for line in lines(after, question) {
        if matches!(line.ender, Token::Begin | Token::Fence) {
            is_in_latex_matrix = line.ender == Token::Begin;
        }
        if line.is_filler {
            continue;
        }
        let row = line.row.filter(|row| row.lead != Lead::Column);
        let seen = row.map(|row| witness.weigh(&line, &row)).unwrap_or_default();
        let is_cut_short = seen.ends_short && (opens_at_top(&run) || opens_at_top(&seen));
        ending = if is_cut_short {
            Ending::InRedraft
        } else {
            ending.after(&line, row, &seen, question)
        };
        run = extended(run, &line, seen);
        let is_only_row = question.rows == 1 && seen.new > 0 && row.is_some_and(stands_alone);
        if is_only_row || (seen.new > 0 && seen.rows() > 1) || is_board(&run, question) {
            return true;
        }
    }
    is_in_latex_matrix || ending != Ending::Finished
}

fn opens_at_top(seen: &Evidence) -> bool {
    seen.starts_at_top && seen.rows() > 0
}

fn stands_alone(row: Row<'_>) -> bool {
    matches!(row.lead, Lead::Bare | Lead::Numbered)
        || (row.lead, row.tail) == (Lead::Label, Tail::Bare)
}

/// Rows add up over lines running, and numbers over lines without a word.
fn extended(run: Evidence, line: &Line<'_>, seen: Evidence) -> Evidence {
    let mut longer = seen;
    if seen.rows() > 0 && run.rows() > 0 {
        longer.quoted += run.quoted;
        longer.new += run.new;
        longer.starts_at_top = run.starts_at_top;
        longer.has_moved_row |= run.has_moved_row;
    }
    longer.numbers = if line.words == 0 { run.numbers + seen.numbers } else { 0 };
    longer.alike = run.alike.then(seen.alike);
    longer
}

fn is_board(run: &Evidence, question: &Question) -> bool {
    let Question { rows, cols, .. } = *question;
    let is_changed_copy = run.new > 0 && (run.starts_at_top || run.rows() >= rows);
    let is_reordered_copy = run.has_moved_row || run.rows() > rows.max(2);
    let has_rows = run.rows() > 1 && (run.new > 1 || is_changed_copy || is_reordered_copy);
    let has_rows_of_any_width = run.alike.has_new && run.alike.count >= rows.max(FEWEST_ALIKE);
    let has_bare_cells =
        run.numbers >= (rows * cols).clamp(NARROWEST_ROW, 2 * cols.max(NARROWEST_ROW));
    has_rows || has_rows_of_any_width || has_bare_cells
}

/// What it would mean if the text ended here.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Finished,
    InNumbers,
    /// The matrix is being written again from its top.
    InRedraft,
    /// The same, in what may be the next row's label.
    InRedraftsLabel,
}

impl Ending {
    fn after(
        self,
        line: &Line<'_>,
        row: Option<Row<'_>>,
        seen: &Evidence,
        question: &Question,
    ) -> Self {
        let is_in_redraft = self == Self::InRedraft;
        let may_be_label = line.words == 1
            && !line.ends_in_stop
            && row.is_none_or(|row| row.series.len == 1 && row.lead != Lead::Label);
        if is_in_redraft && may_be_label {
            return Self::InRedraftsLabel;
        }
        let Some(Row { series, lead, tail, is_cut_off, .. }) = row else { return Self::Finished };
        // A stop may as well end a list's number, or be a decimal point.
        let is_sentence =
            line.ends_in_stop && series.len >= question.cols && !series.first.has_point();
        let is_lone_number = series.len == 1 && matches!(lead, Lead::Label | Lead::Prose);
        let is_open_row = tail == Tail::Bare && !is_sentence && !is_lone_number;
        let starts_redraft = seen.starts_at_top && (lead != Lead::Prose || seen.rows() > 1);
        if is_open_row && (is_in_redraft || starts_redraft) {
            Self::InRedraft
        } else if is_cut_off || (line.words == 0 && (seen.numbers > 1 || seen.quoted > 0)) {
            Self::InNumbers
        } else {
            Self::Finished
        }
    }
}
