//! The rules in plain scalar code: the oracle for the tuned ones, which must make the same draws.

use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use super::deal::{Candies, Dealer};
use super::error::{Checked, LevelProblem};
use super::goal::Goal;
use super::piece_grid::{Place, offset};
use super::position::{Draws, Position, Referee};
use super::rules::{MAX_LEVEL_SIDE, MAX_ROUNDS, Move, Refill, Rules, Trace};
use super::swap::Swap;
use super::swap_set::{SwapBit, SwapSet};
use candymill_base::random::{Rng, seed_bytes};
use candymill_board::{Grid, HOLE, Plane, scalar};

/// Whether both cells hold candies, of different colours, and afterwards one of them is in a run.
pub fn is_legal(grid: &Grid, swap: Swap) -> bool {
    let color = |(row, col): Place| {
        let is_on_board = row < grid.rows && col < grid.cols;
        if is_on_board { grid.cells[row * grid.cols + col] & !HOLE } else { 0 }
    };
    let a = color(swap.first());
    let b = color(swap.second());
    a != 0 && b != 0 && a != b && makes_run(swap, color)
}

/// Whether one of the two cells is in a run afterwards. `color` gives 0 where there is none.
pub fn makes_run(swap: Swap, color: impl Fn(Place) -> u32) -> bool {
    let a = swap.first();
    let b = swap.second();
    let after = |place| match place {
        _ if place == a => color(b),
        _ if place == b => color(a),
        _ => color(place),
    };
    let is_in_run = |place: Place| {
        let streak = |down: isize, right: isize| {
            let is_alike =
                |&far: &isize| after(offset(place, far * down, far * right)) == after(place);
            (1..3).take_while(is_alike).count()
        };
        after(place) != 0
            && (streak(0, -1) + streak(0, 1) >= 2 || streak(-1, 0) + streak(1, 0) >= 2)
    };
    is_in_run(a) || is_in_run(b)
}

/// Picks evenly among the swaps of the most `worth`, which is their gain and then their candies.
pub fn best_swap(
    legal: &SwapSet,
    rows: usize,
    random: &mut Rng,
    worth: impl Fn(Swap) -> (u32, u32),
) -> SwapBit {
    let swaps = legal.to_vec();
    let worths = Vec::from_iter(swaps.iter().map(|swap| worth(swap.swap(rows))));
    let most = worths.iter().max();
    let best = swaps.iter().zip(&worths).filter(|&(_, worth)| Some(worth) == most);
    random.pick(&Vec::from_iter(best.map(|(&swap, _)| swap)))
}

/// Each generator draws for four columns.
#[derive(Clone)]
pub struct ScalarRefills([Xoshiro256Plus; MAX_LEVEL_SIDE / 4]);

impl ScalarRefills {
    pub fn new(random: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| Xoshiro256Plus::from_seed(seed_bytes(random.new_state()))))
    }

    /// So many new candies for each column, which are also added to `log`. Until all have theirs,
    /// every column draws a number, needed or not.
    pub fn draw(
        &mut self,
        counts: &[usize],
        bounds: &[u16],
        log: Option<&mut Refill>,
    ) -> Vec<Vec<u8>> {
        let mut columns = vec![Vec::new(); counts.len()];
        while columns.iter().zip(counts).any(|(column, &count)| column.len() < count) {
            let words = self.0.each_mut().map(|generator| generator.next_u64());
            for (col, column) in columns.iter_mut().enumerate() {
                let number = (words[col / 4] >> (16 * (col % 4))) as u16 ^ 0x8000;
                if column.len() < counts[col]
                    && let Some(index) = bounds.iter().position(|&bound| number < bound)
                {
                    column.push(index as u8 + 1);
                }
            }
        }
        for (logged, column) in log.into_iter().flatten().zip(&columns) {
            logged.extend(column);
        }
        columns
    }
}

#[derive(Clone)]
pub struct ScalarBoard {
    pub grid: Grid,
    pub needs: Goal,
}

#[derive(Clone, Copy)]
pub struct ScalarReferee<'a> {
    pub rules: &'a Rules,
    pub dealer: &'a Dealer,
}

