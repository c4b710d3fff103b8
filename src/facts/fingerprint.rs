//! Digests of a file's parts, free of position. A result that read only some parts outlives an edit to the rest.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::file::{File, Key};
use super::ir::FunctionId;
use crate::digest::Digest;

/// One of a fixed number of groups into which a file's bodies, and its index of names, fall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part(pub(super) u8);

/// A set of parts.
pub type Parts = u128;

impl Part {
    pub fn of_body(function: FunctionId) -> Self {
        // The top level is read by nearly everything, so it shares its part with no other.
        Self(function.0.checked_sub(1).map_or(0, |other| other % 95 + 1) as u8)
    }

    pub fn of_name(key: Key) -> Self {
        Self(96 + (key.0 % 32) as u8)
    }

    pub fn bit(self) -> Parts {
        1 << self.0
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Of all that is in no part: signatures, classes, variables and exports.
    header: [u8; 8],
    /// Those that are not empty.
    parts: Vec<(Part, [u8; 8])>,
}

impl Fingerprint {
    pub fn of(file: &File) -> Self {
        let signatures = file.functions.iter().map(|it| {
            (
                it.name,
                it.parent,
                it.created,
                it.owner,
                &it.annotations,
                &it.params,
                it.result,
                it.is_private,
                it.is_abstract,
            )
        });
        let header = Digest::of(&(
            signatures.collect_vec(),
            &file.classes,
            &file.variables,
            &file.wildcards,
            &file.exports,
        ));
        let mut contents = vec![Vec::new(); Parts::BITS as usize];
        for (id, function) in file.functions.iter().enumerate() {
            contents[usize::from(Part::of_body(FunctionId::at(id)).0)].extend(&function.body.bytes);
        }
        for (key, function) in &file.occurrences {
            contents[usize::from(Part::of_name(*key).0)]
                .extend([key.0, function.0].map(u32::to_le_bytes).as_flattened());
        }
        let filled = (0..=u8::MAX).map(Part).zip(contents).filter(|(_, content)| !content.is_empty());
        Self {
            header: header.short(),
            parts: filled.map(|(part, content)| (part, Digest::of_bytes(&content).short())).collect(),
        }
    }

    /// Stands for the header and the given parts.
    pub fn covering(&self, parts: Parts) -> u64 {
        let lowest_cleared = |rest: &Parts| Some(rest & rest.checked_sub(1)?);
        let wanted = std::iter::successors(Some(parts), lowest_cleared).take_while(|rest| *rest != 0);
        let found = wanted.filter_map(|rest| {
            self.parts.binary_search_by_key(&rest.trailing_zeros(), |(part, _)| part.0.into()).ok()
        });
        let chosen = found.map(|index| &self.parts[index]);
        let add = |sum: u64, (part, digest): &(Part, [u8; 8])| {
            sum.wrapping_add(u64::from_le_bytes(*digest).rotate_left(part.0.into()))
        };
        chosen.fold(u64::from_le_bytes(self.header), add)
    }
}
