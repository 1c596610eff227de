//! Finds the folders to import, and copies in those from elsewhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::BlobHash;
use planlog_store::{Access, Folder};
use planlog_workflow::{BuiltIn, Code, Workflow};

use super::STATE;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::repo::{self, Checkout};
use crate::env::roots::Root;
use crate::env::walk;
use crate::error::{Error, Result};
use crate::folder::{GITIGNORE, hand_kept};
use crate::log::{blob_in_files, has_journal};
use crate::name::PlanName;
use crate::open::Ledger;

/// One plan to import, and where its files are.
pub(crate) struct Source {
    pub name: PlanName,
    /// Its stage table, if it is new.
    pub workflow: Workflow,
    /// Where it goes, if it is new.
    pub root: Root,
    /// A folder elsewhere, which is copied in and left as it is.
    pub outside: Option<PathBuf>,
    /// A `state.json` elsewhere, such as one in `salvage/`.
    pub state: Option<PathBuf>,
}

impl Ledger {
    /// By the name under which each is reported.
    pub(super) fn sources(
        &self,
        name: Option<&PlanName>,
        paths: &[PathBuf],
    ) -> Result<BTreeMap<String, Result<Source>>> {
        let checkout = self.env.repo.here();
        checkout.roots.check()?;
        let own = |name: &PlanName| checkout.folder(name).map(|folder| folder.path().to_owned());
        let (mut roots, mut everything) = (Vec::new(), Vec::new());
        for root in checkout.roots.iter() {
            if root.only_plan.is_none() {
                roots.extend(checkout.path_of(root)?.canonicalize());
            } else {
                let folder = checkout.root.join(root.path.as_str());
                if hand_kept::workflow_of(&folder).is_some() {
                    everything.push(folder);
                }
            }
        }
        everything.extend_from_slice(&roots);
        if let Some(name) = name {
            everything = vec![own(name)?];
        }
        let is_in_root = |folder: &Path| roots.iter().any(|root| folder.parent() == Some(root));
        let mut sources = BTreeMap::new();
        for path in if paths.is_empty() { &everything } else { paths } {
            let path = path.canonicalize().map_err(Error::io(path))?;
            let (path, state) = match path.parent().filter(|_| path.is_file()) {
                Some(parent) if is_in_root(parent) || hand_kept::is_sign(&path) => {
                    (parent.into(), None)
                }
                Some(_) => {
                    let name = self.session(Access::Read, |session| {
                        Ok(session.choose(name)?.name().clone())
                    })?;
                    (own(&name)?, Some(path))
                }
                None => (path, None),
            };
            let mut folders = plan_folders(&path);
            if state.is_some() {
                folders = vec![path];
            } else if folders.is_empty() && (name.is_some() || !paths.is_empty()) {
                let message = format!(
                    "{} holds no plan: there is no {STATE}, phase3-synthesis.md, requirements.md or design.md",
                    self.display(&path)
                );
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "Name a plan's folder, or a folder of plans.",
                ));
            }
            for folder in folders {
                let is_in_root = is_in_root(&folder);
                let label =
                    match hand_kept::workflow_of(&folder).and_then(|workflow| workflow.only_plan) {
                        Some(only) if !is_in_root => only.into(),
                        _ => folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                    };
                let source = label.parse().map_err(Error::from).and_then(|name| {
                    self.source(&checkout, name, folder, state.clone(), is_in_root)
                });
                let source = match (sources.remove(&label), source) {
                    (Some(Ok(Source { outside, .. })), Ok(new)) if outside != new.outside => {
                        let hint =
                            "Give one of the two folders another name, then import them again.";
                        Err(Error::new(
                            Code::Exists,
                            format!("two folders are named {label}"),
                            hint,
                        ))
                    }
                    (Some(Err(error)), _) => Err(error),
                    (_, source) => source,
                };
                sources.insert(label, source);
            }
        }
        Ok(sources)
    }

    fn source(
        &self,
        checkout: &Checkout,
        name: PlanName,
        folder: PathBuf,
        state: Option<PathBuf>,
        is_in_root: bool,
    ) -> Result<Source> {
        let former = hand_kept::former_workflow(&Folder::new(folder.clone()));
        let named =
            former.as_deref().or(hand_kept::workflow_of(&folder).map(|workflow| workflow.name));
        let workflow = self.workflow(named.unwrap_or(BuiltIn::DEFAULT.name))?;
        let built_in = BuiltIn::named(&workflow.name);
        if former.is_some() && built_in.is_some_and(|built_in| built_in.only_plan.is_some()) {
            let message = format!("a fork of a {} plan needs its journal", workflow.name);
            return Err(Error::new(Code::Invalid, message, "Put its `.ledger` folder back."));
        }
        let mut root = checkout.roots.for_plan(&workflow.root, name.as_str());
        // A folder that is where the workflow's plans were before they were moved stays there.
        if let Some(built_in) = built_in {
            let earlier = checkout.roots.for_plan(&built_in.root(), name.as_str());
            if checkout
                .folder_in(&earlier, &name)?
                .path()
                .canonicalize()
                .is_ok_and(|own| own == folder)
            {
                root = earlier;
            }
        }
        let workflow = Workflow { root: root.path.clone(), ..workflow };
        let usual = checkout.folder_in(&root, &name)?;
        let is_here = state.is_some()
            || usual.path().canonicalize().is_ok_and(|own| own == folder)
            || (is_in_root && has_journal(&folder));
        if !is_here && folder.is_dir() && checkout.root.starts_with(&folder) {
            let hint =
                format!("Put the plan's files in a folder of their own under {}.", workflow.root);
            return Err(Error::new(Code::Invalid, "that folder holds the whole checkout", hint));
        }
        Ok(Source { name, workflow, root, outside: (!is_here).then_some(folder), state })
    }
}

