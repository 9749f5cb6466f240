//! Reads characters as the ASCII that they stand for.

const FULL_WIDTH_OFFSET: u32 = 0xfee0;

pub fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - FULL_WIDTH_OFFSET) as u8),
        '\u{2212}' => '-',
        '。' | '·' => '.',
        '、' => ',',
        '│' | '┃' | '║' | '┆' | '¦' => '|',
        '“' | '”' | '‘' | '’' => '"',
        '【' | '⎡' | '⎢' | '⎣' => '[',
        '】' | '⎤' | '⎥' | '⎦' => ']',
        '⟨' => '<',
        '⟩' => '>',
        _ => character,
    }
}

/// The first character, narrowed, and the bytes that it takes.
#[inline]
pub fn first_char(text: &[u8]) -> Option<(char, usize)> {
    let first = *text.first()?;
    if first.is_ascii() {
        return Some((first.into(), 1));
    }
    let (character, len) = bstr::decode_utf8(text);
    Some((narrow(character.unwrap_or(char::REPLACEMENT_CHARACTER)), len))
}

/// How many bytes at the start of `text` pass the test.
pub fn leading(text: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| test(byte)).count()
}

pub fn is_any_of(word: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}
