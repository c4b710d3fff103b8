//! The harness's state in words: after `init`, as a status within the context cap, and as a report.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::Harness;
use super::claims::{Candidate, Claim, Evidence, Verdict, Verifications};
use super::notes::{Balance, FILES, Notes, Resource};
use crate::error::Result;
use crate::text::{Printable, counted};
use crate::workbench::survey::Importance;

/// What an observation that holds a model's answer begins with.
pub const ANSWER: &str = "The model's answer: ";

/// Code and paths come to fewer bytes a token than prose does.
const BYTES_PER_TOKEN: usize = 3;

/// What lies between these two is written afresh each time.
const BEGIN: &str = "<!-- `ousast harness report` writes from here -->";
const END: &str = "<!-- to here, and keeps the rest -->";

pub fn created(harness: &Harness, notes: &Notes) -> Result<String> {
    let limits = ["context_tokens", "max_curated", "marginal_gain_window"];
    let budgets =
        Resource::iter().map(|it| notes.balance(it).map(|balance| format!("{it} {}", balance.budget)));
    let limits = limits.map(|key| Ok(format!("{key} {}", notes.settings.get::<usize>(key))));
    Ok(format!(
        "Folder: {}\nFiles: {}\nBudgets: {}\nMission: {}\nNext: {}\n",
        harness.name(),
        FILES.join(", "),
        budgets.chain(limits).collect::<Result<Vec<_>>>()?.join(", "),
        notes.missions().first().unwrap_or(&"none yet"),
        next_command(harness, notes)?
    ))
}

pub fn claim(claim: &Claim, verifications: &Verifications) -> String {
    let Claim { importance, finding, evidence, .. } = claim;
    let verdict = claim.verdict(verifications).map(|verdict| format!(", {verdict}")).unwrap_or_default();
    Printable(&format!("{} ({importance}{verdict}) {}: {finding}", evidence.id, evidence.locator)).to_string()
}

/// The budgets and the next step.
pub fn outlook(harness: &Harness, notes: &Notes) -> Result<String> {
    Ok(format!("Spent: {}\nNext: {}\n", spent(notes)?, next_command(harness, notes)?))
}

fn spent(notes: &Notes) -> Result<String> {
    let part =
        |it| notes.balance(it).map(|Balance { spent, budget, .. }| format!("{spent} of {budget} {it}"));
    Resource::iter().map(part).process_results(|mut parts| parts.join(", "))
}

fn standing(notes: &Notes) -> String {
    let (questions, claims, verifications) = (notes.questions(), notes.claims(), notes.verifications());
    let critical = claims.iter().filter(|claim| claim.importance == Importance::Critical).collect_vec();
    let verified = critical.iter().filter(|it| it.verdict(&verifications) == Some(Verdict::Verified)).count();
    let answered = questions.iter().filter(|question| question.1).count();
    let is_proven = verified == critical.len() || !notes.settings.get::<bool>("require_critical_verified");
    let is_done = answered > 0 && answered == questions.len() && is_proven;
    format!(
        "{}: {answered} of {} answered, {verified} of {} verified",
        if is_done { "Done" } else { "Open" },
        counted(questions.len(), "question"),
        counted(critical.len(), "critical claim")
    )
}

fn next_command(harness: &Harness, notes: &Notes) -> Result<String> {
    let has_left = |resource| notes.balance(resource).map(|it| it.spent < it.budget);
    let verifications = notes.verifications();
    let is_unchecked = notes.to_verify().iter().any(|evidence| !verifications.contains_key(&evidence.id));
    let may_explore = has_left(Resource::Searches)? && has_left(Resource::Inspections)?;
    let command = match notes.next_question() {
        Some(next) if may_explore && notes.has_logged("explore", &next) => "explore",
        _ if is_unchecked && has_left(Resource::Verifications)? => "verify",
        _ if notes.questions().is_empty() => "explore QUESTION",
        _ => "report",
    };
    Ok(format!("ousast harness {command}{}", harness.way_back))
}

