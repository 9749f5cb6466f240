//! The rules in plain scalar code: the oracle for the tuned ones, which must make the same draws.

use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use super::deal::{Deal, Dealer};
use super::error::{Checked, LevelProblem};
use super::position::{Position, Referee};
use super::rules::{Goal, MAX_DEALS, MAX_LEVEL_SIDE, MAX_ROUNDS, Move, Refill, Rules};
use super::swap::Swap;
use super::swap_set::{SwapBit, SwapSet};
use crate::board::{Grid, HOLE, reference};
use crate::random::{Random, seed_bytes};

/// Whether both cells hold candies, of different colours, and afterwards one of them is in a run.
pub fn is_legal(grid: &Grid, swap: Swap) -> bool {
    let get = |(row, col): (usize, usize)| {
        let is_on_board = row < grid.rows && col < grid.cols;
        if is_on_board { grid.cells[row * grid.cols + col] & !HOLE } else { 0 }
    };
    let (a, b) = (swap.first(), swap.second());
    let after = |cell| match cell {
        _ if cell == a => get(b),
        _ if cell == b => get(a),
        _ => get(cell),
    };
    let is_in_run = |(row, col): (usize, usize)| {
        let streak = |down: isize, right: isize| {
            let cell =
                |far| (row.wrapping_add_signed(far * down), col.wrapping_add_signed(far * right));
            (1..3).take_while(|&far| after(cell(far)) == after((row, col))).count()
        };
        streak(0, -1) + streak(0, 1) >= 2 || streak(-1, 0) + streak(1, 0) >= 2
    };
    get(a) != 0 && get(b) != 0 && get(a) != get(b) && (is_in_run(a) || is_in_run(b))
}

#[derive(Clone)]
pub struct ScalarBoard {
    pub grid: Grid,
    pub needs: Goal,
    /// Vertical ones first; then by column, from the bottom. Bots pick by this order.
    legal: Vec<Swap>,
}

impl ScalarBoard {
    fn find_swaps(&mut self) -> SwapSet {
        self.legal.clear();
        let all = Swap::all(self.grid.rows, self.grid.cols);
        self.legal.extend(all.filter(|&swap| is_legal(&self.grid, swap)));
        self.legal.sort_by_key(|swap| (swap.is_horizontal, swap.col, std::cmp::Reverse(swap.row)));
        SwapSet::of(&self.legal, self.grid.rows)
    }
}

/// Each draws for four columns.
pub type ScalarRefills = [Xoshiro256Plus; MAX_LEVEL_SIDE / 4];

#[derive(Clone, Copy)]
pub struct ScalarReferee<'a> {
    pub rules: &'a Rules,
    pub dealer: &'a Dealer,
}

impl Referee for ScalarReferee<'_> {
    type Board = ScalarBoard;
    type Refills = ScalarRefills;

    fn new_board(self) -> ScalarBoard {
        ScalarBoard { grid: self.rules.board.clone(), needs: self.rules.needs(), legal: Vec::new() }
    }

    fn new_refills(random: &mut Random) -> ScalarRefills {
        std::array::from_fn(|_| Xoshiro256Plus::from_seed(seed_bytes(random.new_state())))
    }

    fn deal(self, board: &mut ScalarBoard, deal: Deal, random: &mut Random) -> Checked<SwapSet> {
        for _ in 0..MAX_DEALS {
            let Some(candies) = self.dealer.deal(deal, random) else { continue };
            for (row, cells) in board.grid.cells.chunks_mut(board.grid.cols).enumerate() {
                for (cell, &candy) in cells.iter_mut().zip(candies.row(row)) {
                    if *cell != HOLE {
                        *cell = candy.into();
                    }
                }
            }
            let legal = board.find_swaps();
            if legal.len() > 0 {
                return Ok(legal);
            }
        }
        Err(LevelProblem::CannotDeal)
    }

    fn make(
        self,
        board: &mut ScalarBoard,
        swap: SwapBit,
        refills: &mut ScalarRefills,
        log: Option<&mut Refill>,
    ) -> Checked<(Move, SwapSet)> {
        let swap = swap.swap(board.grid.rows);
        board.grid.exchange(swap.first(), swap.second());
        let bounds = self.rules.refill_bounds();
        let mut unread = Refill::default();
        let log = log.unwrap_or(&mut unread);
        let mut made = Move::default();
        loop {
            let (crushed, gain) = play_round(&mut board.grid, &mut board.needs);
            if crushed == 0 {
                return Ok((made, board.find_swaps()));
            }
            if made.rounds == MAX_ROUNDS {
                return Err(LevelProblem::EndlessMove);
            }
            made.rounds += 1;
            made.crushed += crushed;
            made.gain += gain;
            while board.grid.cells.contains(&0) {
                draw_for_each_column(&mut board.grid, refills, &bounds, log);
            }
        }
    }

    fn needs_nothing(board: &ScalarBoard) -> bool {
        board.needs.is_nothing()
    }

    fn nth_swap(self, position: &Position<ScalarBoard>, rank: u32) -> SwapBit {
        SwapBit::of(position.board.legal[rank as usize], position.board.grid.rows)
    }

    fn greedy_swap(self, position: &Position<ScalarBoard>, random: &mut Random) -> SwapBit {
        let ScalarBoard { grid, needs, legal } = &position.board;
        let worth = |swap: &Swap| {
            let mut grid = grid.clone();
            grid.exchange(swap.first(), swap.second());
            let (crushed, gain) = play_round(&mut grid, &mut needs.clone());
            (gain, crushed)
        };
        let worths: Vec<_> = legal.iter().map(worth).collect();
        let most = worths.iter().max();
        let best = legal.iter().zip(&worths).filter(|&(_, worth)| Some(worth) == most);
        SwapBit::of(random.pick(&Vec::from_iter(best.map(|(&swap, _)| swap))), grid.rows)
    }
}

/// Every column draws a number, needed or not, for its lowest empty cell.
fn draw_for_each_column(
    grid: &mut Grid,
    refills: &mut ScalarRefills,
    bounds: &[u16],
    log: &mut Refill,
) {
    let words = refills.each_mut().map(|generator| generator.next_u64());
    for col in 0..grid.cols {
        let number = (words[col / 4] >> (16 * (col % 4))) as u16 ^ 0x8000;
        let mut upwards = (0..grid.rows).rev().map(|row| row * grid.cols + col);
        if let Some(at) = upwards.find(|&at| grid.cells[at] == 0)
            && let Some(index) = bounds.iter().position(|&bound| number < bound)
        {
            grid.cells[at] = index as u32 + 1;
            log[col].push(index as u8 + 1);
        }
    }
}

/// Removes the runs, takes them off `needs`, and lets the rest fall. Gives their cells and their gain.
fn play_round(board: &mut Grid, needs: &mut Goal) -> (u32, u32) {
    let before = board.cells.clone();
    let mut removed = Vec::new();
    reference::step(board, &mut removed);
    let mut gain = 0;
    for at in removed.iter().map(|&at| at as usize) {
        let color = before[at] as usize;
        for needed in [&mut needs.total, &mut needs.collect[color - 1], &mut needs.jelly[at]] {
            if *needed > 0 {
                *needed -= 1;
                gain += 1;
            }
        }
    }
    (removed.len() as u32, gain)
}
