//! Reads declarations out of the IR: the names, texts and options that a framework is given.

use crate::facts::ir::{ArgKind, Call, Const, Entry, Op};
use crate::facts::link::{Effort, Linker, Site, Target};
use crate::facts::name_of;

/// Stands in a text for a part that is not constant.
pub const UNKNOWN: &str = "…";

/// Through how many variables and imports a value is followed.
const HOPS: u8 = 6;

/// What a value is written as, or for a call its callee, in lower case and without its package.
pub fn name(linker: &mut Linker, site: Site) -> String {
    match linker.op(site) {
        Op::Call(call) => name(linker, site.with(call.callee)),
        Op::Attr(annotation, member) if *member == "<class>" => name(linker, site.with(*annotation)),
        Op::Param(index) => linker.signature(site.function).params[*index as usize].name.to_lowercase(),
        op => {
            let written = name_of(linker.file(site.function.file), op).unwrap_or_default();
            written.rsplit(['\\', ':']).next().unwrap_or(written).to_lowercase()
        }
    }
}

/// Whether a value is written as, or resolves to a library's name with, a word that `accepts`.
pub fn goes_by(linker: &mut Linker, site: Site, accepts: impl Fn(&str) -> bool) -> bool {
    accepts(&name(linker, site))
        || (linker.resolve(site, Effort::LOCAL).into_iter().filter_map(Target::api))
            .any(|api| api.to_lowercase().split('.').any(&accepts))
}

/// What a variable, an import or a member was assigned.
pub fn definitions(linker: &mut Linker, site: Site) -> Vec<Site> {
    let found = match linker.op(site) {
        Op::Attr(object, member) => {
            let owners = linker.resolve(site.with(*object), Effort::LOCAL);
            linker.members_of(&owners, *member)
        }
        Op::Phi(values) => {
            return values.iter().filter(|it| **it < site.value).map(|it| site.with(*it)).collect();
        }
        _ => linker.binding(site),
    };
    let defined = |target| if let Target::Def(site) = target { Some(site) } else { None };
    found.into_iter().filter_map(defined).filter(|other| *other != site).collect()
}

/// A string's text, if any of it is constant.
pub fn text(linker: &mut Linker, site: Site) -> Option<String> {
    fn follow(linker: &mut Linker, site: Site, hops: u8) -> Option<String> {
        let hops = hops.checked_sub(1)?;
        match linker.op(site) {
            Op::Const(Const::Text(text) | Const::Regex { pattern: text, .. }) => Some(text.to_string()),
            Op::Concat(parts) => {
                let part =
                    |part: &_| follow(linker, site.with(*part), hops).unwrap_or_else(|| UNKNOWN.into());
                Some(parts.iter().map(part).collect())
            }
            _ => match definitions(linker, site)[..] {
                [only] => follow(linker, only, hops),
                _ => None,
            },
        }
    }
    follow(linker, site, HOPS)
}

/// The elements of a list that is written in place, or else the value itself.
pub fn elements(linker: &mut Linker, site: Site) -> Vec<Site> {
    let item = |entry: &Entry| if let Entry::Item(item) = entry { Some(site.with(*item)) } else { None };
    match linker.op(site) {
        Op::Object(entries) => entries.iter().filter_map(item).collect(),
        _ => vec![site],
    }
}

pub fn texts(linker: &mut Linker, site: Site) -> Vec<String> {
    elements(linker, site).into_iter().filter_map(|element| text(linker, element)).collect()
}

pub fn arguments(linker: &mut Linker, call: Site) -> Vec<Site> {
    linker.call(call).into_iter().flat_map(Call::positional).map(|value| call.with(value)).collect()
}

pub fn first_text(linker: &mut Linker, call: Site) -> Option<String> {
    let first = *arguments(linker, call).first()?;
    text(linker, first)
}

pub fn receiver(linker: &mut Linker, call: Site) -> Option<Site> {
    Some(call.with(linker.call(call)?.receiver?))
}

/// A call's named argument, or a field of a map that it is given.
pub fn option(linker: &mut Linker, call: Site, names: &[&str]) -> Option<Site> {
    let body = linker.body(call.function);
    let is_wanted = |name: &str| names.contains(&name.trim_start_matches('$'));
    let field = |entry: &Entry| match *entry {
        Entry::Field(name, value) if is_wanted(&name) => Some(value),
        _ => None,
    };
    let value = linker.call(call)?.args.iter().find_map(|arg| match (arg.kind, body.op(arg.value)) {
        (ArgKind::Named(name), _) => is_wanted(&name).then_some(arg.value),
        (_, Op::Object(entries)) => entries.iter().find_map(field),
        _ => None,
    });
    value.map(|value| call.with(value))
}

pub fn option_text(linker: &mut Linker, call: Site, names: &[&str]) -> Option<String> {
    option(linker, call, names).and_then(|value| text(linker, value))
}

/// The calls and lists that a value goes into.
pub fn users(linker: &mut Linker, site: Site) -> Vec<Site> {
    linker.function(site.function).shape().users(site.value).map(|user| site.with(user)).collect()
}

/// A class's bases and annotations.
pub fn bases(linker: &mut Linker, class: Site) -> Vec<Site> {
    let Op::Class(id) = linker.op(class) else { return Vec::new() };
    let body = linker.body(class.function);
    let bare = |base: &_| match body.op(*base) {
        Op::Attr(annotation, member) if *member == "<class>" => class.with(*annotation),
        _ => class.with(*base),
    };
    linker.file(class.function.file).class(*id).bases.iter().map(bare).collect()
}
