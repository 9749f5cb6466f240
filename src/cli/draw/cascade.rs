//! Chooses what to draw of a cascade: which rounds, and which part of the board.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use crate::board::{CellValues, HOLE, Rounds, Solver};
use crate::text::counted;

/// Of a long cascade, the rounds drawn from its start and from its end.
const FIRST_ROUNDS: usize = 8;
const LAST_ROUNDS: usize = 3;

/// The most rows and columns drawn unless more are asked for.
pub const MOST_CELLS_ACROSS: usize = 32;

/// The most cells in all panels together. As a picture, that is about a gigabyte.
const MOST_CELLS: usize = 8_000_000;

/// What the user asked to see. Rows and columns count from 0, and rounds from 1.
#[derive(Clone, Default)]
pub struct View {
    pub rounds: Option<RangeInclusive<usize>>,
    pub rows: Option<RangeInclusive<usize>>,
    pub cols: Option<RangeInclusive<usize>>,
    pub most_cols: usize,
    pub values: CellValues,
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub candy: u32,
    pub doomed: bool,
}

/// The board as one round finds it, or as it ends.
pub struct Panel {
    pub title: String,
    pub rows: Vec<Vec<Cell>>,
}

pub struct Cascade {
    pub headline: String,
    pub panels: Vec<Panel>,
    /// The part of the board that the panels show.
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// What was left out, and how to see it.
    pub notes: Vec<String>,
    pub values: CellValues,
    pub has_holes: bool,
    /// Each candy that is drawn, with its rank among them.
    ranks: BTreeMap<u32, usize>,
}

impl Cascade {
    /// Steps through the cascade of `board`. Fails if `view` lies outside what there is.
    pub fn new(mut board: Solver, settle_first: bool, view: &View) -> Result<Self, String> {
        if settle_first {
            board.settle();
        }
        let (board_rows, board_cols) = board.size();
        let outcome = board.clone().stabilize(false);
        let total = outcome.rounds as usize;
        let wanted = match &view.rounds {
            Some(rounds) if *rounds.start() == 0 || *rounds.start() > total => {
                return Err(format!(
                    "there is no round {}: this board takes {}, counted from 1",
                    rounds.start(),
                    counted(outcome.rounds, "round")
                ));
            }
            Some(rounds) => *rounds.start()..=total.min(*rounds.end()),
            None => 1..=total,
        };
        let hidden = match view.rounds {
            None if total > FIRST_ROUNDS + LAST_ROUNDS + 1 => {
                FIRST_ROUNDS + 1..total + 1 - LAST_ROUNDS
            }
            _ => 0..0,
        };

        let mut cascade = Rounds::new(&mut board, false);
        for _ in 1..*wanted.start() {
            cascade.step();
        }
        // The lowest crush, because the top of a large board soon empties.
        let lowest = lowest_crush(cascade.solver.clone());
        let (row, col) = lowest.unwrap_or((board_rows - 1, 0));
        let rows = window("row", board_rows, &view.rows, row, MOST_CELLS_ACROSS)?;
        let cols = window("column", board_cols, &view.cols, col, view.most_cols)?;
        let cells = (wanted.clone().count() - hidden.len() + 1) * rows.len() * cols.len();
        if cells > MOST_CELLS {
            return Err(format!(
                "that would draw {}, and the limit is {}; narrow --rounds, --rows or --cols",
                counted(cells as u64, "cell"),
                counted(MOST_CELLS as u64, "cell")
            ));
        }
        let mut panels = Vec::new();
        for round in wanted.clone() {
            if hidden.contains(&round) {
                cascade.step();
                continue;
            }
            let mut cells = cut_out(cascade.solver, &rows, &cols);
            let title = format!("Round {round}: {} crushed", cascade.step());
            for (row, col) in cascade.removed() {
                if rows.contains(&row) && cols.contains(&col) {
                    cells[row - rows.start][col - cols.start].doomed = true;
                }
            }
            panels.push(Panel { title, rows: cells });
        }
        let title = match *wanted.end() {
            last if last == total => "Stable".into(),
            last => format!("After round {last}"),
        };
        panels.push(Panel { title, rows: cut_out(cascade.solver, &rows, &cols) });

        let mut notes = Vec::new();
        if outcome.floating {
            notes.push(
                "Candies fall only after a crush; --settle-first drops the floating ones.".into(),
            );
        }
        if !hidden.is_empty() {
            let span = format!("{}-{}", hidden.start, hidden.end - 1);
            notes.push(format!("Rounds {span} are left out; --rounds {span} draws them."));
        }
        if (rows.len(), cols.len()) != (board_rows, board_cols) {
            let shown = format!(
                "rows {}-{} and columns {}-{}",
                rows.start,
                rows.end - 1,
                cols.start,
                cols.end - 1
            );
            notes.push(format!(
                "Only {shown} are drawn; --rows 0-{} --cols 0-{} draws all.",
                board_rows - 1,
                board_cols - 1
            ));
        }
        let mut ranks = BTreeMap::new();
        for cell in panels.iter().flat_map(|panel| panel.rows.iter().flatten()) {
            if cell.candy & !HOLE != 0 {
                ranks.insert(cell.candy, 0);
            }
        }
        ranks.values_mut().zip(0..).for_each(|(rank, next)| *rank = next);
        let headline = format!(
            "{}x{}, {}, {} crushed",
            board_rows,
            board_cols,
            counted(outcome.rounds, "round"),
            counted(outcome.crushed, "candy")
        );
        let (values, has_holes) = (view.values, board.holes() > 0);
        Ok(Self { headline, panels, rows, cols, notes, values, has_holes, ranks })
    }

