//! A [`Drawing`] is a sequence of pictures of one board, like a comic strip, in a form that does
//! not depend on where it will be shown.
//!
//! [`cascade`] and [`game`] decide what to draw, and build a drawing. [`terminal`] writes it as
//! text, and [`picture`] as SVG. Each [`Panel`] of a drawing is a grid of [`Tile`]s, and all panels
//! are cropped to the same [`Viewport`].
//!
//! A tile may show a [`Piece`], such as a striped candy or a blocker, and *jelly*, which is the
//! layers under a cell that a level's goal asks to clear. A *hole* is a cell that is not part of
//! the board.

pub mod cascade;
pub mod game;
pub mod picture;
pub mod terminal;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use candymill_base::text::counted;
use candymill_board::{CellValues, HOLE, Solver};
use candymill_game::{Level, Piece, PieceGrid};

/// A sequence of panels that show the same part of a board, with a legend and notes.
pub struct Drawing {
    /// The summary that follows the name of the input on the first line.
    headline: String,
    panels: Vec<Panel>,
    viewport: Viewport,
    /// Sentences for the end of the drawing, such as what was left out and how to see it.
    notes: Vec<String>,
    /// The numbers that the input uses for empty cells and holes.
    values: CellValues,
    /// Whether the board has cells of the value [`HOLE`]. Boards with pieces use [`Piece::Hole`].
    has_holes: bool,
    has_jelly: bool,
    /// The kinds of mark that the legend explains.
    marks: Vec<Mark>,
    /// The kinds of piece that appear, in order and without plain candies.
    pieces: Vec<Piece>,
    /// The rank of each candy among those that appear, which selects its colour in the palette.
    ranks: BTreeMap<u32, usize>,
}

impl Drawing {
    /// Creates a drawing, and finds out which candies, pieces and jelly its panels show.
    fn new(
        headline: String,
        panels: Vec<Panel>,
        viewport: Viewport,
        notes: Vec<String>,
        values: CellValues,
        marks: Vec<Mark>,
    ) -> Self {
        let mut candies = BTreeSet::new();
        let mut pieces = BTreeSet::new();
        let mut has_jelly = false;
        for tile in panels.iter().flat_map(|panel| panel.rows.iter().flatten()) {
            // Neither an empty cell nor a hole needs a colour.
            if (tile.candy & !HOLE) != 0 {
                candies.insert(tile.candy);
            }
            has_jelly |= tile.jelly > 0;
            if tile.piece != Piece::Plain {
                pieces.insert(tile.piece);
            }
        }
        let ranks = candies.into_iter().zip(0..).collect();
        let pieces = Vec::from_iter(pieces);
        Self {
            headline,
            panels,
            viewport,
            notes,
            values,
            has_holes: false,
            has_jelly,
            marks,
            pieces,
            ranks,
        }
    }

    /// Returns a tile's text: its number, if its piece has a colour, followed by the piece's sign.
    fn label(&self, Tile { candy, piece, .. }: Tile) -> String {
        if piece.has_color() {
            format!("{}{}", self.values.value(candy), sign(piece))
        } else {
            sign(piece)
        }
    }

    /// Returns a candy's colour, or `None` for an empty cell or a hole.
    fn paint(&self, candy: u32) -> Option<Paint> {
        self.ranks.get(&candy).map(|rank| PALETTE[rank % PALETTE.len()])
    }

    /// Returns the length of the longest label or column number.
    fn label_width(&self) -> usize {
        let largest = self.ranks.last_key_value().map_or(0, |(&candy, _)| candy);
        widest_label(largest, self.viewport.cols.end, self.values)
            + usize::from(!self.pieces.is_empty())
    }
}

/// One picture of the board within a drawing, such as the board before a round or a move.
struct Panel {
    title: String,
    /// The tiles within the drawing's viewport, row by row.
    rows: Vec<Vec<Tile>>,
    /// The lines of text under the board.
    caption: Vec<String>,
}

