//! Finds the checkout and its store, without starting git.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, JOURNAL};
use planlog_workflow::Shelf;

use crate::{Error, PlanName, Result};

/// Files that show a folder to be a plan's, the surest first.
pub(crate) const MARKS: [&str; 3] = [".ledger", "HISTORY.md", ".gitattributes"];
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
        let in_git = work_tree(&directory)?.map(|(root, common)| (root, Some(common)));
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
        root == self.checkout
            || (self.git.is_some() && common_directory(root).is_ok_and(|common| common == self.git))
    }
}

/// Whether a folder is in the working tree of any repository. In doubt, it is.
pub(crate) fn is_in_work_tree(folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return folder.exists() };
    let is_inside = |(top, _): (&Path, _)| !folder.starts_with(top.join(".git"));
    work_tree(&folder).map_or(true, |found| found.is_some_and(is_inside))
}

/// The top of the working tree around `directory`, and git's common directory.
fn work_tree(directory: &Path) -> Result<Option<(&Path, PathBuf)>> {
    let top = |root| common_directory(root).map(|common| common.map(|common| (root, common)));
    directory.ancestors().find_map(|root| top(root).transpose()).transpose()
}

/// Git's common directory, if `root` is the top of a working tree.
fn common_directory(root: &Path) -> Result<Option<PathBuf>> {
    let dot_git = root.join(".git");
    if found(&dot_git.join("HEAD"), fs::metadata)?.is_some() {
        return Ok(Some(dot_git));
    }
    // In a linked worktree or a submodule, `.git` is a file that points to the real directory.
    let pointer = found(&dot_git, fs::read_to_string)?.unwrap_or_default();
    let Some(own) = pointer.strip_prefix("gitdir:").map(|own| root.join(own.trim())) else {
        return Ok(None);
    };
    let common = found(&own.join("commondir"), fs::read_to_string)?.unwrap_or_default();
    found(&own.join(common.trim()), fs::canonicalize)
}

/// As for git itself, a repository that is closed to this user is none.
fn found<'p, T>(path: &'p Path, look: impl Fn(&'p Path) -> io::Result<T>) -> Result<Option<T>> {
    use ErrorKind::*;
    match look(path) {
        Err(error)
            if matches!(
                error.kind(),
                NotFound | NotADirectory | IsADirectory | PermissionDenied | InvalidData
            ) =>
        {
            Ok(None)
        }
        looked => looked.map(Some).map_err(Error::io(path)),
    }
}

/// A folder of plans in a checkout. A link on the way may not lead out of the checkout.
pub(crate) fn plans(checkout: &Path, shelf: Shelf) -> Result<PathBuf> {
    let plans = checkout.join(shelf.as_str());
    let leads_out = |path: &&Path| {
        path.is_symlink() && !path.canonicalize().is_ok_and(|real| real.starts_with(checkout))
    };
    match plans.ancestors().take_while(|path| *path != checkout).find(leads_out) {
        Some(link) => Err(planlog_store::Error::Symlink(link.into()).into()),
        None => Ok(plans),
    }
}

/// The folders that a plan of this name could have, whether or not they exist.
pub(crate) fn candidates(checkout: &Path, name: &str) -> impl Iterator<Item = (Shelf, PathBuf)> {
    let shelves = Shelf::ALL.iter().filter(move |shelf| shelf.holds(name));
    shelves.map(move |shelf| (*shelf, checkout.join(shelf.folder(name))))
}

/// The folder of this name that has a ledger; else any of this name; else where one would be.
pub(crate) fn folder(checkout: &Path, name: &PlanName) -> Result<Folder> {
    let has = |file: &str| {
        candidates(checkout, name.as_str())
            .find(|(_, path)| path.join(file).symlink_metadata().is_ok())
    };
    let found = MARKS.into_iter().chain([""]).find_map(has);
    folder_on(checkout, found.map(|(shelf, _)| shelf).unwrap_or_default(), name)
}

pub(crate) fn folder_on(checkout: &Path, shelf: Shelf, name: &PlanName) -> Result<Folder> {
    plans(checkout, if shelf.holds(name.as_str()) { shelf } else { Shelf::Plans })?;
    Ok(Folder::new(checkout.join(shelf.folder(name.as_str()))))
}

/// The folders in a checkout that could be plans, with their names, in no order.
pub(crate) fn folders(checkout: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    for (shelf, path) in Shelf::ALL.iter().map(|shelf| (shelf, checkout.join(shelf.as_str()))) {
        if let Some(name) = shelf.only_plan() {
            found.extend(
                path.symlink_metadata().is_ok_and(|m| m.is_dir()).then(|| (name.into(), path)),
            );
            continue;
        }
        let entries = match fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                continue;
            }
            entries => entries.map_err(Error::io(&path))?,
        };
        let folders =
            entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        found.extend(
            folders.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))),
        );
    }
    Ok(found)
}

pub(crate) fn folder_names(checkout: &Path) -> Result<Vec<String>> {
    Ok(folders(checkout)?.into_iter().map(|(name, _)| name).collect())
}

/// A plan's journal, as git names it.
pub(crate) fn journal_path(shelf: Shelf, name: &str) -> String {
    format!("{}/{JOURNAL}", shelf.folder(name))
}
