//! The `candymill` command. Its code is in the library, so that the Python package can run it too.

fn main() -> std::process::ExitCode {
    candymill::command_line(std::env::args_os()).into()
}
