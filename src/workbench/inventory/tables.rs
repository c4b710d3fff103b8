//! Finds a program's tables: in its SQL, in its models' classes, and in the calls of its migrations.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Spot, Table, values};
use crate::facts::ir::{Entry, Op};
use crate::facts::last_name;
use crate::facts::link::{Linker, Site};
use crate::text::pattern;

/// The last names of the bases and annotations that make a class a table's model.
const MODELS: &[&str] =
    &["model", "entity", "table", "sqlmodel", "declarativebase", "declarative_base", "applicationrecord"];

/// Members that name a model's table.
const TABLE_NAMES: &[&str] = &["__tablename__", "table", "table_name", "tableName", "TableName"];

/// What starts a part of `CREATE TABLE (…)` that is no column.
const CONSTRAINTS: &[&str] =
    &["primary", "foreign", "unique", "constraint", "check", "key", "index", "fulltext", "like"];

const NAME: &str = r#"(?:["`\[]?\w+["`\]]?\.)?["`\[]?(\w+)["`\]]?"#;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let create = format!(r"create\s+(?:\w+\s+)?table\s+(?:if\s+not\s+exists\s+)?{NAME}\s*\(");
    let alter = format!(
        r"alter\s+table\s+(?:only\s+|if\s+exists\s+)*{NAME}\s+add\s+(?:column\s+)?(?:if\s+not\s+exists\s+)?{NAME}"
    );
    pattern(&format!(r"(?im){create}|{alter}|^model\s+(\w+)\s*\{{"))
});

static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = r"(?:select\s.+?\sfrom|insert\s+into|delete\s+from)";
    pattern(&format!(r"(?is)^\s*(?:{verbs}\s+{NAME}|update\s+{NAME}\s+set\s)"))
});

/// The tables that SQL or a Prisma schema declares or adds a column to. `text` starts at `spot`.
pub fn declared_in(text: &str, spot: &Spot) -> Vec<Table> {
    let (mut line, mut counted) = (spot.line, 0);
    let table = |found: regex::Captures| {
        let whole = found.get_match();
        line +=
            text[std::mem::replace(&mut counted, whole.start())..whole.start()].matches('\n').count() as u32;
        let (name, rest) = (found.iter().skip(1).flatten().next()?.as_str(), &text[whole.end()..]);
        let parts = match (found.get(3), found.get(4)) {
            (Some(column), _) => vec![column.as_str()],
            (_, Some(_)) => rest.lines().take_while(|line| !line.starts_with('}')).collect(),
            _ => definitions(rest),
        };
        let columns = parts.into_iter().filter_map(|part| {
            let code =
                part.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("--"))?;
            let word = code.split_whitespace().next()?.trim_matches(['"', '`', '[', ']']).to_owned();
            (word.starts_with(char::is_alphabetic) && !CONSTRAINTS.contains(&&*word.to_lowercase()))
                .then_some(word)
        });
        let spot = Spot { line, ..spot.clone() };
        Some(Table {
            name: name.to_owned(),
            columns: columns.collect(),
            is_whole: found.get(1).is_some(),
            spot,
        })
    };
    DECLARATION.captures_iter(text).filter_map(table).collect()
}

/// The parts between commas, up to the bracket that closes a list.
fn definitions(list: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, mark) in list.match_indices(['(', ')', ',']) {
        match mark {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ => {
                parts.push(&list[std::mem::replace(&mut start, at + 1)..at]);
                if mark == ")" {
                    break;
                }
            }
        }
    }
    parts
}

/// The tables that a string of the program declares or queries.
pub fn in_string(linker: &mut Linker, site: Site, text: &str) -> Vec<Table> {
    // Unlike "Select a file from those below", a query has its first word in one case.
    let is_prose = |word: &str| word != word.to_lowercase() && word != word.to_uppercase();
    let query = QUERY.captures(text).filter(|_| !text.split_whitespace().next().is_some_and(is_prose));
    let queried = query.and_then(|found| found.iter().skip(1).flatten().next());
    match queried {
        Some(name) => vec![Table::open(name.as_str(), Vec::new(), Spot::of(linker, site))],
        None if DECLARATION.is_match(text) => declared_in(text, &Spot::of(linker, site)),
        None => Vec::new(),
    }
}

/// The table of a model, under the class's name and under any that it gives.
pub fn of_class(linker: &mut Linker, site: Site) -> Vec<Table> {
    let Op::Class(id) = linker.op(site) else { return Vec::new() };
    let class = linker.file(site.function.file).class(*id);
    let named = class.members.iter().find(|(name, _)| TABLE_NAMES.contains(&name.as_str()));
    let mut names = Vec::from_iter(named.and_then(|(_, value)| values::text(linker, site.with(*value))));
    let mut is_model = named.is_some_and(|(name, _)| *name != "table");
    for base in values::bases(linker, site) {
        if MODELS.contains(&&*values::name(linker, base)) {
            is_model = true;
            names.extend(
                values::option_text(linker, base, &["name"]).or_else(|| values::first_text(linker, base)),
            );
        }
    }
    let lineage = linker.lineage(site);
    is_model |= (lineage.iter().filter_map(|base| base.api()))
        .any(|api| MODELS.contains(&&*last_name(&api).to_lowercase()) || api == "ActiveRecord.Base");
    if !is_model || class.name.is_empty() {
        return Vec::new();
    }
    let body = linker.body(site.function);
    // A property is a call of its function.
    let is_code = |value| {
        let op = body.op(value);
        matches!(op.as_call().map_or(op, |call| body.op(call.callee)), Op::Function(_) | Op::Class(_))
    };
    let columns = class.members.iter().filter(|member| !is_code(member.1));
    let columns = columns.map(|(name, _)| name.to_string()).collect_vec();
    let spot = Spot::of(linker, site);
    names.push(class.name.to_string());
    names.iter().map(|name| Table::open(name, columns.clone(), spot.clone())).collect()
}

/// `create_table "x" do |t| …`, `Schema::create("x", …)`, `op.create_table("x", Column("c"))`, `define("x", {…})`.
pub fn of_call(linker: &mut Linker, call: Site, name: &str) -> Option<Table> {
    let is_on = |linker: &mut Linker, owner: &str| {
        values::receiver(linker, call).is_some_and(|it| values::name(linker, it) == owner)
    };
    let declares = match name {
        "create_table" | "createtable" | "change_table" | "altertable" | "add_column" | "addcolumn" => true,
        "pgtable" | "sqlitetable" | "mysqltable" => true,
        "create" | "table" if is_on(linker, "schema") => true,
        "table" => values::goes_by(linker, call, |word| word == "sqlalchemy"),
        "define" => is_on(linker, "sequelize"),
        "model" => is_on(linker, "mongoose"),
        _ => false,
    };
    let table = declares.then(|| values::first_text(linker, call))??;
    let mut columns = Vec::new();
    for argument in linker.call(call)?.values().skip(1).map(|value| call.with(value)) {
        match linker.op(argument) {
            Op::Function(block) => {
                let block = call.function.sibling(*block);
                let calls = linker.body(block).values().filter(|(_, op)| op.as_call().is_some());
                columns.extend(calls.filter_map(|(column, _)| values::first_text(linker, block.at(column))));
            }
            Op::Object(entries) => columns.extend(entries.iter().filter_map(|entry| match entry {
                Entry::Field(name, _) => Some(name.to_string()),
                _ => None,
            })),
            _ => columns
                .extend(values::first_text(linker, argument).or_else(|| values::text(linker, argument))),
        }
    }
    Some(Table::open(&table, columns, Spot::of(linker, call)))
}
