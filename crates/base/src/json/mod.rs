//! Reads JSON in place, by byte ranges into its text, without building a tree.
//!
//! [`syntax`] validates a text, and accepts Python's `NaN` and `Infinity`. [`syntax_report`]
//! explains its errors, and [`label`] skips the words around a matrix that was pasted from
//! LeetCode.
//!
//! This file reads text that has passed validation: the *fields* (key-value pairs) of an object,
//! the items of an array, keys and strings, and whole numbers. On invalid text its functions may
//! stop early or panic.

pub mod label;
pub mod syntax;
pub mod syntax_report;

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;
use serde::Deserializer;
use serde::de::Visitor;

use self::syntax::skip_space;
use crate::error::Naming;

/// The location of one field of an object in the JSON text.
#[derive(Clone, Debug)]
pub struct Field {
    /// The field's key.
    pub key: Key,
    /// The bytes of the field's value, without the whitespace around it.
    pub value: Range<usize>,
}

/// Iterates over the fields that follow `at`, which is at an object's opening brace or at the end
/// of one of its values.
#[inline]
pub fn fields(text: &[u8], mut at: usize) -> impl Iterator<Item = Field> {
    std::iter::from_fn(move || {
        let key = syntax::key(text, next_member(text, at)?).ok()?;
        let start = skip_space(text, skip_space(text, key.span.end) + 1);
        at = syntax::value(text, start, 0).ok()?;
        Some(Field { key, value: start..at })
    })
}

/// Iterates over the byte ranges of the items of the array that opens at `at`.
#[inline]
pub fn items(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = next_member(text, at)?;
        at = syntax::value(text, start, 0).ok()?;
        Some(start..at)
    })
}

/// Whether a value is neither `null` nor `NaN`. Dataframes write those where a record has no such
/// field.
#[inline]
pub fn is_given(text: &[u8], value: &Range<usize>) -> bool {
    !matches!(&text[value.clone()], b"null" | b"NaN")
}

/// Returns the start of the field or item that follows the next bracket or comma from `at` on, or
/// `None` at the end of the object or array.
#[inline]
fn next_member(text: &[u8], at: usize) -> Option<usize> {
    let delimiter = skip_space(text, at);
    let start = skip_space(text, delimiter + 1);
    let closes = |at: usize| matches!(text.get(at), None | Some(b'}' | b']'));
    if closes(delimiter) || closes(start) { None } else { Some(start) }
}

/// The location of an object's key in the JSON text. It can be compared with a name without
/// allocating, even if it has escapes.
#[derive(Clone, Debug)]
pub struct Key {
    /// The key's bytes in the text, quotes included.
    pub span: Range<usize>,
    /// Whether the key has a backslash escape.
    pub escaped: bool,
}

impl Key {
    /// Whether this key, once unescaped, is `name`.
    #[inline(always)]
    pub fn is(&self, text: &[u8], name: &str) -> bool {
        if self.escaped {
            return self.units(text).eq(name.encode_utf16());
        }
        self.span.end - self.span.start == name.len() + 2
            && text[self.span.start + 1..].starts_with(name.as_bytes())
    }

    /// Returns a mask with bit `len % 64` set for each length that the unescaped key may have. An
    /// escaped key may have any. One AND with the mask rules out names of other lengths.
    #[inline(always)]
    pub fn length_bits(&self) -> u64 {
        if self.escaped { u64::MAX } else { 1 << ((self.span.end - self.span.start - 2) % 64) }
    }

    /// Whether this key, once unescaped, is `name`, with ASCII letters matching in either case.
    #[inline(always)]
    pub fn is_ignoring_case(&self, text: &[u8], name: &str) -> bool {
        if self.escaped {
            return self.unescapes_to_any_case_of(text, name);
        }
        self.span.end - self.span.start == name.len() + 2
            && text[self.span.start + 1..][..name.len()].eq_ignore_ascii_case(name.as_bytes())
    }

    #[cold]
    fn unescapes_to_any_case_of(&self, text: &[u8], name: &str) -> bool {
        let lower =
            |unit: u16| u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_lowercase().into());
        self.units(text).map(lower).eq(name.encode_utf16().map(lower))
    }

    /// Returns the unescaped key as UTF-16 code units, in which a lone surrogate needs no special
    /// care. [`unquote`] would allocate for every record that has an escaped key.
    fn units<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = u16> + use<'a> {
        // The key has been validated, so it is UTF-8.
        let inside = str::from_utf8(&text[self.span.start + 1..self.span.end - 1]);
        let mut units = inside.unwrap_or_default().encode_utf16();
        std::iter::from_fn(move || {
            let unit = units.next()?;
            if unit != u16::from(b'\\') {
                return Some(unit);
            }
            Some(match units.next()? as u8 {
                b'u' => units
                    .by_ref()
                    .take(4)
                    .filter_map(|digit| char::from(digit as u8).to_digit(16))
                    .fold(0, |unit, digit| (unit << 4) | digit as u16),
                b'b' => 0x08,
                b'f' => 0x0c,
                b'n' => 0x0a,
                b'r' => 0x0d,
                b't' => 0x09,
                itself => itself.into(),
            })
        })
    }
}

