//! `ousast work`, which an executor's workers run.

use camino::Utf8Path;

use super::flags::EngineFlags;
use crate::actions::travel;
use crate::code::Code;
use crate::engine::{self, Request};
use crate::error::{Error, Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The identity of the binary that sent the work
    code: String,
    /// Only check that this binary is the same
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        if self.code != Code::ALL.0 {
            return Err(Error::input("OUSAST_EXECUTOR_BINARY was built from other sources than this ousast"));
        } else if self.check {
            return Ok(Exit::Done);
        }
        let (source, nodes) = travel::unpack()?;
        let flags = EngineFlags::caching_in(Utf8Path::new("cache"));
        flags.silently(&source, |request| {
            engine::work(&Request { targets: Some(&nodes), ..request }).map(|()| Exit::Done)
        })
    }
}
