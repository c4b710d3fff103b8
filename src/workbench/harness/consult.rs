//! Lets a model go on from the facts. Its look-ups are charged to the harness, and each claim must cite a real line.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::explore::{Exploration, Found, topic};
use super::notes::Resource;
use super::render;
use crate::error::Result;
use crate::model::{self, Citation, Corpus, Investigation, Model, Reader, Toolbox, mask};
use crate::scope::normalise;
use crate::text::one_line;
use crate::workbench::agent::invalid;
use crate::workbench::survey::{Importance, Relation, Search};

const ROLE: &str = "You research a question about a codebase. An ANSWER is {\"summary\": two or three sentences, \
    \"claims\": [{\"claim\": one sentence, \"importance\": \"critical\", \"high\", \"medium\" or \"low\", \
    \"citation\": {\"path\": PATH, \"line\": LINE, \"quote\": some or all of that line}}]}. Claim only what a line \
    that you were shown proves, and leave out what is already known.";

/// The most leads that one look-up shows.
const SHOWN: usize = 30;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    summary: String,
    claims: Vec<Claim>,
}

#[derive(Deserialize, JsonSchema)]
struct Claim {
    claim: String,
    importance: Importance,
    citation: Citation,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Look {
    Read { path: String, from: u32, to: u32 },
    Search(String),
    Definitions(String),
    Callers(String),
    Callees(String),
    Flows(String),
}

struct Tools<'t, 'a> {
    exploration: &'t mut Exploration<'a>,
    reader: Reader<'t>,
}

impl Exploration<'_> {
    pub fn consult(&mut self, model: &Model, corpus: &Corpus) -> Result<()> {
        // Nothing here changes while the model works, so after a kill its replies come from the cache.
        let notes = self.harness.notes()?;
        let known = notes.claims().into_iter().filter(|claim| self.relevant.contains(&claim.candidate));
        let known = known.map(|claim| format!("{}: {}", claim.evidence.locator, claim.finding)).join("\n");
        let opening = render::within_cap(&format!("{}\n\nAlready known:\n{known}\n", self.question), &notes);
        let unfinished = self.stop.take().filter(|stop| stop.spent().is_some());
        (self.idle, self.remarks) = (0, Vec::new());

        let is_cited = |answer: &Answer| {
            let mut citations = answer.claims.iter().map(|claim| &claim.citation);
            let invented = citations.find(|citation| !corpus.confirms(citation).unwrap_or(false));
            invented.map_or(Ok(()), |Citation { path, line, .. }| {
                Err(format!("{path}:{line} does not hold its quote"))
            })
        };
        let investigation = Investigation { agent: model, role: ROLE, steps: model.endpoint().steps };
        let mut tools = Tools { exploration: self, reader: Reader::new(corpus) };
        let Answer { summary, claims } =
            investigation.run(&mut tools, &opening, is_cited)?.answer.map_err(invalid)?;

        self.stop = unfinished.or(self.stop.filter(|stop| stop.spent().is_some()));
        self.remarks.push(format!("{}{}", render::ANSWER, one_line(&summary)));
        self.harness.update(|notes| {
            for Claim { claim, importance, citation: Citation { path, line, quote } } in claims {
                let (path, claim) = (normalise(&path), format!("{:.300}", one_line(&claim)));
                let text = quote.trim_end_matches('…');
                if let Some(id) = notes.add_candidate(&path, "model", &topic(&claim)) {
                    let found = Found { claim: &claim, finding: &claim, importance, path: &path, line, text };
                    let is_kept = found.curate(notes, &id, &self.question);
                    notes.log("curate", &format!("{id} {path}:{line}"), 0, is_kept);
                }
                self.relevant.extend(notes.candidate(&path, &topic(&claim)).map(|it| it.id));
            }
            Ok(())
        })
    }
}

impl Toolbox for Tools<'_, '_> {
    type Look = Look;

    const MANUAL: &'static str = "The look-ups are:\n\
        {\"definitions\": NAME}, {\"callers\": NAME}, {\"callees\": NAME}: from the call graph; a NAME may be PATH::NAME\n\
        {\"flows\": NAME or PATH}: the verified weaknesses whose path runs through it\n\
        {\"read\": {\"path\": PATH, \"from\": LINE, \"to\": LINE}}: up to 80 lines of a file, as NUMBER|LINE\n\
        {\"search\": TEXT}: the lines that hold this text, in any case";

    fn look(&mut self, look: &Look) -> Result<String> {
        let shown = match look {
            Look::Definitions(name) => self.ask(Relation::Definition, name),
            Look::Callers(name) => self.ask(Relation::Caller, name),
            Look::Callees(name) => self.ask(Relation::Callee, name),
            Look::Flows(name) => self.ask(Relation::Flow, name),
            Look::Search(text) => {
                self.read(&model::Look::Search(text.clone()), "the codebase", &format!("text \"{text}\""))
            }
            Look::Read { path, from, to } => {
                let look = model::Look::Read { path: path.clone(), from: *from, to: *to };
                self.read(&look, &normalise(path), &format!("lines {from}-{to}"))
            }
        }?;
        Ok(if self.is_spent() { "That look-up was refused.".into() } else { shown })
    }

    fn is_spent(&self) -> bool {
        self.exploration.stop.is_some()
    }
}

impl Tools<'_, '_> {
    fn ask(&mut self, relation: Relation, name: &str) -> Result<String> {
        let search = Search::new(relation, name.trim());
        let leads = self.exploration.search(&search, self.exploration.survey.search(&search))?;
        let lines = leads
            .iter()
            .take(SHOWN)
            .map(|it| format!("{}:{}: {}\n", it.place.path, it.place.line, it.text()));
        Ok(mask(&lines.chain([format!("({} in all)", leads.len())]).join("")))
    }

    fn read(&mut self, look: &model::Look, source: &str, what: &str) -> Result<String> {
        let (shown, target) = (self.reader.look(look)?, format!("{what} of {source}"));
        let resource =
            if let model::Look::Read { .. } = look { Resource::Inspections } else { Resource::Searches };
        // Lines of code come with a bar after their number, and the reader's own remarks do not.
        let is_new = shown.lines().any(|line| line.contains('|') && !line.ends_with("(shown before)"));
        self.exploration.harness.update(|notes| {
            if notes.has_logged(resource.action(), &target) {
                return Ok(());
            }
            self.exploration.act(notes, resource, &target, |notes| {
                let is_read = is_new && resource == Resource::Inspections;
                if let Some(id) = is_read.then(|| notes.add_candidate(source, "file", what)).flatten() {
                    notes.set_status(&id, "inspected");
                }
                is_new
            })
        })?;
        Ok(shown)
    }
}
