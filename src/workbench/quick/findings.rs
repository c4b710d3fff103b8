//! What the gate holds against a change, by the analysis of the tree before it and after.

use crate::finding::{Coverage, Pass, SkipReason};
use crate::report::{Changes, Final, Finding, Report};

/// `report` compares the two with nothing suppressed or left out, and shows what is disputed. `target` must be
/// gone.
pub fn objections(report: &Report, target: Option<&Finding>) -> Vec<String> {
    let nothing = Changes::default();
    let Changes { unchanged, fixed, .. } = report.since.as_ref().unwrap_or(&nothing);
    let new = report.findings.iter().filter(|finding| finding.stands());
    let mut objections: Vec<_> = new.map(|finding| format!("it brings in {}", cite(finding))).collect();

    let Some(target) = target else { return objections };
    let places = |finding: &Finding| {
        let all = finding.also.iter().map(|step| step.place.clone()).chain([finding.place.clone()]);
        all.collect::<Vec<_>>()
    };
    let gone: Vec<_> =
        fixed.iter().filter(|finding| finding.family == target.family).flat_map(places).collect();
    if !places(target).iter().all(|place| gone.contains(place)) {
        objections.push(format!("{} is still there, or only hidden", cite(target)));
    }
    // A flow that the passes have merely lost track of is no better than before.
    let is_in_doubt = |finding: &&Finding| {
        let is_defended = [Pass::B, Pass::C].iter().all(|pass| finding.passes[pass] == Some(false));
        finding.outcome == Final::Disputed && finding.family == target.family && !is_defended
    };
    let was_agreed = unchanged.iter().filter(|finding| fixed.iter().any(|old| old.id == finding.id));
    let doubtful = report.findings.iter().chain(was_agreed).filter(is_in_doubt);
    objections.extend(doubtful.map(|finding| format!("{} is not shown to be defended", cite(finding))));
    objections
}

/// The `changed` files in which the analysis could miss a finding.
pub fn blind_spots(changed: &[String], before: &Coverage, after: &Coverage) -> Vec<String> {
    let skipped =
        after.skipped.iter().filter(|it| it.reason != SkipReason::NoFrontEnd && changed.contains(&it.path));
    let broken = after.partial.iter().filter(|path| !before.partial.contains(path));
    (skipped.map(|file| format!("{} cannot be analysed ({})", file.path, file.reason)))
        .chain(broken.map(|path| format!("{path} has a syntax error")))
        .collect()
}

fn cite(Finding { id, rule, place, .. }: &Finding) -> String {
    format!("finding {id} ({rule} at {}:{})", place.path, place.line)
}
