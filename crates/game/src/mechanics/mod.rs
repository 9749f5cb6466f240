//! Special candies, blockers, locks, chocolate and ingredients.
//!
//! [`reference`](mod@reference) reads like the rules in `docs/mechanics.md`, and [`tuned`] plays the
//! same games on bit planes. Each is one more referee for the move loop.

pub mod reference;
pub mod settings;
pub mod streams;
#[cfg(test)]
pub mod tests;
pub mod tuned;
