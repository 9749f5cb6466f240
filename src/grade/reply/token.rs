//! The parts that a reply is cut into.

use super::cell::Numeral;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Square,
    Round,
    Curly,
    Angle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Cell(Numeral<'a>),
    Word(&'a [u8]),
    Open(Bracket),
    Close(Bracket),
    LineBreak,
    /// `;`, or its like in LaTeX or HTML.
    RowEnd,
    /// Of a code block, or the edge of another kind of block.
    Fence,
    /// The fence that opens a matrix in LaTeX.
    Begin,
    Comment,
    CommentEnd,
    Mark(char),
    End,
}

impl Token<'_> {
    pub fn ends_line(self) -> bool {
        matches!(self, Self::LineBreak | Self::RowEnd | Self::Fence | Self::Begin | Self::End)
    }
}
