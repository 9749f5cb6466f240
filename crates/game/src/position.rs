//! The one move loop, which bots, games, batches and logs all call.

use super::error::Checked;
use super::rules::{Move, Rules, Trace};
use super::swap_set::{SwapBit, SwapSet};
use candymill_base::random::Rng;

/// Applies one set of rules to the boards of one level. It borrows what the level's games share,
/// so that a [`Position`] need not.
pub trait Referee: Copy {
    /// The cells, and what the goal still needs.
    type Board: Clone;
    /// The random numbers that the rules keep to themselves.
    type Streams: Clone;

    fn new_streams(random: &mut Rng) -> Self::Streams;

    /// A game's first board. Only one that the level gives whole can be dead.
    fn deal(self, draws: &mut Draws<Self::Streams>) -> Checked<Self::Board>;

    /// Deals a dead board again. If it stays dead, the game is stuck.
    fn redeal(self, board: &mut Self::Board, draws: &mut Draws<Self::Streams>) -> Checked<()>;

    /// What happens to the board before each move.
    #[inline(always)]
    fn prepare(self, _board: &mut Self::Board, _streams: &mut Self::Streams) {}

    fn legal_swaps(self, board: &Self::Board) -> SwapSet;

    /// Makes a legal swap and plays its cascade, adding to `trace`.
    fn make(
        self,
        board: &mut Self::Board,
        swap: SwapBit,
        streams: &mut Self::Streams,
        trace: Option<&mut Trace>,
    ) -> Checked<Move>;

    fn needs_nothing(board: &Self::Board) -> bool;

    /// The swap that has `rank` others before it.
    fn nth_swap(self, swaps: &SwapSet, rank: u32) -> SwapBit {
        swaps.to_vec()[rank as usize]
    }

    /// The choice of [`Bot::Greedy`](crate::Bot::Greedy).
    fn greedy_swap(self, position: &Position<Self::Board>, random: &mut Rng) -> SwapBit;
}

/// A game's random numbers. They lie outside its position, so that a copy of that knows no future.
#[derive(Clone)]
pub struct Draws<Streams> {
    /// For bots, and for the deals of a level without mechanics.
    pub random: Rng,
    pub streams: Streams,
}

impl<Streams> Draws<Streams> {
    #[inline(always)]
    pub fn new<R: Referee<Streams = Streams>>(_referee: R, mut random: Rng) -> Self {
        let streams = R::new_streams(&mut random);
        Self { random, streams }
    }
}

/// A game as it stands. Until it is over, it always has a legal swap.
#[derive(Clone, Copy)]
pub struct Position<Board> {
    pub board: Board,
    legal: SwapSet,
    pub moves_left: u32,
    has_goal: bool,
    pub is_won: bool,
    /// The board was dead, and has been dealt again since the last swap.
    pub is_redealt: bool,
    /// The board is dead, and no deal helped.
    pub is_stuck: bool,
}

impl<Board> Position<Board> {
    /// Deals a game from its own stream of random numbers.
    #[inline(always)]
    pub fn begin<R: Referee<Board = Board>>(
        referee: R,
        rules: &Rules,
        random: Rng,
    ) -> Checked<(Self, Draws<R::Streams>)> {
        let mut draws = Draws::new(referee, random);
        let mut position = Self {
            board: referee.deal(&mut draws)?,
            legal: SwapSet::default(),
            moves_left: rules.moves,
            has_goal: rules.goal.is_some(),
            is_won: false,
            is_redealt: false,
            is_stuck: false,
        };
        position.open_turn(referee, &mut draws)?;
        Ok((position, draws))
    }

    /// Takes a board as it was between two moves. If it is dead before its end, the game is stuck.
    #[inline(always)]
    pub fn resume<R: Referee<Board = Board>>(
        referee: R,
        rules: &Rules,
        board: Board,
        moves_left: u32,
    ) -> Self {
        let legal = referee.legal_swaps(&board);
        let has_goal = rules.goal.is_some();
        let is_won = has_goal && R::needs_nothing(&board);
        let is_stuck = legal.is_empty() && moves_left > 0 && !is_won;
        Self { board, legal, moves_left, has_goal, is_won, is_redealt: false, is_stuck }
    }

    #[inline(always)]
    pub fn legal(&self) -> &SwapSet {
        &self.legal
    }

    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.moves_left == 0 || self.is_won || self.is_stuck
    }

    /// Plays a legal swap in a game that is not over, and readies the board for the next.
    #[inline(always)]
    pub fn play<R: Referee<Board = Board>>(
        &mut self,
        referee: R,
        swap: SwapBit,
        draws: &mut Draws<R::Streams>,
        trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        debug_assert!(!self.is_over() && self.legal.contains(swap));
        self.moves_left -= 1;
        let played = referee.make(&mut self.board, swap, &mut draws.streams, trace);
        self.is_won = self.has_goal && R::needs_nothing(&self.board);
        let mut made = played?;
        if !self.has_goal {
            made.gain = made.crushed;
        }
        self.open_turn(referee, draws)?;
        made.redealt = self.is_redealt;
        Ok(made)
    }

    #[inline(always)]
    fn open_turn<R: Referee<Board = Board>>(
        &mut self,
        referee: R,
        draws: &mut Draws<R::Streams>,
    ) -> Checked<()> {
        if !self.is_over() {
            referee.prepare(&mut self.board, &mut draws.streams);
        }
        self.legal = referee.legal_swaps(&self.board);
        self.is_redealt = false;
        if self.legal.is_empty() && !self.is_over() {
            referee.redeal(&mut self.board, draws)?;
            self.legal = referee.legal_swaps(&self.board);
            self.is_stuck = self.legal.is_empty();
            self.is_redealt = !self.is_stuck;
        }
        Ok(())
    }
}
