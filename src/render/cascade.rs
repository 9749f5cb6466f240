//! Chooses what to draw of a cascade: which rounds, and which part of the board.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use super::answer::Answer;
use super::palette::{PALETTE, Paint};
use super::pieces::sign;
use super::window::{Cell, MOST_CELLS_ACROSS, Mark, Window, span};
use candymill_base::text::counted;
use candymill_board::{CellValues, HOLE, Rounds, Solver};
use candymill_game::{Piece, Swap, is_legal};

/// Of a long cascade, the rounds drawn from its start and from its end.
const FIRST_ROUNDS: usize = 8;
const LAST_ROUNDS: usize = 3;

/// What the user asked to see. Rows and columns count from 0, and rounds from 1.
pub struct View {
    pub rounds: Option<RangeInclusive<usize>>,
    pub rows: Option<RangeInclusive<usize>>,
    pub cols: Option<RangeInclusive<usize>>,
    pub most_cols: usize,
    pub values: CellValues,
    /// To be made before the first round.
    pub swap: Option<Swap>,
    pub answer: Option<Answer>,
}

/// The board as one round finds it, or as it ends.
pub struct Panel {
    pub title: String,
    pub rows: Vec<Vec<Cell>>,
    /// Lines under the board.
    pub caption: Vec<String>,
}

impl Panel {
    pub fn new(title: String, rows: Vec<Vec<Cell>>) -> Self {
        Self { title, rows, caption: Vec::new() }
    }

    /// Characters of its title or of its longest line of caption.
    pub fn text_width(&self) -> usize {
        self.caption.iter().map(String::len).fold(self.title.len(), usize::max)
    }
}

pub struct Cascade {
    pub headline: String,
    pub panels: Vec<Panel>,
    pub window: Window,
    /// What was left out, and how to see it.
    pub notes: Vec<String>,
    pub values: CellValues,
    pub has_holes: bool,
    pub has_jelly: bool,
    /// The kinds of mark that need explaining.
    pub marks: Vec<Mark>,
    /// Those that are drawn, but for plain candies.
    pub pieces: Vec<Piece>,
    /// Each candy that is drawn, with its rank among them.
    ranks: BTreeMap<u32, usize>,
}

impl Cascade {
    /// Steps through the cascade of `board`. Fails if `view` asks for what is not there.
    pub fn new(mut board: Solver, settle_first: bool, view: &View) -> Result<Self, String> {
        if settle_first {
            board.settle();
        }
        let size = board.size();
        let has_holes = board.holes() > 0;
        let before_swap = view.swap.map(|swap| make_swap(&mut board, swap)).transpose()?;
        let mut stable = board.clone();
        let outcome = stable.stabilize(false);
        let total = outcome.rounds as usize;
        let (wanted, hidden) = rounds_to_draw(total, view.rounds.clone())?;
        let mut cascade = Rounds::new(&mut board, false);
        for _ in 1..*wanted.start() {
            cascade.step();
        }
        let first_wrong = view.answer.as_ref().and_then(|answer| answer.first_wrong_cell(&stable));
        // Otherwise the lowest crush, because the top of a large board soon empties.
        let focus = view
            .swap
            .map(Swap::first)
            .or(first_wrong)
            .or_else(|| lowest_crush(cascade.solver.clone()))
            .unwrap_or((size.0 - 1, 0));
        let window = Window {
            rows: span("row", size.0, &view.rows, focus.0, MOST_CELLS_ACROSS)?,
            cols: span("column", size.1, &view.cols, focus.1, view.most_cols)?,
        };
        window.refuse_too_many(wanted.clone().count() - hidden.len() + 1)?;

        let mut panels = Vec::new();
        let mut marks = vec![Mark::Doomed];
        if let (Some(swap), Some(before)) = (view.swap, &before_swap) {
            let mut rows = window.cut_out(before);
            window.mark(&mut rows, [swap.first(), swap.second()], Mark::Swapped);
            panels.push(Panel::new("Swap".into(), rows));
            marks.push(Mark::Swapped);
        }
        for round in wanted.clone() {
            if hidden.contains(&round) {
                cascade.step();
                continue;
            }
            let mut rows = window.cut_out(cascade.solver);
            let title = format!("Round {round}: {} crushed", cascade.step());
            window.mark(&mut rows, cascade.removed(), Mark::Doomed);
            panels.push(Panel::new(title, rows));
        }
        let title = match *wanted.end() {
            last if last == total => "Stable".into(),
            last => format!("After round {last}"),
        };
        panels.push(Panel::new(title, window.cut_out(cascade.solver)));

        let mut notes = Vec::new();
        if let Some(answer) = &view.answer {
            if let Some(rows) = answer.cut_out(&stable, &window) {
                panels.push(Panel::new(answer.title(), rows));
            }
            if first_wrong.is_some() {
                marks.push(Mark::Wrong);
            }
            notes.push(answer.note());
        }
        if outcome.floating {
            notes.push(
                "Candies fall only after a crush; --settle-first drops the floating ones.".into(),
            );
        }
        if !hidden.is_empty() {
            let span = format!("{}-{}", hidden.start, hidden.end - 1);
            notes.push(format!("Rounds {span} are left out; --rounds {span} draws them."));
        }
        notes.extend(window.note(size));
        let rounds = counted(outcome.rounds, "round");
        let candies = counted(outcome.crushed, "candy");
        let headline = format!("{}x{}, {rounds}, {candies} crushed", size.0, size.1);
        Ok(Self {
            has_holes,
            ..Self::of_panels(headline, panels, window, notes, view.values, marks)
        })
    }

