//! The bots that come with the game.
//!
//! A [`Player`] is a [`Bot`] with its settings, and a [`Policy`] is a player that is bound to a
//! level and can choose swaps. The random bot is all in this file. The greedy bot is
//! `Rules::greedy_swap`, for which [`greedy`] has a fast path on levels of only candies and holes.
//! [`lookahead`] tries each swap, and rates the resulting boards by their [`features`].

pub mod features;
pub mod greedy;
pub mod lookahead;

use candymill_base::random::Rng;
use serde::Serialize;
use serde::ser::SerializeMap;

use crate::bots::features::Evaluate;
use crate::bots::lookahead::EvalTables;
use crate::position::Position;
use crate::swap::SwapBit;

/// A strategy for picking a swap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bot {
    /// Picks uniformly among the legal swaps.
    Random,
    /// Picks by what a swap's first round would remove: the most progress towards the goal, then
    /// the most candies, and uniformly among the swaps that are still tied.
    #[default]
    Greedy,
    /// Plays each swap to the end of its cascade, with new candies that it draws itself, and picks
    /// the swap that seems to leave the least work. Unlike the other bots, this one may play better
    /// in a later release.
    Lookahead,
}

impl Bot {
    /// Every bot, from the weakest to the strongest.
    #[doc(hidden)]
    pub const ALL: [Self; 3] = [Self::Random, Self::Greedy, Self::Lookahead];

    /// Returns the name that the command line and the results use.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::Lookahead => "lookahead",
        }
    }
}

/// A bot, with how hard it thinks (its effort) and how rarely it errs (its skill). It serializes to
/// the `bot`, `effort` and `skill` of a result.
///
/// ```
/// # use candymill_game as candymill;
/// use candymill::{Bot, Level, Player};
///
/// let level = Level::builder(9, 9, 6, 20).collect(&[30, 20]).build()?;
/// let expert = Player::new(Bot::Lookahead).with_effort(4).unwrap();
/// let novice = expert.with_skill(0.5).unwrap();
/// assert!(level.play_as(expert, 0, 0..100)?.wins > 2 * level.play_as(novice, 0, 0..100)?.wins);
/// # Ok::<(), candymill::LevelError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Player {
    bot: Bot,
    effort: u32,
    skill: f64,
}

impl Player {
    #[doc(hidden)]
    pub const DEFAULT_EFFORT: u32 = 8;
    #[doc(hidden)]
    pub const MAX_EFFORT: u32 = 1000;

    /// Returns a player with an effort of 8 and a skill of 1.
    pub fn new(bot: Bot) -> Self {
        Self { bot, effort: Self::DEFAULT_EFFORT, skill: 1.0 }
    }

    /// Sets how many times [`Bot::Lookahead`] tries each swap. Returns `None` unless `effort` is
    /// from 1 to 1000.
    pub fn with_effort(self, effort: u32) -> Option<Self> {
        (1..=Self::MAX_EFFORT).contains(&effort).then_some(Self { effort, ..self })
    }

    /// Sets the probability that a move is the bot's choice, and not a random legal swap. Returns
    /// `None` unless `skill` is from 0 to 1.
    pub fn with_skill(self, skill: f64) -> Option<Self> {
        (0.0..=1.0).contains(&skill).then_some(Self { skill, ..self })
    }

    /// Returns the player's bot.
    pub fn bot(self) -> Bot {
        self.bot
    }

    /// Returns the player's effort, or `None` if its bot has no use for one.
    #[doc(hidden)]
    pub fn effort(self) -> Option<u32> {
        (self.bot == Bot::Lookahead).then_some(self.effort)
    }

    #[doc(hidden)]
    pub fn skill(self) -> f64 {
        self.skill
    }

    /// Estimates how many swaps the player simulates for each move that it makes, so that a caller
    /// can share games evenly among threads.
    #[doc(hidden)]
    pub fn rollouts_per_move(self) -> u32 {
        const TYPICAL_CHOICES: u32 = 15;
        match self.bot {
            Bot::Random | Bot::Greedy => 1,
            Bot::Lookahead => TYPICAL_CHOICES * self.effort,
        }
    }
}

impl Serialize for Player {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields =
            serializer.serialize_map(Some(2 + usize::from(self.effort().is_some())))?;
        fields.serialize_entry("bot", self.bot.name())?;
        if let Some(effort) = self.effort() {
            fields.serialize_entry("effort", &effort)?;
        }
        // The absolute value turns a skill of -0 into 0.
        fields.serialize_entry("skill", &self.skill.abs())?;
        fields.end()
    }
}

/// A player that is bound to one level.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    method: Method<'a>,
    skill: f64,
}

#[derive(Clone, Copy)]
enum Method<'a> {
    Random,
    Greedy,
    Lookahead { tables: &'a EvalTables, effort: u32 },
}

impl<'a> Policy<'a> {
    /// Binds a player to a level. `tables` is called only if the bot needs the level's tables.
    pub fn new(
        Player { bot, effort, skill }: Player,
        tables: impl FnOnce() -> &'a EvalTables,
    ) -> Self {
        let method = match bot {
            Bot::Random => Method::Random,
            Bot::Greedy => Method::Greedy,
            Bot::Lookahead => Method::Lookahead { tables: tables(), effort },
        };
        Self { method, skill }
    }

    /// Returns the player's swap. The game must not be over.
    #[inline(always)]
    pub fn choose<R: Evaluate>(
        self,
        rules: &R,
        position: &Position<R::Board>,
        random: &mut Rng,
    ) -> SwapBit {
        // At full skill no number is drawn here, since that would change every seed's games.
        let errs = self.skill < 1.0 && !random.chance(self.skill);
        match if errs { Method::Random } else { self.method } {
            Method::Random => {
                rules.nth_swap(position.legal(), random.below(position.legal().len()))
            }
            Method::Greedy => rules.greedy_swap(position, random),
            Method::Lookahead { tables, effort } => {
                lookahead::choose(rules, position, tables, effort, random.fork())
            }
        }
    }
}
