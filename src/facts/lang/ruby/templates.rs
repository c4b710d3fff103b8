//! ERB templates, which are lowered as a method of the controller that renders them.

use itertools::Itertools;

use super::definitions::define;
use super::imports::specifier;
use super::parts;
use crate::facts::build::{Builder, THIS};
use crate::facts::lang::folder_of;
use crate::facts::tree::Node;

/// The import by which a template names its controller, which only its path tells.
pub const CONTROLLER: &str = "<controller>";

/// What follows the code of a template. It is an empty statement, and marks the file as one.
const ENDING: &str = "\n;;;";

/// The code in a template's tags, each byte in its place. `<%==` becomes a call of `raw`.
pub fn code(template: &str) -> String {
    let blank =
        |text: &str| text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    let (mut code, mut rest) = (String::with_capacity(template.len()), template);
    while let Some((page, tag)) = rest.split_once("<%") {
        let (inside, after) = tag.split_once("%>").unwrap_or((tag, ""));
        let (opening, statements) = match inside.strip_prefix("== ") {
            Some(unescaped) => (";raw ", unescaped),
            None if inside.trim_start().starts_with(['#', '%']) && !inside.trim().contains('\n') => ("", ""),
            None if inside.starts_with('#') => ("", ""),
            None => (";", inside.trim_start_matches(['=', '-'])),
        };
        code += &blank(page);
        code += opening;
        code += &blank(&rest[page.len()..page.len() + 2 + inside.len() - statements.len()])[opening.len()..];
        code += statements.strip_suffix('-').unwrap_or(statements);
        code += if statements.ends_with('-') { " ; " } else { "; " };
        rest = after;
    }
    code + &blank(rest) + ENDING
}

pub fn is_one(root: Node) -> bool {
    root.text().ends_with(ENDING.trim_start())
}

pub fn lower(b: &mut Builder, root: Node) {
    let controller = b.import(root, CONTROLLER);
    let view = b.class(root, "", vec![controller]);
    b.scope(|b| {
        b.bind(THIS, view);
        define(b, root, "<template>", |b| b.sequence(root, parts(root)));
    });
}

/// `app/views/admin/line_items/show.html.erb` belongs to `Admin::LineItemsController`.
pub fn controller(path: &str) -> String {
    let capitalised = |word: &str| {
        let (first, rest) = word.split_at_checked(1).unwrap_or_default();
        first.to_uppercase() + rest
    };
    let folders = folder_of(path).rsplit("views/").next().unwrap_or_default().split('/');
    let name = folders.map(|folder| folder.split('_').map(capitalised).join("")).join("::");
    specifier("", &format!("{name}Controller"))
}
