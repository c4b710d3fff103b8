//! Measuring, verifying and trimming the cache.

use std::fs::{self, File};
use std::io;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::{Connection, OptionalExtension};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::database::{OVERHEAD, checksum};
use super::{Cache, Kind};
use crate::digest::Digest;

/// Where actions keep disposable files. Each entry of these folders goes whole, under the lock beside or in it.
const ANNEXES: &[&str] = &["sources", "scans"];

/// A file that no entry names may belong to a build that has not flushed yet.
const GRACE: Duration = Duration::from_secs(3600);

#[derive(Default, Serialize)]
pub struct Stats {
    pub results: u64,
    pub units: u64,
    pub blobs: u64,
    /// Of the whole folder.
    pub bytes: u64,
    pub limit: u64,
    pub hits: u64,
    pub misses: u64,
}

/// What was looked at, and what was removed.
#[derive(Default)]
pub struct Swept {
    pub checked: u64,
    pub removed: u64,
}

impl Cache {
    pub fn stats(&self) -> io::Result<Stats> {
        let mut stats = Stats { limit: self.limit, bytes: usage(&self.dir).0, ..Stats::default() };
        if self.database.exists() {
            self.database.with(|connection| {
                let number =
                    |query: &str| connection.query_row(query, [], |row| row.get(0)).map(i64::unsigned_abs);
                let count =
                    |kind: Kind| number(&format!("SELECT count(*) FROM entries WHERE kind = {}", kind as u8));
                (stats.results, stats.units) = (count(Kind::Result)?, count(Kind::Unit)?);
                stats.blobs = count(Kind::Blob)? + count(Kind::File)?;
                (stats.hits, stats.misses) =
                    (number("SELECT hits FROM totals")?, number("SELECT misses FROM totals")?);
                Ok(())
            })?;
        }
        Ok(stats)
    }

