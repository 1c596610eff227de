//! The `phases` workflow's folder, `.shipyard`: its three scripts and its protocols.

mod checkpoint;
mod discussion;
mod driver;
mod intake;
mod lock;
mod protocols;
mod state_read;
mod state_write;
mod tasks;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use planlog_documents::shipyard::{read_state_md, sha256};
use planlog_render::shipyard::File;
use planlog_store::{Access, Folder};
use planlog_workflow::shipyard::{self, ShipyardCommand, StateFile};
use planlog_workflow::*;
use serde_json::Value;

use crate::env::git::GitFolder;
use crate::env::identity::Writer;
use crate::env::repo::{Checkout, Repo};
use crate::env::roots::{Root, Roots};
use crate::error::{Error, Result};
use crate::log::{LEDGER, has_journal, is_segment};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::text::input::{decoded, unreadable};
use crate::write::Transaction;

pub(crate) use self::driver::{ShipyardDriver, recognise};
pub(crate) use self::intake::import;
pub use planlog_documents::shipyard::severity;
pub use protocols::AgentRequest;

const CONFIG: &str = "config.json";

/// The project in one directory. As in Shipyard, no directory above it is searched.
pub struct Shipyard<'a> {
    ledger: &'a Ledger,
    /// Where the command was given.
    here: PathBuf,
    /// The directory that holds the folder. It is the main worktree if this one lacks the plan and
    /// git does not track it.
    root: PathBuf,
    name: PlanName,
    folder: Folder,
    /// The pathspec that leaves the project's folder out of a git command.
    without_folder: String,
}

impl Ledger {
    /// The project in `directory`, unless `chosen` names another `phases` plan, which is a fork.
    pub fn shipyard(
        &mut self,
        directory: &Path,
        chosen: Option<&PlanName>,
    ) -> Result<Shipyard<'_>> {
        let here = directory.canonicalize().map_err(Error::io(directory))?;
        let own: PlanName = shipyard::PLAN.parse().expect("it is a plan's name");
        let without_folder = format!(":!{}", project_root(&here).path);
        if let Some(chosen) = chosen.filter(|chosen| **chosen != own) {
            let PlanStatus { name, folder, summary, .. } =
                self.status(&Target::now(Some(chosen.clone())))?;
            if summary.position.flow == Flow::Shipyard {
                let (root, folder) = (self.env.repo.checkout.clone(), Folder::new(folder));
                return Ok(Shipyard { ledger: self, here, root, name, folder, without_folder });
            }
        }
        let has_folder = |root: &&Path| project_folder(root).symlink_metadata().is_ok();
        let mut root = here.clone();
        if let Some(main) = self.env.repo.main_tree().filter(has_folder)
            && here == self.env.repo.checkout
            && here != main
            && !has_journal(&project_folder(&here))
            && !is_tracked(&project_folder(main))?
        {
            root = main.into();
        }
        if !self.env.repo.owns(&root) {
            // A project below the top of a checkout gets a store of its own.
            self.env.repo = Repo { checkout: root.clone(), tree: None };
        }
        Roots::of(&root).check()?;
        let folder = Folder::new(project_folder(&root));
        Ok(Shipyard { ledger: self, here, root, name: own, folder, without_folder })
    }
}

