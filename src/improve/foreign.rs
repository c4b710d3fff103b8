//! Another scanner's results as verdicts, so that they are scored exactly as ours are.

use rustc_hash::FxHashMap;

use crate::agreement::{Judged, Passes, Verdicts};
use crate::digest::Digest;
use crate::finding::{Alert, Answer, Basis, Hop, Place, RuleInfo, RuleStatus, Verdict};
use crate::import::Imported;

/// Takes the scanner at its word: every result of a known family is agreed.
/// `function_at` names the function around a place, which SARIF rarely does.
pub fn verdicts(results: Vec<Imported>, function_at: impl Fn(&Place) -> String) -> Verdicts {
    let (mut verdicts, mut copies) = (Verdicts::default(), FxHashMap::<_, usize>::default());
    for Imported { place, rule, cwe, family, severity, message, snippet, flow, .. } in results {
        let Some(family) = family else { continue };
        let function = function_at(&place);
        let code: String = snippet.unwrap_or_default().split_whitespace().collect();
        let name = Digest::of(&(&rule, &place.path, &function, code));
        let copy = copies.entry(name).and_modify(|copies| *copies += 1).or_default();

        let hop = |place: Place| Hop { function: function_at(&place), place, note: String::new() };
        let trace = flow.into_iter().map(hop).collect();
        let answer = Answer {
            weakness: Some(true),
            basis: Basis::Flow,
            why: message,
            trace,
            origins: Vec::new(),
            entry: None,
            opinion: None,
        };
        let (message, advice, api, anchor) = Default::default();
        let cwe = cwe.unwrap_or(family.cwes()[0]);
        verdicts.rules.insert(
            rule.clone(),
            RuleInfo { family, cwe, severity, status: RuleStatus::Enabled, message, advice },
        );
        verdicts.judged.push(Judged {
            alert: Alert { id: format!("{name:.16}-{copy}"), rule, place, function, api, anchor },
            answers: Passes { a: Some(answer), ..Passes::default() },
            verdict: Verdict::Agreed,
        });
    }
    verdicts
}
