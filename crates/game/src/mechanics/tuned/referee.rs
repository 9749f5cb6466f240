//! A game with mechanics, on planes.

use fearless_simd::prelude::*;

use super::cells::{Cells, beside, cell, count};
use super::hits::{Hits, crush};
use super::level::PieceLevel;
use super::pieces::Pieces;
use super::runs::Runs;
use super::settle::settle;
use super::stored::StoredPieces;
use crate::deal::{Blanks, Candies, Dealer};
use crate::error::{Checked, LevelProblem};
use crate::exchange::Exchange;
use crate::goal::{Part, PartCounts};
use crate::mechanics::streams::Streams;
use crate::needs::Needs;
use crate::piece::Piece;
use crate::position::{Draws, Position, Referee};
use crate::refill::Generators;
use crate::rules::{MAX_ROUNDS, Mechanics, Move, Trace};
use crate::swap_set::{SwapBit, SwapSet, nth_bit_of};
use crate::tuned::{TileLevel, planes_of};
use candymill_base::random::Rng;
use candymill_board::bits::Columns;
use candymill_board::tile::Tile;
use candymill_board::{Cpu, Plane, vectorized_up_to_avx2};

#[derive(Clone, Copy)]
pub struct PieceBoard {
    pub pieces: StoredPieces,
    pub needs: Needs,
    /// What the goal's other parts still need.
    pub parts: PartCounts,
    /// There has been a move, and it took no chocolate.
    chocolate_spreads: bool,
}

impl PieceBoard {
    #[inline(always)]
    pub fn new(pieces: StoredPieces, needs: Needs, parts: PartCounts) -> Self {
        Self { pieces, needs, parts, chocolate_spreads: false }
    }
}

#[derive(Clone, Copy)]
pub struct PieceReferee<'a, S, const PLANES: usize> {
    pub simd: S,
    pub cpu: Cpu,
    pub tiles: &'a TileLevel,
    pub level: &'a PieceLevel,
    pub mechanics: &'a Mechanics,
    pub dealer: &'a Dealer,
}

