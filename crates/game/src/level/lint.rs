//! Warnings about levels that are valid, but are surely or probably not what was meant.
//!
//! Most warnings come from a static analysis of the first board. That analysis is optimistic: it
//! assumes that anything which might happen will, so a goal is called impossible only if that is
//! certain. The other warnings come from the scores of games.
//!
//! A cell is *open* if it is not a hole or a wall. A blocker's cell is open, since the blocker can
//! be cleared. A *region* is a group of open cells that are connected by their sides. A board is
//! *dead* if it has no legal swap; it is then *dealt* again, with new random colours.

use std::collections::BTreeSet;

use candymill_base::text::{counted, percent};

use crate::goal::{Goal, Objective, ObjectiveCounts};
use crate::level::validate::{LevelSpec, Mechanics};
use crate::piece::{Coord, Piece, PieceGrid, beside, offset};
use crate::scalar::is_legal_with_pieces;
use crate::score::Score;
use crate::swap::Swap;

/// A reason to think that a valid level is not what its designer meant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LevelWarning {
    /// The goal asks for more of some piece than the level can ever have.
    #[error(
        "the goal cannot be met: it asks for {asked} \"{part}\", the level has {found}{suffix}"
    )]
    TooFew {
        /// The key in the level's `goal`, such as `blockers`.
        part: &'static str,
        /// The amount that the goal asks for.
        asked: u32,
        /// The amount that the level starts with.
        found: u32,
        /// The end of the message: the unit of `found`, or why no more can come, or nothing.
        suffix: &'static str,
    },
    /// These cells have jelly that nothing can ever hit.
    #[error("the goal cannot be met: no run or blast can reach the jelly at {}", list_cells(.0))]
    JellyOutOfReach(Vec<Coord>),
    /// An ingredient that starts or enters at one of these cells can never leave.
    #[error("an ingredient can reach no exit from {}; see \"exits\" and \"pieces\"", list_cells(.0))]
    StrandedIngredients(Vec<Coord>),
    /// The board is preset in full, and has no legal swap.
    #[error("\"board\" is given whole and is dead, so no move is ever made on it as it is")]
    DeadBoard,
    /// The board was dealt again more than once in every ten moves.
    #[error(
        "the board was dead so often that {} took {}; give it more room, or fewer \"colors\"",
        counted(*.moves, "move"), counted(*.redeals, "fresh deal")
    )]
    ManyDeals {
        /// The number of new deals.
        redeals: u64,
        /// The number of moves made.
        moves: u64,
    },
    /// More than a tenth of the games ended on a dead board that no new deal could revive.
    #[error(
        "{} of the games got stuck on a dead board that no deal could mend; see \"pieces\" and \"spawners\"",
        percent(*.stuck, *.games)
    )]
    OftenStuck {
        /// The number of games that got stuck.
        stuck: u64,
        /// The number of games played.
        games: u64,
    },
}

fn list_cells(coords: &[Coord]) -> String {
    const MAX_NAMED: usize = 8;
    let named = coords.iter().take(MAX_NAMED).map(|(row, col)| format!("row {row}, column {col}"));
    let mut list = Vec::from_iter(named).join("; ");
    if coords.len() > MAX_NAMED {
        list += &format!("; and {}", counted((coords.len() - MAX_NAMED) as u64, "more cell"));
    }
    list
}

/// Returns the warnings that can be found without playing any game.
pub fn lint(spec: &LevelSpec) -> Vec<LevelWarning> {
    let mut warnings = Vec::new();
    let start = spec.start();
    if let Some(goal) = &spec.goal {
        let supply = Supply::new(spec, &start);
        warnings.extend(
            Objective::ALL.into_iter().filter_map(|objective| supply.shortage(goal, objective)),
        );
        let mut coords = if goal.has_jelly() { supply.cells_out_of_reach() } else { Vec::new() };
        coords.retain(|&(row, col)| goal.jelly[row * start.cols + col] > 0);
        if !coords.is_empty() {
            warnings.push(LevelWarning::JellyOutOfReach(coords));
        }
    }
    if let Some(mechanics) = &spec.mechanics {
        let coords = stranded_ingredients(mechanics, spec.wanted_ingredients());
        if !coords.is_empty() {
            warnings.push(LevelWarning::StrandedIngredients(coords));
        }
    }
    let is_fully_preset = start.cells.iter().all(|cell| cell.color > 0 || !cell.piece.has_color());
    if is_fully_preset
        && !Swap::all(start.rows, start.cols).any(|swap| is_legal_with_pieces(&start, swap))
    {
        warnings.push(LevelWarning::DeadBoard);
    }
    warnings
}

