//! The players that come with the game.

use serde::Serialize;
use serde::ser::SerializeMap;

use super::lookahead::{self, Guide, Surveyor};
use super::position::Position;
use super::swap_set::SwapBit;
use candymill_base::random::Rng;

/// How a bot picks its swap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bot {
    /// Evenly among the legal swaps.
    Random,
    /// By what a swap's first round would remove: the most gain towards the goal, then the most
    /// cells, then evenly among the rest.
    #[default]
    Greedy,
    /// Tries each swap to the end of its cascade, on new candies of its own, and weighs what is left
    /// to do against what the board then offers. Unlike the others, it may play better in a later
    /// release.
    Lookahead,
}

impl Bot {
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::Lookahead => "lookahead",
        }
    }
}

/// A bot, with how hard it thinks and how often it errs. It serializes to the `bot`, `effort` and
/// `skill` of a result.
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
    pub const DEFAULT_EFFORT: u32 = 8;
    pub const MAX_EFFORT: u32 = 1000;

    /// With an effort of 8 and a skill of 1.
    pub fn new(bot: Bot) -> Self {
        Self { bot, effort: Self::DEFAULT_EFFORT, skill: 1.0 }
    }

    /// How often [`Bot::Lookahead`] tries each swap. `None` unless that is from 1 to 1000.
    pub fn with_effort(self, effort: u32) -> Option<Self> {
        (1..=Self::MAX_EFFORT).contains(&effort).then_some(Self { effort, ..self })
    }

    /// The chance that a move is the bot's choice, and not a random legal swap. `None` unless that
    /// is from 0 to 1.
    pub fn with_skill(self, skill: f64) -> Option<Self> {
        (0.0..=1.0).contains(&skill).then_some(Self { skill, ..self })
    }

    /// Its bot.
    pub fn bot(self) -> Bot {
        self.bot
    }

    /// Returns its effort, if its bot has a use for one.
    pub fn effort(self) -> Option<u32> {
        (self.bot == Bot::Lookahead).then_some(self.effort)
    }

    pub fn skill(self) -> f64 {
        self.skill
    }

    /// About how many swaps it plays for each that it makes. That helps to cut games into even jobs.
    pub fn trials_a_move(self) -> u32 {
        const USUAL_CHOICES: u32 = 15;
        match self.bot {
            Bot::Random | Bot::Greedy => 1,
            Bot::Lookahead => USUAL_CHOICES * self.effort,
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

/// A player that is ready for one level.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    method: Method<'a>,
    skill: f64,
}

#[derive(Clone, Copy)]
enum Method<'a> {
    Random,
    Greedy,
    Lookahead { guide: &'a Guide, effort: u32 },
}

impl<'a> Policy<'a> {
    /// Asks for the level's `guide` only if the bot needs it.
    pub fn new(Player { bot, effort, skill }: Player, guide: impl FnOnce() -> &'a Guide) -> Self {
        let method = match bot {
            Bot::Random => Method::Random,
            Bot::Greedy => Method::Greedy,
            Bot::Lookahead => Method::Lookahead { guide: guide(), effort },
        };
        Self { method, skill }
    }

    /// Its swap in a game that is not over.
    #[inline(always)]
    pub fn choose<R: Surveyor>(
        self,
        referee: R,
        position: &Position<R::Board>,
        random: &mut Rng,
    ) -> SwapBit {
        // Full skill draws nothing here, so that a seed keeps its games.
        let errs = self.skill < 1.0 && !random.chance(self.skill);
        match if errs { Method::Random } else { self.method } {
            Method::Random => {
                referee.nth_swap(position.legal(), random.below(position.legal().len()))
            }
            Method::Greedy => referee.greedy_swap(position, random),
            Method::Lookahead { guide, effort } => {
                lookahead::choose(referee, position.clone(), guide, effort, random.fork())
            }
        }
    }
}
