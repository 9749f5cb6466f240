//! The game on one tile of bit planes.
//!
//! A move stays in vector registers from the swap to the next list of legal swaps, and allocates
//! nothing. It scans and falls with the small kernel's own code. Methods take `PLANES`, which is 3
//! for a level of up to seven colours and otherwise 4; the compiler then drops the unused plane.

use fearless_simd::{prelude::*, u16x16};

use super::deal::{Deal, Dealer};
use super::error::LevelProblem;
use super::legal::{Mask, legal_swaps};
use super::needs::Needs;
use super::refill::{Bounds, Generators};
use super::rules::{Bot, MAX_DEALS, MAX_ROUNDS, Move, Rules};
use super::swap_set::{SwapBit, SwapSet};
use crate::board::bits::{Columns, occupied};
use crate::board::gravity::{Gravity, Holes};
use crate::board::tile::{self, SIDE, Tile};
use crate::board::{Cpu, HOLE, Plane, Quad, small, vectorized};
use crate::random::Random;

/// What the games of a level share.
pub struct TileLevel {
    pub tile: Tile,
    /// The cells that are no holes.
    pub open: Plane,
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

#[derive(Clone)]
pub struct TileGame {
    pub quad: Quad,
    pub legal: SwapSet,
    /// The number of legal swaps.
    pub choices: u32,
    pub needs: Needs,
    random: Random,
    refills: Generators,
}

impl TileGame {
    /// A game that is yet to be dealt.
    #[inline(always)]
    pub fn new(level: &TileLevel, mut random: Random) -> Self {
        let refills = Generators::new(&mut random);
        Self {
            quad: Quad::default(),
            legal: SwapSet::default(),
            choices: 0,
            needs: level.needs,
            random,
            refills,
        }
    }

    #[inline(always)]
    pub fn deal<S: Simd>(
        &mut self,
        simd: S,
        level: &TileLevel,
        dealer: &Dealer,
        deal: Deal,
    ) -> Result<(), LevelProblem> {
        for _ in 0..MAX_DEALS {
            let Some(candies) = dealer.deal(deal, &mut self.random) else { continue };
            let planes = level.tile.pack(
                simd,
                #[inline(always)]
                |row| tile::widen_row(simd, candies.row(row)),
            );
            for (stored, plane) in self.quad.iter_mut().zip(planes) {
                stored.set(plane);
            }
            self.find_swaps(simd, &{ self.quad });
            if self.choices > 0 {
                return Ok(());
            }
        }
        Err(LevelProblem::CannotDeal)
    }

    #[inline(always)]
    fn find_swaps<S: Simd>(&mut self, simd: S, [a, b, c, d]: &Quad) {
        let planes: [u16x16<S>; 4] = [a.get(simd), b.get(simd), c.get(simd), d.get(simd)];
        let [vertical, horizontal] = legal_swaps(u16x16::empty(simd), &planes);
        self.legal = SwapSet([Plane::of(vertical), Plane::of(horizontal)]);
        self.choices = self.legal.len();
    }

    #[inline(always)]
    pub fn choose<S: Simd, const PLANES: usize>(&mut self, simd: S, cpu: Cpu, bot: Bot) -> SwapBit {
        if bot == Bot::Random {
            return self.legal.nth(simd, cpu, self.random.below(self.choices));
        }
        let (mut best, mut ties, mut most) = ([SwapBit::default(); 2 * SIDE * SIDE], 0, 0);
        self.legal.for_each(
            #[inline(always)]
            |swap| {
                let quad = self.swapped::<S, PLANES>(simd, swap);
                let (_, removed) = small::scan(simd, &[quad]);
                let count = Plane::of(removed).count();
                let worth = self.needs.gain(&quad, removed, count) << 16 | count;
                // Which swap is better cannot be predicted, so this has no branch.
                ties = std::hint::select_unpredictable(worth > most, 0, ties);
                most = most.max(worth);
                best[ties % best.len()] = swap;
                ties += usize::from(worth == most);
            },
        );
        self.random.pick(&best[..ties])
    }

    /// The planes after a swap: where the two cells differ in a plane, both bits flip.
    #[inline(always)]
    fn swapped<S: Simd, const PLANES: usize>(&self, simd: S, swap: SwapBit) -> Quad {
        let (col, height) = swap.col_and_height();
        let in_column =
            tile::lane_numbers(simd).simd_eq(col as u16).to_vector().bitcast::<u16x16<S>>();
        let horizontal_bit = u16::from(swap.is_horizontal()) << height;
        let (left_cell, lower_cell) =
            (in_column & horizontal_bit, in_column & (1 << height ^ horizontal_bit));
        let mut quad = Quad::default();
        for (after, before) in quad[..PLANES].iter_mut().zip(&self.quad) {
            let plane: u16x16<S> = before.get(simd);
            let across = (plane ^ plane.at(1, 0)) & left_cell;
            let upright = (plane ^ plane.at(0, 1)) & lower_cell;
            after.set(plane ^ (across | across.at(-1, 0) | upright | upright.at(0, -1)));
        }
        quad
    }

    /// Makes a legal swap and plays its cascade. `refilled` gets the board after each round, and the
    /// cells that are new in it.
    #[inline(always)]
    pub fn make<S: Simd, const PLANES: usize>(
        &mut self,
        simd: S,
        level: &TileLevel,
        swap: SwapBit,
        mut refilled: impl FnMut(&Quad, Plane),
    ) -> Result<Move, LevelProblem> {
        debug_assert!(self.legal.contains(swap));
        let open: u16x16<S> = level.open.get(simd);
        let (mut quads, mut made) = ([self.swapped::<S, PLANES>(simd, swap)], Move::default());
        let (_, mut removed) = small::scan(simd, &quads);
        while made.rounds < MAX_ROUNDS {
            let count = Plane::of(removed).count();
            (made.rounds, made.crushed) = (made.rounds + 1, made.crushed + count);
            made.gain += self.needs.take(&quads[0], removed, count);
            level.holes.fall(simd, &mut quads, open & !removed);
            quads[0][PLANES..].fill(Plane::default());
            let empty = open & !occupied::<S, u16x16<S>>(simd, &quads);
            self.refills.fill::<S, PLANES>(&level.bounds, &mut quads[0], empty);
            refilled(&quads[0], Plane::of(empty));
            (_, removed) = small::scan(simd, &quads);
            if !removed.any() {
                self.find_swaps(simd, &quads[0]);
                [self.quad] = quads;
                return Ok(made);
            }
        }
        Err(LevelProblem::EndlessMove)
    }
}

/// The candy at a column and height.
pub fn candy(quad: &Quad, col: usize, height: usize) -> u8 {
    quad.iter().rfold(0, |candy, plane| {
        candy << 1 | (plane.0[col / 4] >> (col % 4 * SIDE + height) & 1) as u8
    })
}
