//! Finds the routes that a program serves. Frameworks declare them in few ways: by an annotation on the handler,
//! by a call that is given the handler, as a resource, or by the file's place.

use itertools::Itertools;

use super::methods::method;
use super::prefixes::{Prefixes, collection, join};
use super::values::{self, UNKNOWN};
use super::{Route, Spot};
use crate::facts::ir::{Entry, FileId, FunctionId, Op};
use crate::facts::link::{Effort, FunctionRef, Linker, Site, Target};
use crate::language::Language;

/// Calls that take a path and a handler, and are told the methods apart from their name, if at all.
#[rustfmt::skip]
const DECLARING: &[&str] = &[
    "all", "any", "route", "match", "map", "add", "handle", "handlefunc", "handlerfunc", "method",
    "methodfunc", "add_route", "addroute", "add_url_rule", "add_api_route", "add_resource",
    "add_org_resource", "api_route",
];

/// Django's, whose paths start with no slash.
const LISTING: &[&str] = &["path", "re_path", "url"];

const ROUTERS: &[&str] = &[
    "app", "mux", "server", "express", "fastify", "hono", "gin", "echo", "chi", "fiber", "spark", "javalin",
    "flask", "fastapi",
];

/// Their `get` and `post` may take a path and a callback too.
const CLIENTS: &[&str] =
    &["$", "jquery", "axios", "request", "requests", "superagent", "supertest", "needle", "https"];

pub struct Finder<'l, 'p> {
    pub linker: &'l mut Linker<'p>,
    pub prefixes: Prefixes<'l>,
    pub routes: Vec<Route>,
}

/// The arguments of a call that may declare a route.
struct Given {
    methods: Vec<String>,
    paths: Vec<String>,
    /// All the others, and the project's function or class that the last such one names.
    handlers: Vec<Site>,
    handler: Option<Site>,
}

impl Finder<'_, '_> {
    pub fn file(mut self, file: FileId, calls: &[(Site, String)]) -> Vec<Route> {
        let facts = self.linker.file(file);
        let at = |function| FunctionRef { file, function };
        let mut annotations = Vec::new();
        // Ruby has none but those that its front end makes up.
        let is_annotated = self.language() != Language::Ruby;
        for id in (0..facts.functions.len()).map(FunctionId::at).filter(|_| is_annotated) {
            let function = facts.function(id);
            let own = function.annotations.iter().map(|value| at(function.parent).at(*value)).collect_vec();
            annotations.extend(&own);
            self.annotated(at(id), &own);
        }
        for class in &facts.classes {
            let class = at(class.parent).at(class.created);
            annotations.extend(values::bases(self.linker, class));
            self.annotated_class(class);
        }
        annotations.sort_unstable();
        for (call, name) in calls.iter().filter(|(call, _)| annotations.binary_search(call).is_err()) {
            self.resource(*call, name).or_else(|| self.declared(*call, name));
        }
        self.placed(file);
        self.routes
    }

    pub fn language(&self) -> Language {
        self.linker.program.language
    }

    pub fn add(
        &mut self,
        at: Site,
        prefixes: &[String],
        path: &str,
        methods: &[String],
        handler: Option<&str>,
    ) {
        let spot = Spot::of(self.linker, at);
        self.routes.extend(prefixes.iter().map(|prefix| Route {
            methods: methods.to_vec(),
            path: join(prefix, path),
            handler: handler.map(str::to_owned),
            spot: spot.clone(),
        }));
    }

    /// `@app.route("/x")`, `@GetMapping("/x")`, `@GET @Path("/x")`, `@Get(":id")`, `#[Route("/x")]`.
    fn annotated(&mut self, handler: FunctionRef, annotations: &[Site]) {
        let named = annotations.iter().map(|it| (*it, values::name(self.linker, *it))).collect_vec();
        for (annotation, name) in &named {
            let own = method(name.trim_end_matches("mapping"));
            if own.is_none() && !matches!(&**name, "route" | "api_route" | "requestmapping" | "all") {
                continue;
            }
            let apart = named.iter().find(|(_, name)| name == "path").map(|(path, _)| *path);
            let paths = self.paths(apart.unwrap_or(*annotation));
            let is_python = self.language() == Language::Python;
            if is_python && !paths.iter().all(|path| path.is_empty() || path.starts_with(['/', '…'])) {
                continue;
            }
            let mut methods = own.map_or_else(|| self.listed_methods(*annotation), |own| vec![own]);
            methods.extend((methods.is_empty() && is_python).then(|| "GET".to_owned()));
            let prefixes = match values::receiver(self.linker, *annotation) {
                Some(_) if is_python => self.prefixes.of_call(self.linker, *annotation),
                _ => self.class_prefixes(handler, name.ends_with("mapping")),
            };
            let name = self.linker.function_name(handler);
            paths.iter().for_each(|path| self.add(*annotation, &prefixes, path, &methods, Some(&name)));
        }
    }