/// Returns the warnings that only games can reveal. Each is reported once, for the first score that
/// shows it.
pub fn lint_scores(scores: &[Score]) -> Vec<LevelWarning> {
    let mut warnings = Vec::new();
    if let Some(score) = scores.iter().find(|score| score.redeals > score.moves_made / 10) {
        warnings.push(LevelWarning::ManyDeals { redeals: score.redeals, moves: score.moves_made });
    }
    let stuck = |score: &Score| score.stuck.unwrap_or(0);
    if let Some(score) = scores.iter().find(|score| stuck(score) > score.games / 10) {
        warnings.push(LevelWarning::OftenStuck { stuck: stuck(score), games: score.games });
    }
    warnings
}

/// The pieces that a level starts with, and those that it can gain during a game.
struct Supply<'a> {
    start: &'a PieceGrid,
    /// The pieces on the first board. Blockers count by their layers.
    stock: ObjectiveCounts,
    makes_specials: bool,
    lets_ingredients_in: bool,
    wants_ingredients: bool,
    /// The longest run that the board has room for, or 0 if runs make no specials.
    longest_run: usize,
    /// Whether runs make specials, and the board has room for two runs that cross.
    has_crossing: bool,
}

impl<'a> Supply<'a> {
    fn new(spec: &LevelSpec, start: &'a PieceGrid) -> Self {
        let mut stock = ObjectiveCounts::default();
        for cell in &start.cells {
            match (cell.piece, Objective::for_piece(cell.piece)) {
                (Piece::Ingredient, _) => stock[Objective::Ingredients] += 1,
                (Piece::Blocker(layers), _) => stock[Objective::Blockers] += u32::from(layers),
                (_, Some(objective)) => stock[objective] += 1,
                (_, None) => {}
            }
        }
        let mechanics = spec.mechanics.as_ref();
        let makes_specials = mechanics.is_some_and(|mechanics| mechanics.makes_specials);
        let open =
            if makes_specials { start.find(|cell| cell.piece.is_open()) } else { Vec::new() };
        let spans = Vec::from_iter(open.into_iter().map(|coord| open_spans(start, coord)));
        Self {
            start,
            stock,
            makes_specials,
            lets_ingredients_in: mechanics.is_some_and(|mechanics| mechanics.max_ingredients > 0),
            wants_ingredients: spec.wanted_ingredients() > 0,
            longest_run: spans.iter().flatten().copied().max().unwrap_or(0),
            has_crossing: spans.iter().any(|&[across, upright]| across >= 3 && upright >= 3),
        }
    }

    /// Whether a game can get more of an objective's pieces than the level starts with.
    fn can_grow(&self, objective: Objective) -> bool {
        // A bomb that is swapped with a striped or wrapped candy makes copies of that candy.
        let is_copied = self.stock[objective] > 0
            && (self.stock[Objective::Bombs] > 0 || self.longest_run >= 5);
        match objective {
            Objective::Blockers | Objective::Locks => false,
            Objective::Chocolate => self.stock[objective] > 0,
            Objective::Ingredients => self.lets_ingredients_in,
            Objective::Striped => self.longest_run >= 4 || is_copied,
            Objective::Wrapped => self.has_crossing || is_copied,
            Objective::Bombs => self.longest_run >= 5,
        }
    }

    /// Returns a warning if the goal asks for more of an objective than can ever exist.
    fn shortage(&self, goal: &Goal, objective: Objective) -> Option<LevelWarning> {
        let asked = goal.counts.objectives[objective];
        let found = self.stock[objective];
        if asked <= found || self.can_grow(objective) {
            return None;
        }
        let suffix = match objective {
            Objective::Blockers => " layers",
            Objective::Locks | Objective::Chocolate => "",
            Objective::Ingredients => ", and \"max_ingredients\" lets none in",
            _ if self.makes_specials => ", and no run that makes such specials fits the board",
            _ => ", and without \"specials\":true none is made",
        };
        Some(LevelWarning::TooFew { part: objective.name(), asked, found, suffix })
    }

    fn can_have(&self, objective: Objective) -> bool {
        self.stock[objective] > 0 || self.can_grow(objective)
    }

    fn cells_out_of_reach(&self) -> Vec<Coord> {
        let mut coords = Vec::new();
        for region in regions(self.start) {
            let is_frozen = self.is_frozen(&region);
            let fits_a_run =
                |coord| !is_frozen && open_spans(self.start, coord).iter().any(|&cells| cells >= 3);
            coords.extend(
                region.iter().filter(|&&coord| !fits_a_run(coord) && !self.can_blast(coord)),
            );
        }
        coords.sort_unstable();
        coords
    }

