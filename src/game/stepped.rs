//! One game, a move at a time, on either engine.

use std::fmt;

use super::bots::Bot;
use super::error::{Checked, LevelError};
use super::level::{Level, Prepared};
use super::position::{Draws, Position};
use super::reference::{ScalarBoard, ScalarRefills};
use super::refill::Generators;
use super::rules::{Move, Refill};
use super::score::Score;
use super::swap::Swap;
use super::swap_set::SwapBit;
use super::tuned::TileBoard;
use crate::board::{CellValues, Cpu, Engine, Grid, vectorized};
use crate::random::Random;

/// A game in progress. Until it is over, it always has a legal swap. A clone plays on by itself,
/// with the same new candies to come.
///
/// ```
/// use candymill::{Game, Level};
///
/// let level = Level::builder(7, 7, 5, 10).total(20).build()?;
/// let mut game = Game::new(&level, 0, 0)?;
/// while !game.is_over() {
///     let first = game.swaps()[0];
///     assert!(game.play(first)?.crushed >= 3);
/// }
/// assert!(game.is_won() && game.moves_left() >= 3);
/// # Ok::<(), candymill::LevelError>(())
/// ```
#[derive(Clone)]
pub struct Game {
    level: Level,
    pub(super) state: State,
    /// The level turned out impossible, which ends the game.
    failed: bool,
}

#[derive(Clone)]
pub(super) enum State {
    Tuned(Position<TileBoard>, Draws<Generators>, Cpu),
    Reference(Position<ScalarBoard>, Draws<ScalarRefills>),
}

/// Evaluates `$work` with the position of either engine, and if asked with its referee and draws.
macro_rules! either {
    ($state:expr, $position:ident => $work:expr) => {
        match $state {
            State::Tuned($position, ..) => $work,
            State::Reference($position, _) => $work,
        }
    };
    ($game:ident, $referee:ident, $position:ident, $draws:ident => $work:expr) => {
        match &mut $game.state {
            State::Tuned($position, $draws, cpu) => vectorized!(cpu, simd => {
                let $referee = $game.level.0.on_tile::<_, 4>(simd, *cpu);
                $work
            }),
            State::Reference($position, $draws) => {
                let $referee = $game.level.0.scalar();
                $work
            }
        }
    };
}

impl Game {
    /// Deals game `number` of a seed: the one that `candymill play` and [`Level::play`] begin with.
    pub fn new(level: &Level, seed: u64, number: u64) -> Result<Self, LevelError> {
        Ok(Self::on(Engine::default(), level, seed, number)?)
    }

    pub(super) fn on(engine: Engine, level: &Level, seed: u64, number: u64) -> Checked<Self> {
        let Prepared { rules, first_deal, .. } = &*level.0;
        let random = Random::new(seed, number);
        let state = match engine {
            Engine::Tuned(cpu) => {
                let (position, draws) = vectorized!(cpu, simd => {
                    Position::begin(level.0.on_tile::<_, 4>(simd, cpu), rules, *first_deal, random)
                })?;
                State::Tuned(position, draws, cpu)
            }
            Engine::Reference => {
                let (position, draws) =
                    Position::begin(level.0.scalar(), rules, *first_deal, random)?;
                State::Reference(position, draws)
            }
        };
        Ok(Self { level: level.clone(), state, failed: false })
    }

    /// Deals a game for [`Self::play_scored`], and counts it in `score`.
    pub(crate) fn start_scored(
        engine: Engine,
        level: &Level,
        seed: u64,
        number: u64,
        score: &mut Score,
    ) -> Result<Self, LevelError> {
        score.add_game(level.0.first_deal);
        Ok(Self::on(engine, level, seed, number)?)
    }

    /// The cells, top row first. Holes are -1.
    pub fn to_rows(&self) -> Vec<Vec<i32>> {
        let mut grid = Grid::default();
        self.store(&mut grid);
        let values =
            |row: &[u32]| row.iter().map(|&cell| CellValues::OF_LEVELS.value(cell)).collect();
        grid.iter_rows().map(values).collect()
    }

    pub(crate) fn store(&self, grid: &mut Grid) {
        match &self.state {
            State::Tuned(position, ..) => {
                grid.copy_from(&self.level.0.rules.board);
                position.board.store(grid);
            }
            State::Reference(position, _) => grid.copy_from(&position.board.grid),
        }
    }

    /// The legal swaps, by action number.
    pub fn swaps(&self) -> Vec<Swap> {
        let mut swaps = Vec::new();
        let legal = either!(&self.state, position => position.legal());
        legal.for_each(|swap| swaps.push(swap.swap(self.level.rows())));
        swaps.sort_unstable();
        swaps
    }

    /// Moves until the limit.
    pub fn moves_left(&self) -> u32 {
        either!(&self.state, position => position.moves_left)
    }

    /// Whether the level has a goal, and it is met.
    pub fn is_won(&self) -> bool {
        either!(&self.state, position => position.is_won)
    }

    /// Whether the game is won or out of moves, or a move has failed.
    pub fn is_over(&self) -> bool {
        self.failed || either!(&self.state, position => position.is_over())
    }

    /// Makes a swap and plays its cascade, with new candies falling in. An illegal swap changes
    /// nothing and costs a move. Once the game is over, nothing happens.
    ///
    /// Fails if the cascade passes 10,000 rounds, or a dead board cannot be dealt again.
    pub fn play(&mut self, swap: Swap) -> Result<Move, LevelError> {
        if self.is_over() {
            return Ok(Move::default());
        }
        let rows = self.level.rows();
        if swap.action(rows, self.level.cols()).is_some() {
            let swap = SwapBit::of(swap, rows);
            if either!(&self.state, position => position.legal().contains(swap)) {
                return self.play_legal(swap, None);
            }
        }
        either!(&mut self.state, position => position.moves_left -= 1);
        Ok(Move::default())
    }

    /// Makes a bot's move in a game that is not over, and adds the new candies to `log`.
    pub(crate) fn play_scored(
        &mut self,
        bot: Bot,
        score: &mut Score,
        log: Option<&mut Refill>,
    ) -> Result<(Swap, Move), LevelError> {
        let choices = either!(&self.state, position => position.legal().len());
        let swap = either!(self, referee, position, draws => {
            bot.choose(referee, position, &mut draws.random)
        });
        let made = self.play_legal(swap, log)?;
        score.add_move(choices, made);
        if self.is_won() {
            score.add_win(self.level.moves() - self.moves_left());
        }
        Ok((swap.swap(self.level.rows()), made))
    }

    fn play_legal(&mut self, swap: SwapBit, log: Option<&mut Refill>) -> Result<Move, LevelError> {
        let made =
            either!(self, referee, position, draws => position.play(referee, swap, draws, log));
        self.failed = made.is_err();
        Ok(made?)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("board", &self.to_rows())
            .field("moves_left", &self.moves_left())
            .finish_non_exhaustive()
    }
}
