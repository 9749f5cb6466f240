//! An answer, to be drawn beside the stable board.

use super::window::{Cell, Mark, Window};
use crate::grade::Reason;
use crate::pipeline::Verdict;
use candymill_board::Solver;

pub struct Answer {
    /// `None` if it is missing or unreadable.
    pub board: Option<Solver>,
    pub verdict: Verdict,
}

impl Answer {
    /// The first cell of `stable`, in reading order, at which the answer has something else.
    pub fn first_wrong_cell(&self, stable: &Solver) -> Option<(usize, usize)> {
        let (rows, cols) = stable.size();
        let mut cells = (0..rows).flat_map(move |row| (0..cols).map(move |col| (row, col)));
        cells.find(|&(row, col)| self.is_wrong_at(stable, row, col))
    }

    fn is_wrong_at(&self, stable: &Solver, row: usize, col: usize) -> bool {
        let given = self.board.as_ref().and_then(|board| board.get(row, col));
        given.is_some() && given != stable.get(row, col)
    }

    /// Its cells within the window, with the wrong ones marked.
    pub fn cut_out(&self, stable: &Solver, window: &Window) -> Option<Vec<Vec<Cell>>> {
        let mut drawn = window.cut_out(self.board.as_ref()?);
        let cells =
            window.rows.clone().flat_map(|row| window.cols.clone().map(move |col| (row, col)));
        let wrong = cells.filter(|&(row, col)| self.is_wrong_at(stable, row, col));
        window.mark(&mut drawn, wrong, Mark::Wrong);
        Some(drawn)
    }

    pub fn title(&self) -> String {
        format!("Answer: {}", self.verdict.label())
    }

    pub fn note(&self) -> String {
        let Verdict { reason, detail, mistake } = &self.verdict;
        match (reason, mistake) {
            (Reason::Ok, _) => "The answer is right.".into(),
            (_, Some(mistake)) => format!("The answer {} ({detail}).", mistake.meaning()),
            (Reason::Shape, _) => {
                format!("The answer is {detail}; only what lies on the board is drawn.")
            }
            _ => format!("The answer is {}: {detail}.", reason.name()),
        }
    }
}
