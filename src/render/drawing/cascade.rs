//! Builds the drawing of `candymill show`: a board's *cascade*, the rounds of crushing and falling
//! that make it stable, with a panel for each round.
//!
//! A long cascade or a large board does not fit a screen. Unless the user chooses otherwise, the
//! drawing has only the first and last rounds, and only the part of the board where something
//! happens. A note then says how to see the rest.

use std::ops::{Range, RangeInclusive};

use candymill_base::text::counted;
use candymill_board::{CellValues, Rounds, Solver};
use candymill_game::{
    Cell, MAX_LEVEL_SIDE, PieceGrid, Swap, crush, is_legal, is_legal_with_pieces,
};

use super::{Drawing, MAX_CELLS_ACROSS, Mark, Panel, Tile, Viewport};
use crate::grade::Reason;
use crate::pipeline::Verdict;

/// The number of rounds that are drawn from the start of a long cascade.
const FIRST_ROUNDS: usize = 8;
/// The number of rounds that are drawn from the end of a long cascade.
const LAST_ROUNDS: usize = 3;

/// What the user asked to see of a board. Rows and columns count from 0, and rounds from 1. Where a
/// range is `None`, the drawing chooses one.
pub struct DrawOptions {
    pub rounds: Option<RangeInclusive<usize>>,
    pub rows: Option<RangeInclusive<usize>>,
    pub cols: Option<RangeInclusive<usize>>,
    /// The most columns to draw if `cols` is `None`.
    pub max_cols: usize,
    pub values: CellValues,
    /// A swap to make before the first round.
    pub swap: Option<Swap>,
    /// An answer to draw after the stable board.
    pub answer: Option<Answer>,
}

impl DrawOptions {
    /// Returns the viewport for a board of this size. It lies around the cell `focus`, unless the
    /// user chose rows or columns. Fails if the chosen ones are not on the board.
    fn viewport(&self, size: (usize, usize), focus: (usize, usize)) -> Result<Viewport, String> {
        Ok(Viewport {
            rows: range_to_draw("row", size.0, &self.rows, focus.0, MAX_CELLS_ACROSS)?,
            cols: range_to_draw("column", size.1, &self.cols, focus.1, self.max_cols)?,
        })
    }
}

/// Returns the range to draw of `len` rows or columns: the one that was `asked` for, or else up to
/// `max` of them around `focus`. Fails if the range starts past the end.
fn range_to_draw(
    what: &str,
    len: usize,
    asked: &Option<RangeInclusive<usize>>,
    focus: usize,
    max: usize,
) -> Result<Range<usize>, String> {
    match asked {
        Some(asked) if *asked.start() >= len => {
            Err(format!("there is no {what} {}: the last is {}", asked.start(), len - 1))
        }
        Some(asked) => Ok(*asked.start()..*asked.end().min(&(len - 1)) + 1),
        None => {
            let start = focus.saturating_sub(max / 2).min(len.saturating_sub(max));
            Ok(start..len.min(start + max))
        }
    }
}

