//! Tests of the help that the binary offers: `--help`, shell completions, usage errors, and the
//! commands that error messages advise.

use crate::sandbox::{Sandbox, assert_says, exits, finish};

const COMMANDS: [&str; 10] =
    ["run", "swaps", "play", "generate", "tasks", "check", "show", "stats", "bench", "completions"];

#[test]
fn every_help_ends_with_examples() {
    for command in COMMANDS {
        let help = exits(0, &format!("{command} --help"), "").out;
        let (_, examples) = help.split_once("Examples:\n").expect(command);
        assert!(examples.lines().next().is_some(), "`{command} --help` has no example");
        assert!(
            examples.lines().all(|line| line.contains(&format!("candymill {command}"))),
            "{examples}"
        );
    }
}

#[test]
fn completions_list_every_command_but_the_hidden_ones() {
    for shell in ["bash", "zsh", "fish"] {
        let script = exits(0, &format!("completions {shell}"), "").out;
        assert_says(&script, &COMMANDS);
        assert!(!script.contains("spark"), "{shell}");
    }
}

#[test]
fn control_characters_in_a_usage_error_are_escaped() {
    for arguments in ["run --x{}", "x{}", "run -j {}", "play --bot {}", "run --exclude ***{}"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&arguments.replace("{}", "\x1b]0;title\x07\n\u{202e}"));
        // Without colours, escape sequences would be stripped whatever their source.
        command.env("CLICOLOR_FORCE", "1");
        assert_says(&finish(command, 2, "").err, &[r"\u{1b}]0;title\u{7}\n\u{202e}"]);
    }
}

/// Tests that a command in an error message can be pasted into a shell, whatever the data holds.
#[cfg(unix)]
mod advice {
    use serde_json::json;

    use crate::sandbox::{Sandbox, assert_says, exits, finish};

    /// Keys and file names that a shell would misread unless they are quoted.
    const AWKWARD: [&str; 6] = [
        "it's $(touch pwned)",
        "`touch pwned` \"x\" \\(1)",
        "-a b;*",
        "é 😀 !x",
        "~",
        "a rather long key, of the kind that exported spreadsheets have",
    ];

    /// Returns the words that a shell splits `text` into, and asserts that it created no file.
    fn words(text: &str) -> Vec<String> {
        let sandbox = Sandbox::new();
        let printed = finish(sandbox.shell(&format!("printf '%s\\n' {text}")), 0, "").out;
        assert!(sandbox.files().is_empty(), "{text}");
        printed.lines().map(String::from).collect()
    }

    /// Returns the part of `message` after the last `opening`.
    fn after<'a>(message: &'a str, opening: &str) -> &'a str {
        message.rsplit_once(opening).unwrap_or_else(|| panic!("{message}")).1.trim_end()
    }

    #[test]
    fn the_advised_field_finds_the_board() {
        for key in AWKWARD {
            let record = json!({key: [0], "z": {key: {"board": [[1]]}}}).to_string();
            let top_level = json!({key: {"board": [[1]]}}).to_string();
            for record in [record, top_level] {
                let printed = exits(1, "run", &record);
                let flag = after(&printed.err, ": use ");
                let sandbox = Sandbox::new();
                finish(sandbox.shell(&format!("$0 run {flag}")), 0, &record);
                assert!(sandbox.files().is_empty(), "{flag}");
            }
        }
    }

    #[test]
    fn the_advised_filter_names_the_whole_key() {
        for key in AWKWARD.into_iter().chain(["line\nbreak\u{1b}"]) {
            let printed = exits(1, "run", json!({key: [{"board": [[1]]}]}).to_string());
            let filter = after(&printed.err, "`jq -c ").strip_suffix('`').unwrap();
            assert_eq!(words(filter), [format!(".{}[]", json!(key))]);
        }
    }

    #[test]
    fn a_key_that_cannot_be_shown_whole_gets_no_command() {
        for key in ["\u{202e}".into(), "k".repeat(5000)] {
            let nested = exits(1, "run", json!({&key: {"board": [[1]]}}).to_string());
            assert!(nested.err.ends_with("set --field to its path\n"), "{}", nested.err);
            let wrapped = exits(1, "run", json!({&key: [{"board": [[1]]}]}).to_string());
            assert!(wrapped.err.ends_with("which jq can unwrap\n"), "{}", wrapped.err);
        }
        let dotted = exits(1, "run", r#"{"a.b":{"board":[[1]]}}"#);
        assert_says(&dotted.err, &["name the board's key with --field"]);
    }

    #[test]
    fn a_conversion_names_the_whole_file() {
        for name in AWKWARD {
            let sandbox = Sandbox::new();
            let error_for = |bytes: &[u8]| {
                let mut run = sandbox.write(name, bytes).command("run --");
                run.arg(name);
                finish(run, 2, "").err
            };
            let script = error_for(b"\x93NUMPY\x01").replace(" > boards.ndjson", "");
            assert_eq!(words(after(&script, "python -c "))[1..], [name]);
        }
    }
}
