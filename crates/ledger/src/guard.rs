//! The guard: whether an agent may edit a file now. It must never block unrelated work, so it
//! governs only a conversation that has itself written to a plan.
//!
//! Which plan that is stands in a small file of its own, so that most edits need no lock.

use std::cell::LazyCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_render::shipyard::File;
use planlog_store::JOURNAL;
use planlog_workflow::{Code, Next, Shelf, State, Writes};

use crate::repo::Repo;
use crate::{Ledger, PlanName, Result, Standing, Target};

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
    pub fn governing(&self, conversation: &str) -> Result<Option<Standing>> {
        let Some(plan) =
            fs::read_to_string(self.binding(conversation)).ok().and_then(|name| name.parse().ok())
        else {
            return Ok(None);
        };
        let target = Target::now(Some(plan));
        match self.promptly(|| self.standing(&target)) {
            Err(error) if error.0.code == Code::NotFound => Ok(None),
            standing => Ok(Some(standing?).filter(|standing| !standing.summary.state.is_closed())),
        }
    }

    /// Runs a read. If the lock is not to be had in time, it reads the journals alone.
    pub fn promptly<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        read().or_else(|error| {
            if error.0.code != Code::Locked {
                return Err(error);
            }
            self.journals_only.set(true);
            read()
        })
    }

    pub fn has_plans(&self) -> bool {
        self.store_folder().exists() || self.has_journals()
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
        let on_shelf = |shelf: &Shelf| {
            let rest = path.strip_prefix(resolve(&tree.checkout.join(shelf.as_str()))).ok()?;
            let relative = format!("{shelf}/{}", rest.to_str()?.replace('\\', "/"));
            let (name, file) = Shelf::plan_of(&relative)?;
            Some((
                name.parse::<PlanName>().ok()?,
                file.to_owned(),
                tree.checkout.join(shelf.folder(name)),
            ))
        };
        let in_plan = Shelf::ALL.iter().find_map(on_shelf);
        if let Some((name, file, folder)) = &in_plan {
            if !folder.join(JOURNAL).exists() {
                return Ok(None);
            }
            if let Some(advice) = self.protection(name, file) {
                return Ok(Some(advice));
            }
        }
        let Some(standing) = self.governing(conversation)? else { return Ok(None) };
        let Standing { name, summary, .. } = &standing;
        let Some(stage) = summary.position.stage().filter(|_| summary.state != State::Paused)
        else {
            return Ok(None);
        };
        let allowed = match (stage.def.writes, summary.is_working) {
            (Writes::Anything, true) => return Ok(None),
            (Writes::Nothing, _) if in_plan.as_ref().is_none_or(|(plan, ..)| plan == name) => {
                "no file may be edited".into()
            }
            _ if in_plan.is_some() => return Ok(None),
            _ => format!("only the documents in {} may be edited", self.display(&standing.folder)),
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
        let file = file.to_lowercase();
        let is_phases = LazyCell::new(|| {
            let target = Target::now(Some(plan.clone()));
            let standing = self.promptly(|| self.standing(&target));
            standing.is_ok_and(|standing| standing.summary.position.shelf == Shelf::Shipyard)
        });
        let states = [File::State, File::Backup, File::Checksum].map(File::name);
        if states.iter().any(|name| name.eq_ignore_ascii_case(&file)) && *is_phases {
            let command = plan.command("shipyard state-write");
            return Some(format!("planlog writes STATE.json. Use `{command}`."));
        }
        // Others may write in the rest of Shipyard's files, whatever their names mean elsewhere.
        advice(plan, &file).filter(|_| file.starts_with('.') || !*is_phases)
    }

    fn binding(&self, conversation: &str) -> PathBuf {
        self.store_folder()
            .join("conversations")
            .join(BlobHash::of(conversation.as_bytes()).to_string())
    }
}

/// The advice for a generated file, given its name in lower case.
fn advice(plan: &PlanName, file: &str) -> Option<String> {
    let instead = match Projection::named(if file == "history.md" { "HISTORY.md" } else { file }) {
        _ if file.starts_with(".ledger/") => "undo",
        Some(Projection::State | Projection::Manifest | Projection::Attributes) => "next",
        Some(Projection::History | Projection::PlanningState) => "note TEXT",
        Some(Projection::Memory) => return None,
        Some(projection) if !projection.is_region() => {
            return Some(format!(
                "{file} is generated from the spec. Edit that, then run `{}`.",
                plan.command("save")
            ));
        }
        _ => return None,
    };
    Some(format!(
        "planlog writes {file}, and an edit would not change the plan. Use a command, such as `{}`.",
        plan.command(instead)
    ))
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