impl Shipyard<'_> {
    pub fn is_link(&self) -> bool {
        self.folder.path().is_symlink()
    }

    fn is_fork(&self) -> bool {
        self.name.as_str() != shipyard::PLAN
    }

    /// The folder, from the project's root.
    fn relative_folder(&self) -> String {
        crate::env::walk::name(&self.root, self.folder.path())
    }

    /// Refuses unless the folder is there, and is no link.
    pub fn require(&self) -> Result<()> {
        if self.is_link() {
            return Err(planlog_store::Error::Symlink(self.folder.path().into()).into());
        }
        if !self.folder.exists() {
            let hint = "Run the command at the project's root, or `planlog new shipyard --workflow phases`.";
            let message = format!("{}/ directory does not exist", self.relative_folder());
            return Err(Error::new(Code::NotFound, message, hint));
        }
        Ok(())
    }

    /// Adds a line to what the command says on standard error.
    pub fn say(&self, text: impl Into<String>) {
        self.ledger.env.notice(text.into());
    }

    /// The plan, if the folder has a ledger.
    fn plan(&self) -> Result<Option<Plan>> {
        if self.is_link() || !self.folder.exists() {
            return Ok(None);
        }
        let target = Target::now(Some(self.name.clone()));
        match self.ledger.plan(&target) {
            Err(error) if error.code() == Code::NotFound && !has_journal(self.folder.path()) => {
                Ok(None)
            }
            found => Ok(Some(found?.1)),
        }
    }

    /// Runs `work` under the lock, once the log has all that the files say.
    fn transact<T>(
        &self,
        writer: &Writer,
        work: impl Fn(&mut Transaction, Plan) -> Result<T>,
    ) -> Result<T> {
        self.require()?;
        self.ledger.session_creating(Access::Write, |session| {
            let workflow = || {
                let table = self.ledger.workflow(shipyard::NAME)?;
                Ok(Workflow { root: project_root(&self.root).path, ..table })
            };
            let checkout = match self.root == session.here.root {
                true => session.here.clone(),
                false => Checkout::main(&self.root),
            };
            let (mut transaction, plan, first) =
                session.find_or_begin(&self.name, &checkout, writer, workflow)?;
            if plan.position.flow != Flow::Shipyard {
                let message = "a plan of another workflow is named shipyard";
                return Err(Error::new(Code::Exists, message, "Rename that plan's folder."));
            }
            let plan = intake::take_in(&mut transaction, plan, writer, first)?;
            work(&mut transaction, plan)
        })
    }

    fn order(&self, writer: &Writer, order: &ShipyardCommand) -> Result<Plan> {
        self.transact(writer, |transaction, plan| {
            intake::order(transaction, plan, writer, order.clone())
        })
    }

    /// A file in the folder. One that cannot be read is left out, with a warning.
    fn text(&self, file: &str) -> Option<String> {
        self.or_warn(decoded(&self.folder, file))
    }

    fn or_warn<T: Default>(&self, read: Result<T>) -> T {
        read.inspect_err(|error| self.say(format!("Warning: {}", error))).unwrap_or_default()
    }

    /// A file as the log has it, with what others have added since.
    fn current(&self, plan: Option<&Plan>, file: File) -> Option<String> {
        let logged = plan.and_then(|plan| file.text(plan));
        let allowed = |text: &String| {
            logged.as_ref().is_none_or(|logged| file.allows(logged.as_bytes(), text.as_bytes()))
        };
        text(&self.folder, file.name()).filter(allowed).or(logged)
    }

    /// The state, from the log or else from whichever file has it.
    fn state(&self) -> Result<StateFile> {
        match self.current(self.plan()?.as_ref(), File::State) {
            Some(text) => StateFile::read(&text).ok_or_else(|| {
                corrupt(File::State.name(), &StateFile::flaw(&text).unwrap_or_default())
            }),
            None => Ok(self.legacy()?.unwrap_or_default()),
        }
    }

    fn legacy(&self) -> Result<Option<StateFile>> {
        let Some(text) = self.text("STATE.md") else { return Ok(None) };
        let found = read_state_md(&text).map(|(state, _)| Some(state));
        found.ok_or_else(|| corrupt("STATE.md", "it needs a Current Phase and a Status"))
    }

    fn config(&self) -> Result<Value> {
        let Some(text) = decoded(&self.folder, CONFIG)? else { return Ok(Value::Null) };
        serde_json::from_str(&text).map_err(|error| unreadable(CONFIG, error))
    }

    /// The names in one of the folder's directories, in order.
    fn entries(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path().join(directory)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// A phase's directory, which may be named `3`, `03` or `03-auth`.
    fn phase_directory(&self, phase: u64) -> String {
        let mut names = self.entries("phases").into_iter();
        let found = names.find(|name| shipyard::leading_number(name) == Some(phase));
        format!("phases/{}", found.unwrap_or(phase.to_string()))
    }

    /// A phase's Markdown files whose names start with `prefix`, at any depth, in order.
    fn artifacts(&self, phase: u64, prefix: &str) -> Vec<String> {
        let directory = self.folder.path().join(self.phase_directory(phase));
        let walk = walkdir::WalkDir::new(directory).follow_root_links(false).sort_by_file_name();
        let readable = walk.into_iter().filter_map(|entry| {
            let is_missing = |it: &walkdir::Error| {
                it.io_error().is_some_and(|it| it.kind() == ErrorKind::NotFound)
            };
            entry
                .inspect_err(|error| {
                    if !is_missing(error) {
                        self.say(format!("Warning: {error}"))
                    }
                })
                .ok()
        });
        let files = readable.filter(|entry| {
            let name = entry.file_name().to_string_lossy();
            entry.file_type().is_file() && name.starts_with(prefix) && name.ends_with(".md")
        });
        let relative = |path: &Path| {
            Some(path.strip_prefix(self.folder.path()).ok()?.to_str()?.replace('\\', "/"))
        };
        files.filter_map(|entry| relative(entry.path())).collect()
    }

    /// The directory of the codebase documents. Those that git tracks are this checkout's own.
    fn codebase(&self, config: &Value) -> (Folder, String) {
        let is_inside =
            |path: &&str| !path.is_empty() && !Path::new(path).has_root() && !path.contains("..");
        let path = config["codebase_docs_path"].as_str().filter(is_inside);
        let path =
            path.unwrap_or(".shipyard/codebase").trim_start_matches("./").trim_end_matches('/');
        match path.strip_prefix(".shipyard/") {
            Some(inner) => (Folder::new(self.folder.path().into()), inner.into()),
            None if self.here.join(path).exists() => (Folder::new(self.here.clone()), path.into()),
            None => (Folder::new(self.root.clone()), path.into()),
        }
    }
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

/// Whether git tracks any segment in a plan's folder.
fn is_tracked(folder: &Path) -> Result<bool> {
    let Some(git) = GitFolder::around(folder)? else { return Ok(false) };
    Ok(git.index()?.within(LEDGER).tracked().any(is_segment))
}

/// A file with its line ends as they are.
fn text(folder: &Folder, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&folder.read_document(file).ok()??).into())
}

/// Why the scripts would not trust the folder's `STATE.json`.
fn state_flaw(folder: &Folder) -> Option<String> {
    let state = text(folder, File::State.name())?;
    let sum = text(folder, File::Checksum.name()).unwrap_or_default();
    let fits = ["", &sha256(state.as_bytes())].contains(&sum.trim());
    StateFile::flaw(&state).or((!fits).then(|| "it does not match its checksum".into()))
}

fn corrupt(file: &str, flaw: &str) -> Error {
    let hint = "`planlog shipyard state-write --recover` works a state out from phases/. \
        To keep one that was written by hand, run `planlog import`.";
    Error::new(Code::Damaged, format!("{file} is corrupt or incomplete: {flaw}"), hint)
}
