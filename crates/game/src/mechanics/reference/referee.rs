//! A game with mechanics, in plain scalar code.

use std::cmp::Reverse;

use super::legal::is_legal;
use super::round::{Round, crush};
use super::runs::runs;
use super::settle::settle;
use crate::deal::{Blanks, Candies, Dealer};
use crate::error::{Checked, LevelProblem};
use crate::goal::{Goal, Part};
use crate::mechanics::streams::Streams;
use crate::piece::{Cell, Piece};
use crate::piece_grid::{PieceGrid, Place, beside};
use crate::position::{Draws, Position, Referee};
use crate::reference::{ScalarRefills, best_swap};
use crate::rules::{MAX_ROUNDS, Mechanics, Move, Rules, Trace};
use crate::swap::Swap;
use crate::swap_set::{SwapBit, SwapSet};
use candymill_base::random::Rng;
use candymill_board::Plane;

#[derive(Clone)]
pub struct ScalarPieces {
    pub grid: PieceGrid,
    pub needs: Goal,
    /// There has been a move, and it took no chocolate.
    chocolate_spreads: bool,
}

#[derive(Clone, Copy)]
pub struct ScalarPieceReferee<'a> {
    pub rules: &'a Rules,
    pub mechanics: &'a Mechanics,
    pub dealer: &'a Dealer,
}

impl Referee for ScalarPieceReferee<'_> {
    type Board = ScalarPieces;
    type Streams = Streams<ScalarRefills>;

    fn new_streams(random: &mut Rng) -> Self::Streams {
        Streams::new(ScalarRefills::new(random), random)
    }

    fn deal(self, draws: &mut Draws<Self::Streams>) -> Checked<ScalarPieces> {
        let mut grid = self.mechanics.start.clone();
        self.dealer.deal_first(&mut draws.streams.deals, |candies| lay(candies, &mut grid))?;
        Ok(ScalarPieces { grid, needs: self.rules.needs(), chocolate_spreads: false })
    }

    fn redeal(self, board: &mut ScalarPieces, draws: &mut Draws<Self::Streams>) -> Checked<()> {
        let blanks = Blanks::of_plain_candies(&board.grid);
        let mut grid = board.grid.clone();
        let deals = &mut draws.streams.deals;
        if self.dealer.deal_blanks(&blanks, deals, |candies| lay(candies, &mut grid)) {
            board.grid = grid;
        }
        Ok(())
    }

    fn prepare(self, board: &mut ScalarPieces, streams: &mut Self::Streams) {
        let ScalarPieces { grid, needs, chocolate_spreads } = board;
        if *chocolate_spreads {
            let chocolate = grid.find(|cell| cell.piece == Piece::Chocolate);
            let neighbours = Vec::from_iter(chocolate.into_iter().flat_map(beside));
            turn_one(grid, &neighbours, Piece::Chocolate, &mut streams.chocolate);
        }
        let on_board = grid.find(|cell| cell.piece == Piece::Ingredient).len() as u32;
        if on_board < needs.parts[Part::Ingredients].min(self.mechanics.max_ingredients) {
            let spawners = &self.mechanics.ingredient_spawners;
            turn_one(grid, spawners, Piece::Ingredient, &mut streams.ingredients);
        }
    }

    fn legal_swaps(self, board: &ScalarPieces) -> SwapSet {
        SwapSet::of(legal_swaps(&board.grid), board.grid.rows)
    }

    fn make(
        self,
        ScalarPieces { grid, needs, chocolate_spreads }: &mut ScalarPieces,
        swap: SwapBit,
        streams: &mut Self::Streams,
        mut trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        let bounds = self.rules.refill_bounds();
        let swap = swap.swap(grid.rows);
        grid.exchange(swap.first(), swap.second());
        *chocolate_spreads = true;
        let mut made = Move::default();
        while made.rounds < MAX_ROUNDS {
            let swap = (made.rounds == 0).then_some(swap);
            let mut round = crush(grid, self.mechanics.makes_specials, swap);
            round.taken[Part::Ingredients] = settle(grid, self.mechanics, |counts| {
                let log = trace.as_deref_mut().map(|trace| &mut trace.refill);
                streams.refills.draw(counts, &bounds, log)
            });
            if let Some(trace) = &mut trace {
                trace.hits.push(Plane::of_places(&round.hit, grid.rows));
            }
            made.rounds += 1;
            made.crushed += round.crushed.len() as u32;
            made.gain += take(needs, &round, grid.cols);
            if round.taken[Part::Chocolate] > 0 {
                *chocolate_spreads = false;
            }
            if runs(grid).is_empty() && grid.find(|cell| cell.piece == Piece::Spark).is_empty() {
                return Ok(made);
            }
        }
        Err(LevelProblem::EndlessMove)
    }

    fn needs_nothing(board: &ScalarPieces) -> bool {
        board.needs.is_nothing()
    }

    fn greedy_swap(self, position: &Position<ScalarPieces>, random: &mut Rng) -> SwapBit {
        let ScalarPieces { grid, needs, .. } = &position.board;
        best_swap(position.legal(), grid.rows, random, |swap| {
            let mut grid = grid.clone();
            grid.exchange(swap.first(), swap.second());
            let round = crush(&mut grid, self.mechanics.makes_specials, Some(swap));
            (take(&mut needs.clone(), &round, grid.cols), round.crushed.len() as u32)
        })
    }
}

fn legal_swaps(grid: &PieceGrid) -> impl Iterator<Item = Swap> {
    Swap::all(grid.rows, grid.cols).filter(|&swap| is_legal(grid, swap))
}

/// Gives the board a deal's colours, and says whether it then has a legal swap.
fn lay(candies: &Candies, grid: &mut PieceGrid) -> bool {
    for (row, col) in grid.places() {
        grid[(row, col)].color = candies.row(row)[col].into();
    }
    legal_swaps(grid).next().is_some()
}

/// One of the plain candies on `places`, if there are any, becomes `piece`.
fn turn_one(grid: &mut PieceGrid, places: &[Place], piece: Piece, random: &mut Rng) {
    let mut candies = grid.find(Cell::is_plain);
    candies.retain(|place| places.contains(place));
    // The order of a plane's bits: by column, from the bottom.
    candies.sort_by_key(|&(row, col)| (col, Reverse(row)));
    if !candies.is_empty() {
        grid[random.pick(&candies)] = Cell::colorless(piece);
    }
}

/// Takes what a round did off the goal, and gives its gain.
fn take(needs: &mut Goal, round: &Round, cols: usize) -> u32 {
    let mut gain = needs.take_parts(&round.taken);
    for &color in &round.crushed {
        gain += needs.take_candy(color);
    }
    for &(row, col) in &round.cleared {
        gain += needs.take_jelly(row * cols + col);
    }
    gain
}
