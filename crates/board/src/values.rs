//! What the numbers of somebody's boards stand for.

use super::grid::{HOLE, MAX_CANDY};
use candymill_base::error::{Error, Naming, field_name};

/// The values that mark an empty cell and a hole. Every other value from 0 up is a candy.
///
/// A hole is not part of the board: it never moves or matches, runs do not cross it, and candies
/// fall through it. By default 0 is empty, and there are no holes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellValues {
    pub empty: i32,
    pub hole: Option<i32>,
}

impl CellValues {
    /// Those of levels and their games.
    pub const OF_LEVELS: Self = Self { empty: 0, hole: Some(-1) };

    /// Both must be 0 or negative, and they must differ.
    pub fn new(empty: i32, hole: Option<i32>) -> Result<Self, Error> {
        Self::checked(empty, hole).map_err(|error| error.worded(field_name))
    }

    pub fn checked(empty: i32, hole: Option<i32>) -> Result<Self, ValuesError> {
        for (setting, value) in [("empty", empty), ("hole", hole.unwrap_or(0))] {
            if value > 0 {
                return Err(ValuesError::Positive { setting, value });
            }
        }
        if hole == Some(empty) {
            return Err(ValuesError::Same(empty));
        }
        Ok(Self { empty, hole })
    }

    /// Whether every value is its own cell.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.empty == 0 && self.hole.is_none()
    }

    /// What a candy's cell has more than its value: 1 if 0 is a colour.
    #[inline(always)]
    pub fn offset(self) -> u32 {
        u32::from(self.empty != 0 && self.hole != Some(0))
    }

    /// The value of the largest candy.
    pub fn largest(self) -> u32 {
        MAX_CANDY - self.offset()
    }

    /// The cell that a value stands for, if any.
    #[inline(always)]
    pub fn cell(self, value: i32) -> Option<u32> {
        if value == self.empty {
            Some(0)
        } else if Some(value) == self.hole {
            Some(HOLE)
        } else if value as u32 <= self.largest() {
            Some(value as u32 + self.offset())
        } else {
            None
        }
    }

    /// Turns values, given by their bits, into cells. Says whether each stood for one.
    #[inline(always)]
    pub fn to_cells(self, values: &mut [u32]) -> bool {
        // No early exit, so that the loop is vectorized.
        let mut all_known = true;
        for value in values {
            let cell = self.cell(*value as i32).unwrap_or(u32::MAX);
            all_known &= cell != u32::MAX;
            *value = cell;
        }
        all_known
    }

    #[inline(always)]
    pub fn value(self, cell: u32) -> i32 {
        match cell {
            0 => self.empty,
            HOLE => self.hole.unwrap_or(self.empty),
            candy => (candy - self.offset()) as i32,
        }
    }
}

pub enum ValuesError {
    Positive { setting: &'static str, value: i32 },
    Same(i32),
}

impl ValuesError {
    pub fn worded(self, name: Naming) -> Error {
        Error::Request(match self {
            Self::Positive { setting, value } => {
                format!("{} must be 0 or negative, not {value}", name(setting))
            }
            Self::Same(value) => {
                format!("{} and {} are both {value}; they must differ", name("hole"), name("empty"))
            }
        })
    }
}
