//! Cuts a reply into cells, words, brackets and row ends, and skips gaps and markup.

use super::cell::Numeral;
use super::characters::{first_char, leading};
use super::markup::{self, Markup};
use super::token::{Bracket, Token};

/// A place among the tokens. A copy reads on from the same place.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub token: Token<'a>,
    /// Where that token starts and ends.
    pub start: usize,
    pub end: usize,
    text: &'a [u8],
    /// Whether a gap parts the token from the last. Only then is `.` a cell, or `-` a sign.
    is_parted: bool,
    /// For each kind, a bit for each open bracket, the innermost lowest: whether it is markup.
    wrappers: [u16; 4],
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let token = Token::LineBreak;
        let mut tokens = Self { token, start: 0, text, end: 0, is_parted: true, wrappers: [0; 4] };
        tokens.advance();
        tokens
    }

    /// Goes to the next token, and gives the one that it leaves.
    pub fn advance(&mut self) -> Token<'a> {
        let left = self.token;
        self.is_parted = !matches!(left, Token::Cell(_) | Token::Word(_) | Token::Close(_));
        loop {
            self.start = self.end;
            if let Some(token) = self.step() {
                self.token = token;
                return left;
            }
        }
    }

    /// Takes a token, or something to skip.
    fn step(&mut self) -> Option<Token<'a>> {
        let rest = &self.text[self.end..];
        let Some((character, len)) = first_char(rest) else { return Some(Token::End) };
        if let Some((markup, len)) = markup::at(rest) {
            self.end += len;
            return self.take_markup(markup);
        }
        if (character != '-' || self.is_parted)
            && let Some(numeral) = Numeral::at(rest)
        {
            return Some(self.take_numeral(numeral, character));
        }
        if character.is_alphabetic() {
            return Some(self.take_word());
        }
        self.end += len;
        match (character, &rest[len..]) {
            ('\r', [b'\n', ..]) => None,
            ('\n' | '\r' | '\u{2028}', _) => Some(Token::LineBreak),
            (';', _) => Some(Token::RowEnd),
            ('`', [b'`', b'`', ..]) | ('~', [b'~', b'~', ..]) => Some(self.take_fence(rest)),
            ('#' | '%', _) | ('/', [b'/' | b'*', ..]) => Some(Token::Comment),
            ('*', [b'/', ..]) => {
                self.end += 1;
                Some(Token::CommentEnd)
            }
            ('*' | '`' | '$' | '"' | '\'' | '\u{200b}' | '\u{feff}', _) => None,
            // A stop right after a table's last bar ends the sentence.
            ('|', [b'.'] | [b'.', b'\n' | b'\r', ..]) if self.is_parted => {
                self.is_parted = false;
                None
            }
            (gap, _) if gap.is_whitespace() || matches!(gap, ',' | '|' | '&') => {
                self.is_parted = true;
                None
            }
            _ => self.take_mark(character),
        }
    }

    fn take_markup(&mut self, markup: Markup) -> Option<Token<'a>> {
        match markup {
            Markup::Token(token) => return Some(token),
            Markup::Wrapper(bracket) => {
                let open = &mut self.wrappers[bracket as usize];
                *open = (*open << 1) | 1;
            }
            Markup::Gap => self.is_parted = true,
            Markup::Dress => {}
        }
        None
    }

    fn take_numeral(&mut self, numeral: Numeral<'a>, first: char) -> Token<'a> {
        if first == '.' && !self.is_parted {
            self.end += first_char(&self.text[self.end..]).map_or(1, |(_, len)| len);
            return Token::Mark('.');
        }
        self.end += numeral.byte_len();
        let letter_follows = self.text.get(self.end).is_some_and(u8::is_ascii_alphabetic);
        if letter_follows && !numeral.ends_in_stop() {
            // Such as `3x3`, `2nd` or `_final_`.
            return self.take_word();
        }
        if numeral.has_digit() || self.is_parted { Token::Cell(numeral) } else { Token::Mark('_') }
    }

    fn take_word(&mut self) -> Token<'a> {
        // Scripts without spaces put numbers right after words.
        let mut takes_digits = false;
        while let Some((character, len)) = first_char(&self.text[self.end..]) {
            if character.is_alphabetic() {
                takes_digits = character.is_ascii();
            } else if !(takes_digits && matches!(character, '0'..='9' | '_')) {
                break;
            }
            self.end += len;
        }
        Token::Word(&self.text[self.start..self.end])
    }

    fn take_fence(&mut self, fence: &[u8]) -> Token<'a> {
        self.end = self.start + leading(fence, |&byte| byte == fence[0]);
        Token::Fence
    }

    fn take_mark(&mut self, mark: char) -> Option<Token<'a>> {
        let bracket = match mark {
            '[' | ']' => Bracket::Square,
            '(' | ')' => Bracket::Round,
            '{' | '}' => Bracket::Curly,
            '<' | '>' => Bracket::Angle,
            _ => return Some(Token::Mark(mark)),
        };
        let open = &mut self.wrappers[bracket as usize];
        if matches!(mark, '[' | '(' | '{' | '<') {
            *open <<= 1;
            return Some(Token::Open(bracket));
        }
        let closes_wrapper = (*open & 1) == 1;
        *open >>= 1;
        if closes_wrapper { None } else { Some(Token::Close(bracket)) }
    }
}
