//! Holds a level's numbers, lists and matrices to their ranges.

use super::error::{Checked, LevelProblem};
use candymill_board::Grid;

type Allowed = std::ops::RangeInclusive<i64>;

/// Gives the low bits of a number that is `allowed`, so that -1 can still become a hole.
pub fn within(found: i64, allowed: Allowed, place: impl FnOnce() -> String) -> Checked<u32> {
    if allowed.contains(&found) {
        return Ok(found as u32);
    }
    let (low, high) = allowed.into_inner();
    Err(LevelProblem::OutOfRange { place: place(), low, high, found })
}

pub fn list(field: &str, numbers: &[i64], allowed: Allowed) -> Checked<Vec<u32>> {
    let check = |(color, &number)| {
        within(number, allowed.clone(), || format!("\"{field}\" for colour {color}"))
    };
    (1..).zip(numbers).map(check).collect()
}

pub fn matrix(
    field: &'static str,
    given: &[Vec<i64>],
    like: &Grid,
    allowed: Allowed,
) -> Checked<Vec<u32>> {
    let Grid { rows, cols, .. } = *like;
    if given.len() != rows || given.iter().any(|row| row.len() != cols) {
        return Err(LevelProblem::WrongSize { field, rows, cols });
    }
    let check = |(index, &number)| {
        let (row, col) = like.position(index);
        within(number, allowed.clone(), || format!("\"{field}\" at row {row}, column {col}"))
    };
    given.iter().flatten().enumerate().map(check).collect()
}
