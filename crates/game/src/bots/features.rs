//! The features of a board from which the lookahead bot estimates the work that is left.
//!
//! The features describe what the goal needs, what is on the board, and what the next move could
//! do, judging by the runs that all legal swaps would make. There are two implementations, which
//! must agree exactly: one on bitboards, and a scalar reference.

use std::collections::BTreeSet;

use candymill_board::Plane;
use candymill_board::kernel::Columns;
use fearless_simd::prelude::*;

use crate::bots::lookahead::EvalTables;
use crate::goal::{Goal, GoalCounts, GoalProgress, MAX_COLORS, Objective, ObjectiveCounts};
use crate::piece::{self, Coord, Piece, PieceGrid};
use crate::position::Rules;
use crate::scalar::blasts::runs;
use crate::scalar::{ScalarBoard, ScalarRules, is_legal_with_pieces};
use crate::simd::bitboard::{Bitboard, Mask, around, beside, count, whole_columns, whole_rows};
use crate::simd::mechanics::{MechanicsBoard, MechanicsRules};
use crate::simd::movegen::{Landing, landings};
use crate::simd::pieces::{Pieces, StoredPieces};
use crate::simd::plain::{PlainBoard, PlainRules};
use crate::simd::with_planes;
use crate::swap::Swap;

/// The features of a board between two moves.
///
/// A cell is *in reach* if some legal swap puts it in a run, or in the blast of a striped or
/// wrapped candy of that run. A *weighted* sum multiplies each cell by its
/// [difficulty](EvalTables::difficulty).
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// What the goal still needs, apart from jelly.
    pub needed: GoalCounts,
    /// For each colour that is needed, how many of its candies a swap could complete a run with.
    pub collect_in_reach: [u32; MAX_COLORS],
    /// The weighted sum of the layers of jelly, and of the obstacles that cover them.
    pub jelly: u32,
    /// The weighted sum of the cells from which the next move could take a layer of jelly or of its
    /// cover.
    pub jelly_in_reach: u32,
    /// The pieces on the board. Blockers count by their layers.
    pub stock: ObjectiveCounts,
    /// The blockers, locks and chocolate that the next move could hit and, for ingredients, the
    /// cells below them that it could put in a run.
    pub in_reach: ObjectiveCounts,
    /// A 1 for each kind of special that some swap would make, if the level makes specials.
    pub makeable: ObjectiveCounts,
    /// The sum of the distances of all ingredients from an exit.
    pub ingredient_distance: u32,
}

pub trait Evaluate: Rules {
    fn features(&self, board: &Self::Board, tables: &EvalTables) -> Features;
}

impl Evaluate for PlainRules<'_> {
    #[inline(never)]
    fn features(&self, board: &PlainBoard, tables: &EvalTables) -> Features {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            let candies = StoredPieces { colors: board.quad, ..StoredPieces::default() };
            simd_features(&Pieces::<_, PLANES>::load(simd, &candies), &board.progress, tables)
        })
    }
}

impl Evaluate for MechanicsRules<'_> {
    #[inline(never)]
    fn features(&self, board: &MechanicsBoard, tables: &EvalTables) -> Features {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            simd_features(&Pieces::<_, PLANES>::load(simd, &board.pieces), &board.progress, tables)
        })
    }
}

impl Evaluate for ScalarRules<'_> {
    fn features(&self, board: &ScalarBoard, tables: &EvalTables) -> Features {
        scalar_features(&board.grid, &board.goal, tables)
    }
}

