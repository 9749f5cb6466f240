//! The rules on one tile of bit planes.
//!
//! A move stays in vector registers from the swap to the next list of legal swaps, and allocates
//! nothing. It scans and falls with the small kernel's own code.

use fearless_simd::{prelude::*, u16x16};

use super::deal::{Deal, Dealer};
use super::error::{Checked, LevelProblem};
use super::legal::{Mask, legal_swaps};
use super::needs::Needs;
use super::position::{Position, Referee};
use super::refill::{Bounds, Generators};
use super::rules::{MAX_DEALS, MAX_ROUNDS, Move, Refill, Rules};
use super::swap_set::{SwapBit, SwapSet};
use crate::board::bits::{Columns, occupied};
use crate::board::gravity::{Gravity, Holes};
use crate::board::tile::{self, SIDE, Tile};
use crate::board::{Cpu, Grid, HOLE, Plane, Quad, small, vectorized};
use crate::random::Random;

/// What the games of a level share.
pub struct TileLevel {
    tile: Tile,
    /// The cells that are no holes.
    open: Plane,
    holes: Holes,
    bounds: Bounds,
    needs: Needs,
}

impl TileLevel {
    pub fn new(rules: &Rules) -> Self {
        let board = &rules.board;
        let holes = Plane::of_cells(&board.cells, board.cols, |cell| cell == HOLE);
        Self {
            tile: Tile::whole(board.rows, board.cols),
            open: Plane::of_cells(&board.cells, board.cols, |cell| cell != HOLE),
            holes: vectorized!(Cpu::best(), simd => Holes::new(simd, &holes)),
            bounds: Bounds::new(rules),
            needs: Needs::new(&rules.needs(), board.cols),
        }
    }
}

#[derive(Clone, Copy)]
pub struct TileBoard {
    pub quad: Quad,
    pub needs: Needs,
}

impl TileBoard {
    /// Writes the candies to a grid that has the level's size and holes.
    pub fn store(&self, grid: &mut Grid) {
        for (height, cells) in grid.cells.rchunks_mut(grid.cols).enumerate() {
            for (col, cell) in cells.iter_mut().enumerate() {
                if *cell != HOLE {
                    *cell = candy(&self.quad, col, height).into();
                }
            }
        }
    }
}

/// `PLANES` may be 3 for a level of up to seven colours: the compiler then drops the fourth plane.
#[derive(Clone, Copy)]
pub struct TileReferee<'a, S, const PLANES: usize> {
    pub simd: S,
    pub cpu: Cpu,
    pub level: &'a TileLevel,
    pub dealer: &'a Dealer,
}

impl<S: Simd, const PLANES: usize> Referee for TileReferee<'_, S, PLANES> {
    type Board = TileBoard;
    type Refills = Generators;

    #[inline(always)]
    fn new_board(self) -> TileBoard {
        TileBoard { quad: Quad::default(), needs: self.level.needs }
    }

    #[inline(always)]
    fn new_refills(random: &mut Random) -> Generators {
        Generators::new(random)
    }

    #[inline(always)]
    fn deal(self, board: &mut TileBoard, deal: Deal, random: &mut Random) -> Checked<SwapSet> {
        deal_tile(self.cpu, self.level.tile, self.dealer, deal, random, &mut board.quad)
    }

    #[inline(always)]
    fn make(
        self,
        board: &mut TileBoard,
        swap: SwapBit,
        refills: &mut Generators,
        mut log: Option<&mut Refill>,
    ) -> Checked<(Move, SwapSet)> {
        let Self { simd, level, .. } = self;
        let open: u16x16<S> = level.open.get(simd);
        let mut quads = [swapped::<S, PLANES>(simd, &board.quad, swap)];
        let mut made = Move::default();
        let (_, mut removed) = small::scan(simd, &quads);
        while made.rounds < MAX_ROUNDS {
            let count = Plane::of(removed).count();
            made.rounds += 1;
            made.crushed += count;
            made.gain += board.needs.take(&quads[0], removed, count);
            level.holes.fall(simd, &mut quads, open & !removed);
            quads[0][PLANES..].fill(Plane::default());
            let empty = open & !occupied::<S, u16x16<S>>(simd, quads.as_flattened());
            refills.fill::<S, PLANES>(&level.bounds, &mut quads[0], empty);
            if let Some(log) = &mut log {
                Plane::of(empty)
                    .for_each_cell(|col, height| log[col].push(candy(&quads[0], col, height)));
            }
            (_, removed) = small::scan(simd, &quads);
            if !removed.any() {
                [board.quad] = quads;
                return Ok((made, find_swaps(simd, &quads[0])));
            }
        }
        Err(LevelProblem::EndlessMove)
    }

    #[inline(always)]
    fn needs_nothing(board: &TileBoard) -> bool {
        board.needs.are_none()
    }

    #[inline(always)]
    fn nth_swap(self, position: &Position<TileBoard>, rank: u32) -> SwapBit {
        position.legal().nth(self.simd, self.cpu, rank)
    }

    #[inline(always)]
    fn greedy_swap(self, position: &Position<TileBoard>, random: &mut Random) -> SwapBit {
        let mut best = [SwapBit::default(); 2 * SIDE * SIDE];
        let mut ties = 0;
        let mut most = 0;
        position.legal().for_each(
            #[inline(always)]
            |swap| {
                let quad = swapped::<S, PLANES>(self.simd, &position.board.quad, swap);
                let (_, removed) = small::scan(self.simd, &[quad]);
                let count = Plane::of(removed).count();
                let worth = (position.board.needs.gain(&quad, removed, count) << 16) | count;
                // Which swap is better cannot be predicted, so this has no branch.
                ties = std::hint::select_unpredictable(worth > most, 0, ties);
                most = most.max(worth);
                best[ties % best.len()] = swap;
                ties += usize::from(worth == most);
            },
        );
        random.pick(&best[..ties])
    }
}

