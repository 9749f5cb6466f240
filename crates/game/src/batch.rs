//! [`GameBatch`]: many games that step together, and the arrays that a learning agent sees of them.
//!
//! The batch starts a new game wherever one has ended. A game stores its board as *bit planes*,
//! each with one bit of every cell. The `write` methods unpack those straight into the caller's
//! arrays, one row of cells at a time, without building a grid first.

use candymill_base::random::Rng;
use candymill_board::tile::SIDE;
use candymill_board::{Cpu, Plane, Quad, vectorized_up_to_avx2};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x16};
use serde::{Deserialize, Serialize};

use crate::game::Game;
use crate::goal::GoalProgress;
use crate::level::validate::{LevelError, LevelErrorKind, LevelResult};
use crate::level::{CompiledLevel, Level};
use crate::piece::Piece;
use crate::position::Move;
use crate::saved::{self, SavedGame};
use crate::simd::SimdState;
use crate::simd::pieces::{Pieces, StoredPieces};
use crate::swap::{Swap, SwapSet};

/// A set of games that each take one swap at every step. A game that is over spends the next step
/// starting anew.
///
/// Each `write` method divides its slice into equal chunks, one for each game. With several levels,
/// all boards have the batch's [`size`](Self::size): holes pad the smaller ones, below and to the
/// right.
///
/// ```
/// # use candymill_game as candymill;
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
    levels: Vec<Level>,
    size: (usize, usize),
    schedule: Schedule,
    games: Vec<Game>,
    /// The outcomes of the latest step.
    moves: Vec<Move>,
}

/// The state that decides which games a batch starts next, and when it cuts one off. It is saved
/// with the games, so its serialized names must never change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Schedule {
    seed: u64,
    /// The number of games begun so far, which is also the number of the next game.
    begun: u64,
    #[serde(rename = "level_places")]
    level_indices: Vec<usize>,
    step_limit: Option<u32>,
    /// If each game has a seed of its own: that seed, and the number of its next game. Otherwise
    /// this is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    own_seeds: Vec<(u64, u64)>,
}

/// Unpacks `$planes` of every game into `$range` of that game's chunk of `$out`, one number for
/// each cell. The output has rows of `$cols` cells, and omits the board's top `$skipped_rows` rows.
/// Holes and padding are written as `$for_hole`.
macro_rules! write_cells {
    ($batch:ident, $out:ident[$range:expr], $skipped_rows:expr, $cols:expr, $for_hole:expr,
     |$view:ident, $simd:ident| $planes:expr) => {{
        let mut scratch: Scratch = [0; _];
        for (game, out) in $batch.games.iter().zip($batch.chunks_per_game($out)) {
            let $view = PlaneView::new(&game.state, &game.level().0);
            let size = (game.level().rows() - $skipped_rows, $cols);
            vectorized_up_to_avx2!($view.cpu, $simd => {
                unpack($simd, &$planes, size, $for_hole, &mut scratch, &mut out[$range]);
            });
        }
    }};
}

impl GameBatch {
    /// Deals the first `count` games of a seed. Later games take the next numbers as they begin.
    ///
    /// # Errors
    ///
    /// Fails if the level cannot be dealt.
    pub fn new(level: &Level, seed: u64, count: usize) -> Result<Self, LevelError> {
        Self::from_levels(std::slice::from_ref(level), seed, &vec![0; count])
    }

    /// Deals a game for each entry of `first`, which is an index into `levels`. Each later game
    /// draws its level uniformly at random.
    ///
    /// # Errors
    ///
    /// Fails if an index is out of range, or if a level cannot be dealt.
    pub fn from_levels(levels: &[Level], seed: u64, first: &[usize]) -> Result<Self, LevelError> {
        let schedule = Schedule { seed, level_indices: first.to_vec(), ..Schedule::default() };
        Self::deal(levels, schedule)
    }

    /// Deals a game for each entry of `first`, which is a seed and an index into `levels`. When a
    /// game ends, the next game of the same seed replaces it, whatever the rest of the batch does.
    ///
    /// # Errors
    ///
    /// Fails if an index is out of range, or if a level cannot be dealt.
    pub fn from_seeds(levels: &[Level], first: &[(u64, usize)]) -> Result<Self, LevelError> {
        let (own_seeds, level_indices) =
            first.iter().map(|&(seed, level_index)| ((seed, 0), level_index)).unzip();
        Self::deal(levels, Schedule { own_seeds, level_indices, ..Schedule::default() })
    }

