//! The guard: whether an agent may edit a file now. It must never block unrelated work, so it
//! governs only a conversation that has itself started, resumed or moved a plan.

mod documents;
mod location;

use std::path::Path;

use planlog_render::{FileTable, Owner, Projection};
use planlog_workflow::{Next, State, Writes};

use self::location::PlanFile;
pub(crate) use self::location::resolve;
use crate::env::git::Git;
use crate::env::settings::{self, Settings};
use crate::env::walk;
use crate::error::Result;
use crate::log::{LEDGER, has_journal};
use crate::open::{Ledger, PlanStatus};

impl Ledger {
    /// Why an agent in `conversation` may not edit the file at `path` now, in words for that agent.
    /// It is `None` if the edit is allowed. `path` should be absolute, and need not exist.
    ///
    /// The store, journals and generated files are always protected. Other files are, while the
    /// plan that governs the conversation is at a stage that does not allow them to be edited. The
    /// file is judged by the checkout that holds it, which need not be this ledger's.
    pub fn objection(&self, conversation: &str, path: &Path) -> Result<Option<String>> {
        let path = resolve(path);
        let Some(there) = self.around(&path)? else { return Ok(None) };
        if path.starts_with(self.store_folder()) || path.starts_with(there.store_folder()) {
            let objection = "That is planlog's store. It changes only through planlog's commands.";
            return Ok(Some(objection.into()));
        }
        if path.is_dir() && has_journal(&path) {
            let objection =
                "That folder holds a plan's history. `planlog archive` puts a plan away.";
            return Ok(Some(objection.into()));
        }
        // Settings that cannot be read stop every command, also the one that lifts the guard.
        if path == there.checkout().join(settings::FILE)
            && Settings::in_checkout(there.checkout()).is_err()
        {
            return Ok(None);
        }
        let plan_file = there.plan_file(&path);
        // A hand-kept folder is its author's alone.
        if plan_file.as_ref().is_some_and(|file| !has_journal(&file.folder)) {
            return Ok(None);
        }
        let mut objection = plan_file.as_ref().and_then(|file| there.advice_if_generated(file));
        if objection.is_none()
            && let Some(status) = there.governing(conversation)?
            && status.limits_edits()
            && (plan_file.is_some() || !there.is_ignored(&path))
        {
            objection = self.objection_of_stage(&status, plan_file.as_ref());
        }
        if let Some(text) = &mut objection
            && there.checkout() != self.checkout()
        {
            *text += &format!(" Give planlog's commands in {}.", self.display(there.checkout()));
        }
        Ok(objection)
    }

    /// Whether git ignores the file at `path`. If git cannot say, the file counts as the project's.
    fn is_ignored(&self, path: &Path) -> bool {
        let name = walk::name(self.checkout(), path);
        Git::at(self.checkout()).ignores(&name).unwrap_or(false)
    }

    /// Why a plan that limits edits forbids this one. `plan_file` is present if the file lies in the
    /// folder of any plan.
    fn objection_of_stage(
        &self,
        status: &PlanStatus,
        plan_file: Option<&PlanFile>,
    ) -> Option<String> {
        let PlanStatus { name, summary, folder, .. } = status;
        let stage = summary.position.stage()?;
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
        if name.split('/').next().is_some_and(|first| first.eq_ignore_ascii_case(LEDGER)) {
            return Some(advice_to_use(file, "undo"));
        }
        let status = self.status_even_if_locked(plan.clone()).ok()?;
        let table = FileTable::of(&status.summary.position);
        let projection = table.projection_in_any_case(name)?;
        if table.owner(&projection.file_name()) != Owner::Generated {
            return None;
        }
        Some(match projection {
            Projection::Own(own) => advice_to_use(file, own.command),
            Projection::History => advice_to_use(file, "note TEXT"),
            _ => {
                let save = plan.command("save");
                format!("{name} is generated from the spec. Edit that, then run `{save}`.")
            }
        })
    }
}

impl PlanStatus {
    /// Whether the guard keeps this plan's conversations from editing the project's files.
    pub fn limits_edits(&self) -> bool {
        let summary = &self.summary;
        let Some(stage) = summary.position.stage() else { return false };
        let is_open_to_edits = stage.def.writes == Writes::Anything && summary.is_working;
        summary.state != State::Paused && !is_open_to_edits
    }
}

fn advice_to_use(file: &PlanFile, command: &str) -> String {
    format!(
        "planlog writes {}, and an edit would not change the plan. Use a command, such as `{}`.",
        file.name,
        file.plan.command(command)
    )
}
