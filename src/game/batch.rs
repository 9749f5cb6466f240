//! Many games of one level in step, as arrays for a learning agent.

use fearless_simd::{prelude::*, u8x16, u16x16};

use super::error::LevelError;
use super::level::Level;
use super::needs::Needs;
use super::rules::Move;
use super::state::State;
use super::stepped::Game;
use super::swap::Swap;
use super::swap_set::SwapSet;
use crate::board::tile::SIDE;
use crate::board::{Cpu, HOLE, Plane, Quad, vectorized};

/// Games that each take one swap at a step. One that is over spends the next step starting anew.
///
/// Each `write` method fills an equal piece of its slice for each game, and may panic if that is too short.
///
/// ```
/// use candymill::{GameBatch, Level, Swap};
///
/// let mut batch = GameBatch::new(&Level::builder(3, 4, 3, 9).build()?, 7, 100)?;
/// let all = Vec::from_iter(Swap::all(3, 4));
/// let mut masks = vec![0; 100 * all.len()];
/// batch.write_action_masks(&mut masks);
/// let first_legal = |mask: &[i8]| all[mask.iter().position(|&legal| legal == 1).unwrap()];
/// let moves = batch.step(masks.chunks(all.len()).map(first_legal))?;
/// assert!(moves.iter().all(|made| made.gain >= 3));
/// # Ok::<(), candymill::LevelError>(())
/// ```
#[derive(Clone, Debug)]
pub struct GameBatch {
    level: Level,
    seed: u64,
    /// Games begun so far, which is the number of the next.
    begun: u64,
    games: Vec<Game>,
    moves: Vec<Move>,
}

impl GameBatch {
    /// Deals the first `count` games of a seed. Later ones take their numbers as they begin.
    pub fn new(level: &Level, seed: u64, count: usize) -> Result<Self, LevelError> {
        let begun = count as u64;
        let games =
            (0..begun).map(|number| Game::new(level, seed, number)).collect::<Result<_, _>>()?;
        Ok(Self { level: level.clone(), seed, begun, games, moves: Vec::new() })
    }

    /// The games as they stand.
    pub fn games(&self) -> &[Game] {
        &self.games
    }

    /// Plays a swap in each game, and gives what each did. A game that was over ignores its swap.
    ///
    /// With fewer swaps than games, only so many of the first games step, and the result is that
    /// short. Swaps beyond the last game are ignored. After an error, the games before the one that
    /// failed have stepped, and those after it have not.
    pub fn step(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<&[Move], LevelError> {
        self.moves.clear();
        for (game, swap) in self.games.iter_mut().zip(swaps) {
            if game.is_over() {
                *game = Game::new(&self.level, self.seed, self.begun)?;
                self.begun += 1;
                self.moves.push(Move::default());
            } else {
                self.moves.push(game.play(swap)?);
            }
        }
        Ok(&self.moves)
    }

    /// Each board's colours in reading order. Holes are -1, and other cells without a colour are 0.
    pub fn write_boards(&self, out: &mut [i8]) {
        if !self.level.has_mechanics() {
            return self.write_planes(out, self.size(), 0, -1, |game| *game.colors);
        }
        self.write_planes(out, self.size(), 0, 0, |game| *game.colors);
        for (_, board) in self.games.iter().zip(self.slices_of(out)) {
            for (written, &cell) in board.iter_mut().zip(&self.level.0.rules.board.cells) {
                *written -= i8::from(cell == HOLE);
            }
        }
    }

    /// The layers of jelly on each cell, in reading order.
    pub fn write_jelly(&self, out: &mut [i8]) {
        let goal = self.level.0.rules.goal.as_ref();
        if goal.is_none_or(|goal| goal.jelly.iter().all(|&layers| layers == 0)) {
            return out.fill(0);
        }
        self.write_planes(out, self.size(), 0, 0, |game| game.needs.jelly);
    }

    /// For each [action](Swap), 1 if it is legal and otherwise 0.
    pub fn write_action_masks(&self, out: &mut [i8]) {
        let (rows, cols) = self.size();
        let vertical = (rows - 1) * cols;
        self.write_planes(out, (rows - 1, cols), 0, 0, |game| [game.legal.planes[0]]);
        self.write_planes(out, (rows, cols - 1), vertical, 0, |game| [game.legal.planes[1]]);
    }

    /// The candies still needed: in total, and then of each colour.
    pub fn write_needed(&self, out: &mut [i32]) {
        let colors = self.level.colors();
        for (game, out) in self.games.iter().zip(self.slices_of(out)) {
            let needs = View::of(game).needs;
            out[0] = needs.total as i32;
            for (out, &needed) in out[1..=colors].iter_mut().zip(&needs.collect) {
                *out = needed as i32;
            }
        }
    }

    fn size(&self) -> (usize, usize) {
        (self.level.rows(), self.level.cols())
    }

    fn slices_of<'a, T>(&self, out: &'a mut [T]) -> impl Iterator<Item = &'a mut [T]> + use<'a, T> {
        out.chunks_mut((out.len() / self.games.len().max(1)).max(1))
    }

    /// Writes the number that each cell has in some planes, from `start` on in each game's piece.
    fn write_planes<const PLANES: usize>(
        &self,
        out: &mut [i8],
        (rows, cols): (usize, usize),
        start: usize,
        for_zero: i8,
        planes: impl Fn(&View<'_>) -> [Plane; PLANES],
    ) {
        let mut cells = [0; SIDE * SIDE + SIDE];
        for (game, out) in self.games.iter().zip(self.slices_of(out)) {
            let game = View::of(game);
            vectorized!(game.cpu, simd => {
                unpack(simd, &planes(&game), (rows, cols), for_zero, &mut cells);
                for (out, &cell) in out[start..][..rows * cols].iter_mut().zip(&cells) {
                    *out = cell as i8;
                }
            });
        }
    }
}

/// What the games of both kinds of level have on planes.
struct View<'a> {
    colors: &'a Quad,
    needs: &'a Needs,
    legal: &'a SwapSet,
    cpu: Cpu,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn of(game: &'a Game) -> Self {
        match &game.state {
            State::Tuned(position, _, cpu) => {
                let board = &position.board;
                Self {
                    colors: &board.quad,
                    needs: &board.needs,
                    legal: position.legal(),
                    cpu: *cpu,
                }
            }
            State::TunedPieces(position, _, cpu) => {
                let colors = &position.board.pieces.colors;
                Self { colors, needs: &position.board.needs, legal: position.legal(), cpu: *cpu }
            }
            State::Reference(..) | State::ReferencePieces(..) => unreachable!("a batch is tuned"),
        }
    }
}

/// Whole vectors are stored, and each row overwrites what the one before spilled.
#[inline(always)]
fn unpack<S: Simd>(
    simd: S,
    planes: &[Plane],
    (rows, cols): (usize, usize),
    for_zero: i8,
    cells: &mut [u8],
) {
    for row in 0..rows {
        let mut numbers = u16x16::splat(simd, 0);
        for plane in planes.iter().rev() {
            let bits = (plane.get::<S, u16x16<S>>(simd) >> (rows - 1 - row) as u32) & 1;
            numbers = numbers + numbers + bits;
        }
        let (left, right) = numbers.split();
        let bytes: u8x16<S> = left.narrow(right);
        let bytes = bytes.simd_eq(0).select(u8x16::splat(simd, for_zero as u8), bytes);
        bytes.store_slice(&mut cells[row * cols..][..SIDE]);
    }
}
