//! How a command fails: what it says last, and its exit status.

use indicatif::HumanCount;

use super::console::say_error;
use candymill_base::error::Error;
use candymill_base::text::counted;

pub const DONE: u8 = 0;
const BAD_RECORD: u8 = 1;
pub const CANNOT_DO: u8 = 2;

pub enum Stop {
    Error(Error),
    /// The run kept going, and has reported each failure.
    Shards {
        failed: u64,
        all: u64,
        first: Error,
    },
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Stop {
    /// Tells the user, and gives the exit status.
    pub fn report(self) -> u8 {
        let cause = match self {
            Self::Error(error) if error.is_closed_pipe() => return DONE,
            Self::Error(error) => {
                say_error(&error);
                error
            }
            Self::Shards { failed, all, first } => {
                say_error(format!("{} of {} failed", HumanCount(failed), counted(all, "shard")));
                first
            }
        };
        match cause {
            Error::BadRecord(bad) if bad.is_refusal => CANNOT_DO,
            Error::BadRecord(_) | Error::AllRecordsBad(_) => BAD_RECORD,
            _ => CANNOT_DO,
        }
    }
}
