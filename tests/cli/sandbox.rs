//! The helpers that all end-to-end tests share: a temporary folder to run the binary in, sample
//! records, and assertions on what the binary prints.

use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

/// A valid input record, whose board takes one round.
pub const GOOD: &str = "{\"id\":1,\"board\":[[1,2,3],[4,4,4]]}\n";
/// The line that `run` writes for [`GOOD`].
pub const GOOD_OUT: &str = "{\"id\":1,\"board\":[[0,0,0],[1,2,3]],\"rounds\":1,\"crushed\":3}\n";
/// The sample levels, one on each line.
pub const LEVELS: &str = include_str!("../../data/levels.ndjson");
/// A small level of plain candies that has no goal.
pub const PLAIN_LEVEL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3}"#;

/// Returns the path of the binary under test: the full path in `CANDYMILL` if that is set, or else
/// the binary that cargo has just built.
pub fn binary() -> String {
    std::env::var("CANDYMILL").unwrap_or(env!("CARGO_BIN_EXE_candymill").into())
}

/// A temporary working folder for the binary, which is removed when this is dropped.
pub struct Sandbox(TempDir);

/// The standard output and standard error of a finished process.
pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and creates any missing folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Returns the sorted names of the files and folders at the top of the sandbox.
    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Returns the text of every file under `folder`, hidden ones too, by its path within `folder`.
    /// The sidecars that stand in for extended attributes are left out.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let top = self.path(folder);
        let mut tree = BTreeMap::new();
        for entry in WalkDir::new(&top).into_iter().flatten() {
            let name = with_slashes(entry.path().strip_prefix(&top).unwrap());
            if entry.file_type().is_file() && !name.ends_with(".origin") {
                let bytes = fs::read(entry.path()).unwrap();
                tree.insert(name, String::from_utf8_lossy(&bytes).into());
            }
        }
        tree
    }

    /// Returns the paths of all the `.tmp` files in the sandbox, at any depth.
    pub fn temporaries(&self) -> Vec<String> {
        let entries = WalkDir::new(&self.0).sort_by_file_name().into_iter().flatten();
        let paths = entries.map(|entry| with_slashes(entry.path()));
        paths.filter(|path| path.ends_with(".tmp")).collect()
    }

    /// Returns a command that runs the binary in the sandbox. `arguments` is split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .env_remove("COLUMNS")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command
    }

    /// Returns a command that runs a shell script in the sandbox. In the script, `$0` is the
    /// binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.current_dir(&self.0).args(["-c", script, &binary()]);
        command
    }

    /// Returns a command that runs a line in cmd, which redirects as a Unix shell does. In the
    /// line, `$0` is the binary.
    #[cfg(windows)]
    pub fn shell(&self, line: &str) -> Command {
        use std::os::windows::process::CommandExt;
        // Under Wine, cargo gives the binary's Unix path, which cmd would take for a switch.
        let binary = std::path::absolute(binary()).unwrap();
        let line = line.replace("$0", &format!("\"{}\"", binary.display()));
        let mut command = Command::new("cmd");
        command.current_dir(&self.0).raw_arg(format!("/s /c \"{line}\""));
        command
    }

    /// Returns a command that runs the binary with `arguments` and then `flag`, which a message has
    /// advised and quoted for the platform's shell.
    pub fn pasting(&self, arguments: &str, flag: &str) -> Command {
        if cfg!(unix) {
            return self.shell(&format!("$0 {arguments} {flag}"));
        }
        // Wine has no PowerShell, so the quotes are removed here by its rules.
        let (name, value) = flag.trim_end().split_once(' ').unwrap();
        let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
        let single_quoted = within('\'').map(|text| text.replace("''", "'"));
        let mut command = self.command(&format!("{arguments} {name}"));
        command.arg(single_quoted.unwrap_or(within('"').unwrap_or(value).into()));
        command
    }

    /// Makes `name` a symbolic link to `target`, and returns whether it did. It does not on
    /// Windows, where that takes a privilege that Wine lacks.
    #[cfg_attr(windows, expect(unused_variables))]
    pub fn link(&self, name: &str, target: &str) -> bool {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        cfg!(unix)
    }

    /// Compiles the C code in `source` into a library in the sandbox, and returns the shell
    /// assignment that preloads it into a command.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn compile_preload(&self, source: &str) -> String {
        finish(self.shell("cc -shared -fPIC -o preload.so -x c -"), 0, source);
        format!("LD_PRELOAD='{}'", self.path("preload.so").display())
    }

    /// Runs the binary in the sandbox, and asserts that it exits with `status`.
    #[track_caller]
    pub fn exits(&self, status: i32, arguments: &str, stdin: impl AsRef<[u8]>) -> Printed {
        finish(self.command(arguments), status, stdin)
    }
}

/// Runs `command` to its end, and asserts that it exits with `status` and does not panic.
#[track_caller]
pub fn finish(command: Command, status: i32, stdin: impl AsRef<[u8]>) -> Printed {
    let description = format!("{command:?}");
    let output = assert_cmd::Command::from_std(command)
        .write_stdin(stdin.as_ref())
        .timeout(Duration::from_secs(120))
        .output()
        .unwrap();
    let printed = Printed {
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    };
    assert_eq!(output.status.code(), Some(status), "{description}: {}", printed.err);
    assert!(!printed.err.contains("panicked"), "{}", printed.err);
    printed
}

/// Runs the binary in a new, empty sandbox, and asserts that it exits with `status`.
#[track_caller]
pub fn exits(status: i32, arguments: &str, stdin: impl AsRef<[u8]>) -> Printed {
    Sandbox::new().exits(status, arguments, stdin)
}

pub fn with_slashes(path: &Path) -> String {
    path.to_str().unwrap().replace(MAIN_SEPARATOR, "/")
}

/// Parses each line of `text` as JSON.
pub fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Asserts that `text` contains every one of `parts`.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// Returns the JSON object `record` with the fields of `changes` added or replaced.
pub fn with_fields(record: &str, changes: &Value) -> Value {
    let mut record: Value = serde_json::from_str(record).unwrap();
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record
}

/// Replaces each run of whitespace by one space, so that a test can ignore a table's padding.
pub fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Returns the CRC-32 of `text`, which is the form that golden sums have.
pub fn crc32(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

/// Waits until `condition` holds, and panics if it still does not after a minute.
#[cfg(unix)]
#[track_caller]
pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}
