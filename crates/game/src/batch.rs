//! Many games in step, as arrays for a learning agent.

use serde::{Deserialize, Serialize};

use super::error::{Checked, LevelError, LevelProblem};
use super::goal::{MAX_COLORS, Part};
use super::level::Level;
use super::rules::Move;
use super::saved::{self, SavedGame};
use super::stepped::Game;
use super::swap::Swap;
use super::unpack::{Scratch, View, unpack};
use candymill_base::random::Rng;
use candymill_board::vectorized_up_to_avx2;

/// Games that each take one swap at a step. One that is over spends the next step starting anew.
///
/// Each `write` method fills an equal piece of its slice for each game, and may panic if that is too short.
/// With several levels, all boards have the batch's [`size`](Self::size): holes pad the smaller ones,
/// below and to the right.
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
    course: Course,
    games: Vec<Game>,
    moves: Vec<Move>,
}

/// What a batch stores beside its games.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Course {
    seed: u64,
    /// Games begun so far, which is the number of the next.
    begun: u64,
    /// For each game, the place of its level.
    level_places: Vec<usize>,
    step_limit: Option<u32>,
    /// If each game has a seed of its own: that seed, and the number of its next game.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    own_seeds: Vec<(u64, u64)>,
}

/// Writes the number that each cell has in the `$planes` of a view: to the `$part` of each game's
/// piece, which has rows of `$cols`, and is `$fewer_rows` short of a board.
macro_rules! write_cells {
    ($batch:ident, $out:ident[$part:expr], $fewer_rows:expr, $cols:expr, $for_hole:expr,
     |$view:ident, $simd:ident| $planes:expr) => {{
        let mut scratch: Scratch = [0; _];
        for (game, out) in $batch.games.iter().zip($batch.slices_of($out)) {
            let $view = View::of(&game.state, &game.level().0);
            let size = (game.level().rows() - $fewer_rows, $cols);
            vectorized_up_to_avx2!($view.cpu, $simd => {
                unpack($simd, &$planes, size, $for_hole, &mut scratch, &mut out[$part]);
            });
        }
    }};
}

impl GameBatch {
    /// Deals the first `count` games of a seed. Later ones take their numbers as they begin.
    pub fn new(level: &Level, seed: u64, count: usize) -> Result<Self, LevelError> {
        Self::of_levels(std::slice::from_ref(level), seed, &vec![0; count])
    }

    /// The same, with a game for each of `first`, which are places among `levels`. Later games draw
    /// their levels evenly.
    pub fn of_levels(levels: &[Level], seed: u64, first: &[usize]) -> Result<Self, LevelError> {
        let course = Course { seed, level_places: first.to_vec(), ..Course::default() };
        Self::deal(levels, course)
    }

    /// Deals a game for each of `first`, which are pairs of a seed and a place among `levels`. Each
    /// is followed by the later games of its own seed, whatever the rest of the batch does.
    pub fn of_seeds(levels: &[Level], first: &[(u64, usize)]) -> Result<Self, LevelError> {
        let (own_seeds, level_places) =
            first.iter().map(|&(seed, place)| ((seed, 0), place)).unzip();
        Self::deal(levels, Course { own_seeds, level_places, ..Course::default() })
    }

    fn deal(levels: &[Level], mut course: Course) -> Result<Self, LevelError> {
        let count = course.level_places.len();
        let deal = |index| {
            let (seed, number) = course.next_game(index);
            Game::new(level_at(levels, course.level_places[index])?, seed, number)
        };
        let games = (0..count).map(deal).collect::<Result<_, _>>()?;
        Ok(Self::of_games(levels, course, games))
    }

