//! The folders in which a checkout keeps plans: the built-in ones, other tools', and those that
//! `planlog.toml` names.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use planlog_store::Folder;
use planlog_workflow::{BUILT_IN, BuiltIn, Code, PlanRoot, list};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::settings;
use crate::error::{Error, Result};

/// The journal's folder, within a plan's.
pub(crate) const LEDGER: &str = ".ledger";

/// Where spec-kit, OpenSpec and Kiro keep their plans, from the top of a project.
pub(crate) const TOOL_FOLDERS: [&str; 3] = ["specs", "openspec/changes", ".kiro/specs"];
/// OpenSpec moves a change that is over from the first of these folders to the second.
const CHANGES: &str = "openspec/changes";
const ARCHIVE: &str = "openspec/changes/archive";

/// A folder of plans, or the folder of a workflow's only plan.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Root {
    /// The folder's path from the top of the checkout.
    pub path: PlanRoot,
    /// If the folder is one plan's own, that plan's name.
    pub only_plan: Option<String>,
    /// Whether the folder is another tool's. Only a folder in it that has a `.ledger` is a plan, and
    /// planlog makes and moves no folder there.
    pub is_guest: bool,
}

impl Root {
    /// A folder of planlog's own, with one folder for each plan.
    pub fn shared(path: PlanRoot) -> Self {
        Self { path, only_plan: None, is_guest: false }
    }

    /// Another tool's folder of plans.
    pub fn guest(path: PlanRoot) -> Self {
        Self { path, only_plan: None, is_guest: true }
    }

    /// Whether another tool puts the plans here that it has archived.
    pub fn is_archive(&self) -> bool {
        self.is_guest && Path::new(self.path.as_str()).ends_with(ARCHIVE)
    }

    /// The folder that `planlog.toml` must name for this one to be a root. An archive comes with the
    /// folder above it.
    pub fn setting(&self) -> &str {
        let path = self.path.as_str();
        match path.rsplit_once('/') {
            Some((above, _)) if self.is_archive() => above,
            _ => path,
        }
    }

    /// Whether it is a built-in folder, in which everything belongs to some plan. One that
    /// `planlog.toml` names may also have the team's other files.
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|built_in| built_in.folder == self.path.as_str())
    }

    fn new(path: PlanRoot, workflow: &str) -> Self {
        let only_plan = BuiltIn::named(workflow).and_then(|built_in| built_in.only_plan);
        Self { path, only_plan: only_plan.map(String::from), is_guest: false }
    }

    /// Whether a plan of this name can be here.
    pub fn holds(&self, name: &str) -> bool {
        self.only_plan.as_ref().is_none_or(|only| only == name)
    }

    /// The folder that the plan called `name` has in this root, from the top of the checkout.
    pub fn folder(&self, name: &str) -> String {
        match self.only_plan {
            Some(_) => self.path.to_string(),
            None => format!("{}/{name}", self.path),
        }
    }

    /// The plan in whose folder `path` lies, and the rest of the path.
    pub fn plan_of<'a>(&'a self, path: &'a str) -> Option<(&'a str, &'a str)> {
        let rest = self.path.strip_from(path)?;
        match &self.only_plan {
            Some(name) => Some((name, rest)),
            None => rest.split_once('/'),
        }
    }

    /// Whether either root lies inside the other.
    fn overlaps(&self, other: &Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    /// Letter case is ignored, as some file systems ignore it.
    fn is_within(&self, other: &Self) -> bool {
        let own = format!("{}/", self.path).to_lowercase();
        own.starts_with(&format!("{}/", other.path).to_lowercase())
    }
}

/// Every root of one checkout. A built-in folder stays among them when `planlog.toml` moves its
/// workflow, so the plans that are already there are still found.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    /// planlog's own roots, with the built-in ones first. No two overlap.
    own: Vec<Root>,
    /// Other tools' roots. One that lies in another comes before it, and none lies in one of `own`.
    guests: Vec<Root>,
    /// Where `planlog.toml` puts each workflow for which it names a folder.
    moved: BTreeMap<String, Root>,
    /// Why the folders that `planlog.toml` names are not all known.
    problem: Option<Error>,
}

/// The part of `planlog.toml` that names folders. It is parsed by itself, so that a mistake in
/// another setting hides no plan.
#[derive(Deserialize)]
struct FolderSettings {
    #[serde(default)]
    workflows: BTreeMap<String, FolderSetting>,
    #[serde(default)]
    follow: Vec<FollowSetting>,
}

/// A `[[follow]]` table, which names a folder of another tool's plans in an unusual place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FollowSetting {
    folder: PlanRoot,
}

#[derive(Deserialize)]
struct FolderSetting {
    folder: Option<PlanRoot>,
    stages: Option<IgnoredAny>,
}

impl Roots {
    /// The roots of the checkout whose top is `checkout`.
    pub fn of(checkout: &Path) -> Self {
        let read = Folder::new(checkout.into()).read_document(settings::FILE);
        let mut roots = Self::built_in();
        roots.problem = match read {
            Ok(None) => None,
            Ok(Some(bytes)) => roots.add_from(&bytes).err(),
            Err(error) => Some(error.into()),
        };
        roots
    }

