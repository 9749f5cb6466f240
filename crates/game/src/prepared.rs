//! What the games of a level share, and the loop that plays them without a stop.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::bots::Policy;
use super::deal::Dealer;
use super::error::Checked;
use super::lookahead::{Guide, Surveyor};
use super::mechanics::reference::referee::ScalarPieceReferee;
use super::mechanics::tuned::level::PieceLevel;
use super::mechanics::tuned::referee::PieceReferee;
use super::position::Position;
use super::reference::ScalarReferee;
use super::rules::Rules;
use super::score::Score;
use super::tuned::{TileLevel, TileReferee};
use candymill_base::random::Rng;
use candymill_board::{Cpu, Engine, vectorized_up_to_avx2};

pub struct Prepared {
    pub rules: Rules,
    dealer: Dealer,
    pub tiles: TileLevel,
    /// There if the rules have mechanics.
    pub pieces: Option<Box<PieceLevel>>,
    /// Made when a bot first needs it.
    pub guide: OnceLock<Guide>,
}

impl Prepared {
    pub fn new(rules: Rules) -> Self {
        let dealer = Dealer::new(&rules);
        let tiles = TileLevel::new(&rules);
        let pieces = rules.mechanics.as_ref().map(|given| Box::new(PieceLevel::new(&rules, given)));
        Self { rules, dealer, tiles, pieces, guide: OnceLock::new() }
    }

    #[inline(always)]
    pub fn on_tile<S, const PLANES: usize>(&self, simd: S, cpu: Cpu) -> TileReferee<'_, S, PLANES> {
        TileReferee { simd, cpu, level: &self.tiles, dealer: &self.dealer }
    }

    pub fn scalar(&self) -> ScalarReferee<'_> {
        ScalarReferee { rules: &self.rules, dealer: &self.dealer }
    }

    /// Takes a level with mechanics, as does [`Self::scalar_pieces`].
    #[inline(always)]
    pub fn pieces_on_tile<S, const PLANES: usize>(
        &self,
        simd: S,
        cpu: Cpu,
    ) -> PieceReferee<'_, S, PLANES> {
        let level = self.pieces.as_ref().expect("the level has mechanics");
        let mechanics = self.scalar_pieces().mechanics;
        PieceReferee { simd, cpu, tiles: &self.tiles, level, mechanics, dealer: &self.dealer }
    }

    pub fn scalar_pieces(&self) -> ScalarPieceReferee<'_> {
        let mechanics = self.rules.mechanics.as_ref().expect("the level has mechanics");
        ScalarPieceReferee { rules: &self.rules, mechanics, dealer: &self.dealer }
    }

    /// Plays the games with these numbers. Once `stop` is set, it returns before the next move.
    pub fn play(
        &self,
        engine: Engine,
        policy: Policy<'_>,
        seed: u64,
        games: Range<u64>,
        stop: &AtomicBool,
    ) -> Checked<Score> {
        // The instructions are chosen once for all the games, so that no move pays for that.
        macro_rules! tuned {
            ($cpu:ident, $referee:ident, $planes:literal) => {
                vectorized_up_to_avx2!($cpu, simd => {
                    self.play_with(self.$referee::<_, $planes>(simd, $cpu), policy, seed, games, stop)
                })
            };
        }
        let has_few_colors = self.rules.weights.len() < 8;
        match (engine, self.pieces.is_some()) {
            (Engine::Simd(cpu), false) if has_few_colors => tuned!(cpu, on_tile, 3),
            (Engine::Simd(cpu), false) => tuned!(cpu, on_tile, 4),
            (Engine::Simd(cpu), true) if has_few_colors => tuned!(cpu, pieces_on_tile, 3),
            (Engine::Simd(cpu), true) => tuned!(cpu, pieces_on_tile, 4),
            (Engine::Scalar, false) => self.play_with(self.scalar(), policy, seed, games, stop),
            (Engine::Scalar, true) => {
                self.play_with(self.scalar_pieces(), policy, seed, games, stop)
            }
        }
    }

    #[inline(always)]
    fn play_with(
        &self,
        referee: impl Surveyor,
        policy: Policy<'_>,
        seed: u64,
        games: Range<u64>,
        stop: &AtomicBool,
    ) -> Checked<Score> {
        let mut score = Score::new(&self.rules);
        for number in games {
            let random = Rng::new(seed, number);
            let (mut position, mut draws) = Position::begin(referee, &self.rules, random)?;
            score.add_game(&position);
            while !position.is_over() {
                if stop.load(Ordering::Relaxed) {
                    return Ok(score);
                }
                let choices = position.legal().len();
                let swap = policy.choose(referee, &position, &mut draws.random);
                score.add_move(choices, position.play(referee, swap, &mut draws, None)?);
            }
            score.add_ending(&position);
        }
        Ok(score)
    }
}
