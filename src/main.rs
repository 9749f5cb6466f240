//! The `candymill` command.

fn main() -> std::process::ExitCode {
    candymill::command_line()
}
