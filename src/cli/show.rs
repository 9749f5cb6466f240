//! `candymill show`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::flags::{Boards, range};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::input::{CHUNK_BYTES, Chunk, Input, Place, Reader};
use crate::output;
use crate::record::{Layout, Slot};
use crate::render::cascade::{Cascade, MOST_CELLS_ACROSS, View};
use crate::render::{picture, terminal};
use crate::text::{counted, printable};

/// Draw one board, round by round
#[derive(Args)]
#[command(after_help = "\
Of a long cascade or a large board only a part is drawn, and a note says how to see the rest.

Examples:
  echo '[[1,2,3],[4,4,4]]' | candymill show
  candymill show boards.ndjson --line 42
  candymill show boards.ndjson --record 7 --svg cascade.svg
  candymill show deep.ndjson --rounds 100-110 --rows 30-49 --cols 0-19")]
pub struct Show {
    /// A file, or - [default: standard input]
    pub input: Option<PathBuf>,

    /// Draw the record that starts on line N
    #[arg(long, value_name = "N", conflicts_with = "record", value_parser = value_parser!(u64).range(1..))]
    line: Option<u64>,

    /// Draw the Nth record [default: the first]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    record: Option<u64>,

    /// Write a picture to FILE instead
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Draw only these rounds, counted from 1
    #[arg(long, value_name = "A-B", value_parser = range::<usize>)]
    rounds: Option<RangeInclusive<usize>>,

    /// Draw only these rows, counted from 0
    #[arg(long, value_name = "A-B", value_parser = range::<usize>)]
    rows: Option<RangeInclusive<usize>>,

    /// Draw only these columns, counted from 0
    #[arg(long, value_name = "A-B", value_parser = range::<usize>)]
    cols: Option<RangeInclusive<usize>>,

    #[command(flatten)]
    boards: Boards,
}

impl Show {
    pub fn execute(self) -> Result<()> {
        let input = Input::at(self.input.as_deref().unwrap_or("-".as_ref()))?;
        let [svg] = output::open([self.svg.as_deref()], std::slice::from_ref(&input))?;
        let (grid, source) = self.find_board(input)?;
        let width = terminal_width();
        let most_cols = if svg.is_some() {
            MOST_CELLS_ACROSS
        } else {
            terminal::columns_that_fit(&grid, width)
        };
        let view = View { rounds: self.rounds, rows: self.rows, cols: self.cols, most_cols };
        let cascade =
            Cascade::new(&grid, self.boards.settle_first, &view).map_err(Error::Request)?;
        let Some(mut svg) = svg else {
            return super::print(&terminal::draw(&cascade, &source, width));
        };
        svg.write_aside(picture::draw(&cascade, &source).as_bytes())?;
        output::commit([Some(svg)])
    }

    /// Gives the board, and `FILE:LINE`. Other records may be bad.
    fn find_board(&self, input: Input) -> Result<(Grid, String)> {
        let (name, shown_name) = (input.name.clone(), printable(&input.name));
        let number_of = |place: Place| if self.line.is_some() { place.line } else { place.record };
        let wanted = self.line.or(self.record).unwrap_or(1);
        let mut reader = Reader::new(vec![input], self.boards.max_record_bytes, CHUNK_BYTES);
        let (mut chunk, mut records) = (Chunk::default(), 0);
        while reader.fill(&mut chunk)? {
            records += chunk.frames.len() as u64;
            let Some(frame) = chunk.frames.iter().find(|frame| number_of(frame.place) >= wanted)
            else {
                continue;
            };
            if number_of(frame.place) > wanted {
                let next = frame.place.line;
                return Err(Error::Request(format!(
                    "no record of {shown_name} starts on line {wanted}; the next starts on line {next}"
                )));
            }
            let mut slot = Slot::default();
            let parsed = chunk
                .record(frame)
                .and_then(|record| Layout::default().parse(record, &self.boards.field, &mut slot));
            parsed.map_err(|fault| Error::BadRecord(frame.bad_record(&name, fault)))?;
            return Ok((slot.grid().clone(), format!("{shown_name}:{}", frame.place.line)));
        }
        Err(Error::Request(format!(
            "there is no such board: {shown_name} ends after {}",
            counted(records, "record")
        )))
    }
}

fn terminal_width() -> usize {
    let from_environment =
        std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
    from_environment
        .or_else(|| Some(terminal_size::terminal_size_of(std::io::stdout())?.0.0))
        .unwrap_or(100)
        .into()
}
