//! Finds other tools' plans, which an import follows where they are.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use planlog_store::{Folder, real_path};
use planlog_workflow::{Code, PlanRoot};

use super::sources::{Source, Sources};
use crate::env::repo::Checkout;
use crate::env::roots::{Root, TOOL_FOLDERS};
use crate::env::{settings, walk};
use crate::error::{Error, Result};
use crate::folder::exact_text;
use crate::log::{Session, has_journal, subfolders};
use crate::name::PlanName;
use crate::open::Ledger;
use crate::registry;

/// How many folders deep a plan may lie below the folder in which plans are looked for.
const MAX_DEPTH: usize = 3;

/// The plans at `path`, which is a real path: one plan's folder, a folder of plans, or a project.
/// There are none outside the checkout, or in a root of planlog's own.
pub(super) fn at(checkout: &Checkout, path: &Path) -> Result<Vec<PathBuf>> {
    if !path.starts_with(&checkout.root) {
        return Ok(Vec::new());
    }
    let in_project = in_project(checkout, path)?;
    if !in_project.is_empty() || path == checkout.root {
        return Ok(in_project);
    }
    below(checkout, path, MAX_DEPTH)
}

/// The plans in the tools' usual folders of the project whose top is `project`. For the checkout
/// itself, the folders that `planlog.toml` names count too.
pub(super) fn in_project(checkout: &Checkout, project: &Path) -> Result<Vec<PathBuf>> {
    let mut roots = TOOL_FOLDERS.to_vec();
    if project == checkout.root {
        roots.extend(checkout.roots.guests().iter().map(|root| root.path.as_str()));
    } else if is_plan(checkout, project) {
        // The `specs` folder in an OpenSpec change holds no plans.
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for root in roots {
        if let Ok(real) = real_path(&project.join(root))
            && real.starts_with(&checkout.root)
        {
            found.append(&mut below(checkout, &real, MAX_DEPTH)?);
        }
    }
    Ok(found)
}

fn below(checkout: &Checkout, folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let is_own = |root: &Root| {
        let real = real_path(&checkout.root.join(root.path.as_str()));
        real.is_ok_and(|real| folder.starts_with(real))
    };
    // A repository within this one, such as a submodule, has a ledger of its own.
    if checkout.roots.own().iter().any(is_own) || folder.join(".git").exists() {
        return Ok(Vec::new());
    }
    if is_plan(checkout, folder) {
        return Ok(vec![folder.to_owned()]);
    }
    let mut found = Vec::new();
    if depth > 0 {
        for (_, child) in subfolders(folder)? {
            found.append(&mut below(checkout, &child, depth - 1)?);
        }
    }
    Ok(found)
}

fn is_plan(checkout: &Checkout, folder: &Path) -> bool {
    registry::is_tools_plan(folder)
        || (has_journal(folder) && known_root(checkout, folder).is_some())
}

/// Whether a user who names this file means another tool's plan as a whole.
pub(super) fn is_document(file: &Path) -> bool {
    let is_markdown = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
    is_markdown && file.parent().is_some_and(registry::is_tools_plan)
}

/// Adds the plans in `folders`. Of those that have one name, the plan that has it already keeps it,
/// or else the first. The others are refused under their paths.
pub(super) fn add_sources(
    ledger: &Ledger,
    checkout: &Checkout,
    mut folders: Vec<PathBuf>,
    sources: &mut Sources,
) {
    folders.sort_by_cached_key(|folder| (!has_journal(folder), folder.clone()));
    folders.dedup();
    for folder in folders {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let path = ledger.display(&folder);
        let namesake = match sources.get(&name) {
            Some(Ok(other)) => Some(other.root.folder(&name)),
            _ => followed_elsewhere(checkout, &name, &folder),
        };
        if let Some(other) = namesake {
            let other = ledger.display(&checkout.root.join(other));
            let message = format!("{other} has the same name, and a plan is known by its folder's");
            let hint = "Rename one of the two folders, then import it again. A history moves with its folder.";
            sources.insert(path, Err(Error::new(Code::Exists, message, hint)));
            continue;
        }
        match source(ledger, checkout, &name, &folder) {
            Ok(source) if !sources.contains_key(&name) => sources.insert(name, Ok(source)),
            source => sources.insert(path, source),
        };
    }
}

/// The folder, from the top of the checkout, of a plan called `name` that is not in `folder`.
fn followed_elsewhere(checkout: &Checkout, name: &str, folder: &Path) -> Option<String> {
    let is_other = |path: &Path| has_journal(path) && real_path(path).is_ok_and(|it| it != folder);
    let (root, _) = checkout.candidates(name).find(|(_, path)| is_other(path))?;
    Some(root.folder(name))
}

fn source(ledger: &Ledger, checkout: &Checkout, name: &str, folder: &Path) -> Result<Source> {
    let name: PlanName = name.parse()?;
    let root = match known_root(checkout, folder) {
        Some(root) => root.clone(),
        None => Root::guest(path_above(checkout, folder)?),
    };
    let created = registry::begin_following(ledger, &name, &root.path, folder)?;
    Ok(Source { name, created, root, outside: None, state_file: None })
}

/// The root that has `folder` directly in it, if the checkout has such a root of another tool's.
fn known_root<'c>(checkout: &'c Checkout, folder: &Path) -> Option<&'c Root> {
    checkout.roots.guests().iter().find(|root| {
        let real = real_path(&checkout.root.join(root.path.as_str()));
        real.is_ok_and(|real| folder.parent() == Some(&real))
    })
}

fn path_above(checkout: &Checkout, folder: &Path) -> Result<PlanRoot> {
    let above = walk::name(&checkout.root, folder.parent().unwrap_or(folder));
    above.parse().map_err(|error| {
        let problem = match above.as_str() {
            "" => "it lies at the top of the checkout, and not in a folder of plans".into(),
            _ => format!("{error}"),
        };
        Error::new(Code::Invalid, problem, "Move it to its tool's usual folder, such as specs/.")
    })
}

impl Session<'_> {
    /// This checkout, with `root` among its roots whether or not `planlog.toml` names it yet.
    pub(super) fn checkout_with(&self, root: &Root) -> Checkout {
        let mut checkout = self.here.clone();
        if root.is_guest {
            Rc::make_mut(&mut checkout.roots).add_guest(root.path.clone());
        }
        checkout
    }

    /// Has `planlog.toml` name `root`, unless a fresh clone would look there anyway.
    pub(super) fn name_in_settings(&self, root: &Root, dry_run: bool) -> Result<()> {
        if !root.is_guest || self.here.roots.at(&root.path).is_some() {
            return Ok(());
        }
        let (file, folder) = (settings::FILE, root.setting());
        if dry_run {
            self.env.notice(format!("{file} would get a `[[follow]]` table for {folder}."));
            return Ok(());
        }
        let top = self.for_writing(Folder::new(self.here.root.clone()));
        let bytes = top.read_before_replace(file)?.unwrap_or_default();
        top.write(file, with_follow_table(&exact_text(file, &bytes)?, folder).as_bytes())?;
        self.env.notice(format!(
            "{file} now names {folder}, so that every clone finds the plans there. Commit it too."
        ));
        Ok(())
    }
}

/// A root's path has no character that TOML would need escaped.
fn with_follow_table(settings: &str, folder: &str) -> String {
    let gap = match settings.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    let table = format!("{gap}[[follow]]\nfolder = \"{folder}\"\n");
    let line_end = if settings.contains("\r\n") { "\r\n" } else { "\n" };
    format!("{settings}{}", table.replace('\n', line_end))
}
