//! The folders in which a checkout keeps plans: the built-in ones, and those that `planlog.toml` names.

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

/// A folder of plans, or the folder of a workflow's only plan.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Root {
    /// The folder's path from the top of the checkout.
    pub path: PlanRoot,
    /// If the folder is one plan's own, that plan's name.
    pub only_plan: Option<String>,
}

impl Root {
    /// Whether it is a built-in folder, in which everything belongs to some plan. One that
    /// `planlog.toml` names may also have the team's other files.
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|built_in| built_in.folder == self.path.as_str())
    }

    fn new(path: PlanRoot, workflow: &str) -> Self {
        let only_plan = BuiltIn::named(workflow).and_then(|built_in| built_in.only_plan);
        Self { path, only_plan: only_plan.map(String::from) }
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

    /// Whether either root lies inside the other. Letter case is ignored, as some file systems
    /// ignore it.
    fn overlaps(&self, other: &Self) -> bool {
        let own = format!("{}/", self.path).to_lowercase();
        let theirs = format!("{}/", other.path).to_lowercase();
        own.starts_with(&theirs) || theirs.starts_with(&own)
    }
}

/// Every root of one checkout. A built-in folder stays among them when `planlog.toml` moves its
/// workflow, so the plans that are already there are still found.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    /// The roots, with the built-in ones first. No two overlap.
    all: Vec<Root>,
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
        let mut all = Vec::new();
        for built_in in BUILT_IN {
            let root = Root::new(built_in.root(), built_in.name);
            if !all.contains(&root) {
                all.push(root);
            }
        }
        Self { all, moved: BTreeMap::new(), problem: None }
    }

    fn add_from(&mut self, bytes: &[u8]) -> Result<()> {
        let FolderSettings { workflows } = settings::parse(settings::FILE, bytes)?;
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
            if !self.all.contains(&root) {
                self.check_no_overlap(&root, &workflow)?;
                self.all.push(root.clone());
            }
            self.moved.insert(workflow, root);
        }
        Ok(())
    }

    fn check_no_overlap(&self, root: &Root, workflow: &str) -> Result<()> {
        let Some(other) = self.all.iter().find(|other| other.overlaps(root)) else { return Ok(()) };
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
        self.all.iter()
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

    /// The plan in whose folder `path` lies, and the rest of the path.
    pub fn plan_of<'a>(&'a self, path: &'a str) -> Option<(&'a str, &'a str)> {
        self.iter().find_map(|root| root.plan_of(path))
    }
}