/// Returns the unescaped content of a valid JSON string, which is given with its quotes. Lone
/// surrogates become U+FFFD.
pub fn unquote(string: &[u8]) -> String {
    with_content(string, |content| content.to_str_lossy().into_owned()).unwrap_or_default()
}

/// Calls `read` with the unescaped content of a JSON string, which is given with its quotes, and
/// returns its result. Returns `None` if `string` is not a JSON string.
///
/// The content is passed as bytes, because serde_json refuses a lone surrogate in a `str`.
pub fn with_content<T>(string: &[u8], read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    struct ContentVisitor<F>(F);

    impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for ContentVisitor<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, content: &[u8]) -> Result<T, E> {
            Ok(self.0(content))
        }
    }

    serde_json::Deserializer::from_slice(string).deserialize_bytes(ContentVisitor(read)).ok()
}

/// The reason why a JSON value cannot be a cell of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellError {
    /// The value is neither a number nor a string that holds one.
    NotANumber,
    /// The value is `NaN`, `Infinity` or `-Infinity`.
    NotFinite,
    /// The digits start with a needless zero, as in `"07"`.
    LeadingZero,
    /// The number is not whole.
    Fractional,
    /// The number is negative, and marks neither a hole nor an empty cell.
    Negative,
    /// The number is larger than any candy.
    TooLarge {
        /// The largest value that is allowed.
        largest: u32,
    },
    /// The value is an array.
    Nested,
}

impl CellError {
    /// Returns the message for this problem. `found` is the text of the value, ready for quoting,
    /// and `name` spells the settings that the message suggests.
    pub fn describe(self, found: &str, name: Naming) -> String {
        match self {
            Self::NotANumber => format!(
                "`{found}` is not a number; candies are numbered from 1, and 0 is an empty cell"
            ),
            Self::NotFinite => "NaN and Infinity are not candies; write 0 for an empty cell".into(),
            Self::LeadingZero => {
                format!("`{found}` has a leading zero; write the number without it")
            }
            Self::Fractional => format!("`{found}` is not a whole number"),
            Self::Negative => format!(
                "`{found}` is negative; if it marks a hole or an empty cell, say so with {} or {}",
                name("hole"),
                name("empty")
            ),
            Self::TooLarge { largest } => {
                format!("`{found}` is too large; the largest candy is {largest}")
            }
            Self::Nested => format!("`{found}` is a list: the matrix is nested too deep"),
        }
    }
}

/// Returns the whole number that a valid JSON value stands for, in any spelling: `3`, `3.0`,
/// `30e-1` or `"3"`. Fails with the reason if it stands for none.
///
/// A number that is too large for an `i64` saturates and keeps its sign, so it is still beyond
/// every limit that callers check.
#[inline]
pub fn whole_number(text: &str) -> Result<i64, CellError> {
    if let Ok(plain) = text.parse() {
        return Ok(plain);
    }
    match text.as_bytes()[0] {
        b'[' => Err(CellError::Nested),
        b'"' if text.contains('\\') => {
            decimal(&serde_json::from_str::<String>(text).or(Err(CellError::NotANumber))?)
        }
        b'"' => decimal(text[1..text.len() - 1].trim_ascii()),
        _ if matches!(text, "NaN" | "Infinity" | "-Infinity") => Err(CellError::NotFinite),
        _ => decimal(text),
    }
}

/// Parses a decimal number that must be whole. It works on the digits, because as a float
/// 3.0000000000000001 would pass for 3.
fn decimal(text: &str) -> Result<i64, CellError> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    if syntax::number(magnitude.as_bytes(), 0) != Ok(magnitude.len()) {
        let is_digits =
            !magnitude.is_empty() && magnitude.bytes().all(|byte| byte.is_ascii_digit());
        return Err(if is_digits { CellError::LeadingZero } else { CellError::NotANumber });
    }
    let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let significant = mantissa.trim_end_matches(['0', '.']);
    if significant.is_empty() {
        return Ok(0);
    }
    let out_of_range = if exponent.starts_with('-') { i64::MIN } else { i64::MAX };
    let digits = significant.bytes().filter(u8::is_ascii_digit);
    let dropped_zeros = whole.len() + fraction.len() - digits.clone().count();
    let power = exponent
        .parse()
        .unwrap_or(out_of_range)
        .saturating_add(dropped_zeros as i64 - fraction.len() as i64);
    if power < 0 {
        return Err(CellError::Fractional);
    }
    // Nineteen zeros are enough to saturate an `i64`.
    let all_digits =
        digits.map(|digit| digit - b'0').chain(std::iter::repeat_n(0, power.min(19) as usize));
    let value =
        all_digits.fold(0i64, |value, digit| value.saturating_mul(10).saturating_add(digit.into()));
    Ok(if text.starts_with('-') { -value } else { value })
}
