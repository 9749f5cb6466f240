//! [`Playthrough`]: a bot's game, reported one move at a time.
//!
//! [`Level::play`] is faster, but returns only sums. Code that explains, logs or displays a game
//! needs to see each move, and a log must be able to pause when its buffer is full. Such code steps
//! a `Playthrough` instead. The games are the same either way, with SIMD or scalar rules.

use candymill_base::random::Rng;
use candymill_board::{Engine, Grid};

use crate::bots::Player;
use crate::goal::Goal;
use crate::level::Level;
use crate::level::validate::{LevelError, LevelSpec};
use crate::piece::PieceGrid;
use crate::position::{GameRng, Move, Position, Refill, RngStreams, Rules, Trace};
use crate::scalar::{ScalarBoard, ScalarRefillRng, ScalarRules};
use crate::score::Score;
use crate::simd::{SimdState, with_rules};
use crate::swap::Swap;

/// One game that a bot plays, a move for each call of [`step`](Self::step). Between the calls it
/// can be inspected, put aside, or sent to another thread.
pub struct Playthrough {
    level: Level,
    player: Player,
    state: State,
    trace: Trace,
}

/// A move that a bot has made. The board that it was made on is what [`Playthrough::board`]
/// returned before the step.
#[derive(Clone, Copy)]
pub struct MoveEvent<'a> {
    /// The number of moves that came before this one.
    pub number: u32,
    /// Whether the move was made on a new deal that had replaced a board without a legal swap.
    pub follows_redeal: bool,
    /// The swap that the bot chose.
    pub swap: Swap,
    /// What the swap and its cascade did.
    pub outcome: Move,
    /// The new candies that fell in.
    pub refill: &'a Refill,
    /// Whether the move won the game.
    pub is_win: bool,
}

/// The position and the random numbers of a game, under SIMD or scalar rules.
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one")]
enum State {
    Simd(SimdState),
    Scalar(Position<ScalarBoard>, Box<GameRng<RngStreams<ScalarRefillRng>>>),
}

/// Evaluates `$work` with the rule set, position and generators of a [`State`].
macro_rules! with_state {
    ($state:expr, $level:expr, $rules:pat, $position:pat, $rng:pat => $work:expr) => {
        match $state {
            State::Simd(state) => with_rules!(state, &$level.0, $rules, $position, $rng => $work),
            State::Scalar($position, $rng) => {
                let $rules = &ScalarRules::new(&$level.0);
                $work
            }
        }
    };
}

impl Playthrough {
    /// Deals game `number` of a seed, and counts it in `score`, which must have come from
    /// [`Level::empty_score`]. Fails if the level cannot be dealt.
    pub fn start(
        engine: Engine,
        level: &Level,
        player: Player,
        seed: u64,
        number: u64,
        score: &mut Score,
    ) -> Result<Self, LevelError> {
        let spec = &level.0.spec;
        let random = Rng::new(seed, number);
        let state = match engine {
            Engine::Simd(cpu) => State::Simd(SimdState::begin(cpu, &level.0, random)?),
            Engine::Scalar => {
                let (position, rng) = Position::begin(&ScalarRules::new(&level.0), spec, random)?;
                State::Scalar(position, rng.into())
            }
        };
        with_state!(&state, level, rules, position, _ => {
            score.add_game(position);
            score_ending(rules, spec, position, score);
        });
        Ok(Self { level: level.clone(), player, state, trace: Trace::default() })
    }

