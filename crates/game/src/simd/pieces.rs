//! The bit planes of a board with mechanics: [`StoredPieces`] in memory between moves, and
//! [`Pieces`] in vector registers during one.
//!
//! A bit plane stores one bit of every cell. Up to four planes store the colours. Two more store
//! the *kind* of each *loose* piece (one that can be swapped and that falls), so a fall moves only
//! two planes more than it does without mechanics:
//!
//! | kind | with a colour | without a colour |
//! | --- | --- | --- |
//! | 0 | plain candy | not loose |
//! | 1 | striped candy that hits its row | colour bomb |
//! | 2 | striped candy that hits its column | ingredient |
//! | 3 | wrapped candy | spark |
//!
//! A *spark* is what a wrapped candy leaves behind, to blast again in the next round. The
//! *obstacles* (locks, blockers and chocolate) never move, and have planes of their own.

use candymill_board::kernel::{Columns, load};
use candymill_board::{Plane, Quad};
use fearless_simd::prelude::*;

use crate::piece::{Cell, Piece, PieceGrid};
use crate::simd::bitboard::{Bitboard, Mask, SwapMasks, number_at, with_color};
use crate::simd::movegen::swaps_into_runs;
use crate::swap::SwapSet;

/// The bit planes of a board with mechanics, as they lie in memory. Walls and holes never change,
/// so they are kept with the level.
#[derive(Clone, Copy, Default)]
pub struct StoredPieces {
    pub colors: Quad,
    /// The two bits of each loose piece's kind.
    pub kinds: [Plane; 2],
    pub locked: Plane,
    /// The three bits of each blocker's number of layers.
    pub layers: [Plane; 3],
    pub chocolate: Plane,
}

impl StoredPieces {
    pub fn from_grid(grid: &PieceGrid) -> Self {
        let layers = |cell: Cell| if let Piece::Blocker(layers) = cell.piece { layers } else { 0 };
        Self {
            colors: planes(grid, |cell| cell.color as u8),
            kinds: planes(grid, |cell| kind(cell.piece)),
            locked: plane(grid, |cell| cell.piece == Piece::Locked),
            layers: planes(grid, layers),
            chocolate: plane(grid, |cell| cell.piece == Piece::Chocolate),
        }
    }

    /// Returns the board cell by cell. Its size, walls and holes are taken from `start`, the
    /// level's first board.
    pub fn to_grid(self, start: &PieceGrid) -> PieceGrid {
        let mut grid = start.clone();
        for (row, col) in start.coords() {
            if start[(row, col)].piece.is_open() {
                grid[(row, col)] = self.cell(col, start.rows - 1 - row);
            }
        }
        grid
    }

    fn cell(&self, col: usize, height: usize) -> Cell {
        let number = |planes: &[Plane]| number_at(planes, col, height);
        let color = number(&self.colors).into();
        let piece = match (number(&self.kinds), color) {
            (1, 0) => Piece::Bomb,
            (1, _) => Piece::RowStriped,
            (2, 0) => Piece::Ingredient,
            (2, _) => Piece::ColumnStriped,
            (3, 0) => Piece::Spark,
            (3, _) => Piece::Wrapped,
            _ if number(&[self.locked]) > 0 => Piece::Locked,
            _ if number(&[self.chocolate]) > 0 => Piece::Chocolate,
            _ if number(&self.layers) > 0 => Piece::Blocker(number(&self.layers)),
            _ => Piece::Plain,
        };
        Cell { piece, color }
    }
}

#[inline(always)]
pub fn kind(piece: Piece) -> u8 {
    match piece {
        Piece::RowStriped | Piece::Bomb => 1,
        Piece::ColumnStriped | Piece::Ingredient => 2,
        Piece::Wrapped | Piece::Spark => 3,
        _ => 0,
    }
}

pub fn plane(grid: &PieceGrid, is_set: impl Fn(Cell) -> bool) -> Plane {
    Plane::from_cells(&grid.cells, grid.cols, is_set)
}

/// Returns the bit planes of a number that each cell has, lowest bit first.
fn planes<const BITS: usize>(grid: &PieceGrid, number: impl Fn(Cell) -> u8) -> [Plane; BITS] {
    std::array::from_fn(|bit| plane(grid, |cell| (number(cell) >> bit) & 1 != 0))
}

/// The planes of [`StoredPieces`] in vector registers. `PLANES` is the number of colour planes:
/// three are enough for up to seven colours.
#[derive(Clone, Copy)]
pub struct Pieces<S: Simd, const PLANES: usize> {
    pub colors: [Bitboard<S>; PLANES],
    pub kinds: [Bitboard<S>; 2],
    pub locked: Bitboard<S>,
    pub layers: [Bitboard<S>; 3],
    pub chocolate: Bitboard<S>,
}

impl<S: Simd, const PLANES: usize> Pieces<S, PLANES> {
    #[inline(always)]
    pub fn load(simd: S, stored: &StoredPieces) -> Self {
        Self {
            colors: load(simd, &stored.colors),
            kinds: load(simd, &stored.kinds),
            locked: stored.locked.get(simd),
            layers: load(simd, &stored.layers),
            chocolate: stored.chocolate.get(simd),
        }
    }

