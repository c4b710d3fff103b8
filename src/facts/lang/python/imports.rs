//! Finds Python modules, with no knowledge of `sys.path`, and tells what a package publishes.

use ustr::ustr;

use crate::facts::file::Role;
use crate::facts::ir::{FileId, FunctionId};
use crate::facts::lang::{folder_of, join, stem};
use crate::facts::link::{FunctionRef, Linker, Target, Targets};

pub fn module(linker: &mut Linker, from: FileId, specifier: &str) -> Targets {
    let dotted = specifier.trim_start_matches('.');
    let (importer, relative) = (linker.path(from), dotted.replace('.', "/"));
    let dots = specifier.len() - dotted.len();
    if dots > 0 {
        let path = join(folder_of(importer), &("../".repeat(dots - 1) + &relative));
        return path
            .map(|path| at(linker, &path).unwrap_or(Target::Folder(ustr(&path))))
            .into_iter()
            .collect();
    }
    let mut roots = roots(linker, importer, dotted.split('.').next().unwrap_or(dotted)).into_iter();
    let found = roots.find_map(|root| module_or_folder(linker, &join(root, &relative)?));
    match found {
        // A folder with no `__init__.py` loses to an installed package of the same name.
        Some(folder @ Target::Folder(_)) => linker.api(dotted).into_iter().chain([folder]).collect(),
        Some(module) if module != Target::Module(from) => Targets::from_slice(&[module]),
        _ => linker.api(dotted),
    }
}

/// The folders from which `import top` may start, the nearest to the importer first.
fn roots<'p>(linker: &mut Linker<'p>, importer: &str, top: &str) -> Vec<&'p str> {
    let mut roots = Vec::new();
    for file in linker.files_with(Role::PathPart.key(top)) {
        let path = linker.path(file);
        let folders = std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| folder_of(path)));
        let named = folders.filter(|folder| stem(folder) == top);
        roots.extend(named.map(|found| (folder_of(found), found != path)));
    }
    roots.sort_unstable();
    roots.dedup();
    let is_above =
        |root: &str| root.is_empty() || importer.strip_prefix(root).is_some_and(|rest| rest.starts_with('/'));
    let mut is_package =
        |folder: &str| join(folder, "__init__.py").and_then(|path| linker.file_at(&path)).is_some();
    roots.retain(|(root, is_folder)| {
        let is_importable = is_above(root) || *is_folder && is_package(&format!("{root}/{top}"));
        is_importable && (root.is_empty() || !is_package(root))
    });
    roots.sort_by_key(|(root, _)| (!is_above(root), std::cmp::Reverse(root.len())));
    roots.into_iter().map(|(root, _)| root).collect()
}

fn at(linker: &mut Linker, path: &str) -> Option<Target> {
    let package = linker.file_at(&join(path, "__init__.py")?);
    package.or_else(|| linker.file_at(&format!("{path}.py"))).map(Target::Module)
}

fn module_or_folder(linker: &mut Linker, path: &str) -> Option<Target> {
    at(linker, path).or_else(|| (!linker.files_below(path).is_empty()).then(|| Target::Folder(ustr(path))))
}

pub fn submodule(linker: &mut Linker, module: Target, name: &str) -> Option<Target> {
    let folder = match module {
        Target::Folder(folder) => folder.as_str(),
        Target::Module(file) if stem(linker.path(file)) == "__init__" => folder_of(linker.path(file)),
        _ => return None,
    };
    module_or_folder(linker, &join(folder, name)?)
}

pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let (function, path) = (linker.signature(at), linker.path(at.file));
    let is_hidden = |name: &str| name.starts_with('_') && !name.starts_with("__");
    let is_reachable = function.parent == FunctionId::TOP_LEVEL && !function.name.is_empty();
    if !is_reachable || function.is_private || is_hidden(&linker.function_name(at)) {
        return false;
    }
    let manifests = linker.nearest(at.file, &["pyproject.toml", "setup.py", "setup.cfg"]);
    let is_shipped = manifests.iter().any(|manifest| linker.folder(*manifest) == folder_of(path))
        || join(folder_of(path), "__init__.py").is_some_and(|package| linker.file_at(&package).is_some());
    let is_for_development = stem(path) == "setup" || path.split('/').any(|folder| folder == "testing");
    // What no package exports is there for outsiders only if the library has no use for it itself.
    is_shipped
        && !is_for_development
        && describe_a_library(linker, &manifests)
        && (is_exported(linker, at)
            || !path.split('/').any(is_hidden) && linker.callers(at).iter().all(|call| call.function == at))
}

/// Whether the function, or its class, is in a module that stands alone or is named by a package around it.
fn is_exported(linker: &mut Linker, at: FunctionRef) -> bool {
    let (path, qualified) = (linker.path(at.file), linker.function_name(at));
    let name = ustr(qualified.split('.').next().unwrap_or_default());
    let folders = std::iter::successors(Some(folder_of(path)), |folder| {
        (!folder.is_empty()).then(|| folder_of(folder))
    });
    let packages: Vec<_> =
        folders.map_while(|folder| linker.file_at(&join(folder, "__init__.py")?)).collect();
    packages.is_empty()
        || packages.into_iter().any(|package| {
            linker.top_level(package, name).is_some()
                || linker.wildcards(package).iter().any(|module| module.ends_with(stem(path)))
        })
}

/// Many libraries have a command too, and many applications are packaged, so the manifests' other words decide.
fn describe_a_library(linker: &mut Linker, manifests: &[FileId]) -> bool {
    let is_in_workspace =
        manifests.iter().any(|it| matches!(stem(folder_of(linker.folder(*it))), "packages" | "libs"));
    let mut says = |words: &[&str]| linker.says_any(manifests, words);
    let is_built =
        says(&["[build-system]", "setup(", "[metadata]"]) && !says(&["Private ::", "package-mode = false"]);
    let is_for_users = says(&[":: End Users", ":: System Administrators", ":: Application"]);
    let is_run = is_for_users || says(&["console_scripts", ".scripts]", "scripts=", "gunicorn", "uwsgi"]);
    let is_imported = says(&["Audience :: Developers", "Typing :: Typed", "py.typed"]) || is_in_workspace;
    is_built && (!is_run || says(&[":: Libraries"]) || is_imported && !is_for_users)
}
