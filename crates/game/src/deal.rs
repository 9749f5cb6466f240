//! Dealing: filling a board with random candies so that it has no run.
//!
//! The dealer visits the cells in reading order, and draws each colour by its weight from those
//! that complete no run. The caller then says whether the board has a legal swap. If it has none,
//! the board is *dead*, and the dealer tries again. The order of the random draws must never
//! change, since a seed must deal the same boards in every release.

use candymill_base::random::Rng;
use candymill_board::HOLE;

use crate::level::validate::{LevelErrorKind, LevelResult, LevelSpec, MAX_LEVEL_SIDE};
use crate::piece::{Coord, PieceGrid};

/// The most attempts at a first board, or at a dead board without mechanics, before the level
/// counts as unplayable.
const MAX_DEALS: u32 = 1000;

/// The most attempts at a dead board with mechanics, before the game is stuck.
const MAX_REDEALS: u32 = 100;

/// The width of the empty border around a [`Deal`], which spares the dealer checks at the edges.
const BORDER: usize = 2;
const STRIDE: usize = MAX_LEVEL_SIDE + 2 * BORDER;

/// The colours of a dealt board, with 0 for a cell that has none.
#[derive(Clone)]
pub struct Deal([u8; STRIDE * STRIDE]);

impl Deal {
    #[inline(always)]
    fn index(row: usize, col: usize) -> usize {
        (row + BORDER) * STRIDE + col + BORDER
    }

    /// Returns the colours of a row, padded with zeros to the longest possible row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u8] {
        &self.0[Self::index(row, 0)..][..MAX_LEVEL_SIDE]
    }
}

/// The cells that a deal fills, and the colours that it keeps.
pub struct DealTemplate {
    kept: Deal,
    keeps_any: bool,
    /// The indices of the cells to fill, in reading order.
    cells: Vec<u16>,
}

impl DealTemplate {
    /// Builds a template from every cell that has a colour, in reading order. A colour of 0 marks a
    /// cell that is to be dealt.
    fn new(cells: impl Iterator<Item = (Coord, u32)>) -> Self {
        let kept = Deal([0; STRIDE * STRIDE]);
        let mut template = Self { kept, keeps_any: false, cells: Vec::new() };
        for ((row, col), color) in cells {
            let at = Deal::index(row, col);
            if color == 0 {
                template.cells.push(at as u16);
            } else {
                template.kept.0[at] = color as u8;
                template.keeps_any = true;
            }
        }
        template
    }

    /// Returns the template that deals a board's plain candies again, and keeps its locked and
    /// special candies.
    pub fn for_redeal(grid: &PieceGrid) -> Self {
        let kept_color = |coord| if grid[coord].is_plain() { 0 } else { grid[coord].color };
        let colored = grid.coords().filter(|&coord| grid[coord].color > 0);
        Self::new(colored.map(|coord| (coord, kept_color(coord))))
    }
}

/// Deals the boards of one level. Each method passes every attempt to `accept`, which puts it on
/// the board and returns whether the board then has a legal swap.
pub struct Dealer {
    /// The template for a game's first board, which keeps the level's preset colours.
    first: DealTemplate,
    /// The template that deals every cell, even the preset ones.
    everything: DealTemplate,
    weights: Vec<u32>,
    /// Each colour, repeated as often as its weight.
    bag: Vec<u8>,
}

impl Dealer {
    pub fn new(LevelSpec { board, weights, mechanics, .. }: &LevelSpec) -> Self {
        let has_color = |&index: &usize| match mechanics {
            Some(mechanics) => mechanics.start.cells[index].piece.has_color(),
            None => board.cells[index] != HOLE,
        };
        let colored = (0..board.cells.len()).filter(has_color);
        let copies = |(color, &weight)| std::iter::repeat_n(color, weight as usize);
        Self {
            first: DealTemplate::new(
                colored.clone().map(|at| (board.position(at), board.cells[at])),
            ),
            everything: DealTemplate::new(colored.map(|at| (board.position(at), 0))),
            weights: weights.clone(),
            bag: (1..).zip(weights).flat_map(copies).collect(),
        }
    }

    /// Deals the cells that the level does not preset. A board that is preset in full is used as it
    /// is, even if it is dead. Fails if no attempt is accepted.
    pub fn deal_first(
        &self,
        random: &mut Rng,
        mut accept: impl FnMut(&Deal) -> bool,
    ) -> LevelResult<()> {
        let is_fully_preset = self.first.cells.is_empty();
        let is_dealt =
            self.deal(&self.first, MAX_DEALS, random, |candies| accept(candies) || is_fully_preset);
        if is_dealt { Ok(()) } else { Err(LevelErrorKind::CannotDeal) }
    }

    /// Deals every cell of a dead board without mechanics again. Fails if no attempt is accepted.
    pub fn redeal_all(
        &self,
        random: &mut Rng,
        accept: impl FnMut(&Deal) -> bool,
    ) -> LevelResult<()> {
        let is_dealt = self.deal(&self.everything, MAX_DEALS, random, accept);
        if is_dealt { Ok(()) } else { Err(LevelErrorKind::CannotDeal) }
    }

    /// Deals a dead board with mechanics again, and returns whether an attempt was accepted.
    pub fn redeal_plain_candies(
        &self,
        template: &DealTemplate,
        random: &mut Rng,
        accept: impl FnMut(&Deal) -> bool,
    ) -> bool {
        self.deal(template, MAX_REDEALS, random, accept)
    }

    fn deal(
        &self,
        template: &DealTemplate,
        tries: u32,
        random: &mut Rng,
        mut accept: impl FnMut(&Deal) -> bool,
    ) -> bool {
        (0..tries).any(|_| self.fill(template, random).is_some_and(|candies| accept(&candies)))
    }

    /// Makes one attempt. Returns `None` if at some cell every colour would complete a run.
    fn fill(&self, template: &DealTemplate, random: &mut Rng) -> Option<Deal> {
        let mut candies = template.kept.clone();
        for at in template.cells.iter().map(|&at| usize::from(at)) {
            // One slice from two rows above to two rows below, which saves bounds checks.
            let near = &candies.0[at - 2 * STRIDE..][..4 * STRIDE + 1];
            // If the cells at two offsets have the same colour, returns that colour's bit. Two
            // colourless cells set bit 0, which bans nothing.
            let pair = |a: isize, b: isize| {
                let [a, b] = [a, b].map(|offset| near[(2 * STRIDE).wrapping_add_signed(offset)]);
                u32::from(a == b) << a
            };
            let down = STRIDE as isize;
            let mut banned = pair(-1, -2) | pair(-down, -2 * down);
            // Cells to the right and below are still empty, unless the template kept them.
            if template.keeps_any {
                banned |= pair(-1, 1) | pair(1, 2) | pair(-down, down) | pair(down, 2 * down);
            }
            let mut color = random.pick(&self.bag);
            if (banned >> color) & 1 != 0 {
                color = self.draw_except(banned, random)?;
            }
            candies.0[at] = color;
        }
        Some(candies)
    }

    /// Draws by weight among the colours whose bits are not in `banned`, which keeps their odds in
    /// proportion. Returns `None` if all are banned.
    fn draw_except(&self, banned: u32, random: &mut Rng) -> Option<u8> {
        let allowed = (1..).zip(&self.weights).filter(|&(color, _)| (banned >> color) & 1 == 0);
        let mut drawn = random.below(allowed.clone().map(|(_, weight)| weight).sum());
        for (color, &weight) in allowed {
            if drawn < weight {
                return Some(color);
            }
            drawn -= weight;
        }
        None
    }
}
