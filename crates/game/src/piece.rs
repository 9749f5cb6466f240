//! Pieces, and boards that store them cell by cell.
//!
//! A [`Cell`] is a [`Piece`] with its colour, and a [`PieceGrid`] is a board of cells. The scalar
//! rules play on this form. The SIMD rules have a packed form of their own, and convert it to this
//! one to show or save a board.

use std::ops::{Index, IndexMut};

use candymill_board::{Grid, HOLE};

/// A kind of piece. Its colour, if it has one, is stored beside it in a [`Cell`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    /// An ordinary candy or, without a colour, an empty cell.
    Plain,
    /// A striped candy, which blasts its row when it is hit.
    RowStriped,
    /// A striped candy, which blasts its column when it is hit.
    ColumnStriped,
    /// A wrapped candy, which blasts the 3x3 cells around it and leaves a spark.
    Wrapped,
    /// The remains of a wrapped candy, which blast again in the next round. No board has one
    /// between moves.
    Spark,
    /// A colour bomb, which hits every candy of one colour. It has no colour of its own.
    Bomb,
    /// A candy that counts in runs but cannot move until a hit frees it.
    Locked,
    /// A fixed obstacle with 1 to 7 layers, which loses one in each round that hits it or has a run
    /// beside it.
    Blocker(u8),
    /// A fixed obstacle that spreads after every move that removes none of it.
    Chocolate,
    /// A piece that cannot be crushed, and leaves the board when it rests on an exit.
    Ingredient,
    /// A cell that is never used, and that stops falling pieces.
    Wall,
    /// A cell that is never used, and that pieces fall through.
    Hole,
}

impl Piece {
    /// Every symbol that a level's `pieces` may contain.
    pub const SYMBOLS: &str = ".-|+*L1234567CI#x";

    /// Returns the piece that one of [`Self::SYMBOLS`] stands for, or `None` for any other
    /// character.
    pub fn from_symbol(symbol: char) -> Option<Self> {
        Some(match symbol {
            '.' => Self::Plain,
            '-' => Self::RowStriped,
            '|' => Self::ColumnStriped,
            '+' => Self::Wrapped,
            '*' => Self::Bomb,
            'L' => Self::Locked,
            '1'..='7' => Self::Blocker(symbol as u8 - b'0'),
            'C' => Self::Chocolate,
            'I' => Self::Ingredient,
            '#' => Self::Wall,
            'x' => Self::Hole,
            _ => return None,
        })
    }

    /// Returns the character that stands for this piece.
    pub fn symbol(self) -> char {
        match self {
            Self::Plain => '.',
            Self::RowStriped => '-',
            Self::ColumnStriped => '|',
            Self::Wrapped => '+',
            Self::Spark => 'o',
            Self::Bomb => '*',
            Self::Locked => 'L',
            Self::Blocker(layers) => char::from(b'0' + layers),
            Self::Chocolate => 'C',
            Self::Ingredient => 'I',
            Self::Wall => '#',
            Self::Hole => 'x',
        }
    }

    /// Whether pieces of this kind have a colour.
    #[inline]
    pub fn has_color(self) -> bool {
        matches!(self, Self::Plain | Self::Locked) || (self.is_special() && self != Self::Bomb)
    }

    /// Whether this piece's cell is *open*: not a wall or a hole, so that a candy could ever be
    /// there.
    pub(crate) fn is_open(self) -> bool {
        !matches!(self, Self::Wall | Self::Hole)
    }

    #[inline]
    pub(crate) fn is_special(self) -> bool {
        matches!(self, Self::RowStriped | Self::ColumnStriped | Self::Wrapped | Self::Bomb)
    }
}

/// The contents of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The kind of piece.
    pub piece: Piece,
    /// The colour, counted from 1, or 0 for none.
    pub color: u32,
}

impl Cell {
    /// A cell with nothing in it.
    pub const EMPTY: Self = Self::colorless(Piece::Plain);

    /// Returns a cell that holds `piece` and has no colour.
    pub const fn colorless(piece: Piece) -> Self {
        Self { piece, color: 0 }
    }

    /// Returns a cell that holds an ordinary candy.
    pub const fn plain(color: u32) -> Self {
        Self { piece: Piece::Plain, color }
    }

    /// Whether the cell holds an ordinary candy.
    pub fn is_plain(self) -> bool {
        self.piece == Piece::Plain && self.color > 0
    }

    /// Whether the cell holds a *loose* piece: one that can be swapped and that falls.
    pub(crate) fn is_loose(self) -> bool {
        self.is_plain()
            || self.piece.is_special()
            || matches!(self.piece, Piece::Spark | Piece::Ingredient)
    }
}

/// A cell's row and column, counted from 0 at the top left.
pub type Coord = (usize, usize);

/// A board of cells. Indexing it by a row and column that are off the board reads a hole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PieceGrid {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The cells in reading order, top row first.
    pub cells: Vec<Cell>,
}

impl PieceGrid {
    pub(crate) fn from_plain(grid: &Grid) -> Self {
        let cell = |&cell: &u32| match cell {
            HOLE => Cell::colorless(Piece::Hole),
            color => Cell::plain(color),
        };
        Self { rows: grid.rows, cols: grid.cols, cells: grid.cells.iter().map(cell).collect() }
    }

    /// Returns the coordinates of every cell, in reading order.
    pub(crate) fn coords(&self) -> impl Iterator<Item = Coord> + use<> {
        let cols = self.cols;
        (0..self.rows * cols).map(move |index| (index / cols, index % cols))
    }

    /// Returns the coordinates of the cells for which `wanted` holds, in reading order.
    pub fn find(&self, wanted: impl Fn(Cell) -> bool) -> Vec<Coord> {
        // This function is compiled once for each caller, and a plain loop compiles fastest.
        let mut found = Vec::new();
        for row in 0..self.rows {
            for col in 0..self.cols {
                if wanted(self[(row, col)]) {
                    found.push((row, col));
                }
            }
        }
        found
    }

    /// Exchanges the contents of two cells.
    pub fn exchange(&mut self, a: Coord, b: Coord) {
        (self[a], self[b]) = (self[b], self[a]);
    }

    /// Returns a string of symbols for each row, as in a level's `pieces`.
    pub fn symbols(&self) -> Vec<String> {
        let symbols = |row: &[Cell]| row.iter().map(|cell| cell.piece.symbol()).collect();
        self.cells.chunks(self.cols).map(symbols).collect()
    }
}

impl Index<Coord> for PieceGrid {
    type Output = Cell;

    fn index(&self, (row, col): Coord) -> &Cell {
        const OFF_BOARD: Cell = Cell::colorless(Piece::Hole);
        if row < self.rows && col < self.cols {
            &self.cells[row * self.cols + col]
        } else {
            &OFF_BOARD
        }
    }
}

impl IndexMut<Coord> for PieceGrid {
    fn index_mut(&mut self, (row, col): Coord) -> &mut Cell {
        debug_assert!(col < self.cols);
        &mut self.cells[row * self.cols + col]
    }
}

/// Returns the coordinates `down` rows below and `right` columns to the right, which may be off the
/// board. A negative coordinate wraps round to a huge one, which is off the board too.
pub fn offset((row, col): Coord, down: isize, right: isize) -> Coord {
    (row.wrapping_add_signed(down), col.wrapping_add_signed(right))
}

/// Returns the four coordinates that share a side with `coord`. Some may be off the board.
pub fn beside(coord: Coord) -> [Coord; 4] {
    [(-1, 0), (0, -1), (0, 1), (1, 0)].map(|(down, right)| offset(coord, down, right))
}