    pub fn of_panels(
        headline: String,
        panels: Vec<Panel>,
        window: Window,
        notes: Vec<String>,
        values: CellValues,
        marks: Vec<Mark>,
    ) -> Self {
        let mut candies = BTreeSet::new();
        let mut pieces = BTreeSet::new();
        let mut has_jelly = false;
        for cell in panels.iter().flat_map(|panel| panel.rows.iter().flatten()) {
            if (cell.candy & !HOLE) != 0 {
                candies.insert(cell.candy);
            }
            has_jelly |= cell.jelly > 0;
            if cell.piece != Piece::Plain {
                pieces.insert(cell.piece);
            }
        }
        let ranks = candies.into_iter().zip(0..).collect();
        let pieces = Vec::from_iter(pieces);
        Self {
            headline,
            panels,
            window,
            notes,
            values,
            has_holes: false,
            has_jelly,
            marks,
            pieces,
            ranks,
        }
    }

    /// A cell's value, if its piece has one, and the piece's sign.
    pub fn label(&self, Cell { candy, piece, .. }: Cell) -> String {
        if piece.has_color() {
            format!("{}{}", self.values.value(candy), sign(piece))
        } else {
            sign(piece)
        }
    }

    pub fn paint(&self, candy: u32) -> Option<Paint> {
        self.ranks.get(&candy).map(|rank| PALETTE[rank % PALETTE.len()])
    }

    /// Characters of the longest label or column number.
    pub fn digits(&self) -> usize {
        let largest = self.ranks.last_key_value().map_or(0, |(&candy, _)| candy);
        widest_label(largest, self.window.cols.end, self.values)
            + usize::from(!self.pieces.is_empty())
    }
}

pub fn widest_label(largest_candy: u32, cols: usize, values: CellValues) -> usize {
    let width = |cell| values.value(cell).to_string().len();
    width(largest_candy).max(width(0)).max(digits(cols - 1))
}

pub fn digits(number: usize) -> usize {
    number.max(1).ilog10() as usize + 1
}

/// Gives the board as it was before.
fn make_swap(board: &mut Solver, swap: Swap) -> Result<Solver, String> {
    if !is_legal(board.grid(), swap) {
        let [row, col, row2, col2] = swap.cells();
        return Err(format!(
            "the swap {row},{col},{row2},{col2} is not legal: it must exchange two different candies, \
             and put one in a run. `candymill swaps` lists those that are"
        ));
    }
    let before = board.clone();
    board.exchange(swap.first(), swap.second());
    Ok(before)
}

/// The rounds to go through, and those among them that are left out.
fn rounds_to_draw(
    total: usize,
    asked: Option<RangeInclusive<usize>>,
) -> Result<(RangeInclusive<usize>, Range<usize>), String> {
    match asked {
        Some(rounds) if *rounds.start() == 0 || *rounds.start() > total => Err(format!(
            "there is no round {}: this board takes {}, counted from 1",
            rounds.start(),
            counted(total as u64, "round")
        )),
        Some(rounds) => Ok((*rounds.start()..=total.min(*rounds.end()), 0..0)),
        None if total > FIRST_ROUNDS + LAST_ROUNDS + 1 => {
            Ok((1..=total, FIRST_ROUNDS + 1..total + 1 - LAST_ROUNDS))
        }
        None => Ok((1..=total, 0..0)),
    }
}

/// The last cell in reading order that the next round removes.
fn lowest_crush(mut board: Solver) -> Option<(usize, usize)> {
    let mut cascade = Rounds::new(&mut board, false);
    cascade.step();
    cascade.removed().next_back()
}
