//! `candymill completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::error::Result;

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(candymill completions bash)
  candymill completions zsh > ~/.zfunc/_candymill
  candymill completions fish > ~/.config/fish/completions/candymill.fish")]
pub struct Completions {
    /// The shell to complete for
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<()> {
        // Through memory, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "candymill", &mut script);
        super::console::print(&String::from_utf8_lossy(&script))
    }
}
