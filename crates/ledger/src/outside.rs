//! Which tracked files changed while a plan was at a stage. A shell command escapes the guard,
//! so this is recorded when the stage is completed.

use std::collections::{BTreeMap, BTreeSet};

use planlog_store::{Folder, Stamp};
use planlog_workflow::{Plan, StageKey};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::open::Open;
use crate::repo::PLANS;

const LISTED: usize = 100;

/// How the working tree stood when a stage began.
#[derive(Serialize, Deserialize)]
struct Baseline {
    stage: StageKey,
    commit: Option<String>,
    /// The files that already differed from the commit.
    changed: BTreeMap<String, Option<Stamp>>,
}

impl Open<'_, '_> {
    pub fn mark_stage_start(&self, plan: &Plan) -> Result<()> {
        let Some(stage) =
            plan.position.stage_key().filter(|_| self.session.ledger.repo.git.is_some())
        else {
            return Ok(());
        };
        let (commit, changed) = self.tree_now();
        Ok(self
            .session
            .store()
            .set_local(&self.baseline_key(), &Baseline { stage, commit, changed })?)
    }

    /// Empty if the stage began in another clone.
    pub fn changed_outside(&self, plan: &Plan) -> Result<Vec<String>> {
        let baseline = self.session.store().local::<Baseline>(&self.baseline_key())?;
        let Some(then) =
            baseline.filter(|then| Some(&then.stage) == plan.position.stage_key().as_ref())
        else {
            return Ok(Vec::new());
        };
        let (commit, changed) = self.tree_now();
        let mut files: BTreeSet<_> =
            changed.into_keys().chain(then.changed.keys().cloned()).collect();
        if let Some((old, new)) = then.commit.zip(commit).filter(|(old, new)| old != new) {
            files.extend(self.session.ledger.git(&self.record.home).differing(&old, &new));
        }
        let tree = Folder::new(self.record.home.clone());
        files
            .retain(|file| then.changed.get(file) != Some(&tree.stamp(file)) && !is_planlogs(file));
        let more = Some(files.len().saturating_sub(LISTED))
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        Ok(files.into_iter().take(LISTED).chain(more).collect())
    }

    fn tree_now(&self) -> (Option<String>, BTreeMap<String, Option<Stamp>>) {
        let (commit, files) = self.session.ledger.git(&self.record.home).status();
        let tree = Folder::new(self.record.home.clone());
        let stamped = files
            .into_iter()
            .filter(|file| !is_planlogs(file))
            .map(|file| (tree.stamp(&file), file));
        (commit, stamped.map(|(stamp, file)| (file, stamp)).collect())
    }

    fn baseline_key(&self) -> String {
        format!("baseline/{}", self.name)
    }
}

fn is_planlogs(file: &str) -> bool {
    file.starts_with(PLANS) || file == ".claude/overrides.json"
}
