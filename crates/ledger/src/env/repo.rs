//! Finds the checkout and its store, without starting git.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use planlog_store::{Folder, Stamp, real_path};

use super::roots::Roots;
use crate::error::{Error, Result};

/// The store's folder, at the top of a checkout that has no git directory to keep it in.
const STORE_WITHOUT_GIT: &str = ".planlog";

/// The repository in which a command was given, or the plain folder that stands for one.
#[derive(Clone, Debug)]
pub(crate) struct Repo {
    /// The root of the working tree in which the command was given.
    pub checkout: PathBuf,
    /// Absent without git.
    pub tree: Option<WorkTree>,
}

/// Where a working tree and its git directories are.
#[derive(Clone, Debug)]
pub(crate) struct WorkTree {
    pub root: PathBuf,
    /// The git directory that has this tree's index.
    pub own: PathBuf,
    /// The git directory that all of the repository's worktrees share. Absent if `.git` points to a
    /// place that is out of reach, as when only a linked worktree is mounted in a container.
    pub common: Option<PathBuf>,
}

/// A place that has plans: one of a repository's working trees, or a folder without git.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    pub root: PathBuf,
    /// Git's name for a linked worktree, which does not change when the worktree is moved. Empty
    /// for the main checkout.
    pub id: String,
    /// The folders in which the checkout keeps plans, as `planlog.toml` had them when this value
    /// was made.
    pub roots: Rc<Roots>,
}

impl PartialEq for Checkout {
    fn eq(&self, other: &Self) -> bool {
        self.root == other.root && self.id == other.id
    }
}

impl Repo {
    /// Finds the working tree that holds `directory`, which must be a canonical path. Without git,
    /// the checkout is the nearest folder at or above `directory` that has a store, or else
    /// `directory` itself.
    pub fn discover(directory: &Path) -> Result<Self> {
        let tree = WorkTree::above(directory)?;
        let has_store = |root: &&Path| root.join(STORE_WITHOUT_GIT).is_dir();
        let checkout = match &tree {
            Some(tree) => &tree.root,
            None => directory.ancestors().find(has_store).unwrap_or(directory),
        };
        Ok(Self { checkout: checkout.into(), tree })
    }

    /// The git directory that all worktrees share.
    pub fn common(&self) -> Option<&Path> {
        self.tree.as_ref()?.common.as_deref()
    }

    /// The stamp of the file in which git lists where a shallow clone's history ends. A whole clone
    /// has none.
    pub fn shallow_stamp(&self) -> Option<planlog_store::Stamp> {
        planlog_store::Folder::new(self.common()?.to_owned()).stamp("shallow")
    }

    /// Whether this is a linked worktree whose repository is out of reach.
    pub fn is_cut_off(&self) -> bool {
        self.tree.is_some() && self.common().is_none()
    }

    /// The store's folder. It need not exist.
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
        let main = self.main_tree()?;
        if main == self.checkout { None } else { Some(Checkout::main(main)) }
    }

    /// Every working tree that git knows, the main one first.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let mut checkouts = Vec::new();
        checkouts.extend(self.main_tree().map(Checkout::main));
        let Some(common) = self.common() else { return Ok(checkouts) };
        let mut linked = Folder::new(common.into()).list("worktrees")?;
        linked.sort_by(|a, b| a.0.cmp(&b.0));
        for (id, _) in linked {
            let own = common.join("worktrees").join(&id);
            if let Some(dot_git) = if_present(&own.join("gitdir"), fs::read_to_string)?
                && let Some(root) = own.join(dot_git.trim()).parent()
                && let Some(root) = if_present(root, real_path)?
            {
                checkouts.push(Checkout::new(root, id));
            }
        }
        Ok(checkouts)
    }

    /// Whether git has forgotten the linked worktree called `id`. A worktree whose folder is merely
    /// missing does not count, since it may be on a disk that is not mounted.
    pub fn has_removed(&self, id: &str) -> bool {
        let Some(common) = self.common() else { return false };
        !id.is_empty() && matches!(common.join("worktrees").join(id).try_exists(), Ok(false))
    }

    /// Whether `root` is the top of one of this repository's working trees.
    pub fn owns(&self, root: &Path) -> bool {
        if root == self.checkout {
            return true;
        }
        let Ok(Some(tree)) = WorkTree::at(root) else { return false };
        tree.common.is_some() && tree.common.as_deref() == self.common()
    }
}

