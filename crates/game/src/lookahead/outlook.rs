//! What the bot notes of a board between two moves.

use super::guide::Guide;
use crate::goal::{MAX_COLORS, PartCounts};
use crate::position::Referee;

/// A referee that can also size up its boards.
pub trait Surveyor: Referee {
    fn outlook(self, board: &Self::Board, guide: &Guide) -> Outlook;

    /// Runs `work` with the instructions that this referee is made for.
    fn vectorize(self, work: impl FnOnce()) {
        work();
    }
}

/// A cell is *in reach* if some legal swap puts it in a run, or in the blast of a striped or wrapped
/// candy of that run. Cells are *weighed* by the guide's difficulty.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    /// What the goal still needs.
    pub total: u32,
    pub collect: [u32; MAX_COLORS],
    pub needed: PartCounts,
    /// Of each colour that is needed, the candies that a swap would line another up with.
    pub collect_in_reach: [u32; MAX_COLORS],
    /// The layers of jelly, and of what lies on it, weighed.
    pub jelly: u32,
    /// The cells with jelly that the next move could take a layer off, weighed.
    pub jelly_in_reach: u32,
    /// The pieces on the board. Blockers count by their layers.
    pub stock: PartCounts,
    /// The blockers, locks and chocolate that the next move could take, and the cells in reach under
    /// ingredients.
    pub in_reach: PartCounts,
    /// 1 for each kind of special that a swap would make, if the level makes them.
    pub on_offer: PartCounts,
    /// The sum of the ingredients' ways out.
    pub ingredients_way: u32,
}
