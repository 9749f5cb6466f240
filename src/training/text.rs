//! The prompt that asks a language model to stabilize a board, and the worked solution.
//!
//! Both show a board as one row of JSON on each line. The rows have no spaces, which many
//! tokenizers would spend a token on.

use candymill_base::error::{Error, Result};
use candymill_base::text::counted;
use candymill_board::{CellValues, Grid, Rounds, Solver};

use crate::buffer::Buffer;
use crate::io::MAX_RECORD_BYTES;
use crate::json::encode::{push_grid, push_numbers};

/// The part of a prompt that follows the board. It has no example of an answer, because a model
/// that echoed the example would be declaring it as its own.
const RULES: &str = "
A run is three or more candies of the same colour in an unbroken horizontal or vertical line. \
Empty cells never form a run.

Play rounds for as long as the board has a run. Once it has none, nothing moves. In each round:
1. Find all the runs. A candy may be in both a horizontal and a vertical run.
2. Remove the candies of all those runs at the same time, which leaves their cells empty.
3. Let every candy on the board fall straight down as far as it can. No new candies come in.

What is the board at the end? Finish your reply with that whole board, empty cells \
included, as a JSON list of rows with the top row first. Put it between <answer> and </answer>, \
and write nothing after that.";

/// Returns the prompt for a board that has no holes.
pub fn prompt(board: &Grid) -> String {
    let mut text = Buffer::default();
    let opening = format!(
        "Here is a match-3 board of {} and {}, with the top row first. A positive number is a \
         candy of that colour, and 0 is an empty cell.\n\n",
        counted(board.rows as u64, "row"),
        counted(board.cols as u64, "column")
    );
    text.push(opening.as_bytes());
    push_lines(board, &mut text);
    text.push(RULES.as_bytes());
    into_string(&text)
}

/// Returns the worked solution for a board that has no holes. Fails if it would be longer than a
/// record may be.
pub fn solution(board: &Grid) -> Result<String> {
    let mut solver = Solver::default();
    solver.load(board);
    let mut cascade = Rounds::new(&mut solver, false);
    let mut text = Buffer::default();
    text.push(b"I count rows from the top and columns from the left, starting at 0.\n");
    for round in 1.. {
        let runs = describe_runs(cascade.solver.grid());
        if cascade.step() == 0 {
            break;
        }
        let runs_label = counted(runs.len() as u64, "run");
        let runs = runs.concat();
        text.push(
            format!("\nRound {round} removes {runs_label}:\n{runs}After the fall:\n").as_bytes(),
        );
        push_lines(cascade.solver.grid(), &mut text);
        if text.len() > MAX_RECORD_BYTES {
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(Error::Request(format!(
                "the solution would be longer than {limit} MiB; use a smaller or shallower board"
            )));
        }
    }
    text.push(b"\nThis board has no run, so nothing more happens.\n\n<answer>");
    push_grid(cascade.solver.grid(), CellValues::default(), &mut text);
    text.push(b"</answer>");
    Ok(into_string(&text))
}

/// Returns a line for each run: the horizontal ones from the top, and then the vertical ones from
/// the left.
fn describe_runs(board: &Grid) -> Vec<String> {
    let mut lines = Vec::new();
    for (row, cells) in board.iter_rows().enumerate() {
        lines.extend(runs_in(cells).map(|(color, first, last)| {
            format!("- colour {color}, horizontal, row {row}, columns {first} to {last}\n")
        }));
    }
    let mut cells = Vec::new();
    for col in 0..board.cols {
        cells.clear();
        cells.extend(board.cells[col..].iter().step_by(board.cols));
        lines.extend(runs_in(&cells).map(|(color, first, last)| {
            format!("- colour {color}, vertical, column {col}, rows {first} to {last}\n")
        }));
    }
    lines
}

/// Returns the colour, the first index and the last index of each run in a row or a column.
fn runs_in(cells: &[u32]) -> impl Iterator<Item = (u32, usize, usize)> {
    let mut end = 0;
    cells.chunk_by(u32::eq).filter_map(move |equal| {
        end += equal.len();
        (equal.len() >= 3 && equal[0] != 0).then(|| (equal[0], end - equal.len(), end - 1))
    })
}

fn push_lines(board: &Grid, text: &mut Buffer) {
    for row in board.iter_rows() {
        push_numbers(row.iter().map(|&cell| cell.into()), text);
        text.push(b"\n");
    }
}

fn into_string(text: &[u8]) -> String {
    str::from_utf8(text).expect("the text is ASCII").into()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use candymill_base::random::Rng;

    use crate::{Board, Options, grade};

    #[test]
    fn a_solution_names_each_run_and_shows_each_fall() {
        let rows = [[2, 1, 3, 4], [1, 1, 1, 1], [4, 1, 2, 3], [5, 4, 4, 2], [4, 2, 2, 5]];
        let board = Board::from_rows(&rows).unwrap();
        let expected = "\
I count rows from the top and columns from the left, starting at 0.

Round 1 removes 2 runs:
- colour 1, horizontal, row 1, columns 0 to 3
- colour 1, vertical, column 1, rows 0 to 2
After the fall:
[0,0,0,0]
[2,0,3,4]
[4,0,2,3]
[5,4,4,2]
[4,2,2,5]

This board has no run, so nothing more happens.

<answer>[[0,0,0,0],[2,0,3,4],[4,0,2,3],[5,4,4,2],[4,2,2,5]]</answer>";
        assert_eq!(board.solution().unwrap(), expected);
    }

    /// Returns the colour, row and column of each cell that a round of a solution names.
    fn named_cells(round: &str) -> BTreeSet<(u32, usize, usize)> {
        let mut cells = BTreeSet::new();
        for line in round.lines().filter(|line| line.starts_with("- ")) {
            let numbers = line.split([' ', ',']).filter_map(|word| word.parse::<usize>().ok());
            let [color, at, first, last] = Vec::from_iter(numbers).try_into().unwrap();
            cells.extend((first..=last).map(|along| match line.contains("horizontal") {
                true => (color as u32, at, along),
                false => (color as u32, along, at),
            }));
        }
        cells
    }

    #[test]
    fn the_named_runs_are_what_the_kernel_removes_and_only_the_solution_is_graded_right() {
        for seed in 0..500 {
            let random = &mut Rng::new(seed, 0);
            let (height, width) = (1 + random.index(8), 1 + random.index(8));
            let mut row = || Vec::from_iter((0..width).map(|_| random.pick(&[0, 1, 1, 1, 20, 20])));
            let rows = Vec::from_iter((0..height).map(|_| row()));
            let mut board = Board::from_rows(&rows).unwrap();
            let (prompt, solution) = (board.prompt(), board.solution().unwrap());

            let mut cascade = board.rounds();
            for round in solution.split("\nRound ").skip(1) {
                let before = cascade.to_rows();
                let removed = cascade.next().unwrap().into_iter();
                let removed = removed.map(|(row, col)| (before[row][col], row, col));
                assert_eq!(named_cells(round), removed.collect(), "{solution}");
            }
            assert_eq!(cascade.next(), None, "{solution}");

            let wide = |row: &Vec<u32>| Vec::from_iter(row.iter().map(|&cell| i64::from(cell)));
            let rows = Vec::from_iter(rows.iter().map(wide));
            let reason = |reply: &str| grade(&rows, reply, &Options::default()).unwrap().reason;
            let cut_off = solution.split_once("<answer>").unwrap().0;
            assert_eq!(
                [&*solution, &prompt, cut_off].map(reason),
                ["ok", "unreadable", "unreadable"]
            );
        }
    }
}
