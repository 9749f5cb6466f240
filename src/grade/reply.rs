//! Finds the final matrix in a model's reply.
//!
//! The reply is untrusted, so every search here is linear in its length. Nothing goes back to an
//! earlier matrix because the last is broken: that would give marks for a discarded attempt.

use std::ops::Range;

/// Why a reply has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the reply ends inside <think>")]
    StillThinking,
    #[error("the reply has no matrix")]
    NoMatrix,
    #[error("the reply's last matrix is cut off, or holds more than whole numbers")]
    Broken,
}

/// The matrix that ends last in the part of `reply` that counts, as compact JSON. Its rows may be
/// ragged. With `may_be_flat`, one list of numbers is a matrix too.
pub fn extract(reply: &str, may_be_flat: bool) -> Result<String, NoAnswer> {
    let spoken = reply.rsplit_once("</think>").map_or(reply, |(_, spoken)| spoken);
    if spoken.contains("<think>") {
        return Err(NoAnswer::StillThinking);
    }
    let Some((tagged, after)) = last_answer(spoken) else {
        return last_matrix(spoken, may_be_flat);
    };
    // A stop sequence or the token limit can swallow the closing tag of a second answer.
    match after.rsplit_once("<answer>").map(|(_, unclosed)| last_matrix(unclosed, may_be_flat)) {
        None | Some(Err(NoAnswer::NoMatrix)) => last_matrix(tagged, may_be_flat),
        Some(second) => second,
    }
}

/// What the last pair of answer tags holds, and the text after it.
fn last_answer(text: &str) -> Option<(&str, &str)> {
    let start = text[..text.rfind("</answer>")?].rfind("<answer>")? + "<answer>".len();
    text[start..].split_once("</answer>")
}

fn last_matrix(text: &str, may_be_flat: bool) -> Result<String, NoAnswer> {
    let mut last: Option<Bracketed> = None;
    for (start, _) in text.match_indices('[') {
        if let Some(found) = Bracketed::at(text, start, may_be_flat)
            && last.as_ref().is_none_or(|last| found.span.end > last.span.end)
        {
            last = Some(found);
        }
    }
    let block = last_block(text);
    let (rows, is_flat): (Vec<&str>, bool) = match (last, block) {
        (None, None) => return Err(NoAnswer::NoMatrix),
        (None, Some(block)) => (text[block].lines().collect(), false),
        (Some(found), Some(block)) if found.is_superseded_by(&block) => {
            (text[block].lines().collect(), false)
        }
        (Some(found), _) if !found.is_whole => return Err(NoAnswer::Broken),
        (Some(found), _) => {
            (text[found.span].split('[').filter(|row| row.contains(']')).collect(), found.is_flat)
        }
    };
    let mut json = String::from(if is_flat { "" } else { "[" });
    for row in rows {
        json.push('[');
        for (is_negative, digits) in cells(row).filter_map(integer) {
            json.extend([if is_negative { "-" } else { "" }, digits, ","]);
        }
        json.truncate(json.trim_end_matches(',').len());
        json.push_str("],");
    }
    json.pop();
    Ok(if is_flat { json } else { json + "]" })
}

/// Something in brackets that was meant as a matrix.
struct Bracketed {
    /// Up to its closing bracket, or to where it breaks off.
    span: Range<usize>,
    is_whole: bool,
    is_flat: bool,
}

impl Bracketed {
    /// Reads on from the `[` at `start`. It stops at a `[` inside a row, so no byte is read by more
    /// than two calls.
    fn at(text: &str, start: usize, may_be_flat: bool) -> Option<Self> {
        let mut rest = text[start + 1..].trim_start();
        let is_flat = !rest.starts_with('[');
        if is_flat && !may_be_flat {
            return None;
        }
        let mut content = Content::default();
        let is_closed =
            if is_flat { content.read_row(&mut rest) } else { content.read_rows(&mut rest) };
        // Without a number it is prose or markup, unless the reply ends right there.
        let is_matrix = if is_flat {
            content.has_number && !content.has_other
        } else {
            content.has_number || (!is_closed && rest.is_empty())
        };
        let span = start..text.len() - rest.len();
        is_matrix.then_some(Self { span, is_whole: is_closed && !content.has_other, is_flat })
    }

    fn is_superseded_by(&self, block: &Range<usize>) -> bool {
        let is_its_last_line = self.is_flat && block.contains(&self.span.start);
        block.end > self.span.end || is_its_last_line
    }
}

/// What has been seen between the brackets.
#[derive(Default)]
struct Content {
    has_number: bool,
    has_other: bool,
}

impl Content {
    /// Takes rows off `rest`, and says whether the closing bracket follows them.
    fn read_rows(&mut self, rest: &mut &str) -> bool {
        while let Some(row) = rest.strip_prefix('[') {
            *rest = row;
            if !self.read_row(rest) {
                return false;
            }
            *rest = rest.trim_start_matches(is_gap);
        }
        take(rest, ']')
    }

    /// Takes cells off `rest`, and says whether the closing bracket follows them.
    fn read_row(&mut self, rest: &mut &str) -> bool {
        loop {
            let next = rest.trim_start_matches(is_gap);
            // After a word, a line break shows that the row was abandoned for prose.
            if self.has_other && rest[..rest.len() - next.len()].contains('\n') {
                return false;
            }
            let len = next.find(|character| is_gap(character) || "[]".contains(character));
            let (cell, after) = next.split_at(len.unwrap_or(next.len()));
            *rest = after;
            if cell.is_empty() {
                return take(rest, ']');
            }
            if integer(cell).is_some() {
                self.has_number = true;
            } else {
                self.has_other = true;
            }
        }
    }
}

fn take(rest: &mut &str, mark: char) -> bool {
    let is_there = rest.starts_with(mark);
    if is_there {
        *rest = &rest[1..];
    }
    is_there
}

/// The last two or more lines in a row that hold only integers, up to the last one's last mark.
fn last_block(text: &str) -> Option<Range<usize>> {
    let mut last = None;
    let mut block_start = None;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let inside = line.trim_matches(is_gap);
        let inside =
            inside.strip_prefix('[').and_then(|row| row.strip_suffix(']')).unwrap_or(inside);
        let is_row = !inside.contains(['[', ']'])
            && cells(inside).next().is_some()
            && cells(inside).all(|cell| integer(cell).is_some());
        if !is_row {
            block_start = None;
        } else if let Some(block_start) = block_start {
            last = Some(block_start..start + line.trim_end_matches(is_gap).len());
        } else {
            block_start = Some(start);
        }
        start += line.len();
    }
    last
}

fn is_gap(character: char) -> bool {
    character.is_whitespace() || character == ','
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.split(|character| is_gap(character) || "|[]".contains(character))
        .filter(|cell| !cell.is_empty())
}

/// Whether it is negative, and its digits without leading zeros. `3.`, `3.0` and `"3"` are 3.
fn integer(cell: &str) -> Option<(bool, &str)> {
    let cell = cell.trim_matches(['"', '\'']);
    let magnitude = cell.strip_prefix(['-', '\u{2212}']).unwrap_or(cell);
    let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
    if whole.is_empty()
        || !whole.bytes().all(|byte| byte.is_ascii_digit())
        || fraction.contains(|digit| digit != '0')
    {
        return None;
    }
    let significant = whole.trim_start_matches('0');
    Some((magnitude.len() < cell.len(), if significant.is_empty() { "0" } else { significant }))
}
