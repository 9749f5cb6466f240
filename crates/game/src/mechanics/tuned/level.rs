//! What the games of a level with mechanics share on planes, beyond what those of any level do.

use super::stored::{StoredPieces, plane};
use crate::goal::PartCounts;
use crate::piece::Piece;
use crate::piece_grid::{PieceGrid, Place};
use crate::rules::{Mechanics, Rules};
use candymill_board::gravity::Holes;
use candymill_board::{Cpu, Plane, vectorized_up_to_avx2};

pub struct PieceLevel {
    pub(super) start: StoredPieces,
    /// The cells that are no holes or walls.
    pub open: Plane,
    /// The holes that pieces can fall through, as a plane and as a way to fall.
    pub(super) shafts: Plane,
    pub(super) holes: Holes,
    pub(super) spawners: Plane,
    pub(super) ingredient_spawners: Plane,
    pub(super) exits: Plane,
    pub(super) parts: PartCounts,
}

impl PieceLevel {
    pub fn new(rules: &Rules, mechanics: &Mechanics) -> Self {
        let start = &mechanics.start;
        let plane_of = |places: &[Place]| Plane::of_places(places, start.rows);
        let shafts = plane_of(&shafts(start));
        Self {
            start: StoredPieces::of(start),
            open: plane(start, |cell| cell.piece.is_open()),
            shafts,
            holes: vectorized_up_to_avx2!(Cpu::best(), simd => Holes::new(simd, &shafts)),
            spawners: plane_of(&mechanics.spawners),
            ingredient_spawners: plane_of(&mechanics.ingredient_spawners),
            exits: plane_of(&mechanics.exits),
            parts: rules.needs().parts,
        }
    }
}

/// Holes at the ends of a column are as good as walls, which cost a fall nothing.
fn shafts(grid: &PieceGrid) -> Vec<Place> {
    let mut holes = grid.find(|cell| cell.piece == Piece::Hole);
    holes.retain(|&(row, col)| {
        let is_cell = |row| grid[(row, col)].piece != Piece::Hole;
        (0..row).any(is_cell) && (row..grid.rows).any(is_cell)
    });
    holes
}
