//! Finds the folders that an import is about, and works out where each plan belongs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_store::{Access, Folder, real_path};
use planlog_workflow::{BuiltIn, Code, Created, Workflow};

use super::{guests, strangers};
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::has_journal;
use crate::name::PlanName;
use crate::open::Ledger;

/// One plan to import, and where its files are.
pub(super) struct Source {
    pub name: PlanName,
    /// The first event that the plan gets, if it has no ledger yet.
    pub created: Created,
    /// The root that the plan goes in, if it has no ledger yet.
    pub root: Root,
    /// The folder to copy in, if the files are not where the plan belongs. It is never changed.
    pub outside: Option<PathBuf>,
    /// A `state.json` to read instead of the folder's own, such as one in `salvage/`.
    pub state_file: Option<PathBuf>,
}

/// The plans to import, by the label under which each is reported. An error is about that one
/// plan, and does not stop the others.
pub(super) type Sources = BTreeMap<String, Result<Source>>;

/// The plans at `paths`. With no paths it finds the named plan, or else every plan in the checkout.
pub(super) fn find(ledger: &Ledger, name: Option<&PlanName>, paths: &[PathBuf]) -> Result<Sources> {
    let finder = Finder::new(ledger)?;
    let default_paths = match name {
        Some(name) => vec![finder.folder_of(name)?],
        None => [finder.single_plan_folders.as_slice(), &finder.shared_roots].concat(),
    };
    let must_hold_a_plan = name.is_some() || !paths.is_empty();
    let paths = if paths.is_empty() { &default_paths } else { paths };

    let mut sources = Sources::new();
    let mut to_follow = Vec::new();
    if !must_hold_a_plan {
        to_follow = guests::in_project(&finder.checkout, &finder.checkout.root)?;
    }
    for path in paths {
        let Location { folder, state_file } = finder.locate(path, name)?;
        let found = guests::at(&finder.checkout, &folder)?;
        let mut folders = plan_folders(&folder)?;
        folders.retain(|folder| !found.contains(folder));
        if state_file.is_some() {
            folders = vec![folder];
        } else if !found.is_empty() {
            to_follow.extend(found);
        } else if folders.is_empty() && must_hold_a_plan {
            let name = ledger.display(&folder);
            strangers::check_is_not_foreign(&folder, &name)?;
            for child in children(&folder)? {
                strangers::check_is_not_foreign(&child, &ledger.display(&child))?;
            }
            return Err(strangers::holds_no_plan(&name));
        } else {
            finder.tell_of_folders_left_out(&folder, &folders)?;
        }
        for folder in folders {
            let label = finder.label(&folder);
            let source = finder.source(&label, folder, state_file.clone());
            add_source(&mut sources, label, source);
        }
    }
    guests::add_sources(ledger, &finder.checkout, to_follow, &mut sources);
    Ok(sources)
}

/// What one of the caller's paths stands for.
struct Location {
    /// A plan's folder, a folder of plans, or a checkout.
    folder: PathBuf,
    /// The path itself, if it is a state file that lies outside any plan's folder.
    state_file: Option<PathBuf>,
}

/// The places in which the checkout keeps plans.
struct Finder<'a> {
    ledger: &'a Ledger,
    checkout: Checkout,
    /// The real paths of the existing roots that hold one folder for each plan.
    shared_roots: Vec<PathBuf>,
    /// The roots that are themselves the folder of a workflow's only plan, and hold that plan.
    single_plan_folders: Vec<PathBuf>,
}

impl<'a> Finder<'a> {
    fn new(ledger: &'a Ledger) -> Result<Self> {
        let checkout = ledger.env.repo.here();
        checkout.roots.check()?;
        let mut shared_roots = Vec::new();
        let mut single_plan_folders = Vec::new();
        for root in checkout.roots.own() {
            if root.only_plan.is_some() {
                let folder = checkout.root.join(root.path.as_str());
                if is_plan_folder(&folder) {
                    single_plan_folders.push(folder);
                }
            } else if let Ok(real) = real_path(&checkout.path_of(root)?) {
                shared_roots.push(real);
            }
        }
        Ok(Self { ledger, checkout, shared_roots, single_plan_folders })
    }

    fn folder_of(&self, name: &PlanName) -> Result<PathBuf> {
        if self.checkout.root_of(name.as_str()).is_none()
            && let Some(folder) = self.checkout.tool_folder(name)
        {
            return Ok(folder);
        }
        Ok(self.checkout.folder(name)?.path().to_owned())
    }

    fn is_in_shared_root(&self, folder: &Path) -> bool {
        self.shared_roots.iter().any(|root| folder.parent() == Some(root))
    }

    /// A file of a plan stands for that plan's folder. Any other file is taken as a state for the
    /// named plan, or for the only one.
    fn locate(&self, path: &Path, name: Option<&PlanName>) -> Result<Location> {
        let path = real_path(path).map_err(Error::io(path))?;
        let parent = match path.parent() {
            Some(parent) if path.is_file() => parent,
            _ => return Ok(Location { folder: path, state_file: None }),
        };
        if self.is_in_shared_root(parent) || hand_kept::is_sign(&path) || guests::is_document(&path)
        {
            return Ok(Location { folder: parent.into(), state_file: None });
        }
        strangers::check_is_state(&path, &self.ledger.display(&path))?;
        let chosen = self
            .ledger
            .session(Access::Read, |session| Ok(session.choose(name)?.name().clone()))?;
        Ok(Location { folder: self.folder_of(&chosen)?, state_file: Some(path) })
    }

