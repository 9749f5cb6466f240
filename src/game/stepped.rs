//! One game, a move at a time, on either engine.

use std::fmt;

use super::deal::Deal;
use super::error::LevelError;
use super::finder::for_each_swap;
use super::level::{Level, Prepared};
use super::reference::ScalarGame;
use super::rules::{Bot, Move, Refill};
use super::swap::Swap;
use super::swap_set::SwapBit;
use super::tuned::{TileGame, candy};
use crate::board::{CellValues, Cpu, Engine, Grid, HOLE, Plane, Quad, vectorized};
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
    pub(super) level: Level,
    pub(super) state: State,
    moves_left: u32,
    /// The level turned out impossible, which ends the game.
    failed: bool,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(super) enum State {
    Tuned(Cpu, TileGame),
    Reference(Box<ScalarGame>),
}

impl Game {
    /// Deals game `number` of a seed: the one that `candymill play` and [`Level::play`] begin with.
    pub fn new(level: &Level, seed: u64, number: u64) -> Result<Self, LevelError> {
        Self::on(Engine::default(), level, seed, number)
    }

    pub(crate) fn on(
        engine: Engine,
        level: &Level,
        seed: u64,
        number: u64,
    ) -> Result<Self, LevelError> {
        let random = Random::new(seed, number);
        let state = match engine {
            Engine::Tuned(cpu) => State::Tuned(cpu, TileGame::new(&level.0.tiles, random)),
            Engine::Reference => {
                State::Reference(Box::new(ScalarGame::new(&level.0.rules, random)))
            }
        };
        let mut game =
            Self { level: level.clone(), state, moves_left: level.moves(), failed: false };
        game.deal(level.0.first_deal)?;
        Ok(game)
    }

    fn deal(&mut self, deal: Deal) -> Result<(), LevelError> {
        let Prepared { dealer, tiles, .. } = &*self.level.0;
        Ok(match &mut self.state {
            State::Tuned(cpu, game) => {
                vectorized!(cpu, simd => game.deal(simd, tiles, dealer, deal))
            }
            State::Reference(game) => game.deal(dealer, deal),
        }?)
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
            State::Reference(game) => grid.copy_from(&game.board),
            State::Tuned(_, game) => {
                grid.copy_from(&self.level.0.rules.board);
                for (height, cells) in grid.cells.rchunks_mut(grid.cols).enumerate() {
                    for (col, cell) in
                        cells.iter_mut().enumerate().filter(|(_, cell)| **cell != HOLE)
                    {
                        *cell = candy(&game.quad, col, height).into();
                    }
                }
            }
        }
    }

    /// The legal swaps, by action number.
    pub fn swaps(&self) -> Vec<Swap> {
        let mut swaps = Vec::new();
        match &self.state {
            State::Tuned(_, game) => {
                for_each_swap(&game.legal.0, self.level.rows(), |swap| swaps.push(swap))
            }
            State::Reference(game) => swaps.clone_from(&game.legal),
        }
        swaps.sort_unstable();
        swaps
    }

    /// The number of legal swaps.
    pub(crate) fn choices(&self) -> u32 {
        match &self.state {
            State::Tuned(_, game) => game.choices,
            State::Reference(game) => game.legal.len() as u32,
        }
    }

    /// Moves until the limit.
    pub fn moves_left(&self) -> u32 {
        self.moves_left
    }

    /// Whether the level has a goal, and it is met.
    pub fn is_won(&self) -> bool {
        let needs_nothing = match &self.state {
            State::Tuned(_, game) => game.needs.are_none(),
            State::Reference(game) => game.needs_nothing(),
        };
        needs_nothing && self.level.has_goal()
    }

    /// Whether the game is won or out of moves, or a move has failed.
    pub fn is_over(&self) -> bool {
        self.moves_left == 0 || self.failed || self.is_won()
    }

    /// Makes a swap and plays its cascade, with new candies falling in. An illegal swap changes
    /// nothing and costs a move. Once the game is over, nothing happens.
    ///
    /// Fails if the cascade passes 10,000 rounds, or a dead board cannot be dealt again.
    pub fn play(&mut self, swap: Swap) -> Result<Move, LevelError> {
        self.play_noting(swap, None)
    }

    /// The swap that a bot picks, in a game that is not over.
    pub(crate) fn choose(&mut self, bot: Bot) -> Swap {
        match &mut self.state {
            State::Tuned(cpu, game) => {
                vectorized!(cpu, simd => game.choose::<_, 4>(simd, *cpu, bot))
                    .swap(self.level.rows())
            }
            State::Reference(game) => game.choose(bot),
        }
    }

    /// Plays, and adds the new candies to `refill`.
    pub(crate) fn play_noting(
        &mut self,
        swap: Swap,
        refill: Option<&mut Refill>,
    ) -> Result<Move, LevelError> {
        if self.is_over() {
            return Ok(Move::default());
        }
        self.moves_left -= 1;
        if !self.is_legal(swap) {
            return Ok(Move::default());
        }
        let made = self.make(swap, refill);
        self.failed = made.is_err();
        made
    }

    fn is_legal(&self, swap: Swap) -> bool {
        let (rows, cols) = (self.level.rows(), self.level.cols());
        match &self.state {
            State::Tuned(_, game) => {
                swap.action(rows, cols).is_some() && game.legal.contains(SwapBit::of(swap, rows))
            }
            State::Reference(game) => game.legal.contains(&swap),
        }
    }

    fn make(&mut self, swap: Swap, mut refill: Option<&mut Refill>) -> Result<Move, LevelError> {
        let Prepared { rules, tiles, .. } = &*self.level.0;
        let mut made = match &mut self.state {
            State::Reference(game) => {
                game.make(rules, swap, refill.unwrap_or(&mut Refill::default()))?
            }
            State::Tuned(cpu, game) => {
                let note = |quad: &Quad, new: Plane| {
                    if let Some(refill) = &mut refill {
                        new.for_each_cell(|col, height| refill[col].push(candy(quad, col, height)));
                    }
                };
                let swap = SwapBit::of(swap, rules.board.rows);
                vectorized!(cpu, simd => game.make::<_, 4>(simd, tiles, swap, note))?
            }
        };
        if !self.level.has_goal() {
            made.gain = made.crushed;
        }
        if self.choices() == 0 && !self.is_over() {
            made.redealt = true;
            self.deal(Deal::Afresh)?;
        }
        Ok(made)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Game");
        fields
            .field("board", &self.to_rows())
            .field("moves_left", &self.moves_left)
            .finish_non_exhaustive()
    }
}
