//! Lets a bot play whole games, and adds them up.

use std::ops::Range;

use fearless_simd::Simd;

use super::deal::Deal;
use super::error::{LevelError, LevelProblem};
use super::level::{Level, Prepared};
use super::rules::{Bot, Move, Refill};
use super::score::Score;
use super::stepped::Game;
use super::swap::Swap;
use super::tuned::TileGame;
use crate::board::{Cpu, Engine, vectorized};
use crate::random::Random;

impl Level {
    /// Lets a bot play the games with these numbers, on this thread.
    ///
    /// A game depends only on the level, the bot, the seed and its number, in every release. So
    /// threads can each take a range, and [`merge`](Score::merge) their scores.
    pub fn play(&self, bot: Bot, seed: u64, games: Range<u64>) -> Result<Score, LevelError> {
        self.play_on(Engine::default(), bot, seed, games)
    }

    pub(crate) fn play_on(
        &self,
        engine: Engine,
        bot: Bot,
        seed: u64,
        games: Range<u64>,
    ) -> Result<Score, LevelError> {
        let (level, mut score) = (&*self.0, Score::new(self.moves()));
        match engine {
            Engine::Tuned(cpu) if self.colors() < 8 => {
                vectorized!(cpu, simd => play_tuned::<_, 3>(simd, cpu, level, bot, seed, games, &mut score))?;
            }
            Engine::Tuned(cpu) => {
                vectorized!(cpu, simd => play_tuned::<_, 4>(simd, cpu, level, bot, seed, games, &mut score))?;
            }
            Engine::Reference => {
                for number in games {
                    let mut game = Game::start_scored(engine, self, seed, number, &mut score)?;
                    while !game.is_over() {
                        game.play_scored(bot, &mut score, None)?;
                    }
                }
            }
        }
        Ok(score)
    }
}

impl Game {
    pub(crate) fn start_scored(
        engine: Engine,
        level: &Level,
        seed: u64,
        number: u64,
        score: &mut Score,
    ) -> Result<Self, LevelError> {
        score.games += 1;
        score.redeals += u64::from(level.0.first_deal == Deal::Afresh);
        Self::on(engine, level, seed, number)
    }

    /// Makes a bot's move in a game that is not over.
    pub(crate) fn play_scored(
        &mut self,
        bot: Bot,
        score: &mut Score,
        refill: Option<&mut Refill>,
    ) -> Result<(Swap, Move), LevelError> {
        let (number, choices) = (self.level.moves() - self.moves_left(), self.choices());
        let swap = self.choose(bot);
        let made = self.play_noting(swap, refill)?;
        score.add_move(choices, &made);
        if self.is_won() {
            score.add_win(number);
        }
        Ok((swap, made))
    }
}

/// The same games as by stepping, with the instructions chosen once for them all.
#[inline(always)]
fn play_tuned<S: Simd, const PLANES: usize>(
    simd: S,
    cpu: Cpu,
    Prepared { rules, dealer, tiles, first_deal }: &Prepared,
    bot: Bot,
    seed: u64,
    games: Range<u64>,
    score: &mut Score,
) -> Result<(), LevelProblem> {
    for number in games {
        let mut game = TileGame::new(tiles, Random::new(seed, number));
        score.games += 1;
        for move_number in 0..rules.moves {
            // A game that is yet to be dealt has no swap either.
            if game.choices == 0 {
                let deal = if move_number == 0 { *first_deal } else { Deal::Afresh };
                score.redeals += u64::from(deal == Deal::Afresh);
                game.deal(simd, tiles, dealer, deal)?;
            }
            let choices = game.choices;
            let swap = game.choose::<S, PLANES>(simd, cpu, bot);
            score.add_move(choices, &game.make::<S, PLANES>(simd, tiles, swap, |_, _| {})?);
            if rules.goal.is_some() && game.needs.are_none() {
                score.add_win(move_number);
                break;
            }
        }
    }
    Ok(())
}