/// Draws a board before each round of its cascade, and after the last. Fails with a message if
/// the swap is illegal, if `options` asks for a round, row or column that is not there, or if the
/// drawing would be too large.
pub fn draw_cascade(
    mut board: Solver,
    settle_first: bool,
    options: &DrawOptions,
) -> Result<Drawing, String> {
    if settle_first {
        board.settle();
    }
    let size = board.size();
    let has_holes = board.holes() > 0;
    let before_swap = options.swap.map(|swap| make_swap(&mut board, swap)).transpose()?;
    // The board has been settled above if that was asked for, so `settle_first` is false from here.
    let mut stable = board.clone();
    let outcome = stable.stabilize(false);
    let total = outcome.rounds as usize;
    let (wanted, hidden) = rounds_to_draw(total, options.rounds.clone())?;
    let mut rounds = Rounds::new(&mut board, false);
    for _ in 1..*wanted.start() {
        rounds.step();
    }
    let first_wrong = options.answer.as_ref().and_then(|answer| answer.first_wrong_cell(&stable));
    // The viewport is centred on the swap or on the answer's first wrong cell. Without those it is
    // centred on the lowest crush, because the top of a large board soon empties.
    let focus = options
        .swap
        .map(Swap::first)
        .or(first_wrong)
        .or_else(|| lowest_crush(rounds.solver.clone()))
        .unwrap_or((size.0 - 1, 0));
    let viewport = options.viewport(size, focus)?;
    viewport.check_size(wanted.clone().count() - hidden.len() + 1)?;

    let mut panels = Vec::new();
    let mut marks = vec![Mark::Crushed];
    if let (Some(swap), Some(before)) = (options.swap, &before_swap) {
        let mut rows = viewport.crop(before);
        viewport.mark(&mut rows, [swap.first(), swap.second()], Mark::Swapped);
        panels.push(Panel::new("Swap".into(), rows));
        marks.push(Mark::Swapped);
    }
    for round in wanted.clone() {
        if hidden.contains(&round) {
            rounds.step();
            continue;
        }
        let mut rows = viewport.crop(rounds.solver);
        let title = format!("Round {round}: {} crushed", rounds.step());
        viewport.mark(&mut rows, rounds.removed(), Mark::Crushed);
        panels.push(Panel::new(title, rows));
    }
    let title = match *wanted.end() {
        last if last == total => "Stable".into(),
        last => format!("After round {last}"),
    };
    panels.push(Panel::new(title, viewport.crop(rounds.solver)));

    let mut notes = Vec::new();
    if let Some(answer) = &options.answer {
        if let Some(rows) = answer.crop(&stable, &viewport) {
            panels.push(Panel::new(answer.title(), rows));
        }
        if first_wrong.is_some() {
            marks.push(Mark::Wrong);
        }
        notes.push(answer.note());
    }
    if outcome.floating {
        notes.push(
            "Candies fall only after a crush; --settle-first drops the floating ones.".into(),
        );
    }
    if !hidden.is_empty() {
        let span = format!("{}-{}", hidden.start, hidden.end - 1);
        notes.push(format!("Rounds {span} are left out; --rounds {span} draws them."));
    }
    notes.extend(viewport.cropping_note(size));
    let rounds = counted(outcome.rounds, "round");
    let candies = counted(outcome.crushed, "candy");
    let headline = format!("{}x{}, {rounds}, {candies} crushed", size.0, size.1);
    Ok(Drawing {
        has_holes,
        ..Drawing::new(headline, panels, viewport, notes, options.values, marks)
    })
}

/// Makes a swap, and returns the board as it was before. Fails if the swap is illegal.
fn make_swap(board: &mut Solver, swap: Swap) -> Result<Solver, String> {
    if !is_legal(board.grid(), swap) {
        let [row, col, row2, col2] = swap.cells();
        return Err(format!(
            "the swap {row},{col},{row2},{col2} is not legal: it must exchange two different candies, \
             and put one in a run. `candymill swaps` lists those that are"
        ));
    }
    let before = board.clone();
    board.exchange(swap.first(), swap.second());
    Ok(before)
}

/// Returns the rounds to step through, and the range among them to hide, which is `0..0` for none.
/// Fails if the first round that was `asked` for does not exist.
fn rounds_to_draw(
    total: usize,
    asked: Option<RangeInclusive<usize>>,
) -> Result<(RangeInclusive<usize>, Range<usize>), String> {
    match asked {
        Some(rounds) if *rounds.start() == 0 || *rounds.start() > total => Err(format!(
            "there is no round {}: this board takes {}, counted from 1",
            rounds.start(),
            counted(total as u64, "round")
        )),
        Some(rounds) => Ok((*rounds.start()..=total.min(*rounds.end()), 0..0)),
        // The note would save nothing if it stood for a single round, hence the `+ 1`.
        None if total > FIRST_ROUNDS + LAST_ROUNDS + 1 => {
            Ok((1..=total, FIRST_ROUNDS + 1..total + 1 - LAST_ROUNDS))
        }
        None => Ok((1..=total, 0..0)),
    }
}

/// Returns the last cell, in reading order, that the next round removes.
fn lowest_crush(mut board: Solver) -> Option<(usize, usize)> {
    let mut rounds = Rounds::new(&mut board, false);
    rounds.step();
    rounds.removed().next_back()
}

