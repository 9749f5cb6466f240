//! The SIMD implementation of [`Rules`] for plain levels, which have only candies and holes.
//!
//! A cascade stays in vector registers from the swap to its last round, and allocates nothing. It
//! finds runs and drops candies with the code of `candymill_board`'s kernel for small boards.
//! Between moves, every cell but the holes has a candy, and the board has no run.

use candymill_base::random::Rng;
use candymill_board::kernel::small::{Gravity, Holes};
use candymill_board::kernel::{Columns, load, occupied, small};
use candymill_board::tile::{self, Tile};
use candymill_board::{Cpu, Grid, HOLE, Plane, Quad, vectorized_up_to_avx2};
use fearless_simd::prelude::*;

use crate::bots::greedy::best_swaps;
use crate::deal::Deal;
use crate::goal::{Goal, GoalProgress};
use crate::level::CompiledLevel;
use crate::level::validate::{LevelErrorKind, LevelResult, LevelSpec};
use crate::piece::PieceGrid;
use crate::position::{GameRng, MAX_ROUNDS, Move, Position, Rules, Trace};
use crate::simd::bitboard::{Bitboard, SwapMasks, store_colors};
use crate::simd::movegen::swaps_into_runs;
use crate::simd::refill::{RefillBounds, RefillRng, log_candies};
use crate::simd::with_planes;
use crate::swap::{SwapBit, SwapSet};

pub struct PlainRules<'a> {
    pub cpu: &'a Cpu,
    pub level: &'a CompiledLevel,
}

/// The cells of a plain game, and what its goal still needs.
#[derive(Clone, Copy)]
pub struct PlainBoard {
    /// The four bit planes of the colours.
    pub quad: Quad,
    pub progress: GoalProgress,
}

impl Rules for PlainRules<'_> {
    type Board = PlainBoard;
    type Streams = RefillRng;

    fn new_streams(&self, random: &mut Rng) -> RefillRng {
        RefillRng::new(random)
    }

    fn deal(&self, rng: &mut GameRng<RefillRng>) -> LevelResult<PlainBoard> {
        let mut board = PlainBoard { quad: Quad::default(), progress: self.level.planes.goal };
        self.level.dealer.deal_first(&mut rng.random, |deal| self.try_deal(deal, &mut board))?;
        Ok(board)
    }

    fn redeal(&self, board: &mut PlainBoard, rng: &mut GameRng<RefillRng>) -> LevelResult<()> {
        self.level.dealer.redeal_all(&mut rng.random, |deal| self.try_deal(deal, board))
    }

    #[inline(never)]
    fn legal_swaps(&self, board: &PlainBoard) -> SwapSet {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            find_swaps::<_, PLANES>(simd, &board.quad)
        })
    }

    #[inline(never)]
    fn play_unchecked(
        &self,
        board: &mut PlainBoard,
        swap: SwapBit,
        refills: &mut RefillRng,
        trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            self.play_cascade::<_, PLANES>(simd, board, swap, refills, trace)
        })
    }

    #[inline(always)]
    fn is_goal_met(board: &PlainBoard) -> bool {
        board.progress.needs_no_candies_or_jelly()
    }

    #[inline(always)]
    fn nth_swap(&self, swaps: &SwapSet, rank: u32) -> SwapBit {
        vectorized_up_to_avx2!(self.cpu, simd => swaps.nth(simd, *self.cpu, rank))
    }

    #[inline(never)]
    fn greedy_swap(&self, position: &Position<PlainBoard>, random: &mut Rng) -> SwapBit {
        let PlainBoard { quad, progress } = &position.board;
        with_planes!(self.cpu, self.level, simd, PLANES => {
            let best = best_swaps::<_, PLANES>(simd, quad, progress, position.legal());
            best.nth(simd, *self.cpu, random.below(best.len()))
        })
    }

    fn piece_grid(&self, board: &PlainBoard) -> PieceGrid {
        let mut grid = Grid::default();
        self.store_colors(board, &mut grid);
        PieceGrid::from_plain(&grid)
    }

    fn store_colors(&self, board: &PlainBoard, grid: &mut Grid) {
        grid.copy_from(&self.level.spec.board);
        store_colors(&board.quad, grid);
    }

    fn remaining_goal(&self, board: &Self::Board) -> Goal {
        let Grid { rows, cols, .. } = self.level.spec.board;
        board.progress.to_goal(rows, cols)
    }
}

impl<'a> PlainRules<'a> {
    #[inline(always)]
    pub fn new(cpu: &'a Cpu, level: &'a CompiledLevel) -> Self {
        Self { cpu, level }
    }

