//! Sites and functions in a user's terms: places, names, and expressions spelt from the IR.

use itertools::Itertools;

use super::file::{Class, File, Opened};
use super::ir::{Body, CONSTRUCTOR, Const, Op, Span, Value};
use super::link::{FunctionRef, Linker, Site};
use super::name_of;
use crate::finding::Place;

impl Linker<'_> {
    pub fn place(&mut self, site: Site) -> Place {
        let span = self.function(site.function).0.spans.get()[site.value.index()];
        self.place_of(site.function, span)
    }

    pub fn place_of_function(&mut self, at: FunctionRef) -> Place {
        let span = self.function(at).span;
        self.place_of(at, span)
    }

    fn place_of(&mut self, function: FunctionRef, span: Span) -> Place {
        let file = self.file_with_positions(function.file);
        let ((line, column), (end_line, end_column)) =
            (file.position(span.start), file.position(span.start + span.len));
        Place { path: self.path(function.file).to_owned(), line, column, end_line, end_column }
    }

    /// `Class.method`. An anonymous function goes by the name of the one around it.
    pub fn function_name(&mut self, at: FunctionRef) -> String {
        let file = self.file(at.file);
        let Some(named) = file.enclosing(at.function).find(|id| !file.function(*id).name.is_empty()) else {
            return "<module>".into();
        };
        let function = file.function(named);
        let owner = function.owner.and_then(|owner| self.owner_name(at.sibling(function.parent).at(owner)));
        match owner {
            Some(owner) if function.name == CONSTRUCTOR && self.is_statically_typed() => {
                format!("{owner}.{owner}")
            }
            Some(owner) => format!("{owner}.{}", function.name),
            None => function.name.to_string(),
        }
    }

    /// Roughly the expression that was written, with no trace of its layout or its local variables.
    pub fn spell(&mut self, site: Site) -> String {
        let file = self.file(site.function.file);
        Speller { file, function: self.function(site.function) }.spell(site.value, 5)
    }

    fn owner_name(&mut self, owner: Site) -> Option<&'static str> {
        let file = self.file(owner.function.file);
        let is_it = |class: &&Class| (class.parent, class.created) == (owner.function.function, owner.value);
        let name = match file.classes.iter().find(is_it) {
            Some(class) => class.name.as_str(),
            None => match self.op(owner) {
                Op::Attr(class, name) if *name == "prototype" => return self.owner_name(owner.with(*class)),
                Op::Function(function) => file.function(*function).name.as_str(),
                op => name_of(file, op).filter(|name| name.starts_with(char::is_uppercase))?,
            },
        };
        (!name.is_empty()).then_some(name)
    }
}

struct Speller<'f> {
    file: &'f File,
    function: Opened<'f>,
}

impl Speller<'_> {
    fn body(&self) -> &Body {
        self.function.body()
    }

    fn spell(&self, value: Value, depth: u8) -> String {
        let Some(deeper) = depth.checked_sub(1) else { return "…".into() };
        let op = self.body().op(value);
        match op {
            Op::Const(Const::Text(text)) if text.len() <= 32 && !text.contains(char::is_control) => {
                format!("\"{text}\"")
            }
            Op::Const(Const::Int(number)) => number.to_string(),
            Op::Param(index) => self.function.params[*index as usize].name.to_string(),
            Op::Function(function) => self.file.function(*function).name.to_string(),
            Op::Class(class) => self.file.class(*class).name.to_string(),
            Op::Super(_) => "super".into(),
            Op::Attr(object, name) if *name == "default" => self.spell(*object, deeper),
            Op::Attr(object, name) | Op::SetAttr(object, name, _) => {
                format!("{}.{name}", self.spell(*object, deeper))
            }
            Op::Index(object, _) | Op::SetIndex(object, ..) | Op::Element(object) => {
                format!("{}[…]", self.spell(*object, deeper))
            }
            Op::Call(call) => {
                let literal = |arg: Value| {
                    if matches!(self.body().op(arg), Op::Const(_)) {
                        self.spell(arg, 1)
                    } else {
                        "…".into()
                    }
                };
                format!(
                    "{}({})",
                    self.spell(call.callee, deeper),
                    call.values().take(3).map(literal).dedup().join(", ")
                )
            }
            _ => name_of(self.file, op).unwrap_or("…").into(),
        }
    }
}
