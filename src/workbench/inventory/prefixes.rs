//! The paths under which a router is served: its own prefix, the groups around it, and where it is mounted.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::values::{self, UNKNOWN};
use crate::facts::ir::{FunctionId, Op};
use crate::facts::link::{Effort, FunctionRef, Linker, Site, Target};
use crate::language::Language;

/// Calls that serve another router below a path.
#[rustfmt::skip]
const MOUNTS: &[&str] = &[
    "use", "mount", "register", "register_blueprint", "include_router", "add_namespace", "add_router",
    "route",
];

/// Calls whose result, or whose closure, stands for the path that they are given.
#[rustfmt::skip]
const GROUPS: &[&str] = &[
    "group", "mapgroup", "route", "prefix", "pathprefix", "path", "basepath", "combo", "namespace", "scope",
    "resources", "resource", "member", "collection",
];

const PREFIX: &[&str] = &["url_prefix", "prefix", "path"];

/// How many variables, calls and mounts lie between a route and its application, at most.
const DEPTH: u8 = 32;

/// A router that is served in more places than this is taken to be served in the first so many.
const MAX_PREFIXES: usize = 8;

/// For each router, module or list of routes, the calls that mount it.
pub type Mounts = FxHashMap<Target, Vec<Site>>;

/// What the call at `site`, which goes by `name`, mounts.
pub fn mounted_by(linker: &mut Linker, site: Site, name: &str) -> Vec<(Target, Site)> {
    if name != "include" && !MOUNTS.contains(&name) {
        return Vec::new();
    }
    let arguments = values::arguments(linker, site);
    if name != "include" {
        let routers = arguments.into_iter().flat_map(|argument| origins(linker, argument, DEPTH / 4));
        return routers.map(|router| (Target::Def(router), site)).collect();
    }
    // Django's `path("shop/", include(…))` takes a module, its name, or a list; perhaps first in a pair.
    let (Some(&first), Some(&path)) = (arguments.first(), values::users(linker, site).first()) else {
        return Vec::new();
    };
    let mut included = Vec::new();
    for value in values::elements(linker, first).into_iter().take(1).chain([first]) {
        match values::text(linker, value) {
            Some(module) => included.extend(linker.import(site.function.file, module.as_str().into())),
            None => included.extend(linker.resolve(value, Effort::LOCAL)),
        }
        included.extend(origins(linker, value, DEPTH / 4).into_iter().map(Target::Def));
    }
    included.into_iter().filter(|it| it.api().is_none()).unique().map(|it| (it, path)).collect()
}

/// Where a value was made.
fn origins(linker: &mut Linker, site: Site, depth: u8) -> Vec<Site> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let earlier = match linker.op(site) {
        Op::Const(_) => return Vec::new(),
        Op::Attr(router, member) if *member == "urls" => vec![site.with(*router)],
        Op::Call(_) if values::name(linker, site) == "routes" => {
            Vec::from_iter(values::receiver(linker, site))
        }
        Op::Call(_) => results(linker, site),
        _ => values::definitions(linker, site),
    };
    if earlier.is_empty() {
        return vec![site];
    }
    earlier.into_iter().take(MAX_PREFIXES).flat_map(|value| origins(linker, value, depth)).collect()
}

/// What a call of the project's own function returns.
fn results(linker: &mut Linker, call: Site) -> Vec<Site> {
    let mut results = Vec::new();
    let callees = linker.callees(call);
    for function in callees.functions.into_iter().filter(|_| callees.classes.is_empty()) {
        let returned = |op: &Op| if let Op::Return(value) = op { Some(function.at(*value)) } else { None };
        results.extend(linker.body(function).ops.iter().filter_map(returned));
    }
    results
}

pub struct Prefixes<'m> {
    mounts: &'m Mounts,
    /// The values that are being worked out have no prefix yet, which ends a cycle.
    known: FxHashMap<Site, Vec<String>>,
    depth: u8,
}

impl<'m> Prefixes<'m> {
    pub fn new(mounts: &'m Mounts) -> Self {
        Self { mounts, known: FxHashMap::default(), depth: 0 }
    }

    /// The paths below which a call declares routes.
    pub fn of_call(&mut self, linker: &mut Linker, call: Site) -> Vec<String> {
        let prefixes = match (values::receiver(linker, call), group_around(linker, call.function)) {
            (Some(router), _) if linker.call(router).is_some() => self.of_router(linker, router),
            (_, Some(group)) => self.of_router(linker, group),
            // What Python imports by name has its module for a receiver.
            (Some(router), None)
                if linker.program.language != Language::Python || !is_library(linker, router) =>
            {
                self.of_router(linker, router)
            }
            _ => self.of_listed(linker, call),
        };
        if prefixes.is_empty() { vec![String::new()] } else { prefixes }
    }

    /// The same for a call that stands in a list, which is mounted itself or with its module.
    fn of_listed(&mut self, linker: &mut Linker, call: Site) -> Vec<String> {
        let lists = values::users(linker, call).into_iter().map(Target::Def);
        let holder =
            lists.chain([Target::Module(call.function.file)]).find(|it| self.mounts.contains_key(it));
        holder.map(|holder| self.of_mounted(linker, holder, "")).unwrap_or_default()
    }

