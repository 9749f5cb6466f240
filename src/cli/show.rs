//! `candymill show`: finds one record in an input, and draws its board round by round.
//!
//! The drawing goes to the terminal or to an SVG file. It can start with a swap, or end with the
//! record's graded answer. A record may also have *pieces*, such as striped candies and blockers.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};
use candymill_base::text::{counted, printable};
use candymill_board::MAX_SIDE;
use candymill_game::Swap;
use clap::{Args, value_parser};

use super::console::{print_with, terminal_width};
use super::files::open_outputs;
use super::flags::{BoardFlags, RecordLimitFlags, ReplyFlags, SettleFlags, parse_range};
use crate::grade::Reason;
use crate::io::output::{self, Output};
use crate::io::{Discovery, Frame, Input, OutputFormat, STDIN_NAME, expand_input};
use crate::json::{Form, record_pieces};
use crate::pipeline::check::Check;
use crate::pipeline::{Grader, Grading, Options, Records};
use crate::render::drawing::cascade::{Answer, DrawOptions, draw_cascade, draw_first_round};
use crate::render::drawing::{Drawing, MAX_CELLS_ACROSS, picture, terminal};

/// Draw one board, round by round
#[derive(Args)]
#[command(mut_arg("extract", |extract| extract.requires("answer_field")))]
#[command(after_help = "\
A long cascade or a large board is drawn only in part, and a note says how to see the rest.
A record with `pieces`, as from `play --log`, is drawn with its pieces, up to the first fall.

Examples:
  echo '[[1,2,3],[4,4,4]]' | candymill show
  candymill show boards.ndjson:42
  candymill show boards.ndjson --record 7 --svg cascade.svg
  candymill show graded.ndjson --answer-field reply --extract
  candymill show moves.ndjson --hole -1 --swap 3,4,3,5
  candymill show deep.ndjson --rounds 100-110 --rows 30-49 --cols 0-19")]
pub struct ShowArgs {
    /// A file, FILE:LINE as in an error message, or - [default: standard input]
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

    /// Make this swap first: the row and column of both cells, counted from 0
    #[arg(long, value_name = "R,C,R2,C2", value_parser = parse_swap)]
    swap: Option<Swap>,

    /// Also draw the answer under this key or path, and name its mistake
    #[arg(long, value_name = "NAME", conflicts_with = "swap")]
    answer_field: Option<String>,

    #[command(flatten)]
    replies: ReplyFlags,

    /// Draw only these rounds, counted from 1
    #[arg(long, value_name = "A-B", value_parser = parse_range::<usize>)]
    rounds: Option<RangeInclusive<usize>>,

    /// Draw only these rows, counted from 0
    #[arg(long, value_name = "A-B", value_parser = parse_range::<usize>)]
    rows: Option<RangeInclusive<usize>>,

    /// Draw only these columns, counted from 0. For a flat list, one number is its width
    #[arg(long, value_name = "A-B|N", value_parser = parse_columns)]
    cols: Vec<ColumnsArg>,

    #[command(flatten)]
    boards: BoardFlags,

    #[command(flatten)]
    settling: SettleFlags,

    #[command(flatten)]
    limit: RecordLimitFlags,
}

impl ShowArgs {
    pub fn execute(mut self) -> Result<()> {
        if let Some((file, line)) = self.input.as_deref().and_then(parse_file_line) {
            if self.line.is_some() || self.record.is_some() {
                let advice = "FILE:LINE picks a board, so it cannot go with --line or --record";
                return Err(Error::Request(advice.into()));
            }
            self.input = Some(file);
            self.line = Some(line);
        }
        let mut found = Discovery::default();
        let [path] = &expand_input(self.input.as_deref().unwrap_or("-".as_ref()))?[..] else {
            return Err(Error::Request(
                "`show` reads one file, but several match; name one".into(),
            ));
        };
        found.inputs.push(Input::from_path(path)?);
        let [svg] = open_outputs([(self.svg.as_deref(), OutputFormat::Svg)], &found)?;
        let input = found.inputs.remove(0);
        let flat_width = self.cols.first().and_then(ColumnsArg::as_width);
        let base = Options {
            max_record_bytes: self.limit.max_record_bytes,
            settle_first: self.settling.settle_first,
            answer_after: self.replies.answer_after.clone(),
            ..Options::default()
        };
        let options = self.boards.options(flat_width, base)?;
        let name = printable(&input.name);
        let (mut records, frame) = self.find_board(input, &options)?;
        let mut board = records.solver.clone();
        let source = format!("{name}:{}", frame.location.line);
        let mut grader = Grader::default();
        let answer = self.grade(&mut records, &frame, &mut grader, &options)?;
        let parsed = records.parsed(&frame).ok();
        let pieces = parsed
            .and_then(|parsed| record_pieces(parsed.record.text, parsed.layout, parsed.solver));
        let is_flat = [records.layout.form, grader.answer_form].contains(&Form::Flat);
        // If the board or the answer is one flat list of cells, the first `--cols` is its width,
        // and only a second one crops the drawing.
        let cols = match self.cols[usize::from(is_flat)..] {
            [] => None,
            [ref columns] => Some(columns.range.clone()),
            _ => return Err(Error::Request("--cols is given too often".into())),
        };
        let max_cols = if svg.is_some() {
            MAX_CELLS_ACROSS
        } else {
            terminal::columns_that_fit(
                board.grid(),
                options.values,
                pieces.is_some(),
                terminal_width(),
            )
        };
        let draw_options = DrawOptions {
            rounds: self.rounds,
            rows: self.rows,
            cols,
            max_cols,
            values: options.values,
            swap: self.swap,
            answer,
        };
        let drawing = match pieces {
            None => draw_cascade(board, self.settling.settle_first, &draw_options),
            Some(_) if self.settling.settle_first || draw_options.rounds.is_some() => {
                Err("pieces are drawn up to their first fall, without --rounds or --settle-first"
                    .into())
            }
            Some(pieces) => draw_first_round(pieces, &draw_options),
        };
        let drawing = drawing.map_err(Error::Request)?;
        write_drawing(&drawing, &source, svg)
    }

