//! Chooses what to draw of a board with pieces.
//!
//! How such a board settles depends on its level's spawners and on new candies, which a record does
//! not have. So the drawing ends before the first fall.

use super::cascade::{Cascade, Panel, View};
use super::window::{MOST_CELLS_ACROSS, Mark, Window, span};
use candymill_base::text::counted;
use candymill_game::{Cell, MAX_LEVEL_SIDE, PieceGrid, Swap, crush, is_legal_with_pieces};

/// Fails if `view` asks for what is not there.
pub fn of_pieces(mut grid: PieceGrid, view: &View) -> Result<Cascade, String> {
    let PieceGrid { rows, cols, .. } = grid;
    let focus = view.swap.map_or((0, 0), Swap::first);
    let window = Window {
        rows: span("row", rows, &view.rows, focus.0, MOST_CELLS_ACROSS)?,
        cols: span("column", cols, &view.cols, focus.1, view.most_cols)?,
    };
    window.refuse_too_many(1)?;
    let panel =
        |title: &str, grid: &PieceGrid| Panel::new(title.into(), window.cut_out_pieces(grid));
    let unplayable = why_unplayable(&grid);

    let mut headline = format!("{rows}x{cols}, with pieces");
    let mut panels = Vec::new();
    let mut marks = Vec::new();
    let mut notes = Vec::new();
    if let Some(swap) = view.swap {
        if let Some(reason) = unplayable {
            return Err(format!("the swap cannot be drawn: {reason}"));
        }
        refuse_illegal(&grid, swap)?;
        let mut before = panel("Swap", &grid);
        window.mark(&mut before.rows, [swap.first(), swap.second()], Mark::Swapped);
        panels.push(before);
        marks.push(Mark::Swapped);
        grid.exchange(swap.first(), swap.second());
    }
    let mut board = panel("Board", &grid);
    let round = unplayable.is_none().then(|| crush(&mut grid, true, view.swap));
    if let Some(round) = round.filter(|round| !round.changed.is_empty()) {
        board.title = "Round 1".into();
        window.mark(&mut board.rows, round.changed, Mark::Hit);
        panels.extend([board, panel("Before the fall", &grid)]);
        marks.push(Mark::Hit);
        headline += &format!(", {} crushed", counted(round.crushed.len() as u64, "candy"));
        notes.push("Drawn as in a level with specials. What falls depends on the level.".into());
    } else {
        panels.push(board);
    }
    notes.extend(unplayable.map(|reason| format!("No round is drawn: {reason}.")));
    notes.extend(window.note((rows, cols)));
    Ok(Cascade::of_panels(headline, panels, window, notes, view.values, marks))
}

/// Why no game could have this board.
fn why_unplayable(grid: &PieceGrid) -> Option<String> {
    if grid.rows.max(grid.cols) > MAX_LEVEL_SIDE {
        return Some(format!("pieces are played on sides up to {MAX_LEVEL_SIDE}"));
    }
    let lacks_color = |cell: Cell| cell.piece.has_color() && cell.color == 0 && cell != Cell::EMPTY;
    let &(row, col) = grid.find(lacks_color).first()?;
    Some(format!("the candy at row {row}, column {col} has no colour"))
}

fn refuse_illegal(grid: &PieceGrid, swap: Swap) -> Result<(), String> {
    if is_legal_with_pieces(grid, swap) {
        return Ok(());
    }
    let [row, col, row2, col2] = swap.cells();
    Err(format!(
        "the swap {row},{col},{row2},{col2} is not legal: it must exchange two loose pieces, and \
         combine them or put one in a run"
    ))
}
