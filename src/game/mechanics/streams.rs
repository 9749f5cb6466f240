//! The random numbers of a game with mechanics.

use crate::random::Random;

/// Each kind of draw has its own stream, and none is the bot's. So the swaps alone replay a game,
/// whichever bot made them.
#[derive(Clone)]
pub struct Streams<Refills> {
    pub refills: Refills,
    pub deals: Random,
    pub chocolate: Random,
    pub ingredients: Random,
}

impl<Refills> Streams<Refills> {
    #[inline(always)]
    pub fn new(refills: Refills, random: &mut Random) -> Self {
        let deals = random.fork();
        let chocolate = random.fork();
        let ingredients = random.fork();
        Self { refills, deals, chocolate, ingredients }
    }
}
