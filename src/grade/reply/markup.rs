//! Recognizes LaTeX, HTML and escapes, most of which only dress cells.
//!
//! Only what is known to leave a number as it is gets skipped: `\sqrt{4}` is no 4.

use bstr::ByteSlice;

use super::characters::{is_any_of, leading};
use super::token::{Bracket, Token};

/// No search for the end of a tag or an argument goes further, which keeps the time linear.
const LONGEST_MARKUP: usize = 120;

const WRAPPING_COMMANDS: [&str; 14] = [
    "boxed",
    "fbox",
    "text",
    "textbf",
    "textit",
    "textrm",
    "texttt",
    "mathbf",
    "mathit",
    "mathrm",
    "mathtt",
    "boldsymbol",
    "bm",
    "underline",
];
const SPACING_COMMANDS: [&str; 8] =
    ["left", "right", "big", "bigl", "bigr", "quad", "qquad", "displaystyle"];
const RULE_COMMANDS: [&str; 4] = ["hline", "toprule", "midrule", "bottomrule"];
const TAGS_WITH_ATTRIBUTES: [&str; 7] = ["table", "tr", "td", "th", "div", "span", "code"];

pub enum Markup {
    /// It changes nothing.
    Dress,
    /// It parts cells.
    Gap,
    /// It ends in an opening bracket, whose closing one is markup too.
    Wrapper(Bracket),
    Token(Token<'static>),
}

/// What `text` opens with, and its length.
pub fn at(text: &[u8]) -> Option<(Markup, usize)> {
    let text = &text[..text.len().min(LONGEST_MARKUP)];
    match text {
        [b'\\' | b'<' | b'n', ..] if is_cut_off(text) => Some((Markup::Dress, text.len())),
        [b'\\', ..] => Some(after_backslash(text)),
        [b'<', b'|', ..] => end_token(text),
        [b'<', ..] => tag(text),
        [b'&', b'n', b'b', b's', b'p', b';', ..] => Some((Markup::Gap, 6)),
        [b'n', b'p', b'.', b'i' | b'u' | b'f', ..] => {
            let len = 3 + leading(&text[3..], u8::is_ascii_alphanumeric);
            (text.get(len) == Some(&b'(')).then_some((Markup::Wrapper(Bracket::Round), len + 1))
        }
        _ => None,
    }
}

/// Whether the text ends in the middle of a command or a tag. That is no word after a row.
fn is_cut_off(text: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"/|_".contains(byte);
    match text {
        [b'n', ..] => b"np.int64".starts_with(text),
        _ => text.len() < LONGEST_MARKUP && text[1..].iter().all(is_in_name),
    }
}

fn after_backslash(text: &[u8]) -> (Markup, usize) {
    let name_len = leading(&text[1..], u8::is_ascii_alphabetic);
    match &text[1..] {
        // Escaped once too often.
        [b'\\', b'a'..=b'z', ..] => (Markup::Dress, 1),
        [b'\\', rest @ ..] => (Markup::Token(Token::RowEnd), 2 + row_spacing(rest)),
        _ if &text[1..=name_len] == b"newline" => (Markup::Token(Token::RowEnd), 1 + name_len),
        [b'n', ..] => (Markup::Token(Token::LineBreak), 2),
        [b'r' | b't', ..] if name_len == 1 => (Markup::Gap, 2),
        // Brackets that are escaped for Markdown.
        [b'[', b'0'..=b'9', ..] | [b'[', b'\\', b'[', ..] | [b']', ..] => (Markup::Dress, 1),
        [b'[' | b'(' | b')' | b';' | b':' | b'!', ..] => (Markup::Dress, 2),
        _ => command(&text[1..=name_len], &text[1 + name_len..]),
    }
}

/// The length of the `[2pt]` in `\\[2pt]`.
fn row_spacing(text: &[u8]) -> usize {
    let len = argument(text, b'[', b']');
    let has_unit = len > 3 && is_any_of(&text[len - 3..len - 1], &["pt", "em", "ex", "mm"]);
    if has_unit { len } else { 0 }
}

fn command(name: &[u8], rest: &[u8]) -> (Markup, usize) {
    let len = 1 + name.len();
    let first = argument(rest, b'{', b'}');
    match name {
        b"begin" | b"end" => {
            let environment = &rest[..first];
            let has_columns =
                ["array", "tabular"].iter().any(|name| environment.contains_str(name));
            let is_matrix = has_columns || environment.contains_str("matrix");
            let is_begin = name == b"begin";
            let second =
                if is_begin && has_columns { argument(&rest[first..], b'{', b'}') } else { 0 };
            let token = if is_begin && is_matrix { Token::Begin } else { Token::Fence };
            (Markup::Token(token), len + first + second)
        }
        b"color" | b"textcolor" if rest.get(first) == Some(&b'{') => {
            (Markup::Wrapper(Bracket::Curly), len + first + 1)
        }
        b"color" => (Markup::Dress, len + first),
        _ if is_any_of(name, &WRAPPING_COMMANDS) && rest.starts_with(b"{") => {
            (Markup::Wrapper(Bracket::Curly), len + 1)
        }
        _ if is_any_of(name, &SPACING_COMMANDS) => (Markup::Dress, len),
        _ if is_any_of(name, &RULE_COMMANDS) => (Markup::Token(Token::Mark('-')), len),
        // The name is then read as a word.
        _ => (Markup::Dress, 1),
    }
}

/// The length of the bracketed argument that `text` opens with, or 0.
fn argument(text: &[u8], open: u8, close: u8) -> usize {
    if text.first() != Some(&open) {
        return 0;
    }
    text.find_byte(close).map_or(0, |at| at + 1)
}

/// Such as `<|im_end|>`.
fn end_token(text: &[u8]) -> Option<(Markup, usize)> {
    let len = 2 + leading(&text[2..], |&byte| byte.is_ascii_alphabetic() || byte == b'_');
    text[len..].starts_with(b"|>").then_some((Markup::Dress, len + 2))
}

fn tag(text: &[u8]) -> Option<(Markup, usize)> {
    let is_closing = text.starts_with(b"</");
    let inside = &text[1 + usize::from(is_closing)..];
    let name = &inside[..leading(inside, |&byte| byte.is_ascii_alphabetic() || byte == b'_')];
    let after_name = &inside[name.len()..];
    let attributes = &after_name[..after_name.find_byteset("<>\n")?];
    let is_plain = attributes.iter().all(|byte| b" /".contains(byte));
    if name.is_empty()
        || after_name[attributes.len()] != b'>'
        || !(is_plain || is_any_of(name, &TAGS_WITH_ATTRIBUTES))
    {
        return None;
    }
    let markup =
        if is_any_of(name, &["br"]) || (is_closing && is_any_of(name, &["tr", "row", "li"])) {
            Markup::Token(Token::RowEnd)
        } else if is_any_of(name, &["table", "pre"]) {
            Markup::Token(Token::Fence)
        } else if is_any_of(name, &["s", "del"]) && !is_closing {
            // What is struck out must not pass for the next cell of a row.
            Markup::Token(Token::Mark('~'))
        } else if is_closing {
            Markup::Dress
        } else {
            Markup::Gap
        };
    Some((markup, text.len() - after_name.len() + attributes.len() + 1))
}
