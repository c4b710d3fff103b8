//! Bounded access paths: which part of a value is meant.

use std::hash::{Hash, Hasher};

use ustr::{Ustr, ustr};

/// A longer path loses its end, and so stands for the whole of what is left.
const MAX_STEPS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step(Option<Ustr>);

/// By the interned name's address, which spares a visit to it.
impl Hash for Step {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.map_or(0, |name| name.as_char_ptr().addr()).hash(hasher);
    }
}

impl Step {
    /// An element or field that is not known.
    pub const ANY: Self = Self(None);

    pub fn field(name: impl Into<Ustr>) -> Self {
        Self(Some(name.into()))
    }

    pub fn position(position: usize) -> Self {
        Self::field(ustr(&position.to_string()))
    }

    /// A map's keys, as against its values.
    pub fn keys() -> Self {
        Self::field("<keys>")
    }

    pub fn name(self) -> Option<Ustr> {
        self.0
    }

    pub fn is_keys(self) -> bool {
        self.0.is_some_and(|name| name == "<keys>")
    }

    pub fn as_position(self) -> Option<usize> {
        self.0?.parse().ok()
    }

    /// Whether it can select from a list.
    pub fn is_element(self) -> bool {
        self == Self::ANY || self.as_position().is_some()
    }

    fn may_be(self, other: Self) -> bool {
        let is_pseudo = |step: Self| step.0.is_some_and(|name| name.starts_with('<'));
        self == other || (self == Self::ANY || other == Self::ANY) && !is_pseudo(self) && !is_pseudo(other)
    }
}

/// The empty path is the whole value, with all that it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    steps: [Step; MAX_STEPS],
    len: u8,
}

impl Path {
    pub const WHOLE: Self = Self { steps: [Step::ANY; MAX_STEPS], len: 0 };

    pub fn is_whole(self) -> bool {
        self.len == 0
    }

    pub fn first(self) -> Option<Step> {
        (self.len > 0).then_some(self.steps[0])
    }

    /// The name of the field that it starts with.
    pub fn field(self) -> Option<Ustr> {
        self.first()?.name()
    }

    /// Whether it asks for a value only as a map whose keys were chosen by input, such as a query's operators.
    pub fn seeks_structure(self) -> bool {
        self.steps[..usize::from(self.len)]
            .last()
            .and_then(|step| step.0)
            .is_some_and(|it| it == "<structure>")
    }

    /// Whether it asks for a value only if that is a string.
    pub fn seeks_text(self) -> bool {
        self.field().is_some_and(|step| step == "<text>")
    }

    /// Whether it starts with a field that is known by name, as no string or list has.
    pub fn has_named_field(self) -> bool {
        self.field().is_some_and(|name| name.starts_with(char::is_alphabetic))
    }

    pub fn rest(self) -> Self {
        let steps = std::array::from_fn(|index| self.steps.get(index + 1).copied().unwrap_or_default());
        Self { steps, len: self.len.saturating_sub(1) }
    }

    /// The same part, seen from the object that holds the value at `step`.
    pub fn below(self, step: Step) -> Self {
        let steps =
            std::array::from_fn(|index| index.checked_sub(1).map_or(step, |earlier| self.steps[earlier]));
        Self { steps, len: (self.len + 1).min(MAX_STEPS as u8) }
    }

    /// The part of what is stored at `step` that this path takes in, if any.
    pub fn within(self, step: Step) -> Option<Self> {
        self.first().is_none_or(|first| first.may_be(step)).then(|| self.rest())
    }

    /// The same part of a collection whose elements have moved.
    pub fn reordered(self) -> Self {
        if self.first().is_some_and(Step::is_element) { self.rest().below(Step::ANY) } else { self }
    }
}
