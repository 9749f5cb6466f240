//! Moves boards of one size between a bundle and a byte a cell, in reading order.

use fearless_simd::{prelude::*, u8x16, u16x16};

use super::{Bundle, SmallBoard};
use crate::board::cpu::{Cpu, vectorized};
use crate::board::tile::{self, SIDE, Tile};

impl Bundle {
    /// Bytes that must follow the last board: a row is loaded and stored 16 at a time. What spills
    /// past a row's end is masked off, or overwritten by the next row.
    pub const BYTE_SLACK: usize = SIDE * SIDE;

    /// Becomes the first `count` boards of `bytes`.
    #[inline(never)]
    pub fn load_bytes(
        &mut self,
        cpu: Cpu,
        (rows, cols): (usize, usize),
        count: usize,
        bytes: &[u8],
    ) {
        self.clear();
        vectorized!(cpu, simd => {
            let lanes = Tile::whole(rows, cols).lanes_on_board(simd);
            let on_board = lanes.select(u16x16::splat(simd, 15), u16x16::splat(simd, 0));
            let cols = cols.min(SIDE);
            for index in 0..count {
                let cells = &bytes[index * rows * cols..][..Self::BYTE_SLACK];
                let mut board = SmallBoard::new(simd, cols);
                tile::while_ascending(
                    #[inline(always)]
                    |row| {
                        board.push_row(tile::widen_row(simd, &cells[row * cols..]) & on_board);
                        row + 1 < rows
                    },
                );
                self.push(&board);
            }
        });
    }

    #[inline(never)]
    pub fn store_bytes(&self, cpu: Cpu, bytes: &mut [u8]) {
        vectorized!(cpu, simd => {
            let rows = self.rows;
            let cols = self.cols.min(SIDE);
            for index in 0..self.len {
                let cells = &mut bytes[index * rows * cols..][..Self::BYTE_SLACK];
                let board = self.board(simd, index);
                tile::while_ascending(
                    #[inline(always)]
                    |row| {
                        let (left, right) = board.row(row).split();
                        let narrowed: u8x16<_> = left.narrow(right);
                        narrowed.store_slice(&mut cells[row * cols..][..SIDE]);
                        row + 1 < rows
                    },
                );
            }
        });
    }
}
