//! Which files changed in a working tree. A shell command escapes the guard, so this is recorded
//! when a planning stage is completed, and again when a work unit is done.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, Stamp};
use planlog_workflow::{Plan, Shelf, StageKey};
use serde::{Deserialize, Serialize};

use crate::open::Open;
use crate::{Ledger, Result};

const LISTED: usize = 100;

/// How a working tree stood at one moment.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub root: PathBuf,
    pub commit: Option<String>,
    /// The files that differed from the commit.
    pub changed: BTreeMap<String, Option<Stamp>>,
}

impl Ledger {
    pub(crate) fn tree(&self, root: &Path, with_untracked: bool) -> Tree {
        let ((commit, files), folder) =
            (self.git(root).status(with_untracked), Folder::new(root.into()));
        let stamped = files
            .into_iter()
            .filter(|file| !is_planlogs(file))
            .map(|file| (folder.stamp(&file), file));
        Tree {
            root: root.into(),
            commit,
            changed: stamped.map(|(stamp, file)| (file, stamp)).collect(),
        }
    }

    pub(crate) fn changed_between(&self, then: &Tree, now: &Tree) -> BTreeSet<String> {
        let mut files: BTreeSet<_> =
            now.changed.keys().chain(then.changed.keys()).cloned().collect();
        if let Some(new) = now.commit.as_ref().filter(|_| then.commit != now.commit) {
            files.extend(self.git(&now.root).differing(then.commit.as_deref(), new));
        }
        let folder = Folder::new(now.root.clone());
        files.retain(|file| {
            then.changed.get(file) != Some(&folder.stamp(file)) && !is_planlogs(file)
        });
        files
    }
}

impl Open<'_, '_> {
    pub fn mark_stage_start(&self, plan: &Plan) -> Result<()> {
        let ledger = self.session.ledger;
        let Some(stage) = plan.position.stage_key().filter(|_| ledger.repo.git.is_some()) else {
            return Ok(());
        };
        let baseline = (stage, ledger.tree(&self.record.home, false));
        Ok(self.session.store().set_local(&self.baseline_key(), &baseline)?)
    }

    /// The tracked files that changed during the stage. Empty if it began in another clone.
    pub fn changed_outside(&self, plan: &Plan) -> Result<Vec<String>> {
        let baseline = self.session.store().local::<(StageKey, Tree)>(&self.baseline_key())?;
        let Some((_, then)) =
            baseline.filter(|(stage, _)| Some(stage) == plan.position.stage_key().as_ref())
        else {
            return Ok(Vec::new());
        };
        let ledger = self.session.ledger;
        let files = ledger.changed_between(&then, &ledger.tree(&self.record.home, false));
        let more = Some(files.len().saturating_sub(LISTED))
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        Ok(files.into_iter().take(LISTED).chain(more).collect())
    }

    fn baseline_key(&self) -> String {
        format!("baseline/{}", self.name)
    }
}

fn is_planlogs(file: &str) -> bool {
    Shelf::WORDS.iter().any(|shelf| Path::new(file).starts_with(shelf))
        || file == ".claude/overrides.json"
}