    /// An annotation's paths. One that has none serves its class's.
    fn paths(&mut self, annotation: Site) -> Vec<String> {
        let written = values::option(self.linker, annotation, &["path", "rule", "urlPatterns"])
            .or_else(|| values::arguments(self.linker, annotation).first().copied());
        let paths = written.map_or_else(|| vec![String::new()], |paths| values::texts(self.linker, paths));
        if paths.is_empty() { vec![UNKNOWN.into()] } else { paths }
    }

    fn class_prefixes(&mut self, handler: FunctionRef, is_whole: bool) -> Vec<String> {
        let class =
            self.linker.signature(handler).owner.map(|it| self.linker.definition_of(handler).with(it));
        let annotations = class.map(|class| values::bases(self.linker, class)).unwrap_or_default();
        let names = annotations.iter().map(|it| values::name(self.linker, *it)).collect_vec();
        let wanted =
            if self.language() == Language::Java { &["requestmapping", "path"][..] } else { &["controller"] };
        let mut named = annotations.iter().zip(&names);
        let prefix = named.rfind(|(_, name)| wanted.contains(&name.as_str()));
        // JAX-RS and Nest are given a prefix for all at start-up, and the facts leave out a PHP class's attributes.
        let outer = if is_whole { "/" } else { UNKNOWN };
        let paths = prefix.map_or_else(|| vec![String::new()], |(prefix, _)| self.paths(*prefix));
        paths.iter().map(|path| join(outer, path)).collect()
    }

    /// `@WebServlet("/x")` or `@api.route("/x")`, on a class that has a method for each of HTTP's.
    fn annotated_class(&mut self, class: Site) {
        for annotation in values::bases(self.linker, class) {
            if matches!(&*values::name(self.linker, annotation), "webservlet" | "route") {
                let (methods, name) = (self.handled_methods(class), self.linker.definition_name(class));
                let prefixes = self.prefixes.of_call(self.linker, annotation);
                for path in self.paths(annotation) {
                    self.add(annotation, &prefixes, &path, &methods, Some(&name));
                }
            }
        }
    }

    /// `app.get("/x", h)`, `mux.HandleFunc("GET /x", h)`, `path("x/", view)`, `get "x", to: "a#b"` and their like.
    fn declared(&mut self, call: Site, name: &str) -> Option<()> {
        let own = method(name.trim_start_matches("add_"));

        if own.is_none() && !self.is_listing(name) && !DECLARING.contains(&name) {
            return None;
        }

        let (mut methods, mut paths, mut handlers) = (Vec::from_iter(own), Vec::new(), Vec::new());
        for argument in values::arguments(self.linker, call) {
            let (listed, texts) = (self.methods_in(argument), values::texts(self.linker, argument));
            if paths.is_empty() && methods.is_empty() && !listed.is_empty() {
                methods = listed;
            } else if paths.is_empty() && handlers.is_empty() && !texts.is_empty() {
                paths = texts;
            } else {
                handlers.push(argument);
            }
        }
        handlers.extend(values::option(self.linker, call, &["handler", "view_func", "endpoint", "<block>"]));
        if paths.is_empty() {
            paths.push(self.path_apart(call, name)?);
        }
        let handler = handlers.iter().rev().find_map(|handler| self.handler(*handler));
        let given = Given { methods, paths, handlers, handler };
        self.is_route(call, name, &given).then(|| self.add_declared(call, given))
    }

    fn is_listing(&self, name: &str) -> bool {
        LISTING.contains(&name) && self.language() == Language::Python
    }