    /// Makes the bot's next move, and counts it in `score`. The game must not be over.
    ///
    /// Fails for the same reasons as [`Game::play`](crate::Game::play). After an error, the game
    /// must not be stepped again.
    pub fn step(&mut self, score: &mut Score) -> Result<MoveEvent<'_>, LevelError> {
        let Self { level, player, state, trace } = self;
        let policy = level.policy(*player);
        trace.clear();
        with_state!(state, level, rules, position, rng => {
            let number = level.moves() - position.moves_left;
            let follows_redeal = position.is_redealt;
            let choices = position.legal().len();
            let swap = policy.choose(rules, position, &mut rng.random);
            let outcome = position.play(rules, swap, rng, Some(trace))?;
            score.add_move(choices, outcome);
            if let Some(explanation) = &mut score.explanation {
                explanation.add_hits(&trace.hits);
            }
            score_ending(rules, &level.0.spec, position, score);
            let swap = swap.to_swap(level.rows());
            let is_win = position.is_won;
            Ok(MoveEvent { number, follows_redeal, swap, outcome, refill: &trace.refill, is_win })
        })
    }

    /// Whether the game is won, stuck or out of moves.
    pub fn is_over(&self) -> bool {
        with_state!(&self.state, self.level, _, position, _ => position.is_over())
    }

    /// Whether the level has a goal and that goal is met.
    pub fn is_won(&self) -> bool {
        with_state!(&self.state, self.level, _, position, _ => position.is_won)
    }

    /// Whether the game is lost because no new deal gave the board a legal swap.
    pub fn is_stuck(&self) -> bool {
        with_state!(&self.state, self.level, _, position, _ => position.is_stuck)
    }

    /// Returns the number of moves made so far.
    pub fn moves_made(&self) -> u32 {
        let left = with_state!(&self.state, self.level, _, position, _ => position.moves_left);
        self.level.moves() - left
    }

    /// Returns the current board, cell by cell.
    pub fn board(&self) -> PieceGrid {
        with_state!(&self.state, self.level, rules, position, _ => {
            rules.piece_grid(&position.board)
        })
    }

    /// Overwrites `grid` with the current board's colours and holes.
    pub fn store_colors(&self, grid: &mut Grid) {
        with_state!(&self.state, self.level, rules, position, _ => {
            rules.store_colors(&position.board, grid);
        });
    }

    /// Returns the layers of jelly that are left on each cell, top row first.
    pub fn jelly(&self) -> Vec<Vec<u32>> {
        self.remaining_goal().jelly_rows(self.level.cols())
    }

    /// Returns the name of each part of the goal, and how much of it is left.
    pub fn needed(&self) -> Vec<(String, u32)> {
        self.level.0.spec.goal_or_empty().named_parts_left(&self.remaining_goal())
    }

    pub(crate) fn remaining_goal(&self) -> Goal {
        with_state!(&self.state, self.level, rules, position, _ => {
            rules.remaining_goal(&position.board)
        })
    }
}

/// Counts how a game has ended. For a game that goes on, this adds nothing.
fn score_ending<R: Rules>(
    rules: &R,
    spec: &LevelSpec,
    position: &Position<R::Board>,
    score: &mut Score,
) {
    score.add_ending(position);
    if position.is_over()
        && !position.is_won
        && let Some(explanation) = &mut score.explanation
        && let Some(goal) = &spec.goal
    {
        let board = &position.board;
        explanation.add_loss(goal, &rules.remaining_goal(board), || rules.piece_grid(board));
    }
}

/// These methods let the tests inspect a game on any engine, and choose its swaps as they would for
/// a `Game`.
#[cfg(test)]
impl Playthrough {
    pub(crate) fn play(&mut self, swap: Swap) -> Result<Move, LevelError> {
        if self.is_over() {
            return Ok(Move::default());
        }
        with_state!(&mut self.state, self.level, rules, position, rng => {
            Ok(position.play_checked(rules, &self.level.0.spec, swap, rng)?)
        })
    }

    pub(crate) fn swaps(&self) -> Vec<Swap> {
        let legal = with_state!(&self.state, self.level, _, position, _ => position.legal());
        legal.to_sorted_swaps(self.level.rows())
    }

    pub(crate) fn to_rows(&self) -> Vec<Vec<i32>> {
        let mut grid = Grid::default();
        self.store_colors(&mut grid);
        crate::game::signed_rows(&grid)
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(crate) fn features(&self) -> crate::bots::features::Features {
        use crate::bots::features::Evaluate;
        with_state!(&self.state, self.level, rules, position, _ => {
            rules.features(&position.board, self.level.eval_tables())
        })
    }
}
