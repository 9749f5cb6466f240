//! How pieces are written, explained and pictured. None needs its colour to be told from another.

use super::palette::Paint;
use super::svg::{INK, Rect, Svg};
use candymill_game::Piece;

/// The paint of a candy whose colour is not known: one that is yet to be dealt, or in a legend.
pub const ANY_COLOR: Paint = Paint { rgb: 0xd9d9d9, xterm: 253, is_dark: false };

/// What follows a candy's number, or stands in its place.
pub fn sign(piece: Piece) -> String {
    match piece {
        Piece::Plain => String::new(),
        // A bare number would read as a colour.
        Piece::Blocker(layers) => format!("B{layers}"),
        _ => piece.symbol().into(),
    }
}

/// Lines that explain the signs of some pieces, each no longer than `width` if it can be.
pub fn legend(pieces: &[Piece], width: usize) -> Vec<String> {
    let entries = meanings(pieces).map(|(piece, meaning)| format!("{} {meaning}", sign(piece)));
    wrap(&Vec::from_iter(entries), width)
}

/// Returns one piece of each kind in a sorted list, with its meaning. Plain candies need none.
pub fn meanings(pieces: &[Piece]) -> impl Iterator<Item = (Piece, &'static str)> {
    let kinds = pieces.chunk_by(|&a, &b| meaning(a) == meaning(b));
    kinds.filter_map(|kind| Some((kind[0], meaning(kind[0])?)))
}

/// Joins items with commas, into lines that are no longer than `width` if they can be.
pub fn wrap(items: &[impl AsRef<str>], width: usize) -> Vec<String> {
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

/// The fill and the ink of a piece without a colour.
pub fn shade(piece: Piece) -> Option<(u32, &'static str)> {
    match piece {
        Piece::Bomb => Some((0x241c33, "#fff")),
        Piece::Spark => Some((0xfff3c4, INK)),
        Piece::Blocker(_) => Some((0x2f4f6b, "#fff")),
        Piece::Chocolate => Some((0x5b3a24, "#fff")),
        Piece::Ingredient => Some((0xffd9dc, INK)),
        Piece::Wall => Some((0x8a8a8a, "#fff")),
        _ => None,
    }
}

/// The radius of a piece's corners: what falls is rounded, and what does not is square.
pub fn corner_radius(piece: Piece) -> u32 {
    match piece {
        Piece::Bomb | Piece::Spark | Piece::Ingredient => 12,
        Piece::Locked | Piece::Blocker(_) | Piece::Chocolate | Piece::Wall => 0,
        _ => 3,
    }
}

/// Adds a candy's stripes, wrapper or lock, or a blocker's frame, to its `rect`, clear of the text.
pub fn decorate(svg: &mut Svg, piece: Piece, rect @ Rect { x, y, width, height }: Rect) {
    const STRIPE: &str = "fill=\"#fff\"";
    match piece {
        Piece::RowStriped => {
            for y in [y + 2.5, y + height - 4.5] {
                svg.rect(Rect { x: x + 4.0, y, width: width - 8.0, height: 2.0 }, STRIPE, None);
            }
        }
        Piece::ColumnStriped => {
            for x in [x + 2.5, x + width - 4.5] {
                svg.rect(Rect { x, y: y + 4.0, width: 2.0, height: height - 8.0 }, STRIPE, None);
            }
        }
        Piece::Wrapped | Piece::Locked => {
            let line = if piece == Piece::Wrapped {
                "stroke=\"#fff\" rx=\"6\""
            } else {
                "stroke=\"#333\""
            };
            svg.rect(rect.inset(2.5), &format!("fill=\"none\" stroke-width=\"1.5\" {line}"), None);
        }
        Piece::Blocker(_) => {
            svg.rect(rect.inset(1.0), "fill=\"none\" stroke=\"#0f2233\" stroke-width=\"2\"", None);
        }
        _ => {}
    }
}
