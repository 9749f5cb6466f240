//! A validating walker over JSON text that builds nothing.
//!
//! serde_json cannot do this job: it refuses Python's `NaN` and `Infinity`, and skips values
//! without limiting their depth or checking their UTF-8.

use super::key::Key;

/// The deepest nesting allowed, the record's own brace included.
pub const MAX_DEPTH: usize = 128;

/// A one in each byte of a word.
const EACH: u64 = u64::MAX / 255;

/// What stopped the walker, and at which byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub at: usize,
    pub kind: SyntaxErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// Broken JSON. At the end of the text, this means an unfinished value.
    Expected(Wanted),
    TooDeep,
    NotUtf8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Value,
    Key,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    Digit,
    Escape,
    ClosingQuote,
    End,
}

type Walked<T = ()> = Result<T, SyntaxError>;

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// The first index from `at` on that is not JSON whitespace.
#[inline(always)]
pub fn skip_space(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|&byte| byte <= b' ' && is_space(byte)) {
        at += 1;
    }
    at
}

/// Checks that `text` is one value, with nothing but whitespace around it.
pub fn validate(text: &[u8]) -> Walked {
    end(text, value(text, skip_space(text, 0), 0)?)
}

/// Walks the value that `text` opens with, whatever bytes its strings hold, and gives its end.
/// Framing needs this: bad UTF-8 must not hide what the brackets and quotes say.
pub fn structure(text: &[u8]) -> Walked<usize> {
    walk::<false>(text, 0, 0)
}

/// Checks that only whitespace follows `at`.
#[inline(always)]
pub fn end(text: &[u8], at: usize) -> Walked {
    let at = skip_space(text, at);
    if at == text.len() { Ok(()) } else { expected(at, Wanted::End) }
}

/// Walks the value at `at`, which lies inside `depth` brackets, and gives its end.
#[inline(always)]
pub fn value(text: &[u8], at: usize, depth: usize) -> Walked<usize> {
    walk::<true>(text, at, depth)
}

/// The same, but it declines a value with a line break, and gives no reason.
#[inline(always)]
pub fn value_on_one_line(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    let end = value(text, at, depth).ok()?;
    let has_break =
        matches!(text[at], b'{' | b'[') && memchr::memchr2(b'\n', b'\r', &text[at..end]).is_some();
    (!has_break).then_some(end)
}

#[inline(always)]
fn walk<const UTF8: bool>(text: &[u8], at: usize, depth: usize) -> Walked<usize> {
    match text.get(at) {
        Some(b'0'..=b'9') => number(text, at),
        Some(b'"') => Ok(string::<UTF8>(text, at)?.span.end),
        Some(b'{' | b'[') => nested::<UTF8>(text, at, depth + 1),
        Some(b't') => word(text, at, b"true"),
        Some(b'f') => word(text, at, b"false"),
        Some(b'n') => word(text, at, b"null"),
        Some(b'N') => word(text, at, b"NaN"),
        Some(b'I') => word(text, at, b"Infinity"),
        Some(b'-') if text.get(at + 1) == Some(&b'I') => word(text, at + 1, b"Infinity"),
        Some(b'-') => number(text, at + 1),
        _ => expected(at, Wanted::Value),
    }
}

fn nested<const UTF8: bool>(text: &[u8], at: usize, depth: usize) -> Walked<usize> {
    if depth > MAX_DEPTH {
        return Err(SyntaxError { at, kind: SyntaxErrorKind::TooDeep });
    }
    if text[at] == b'{' {
        return fields::<UTF8>(text, at, |_, start| walk::<UTF8>(text, start, depth));
    }
    let mut at = skip_space(text, at + 1);
    if text.get(at) == Some(&b']') {
        return Ok(at + 1);
    }
    loop {
        at = skip_one_digit_items(text, at);
        at = skip_space(text, walk::<UTF8>(text, at, depth)?);
        match text.get(at) {
            Some(b',') => at = skip_space(text, at + 1),
            Some(b']') => return Ok(at + 1),
            _ => return expected(at, Wanted::CommaOrBracket),
        }
    }
}

/// Skips items such as `1,` or `1, `, two at a time. A record for `check` is half made of them.
#[inline(always)]
fn skip_one_digit_items(text: &[u8], mut at: usize) -> usize {
    loop {
        match text.get(at..).and_then(<[u8]>::first_chunk) {
            Some([b'0'..=b'9', b',', b'0'..=b'9', b',', _, _]) => at += 4,
            Some([b'0'..=b'9', b',', b' ', b'0'..=b'9', b',', b' ']) => at += 6,
            _ => return skip_space(text, at),
        }
    }
}