    /// Maps, caches and clients have a `get` too.
    fn is_route(&mut self, call: Site, name: &str, given: &Given) -> bool {
        let Given { methods, paths, handlers, handler } = given;
        let is_rooted = paths.iter().all(|path| path.contains('/') && !path.contains("://"));
        let is_path = is_rooted || *paths == [""];
        match values::receiver(self.linker, call) {
            _ if self.is_in_rails_routes(call) => true,
            _ if handlers.is_empty() => false,
            _ if self.is_listing(name) => {
                values::goes_by(self.linker, call, |word| word == "django")
                    && handlers.iter().all(|it| values::name(self.linker, *it) != "include")
            }
            // These also open a group, or mount a router.
            _ if name == "route" && self.language() != Language::Python && handlers.len() == 1 => false,
            Some(router) if values::goes_by(self.linker, router, |word| CLIENTS.contains(&word)) => false,
            Some(router) if values::goes_by(self.linker, router, is_router) => {
                is_path || matches!(self.language(), Language::Php | Language::Go) && methods.len() == 1
            }
            _ if self.language() == Language::Ruby => is_rooted && handler.is_some(),
            _ => is_path && (handler.is_some() || name.starts_with("handle")),
        }
    }

    fn add_declared(&mut self, call: Site, Given { mut methods, paths, handler, .. }: Given) {
        if methods.is_empty() {
            methods = self.listed_methods(call);
        }
        if let Some(handler) = handler.filter(|_| methods.is_empty()) {
            methods = self.handled_methods(handler);
        }
        let mut prefixes = self.prefixes.of_call(self.linker, call);
        if values::option_text(self.linker, call, &["on"]).is_some_and(|on| on == "collection") {
            prefixes = prefixes.iter().map(|member| collection(member).to_owned()).collect();
        }
        let handler = handler.map(|it| self.linker.definition_name(it)).filter(|name| !name.is_empty());
        for path in &paths {
            let (methods, path) =
                match path.split_once(' ').and_then(|(own, path)| Some((method(own)?, path))) {
                    Some((own, path)) => (&vec![own], path.trim()),
                    None => (&methods, path.as_str()),
                };
            self.add(call, &prefixes, path, methods, handler.as_deref());
        }
    }

    /// The path of `route("/x").get(h)`, `route({url: "/x"})` and `get "x" => "a#b"`.
    fn path_apart(&mut self, call: Site, name: &str) -> Option<String> {
        if name == "route" {
            return values::option_text(self.linker, call, &["url", "path"]);
        } else if self.is_in_rails_routes(call) {
            let map = *values::arguments(self.linker, call).first()?;
            let Op::Object(entries) = self.linker.op(map) else { return None };
            return match *entries.first()? {
                Entry::Field(path, _) => Some(path.to_string()),
                Entry::Computed(path, _) => values::text(self.linker, map.with(path)),
                _ => None,
            };
        }
        let mut link = call;
        loop {
            link = values::receiver(self.linker, link)?;
            if matches!(&*values::name(self.linker, link), "route" | "path" | "combo") {
                return values::first_text(self.linker, link).map(|_| String::new());
            }
        }
    }

    /// The project's function or class that an argument is, or wraps as `View.as_view()` and `auth(handler)` do.
    fn handler(&mut self, argument: Site) -> Option<Site> {
        let mut candidates = vec![argument];
        candidates
            .extend(values::receiver(self.linker, argument).filter(|_| self.language() == Language::Python));
        candidates.extend(values::arguments(self.linker, argument));
        candidates.into_iter().rev().find_map(|candidate| {
            self.linker.resolve(candidate, Effort::LOCAL).into_iter().find_map(|target| match target {
                Target::Def(site) if matches!(self.linker.op(site), Op::Function(_) | Op::Class(_)) => {
                    Some(site)
                }
                _ => None,
            })
        })
    }

    pub fn is_in_rails_routes(&self, call: Site) -> bool {
        let path = self.linker.path(call.function.file);
        self.language() == Language::Ruby && (path.ends_with("routes.rb") || path.contains("config/routes/"))
    }
}

pub fn is_router(word: &str) -> bool {
    let word = word.trim_start_matches('$');
    ROUTERS.contains(&word) || ["router", "route", "group"].iter().any(|ending| word.ends_with(ending))
}
