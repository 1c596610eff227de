//! Finds the folders of plans in a checkout.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use planlog_store::{Folder, real_path};

use super::{LEDGER, has_journal};
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::registry;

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
        let Ok(target) = real_path(link) else { return false };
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
            self.candidates(name).filter(|(root, path)| could_be_plan(root, path)).collect();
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
        self.folders_in(self.roots.iter())
    }

    /// As [`Self::folders`], for some of the `roots`.
    pub fn folders_in<'r>(
        &self,
        roots: impl IntoIterator<Item = &'r Root>,
    ) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for root in roots {
            let path = self.root.join(root.path.as_str());
            match &root.only_plan {
                None if root.is_guest => {
                    let folders = subfolders(&path)?.into_iter();
                    found.extend(folders.filter(|(_, folder)| could_be_plan(root, folder)));
                }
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

    /// The folder of another tool's plan of this name, whether or not planlog follows it.
    pub fn tool_folder(&self, name: &PlanName) -> Option<PathBuf> {
        let guests = self.candidates(name.as_str()).filter(|(root, _)| root.is_guest);
        guests.map(|(_, folder)| folder).find(|folder| registry::is_tools_plan(folder))
    }

    /// The name that the plan `name` has got by a move to its tool's archive, where a date is put in
    /// front. Of several, it is the latest. There is none while any folder still has the old name.
    pub fn name_in_archive(&self, name: &PlanName) -> Result<Option<PlanName>> {
        if self.candidates(name.as_str()).any(|(_, path)| path.exists()) {
            return Ok(None);
        }
        let mut names = Vec::new();
        for root in self.roots.iter().filter(|root| root.is_archive()) {
            for (archived, path) in subfolders(&self.root.join(root.path.as_str()))? {
                let undated = split_date(&archived).map(|(_, rest)| rest);
                if undated == Some(name.as_str()) && has_journal(&path) {
                    names.extend(archived.parse::<PlanName>());
                }
            }
        }
        Ok(names.into_iter().max())
    }
}

/// Divides the name of an archived folder, such as `2026-03-01-login`, into its date and the rest.
pub(crate) fn split_date(name: &str) -> Option<(&str, &str)> {
    let (date, rest) = name.split_at_checked("2026-03-01".len())?;
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_date = date.split('-').map(str::len).eq([4, 2, 2]) && date.split('-').all(is_number);
    if is_date { Some((date, rest.strip_prefix('-')?)) } else { None }
}

/// Whether `folder` exists and, if `root` is another tool's, is one that planlog follows.
fn could_be_plan(root: &Root, folder: &Path) -> bool {
    if root.is_guest { folder.join(LEDGER).exists() } else { folder.symlink_metadata().is_ok() }
}

/// The folders directly in `path`, with their names. Links are left out.
pub(crate) fn subfolders(path: &Path) -> Result<Vec<(String, PathBuf)>> {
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