/// Deals are rare, so this chooses its own instructions, and no caller needs a copy of it.
fn deal_tile(
    cpu: Cpu,
    tile: Tile,
    dealer: &Dealer,
    deal: Deal,
    random: &mut Random,
    quad: &mut Quad,
) -> Checked<SwapSet> {
    for _ in 0..MAX_DEALS {
        let Some(candies) = dealer.deal(deal, random) else { continue };
        let legal = vectorized!(cpu, simd => {
            let [a, b, c, d] = tile.pack(
                simd,
                #[inline(always)]
                |row| tile::widen_row(simd, candies.row(row)),
            );
            *quad = [Plane::of(a), Plane::of(b), Plane::of(c), Plane::of(d)];
            find_swaps(simd, quad)
        });
        if legal.len() > 0 {
            return Ok(legal);
        }
    }
    Err(LevelProblem::CannotDeal)
}

#[inline(always)]
fn find_swaps<S: Simd>(simd: S, [a, b, c, d]: &Quad) -> SwapSet {
    let planes: [u16x16<S>; 4] = [a.get(simd), b.get(simd), c.get(simd), d.get(simd)];
    let [vertical, horizontal] = legal_swaps(u16x16::empty(simd), &planes);
    SwapSet::new([Plane::of(vertical), Plane::of(horizontal)])
}

/// The planes after a swap: where the two cells differ in a plane, both bits flip.
#[inline(always)]
fn swapped<S: Simd, const PLANES: usize>(simd: S, before: &Quad, swap: SwapBit) -> Quad {
    let (col, height) = swap.col_and_height();
    let in_column = tile::lane_numbers(simd).simd_eq(col as u16).to_vector().bitcast::<u16x16<S>>();
    let horizontal_bit = u16::from(swap.is_horizontal()) << height;
    let left_cell = in_column & horizontal_bit;
    let lower_cell = in_column & ((1 << height) ^ horizontal_bit);
    let mut quad = Quad::default();
    for (after, before) in quad[..PLANES].iter_mut().zip(before) {
        let plane: u16x16<S> = before.get(simd);
        let across = (plane ^ plane.at(1, 0)) & left_cell;
        let upright = (plane ^ plane.at(0, 1)) & lower_cell;
        after.set(plane ^ (across | across.at(-1, 0) | upright | upright.at(0, -1)));
    }
    quad
}

/// The candy at a column and height.
#[inline]
fn candy(quad: &Quad, col: usize, height: usize) -> u8 {
    let bit = |plane: &Plane| (plane.0[col / 4] >> (col % 4 * SIDE + height)) as u8 & 1;
    quad.iter().rfold(0, |candy, plane| (candy << 1) | bit(plane))
}
