//! Imports run one way: down the table of layers in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;

/// Each group of modules, with what it may not import although that lies below it.
const STRANGERS: [(&str, &str); 3] = [
    (
        "remote engine graph cache",
        "workbench improve report import memory verify rules facts scope source finding",
    ),
    ("report import", "verify rules facts"),
    ("memory", "verify rules facts"),
];

/// Each file's module, and each other module that it names.
fn imports(src: &Utf8Path) -> BTreeSet<(String, String)> {
    let path = Regex::new(r"\bcrate::(\w*)").unwrap();
    let mut imports = BTreeSet::new();
    for file in ignore::Walk::new(src).flatten().filter(|it| it.path().extension() == Some("rs".as_ref())) {
        let file = Utf8Path::from_path(file.path()).unwrap();
        let module = file.strip_prefix(src).unwrap().iter().next().unwrap().trim_end_matches(".rs");
        let text = fs::read_to_string(file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let named = code.flat_map(|line| path.captures_iter(line)).map(|found| found[1].to_owned());
        imports.extend(named.filter(|other| other != module).map(|other| (module.to_owned(), other)));
    }
    imports
}

#[test]
fn a_module_imports_only_those_below_it() {
    let project = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(project.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let cells = rows.map_while(|row| row.strip_prefix('|')?.split('|').next());
    let layers = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect_vec();

    let library = fs::read_to_string(project.join("src/lib.rs")).unwrap();
    let modules = library.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    assert_eq!(layers.iter().copied().sorted().collect_vec(), modules.sorted().collect_vec());

    let depth = |module: &str| layers.iter().position(|layer| *layer == module);
    let has = |names: &str, name: &str| names.split(' ').contains(&name);
    let is_wrong = |(module, other): &&(String, String)| {
        depth(other) <= depth(module)
            || STRANGERS.iter().any(|(group, barred)| has(group, module) && has(barred, other))
    };
    let imports = imports(&project.join("src"));
    assert!(imports.contains(&("cli".into(), "engine".into())));
    assert_eq!(imports.iter().filter(is_wrong).collect_vec(), Vec::<&(String, String)>::new());
}

#[test]
fn the_audit_of_the_seams_names_code_and_tests_that_exist() {
    let project = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ignore::Walk::new(project.join("tests/cli")).flatten();
    let tests: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    let page = fs::read_to_string(project.join("docs/seams.md")).unwrap();
    let is_missing = |name: &&str| match name.split_once(".rs:") {
        Some((file, function)) => {
            let code = fs::read_to_string(project.join(format!("src/{file}.rs"))).unwrap_or_default();
            !['(', '<'].iter().any(|next| code.contains(&format!("fn {function}{next}")))
        }
        None => name.matches('_').count() > 2 && !tests.contains(&format!("fn {name}(")),
    };
    assert_eq!(page.split('`').skip(1).step_by(2).filter(is_missing).collect_vec(), [""; 0]);
}
