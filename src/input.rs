//! Reading what others wrote, in bounded memory and time.

use std::fs::File;
use std::io::Read;

use camino::Utf8Path;
use serde::de::DeserializeOwned;

use crate::error::{Context, Error, Result};

/// The bytes of a file or a stream, unless there are more than `most`, which is a whole number of MiB.
pub fn read(path: &Utf8Path, most: u64, remedy: &str) -> Result<Vec<u8>> {
    let failed = || format!("cannot read {path}");
    let file = File::open(path).or_input(failed)?;
    let size = file.metadata().or_input(failed)?.len();
    if size <= most {
        let mut bytes = Vec::with_capacity(size as usize);
        if file.take(most + 1).read_to_end(&mut bytes).or_input(failed)? as u64 <= most {
            return Ok(bytes);
        }
    }
    Err(Error::input(format!("{path} is larger than {} MiB", most >> 20)).help(remedy))
}

pub fn yaml<T: DeserializeOwned>(text: &str) -> serde_yaml::Result<T> {
    refuse_depth(text).and_then(|()| serde_yaml::from_str(text))
}

/// The YAML parser refuses deep nesting only after reading it all, in quadratic time. So show it just the start.
pub fn refuse_depth(text: &str) -> serde_yaml::Result<()> {
    let mut depth = 0usize;
    let end = text.bytes().position(|byte| {
        depth = depth
            .saturating_add_signed(isize::from(b"[{".contains(&byte)) - isize::from(b"]}".contains(&byte)));
        depth > 2000
    });
    // The brackets may be in strings, and then the only fault is that the text stops short.
    match end.map(|end| serde_yaml::from_str::<serde_yaml::Value>(&text[..end])) {
        Some(Err(error)) if error.to_string().starts_with("recursion limit") => Err(error),
        _ => Ok(()),
    }
}
