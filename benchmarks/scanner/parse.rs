//! The floor for a scan: reads the source files of a folder and parses them on all cores, and does no more.

use ousast::language::Syntax;
use rayon::prelude::*;

fn main() {
    let folder = std::env::args().nth(1).expect("usage: parse FOLDER");
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files: Vec<_> =
        walk.filter_map(|entry| Some((Syntax::of_path(entry.path().to_str()?)?, entry))).collect();
    let nodes: usize = files
        .par_iter()
        .map_init(tree_sitter::Parser::new, |parser, (syntax, entry)| {
            parser.set_language(&grammar(*syntax)).expect("the grammars suit the library");
            let text = std::fs::read(entry.path()).expect("the file is readable");
            parser.parse(text, None).expect("nothing cancels it").root_node().descendant_count()
        })
        .sum();
    println!("{} files, {nodes} nodes", files.len());
}

fn grammar(syntax: Syntax) -> tree_sitter::Language {
    match syntax {
        Syntax::Python => tree_sitter_python::LANGUAGE,
        Syntax::JavaScript => tree_sitter_javascript::LANGUAGE,
        Syntax::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Syntax::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Syntax::Java => tree_sitter_java::LANGUAGE,
        Syntax::Php => tree_sitter_php::LANGUAGE_PHP,
        Syntax::Go => tree_sitter_go::LANGUAGE,
        Syntax::Ruby | Syntax::Erb => tree_sitter_ruby::LANGUAGE,
        Syntax::C => tree_sitter_c::LANGUAGE,
    }
    .into()
}
