//! The bit tricks that both tuned kernels share. A lane is a column, bottom cell lowest.
//!
//! Two cells are equal if no plane tells them apart, so XOR with a shifted plane compares all
//! cells at once. Candies fall by closing the lowest gap of every column, again and again.

use std::marker::PhantomData;

use fearless_simd::{prelude::*, u8x32, u16x16, u64x4};

use super::planes::Plane;

/// A vector of columns, as wide as a stored plane.
pub trait Columns<S: Simd>: SimdInt<S, ByteVector = u8x32<S>, Element: From<u8>> {
    #[inline(always)]
    fn empty(simd: S) -> Self {
        Self::splat(simd, 0.into())
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.simd_eq(Self::empty(self.token())).any_false()
    }

    /// The bits above each lane's lowest zero: adding 1 clears all those under it.
    #[inline(always)]
    fn floating(self) -> Self {
        self & (self + Self::splat(self.token(), 1.into()))
    }
}

impl<S: Simd> Columns<S> for u16x16<S> {}
impl<S: Simd> Columns<S> for u64x4<S> {}

/// The first planes of a tile, as vectors.
#[inline(always)]
pub fn load<S: Simd, const COUNT: usize>(simd: S, stored: &[Plane]) -> [u16x16<S>; COUNT] {
    let mut planes = [u16x16::empty(simd); COUNT];
    for (plane, stored) in planes.iter_mut().zip(stored) {
        *plane = stored.get(simd);
    }
    planes
}

/// The cells that hold a candy.
#[inline(always)]
pub fn occupied<S: Simd, V: Columns<S>>(simd: S, planes: &[Plane]) -> V {
    let mut candies = V::empty(simd);
    for plane in planes {
        candies |= plane.get::<S, V>(simd);
    }
    candies
}

/// Compares cells with their neighbours, plane by plane: two are equal if no plane differs.
pub struct Comparison<S, V> {
    pub candies: V,
    unlike_below: V,
    unlike_right: V,
    simd: PhantomData<S>,
}

impl<S: Simd, V: Columns<S>> Comparison<S, V> {
    #[inline(always)]
    pub fn new(empty: V) -> Self {
        Self { candies: empty, unlike_below: empty, unlike_right: empty, simd: PhantomData }
    }

    /// Takes a plane, and the same plane as seen one cell down, one right and two right.
    #[inline(always)]
    pub fn add(&mut self, plane: V, below: V, right: V, far_right: V) {
        self.candies |= plane;
        self.unlike_below |= plane ^ below;
        self.unlike_right |= (plane ^ right) | (plane ^ far_right);
    }

    /// Candies that equal the one under them.
    #[inline(always)]
    pub fn stacked(&self) -> V {
        self.candies & !self.unlike_below
    }

    /// Candies that are the leftmost of three equal ones.
    #[inline(always)]
    pub fn row_starts(&self) -> V {
        self.candies & !self.unlike_right
    }
}

/// Keeps the cells in `kept` and lets them fall, closing the lowest gap of every lane at a time.
#[inline(always)]
pub fn squeeze<S: Simd, V: Columns<S>>(simd: S, planes: &mut [Plane], mut kept: V) {
    for plane in &mut *planes {
        plane.set(plane.get::<S, V>(simd) & kept);
    }
    loop {
        // Three gaps a turn, as an upright run leaves: testing after each would mispredict.
        let mut moving = [kept; 3];
        for moving in &mut moving {
            *moving = kept.floating();
            kept = lower(kept, *moving);
        }
        for plane in &mut *planes {
            plane.set(lower(lower(lower(plane.get(simd), moving[0]), moving[1]), moving[2]));
        }
        if !kept.floating().any() {
            return;
        }
    }
}

/// Moves the bits in `moving` down by one, as `x - x / 2 = x / 2`. The bit under them must be free.
#[inline(always)]
pub fn lower<S: Simd, V: Columns<S>>(plane: V, moving: V) -> V {
    plane - ((plane & moving) >> 1)
}
