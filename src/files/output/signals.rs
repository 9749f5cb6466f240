//! Removes temporary files when a signal ends the process.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files to remove. While this is held, a signal waits.
pub fn hold() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to watch for signals. Called once, before the first temporary file exists.
#[cfg(unix)]
pub fn watch() -> io::Result<()> {
    use signal_hook::consts::{
        SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
    };

    // Catching a signal that the parent ignores would undo `nohup`. Only Linux tells which those are.
    let ignored = ignored_signals().unwrap_or(1 << (SIGHUP - 1));
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
    let mut signals = signal_hook::iterator::Signals::new(
        fatal.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0),
    )?;
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        // Once SIGXFSZ is caught, the write that caused it fails like any other.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let temporaries = hold();
            for path in temporaries.iter() {
                std::fs::remove_file(path).ok();
            }
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    })?;
    Ok(())
}

#[cfg(unix)]
fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}

#[cfg(not(unix))]
pub fn watch() -> io::Result<()> {
    Ok(())
}
