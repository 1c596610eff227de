//! Finds the checkout and its store, without starting git.

use std::fs;
use std::path::{Path, PathBuf};

use planlog_store::Folder;

use crate::{Error, PlanName, Result};

pub(crate) const PLANS: &str = ".claude/plans";
const STORE_WITHOUT_GIT: &str = ".planlog";

#[derive(Clone, Debug)]
pub(crate) struct Repo {
    /// The root of the working tree in which the command was given.
    pub checkout: PathBuf,
    /// The directory that all of the repository's worktrees share. Absent without git.
    pub git: Option<PathBuf>,
}

impl Repo {
    pub fn discover(directory: &Path) -> Result<Self> {
        let directory = directory.canonicalize().map_err(Error::io(directory))?;
        let in_git =
            directory.ancestors().find_map(|root| Some((root, Some(common_directory(root)?))));
        let without_git =
            || directory.ancestors().find(|root| root.join(STORE_WITHOUT_GIT).is_dir());
        let (checkout, git) = in_git.unwrap_or_else(|| (without_git().unwrap_or(&directory), None));
        Ok(Self { checkout: checkout.into(), git })
    }

    pub fn store(&self) -> PathBuf {
        match &self.git {
            Some(common) => common.join("planlog"),
            None => self.checkout.join(STORE_WITHOUT_GIT),
        }
    }

    /// The main working tree. A bare repository has none.
    pub fn main_tree(&self) -> Option<&Path> {
        self.git.as_deref().filter(|common| common.ends_with(".git"))?.parent()
    }

    /// Whether `root` is a working tree of this repository. After a copy of the whole
    /// repository, a remembered path is not.
    pub fn owns(&self, root: &Path) -> bool {
        root == self.checkout || (self.git.is_some() && common_directory(root) == self.git)
    }
}

/// Git's common directory, if `root` is the top of a working tree.
fn common_directory(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.join("HEAD").exists() {
        return Some(dot_git);
    }
    // In a linked worktree or a submodule, `.git` is a file that points to the real directory.
    let pointer = fs::read_to_string(&dot_git).ok()?;
    let own = root.join(pointer.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    own.join(common.trim()).canonicalize().ok()
}

/// The folder of all plans in a checkout. A link on the way may not lead out of the checkout.
pub(crate) fn plans(checkout: &Path) -> Result<PathBuf> {
    let plans = checkout.join(PLANS);
    let leads_out = |path: &&Path| {
        path.is_symlink() && !path.canonicalize().is_ok_and(|real| real.starts_with(checkout))
    };
    match plans.ancestors().take(2).find(leads_out) {
        Some(link) => Err(planlog_store::Error::Symlink(link.into()).into()),
        None => Ok(plans),
    }
}

pub(crate) fn folder(checkout: &Path, name: &PlanName) -> Result<Folder> {
    Ok(Folder::new(plans(checkout)?.join(name.as_str())))
}

/// The folders in a checkout that could be plans, in no order.
pub(crate) fn folder_names(checkout: &Path) -> Vec<String> {
    let entries = fs::read_dir(checkout.join(PLANS)).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
