//! Looks for what is doubtful about a level. A goal is called impossible only if that is certain.

use std::collections::BTreeSet;

use super::doubt::LevelWarning;
use super::goal::{Goal, Part, PartCounts};
use super::mechanics::reference::legal::is_legal;
use super::piece::Piece;
use super::piece_grid::{PieceGrid, Place, beside, offset};
use super::rules::{Mechanics, Rules};
use super::score::Score;
use super::swap::Swap;

/// What shows before any game.
pub fn review(rules: &Rules) -> Vec<LevelWarning> {
    let mut doubts = Vec::new();
    let start = rules.start();
    if let Some(goal) = &rules.goal {
        let supply = Supply::of(rules, &start);
        doubts.extend(Part::ALL.into_iter().filter_map(|part| supply.shortage(goal, part)));
        let mut places = if goal.has_jelly() { supply.out_of_reach() } else { Vec::new() };
        places.retain(|&(row, col)| goal.jelly[row * start.cols + col] > 0);
        if !places.is_empty() {
            doubts.push(LevelWarning::JellyOutOfReach(places));
        }
    }
    if let Some(mechanics) = &rules.mechanics {
        let places = stranded_ingredients(mechanics, rules.wanted_ingredients());
        if !places.is_empty() {
            doubts.push(LevelWarning::StrandedIngredients(places));
        }
    }
    let is_whole = start.cells.iter().all(|cell| cell.color > 0 || !cell.piece.has_color());
    if is_whole && !Swap::all(start.rows, start.cols).any(|swap| is_legal(&start, swap)) {
        doubts.push(LevelWarning::DeadBoard);
    }
    doubts
}

/// What only games show, each for the first of the scores that has it.
pub fn review_games(scores: &[Score]) -> Vec<LevelWarning> {
    let mut doubts = Vec::new();
    if let Some(score) = scores.iter().find(|score| score.redeals > score.moves_made / 10) {
        doubts.push(LevelWarning::ManyDeals { redeals: score.redeals, moves: score.moves_made });
    }
    let stuck = |score: &Score| score.stuck.unwrap_or(0);
    if let Some(score) = scores.iter().find(|score| stuck(score) > score.games / 10) {
        doubts.push(LevelWarning::OftenStuck { stuck: stuck(score), games: score.games });
    }
    doubts
}

/// The pieces that a level has, and those that it may get.
struct Supply<'a> {
    start: &'a PieceGrid,
    stock: PartCounts,
    makes_specials: bool,
    lets_ingredients_in: bool,
    wants_ingredients: bool,
    /// The longest run that the board has room for, and whether it has room for two that cross.
    longest_run: usize,
    has_crossing: bool,
}

impl<'a> Supply<'a> {
    fn of(rules: &Rules, start: &'a PieceGrid) -> Self {
        let mut stock = PartCounts::default();
        for cell in &start.cells {
            match (cell.piece, Part::of(cell.piece)) {
                (Piece::Ingredient, _) => stock[Part::Ingredients] += 1,
                (Piece::Blocker(layers), _) => stock[Part::Blockers] += u32::from(layers),
                (_, Some(part)) => stock[part] += 1,
                (_, None) => {}
            }
        }
        let mechanics = rules.mechanics.as_ref();
        let makes_specials = mechanics.is_some_and(|mechanics| mechanics.makes_specials);
        let open =
            if makes_specials { start.find(|cell| cell.piece.is_open()) } else { Vec::new() };
        let rooms = Vec::from_iter(open.into_iter().map(|place| room(start, place)));
        Self {
            start,
            stock,
            makes_specials,
            lets_ingredients_in: mechanics.is_some_and(|mechanics| mechanics.max_ingredients > 0),
            wants_ingredients: rules.wanted_ingredients() > 0,
            longest_run: rooms.iter().flatten().copied().max().unwrap_or(0),
            has_crossing: rooms.iter().any(|&[across, upright]| across >= 3 && upright >= 3),
        }
    }

    /// Whether there can be more of a part than the level starts with.
    fn grows(&self, part: Part) -> bool {
        // A bomb turns plain candies into its partner's kind.
        let is_copied =
            self.stock[part] > 0 && (self.stock[Part::Bombs] > 0 || self.longest_run >= 5);
        match part {
            Part::Blockers | Part::Locks => false,
            Part::Chocolate => self.stock[part] > 0,
            Part::Ingredients => self.lets_ingredients_in,
            Part::Striped => self.longest_run >= 4 || is_copied,
            Part::Wrapped => self.has_crossing || is_copied,
            Part::Bombs => self.longest_run >= 5,
        }
    }

