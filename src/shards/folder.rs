//! Where a run's shards go.

use crate::shards::{Journal, Plan, Shard};

pub struct Folder {
    pub plan: Plan,
    pub journal: Journal,
    /// Whether the other shards go on after one has failed.
    pub keeps_going: bool,
}

impl Folder {
    /// The shards that no earlier run has finished.
    pub fn to_do(&self) -> impl Iterator<Item = &Shard> {
        let shards = self.plan.shards.iter().zip(&self.journal.earlier);
        shards.filter(|(_, earlier)| earlier.is_none()).map(|(shard, _)| shard)
    }
}
