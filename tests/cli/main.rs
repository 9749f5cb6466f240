//! End-to-end tests, which run the binary in a temporary folder. Each module covers one subject,
//! and `sandbox` holds the helpers that they share.
//!
//! Set `CANDYMILL` to the full path of another build to test that one. The golden sums in
//! `generate` and `play`, and the fingerprints in `run`, must never change.

mod bench;
mod check;
mod concurrent_runs;
mod faults;
mod generate;
mod help;
mod input_folders;
mod input_formats;
mod levels;
#[cfg(unix)]
mod manual;
mod parquet;
mod path_aliases;
mod pictures;
mod play;
mod reruns;
mod run;
mod sandbox;
mod score_guards;
mod shards;
mod spark;
mod stats;
mod tasks;
#[cfg(unix)]
mod unix_faults;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod unreliable_storage;