impl<S: Simd, const PLANES: usize> Referee for PieceReferee<'_, S, PLANES> {
    type Board = PieceBoard;
    type Streams = Streams<Generators>;

    #[inline(always)]
    fn new_streams(random: &mut Rng) -> Self::Streams {
        Streams::new(Generators::new(random), random)
    }

    #[inline(always)]
    fn deal(self, draws: &mut Draws<Self::Streams>) -> Checked<PieceBoard> {
        let Self { cpu, tiles, level, .. } = self;
        let mut pieces = level.start;
        let lay = |candies: &Candies| lay(cpu, tiles.tile, candies, &mut pieces);
        self.dealer.deal_first(&mut draws.streams.deals, lay)?;
        Ok(PieceBoard::new(pieces, tiles.needs, level.parts))
    }

    #[inline(always)]
    fn redeal(self, board: &mut PieceBoard, draws: &mut Draws<Self::Streams>) -> Checked<()> {
        let mut pieces = board.pieces;
        let blanks = Blanks::of_plain_candies(&pieces.to_grid(&self.mechanics.start));
        let lay = |candies: &Candies| lay(self.cpu, self.tiles.tile, candies, &mut pieces);
        if self.dealer.deal_blanks(&blanks, &mut draws.streams.deals, lay) {
            board.pieces = pieces;
        }
        Ok(())
    }

    #[inline(always)]
    fn prepare(self, board: &mut PieceBoard, streams: &mut Self::Streams) {
        let mut pieces = self.load(board);
        if board.chocolate_spreads && pieces.chocolate.any() {
            let neighbours = beside(pieces.chocolate);
            let taken = self.take_one(&mut pieces, neighbours, &mut streams.chocolate);
            pieces.chocolate |= taken;
        }
        let wanted = board.parts[Part::Ingredients].min(self.mechanics.max_ingredients);
        if wanted > 0 && count(pieces.of(Piece::Ingredient)) < wanted {
            let spawners = self.level.ingredient_spawners.get(self.simd);
            let taken = self.take_one(&mut pieces, spawners, &mut streams.ingredients);
            pieces.mark(taken, Piece::Ingredient);
        }
        pieces.store(&mut board.pieces);
    }

    #[inline(always)]
    fn legal_swaps(self, board: &PieceBoard) -> SwapSet {
        self.load(board).legal_swaps()
    }

    #[inline(always)]
    fn make(
        self,
        board: &mut PieceBoard,
        swap: SwapBit,
        streams: &mut Self::Streams,
        mut trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        let swap = Exchange::new(self.simd, swap);
        let mut pieces = self.load(board);
        let chocolate_before = pieces.chocolate;
        pieces.exchange(swap);
        let mut runs = Runs::of(&pieces);
        let mut made = Move::default();
        while made.rounds < MAX_ROUNDS {
            let swap = (made.rounds == 0).then_some(swap);
            let hits = crush(&mut pieces, runs, self.mechanics.makes_specials, swap);
            let candies = count(hits.crushed());
            made.rounds += 1;
            made.crushed += candies;
            made.gain +=
                board.needs.take(&hits.pieces.quad(), hits.crushed(), candies, hits.cleared());
            made.gain += take_parts(&mut board.parts, &hits);
            if let Some(trace) = &mut trace {
                trace
                    .hits
                    .push(Plane::of(hits.all & self.tiles.open.get::<S, Cells<S>>(self.simd)));
            }
            let bounds = &self.tiles.bounds;
            let log = trace.as_deref_mut().map(|trace| &mut trace.refill);
            let left = settle(&mut pieces, self.level, bounds, &mut streams.refills, log);
            made.gain += board.parts.take(Part::Ingredients, left);

            runs = Runs::of(&pieces);
            if !(runs.cells() | pieces.of(Piece::Spark)).any() {
                board.chocolate_spreads = !(pieces.chocolate ^ chocolate_before).any();
                pieces.store(&mut board.pieces);
                return Ok(made);
            }
        }
        Err(LevelProblem::EndlessMove)
    }

    #[inline(always)]
    fn needs_nothing(board: &PieceBoard) -> bool {
        board.needs.are_none() && board.parts.are_zero()
    }

    #[inline(always)]
    fn nth_swap(self, swaps: &SwapSet, rank: u32) -> SwapBit {
        swaps.nth(self.simd, self.cpu, rank)
    }

    #[inline(always)]
    fn greedy_swap(self, position: &Position<PieceBoard>, random: &mut Rng) -> SwapBit {
        let board = &position.board;
        position.legal().pick_best(
            random,
            #[inline(always)]
            |swap| {
                let swap = Exchange::new(self.simd, swap);
                let mut pieces = self.load(board);
                pieces.exchange(swap);
                let hits = Hits::after_swap(&pieces, Runs::of(&pieces).cells(), swap);
                let candies = count(hits.crushed());
                let gain =
                    board.needs.gain(&pieces.quad(), hits.crushed(), candies, hits.cleared())
                        + take_parts(&mut board.parts.clone(), &hits);
                (gain, candies)
            },
        )
    }
}

impl<S: Simd, const PLANES: usize> PieceReferee<'_, S, PLANES> {
    #[inline(always)]
    fn load(self, board: &PieceBoard) -> Pieces<S, PLANES> {
        Pieces::load(self.simd, &board.pieces)
    }

    /// Takes one of the plain candies on `places` off the board, if there are any. Gives its cell.
    #[inline(always)]
    fn take_one(
        self,
        pieces: &mut Pieces<S, PLANES>,
        places: Cells<S>,
        random: &mut Rng,
    ) -> Cells<S> {
        let candies = Plane::of(places & pieces.plain());
        if candies.count() == 0 {
            return pieces.none();
        }
        let rank = random.below(candies.count());
        let taken = cell(self.simd, nth_bit_of(self.simd, self.cpu, &[candies], rank));
        pieces.clear(taken);
        taken
    }
}

/// Takes what is hit off the parts that still need any, and gives the gain.
#[inline(always)]
fn take_parts<S: Simd, const PLANES: usize>(
    needed: &mut PartCounts,
    hits: &Hits<S, PLANES>,
) -> u32 {
    let mut gain = 0;
    if !needed.are_zero() {
        for part in Part::ALL {
            if needed[part] > 0 {
                gain += needed.take(part, count(hits.taken(part)));
            }
        }
    }
    gain
}

/// Gives the pieces a deal's colours, and says whether they then have a legal swap.
fn lay(cpu: Cpu, tile: Tile, candies: &Candies, pieces: &mut StoredPieces) -> bool {
    vectorized_up_to_avx2!(cpu, simd => {
        pieces.colors = planes_of(simd, tile, candies);
        !Pieces::<_, 4>::load(simd, pieces).legal_swaps().is_empty()
    })
}