    #[inline(always)]
    pub fn store(&self, stored: &mut StoredPieces) {
        store(&self.colors, &mut stored.colors);
        store(&self.kinds, &mut stored.kinds);
        stored.locked.set(self.locked);
        store(&self.layers, &mut stored.layers);
        stored.chocolate.set(self.chocolate);
    }

    #[inline(always)]
    pub fn quad(&self) -> Quad {
        let mut quad = Quad::default();
        store(&self.colors, &mut quad);
        quad
    }

    #[inline(always)]
    pub fn set_colors(&mut self, quad: &Quad) {
        self.colors = load(self.locked.token(), quad);
    }

    #[inline(always)]
    pub fn none(&self) -> Bitboard<S> {
        Bitboard::empty(self.locked.token())
    }

    #[inline(always)]
    pub fn colored(&self) -> Bitboard<S> {
        let mut colored = self.none();
        for plane in self.colors {
            colored |= plane;
        }
        colored
    }

    #[inline(always)]
    pub fn with_color(&self, color: usize) -> Bitboard<S> {
        with_color(&self.quad(), !self.none(), color)
    }

    /// Returns the cells that hold `piece`, which must be a loose piece other than a plain candy.
    #[inline(always)]
    pub fn cells_with(&self, piece: Piece) -> Bitboard<S> {
        let mut cells = if piece.has_color() { self.colored() } else { !self.colored() };
        for (bit, &plane) in self.kinds.iter().enumerate() {
            cells &= if (kind(piece) >> bit) & 1 != 0 { plane } else { !plane };
        }
        cells
    }

    #[inline(always)]
    pub fn plain(&self) -> Bitboard<S> {
        self.colored() & !(self.kinds[0] | self.kinds[1] | self.locked)
    }

    #[inline(always)]
    pub fn loose(&self) -> Bitboard<S> {
        (self.colored() & !self.locked) | self.kinds[0] | self.kinds[1]
    }

    /// Returns the cells that hold a special candy or a spark: every nonzero kind but ingredients.
    #[inline(always)]
    pub fn explosive(&self) -> Bitboard<S> {
        self.kinds[0] | (self.kinds[1] & self.colored())
    }

    #[inline(always)]
    pub fn blockers(&self) -> Bitboard<S> {
        self.layers[0] | self.layers[1] | self.layers[2]
    }

    #[inline(always)]
    pub fn blockers_with(&self, layers: u8) -> Bitboard<S> {
        let mut cells = !self.none();
        for (bit, &plane) in self.layers.iter().enumerate() {
            cells &= if (layers >> bit) & 1 != 0 { plane } else { !plane };
        }
        cells
    }

    #[inline(always)]
    pub fn obstacles(&self) -> Bitboard<S> {
        self.locked | self.blockers() | self.chocolate
    }

    /// Removes the colour and the kind from `cells`.
    #[inline(always)]
    pub fn clear(&mut self, cells: Bitboard<S>) {
        self.change_loose_planes(
            #[inline(always)]
            |plane| plane & !cells,
        );
    }

    /// Gives `cells` the kind of `piece`. They must have kind 0.
    #[inline(always)]
    pub fn set_kind(&mut self, cells: Bitboard<S>, piece: Piece) {
        for (bit, plane) in self.kinds.iter_mut().enumerate() {
            if (kind(piece) >> bit) & 1 != 0 {
                *plane |= cells;
            }
        }
    }

    #[inline(always)]
    pub fn exchange(&mut self, swap: SwapMasks<S>) {
        self.change_loose_planes(
            #[inline(always)]
            |plane| swap.apply(plane),
        );
    }

    /// Applies `change` to every plane that moves with a loose piece: the colours and the kinds.
    #[inline(always)]
    pub fn change_loose_planes(&mut self, change: impl Fn(Bitboard<S>) -> Bitboard<S>) {
        for plane in &mut self.colors {
            *plane = change(*plane);
        }
        for plane in &mut self.kinds {
            *plane = change(*plane);
        }
    }

    /// Returns the legal swaps. The board must have no run and no spark.
    #[inline(always)]
    pub fn legal_swaps(&self) -> SwapSet {
        let into_runs = swaps_into_runs(self.none(), &self.colors, self.colored(), self.loose());
        let vertical = into_runs[0] | self.combinations(0, 1);
        let horizontal = into_runs[1] | self.combinations(1, 0);
        SwapSet::new([Plane::from_vector(vertical), Plane::from_vector(horizontal)])
    }

    /// Returns the cells whose piece can be swapped without making a run, with the neighbour
    /// `right` columns to the right and `up` rows above: two specials, or a bomb and a plain candy.
    #[inline(always)]
    fn combinations(&self, right: i32, up: i32) -> Bitboard<S> {
        let specials = self.explosive();
        let bombs = self.cells_with(Piece::Bomb);
        let plain = self.plain();
        (specials & specials.at(right, up))
            | (bombs & plain.at(right, up))
            | (plain & bombs.at(right, up))
    }
}

#[inline(always)]
fn store<S: Simd>(planes: &[Bitboard<S>], stored: &mut [Plane]) {
    for (&plane, stored) in planes.iter().zip(stored) {
        stored.set(plane);
    }
}
