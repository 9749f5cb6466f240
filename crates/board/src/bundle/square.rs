//! The storage of a bundle: 256 boards of 256 cells, which transposes in place.
//!
//! A board is cut into *patches* of 4 by 4 cells, counted from its top left. At four bits a cell, a
//! patch is one word. The 64 vectors that hold the planes of a patch's cells have room for 256 such
//! words, and transposing their bits turns the one form into the other.

use fearless_simd::{prelude::*, u64x4};

use crate::cpu::Cpu;
use crate::planes::{Plane, Quad};
use crate::tile::SIDE;
use crate::vectorized;

pub const PATCH_SIDE: usize = 4;

/// Patches along each side of the largest board.
pub const PATCHES: usize = SIDE / PATCH_SIDE;

/// The planes of a column's cells, from the top, and then those of a patch that is on no board.
pub type Column = [Quad; SIDE + PATCH_SIDE];

/// The row and column of a patch, counted in patches.
pub type Patch = (usize, usize);

/// The patch under the first four columns, in which the kernel is told of a board and answers.
pub const SUMMARY: Patch = (PATCHES, 0);

/// The patch beside that, which the kernel leaves alone.
pub const SPARE: Patch = (PATCHES, 1);

/// Board `n` has lane `n % 4` of a patch's vector `n / 4`. Once that patch is transposed, the board
/// has bit `n / 4` of that lane in every vector.
#[derive(Default)]
pub struct Square(pub [Column; SIDE]);

impl Square {
    /// One of a patch's 64 vectors. Each of its columns has sixteen of them.
    #[inline(always)]
    pub fn vector(&self, (row, col): Patch, vector: usize) -> &Plane {
        let column = &self.0[vector / 16 % 4..][PATCH_SIDE * col];
        &column.as_flattened()[vector % 16..][16 * row]
    }

    #[inline(always)]
    pub fn vector_mut(&mut self, (row, col): Patch, vector: usize) -> &mut Plane {
        let column = &mut self.0[vector / 16 % 4..][PATCH_SIDE * col];
        &mut column.as_flattened_mut()[vector % 16..][16 * row]
    }

    #[inline(always)]
    pub fn word(&self, patch: Patch, board: usize) -> u64 {
        self.vector(patch, board / 4).0[board % 4]
    }

    /// The words of all boards, in order.
    #[inline(always)]
    pub fn words(&self, patch: Patch) -> [u64; 256] {
        let mut words = [[0; 4]; 64];
        for (vector, words) in words.iter_mut().enumerate() {
            *words = self.vector(patch, vector).0;
        }
        *words.as_flattened().first_chunk().expect("there are so many")
    }

    #[inline(always)]
    pub fn set_word(&mut self, patch: Patch, board: usize, word: u64) {
        self.vector_mut(patch, board / 4).0[board % 4] = word;
    }

    /// In each lane of a patch, exchanges bit `i` of vector `j` with bit `j` of vector `i`.
    #[inline(never)]
    pub fn transpose(&mut self, cpu: Cpu, (row, col): Patch) {
        vectorized!(cpu, simd => {
            // The limits change nothing, but spare the bounds checks.
            let patch = (row.min(PATCHES), col.min(PATCHES - 1));
            // Eight vectors at a time stay in registers, so two passes do the six steps.
            for eighth in 0..8 {
                self.transpose_eight::<_, 1>(simd, patch, 8 * eighth);
            }
            for first in 0..8 {
                self.transpose_eight::<_, 8>(simd, patch, first);
            }
        });
    }

    /// Takes eight vectors that lie `UNIT` apart, and transposes their 8 by 8 squares of `UNIT` bits.
    #[inline(always)]
    fn transpose_eight<S: Simd, const UNIT: usize>(&mut self, simd: S, patch: Patch, first: usize) {
        let mut vectors = [u64x4::splat(simd, 0); 8];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = self.vector(patch, first | (index * UNIT)).get(simd);
        }
        swap_corners::<S, UNIT, 1>(&mut vectors);
        swap_corners::<S, UNIT, 2>(&mut vectors);
        swap_corners::<S, UNIT, 4>(&mut vectors);
        for (index, &vector) in vectors.iter().enumerate() {
            self.vector_mut(patch, first | (index * UNIT)).set(vector);
        }
    }
}

/// In each square of twice `HALF` units, exchanges the two quarters that lie off its diagonal.
#[inline(always)]
fn swap_corners<S: Simd, const UNIT: usize, const HALF: usize>(vectors: &mut [u64x4<S>; 8]) {
    let distance = (UNIT * HALF) as u32;
    let low_halves = u64::MAX / ((1 << distance) + 1);
    for first in 0..8 {
        if (first & HALF) == 0 {
            let upper = vectors[first];
            let lower = vectors[first | HALF];
            if distance < 16 {
                let differing = ((upper >> distance) ^ lower) & low_halves;
                vectors[first] = upper ^ (differing << distance);
                vectors[first | HALF] = lower ^ differing;
            } else {
                // The same, in a form that compiles to blends.
                vectors[first] = (upper & low_halves) | ((lower << distance) & !low_halves);
                vectors[first | HALF] = ((upper >> distance) & low_halves) | (lower & !low_halves);
            }
        }
    }
}
