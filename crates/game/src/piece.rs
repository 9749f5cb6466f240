//! What a cell of a level with mechanics can hold.

/// A kind of piece. A colour, if it has one, is kept beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    /// Without a colour, an empty cell.
    Plain,
    /// Hits its row.
    RowStriped,
    /// Hits its column.
    ColumnStriped,
    Wrapped,
    /// What a wrapped candy leaves for the next round. No board has one between moves.
    Spark,
    Bomb,
    Locked,
    /// With its layers, 1 to 7.
    Blocker(u8),
    Chocolate,
    Ingredient,
    Wall,
    Hole,
}

impl Piece {
    /// Every symbol that `pieces` may have.
    pub const SYMBOLS: &str = ".-|+*L1234567CI#x";

    pub fn of_symbol(symbol: char) -> Option<Self> {
        Some(match symbol {
            '.' => Self::Plain,
            '-' => Self::RowStriped,
            '|' => Self::ColumnStriped,
            '+' => Self::Wrapped,
            '*' => Self::Bomb,
            'L' => Self::Locked,
            '1'..='7' => Self::Blocker(symbol as u8 - b'0'),
            'C' => Self::Chocolate,
            'I' => Self::Ingredient,
            '#' => Self::Wall,
            'x' => Self::Hole,
            _ => return None,
        })
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Plain => '.',
            Self::RowStriped => '-',
            Self::ColumnStriped => '|',
            Self::Wrapped => '+',
            Self::Spark => 'o',
            Self::Bomb => '*',
            Self::Locked => 'L',
            Self::Blocker(layers) => char::from(b'0' + layers),
            Self::Chocolate => 'C',
            Self::Ingredient => 'I',
            Self::Wall => '#',
            Self::Hole => 'x',
        }
    }

    #[inline]
    pub fn has_color(self) -> bool {
        matches!(self, Self::Plain | Self::Locked) || (self.is_special() && self != Self::Bomb)
    }

    /// Whether other pieces can ever come to its cell.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Wall | Self::Hole)
    }

    #[inline]
    pub fn is_special(self) -> bool {
        matches!(self, Self::RowStriped | Self::ColumnStriped | Self::Wrapped | Self::Bomb)
    }
}

/// A piece and its colour, or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub piece: Piece,
    pub color: u32,
}

impl Cell {
    pub const EMPTY: Self = Self::colorless(Piece::Plain);

    pub const fn colorless(piece: Piece) -> Self {
        Self { piece, color: 0 }
    }

    pub const fn plain(color: u32) -> Self {
        Self { piece: Piece::Plain, color }
    }

    pub fn is_plain(self) -> bool {
        self.piece == Piece::Plain && self.color > 0
    }

    /// Whether it swaps and falls.
    pub fn is_loose(self) -> bool {
        self.is_plain()
            || self.piece.is_special()
            || matches!(self.piece, Piece::Spark | Piece::Ingredient)
    }
}
