//! The routes that a framework derives by convention: from a resource's name, or from a file's place.

use itertools::Itertools;

use super::methods::METHODS;
use super::prefixes::join;
use super::routes::{Finder, is_router};
use super::{Route, Spot, values};
use crate::facts::ir::FileId;
use crate::facts::link::Site;
use crate::language::Language;

/// What a resource serves: Rails' name for the action, Laravel's, the methods, and the path below the collection.
const ACTIONS: [(&str, &str, &[&str], &str); 7] = [
    ("index", "index", &["GET"], ""),
    ("create", "store", &["POST"], ""),
    ("new", "create", &["GET"], "new"),
    ("show", "show", &["GET"], ":id"),
    ("edit", "edit", &["GET"], ":id/edit"),
    ("update", "update", &["PUT", "PATCH"], ":id"),
    ("destroy", "destroy", &["DELETE"], ":id"),
];

impl Finder<'_, '_> {
    /// Rails' `resources :orders`, Laravel's `Route::resource("orders", …)`, Django REST's `router.register(…)`.
    pub fn resource(&mut self, call: Site, name: &str) -> Option<()> {
        let is_rails = self.is_in_rails_routes(call);
        let has_forms = match (name, self.language()) {
            ("resources" | "resource", Language::Ruby) if is_rails => true,
            ("resource" | "apiresource", Language::Php) | ("register", Language::Python) => {
                let router = values::receiver(self.linker, call)?;
                values::goes_by(self.linker, router, is_router).then_some(name == "resource")?
            }
            _ => return None,
        };
        let [only, except] = ["only", "except"].map(|option| {
            values::option(self.linker, call, &[option]).map(|actions| values::texts(self.linker, actions))
        });
        let arguments = values::arguments(self.linker, call).into_iter().take(if is_rails { 16 } else { 1 });
        let named = arguments.filter_map(|argument| values::text(self.linker, argument)).collect_vec();
        let paths = values::option_text(self.linker, call, &["path"]).map_or(named, |path| vec![path]);
        let prefixes = self.prefixes.of_call(self.linker, call);
        let is_singular = is_rails && name == "resource";
        for (path, (rails, laravel, methods, below)) in paths.iter().cartesian_product(ACTIONS) {
            let action = if is_rails { rails } else { laravel };
            let lists = |actions: &Vec<String>| actions.iter().any(|listed| listed == action);
            let is_served = only.as_ref().is_none_or(lists)
                && !except.as_ref().is_some_and(lists)
                && (has_forms || !matches!(rails, "new" | "edit"))
                && !(is_singular && action == "index");
            let below = if rails == "new" { action } else { below };
            let below = if is_singular { below.trim_start_matches(":id") } else { below };
            let methods = methods.iter().map(|method| (*method).to_owned()).collect_vec();
            if is_served {
                self.add(call, &prefixes, &join(&path.replace('.', "/:id/"), below), &methods, Some(action));
            }
        }
        Some(())
    }

    /// Next's `app/x/route.ts` and `pages/api/x.ts`, and SvelteKit's `routes/x/+server.ts`.
    pub fn placed(&mut self, file: FileId) -> Option<()> {
        if self.language() != Language::JavaScript {
            return None;
        }
        let stem = format!("/{}", self.linker.path(file).rsplit_once('.')?.0);
        let below =
            |folder: &str, name: &str| Some(stem.strip_suffix(name)?.split_once(folder)?.1.to_owned());
        let path = (below("/app/", "/route").or_else(|| below("/routes/", "/+server"))).or_else(|| {
            Some(format!("api/{}", stem.split_once("/pages/api/")?.1.trim_end_matches("/index")))
        })?;
        let variables = self.linker.file(file).variables.iter().map(|variable| variable.name.to_string());
        let methods = variables.filter(|name| METHODS.contains(&name.as_str())).collect_vec();
        let path = format!("/{}", path.split('/').filter(|folder| !folder.starts_with('(')).join("/"));
        let spot = Spot { path: self.linker.path(file).to_owned(), line: 1 };
        if !methods.is_empty() || stem.contains("/pages/api/") {
            self.routes.push(Route { methods, path, handler: None, spot });
        }
        Some(())
    }
}
