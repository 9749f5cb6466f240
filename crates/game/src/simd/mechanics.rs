//! The SIMD implementation of [`Rules`] for levels with mechanics: special candies, blockers,
//! locks, chocolate and ingredients.
//!
//! A move loads the board's [`pieces`](super::pieces) into vector registers, and then plays rounds
//! until the board has no run and no spark (the second blast of a wrapped candy). Each round
//! applies its runs and [`blasts`](super::blasts), counts them towards the goal, and ends with
//! [`settling`](super::settling). Most rounds have no special, no slide and no ingredient, and each
//! of those steps is skipped after one test.

use candymill_base::random::Rng;
use candymill_board::kernel::Columns;
use candymill_board::kernel::small::Holes;
use candymill_board::{Cpu, Grid, Plane, vectorized_up_to_avx2};
use fearless_simd::prelude::*;

use crate::deal::{Deal, DealTemplate};
use crate::goal::{Goal, GoalProgress, Objective, ObjectiveCounts};
use crate::level::CompiledLevel;
use crate::level::validate::{LevelErrorKind, LevelResult, Mechanics};
use crate::piece::{Coord, Piece, PieceGrid};
use crate::position::{GameRng, MAX_ROUNDS, Move, Position, RngStreams, Rules, Trace};
use crate::simd::bitboard::{Bitboard, SwapMasks, beside, cell, count, store_colors};
use crate::simd::blasts::{Hits, Runs, crush};
use crate::simd::pieces::{Pieces, StoredPieces, plane};
use crate::simd::refill::RefillRng;
use crate::simd::settling::settle;
use crate::simd::with_planes;
use crate::swap::{SwapBit, SwapSet, nth_set_bit};

pub struct MechanicsRules<'a> {
    pub cpu: &'a Cpu,
    pub level: &'a CompiledLevel,
    planes: &'a MechanicsPlanes,
    mechanics: &'a Mechanics,
}

/// The cells of a game with mechanics, and what its goal still needs.
#[derive(Clone, Copy)]
pub struct MechanicsBoard {
    pub pieces: StoredPieces,
    pub progress: GoalProgress,
    /// Whether a move has been made, and the latest one removed no chocolate.
    chocolate_spreads: bool,
}

impl MechanicsBoard {
    pub fn new(pieces: StoredPieces, progress: GoalProgress) -> Self {
        Self { pieces, progress, chocolate_spreads: false }
    }
}

impl Rules for MechanicsRules<'_> {
    type Board = MechanicsBoard;
    type Streams = RngStreams<RefillRng>;

    fn new_streams(&self, random: &mut Rng) -> Self::Streams {
        RngStreams::new(RefillRng::new(random), random)
    }

    fn deal(&self, rng: &mut GameRng<Self::Streams>) -> LevelResult<MechanicsBoard> {
        let mut board = MechanicsBoard::new(self.planes.start, self.level.planes.goal);
        let accept = |deal: &Deal| self.try_deal(deal, &mut board);
        self.level.dealer.deal_first(&mut rng.streams.deals, accept)?;
        Ok(board)
    }

    fn redeal(
        &self,
        board: &mut MechanicsBoard,
        rng: &mut GameRng<Self::Streams>,
    ) -> LevelResult<()> {
        let template = DealTemplate::for_redeal(&self.piece_grid(board));
        let mut dealt = *board;
        let accept = |deal: &Deal| self.try_deal(deal, &mut dealt);
        if self.level.dealer.redeal_plain_candies(&template, &mut rng.streams.deals, accept) {
            *board = dealt;
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_turn(&self, board: &mut MechanicsBoard, streams: &mut Self::Streams) {
        let wants_ingredients = board.progress.counts.objectives[Objective::Ingredients] > 0;
        if wants_ingredients || board.pieces.chocolate != Plane::default() {
            vectorized_up_to_avx2!(self.cpu, simd => self.add_pieces(simd, board, streams));
        }
    }

    #[inline(never)]
    fn legal_swaps(&self, board: &MechanicsBoard) -> SwapSet {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            Pieces::<_, PLANES>::load(simd, &board.pieces).legal_swaps()
        })
    }

    #[inline(never)]
    fn play_unchecked(
        &self,
        board: &mut MechanicsBoard,
        swap: SwapBit,
        streams: &mut Self::Streams,
        trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            self.play_cascade::<_, PLANES>(simd, board, swap, streams, trace)
        })
    }

    #[inline(always)]
    fn is_goal_met(board: &MechanicsBoard) -> bool {
        board.progress.needs_no_candies_or_jelly() && board.progress.counts.objectives.are_zero()
    }

    #[inline(always)]
    fn nth_swap(&self, swaps: &SwapSet, rank: u32) -> SwapBit {
        vectorized_up_to_avx2!(self.cpu, simd => swaps.nth(simd, *self.cpu, rank))
    }

    #[inline(never)]
    fn greedy_swap(&self, position: &Position<MechanicsBoard>, random: &mut Rng) -> SwapBit {
        with_planes!(self.cpu, self.level, simd, PLANES => {
            self.pick_greedily::<_, PLANES>(simd, position, random)
        })
    }

    fn piece_grid(&self, board: &MechanicsBoard) -> PieceGrid {
        board.pieces.to_grid(&self.mechanics.start)
    }

    fn store_colors(&self, board: &MechanicsBoard, grid: &mut Grid) {
        grid.copy_from(&self.level.spec.board);
        store_colors(&board.pieces.colors, grid);
    }

    fn remaining_goal(&self, board: &Self::Board) -> Goal {
        let Grid { rows, cols, .. } = self.level.spec.board;
        board.progress.to_goal(rows, cols)
    }
}

