//! The game in plain scalar code: the oracle for the tuned one, which must make the same draws.

use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use super::deal::{Deal, Dealer};
use super::error::LevelProblem;
use super::rules::{Bot, Goal, MAX_DEALS, MAX_LEVEL_SIDE, MAX_ROUNDS, Move, Refill, Rules};
use super::swap::Swap;
use crate::board::{Grid, HOLE, reference};
use crate::random::Random;

/// Whether both cells hold candies, of different colours, and afterwards one of them is in a run.
pub fn is_legal(grid: &Grid, swap: Swap) -> bool {
    let get = |(row, col): (usize, usize)| {
        if row < grid.rows && col < grid.cols {
            grid.cells[row * grid.cols + col] & !HOLE
        } else {
            0
        }
    };
    let (a, b) = (swap.first(), swap.second());
    let after = |cell| {
        get(if cell == a {
            b
        } else if cell == b {
            a
        } else {
            cell
        })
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
pub struct ScalarGame {
    pub board: Grid,
    pub needs: Goal,
    /// Vertical ones first; then by column, from the bottom. Bots pick by this order.
    pub legal: Vec<Swap>,
    random: Random,
    /// Each draws for four columns.
    refills: [Xoshiro256Plus; MAX_LEVEL_SIDE / 4],
}

impl ScalarGame {
    /// A game that is yet to be dealt.
    pub fn new(rules: &Rules, mut random: Random) -> Self {
        let refills = std::array::from_fn(|_| {
            let state = random.new_state();
            Xoshiro256Plus::from_seed(std::array::from_fn(|byte| {
                state[byte / 8].to_le_bytes()[byte % 8]
            }))
        });
        Self {
            board: rules.board.clone(),
            needs: rules.needs(),
            legal: Vec::new(),
            random,
            refills,
        }
    }

    pub fn deal(&mut self, dealer: &Dealer, deal: Deal) -> Result<(), LevelProblem> {
        for _ in 0..MAX_DEALS {
            let Some(candies) = dealer.deal(deal, &mut self.random) else { continue };
            for (row, cells) in self.board.cells.chunks_mut(self.board.cols).enumerate() {
                for (cell, &candy) in cells.iter_mut().zip(candies.row(row)) {
                    if *cell != HOLE {
                        *cell = candy.into();
                    }
                }
            }
            self.find_swaps();
            if !self.legal.is_empty() {
                return Ok(());
            }
        }
        Err(LevelProblem::CannotDeal)
    }

    fn find_swaps(&mut self) {
        self.legal.clear();
        let all = Swap::all(self.board.rows, self.board.cols);
        self.legal.extend(all.filter(|&swap| is_legal(&self.board, swap)));
        self.legal.sort_by_key(|swap| (swap.is_horizontal, swap.col, std::cmp::Reverse(swap.row)));
    }

    pub fn needs_nothing(&self) -> bool {
        let Goal { total, collect, jelly } = &self.needs;
        *total == 0 && collect.iter().chain(jelly).all(|&needed| needed == 0)
    }

    pub fn choose(&mut self, bot: Bot) -> Swap {
        if bot == Bot::Random {
            return self.random.pick(&self.legal);
        }
        let worth = |swap: &Swap| {
            let mut board = self.board.clone();
            board.exchange(swap.first(), swap.second());
            let (crushed, gain) = play_round(&mut board, &mut self.needs.clone());
            (gain, crushed)
        };
        let worths: Vec<_> = self.legal.iter().map(worth).collect();
        let most = worths.iter().max();
        let best = self.legal.iter().zip(&worths).filter(|&(_, worth)| Some(worth) == most);
        self.random.pick(&Vec::from_iter(best.map(|(&swap, _)| swap)))
    }

    /// Makes a legal swap and plays its cascade.
    pub fn make(
        &mut self,
        rules: &Rules,
        swap: Swap,
        refill: &mut Refill,
    ) -> Result<Move, LevelProblem> {
        self.board.exchange(swap.first(), swap.second());
        let (bounds, mut made) = (rules.refill_bounds(), Move::default());
        loop {
            let (crushed, gain) = play_round(&mut self.board, &mut self.needs);
            if crushed == 0 {
                self.find_swaps();
                return Ok(made);
            }
            if made.rounds == MAX_ROUNDS {
                return Err(LevelProblem::EndlessMove);
            }
            (made.rounds, made.crushed, made.gain) =
                (made.rounds + 1, made.crushed + crushed, made.gain + gain);
            while self.board.cells.contains(&0) {
                self.draw_for_each_column(&bounds, refill);
            }
        }
    }

    /// Every column draws a number, needed or not, for its lowest empty cell.
    fn draw_for_each_column(&mut self, bounds: &[u16], refill: &mut Refill) {
        let words = self.refills.each_mut().map(|generator| generator.next_u64());
        let Grid { rows, cols, ref mut cells } = self.board;
        for col in 0..cols {
            let number = (words[col / 4] >> (16 * (col % 4))) as u16 ^ 0x8000;
            let lowest_empty =
                (0..rows).rev().map(|row| row * cols + col).find(|&at| cells[at] == 0);
            if let (Some(at), Some(index)) =
                (lowest_empty, bounds.iter().position(|&bound| number < bound))
            {
                cells[at] = index as u32 + 1;
                refill[col].push(index as u8 + 1);
            }
        }
    }
}

/// Removes the runs, takes them off `needs`, and lets the rest fall. Gives their cells and their gain.
fn play_round(board: &mut Grid, needs: &mut Goal) -> (u32, u32) {
    let (before, mut removed) = (board.cells.clone(), Vec::new());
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