impl Referee for ScalarReferee<'_> {
    type Board = ScalarBoard;
    type Streams = ScalarRefills;

    fn new_streams(random: &mut Rng) -> ScalarRefills {
        ScalarRefills::new(random)
    }

    fn deal(self, draws: &mut Draws<ScalarRefills>) -> Checked<ScalarBoard> {
        let mut grid = self.rules.board.clone();
        self.dealer.deal_first(&mut draws.random, |candies| lay(candies, &mut grid))?;
        Ok(ScalarBoard { grid, needs: self.rules.needs() })
    }

    fn redeal(self, board: &mut ScalarBoard, draws: &mut Draws<ScalarRefills>) -> Checked<()> {
        self.dealer.deal_everything(&mut draws.random, |candies| lay(candies, &mut board.grid))
    }

    fn legal_swaps(self, board: &ScalarBoard) -> SwapSet {
        SwapSet::of(legal_swaps(&board.grid), board.grid.rows)
    }

    fn make(
        self,
        ScalarBoard { grid, needs }: &mut ScalarBoard,
        swap: SwapBit,
        refills: &mut ScalarRefills,
        mut trace: Option<&mut Trace>,
    ) -> Checked<Move> {
        let swap = swap.swap(grid.rows);
        grid.exchange(swap.first(), swap.second());
        let bounds = self.rules.refill_bounds();
        let mut made = Move::default();
        loop {
            let (removed, gain) = play_round(grid, needs);
            if removed.is_empty() {
                return Ok(made);
            }
            if made.rounds == MAX_ROUNDS {
                return Err(LevelProblem::EndlessMove);
            }
            made.rounds += 1;
            made.crushed += removed.len() as u32;
            made.gain += gain;
            let empty = Vec::from_iter((0..grid.cols).map(|col| empty_cells(grid, col)));
            let counts = Vec::from_iter(empty.iter().map(Vec::len));
            let log = trace.as_deref_mut().map(|trace| &mut trace.refill);
            let candies = refills.draw(&counts, &bounds, log);
            if let Some(trace) = &mut trace {
                trace.hits.push(Plane::of_places(&removed, grid.rows));
            }
            for (at, candy) in std::iter::zip(empty.concat(), candies.concat()) {
                grid.cells[at] = candy.into();
            }
        }
    }

    fn needs_nothing(board: &ScalarBoard) -> bool {
        board.needs.is_nothing()
    }

    fn greedy_swap(self, position: &Position<ScalarBoard>, random: &mut Rng) -> SwapBit {
        let ScalarBoard { grid, needs } = &position.board;
        best_swap(position.legal(), grid.rows, random, |swap| {
            let mut grid = grid.clone();
            grid.exchange(swap.first(), swap.second());
            let (removed, gain) = play_round(&mut grid, &mut needs.clone());
            (gain, removed.len() as u32)
        })
    }
}

fn legal_swaps(grid: &Grid) -> impl Iterator<Item = Swap> {
    Swap::all(grid.rows, grid.cols).filter(|&swap| is_legal(grid, swap))
}

/// Puts a deal on the board, and says whether it has a legal swap.
fn lay(candies: &Candies, grid: &mut Grid) -> bool {
    for (row, cells) in grid.cells.chunks_mut(grid.cols).enumerate() {
        for (cell, &candy) in cells.iter_mut().zip(candies.row(row)) {
            if *cell != HOLE {
                *cell = candy.into();
            }
        }
    }
    legal_swaps(grid).next().is_some()
}

/// Lowest first.
fn empty_cells(grid: &Grid, col: usize) -> Vec<usize> {
    let upwards = (0..grid.rows).rev().map(|row| row * grid.cols + col);
    upwards.filter(|&at| grid.cells[at] == 0).collect()
}

/// Removes the runs, takes them off `needs`, and lets the rest fall. Gives their cells and their gain.
fn play_round(board: &mut Grid, needs: &mut Goal) -> (Vec<Place>, u32) {
    let before = board.cells.clone();
    let mut removed = Vec::new();
    scalar::step(board, &mut removed);
    let mut gain = 0;
    for at in removed.iter().map(|&at| at as usize) {
        gain += needs.take_candy(before[at]) + needs.take_jelly(at);
    }
    (removed.iter().map(|&at| board.position(at as usize)).collect(), gain)
}
