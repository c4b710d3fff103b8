//! Recognises tests, vendored, generated and minified code by name.
//!
//! In doubt a file is product code: analysing a test costs a little time, skipping a view hides a weakness.

use rustc_hash::FxHashSet;

use crate::finding::SkipReason;
use crate::source::Entry;

/// Folders in which a name such as `test` or `vendor` is a word of the product's own domain.
const PRODUCT_FOLDERS: &[&str] = &[
    "commands",
    "components",
    "controller",
    "controllers",
    "endpoints",
    "handlers",
    "models",
    "pages",
    "routers",
    "routes",
    "views",
];

/// What the rest of a tree tells about its ambiguous folders.
pub struct Conventions<'a> {
    /// Sorted by path.
    entries: &'a [Entry],
    /// Folders named `vendor` that hold a feature about vendors.
    features: FxHashSet<&'a str>,
}

impl<'a> Conventions<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let feature = |entry: &'a Entry| {
            let (folder, file) = entry.path.rsplit_once('/')?;
            let words = ["controller", "handler", "route", "service", "views.py", "models.py", "urls.py"];
            (name(folder) == "vendor" && words.iter().any(|word| file.to_lowercase().contains(word)))
                .then_some(folder)
        };
        Self { entries, features: entries.iter().filter_map(feature).collect() }
    }

    /// Judges the parts of `path` that lie beyond its first `named` bytes.
    pub fn judge(&self, path: &str, named: usize) -> Option<SkipReason> {
        let mut in_product = false;
        let mut start = 0;
        for (end, _) in path.match_indices('/') {
            let (folder, part) = (&path[..end], &path[start..end]);
            let reason = if end > named { self.judge_folder(folder, part, in_product) } else { None };
            if reason.is_some() {
                return reason;
            }
            in_product |= PRODUCT_FOLDERS.iter().any(|name| name.eq_ignore_ascii_case(part))
                || ["src/main", "app/api"].iter().any(|ending| folder.ends_with(ending));
            start = end + 1;
        }
        if path.len() > named { judge_file(&path[start..], in_product) } else { None }
    }

    fn judge_folder(&self, folder: &str, part: &str, in_product: bool) -> Option<SkipReason> {
        let parent = &folder[..folder.len() - part.len()];
        Some(match part {
            "node_modules" | "bower_components" | "jspm_packages" | "site-packages" | "dist-packages"
            | "_vendor" | "vendored" | ".venv" | ".yarn" | ".tox" => SkipReason::Vendored,
            "venv" if self.has(folder, "/pyvenv.cfg") => SkipReason::Vendored,
            "third_party" | "third-party" | "thirdparty" | "3rdparty" if !in_product => SkipReason::Vendored,
            "vendor" if !in_product && !self.features.contains(folder) => SkipReason::Vendored,
            "_test" | "_tests" | "__tests__" | "__test__" | "__mocks__" | "__fixtures__" | "testdata"
            | "cypress" | "e2e" => SkipReason::Test,
            "tests" | "Tests" if !parent.contains("src/main/") => SkipReason::Test,
            "test" if !in_product => SkipReason::Test,
            "spec" if self.has(folder, "/spec_helper.rb") || self.has(folder, "/support/") => {
                SkipReason::Test
            }
            "it" | "testFixtures" | "integrationTest" | "androidTest" if self.has(parent, "main/java/") => {
                SkipReason::Test
            }
            "__generated__" | "generated-sources" | ".next" | ".nuxt" | ".svelte-kit" => {
                SkipReason::Generated
            }
            // Some packages commit nothing but `dist`.
            "dist" if self.has(parent, "package.json") && self.has(parent, "src/") => SkipReason::Generated,
            _ => return None,
        })
    }

    /// Whether any path starts with `folder` and then `rest`.
    fn has(&self, folder: &str, rest: &str) -> bool {
        let prefix = [folder, rest].concat();
        let first = self.entries.partition_point(|entry| entry.path < prefix);
        self.entries.get(first).is_some_and(|entry| entry.path.starts_with(&prefix))
    }
}

