//! A recursive-descent JSON validator that finds where values end, and builds no tree.
//!
//! Most functions take the whole text and the index at which something starts. They return the
//! index just after it, or a [`SyntaxError`] for the first byte that does not fit.
//!
//! serde_json cannot do this job: it refuses Python's `NaN` and `Infinity`, and skips values
//! without limiting their depth or checking their UTF-8.

use super::Key;

/// The deepest nesting that is allowed, counting the record's own brace.
pub(super) const MAX_DEPTH: usize = 128;

/// A word with 1 in each byte. Multiplying it by a byte repeats that byte eight times.
const EACH: u64 = u64::MAX / 255;

/// The first place at which a text is not valid JSON. A
/// [`SyntaxReport`](super::syntax_report::SyntaxReport) turns it into a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The index of the offending byte, or the length of the text if it ends too early.
    pub at: usize,
    /// The kind of problem.
    pub kind: SyntaxErrorKind,
}

/// The kinds of [`SyntaxError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// The grammar needs this token here. At the end of the text, it means an unfinished value.
    Expected(Token),
    /// Arrays and objects are nested more than 128 deep.
    TooDeep,
    /// A string holds bytes that are not UTF-8.
    NotUtf8,
}

/// A token that the grammar needs at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// Any JSON value.
    Value,
    /// A key in double quotes.
    Key,
    /// The `:` after a key.
    Colon,
    /// The `,` or `}` after a field.
    CommaOrBrace,
    /// The `,` or `]` after an item of an array.
    CommaOrBracket,
    /// A digit of a number.
    Digit,
    /// The rest of an escape, after its backslash.
    Escape,
    /// The quote that ends a string.
    ClosingQuote,
    /// The end of the text.
    End,
}

type SyntaxResult<T = ()> = Result<T, SyntaxError>;

/// Whether a byte is JSON whitespace.
#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Returns the first index from `at` on that is not JSON whitespace.
#[inline(always)]
pub fn skip_space(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|&byte| byte <= b' ' && is_space(byte)) {
        at += 1;
    }
    at
}

/// Checks that `text` is one value, with nothing but whitespace around it.
pub fn validate(text: &[u8]) -> SyntaxResult {
    end(text, value(text, skip_space(text, 0), 0)?)
}

/// Validates the value that `text` opens with, without checking that its strings are UTF-8, and
/// returns its end.
///
/// Input is split into records with this function, because bad UTF-8 must not hide what the
/// brackets and quotes say.
pub fn structure(text: &[u8]) -> SyntaxResult<usize> {
    walk::<false>(text, 0, 0)
}

/// Checks that only whitespace follows `at`.
#[inline(always)]
pub fn end(text: &[u8], at: usize) -> SyntaxResult {
    let at = skip_space(text, at);
    if at == text.len() { Ok(()) } else { expected(at, Token::End) }
}

/// Validates the value at `at`, which lies inside `depth` brackets, and returns its end.
#[inline(always)]
pub fn value(text: &[u8], at: usize, depth: usize) -> SyntaxResult<usize> {
    walk::<true>(text, at, depth)
}

/// Returns the end of the value at `at`, which lies inside `depth` brackets, or `None` if it is
/// invalid or has a line break.
#[inline(always)]
pub fn value_on_one_line(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    let end = value(text, at, depth).ok()?;
    let has_break =
        matches!(text[at], b'{' | b'[') && memchr::memchr2(b'\n', b'\r', &text[at..end]).is_some();
    (!has_break).then_some(end)
}

/// Validates any value and returns its end. `UTF8` says whether strings must be UTF-8.
#[inline(always)]
fn walk<const UTF8: bool>(text: &[u8], at: usize, depth: usize) -> SyntaxResult<usize> {
    match text.get(at) {
        Some(b'0'..=b'9') => number(text, at),
        Some(b'"') => Ok(string::<UTF8>(text, at)?.span.end),
        Some(b'{' | b'[') => nested::<UTF8>(text, at, depth + 1),
        Some(b't') => literal(text, at, b"true"),
        Some(b'f') => literal(text, at, b"false"),
        Some(b'n') => literal(text, at, b"null"),
        Some(b'N') => literal(text, at, b"NaN"),
        Some(b'I') => literal(text, at, b"Infinity"),
        Some(b'-') if text.get(at + 1) == Some(&b'I') => literal(text, at + 1, b"Infinity"),
        Some(b'-') => number(text, at + 1),
        _ => expected(at, Token::Value),
    }
}

/// Validates the array or object at `at`, and returns its end. `depth` counts its own bracket.
fn nested<const UTF8: bool>(text: &[u8], at: usize, depth: usize) -> SyntaxResult<usize> {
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
            _ => return expected(at, Token::CommaOrBracket),
        }
    }
}

