//! The constructor that a dataclass or a model gets from its annotated fields.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ustr::ustr;

use super::{Builder, last_name};
use crate::facts::build::Signature;
use crate::facts::file::ParamKind;
use crate::facts::ir::{Arg, ArgKind, CONSTRUCTOR, Op, Value};

impl Builder {
    /// Gives `class` one, if it has fields, no constructor of its own, and a decorator or base that could make one.
    pub(super) fn record_constructor(&mut self, definition: &ast::StmtClassDef, class: Value) {
        let members = definition.body.iter();
        let declared = members.clone().filter_map(Stmt::as_ann_assign_stmt);
        let fields = declared.filter(|field| !is_class_variable(&field.annotation));
        let fields: Vec<_> = fields.filter_map(|field| field.target.as_name_expr()).collect();
        let has_its_own = members.filter_map(Stmt::as_function_def_stmt).any(|it| it.name.id == "__init__");
        let (is_decorated, base) = (!definition.decorator_list.is_empty(), definition.bases().last());
        if fields.is_empty() || has_its_own || !is_decorated && base.is_none() {
            return;
        }
        let inherits = base.is_some_and(|base| last_name(base) != "NamedTuple");
        let signature = Signature { name: ustr(CONSTRUCTOR), owner: Some(class), ..Signature::default() };
        let place = definition.name.range;
        let function = self.function(place, signature, |b| {
            let this = b.param(place, "self", ParamKind::Receiver);
            // A base's fields come first, and how many it has is not known here.
            let positional = inherits.then(|| b.param(place, "args", ParamKind::Rest));
            let mut inherited = Vec::new();
            for ast::ExprName { id, range, .. } in fields {
                let (field, name) = (*range, ustr(id));
                let mut value = b.param(field, name, ParamKind::Single);
                inherited.push(Arg { kind: ArgKind::Named(name), value });
                if let Some(positional) = positional.filter(|_| is_decorated) {
                    let any = b.emit(field, Op::Element(positional));
                    value = b.any(field, vec![value, any]).unwrap_or(value);
                }
                b.set_attr(field, this, name, value);
            }
            if let Some(positional) = positional {
                let named = b.param(place, "kwargs", ParamKind::RestNamed);
                inherited.insert(0, Arg { kind: ArgKind::Spread, value: positional });
                inherited.push(Arg { kind: ArgKind::SpreadNamed, value: named });
                let base = b.emit(place, Op::Super(this));
                let base_constructor = b.attr(place, base, CONSTRUCTOR);
                b.call(place, base_constructor, inherited);
            }
        });
        self.member(class, CONSTRUCTOR, function);
    }
}

fn is_class_variable(annotation: &Expr) -> bool {
    match annotation {
        Expr::StringLiteral(quoted) => quoted.value.to_str().contains("ClassVar"),
        _ => last_name(map_subscript(annotation)) == "ClassVar",
    }
}
