//! Clients of the servers that a team shares: an S3 bucket, or anything that speaks the Remote Execution API.

#[cfg(feature = "s3")]
mod bucket;
#[cfg(feature = "remote")]
mod grpc;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::cache::shared::Depot;
use crate::engine::Remote;
use crate::error::{Error, Result};
use crate::variables::Variables;

/// What a client needs besides its server's URL. No error repeats a URL, which may hold a secret by mistake.
pub struct Settings {
    pub variables: Variables,
    /// Ends every wait.
    pub interrupt: Arc<AtomicBool>,
}

/// Checks the settings of a shared cache, and makes no request.
#[cfg_attr(not(any(feature = "s3", feature = "remote")), expect(unused_variables))]
pub fn depot(url: &str, settings: &Settings) -> Result<Box<dyn Depot>> {
    match url.split_once("://") {
        #[cfg(feature = "s3")]
        Some(("s3", path)) => Ok(Box::new(bucket::Folder::new(path, settings)?)),
        #[cfg(feature = "remote")]
        Some(("grpc" | "grpcs", _)) => Ok(Box::new(grpc::ActionCache::new(url, settings)?)),
        _ => Err(refusal("--remote-cache", url, "s3://bucket[/prefix] or grpc[s]://host[:port][/instance]")),
    }
}

/// Checks the settings of an executor, and makes no request. `platform` is what is asked of its workers.
#[cfg_attr(not(feature = "remote"), expect(unused_variables))]
pub fn executor(url: &str, platform: &[(String, String)], settings: &Settings) -> Result<Box<dyn Remote>> {
    match url.split_once("://") {
        #[cfg(feature = "remote")]
        Some(("grpc" | "grpcs", _)) => Ok(Box::new(grpc::Workers::new(url, platform, settings)?)),
        _ => Err(refusal("--executor", url, "grpc[s]://host[:port][/instance]")),
    }
}

fn refusal(flag: &str, url: &str, forms: &str) -> Error {
    let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
    let lacking = match scheme {
        "s3" if !cfg!(feature = "s3") => "s3",
        "grpc" | "grpcs" if !cfg!(feature = "remote") => "remote",
        _ => {
            return Error::input(format!("the URL of {flag} is of no known kind"))
                .help(format!("write {forms}"));
        }
    };
    Error::input(format!("this build of ousast cannot use {scheme}://"))
        .help(format!("build it with `--features {lacking}`"))
}
