//! One game on any engine, without its level: what a caller holds from one move to the next.

use super::bots::Policy;
use super::error::Checked;
use super::goal::{Goal, PartCounts};
use super::mechanics::reference::referee::ScalarPieces;
use super::mechanics::streams::Streams;
use super::mechanics::tuned::referee::PieceBoard;
use super::piece_grid::PieceGrid;
use super::position::{Draws, Position};
use super::prepared::Prepared;
use super::reference::{ScalarBoard, ScalarRefills};
use super::refill::Generators;
use super::rules::{Move, Trace};
use super::score::Score;
use super::swap_set::SwapBit;
use super::tuned::{TileBoard, store_colors};
use candymill_base::random::Rng;
use candymill_board::{Cpu, Engine, Grid, vectorized_up_to_avx2};

/// Games with mechanics are boxed, so that a batch of others stays small.
#[derive(Clone)]
pub enum State {
    Tuned(Position<TileBoard>, Draws<Generators>, Cpu),
    Reference(Position<ScalarBoard>, Draws<ScalarRefills>),
    TunedPieces(Box<Position<PieceBoard>>, Box<Draws<Streams<Generators>>>, Cpu),
    ReferencePieces(Box<Position<ScalarPieces>>, Box<Draws<Streams<ScalarRefills>>>),
}

/// Evaluates `$work` with the position of any engine, and if asked with its referee and draws.
macro_rules! with {
    ($state:expr, $position:ident => $work:expr) => {
        match $state {
            State::Tuned($position, ..) => $work,
            State::Reference($position, _) => $work,
            State::TunedPieces($position, ..) => $work,
            State::ReferencePieces($position, _) => $work,
        }
    };
    ($state:expr, $level:expr, $referee:ident, $position:ident, $draws:pat => $work:expr) => {
        match $state {
            State::Tuned($position, $draws, cpu) => vectorized_up_to_avx2!(cpu, simd => {
                let $referee = $level.on_tile::<_, 4>(simd, *cpu);
                $work
            }),
            State::Reference($position, $draws) => {
                let $referee = $level.scalar();
                $work
            }
            State::TunedPieces($position, $draws, cpu) => vectorized_up_to_avx2!(cpu, simd => {
                let $referee = $level.pieces_on_tile::<_, 4>(simd, *cpu);
                $work
            }),
            State::ReferencePieces($position, $draws) => {
                let $referee = $level.scalar_pieces();
                $work
            }
        }
    };
}

pub(super) use with;

impl State {
    /// Deals game `number` of a seed.
    pub fn begin(engine: Engine, level: &Prepared, seed: u64, number: u64) -> Checked<Self> {
        let rules = &level.rules;
        let random = Rng::new(seed, number);
        Ok(match (engine, rules.mechanics.is_some()) {
            (Engine::Simd(cpu), false) => {
                let (position, draws) = vectorized_up_to_avx2!(cpu, simd => {
                    Position::begin(level.on_tile::<_, 4>(simd, cpu), rules, random)
                })?;
                Self::Tuned(position, draws, cpu)
            }
            (Engine::Scalar, false) => {
                let (position, draws) = Position::begin(level.scalar(), rules, random)?;
                Self::Reference(position, draws)
            }
            (Engine::Simd(cpu), true) => {
                let (position, draws) = vectorized_up_to_avx2!(cpu, simd => {
                    Position::begin(level.pieces_on_tile::<_, 4>(simd, cpu), rules, random)
                })?;
                Self::TunedPieces(position.into(), draws.into(), cpu)
            }
            (Engine::Scalar, true) => {
                let (position, draws) = Position::begin(level.scalar_pieces(), rules, random)?;
                Self::ReferencePieces(position.into(), draws.into())
            }
        })
    }

    pub fn is_over(&self) -> bool {
        with!(self, position => position.is_over())
    }

    /// The board. Without mechanics, it has plain candies and holes.
    pub fn grid(&self, level: &Prepared) -> PieceGrid {
        match self {
            Self::Tuned(position, ..) => {
                let mut grid = level.rules.board.clone();
                store_colors(&position.board.quad, &mut grid);
                PieceGrid::of_plain(&grid)
            }
            Self::Reference(position, _) => PieceGrid::of_plain(&position.board.grid),
            Self::TunedPieces(position, ..) => {
                position.board.pieces.to_grid(&level.scalar_pieces().mechanics.start)
            }
            Self::ReferencePieces(position, _) => position.board.grid.clone(),
        }
    }

    /// What is left of the goal.
    pub fn needs(&self, level: &Prepared) -> Goal {
        let Grid { rows, cols, .. } = level.rules.board;
        match self {
            Self::Tuned(position, ..) => {
                position.board.needs.to_goal(PartCounts::default(), rows, cols)
            }
            Self::TunedPieces(position, ..) => {
                position.board.needs.to_goal(position.board.parts, rows, cols)
            }
            Self::Reference(position, _) => position.board.needs.clone(),
            Self::ReferencePieces(position, _) => position.board.needs.clone(),
        }
    }

    /// Plays a legal swap in a game that is not over.
    pub fn play(
        &mut self,
        level: &Prepared,
        swap: SwapBit,
        trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        with!(self, level, referee, position, draws => position.play(referee, swap, draws, trace))
    }

    /// Replaces all that the game is yet to draw.
    pub fn redraw(&mut self, level: &Prepared, random: Rng) {
        with!(self, level, referee, _position, draws => {
            let fresh = Draws::new(referee, random);
            draws.random = fresh.random;
            draws.streams = fresh.streams;
        });
    }

    /// Counts a game that has just been dealt.
    pub fn score_deal(&self, level: &Prepared, score: &mut Score) {
        with!(self, position => score.add_game(position));
        self.score_ending(level, score);
    }

    /// Makes a player's move in a game that is not over, and counts it. `trace` is overwritten.
    pub fn play_scored(
        &mut self,
        level: &Prepared,
        policy: Policy<'_>,
        score: &mut Score,
        trace: &mut Trace,
    ) -> Checked<(SwapBit, Move)> {
        let choices = with!(&self, position => position.legal().len());
        let mut random = self.bot_draws().clone();
        let swap = self.choose(level, policy, &mut random);
        *self.bot_draws() = random;
        trace.clear();
        let made = self.play(level, swap, Some(trace))?;
        score.add_move(choices, made);
        if let Some(explanation) = &mut score.explanation {
            explanation.add_hits(&trace.hits);
        }
        self.score_ending(level, score);
        Ok((swap, made))
    }

    /// A player's swap in a game that is not over.
    pub fn choose(&self, level: &Prepared, policy: Policy<'_>, random: &mut Rng) -> SwapBit {
        with!(self, level, referee, position, _ => policy.choose(referee, position, random))
    }

    fn bot_draws(&mut self) -> &mut Rng {
        match self {
            Self::Tuned(_, draws, _) => &mut draws.random,
            Self::Reference(_, draws) => &mut draws.random,
            Self::TunedPieces(_, draws, _) => &mut draws.random,
            Self::ReferencePieces(_, draws) => &mut draws.random,
        }
    }

    fn score_ending(&self, level: &Prepared, score: &mut Score) {
        with!(self, position => score.add_ending(position));
        let is_lost = with!(self, position => position.is_over() && !position.is_won);
        if is_lost
            && let Some(explanation) = &mut score.explanation
            && let Some(goal) = &level.rules.goal
        {
            explanation.add_loss(goal, &self.needs(level), || self.grid(level));
        }
    }
}
