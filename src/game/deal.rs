//! Deals a board without a run. Both engines share this, and it is part of what a seed promises.

use super::rules::{MAX_LEVEL_SIDE, Rules};
use crate::board::HOLE;
use crate::random::Random;

/// Two empty cells on every side spare the checks at the edges.
const BORDER: usize = 2;
const STRIDE: usize = MAX_LEVEL_SIDE + 2 * BORDER;

/// A board's candies, with 0 on holes.
#[derive(Clone)]
pub struct Candies([u8; STRIDE * STRIDE]);

impl Candies {
    const NONE: Self = Self([0; STRIDE * STRIDE]);

    #[inline(always)]
    fn index(row: usize, col: usize) -> usize {
        (row + BORDER) * STRIDE + col + BORDER
    }

    /// A row, and zeros after its end.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u8] {
        &self.0[Self::index(row, 0)..][..MAX_LEVEL_SIDE]
    }
}

/// Which cells a deal fills.
#[derive(Clone, Copy, PartialEq)]
pub enum Deal {
    /// Those that the level's board leaves open.
    First,
    /// All but the holes, when the board is dead.
    Afresh,
}

pub struct Dealer {
    presets: Candies,
    /// In reading order: the cells that each kind of [`Deal`] fills.
    blanks: [Vec<u16>; 2],
    weights: Vec<u32>,
    /// Each colour, as often as its weight.
    bag: Vec<u8>,
}

impl Dealer {
    pub fn new(Rules { board, weights, .. }: &Rules) -> Self {
        let mut presets = Candies::NONE;
        let mut blanks = [Vec::new(), Vec::new()];
        for (index, &cell) in board.cells.iter().enumerate().filter(|&(_, &cell)| cell != HOLE) {
            let (row, col) = board.position(index);
            let at = Candies::index(row, col);
            presets.0[at] = cell as u8;
            blanks[Deal::Afresh as usize].push(at as u16);
            if cell == 0 {
                blanks[Deal::First as usize].push(at as u16);
            }
        }
        let copies = |(color, &weight)| std::iter::repeat_n(color, weight as usize);
        let bag = (1..).zip(weights).flat_map(copies).collect();
        Self { presets, blanks, weights: weights.clone(), bag }
    }

    /// Whether such a deal has nothing to draw.
    pub fn is_fixed(&self, deal: Deal) -> bool {
        self.blanks[deal as usize].is_empty()
    }

    /// One try, which fails if some cell has no colour that completes no run.
    pub fn deal(&self, deal: Deal, random: &mut Random) -> Option<Candies> {
        let blanks = &self.blanks[deal as usize];
        let has_presets = blanks.len() < self.blanks[Deal::Afresh as usize].len();
        let mut candies = if has_presets { self.presets.clone() } else { Candies::NONE };
        for at in blanks.iter().map(|&at| usize::from(at)) {
            let near = &candies.0[at - 2 * STRIDE..][..4 * STRIDE + 1];
            // A bit for the colour that two cells share. They are given by their distance from this one.
            let pair = |a: isize, b: isize| {
                let [a, b] = [a, b].map(|offset| near[(2 * STRIDE).wrapping_add_signed(offset)]);
                u32::from(a == b) << a
            };
            let down = STRIDE as isize;
            let mut banned = pair(-1, -2) | pair(-down, -2 * down);
            if has_presets {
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

    /// A second draw among the rest keeps their odds in proportion.
    fn draw_except(&self, banned: u32, random: &mut Random) -> Option<u8> {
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