    /// Rehashes every entry, and removes the damaged ones.
    pub fn verify(&self) -> io::Result<Swept> {
        if !self.database.exists() {
            return Ok(Swept::default());
        }
        let mut attempts = 0;
        let mut swept = self.database.with(|connection| {
            attempts += 1;
            if connection.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0))? != "ok"
            {
                return Err(rusqlite::Error::InvalidQuery);
            }
            let mut select = connection.prepare("SELECT rowid, key, kind, checksum, value FROM entries")?;
            let rows = select.query_map([], |row| {
                let whole = <(i64, [u8; 32], u8, i64, Vec<u8>)>::try_from(row).is_ok_and(
                    |(_, key, kind, sum, value)| {
                        let key = Digest(key);
                        sum == checksum(&key, &value)
                            && (kind != Kind::File as u8 || digest_of(&self.file(key)).ok() == Some(key))
                    },
                );
                Ok((row.get::<_, i64>(0)?, whole))
            })?;
            let rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
            let damaged: Vec<_> = rows.iter().filter(|row| !row.1).map(|row| row.0).collect();
            damaged.iter().try_for_each(|&row| self.remove(connection, row))?;
            Ok(Swept { checked: rows.len() as u64, removed: damaged.len() as u64 })
        })?;
        // A second attempt means that the file itself was damaged, and was replaced.
        swept.removed += attempts - 1;
        Ok(swept)
    }

    /// Removes what was used least recently, until the folder holds at most `size` bytes. Gives the bytes freed.
    pub fn trim(&self, size: u64) -> io::Result<u64> {
        let before = usage(&self.dir).0;
        match self.shed(size) {
            // SQLite needs room even to delete.
            Err(error) if error.kind() == io::ErrorKind::StorageFull => {
                if usage(&self.dir).0 > size {
                    self.database.discard();
                    children(&self.dir.join("blobs")).iter().try_for_each(fs::remove_dir_all)?;
                    self.shed(size)?;
                }
            }
            result => result?,
        }
        Ok(before.saturating_sub(usage(&self.dir).0))
    }

    fn shed(&self, size: u64) -> io::Result<()> {
        if self.database.exists() {
            self.remove_strays()?;
        }
        let mut annexes: Vec<_> = ANNEXES
            .iter()
            .flat_map(|annex| children(&self.dir.join(annex)))
            .map(|path| (usage(&path), path))
            .collect();
        annexes.retain(|(_, path)| path.extension() != Some("lock"));
        annexes.sort_by_key(|((_, newest), _)| *newest);
        let mut annexed: u64 = annexes.iter().map(|((bytes, _), _)| bytes).sum();
        // Entries are worth more than what can be fetched again, but may not crowd it out altogether.
        let room = size.saturating_sub(self.settled_size()?.saturating_sub(annexed)).max(size / 2);
        for ((bytes, _), path) in annexes {
            if annexed > room && remove_unless_locked(&path)? {
                annexed -= bytes;
            }
        }
        let mut budget = size.saturating_sub(annexed);
        while self.database.exists() && self.settled_size()? > size {
            if self.evict(budget)? == 0 {
                self.database.discard();
            }
            budget = budget / 10 * 9;
        }
        Ok(())
    }

    /// Of the whole folder. The database's files cannot shrink while another process reads them.
    fn settled_size(&self) -> io::Result<u64> {
        let files: u64 = self.database.files().iter().map(|file| usage(file).0).sum();
        let rest = usage(&self.dir).0.saturating_sub(files);
        Ok(rest + if self.database.exists() { self.database.settled_size()? } else { 0 })
    }

    /// Keeps the most recently used entries that fit in `size`, and gives their size.
    pub(super) fn evict(&self, size: u64) -> io::Result<u64> {
        let kept = self.database.with(|connection| {
            let transaction = self.database.begin(connection)?;
            let mut select =
                transaction.prepare("SELECT rowid, size FROM entries ORDER BY used DESC, rowid DESC")?;
            let rows = select
                .query_map([], |row| <(i64, i64)>::try_from(row))?
                .collect::<rusqlite::Result<Vec<_>>>()?;
            drop(select);
            let mut kept = 0;
            for (row, bytes) in rows {
                match kept + bytes.unsigned_abs() + OVERHEAD {
                    total if total <= size => kept = total,
                    _ => self.remove(&transaction, row)?,
                }
            }
            transaction.execute("UPDATE totals SET size = ?", [kept as i64])?;
            transaction.commit().map(|()| kept)
        })?;
        self.database.shrink().map(|()| kept)
    }

    /// Another process may have removed the row already.
    fn remove(&self, connection: &Connection, row: i64) -> rusqlite::Result<()> {
        let mut delete =
            connection.prepare_cached("DELETE FROM entries WHERE rowid = ? RETURNING key, kind")?;
        if let Some(Ok((key, kind))) =
            delete.query_row([row], |row| Ok(<([u8; 32], u8)>::try_from(row))).optional()?
            && kind == Kind::File as u8
        {
            _ = fs::remove_file(self.file(Digest(key)));
        }
        Ok(())
    }

    /// Removes the files that killed builds and replaced databases left behind.
    fn remove_strays(&self) -> io::Result<()> {
        let named: FxHashSet<_> = self.database.with(|connection| {
            let mut select = connection.prepare("SELECT key FROM entries WHERE kind = ?")?;
            select.query_map([Kind::File as u8], |row| Ok(self.file(Digest(row.get(0)?))))?.collect()
        })?;
        let files = children(&self.dir.join("blobs")).into_iter().flat_map(|folder| children(&folder));
        let is_stray = |path: &Utf8PathBuf| {
            !named.contains(path) && usage(path).1.elapsed().is_ok_and(|age| age > GRACE)
        };
        files.filter(is_stray).try_for_each(fs::remove_file)
    }
}

fn children(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path()).collect()
}

/// The bytes in a file or below a folder, and when the newest of them were written.
fn usage(path: &Utf8Path) -> (u64, SystemTime) {
    match path.symlink_metadata() {
        Ok(found) if !found.is_dir() => (found.len(), found.modified().unwrap_or(SystemTime::UNIX_EPOCH)),
        _ => children(path)
            .iter()
            .map(|child| usage(child))
            .fold((0, SystemTime::UNIX_EPOCH), |a, b| (a.0 + b.0, a.1.max(b.1))),
    }
}

fn remove_unless_locked(path: &Utf8Path) -> io::Result<bool> {
    let locks = [path.with_extension("lock"), path.join(".ousast/lock")].map(File::open);
    if locks.iter().flatten().any(|lock| lock.try_lock().is_err()) {
        return Ok(false);
    }
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.map(|()| true)
}

fn digest_of(path: &Utf8Path) -> io::Result<Digest> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().into())
}

/// Reads a size such as `500M` or `2 GiB`. Each unit is 1024 of the one before.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit.trim_end_matches(['b', 'i']));
    let size = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).zip(power);
    size.map(|(number, power)| (number * 1024f64.powi(power as i32)) as u64)
        .ok_or_else(|| format!("`{text}` is not a size such as 500M or 2G"))
}
