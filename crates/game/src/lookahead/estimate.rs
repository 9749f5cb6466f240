//! Guesses the work that a board has left, in candies to crush.
//!
//! Each thing that the goal needs has a time, scaled by the level's size and colours. They are done
//! side by side, so the whole is the root of the sum of their squares. That favours the part that
//! lags, and the cell that is hardest to hit. What the next move could take counts as partly done.
//!
//! The constants are round values near those that won soonest on `scripts/random_levels.py 1 96`.
//! The arithmetic is IEEE 754's exact operations only, so every CPU picks the same swap.

use super::guide::{Guide, USUAL_DIFFICULTY};
use super::outlook::Outlook;
use crate::goal::Part;

/// Less than nothing, since any other board takes at least one more move.
pub const WORK_WHEN_WON: f64 = -10.0;

/// More than any level that can still be won has in practice.
const HOPELESS: f64 = 10_000.0;

/// The share that counts as done of what is in reach.
const IN_REACH: f64 = 0.5;
const OBSTACLE_IN_REACH: f64 = 0.9;

/// Each blocker's layer and each lock narrows the play, whatever the goal.
const CLUTTER: f64 = 2.0;

/// Each candy that goes stirs the board.
const STIRRING: f64 = 0.06;

/// `crushed` is what the move before has crushed, which is all that counts without a goal.
#[inline(always)]
pub fn work_left(outlook: &Outlook, guide: &Guide, crushed: u32) -> f64 {
    let clutter = CLUTTER * f64::from(outlook.stock[Part::Blockers] + outlook.stock[Part::Locks]);
    let specials = worth_of_specials(outlook, guide);
    if !guide.has_goal {
        return clutter - specials - f64::from(crushed);
    }
    let mut squares = squared_candies(outlook, guide) + squared_jelly(outlook, guide);
    if !outlook.needed.are_zero() {
        squares += squared_obstacles(outlook, guide)
            + squared_specials(outlook, guide)
            + squared_ingredients(outlook, guide);
    }
    let mut work = squares.sqrt() + clutter;
    // Chocolate grows only from chocolate.
    if outlook.needed[Part::Chocolate] > 0 && outlook.stock[Part::Chocolate] == 0 {
        work += HOPELESS;
    }
    // About the difference while much is left, but never below 0: specials do not win by waiting.
    let with_specials = work * work / (work + specials).max(f64::MIN_POSITIVE);
    // However long a cascade is, a win stays better.
    (with_specials - STIRRING * f64::from(crushed)).max(WORK_WHEN_WON / 2.0)
}

/// What those on the board will do of the work, and half of that for those that a swap would make.
#[inline(always)]
fn worth_of_specials(outlook: &Outlook, guide: &Guide) -> f64 {
    let held = |part| f64::from(outlook.stock[part]) + 0.5 * f64::from(outlook.on_offer[part]);
    let side = guide.cells.sqrt();
    let of_one_color = guide.cells / guide.colors;
    side * held(Part::Striped)
        + 2.0 * side * held(Part::Wrapped)
        + 5.0 * of_one_color * held(Part::Bombs)
}

#[inline(always)]
fn squared_candies(outlook: &Outlook, guide: &Guide) -> f64 {
    /// A player who aims needs this share of the candies that chance would.
    const AIM: f64 = 0.3;
    let mut squares = square(outlook.total.into());
    for (color, rarity) in guide.rarity.iter().enumerate() {
        let left = less(outlook.collect[color], IN_REACH, outlook.collect_in_reach[color]);
        squares += square(AIM * rarity * left);
    }
    squares
}

#[inline(always)]
fn squared_jelly(outlook: &Outlook, guide: &Guide) -> f64 {
    let layers =
        less(outlook.jelly, IN_REACH, outlook.jelly_in_reach) / f64::from(USUAL_DIFFICULTY);
    layers * square(0.25 * guide.cells)
}

#[inline(always)]
fn squared_obstacles(outlook: &Outlook, guide: &Guide) -> f64 {
    let left = |part| less(outlook.needed[part], OBSTACLE_IN_REACH, outlook.in_reach[part]);
    (left(Part::Blockers) + left(Part::Locks) + left(Part::Chocolate)) * square(0.4 * guide.cells)
}

/// A special is far harder to make than to hit.
#[inline(always)]
fn squared_specials(outlook: &Outlook, guide: &Guide) -> f64 {
    const MADE: f64 = 0.8;
    const ON_OFFER: f64 = 0.3;
    let left = |part| {
        let needed = outlook.needed[part];
        let made = outlook.stock[part].min(needed);
        less(needed - made, ON_OFFER, outlook.on_offer[part]) + (1.0 - MADE) * f64::from(made)
    };
    square(6.0 * guide.colors * left(Part::Striped))
        + square(16.0 * guide.colors * left(Part::Wrapped))
        + square(5.0 * square(guide.colors) * left(Part::Bombs))
}

#[inline(always)]
fn squared_ingredients(outlook: &Outlook, guide: &Guide) -> f64 {
    /// In rows: the last are the hardest to fall.
    const LEAVING: f64 = 3.0;
    const MOST_ROWS_A_MOVE: u32 = 4;
    let needed = outlook.needed[Part::Ingredients];
    let on_board = outlook.stock[Part::Ingredients];
    let falling = outlook.in_reach[Part::Ingredients].min(MOST_ROWS_A_MOVE);
    let wanted_share = f64::from(needed) / f64::from(on_board.max(needed).max(1));
    let rows = wanted_share * less(outlook.ingredients_way, IN_REACH, falling)
        + f64::from(needed.saturating_sub(on_board)) * f64::from(guide.whole_way)
        + LEAVING * f64::from(needed);
    square(0.7 * guide.cols as f64 * rows)
}

/// What is `needed`, less a `share` of as much of it as is `near`.
#[inline(always)]
fn less(needed: u32, share: f64, near: u32) -> f64 {
    f64::from(needed) - share * f64::from(near.min(needed))
}

#[inline(always)]
fn square(number: f64) -> f64 {
    number * number
}
