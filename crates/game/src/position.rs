//! The turn logic that bots, games, batches and logs all share.
//!
//! A [`Position`] counts moves, keeps the list of legal swaps, deals a dead board (one without a
//! legal swap) again, and decides when the game is over. Everything that touches cells is left to a
//! *rule set*, which implements [`Rules`]. A *plain* level has only candies and holes; any other
//! has *mechanics*. The game's random numbers are kept apart from the position, in a [`GameRng`].

use candymill_base::random::Rng;
use candymill_board::{Grid, Plane};

use crate::goal::Goal;
use crate::level::validate::{LevelResult, LevelSpec, MAX_LEVEL_SIDE};
use crate::piece::PieceGrid;
use crate::swap::{Swap, SwapBit, SwapSet};

/// The most rounds that one move may take. A level whose cascade goes on longer cannot be played.
pub const MAX_ROUNDS: u32 = 10_000;

/// A game between two moves. Until the game is over, there is always a legal swap.
#[derive(Clone, Copy)]
pub struct Position<Board> {
    /// The cells, and what the goal still needs.
    pub board: Board,
    legal: SwapSet,
    pub moves_left: u32,
    has_goal: bool,
    pub is_won: bool,
    /// Whether the board was dead and has been dealt again since the last swap.
    pub is_redealt: bool,
    /// Whether the board is dead and no deal helped, which ends the game.
    pub is_stuck: bool,
}

impl<Board> Position<Board> {
    /// Deals a new game, which takes all its random numbers from `random`. Fails if the level
    /// cannot be dealt.
    #[inline(always)]
    pub fn begin<R: Rules<Board = Board>>(
        rules: &R,
        spec: &LevelSpec,
        random: Rng,
    ) -> LevelResult<(Self, GameRng<R::Streams>)> {
        let mut rng = GameRng::new(rules, random);
        let mut position = Self {
            board: rules.deal(&mut rng)?,
            legal: SwapSet::default(),
            moves_left: spec.moves,
            has_goal: spec.goal.is_some(),
            is_won: false,
            is_redealt: false,
            is_stuck: false,
        };
        position.advance_turn(rules, &mut rng)?;
        Ok((position, rng))
    }

    /// Rebuilds a position from a board that was saved between two moves. If the board is dead and
    /// the game has not ended otherwise, the game is stuck.
    pub fn resume<R: Rules<Board = Board>>(
        rules: &R,
        spec: &LevelSpec,
        board: Board,
        moves_left: u32,
    ) -> Self {
        let legal = rules.legal_swaps(&board);
        let has_goal = spec.goal.is_some();
        let is_won = has_goal && R::is_goal_met(&board);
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

    /// Plays a swap and its cascade, and readies the board for the next move. The swap must be
    /// legal, and the game must not be over. Fails if the cascade does not end, or if a dead plain
    /// board cannot be dealt again.
    #[inline(always)]
    pub fn play<R: Rules<Board = Board>>(
        &mut self,
        rules: &R,
        swap: SwapBit,
        rng: &mut GameRng<R::Streams>,
        trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        debug_assert!(!self.is_over() && self.legal.contains(swap));
        self.moves_left -= 1;
        let played = rules.play_unchecked(&mut self.board, swap, &mut rng.streams, trace);
        // A cascade that fails may still have met the goal, so record the win before the `?`.
        self.is_won = self.has_goal && R::is_goal_met(&self.board);
        let mut outcome = played?;
        if !self.has_goal {
            outcome.gain = outcome.crushed;
        }
        self.advance_turn(rules, rng)?;
        outcome.redealt = self.is_redealt;
        Ok(outcome)
    }

    /// Plays any swap in a game that is not over. An illegal one costs a move and changes nothing
    /// else.
    pub fn play_checked<R: Rules<Board = Board>>(
        &mut self,
        rules: &R,
        spec: &LevelSpec,
        swap: Swap,
        rng: &mut GameRng<R::Streams>,
    ) -> LevelResult<Move> {
        let Grid { rows, cols, .. } = spec.board;
        if swap.action(rows, cols).is_some() {
            let swap = SwapBit::new(swap, rows);
            if self.legal.contains(swap) {
                return self.play(rules, swap, rng, None);
            }
        }
        self.moves_left -= 1;
        Ok(Move::default())
    }

    /// Readies the board for the next move: applies what happens between moves, lists the legal
    /// swaps, and deals again if there are none.
    #[inline(always)]
    fn advance_turn<R: Rules<Board = Board>>(
        &mut self,
        rules: &R,
        rng: &mut GameRng<R::Streams>,
    ) -> LevelResult<()> {
        if !self.is_over() {
            rules.begin_turn(&mut self.board, &mut rng.streams);
        }
        self.legal = rules.legal_swaps(&self.board);
        self.is_redealt = false;
        if self.legal.is_empty() && !self.is_over() {
            rules.redeal(&mut self.board, rng)?;
            self.legal = rules.legal_swaps(&self.board);
            self.is_stuck = self.legal.is_empty();
            self.is_redealt = !self.is_stuck;
        }
        Ok(())
    }
}

/// A rule set: the operations on the boards of one level. A rule set borrows the data that the
/// level's games share, which keeps a [`Position`] free of lifetimes.
pub trait Rules {
    /// The cells of one game, and what its goal still needs.
    type Board: Clone;
    /// The random number generators that only the rules draw from.
    type Streams: Clone;

