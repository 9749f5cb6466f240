//! What makes a level valid, and the [`LevelError`] for each way in which one can fail.
//!
//! A [`RawLevel`] stores numbers as they were given, so that an error can quote them. Validation
//! checks their ranges, the sizes of the matrices and that the values agree with each other. It
//! stops at the first fault, or fills in the defaults and returns a [`LevelSpec`], which the rest
//! of the crate trusts. Faults that show only later, such as an endless cascade or a saved game
//! that does not fit its level, share the same error type.

use candymill_base::text::printable;
use candymill_board::{CellValues, Grid, HOLE, MAX_CANDY, scalar};

use crate::goal::{Goal, GoalCounts, MAX_COLORS, Objective, ObjectiveCounts};
use crate::level::keys::KeyError;
use crate::piece::{Cell, Coord, Piece, PieceGrid};

/// The most rows or columns that a level can have, so that each cell has a bit in a 256-bit vector.
pub const MAX_LEVEL_SIDE: usize = 16;

pub const MAX_MOVES: u32 = 10_000;

/// A level that is known to be valid.
#[derive(Clone, Debug)]
pub struct LevelSpec {
    /// The preset colours and the holes. All other cells are 0.
    pub board: Grid,
    /// The relative odds of each colour. Its length is the number of colours.
    pub weights: Vec<u32>,
    pub moves: u32,
    pub goal: Option<Goal>,
    /// `None` for a *plain* level, which has only candies and holes.
    pub mechanics: Option<Mechanics>,
}

impl LevelSpec {
    pub fn wanted_ingredients(&self) -> u32 {
        self.goal.as_ref().map_or(0, |goal| goal.counts.objectives[Objective::Ingredients])
    }

    /// Returns the first board, with colour 0 wherever a colour is to be dealt.
    pub fn start(&self) -> PieceGrid {
        match &self.mechanics {
            Some(mechanics) => mechanics.start.clone(),
            None => PieceGrid::from_plain(&self.board),
        }
    }

    pub fn goal_or_empty(&self) -> Goal {
        let nothing = || Goal { jelly: vec![0; self.board.cells.len()], ..Goal::default() };
        self.goal.clone().unwrap_or_else(nothing)
    }

