//! Finds the folders of plans in a checkout.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use planlog_store::Folder;

use super::{LEDGER, has_journal};
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};
use crate::name::PlanName;

impl Checkout {
    /// The whole path of a root. It is refused if a link on the way leads out of the checkout, or
    /// into `.git`.
    pub fn path_of(&self, root: &Root) -> Result<PathBuf> {
        let path = self.root.join(root.path.as_str());
        for step in path.ancestors().take_while(|step| *step != self.root) {
            if step.is_symlink() && !self.holds_target_of(step) {
                return Err(planlog_store::Error::Symlink(step.into()).into());
            }
        }
        Ok(path)
    }

    fn holds_target_of(&self, link: &Path) -> bool {
        let Ok(target) = link.canonicalize() else { return false };
        target.starts_with(&self.root) && !target.starts_with(self.root.join(".git"))
    }

    /// The folders that a plan of this name could have, whether or not they exist.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = (&Root, PathBuf)> {
        let roots = self.roots.iter().filter(move |root| root.holds(name));
        roots.map(move |root| (root, self.root.join(root.folder(name))))
    }

    /// The root that has a folder called `name`. Of several such roots, it is the first where the
    /// folder has a journal, or else the first where it has a `.ledger`, or else the first of all.
    pub fn root_of(&self, name: &str) -> Option<Root> {
        let existing: Vec<_> =
            self.candidates(name).filter(|(_, path)| path.symlink_metadata().is_ok()).collect();
        if let [(only, _)] = existing[..] {
            return Some(only.clone());
        }
        let (root, _) = existing
            .iter()
            .find(|(_, path)| has_journal(path))
            .or_else(|| existing.iter().find(|(_, path)| path.join(LEDGER).exists()))
            .or(existing.first())?;
        Some((*root).clone())
    }

    /// The folder called `name`, or where it would be in the usual root if there is none.
    pub fn folder(&self, name: &PlanName) -> Result<Folder> {
        let root = self.root_of(name.as_str()).unwrap_or_else(|| self.roots.usual());
        self.folder_in(&root, name)
    }

    /// The folder of a plan that `root` holds. It need not exist.
    pub fn folder_in(&self, root: &Root, name: &PlanName) -> Result<Folder> {
        self.path_of(root)?;
        Ok(Folder::new(self.root.join(root.folder(name.as_str()))))
    }

    /// The folders that could be plans, with their names, in no order.
    pub fn folders(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for root in self.roots.iter() {
            let path = self.root.join(root.path.as_str());
            match &root.only_plan {
                None => found.append(&mut subfolders(&path)?),
                Some(name) => {
                    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                        found.push((name.clone(), path));
                    }
                }
            }
        }
        Ok(found)
    }

    /// The names of [`Self::folders`].
    pub fn folder_names(&self) -> Result<Vec<String>> {
        Ok(self.folders()?.into_iter().map(|(name, _)| name).collect())
    }
}

/// The folders directly in `path`, with their names. Links are left out.
fn subfolders(path: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries.map_err(Error::io(path))?,
    };
    let mut found = Vec::new();
    for entry in entries {
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(name) = entry.file_name().into_string()
        {
            found.push((name, entry.path()));
        }
    }
    Ok(found)
}
