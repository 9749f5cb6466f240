//! The manual's `console` examples print what they show.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::sandbox::{Sandbox, binary};

/// Each `$` line of a page's `console` blocks, with the lines under it.
fn examples(page: &str) -> Vec<(String, String)> {
    let mut examples = Vec::new();
    for block in page.split("```console\n").skip(1) {
        let block = format!("\n{}", block.split("```").next().unwrap());
        for example in block.split("\n$ ").skip(1) {
            let example = example.replace("\\\n", "");
            let (command, shown) = example.split_once('\n').unwrap_or((&example, ""));
            examples.push((command.into(), shown.trim_end().into()));
        }
    }
    examples
}

/// A line without its timing, which differs from run to run.
fn steady_part(line: &str) -> &str {
    match line.split_once(" in ") {
        Some((start, timing)) if timing.contains("/s)") => start,
        _ => line.trim_end(),
    }
}

#[test]
fn console_examples_print_what_they_show() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let binary = binary();
    let binaries = Path::new(&binary).parent().unwrap().display();
    let search_path = format!("{binaries}:{}", std::env::var("PATH").unwrap());
    let mut checked = 0;
    for page in pages.filter(|page| page.is_file()).chain([root.join("README.md")]) {
        // A page's examples run in order, in one folder that has the sample data.
        let sandbox = Sandbox::new();
        symlink(root.join("data"), sandbox.path("data")).unwrap();
        for (command, shown) in examples(&fs::read_to_string(&page).unwrap()) {
            let mut shell = sandbox.shell(&format!("exec 2>&1; {command}"));
            shell.env("PATH", &search_path).env_remove("COLUMNS").env("NO_COLOR", "1");
            let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
            let lines: Vec<_> = printed.trim_end().lines().map(steady_part).collect();
            assert_eq!(
                lines,
                Vec::from_iter(shown.lines().map(steady_part)),
                "{}: {command}",
                page.display()
            );
            checked += 1;
        }
    }
    assert!(checked >= 7, "only {checked} examples were found");
}

#[test]
fn the_pictures_of_mechanics_are_what_their_commands_draw() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/mechanics.md")).unwrap();
    let sandbox = Sandbox::new();
    symlink(root.join("data"), sandbox.path("data")).unwrap();
    let lines = page.lines().filter(|line| line.starts_with("candymill show"));
    let commands = Vec::from_iter(lines.map(|line| &line["candymill ".len()..]));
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