    /// Returns each colour's exclusive upper bound among the random 16-bit numbers that choose new
    /// candies. A colour takes the numbers from the previous bound up to its own. A number at or
    /// past the last bound is drawn again, which keeps the odds exact.
    pub fn refill_bounds(&self) -> Vec<u16> {
        let scale = u32::from(u16::MAX) / self.weights.iter().sum::<u32>();
        let mut bound = 0;
        let next_bound = |weight: &u32| {
            bound += weight * scale;
            bound as u16
        };
        self.weights.iter().map(next_bound).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Mechanics {
    /// The first board, with colour 0 wherever a colour is to be dealt.
    pub start: PieceGrid,
    /// Whether long and crossing runs make special candies.
    pub makes_specials: bool,
    /// The cells at which candies enter.
    pub spawners: Vec<Coord>,
    pub ingredient_spawners: Vec<Coord>,
    /// The cells from which ingredients leave.
    pub exits: Vec<Coord>,
    /// No ingredient enters while this many are on the board.
    pub max_ingredients: u32,
}

impl Mechanics {
    /// Returns the mechanics of a level that specifies only its first board. Pieces enter at the
    /// highest open cell (not a hole or a wall) of each column, and ingredients leave from the
    /// lowest.
    pub fn new(start: PieceGrid) -> Self {
        let open_cells = |col| {
            let column = (0..start.rows).map(move |row| (row, col));
            column.filter(|&coord| start[coord].piece.is_open())
        };
        let spawners = Vec::from_iter((0..start.cols).filter_map(|col| open_cells(col).next()));
        Self {
            makes_specials: false,
            ingredient_spawners: spawners.clone(),
            spawners,
            exits: (0..start.cols).filter_map(|col| open_cells(col).next_back()).collect(),
            max_ingredients: 2,
            start,
        }
    }
}

/// A level as the parser or the builder received it, before any check of its values.
#[derive(Clone, Debug, Default)]
pub struct RawLevel {
    pub rows: i64,
    pub cols: i64,
    pub colors: i64,
    pub moves: i64,
    pub board: Option<Vec<Vec<i64>>>,
    pub weights: Option<Vec<i64>>,
    pub goal: Option<RawGoal>,
    pub mechanics: Option<RawMechanics>,
}

#[derive(Clone, Debug, Default)]
pub struct RawGoal {
    pub total: i64,
    pub collect: Vec<i64>,
    pub jelly: Option<Vec<Vec<i64>>>,
    pub objectives: [Option<i64>; Objective::ALL.len()],
}

#[derive(Clone, Debug, Default)]
pub struct RawMechanics {
    pub specials: bool,
    pub pieces: Option<Vec<String>>,
    pub spawners: RawCoords,
    pub ingredient_spawners: RawCoords,
    pub exits: RawCoords,
    pub max_ingredients: Option<i64>,
}

/// A list of `[row, col]` pairs before validation, or `None` if it was not given.
pub type RawCoords = Option<Vec<[i64; 2]>>;

impl RawLevel {
    pub fn validate(&self) -> LevelResult<LevelSpec> {
        let side = 1..=MAX_LEVEL_SIDE as i64;
        let rows = in_range(self.rows, side.clone(), || "\"rows\"".into())? as usize;
        let cols = in_range(self.cols, side, || "\"cols\"".into())? as usize;
        let colors = in_range(self.colors, 3..=MAX_COLORS as i64, || "\"colors\"".into())? as usize;
        let moves = in_range(self.moves, 1..=MAX_MOVES.into(), || "\"moves\"".into())?;

        let mut board = Grid::default();
        board.reset(rows, cols);
        if let Some(given) = &self.board {
            board.cells = check_matrix("board", given, &board, -1..=colors as i64)?;
            CellValues::FOR_LEVELS.to_cells(&mut board.cells);
        }
        let mechanics =
            self.mechanics.as_ref().map(|given| given.validate(&mut board)).transpose()?;
        // The preset colours must not form a run, so one round on a copy must crush nothing.
        let mut in_runs = Vec::new();
        scalar::step(&mut board.clone(), &mut in_runs);
        if let Some(&index) = in_runs.first() {
            let (row, col) = board.position(index as usize);
            return Err(LevelErrorKind::PresetRun { row, col });
        }
        let weights = match &self.weights {
            None => vec![1; colors],
            Some(given) if given.len() == colors => check_per_color("weights", given, 1..=1000)?,
            Some(_) => return Err(LevelErrorKind::WeightCount(colors)),
        };
        let goal =
            self.goal.as_ref().map(|given| given.validate(&board, colors, mechanics.as_ref()));
        Ok(LevelSpec { board, weights, moves, goal: goal.transpose()?, mechanics })
    }
}

impl RawGoal {
    fn validate(
        &self,
        board: &Grid,
        colors: usize,
        mechanics: Option<&Mechanics>,
    ) -> LevelResult<Goal> {
        let count = 0..=i64::from(MAX_CANDY);
        let total = in_range(self.total, count.clone(), || "\"total\"".into())?;
        if self.collect.len() > colors {
            return Err(LevelErrorKind::CollectCount(colors));
        }
        let mut collect = [0; MAX_COLORS];
        collect[..self.collect.len()].copy_from_slice(&check_per_color(
            "collect",
            &self.collect,
            count.clone(),
        )?);
        let jelly = match &self.jelly {
            Some(layers) => check_matrix("jelly", layers, board, 0..=3)?,
            None => vec![0; board.cells.len()],
        };
        for index in (0..jelly.len()).filter(|&index| jelly[index] > 0) {
            let (row, col) = board.position(index);
            if board.cells[index] == HOLE {
                return Err(LevelErrorKind::MisplacedJelly { what: "hole", row, col });
            }
            if mechanics.is_some_and(|mechanics| mechanics.start.cells[index].piece == Piece::Wall)
            {
                return Err(LevelErrorKind::MisplacedJelly { what: "wall", row, col });
            }
        }
        let mut objectives = ObjectiveCounts::default();
        for (objective, given) in Objective::ALL.into_iter().zip(self.objectives) {
            let Some(given) = given else { continue };
            if mechanics.is_none() {
                return Err(LevelErrorKind::NeedsMechanics(objective.name()));
            }
            objectives[objective] =
                in_range(given, count.clone(), || format!("\"{}\"", objective.name()))?;
        }
        let goal = Goal { counts: GoalCounts { total, collect, objectives }, jelly };
        if goal.is_empty() { Err(LevelErrorKind::EmptyGoal) } else { Ok(goal) }
    }
}

impl RawMechanics {
    /// Returns the valid mechanics, and adds to `board` the holes that only `pieces` has.
    fn validate(&self, board: &mut Grid) -> LevelResult<Mechanics> {
        let pieces = match &self.pieces {
            Some(rows) => read_pieces(rows, board)?,
            None => vec![Piece::Plain; board.cells.len()],
        };
        let mut start = PieceGrid { rows: board.rows, cols: board.cols, cells: Vec::new() };
        for ((coord, given), piece) in start.coords().zip(&mut board.cells).zip(pieces) {
            let cell = merge_cell(coord, piece, *given)?;
            if cell.piece == Piece::Hole {
                *given = HOLE;
            }
            start.cells.push(cell);
        }

        let default = Mechanics::new(start);
        let start = default.start;
        let spawners =
            check_coords("spawners", &self.spawners, &start)?.unwrap_or(default.spawners);
        let ingredient_spawners =
            check_coords("ingredient_spawners", &self.ingredient_spawners, &start)?;
        let max_ingredients = self.max_ingredients.unwrap_or(default.max_ingredients.into());
        Ok(Mechanics {
            makes_specials: self.specials,
            ingredient_spawners: ingredient_spawners.unwrap_or_else(|| spawners.clone()),
            spawners,
            exits: check_coords("exits", &self.exits, &start)?.unwrap_or(default.exits),
            max_ingredients: in_range(max_ingredients, 0..=256, || "\"max_ingredients\"".into())?,
            start,
        })
    }
}

/// Reads the symbols of `pieces`, which must have the same size as `board`.
fn read_pieces(given: &[String], board: &Grid) -> LevelResult<Vec<Piece>> {
    let Grid { rows, cols, .. } = *board;
    let mut pieces = Vec::new();
    for (row, symbols) in given.iter().enumerate() {
        for (col, symbol) in symbols.chars().enumerate() {
            let found = || printable(&symbol.to_string());
            let unknown = || LevelErrorKind::UnknownPiece { row, col, found: found() };
            pieces.push(Piece::from_symbol(symbol).ok_or_else(unknown)?);
        }
        // Every valid symbol is ASCII, so `len` counts cells.
        if symbols.len() != given[0].len() {
            return Err(LevelErrorKind::RaggedPieces {
                row,
                found: symbols.len(),
                first: given[0].len(),
            });
        }
    }
    if given.len() != rows || given[0].len() != cols {
        return Err(LevelErrorKind::WrongSize { key: "pieces", rows, cols });
    }
    Ok(pieces)
}

/// Combines a piece with the value that `board` has for its cell. Fails if they conflict.
fn merge_cell((row, col): Coord, piece: Piece, given: u32) -> LevelResult<Cell> {
    let symbol = piece.symbol();
    match (piece, given) {
        (Piece::Plain | Piece::Hole, HOLE) => Ok(Cell::colorless(Piece::Hole)),
        (_, HOLE) => Err(LevelErrorKind::PieceOnHole { row, col, symbol }),
        (_, 1..) if !piece.has_color() => Err(LevelErrorKind::ColorOnPiece { row, col, symbol }),
        (_, color) => Ok(Cell { piece, color }),
    }
}

/// Validates a list of cells, if it was given, and returns it sorted and without repeats. Every
/// cell must be on the board, and not a hole or a wall.
fn check_coords(
    key: &'static str,
    given: &RawCoords,
    start: &PieceGrid,
) -> LevelResult<Option<Vec<Coord>>> {
    let Some(given) = given else { return Ok(None) };
    if given.is_empty() {
        return Err(LevelErrorKind::NoCells(key));
    }
    let mut coords = Vec::new();
    for &[row, col] in given {
        let refuse = |which| Err(LevelErrorKind::WrongCell { key, row, col, which });
        if !(0..start.rows as i64).contains(&row) || !(0..start.cols as i64).contains(&col) {
            return refuse("off the board; rows and columns count from 0");
        }
        let coord = (row as usize, col as usize);
        match start[coord].piece {
            Piece::Hole => return refuse("a hole"),
            Piece::Wall => return refuse("a wall"),
            _ => coords.push(coord),
        }
    }
    coords.sort_unstable();
    coords.dedup();
    Ok(Some(coords))
}

type Allowed = std::ops::RangeInclusive<i64>;

/// Checks that a number is in the `allowed` range, and casts it to `u32`. The -1 of a hole wraps
/// round, as `CellValues::to_cells` expects. `what` names the number for the error.
fn in_range(found: i64, allowed: Allowed, what: impl FnOnce() -> String) -> LevelResult<u32> {
    if allowed.contains(&found) {
        return Ok(found as u32);
    }
    let (low, high) = allowed.into_inner();
    Err(LevelErrorKind::OutOfRange { what: what(), low, high, found })
}

fn check_per_color(key: &str, numbers: &[i64], allowed: Allowed) -> LevelResult<Vec<u32>> {
    let check = |(color, &number)| {
        in_range(number, allowed.clone(), || format!("\"{key}\" for colour {color}"))
    };
    (1..).zip(numbers).map(check).collect()
}

/// Checks that a matrix has the size of `board` and numbers in the `allowed` range, and returns
/// them in reading order.
fn check_matrix(
    key: &'static str,
    given: &[Vec<i64>],
    board: &Grid,
    allowed: Allowed,
) -> LevelResult<Vec<u32>> {
    let Grid { rows, cols, .. } = *board;
    if given.len() != rows || given.iter().any(|row| row.len() != cols) {
        return Err(LevelErrorKind::WrongSize { key, rows, cols });
    }
    let check = |(index, &number)| {
        let (row, col) = board.position(index);
        in_range(number, allowed.clone(), || format!("\"{key}\" at row {row}, column {col}"))
    };
    given.iter().flatten().enumerate().map(check).collect()
}

/// The reason that a level is invalid, that it turned out to be unplayable, or that a saved game
/// cannot be restored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct LevelError(pub(crate) LevelErrorKind);

impl LevelError {
    /// Returns the message. For an unknown key, the message also suggests `keep_flag`, the caller's
    /// option for accepting more keys (such as `--keep`).
    #[doc(hidden)]
    pub fn describe(&self, keep_flag: &str) -> String {
        match &self.0 {
            LevelErrorKind::Key(error) => error.describe(Some(keep_flag)),
            kind => kind.to_string(),
        }
    }
}

/// The result of this crate's internal functions. Public ones wrap the error in a [`LevelError`].
pub type LevelResult<T> = Result<T, LevelErrorKind>;

/// The cases of a [`LevelError`], which are no part of the public API, so that they can change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LevelErrorKind {
    #[error(r#"a level must be an object such as {{"rows":9,"cols":9,"colors":6,"moves":20}}, not `{0}`"#)]
    NotAnObject(String),
    #[error("{}", .0.describe(None))]
    Key(KeyError),
    #[error("the level has no \"{0}\"")]
    Missing(&'static str),
    #[error("{what} must be {wanted}, not `{found}`")]
    WrongType { what: String, wanted: &'static str, found: String },
    #[error("{what} must be from {low} to {high}, not {found}")]
    OutOfRange { what: String, low: i64, high: i64, found: i64 },
    #[error("\"{key}\" must be {rows}x{cols}, like the level")]
    WrongSize { key: &'static str, rows: usize, cols: usize },
    #[error("\"weights\" must have one number for each of the {0} colours")]
    WeightCount(usize),
    #[error("\"collect\" has more numbers than the {0} colours")]
    CollectCount(usize),
    #[error("\"goal\" asks for \"{0}\", which only a level with \"mechanics\" has")]
    NeedsMechanics(&'static str),
    #[error(
        "\"pieces\" has `{found}` at row {row}, column {col}; a piece is one of `{}`",
        Piece::SYMBOLS
    )]
    UnknownPiece { row: usize, col: usize, found: String },
    #[error("\"pieces\" is ragged: row {row} is {found} long, and row 0 is {first}")]
    RaggedPieces { row: usize, found: usize, first: usize },
    #[error("\"pieces\" has `{symbol}` at row {row}, column {col}, where \"board\" has a hole")]
    PieceOnHole { row: usize, col: usize, symbol: char },
    #[error("\"board\" gives a colour to the `{symbol}` at row {row}, column {col}; write 0 there")]
    ColorOnPiece { row: usize, col: usize, symbol: char },
    #[error("\"{0}\" lists no cell; leave it out for the default")]
    NoCells(&'static str),
    #[error("\"{key}\" has [{row},{col}], which is {which}")]
    WrongCell { key: &'static str, row: i64, col: i64, which: &'static str },
    #[error("\"goal\" asks for nothing; leave it out to play to the last move")]
    EmptyGoal,
    #[error("\"jelly\" lies on a {what} at row {row}, column {col}; write 0 there")]
    MisplacedJelly { what: &'static str, row: usize, col: usize },
    #[error("\"board\" already has a run, at row {row}, column {col}")]
    PresetRun { row: usize, col: usize },
    #[error(
        "1,000 deals in a row had a run or no legal swap; give the level more room, or other colours"
    )]
    CannotDeal,
    #[error("a move passed 10,000 rounds; add colours, or even out their weights")]
    EndlessMove,
    #[error("the saved game cannot be opened: {0}")]
    BadSave(String),
    #[error("there is no level {index} among {count}, counted from 0")]
    NoSuchLevel { index: usize, count: usize },
}

impl From<LevelErrorKind> for LevelError {
    fn from(kind: LevelErrorKind) -> Self {
        Self(kind)
    }
}
