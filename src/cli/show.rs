//! `candymill show`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::console::print_with;
use super::flags::{Boards, range};
use super::paths::{self, Content};
use crate::board::Solver;
use crate::cli::draw::cascade::{Cascade, MOST_CELLS_ACROSS, View};
use crate::cli::draw::{picture, terminal};
use crate::dataset::Records;
use crate::error::{Error, Result};
use crate::files::input::Input;
use crate::files::output;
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
        let [svg] =
            paths::open([(self.svg.as_deref(), Content::Svg)], std::slice::from_ref(&input))?;
        let (mut board, source) = self.find_board(input)?;
        let width = terminal_width();
        let most_cols = if svg.is_some() {
            MOST_CELLS_ACROSS
        } else {
            terminal::columns_that_fit(board.grid(), width)
        };
        let view = View { rounds: self.rounds, rows: self.rows, cols: self.cols, most_cols };
        let cascade =
            Cascade::new(board, self.boards.settle_first, &view).map_err(Error::Request)?;
        let Some(mut svg) = svg else {
            return print_with(|out| terminal::draw(&cascade, &source, width, out));
        };
        svg.write_side_file(|out| picture::draw(&cascade, &source, out))?;
        output::commit([Some(svg)])
    }

    /// Gives the board, and `FILE:LINE`. Other records may be bad.
    fn find_board(&self, input: Input) -> Result<(Solver, String)> {
        let name = printable(&input.name);
        let wanted = self.line.or(self.record).unwrap_or(1);
        let (mut records, mut passed) = (Records::new(vec![input], &self.boards.options()), 0);
        while let Some(frame) = records.next_frame()? {
            let line = frame.location.line;
            let number = if self.line.is_some() { line } else { frame.location.record };
            if number > wanted {
                return Err(Error::Request(format!(
                    "no record of {name} starts on line {wanted}; the next starts on line {line}"
                )));
            }
            if number == wanted {
                records.parse(&frame).map_err(|error| records.blame(&frame, &error))?;
                return Ok((records.solver, format!("{name}:{line}")));
            }
            passed += 1;
        }
        Err(Error::Request(format!(
            "there is no such board: {name} ends after {}",
            counted(passed, "record")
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
