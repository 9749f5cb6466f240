//! Removes temporary files when a signal ends the process.
//!
//! The paths of all temporary files are in one set behind a mutex. When a fatal signal arrives, a
//! thread locks the set, removes the files, and ends the process. So code that must not be
//! interrupted, such as a series of renames, only has to [`hold`] that lock.
//!
//! On Windows, the signals are Ctrl-C and Ctrl-Break.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// The locked set of the temporary files that a signal would remove.
pub type Temporaries = MutexGuard<'static, BTreeSet<PathBuf>>;

static TEMPORARIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The number of the fatal signal that has arrived, or 0. On Unix, the handler itself sets it.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Locks and returns the set of temporary files. While it is locked, a signal cannot end the
/// process.
///
/// If a signal has already arrived, this removes the files and ends the process instead. A run can
/// get here before the watching thread does: Ctrl-C also kills the program that feeds the run's
/// pipe, so the run sees a normal end of input and tries to commit its outputs.
pub fn hold() -> Temporaries {
    let temporaries = TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner);
    let signal = RECEIVED.load(Ordering::SeqCst) as i32;
    if signal != 0 {
        remove_all(&temporaries);
        die_of(signal);
    }
    temporaries
}

/// Removes temporary files that may still be open, and then the temporary folders that held them.
fn remove_all(temporaries: &BTreeSet<PathBuf>) {
    for path in temporaries.iter().rev() {
        // Windows may keep a removed file's name until the file is closed, and so keep its folder.
        // Such a file is first moved out of the folder.
        let folder = path.parent().filter(|folder| cfg!(windows) && temporaries.contains(*folder));
        let beside = folder.zip(path.file_name()).map(|(folder, name)| folder.with_file_name(name));
        remove(&beside.filter(|beside| fs::rename(path, beside).is_ok()).unwrap_or(path.clone()));
    }
}

/// Removes a temporary file, or a temporary folder with all that it holds.
pub fn remove(temporary: &Path) {
    fs::remove_file(temporary).or_else(|_| fs::remove_dir_all(temporary)).ok();
}

/// Starts the thread that watches for signals, unless that has been done. Fails if the handlers or
/// the thread cannot be set up.
pub fn watch() -> io::Result<()> {
    static WATCHING: Mutex<bool> = Mutex::new(false);
    let mut watching = WATCHING.lock().unwrap_or_else(PoisonError::into_inner);
    if !*watching {
        start_watching()?;
        *watching = true;
    }
    Ok(())
}

#[cfg(unix)]
fn start_watching() -> io::Result<()> {
    use signal_hook::flag;
    use signal_hook::iterator::Signals;

    // Once SIGXFSZ (file too large) is caught, the write that caused it fails like any other.
    flag::register(libc::SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([0; 0])?;
    for signal in fatal_signals() {
        // Debuggers keep some signals for themselves.
        if flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize).is_ok() {
            signals.add_signal(signal)?;
        }
    }
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        // `hold` sees the signal, removes the files and ends the process.
        signals.forever().for_each(|_| drop(hold()));
    })?;
    Ok(())
}

/// Returns the signals that can be caught and would end the process, apart from those of a crash.
#[cfg(unix)]
fn fatal_signals() -> Vec<i32> {
    use libc::{
        SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
    };
    let mut signals = vec![
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGXCPU,
    ];
    #[cfg(target_os = "linux")]
    signals
        .extend([libc::SIGIO, libc::SIGPWR].into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()));
    // Catching a signal that the parent ignores would undo `nohup`. Only Linux lists the ignored
    // signals, so elsewhere SIGHUP is assumed to be ignored.
    let ignored = ignored_signals().unwrap_or(1 << (SIGHUP - 1));
    signals.retain(|signal| (ignored & (1 << (signal - 1))) == 0);
    signals
}

/// Returns a mask with bit `n - 1` set for each ignored signal `n`, or `None` if there is no
/// `/proc` to tell.
#[cfg(unix)]
fn ignored_signals() -> Option<u128> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}

/// Ends the process as the signal's default action would.
#[cfg(unix)]
fn die_of(signal: i32) -> ! {
    // Process 1, as in a container, cannot be ended by a signal's default action.
    if std::process::id() != 1 {
        signal_hook::low_level::emulate_default_handler(signal).ok();
    }
    std::process::exit(128 + signal)
}

#[cfg(windows)]
fn start_watching() -> io::Result<()> {
    const SIGINT: usize = 2;
    let on_interrupt = || {
        RECEIVED.store(SIGINT, Ordering::SeqCst);
        drop(hold());
    };
    ctrlc::set_handler(on_interrupt).map_err(io::Error::other)
}

/// Ends the process as Ctrl-C does by default.
#[cfg(windows)]
fn die_of(_: i32) -> ! {
    std::process::exit(windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT)
}