#[inline(always)]
fn simd_features<S: Simd, const PLANES: usize>(
    pieces: &Pieces<S, PLANES>,
    progress: &GoalProgress,
    tables: &EvalTables,
) -> Features {
    let mut features = Features { needed: progress.counts, ..Features::default() };
    let potential = PotentialRuns::find(pieces);
    let in_runs = potential.landings | potential.partners;
    let mut in_reach = in_runs;
    for color in progress.colors() {
        features.collect_in_reach[color - 1] = count(potential.partners & pieces.with_color(color));
    }

    if pieces.explosive().any() {
        in_reach |= whole_rows(potential.partners & pieces.cells_with(Piece::RowStriped))
            | whole_columns(potential.partners & pieces.cells_with(Piece::ColumnStriped))
            | around(potential.partners & pieces.cells_with(Piece::Wrapped));
        features.stock[Objective::Striped] =
            count(pieces.cells_with(Piece::RowStriped) | pieces.cells_with(Piece::ColumnStriped));
        features.stock[Objective::Wrapped] = count(pieces.cells_with(Piece::Wrapped));
        features.stock[Objective::Bombs] = count(pieces.cells_with(Piece::Bomb));
    }
    if tables.makes_specials {
        features.makeable[Objective::Striped] = potential.fours.any().into();
        features.makeable[Objective::Wrapped] = potential.crossings.any().into();
        features.makeable[Objective::Bombs] = potential.fives.any().into();
    }

    let crumbling = beside(in_runs) & (pieces.blockers() | pieces.chocolate);
    let taken = in_reach | crumbling;
    let [ones, twos, fours] = pieces.layers;
    if pieces.obstacles().any() {
        features.stock[Objective::Blockers] = count(ones) + 2 * count(twos) + 4 * count(fours);
        features.stock[Objective::Locks] = count(pieces.locked);
        features.stock[Objective::Chocolate] = count(pieces.chocolate);
        features.in_reach[Objective::Blockers] = count(taken & pieces.blockers());
        features.in_reach[Objective::Locks] = count(taken & pieces.locked);
        features.in_reach[Objective::Chocolate] = count(taken & pieces.chocolate);
    }
    if progress.has_jelly() {
        let simd = taken.token();
        let jelly = progress.with_jelly(!pieces.none());
        // Layers are binary numbers, so the planes of their bits count 1, 2 and 4 times.
        features.jelly = weigh(progress.jelly[0].get(simd), tables)
            + 2 * weigh(progress.jelly[1].get(simd), tables)
            + weigh(jelly & (ones | pieces.locked | pieces.chocolate), tables)
            + 2 * weigh(jelly & twos, tables)
            + 4 * weigh(jelly & fours, tables);
        features.jelly_in_reach = weigh(jelly & taken, tables);
    }

    let ingredients = pieces.cells_with(Piece::Ingredient);
    if ingredients.any() {
        // Flood down from the ingredients, doubling the distance, to find every cell below one.
        let mut under = ingredients >> 1;
        for distance in [1, 2, 4, 8] {
            under |= under >> distance;
        }
        features.stock[Objective::Ingredients] = count(ingredients);
        features.in_reach[Objective::Ingredients] = count(under & in_runs);
        Plane::from_vector(ingredients).for_each_cell(|col, height| {
            features.ingredient_distance +=
                tables.exit_distances[(tables.rows - 1 - height) * tables.cols + col];
        });
    }
    features
}

#[inline(always)]
fn weigh<S: Simd>(cells: Bitboard<S>, tables: &EvalTables) -> u32 {
    let mut sum = 0;
    if cells.any() {
        for (bit, plane) in tables.difficulty_planes.iter().enumerate() {
            sum += count(cells & plane.get::<S, Bitboard<S>>(cells.token())) << bit;
        }
    }
    sum
}

/// The runs that all legal swaps would make, taken together.
struct PotentialRuns<S: Simd> {
    /// The cells at which a swapped candy would make a run.
    landings: Bitboard<S>,
    /// The other candies of those runs.
    partners: Bitboard<S>,
    /// The swaps that would make a run of four or more.
    fours: Bitboard<S>,
    /// The swaps that would make two runs that cross.
    crossings: Bitboard<S>,
    /// The swaps that would make a run of five.
    fives: Bitboard<S>,
}

impl<S: Simd> PotentialRuns<S> {
    #[inline(always)]
    fn find<const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Self {
        let none = pieces.none();
        let mut potential =
            Self { landings: none, partners: none, fours: none, crossings: none, fives: none };
        // This is unrolled by hand, so that each direction is a constant.
        let [up, down, right, left] = landings(none, &pieces.colors, pieces.colored());
        potential.add(up, pieces.loose());
        potential.add(down, pieces.loose());
        potential.add(right, pieces.loose());
        potential.add(left, pieces.loose());
        potential
    }

    #[inline(always)]
    fn add(&mut self, landing: Landing<Bitboard<S>>, loose: Bitboard<S>) {
        let (right, up) = landing.direction;
        let swaps = loose & loose.at(right.abs(), up.abs());
        let ahead = on_landing_cells(landing.ahead & swaps, landing.direction);
        let across = landing.across() & swaps;
        self.landings |= ahead | on_landing_cells(across, landing.direction);
        self.partners |= ahead.at(-right, -up) | ahead.at(-2 * right, -2 * up);

        let Landing { near, far, .. } = landing;
        for (side, sign) in [(0, -1), (1, 1)] {
            let to_side = (sign * up.abs(), sign * right.abs());
            let near = on_landing_cells(near[side] & across, landing.direction);
            let far = on_landing_cells(far[side] & swaps, landing.direction);
            self.partners |= near.at(to_side.0, to_side.1) | far.at(2 * to_side.0, 2 * to_side.1);
        }
        self.fours |= swaps & ((far[0] & near[1]) | (far[1] & near[0]));
        self.crossings |= landing.ahead & across;
        self.fives |= swaps & far[0] & far[1];
    }
}