/// Skips array items such as `1,` or `1, `, two at a time. They make up half of a typical record
/// for `candymill check`, whose answer is a second board.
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

/// Validates the object that opens at `at`, and returns its end.
///
/// `walk_field` is called with each key and the start of its value. It must validate the value and
/// return the value's end.
#[inline(always)]
pub fn object(
    text: &[u8],
    at: usize,
    walk_field: impl FnMut(Key, usize) -> SyntaxResult<usize>,
) -> SyntaxResult<usize> {
    fields::<true>(text, at, walk_field)
}

#[inline(always)]
fn fields<const UTF8: bool>(
    text: &[u8],
    at: usize,
    mut walk_field: impl FnMut(Key, usize) -> SyntaxResult<usize>,
) -> SyntaxResult<usize> {
    let mut at = skip_space(text, at + 1);
    if text.get(at) == Some(&b'}') {
        return Ok(at + 1);
    }
    loop {
        if text.get(at) != Some(&b'"') {
            return expected(at, Token::Key);
        }
        let key = string::<UTF8>(text, at)?;
        at = skip_space(text, key.span.end);
        if text.get(at) != Some(&b':') {
            return expected(at, Token::Colon);
        }
        at = skip_space(text, walk_field(key, skip_space(text, at + 1))?);
        match text.get(at) {
            Some(b',') => at = skip_space(text, at + 1),
            Some(b'}') => return Ok(at + 1),
            _ => return expected(at, Token::CommaOrBrace),
        }
    }
}

#[inline]
pub(super) fn key(text: &[u8], at: usize) -> SyntaxResult<Key> {
    string::<true>(text, at)
}

/// Validates the string whose opening quote is at `start`, and returns its location.
#[inline(always)]
fn string<const UTF8: bool>(text: &[u8], start: usize) -> SyntaxResult<Key> {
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
            _ => return expected(at, Token::ClosingQuote),
        }
    }
}

/// Skips printable ASCII other than `"` and `\`, eight bytes at a time. The last few bytes of the
/// text are left to the caller.
#[inline(always)]
fn skip_plain(text: &[u8], mut at: usize) -> usize {
    while let Some(bytes) = text.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*bytes);
        // A byte's top bit is set if it is non-ASCII, or if a subtraction wraps it: when it is
        // below 0x20, or equals `"` or `\`. A borrow spoils only later bytes.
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

/// Validates the escape whose backslash is just before `at`, and returns its end.
#[inline]
fn escape(text: &[u8], at: usize) -> SyntaxResult<usize> {
    match text.get(at) {
        Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Ok(at + 1),
        Some(b'u') => {
            match (at + 1..at + 5).find(|&i| !text.get(i).is_some_and(u8::is_ascii_hexdigit)) {
                Some(wrong) => expected(wrong, Token::Escape),
                None => Ok(at + 5),
            }
        }
        _ => expected(at, Token::Escape),
    }
}

/// Checks that the non-ASCII bytes from `at` on are UTF-8, and returns their end.
#[inline]
fn non_ascii(text: &[u8], at: usize) -> SyntaxResult<usize> {
    let len = text[at..].iter().take_while(|byte| !byte.is_ascii()).count();
    match str::from_utf8(&text[at..at + len]) {
        Ok(_) => Ok(at + len),
        Err(error) => {
            Err(SyntaxError { at: at + error.valid_up_to(), kind: SyntaxErrorKind::NotUtf8 })
        }
    }
}

/// Validates a number from its first digit on, and returns its end.
#[inline(always)]
pub(super) fn number(text: &[u8], at: usize) -> SyntaxResult<usize> {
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
fn digits(text: &[u8], start: usize) -> SyntaxResult<usize> {
    let end = skip_digits(text, start);
    if end > start { Ok(end) } else { expected(end, Token::Digit) }
}

/// Skips digits, eight bytes at a time where the text has that many left, so that a number's length
/// causes no branch.
#[inline(always)]
fn skip_digits(text: &[u8], mut at: usize) -> usize {
    while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let values = u64::from_le_bytes(*bytes) ^ (EACH * u64::from(b'0'));
        // Digits are now 0 to 9. Any other byte has its top bit set, or gains it in the sum.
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

/// Matches a literal such as `true`. If the text ends inside it, the error is at that end.
#[inline(always)]
fn literal(text: &[u8], at: usize, word: &[u8]) -> SyntaxResult<usize> {
    let rest = &text[at..];
    if rest.starts_with(word) {
        return Ok(at + word.len());
    }
    expected(if word.starts_with(rest) { text.len() } else { at }, Token::Value)
}

#[inline(always)]
fn expected<T>(at: usize, token: Token) -> SyntaxResult<T> {
    Err(SyntaxError { at, kind: SyntaxErrorKind::Expected(token) })
}
