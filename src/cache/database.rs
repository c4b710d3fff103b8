//! The SQLite file that holds the cache's entries. Many threads and many processes use it at once.

use std::os::unix::fs::DirBuilderExt;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use super::{Entry, Kind};
use crate::digest::Digest;

/// The name changes with the layout, so that two releases can share a folder.
const FILE: &str = "entries-1.sqlite";

const PATIENCE: Duration = Duration::from_secs(60);

/// An entry's time of last use is renewed at most this often, in seconds.
const RENEWAL: i64 = 600;

/// Without `synchronous` a power cut can damage the file, which costs only rebuilds.
const SETTINGS: &str = "PRAGMA synchronous = OFF; PRAGMA journal_size_limit = 67108864";

const SCHEMA: &str = "
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, kind, used, size, checksum, value);
    CREATE TABLE IF NOT EXISTS totals (id INTEGER PRIMARY KEY, size, hits, misses);
    INSERT OR IGNORE INTO totals VALUES (0, 0, 0, 0);
    PRAGMA user_version = 1;
    COMMIT;";

/// What an entry costs besides its value, in bytes.
pub const OVERHEAD: u64 = 128;

pub struct Database {
    path: Utf8PathBuf,
    idle: Mutex<Vec<Connection>>,
}

pub struct Batch {
    pub entries: Vec<(Digest, Entry)>,
    pub used: Vec<Digest>,
    pub hits: u64,
    pub misses: u64,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.used.is_empty() && self.hits + self.misses == 0
    }
}

impl Database {
    pub fn new(dir: &Utf8Path) -> Self {
        Self { path: dir.join(FILE), idle: Mutex::default() }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Reads the values that are still missing, and gives the keys whose time of last use is due for renewal.
    pub fn fill(&self, keys: &[Digest], values: &mut [Option<Vec<u8>>]) -> io::Result<Vec<Digest>> {
        self.with(|connection| {
            let _snapshot = (keys.len() > 1).then(|| connection.unchecked_transaction()).transpose()?;
            let mut select =
                connection.prepare_cached("SELECT used, checksum, value FROM entries WHERE key = ?")?;
            let (mut due, now) = (Vec::new(), now());
            for (key, value) in keys.iter().zip(&mut *values).filter(|(_, value)| value.is_none()) {
                let row = select
                    .query_row([key.0], |row| Ok(<(i64, i64, Vec<u8>)>::try_from(row).ok()))
                    .optional()?;
                if let Some((used, _, bytes)) = row.flatten().filter(|row| row.1 == checksum(key, &row.2)) {
                    due.extend((now - used > RENEWAL).then_some(key));
                    *value = Some(bytes);
                }
            }
            Ok(due)
        })
    }

    /// Commits a batch, and gives the cache's size. That counts replaced entries too, until the next trim.
    pub fn write(&self, batch: &Batch) -> io::Result<u64> {
        // In this order, a result is evicted before the blobs that it names.
        let mut entries: Vec<_> =
            batch.entries.iter().map(|(key, entry)| (key, entry, checksum(key, &entry.bytes))).collect();
        entries.sort_unstable_by_key(|(key, entry, _)| (entry.kind != Kind::Result, *key));
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let now = now();
            let mut insert =
                transaction.prepare_cached("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)")?;
            for (key, entry, checksum) in &entries {
                insert.execute((key.0, entry.kind as u8, now, entry.size as i64, checksum, &*entry.bytes))?;
            }
            let mut renew = transaction.prepare_cached("UPDATE entries SET used = ? WHERE key = ?")?;
            batch.used.iter().try_for_each(|key| renew.execute((now, key.0)).map(drop))?;
            drop((insert, renew));
            let added: u64 = entries.iter().map(|(_, entry, _)| entry.size + OVERHEAD).sum();
            let size: i64 = transaction.query_row(
                "UPDATE totals SET size = size + ?, hits = hits + ?, misses = misses + ? RETURNING size",
                [added, batch.hits, batch.misses].map(|count| count as i64),
                |row| row.get(0),
            )?;
            transaction.commit().map(|()| size as u64)
        })
    }

    /// Runs `work` on a connection of its own. If the file is damaged, it is replaced by an empty one.
    pub fn with<T>(&self, mut work: impl FnMut(&mut Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let mut attempt = || -> io::Result<rusqlite::Result<T>> {
            let idle = self.idle.lock().unwrap().pop();
            if idle.is_none() {
                create_private(self.path.parent().expect("it is in the cache"))?;
            }
            Ok(idle.map_or_else(|| self.connect(), Ok).and_then(|mut connection| {
                let result = work(&mut connection)?;
                self.idle.lock().unwrap().push(connection);
                Ok(result)
            }))
        };
        match attempt()? {
            Err(error) if is_damage(&error) => {
                self.discard();
                attempt()?
            }
            result => result,
        }
        .map_err(io::Error::other)
    }

    pub fn discard(&self) {
        self.idle.lock().unwrap().clear();
        for suffix in ["", "-wal", "-shm"] {
            _ = fs::remove_file(format!("{}{suffix}", self.path));
        }
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let start = Instant::now();
        loop {
            let connection = Connection::open(&self.path)?;
            connection.busy_timeout(PATIENCE)?;
            let prepared = connection.execute_batch(SETTINGS).and_then(|()| {
                let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
                if version == 0 { connection.execute_batch(SCHEMA) } else { Ok(()) }
            });
            match prepared {
                // Of several that create the file at once, SQLite refuses all but one without waiting.
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && start.elapsed() < PATIENCE =>
                {
                    drop(connection);
                    std::thread::sleep(Duration::from_millis(1));
                }
                prepared => return prepared.map(|()| connection),
            }
        }
    }
}

/// Our statements are fixed, so one that no longer fits the tables shows damage too.
fn is_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, Unknown};
    matches!(
        error.sqlite_error_code(),
        None | Some(DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown)
    )
}

/// Ties a value to its key, so that neither can be damaged unseen.
pub fn checksum(key: &Digest, value: &[u8]) -> i64 {
    i64::from_le_bytes(*blake3::keyed_hash(&key.0, value).as_bytes().first_chunk().expect("a hash is longer"))
}

/// The cache holds copies of outputs, which may be private.
pub fn create_private(dir: &Utf8Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
