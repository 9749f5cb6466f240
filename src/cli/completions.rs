//! `candymill completions`: prints a shell's completion script, which is generated from the
//! arguments' definitions.

use candymill_base::error::Result;
use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(candymill completions bash)
  candymill completions zsh > ~/.zfunc/_candymill
  candymill completions fish > ~/.config/fish/completions/candymill.fish")]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

impl CompletionsArgs {
    pub fn execute(self) -> Result<()> {
        let mut cli = super::Cli::command().mut_subcommands(without_hidden_flags);
        // The script goes to a buffer first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "candymill", &mut script);
        super::console::print(&String::from_utf8_lossy(&script))
    }
}

/// Returns a copy of a command without its hidden flags, which the generator would otherwise offer.
fn without_hidden_flags(command: Command) -> Command {
    let shown = command.get_arguments().filter(|flag| !flag.is_hide_set());
    Command::new(command.get_name().to_owned())
        .about(command.get_about().cloned().unwrap_or_default())
        .args(shown)
}
