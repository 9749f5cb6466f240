//! Why a level that is valid is surely or probably not what was meant.

use super::piece_grid::Place;
use candymill_base::text::{counted, percent};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LevelWarning {
    #[error(
        "the goal cannot be met: it asks for {asked} \"{part}\", the level has {found}{reason}"
    )]
    TooFew { part: &'static str, asked: u32, found: u32, reason: &'static str },
    #[error("the goal cannot be met: no run or blast can reach the jelly at {}", listed(.0))]
    JellyOutOfReach(Vec<Place>),
    #[error("an ingredient can reach no exit from {}; see \"exits\" and \"pieces\"", listed(.0))]
    StrandedIngredients(Vec<Place>),
    #[error("\"board\" is given whole and is dead, so no move is ever made on it as it is")]
    DeadBoard,
    #[error(
        "the board was dead so often that {} took {}; give it more room, or fewer \"colors\"",
        counted(*.moves, "move"), counted(*.redeals, "fresh deal")
    )]
    ManyDeals { redeals: u64, moves: u64 },
    #[error(
        "{} of the games got stuck on a dead board that no deal could mend; see \"pieces\" and \"spawners\"",
        percent(*.stuck, *.games)
    )]
    OftenStuck { stuck: u64, games: u64 },
}

fn listed(places: &[Place]) -> String {
    const MOST_NAMED: usize = 8;
    let named = places.iter().take(MOST_NAMED).map(|(row, col)| format!("row {row}, column {col}"));
    let mut list = Vec::from_iter(named).join("; ");
    if places.len() > MOST_NAMED {
        list += &format!("; and {}", counted((places.len() - MOST_NAMED) as u64, "more cell"));
    }
    list
}
