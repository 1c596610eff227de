//! How a working tree stands, and which of its files have changed between two moments.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, Stamp};
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::env::git::Git;
use crate::env::roots::{LEDGER, Root, Roots};
use crate::error::Result;

/// How a working tree stood at one moment.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The commit that was checked out. Absent before the first commit, and without git.
    pub commit: Option<String>,
    /// The files that differed from the commit, apart from planlog's own. A file that was deleted
    /// has no stamp.
    pub changed: BTreeMap<String, Option<Stamp>>,
}

impl Tree {
    /// The files that have changed since `then`, whether or not the changes were committed.
    /// planlog's own files are left out.
    pub(crate) fn changed_since(&self, then: &Self) -> Result<BTreeSet<String>> {
        let mut files: BTreeSet<_> =
            self.changed.keys().chain(then.changed.keys()).cloned().collect();
        if then.commit != self.commit
            && let Some(new_commit) = &self.commit
        {
            files.extend(Git::at(&self.root).differing(then.commit.as_deref(), new_commit)?);
        }
        let folder = Folder::new(self.root.clone());
        let roots = Roots::of(&self.root);
        files.retain(|file| {
            // A file that had been edited already, and not again since, has not changed.
            let is_as_it_was = then.changed.get(file) == Some(&folder.stamp(file));
            !is_as_it_was && !is_planlogs(&folder, &roots, file)
        });
        Ok(files)
    }
}

impl Env {
    /// How the working tree whose top is `root` stands now.
    pub(crate) fn tree(&self, root: &Path, with_untracked: bool) -> Result<Tree> {
        if self.repo.tree.is_none() {
            return Ok(Tree { root: root.into(), ..Tree::default() });
        }
        let status = Git::at(root).status(with_untracked)?;
        let folder = Folder::new(root.into());
        let roots = Roots::of(root);
        let mut changed = BTreeMap::new();
        for file in status.changed_files {
            if !is_planlogs(&folder, &roots, &file) {
                let stamp = folder.stamp(&file);
                changed.insert(file, stamp);
            }
        }
        Ok(Tree { root: root.into(), commit: status.commit, changed })
    }
}

/// Leaves planlog's own files out of some `files` of the checkout whose top is `root`.
pub(crate) fn without_planlogs(
    root: &Path,
    files: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = String> {
    let folder = Folder::new(root.into());
    let roots = Roots::of(root);
    files.into_iter().filter(move |file| !is_planlogs(&folder, &roots, file))
}

/// Whether a file of the `checkout` belongs to a plan, or is one that planlog keeps for all of them.
fn is_planlogs(checkout: &Folder, roots: &Roots, file: &str) -> bool {
    let is_in = |root: &Root| {
        if root.is_built_in() {
            return Path::new(file).starts_with(root.path.as_str());
        }
        let Some((plan, _)) = root.plan_of(file) else { return false };
        let folder = checkout.path().join(root.folder(plan));
        let is_markdown = Path::new(file).extension().is_some_and(|extension| extension == "md");
        // A plan that was renamed or archived has taken its journal along.
        folder.join(LEDGER).exists() || (is_markdown && !folder.exists())
    };
    // A journal that another tool has moved away is planlog's too.
    let is_journal = file.split('/').any(|part| part == LEDGER) && roots.plan_of(file).is_some();
    roots.iter().any(is_in) || is_journal || file == ".claude/overrides.json"
}