    /// The roots that these bytes of a `planlog.toml` give.
    pub fn of_settings(bytes: &[u8]) -> Result<Self> {
        let mut roots = Self::built_in();
        roots.add_from(bytes)?;
        Ok(roots)
    }

    fn built_in() -> Self {
        let mut own = Vec::new();
        for built_in in BUILT_IN {
            let root = Root::new(built_in.root(), built_in.name);
            if !own.contains(&root) {
                own.push(root);
            }
        }
        let mut roots = Self { own, guests: Vec::new(), moved: BTreeMap::new(), problem: None };
        for folder in TOOL_FOLDERS {
            roots.add_guest(folder.parse().expect("a tool's folder is valid"));
        }
        roots
    }

    /// Makes another tool's folder of plans a root, with its archive if it has one.
    pub fn add_guest(&mut self, path: PlanRoot) {
        let above = path.as_str().strip_suffix(CHANGES);
        let archive = above.and_then(|above| format!("{above}{ARCHIVE}").parse().ok());
        for root in archive.into_iter().chain([path]).map(Root::guest) {
            if !self.guests.contains(&root) && !self.own.iter().any(|own| root.is_within(own)) {
                self.guests.push(root);
            }
        }
        self.guests.sort_by_key(|root| Reverse(root.path.as_str().len()));
    }

    fn add_from(&mut self, bytes: &[u8]) -> Result<()> {
        let FolderSettings { workflows, follow } = settings::parse(settings::FILE, bytes)?;
        for (workflow, FolderSetting { folder, stages }) in workflows {
            if stages.is_none() && BuiltIn::named(&workflow).is_none() {
                let message = format!(
                    "{}: `{workflow}` has no stages, and is no built-in workflow",
                    settings::FILE
                );
                let hint =
                    format!("The built-in ones are {}.", list(BUILT_IN.iter().map(|it| it.name)));
                return Err(Error::new(Code::Invalid, message, hint));
            }
            let Some(path) = folder else { continue };
            let root = Root::new(path, &workflow);
            if !self.own.contains(&root) {
                self.check_no_overlap(&root, &workflow)?;
                self.guests.retain(|guest| !guest.is_within(&root));
                self.own.push(root.clone());
            }
            self.moved.insert(workflow, root);
        }
        for FollowSetting { folder } in follow {
            self.add_guest(folder);
        }
        Ok(())
    }

    fn check_no_overlap(&self, root: &Root, workflow: &str) -> Result<()> {
        let Some(other) = self.own.iter().find(|other| other.overlaps(root)) else { return Ok(()) };
        let clash = if other.path == root.path {
            "is".into()
        } else {
            format!("overlaps {}, which is", other.path)
        };
        let message = format!(
            "{}, workflow {workflow}: its folder {} {clash} for other plans",
            settings::FILE,
            root.path
        );
        Err(Error::new(Code::Invalid, message, "Give it a folder of its own."))
    }

    /// Fails if `planlog.toml` may name a root that is not among these.
    pub fn check(&self) -> Result<()> {
        match &self.problem {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Root> {
        self.own.iter().chain(&self.guests)
    }

    /// The roots that are planlog's own.
    pub fn own(&self) -> &[Root] {
        &self.own
    }

    /// The roots that are other tools'.
    pub fn guests(&self) -> &[Root] {
        &self.guests
    }

    /// The roots' paths, from the top of the checkout.
    pub fn paths(&self) -> Vec<&str> {
        self.iter().map(|root| root.path.as_str()).collect()
    }

    /// Where a built-in workflow's new plans go.
    pub fn of_workflow(&self, workflow: &BuiltIn) -> Root {
        match self.moved.get(workflow.name) {
            Some(moved) => moved.clone(),
            None => Root::new(workflow.root(), workflow.name),
        }
    }

    /// Where a plan goes that has no other place.
    pub fn usual(&self) -> Root {
        self.of_workflow(BuiltIn::DEFAULT)
    }

    /// The root with this path, if the checkout has one.
    pub fn at(&self, path: &PlanRoot) -> Option<&Root> {
        self.iter().find(|root| root.path == *path)
    }

    /// The root at `path` if the checkout has that root and it can hold the plan, and otherwise the
    /// usual root. A path that comes from a journal is thus never written to unless the checkout's
    /// own settings name it.
    pub fn for_plan(&self, path: &PlanRoot, name: &str) -> Root {
        match self.at(path) {
            Some(root) if root.holds(name) => root.clone(),
            _ => self.usual(),
        }
    }

    /// As [`Self::for_plan`], for a folder that planlog itself makes, such as a fork's.
    pub fn for_new_folder(&self, path: &PlanRoot, name: &str) -> Root {
        let root = self.for_plan(path, name);
        if root.is_guest { self.usual() } else { root }
    }

    /// The plan in whose folder `path` lies, and the rest of the path.
    pub fn plan_of<'a>(&'a self, path: &'a str) -> Option<(&'a str, &'a str)> {
        self.iter().find_map(|root| root.plan_of(path))
    }
}
