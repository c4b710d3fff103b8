//! Facts about source code: each file lowered to one IR, and the files linked on demand into a program.

pub mod build;
mod cached;
mod changes;
mod counterparts;
mod describe;
pub mod file;
pub mod ir;
mod lang;
pub mod link;
mod manifest;
pub mod outline;
pub mod path;
pub mod program;
mod reads;
mod receipt;
pub mod shape;
pub mod symbols;
mod text;
pub mod tree;

use self::file::{File, Summary};
use self::ir::Op;
use self::text::Text;
use crate::finding::SkipReason;
use crate::language::Syntax;

pub use self::cached::{Job, Places};
pub use self::describe::Label;
pub use self::reads::Recorded;
pub use self::text::MAX_SIZE;

/// How deeply syntax may nest.
const MAX_DEPTH: usize = 4000;

/// More than lowering needs for each level of syntax, even unoptimised.
const STACK_PER_LEVEL: usize = 16 << 10;

/// One file's facts. They depend on nothing but its content and syntax.
pub fn extract(syntax: Syntax, bytes: &[u8], include_all: bool) -> (Summary, File) {
    lower(syntax, bytes, include_all)
        .unwrap_or_else(|reason| (Summary { skipped: Some(reason), ..Summary::default() }, File::default()))
}

fn lower(syntax: Syntax, bytes: &[u8], include_all: bool) -> Result<(Summary, File), SkipReason> {
    let text = Text::decode(bytes)?;
    if let Some(reason) = text.machine_made().filter(|_| !include_all) {
        return Err(reason);
    }
    lang::of(syntax.language()).ok_or(SkipReason::NoFrontEnd)?.lower(syntax, &text)
}

/// Runs what recurses through syntax that nests so deeply.
fn with_stack_for<T>(depth: usize, run: impl FnOnce() -> T) -> T {
    let stack = (depth + 8) * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack, run)
}

/// Guards a recursion whose depth the analysed code decides.
pub fn grow_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, recurse)
}

/// The name by which `op` refers to something.
pub fn name_of(file: &File, op: &Op) -> Option<&'static str> {
    match op {
        Op::Attr(_, name) | Op::Global(name) => Some(name.as_str()),
        Op::Captured(variable) => Some(file.variable(*variable).name.as_str()),
        Op::Import(specifier) => Some(last_name(specifier.as_str())),
        _ => None,
    }
}

/// The last name of a dotted name; of a path, the file's name without its extension.
pub fn last_name(name: &str) -> &str {
    match name.trim_end_matches('/').rsplit_once('/') {
        Some((_, file)) => file.rsplit_once('.').map_or(file, |(stem, _)| stem),
        None => name.rsplit('.').next().unwrap_or(name),
    }
}
