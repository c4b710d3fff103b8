//! Lowers Python's strings with fields, and the standard library's constant strings.

use ruff_python_ast::{self as ast, ConversionFlag, FStringPart, InterpolatedStringElement as Element};

use super::{Builder, last_name};
use crate::facts::ir::Value;

impl Builder {
    pub(super) fn f_string(&mut self, string: &ast::ExprFString) -> Value {
        let mut parts = Vec::new();
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => parts.push(self.text(literal.range, literal.as_str())),
                FStringPart::FString(it) => parts.extend(it.elements.iter().map(|it| self.element(it))),
            }
        }
        self.concat(string.range, parts)
    }

    /// A template string keeps its fields apart from its text, so it is no text itself.
    pub(super) fn t_string(&mut self, string: &ast::ExprTString) -> Value {
        let parts: Vec<_> = string.value.elements().map(|it| self.element(it)).collect();
        self.unknown(string.range, parts)
    }

    fn element(&mut self, element: &Element) -> Value {
        let field = match element {
            Element::Literal(literal) => return self.text(literal.range, &*literal.value),
            Element::Interpolation(field) => field,
        };
        let value = self.expr(&field.expression);
        let format = field.format_spec.as_ref().and_then(|format| format.elements.last()?.as_literal());
        if field.conversion == ConversionFlag::Repr {
            self.call_global(field.range, "repr", [value])
        } else if format.is_some_and(|format| format.ends_with(['d', 'f', 'x', 'g'])) {
            self.call_global(field.range, "float", [value])
        } else {
            value
        }
    }
}

/// The constants that checks on characters and paths are written with.
pub fn standard_constant(attribute: &ast::ExprAttribute) -> Option<&'static str> {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let module = match &*attribute.value {
        ast::Expr::Name(name) => &name.id,
        ast::Expr::Attribute(path) if path.attr.id == "path" && last_name(&path.value) == "os" => "os",
        _ => return None,
    };
    Some(match (module, attribute.attr.as_str()) {
        ("string", "ascii_letters") => LETTERS,
        ("string", "ascii_lowercase") => &LETTERS[..26],
        ("string", "ascii_uppercase") => &LETTERS[26..],
        ("string", "digits") => "0123456789",
        ("string", "hexdigits") => "0123456789abcdefABCDEF",
        ("os", "sep") => "/",
        ("os", "pardir") => "..",
        _ => return None,
    })
}
