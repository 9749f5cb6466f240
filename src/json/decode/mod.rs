//! The decoders that turn a board's text into cells.
//!
//! All but the last make up the *fast path*. They use SIMD, and either accept a board or decline it
//! by returning `None`, without ever giving a reason. [`Notation`](super::Notation) tries them from
//! the fastest to the most general:
//!
//! | module | accepts | produces |
//! | --- | --- | --- |
//! | [`one_digit`] | `[[1,2],[3,4]]` and `[[1, 2], [3, 4]]` | bit planes, or a board in a bit-sliced batch |
//! | [`normalize`] | cells such as `12`, `-1`, `3.0` and `"3"` | simpler text for the other two |
//! | [`multi_digit`] | integers of any length, with any spacing | a grid |
//! | [`fallback`] | every board that is understood | a grid, or an error |
//!
//! Two invariants hold for the fast path. Whatever it accepts is valid JSON, so the caller need not
//! validate that text. And the fallback decoder reads the same board from that text, which the
//! tests and the fuzz targets check.
//!
//! The fast path loads whole vectors, so it reads past the end of a board. It is given text that is
//! followed by [`SLACK`](crate::buffer::SLACK) spare bytes, and declines if a load would overrun.

pub(super) mod fallback;
pub(super) mod multi_digit;
pub(super) mod normalize;
pub(super) mod one_digit;

pub use one_digit::{into_bitsliced, suits_bitsliced};
