//! Compares a key's text with a name, escapes and all.

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;
use serde::Deserializer;
use serde::de::Visitor;

/// A field's key in the text, quotes included.
#[derive(Clone, Debug)]
pub struct Key {
    pub span: Range<usize>,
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

    /// A bit for each length, modulo 64, that the unescaped key may have.
    #[inline(always)]
    pub fn length_bits(&self) -> u64 {
        if self.escaped { u64::MAX } else { 1 << ((self.span.end - self.span.start - 2) % 64) }
    }

    /// Like [`Self::is`], but ASCII letters match in either case.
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

    /// The unescaped key as UTF-16, where a lone surrogate needs no special care. [`unquote`] would
    /// allocate for every record that has an escaped key.
    fn units<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = u16> + use<'a> {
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

/// The content of a valid string, quotes included, with U+FFFD for any lone surrogate.
pub fn unquote(string: &[u8]) -> String {
    with_content(string, |content| content.to_str_lossy().into_owned()).unwrap_or_default()
}

/// Lends a string's content, as bytes because serde_json refuses a lone surrogate in a `str`.
pub fn with_content<T>(string: &[u8], read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    struct Lender<F>(F);

    impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for Lender<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, content: &[u8]) -> Result<T, E> {
            Ok(self.0(content))
        }
    }

    serde_json::Deserializer::from_slice(string).deserialize_bytes(Lender(read)).ok()
}
