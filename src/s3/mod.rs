//! A place in an S3 bucket and its client, as the memory store and the shared cache both use them.

#[cfg(feature = "s3")]
mod client;
#[cfg(feature = "s3")]
mod objects;

use std::fmt;

#[cfg(feature = "s3")]
pub use self::{
    client::Bucket,
    objects::{ANSWER_WITHIN, Attempt, Put},
};

/// In bytes. S3 takes 1,024 in a key, and 255 in the name of a lifecycle rule, which holds the prefix too.
const LONGEST_PREFIX: usize = 240;

#[derive(Clone)]
pub struct Place {
    pub name: String,
    /// Empty, or ends in a slash.
    pub prefix: String,
}

impl Place {
    /// Reads what follows `s3://`. A refusal finishes a sentence about the URL, and never repeats it.
    pub fn parse(path: &str) -> Result<Self, &'static str> {
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let prefix = prefix.split('/').filter(|part| !part.is_empty()).map(|part| format!("{part}/"));
        let prefix: String = prefix.collect();
        match name {
            "" => Err("names no bucket"),
            _ if name.contains([':', '@']) => {
                Err("holds credentials or a port, which belong in AWS_* and S3_ENDPOINT")
            }
            _ if prefix.len() > LONGEST_PREFIX => Err("has a prefix of more than 240 bytes"),
            _ => Ok(Self { name: name.into(), prefix }),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}/{}", self.name, self.prefix)
    }
}
