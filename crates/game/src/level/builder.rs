//! [`LevelBuilder`]: describes a level in Rust.
//!
//! Each method stores one value in a [`RawLevel`], as the JSON parser does. Nothing is checked
//! until `build`, so the builder and the parser report the same errors.

use crate::goal::Objective;
use crate::level::Level;
use crate::level::validate::{LevelError, RawCoords, RawLevel};

/// The description of a [`Level`], which [`Level::builder`] starts and [`build`](Self::build)
/// finishes.
#[derive(Clone, Debug, Default)]
pub struct LevelBuilder(pub(crate) RawLevel);

impl LevelBuilder {
    /// Sets the first board, top row first: -1 is a hole, 0 is dealt at random, and numbers from 1
    /// are preset colours.
    pub fn board<R: AsRef<[i32]>>(mut self, rows: &[R]) -> Self {
        self.0.board = Some(rows.iter().map(|row| widened(row.as_ref())).collect());
        self
    }

    /// Sets each colour's relative odds, from 1 to 1000.
    pub fn weights(mut self, weights: &[u32]) -> Self {
        self.0.weights = Some(widened(weights));
        self
    }

    /// Makes the goal ask for this many crushed candies, of any colour.
    pub fn total(mut self, candies: u32) -> Self {
        self.0.goal.get_or_insert_default().total = candies.into();
        self
    }

    /// Makes the goal ask for this many crushed candies of colour 1, 2 and so on.
    pub fn collect(mut self, candies: &[u32]) -> Self {
        self.0.goal.get_or_insert_default().collect = widened(candies);
        self
    }

    /// Makes the goal ask for these layers of jelly to be cleared, 0 to 3 on each cell. A cell
    /// loses one layer in each round in which its candy is crushed.
    pub fn jelly<R: AsRef<[u32]>>(mut self, rows: &[R]) -> Self {
        let layers = rows.iter().map(|row| widened(row.as_ref())).collect();
        self.0.goal.get_or_insert_default().jelly = Some(layers);
        self
    }

    /// Sets whether long and crossing runs make special candies. Calling this, or any method from
    /// here to [`max_ingredients`](Self::max_ingredients), turns on the level's *mechanics*: the
    /// rules for pieces other than plain candies.
    pub fn specials(mut self, are_made: bool) -> Self {
        self.0.mechanics.get_or_insert_default().specials = are_made;
        self
    }

    /// Sets the first board's pieces: a string for each row, top row first, with a character for
    /// each cell.
    ///
    /// | piece | what |
    /// | --- | --- |
    /// | `.` | plain candy |
    /// | `-`, `\|` | striped candy that hits its row, or its column |
    /// | `+`, `*` | wrapped candy, colour bomb |
    /// | `L` | locked candy |
    /// | `1` to `7` | blocker of so many layers |
    /// | `C`, `I` | chocolate, ingredient |
    /// | `#`, `x` | wall, hole |
    ///
    /// ```
    /// # use candymill_game as candymill;
    /// use candymill::{Bot, Level};
    ///
    /// let pieces = ["x....x", "......", "......", ".L..L.", "12##21"];
    /// let level = Level::builder(5, 6, 4, 15).specials(true).pieces(&pieces).blockers(6).build()?;
    /// assert!(level.play(Bot::Greedy, 0, 0..100)?.wins > 50);
    /// # Ok::<(), candymill::LevelError>(())
    /// ```
    pub fn pieces<R: AsRef<str>>(mut self, rows: &[R]) -> Self {
        let rows = rows.iter().map(|row| row.as_ref().into()).collect();
        self.0.mechanics.get_or_insert_default().pieces = Some(rows);
        self
    }

    /// Sets the cells, each `[row, col]`, at which candies enter. The default is each column's
    /// highest cell that is not a hole or a wall.
    pub fn spawners(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().spawners = raw_coords(cells);
        self
    }

    /// Sets the cells at which ingredients enter. The default is the spawners.
    pub fn ingredient_spawners(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().ingredient_spawners = raw_coords(cells);
        self
    }

    /// Sets the cells from which ingredients leave. The default is each column's lowest cell that
    /// is not a hole or a wall.
    pub fn exits(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().exits = raw_coords(cells);
        self
    }

    /// Sets how many ingredients may be on the board before no more enter: up to 256, and by
    /// default 2.
    pub fn max_ingredients(mut self, count: u32) -> Self {
        self.0.mechanics.get_or_insert_default().max_ingredients = Some(count.into());
        self
    }

    /// Makes the goal ask for this many layers to be taken off blockers. The level must have
    /// mechanics.
    pub fn blockers(self, count: u32) -> Self {
        self.objective(Objective::Blockers, count)
    }

    /// Makes the goal ask for this many locked candies to be freed. The level must have mechanics.
    pub fn locks(self, count: u32) -> Self {
        self.objective(Objective::Locks, count)
    }

    /// Makes the goal ask for this many cells of chocolate to be removed. The level must have
    /// mechanics.
    pub fn chocolate(self, count: u32) -> Self {
        self.objective(Objective::Chocolate, count)
    }

    /// Makes the goal ask for this many ingredients to reach an exit. The level must have
    /// mechanics.
    pub fn ingredients(self, count: u32) -> Self {
        self.objective(Objective::Ingredients, count)
    }

    /// Makes the goal ask for this many striped candies to be hit. The level must have mechanics.
    pub fn striped(self, count: u32) -> Self {
        self.objective(Objective::Striped, count)
    }

    /// Makes the goal ask for this many wrapped candies to be hit. The level must have mechanics.
    pub fn wrapped(self, count: u32) -> Self {
        self.objective(Objective::Wrapped, count)
    }

    /// Makes the goal ask for this many colour bombs to be hit. The level must have mechanics.
    pub fn bombs(self, count: u32) -> Self {
        self.objective(Objective::Bombs, count)
    }

    /// Validates the description and returns the level. A valid level can still fail in play, by
    /// being impossible to deal or by having a cascade that does not end.
    ///
    /// # Errors
    ///
    /// Fails if a number is out of range, a matrix has the wrong size, the preset board already has
    /// three in a line, or the values contradict each other. The message names the value at fault.
    pub fn build(&self) -> Result<Level, LevelError> {
        Ok(Level::new(self.0.validate()?))
    }

    fn objective(mut self, objective: Objective, count: u32) -> Self {
        self.0.goal.get_or_insert_default().objectives[objective as usize] = Some(count.into());
        self
    }
}

fn widened<T: Copy + Into<i64>>(numbers: &[T]) -> Vec<i64> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn raw_coords(cells: &[[u32; 2]]) -> RawCoords {
    Some(cells.iter().map(|cell| cell.map(i64::from)).collect())
}
