//! `ousast completions`: the script with which a shell completes commands and flags.

use super::output::print_as_is;
use crate::error::{Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<Exit> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ousast", &mut script);
        print_as_is(script)?;
        Ok(Exit::Done)
    }
}
