//! A board of pieces in vector registers, for the length of a move.

use fearless_simd::prelude::*;

use super::cells::Cells;
use super::stored::{StoredPieces, kind};
use crate::exchange::Exchange;
use crate::legal::{Mask, swaps_into_runs};
use crate::needs::of_color;
use crate::piece::Piece;
use crate::swap_set::SwapSet;
use candymill_board::bits::{Columns, load};
use candymill_board::{Plane, Quad};

/// The planes of [`StoredPieces`]. Up to seven colours need three `PLANES`, and more need four.
#[derive(Clone, Copy)]
pub struct Pieces<S: Simd, const PLANES: usize> {
    pub colors: [Cells<S>; PLANES],
    pub kinds: [Cells<S>; 2],
    pub locked: Cells<S>,
    pub layers: [Cells<S>; 3],
    pub chocolate: Cells<S>,
}

impl<S: Simd, const PLANES: usize> Pieces<S, PLANES> {
    #[inline(always)]
    pub fn load(simd: S, stored: &StoredPieces) -> Self {
        Self {
            colors: load(simd, &stored.colors),
            kinds: load(simd, &stored.kinds),
            locked: stored.locked.get(simd),
            layers: load(simd, &stored.layers),
            chocolate: stored.chocolate.get(simd),
        }
    }

    #[inline(always)]
    pub fn store(&self, stored: &mut StoredPieces) {
        store(&self.colors, &mut stored.colors);
        store(&self.kinds, &mut stored.kinds);
        stored.locked.set(self.locked);
        store(&self.layers, &mut stored.layers);
        stored.chocolate.set(self.chocolate);
    }

    #[inline(always)]
    pub fn quad(&self) -> Quad {
        let mut quad = Quad::default();
        store(&self.colors, &mut quad);
        quad
    }

    #[inline(always)]
    pub fn set_colors(&mut self, quad: &Quad) {
        self.colors = load(self.locked.token(), quad);
    }

    #[inline(always)]
    pub fn none(&self) -> Cells<S> {
        Cells::empty(self.locked.token())
    }

    #[inline(always)]
    pub fn colored(&self) -> Cells<S> {
        let mut colored = self.none();
        for plane in self.colors {
            colored |= plane;
        }
        colored
    }

    #[inline(always)]
    pub fn of_color(&self, color: usize) -> Cells<S> {
        of_color(&self.quad(), !self.none(), color)
    }

    /// The cells with a loose piece other than a plain candy.
    #[inline(always)]
    pub fn of(&self, piece: Piece) -> Cells<S> {
        let mut cells = if piece.has_color() { self.colored() } else { !self.colored() };
        for (bit, &plane) in self.kinds.iter().enumerate() {
            cells &= if (kind(piece) >> bit) & 1 != 0 { plane } else { !plane };
        }
        cells
    }

    #[inline(always)]
    pub fn plain(&self) -> Cells<S> {
        self.colored() & !(self.kinds[0] | self.kinds[1] | self.locked)
    }

    #[inline(always)]
    pub fn loose(&self) -> Cells<S> {
        (self.colored() & !self.locked) | self.kinds[0] | self.kinds[1]
    }

    /// Specials and sparks.
    #[inline(always)]
    pub fn explosive(&self) -> Cells<S> {
        self.kinds[0] | (self.kinds[1] & self.colored())
    }

    #[inline(always)]
    pub fn blockers(&self) -> Cells<S> {
        self.layers[0] | self.layers[1] | self.layers[2]
    }

    /// Those with exactly so many layers.
    #[inline(always)]
    pub fn blockers_of(&self, layers: u8) -> Cells<S> {
        let mut cells = !self.none();
        for (bit, &plane) in self.layers.iter().enumerate() {
            cells &= if (layers >> bit) & 1 != 0 { plane } else { !plane };
        }
        cells
    }

    /// Locks, blockers and chocolate.
    #[inline(always)]
    pub fn obstacles(&self) -> Cells<S> {
        self.locked | self.blockers() | self.chocolate
    }

    /// Takes the colour and the kind off some cells.
    #[inline(always)]
    pub fn clear(&mut self, cells: Cells<S>) {
        self.change_loose_planes(
            #[inline(always)]
            |plane| plane & !cells,
        );
    }

    /// Gives cells that have no kind that of a piece.
    #[inline(always)]
    pub fn mark(&mut self, cells: Cells<S>, piece: Piece) {
        for (bit, plane) in self.kinds.iter_mut().enumerate() {
            if (kind(piece) >> bit) & 1 != 0 {
                *plane |= cells;
            }
        }
    }

    #[inline(always)]
    pub fn exchange(&mut self, exchange: Exchange<S>) {
        self.change_loose_planes(
            #[inline(always)]
            |plane| exchange.apply(plane),
        );
    }

    /// Changes the planes that move with a loose piece.
    #[inline(always)]
    pub fn change_loose_planes(&mut self, change: impl Fn(Cells<S>) -> Cells<S>) {
        for plane in &mut self.colors {
            *plane = change(*plane);
        }
        for plane in &mut self.kinds {
            *plane = change(*plane);
        }
    }

    /// Takes a board without sparks.
    #[inline(always)]
    pub fn legal_swaps(&self) -> SwapSet {
        let into_runs = swaps_into_runs(self.none(), &self.colors, self.colored(), self.loose());
        let vertical = into_runs[0] | self.combinations(0, 1);
        let horizontal = into_runs[1] | self.combinations(1, 0);
        SwapSet::new([Plane::of(vertical), Plane::of(horizontal)])
    }

    /// The cells that combine with their neighbour so far to the right and up.
    #[inline(always)]
    fn combinations(&self, right: i32, up: i32) -> Cells<S> {
        let specials = self.explosive();
        let bombs = self.of(Piece::Bomb);
        let plain = self.plain();
        (specials & specials.at(right, up))
            | (bombs & plain.at(right, up))
            | (plain & bombs.at(right, up))
    }
}

#[inline(always)]
fn store<S: Simd>(planes: &[Cells<S>], stored: &mut [Plane]) {
    for (&plane, stored) in planes.iter().zip(stored) {
        stored.set(plane);
    }
}
