//! Runs the manual's examples, and checks that they do what the pages show.
//!
//! An example is a line that starts with `$ ` in a `console` block. The lines under it are what it
//! prints, on standard output and standard error together. It must exit with status 0, unless the
//! command ends in a comment such as `# exits 2`. A failure anywhere in a pipeline or a list of
//! commands counts as the example's status.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{Sandbox, binary};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A shell command from the manual, with the output that the page shows for it.
struct Example {
    command: String,
    output: String,
}

impl Example {
    /// Returns the exit status that the command's closing comment names, or 0 if it has none.
    fn status(&self) -> i32 {
        self.command.rsplit_once("# exits ").map_or(0, |(_, status)| status.parse().unwrap())
    }

    /// Runs the command in `sandbox`, and panics unless its output and status are as shown.
    fn check(&self, sandbox: &Sandbox, page: &Path) {
        let binary = binary();
        let binary_folder = Path::new(&binary).parent().unwrap().display();
        let result = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", &format!("exec 2>&1; {}", self.command)])
            .current_dir(sandbox.path("."))
            .env("PATH", format!("{binary_folder}:{}", std::env::var("PATH").unwrap()))
            .env("NO_COLOR", "1")
            .env_remove("COLUMNS")
            .output()
            .unwrap();
        let printed = String::from_utf8(result.stdout).unwrap();
        assert_eq!(
            (result.status.code(), without_timings(&printed)),
            (Some(self.status()), without_timings(&self.output)),
            "{}: {}",
            page.display(),
            self.command
        );
    }
}

/// Returns the path of every page of the manual.
fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("README.md"), root.join("data/README.md")])
        .collect()
}

/// Returns the examples in a page's `console` blocks, in order.
fn examples(page: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for block in page.split("```console\n").skip(1) {
        let block = format!("\n{}", block.split("```").next().unwrap());
        for example in block.split("\n$ ").skip(1) {
            let example = example.replace("\\\n", "");
            let (command, output) = example.split_once('\n').unwrap_or((&example, ""));
            examples.push(Example { command: command.into(), output: output.into() });
        }
    }
    examples
}

/// Returns the lines of `output`, each cut off before any timing, which differs from run to run.
fn without_timings(output: &str) -> Vec<&str> {
    let lines = output.trim_end().lines().map(|line| match line.split_once(" in ") {
        Some((start, timing)) if timing.contains("/s)") => start,
        _ => line.trim_end(),
    });
    lines.collect()
}

/// Returns an empty folder with a link to the repository's sample data.
fn sandbox_with_data() -> Sandbox {
    let sandbox = Sandbox::new();
    symlink(Path::new(ROOT).join("data"), sandbox.path("data")).unwrap();
    sandbox
}

#[test]
fn console_examples_print_and_exit_as_shown() {
    let mut total = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        // A page's examples share a folder, so that one can use the files of an earlier one.
        let sandbox = sandbox_with_data();
        let mut checked = 0;
        for example in examples(&text) {
            example.check(&sandbox, &page);
            checked += 1;
        }
        // This count ignores the fences, so it also sees the prompts of a block that is mislabelled.
        let prompts = text.lines().filter(|line| line.trim_start().starts_with("$ ")).count();
        assert_eq!(checked, prompts, "{}: not every `$ ` line was run", page.display());
        total += checked;
    }
    assert!(total > 0, "the manual has no examples");
}

#[test]
fn the_pictures_of_mechanics_are_what_their_commands_draw() {
    let root = Path::new(ROOT);
    let page = fs::read_to_string(root.join("docs/mechanics.md")).unwrap();
    let sandbox = sandbox_with_data();
    let lines = page.lines().filter(|line| line.starts_with("candymill show"));
    let commands = Vec::from_iter(lines.map(|line| &line["candymill ".len()..]));
    assert!(!commands.is_empty());
    assert_eq!(commands.len(), page.matches(".svg)").count());
    for command in commands {
        let (command, picture) = command.split_once(" --svg ").unwrap();
        sandbox.exits(0, &format!("{command} --svg drawn.svg"), "");
        assert!(
            sandbox.read("drawn.svg") == fs::read_to_string(root.join(picture)).unwrap(),
            "{picture}"
        );
    }
}
