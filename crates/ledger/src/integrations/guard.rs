//! The guard: whether an agent may edit a file now. It must never block unrelated work, so it
//! governs only a conversation that has itself written to a plan.
//!
//! Which plan that is stands in a small file of its own, so that most edits need no lock.

use std::fs;
use std::path::{Component, Path, PathBuf};

use planlog_format::BlobHash;
use planlog_render::{FileTable, Owner, Projection};
use planlog_workflow::{Code, Next, State, Writes};

use crate::env::repo::{Checkout, Repo};
use crate::error::Result;
use crate::log::{LEDGER, has_journal};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};

impl Ledger {
    /// Makes `name` the plan that governs a conversation.
    pub fn bind(&self, conversation: &str, name: &PlanName) {
        let path = self.binding(conversation);
        if fs::read(&path).ok().as_deref() != Some(name.as_str().as_bytes()) {
            // A conversation that cannot be bound is merely not guarded.
            let _ = path.parent().map(fs::create_dir_all).map(|_| fs::write(&path, name.as_str()));
        }
    }

    /// The open plan that governs a conversation.
    pub fn governing(&self, conversation: &str) -> Result<Option<PlanStatus>> {
        let Some(plan) =
            fs::read_to_string(self.binding(conversation)).ok().and_then(|name| name.parse().ok())
        else {
            return Ok(None);
        };
        let target = Target::now(Some(plan));
        match self.read_or_use_journals(|| self.status(&target)) {
            Err(error) if error.code() == Code::NotFound => Ok(None),
            status => Ok(Some(status?).filter(|status| !status.summary.state.is_closed())),
        }
    }

    /// Why the file at `path` may not be edited now, or nothing if it may.
    pub fn objection(&self, conversation: &str, path: &Path) -> Result<Option<String>> {
        let path = resolve(path);
        if path.starts_with(self.store_folder()) {
            return Ok(Some(
                "That is planlog's store. It changes only through planlog's commands.".into(),
            ));
        }
        let tree =
            path.ancestors().find(|folder| folder.is_dir()).map(Repo::discover).transpose()?;
        let Some(tree) = tree.filter(|tree| tree.store() == self.store_folder()) else {
            return Ok(None);
        };
        let in_plan = plan_file_at(&tree.here(), &path);
        if let Some((name, file, folder)) = &in_plan {
            if !has_journal(folder) {
                return Ok(None);
            }
            if let Some(advice) =
                (Self { env: self.env.in_checkout(tree.clone()) }).protection(name, file)
            {
                return Ok(Some(advice));
            }
        }
        let Some(status) = self.governing(conversation)? else { return Ok(None) };
        let PlanStatus { name, summary, .. } = &status;
        let Some(stage) = summary.position.stage().filter(|_| summary.state != State::Paused)
        else {
            return Ok(None);
        };
        let allowed = match (stage.def.writes, summary.is_working) {
            (Writes::Anything, true) => return Ok(None),
            (Writes::Nothing, _) if in_plan.as_ref().is_none_or(|(plan, ..)| plan == name) => {
                "no file may be edited".into()
            }
            _ if in_plan.is_some() || path.starts_with(&status.folder) => return Ok(None),
            _ => format!("only the documents in {} may be edited", self.display(&status.folder)),
        };
        let next = Next::of(summary, false)
            .command
            .map(|command| format!(" The next command is `{}`.", name.command(&command)));
        Ok(Some(format!(
            "The plan {name} is {} at {}, where {allowed}.{} If this edit has nothing to do with the plan, `{}` lifts the guard and is recorded.",
            summary.state,
            stage.def.key,
            next.unwrap_or_default(),
            name.command("pause --reason TEXT"),
        )))
    }

    /// What to do instead of editing a file that planlog generates. Letter case is ignored, as
    /// some file systems do.
    fn protection(&self, plan: &PlanName, file: &str) -> Option<String> {
        let use_instead = |command| {
            let command = plan.command(command);
            format!(
                "planlog writes {file}, and an edit would not change the plan. Use a command, such as `{command}`."
            )
        };
        if file.to_lowercase().starts_with(&format!("{LEDGER}/")) {
            return Some(use_instead("undo"));
        }
        let target = Target::now(Some(plan.clone()));
        let table = FileTable::of(
            &self.read_or_use_journals(|| self.status(&target)).ok()?.summary.position,
        );
        let projection = table.projection_in_any_case(file)?;
        if table.owner(&projection.file_name()) != Owner::Generated {
            return None;
        }
        Some(match projection {
            Projection::Own(own) => use_instead(own.command),
            Projection::History => use_instead("note TEXT"),
            _ => {
                let save = plan.command("save");
                format!("{file} is generated from the spec. Edit that, then run `{save}`.")
            }
        })
    }

    fn binding(&self, conversation: &str) -> PathBuf {
        self.store_folder()
            .join("conversations")
            .join(BlobHash::of(conversation.as_bytes()).to_string())
    }
}

/// The plan in whose folder `path` lies, the file's name there, and the folder. `path` has no links.
fn plan_file_at(checkout: &Checkout, path: &Path) -> Option<(PlanName, String, PathBuf)> {
    checkout.roots.iter().find_map(|root| {
        let rest = path.strip_prefix(resolve(&checkout.root.join(root.path.as_str()))).ok()?;
        let relative = format!("{}/{}", root.path, rest.to_str()?.replace('\\', "/"));
        let (name, file) = root.plan_of(&relative)?;
        Some((name.parse().ok()?, file.to_owned(), checkout.root.join(root.folder(name))))
    })
}

/// The real path of a file that may not exist yet.
fn resolve(path: &Path) -> PathBuf {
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
