//! The guard: whether an agent may edit a file now. It must never block unrelated work, so it
//! governs only a conversation that has itself written to a plan.
//!
//! The name of that plan is kept in a small file for each conversation, outside the database, so
//! an edit in any other conversation needs no lock.

use std::fs;
use std::path::{Component, Path, PathBuf};

use planlog_format::BlobHash;
use planlog_render::{FileTable, Owner, Projection};
use planlog_workflow::{Code, Next, State, Writes};

use crate::env::Env;
use crate::env::repo::{Checkout, Repo};
use crate::env::walk;
use crate::error::{Error, Result};
use crate::log::{LEDGER, has_journal};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};

impl Ledger {
    /// Why an agent in `conversation` may not edit the file at `path` now, in words for that agent.
    /// It is `None` if the edit is allowed. `path` should be absolute, and need not exist.
    ///
    /// The store, journals and generated files are always protected. Other files are, while the
    /// plan that governs the conversation is at a stage that does not allow them to be edited.
    pub fn objection(&self, conversation: &str, path: &Path) -> Result<Option<String>> {
        let path = resolve(path);
        if path.starts_with(self.store_folder()) {
            let objection = "That is planlog's store. It changes only through planlog's commands.";
            return Ok(Some(objection.into()));
        }
        let Some(repo) = self.own_checkout_around(&path)? else { return Ok(None) };
        let checkout = repo.here();
        let ledger_there = Self { env: self.env.in_checkout(repo) };
        let plan_file =
            PlanFile::at(&checkout, &path).or_else(|| ledger_there.file_outside_roots(&path));
        if let Some(file) = &plan_file {
            // A hand-kept folder is its author's alone.
            if !has_journal(&file.folder) {
                return Ok(None);
            }
            if let Some(advice) = ledger_there.advice_if_generated(file) {
                return Ok(Some(advice));
            }
        }
        let Some(status) = self.governing(conversation)? else { return Ok(None) };
        Ok(self.objection_of_stage(&status, plan_file.as_ref()))
    }

    /// Makes `name` the plan that governs a conversation, which is known by its host's id for it.
    /// Every write whose [`Writer`](crate::Writer) names a conversation does this too.
    ///
    /// A failure is not reported: the conversation is then merely not guarded.
    pub fn bind(&self, conversation: &str, name: &PlanName) {
        let path = binding_path(&self.env, conversation);
        if fs::read(&path).is_ok_and(|bound| bound == name.as_str().as_bytes()) {
            return;
        }
        if let Some(folder) = path.parent() {
            let _ = fs::create_dir_all(folder);
        }
        let _ = fs::write(&path, name.as_str());
    }

    /// The plan that governs a conversation. It is `None` if the conversation was never bound, or
    /// if its plan is closed or gone.
    pub fn governing(&self, conversation: &str) -> Result<Option<PlanStatus>> {
        let Ok(bound) = fs::read_to_string(binding_path(&self.env, conversation)) else {
            return Ok(None);
        };
        let Ok(name) = bound.parse() else { return Ok(None) };
        match self.status_even_if_locked(name) {
            Ok(status) if status.summary.state.is_closed() => Ok(None),
            Ok(status) => Ok(Some(status)),
            Err(error) if error.code() == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        }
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

    /// The checkout that holds `path`, if it is a worktree of this ledger's repository.
    fn own_checkout_around(&self, path: &Path) -> Result<Option<Repo>> {
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return Ok(None) };
        let repo = Repo::discover(&folder.canonicalize().map_err(Error::io(folder))?)?;
        Ok(Some(repo).filter(|repo| repo.store() == self.store_folder()))
    }

    /// Why the stage of the governing plan forbids the edit. `plan_file` is present if the file lies
    /// in the folder of any plan.
    fn objection_of_stage(
        &self,
        status: &PlanStatus,
        plan_file: Option<&PlanFile>,
    ) -> Option<String> {
        let PlanStatus { name, summary, folder, .. } = status;
        let stage = summary.position.stage()?;
        if summary.state == State::Paused {
            return None;
        }
        if stage.def.writes == Writes::Anything && summary.is_working {
            return None;
        }
        let is_in_other_plan = plan_file.is_some_and(|file| file.plan != *name);
        let rule = if stage.def.writes == Writes::Nothing && !is_in_other_plan {
            "no file may be edited".into()
        } else if plan_file.is_some() {
            return None;
        } else {
            format!("only the documents in {} may be edited", self.display(folder))
        };
        let next = match Next::of(summary, false).command {
            Some(command) => format!(" The next command is `{}`.", name.command(&command)),
            None => String::new(),
        };
        Some(format!(
            "The plan {name} is {} at {}, where {rule}.{next} If this edit has nothing to do with the plan, `{}` lifts the guard and is recorded.",
            summary.state,
            stage.def.key,
            name.command("pause --reason TEXT"),
        ))
    }

    /// What to do instead of editing the file, if planlog writes all of it. Letter case is ignored,
    /// as some file systems ignore it.
    fn advice_if_generated(&self, file: &PlanFile) -> Option<String> {
        let PlanFile { plan, name, .. } = file;
        if name.to_lowercase().starts_with(&format!("{LEDGER}/")) {
            return Some(file.advice_to_use("undo"));
        }
        let status = self.status_even_if_locked(plan.clone()).ok()?;
        let table = FileTable::of(&status.summary.position);
        let projection = table.projection_in_any_case(name)?;
        if table.owner(&projection.file_name()) != Owner::Generated {
            return None;
        }
        Some(match projection {
            Projection::Own(own) => file.advice_to_use(own.command),
            Projection::History => file.advice_to_use("note TEXT"),
            _ => {
                let save = plan.command("save");
                format!("{name} is generated from the spec. Edit that, then run `{save}`.")
            }
        })
    }

    fn status_even_if_locked(&self, name: PlanName) -> Result<PlanStatus> {
        let target = Target::now(Some(name));
        self.read_or_use_journals(|| self.status(&target))
    }
}

/// The file that holds the name of the conversation's plan. What else is known of the conversation
/// is kept under the same name, with an extension.
pub(crate) fn binding_path(env: &Env, conversation: &str) -> PathBuf {
    let file_name = BlobHash::of(conversation.as_bytes()).to_string();
    env.store_folder().join("conversations").join(file_name)
}

/// A file in a plan's folder.
struct PlanFile {
    plan: PlanName,
    folder: PathBuf,
    /// The file's path from the plan's folder, with `/` between its parts.
    name: String,
}

impl PlanFile {
    /// It is `None` if `path`, which must have no links, lies in no plan's folder.
    fn at(checkout: &Checkout, path: &Path) -> Option<Self> {
        checkout.roots.iter().find_map(|root| {
            let real_root = resolve(&checkout.root.join(root.path.as_str()));
            let in_root = path.strip_prefix(real_root).ok()?.to_str()?.replace('\\', "/");
            let in_checkout = format!("{}/{in_root}", root.path);
            let (plan, name) = root.plan_of(&in_checkout)?;
            let folder = checkout.root.join(root.folder(plan));
            if !root.is_built_in() && !has_journal(&folder) {
                return None;
            }
            Some(Self { plan: plan.parse().ok()?, folder, name: name.to_owned() })
        })
    }

    fn advice_to_use(&self, command: &str) -> String {
        format!(
            "planlog writes {}, and an edit would not change the plan. Use a command, such as `{}`.",
            self.name,
            self.plan.command(command)
        )
    }
}

/// The real path of a file that may not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            if real.is_symlink() {
                real = real.canonicalize().unwrap_or(real);
            }
        }
    }
    real
}