    /// Opens what [`save`](Self::save) gave, in this release or an earlier one, for the same levels.
    pub fn restore(levels: &[Level], text: &str) -> Result<Self, LevelError> {
        let (course, games): (Course, Vec<SavedGame>) = saved::of_text(text)?;
        let seeds_fit = course.own_seeds.is_empty() || course.own_seeds.len() == games.len();
        if course.level_places.len() != games.len() || !seeds_fit {
            return Err(saved::misfit().into());
        }
        let open = |(game, &place)| Game::of_saved(level_at(levels, place)?, game);
        let games = games.iter().zip(&course.level_places).map(open).collect::<Checked<_>>()?;
        Ok(Self::of_games(levels, course, games))
    }

    fn of_games(levels: &[Level], course: Course, games: Vec<Game>) -> Self {
        let largest = |side: fn(&Level) -> usize| levels.iter().map(side).max().unwrap_or(1);
        let size = (largest(Level::rows), largest(Level::cols));
        Self { levels: levels.to_vec(), size, course, games, moves: Vec::new() }
    }

    /// The games as they stand, with all that is yet to be drawn, as JSON. It leaves out the levels.
    pub fn save(&self) -> String {
        saved::to_text((&self.course, Vec::from_iter(self.games.iter().map(Game::to_saved))))
    }

    /// A copy whose future draws come from `seed`, as those of a [`Game::branch`] do.
    pub fn branch(&self, seed: u64) -> Self {
        let random = &mut Rng::new(seed, 0);
        let games = self.games.iter().map(|game| game.branch(random.new_state()[0])).collect();
        let course =
            Course { seed: random.new_state()[0], own_seeds: Vec::new(), ..self.course.clone() };
        Self::of_games(&self.levels, course, games)
    }

    /// Cuts every game off after so many steps. It then starts anew, like one that is over.
    pub fn limit_steps(&mut self, steps: u32) {
        self.course.step_limit = Some(steps);
    }

    /// Whether one of the games has reached that limit.
    pub fn is_cut_off(&self, game: &Game) -> bool {
        self.course.cuts_off(game)
    }

    /// The games as they stand.
    pub fn games(&self) -> &[Game] {
        &self.games
    }

    /// For each game, the place of its level among the batch's.
    pub fn level_places(&self) -> &[usize] {
        &self.course.level_places
    }