impl Panel {
    fn new(title: String, rows: Vec<Vec<Tile>>) -> Self {
        Self { title, rows, caption: Vec::new() }
    }

    fn text_width(&self) -> usize {
        self.caption.iter().map(String::len).fold(self.title.len(), usize::max)
    }
}

/// One cell of a board, as it is drawn.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The candy's colour, 0 for no colour, or [`HOLE`] for a hole.
    pub candy: u32,
    pub piece: Piece,
    /// The number of layers of jelly under the piece, from 0 to 3.
    pub jelly: u8,
    pub mark: Option<Mark>,
}

/// A reason to highlight a tile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// The candy is about to be crushed.
    Crushed,
    /// The piece is about to be hit. Boards with pieces use this in place of `Crushed`, because
    /// some pieces survive a hit.
    Hit,
    /// The tile is one of the two that a move exchanges.
    Swapped,
    /// An answer differs from the stable board here.
    Wrong,
}

/// The most rows, and the most columns, that are drawn unless the user asks for more.
pub const MAX_CELLS_ACROSS: usize = 32;

/// The most cells in all panels together. As SVG, that many take about a gigabyte.
const MAX_CELLS: usize = 8_000_000;

/// The rectangle of a board that is drawn.
pub struct Viewport {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Viewport {
    pub fn for_level(level: &Level) -> Self {
        Self { rows: 0..level.rows(), cols: 0..level.cols() }
    }

    /// Fails with a message if this many panels would have too many cells to draw.
    fn check_size(&self, panels: usize) -> Result<(), String> {
        let cells = panels.saturating_mul(self.rows.len() * self.cols.len());
        if cells <= MAX_CELLS {
            return Ok(());
        }
        let [cells, limit] = [cells, MAX_CELLS].map(|cells| counted(cells as u64, "cell"));
        Err(format!(
            "that would draw {cells}, and the limit is {limit}; narrow --rounds, --rows or --cols"
        ))
    }

    /// Returns the tiles of a board that lie within the viewport. If the board ends inside the
    /// viewport, rows come out short or empty.
    fn crop(&self, board: &Solver) -> Vec<Vec<Tile>> {
        let cell = |row, col| {
            Some(Tile { candy: board.get(row, col)?, piece: Piece::Plain, jelly: 0, mark: None })
        };
        self.rows
            .clone()
            .map(|row| self.cols.clone().map_while(|col| cell(row, col)).collect())
            .collect()
    }

    /// Returns the tiles of a board with pieces that lie within the viewport, without any jelly.
    pub fn crop_pieces(&self, grid: &PieceGrid) -> Vec<Vec<Tile>> {
        let cell = |at| Tile { candy: grid[at].color, piece: grid[at].piece, jelly: 0, mark: None };
        let row = |row| self.cols.clone().map(|col| cell((row, col))).collect();
        self.rows.clone().map(row).collect()
    }

    /// Marks tiles in `drawn`, which was cropped to this viewport. `cells` are rows and columns of
    /// the whole board, and those outside the viewport are ignored.
    fn mark(
        &self,
        drawn: &mut [Vec<Tile>],
        cells: impl IntoIterator<Item = (usize, usize)>,
        mark: Mark,
    ) {
        for (row, col) in cells {
            if self.rows.contains(&row) && self.cols.contains(&col) {
                drawn[row - self.rows.start][col - self.cols.start].mark = Some(mark);
            }
        }
    }

