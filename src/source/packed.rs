//! A tree as a worker is sent it: its listing, and a file for each content that the analysis may read.

use std::fs;

use serde::{Deserialize, Serialize};

use super::{BlobId, Entry, ReadError};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed {
    pub commit: Option<String>,
    pub id: Option<BlobId>,
    pub entries: Vec<Entry>,
    /// Contents that stayed behind for their size. Any other that is absent could not be read.
    pub oversized: Vec<BlobId>,
}

impl Packed {
    /// Where a content is, in the worker's folder.
    pub fn path(id: BlobId) -> String {
        let name = format!("{id:?}");
        format!("sources/{}/{name}", &name[..1])
    }

    pub(super) fn read(&self, id: BlobId, limit: u64) -> Result<Vec<u8>, ReadError> {
        if self.oversized.contains(&id) {
            return Err(ReadError::TooLarge);
        }
        match fs::read(Self::path(id))? {
            bytes if BlobId::of(&bytes)? != id => Err(ReadError::Changed),
            bytes if bytes.len() as u64 > limit => Err(ReadError::TooLarge),
            bytes => Ok(bytes),
        }
    }
}
