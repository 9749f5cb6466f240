//! Runs the binary in an empty folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const GOOD: &str = "{\"id\":1,\"board\":[[1,2,3],[4,4,4]]}\n";
pub const GOOD_OUT: &str = "{\"id\":1,\"board\":[[0,0,0],[1,2,3]],\"rounds\":1,\"crushed\":3}\n";

/// The one that cargo has just built, unless `CANDYMILL` has another's full path.
pub fn binary() -> String {
    std::env::var("CANDYMILL").unwrap_or(env!("CARGO_BIN_EXE_candymill").into())
}

pub struct Sandbox(TempDir);

pub struct Said {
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

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The text of every file under a folder, hidden ones too, by its path within that.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let top = self.path(folder);
        let mut tree = BTreeMap::new();
        for entry in WalkDir::new(&top).into_iter().flatten() {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&top).unwrap().display().to_string();
                let bytes = fs::read(entry.path()).unwrap();
                tree.insert(name, String::from_utf8_lossy(&bytes).into());
            }
        }
        tree
    }

    /// The paths of all temporary files.
    pub fn temporaries(&self) -> Vec<String> {
        let entries = WalkDir::new(&self.0).sort_by_file_name().into_iter().flatten();
        let paths = entries.map(|entry| entry.path().display().to_string());
        paths.filter(|path| path.ends_with(".tmp")).collect()
    }

    /// Arguments are split at spaces.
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

    /// A shell script, in which `$0` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.current_dir(&self.0).args(["-c", script, &binary()]);
        command
    }

    #[track_caller]
    pub fn exits(&self, status: i32, arguments: &str, stdin: impl AsRef<[u8]>) -> Said {
        finish(self.command(arguments), status, stdin)
    }
}

#[track_caller]
pub fn finish(command: Command, status: i32, stdin: impl AsRef<[u8]>) -> Said {
    let description = format!("{command:?}");
    let output = assert_cmd::Command::from_std(command)
        .write_stdin(stdin.as_ref())
        .timeout(Duration::from_secs(120))
        .output()
        .unwrap();
    let said = Said {
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    };
    assert_eq!(output.status.code(), Some(status), "{description}: {}", said.err);
    assert!(!said.err.contains("panicked"), "{}", said.err);
    said
}

/// For commands that need no files.
#[track_caller]
pub fn exits(status: i32, arguments: &str, stdin: impl AsRef<[u8]>) -> Said {
    Sandbox::new().exits(status, arguments, stdin)
}

pub fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
