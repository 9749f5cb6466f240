//! Finds the end of a value that may span lines, by counting brackets.

use candymill_base::json::syntax::{self, SyntaxError};

/// How far the search for a value's end has come.
#[derive(Default)]
pub struct Extent {
    pub line_breaks: u64,
    scanned: usize,
    checked: usize,
    depth: u64,
    in_string: bool,
    escaped: bool,
}

impl Extent {
    /// Goes on through `text`, which starts with the value, and gives the value's length once known.
    pub fn find_end(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.scanned) {
            let at = self.scanned;
            self.scanned += 1;
            match byte {
                // No string holds a line break, so a lost quote shows here.
                b'\n' if self.in_string => {
                    self.line_breaks += 1;
                    return Some(at + 1);
                }
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' if self.in_string && self.depth == 0 => return Some(at + 1),
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'[' | b'{' => {
                    self.depth += 1;
                    self.scanned += cells_len(&text[self.scanned..]);
                }
                b']' | b'}' | b',' | b' ' | b'\t' | b'\r' | b'\n' if self.depth == 0 => {
                    return Some(at);
                }
                b']' | b'}' if self.depth == 1 => return Some(at + 1),
                b']' | b'}' => self.depth -= 1,
                b'\n' => self.line_breaks += 1,
                _ => {}
            }
        }
        None
    }

    /// Whether the search ended at a line break inside a string, given the text that it covered.
    pub fn lost_quote(&self, seen: &[u8]) -> bool {
        self.in_string && seen.ends_with(b"\n")
    }

    /// Whether the value is a number or a word, which the end of the input also ends.
    pub fn is_scalar(&self) -> bool {
        self.depth == 0 && !self.in_string
    }

    /// The text so far has been dropped.
    pub fn forget_text(&mut self) {
        self.scanned = 0;
    }

    /// An error that more text cannot mend. Unless `now` insists, a long value is looked at
    /// only each time that it has doubled, which keeps the total work linear.
    pub fn damage(&mut self, text: &[u8], now: bool) -> Option<SyntaxError> {
        if !now && text.len() > (16 << 10) && text.len() < 2 * self.checked {
            return None;
        }
        self.checked = text.len();
        let walked = syntax::structure(text).and_then(|end| syntax::end(text, end));
        walked.err().filter(|error| error.at < text.len())
    }
}

/// Whole blocks of digits, commas and spaces at the start of `text`: most of a long row.
/// To skip them makes a run on an array of huge boards three times as fast.
fn cells_len(text: &[u8]) -> usize {
    let is_in_row = |byte: u8| byte.is_ascii_digit() | (byte == b',') | (byte == b' ');
    let is_cells = |block: &&[u8; 16]| block.iter().fold(true, |all, &byte| all & is_in_row(byte));
    16 * text.as_chunks().0.iter().take_while(is_cells).count()
}
