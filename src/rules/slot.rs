//! How a rule names an operand of a call: `this`, `0`, `query`, `1..`, `last`, `0|sql`, `0.url`.

use std::str::FromStr;

use smallvec::SmallVec;
use ustr::{Ustr, ustr};

use crate::facts::ir::{ArgKind, Call, Value};
use crate::facts::path::{Path, Step};

/// Every alternative that is present counts.
#[derive(Clone, Debug)]
pub struct Slot(SmallVec<[(Choice, Path); 1]>);

#[derive(Clone, Copy, Debug)]
enum Choice {
    Receiver,
    Position(usize),
    /// Every argument from this position on, and the named ones.
    From(usize),
    Last,
    Named(Ustr),
}

/// A part of a value.
pub type Operand = (Value, Path);

impl FromStr for Slot {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let alternative = |text: &str| {
            if let Some(first) = text.strip_suffix("..").and_then(|first| first.parse().ok()) {
                return Ok((Choice::From(first), Path::WHOLE));
            }
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$<>*-".contains(c))
            };
            if !text.split('.').all(is_name) {
                return Err(format!(
                    "`{text}` is not an argument such as `0`, `this`, `query`, `1..` or `0.url`"
                ));
            }
            let mut names = text.split('.');
            let choice = match names.next().unwrap_or(text) {
                "this" => Choice::Receiver,
                "last" => Choice::Last,
                name => name.parse().map_or(Choice::Named(ustr(name)), Choice::Position),
            };
            let step = |name| if name == "*" { Step::ANY } else { Step::field(name) };
            Ok((choice, names.rev().fold(Path::WHOLE, |path, name| path.below(step(name)))))
        };
        text.split('|').map(str::trim).map(alternative).collect::<Result<_, _>>().map(Self)
    }
}

impl Slot {
    pub fn receiver() -> Self {
        Self(SmallVec::from_slice(&[(Choice::Receiver, Path::WHOLE)]))
    }

    pub fn position(position: usize) -> Self {
        Self(SmallVec::from_slice(&[(Choice::Position(position), Path::WHOLE)]))
    }

    pub fn pick(&self, call: &Call) -> SmallVec<[Operand; 2]> {
        let spread = |kind| call.args.iter().find(|arg| arg.kind == kind).map(|arg| arg.value);
        let mut picked = SmallVec::new();
        for &(choice, path) in &self.0 {
            let whole = |value| (value, path);
            match choice {
                Choice::Receiver => picked.extend(call.receiver.map(whole)),
                Choice::Last => picked.extend(call.positional().last().map(whole)),
                Choice::From(first) => picked.extend(call.values().skip(first).map(whole)),
                Choice::Position(position) => {
                    picked.extend(call.positional().nth(position).map(whole).or_else(|| {
                        let offset = position - call.positional().count();
                        Some((spread(ArgKind::Spread)?, path.below(Step::position(offset))))
                    }))
                }
                Choice::Named(name) => picked.extend(
                    call.named(name)
                        .map(whole)
                        .or_else(|| Some((spread(ArgKind::SpreadNamed)?, path.below(Step::field(name))))),
                ),
            }
        }
        picked
    }
}
