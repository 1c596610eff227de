//! Which files changed in a working tree. A shell command escapes the guard, so this is recorded
//! when a planning stage is completed, and again when a work unit is done.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, Stamp};
use planlog_workflow::{Plan, StageKey};
use serde::{Deserialize, Serialize};

use crate::env::git::Git;
use crate::env::roots::{Root, Roots};
use crate::log::PlanLog;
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
    pub(crate) fn tree(&self, root: &Path, with_untracked: bool) -> Result<Tree> {
        if self.repo.tree.is_none() {
            return Ok(Tree { root: root.into(), ..Tree::default() });
        }
        let (commit, files) = Git::at(root).status(with_untracked)?;
        let (folder, roots) = (Folder::new(root.into()), Roots::of(root));
        let stamped = files
            .into_iter()
            .filter(|file| !is_planlogs(&roots, file))
            .map(|file| (folder.stamp(&file), file));
        Ok(Tree {
            root: root.into(),
            commit,
            changed: stamped.map(|(stamp, file)| (file, stamp)).collect(),
        })
    }

    pub(crate) fn changed_between(&self, then: &Tree, now: &Tree) -> Result<BTreeSet<String>> {
        let mut files: BTreeSet<_> =
            now.changed.keys().chain(then.changed.keys()).cloned().collect();
        if let Some(new) = now.commit.as_ref().filter(|_| then.commit != now.commit) {
            files.extend(Git::at(&now.root).differing(then.commit.as_deref(), new)?);
        }
        let (folder, roots) = (Folder::new(now.root.clone()), Roots::of(&now.root));
        files.retain(|file| {
            then.changed.get(file) != Some(&folder.stamp(file)) && !is_planlogs(&roots, file)
        });
        Ok(files)
    }
}

/// How a checkout stood when a stage began, or why git could not say.
type Baseline = (StageKey, Result<Tree, String>);

pub(crate) fn mark_stage_start(log: &PlanLog, plan: &Plan) -> Result<()> {
    let session = log.session();
    if let Some(stage) = plan.position.stage_key()
        && session.ledger.repo.tree.is_some()
    {
        let tree = session.ledger.tree(&log.journal.site.checkout.root, false);
        let baseline: Baseline = (stage, tree.map_err(|error| error.0.message));
        session.store.set_local(&baseline_key(log), &baseline)?;
    }
    Ok(())
}

/// The tracked files that changed during the stage. Empty if it began in another checkout. If git
/// fails, the list says so, and the stage can still be completed.
pub(crate) fn changed_during_stage(log: &PlanLog, plan: &Plan) -> Result<Vec<String>> {
    let (session, root) = (log.session(), &log.journal.site.checkout.root);
    let then = match session.store.local::<Baseline>(&baseline_key(log))? {
        Some((stage, then)) if Some(&stage) == plan.position.stage_key().as_ref() => then,
        _ => return Ok(Vec::new()),
    };
    let ledger = session.ledger;
    let compare = |then: Tree| ledger.changed_between(&then, &ledger.tree(root, false)?);
    let files = match then.and_then(|then| compare(then).map_err(|error| error.0.message)) {
        Ok(files) => files,
        Err(cause) => {
            ledger.notice(format!("Warning: what changed during this stage is unknown: {cause}."));
            return Ok(vec!["(unknown, as git failed)".into()]);
        }
    };
    let more = files.len().saturating_sub(LISTED);
    let mut listed: Vec<_> = files.into_iter().take(LISTED).collect();
    if more > 0 {
        listed.push(format!("and {more} more"));
    }
    Ok(listed)
}

fn baseline_key(log: &PlanLog) -> String {
    format!("stage-start/{}/{}", log.journal.place.checkout, log.name())
}

/// Whether a file belongs to a plan, or is one that planlog keeps for all of them.
fn is_planlogs(roots: &Roots, file: &str) -> bool {
    let is_in = |root: &Root| Path::new(file).starts_with(root.path.as_str());
    roots.iter().any(is_in) || file == ".claude/overrides.json"
}
