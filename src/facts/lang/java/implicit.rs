//! The code that is not written: a record's members, those that Lombok generates, and a mapper's statements.

use super::classes::parameters;
use super::types::{declared_type, has_modifier, written_annotations};
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Value};
use crate::facts::tree::Node;

/// A class whose written members have been lowered.
pub struct Generator<'t> {
    pub node: Node<'t>,
    pub class: Value,
    pub members: Vec<Node<'t>>,
}

impl Generator<'_> {
    /// Adds a method, unless one is written with that name and as many parameters.
    fn method(
        &self,
        b: &mut Builder,
        at: Node,
        name: &str,
        arity: usize,
        body: impl FnOnce(&mut Builder, Value),
    ) {
        let is_written = self.members.iter().any(|member| {
            let written = if member.kind() == "constructor_declaration" {
                CONSTRUCTOR
            } else {
                member.field_text("name")
            };
            written == name && member.field("parameters").is_some_and(|list| list.children().count() == arity)
        });
        if is_written {
            return;
        }
        let signature = Signature {
            name: name.into(),
            owner: Some(self.class),
            is_private: true,
            ..Signature::default()
        };
        let method = b.function(at, signature, |b| {
            let this = b.param(at, THIS, ParamKind::Receiver);
            body(b, this);
        });
        b.member(self.class, name, method);
    }

    fn getter(&self, b: &mut Builder, declaration: Node, name: &str, field: &str) {
        self.method(b, declaration, name, 0, |b, this| {
            declared_type(b, declaration).into_iter().for_each(|declared| b.result_type(declared));
            let value = b.attr(declaration, this, field);
            b.ret(declaration, value);
        });
    }

    /// A method that stores its arguments in `fields`, and gives its object back for chaining.
    fn setter(&self, b: &mut Builder, at: Node, name: &str, fields: &[(Node, &str)]) {
        self.method(b, at, name, fields.len(), |b, this| {
            for (declaration, field) in fields {
                let value = b.param(*declaration, *field, ParamKind::Single);
                b.set_attr(*declaration, this, *field, value);
            }
            b.ret(at, this);
        });
    }

    pub fn record(&self, b: &mut Builder) {
        let node = self.node;
        let components = node.fields("parameters").flat_map(Node::children);
        self.method(b, node, CONSTRUCTOR, components.clone().count(), |b, this| {
            parameters(b, node);
            let compact =
                self.members.iter().filter(|member| member.kind() == "compact_constructor_declaration");
            b.statements(compact.filter_map(|constructor| constructor.field("body")));
            for name in components.clone().map(|component| component.field_text("name")) {
                let value = b.read(node, name);
                b.set_attr(node, this, name, value);
            }
        });
        for component in components {
            self.getter(b, component, component.field_text("name"), component.field_text("name"));
        }
    }

    pub fn lombok(&self, b: &mut Builder) {
        let has =
            |node: Node, names: &[&str]| written_annotations(node).any(|(name, _)| names.contains(&name));
        let class_has = |names: &[&str]| has(self.node, names);
        let is_built = class_has(&["Builder", "SuperBuilder"]);
        let declarations = self.members.iter().filter(|member| member.kind() == "field_declaration");
        let (mut all, mut required) = (Vec::new(), Vec::new());
        for &declaration in declarations.filter(|declaration| !has_modifier(**declaration, "static")) {
            for variable in declaration.fields("declarator") {
                let name = variable.field_text("name");
                if class_has(&["Data", "Value", "Getter"]) || has(declaration, &["Getter"]) {
                    let verb = if declaration.field_text("type") == "boolean" { "is" } else { "get" };
                    self.getter(b, declaration, &accessor(verb, name), name);
                }
                if class_has(&["Data", "Setter"]) || has(declaration, &["Setter"]) {
                    self.setter(b, declaration, &accessor("set", name), &[(declaration, name)]);
                }
                if is_built {
                    self.setter(b, declaration, name, &[(declaration, name)]);
                }
                all.push((declaration, name));
                if has_modifier(declaration, "final") && variable.field("value").is_none() {
                    required.push((declaration, name));
                }
            }
        }
        if class_has(&["AllArgsConstructor", "Value"]) {
            self.setter(b, self.node, CONSTRUCTOR, &all);
        } else if class_has(&["RequiredArgsConstructor", "Data"]) && !required.is_empty() {
            self.setter(b, self.node, CONSTRUCTOR, &required);
        }
        if is_built {
            // The object is taken to be its own builder.
            self.setter(b, self.node, "build", &[]);
            self.method(b, self.node, "builder", 0, |b, _| {
                let class = b.read(self.node, self.node.field_text("name"));
                let blank = b.construct(self.node, class, []);
                b.ret(self.node, blank);
            });
        }
    }
}

fn accessor(verb: &str, field: &str) -> String {
    let mut letters = field.chars();
    verb.chars().chain(letters.next().map(|first| first.to_ascii_uppercase())).chain(letters).collect()
}

/// The annotation of a method with no body, if it has a template with `${name}` fields for the arguments.
pub fn template_of(method: Node) -> Option<Node> {
    let mut annotations = written_annotations(method).filter(|_| method.field("body").is_none());
    annotations
        .find(|(name, annotation)| *name != "Value" && annotation.text().contains("${"))
        .map(|(_, it)| it)
}

/// Lowers such a method as `Annotation.<interpolate>(text)`.
pub fn interpolate(b: &mut Builder, method: Node, annotation: Node) {
    let params: Vec<_> = method.fields("parameters").flat_map(Node::children).collect();
    let literals = annotation.descendants().filter(|node| node.kind() == "string_literal");
    let template: String = literals.map(|literal| literal.text().trim_matches('"')).collect();
    let mut pieces = template.split("${");
    let mut parts = vec![b.text(annotation, pieces.next().unwrap_or_default())];
    for (field, after) in pieces.filter_map(|piece| piece.split_once('}')) {
        let mut names = field.trim().split('.').peekable();
        let is_named = |param: &&Node| {
            names.peek().is_some_and(|name| {
                param.field_text("name") == *name || param.text().contains(&format!("\"{name}\""))
            })
        };
        let named = params.iter().find(is_named).inspect(|_| _ = names.next());
        // The properties of a lone argument need no prefix.
        if let Some(param) = named.or(params.first().filter(|_| params.len() == 1)) {
            let argument = b.read(annotation, param.field_text("name"));
            parts.push(names.fold(argument, |object, name| b.attr(annotation, object, name)));
        }
        parts.push(b.text(annotation, after));
    }
    let text = b.concat(annotation, parts);
    if let Some(class) = annotation.field("name").and_then(|name| super::types::hint(b, name)) {
        b.call_method(annotation, class, "<interpolate>", [text]);
    }
}