    /// Grades the record's answer, or returns `None` without `--answer-field`.
    fn grade(
        &self,
        records: &mut Records,
        frame: &Frame,
        grader: &mut Grader,
        options: &Options,
    ) -> Result<Option<Answer>> {
        let Some(field) = &self.answer_field else { return Ok(None) };
        let check =
            Check::new(options, field, Grading { extract: self.replies.rule(), explain: true })?;
        let judged = records.parsed(frame).and_then(|mut parsed| {
            parsed.refuse_pieces()?;
            check.grade_record(grader, &mut parsed)
        });
        let verdict = judged.map_err(|error| records.error_at(frame, &error))?.verdict;
        let board = match verdict.reason {
            // Grading has stabilized the reader's board, and a right answer equals it.
            Reason::Ok => Some(records.solver.clone()),
            Reason::Cell | Reason::Shape => Some(grader.answer.clone()),
            Reason::Unreadable | Reason::Missing => None,
        };
        Ok(Some(Answer { board, verdict }))
    }

    /// Reads up to the record that `--line` or `--record` selects, and parses only that one.
    /// Returns the reader, whose solver then has the board, and the record's frame (its place in
    /// the input).
    fn find_board(&self, input: Input, options: &Options) -> Result<(Records, Frame)> {
        let name = printable(&input.name);
        let wanted = self.line.or(self.record).unwrap_or(1);
        let mut records = Records::new(vec![input], options);
        let mut passed = 0;
        while let Some(frame) = records.next_frame()? {
            let line = frame.location.line;
            let number = if self.line.is_some() { line } else { frame.location.record };
            if number > wanted {
                return Err(Error::Request(format!(
                    "no record of {name} starts on line {wanted}; the next starts on line {line}"
                )));
            }
            if number == wanted {
                records.parse(&frame).map_err(|error| records.error_at(&frame, &error))?;
                return Ok((records, frame));
            }
            passed += 1;
        }
        let passed = counted(passed, "record");
        Err(Error::Request(format!("there is no such board: {name} ends after {passed}")))
    }
}

/// Writes a drawing to the `svg` file, or prints it as text if `svg` is `None`.
pub fn write_drawing(drawing: &Drawing, source: &str, svg: Option<Output>) -> Result<()> {
    let Some(mut svg) = svg else {
        return print_with(|out| terminal::write(drawing, source, terminal_width(), out));
    };
    svg.write_side_file(|out| picture::write(drawing, source, out))?;
    output::commit([Some(svg)])
}

/// Parses the value of `--swap`: the row and column of two neighbouring cells, in either order.
fn parse_swap(text: &str) -> Result<Swap, &'static str> {
    let numbers =
        text.trim_matches(['[', ']']).split(',').map(|number| number.trim().parse::<u16>());
    let Ok(&[row, col, row2, col2]) = numbers.collect::<Result<Vec<_>, _>>().as_deref() else {
        return Err("expected four numbers, such as 3,4,3,5");
    };
    let top = row.min(row2).into();
    let left = col.min(col2).into();
    match (row.abs_diff(row2), col.abs_diff(col2)) {
        (1, 0) => Ok(Swap::down(top, left)),
        (0, 1) => Ok(Swap::right(top, left)),
        _ => Err("the two cells must share a side"),
    }
}

/// Splits `FILE:LINE`, or `FILE:LINE:` as copied from a message. Returns `None` if the name has
/// another form, or if a file has that very name.
fn parse_file_line(name: &Path) -> Option<(PathBuf, u64)> {
    if name.symlink_metadata().is_ok() {
        return None;
    }
    let name = name.to_str()?;
    let (file, line) = name.strip_suffix(':').unwrap_or(name).rsplit_once(':')?;
    let file = if file == STDIN_NAME { "-" } else { file };
    Some((file.into(), line.parse().ok()?))
}

/// A value of `--cols`, which is either the columns to draw or the width of a flat board.
#[derive(Clone)]
struct ColumnsArg {
    range: RangeInclusive<usize>,
    is_one_number: bool,
}

fn parse_columns(text: &str) -> Result<ColumnsArg, &'static str> {
    Ok(ColumnsArg { range: parse_range(text)?, is_one_number: !text.contains('-') })
}

impl ColumnsArg {
    /// Returns the value as the width of a flat board, if it is a single number that can be one.
    fn as_width(&self) -> Option<usize> {
        let number = *self.range.start();
        (self.is_one_number && (1..=MAX_SIDE).contains(&number)).then_some(number)
    }
}