/// Moves the bits of some swaps from their lower or left cells to the cells that the moving candies
/// land on.
#[inline(always)]
fn on_landing_cells<S: Simd>(swaps: Bitboard<S>, (right, up): (i32, i32)) -> Bitboard<S> {
    swaps.at(-right.max(0), -up.max(0))
}

/// Extracts the features of a board cell by cell, as the reference for [`simd_features`].
fn scalar_features(grid: &PieceGrid, goal: &Goal, tables: &EvalTables) -> Features {
    let potential = ScalarPotentialRuns::find(grid);

    let mut features = Features { needed: goal.counts, ..Features::default() };
    if tables.makes_specials {
        features.makeable = potential.specials;
    }
    for color in potential.partners.iter().map(|&coord| grid[coord].color as usize) {
        features.collect_in_reach[color - 1] += u32::from(goal.counts.collect[color - 1] > 0);
    }
    for (index, coord @ (row, col)) in grid.coords().enumerate() {
        let piece = grid[coord].piece;
        let is_in_reach = potential.reaches(grid, coord);
        let cover_layers = match piece {
            Piece::Blocker(layers) => layers.into(),
            Piece::Locked | Piece::Chocolate => 1,
            _ => 0,
        };
        if let Some(objective) = Objective::for_piece(piece) {
            features.stock[objective] += cover_layers.max(1);
            features.in_reach[objective] += u32::from(cover_layers > 0 && is_in_reach);
        }
        if goal.jelly[index] > 0 {
            features.jelly += (goal.jelly[index] + cover_layers) * tables.difficulty[index];
            features.jelly_in_reach += u32::from(is_in_reach) * tables.difficulty[index];
        }
        if piece == Piece::Ingredient {
            features.stock[Objective::Ingredients] += 1;
            features.ingredient_distance += tables.exit_distances[index];
        }
        let is_under_ingredient =
            (0..row).any(|above| grid[(above, col)].piece == Piece::Ingredient);
        if is_under_ingredient && potential.in_runs.contains(&coord) {
            features.in_reach[Objective::Ingredients] += 1;
        }
    }
    features
}

/// The runs that all legal swaps would make, found by trying each swap.
#[derive(Default)]
struct ScalarPotentialRuns {
    /// Every cell of those runs.
    in_runs: BTreeSet<Coord>,
    /// The candies of those runs that were not swapped into them.
    partners: BTreeSet<Coord>,
    /// A 1 for each kind of special that one of the swaps would make.
    specials: ObjectiveCounts,
}

impl ScalarPotentialRuns {
    fn find(grid: &PieceGrid) -> Self {
        let mut potential = Self::default();
        for swap in Swap::all(grid.rows, grid.cols).filter(|&swap| is_legal_with_pieces(grid, swap))
        {
            let mut swapped = grid.clone();
            swapped.exchange(swap.first(), swap.second());
            let runs = runs(&swapped);
            for landing in [swap.first(), swap.second()] {
                let made = Vec::from_iter(runs.iter().filter(|run| run.contains(&landing)));
                potential.specials[Objective::Wrapped] |= u32::from(made.len() > 1);
                for run in made {
                    potential.specials[Objective::Striped] |= u32::from(run.len() >= 4);
                    potential.specials[Objective::Bombs] |= u32::from(run.len() >= 5);
                    potential.in_runs.extend(run);
                    potential.partners.extend(run.iter().filter(|&&coord| coord != landing));
                }
            }
        }
        potential
    }

    /// Whether the next move could hit a cell, or an obstacle on it.
    fn reaches(&self, grid: &PieceGrid, coord @ (row, col): Coord) -> bool {
        let blasts_it = |&special: &Coord| match grid[special].piece {
            Piece::RowStriped => special.0 == row,
            Piece::ColumnStriped => special.1 == col,
            Piece::Wrapped => special.0.abs_diff(row) <= 1 && special.1.abs_diff(col) <= 1,
            _ => false,
        };
        let crumbles = matches!(grid[coord].piece, Piece::Blocker(_) | Piece::Chocolate)
            && piece::beside(coord).iter().any(|other| self.in_runs.contains(other));
        self.in_runs.contains(&coord) || crumbles || self.partners.iter().any(blasts_it)
    }
}
