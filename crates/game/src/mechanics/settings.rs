//! Checks a level's `mechanics`.

use crate::checks::within;
use crate::error::{Checked, LevelProblem};
use crate::piece::{Cell, Piece};
use crate::piece_grid::{PieceGrid, Place};
use crate::rules::Mechanics;
use candymill_base::text::printable;
use candymill_board::{Grid, HOLE};

/// Rows and columns, as they were given.
pub type GivenCells = Option<Vec<[i64; 2]>>;

#[derive(Clone, Debug, Default)]
pub struct MechanicsSettings {
    pub specials: bool,
    pub pieces: Option<Vec<String>>,
    pub spawners: GivenCells,
    pub ingredient_spawners: GivenCells,
    pub exits: GivenCells,
    pub max_ingredients: Option<i64>,
}

impl MechanicsSettings {
    /// Adds to `board` the holes that only the pieces have.
    pub fn check(&self, board: &mut Grid) -> Checked<Mechanics> {
        let pieces = match &self.pieces {
            Some(rows) => pieces(rows, board)?,
            None => vec![Piece::Plain; board.cells.len()],
        };
        let mut start = PieceGrid { rows: board.rows, cols: board.cols, cells: Vec::new() };
        for ((place, given), piece) in start.places().zip(&mut board.cells).zip(pieces) {
            let cell = cell(place, piece, *given)?;
            if cell.piece == Piece::Hole {
                *given = HOLE;
            }
            start.cells.push(cell);
        }

        let usual = Mechanics::new(start);
        let start = usual.start;
        let spawners = places("spawners", &self.spawners, &start)?.unwrap_or(usual.spawners);
        let ingredient_spawners = places("ingredient_spawners", &self.ingredient_spawners, &start)?;
        let max_ingredients = self.max_ingredients.unwrap_or(usual.max_ingredients.into());
        Ok(Mechanics {
            makes_specials: self.specials,
            ingredient_spawners: ingredient_spawners.unwrap_or_else(|| spawners.clone()),
            spawners,
            exits: places("exits", &self.exits, &start)?.unwrap_or(usual.exits),
            max_ingredients: within(max_ingredients, 0..=256, || "\"max_ingredients\"".into())?,
            start,
        })
    }
}

fn pieces(given: &[String], like: &Grid) -> Checked<Vec<Piece>> {
    let Grid { rows, cols, .. } = *like;
    let mut pieces = Vec::new();
    for (row, symbols) in given.iter().enumerate() {
        for (col, symbol) in symbols.chars().enumerate() {
            let found = || printable(&symbol.to_string());
            let unknown = || LevelProblem::UnknownPiece { row, col, found: found() };
            pieces.push(Piece::of_symbol(symbol).ok_or_else(unknown)?);
        }
        // Every symbol is one byte.
        if symbols.len() != given[0].len() {
            return Err(LevelProblem::RaggedPieces {
                row,
                found: symbols.len(),
                first: given[0].len(),
            });
        }
    }
    if given.len() != rows || given[0].len() != cols {
        return Err(LevelProblem::WrongSize { field: "pieces", rows, cols });
    }
    Ok(pieces)
}

/// Joins a piece and what `board` has for its cell.
fn cell((row, col): Place, piece: Piece, given: u32) -> Checked<Cell> {
    let symbol = piece.symbol();
    match (piece, given) {
        (Piece::Plain | Piece::Hole, HOLE) => Ok(Cell::colorless(Piece::Hole)),
        (_, HOLE) => Err(LevelProblem::PieceOnHole { row, col, symbol }),
        (_, 1..) if !piece.has_color() => Err(LevelProblem::ColorOnPiece { row, col, symbol }),
        (_, color) => Ok(Cell { piece, color }),
    }
}

/// The cells of a list, each once, if it was given.
fn places(
    field: &'static str,
    given: &GivenCells,
    start: &PieceGrid,
) -> Checked<Option<Vec<Place>>> {
    let Some(given) = given else { return Ok(None) };
    if given.is_empty() {
        return Err(LevelProblem::NoCells(field));
    }
    let mut places = Vec::new();
    for &[row, col] in given {
        let refuse = |which| Err(LevelProblem::WrongCell { field, row, col, which });
        if !(0..start.rows as i64).contains(&row) || !(0..start.cols as i64).contains(&col) {
            return refuse("off the board; rows and columns count from 0");
        }
        let place = (row as usize, col as usize);
        match start[place].piece {
            Piece::Hole => return refuse("a hole"),
            Piece::Wall => return refuse("a wall"),
            _ => places.push(place),
        }
    }
    places.sort_unstable();
    places.dedup();
    Ok(Some(places))
}
