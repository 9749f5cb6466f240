//! Helpers for text that people read or write: escaping and quoting input in messages, formatting
//! counts and percentages, and skipping byte order marks.

use indicatif::HumanCount;

/// The byte order mark of UTF-8.
pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// Returns the length of the byte order marks that `text` opens with. Joining files leaves several
/// in a row if a file had nothing but its mark.
#[inline(always)]
pub fn bom_len(text: &[u8]) -> usize {
    const MAX_MARKS: usize = 64;
    if text.first() != BOM.first() {
        return 0;
    }
    text.chunks(BOM.len()).take(MAX_MARKS).take_while(|&mark| mark == BOM).count() * BOM.len()
}

/// Returns `text` with an escape in place of each character that could control a terminal, break a
/// line, or hide or reorder text.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_or_hides = matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if character.is_control() || reorders_or_hides {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Returns the first 32 characters of some input, made [`printable`] for quoting in a message.
/// Longer input is cut and ends in `...`.
pub fn excerpt(bytes: &[u8]) -> String {
    const CHARACTERS: usize = 32;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * CHARACTERS + 4)]);
    match start.char_indices().nth(CHARACTERS) {
        Some((cut, _)) => printable(&start[..cut]) + "...",
        None => printable(&start),
    }
}

/// Formats a count with its noun in the singular or plural: `1 board`, `1,200 boards`, `2 candies`.
pub fn counted(count: u64, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", HumanCount(count)),
        (_, None) => format!("{} {noun}s", HumanCount(count)),
    }
}

/// Formats `part` of `whole` as a percentage with one decimal. Only exact shares read 0% or 100%.
pub fn percent(part: u64, whole: u64) -> String {
    match part {
        0 => "0%".into(),
        _ if part >= whole => "100%".into(),
        _ => partial_percent(100.0 * part as f64 / whole as f64),
    }
}

/// Formats a percentage that is known to lie strictly between 0 and 100, without rounding it to
/// either.
pub fn partial_percent(percent: f64) -> String {
    if percent < 0.1 { "<0.1%".into() } else { format!("{:.1}%", percent.min(99.9)) }
}

/// Formats a number with about three significant digits and a suffix: `950`, `12.3k`, `4.56M`.
pub fn compact(number: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| number >= scale * 0.9995).unwrap_or((1.0, ""));
    let scaled = number / scale;
    let decimals = usize::from(scaled < 99.95) + usize::from(scaled < 9.995);
    // Parsing the rounded text again drops the trailing zeros.
    format!("{}{unit}", format!("{scaled:.decimals$}").parse().unwrap_or(scaled))
}

/// Quoting for the commands and flags that messages suggest, so that they are safe to paste into a
/// POSIX shell or, on Windows, into PowerShell.
pub mod shell {
    use super::printable;

    /// The most bytes in a suggested word. Nobody would paste more, and a hostile key can have
    /// megabytes.
    const MAX_WORD_LEN: usize = 4096;

    /// Quotes `text` as one shell word. Returns `None` if it is too long, was not valid UTF-8, or
    /// has characters that cannot be printed as they are.
    pub fn word(text: &str) -> Option<String> {
        let is_lossy = text.contains(char::REPLACEMENT_CHARACTER);
        if text.len() > MAX_WORD_LEN || is_lossy || printable(text) != text {
            return None;
        }
        quote(text)
    }

    #[cfg(unix)]
    fn quote(text: &str) -> Option<String> {
        Some(shlex::try_quote(text).ok()?.into())
    }

    /// Returns `None` for text that would not stay text in every Windows shell. cmd runs its
    /// operators even within PowerShell's quotes, and PowerShell 5 and 7 escape `"` differently.
    #[cfg(windows)]
    fn quote(text: &str) -> Option<String> {
        use os_display::Quotable;
        let is_unsafe = text.is_empty() || text.contains(['&', '|', '<', '>', '^', '%', '"']);
        (!is_unsafe).then(|| text.maybe_quote().external(true).to_string())
    }

    /// Returns a flag with its quoted value, or `None` if [`word`] refuses the value. A value that
    /// starts with `-` is joined by `=`, so that it is not taken for another flag.
    pub fn flag(name: &str, value: &str) -> Option<String> {
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        Some(format!("{name}{separator}{}", word(value)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_input_is_short_and_harmless() {
        assert_eq!(excerpt("\x1b[2J\u{9b}\u{202e}é\n".as_bytes()), r"\u{1b}[2J\u{9b}\u{202e}é\n");
        assert_eq!(excerpt("é".repeat(500).as_bytes()), "é".repeat(32) + "...");
    }

    #[test]
    fn advice_is_quoted_for_the_platforms_shell_or_not_given() {
        let words = ["./a.json", "a b", "it's $x", "a&calc", "a\n"].map(shell::word);
        let expected = if cfg!(windows) {
            [Some("./a.json"), Some("'a b'"), Some("'it''s $x'"), None, None]
        } else {
            [Some("./a.json"), Some("'a b'"), Some(r#""it's "'$x'"#), Some("'a&calc'"), None]
        };
        assert_eq!(words.each_ref().map(Option::as_deref), expected);
    }

    #[test]
    fn a_near_miss_is_not_rounded_to_all_or_nothing() {
        let shares = [0, 1, 50_000, 99_999, 100_000].map(|part| percent(part, 100_000));
        assert_eq!(shares, ["0%", "<0.1%", "50.0%", "99.9%", "100%"]);
    }

    #[test]
    fn compact_numbers_keep_three_digits() {
        let numbers = [0.0, 7.0, 950.0, 999.9, 12_340.0, 4_560_000.0].map(compact);
        assert_eq!(numbers, ["0", "7", "950", "1k", "12.3k", "4.56M"]);
    }
}