fn judge_file(name: &str, in_product: bool) -> Option<SkipReason> {
    let (stem, extension) = name.rsplit_once('.')?;
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    let is_script = matches!(extension, "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts");
    Some(match extension {
        _ if is_script && ends(&[".min", "-min", ".bundle"]) => SkipReason::Minified,
        _ if is_script && ends(&[".test", ".spec", ".e2e-spec", ".cy"]) => SkipReason::Test,
        _ if is_script && ends(&[".d", ".generated", "_pb"]) => SkipReason::Generated,
        "py" if matches!(stem, "conftest" | "tests") => SkipReason::Test,
        "py" if !in_product && (stem.starts_with("test_") || ends(&["_test"])) => SkipReason::Test,
        "py" if ends(&["_pb2", "_pb2_grpc"]) => SkipReason::Generated,
        "rb" if !in_product && ends(&["_spec", "_test"]) => SkipReason::Test,
        "php" if ends(&[".test"]) => SkipReason::Test,
        "go" if ends(&["_test"]) => SkipReason::Test,
        "go" if ends(&[".pb", ".pb.gw"]) || stem.starts_with("zz_generated") => SkipReason::Generated,
        _ => return None,
    })
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether a file has no extension, and lies where programs are kept.
pub fn may_be_script(path: &str) -> bool {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    !file.contains('.')
        && file.starts_with(|first: char| first.is_ascii_lowercase())
        && matches!(name(folder), "" | "bin" | "sbin" | "cgi-bin" | "exe" | "libexec" | "script" | "scripts")
}

/// Whether a file that has no front end is source code all the same.
pub fn lacks_front_end(path: &str) -> bool {
    const EXTENSIONS: &[&str] = &[
        "astro", "bash", "cc", "clj", "coffee", "cpp", "cs", "cshtml", "cxx", "dart", "erl", "ex", "exs",
        "fs", "groovy", "hpp", "hs", "ipynb", "jsp", "kt", "lua", "m", "ml", "mm", "pl", "pm", "ps1", "pyx",
        "r", "rs", "scala", "sh", "sol", "svelte", "swift", "vb", "vue", "zig",
    ];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::SkipReason::{Generated, Minified, Test, Vendored};
    use crate::source::Kind;

    #[test]
    fn product_code_with_a_misleading_name_is_analysed() {
        let mut expected = [
            ("tests/views.py", Some(Test)),
            ("shop/test_orders.py", Some(Test)),
            ("shop/commands/test_connection.py", None),
            ("shop/contest/latest.py", None),
            ("app/api/test/route.ts", None),
            ("packages/api/test/route.ts", Some(Test)),
            ("src/main/java/org/acme/test/Runner.java", None),
            ("src/main/java/org/acme/LoadTest.java", None),
            ("src/test/resources/demo/src/main/java/Demo.java", Some(Test)),
            ("app/models/ab_test.rb", None),
            ("lib/parser_spec.rb", Some(Test)),
            ("src/Entity/SpeedTest.php", None),
            ("openapi/spec/loader.py", None),
            ("vendor/acme/http/client.go", Some(Vendored)),
            ("app/controllers/vendor/orders_controller.rb", None),
            ("apps/vendor/views.py", None),
            ("apps/vendor/forms.py", None),
            ("web/package.json", None),
            ("web/src/index.js", None),
            ("web/dist/index.js", Some(Generated)),
            ("published/dist/index.js", None),
            ("static/admin.js", None),
            ("static/app.min.js", Some(Minified)),
        ];
        expected.sort();
        let entries = expected.map(|(path, _)| Entry { path: path.to_owned(), kind: Kind::File(None) });
        let conventions = Conventions::new(&entries);
        assert_eq!(expected.map(|(path, _)| (path, conventions.judge(path, 0))), expected);
    }

    #[test]
    fn a_folder_that_the_user_named_is_not_judged() {
        let conventions = Conventions::new(&[]);
        assert_eq!(conventions.judge("tests/app/views.py", "tests/app".len()), None);
        assert_eq!(conventions.judge("tests/app/tests/a.py", "tests/app".len()), Some(Test));
    }
}
