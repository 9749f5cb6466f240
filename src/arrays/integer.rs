//! The types that an array's cells may have.

use std::ops::BitOr;

/// A primitive integer of up to 64 bits. No other type can implement this.
pub trait Integer: Sealed {}

pub trait Sealed: Copy + Default + Ord + Into<i128> + TryFrom<i32> + BitOr<Output = Self> {
    /// Its low bits.
    fn wrapping_from(value: i32) -> Self;

    /// The value plus a few, wrapping.
    fn with_offset(self, offset: u8) -> Self;

    /// The two slices, if this type is `u8`.
    fn as_byte_slices<'a>(_: &'a [Self], _: &'a mut [Self]) -> Option<(&'a [u8], &'a mut [u8])> {
        None
    }
}

macro_rules! integers {
    ($($integer:ty { $($own_methods:item)* })*) => {$(
        impl Integer for $integer {}

        impl Sealed for $integer {
            #[inline(always)]
            fn wrapping_from(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn with_offset(self, offset: u8) -> Self {
                self.wrapping_add(offset as Self)
            }

            $($own_methods)*
        }
    )*};
}

integers! {
    u8 {
        fn as_byte_slices<'a>(from: &'a [u8], to: &'a mut [u8]) -> Option<(&'a [u8], &'a mut [u8])> {
            Some((from, to))
        }
    }
    i8 {} u16 {} i16 {} u32 {} i32 {} u64 {} i64 {}
}
