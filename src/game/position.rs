//! The one move loop, which bots, games, batches and logs all call.

use super::deal::Deal;
use super::error::Checked;
use super::rules::{Move, Refill, Rules};
use super::swap_set::{SwapBit, SwapSet};
use crate::random::Random;

/// Applies one set of rules to the boards of one level. It borrows what the level's games share,
/// so that a [`Position`] need not.
pub trait Referee: Copy {
    /// The cells, and what the goal still needs.
    type Board: Clone;
    /// The generators of new candies.
    type Refills: Clone;

    /// A board that is yet to be dealt.
    fn new_board(self) -> Self::Board;

    fn new_refills(random: &mut Random) -> Self::Refills;

    /// Deals until the board has legal swaps, and gives them.
    fn deal(self, board: &mut Self::Board, deal: Deal, random: &mut Random) -> Checked<SwapSet>;

    /// Makes a legal swap and plays its cascade, adding the new candies to `log`. Gives what that
    /// did, and the swaps that are then legal.
    fn make(
        self,
        board: &mut Self::Board,
        swap: SwapBit,
        refills: &mut Self::Refills,
        log: Option<&mut Refill>,
    ) -> Checked<(Move, SwapSet)>;

    fn needs_nothing(board: &Self::Board) -> bool;

    /// The legal swap that has `rank` others before it.
    fn nth_swap(self, position: &Position<Self::Board>, rank: u32) -> SwapBit;

    /// The choice of [`Bot::Greedy`](crate::Bot::Greedy).
    fn greedy_swap(self, position: &Position<Self::Board>, random: &mut Random) -> SwapBit;
}

/// A game's random numbers. They lie outside its position, so that a copy of that knows no future.
#[derive(Clone)]
pub struct Draws<Refills> {
    /// For deals and bots.
    pub random: Random,
    pub refills: Refills,
}

/// A game as it stands. Until it is over, it always has a legal swap.
#[derive(Clone, Copy)]
pub struct Position<Board> {
    pub board: Board,
    legal: SwapSet,
    pub moves_left: u32,
    has_goal: bool,
    pub is_won: bool,
}

impl<Board> Position<Board> {
    /// Deals a game from its own stream of random numbers.
    #[inline(always)]
    pub fn begin<R: Referee<Board = Board>>(
        referee: R,
        rules: &Rules,
        first_deal: Deal,
        mut random: Random,
    ) -> Checked<(Self, Draws<R::Refills>)> {
        let refills = R::new_refills(&mut random);
        let mut board = referee.new_board();
        let legal = referee.deal(&mut board, first_deal, &mut random)?;
        let has_goal = rules.goal.is_some();
        let position = Self { board, legal, moves_left: rules.moves, has_goal, is_won: false };
        Ok((position, Draws { random, refills }))
    }

    #[inline(always)]
    pub fn legal(&self) -> &SwapSet {
        &self.legal
    }

    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.moves_left == 0 || self.is_won
    }

    /// Plays a legal swap in a game that is not over, and deals again if that leaves the board dead.
    #[inline(always)]
    pub fn play<R: Referee<Board = Board>>(
        &mut self,
        referee: R,
        swap: SwapBit,
        draws: &mut Draws<R::Refills>,
        log: Option<&mut Refill>,
    ) -> Checked<Move> {
        debug_assert!(!self.is_over() && self.legal.contains(swap));
        self.moves_left -= 1;
        let played = referee.make(&mut self.board, swap, &mut draws.refills, log);
        self.is_won = self.has_goal && R::needs_nothing(&self.board);
        let (mut made, legal) = played?;
        self.legal = legal;
        if !self.has_goal {
            made.gain = made.crushed;
        }
        if legal.len() == 0 && !self.is_over() {
            made.redealt = true;
            self.legal = referee.deal(&mut self.board, Deal::Afresh, &mut draws.random)?;
        }
        Ok(made)
    }
}
