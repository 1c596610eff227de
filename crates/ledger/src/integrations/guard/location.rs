//! Where a file that an agent names really is, and in which plan's folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use planlog_store::real_path;

use crate::env::git::Git;
use crate::env::repo::{Checkout, Repo};
use crate::env::walk;
use crate::error::Result;
use crate::log::{LEDGER, has_journal};
use crate::name::PlanName;
use crate::open::Ledger;

/// How many links are followed on the way to one file. Links may form a loop.
const MAX_LINKS: usize = 40;

/// A file in a plan's folder.
pub(super) struct PlanFile {
    pub plan: PlanName,
    pub folder: PathBuf,
    /// The file's path from the plan's folder, with `/` between its parts.
    pub name: String,
}

impl Ledger {
    /// The files below `directory` whose paths end with `ending`, apart from those that git ignores.
    /// Without git there are none.
    pub fn files_ending_with(&self, directory: &Path, ending: &Path) -> Result<Vec<PathBuf>> {
        if self.env.repo.common().is_none() {
            return Ok(Vec::new());
        }
        let git = Git::at(directory);
        let names = [git.tracked_matching("*")?, git.untracked_files()?].concat();
        let found = names.into_iter().filter(|name| Path::new(name).ends_with(ending));
        Ok(found.map(|name| directory.join(name)).collect())
    }

    /// The ledger of the checkout that holds `path`, which must be resolved. That may be another
    /// worktree, or another repository.
    pub(super) fn around(&self, path: &Path) -> Result<Option<Self>> {
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return Ok(None) };
        Ok(Some(Self { env: self.env.in_checkout(Repo::discover(folder)?) }))
    }

    /// It is `None` if `path`, which must be resolved, lies in the folder of no plan of this checkout.
    pub(super) fn plan_file(&self, path: &Path) -> Option<PlanFile> {
        file_in_roots(&self.env.repo.here(), path).or_else(|| self.file_outside_roots(path))
    }

    /// `path` as a file of a plan that this clone still uses, though `planlog.toml` no longer names
    /// its folder or cannot be read.
    fn file_outside_roots(&self, path: &Path) -> Option<PlanFile> {
        let mut above = path.ancestors().skip(1).take_while(|folder| *folder != self.checkout());
        let folder = above.find(|folder| folder.join(LEDGER).is_dir())?;
        let plans = self.read_or_use_journals(|| self.list(None)).ok()?;
        let plan = plans.into_iter().find(|plan| plan.folder == folder)?;
        Some(PlanFile { plan: plan.name, name: walk::name(folder, path), folder: plan.folder })
    }
}

fn file_in_roots(checkout: &Checkout, path: &Path) -> Option<PlanFile> {
    checkout.roots.iter().find_map(|root| {
        let real_root = resolve(&checkout.root.join(root.path.as_str()));
        if !path.starts_with(&real_root) {
            return None;
        }
        let in_checkout = format!("{}/{}", root.path, walk::name(&real_root, path));
        let (plan, name) = root.plan_of(&in_checkout)?;
        let folder = checkout.root.join(root.folder(plan));
        if !root.is_built_in() && !has_journal(&folder) {
            return None;
        }
        Some(PlanFile { plan: plan.parse().ok()?, folder, name: name.to_owned() })
    })
}

/// The real path of a file that may not exist yet. The part that exists is spelt as the checkout's
/// own path is: with no link, in the file system's letter case, and with one prefix on Windows.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    let path = without_links(path, &mut links_left);
    for ancestor in path.ancestors() {
        if let Ok(mut real) = real_path(ancestor) {
            real.extend(path.components().skip(ancestor.components().count()));
            return real;
        }
    }
    path
}

/// Follows every link, also one whose target is missing, since a write would make that target.
fn without_links(path: &Path, links_left: &mut usize) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if *links_left > 0
            && let Ok(target) = fs::read_link(&real)
        {
            *links_left -= 1;
            real.pop();
            real = without_links(&real.join(target), links_left);
        }
    }
    real
}
