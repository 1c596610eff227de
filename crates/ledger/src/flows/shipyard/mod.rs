//! The `phases` workflow's folder, `.shipyard`: stand-ins for Shipyard's three scripts, and its
//! protocols. Start with [`Ledger::shipyard`].

mod checkpoint;
mod commands;
mod discussion;
mod driver;
mod files;
mod git;
mod guidance;
mod intake;
mod issues;
mod lock;
mod protocols;
mod record;
mod rollback;
mod settings;
mod state_read;
mod state_write;
mod tasks;

use std::path::{Path, PathBuf};

use planlog_store::{Folder, real_path};
use planlog_workflow::{BuiltIn, Code, Flow, Plan, shipyard};

use crate::env::git::GitFolder;
use crate::env::repo::{Checkout, Repo};
use crate::env::roots::{Root, Roots};
use crate::env::walk;
use crate::error::{Error, Result};
use crate::log::{LEDGER, has_journal, is_segment};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};

pub(crate) use self::driver::{ShipyardDriver, recognise};
pub(crate) use self::intake::import;
pub use self::protocols::AgentRequest;
pub use self::record::StepRequest;
pub use planlog_documents::shipyard::severity;

/// The Shipyard project in one directory.
///
/// A method that returns JSON returns what `planlog shipyard --json` prints for the same command.
/// Warnings go to [`Ledger::take_notices`]. The folder need not have a ledger: the first write
/// begins one.
pub struct Shipyard<'a> {
    ledger: &'a Ledger,
    /// The top of the project's code, in the caller's worktree.
    top: PathBuf,
    /// The directory that holds the project's folder, which may be in the main worktree.
    root: PathBuf,
    name: PlanName,
    folder: Folder,
    /// The pathspec that leaves the project's folder out of a git command.
    without_folder: String,
}

impl Ledger {
    /// The project in `directory`, or the fork of it that `chosen` names. A `chosen` plan of
    /// another workflow is ignored. The project's folder need not exist.
    ///
    /// As in Shipyard's scripts, no directory above is searched; [`Self::shipyard_around`] does that.
    ///
    /// A project below the top of a checkout has a store of its own. This ledger is then switched
    /// to that store, for later calls too.
    pub fn shipyard(
        &mut self,
        directory: &Path,
        chosen: Option<&PlanName>,
    ) -> Result<Shipyard<'_>> {
        let here = real_path(directory).map_err(Error::io(directory))?;
        self.env.directory.clone_from(&here);
        self.project_at(here, chosen)
    }

    /// As [`Self::shipyard`], for the nearest project at or above `directory`. The search ends at the
    /// top of a git checkout, which is also where a project that does not exist would be.
    pub fn shipyard_around(
        &mut self,
        directory: &Path,
        chosen: Option<&PlanName>,
    ) -> Result<Shipyard<'_>> {
        let here = real_path(directory).map_err(Error::io(directory))?;
        let Repo { checkout, tree } = &self.env.repo;
        let is_top = |directory: &Path| {
            (tree.is_some() && directory == checkout)
                || project_folder(directory).symlink_metadata().is_ok()
        };
        let top = here.ancestors().find(|directory| is_top(directory)).unwrap_or(checkout).into();
        self.env.directory = here;
        self.project_at(top, chosen)
    }

    fn project_at(&mut self, top: PathBuf, chosen: Option<&PlanName>) -> Result<Shipyard<'_>> {
        let usual_name = usual_name();
        if let Some(chosen) = chosen
            && *chosen != usual_name
        {
            let status = self.status(&Target::now(Some(chosen.clone())))?;
            if status.summary.position.flow == Flow::Shipyard {
                return Ok(Shipyard::of(self, &status));
            }
        }
        let root = self.directory_with_project(&top)?;
        if !self.env.repo.owns(&root) {
            self.env.repo = Repo { checkout: root.clone(), tree: None };
        }
        Roots::of(&root).check()?;
        let folder = Folder::new(project_folder(&root));
        let without_folder = without_folder(&top);
        Ok(Shipyard { ledger: self, top, root, name: usual_name, folder, without_folder })
    }

    /// This is `here`, except at the top of a linked worktree that lacks the plan. That uses the
    /// main worktree's project, unless git tracks the plan and so could bring it here.
    fn directory_with_project(&self, here: &Path) -> Result<PathBuf> {
        if let Some(main) = self.env.repo.main_tree()
            && project_folder(main).symlink_metadata().is_ok()
            && here == self.env.repo.checkout
            && here != main
            && !has_journal(&project_folder(here))
            && !is_tracked(&project_folder(main))?
        {
            return Ok(main.into());
        }
        Ok(here.into())
    }
}

