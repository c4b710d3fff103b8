//! Flat tables, which load with one read where a tree of objects would cost an allocation for each.

use std::hash::BuildHasher;
use std::ops::{Index, Range};
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A run of consecutive rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Appends rows to a table, and says where they are.
    pub fn append<T>(table: &mut Vec<T>, rows: impl IntoIterator<Item = T>) -> Self {
        let start = table.len() as u32;
        table.extend(rows);
        Self { start, end: table.len() as u32 }
    }

    pub fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }

    pub fn ids(self) -> Range<u32> {
        self.start..self.end
    }
}

/// Numbered strings. The index from string to number is made only if someone searches.
#[derive(Default)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
    index: OnceLock<HashTable<u32>>,
}

impl Strings {
    pub fn count(&self) -> u32 {
        self.ends.len() as u32
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn columns(&mut self) -> [&mut dyn Column; 2] {
        [&mut self.text, &mut self.ends]
    }

    /// Adds a string without looking for an equal one.
    pub fn push(&mut self, string: &str) -> u32 {
        let id = self.count();
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
        if let Some(mut index) = self.index.take() {
            self.enter(&mut index, id);
            self.index = index.into();
        }
        id
    }

    pub fn intern(&mut self, string: &str) -> u32 {
        self.find(string).unwrap_or_else(|| self.push(string))
    }

    pub fn find(&self, string: &str) -> Option<u32> {
        let index = self.index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.ends.len());
            (0..self.count()).for_each(|id| self.enter(&mut index, id));
            index
        });
        index.find(FxBuildHasher.hash_one(string), |&id| &self[id] == string).copied()
    }

    fn enter(&self, index: &mut HashTable<u32>, id: u32) {
        let hash = |&id: &u32| FxBuildHasher.hash_one(&self[id]);
        index.insert_unique(hash(&id), id, hash);
    }
}

impl Index<u32> for Strings {
    type Output = str;

    fn index(&self, id: u32) -> &str {
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.text[start as usize..self.ends[id as usize] as usize]
    }
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.ends == other.ends
    }
}

/// A table that is stored as its bytes.
pub trait Column: Send {
    fn bytes(&self) -> &[u8];

    /// Replaces it with `length` bytes, which `read` provides.
    fn load(&mut self, length: usize, read: &dyn Fn(&mut [u8]) -> Option<()>) -> Option<()>;
}

impl<T: Pod + Send> Column for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn load(&mut self, length: usize, read: &dyn Fn(&mut [u8]) -> Option<()>) -> Option<()> {
        // With room for the rows that a build adds, so that the first of them does not copy all the others.
        let rows = length / size_of::<T>();
        *self = bytemuck::zeroed_vec(rows + rows / 8);
        self.truncate(rows);
        read(bytemuck::cast_slice_mut(self))
    }
}

impl Column for String {
    fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }

    fn load(&mut self, length: usize, read: &dyn Fn(&mut [u8]) -> Option<()>) -> Option<()> {
        let mut bytes = Vec::<u8>::new();
        bytes.load(length, read)?;
        Self::from_utf8(bytes).ok().map(|text| *self = text)
    }
}