    /// Whether a region can never have a run. Unless a blast reaches it, that is so in two cases:
    ///
    /// - Nothing in the region can move, because it has only locks, blockers and chocolate.
    /// - The region has at most three cells, and never gets a new candy. A run would need all three
    ///   to match, but they are dealt without a run, and a swap only reorders them.
    fn is_frozen(&self, region: &[Coord]) -> bool {
        let is_fixed = |&coord: &Coord| {
            matches!(self.start[coord].piece, Piece::Locked | Piece::Blocker(_) | Piece::Chocolate)
        };
        // A new candy can enter only after a piece has left without being crushed. Any piece might
        // fall or slide to a lower region, and an ingredient might leave through an exit.
        let may_lose_a_piece = || {
            let top = region.iter().map(|&(row, _)| row).min();
            let open = self.start.find(|cell| cell.piece.is_open());
            let is_lower = |other: &Coord| Some(other.0) > top && !region.contains(other);
            self.stock[Objective::Ingredients] > 0
                || self.wants_ingredients
                || open.iter().any(is_lower)
        };
        let has_no_run = region.iter().all(is_fixed) || (region.len() <= 3 && !may_lose_a_piece());
        has_no_run && !region.iter().any(|&coord| self.can_blast(coord))
    }

    /// Whether a blast could ever hit a cell. This assumes that any special can get to any cell,
    /// and can be combined with any other.
    fn can_blast(&self, coord: Coord) -> bool {
        let has_striped = self.can_have(Objective::Striped);
        let has_wrapped = self.can_have(Objective::Wrapped);
        // Striped candies hit a row or a column. With a wrapped candy, one hits three of each.
        let cross_radius = if has_wrapped { 1 } else { 0 };
        let blasts_it = |other: Coord| {
            let rows_apart = other.0.abs_diff(coord.0);
            let cols_apart = other.1.abs_diff(coord.1);
            let is_in_cross = has_striped && rows_apart.min(cols_apart) <= cross_radius;
            // Two wrapped candies together hit a 5x5 square.
            let is_in_square = has_wrapped && rows_apart.max(cols_apart) <= 2;
            (is_in_cross || is_in_square) && other != coord && self.start[other].piece.is_open()
        };
        self.can_have(Objective::Bombs) || self.start.coords().any(blasts_it)
    }
}

/// Returns the cells where an ingredient starts or enters, and from which it can reach no exit.
/// This assumes that every swap can be made and every blocker cleared.
fn stranded_ingredients(mechanics: &Mechanics, wanted: u32) -> Vec<Coord> {
    let start = &mechanics.start;
    let mut sources = BTreeSet::from_iter(start.find(|cell| cell.piece == Piece::Ingredient));
    // Ingredients enter only if the goal needs more than the board starts with.
    if wanted as usize > sources.len() && mechanics.max_ingredients > 0 {
        sources.extend(&mechanics.ingredient_spawners);
    }
    // The search runs backwards from the exits, along swaps, slides and falls through holes.
    let mut unseen = BTreeSet::from_iter(start.find(|cell| cell.piece.is_open()));
    let mut pending = mechanics.exits.clone();
    while let Some(coord @ (row, col)) = pending.pop() {
        if unseen.remove(&coord) {
            let mut above = (0..row).rev().map(|row| (row, col));
            pending.extend(above.find(|&other| start[other].piece != Piece::Hole));
            pending.extend([-1, 1].map(|right| offset(coord, -1, right)));
            pending.extend(beside(coord));
        }
    }
    sources.intersection(&unseen).copied().collect()
}

fn regions(grid: &PieceGrid) -> Vec<Vec<Coord>> {
    let mut unseen = BTreeSet::from_iter(grid.find(|cell| cell.piece.is_open()));
    let mut regions = Vec::new();
    while let Some(first) = unseen.pop_first() {
        let mut region = vec![first];
        let mut next = 0;
        while let Some(&coord) = region.get(next) {
            region.extend(beside(coord).into_iter().filter(|other| unseen.remove(other)));
            next += 1;
        }
        regions.push(region);
    }
    regions
}

/// Returns the length of the unbroken line of open cells through `coord`, in its row and in its
/// column.
fn open_spans(grid: &PieceGrid, coord: Coord) -> [usize; 2] {
    // The count stops at the edge, because a `PieceGrid` reads as holes off the board.
    let cells = |down: isize, right: isize| {
        (1..)
            .take_while(|&step| grid[offset(coord, step * down, step * right)].piece.is_open())
            .count()
    };
    [cells(0, -1) + 1 + cells(0, 1), cells(-1, 0) + 1 + cells(1, 0)]
}