    /// Okabe and Ito's colours, which people with the common kinds of colour blindness tell apart,
    /// and a grey. With more than eight candies they repeat, and the numbers decide.
    pub fn paint(&self, candy: u32) -> Option<Paint> {
        const PALETTE: [Paint; 8] = [
            Paint { rgb: 0xe69f00, xterm: 214, is_dark: false },
            Paint { rgb: 0x56b4e9, xterm: 117, is_dark: false },
            Paint { rgb: 0x009e73, xterm: 36, is_dark: false },
            Paint { rgb: 0xf0e442, xterm: 227, is_dark: false },
            Paint { rgb: 0x0072b2, xterm: 25, is_dark: true },
            Paint { rgb: 0xd55e00, xterm: 166, is_dark: false },
            Paint { rgb: 0xcc79a7, xterm: 175, is_dark: false },
            Paint { rgb: 0x555555, xterm: 240, is_dark: true },
        ];
        self.ranks.get(&candy).map(|rank| PALETTE[rank % PALETTE.len()])
    }

    /// Characters of the longest value or column number.
    pub fn digits(&self) -> usize {
        let largest = self.ranks.last_key_value().map_or(0, |(&candy, _)| candy);
        widest_label(largest, self.cols.end, self.values)
    }
}

pub fn widest_label(largest_candy: u32, cols: usize, values: CellValues) -> usize {
    let width = |cell| values.value(cell).to_string().len();
    width(largest_candy).max(width(0)).max(digits(cols - 1))
}

pub fn digits(number: usize) -> usize {
    number.max(1).ilog10() as usize + 1
}

#[derive(Clone, Copy)]
pub struct Paint {
    pub rgb: u32,
    pub xterm: u8,
    /// Text on it should be white.
    pub is_dark: bool,
}

/// The last cell in reading order that the next round removes.
fn lowest_crush(mut board: Solver) -> Option<(usize, usize)> {
    let mut cascade = Rounds::new(&mut board, false);
    cascade.step();
    cascade.removed().next_back()
}

fn cut_out(board: &Solver, rows: &Range<usize>, cols: &Range<usize>) -> Vec<Vec<Cell>> {
    let cell = |row, col| Cell { candy: board.get(row, col).unwrap_or(0), doomed: false };
    rows.clone().map(|row| cols.clone().map(|col| cell(row, col)).collect()).collect()
}

/// The part of a side that was asked for, or else up to `most` cells around `focus`.
fn window(
    what: &str,
    len: usize,
    asked: &Option<RangeInclusive<usize>>,
    focus: usize,
    most: usize,
) -> Result<Range<usize>, String> {
    match asked {
        Some(asked) if *asked.start() >= len => {
            Err(format!("there is no {what} {}: the last is {}", asked.start(), len - 1))
        }
        Some(asked) => Ok(*asked.start()..*asked.end().min(&(len - 1)) + 1),
        None => {
            let start = focus.saturating_sub(most / 2).min(len.saturating_sub(most));
            Ok(start..len.min(start + most))
        }
    }
}