/// Whether `folder` is in the working tree of any repository. If that cannot be found out, the
/// answer is yes.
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

    /// How a message names the checkout, with its branch if it is on one.
    pub fn description(&self) -> String {
        match self.branch() {
            Some(branch) => format!("branch {branch} (worktree {})", self.root.display()),
            None => format!("worktree {}", self.root.display()),
        }
    }

    /// The branch that is checked out here, if any is.
    pub fn branch(&self) -> Option<String> {
        let Ok(Some(tree)) = WorkTree::at(&self.root) else { return None };
        let head = fs::read_to_string(tree.own.join("HEAD")).ok()?;
        let branch = head.trim().strip_prefix("ref: refs/heads/")?;
        // Where refs are kept in tables, the file names no real branch.
        if branch == ".invalid" { None } else { Some(branch.into()) }
    }
}

impl WorkTree {
    /// A stamp that changes whenever `git commit` runs in this tree.
    pub fn commit_stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.own.join("COMMIT_EDITMSG"))
    }

    /// The working tree that holds `path`, and `path` with its links resolved. The path need not
    /// exist. A path inside `.git` is in no working tree.
    pub fn around(path: &Path) -> Result<Option<(Self, PathBuf)>> {
        for ancestor in path.ancestors() {
            let Some(real) = if_present(ancestor, real_path)? else { continue };
            let tree = Self::above(&real)?.filter(|tree| !real.starts_with(tree.root.join(".git")));
            let missing = path.strip_prefix(ancestor).unwrap_or(path);
            let whole = real.components().chain(missing.components()).collect();
            return Ok(tree.map(|tree| (tree, whole)));
        }
        Ok(None)
    }

    /// The nearest working tree whose top is `directory` or a folder above it.
    fn above(directory: &Path) -> Result<Option<Self>> {
        for root in directory.ancestors() {
            if let Some(tree) = Self::at(root)? {
                return Ok(Some(tree));
            }
        }
        Ok(None)
    }

    /// The working tree whose top is `root`.
    fn at(root: &Path) -> Result<Option<Self>> {
        let dot_git = root.join(".git");
        if if_present(&dot_git.join("HEAD"), fs::metadata)?.is_some() {
            return Ok(Some(Self {
                root: root.into(),
                own: dot_git.clone(),
                common: Some(dot_git),
            }));
        }
        // In a linked worktree or a submodule, `.git` is a file that points to the real directory.
        let pointer = if_present(&dot_git, fs::read_to_string)?.unwrap_or_default();
        let Some(own) = pointer.strip_prefix("gitdir:").map(|own| root.join(own.trim())) else {
            return Ok(None);
        };
        let own = if_present(&own, real_path)?.unwrap_or(own);
        let common = if_present(&own.join("commondir"), fs::read_to_string)?.unwrap_or_default();
        let common = if_present(&own.join(common.trim()), real_path)?;
        Ok(Some(Self { root: root.into(), own, common }))
    }
}

/// Applies `look` to `path`, and returns `None` if no usable file is there. As for git itself, a
/// repository that this user may not read counts as absent.
fn if_present<'p, T>(
    path: &'p Path,
    look: impl Fn(&'p Path) -> io::Result<T>,
) -> Result<Option<T>> {
    match look(path) {
        Ok(value) => Ok(Some(value)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::IsADirectory
            | ErrorKind::PermissionDenied
            | ErrorKind::InvalidData => Ok(None),
            _ => Err(Error::io(path)(error)),
        },
    }
}
