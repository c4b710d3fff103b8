//! The SQLite file that holds the cache's entries. Many threads and many processes use it at once.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, ffi};
use rustix::fs::Access;

use super::{Entry, Kind};
use crate::digest::Digest;

/// The name changes with the layout, so that two releases can share a folder.
const FILE: &str = "entries-1.sqlite";

/// How long to wait for another process's lock.
const PATIENCE: Duration = Duration::from_secs(10);

/// How many free pages one transaction gives back. Each page that it moves passes through the log.
const VACUUM_STEP: u32 = 4096;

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
    /// Each with the inode of the file that it has open.
    idle: Mutex<Vec<(Connection, Option<u64>)>>,
    /// The last wait for the write lock was in vain, as when its holder is suspended.
    is_locked_out: AtomicBool,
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
        Self { path: dir.join(FILE), idle: Mutex::default(), is_locked_out: AtomicBool::default() }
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
        // In WAL mode SQLite writes on to a file that has been deleted.
        let inode = self.inode();
        self.idle.lock().unwrap().retain(|(_, open)| *open == inode);
        self.with(|connection| {
            let transaction = self.begin(connection)?;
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

    /// Takes the write lock at once, since SQLite will not wait to upgrade a reader.
    pub fn begin<'c>(&self, connection: &'c Connection) -> rusqlite::Result<Transaction<'c>> {
        let patience = if self.is_locked_out.load(Relaxed) { Duration::ZERO } else { PATIENCE };
        let transaction = waiting(patience, connection, || {
            Transaction::new_unchecked(connection, TransactionBehavior::Immediate)
        });
        self.is_locked_out.store(transaction.is_err(), Relaxed);
        transaction
    }

    /// Gives the free pages back to the file system.
    pub fn shrink(&self) -> io::Result<()> {
        self.with(|connection| {
            let mut vacuum = connection.prepare(&format!("PRAGMA incremental_vacuum({VACUUM_STEP})"))?;
            while vacuum.query_map([], |_| Ok(()))?.try_fold(0, |pages, page| page.map(|()| pages + 1))? > 0 {
            }
            // This shuts out every writer while it waits for readers, so a slow reader leaves it to the next time.
            let checkpoint = || connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            waiting(Duration::from_millis(100), connection, checkpoint)
        })
    }

    /// The bytes that it will take once its log has been folded in.
    pub fn settled_size(&self) -> io::Result<u64> {
        const SIZE: &str = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.with(|connection| connection.query_row(SIZE, [], |row| row.get(0)).map(i64::unsigned_abs))
    }

    pub fn files(&self) -> [Utf8PathBuf; 3] {
        ["", "-wal", "-shm"].map(|suffix| format!("{}{suffix}", self.path).into())
    }

    /// Runs `work` on a connection of its own. If the file is damaged, it is replaced by an empty one.
    pub fn with<T>(&self, mut work: impl FnMut(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let mut attempt = || -> io::Result<rusqlite::Result<T>> {
            let idle = self.idle.lock().unwrap().pop();
            if idle.is_none() {
                create_private(self.dir())?;
            }
            let connect = || self.connect().map(|connection| (connection, self.inode()));
            Ok(idle.map_or_else(connect, Ok).and_then(|(connection, inode)| {
                let result = work(&connection)?;
                self.idle.lock().unwrap().push((connection, inode));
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
        .map_err(into_io)
    }

    pub fn discard(&self) {
        self.idle.lock().unwrap().clear();
        self.files().iter().for_each(|file| _ = fs::remove_file(file));
    }

    fn dir(&self) -> &Utf8Path {
        self.path.parent().expect("it is in the cache")
    }

    fn inode(&self) -> Option<u64> {
        self.path.metadata().ok().map(|file| file.ino())
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        // Even a reader makes two files beside the database, unless it is told that nobody writes. If somebody
        // does, the checksums show it.
        if rustix::fs::access(self.dir().as_str(), Access::WRITE_OK).is_err() {
            let path = utf8_percent_encode(self.path.as_str(), NON_ALPHANUMERIC);
            return Connection::open(format!("file:{path}?immutable=1"));
        }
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

fn waiting<T>(
    patience: Duration,
    connection: &Connection,
    work: impl FnOnce() -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    connection.busy_timeout(patience)?;
    let result = work();
    connection.busy_timeout(PATIENCE).and(result)
}

fn into_io(error: rusqlite::Error) -> io::Error {
    match error.sqlite_extended_error_code() {
        // The second is how a full disk shows to one who only opens the file.
        Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_SHMSIZE) => io::Error::from_raw_os_error(libc::ENOSPC),
        _ => io::Error::other(error),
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