impl<'a> MechanicsRules<'a> {
    /// Returns the rule set of `level`. Panics if the level has no mechanics.
    #[inline(always)]
    pub fn new(cpu: &'a Cpu, level: &'a CompiledLevel) -> Self {
        let both = level.mechanics_planes.as_deref().zip(level.spec.mechanics.as_ref());
        let (planes, mechanics) = both.expect("the level has mechanics");
        Self { cpu, level, planes, mechanics }
    }

    /// Gives the pieces a deal's colours, and returns whether the board then has a legal swap.
    fn try_deal(&self, deal: &Deal, board: &mut MechanicsBoard) -> bool {
        board.pieces.colors = self.level.planes.pack_deal(self.cpu, deal);
        !self.legal_swaps(board).is_empty()
    }

    /// Does the work of [`Rules::play_unchecked`], on the first `PLANES` colour planes.
    #[inline(always)]
    fn play_cascade<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        board: &mut MechanicsBoard,
        swap: SwapBit,
        streams: &mut RngStreams<RefillRng>,
        mut trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        let swap = SwapMasks::new(simd, swap);
        let mut pieces = Pieces::<S, PLANES>::load(simd, &board.pieces);
        let chocolate_before = pieces.chocolate;
        pieces.exchange(swap);
        let mut runs = Runs::find(&pieces);
        let mut outcome = Move::default();
        while outcome.rounds < MAX_ROUNDS {
            let swap = (outcome.rounds == 0).then_some(swap);
            let hits = crush(&mut pieces, runs, self.mechanics.makes_specials, swap);
            let candies = count(hits.crushed());
            outcome.rounds += 1;
            outcome.crushed += candies;
            outcome.gain +=
                board.progress.take(&hits.pieces.quad(), hits.crushed(), candies, hits.cleared());
            outcome.gain += take_objectives(&mut board.progress.counts.objectives, &hits);
            if let Some(trace) = &mut trace {
                let open: Bitboard<S> = self.level.planes.non_holes.get(simd);
                trace.hits.push(Plane::from_vector(hits.all & open));
            }
            let bounds = &self.level.planes.bounds;
            let log = trace.as_deref_mut().map(|trace| &mut trace.refill);
            let exited = settle(&mut pieces, self.planes, bounds, &mut streams.refills, log);
            outcome.gain += board.progress.counts.objectives.take(Objective::Ingredients, exited);

            runs = Runs::find(&pieces);
            if !(runs.cells() | pieces.cells_with(Piece::Spark)).any() {
                // Chocolate never moves or grows within a move, so any change is a removal.
                board.chocolate_spreads = !(pieces.chocolate ^ chocolate_before).any();
                pieces.store(&mut board.pieces);
                return Ok(outcome);
            }
        }
        Err(LevelErrorKind::EndlessMove)
    }

    /// Does the work of [`Rules::greedy_swap`], by finding what the first round of each legal swap
    /// hits.
    #[inline(always)]
    fn pick_greedily<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        position: &Position<MechanicsBoard>,
        random: &mut Rng,
    ) -> SwapBit {
        let board = &position.board;
        position.legal().pick_best(
            random,
            #[inline(always)]
            |swap| {
                let swap = SwapMasks::new(simd, swap);
                let mut pieces = Pieces::<S, PLANES>::load(simd, &board.pieces);
                pieces.exchange(swap);
                let hits = Hits::after_swap(&pieces, Runs::find(&pieces).cells(), swap);
                let candies = count(hits.crushed());
                let gain =
                    board.progress.gain(&pieces.quad(), hits.crushed(), candies, hits.cleared())
                        + take_objectives(&mut board.progress.counts.objectives.clone(), &hits);
                (gain, candies)
            },
        )
    }

    /// Does the work of [`Rules::begin_turn`]: spreads the chocolate, and lets an ingredient enter.
    #[inline(always)]
    fn add_pieces<S: Simd>(
        &self,
        simd: S,
        board: &mut MechanicsBoard,
        streams: &mut RngStreams<RefillRng>,
    ) {
        // Four colour planes suit every level, and save compiling a second copy for three.
        let mut pieces = Pieces::<S, 4>::load(simd, &board.pieces);
        if board.chocolate_spreads && pieces.chocolate.any() {
            let neighbours = beside(pieces.chocolate);
            let taken = self.remove_random_candy(&mut pieces, neighbours, &mut streams.chocolate);
            pieces.chocolate |= taken;
        }
        let needed = board.progress.counts.objectives[Objective::Ingredients];
        let wanted = needed.min(self.mechanics.max_ingredients);
        if wanted > 0 && count(pieces.cells_with(Piece::Ingredient)) < wanted {
            let spawners = self.planes.ingredient_spawners.get(simd);
            let taken = self.remove_random_candy(&mut pieces, spawners, &mut streams.ingredients);
            pieces.set_kind(taken, Piece::Ingredient);
        }
        pieces.store(&mut board.pieces);
    }

    /// Removes one plain candy, picked uniformly from the cells `among`, and returns its cell.
    /// Returns the empty set if those cells have no plain candy.
    #[inline(always)]
    fn remove_random_candy<S: Simd>(
        &self,
        pieces: &mut Pieces<S, 4>,
        among: Bitboard<S>,
        random: &mut Rng,
    ) -> Bitboard<S> {
        let candies = Plane::from_vector(among & pieces.plain());
        if candies.count() == 0 {
            return pieces.none();
        }
        let rank = random.below(candies.count());
        let taken = cell(among.token(), nth_set_bit(among.token(), *self.cpu, &[candies], rank));
        pieces.clear(taken);
        taken
    }
}

