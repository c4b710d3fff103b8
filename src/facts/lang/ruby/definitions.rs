//! Lowers Ruby's classes, modules, methods and blocks, and the calls that declare methods.

use ustr::ustr;

use super::expressions::assign;
use super::literals::spelt;
use super::{filters, parts};
use crate::facts::build::{Builder, Signature, THIS};
use crate::facts::file::ParamKind;
use crate::facts::ir::{CONSTRUCTOR, Const, Op, Value};
use crate::facts::tree::Node;

/// The named argument, and the parameter, that a block is passed as.
pub const BLOCK: &str = "<block>";

/// The variable that says whether the methods defined from here on are private.
const IS_PRIVATE: &str = "<private>";

pub fn method_name(written: &str) -> &str {
    if written == "initialize" { CONSTRUCTOR } else { written }
}

/// What is noted of a `&block` parameter.
pub const HOLDS_BLOCK: &str = "holds a block";

/// Binds a constant under its full name, which it gives, and under its last name, by which files mention it.
pub fn constant(b: &mut Builder, written: Node, value: Value) -> String {
    let full = match written.text() {
        absolute if absolute.starts_with("::") => absolute.to_owned(),
        relative => format!("{}::{relative}", b.namespace.unwrap_or_default()),
    };
    let last = written.field("name").unwrap_or(written).name();
    b.assign(written, last, value);
    b.assign(written, full.as_str(), value);
    if let Some(class) = open_class(b, written) {
        b.member(class, last, value);
    }
    full
}

/// The class whose body is being lowered, outside any method or block.
fn open_class(b: &mut Builder, node: Node) -> Option<Value> {
    let this = b.is_local(THIS).then(|| b.this(node))?;
    matches!(b.op(this), Op::Class(_)).then_some(this)
}

pub fn class(b: &mut Builder, node: Node) -> Value {
    let Some(written) = node.field("name") else { return b.null(node) };
    let statements = node.fields("body").flat_map(parts);
    let mixes_in =
        |call: &Node| matches!(call.field_text("method"), "include" | "extend" | "prepend" | "helpers");
    let mixins = statements.filter(mixes_in).flat_map(|call| call.fields("arguments")).flat_map(parts);
    let mixins = mixins.filter(|mixin| matches!(mixin.kind(), "constant" | "scope_resolution"));
    let mut bases: Vec<_> = mixins.chain(node.field("superclass")).map(|base| b.expression(base)).collect();
    bases.dedup();
    let class = b.class(node, written.field("name").unwrap_or(written).name(), bases);
    let full = constant(b, written, class);
    let outside = b.namespace.replace(ustr(&full));
    b.scope(|b| {
        b.bind(THIS, class);
        class_body(b, node);
    });
    b.namespace = outside;
    class
}

/// A class's own methods and its instances' are all members of the one class.
pub fn class_body(b: &mut Builder, node: Node) -> Value {
    b.scope(|b| {
        set_privacy(b, node, false);
        b.field(node, "body")
    })
}

fn set_privacy(b: &mut Builder, node: Node, is_private: bool) -> Value {
    let flag = b.constant(node, Const::Bool(is_private));
    b.bind(IS_PRIVATE, flag);
    flag
}

/// A method of the class being lowered. `lower` declares the other parameters, and gives the result.
pub fn define(b: &mut Builder, node: Node, name: &str, lower: impl FnOnce(&mut Builder) -> Value) -> Value {
    let (owner, name) = (open_class(b, node), method_name(name));
    let privacy = b.is_local(IS_PRIVATE).then(|| b.read(node, IS_PRIVATE));
    let is_private = privacy.is_some_and(|flag| *b.op(flag) == Op::Const(Const::Bool(true)));
    let method =
        b.function(node, Signature { name: ustr(name), owner, is_private, ..Signature::default() }, |b| {
            b.param(node, THIS, ParamKind::Receiver);
            let result = lower(b);
            b.ret(node, result);
        });
    owner.into_iter().for_each(|class| b.member(class, name, method));
    method
}

pub fn method(b: &mut Builder, node: Node) -> Value {
    define(b, node, node.field_text("name"), |b| {
        parameters(b, node);
        if !b.is_local(BLOCK) && node.descendants().any(|inner| inner.kind() == "yield") {
            b.param(node, BLOCK, ParamKind::Single);
        }
        if !b.current().is_private {
            filters::lower(b, node);
        }
        b.field(node, "body")
    })
}

