//! The threads on which S3 and gRPC requests are made, and how the rest of the program waits for them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("threads can be started")
});

/// Waits for `work`, which is dropped if the user interrupts.
pub fn wait<T>(interrupt: &AtomicBool, work: impl Future<Output = Result<T>>) -> Result<T> {
    RUNTIME.block_on(async {
        tokio::select! {
            biased;
            () = interruption(interrupt) => Err(Error::interrupted()),
            result = work => result,
        }
    })
}

async fn interruption(interrupt: &AtomicBool) {
    while !interrupt.load(Relaxed) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// How long a request that moves this many bytes may take: enough for a slow line that many requests share.
pub const fn patience(bytes: u64) -> Duration {
    Duration::from_secs(20 + bytes / (32 << 10))
}

/// How long a server has for its first answer. A build should not wait long to learn that it is down.
pub const GREETING: Duration = Duration::from_secs(10);

/// The innermost of an error's causes, which is the one that says something.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
