//! The six files as `init` writes them.

use strum::IntoEnumIterator;

use super::claims::{CANDIDATES, CURATED, VERDICTS};
use super::notes::{BUDGET, LIMITS, LOG, Resource};
use super::page::table;
use super::settings::Settings;

pub fn pages(settings: &Settings) -> [String; 6] {
    let [context, window, critical, most, policy] =
        LIMITS.map(|key| format!("- {key}: {}", settings.get::<String>(key)));
    let budget = |resource: Resource| {
        format!("| {resource} | {0} | 0 | {0} |\n", settings.get::<usize>(&resource.to_string()))
    };
    let budgets: String = Resource::iter().map(budget).collect();
    [
        format!(
            "# Harness budget\n\n## Mission\n\n## Budget\n\n{}{budgets}\n\
             The context cap bounds what `status` prints and what a model is first shown.\n\n{context}\n\n\
             ## Stop conditions\n\n\
             Work stops when a needed budget is spent, when a window of actions in a row brings nothing new, or when\n\
             the mission is answered and every critical claim is verified.\n\n{window}\n{critical}\n\n\
             ## Curation\n\n{most}\n{policy}\n\n## Action log\n\n{}",
            table(BUDGET),
            table(LOG)
        ),
        format!(
            "# Candidates\n\nOne row for each source and topic. Status goes `new`, `inspected`, then `curated:<E-id>` or\n\
             `discarded(<reason>)`.\n\n{}",
            table(CANDIDATES)
        ),
        format!("# Curated claims\n\nImportance is critical, high, medium or low.\n\n{}", table(CURATED)),
        "# Evidence\n\nA section for each piece, with its claim, source, locator, excerpt and what it supports.\n".into(),
        format!(
            "# Verification\n\nA verdict is verified, refuted or unverifiable. Verified means checked again at the source.\n\n{}",
            table(VERDICTS)
        ),
        "# Observations\n\nShort entries, which are only ever added.\n".into(),
    ]
}
