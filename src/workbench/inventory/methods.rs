//! Which of HTTP's methods a route answers.

use itertools::Itertools;

use super::routes::Finder;
use super::values;
use crate::facts::ir::Op;
use crate::facts::link::Site;

pub const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

impl Finder<'_, '_> {
    /// The methods that a value lists, as texts or as a library's constants.
    pub fn methods_in(&mut self, list: Site) -> Vec<String> {
        let elements = values::elements(self.linker, list);
        let spelt = |element| match values::text(self.linker, element) {
            Some(text) => method(&text),
            None if self.linker.call(element).is_some() => None,
            None => values::name(self.linker, element).strip_prefix("method").and_then(method),
        };
        elements.into_iter().filter_map(spelt).collect()
    }

    /// Those of `methods=[…]`, or of a `.Methods(…)` that follows.
    pub fn listed_methods(&mut self, call: Site) -> Vec<String> {
        let mut lists = Vec::from_iter(values::option(self.linker, call, &["methods", "method", "via"]));
        for user in values::users(self.linker, call) {
            if values::name(self.linker, user) == "methods" {
                lists.extend(values::arguments(self.linker, user));
            }
        }
        let elements = lists.into_iter().flat_map(|list| values::elements(self.linker, list)).collect_vec();
        let spelt = |element| {
            let word =
                values::text(self.linker, element).unwrap_or_else(|| values::name(self.linker, element));
            method(word.trim_start_matches("method"))
        };
        elements.into_iter().filter_map(spelt).collect()
    }

    /// Those that a class has members for, or that a view's decorators admit. None means any.
    pub fn handled_methods(&mut self, handler: Site) -> Vec<String> {
        let Some(view) = self.linker.function_at(handler) else {
            let lineage = self.linker.lineage(handler);
            // A library's view may handle more than the project's subclass spells out.
            let is_generic = |api: &str| api.contains("generic") && !api.ends_with(".View");
            if lineage.iter().filter_map(|base| base.api()).any(|api| is_generic(&api)) {
                return Vec::new();
            }
            let members = lineage.iter().filter_map(|class| class.site()).flat_map(|class| {
                let Op::Class(id) = self.linker.op(class) else { return &[][..] };
                &self.linker.file(class.function.file).class(*id).members
            });
            return members.filter_map(|(name, _)| method(name.trim_start_matches("do"))).unique().collect();
        };
        let mut methods = Vec::new();
        for decorator in self.linker.signature(view).annotations.iter().map(|value| handler.with(*value)) {
            methods.extend(values::name(self.linker, decorator).strip_prefix("require_").and_then(method));
            for list in values::arguments(self.linker, decorator) {
                methods.extend(self.methods_in(list));
            }
        }
        methods
    }
}

/// The method of HTTP that a word is, in any case.
pub fn method(word: &str) -> Option<String> {
    let word = if word == "del" { "delete" } else { word };
    METHODS.iter().find(|method| method.eq_ignore_ascii_case(word)).map(|method| (*method).to_owned())
}
