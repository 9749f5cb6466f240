//! The two SIMD implementations of the game's [`Rules`], which play on bitboards.
//!
//! A board of up to 16x16 cells is stored as *bit planes*: one 256-bit [bitboard] for each bit of a
//! cell's colour, so that a single operation works on every cell at once. [`plain`] plays levels
//! that have only candies and holes. [`mechanics`] adds planes for the other pieces, and is about
//! half as fast, which is why both exist. They share [`movegen`] and [`refill`].
//!
//! The instruction set is chosen at run time, inside each method of a rule set, by `with_planes!`
//! or `vectorized_up_to_avx2!`. Everything that is called under those macros must be
//! `#[inline(always)]`, or it is compiled for the oldest CPUs and runs many times slower. The
//! methods themselves are `#[inline(never)]`, so that `Level::play`, `Game` and the lookahead bot
//! all share one copy of each. Inlining them into their callers would save about a tenth of the
//! instructions on AVX2, but makes this crate three times slower to compile.

pub mod bitboard;
pub mod blasts;
pub mod mechanics;
pub mod movegen;
pub mod pieces;
pub mod plain;
pub mod refill;
pub mod settling;

use candymill_base::random::Rng;
use candymill_board::Cpu;

use crate::goal::Goal;
use crate::level::CompiledLevel;
use crate::level::validate::LevelResult;
use crate::piece::PieceGrid;
use crate::position::{GameRng, Position, RngStreams, Rules};
use crate::simd::mechanics::{MechanicsBoard, MechanicsRules};
use crate::simd::plain::{PlainBoard, PlainRules};
use crate::simd::refill::RefillRng;

/// A game in progress under one of the two SIMD rule sets, with the instruction set that plays it.
/// The caller keeps the level. Games with mechanics are boxed, so that a batch of plain games stays
/// small.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "plain games are stepped without an indirection")]
pub enum SimdState {
    Plain(Position<PlainBoard>, GameRng<RefillRng>, Cpu),
    Mechanics(Box<Position<MechanicsBoard>>, Box<GameRng<RngStreams<RefillRng>>>, Cpu),
}

/// Evaluates `$work` with the [`Position`] of a [`SimdState`], whichever rule set it has.
macro_rules! with_position {
    ($state:expr, $position:pat => $work:expr) => {
        match $state {
            SimdState::Plain($position, ..) => $work,
            SimdState::Mechanics($position, ..) => $work,
        }
    };
}

/// Evaluates `$work` with the rule set, position and generators of a [`SimdState`] of `$level`.
macro_rules! with_rules {
    ($state:expr, $level:expr, $rules:pat, $position:pat, $rng:pat => $work:expr) => {
        match $state {
            SimdState::Plain($position, $rng, cpu) => {
                let $rules = &$crate::simd::plain::PlainRules::new(cpu, $level);
                $work
            }
            SimdState::Mechanics($position, $rng, cpu) => {
                let $rules = &$crate::simd::mechanics::MechanicsRules::new(cpu, $level);
                $work
            }
        }
    };
}

/// Evaluates `$work` as compiled for `$cpu`, with `$simd` bound to `fearless_simd`'s token for that
/// CPU, and the constant `$planes` set to the number of colour planes that `$level` is played on.
///
/// Four planes suit every level. Up to seven colours fit in three, which is enough faster to be
/// worth a second copy of `$work` for each instruction set.
macro_rules! with_planes {
    ($cpu:expr, $level:expr, $simd:ident, $planes:ident => $work:expr) => {
        if $level.planes.fits_three_planes {
            const $planes: usize = 3;
            candymill_board::vectorized_up_to_avx2!($cpu, $simd => $work)
        } else {
            const $planes: usize = 4;
            candymill_board::vectorized_up_to_avx2!($cpu, $simd => $work)
        }
    };
}

pub(crate) use with_planes;
pub(crate) use with_position;
pub(crate) use with_rules;

impl SimdState {
    /// Deals a new game, which takes all its random numbers from `random`. Fails if the level
    /// cannot be dealt.
    pub fn begin(cpu: Cpu, level: &CompiledLevel, random: Rng) -> LevelResult<Self> {
        let spec = &level.spec;
        Ok(if spec.mechanics.is_none() {
            let (position, rng) = Position::begin(&PlainRules::new(&cpu, level), spec, random)?;
            Self::Plain(position, rng, cpu)
        } else {
            let (position, rng) = Position::begin(&MechanicsRules::new(&cpu, level), spec, random)?;
            Self::Mechanics(position.into(), rng.into(), cpu)
        })
    }

    pub fn piece_grid(&self, level: &CompiledLevel) -> PieceGrid {
        with_rules!(self, level, rules, position, _ => rules.piece_grid(&position.board))
    }

    pub fn remaining_goal(&self, level: &CompiledLevel) -> Goal {
        with_rules!(self, level, rules, position, _ => rules.remaining_goal(&position.board))
    }
}