/// What matters most comes first, since the end is what the cap cuts.
pub fn status(harness: &Harness, notes: &Notes) -> Result<String> {
    let mut text = format!("Harness: {}\n{}{}\n", harness.name(), outlook(harness, notes)?, standing(notes));
    let mut list = |title: &str, slice: usize, lines: Vec<String>| {
        let part = if lines.len() > slice { format!(" ({slice} of {})", lines.len()) } else { String::new() };
        text.extend((!lines.is_empty()).then(|| format!("\n{title}{part}:\n")));
        text.extend(lines.iter().take(slice).map(|line| format!("  {}\n", Printable(line))));
    };
    let (missions, verifications) = (notes.missions().into_iter().zip(1..), notes.verifications());
    list("Mission", usize::MAX, missions.map(|(mission, number)| format!("{number}. {mission}")).collect());
    let claims = notes.claims().iter().map(|it| claim(it, &verifications)).collect();
    list("Curated", notes.settings.get("curated_slice"), claims);
    list("Open candidates", notes.settings.get("candidates_slice"), open_candidates(notes));
    let latest = notes.observations().into_iter().rev().map(|(number, text)| format!("[O-{number}] {text}"));
    list("Latest observations", notes.settings.get("observations_slice"), latest.collect());
    Ok(within_cap(&text, notes))
}

fn open_candidates(notes: &Notes) -> Vec<String> {
    let open = notes.all_candidates().filter(|it| matches!(&*it.status, "new" | ""));
    open.map(|Candidate { id, source, topic, .. }| format!("{id} {source}: {topic}")).collect()
}

pub fn within_cap(text: &str, notes: &Notes) -> String {
    const CUT: &str = "(cut at the context cap)\n";
    let cap = notes.settings.get::<usize>("context_tokens").saturating_mul(BYTES_PER_TOKEN);
    if text.len() <= cap {
        return text.to_owned();
    }
    let kept = &text[..text.floor_char_boundary(cap.saturating_sub(CUT.len()))];
    [&kept[..kept.rfind('\n').map_or(0, |end| end + 1)], CUT].concat()
}

pub fn report(notes: &Notes) -> Result<String> {
    let mut text = format!("# Research report\n\n{}.\nSpent: {}.\n", standing(notes), spent(notes)?);
    let mut list = |title: &str, lines: Vec<String>| {
        text.extend((!lines.is_empty()).then(|| format!("\n## {title}\n\n")));
        text.extend(lines.iter().map(|line| format!("- {}\n", Printable(line))));
    };
    list("Mission", notes.missions().into_iter().map(str::to_owned).collect());
    let state = |(question, is_answered): (String, _)| match is_answered {
        true => format!("{question} (answered)"),
        false if notes.has_logged("stop", &question) => {
            format!("{question} (stopped, as it brought nothing new)")
        }
        false => format!("{question} (open)"),
    };
    list("Questions", notes.questions().into_iter().map(state).collect());
    let answers = notes.observations().into_iter().filter_map(|(_, text)| text.strip_prefix(ANSWER));
    list(
        "A model's answers, which are not verified",
        answers.filter(|it| !it.contains("(duplicate of")).map(str::to_owned).collect(),
    );

    let (claims, verifications) = (notes.claims(), notes.verifications());
    let titles = ["Verified", "Refuted", "Unverifiable", "Not yet verified"];
    for (title, verdict) in titles.into_iter().zip(Verdict::iter().map(Some).chain([None])) {
        let line = |Claim { importance, finding, evidence, .. }: &Claim| {
            let Evidence { id, locator, .. } = evidence;
            let how =
                verifications.get(id).map(|it| format!("; {}, {}", it.method, it.date)).unwrap_or_default();
            format!("**{importance}** {finding} ({id}, {locator}{how})")
        };
        list(title, claims.iter().filter(|it| it.verdict(&verifications) == verdict).map(line).collect());
    }
    let left = [
        (open_candidates(notes).len(), "not inspected"),
        (notes.logged("evict").len(), "evicted at the cap"),
    ];
    let left = left.into_iter().filter(|(count, _)| *count > 0);
    list("Left out", left.map(|(count, why)| format!("{} {why}", counted(count, "candidate"))).collect());
    Ok(text)
}

/// A report's file, with whatever people have written around the last one.
pub fn merged(old: &str, report: &str) -> String {
    let around = old.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) = around.unwrap_or((old, "\n"));
    format!("{before}{BEGIN}\n\n{report}\n{END}{after}")
}
