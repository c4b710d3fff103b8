//! Sites and functions in a user's terms: places, names, and expressions spelt from the IR.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ustr::Ustr;

use super::ir::{CONSTRUCTOR, Const, FileId, FunctionId, Op, Span, Value};
use super::link::{FunctionRef, Linker, Site};
use super::reads::Aspect;
use crate::finding::Place;

/// Names a site of a file, and most often still does after an edit elsewhere in it: by its function's name, which
/// of the functions of that name it is, and the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label(Ustr, usize, Value);

impl Linker<'_> {
    pub fn label(&mut self, site: Site) -> Label {
        let FunctionRef { file, function } = site.function;
        if function == FunctionId::TOP_LEVEL {
            self.around(site, Aspect::Number);
        }
        let facts = self.read(file, Aspect::Ordinal.of(function.0));
        let name = facts.function(function).name;
        Label(name, facts.functions_named(name).partition_point(|other| *other < function), site.value)
    }

    /// `label` must be of this very version of the file.
    pub fn labelled(&mut self, file: FileId, Label(name, ordinal, value): Label) -> Option<Site> {
        let function = *self.names(file).functions_named(name).get(ordinal)?;
        let site = FunctionRef { file, function }.at(value);
        self.label(site);
        Some(site)
    }

    pub fn place(&mut self, site: Site) -> Place {
        let FunctionRef { file, function } = site.function;
        let part = if function == FunctionId::TOP_LEVEL {
            Aspect::Place.of(site.value.0)
        } else {
            Aspect::Places.of(function.0)
        };
        let span = self.read(file, part).function(function).spans.get()[site.value.index()];
        self.place_of(site.function, span)
    }

    pub fn place_of_function(&mut self, at: FunctionRef) -> Place {
        let span = self.read(at.file, Aspect::Places.of(at.function.0)).function(at.function).span;
        self.place_of(at, span)
    }

    fn place_of(&self, function: FunctionRef, span: Span) -> Place {
        let file = self.names(function.file);
        let ((line, column), (end_line, end_column)) =
            (file.position(span.start), file.position(span.start + span.len));
        Place { path: self.path(function.file).to_owned(), line, column, end_line, end_column }
    }

    /// `Class.method`. An anonymous function goes by the name of the one around it.
    pub fn function_name(&mut self, at: FunctionRef) -> String {
        let functions = self.enclosing(at).into_iter();
        let Some(function) = functions.map(|at| self.signature(at)).find(|it| !it.name.is_empty()) else {
            return "<module>".into();
        };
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
        self.spell_within(site, 5)
    }

    fn owner_name(&mut self, owner: Site) -> Option<&'static str> {
        let name = match self.op(owner) {
            Op::Attr(class, name) if *name == "prototype" => return self.owner_name(owner.with(*class)),
            Op::Class(_) | Op::Function(_) => self.definition_name(owner).as_str(),
            _ => self.name_at(owner).filter(|name| name.starts_with(char::is_uppercase))?,
        };
        (!name.is_empty()).then_some(name)
    }

    fn spell_within(&mut self, site: Site, depth: u8) -> String {
        let Some(deeper) = depth.checked_sub(1) else { return "…".into() };
        match self.op(site) {
            Op::Const(Const::Text(text)) if text.len() <= 32 && !text.contains(char::is_control) => {
                format!("\"{text}\"")
            }
            Op::Const(Const::Int(number)) => number.to_string(),
            Op::Param(index) => self.signature(site.function).params[*index as usize].name.to_string(),
            Op::Function(_) | Op::Class(_) => self.definition_name(site).to_string(),
            Op::Super(_) => "super".into(),
            Op::Attr(object, name) if *name == "default" => self.spell_within(site.with(*object), deeper),
            Op::Attr(object, name) | Op::SetAttr(object, name, _) => {
                format!("{}.{name}", self.spell_within(site.with(*object), deeper))
            }
            Op::Index(object, _) | Op::SetIndex(object, ..) | Op::Element(object) => {
                format!("{}[…]", self.spell_within(site.with(*object), deeper))
            }
            Op::Call(call) => {
                let callee = self.spell_within(site.with(call.callee), deeper);
                let literal = |arg: Site| {
                    if matches!(self.op(arg), Op::Const(_)) {
                        self.spell_within(arg, 1)
                    } else {
                        "…".into()
                    }
                };
                format!(
                    "{callee}({})",
                    call.values().take(3).map(|arg| site.with(arg)).map(literal).dedup().join(", ")
                )
            }
            _ => self.name_at(site).unwrap_or("…").into(),
        }
    }
}