    fn deal(levels: &[Level], mut schedule: Schedule) -> Result<Self, LevelError> {
        let count = schedule.level_indices.len();
        let deal = |index| {
            let (seed, number) = schedule.next_game(index);
            Game::new(level_at(levels, schedule.level_indices[index])?, seed, number)
        };
        let games = (0..count).map(deal).collect::<Result<_, _>>()?;
        Ok(Self::from_games(levels, schedule, games))
    }

    /// Restores a batch from the text that [`save`](Self::save) returned, in this release or an
    /// earlier one.
    ///
    /// # Errors
    ///
    /// Fails if the text is damaged, does not fit `levels`, or needs a later release.
    pub fn restore(levels: &[Level], text: &str) -> Result<Self, LevelError> {
        let (schedule, games): (Schedule, Vec<SavedGame>) = saved::from_text(text)?;
        let seeds_fit = schedule.own_seeds.is_empty() || schedule.own_seeds.len() == games.len();
        if schedule.level_indices.len() != games.len() || !seeds_fit {
            return Err(saved::mismatch_error().into());
        }
        let restore = |(game, &level_index)| Game::from_saved(level_at(levels, level_index)?, game);
        let games =
            games.iter().zip(&schedule.level_indices).map(restore).collect::<LevelResult<_>>()?;
        Ok(Self::from_games(levels, schedule, games))
    }

    fn from_games(levels: &[Level], schedule: Schedule, games: Vec<Game>) -> Self {
        let largest = |side: fn(&Level) -> usize| levels.iter().map(side).max().unwrap_or(1);
        let size = (largest(Level::rows), largest(Level::cols));
        Self { levels: levels.to_vec(), size, schedule, games, moves: Vec::new() }
    }

    /// Returns all games as JSON, with the state of their random number generators. The levels are
    /// not included.
    pub fn save(&self) -> String {
        saved::to_text((&self.schedule, Vec::from_iter(self.games.iter().map(Game::to_saved))))
    }

    /// Returns a copy whose future random draws depend on `seed` alone, as with [`Game::branch`].
    pub fn branch(&self, seed: u64) -> Self {
        let random = &mut Rng::new(seed, 0);
        let games = self.games.iter().map(|game| game.branch(random.fork_state()[0])).collect();
        let schedule = Schedule {
            seed: random.fork_state()[0],
            own_seeds: Vec::new(),
            ..self.schedule.clone()
        };
        Self::from_games(&self.levels, schedule, games)
    }

    /// Cuts every game off after `steps` moves. It then starts anew, like one that is over.
    pub fn limit_steps(&mut self, steps: u32) {
        self.schedule.step_limit = Some(steps);
    }

    /// Whether `game` has reached the limit that [`limit_steps`](Self::limit_steps) set.
    pub fn is_cut_off(&self, game: &Game) -> bool {
        self.schedule.cuts_off(game)
    }

    /// Returns the current games.
    pub fn games(&self) -> &[Game] {
        &self.games
    }

    /// Returns, for each game, the index of its level among the batch's levels.
    pub fn level_indices(&self) -> &[usize] {
        &self.schedule.level_indices
    }

