//! The scalar implementation of [`Rules`]: the reference that the SIMD ones are tested against.
//!
//! It works cell by cell on a [`PieceGrid`], makes no attempt at speed, and reads like the rules in
//! `docs/mechanics.md`. It must draw the same random numbers as the SIMD rule sets, in the same
//! order. A *plain* level (only candies and holes) is played as a level with the default mechanics,
//! except in how its boards are dealt.
//!
//! This file has the turn, the legal swaps, settling and refills. [`blasts`] has the runs and the
//! special candies.

pub mod blasts;

use candymill_base::random::{Rng, seed_bytes};
use candymill_board::{Grid, HOLE, Plane};
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use crate::deal::{Deal, DealTemplate};
use crate::goal::{Goal, Objective};
use crate::level::CompiledLevel;
use crate::level::validate::{LevelErrorKind, LevelResult, MAX_LEVEL_SIDE, Mechanics};
use crate::piece::{Cell, Coord, Piece, PieceGrid, beside, offset};
use crate::position::{GameRng, MAX_ROUNDS, Move, Position, Refill, RngStreams, Rules, Trace};
use crate::scalar::blasts::{Round, crush, runs};
use crate::swap::{Swap, SwapBit, SwapSet};

pub struct ScalarRules<'a> {
    level: &'a CompiledLevel,
    mechanics: &'a Mechanics,
}

/// The cells of a game, and what its goal still needs.
#[derive(Clone)]
pub struct ScalarBoard {
    pub grid: PieceGrid,
    pub goal: Goal,
    /// Whether a move has been made, and the latest one removed no chocolate.
    chocolate_spreads: bool,
}

impl<'a> ScalarRules<'a> {
    pub fn new(level: &'a CompiledLevel) -> Self {
        Self { level, mechanics: level.mechanics() }
    }

    fn is_plain(&self) -> bool {
        self.level.spec.mechanics.is_none()
    }
}

impl Rules for ScalarRules<'_> {
    type Board = ScalarBoard;
    type Streams = RngStreams<ScalarRefillRng>;

    fn new_streams(&self, random: &mut Rng) -> Self::Streams {
        let refills = ScalarRefillRng::new(random);
        // The SIMD rules seed only the refills of a plain game. To stay in step with them, seed the
        // unused streams from a clone, which leaves `random` where it is.
        if self.is_plain() {
            RngStreams::new(refills, &mut random.clone())
        } else {
            RngStreams::new(refills, random)
        }
    }

    fn deal(&self, rng: &mut GameRng<Self::Streams>) -> LevelResult<ScalarBoard> {
        let mut grid = self.mechanics.start.clone();
        let random = if self.is_plain() { &mut rng.random } else { &mut rng.streams.deals };
        self.level.dealer.deal_first(random, |deal| try_deal(deal, &mut grid))?;
        Ok(ScalarBoard { grid, goal: self.level.spec.goal_or_empty(), chocolate_spreads: false })
    }

    fn redeal(&self, board: &mut ScalarBoard, rng: &mut GameRng<Self::Streams>) -> LevelResult<()> {
        let dealer = &self.level.dealer;
        if self.is_plain() {
            return dealer.redeal_all(&mut rng.random, |deal| try_deal(deal, &mut board.grid));
        }
        let template = DealTemplate::for_redeal(&board.grid);
        let mut grid = board.grid.clone();
        let deals = &mut rng.streams.deals;
        if dealer.redeal_plain_candies(&template, deals, |deal| try_deal(deal, &mut grid)) {
            board.grid = grid;
        }
        Ok(())
    }

    fn begin_turn(&self, board: &mut ScalarBoard, streams: &mut Self::Streams) {
        let ScalarBoard { grid, goal, chocolate_spreads } = board;
        if *chocolate_spreads {
            let chocolate = grid.find(|cell| cell.piece == Piece::Chocolate);
            let neighbours = Vec::from_iter(chocolate.into_iter().flat_map(beside));
            replace_random_candy(grid, &neighbours, Piece::Chocolate, &mut streams.chocolate);
        }
        let on_board = grid.find(|cell| cell.piece == Piece::Ingredient).len() as u32;
        if on_board
            < goal.counts.objectives[Objective::Ingredients].min(self.mechanics.max_ingredients)
        {
            let spawners = &self.mechanics.ingredient_spawners;
            replace_random_candy(grid, spawners, Piece::Ingredient, &mut streams.ingredients);
        }
    }

    fn legal_swaps(&self, board: &ScalarBoard) -> SwapSet {
        SwapSet::from_swaps(legal_swaps(&board.grid), board.grid.rows)
    }

    fn play_unchecked(
        &self,
        ScalarBoard { grid, goal, chocolate_spreads }: &mut ScalarBoard,
        swap: SwapBit,
        streams: &mut Self::Streams,
        mut trace: Option<&mut Trace>,
    ) -> LevelResult<Move> {
        let bounds = self.level.spec.refill_bounds();
        let swap = swap.to_swap(grid.rows);
        grid.exchange(swap.first(), swap.second());
        *chocolate_spreads = true;
        let mut outcome = Move::default();
        while outcome.rounds < MAX_ROUNDS {
            let swap = (outcome.rounds == 0).then_some(swap);
            let mut round = crush(grid, self.mechanics.makes_specials, swap);
            round.taken[Objective::Ingredients] = settle(grid, self.mechanics, |counts| {
                let log = trace.as_deref_mut().map(|trace| &mut trace.refill);
                streams.refills.draw(counts, &bounds, log)
            });
            if let Some(trace) = &mut trace {
                trace.hits.push(Plane::from_coords(&round.hit, grid.rows));
            }
            outcome.rounds += 1;
            outcome.crushed += round.crushed.len() as u32;
            outcome.gain += take_round(goal, &round, grid.cols);
            if round.taken[Objective::Chocolate] > 0 {
                *chocolate_spreads = false;
            }
            if runs(grid).is_empty() && grid.find(|cell| cell.piece == Piece::Spark).is_empty() {
                return Ok(outcome);
            }
        }
        Err(LevelErrorKind::EndlessMove)
    }

    fn is_goal_met(board: &ScalarBoard) -> bool {
        board.goal.is_empty()
    }

    fn greedy_swap(&self, position: &Position<ScalarBoard>, random: &mut Rng) -> SwapBit {
        let ScalarBoard { grid, goal, .. } = &position.board;
        best_swap(position.legal(), grid.rows, random, |swap| {
            let mut grid = grid.clone();
            grid.exchange(swap.first(), swap.second());
            let round = crush(&mut grid, self.mechanics.makes_specials, Some(swap));
            (take_round(&mut goal.clone(), &round, grid.cols), round.crushed.len() as u32)
        })
    }

    fn piece_grid(&self, board: &ScalarBoard) -> PieceGrid {
        board.grid.clone()
    }

    fn store_colors(&self, board: &ScalarBoard, grid: &mut Grid) {
        grid.copy_from(&self.level.spec.board);
        for (stored, cell) in grid.cells.iter_mut().zip(&board.grid.cells) {
            *stored = if cell.piece == Piece::Hole { HOLE } else { cell.color };
        }
    }

    fn remaining_goal(&self, board: &ScalarBoard) -> Goal {
        board.goal.clone()
    }
}