/// A block or a lambda.
pub fn block(b: &mut Builder, node: Node, annotations: Vec<Value>) -> Value {
    b.function(node, Signature { annotations, ..Signature::default() }, |b| {
        let result = block_body(b, node);
        b.ret(node, result);
    })
}

fn block_body(b: &mut Builder, node: Node) -> Value {
    parameters(b, node);
    let is_one_line = node.field("parameters").is_none() && !node.text().contains('\n');
    let implicit = node.descendants().take_while(|_| is_one_line).find(|it| matches!(it.text(), "it" | "_1"));
    implicit.into_iter().for_each(|name| _ = b.param(name, name.name(), ParamKind::Single));
    let body = if node.kind() == "lambda" { node.field("body").unwrap_or(node) } else { node };
    b.field(body, "body")
}

fn parameters(b: &mut Builder, function: Node) {
    for param in function.fields("parameters").flat_map(Node::children) {
        let name = param.field("name").unwrap_or(param).text();
        let kind = match param.kind() {
            "splat_parameter" | "forward_parameter" => ParamKind::Rest,
            "hash_splat_parameter" => ParamKind::RestNamed,
            _ => ParamKind::Single,
        };
        // Only what follows a rest parameter is out of reach of positional arguments.
        let has_rest = b.current().params.iter().any(|earlier| earlier.kind == ParamKind::Rest);
        if param.kind() == "keyword_parameter" && !has_rest {
            b.param(param, "*", ParamKind::Rest);
        }
        let default = param.field("value").map(|default| b.expression(default));
        let value = b.param(param, if param.kind() == "block_parameter" { BLOCK } else { name }, kind);
        default.into_iter().for_each(|default| b.default_value(default));
        match param.kind() {
            "block_parameter" => {
                b.bind(name, value);
                b.note(HOLDS_BLOCK, name);
            }
            "destructured_parameter" => assign(b, Some(param), value),
            _ => {}
        }
    }
}

pub fn alias(b: &mut Builder, node: Node, new: &str, old: &str) -> Value {
    let Some(class) = open_class(b, node) else { return b.null(node) };
    let method = b.attr(node, class, old.trim_start_matches(':'));
    b.member(class, new.trim_start_matches(':'), method);
    method
}

/// A call in a class's body that defines methods or sets their visibility. Nothing if it is no such call.
pub fn declaration(b: &mut Builder, call: Node, name: &str) -> Option<Value> {
    let class = open_class(b, call)?;
    let args = call.fields("arguments").flat_map(parts);
    let mut names = args.clone().filter_map(spelt);
    let block = call.field("block").or(args.clone().find(|arg| arg.kind() == "lambda"));
    match name {
        "private" | "protected" | "public" if call.field("arguments").is_none() => {
            set_privacy(b, call, name != "public");
        }
        "private" | "protected" | "private_class_method" => b.scope(|b| {
            set_privacy(b, call, true);
            b.statements(args);
        }),
        "attr_reader" | "attr_writer" | "attr_accessor" | "cattr_accessor" | "mattr_accessor" => {
            names.for_each(|field| accessors(b, call, field, name));
        }
        "alias_method" => _ = alias(b, call, names.next()?, names.next()?),
        "define_method" | "define_singleton_method" | "scope" => {
            let block = block?;
            define(b, call, names.next()?, |b| block_body(b, block));
        }
        // `helpers do … end` and its like add their methods to the class.
        _ if block?.fields("body").any(|body| body.has("method")) => _ = class_body(b, block?),
        _ => return None,
    }
    Some(class)
}

fn accessors(b: &mut Builder, node: Node, name: &str, declared_by: &str) {
    let field = ustr(&format!("@{name}"));
    if !declared_by.ends_with("writer") {
        define(b, node, name, |b| {
            let this = b.this(node);
            b.attr(node, this, field)
        });
    }
    if !declared_by.ends_with("reader") {
        define(b, node, &format!("{name}="), |b| {
            let (this, value) = (b.this(node), b.param(node, "value", ParamKind::Single));
            b.set_attr(node, this, field, value);
            value
        });
    }
}
