//! How a working tree stands, and which of its files have changed between two moments.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, Stamp};
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::env::git::Git;
use crate::env::roots::{Root, Roots};
use crate::error::Result;

/// How a working tree stood at one moment.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub root: PathBuf,
    pub commit: Option<String>,
    /// The files that differed from the commit.
    pub changed: BTreeMap<String, Option<Stamp>>,
}

impl Env {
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

/// Whether a file belongs to a plan, or is one that planlog keeps for all of them.
fn is_planlogs(roots: &Roots, file: &str) -> bool {
    let is_in = |root: &Root| Path::new(file).starts_with(root.path.as_str());
    roots.iter().any(is_in) || file == ".claude/overrides.json"
}