impl<'a> Shipyard<'a> {
    /// The project of a `phases` plan that the ledger has found.
    fn of(ledger: &'a Ledger, status: &PlanStatus) -> Self {
        let top = ledger.checkout();
        Self {
            ledger,
            top: top.into(),
            root: top.into(),
            name: status.name.clone(),
            folder: Folder::new(status.folder.clone()),
            without_folder: without_folder(top),
        }
    }

    /// Where the project's plan stands. It fails if the folder has no ledger.
    pub fn status(&self) -> Result<PlanStatus> {
        self.ledger.status(&Target::now(Some(self.name.clone())))
    }

    /// Whether the project's folder is a symbolic link. As in Shipyard, such a folder is never read
    /// as a plan, or written.
    pub fn is_link(&self) -> bool {
        self.folder.path().is_symlink()
    }

    fn is_fork(&self) -> bool {
        self.name.as_str() != shipyard::PLAN
    }

    /// Refuses unless the folder is there, and is no link.
    fn require_folder(&self) -> Result<()> {
        if self.is_link() {
            return Err(planlog_store::Error::Symlink(self.folder.path().into()).into());
        }
        if !self.folder.exists() {
            let folder = walk::name(&self.root, self.folder.path());
            let message = format!("{folder}/ directory does not exist");
            let hint = "Run the command at the project's root, or `planlog new shipyard --workflow phases`.";
            return Err(Error::new(Code::NotFound, message, hint));
        }
        Ok(())
    }

    /// Adds a line to what the command says on standard error.
    fn notice(&self, text: impl Into<String>) {
        self.ledger.env.notice(text.into());
    }

    /// For what a command can do without: a failure becomes a warning and an empty value.
    fn or_warn<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.notice(format!("Warning: {error}"));
            T::default()
        })
    }

    /// The plan, if the folder has a ledger.
    fn plan(&self) -> Result<Option<Plan>> {
        if self.is_link() || !self.folder.exists() {
            return Ok(None);
        }
        match self.ledger.plan(&Target::now(Some(self.name.clone()))) {
            Ok((_, plan)) => Ok(Some(plan)),
            Err(error) if error.code() == Code::NotFound && !has_journal(self.folder.path()) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// The name of a project's own plan. Only a fork has another.
fn usual_name() -> PlanName {
    shipyard::PLAN.parse().expect("it is a plan's name")
}

/// The root of the `phases` plan of the project in `directory`: the one that is there, or else
/// where one would go.
fn project_root(directory: &Path) -> Root {
    let checkout = Checkout::main(directory);
    let workflow = BuiltIn::named(shipyard::NAME).expect("it is built in");
    let existing = checkout.root_of(shipyard::PLAN).filter(|root| root.only_plan.is_some());
    existing.unwrap_or_else(|| checkout.roots.of_workflow(workflow))
}

fn project_folder(directory: &Path) -> PathBuf {
    directory.join(project_root(directory).path.as_str())
}

fn without_folder(directory: &Path) -> String {
    format!(":!{}", project_root(directory).path)
}

/// Whether git tracks any segment in a plan's folder.
fn is_tracked(folder: &Path) -> Result<bool> {
    let Some(git) = GitFolder::around(folder)? else { return Ok(false) };
    Ok(git.index()?.within(LEDGER).tracked().any(is_segment))
}