/// Walks the object that opens at `at`. `field` gets each key with its value's start, and
/// gives the value's end.
#[inline(always)]
pub fn object(
    text: &[u8],
    at: usize,
    field: impl FnMut(Key, usize) -> Walked<usize>,
) -> Walked<usize> {
    fields::<true>(text, at, field)
}

#[inline(always)]
fn fields<const UTF8: bool>(
    text: &[u8],
    at: usize,
    mut field: impl FnMut(Key, usize) -> Walked<usize>,
) -> Walked<usize> {
    let mut at = skip_space(text, at + 1);
    if text.get(at) == Some(&b'}') {
        return Ok(at + 1);
    }
    loop {
        if text.get(at) != Some(&b'"') {
            return expected(at, Wanted::Key);
        }
        let key = string::<UTF8>(text, at)?;
        at = skip_space(text, key.span.end);
        if text.get(at) != Some(&b':') {
            return expected(at, Wanted::Colon);
        }
        at = skip_space(text, field(key, skip_space(text, at + 1))?);
        match text.get(at) {
            Some(b',') => at = skip_space(text, at + 1),
            Some(b'}') => return Ok(at + 1),
            _ => return expected(at, Wanted::CommaOrBrace),
        }
    }
}

/// Walks the key whose quote is at `at`.
pub fn key(text: &[u8], at: usize) -> Walked<Key> {
    string::<true>(text, at)
}

#[inline(always)]
fn string<const UTF8: bool>(text: &[u8], start: usize) -> Walked<Key> {
    let mut at = start + 1;
    let mut escaped = false;
    loop {
        at = skip_plain(text, at);
        match text.get(at) {
            Some(b'"') => return Ok(Key { span: start..at + 1, escaped }),
            Some(b'\\') => {
                at = escape(text, at + 1)?;
                escaped = true;
            }
            Some(0x80..) if UTF8 => at = non_ascii(text, at)?,
            Some(0x20..) => at += 1,
            _ => return expected(at, Wanted::ClosingQuote),
        }
    }
}

/// Skips printable ASCII other than `"` and `\`, eight bytes at a time while there are eight.
#[inline(always)]
fn skip_plain(text: &[u8], mut at: usize) -> usize {
    while let Some(bytes) = text.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*bytes);
        let equals = |byte: u8| (word ^ (EACH * u64::from(byte))).wrapping_sub(EACH);
        let special =
            (word | word.wrapping_sub(EACH * 0x20) | equals(b'"') | equals(b'\\')) & (EACH * 0x80);
        if special != 0 {
            return at + special.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

fn escape(text: &[u8], at: usize) -> Walked<usize> {
    match text.get(at) {
        Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Ok(at + 1),
        Some(b'u') => {
            match (at + 1..at + 5).find(|&i| !text.get(i).is_some_and(u8::is_ascii_hexdigit)) {
                Some(wrong) => expected(wrong, Wanted::Escape),
                None => Ok(at + 5),
            }
        }
        _ => expected(at, Wanted::Escape),
    }
}

fn non_ascii(text: &[u8], at: usize) -> Walked<usize> {
    let len = text[at..].iter().take_while(|byte| !byte.is_ascii()).count();
    match str::from_utf8(&text[at..at + len]) {
        Ok(_) => Ok(at + len),
        Err(error) => {
            Err(SyntaxError { at: at + error.valid_up_to(), kind: SyntaxErrorKind::NotUtf8 })
        }
    }
}

/// Walks a number from its first digit.
#[inline(always)]
pub fn number(text: &[u8], at: usize) -> Walked<usize> {
    let mut at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(text, at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(text, at + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(at) {
        let signed = matches!(text.get(at + 1), Some(b'+' | b'-'));
        at = digits(text, at + 1 + usize::from(signed))?;
    }
    Ok(at)
}

#[inline(always)]
fn digits(text: &[u8], start: usize) -> Walked<usize> {
    let end = skip_digits(text, start);
    if end > start { Ok(end) } else { expected(end, Wanted::Digit) }
}

/// Eight bytes at a time while there are eight, so that a number's length takes no branch.
#[inline(always)]
fn skip_digits(text: &[u8], mut at: usize) -> usize {
    while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let values = u64::from_le_bytes(*bytes) ^ (EACH * u64::from(b'0'));
        let others = (values | values.wrapping_add(EACH * (0x80 - 10))) & (EACH * 0x80);
        if others != 0 {
            return at + others.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while text.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    at
}

#[inline(always)]
fn word(text: &[u8], at: usize, word: &[u8]) -> Walked<usize> {
    let rest = &text[at..];
    if rest.starts_with(word) {
        return Ok(at + word.len());
    }
    expected(if word.starts_with(rest) { text.len() } else { at }, Wanted::Value)
}

#[inline(always)]
fn expected<T>(at: usize, wanted: Wanted) -> Walked<T> {
    Err(SyntaxError { at, kind: SyntaxErrorKind::Expected(wanted) })
}
