//! Reads a whole number in any of its spellings.

use super::syntax;
use crate::error::Naming;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellProblem {
    NotANumber,
    NotFinite,
    LeadingZero,
    Fractional,
    Negative,
    TooLarge { largest: u32 },
    Nested,
}

impl CellProblem {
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

/// The number that a valid JSON value stands for. One that is beyond any limit here comes out as
/// an `i64` of its sign that is too.
pub fn whole_number(text: &str) -> Result<i64, CellProblem> {
    if let Ok(plain) = text.parse() {
        return Ok(plain);
    }
    match text.as_bytes()[0] {
        b'[' => Err(CellProblem::Nested),
        b'"' if text.contains('\\') => {
            decimal(&serde_json::from_str::<String>(text).or(Err(CellProblem::NotANumber))?)
        }
        b'"' => decimal(text[1..text.len() - 1].trim_ascii()),
        _ if matches!(text, "NaN" | "Infinity" | "-Infinity") => Err(CellProblem::NotFinite),
        _ => decimal(text),
    }
}

/// Reads the digits exactly: as a float, 3.0000000000000001 would pass for 3.
fn decimal(text: &str) -> Result<i64, CellProblem> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    if syntax::number(magnitude.as_bytes(), 0) != Ok(magnitude.len()) {
        let is_digits =
            !magnitude.is_empty() && magnitude.bytes().all(|byte| byte.is_ascii_digit());
        return Err(if is_digits { CellProblem::LeadingZero } else { CellProblem::NotANumber });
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
        return Err(CellProblem::Fractional);
    }
    let all_digits =
        digits.map(|digit| digit - b'0').chain(std::iter::repeat_n(0, power.min(19) as usize));
    let value =
        all_digits.fold(0i64, |value, digit| value.saturating_mul(10).saturating_add(digit.into()));
    Ok(if text.starts_with('-') { -value } else { value })
}
