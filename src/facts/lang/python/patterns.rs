//! Lowers what takes a value apart in Python: the targets of assignments, and the patterns of `match`.

use ruff_python_ast::{self as ast, Expr, Identifier, Pattern, Singleton};
use ruff_text_size::Ranged;

use super::Builder;
use crate::facts::ir::{Const, Entry, Op, Value};

impl Builder {
    /// Assigns `value` to a name, attribute, item or sequence of those.
    pub(super) fn store(&mut self, target: &Expr, value: Value) {
        self.unpack(target, value, |b, name, value| b.bind_in_function(name.range, name.id.as_str(), value));
    }

    /// The same, where `bind` assigns a name.
    pub(super) fn unpack(&mut self, target: &Expr, value: Value, bind: fn(&mut Self, &ast::ExprName, Value)) {
        let at = target.range();
        match target {
            Expr::Name(name) => bind(self, name, value),
            Expr::Attribute(it) => {
                let object = self.expr(&it.value);
                self.set_attr(at, object, it.attr.as_str(), value);
            }
            Expr::Subscript(it) => {
                let (object, key) = (self.expr(&it.value), self.expr(&it.slice));
                self.set_index(at, object, key, value);
                // A literal key names a field, but a rule may also speak of a write under any key.
                if matches!(self.op(key), Op::Const(Const::Text(_)))
                    && !matches!(self.op(value), Op::Const(_))
                {
                    self.emit(at, Op::SetIndex(object, key, value));
                }
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let star = elts.iter().position(Expr::is_starred_expr).unwrap_or(elts.len());
                for (position, part) in elts.iter().enumerate() {
                    let (part, item) = match part {
                        Expr::Starred(rest) => {
                            (&*rest.value, self.object(rest.range, [Entry::Spread(value)]))
                        }
                        _ if position > star => (part, self.emit(part.range(), Op::Element(value))),
                        _ => (part, self.nth(part.range(), value, position)),
                    };
                    self.unpack(part, item, bind);
                }
            }
            _ => {}
        }
    }

    pub(super) fn match_statement(&mut self, statement: &ast::StmtMatch) {
        let subject = self.expr(&statement.subject);
        let test = |b: &mut Self, case: &ast::MatchCase| {
            let matches = (!case.pattern.is_wildcard()).then(|| b.matches(&case.pattern, subject));
            case.guard.as_deref().map(|guard| b.expr(guard)).or(matches)
        };
        self.select(&statement.cases, test, |b, case| {
            b.suite(&case.body);
            false
        });
    }

    /// Whether `subject` matches `pattern`, binding what it captures.
    fn matches(&mut self, pattern: &Pattern, subject: Value) -> Value {
        let at = pattern.range();
        let literal = match pattern {
            Pattern::MatchOr(it) => {
                let tests = it.patterns.iter().map(|choice| self.matches(choice, subject)).collect();
                return self.any(at, tests).unwrap_or_else(|| self.unknown(at, []));
            }
            Pattern::MatchValue(it) if it.value.is_literal_expr() => self.expr(&it.value),
            Pattern::MatchSingleton(it) if it.value == Singleton::None => self.null(at),
            Pattern::MatchSingleton(it) => self.constant(at, Const::Bool(it.value == Singleton::True)),
            _ => {
                let part = self.unknown(at, [subject]);
                captures(pattern).into_iter().for_each(|name| self.bind_in_function(at, name.as_str(), part));
                return self.unknown(at, []);
            }
        };
        self.equal(at, subject, literal)
    }
}

fn captures(pattern: &Pattern) -> Vec<&Identifier> {
    let (name, parts): (_, Vec<_>) = match pattern {
        Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => (&None, Vec::new()),
        Pattern::MatchStar(it) => (&it.name, Vec::new()),
        Pattern::MatchAs(it) => (&it.name, it.pattern.as_deref().into_iter().collect()),
        Pattern::MatchMapping(it) => (&it.rest, it.patterns.iter().collect()),
        Pattern::MatchSequence(it) => (&None, it.patterns.iter().collect()),
        Pattern::MatchOr(it) => (&None, it.patterns.iter().collect()),
        Pattern::MatchClass(ast::PatternMatchClass { arguments, .. }) => (
            &None,
            arguments.patterns.iter().chain(arguments.keywords.iter().map(|it| &it.pattern)).collect(),
        ),
    };
    parts.into_iter().flat_map(captures).chain(name).collect()
}