/// The plans in `path`'s roots, if it is a checkout; else `path` if it is a plan's folder; else
/// the plans in it.
fn plan_folders(path: &Path) -> Vec<PathBuf> {
    let is_plan = |folder: &PathBuf| hand_kept::workflow_of(folder).is_some();
    let in_roots: Vec<_> = Checkout::main(path)
        .folders()
        .into_iter()
        .flatten()
        .map(|(_, folder)| folder)
        .filter(is_plan)
        .collect();
    match path.to_owned() {
        _ if !in_roots.is_empty() => in_roots,
        path if is_plan(&path) => vec![path],
        path => fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_plan)
            .collect(),
    }
}

/// Copies a plan's folder into the checkout. Files that an earlier, interrupted copy left are
/// passed over; a different file of the same name stops it before anything is written.
pub fn copy_in(source: &Path, target: &Folder, name: &PlanName, writer: &Writer) -> Result<()> {
    let mut missing = Vec::new();
    for entry in walk::files(source, walk::is_plain) {
        let entry = entry?;
        let file = walk::name(source, entry.path());
        let bytes = fs::read(entry.path()).map_err(Error::io(entry.path()))?;
        match target.read(&file)? {
            None => missing.push((file, bytes)),
            Some(there)
                if there == bytes || blob_in_files(target, BlobHash::of(&bytes)).is_some() => {}
            Some(_) => {
                let message =
                    format!("this checkout already has a {name}, with a different {file}");
                let hint = "Give one of the two folders another name, then import it again.";
                return Err(Error::new(Code::Exists, message, hint));
            }
        }
    }
    // The folder's own rules come first, since they hold in the copy too.
    let rules = missing.iter().find(|(file, _)| file == GITIGNORE);
    if let Some((file, bytes)) = rules {
        target.write(file, bytes)?;
    }
    let files: Vec<_> = missing.iter().map(|(file, _)| file.as_str()).collect();
    if !writer.shares_ignored
        && let Err(refusal) = check_stays_ignored(source, target, &files)
    {
        if rules.is_some() {
            target.remove(GITIGNORE)?;
            let _ = fs::remove_dir(target.path());
        }
        return Err(refusal);
    }
    Ok(missing.iter().try_for_each(|(file, bytes)| target.write(file, bytes))?)
}

/// Refuses to copy a file that git ignores to a place where git would track it.
fn check_stays_ignored(source: &Path, target: &Folder, files: &[&str]) -> Result<()> {
    let ignored = Git::at(source).ignored(files.iter().copied())?;
    if ignored.is_empty() || !repo::is_in_work_tree(target.path()) {
        return Ok(());
    }
    let still_ignored = Git::at(target.path()).ignored(ignored.iter().map(String::as_str))?;
    let Some(exposed) = ignored.difference(&still_ignored).min() else { return Ok(()) };
    let message =
        format!("git ignores {}, but would track its copy", source.join(exposed).display());
    let hint = "If that is meant, run the command again with `--share-ignored`.";
    Err(Error::new(Code::NotAllowed, message, hint))
}