    /// Returns the most rows and the most columns that any of the levels has.
    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    /// Plays a swap in each game, and returns the outcomes. A game that was over or cut off ignores
    /// its swap and starts anew.
    ///
    /// With `n` swaps for more than `n` games, only the first `n` games step, and `n` outcomes are
    /// returned. Swaps beyond the last game are ignored.
    ///
    /// # Errors
    ///
    /// Fails if a move fails as in [`Game::play`], or if a level cannot be dealt. The games before
    /// the one that failed have then stepped, and those after it have not.
    pub fn step(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<&[Move], LevelError> {
        let Self { levels, schedule, games, moves, .. } = self;
        moves.clear();
        for (index, (game, swap)) in games.iter_mut().zip(swaps).enumerate() {
            if game.is_over() || schedule.cuts_off(game) {
                *game = schedule.restart(levels, index)?;
                moves.push(Move::default());
            } else {
                moves.push(game.play(swap)?);
            }
        }
        Ok(moves)
    }

    /// Plays a swap in each game as [`step`](Self::step) does, but leaves a game that is over or
    /// cut off as it is, until [`restart_ended`](Self::restart_ended) is called.
    ///
    /// # Errors
    ///
    /// Fails if a move fails as in [`Game::play`].
    pub fn play(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<&[Move], LevelError> {
        let Self { schedule, games, moves, .. } = self;
        moves.clear();
        for (game, swap) in games.iter_mut().zip(swaps) {
            moves.push(if schedule.cuts_off(game) { Move::default() } else { game.play(swap)? });
        }
        Ok(moves)
    }

    /// Starts a new game in place of each one that is over or cut off.
    ///
    /// # Errors
    ///
    /// Fails if a level cannot be dealt.
    pub fn restart_ended(&mut self) -> Result<(), LevelError> {
        for (index, game) in self.games.iter_mut().enumerate() {
            if game.is_over() || self.schedule.cuts_off(game) {
                *game = self.schedule.restart(&self.levels, index)?;
            }
        }
        Ok(())
    }

    /// Writes each board's colours in reading order. Holes are -1, and other cells without a colour
    /// are 0.
    ///
    /// # Panics
    ///
    /// May panic if `out` is too short.
    pub fn write_boards(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        write_cells!(self, out[..rows * cols], 0, cols, -1, |view, simd| view.colors_and_holes());
    }

    /// Writes each board's pieces in reading order, each as its index in `.-|+*L1234567CI#x`.
    ///
    /// # Panics
    ///
    /// May panic if `out` is too short.
    pub fn write_pieces(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        // 16 is the index of `x`, the hole.
        write_cells!(self, out[..rows * cols], 0, cols, 16, |view, simd| view.piece_numbers(simd));
    }

    /// Writes the layers of jelly on each cell, in reading order.
    ///
    /// # Panics
    ///
    /// May panic if `out` is too short.
    pub fn write_jelly(&self, out: &mut [i8]) {
        if !self.levels.iter().any(|level| level.0.planes.goal.has_jelly()) {
            return out.fill(0);
        }
        let (rows, cols) = self.size;
        write_cells!(self, out[..rows * cols], 0, cols, 0, |view, simd| view.progress.jelly);
    }

    /// Writes a 1 for each [action](Swap) that is legal, and a 0 for each other.
    ///
    /// # Panics
    ///
    /// May panic if `out` is too short.
    pub fn write_action_masks(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        let vertical = (rows - 1) * cols;
        let all = Swap::count(rows, cols);
        // Plane 0 has each vertical swap on its lower cell, so the top row has none. Plane 1 has
        // each horizontal swap on its left cell, so the last column has none.
        write_cells!(self, out[..vertical], 1, cols, 0, |view, simd| view.legal.planes[..1]);
        write_cells!(self, out[vertical..all], 0, cols - 1, 0, |view, simd| view.legal.planes[1..]);
    }

    /// Writes what each game's goal still needs, as up to 23 numbers: the candies in total, the
    /// candies of each of 15 colours, and then the blockers, locks, chocolate, ingredients, striped
    /// candies, wrapped candies and bombs. If a game's chunk of `out` is shorter, the last numbers
    /// are omitted.
    pub fn write_needed(&self, out: &mut [i32]) {
        for (game, out) in self.games.iter().zip(self.chunks_per_game(out)) {
            let counts = PlaneView::new(&game.state, &game.level().0).progress.counts;
            for (out, needed) in out.iter_mut().zip(counts.to_array()) {
                *out = needed as i32;
            }
        }
    }

    fn chunks_per_game<'a, T>(
        &self,
        out: &'a mut [T],
    ) -> impl Iterator<Item = &'a mut [T]> + use<'a, T> {
        out.chunks_mut((out.len() / self.games.len().max(1)).max(1))
    }
}

impl Schedule {
    /// Returns the seed and the number of the next game at this index, and counts it as begun.
    fn next_game(&mut self, index: usize) -> (u64, u64) {
        let (seed, begun) = match self.own_seeds.get_mut(index) {
            Some((seed, begun)) => (*seed, begun),
            None => (self.seed, &mut self.begun),
        };
        (seed, std::mem::replace(begun, begun.wrapping_add(1)))
    }

    fn restart(&mut self, levels: &[Level], index: usize) -> Result<Game, LevelError> {
        let (seed, number) = self.next_game(index);
        // The fork keeps the choice of level independent of the game's own draws.
        let level_index = Rng::new(seed, number).fork().index(levels.len());
        let game = Game::new(&levels[level_index], seed, number)?;
        self.level_indices[index] = level_index;
        Ok(game)
    }

    fn cuts_off(&self, game: &Game) -> bool {
        self.step_limit.is_some_and(|limit| game.moves_made() >= limit)
    }
}

fn level_at(levels: &[Level], level_index: usize) -> LevelResult<&Level> {
    levels
        .get(level_index)
        .ok_or(LevelErrorKind::NoSuchLevel { index: level_index, count: levels.len() })
}

/// The number that a hole unpacks to. It is the hole's index in [`Piece::SYMBOLS`], and the only
/// number that uses the fifth plane.
const HOLE_NUMBER: u8 = 16;

/// The planes of a game, borrowed in the same form from either SIMD rule set.
struct PlaneView<'a> {
    level: &'a CompiledLevel,
    colors: &'a Quad,
    /// The pieces, or `None` for a plain level.
    pieces: Option<&'a StoredPieces>,
    progress: &'a GoalProgress,
    legal: &'a SwapSet,
    cpu: Cpu,
}

