//! Finding rows: by key as far as that goes, then on the server where it can, and always here.

use serde_json::Value;

use super::row::{OUTCOMES, file_name, normalised, numbered, repo_prefix};
use super::store::{Contents, Store};
use crate::error::Result;

#[derive(Debug, Default)]
pub struct Filter {
    /// Under any spelling.
    pub repo: Option<String>,
    /// Its start is enough.
    pub pin: Option<String>,
    /// Fields, such as `kind` or `passes.a`, and the values that they must have.
    pub fields: Vec<(String, String)>,
}

impl Store {
    /// Hands the matching rows to `emit` as JSON Lines, an object at a time in the order of their keys,
    /// for as long as it returns true.
    pub fn query(&self, filter: &Filter, mut emit: impl FnMut(&str) -> bool) -> Result<()> {
        let kind = filter.fields.iter().find(|(field, _)| field == "kind").map(|(_, kind)| kind.as_str());
        let outcomes_only = kind == Some("proposal_outcome");
        let folder = filter.repo.as_deref().map_or_else(|| "repos/".to_owned(), repo_prefix);
        let contents = if outcomes_only { self.committed()? } else { self.contents(&folder)? };

        let pin = file_name(filter.pin.as_deref().unwrap_or_default());
        let at_pin = |key: &&str| key.rsplit('/').next().is_some_and(|name| name.starts_with(&pin));
        let mut keys: Vec<_> = contents.sizes.keys().map(String::as_str).filter(at_pin).collect();
        if filter.repo.is_none() && (kind.is_none() || outcomes_only) {
            keys.insert(0, OUTCOMES);
        }
        for keys in keys.chunks(4 * self.objects.width()) {
            if !self.in_parallel(keys, |key| contents.matching(key, filter))?.iter().all(|rows| emit(rows)) {
                break;
            }
        }
        Ok(())
    }
}

impl Contents<'_> {
    fn matching(&self, key: &str, filter: &Filter) -> Result<String> {
        let plain = filter.plain_fields();
        let selectable =
            !plain.is_empty() && self.sizes.contains_key(key) && self.pending_rows(key).count() == 0;
        let selected = selectable.then(|| self.store.objects.select(key, &plain)).flatten();
        let rewritten = selected.is_some();
        let text = selected.map_or_else(|| self.rows(key), Ok)?;

        let mut rows = String::new();
        for (number, line) in numbered(&text) {
            if !plain.iter().all(|(_, value)| line.contains(value)) {
                continue;
            }
            let damaged = |cause| self.store.damaged(format!("{key}:{number}: {cause}"));
            if filter.fields.is_empty() && key != OUTCOMES {
                serde_json::from_str::<serde::de::IgnoredAny>(line).map_err(damaged)?;
                rows.extend([line, "\n"]);
                continue;
            }
            match serde_json::from_str(line).map_err(damaged)? {
                row if !filter.admits(&row) => {}
                row if rewritten => rows.extend([&normalised(row).to_string(), "\n"]),
                _ => rows.extend([line, "\n"]),
            }
        }
        Ok(rows)
    }
}

impl Filter {
    fn admits(&self, row: &Value) -> bool {
        let holds = |(field, wanted): &(String, String)| match field
            .split('.')
            .try_fold(row, |value, name| value.get(name))
        {
            Some(Value::String(text)) => text == wanted,
            Some(other) => serde_json::from_str(wanted).is_ok_and(|wanted| normalised(wanted) == *other),
            None => false,
        };
        let at_pin = |pin: &String| row["pin"].as_str().is_some_and(|full| full.starts_with(pin));
        self.fields.iter().all(holds) && self.pin.as_ref().is_none_or(at_pin)
    }

    /// The conditions that only a string can meet, and that read the same in SQL, in JSON and as typed.
    fn plain_fields(&self) -> Vec<(&str, &str)> {
        let made_of =
            |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        let fields = self.fields.iter().map(|(field, value)| (field.as_str(), value.as_str()));
        fields
            .filter(|(field, value)| made_of(field, "_") && made_of(value, "_-.:/"))
            .filter(|(_, value)| serde_json::from_str::<Value>(value).is_err())
            .collect()
    }
}