    /// Puts a deal on the board, and returns whether the board then has a legal swap.
    fn try_deal(&self, deal: &Deal, board: &mut PlainBoard) -> bool {
        board.quad = self.level.planes.pack_deal(self.cpu, deal);
        !self.legal_swaps(board).is_empty()
    }

    /// Does the work of [`Rules::play_unchecked`], on the first `PLANES` colour planes.
    #[inline(always)]
    fn play_cascade<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        board: &mut PlainBoard,
        swap: SwapBit,
        refills: &mut RefillRng,
        mut trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        let level = &self.level.planes;
        let non_holes: Bitboard<S> = level.non_holes.get(simd);
        let mut quads = [swapped::<S, PLANES>(simd, &board.quad, swap)];
        let mut outcome = Move::default();
        let (_, mut removed) = small::scan(simd, &quads);
        while outcome.rounds < MAX_ROUNDS {
            let count = Plane::from_vector(removed).count();
            outcome.rounds += 1;
            outcome.crushed += count;
            // Nothing shields jelly here, so the cells that lose a layer are the `removed` ones.
            outcome.gain += board.progress.take(&quads[0], removed, count, removed);
            level.holes.fall(simd, &mut quads, non_holes & !removed);
            // The unused plane is already empty. Saying so lets the compiler drop its work.
            quads[0][PLANES..].fill(Plane::default());
            let empty = non_holes & !occupied::<S, Bitboard<S>>(simd, quads.as_flattened());
            refills.fill::<S, PLANES>(&level.bounds, &mut quads[0], empty);
            if let Some(trace) = &mut trace {
                trace.hits.push(Plane::from_vector(removed));
                log_candies(&quads[0], Plane::from_vector(empty), &mut trace.refill);
            }
            (_, removed) = small::scan(simd, &quads);
            if !removed.any() {
                [board.quad] = quads;
                return Ok(outcome);
            }
        }
        Err(LevelErrorKind::EndlessMove)
    }
}

/// Returns the legal swaps of a board that has no run.
#[inline(always)]
fn find_swaps<S: Simd, const PLANES: usize>(simd: S, quad: &Quad) -> SwapSet {
    let planes = load::<S, PLANES>(simd, quad);
    let candies = occupied(simd, &quad[..PLANES]);
    // Every candy of a plain level can be swapped, so `candies` are also the loose cells.
    let [vertical, horizontal] = swaps_into_runs(Bitboard::empty(simd), &planes, candies, candies);
    SwapSet::new([Plane::from_vector(vertical), Plane::from_vector(horizontal)])
}

#[inline(always)]
fn swapped<S: Simd, const PLANES: usize>(simd: S, before: &Quad, swap: SwapBit) -> Quad {
    let masks = SwapMasks::new(simd, swap);
    let mut quad = Quad::default();
    for (after, before) in quad[..PLANES].iter_mut().zip(before) {
        after.set(masks.apply(before.get(simd)));
    }
    quad
}

/// The bit planes that all games of a level share, whether or not it has mechanics.
pub struct LevelPlanes {
    tile: Tile,
    /// Whether the level has at most seven colours, which leaves the fourth colour plane empty.
    pub fits_three_planes: bool,
    pub non_holes: Plane,
    /// The holes, in the form that lets candies fall through them.
    holes: Holes,
    pub bounds: RefillBounds,
    /// The whole goal, with which each game starts.
    pub goal: GoalProgress,
}

impl LevelPlanes {
    pub fn new(spec: &LevelSpec) -> Self {
        let board = &spec.board;
        let holes = Plane::from_cells(&board.cells, board.cols, |cell| cell == HOLE);
        Self {
            tile: Tile::whole(board.rows, board.cols),
            non_holes: Plane::from_cells(&board.cells, board.cols, |cell| cell != HOLE),
            holes: vectorized_up_to_avx2!(Cpu::best(), simd => Holes::new(simd, &holes)),
            bounds: RefillBounds::new(spec),
            goal: GoalProgress::new(&spec.goal_or_empty(), board.cols),
            fits_three_planes: spec.weights.len() < 8,
        }
    }

    #[inline(never)]
    pub fn pack_deal(&self, cpu: &Cpu, deal: &Deal) -> Quad {
        vectorized_up_to_avx2!(cpu, simd => {
            let [a, b, c, d] = self.tile.pack(
                simd,
                #[inline(always)]
                |row| tile::widen_row(simd, deal.row(row)),
            );
            [Plane::from_vector(a), Plane::from_vector(b), Plane::from_vector(c), Plane::from_vector(d)]
        })
    }
}