    fn of_router(&mut self, linker: &mut Linker, router: Site) -> Vec<String> {
        if let Some(known) = self.known.get(&router) {
            return known.clone();
        } else if self.depth == DEPTH {
            return vec![UNKNOWN.into()];
        }
        self.known.insert(router, Vec::new());
        self.depth += 1;
        let prefixes = self.trace(linker, router).into_iter().unique().take(MAX_PREFIXES).collect_vec();
        self.depth -= 1;
        self.known.insert(router, prefixes.clone());
        prefixes
    }

    fn trace(&mut self, linker: &mut Linker, router: Site) -> Vec<String> {
        let earlier = match linker.op(router) {
            Op::Param(index) => {
                let plugin = Target::Def(linker.definition_of(router.function));
                if self.mounts.contains_key(&plugin) {
                    return self.of_mounted(linker, plugin, "");
                }
                let calls = linker.callers(router.function).into_iter().take(MAX_PREFIXES);
                let passed = |call: Site| {
                    let values = linker.passed_to(call, router.function, *index as usize);
                    values.into_iter().map(move |(value, _)| call.with(value))
                };
                calls.flat_map(passed).collect()
            }
            Op::Call(_) => return self.of_made(linker, router),
            _ => values::definitions(linker, router),
        };
        match earlier.is_empty() {
            // Ruby's routes are declared on `self`.
            true if linker.program.language == Language::Ruby => vec![String::new()],
            true => vec![UNKNOWN.into()],
            false => earlier.into_iter().flat_map(|value| self.of_router(linker, value)).collect(),
        }
    }

    /// The prefixes of the router or group that a call makes.
    fn of_made(&mut self, linker: &mut Linker, call: Site) -> Vec<String> {
        let name = values::name(linker, call);
        let own = own_prefix(linker, call, &name);
        if self.mounts.contains_key(&Target::Def(call)) {
            return self.of_mounted(linker, Target::Def(call), &own);
        }
        // Laravel's `Route::middleware(…)` makes nothing new.
        let is_new = !GROUPS.contains(&name.as_str())
            && linker.program.language != Language::Php
            && values::receiver(linker, call).is_none_or(|it| is_library(linker, it));
        let is_part = ["router", "blueprint", "namespace"].iter().any(|word| name.ends_with(word));
        let outer = match values::arguments(linker, call).first() {
            // Flask's `Api(blueprint)`.
            Some(base) if name == "api" => self.of_router(linker, *base),
            // An application is served at the root, and a part of one wherever it is mounted out of sight.
            _ if is_new => vec![if is_part { UNKNOWN } else { "" }.to_owned()],
            _ => self.of_call(linker, call),
        };
        let is_collection = name == "collection";
        outer.iter().map(|outer| join(if is_collection { collection(outer) } else { outer }, &own)).collect()
    }

    fn of_mounted(&mut self, linker: &mut Linker, mounted: Target, own: &str) -> Vec<String> {
        let mut prefixes = Vec::new();
        for &mount in self.mounts[&mounted].iter().take(MAX_PREFIXES) {
            if self.depth == DEPTH {
                break;
            }
            let path = values::first_text(linker, mount).or_else(|| {
                let prefix = values::option(linker, mount, PREFIX)?;
                Some(values::text(linker, prefix).unwrap_or_else(|| UNKNOWN.into()))
            });
            // Flask's `url_prefix` replaces the blueprint's own.
            let own = if values::option(linker, mount, &["url_prefix"]).is_some() { "" } else { own };
            let below = join(path.as_deref().unwrap_or_default(), own);
            self.depth += 1;
            prefixes.extend(self.of_call(linker, mount).iter().map(|outer| join(outer, &below)));
            self.depth -= 1;
        }
        prefixes.into_iter().unique().take(MAX_PREFIXES).collect()
    }
}

/// Whether a value names a package, as `express` does in `express.Router()`.
fn is_library(linker: &mut Linker, site: Site) -> bool {
    let is_import = |linker: &mut Linker, site| match linker.op(site) {
        Op::Attr(module, member) if *member == "default" => {
            matches!(linker.op(site.with(*module)), Op::Import(_))
        }
        op => matches!(op, Op::Import(_)),
    };
    std::iter::once(site).chain(values::definitions(linker, site)).any(|site| is_import(linker, site))
}

fn own_prefix(linker: &mut Linker, call: Site, name: &str) -> String {
    let is_group = GROUPS.contains(&name);
    let named = values::option_text(linker, call, if is_group { PREFIX } else { &PREFIX[..2] });
    let path = named.or_else(|| values::first_text(linker, call).filter(|_| is_group)).unwrap_or_default();
    if name == "resources" { join(&path, ":id") } else { path }
}

/// The innermost group whose closure a function is, or lies in.
fn group_around(linker: &mut Linker, at: FunctionRef) -> Option<Site> {
    let mut closures = linker.enclosing(at).into_iter().filter(|it| it.function != FunctionId::TOP_LEVEL);
    closures.find_map(|closure| {
        let created = linker.definition_of(closure);
        let is_named = !linker.signature(closure).name.is_empty();
        let mut users = values::users(linker, created).into_iter().filter(|_| !is_named);
        users.find(|user| linker.call(*user).is_some() && GROUPS.contains(&&*values::name(linker, *user)))
    })
}

/// The path of a resource's collection, given that of its members.
pub fn collection(member: &str) -> &str {
    member.strip_suffix("/:id").unwrap_or(member)
}

pub fn join(outer: &str, inner: &str) -> String {
    match (outer.trim_end_matches('/'), inner.trim_start_matches('^').trim_start_matches('/')) {
        (_, "") => outer.to_owned(),
        (outer, inner) => format!("{outer}/{inner}"),
    }
}
