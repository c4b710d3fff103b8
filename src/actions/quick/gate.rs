//! The gate of `quick`: the analysis, the project's graph as it was before the change, and the acceptance commands.

use super::project::{self, last_lines};
use super::{Phase, Work};
use crate::actions::files::Exchanged;
use crate::actions::measure;
use crate::actions::revisions::{self, Role};
use crate::agreement::Verdicts;
use crate::error::{Error, Result};
use crate::report::{Options, Report, Show, Subject};
use crate::text::counted;
use crate::workbench::quick::{Attestation, Job, Plan, blind_spots, objections, strict};

impl Work<'_> {
    pub(super) fn gate(&self) -> Result<()> {
        let Job { worktree, graph, .. } = self.job;
        let Attestation { tree, .. } = self.vouched(&[Phase::Build])?;
        self.analysis(&tree)?;
        let targets = project::build(self.step, worktree, graph)?;
        let Plan { acceptance, .. } = self.result(Phase::Plan)?;
        for command in &acceptance {
            if let (Err(cause), log) = self.step.execute(&strict(command), &worktree.folder, &[])? {
                return Err(Error::failed(format!(
                    "`{command}` is not accepted: {cause}{}",
                    last_lines(&log)
                )));
            }
        }
        let mut edited = worktree.edited_since(&tree)?;
        edited.retain(|path| graph.iter().all(|(restored, _)| restored != path));
        if !edited.is_empty() {
            return Err(Error::failed(format!("its commands changed {}", edited.join(", "))).help(
                "what passed is then not what would be committed: the change must bring these up to date",
            ));
        }
        worktree.reset(&tree)?;
        let summary = format!(
            "{} and {} passed",
            counted(targets, "target"),
            counted(acceptance.len(), "acceptance command")
        );
        self.write(&Attestation { tree, summary })
    }

    fn analysis(&self, tree: &str) -> Result<()> {
        let (step, case) = (self.step, revisions::case_of(self.step)?);
        let verdicts = measure::last_verdicts(step, &step.needs)?;
        let (now, then) = (Verdicts::read(verdicts, Role::Pin)?, Verdicts::read(verdicts, Role::Since)?);
        let (after, before) =
            (revisions::open(step, case, Role::Pin)?, revisions::open(step, case, Role::Since)?);
        let options = Options { show: vec![Show::Disputed], verified: true, ..Options::default() };
        let baseline = ("the base", Subject { verdicts: &then, revision: &before });
        let report = Report::new(Subject { verdicts: &now, revision: &after }, Some(baseline), &options)?;
        let Job { worktree, finding, .. } = self.job;
        let mut all = objections(&report, finding.as_ref());
        all.extend(blind_spots(&worktree.differing(&worktree.base, tree)?, &then.coverage, &now.coverage));
        if all.is_empty() { Ok(()) } else { Err(Error::failed(all.join("; "))) }
    }
}