    fn shortage(&self, goal: &Goal, part: Part) -> Option<LevelWarning> {
        let asked = goal.parts[part];
        let found = self.stock[part];
        if asked <= found || self.grows(part) {
            return None;
        }
        let reason = match part {
            Part::Blockers => " layers",
            Part::Locks | Part::Chocolate => "",
            Part::Ingredients => ", and \"max_ingredients\" lets none in",
            _ if self.makes_specials => ", and no run that makes such specials fits the board",
            _ => ", and without \"specials\":true none is made",
        };
        Some(LevelWarning::TooFew { part: part.name(), asked, found, reason })
    }

    fn has(&self, part: Part) -> bool {
        self.stock[part] > 0 || self.grows(part)
    }

    /// The cells that nothing can ever hit.
    fn out_of_reach(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for region in regions(self.start) {
            let is_frozen = self.is_frozen(&region);
            let fits_a_run =
                |place| !is_frozen && room(self.start, place).iter().any(|&cells| cells >= 3);
            places.extend(
                region.iter().filter(|&&place| !fits_a_run(place) && !self.can_blast(place)),
            );
        }
        places.sort_unstable();
        places
    }

    /// Whether a region can never have a run: no swap in it makes one, and nothing else changes it.
    fn is_frozen(&self, region: &[Place]) -> bool {
        let is_fixed = |&place: &Place| {
            matches!(self.start[place].piece, Piece::Locked | Piece::Blocker(_) | Piece::Chocolate)
        };
        let may_drain = || {
            let top = region.iter().map(|&(row, _)| row).min();
            let open = self.start.find(|cell| cell.piece.is_open());
            let is_lower = |other: &Place| Some(other.0) > top && !region.contains(other);
            self.stock[Part::Ingredients] > 0 || self.wants_ingredients || open.iter().any(is_lower)
        };
        let has_no_run = region.iter().all(is_fixed) || (region.len() <= 3 && !may_drain());
        has_no_run && !region.iter().any(|&place| self.can_blast(place))
    }

    /// Takes any special to get to any cell, and to meet any other.
    fn can_blast(&self, place: Place) -> bool {
        let has_striped = self.has(Part::Striped);
        let has_wrapped = self.has(Part::Wrapped);
        let blasts_it = |other: Place| {
            let rows = other.0.abs_diff(place.0);
            let cols = other.1.abs_diff(place.1);
            let is_in_shape = (has_striped && rows.min(cols) <= usize::from(has_wrapped))
                || (has_wrapped && rows.max(cols) <= 2);
            is_in_shape && other != place && self.start[other].piece.is_open()
        };
        self.has(Part::Bombs) || self.start.places().any(blasts_it)
    }
}

/// Returns the cells where an ingredient starts or enters, and from which it can reach no exit.
/// This assumes that every swap can be made and every blocker cleared.
fn stranded_ingredients(mechanics: &Mechanics, wanted: u32) -> Vec<Place> {
    let start = &mechanics.start;
    let mut sources = BTreeSet::from_iter(start.find(|cell| cell.piece == Piece::Ingredient));
    if wanted as usize > sources.len() && mechanics.max_ingredients > 0 {
        sources.extend(&mechanics.ingredient_spawners);
    }
    // The search runs backwards from the exits, along swaps, slides and falls through holes.
    let mut unseen = BTreeSet::from_iter(start.find(|cell| cell.piece.is_open()));
    let mut pending = mechanics.exits.clone();
    while let Some(place @ (row, col)) = pending.pop() {
        if unseen.remove(&place) {
            let mut above = (0..row).rev().map(|row| (row, col));
            pending.extend(above.find(|&other| start[other].piece != Piece::Hole));
            pending.extend([-1, 1].map(|right| offset(place, -1, right)));
            pending.extend(beside(place));
        }
    }
    sources.intersection(&unseen).copied().collect()
}

/// The open cells, in groups that hang together by their sides.
fn regions(grid: &PieceGrid) -> Vec<Vec<Place>> {
    let mut unseen = BTreeSet::from_iter(grid.find(|cell| cell.piece.is_open()));
    let mut regions = Vec::new();
    while let Some(first) = unseen.pop_first() {
        let mut region = vec![first];
        let mut next = 0;
        while let Some(&place) = region.get(next) {
            region.extend(beside(place).into_iter().filter(|other| unseen.remove(other)));
            next += 1;
        }
        regions.push(region);
    }
    regions
}

/// The cells in line with an open one, up to a hole or wall: in its row, and in its column.
fn room(grid: &PieceGrid, place: Place) -> [usize; 2] {
    let cells = |down: isize, right: isize| {
        (1..)
            .take_while(|&far| grid[offset(place, far * down, far * right)].piece.is_open())
            .count()
    };
    [cells(0, -1) + 1 + cells(0, 1), cells(-1, 0) + 1 + cells(1, 0)]
}
