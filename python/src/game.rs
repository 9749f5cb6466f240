//! The Python classes for a parsed level and for one game, which `candymill.Game` wraps.

use candymill::{Score, Swap};
use pyo3::prelude::*;

use crate::play::player;
use crate::value_error;

/// A level that has been parsed from JSON and validated.
#[pyclass(frozen, module = "candymill._native")]
pub struct Level(pub candymill::Level);

#[pymethods]
impl Level {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(value_error)
    }

    fn has_mechanics(&self) -> bool {
        self.0.has_mechanics()
    }

    fn colors(&self) -> usize {
        self.0.colors()
    }

    fn layout(&self) -> Vec<Vec<i8>> {
        self.0.layout()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings(&Score::default())
    }
}

/// One game. It is boxed, because its bit planes need more alignment than Python gives an object.
#[pyclass(module = "candymill._native")]
pub struct Game(Box<candymill::Game>);

#[pymethods]
impl Game {
    #[new]
    fn new(level: &Level, seed: u64, number: u64) -> PyResult<Self> {
        candymill::Game::new(&level.0, seed, number).map(Self::boxed).map_err(value_error)
    }

    #[staticmethod]
    fn restore(level: &Level, saved: &str) -> PyResult<Self> {
        candymill::Game::restore(&level.0, saved).map(Self::boxed).map_err(value_error)
    }

    fn save(&self) -> String {
        self.0.save()
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn branch(&self, seed: u64) -> Self {
        Self::boxed(self.0.branch(seed))
    }

    fn board(&self) -> Vec<Vec<i32>> {
        self.0.to_rows()
    }

    fn pieces(&self) -> Vec<String> {
        self.0.pieces()
    }

    fn jelly(&self) -> Vec<Vec<u32>> {
        self.0.jelly()
    }

    fn needed(&self) -> Vec<(String, u32)> {
        self.0.needed()
    }

    fn moves_left(&self) -> u32 {
        self.0.moves_left()
    }

    fn is_won(&self) -> bool {
        self.0.is_won()
    }

    fn is_over(&self) -> bool {
        self.0.is_over()
    }

    /// Returns the number of actions, legal or not.
    fn actions(&self) -> usize {
        self.all_swaps().len()
    }

    fn legal(&self) -> Vec<usize> {
        self.0.swaps().into_iter().filter_map(|swap| self.action(swap)).collect()
    }

    /// Makes the swap of `action`, and returns the rounds, the candies crushed and the gain.
    fn step(&mut self, action: usize) -> PyResult<(u32, u32, u32)> {
        let swap = self.all_swaps().nth(action).ok_or_else(|| value_error("no such action"))?;
        let made = self.0.play(swap).map_err(value_error)?;
        Ok((made.rounds, made.crushed, made.gain))
    }

    /// Returns a bot's choice, or `None` if the game is over.
    fn bot_action(
        &self,
        py: Python<'_>,
        bot: &str,
        effort: u32,
        seed: u64,
    ) -> PyResult<Option<usize>> {
        let player = player(bot, effort)?;
        Ok(py.detach(|| self.0.bot_swap(player, seed)).and_then(|swap| self.action(swap)))
    }
}

impl Game {
    fn boxed(game: candymill::Game) -> Self {
        Self(Box::new(game))
    }

    fn all_swaps(&self) -> impl ExactSizeIterator<Item = Swap> {
        Swap::all(self.0.level().rows(), self.0.level().cols())
    }

    fn action(&self, swap: Swap) -> Option<usize> {
        swap.action(self.0.level().rows(), self.0.level().cols())
    }
}
