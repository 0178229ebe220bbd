//! One module a command.

mod manual;

use crate::Outcome;

// Each command's help comes from its own module.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}