    /// Returns a sentence on how to see the rest of a board of this size, or `None` if all of it is
    /// drawn.
    fn cropping_note(&self, (rows, cols): (usize, usize)) -> Option<String> {
        if (self.rows.len(), self.cols.len()) == (rows, cols) {
            return None;
        }
        let [drawn_rows, drawn_cols, all_rows, all_cols] =
            [&self.rows, &self.cols, &(0..rows), &(0..cols)]
                .map(|span| format!("{}-{}", span.start, span.end - 1));
        Some(format!(
            "Only rows {drawn_rows} and columns {drawn_cols} are drawn; --rows {all_rows} --cols {all_cols} draws all."
        ))
    }
}

/// The background colour of a candy.
#[derive(Clone, Copy)]
pub struct Paint {
    /// The colour in SVG, as `0xRRGGBB`.
    pub rgb: u32,
    /// The nearest of a terminal's 256 colours.
    pub xterm: u8,
    /// Whether text on this colour should be white.
    pub is_dark: bool,
}

/// The colours of candies: Okabe and Ito's, which people with the common kinds of colour blindness
/// can tell apart, and a grey. With more than eight kinds of candy they repeat, and only the
/// numbers tell the candies apart.
pub const PALETTE: [Paint; 8] = [
    Paint { rgb: 0xe69f00, xterm: 214, is_dark: false },
    Paint { rgb: 0x56b4e9, xterm: 117, is_dark: false },
    Paint { rgb: 0x009e73, xterm: 36, is_dark: false },
    Paint { rgb: 0xf0e442, xterm: 227, is_dark: false },
    Paint { rgb: 0x0072b2, xterm: 25, is_dark: true },
    Paint { rgb: 0xd55e00, xterm: 166, is_dark: false },
    Paint { rgb: 0xcc79a7, xterm: 175, is_dark: false },
    Paint { rgb: 0x555555, xterm: 240, is_dark: true },
];

/// The paint of a candy whose colour is not known: one that is yet to be dealt, or one in a legend.
pub const ANY_COLOR: Paint = Paint { rgb: 0xd9d9d9, xterm: 253, is_dark: false };

/// Returns the text that stands for a piece. It follows a candy's number, or is the whole label of
/// a piece without a colour.
pub fn sign(piece: Piece) -> String {
    match piece {
        Piece::Plain => String::new(),
        // A bare number would read as a colour.
        Piece::Blocker(layers) => format!("B{layers}"),
        _ => piece.symbol().into(),
    }
}

/// Returns the entries of a legend for sorted `pieces`: one piece for each meaning, so that
/// blockers of any thickness share an entry. Plain candies get none.
pub fn meanings(pieces: &[Piece]) -> impl Iterator<Item = (Piece, &'static str)> {
    let kinds = pieces.chunk_by(|&a, &b| meaning(a) == meaning(b));
    kinds.filter_map(|kind| Some((kind[0], meaning(kind[0])?)))
}

/// Returns the words for a piece in a legend, or `None` for a plain candy.
fn meaning(piece: Piece) -> Option<&'static str> {
    Some(match piece {
        Piece::Plain => return None,
        Piece::RowStriped => "striped candy that clears its row",
        Piece::ColumnStriped => "striped candy that clears its column",
        Piece::Wrapped => "wrapped candy",
        Piece::Spark => "spark",
        Piece::Bomb => "colour bomb",
        Piece::Locked => "locked candy",
        Piece::Blocker(_) => "blocker with that many layers",
        Piece::Chocolate => "chocolate",
        Piece::Ingredient => "ingredient",
        Piece::Wall => "wall",
        Piece::Hole => "hole",
    })
}

/// Joins items with commas, into lines that are no longer than `width` if they can be.
fn wrap(items: &[impl AsRef<str>], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items.iter().map(AsRef::as_ref) {
        match lines.last_mut() {
            Some(line) if line.len() + ", ".len() + item.len() <= width => {
                *line += &format!(", {item}")
            }
            _ => lines.push(item.into()),
        }
    }
    lines
}

/// Returns the length of the longest number that a column may have to hold: a candy, an empty cell
/// or the column's own number.
fn widest_label(largest_candy: u32, cols: usize, values: CellValues) -> usize {
    let width = |cell| values.value(cell).to_string().len();
    width(largest_candy).max(width(0)).max(digits(cols - 1))
}

fn digits(number: usize) -> usize {
    number.max(1).ilog10() as usize + 1
}