/// Gives the board a deal's colours, and returns whether it then has a legal swap.
fn try_deal(deal: &Deal, grid: &mut PieceGrid) -> bool {
    for (row, col) in grid.coords() {
        grid[(row, col)].color = deal.row(row)[col].into();
    }
    legal_swaps(grid).next().is_some()
}

/// Turns one of the plain candies at `coords`, picked uniformly, into `piece`. Does nothing if
/// there is none.
fn replace_random_candy(grid: &mut PieceGrid, coords: &[Coord], piece: Piece, random: &mut Rng) {
    // The SIMD rules pick in the order of a plane's bits: by column, from the bottom.
    let mut candies = Vec::new();
    for col in 0..grid.cols {
        for row in (0..grid.rows).rev() {
            if grid[(row, col)].is_plain() && coords.contains(&(row, col)) {
                candies.push((row, col));
            }
        }
    }
    if !candies.is_empty() {
        grid[random.pick(&candies)] = Cell::colorless(piece);
    }
}

/// Counts a round towards the goal, and returns how much it took off.
fn take_round(goal: &mut Goal, round: &Round, cols: usize) -> u32 {
    let mut gain = goal.take_objectives(&round.taken);
    for &color in &round.crushed {
        gain += goal.take_candy(color);
    }
    for &(row, col) in &round.cleared {
        gain += goal.take_jelly(row * cols + col);
    }
    gain
}

fn legal_swaps(grid: &PieceGrid) -> impl Iterator<Item = Swap> {
    Swap::all(grid.rows, grid.cols).filter(|&swap| is_legal_with_pieces(grid, swap))
}

/// Picks uniformly among the swaps with the greatest `worth`, which returns a swap's gain and, to
/// break ties, the candies that it crushes.
fn best_swap(
    legal: &SwapSet,
    rows: usize,
    random: &mut Rng,
    worth: impl Fn(Swap) -> (u32, u32),
) -> SwapBit {
    let swaps = legal.to_vec();
    let worths = Vec::from_iter(swaps.iter().map(|swap| worth(swap.to_swap(rows))));
    let most = worths.iter().max();
    let best = swaps.iter().zip(&worths).filter(|&(_, worth)| Some(worth) == most);
    random.pick(&Vec::from_iter(best.map(|(&swap, _)| swap)))
}

/// Whether a swap is legal on a board of pieces: both pieces can move, and either they combine (two
/// specials, or a bomb and a plain candy) or one of them is in a run afterwards.
pub fn is_legal_with_pieces(grid: &PieceGrid, swap: Swap) -> bool {
    let a = grid[swap.first()];
    let b = grid[swap.second()];
    a.is_loose() && b.is_loose() && (combine(a, b) || makes_run(swap, |coord| grid[coord].color))
}

