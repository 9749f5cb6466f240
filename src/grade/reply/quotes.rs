//! Tells whether later text repeats rows of a matrix.

use std::hash::{DefaultHasher, Hasher};

use rustc_hash::FxHashSet;

use super::matrix::Matrix;

/// A matrix's rows, by their hashes.
#[derive(Default)]
pub struct Quotes(FxHashSet<u64>);

impl Quotes {
    pub fn of(matrix: &Matrix) -> Self {
        Self(matrix.rows().map(|row| hash(row.iter().copied())).collect())
    }

    pub fn has(&self, row: impl Iterator<Item = u32>) -> bool {
        !self.0.is_empty() && self.0.contains(&hash(row))
    }
}

fn hash(row: impl Iterator<Item = u32>) -> u64 {
    let mut hasher = DefaultHasher::new();
    row.for_each(|cell| hasher.write_u32(cell));
    hasher.finish()
}