    /// Names each folder of documents in `parent` that stands beside the `plans`, and is no plan.
    fn tell_of_folders_left_out(&self, parent: &Path, plans: &[PathBuf]) -> Result<()> {
        if plans.iter().any(|plan| plan.parent() != Some(parent)) {
            return Ok(());
        }
        for child in children(parent)? {
            let is_taken = plans.contains(&child) || has_journal(&child);
            let is_leftover = hand_kept::has_leftovers(&Folder::new(child.clone()));
            if !is_taken && !is_leftover && strangers::has_documents(&child) {
                let name = self.ledger.display(&child);
                let foreign = strangers::check_is_not_foreign(&child, &name).err();
                let why = foreign.unwrap_or_else(|| strangers::holds_no_plan(&name));
                self.ledger.env.notice(format!("Left out: {why}."));
            }
        }
        Ok(())
    }

    /// The name that the plan in `folder` gets: that of its folder, unless its workflow has one
    /// plan of a fixed name. The label may not be a valid name.
    fn label(&self, folder: &Path) -> String {
        let fixed_name = hand_kept::workflow_of(folder).and_then(|workflow| workflow.only_plan);
        match fixed_name {
            Some(name) if !self.is_in_shared_root(folder) => name.into(),
            _ => folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    fn source(&self, label: &str, folder: PathBuf, state_file: Option<PathBuf>) -> Result<Source> {
        let name: PlanName = label.parse()?;
        if state_file.is_none() && !self.is_in_shared_root(&folder) {
            strangers::check_is_not_foreign(&folder, &self.ledger.display(&folder))?;
        }
        let workflow = self.workflow_of(&folder)?;
        let root = self.root_for(&workflow, &name, &folder)?;
        let created =
            Created::new(name.to_string(), Workflow { root: root.path.clone(), ..workflow });

        let destination = self.checkout.folder_in(&root, &name)?;
        let is_in_place = state_file.is_some()
            || resolves_to(destination.path(), &folder)
            || (self.is_in_shared_root(&folder) && has_journal(&folder));
        if is_in_place {
            return Ok(Source { name, created, root, outside: None, state_file });
        }
        if folder.is_dir() && self.checkout.root.starts_with(&folder) {
            let hint =
                format!("Put the plan's files in a folder of their own under {}.", root.path);
            return Err(Error::new(Code::Invalid, "that folder holds the whole checkout", hint));
        }
        Ok(Source { name, created, root, outside: Some(folder), state_file })
    }

    /// The workflow that the folder had when it last had a ledger, or else the one that its files
    /// point to.
    fn workflow_of(&self, folder: &Path) -> Result<Workflow> {
        let former = hand_kept::former_workflow(&Folder::new(folder.into()));
        let recognised = hand_kept::workflow_of(folder).unwrap_or(BuiltIn::DEFAULT);
        let workflow = self.ledger.workflow(former.as_deref().unwrap_or(recognised.name))?;
        let has_one_plan =
            BuiltIn::named(&workflow.name).is_some_and(|built_in| built_in.only_plan.is_some());
        if former.is_some() && has_one_plan {
            let message = format!("a fork of a {} plan needs its journal", workflow.name);
            return Err(Error::new(Code::Invalid, message, "Put its `.ledger` folder back."));
        }
        Ok(workflow)
    }

    /// The root that the settings give the workflow. But a folder in the workflow's built-in root
    /// stays there, even if the settings have since named another.
    fn root_for(&self, workflow: &Workflow, name: &PlanName, folder: &Path) -> Result<Root> {
        let roots = &self.checkout.roots;
        if let Some(built_in) = BuiltIn::named(&workflow.name) {
            let built_in_root = roots.for_plan(&built_in.root(), name.as_str());
            if resolves_to(self.checkout.folder_in(&built_in_root, name)?.path(), folder) {
                return Ok(built_in_root);
            }
        }
        Ok(roots.for_plan(&workflow.root, name.as_str()))
    }
}

/// A folder that is named twice counts once, and two folders with one label are both refused. The
/// first error for a label stands.
fn add_source(sources: &mut Sources, label: String, new: Result<Source>) {
    let source = match (sources.remove(&label), new) {
        (Some(Err(earlier)), _) => Err(earlier),
        (Some(Ok(earlier)), Ok(new)) if earlier.outside != new.outside => {
            let hint = "Give one of the two folders another name, then import them again.";
            Err(Error::new(Code::Exists, format!("two folders are named {label}"), hint))
        }
        (_, new) => new,
    };
    sources.insert(label, source);
}

/// The plans' folders at `path`, which may be a checkout, a plan's folder or a folder of plans.
fn plan_folders(path: &Path) -> Result<Vec<PathBuf>> {
    let checkout = Checkout::main(path);
    let in_roots = checkout.folders_in(checkout.roots.own())?;
    let mut folders: Vec<_> = in_roots.into_iter().map(|(_, folder)| folder).collect();
    folders.retain(|folder| is_plan_folder(folder));
    if !folders.is_empty() {
        return Ok(folders);
    }
    if is_plan_folder(path) {
        return Ok(vec![path.to_owned()]);
    }
    let mut folders = children(path)?;
    folders.retain(|folder| is_plan_folder(folder));
    Ok(folders)
}

/// What is directly in `path`, in order of name. There is nothing if it is no folder.
fn children(path: &Path) -> Result<Vec<PathBuf>> {
    let mut children = Vec::new();
    if path.is_dir() {
        for entry in fs::read_dir(path).map_err(Error::io(path))? {
            children.push(entry.map_err(Error::io(path))?.path());
        }
    }
    children.sort();
    Ok(children)
}

fn is_plan_folder(folder: &Path) -> bool {
    hand_kept::workflow_of(folder).is_some()
}

/// Whether `path` exists and, with its links followed, is `real`.
fn resolves_to(path: &Path, real: &Path) -> bool {
    real_path(path).is_ok_and(|resolved| resolved == real)
}