/// Whether a swap is legal on a board of plain candies: both cells hold candies of different
/// colours, and one of them is in a run afterwards.
pub fn is_legal(grid: &Grid, swap: Swap) -> bool {
    let color = |(row, col): Coord| {
        let is_on_board = row < grid.rows && col < grid.cols;
        // Masking off the `HOLE` bit makes a hole read as 0, like an empty cell.
        if is_on_board { grid.cells[row * grid.cols + col] & !HOLE } else { 0 }
    };
    let a = color(swap.first());
    let b = color(swap.second());
    a != 0 && b != 0 && a != b && makes_run(swap, color)
}

fn combine(a: Cell, b: Cell) -> bool {
    (a.piece.is_special() && b.piece.is_special())
        || (a.piece == Piece::Bomb && b.is_plain())
        || (b.piece == Piece::Bomb && a.is_plain())
}

/// Whether one of the two cells is in a run after the swap. `color` returns a cell's colour before
/// the swap, or 0 if it has none.
fn makes_run(swap: Swap, color: impl Fn(Coord) -> u32) -> bool {
    let a = swap.first();
    let b = swap.second();
    let after = |coord| match coord {
        _ if coord == a => color(b),
        _ if coord == b => color(a),
        _ => color(coord),
    };
    let is_in_run = |coord: Coord| {
        let streak = |down: isize, right: isize| {
            let is_alike =
                |&step: &isize| after(offset(coord, step * down, step * right)) == after(coord);
            (1..3).take_while(is_alike).count()
        };
        after(coord) != 0
            && (streak(0, -1) + streak(0, 1) >= 2 || streak(-1, 0) + streak(1, 0) >= 2)
    };
    is_in_run(a) || is_in_run(b)
}

/// Settles the board, and returns the number of ingredients that left it. Pieces fall, new candies
/// enter, pieces slide and ingredients leave, until nothing moves. For each fall, `draw` is given
/// the number of new candies that each column needs, and returns their colours, lowest first.
pub fn settle(
    grid: &mut PieceGrid,
    mechanics: &Mechanics,
    mut draw: impl FnMut(&[usize]) -> Vec<Vec<u8>>,
) -> u32 {
    let mut exited = 0;
    loop {
        let fed = Vec::from_iter((0..grid.cols).map(|col| fall(grid, col, &mechanics.spawners)));
        let colors = draw(&Vec::from_iter(fed.iter().map(Vec::len)));
        for (coord, color) in std::iter::zip(fed.concat(), colors.concat()) {
            grid[coord] = Cell::plain(color.into());
        }
        if slide_from(grid, 1) || slide_from(grid, -1) {
            continue;
        }
        let mut leaving = grid.find(|cell| cell.piece == Piece::Ingredient);
        leaving.retain(|coord| mechanics.exits.contains(coord));
        if leaving.is_empty() {
            return exited;
        }
        for coord in leaving {
            grid[coord] = Cell::EMPTY;
            exited += 1;
        }
    }
}

/// Drops a column's loose pieces (those that can move) until they rest on a fixed piece, a wall or
/// the floor. Returns the empty cells that a spawner feeds, lowest first.
fn fall(grid: &mut PieceGrid, col: usize, spawners: &[Coord]) -> Vec<Coord> {
    let upwards = (0..grid.rows).rev().map(|row| (row, col));
    let column = Vec::from_iter(upwards.filter(|&coord| grid[coord].piece != Piece::Hole));
    let cuts = |&coord: &Coord| grid[coord] != Cell::EMPTY && !grid[coord].is_loose();
    let mut fed = Vec::new();
    for segment in Vec::from_iter(column.split(cuts)) {
        let cells = segment.iter().map(|&coord| grid[coord]);
        let pile = Vec::from_iter(cells.filter(|cell| cell.is_loose()));
        for (height, &coord) in segment.iter().enumerate() {
            grid[coord] = pile.get(height).copied().unwrap_or(Cell::EMPTY);
            if height >= pile.len() && segment[height..].iter().any(|at| spawners.contains(at)) {
                fed.push(coord);
            }
        }
    }
    fed
}

/// Moves into every empty cell the loose piece that is one row above it and `right` columns to its
/// right. Returns whether any piece moved.
fn slide_from(grid: &mut PieceGrid, right: isize) -> bool {
    let mut takers = grid.find(|cell| cell == Cell::EMPTY);
    takers.retain(|&coord| grid[offset(coord, -1, right)].is_loose());
    for &coord in &takers {
        grid.exchange(coord, offset(coord, -1, right));
    }
    !takers.is_empty()
}

/// The generators of new candies. Each serves four columns, with 16 bits of its output for each.
#[derive(Clone)]
pub struct ScalarRefillRng([Xoshiro256Plus; MAX_LEVEL_SIDE / 4]);

impl ScalarRefillRng {
    pub fn new(random: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| Xoshiro256Plus::from_seed(seed_bytes(random.fork_state()))))
    }

    /// Returns `counts[col]` new candies for each column, and appends them to `log`. To match the
    /// lanes of a SIMD vector, every column uses up a random number at each step, even after it has
    /// all its candies.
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
                // The SIMD rules read these bits as a signed number; the XOR keeps that order.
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