    /// The most rows and the most columns that any of the levels has.
    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    /// Plays a swap in each game, and gives what each did. A game that was over ignores its swap.
    ///
    /// With fewer swaps than games, only so many of the first games step, and the result is that
    /// short. Swaps beyond the last game are ignored. After an error, the games before the one that
    /// failed have stepped, and those after it have not.
    pub fn step(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<&[Move], LevelError> {
        let Self { levels, course, games, moves, .. } = self;
        moves.clear();
        for (index, (game, swap)) in games.iter_mut().zip(swaps).enumerate() {
            if game.is_over() || course.cuts_off(game) {
                *game = course.restart(levels, index)?;
                moves.push(Move::default());
            } else {
                moves.push(game.play(swap)?);
            }
        }
        Ok(moves)
    }

    /// Plays a swap in each game as [`step`](Self::step) does, but leaves a game that is over or cut
    /// off as it is, until [`restart_ended`](Self::restart_ended) is called.
    pub fn play(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<&[Move], LevelError> {
        let Self { course, games, moves, .. } = self;
        moves.clear();
        for (game, swap) in games.iter_mut().zip(swaps) {
            moves.push(if course.cuts_off(game) { Move::default() } else { game.play(swap)? });
        }
        Ok(moves)
    }

    /// Starts each game anew that is over or cut off. Fails if a level cannot be dealt.
    pub fn restart_ended(&mut self) -> Result<(), LevelError> {
        for (index, game) in self.games.iter_mut().enumerate() {
            if game.is_over() || self.course.cuts_off(game) {
                *game = self.course.restart(&self.levels, index)?;
            }
        }
        Ok(())
    }

    /// Each board's colours in reading order. Holes are -1, and other cells without a colour are 0.
    pub fn write_boards(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        write_cells!(self, out[..rows * cols], 0, cols, -1, |view, simd| view.colors_and_holes());
    }

    /// Each board's pieces in reading order, by their places in `.-|+*L1234567CI#x`.
    pub fn write_pieces(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        write_cells!(self, out[..rows * cols], 0, cols, 16, |view, simd| view.piece_numbers(simd));
    }

    /// The layers of jelly on each cell, in reading order.
    pub fn write_jelly(&self, out: &mut [i8]) {
        if !self.levels.iter().any(|level| level.0.tiles.needs.has_jelly()) {
            return out.fill(0);
        }
        let (rows, cols) = self.size;
        write_cells!(self, out[..rows * cols], 0, cols, 0, |view, simd| view.needs.jelly);
    }

    /// For each [action](Swap), 1 if it is legal and otherwise 0.
    pub fn write_action_masks(&self, out: &mut [i8]) {
        let (rows, cols) = self.size;
        let vertical = (rows - 1) * cols;
        let all = Swap::count(rows, cols);
        write_cells!(self, out[..vertical], 1, cols, 0, |view, simd| view.legal.planes[..1]);
        write_cells!(self, out[vertical..all], 0, cols - 1, 0, |view, simd| view.legal.planes[1..]);
    }

    /// The candies still needed: in total, and then of each colour.
    pub fn write_needed(&self, out: &mut [i32]) {
        let colors = self.levels.iter().map(Level::colors).max().unwrap_or(0);
        self.write_needs(out, 1 + colors);
    }

    /// 23 numbers: the same for 15 colours, and then the blockers, locks, chocolate, ingredients,
    /// striped candies, wrapped candies and bombs that are still needed.
    pub fn write_all_needed(&self, out: &mut [i32]) {
        self.write_needs(out, ALL_NEEDS);
    }

    fn write_needs(&self, out: &mut [i32], count: usize) {
        for (game, out) in self.games.iter().zip(self.slices_of(out)) {
            let View { needs, parts, .. } = View::of(&game.state, &game.level().0);
            let mut all = [needs.total; ALL_NEEDS];
            all[1..=MAX_COLORS].copy_from_slice(&needs.collect);
            all[1 + MAX_COLORS..].copy_from_slice(&parts.0);
            for (out, needed) in out[..count].iter_mut().zip(all) {
                *out = needed as i32;
            }
        }
    }

    fn slices_of<'a, T>(&self, out: &'a mut [T]) -> impl Iterator<Item = &'a mut [T]> + use<'a, T> {
        out.chunks_mut((out.len() / self.games.len().max(1)).max(1))
    }
}

const ALL_NEEDS: usize = 1 + MAX_COLORS + Part::ALL.len();

impl Course {
    /// Returns the seed and the number of the next game at this index, and counts it as begun.
    fn next_game(&mut self, index: usize) -> (u64, u64) {
        let (seed, begun) = match self.own_seeds.get_mut(index) {
            Some((seed, begun)) => (*seed, begun),
            None => (self.seed, &mut self.begun),
        };
        (seed, std::mem::replace(begun, begun.wrapping_add(1)))
    }

    /// Draws a level for the next game at this index, and deals it.
    fn restart(&mut self, levels: &[Level], index: usize) -> Result<Game, LevelError> {
        let (seed, number) = self.next_game(index);
        // The fork keeps the level apart from the game's own draws.
        let place = Rng::new(seed, number).fork().index(levels.len());
        let game = Game::new(&levels[place], seed, number)?;
        self.level_places[index] = place;
        Ok(game)
    }

    fn cuts_off(&self, game: &Game) -> bool {
        self.step_limit.is_some_and(|limit| game.moves_made() >= limit)
    }
}

fn level_at(levels: &[Level], place: usize) -> Checked<&Level> {
    levels.get(place).ok_or(LevelProblem::NoSuchLevel { place, count: levels.len() })
}