/// Draws the first round of a board with pieces, such as striped candies and blockers.
///
/// What falls next depends on where the level lets new candies enter and on what they are, and a
/// record says neither. So the drawing ends before the first fall. Fails with a message if the swap
/// cannot be made, or if `options` asks for a row or column that is not there.
pub fn draw_first_round(mut grid: PieceGrid, options: &DrawOptions) -> Result<Drawing, String> {
    let PieceGrid { rows, cols, .. } = grid;
    let focus = options.swap.map_or((0, 0), Swap::first);
    let viewport = options.viewport((rows, cols), focus)?;
    viewport.check_size(1)?;
    let panel =
        |title: &str, grid: &PieceGrid| Panel::new(title.into(), viewport.crop_pieces(grid));
    let unplayable = why_unplayable(&grid);

    let mut headline = format!("{rows}x{cols}, with pieces");
    let mut panels = Vec::new();
    let mut marks = Vec::new();
    let mut notes = Vec::new();
    if let Some(swap) = options.swap {
        if let Some(reason) = unplayable {
            return Err(format!("the swap cannot be drawn: {reason}"));
        }
        check_piece_swap(&grid, swap)?;
        let mut before = panel("Swap", &grid);
        viewport.mark(&mut before.rows, [swap.first(), swap.second()], Mark::Swapped);
        panels.push(before);
        marks.push(Mark::Swapped);
        grid.exchange(swap.first(), swap.second());
    }
    let mut board = panel("Board", &grid);
    let makes_specials = true;
    let round = unplayable.is_none().then(|| crush(&mut grid, makes_specials, options.swap));
    if let Some(round) = round.filter(|round| !round.changed.is_empty()) {
        board.title = "Round 1".into();
        viewport.mark(&mut board.rows, round.changed, Mark::Hit);
        panels.extend([board, panel("Before the fall", &grid)]);
        marks.push(Mark::Hit);
        headline += &format!(", {} crushed", counted(round.crushed.len() as u64, "candy"));
        notes.push("Drawn as in a level with specials. What falls depends on the level.".into());
    } else {
        panels.push(board);
    }
    notes.extend(unplayable.map(|reason| format!("No round is drawn: {reason}.")));
    notes.extend(viewport.cropping_note((rows, cols)));
    Ok(Drawing::new(headline, panels, viewport, notes, options.values, marks))
}

/// Returns the reason why no game could have this board, if there is one.
fn why_unplayable(grid: &PieceGrid) -> Option<String> {
    if grid.rows.max(grid.cols) > MAX_LEVEL_SIDE {
        return Some(format!("pieces are played on sides up to {MAX_LEVEL_SIDE}"));
    }
    let lacks_color = |cell: Cell| cell.piece.has_color() && cell.color == 0 && cell != Cell::EMPTY;
    let &(row, col) = grid.find(lacks_color).first()?;
    Some(format!("the candy at row {row}, column {col} has no colour"))
}

fn check_piece_swap(grid: &PieceGrid, swap: Swap) -> Result<(), String> {
    if is_legal_with_pieces(grid, swap) {
        return Ok(());
    }
    let [row, col, row2, col2] = swap.cells();
    Err(format!(
        "the swap {row},{col},{row2},{col2} is not legal: it must exchange two loose pieces, and \
         combine them or put one in a run"
    ))
}

/// A graded answer, to be drawn beside the stable board.
pub struct Answer {
    /// The board that the answer gives, or `None` if it is missing or unreadable.
    pub board: Option<Solver>,
    pub verdict: Verdict,
}

impl Answer {
    /// Returns the first cell of `stable`, in reading order, at which the answer has another value.
    fn first_wrong_cell(&self, stable: &Solver) -> Option<(usize, usize)> {
        let (rows, cols) = stable.size();
        let mut cells = (0..rows).flat_map(move |row| (0..cols).map(move |col| (row, col)));
        cells.find(|&(row, col)| self.is_wrong_at(stable, row, col))
    }

    fn is_wrong_at(&self, stable: &Solver, row: usize, col: usize) -> bool {
        let given = self.board.as_ref().and_then(|board| board.get(row, col));
        given.is_some() && given != stable.get(row, col)
    }

    /// Returns the answer's tiles within the viewport, with the wrong ones marked, or `None` if the
    /// answer has no board.
    fn crop(&self, stable: &Solver, viewport: &Viewport) -> Option<Vec<Vec<Tile>>> {
        let mut drawn = viewport.crop(self.board.as_ref()?);
        let cells =
            viewport.rows.clone().flat_map(|row| viewport.cols.clone().map(move |col| (row, col)));
        let wrong = cells.filter(|&(row, col)| self.is_wrong_at(stable, row, col));
        viewport.mark(&mut drawn, wrong, Mark::Wrong);
        Some(drawn)
    }

    fn title(&self) -> String {
        format!("Answer: {}", self.verdict.label())
    }

    /// Returns a sentence that says whether the answer is right, and if not, why.
    fn note(&self) -> String {
        let Verdict { reason, detail, mistake } = &self.verdict;
        match (reason, mistake) {
            (Reason::Ok, _) => "The answer is right.".into(),
            (_, Some(mistake)) => format!("The answer {} ({detail}).", mistake.description()),
            (Reason::Shape, _) => {
                format!("The answer is {detail}; only what lies on the board is drawn.")
            }
            _ => format!("The answer is {}: {detail}.", reason.name()),
        }
    }
}
