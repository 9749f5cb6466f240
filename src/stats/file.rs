//! Reads and writes statistics files.

use std::io::{self, Read, Write};

use serde::Deserialize;

use super::format::{Stats, VERSION};
use super::graded::Graded;
use candymill_base::text::{BOM, printable};

/// Room for two million different board sizes.
const MAX_BYTES: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error(
        "this is not a statistics file ({0}); make one with `candymill run INPUT --stats FILE`"
    )]
    NotStatistics(String),
    #[error("it has format version {0}, and this release reads up to {VERSION}; upgrade candymill")]
    Newer(u64),
    #[error("it is longer than the limit of 64 MiB for a statistics file")]
    TooLong,
    #[error("its counts contradict each other: {0}")]
    Contradiction(&'static str),
}

impl Stats {
    pub(crate) fn read(file: impl Read) -> io::Result<Self> {
        let mut text = Vec::new();
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut text)?;
        Self::parse(text.strip_prefix(BOM).unwrap_or(&text), text.len() > MAX_BYTES)
            .map_err(io::Error::other)
    }

    fn parse(text: &[u8], is_cut: bool) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let refuse = |error: serde_json::Error| {
            if is_cut && error.is_eof() {
                return FileError::TooLong;
            }
            FileError::NotStatistics(printable(&format!("{:.100}", error.to_string())))
        };
        // Before anything else, which a newer format may have changed.
        let Versioned { version } = serde_json::from_slice(text).map_err(refuse)?;
        if version > VERSION {
            return Err(FileError::Newer(version));
        }
        if is_cut {
            return Err(FileError::TooLong);
        }
        let stats: Self = serde_json::from_slice(text).map_err(refuse)?;
        match stats.contradiction() {
            Some(what) => Err(FileError::Contradiction(what)),
            None => Ok(stats),
        }
    }

    /// The first rule that holds for every run's counts, but not for these.
    fn contradiction(&self) -> Option<&'static str> {
        let boards = u128::from(self.boards);
        let in_rounds = sum(&self.by_rounds, |bin| [bin.boards, 1]);
        let in_sizes = sum(&self.by_size, |bin| [bin.boards, 1]);
        let in_percents =
            sum(&self.by_crushed_percent, |bin| [bin.boards, (bin.percent <= 100).into()]);
        let rounds = sum(&self.by_rounds, |bin| [bin.boards, bin.rounds]);
        let cells = sum(&self.by_size, |bin| [bin.boards, bin.rows.saturating_mul(bin.cols)]);
        let stable = sum(&self.by_rounds, |bin| [bin.boards, (bin.rounds == 0).into()]);
        let deepest = self.deepest.as_ref().map(|deepest| deepest.rounds);
        let last = self.by_rounds.iter().filter(|bin| bin.boards > 0).map(|bin| bin.rounds).max();
        let with_round = self.boards.saturating_sub(self.already_stable);
        let adds_up = |graded: &Graded| graded.is_consistent() && graded.boards <= self.boards;
        let rules = [
            (in_rounds == boards, "by_rounds does not add up to boards"),
            (in_sizes == boards, "by_size does not add up to boards"),
            (in_percents == boards, "by_crushed_percent does not add up to boards"),
            (rounds == self.rounds.into(), "by_rounds does not add up to rounds"),
            (
                stable == self.already_stable.into(),
                "already_stable is not the boards with no round",
            ),
            (cells >= self.cells.into(), "cells is more than by_size holds"),
            (self.crushed <= self.cells, "crushed is more than cells"),
            (self.crushed >= self.rounds, "crushed is less than rounds"),
            (self.crushed == 0 || self.rounds > 0, "candies are crushed without a round"),
            (self.cleared <= with_round, "cleared is more than the boards with a round"),
            (self.graded.as_ref().is_none_or(adds_up), "graded does not add up"),
            (self.floating <= self.boards, "floating is more than boards"),
            (deepest == last, "deepest is not the end of by_rounds"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, what)| what)
    }

    /// Fails, and writes nothing, if [`Self::read`] would refuse the file.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut text = serde_json::to_vec(self)?;
        text.push(b'\n');
        if let Err(cause) = Self::read(&text[..]) {
            let refusal =
                format!("it could not be read back: {cause}; put fewer results in one file");
            return Err(io::Error::other(refusal));
        }
        out.write_all(&text)
    }
}

/// The sum over a table of a product of two counts.
fn sum<B>(table: &[B], factors: impl Fn(&B) -> [u64; 2]) -> u128 {
    let products = table.iter().map(factors).map(|[a, b]| u128::from(a) * u128::from(b));
    products.fold(0, u128::saturating_add)
}