    fn new_streams(&self, random: &mut Rng) -> Self::Streams;

    /// Deals a game's first board, which can be dead only if the level presets every cell. Fails if
    /// no deal has a legal swap and no run.
    fn deal(&self, rng: &mut GameRng<Self::Streams>) -> LevelResult<Self::Board>;

    /// Deals a dead board again. If no deal helps, a plain level fails; with mechanics the board
    /// stays as it was, and the game is stuck.
    fn redeal(&self, board: &mut Self::Board, rng: &mut GameRng<Self::Streams>) -> LevelResult<()>;

    /// Applies what happens before each move: chocolate spreads, and an ingredient enters.
    #[inline(always)]
    fn begin_turn(&self, _board: &mut Self::Board, _streams: &mut Self::Streams) {}

    /// Lists the legal swaps of a board that has no run.
    fn legal_swaps(&self, board: &Self::Board) -> SwapSet;

    /// Makes a swap, which must be legal, and plays its cascade, appending to `trace`. Fails if the
    /// cascade passes [`MAX_ROUNDS`].
    fn play_unchecked(
        &self,
        board: &mut Self::Board,
        swap: SwapBit,
        streams: &mut Self::Streams,
        trace: Option<&mut Trace>,
    ) -> LevelResult<Move>;

    /// Whether the goal needs nothing more. This is also true if the level has no goal.
    fn is_goal_met(board: &Self::Board) -> bool;

    /// Returns the swap at index `rank`, in the order of the set's bits.
    fn nth_swap(&self, swaps: &SwapSet, rank: u32) -> SwapBit {
        swaps.to_vec()[rank as usize]
    }

    /// Returns the choice of [`Bot::Greedy`](crate::Bot::Greedy), breaking ties with `random`.
    fn greedy_swap(&self, position: &Position<Self::Board>, random: &mut Rng) -> SwapBit;

    fn piece_grid(&self, board: &Self::Board) -> PieceGrid;

    /// Overwrites `grid` with the board's colours and holes.
    fn store_colors(&self, board: &Self::Board, grid: &mut Grid);

    fn remaining_goal(&self, board: &Self::Board) -> Goal;
}

/// All of a game's random number generators. They are kept outside its [`Position`], so that a bot
/// that is given the position cannot see the candies to come.
#[derive(Clone)]
pub struct GameRng<Streams> {
    /// The generator for the bot's choices, and for the deals of a plain level.
    pub random: Rng,
    pub streams: Streams,
}

impl<Streams> GameRng<Streams> {
    #[inline(always)]
    pub fn new<R: Rules<Streams = Streams>>(rules: &R, mut random: Rng) -> Self {
        let streams = rules.new_streams(&mut random);
        Self { random, streams }
    }
}

/// The generators of a game with mechanics. Each kind of draw has its own stream, and none is
/// shared with the bot. So the swaps alone replay a game, whichever bot made them.
#[derive(Clone)]
pub struct RngStreams<Refills> {
    pub refills: Refills,
    pub deals: Rng,
    pub chocolate: Rng,
    pub ingredients: Rng,
}

impl<Refills> RngStreams<Refills> {
    /// Forks the other streams from `random`, in an order that must never change.
    #[inline(always)]
    pub fn new(refills: Refills, random: &mut Rng) -> Self {
        let deals = random.fork();
        let chocolate = random.fork();
        let ingredients = random.fork();
        Self { refills, deals, chocolate, ingredients }
    }
}

/// The outcome of one move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The number of rounds in the move's cascade. An illegal swap has none.
    pub rounds: u32,
    /// The number of candies removed.
    pub crushed: u32,
    /// How much the move took off all parts of the goal together, or the number of candies removed
    /// if the level has no goal.
    pub gain: u32,
    /// Whether the move left the board without a legal swap, so that the game goes on with a new
    /// deal.
    pub redealt: bool,
}

/// The colours of a move's new candies: for each column, in the order in which they entered.
pub type Refill = [Vec<u8>; MAX_LEVEL_SIDE];

/// The details of one move, which are recorded only for logs and explanations.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Trace {
    pub refill: Refill,
    /// For each round, the cells that a run or a blast hit.
    pub hits: Vec<Plane>,
}

impl Trace {
    pub fn clear(&mut self) {
        self.refill.iter_mut().for_each(Vec::clear);
        self.hits.clear();
    }
}
