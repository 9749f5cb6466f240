//! One round of a cascade under construction: the cells that it will remove.

use candymill_base::random::Rng;

/// A column, and a height above the floor.
pub type Cell = (usize, usize);

/// The most cells that a step has: two runs of five.
const MAX_CELLS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Three,
    /// Four or five in a line.
    Long,
    /// Two runs of one colour that share a cell: an L, a T or a cross.
    Crossing,
    /// Two runs of different colours, close together.
    Simultaneous,
}

#[derive(Clone, Copy, Default)]
struct Run {
    start: Cell,
    len: usize,
    upright: bool,
}

impl Run {
    fn cell(self, offset: usize) -> Cell {
        let (col, height) = self.start;
        if self.upright { (col, height + offset) } else { (col + offset, height) }
    }

    fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.len).map(move |offset| self.cell(offset))
    }

    /// A run through a cell, unless that sticks out to the left or below.
    fn through((col, height): Cell, len: usize, upright: bool, random: &mut Rng) -> Option<Self> {
        let back = random.index(len);
        let start = if upright {
            (col, height.checked_sub(back)?)
        } else {
            (col.checked_sub(back)?, height)
        };
        Some(Self { start, len, upright })
    }

    /// A run that lifts a cell: its lowest cell in that column is there or a little lower.
    fn under((col, height): Cell, len: usize, random: &mut Rng) -> Option<Self> {
        let start = (col, height.saturating_sub(random.pick(&[0, 0, 0, 0, 1, 1, 2, 3])));
        if random.below(2) == 0 {
            Some(Self { start, len, upright: true })
        } else {
            Self::through(start, len, false, random)
        }
    }
}

/// Cells are where they stand just before the round, sorted by column and then height.
#[derive(Clone, Copy, Default)]
pub struct Step {
    runs: [Run; 2],
    two_colors: bool,
    cells: [Cell; MAX_CELLS],
    len: usize,
}

impl Step {
    /// Draws a step that lifts some of `targets`. It may not fit the board.
    pub fn propose(shape: Shape, targets: &[Cell], random: &mut Rng) -> Option<Self> {
        let len = |random: &mut Rng| match shape {
            Shape::Three => 3,
            Shape::Long => random.pick(&[4, 4, 5]),
            Shape::Crossing | Shape::Simultaneous => random.pick(&[3, 3, 3, 3, 3, 3, 4, 5]),
        };
        let first = Run::under(random.pick(targets), len(random), random)?;
        let second = match shape {
            Shape::Three | Shape::Long => Run::default(),
            Shape::Crossing => {
                let shared = first.cell(random.index(first.len));
                Run::through(shared, len(random), !first.upright, random)?
            }
            // A row lying over the first run is broken by a solver that lets that one fall first.
            Shape::Simultaneous => {
                let (col, height) = first.cell(random.index(first.len));
                let over = (col, height + 1 + random.index(2));
                Run::through(over, len(random), random.below(4) == 0, random)?
            }
        };
        let two_colors = shape == Shape::Simultaneous;
        let mut step = Self { runs: [first, second], two_colors, ..Self::default() };
        for cell in first.cells().chain(second.cells()) {
            match step.cells().binary_search(&cell) {
                Ok(_) if two_colors => return None,
                Ok(_) => {}
                Err(place) => {
                    step.cells.copy_within(place..step.len, place + 1);
                    step.cells[place] = cell;
                    step.len += 1;
                }
            }
        }
        Some(step)
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells[..self.len]
    }

    /// The cells of each column that has some.
    pub fn by_column(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells().chunk_by(|a, b| a.0 == b.0)
    }

    /// The first and the last column.
    pub fn span(&self) -> (usize, usize) {
        (self.cells[0].0, self.cells[self.len - 1].0)
    }

    pub fn lowest(&self) -> usize {
        self.cells().iter().map(|&(_, height)| height).min().unwrap_or(0)
    }

    pub fn has_two_colors(&self) -> bool {
        self.two_colors
    }

    pub fn takes_second_color(&self, cell: Cell) -> bool {
        self.two_colors && self.runs[1].cells().any(|other| other == cell)
    }

    /// Whether putting this step in leaves no three of `later`'s runs in line.
    pub fn breaks(&self, later: &Self) -> bool {
        let lifted = |(col, height): Cell| {
            self.cells().iter().fold(height, |height, &cell| {
                height + usize::from(cell.0 == col && cell.1 <= height)
            })
        };
        later.runs.iter().all(|run| {
            (2..run.len).all(|last| {
                let [a, b, c] = [last - 2, last - 1, last].map(|offset| lifted(run.cell(offset)));
                if run.upright { c - a > 2 } else { a != b || b != c }
            })
        })
    }
}