/// Counts a round's hits towards the objectives that are still needed, and returns how much they
/// took off the goal.
#[inline(always)]
fn take_objectives<S: Simd, const PLANES: usize>(
    needed: &mut ObjectiveCounts,
    hits: &Hits<S, PLANES>,
) -> u32 {
    let mut gain = 0;
    if !needed.are_zero() {
        for objective in Objective::ALL {
            if needed[objective] > 0 {
                gain += needed.take(objective, count(hits.taken(objective)));
            }
        }
    }
    gain
}

/// The bit planes that all games of a level with mechanics share, beyond its
/// [`LevelPlanes`](super::plain::LevelPlanes).
pub struct MechanicsPlanes {
    /// The first board, without the colours that are to be dealt.
    start: StoredPieces,
    /// The cells that are not holes or walls.
    pub open: Plane,
    /// The holes that pieces can fall through.
    pub shafts: Plane,
    /// The masks that squeeze the `shafts` out of the columns for a fall.
    pub holes: Holes,
    pub spawners: Plane,
    pub ingredient_spawners: Plane,
    pub exits: Plane,
}

impl MechanicsPlanes {
    pub fn new(mechanics: &Mechanics) -> Self {
        let start = &mechanics.start;
        let to_plane = |coords: &[Coord]| Plane::from_coords(coords, start.rows);
        let shafts = to_plane(&shafts(start));
        Self {
            start: StoredPieces::from_grid(start),
            open: plane(start, |cell| cell.piece.is_open()),
            shafts,
            holes: vectorized_up_to_avx2!(Cpu::best(), simd => Holes::new(simd, &shafts)),
            spawners: to_plane(&mechanics.spawners),
            ingredient_spawners: to_plane(&mechanics.ingredient_spawners),
            exits: to_plane(&mechanics.exits),
        }
    }
}

/// Returns the holes that have other cells both above and below them. A hole at the end of a column
/// can be treated as a wall, which makes falls cheaper.
fn shafts(grid: &PieceGrid) -> Vec<Coord> {
    let mut holes = grid.find(|cell| cell.piece == Piece::Hole);
    holes.retain(|&(row, col)| {
        let is_cell = |row| grid[(row, col)].piece != Piece::Hole;
        (0..row).any(is_cell) && (row..grid.rows).any(is_cell)
    });
    holes
}
