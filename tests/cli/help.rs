use crate::sandbox::{assert_says, exits};

const COMMANDS: [&str; 9] =
    ["run", "swaps", "play", "generate", "check", "show", "stats", "bench", "completions"];

#[test]
fn every_help_ends_with_examples() {
    for command in COMMANDS {
        let help = exits(0, &format!("{command} --help"), "").out;
        let (_, examples) = help.split_once("Examples:\n").expect(command);
        assert!(
            examples.lines().all(|line| line.contains(&format!("candymill {command}"))),
            "{examples}"
        );
    }
}

#[test]
fn completions_know_every_command_and_nothing_private() {
    for shell in ["bash", "zsh", "fish"] {
        let script = exits(0, &format!("completions {shell}"), "").out;
        assert_says(&script, &COMMANDS);
        assert!(!script.contains("spark"), "{shell}");
    }
}
