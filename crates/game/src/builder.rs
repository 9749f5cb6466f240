//! Describes a level in Rust.

use super::goal::Part;
use super::mechanics::settings::GivenCells;
use super::settings::Settings;

/// The settings of a [`Level`](crate::Level), from [`Level::builder`](crate::Level::builder).
#[derive(Clone, Debug, Default)]
pub struct LevelBuilder(pub Settings);

impl LevelBuilder {
    /// The first board, top row first: -1 is a hole, 0 is dealt at random, and 1 up are candies.
    pub fn board<R: AsRef<[i32]>>(mut self, rows: &[R]) -> Self {
        self.0.board = Some(rows.iter().map(|row| widened(row.as_ref())).collect());
        self
    }

    /// Each colour's relative odds, from 1 to 1000.
    pub fn weights(mut self, weights: &[u32]) -> Self {
        self.0.weights = Some(widened(weights));
        self
    }

    /// Adds to the goal: crush so many candies.
    pub fn total(mut self, candies: u32) -> Self {
        self.0.goal.get_or_insert_default().total = candies.into();
        self
    }

    /// Adds to the goal: crush so many of colour 1, 2 and so on.
    pub fn collect(mut self, candies: &[u32]) -> Self {
        self.0.goal.get_or_insert_default().collect = widened(candies);
        self
    }

    /// Adds to the goal: clear these layers, 0 to 3 on a cell. A cell loses one each round in which
    /// its candy is crushed.
    pub fn jelly<R: AsRef<[u32]>>(mut self, rows: &[R]) -> Self {
        let layers = rows.iter().map(|row| widened(row.as_ref())).collect();
        self.0.goal.get_or_insert_default().jelly = Some(layers);
        self
    }

    /// Whether long and crossing runs make special candies. Like each method from here to
    /// [`max_ingredients`](Self::max_ingredients), this gives the level mechanics.
    pub fn specials(mut self, are_made: bool) -> Self {
        self.0.mechanics.get_or_insert_default().specials = are_made;
        self
    }

    /// The first board's pieces: a string for each row, top row first, and a character for each cell.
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

    /// The cells `[row, col]` at which candies enter. By default, each column's highest that is no
    /// hole or wall.
    pub fn spawners(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().spawners = given_cells(cells);
        self
    }

    /// The cells at which ingredients enter. By default, the spawners.
    pub fn ingredient_spawners(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().ingredient_spawners = given_cells(cells);
        self
    }

    /// The cells from which ingredients leave. By default, each column's lowest that is no hole or
    /// wall.
    pub fn exits(mut self, cells: &[[u32; 2]]) -> Self {
        self.0.mechanics.get_or_insert_default().exits = given_cells(cells);
        self
    }

    /// How many ingredients may be on the board before no more enter: up to 256, and by default 2.
    pub fn max_ingredients(mut self, count: u32) -> Self {
        self.0.mechanics.get_or_insert_default().max_ingredients = Some(count.into());
        self
    }

    /// Adds to the goal: take so many layers off blockers. This and the parts below need mechanics.
    pub fn blockers(self, count: u32) -> Self {
        self.part(Part::Blockers, count)
    }

    /// Adds to the goal: free so many locked candies.
    pub fn locks(self, count: u32) -> Self {
        self.part(Part::Locks, count)
    }

    /// Adds to the goal: take so much chocolate.
    pub fn chocolate(self, count: u32) -> Self {
        self.part(Part::Chocolate, count)
    }

    /// Adds to the goal: bring so many ingredients to an exit.
    pub fn ingredients(self, count: u32) -> Self {
        self.part(Part::Ingredients, count)
    }

    /// Adds to the goal: hit so many striped candies.
    pub fn striped(self, count: u32) -> Self {
        self.part(Part::Striped, count)
    }

    /// Adds to the goal: hit so many wrapped candies.
    pub fn wrapped(self, count: u32) -> Self {
        self.part(Part::Wrapped, count)
    }

    /// Adds to the goal: hit so many colour bombs.
    pub fn bombs(self, count: u32) -> Self {
        self.part(Part::Bombs, count)
    }

    fn part(mut self, part: Part, count: u32) -> Self {
        self.0.goal.get_or_insert_default().parts[part as usize] = Some(count.into());
        self
    }
}

fn widened<T: Copy + Into<i64>>(numbers: &[T]) -> Vec<i64> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn given_cells(cells: &[[u32; 2]]) -> GivenCells {
    Some(cells.iter().map(|cell| cell.map(i64::from)).collect())
}
