//! The line that `play` writes for each level and player.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use super::job::Entry;
use super::settings::Play;
use crate::buffer::Buffer;
use crate::dataset::options::Options;
use crate::error::Result;
use crate::game::{Level, Player, Score};
use crate::json::rewrite::Rewriter;
use crate::json::{RecordError, fields};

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

/// Writes the result lines of levels.
pub struct LevelLines {
    plain: Rewriter,
    with_mechanics: Rewriter,
}

impl LevelLines {
    pub fn new(play: &Play, options: &Options) -> Result<Self> {
        let rewriter = |has_mechanics| {
            let mut results = vec![("bot", play.names_bots())];
            results.extend(ADDED.map(|name| (name, true)));
            results.extend([
                ("stuck", has_mechanics),
                ("lost", play.explain),
                ("hits", play.explain),
            ]);
            options.rewriter(&results)
        };
        Ok(Self { plain: rewriter(false)?, with_mechanics: rewriter(true)? })
    }

    pub fn rewriter(&self, level: &Level) -> &Rewriter {
        if level.has_mechanics() { &self.with_mechanics } else { &self.plain }
    }

    /// Writes a line for each player's score. Fails, and writes none, if one would replace a value of
    /// the level's own.
    pub fn push(
        &self,
        play: &Play,
        entry: &Entry,
        level: &Level,
        scores: &[Score],
        out: &mut Buffer,
    ) -> Result<(), RecordError> {
        let Entry { text, opening, .. } = entry;
        let rewriter = self.rewriter(level);
        let start = out.len();
        for (&player, score) in play.players.iter().zip(scores) {
            let added_at = out.len() + opening.len() - 1;
            push_level(play, opening, player, score, out);
            rewriter.add_prefix(added_at, out, &mut Buffer::default());
            if entry.has_left_out {
                let checked = rewriter.refuse_losses(&out[added_at..], text, &(0..0), |visit| {
                    fields(text, 0).for_each(|field| visit(&field))
                });
                checked.inspect_err(|_| out.truncate(start))?;
            }
        }
        Ok(())
    }
}

/// Writes a level's line. `opening` is its own fields, up to the comma after the last.
fn push_level(play: &Play, opening: &[u8], player: Player, score: &Score, out: &mut Buffer) {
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