impl<'a> PlaneView<'a> {
    #[inline(always)]
    fn new(state: &'a SimdState, level: &'a CompiledLevel) -> Self {
        match state {
            SimdState::Plain(position, _, cpu) => Self {
                level,
                colors: &position.board.quad,
                pieces: None,
                progress: &position.board.progress,
                legal: position.legal(),
                cpu: *cpu,
            },
            SimdState::Mechanics(position, _, cpu) => Self {
                level,
                colors: &position.board.pieces.colors,
                pieces: Some(&position.board.pieces),
                progress: &position.board.progress,
                legal: position.legal(),
                cpu: *cpu,
            },
        }
    }

    /// Returns the bits of each cell's colour, or of [`HOLE_NUMBER`], lowest first.
    #[inline(always)]
    fn colors_and_holes(&self) -> [Plane; 5] {
        let [a, b, c, d] = *self.colors;
        [a, b, c, d, self.holes()]
    }

    /// Returns the bits of each piece's index in [`Piece::SYMBOLS`], lowest first.
    #[inline(always)]
    fn piece_numbers<S: Simd>(&self, simd: S) -> [Plane; 5] {
        let mut planes = [Plane::default(); 5];
        planes[4] = self.holes();
        let (Some(stored), Some(level)) = (self.pieces, &self.level.mechanics_planes) else {
            return planes;
        };
        let pieces = Pieces::<S, 4>::load(simd, stored);
        let mut bits = [pieces.none(); 4];
        let walls = self.level.planes.non_holes.get::<S, u16x16<S>>(simd)
            ^ level.open.get::<S, u16x16<S>>(simd);
        set_number(&mut bits, 1, pieces.cells_with(Piece::RowStriped));
        set_number(&mut bits, 2, pieces.cells_with(Piece::ColumnStriped));
        set_number(&mut bits, 3, pieces.cells_with(Piece::Wrapped));
        set_number(&mut bits, 4, pieces.cells_with(Piece::Bomb));
        set_number(&mut bits, 5, pieces.locked);
        for layers in 1..=7 {
            set_number(&mut bits, 5 + layers, pieces.blockers_with(layers));
        }
        set_number(&mut bits, 13, pieces.chocolate);
        set_number(&mut bits, 14, pieces.cells_with(Piece::Ingredient));
        set_number(&mut bits, 15, walls);
        for (plane, bits) in planes.iter_mut().zip(bits) {
            plane.set(bits);
        }
        planes
    }

    /// Returns the holes, and every cell of the 16x16 plane that lies off the board.
    #[inline(always)]
    fn holes(&self) -> Plane {
        Plane(self.level.planes.non_holes.0.map(|cells| !cells))
    }
}

/// Stores `number` in `cells` of the four planes `bits`. Those cells must hold 0.
#[inline(always)]
fn set_number<S: Simd>(bits: &mut [u16x16<S>; 4], number: u8, cells: u16x16<S>) {
    for (bit, plane) in bits.iter_mut().enumerate() {
        if (number >> bit) & 1 != 0 {
            *plane |= cells;
        }
    }
}

/// A buffer for one board's numbers, with room to store a whole vector at the start of its last
/// row.
type Scratch = [u8; SIDE * SIDE + SIDE];

/// Writes the number that each cell has in `planes` to `out`: `rows` rows of `cols` cells, top row
/// first. Holes get the value `for_hole`, and so does the rest of `out`.
#[inline(always)]
fn unpack<S: Simd>(
    simd: S,
    planes: &[Plane],
    (rows, cols): (usize, usize),
    for_hole: i8,
    scratch: &mut Scratch,
    out: &mut [i8],
) {
    // Each store writes 16 bytes, however short the row is. The next row overwrites the excess.
    for row in 0..rows {
        let mut numbers = u16x16::splat(simd, 0);
        for plane in planes.iter().rev() {
            let bits = (plane.get::<S, u16x16<S>>(simd) >> (rows - 1 - row) as u32) & 1;
            numbers = numbers + numbers + bits;
        }
        let (left, right) = numbers.split();
        let bytes: u8x16<S> = left.narrow(right);
        let bytes = bytes.simd_eq(HOLE_NUMBER).select(u8x16::splat(simd, for_hole as u8), bytes);
        bytes.store_slice(&mut scratch[row * cols..][..SIDE]);
    }
    let (board, padding) = out.split_at_mut(rows * cols);
    for (out, &number) in board.iter_mut().zip(&*scratch) {
        *out = number as i8;
    }
    if !padding.is_empty() {
        padding.fill(for_hole);
    }
}
