//! End-to-end tests of the binary, a file for each command.

mod bench;
mod bots;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod bucket;
#[cfg(target_os = "linux")]
mod changes;
mod check;
#[cfg(unix)]
mod faults;
mod fields;
#[cfg(unix)]
mod folders;
mod forms;
mod generate;
mod good_scores;
mod groups;
mod help;
#[cfg(unix)]
mod hints;
mod level_files;
mod level_pictures;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod mechanics;
mod neighbours;
mod play;
mod refusals;
mod replies;
mod reports;
#[cfg(unix)]
mod reruns;
mod run;
mod sandbox;
#[cfg(unix)]
mod shards;
mod show;
mod spark;
#[cfg(unix)]
mod spellings;
mod stats;
mod swaps;
mod unattended;
mod values;
