//! The lines that `play` writes.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use super::settings::Play;
use crate::board::{CellValues, Grid};
use crate::buffer::Buffer;
use crate::dataset::swaps::push_swap;
use crate::game::{Move, PieceGrid, Player, Refill, Score, Swap};
use crate::json::encode::{push_grid, push_number, push_numbers};

/// The fields that every level gains.
const ADDED: [&str; 10] = [
    "games",
    "wins",
    "win_rate",
    "win_interval",
    "wins_by_move",
    "moves_made",
    "choices",
    "rounds",
    "crushed",
    "redeals",
];

/// The fields that a level gains in this run.
pub fn added(play: &Play, has_mechanics: bool) -> Vec<&'static str> {
    let mut fields = Vec::from_iter(play.names_bots().then_some("bot"));
    fields.extend(ADDED);
    if has_mechanics {
        fields.push("stuck");
    }
    if play.explain {
        fields.extend(["lost", "hits"]);
    }
    fields
}

/// The fields that other runs add, and this one leaves as they are.
pub fn not_added(play: &Play) -> Vec<&'static str> {
    let added = added(play, false);
    ["bot", "lost", "hits"].into_iter().filter(|field| !added.contains(field)).collect()
}

/// Writes a level's line. `opening` is its own fields, up to the comma after the last.
pub fn push_level(play: &Play, opening: &[u8], player: Player, score: &Score, out: &mut Buffer) {
    let mut score = Cow::Borrowed(score);
    if play.has_page && !play.explain {
        score.to_mut().explanation = None;
    }
    let mut added = serde_json::Serializer::with_formatter(Vec::new(), PlainRates);
    score.serialize(&mut added).expect("a Vec takes any bytes");
    out.push(opening);
    if play.names_bots() {
        out.push(format!(r#""bot":"{}","#, player.bot().name()).as_bytes());
    }
    out.push(&added.into_inner()[1..]);
    out.push(b"\n");
}

/// Always has a decimal point and never an exponent, so that every reader takes a rate for a float.
struct PlainRates;

impl Formatter for PlainRates {
    fn write_f64<W: io::Write + ?Sized>(&mut self, out: &mut W, rate: f64) -> io::Result<()> {
        if rate.fract() == 0.0 { write!(out, "{rate:.1}") } else { write!(out, "{rate}") }
    }
}

/// A line of the log.
pub struct LoggedMove<'a> {
    /// The level's id, as JSON.
    pub level: &'a [u8],
    pub game: u64,
    pub number: u32,
    pub dealt: bool,
    pub board: &'a Grid,
    pub pieces: Option<PieceGrid>,
    pub swap: Swap,
    pub refill: &'a Refill,
    pub made: Move,
    pub won: bool,
}

impl LoggedMove<'_> {
    pub fn push(&self, out: &mut Buffer) {
        out.push(b"{\"level\":");
        out.push(self.level);
        out.push(b",\"game\":");
        push_number(self.game, out);
        out.push(b",\"move\":");
        push_number(self.number.into(), out);
        out.push(b",\"dealt\":");
        out.push(if self.dealt { b"true" } else { b"false" });
        out.push(b",\"board\":");
        push_grid(self.board, CellValues::OF_LEVELS, out);
        if let Some(pieces) = &self.pieces {
            // No symbol needs an escape.
            out.push(format!(r#","pieces":["{}"]"#, pieces.symbols().join(r#"",""#)).as_bytes());
        }
        out.push(b",\"swap\":");
        push_swap(self.swap, out);
        out.push(b",\"refill\":[");
        for column in &self.refill[..self.board.cols] {
            push_numbers(column.iter().map(|&candy| candy.into()), out);
            out.push(b",");
        }
        out.replace_last(b"],\"rounds\":");
        push_number(self.made.rounds.into(), out);
        out.push(b",\"crushed\":");
        push_number(self.made.crushed.into(), out);
        out.push(if self.won { b",\"won\":true}\n" } else { b",\"won\":false}\n" });
    }
}
