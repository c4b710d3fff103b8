//! Lowers JSX, and the ways in which components get their data: properties and state.

use super::expressions::lower;
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, CONSTRUCTOR, Const, Entry, Value};
use crate::facts::tree::Node;

/// A component is called with its properties. An HTML element's attributes are written to `jsx.TAG`.
pub fn element(b: &mut Builder, node: Node) -> Value {
    let tag = node.field("open_tag").unwrap_or(node);
    let component = tag
        .field("name")
        .filter(|name| name.text().starts_with(char::is_uppercase) || name.first().is_some());
    let target = match component {
        Some(name) => lower(b, name),
        None => {
            let jsx = b.global(tag, "jsx");
            b.attr(tag, jsx, tag.field_text("name"))
        }
    };
    let mut properties = Vec::new();
    for attribute in tag.fields("attribute") {
        let Some(name) = attribute.first().filter(|_| attribute.kind() == "jsx_attribute") else {
            properties.push(Entry::Spread(lower(b, attribute)));
            continue;
        };
        let value = b.maybe(attribute, attribute.children().nth(1));
        match component {
            Some(_) => properties.push(Entry::Field(name.name(), value)),
            None => b.set_attr(attribute, target, name.name(), value),
        }
    }
    let is_child =
        |child: &Node| child.role().is_empty() && child.kind() != "jsx_text" && node.kind() == "jsx_element";
    let children: Vec<_> =
        node.children().filter(is_child).map(|child| Entry::Item(lower(b, child))).collect();
    if component.is_some() {
        properties.push(Entry::Field("children".into(), b.object(node, children)));
        let properties = b.object(tag, properties);
        b.call(tag, target, [Arg::positional(properties)]);
    }
    // The framework escapes what an element holds.
    b.constant(node, Const::Other)
}

/// Gives a class that extends a `Component` the constructor that it inherits, which keeps its properties.
pub fn keep_properties(b: &mut Builder, node: Node, class: Value) {
    let is_component = |heritage: &Node| {
        heritage.text().split(['<', ' ', '.']).any(|word| matches!(word, "Component" | "PureComponent"))
    };
    let Some(heritage) = node.find("class_heritage").filter(is_component) else { return };
    let signature = Signature { name: CONSTRUCTOR.into(), owner: Some(class), ..Signature::default() };
    let constructor = b.function(heritage, signature, |b| {
        let this = b.param(heritage, THIS, ParamKind::Receiver);
        let properties = b.param(heritage, "props", ParamKind::Single);
        b.set_attr(heritage, this, "props", properties);
    });
    b.member(class, CONSTRUCTOR, constructor);
}

/// `[value, setValue] = useState(first)` declares a variable, and a function that assigns it. Nothing if the
/// declarator is not of that form.
pub fn state(b: &mut Builder, declarator: Node) -> Option<()> {
    let mut names = declarator.field("name").filter(|names| names.kind() == "array_pattern")?.children();
    let call = declarator.field("value").filter(|call| call.field_text("function").ends_with("useState"))?;
    let (variable, setter) = (names.next()?, names.next()?);
    let first = b.maybe(call, call.field("arguments").and_then(Node::first));
    b.bind(variable.name(), first);
    let function = b.function(setter, Signature::default(), |b| {
        let next = b.param(setter, "<state>", ParamKind::Single);
        b.assign(setter, variable.name(), next);
    });
    b.bind(setter.name(), function);
    Some(())
}
