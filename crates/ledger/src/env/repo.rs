//! Finds the checkout and its store, without starting git.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use planlog_store::{Folder, Stamp};

use super::roots::Roots;
use crate::error::{Error, Result};

const STORE_WITHOUT_GIT: &str = ".planlog";

#[derive(Clone, Debug)]
pub(crate) struct Repo {
    /// The root of the working tree in which the command was given.
    pub checkout: PathBuf,
    /// Absent without git.
    pub tree: Option<WorkTree>,
}

/// A working tree of git's.
#[derive(Clone, Debug)]
pub(crate) struct WorkTree {
    pub root: PathBuf,
    /// The git directory that has this tree's index.
    pub own: PathBuf,
    /// The one that all of the repository's worktrees share. It is absent if `.git` points to a
    /// place that is out of reach, as when only a linked worktree is mounted in a container.
    pub common: Option<PathBuf>,
}

/// One of a repository's working trees.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    pub root: PathBuf,
    /// Git's name for a linked worktree, which stays when it is moved. Empty for the main one.
    pub id: String,
    /// The folders in which it keeps plans, as its `planlog.toml` had them when this was made.
    pub roots: Rc<Roots>,
}

impl PartialEq for Checkout {
    fn eq(&self, other: &Self) -> bool {
        self.root == other.root && self.id == other.id
    }
}

impl Repo {
    pub fn discover(directory: &Path) -> Result<Self> {
        let directory = directory.canonicalize().map_err(Error::io(directory))?;
        let tree = WorkTree::above(&directory)?;
        let has_store = |root: &&Path| root.join(STORE_WITHOUT_GIT).is_dir();
        let checkout = match &tree {
            Some(tree) => &tree.root,
            None => directory.ancestors().find(has_store).unwrap_or(&directory),
        };
        Ok(Self { checkout: checkout.into(), tree })
    }

    /// The git directory that all worktrees share.
    pub fn common(&self) -> Option<&Path> {
        self.tree.as_ref()?.common.as_deref()
    }

    /// Whether this is a linked worktree whose repository is out of reach.
    pub fn is_cut_off(&self) -> bool {
        self.tree.is_some() && self.common().is_none()
    }

    pub fn store(&self) -> PathBuf {
        match self.common() {
            Some(common) => common.join("planlog"),
            None => self.checkout.join(STORE_WITHOUT_GIT),
        }
    }

    /// The checkout in which the command was given.
    pub fn here(&self) -> Checkout {
        let id = match &self.tree {
            Some(WorkTree { own, common: Some(common), .. }) if own != common => own.file_name(),
            _ => None,
        };
        Checkout::new(self.checkout.clone(), id.unwrap_or_default().to_string_lossy().into())
    }

    /// The main working tree. A bare repository has none.
    pub fn main_tree(&self) -> Option<&Path> {
        self.common().filter(|common| common.ends_with(".git"))?.parent()
    }

    /// The main working tree, if the command was given in another.
    pub fn main_from_elsewhere(&self) -> Option<Checkout> {
        let root = self.main_tree().filter(|main| *main != self.checkout)?;
        Some(Checkout::main(root))
    }

    /// Every working tree that git knows, the main one first.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let main = self.main_tree().map(|root| Checkout::main(root));
        let mut checkouts = Vec::from_iter(main);
        let Some(common) = self.common() else { return Ok(checkouts) };
        let mut linked = Folder::new(common.into()).list("worktrees")?;
        linked.sort_by(|a, b| a.0.cmp(&b.0));
        for (id, _) in linked {
            let own = common.join("worktrees").join(&id);
            if let Some(dot_git) = found(&own.join("gitdir"), fs::read_to_string)?
                && let Some(root) = own.join(dot_git.trim()).parent()
                && let Some(root) = found(root, fs::canonicalize)?
            {
                checkouts.push(Checkout::new(root, id));
            }
        }
        Ok(checkouts)
    }

    /// Whether git has forgotten the linked worktree of this name. One whose folder is merely
    /// missing may be on a disk that is not mounted.
    pub fn has_removed(&self, id: &str) -> bool {
        let is_missing = |common: &Path| {
            common.join("worktrees").join(id).try_exists().is_ok_and(|exists| !exists)
        };
        !id.is_empty() && self.common().is_some_and(is_missing)
    }

    /// Whether `root` is a working tree of this repository.
    pub fn owns(&self, root: &Path) -> bool {
        let shares_git =
            |tree: WorkTree| tree.common.is_some() && tree.common.as_deref() == self.common();
        root == self.checkout || WorkTree::at(root).is_ok_and(|tree| tree.is_some_and(shares_git))
    }
}

/// Whether a folder is in the working tree of any repository. In doubt, it is.
pub(crate) fn is_in_work_tree(folder: &Path) -> bool {
    !matches!(WorkTree::around(folder), Ok(None))
}

impl Checkout {
    fn new(root: PathBuf, id: String) -> Self {
        Self { roots: Rc::new(Roots::of(&root)), root, id }
    }

    /// The checkout at `root`, which is no linked worktree.
    pub fn main(root: &Path) -> Self {
        Self::new(root.into(), String::new())
    }

    /// How a message names it, with its branch if it is on one.
    pub fn description(&self) -> String {
        let tree = WorkTree::at(&self.root).ok().flatten();
        let head = tree.and_then(|tree| fs::read_to_string(tree.own.join("HEAD")).ok());
        let branch = head.as_deref().and_then(|head| head.trim().strip_prefix("ref: refs/heads/"));
        // Where refs are kept in tables, the file names no real branch.
        match branch.filter(|branch| *branch != ".invalid") {
            Some(branch) => format!("branch {branch} (worktree {})", self.root.display()),
            None => format!("worktree {}", self.root.display()),
        }
    }
}

impl WorkTree {
    /// Changes whenever `git commit` runs in this tree.
    pub fn commit_stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.own.join("COMMIT_EDITMSG"))
    }

    /// The working tree that holds `path`, and that path without links. It need not exist.
    pub fn around(path: &Path) -> Result<Option<(Self, PathBuf)>> {
        for ancestor in path.ancestors() {
            let Some(real) = found(ancestor, fs::canonicalize)? else { continue };
            let tree = Self::above(&real)?.filter(|tree| !real.starts_with(tree.root.join(".git")));
            let missing = path.strip_prefix(ancestor).unwrap_or(path);
            let whole = real.components().chain(missing.components()).collect();
            return Ok(tree.map(|tree| (tree, whole)));
        }
        Ok(None)
    }

    fn above(directory: &Path) -> Result<Option<Self>> {
        directory.ancestors().find_map(|root| Self::at(root).transpose()).transpose()
    }

    /// The working tree whose top is `root`.
    fn at(root: &Path) -> Result<Option<Self>> {
        let dot_git = root.join(".git");
        if found(&dot_git.join("HEAD"), fs::metadata)?.is_some() {
            return Ok(Some(Self {
                root: root.into(),
                own: dot_git.clone(),
                common: Some(dot_git),
            }));
        }
        // In a linked worktree or a submodule, `.git` is a file that points to the real directory.
        let pointer = found(&dot_git, fs::read_to_string)?.unwrap_or_default();
        let Some(own) = pointer.strip_prefix("gitdir:").map(|own| root.join(own.trim())) else {
            return Ok(None);
        };
        let own = found(&own, fs::canonicalize)?.unwrap_or(own);
        let common = found(&own.join("commondir"), fs::read_to_string)?.unwrap_or_default();
        let common = found(&own.join(common.trim()), fs::canonicalize)?;
        Ok(Some(Self { root: root.into(), own, common }))
    }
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
