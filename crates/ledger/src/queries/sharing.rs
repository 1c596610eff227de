//! Whether git has each plan, and so whether the plan reaches other clones.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::env::git::{Git, GitFolder};
use crate::error::Result;
use crate::log::LEDGER;
use crate::name::PlanName;
use crate::open::Ledger;

/// A plan of which git lacks something.
#[derive(Debug)]
pub struct Unshared {
    /// The plan's name.
    pub name: PlanName,
    /// The whole path of the plan's folder.
    pub folder: PathBuf,
    /// A file of its journal that git would ignore, as a path from that folder. If absent, the
    /// plan's files are only not committed.
    pub ignored: Option<String>,
}

impl Ledger {
    /// The plans whose journal git ignores, and those with files that are not committed. A plan
    /// outside any repository is neither.
    pub fn unshared_plans(&self) -> Result<Vec<Unshared>> {
        // A plan may be in the main checkout or in a submodule. Git is asked once for each tree.
        let mut by_tree = BTreeMap::<_, Vec<_>>::new();
        for status in self.list(None)? {
            if let Some(folder) = GitFolder::around(&status.folder)? {
                by_tree.entry(folder.tree.root.clone()).or_default().push((status, folder));
            }
        }
        let mut unshared = Vec::new();
        for (root, plans) in by_tree {
            let git = Git::at(&root);
            let next_segment = format!("{LEDGER}/segment.jsonl");
            let segments: Vec<_> = plans.iter().map(|(_, it)| it.path_of(&next_segment)).collect();
            let ignored = git.ignored(segments.iter().map(String::as_str))?;
            let uncommitted = git.uncommitted_files()?;
            for ((status, folder), segment) in plans.into_iter().zip(&segments) {
                let ignored = ignored.contains(segment).then(|| next_segment.clone());
                let prefix = folder.path_of("");
                if ignored.is_some() || uncommitted.iter().any(|file| file.starts_with(&prefix)) {
                    unshared.push(Unshared { name: status.name, folder: status.folder, ignored });
                }
            }
        }
        Ok(unshared)
    }
}
