//! A controller's `before_action` checks, which are lowered into each action that they guard.

use super::literals::spelt;
use super::parts;
use crate::facts::build::Builder;
use crate::facts::tree::Node;

/// Both what is noted within a filter, and the label that its `return` leaves.
pub const IN_FILTER: &str = "<filter>";

/// A filter that responds stops the action from running.
pub fn responds(method: &str) -> bool {
    matches!(method, "render" | "head" | "redirect_to" | "redirect_back") || method.starts_with("render_")
}

pub fn lower(b: &mut Builder, action: Node) {
    let is_controller = b.namespace.is_some_and(|class| class.ends_with("Controller"));
    let Some(class) = action.ancestors().take_while(|_| is_controller).last() else { return };
    let declarations =
        parts(class).filter(|call| matches!(call.field_text("method"), "before_action" | "before_filter"));
    let lists = declarations.filter_map(|call| call.field("arguments"));
    let names =
        lists.filter(|list| covers(*list, action.field_text("name"))).flat_map(parts).filter_map(spelt);
    let method = |name| class.all("method").find(|method| method.field_text("name") == name);
    for filter in
        names.filter(|name| *name != action.field_text("name")).filter_map(method).filter(checks_input)
    {
        b.labelled(IN_FILTER.into(), |b| {
            b.scope(|b| {
                b.note(IN_FILTER, "");
                b.field(filter, "body");
            });
        });
    }
}

/// Whether the options of a `before_action` make it certain to run before `action`.
fn covers(arguments: Node, action: &str) -> bool {
    arguments.all("pair").all(|option| {
        let mut listed = option.descendants().skip(1);
        let is_listed = listed.any(|name| name.text().trim_start_matches(':') == action);
        match option.field_text("key").trim_start_matches(':') {
            "only" => is_listed,
            "except" => !is_listed,
            _ => false,
        }
    })
}

fn checks_input(filter: &Node) -> bool {
    let mut names = filter.descendants().filter(|name| name.kind() == "identifier").map(Node::text);
    names.clone().any(|name| name == "params") && names.any(|name| responds(name) || name == "raise")
}
