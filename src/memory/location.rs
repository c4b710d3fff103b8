//! Which store is meant, and with what options: from the environment, a `.env` and the graph.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::percent_decode_str;

use super::file::Folder;
use super::objects::Objects;
use crate::error::{Error, Result};
use crate::s3;
use crate::variables::Variables;

const FORMS: &str = "write file:///path or s3://bucket[/prefix]";

pub struct Location {
    place: Place,
    options: Options,
    #[cfg_attr(not(feature = "s3"), expect(dead_code))]
    variables: Variables,
}

enum Place {
    Folder(Utf8PathBuf),
    Bucket(s3::Place),
}

/// The query of a store's URL.
#[derive(Clone, Copy)]
pub(super) struct Options {
    /// Days after which `runs/` expires.
    pub expire_runs: Option<u32>,
    /// Days for which objects under `proposals/` are locked.
    pub lock_proposals: Option<u32>,
    pub select: bool,
    pub min_free_mib: u64,
}

impl Location {
    /// `OUSAST_MEMORY`, else `configured`, else the user's data folder. `folder` is the graph file's.
    pub fn find(configured: Option<&str>, folder: &Utf8Path) -> Result<Self> {
        let variables = Variables::load(folder)?;
        let Some(url) = variables.get("OUSAST_MEMORY").or(configured.map(str::to_owned)) else {
            let data =
                variables.get("XDG_DATA_HOME").map(Utf8PathBuf::from).filter(|data| data.is_absolute());
            let data = data.or_else(|| Some(Utf8Path::new(&variables.get("HOME")?).join(".local/share")));
            let data = data
                .ok_or_else(|| Error::input("there is no memory store").help("set OUSAST_MEMORY or HOME"))?;
            let place = Place::Folder(folder.join(data).join("ousast/memory"));
            return Ok(Self { place, options: Options::parse("")?, variables });
        };
        let (address, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        Ok(Self { place: Place::parse(address, folder)?, options: Options::parse(query)?, variables })
    }

    pub(super) fn connect(&self) -> Result<Box<dyn Objects>> {
        match &self.place {
            Place::Folder(_) if self.options.lock_proposals.is_some() => {
                Err(Error::input("`lock_proposals` needs an S3 store"))
            }
            Place::Folder(root) => Ok(Box::new(Folder { root: root.clone(), options: self.options })),
            #[cfg(feature = "s3")]
            Place::Bucket(place) => {
                let bucket = s3::Bucket::new(place.clone(), "the memory store", &self.variables)?;
                Ok(Box::new(super::s3::Bucket::new(bucket, self.options)))
            }
            #[cfg(not(feature = "s3"))]
            Place::Bucket(_) => Err(Error::input(format!("this build of ousast cannot use {self}"))
                .help("build it with `--features s3`")),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Folder(root) => write!(f, "{root}"),
            Place::Bucket(place) => place.fmt(f),
        }
    }
}

impl Place {
    /// No error repeats the address, which may hold a secret by mistake.
    fn parse(address: &str, folder: &Utf8Path) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::input(format!("the memory store's URL {cause}")).help(FORMS));
        match address.split_once("://") {
            Some(("file", path)) => {
                let path =
                    percent_decode_str(path.strip_prefix("localhost").unwrap_or(path)).decode_utf8_lossy();
                if path.starts_with('/') {
                    Ok(Self::Folder(path.as_ref().into()))
                } else {
                    refuse("has no absolute path")
                }
            }
            Some(("s3", path)) => s3::Place::parse(path).map(Self::Bucket).or_else(refuse),
            None if !address.is_empty() && !address.contains(':') && !address.starts_with('~') => {
                Ok(Self::Folder(folder.join(address)))
            }
            _ => refuse("is of no known kind"),
        }
    }
}

impl Options {
    fn parse(query: &str) -> Result<Self> {
        let mut options = Self { expire_runs: None, lock_proposals: None, select: true, min_free_mib: 1024 };
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let days = value.parse().ok().filter(|days| (1..=36_500).contains(days));
            match (name, value, value.parse()) {
                ("expire_runs", ..) if days.is_some() => options.expire_runs = days,
                ("lock_proposals", ..) if days.is_some() => options.lock_proposals = days,
                ("select", "on" | "off", _) => options.select = value == "on",
                ("min_free_mib", _, Ok(mib)) => options.min_free_mib = mib,
                _ => {
                    return Err(Error::input(format!("the memory store's URL has a bad option `{name}`"))
                        .help("use expire_runs=DAYS, lock_proposals=DAYS, select=off or min_free_mib=MIB"));
                }
            }
        }
        Ok(options)
    }
}
