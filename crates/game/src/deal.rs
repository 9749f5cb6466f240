//! Deals a board without a run. All engines share this, and it is part of what a seed promises.

use super::error::{Checked, LevelProblem};
use super::piece_grid::{PieceGrid, Place};
use super::rules::{MAX_DEALS, MAX_LEVEL_SIDE, MAX_REDEALS, Rules};
use candymill_base::random::Rng;
use candymill_board::HOLE;

/// Two empty cells on every side spare the checks at the edges.
const BORDER: usize = 2;
const STRIDE: usize = MAX_LEVEL_SIDE + 2 * BORDER;

/// A board's colours, with 0 where there is none.
#[derive(Clone)]
pub struct Candies([u8; STRIDE * STRIDE]);

impl Candies {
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

/// The cells that a deal fills, and the colours that it keeps.
pub struct Blanks {
    kept: Candies,
    keeps_any: bool,
    /// In reading order.
    cells: Vec<u16>,
}

impl Blanks {
    /// Takes the cells that have a colour, in reading order, with 0 for one that is to be dealt.
    fn new(cells: impl Iterator<Item = (Place, u32)>) -> Self {
        let kept = Candies([0; STRIDE * STRIDE]);
        let mut blanks = Self { kept, keeps_any: false, cells: Vec::new() };
        for ((row, col), color) in cells {
            let at = Candies::index(row, col);
            if color == 0 {
                blanks.cells.push(at as u16);
            } else {
                blanks.kept.0[at] = color as u8;
                blanks.keeps_any = true;
            }
        }
        blanks
    }

    /// Keeps the locked and special candies.
    pub fn of_plain_candies(grid: &PieceGrid) -> Self {
        let kept_color = |place| if grid[place].is_plain() { 0 } else { grid[place].color };
        let colored = grid.places().filter(|&place| grid[place].color > 0);
        Self::new(colored.map(|place| (place, kept_color(place))))
    }
}

/// Its `deal` methods give each try to `lay`, which says whether the board has a legal swap.
pub struct Dealer {
    first: Blanks,
    everything: Blanks,
    weights: Vec<u32>,
    /// Each colour, as often as its weight.
    bag: Vec<u8>,
}

impl Dealer {
    pub fn new(Rules { board, weights, mechanics, .. }: &Rules) -> Self {
        let has_color = |&index: &usize| match mechanics {
            Some(mechanics) => mechanics.start.cells[index].piece.has_color(),
            None => board.cells[index] != HOLE,
        };
        let colored = (0..board.cells.len()).filter(has_color);
        let copies = |(color, &weight)| std::iter::repeat_n(color, weight as usize);
        Self {
            first: Blanks::new(colored.clone().map(|at| (board.position(at), board.cells[at]))),
            everything: Blanks::new(colored.map(|at| (board.position(at), 0))),
            weights: weights.clone(),
            bag: (1..).zip(weights).flat_map(copies).collect(),
        }
    }

    /// Fills what the level leaves open. A board that it gives whole is used as it is.
    pub fn deal_first(
        &self,
        random: &mut Rng,
        mut lay: impl FnMut(&Candies) -> bool,
    ) -> Checked<()> {
        let is_whole = self.first.cells.is_empty();
        let is_dealt =
            self.deal(&self.first, MAX_DEALS, random, |candies| lay(candies) || is_whole);
        if is_dealt { Ok(()) } else { Err(LevelProblem::CannotDeal) }
    }

    /// For a dead board without mechanics.
    pub fn deal_everything(
        &self,
        random: &mut Rng,
        lay: impl FnMut(&Candies) -> bool,
    ) -> Checked<()> {
        let is_dealt = self.deal(&self.everything, MAX_DEALS, random, lay);
        if is_dealt { Ok(()) } else { Err(LevelProblem::CannotDeal) }
    }

    /// For a dead board with mechanics. Says whether a deal helped.
    pub fn deal_blanks(
        &self,
        blanks: &Blanks,
        random: &mut Rng,
        lay: impl FnMut(&Candies) -> bool,
    ) -> bool {
        self.deal(blanks, MAX_REDEALS, random, lay)
    }

    fn deal(
        &self,
        blanks: &Blanks,
        tries: u32,
        random: &mut Rng,
        mut lay: impl FnMut(&Candies) -> bool,
    ) -> bool {
        (0..tries).any(|_| self.fill(blanks, random).is_some_and(|candies| lay(&candies)))
    }

    /// One try, which fails if some cell has no colour that completes no run.
    fn fill(&self, blanks: &Blanks, random: &mut Rng) -> Option<Candies> {
        let mut candies = blanks.kept.clone();
        for at in blanks.cells.iter().map(|&at| usize::from(at)) {
            let near = &candies.0[at - 2 * STRIDE..][..4 * STRIDE + 1];
            // A bit for the colour that two cells share. They are given by their distance from this one.
            let pair = |a: isize, b: isize| {
                let [a, b] = [a, b].map(|offset| near[(2 * STRIDE).wrapping_add_signed(offset)]);
                u32::from(a == b) << a
            };
            let down = STRIDE as isize;
            let mut banned = pair(-1, -2) | pair(-down, -2 * down);
            if blanks.keeps_any {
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
