//! The random numbers of a game with mechanics.

use candymill_base::random::Rng;

/// Each kind of draw has its own stream, and none is the bot's. So the swaps alone replay a game,
/// whichever bot made them.
#[derive(Clone)]
pub struct Streams<Refills> {
    pub refills: Refills,
    pub deals: Rng,
    pub chocolate: Rng,
    pub ingredients: Rng,
}

impl<Refills> Streams<Refills> {
    #[inline(always)]
    pub fn new(refills: Refills, random: &mut Rng) -> Self {
        let deals = random.fork();
        let chocolate = random.fork();
        let ingredients = random.fork();
        Self { refills, deals, chocolate, ingredients }
    }
}
