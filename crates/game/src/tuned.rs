//! The rules on one tile of bit planes.
//!
//! A move stays in vector registers from the swap to the next list of legal swaps, and allocates
//! nothing. It scans and falls with the small kernel's own code.

use fearless_simd::{prelude::*, u16x16};

use super::deal::{Candies, Dealer};
use super::error::{Checked, LevelProblem};
use super::exchange::Exchange;
use super::greedy::best_swaps;
use super::legal::swaps_into_runs;
use super::needs::Needs;
use super::position::{Draws, Position, Referee};
use super::refill::{Bounds, Generators};
use super::rules::{MAX_ROUNDS, Move, Refill, Rules, Trace};
use super::swap_set::{SwapBit, SwapSet};
use candymill_base::random::Rng;
use candymill_board::bits::{Columns, load, occupied};
use candymill_board::gravity::{Gravity, Holes};
use candymill_board::tile::{self, SIDE, Tile};
use candymill_board::{Cpu, Grid, HOLE, Plane, Quad, small, vectorized_up_to_avx2};

/// What the games of a level share.
pub struct TileLevel {
    pub tile: Tile,
    /// The cells that are no holes.
    pub open: Plane,
    holes: Holes,
    pub bounds: Bounds,
    pub needs: Needs,
}

impl TileLevel {
    pub fn new(rules: &Rules) -> Self {
        let board = &rules.board;
        let holes = Plane::of_cells(&board.cells, board.cols, |cell| cell == HOLE);
        Self {
            tile: Tile::whole(board.rows, board.cols),
            open: Plane::of_cells(&board.cells, board.cols, |cell| cell != HOLE),
            holes: vectorized_up_to_avx2!(Cpu::best(), simd => Holes::new(simd, &holes)),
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

/// Writes the colours to a grid that has the level's size and holes.
pub fn store_colors(quad: &Quad, grid: &mut Grid) {
    for (height, cells) in grid.cells.rchunks_mut(grid.cols).enumerate() {
        for (col, cell) in cells.iter_mut().enumerate() {
            if *cell != HOLE {
                *cell = number_at(quad, col, height).into();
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
    type Streams = Generators;

    #[inline(always)]
    fn new_streams(random: &mut Rng) -> Generators {
        Generators::new(random)
    }

    #[inline(always)]
    fn deal(self, draws: &mut Draws<Generators>) -> Checked<TileBoard> {
        let mut quad = Quad::default();
        let lay = |candies: &Candies| lay(self.cpu, self.level.tile, candies, &mut quad);
        self.dealer.deal_first(&mut draws.random, lay)?;
        Ok(TileBoard { quad, needs: self.level.needs })
    }

    #[inline(always)]
    fn redeal(self, board: &mut TileBoard, draws: &mut Draws<Generators>) -> Checked<()> {
        let lay = |candies: &Candies| lay(self.cpu, self.level.tile, candies, &mut board.quad);
        self.dealer.deal_everything(&mut draws.random, lay)
    }

    #[inline(always)]
    fn legal_swaps(self, board: &TileBoard) -> SwapSet {
        find_swaps::<S, PLANES>(self.simd, &board.quad)
    }

    #[inline(always)]
    fn make(
        self,
        board: &mut TileBoard,
        swap: SwapBit,
        refills: &mut Generators,
        mut trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        let Self { simd, level, .. } = self;
        let open: u16x16<S> = level.open.get(simd);
        let mut quads = [swapped::<S, PLANES>(simd, &board.quad, swap)];
        let mut made = Move::default();
        let (_, mut removed) = small::scan(simd, &quads);
        while made.rounds < MAX_ROUNDS {
            let count = Plane::of(removed).count();
            made.rounds += 1;
            made.crushed += count;
            made.gain += board.needs.take(&quads[0], removed, count, removed);
            level.holes.fall(simd, &mut quads, open & !removed);
            quads[0][PLANES..].fill(Plane::default());
            let empty = open & !occupied::<S, u16x16<S>>(simd, quads.as_flattened());
            refills.fill::<S, PLANES>(&level.bounds, &mut quads[0], empty);
            if let Some(trace) = &mut trace {
                trace.hits.push(Plane::of(removed));
                log_candies(&quads[0], Plane::of(empty), &mut trace.refill);
            }
            (_, removed) = small::scan(simd, &quads);
            if !removed.any() {
                [board.quad] = quads;
                return Ok(made);
            }
        }
        Err(LevelProblem::EndlessMove)
    }

    #[inline(always)]
    fn needs_nothing(board: &TileBoard) -> bool {
        board.needs.are_none()
    }

    #[inline(always)]
    fn nth_swap(self, swaps: &SwapSet, rank: u32) -> SwapBit {
        swaps.nth(self.simd, self.cpu, rank)
    }

    #[inline(always)]
    fn greedy_swap(self, position: &Position<TileBoard>, random: &mut Rng) -> SwapBit {
        let TileBoard { quad, needs } = &position.board;
        let best = best_swaps::<S, PLANES>(self.simd, quad, needs, position.legal());
        self.nth_swap(&best, random.below(best.len()))
    }
}

/// Puts a deal on the board, and says whether it has a legal swap. Deals are rare, so this chooses
/// its own instructions, and no caller needs a copy of it.
fn lay(cpu: Cpu, tile: Tile, candies: &Candies, quad: &mut Quad) -> bool {
    vectorized_up_to_avx2!(cpu, simd => {
        *quad = planes_of(simd, tile, candies);
        !find_swaps::<_, 4>(simd, quad).is_empty()
    })
}

#[inline(always)]
pub fn planes_of<S: Simd>(simd: S, tile: Tile, candies: &Candies) -> Quad {
    let [a, b, c, d] = tile.pack(
        simd,
        #[inline(always)]
        |row| tile::widen_row(simd, candies.row(row)),
    );
    [Plane::of(a), Plane::of(b), Plane::of(c), Plane::of(d)]
}

#[inline(always)]
fn find_swaps<S: Simd, const PLANES: usize>(simd: S, quad: &Quad) -> SwapSet {
    let planes = load::<S, PLANES>(simd, quad);
    let candies = occupied(simd, &quad[..PLANES]);
    let [vertical, horizontal] = swaps_into_runs(u16x16::empty(simd), &planes, candies, candies);
    SwapSet::new([Plane::of(vertical), Plane::of(horizontal)])
}

#[inline(always)]
fn swapped<S: Simd, const PLANES: usize>(simd: S, before: &Quad, swap: SwapBit) -> Quad {
    let exchange = Exchange::new(simd, swap);
    let mut quad = Quad::default();
    for (after, before) in quad[..PLANES].iter_mut().zip(before) {
        after.set(exchange.apply(before.get(simd)));
    }
    quad
}

/// Adds the candies on some cells to their columns of a log, lowest first.
#[inline(always)]
pub fn log_candies(quad: &Quad, cells: Plane, log: &mut Refill) {
    cells.for_each_cell(|col, height| log[col].push(number_at(quad, col, height)));
}

/// The number whose bits a cell has in some planes, lowest first.
#[inline]
pub fn number_at(planes: &[Plane], col: usize, height: usize) -> u8 {
    let bit = |plane: &Plane| (plane.0[col / 4] >> (col % 4 * SIDE + height)) as u8 & 1;
    planes.iter().rfold(0, |number, plane| (number << 1) | bit(plane))
}
