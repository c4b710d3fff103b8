//! How far a flow can be believed. Each step that the program does not prove adds doubt, and a flow with too much
//! of it is neither a yes nor a no.

use super::slice::Leaf;
use crate::facts::link::{Callees, UNKNOWN};
use crate::facts::path::{Path, Step};
use crate::finding::Family;
use crate::rules::format::SourceKind;

/// The most that a flow may have. It and the weights were fitted to the development cases, and to model-labelled
/// findings in maintained projects.
const MAX_DOUBT: u8 = 7;

macro_rules! guesses {
    ($($(#[doc = $doc:literal])* $name:ident = $weight:literal,)*) => {
        #[expect(clippy::upper_case_acronyms, reason = "they are named as their flags are")]
        enum Bit { $($name),* }

        bitflags::bitflags! {
            /// What one step, or a whole flow, takes on trust.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Guesses: u32 { $($(#[doc = $doc])* const $name = 1 << Bit::$name as u32;)* }
        }

        const WEIGHTS: &[u8] = &[$($weight),*];
    };
}

guesses! {
    /// That this caller, of several, is one that matters here.
    CALLER = 1,
    /// That a call runs this one of several functions.
    OVERRIDE = 1,
    /// That a call on a receiver of unknown type runs the project's method of that name.
    NAMESAKE = 2,
    /// That a list which is spread into a callback or an unknown method was made for it.
    SPREAD = 4,
    /// That the field was written on this very object.
    OWNER = 3,
    /// That a computed key is the one that is read.
    KEY = 2,
    /// That it is so in a table which the whole program shares, and which holds much else.
    REGISTRY = 3,
    /// That one field of an object matters, where the object is used as a whole.
    PART = 4,
    /// That an unknown call passes on an operand.
    OPERAND = 1,
    /// That a method of an unknown object passes on an argument, and does not just act on it.
    METHOD = 3,
    /// That an argument becomes a field of the result, and does not just select a record.
    FIELD = 3,
    /// That a function of the project which was not entered passes on an operand.
    UNREAD = 6,
    /// That a call gives text, and not a response, a count or an error.
    TEXT = 7,

    /// That a check on the way lets the input through.
    CHECK = 2,
    /// That the check does so though a whole function is there to make it.
    VALIDATOR = 2,
    /// That the validator's pattern, which would be defence enough, is not applied to this input.
    ADEQUATE = 4,
    /// That a URL gets past a test of its parsed host.
    HOST = 8,
    /// That a pattern or a table which is put together at run time lets the input through.
    PATTERN = 8,
    /// That the input takes the branch that does not sanitise it.
    BYPASS = 2,
    /// That it does so in a function which is there to sanitise it.
    ESCAPER = 6,
    /// That an unknown function whose name speaks of escaping does none.
    NAME = 7,
    /// That an unknown test whose name speaks of validity lets the input through.
    TEST = 6,
    /// That a program which writes to its request's values has not cleaned this one.
    REWRITTEN = 6,

    /// That a library's caller passes on untrusted input.
    LIBRARY = 3,
    /// That someone untrusted wrote the stored data.
    STORED = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt(u8);

impl Doubt {
    /// Files, pages and redirects are so common that more of the long ways to them are chance.
    pub fn at_sink(family: Option<Family>) -> Self {
        Self(if matches!(family, Some(Family::Path | Family::Xss | Family::Redirect)) { 2 } else { 0 })
    }

    pub fn after(self, guesses: Guesses) -> Self {
        let weights = guesses.iter().map(|guess| WEIGHTS[guess.bits().trailing_zeros() as usize]);
        Self(weights.fold(self.0, u8::saturating_add))
    }

    pub fn is_too_much(self) -> bool {
        self.0 > MAX_DOUBT
    }
}

impl Guesses {
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// For what is put into an object at `step`, where `sought` is read from it.
    pub fn of_entry(sought: Path, step: Step) -> Self {
        Self::PART.when(sought.is_whole() && !step.is_element())
            | Self::KEY.when(sought.has_named_field() && step == Step::ANY)
    }

    /// For taking a call to run any one of `callees`.
    pub fn of_dispatch(callees: &Callees) -> Self {
        Self::OVERRIDE.when(callees.functions.len() > 1)
            | Self::NAMESAKE.when(callees.apis.iter().any(|api| api.starts_with(UNKNOWN)))
    }

    pub fn of_leaf(leaf: Leaf) -> Self {
        match leaf {
            Leaf::Source(SourceKind::Library, _) => Self::LIBRARY,
            Leaf::Source(SourceKind::Stored, _) => Self::STORED,
            _ => Self::empty(),
        }
    }
}
