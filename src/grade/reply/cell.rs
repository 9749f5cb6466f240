//! One cell, as a reply spells it.

use bstr::ByteSlice;

use super::characters::{first_char, narrow};
use crate::board::CellValues;

/// Stands for a number that no board can hold, such as 3.5.
pub const NOT_A_CELL: u32 = u32::MAX;

/// Digits, with any stops and underscores among them, a sign and an exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeral<'a>(&'a [u8]);

impl<'a> Numeral<'a> {
    /// The one that `text` opens with.
    pub fn at(text: &'a [u8]) -> Option<Self> {
        let mut len = 0;
        if let Some(('-', sign_len)) = first_char(text)
            && first_char(&text[sign_len..]).is_some_and(|(next, _)| next.is_ascii_digit())
        {
            len = sign_len;
        }
        while let Some(('0'..='9' | '.' | '_', char_len)) = first_char(&text[len..]) {
            len += char_len;
        }
        if len == 0 {
            return None;
        }
        if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', b'0'..=b'9', ..] = text[len..] {
            len += 4;
        }
        Some(Self(&text[..len]))
    }

    pub fn byte_len(self) -> usize {
        self.0.len()
    }

    fn chars(self) -> impl DoubleEndedIterator<Item = char> {
        self.0.chars().map(narrow)
    }

    pub fn has_digit(self) -> bool {
        self.chars().any(|character| character.is_ascii_digit())
    }

    /// `.` or `_`, perhaps doubled or before a stop.
    pub fn is_empty_mark(self) -> bool {
        !self.has_digit() && self.chars().count() <= 2
    }

    pub fn has_point(self) -> bool {
        self.has_digit() && self.0.contains(&b'.')
    }

    /// As in numpy's `3.`, a list's `1.`, or a sentence's end.
    pub fn ends_in_stop(self) -> bool {
        self.chars().next_back() == Some('.') && self.has_digit()
    }

    /// Its value, if that is a whole number. `3.`, `3.0`, `03` and `_3_` are all 3.
    pub fn number(self) -> Option<i32> {
        if let [digit @ b'0'..=b'9'] = self.0 {
            return Some((digit - b'0').into());
        }
        let text = self.0.trim_with(|mark| mark == '_');
        if text.find_byteset("eE").is_some() {
            let float: f64 = text.to_str().ok()?.parse().ok()?;
            return (f64::from(float as i32) == float).then_some(float as i32);
        }
        let mut characters = text.chars().map(narrow).peekable();
        let sign = if characters.next_if_eq(&'-').is_some() { -1 } else { 1 };
        let mut number = sign * characters.next()?.to_digit(10)? as i32;
        while let Some(digit) = characters.peek().and_then(|next| next.to_digit(10)) {
            number = number.checked_mul(10)?.checked_add(sign * digit as i32)?;
            characters.next();
        }
        if characters.next().is_some_and(|point| point != '.') {
            return None;
        }
        characters.all(|fraction| matches!(fraction, '0' | '.')).then_some(number)
    }

    pub fn cell(self, values: CellValues) -> u32 {
        match self.number() {
            Some(number) => values.cell(number).unwrap_or(NOT_A_CELL),
            None if self.is_empty_mark() => 0,
            None => NOT_A_CELL,
        }
    }

    /// Whether it can be a whole row, at one character a cell. A stop may follow.
    pub fn packs(self, cols: usize) -> bool {
        if cols < 2 || self.0.len() < cols {
            return false;
        }
        let len = self.chars().count();
        (len == cols || (len == cols + 1 && self.ends_in_stop()))
            && self.chars().all(|character| matches!(character, '0'..='9' | '.' | '_'))
    }

    pub fn unpack(self, cols: usize, values: CellValues) -> impl Iterator<Item = u32> {
        self.chars().take(cols).map(move |character| match character.to_digit(10) {
            Some(digit) => values.cell(digit as i32).unwrap_or(NOT_A_CELL),
            None => 0,
        })
    }
}
