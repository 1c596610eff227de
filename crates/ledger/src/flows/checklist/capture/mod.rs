//! What a host's hook records unasked: a plan that the person has approved in plan mode, and the
//! edits to a checklist as they are made.
//!
//! An edit that has nothing to do with a plan costs a look at a few small files, and no lock.

mod approved;
mod naming;
mod notes;
mod revision;

use std::path::{Path, PathBuf};

use planlog_store::Access;
use planlog_workflow::{Action, Code, Command, Flow, Proposal, Unit, UnitStatus};

pub use self::approved::{Approval, Kept};
use self::notes::{ConversationNote, PlanRef};
use super::boxes::ticked_in;
use super::work;
use crate::code::{Baselines, LastTicks};
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::settings::{Personal, Settings};
use crate::error::Result;
use crate::integrations::resolve;
use crate::log::LEDGER;
use crate::open::{Ledger, PlanStatus, Target};
use crate::text::input::read_input;
use crate::write::{Gathered, Outcome, Request, Transaction, make_event};

/// Records what happens in one conversation of an agent.
pub struct Capture<'a> {
    ledger: &'a Ledger,
    writer: Writer,
    conversation: &'a str,
}

impl<'a> Capture<'a> {
    /// `conversation` is the host's id for it. The events are `writer`'s.
    pub fn new(ledger: &'a Ledger, conversation: &'a str, writer: Writer) -> Self {
        // The agent has not asked for what is captured, so that must not bring it under a guard.
        let writer =
            Writer { conversation: Some(conversation.into()), takes_up_plan: false, ..writer };
        Self { ledger, writer, conversation }
    }

    /// Records what follows from edits to the files at `paths`, which should be absolute. While the
    /// host `is_planning`, an edit to its own copy of a plan is a draft that nobody has approved.
    pub fn after_edits(&self, paths: &[PathBuf], is_planning: bool) -> Result<()> {
        let mut code = Vec::new();
        for path in paths.iter().map(|path| resolve(path)) {
            if !self.follow_list(&path, is_planning)? {
                code.extend(self.ledger.name_in_checkout(&path));
            }
        }
        let Some(note) = self.note() else { return Ok(()) };
        let Some(ticks) = self.ticks_awaiting_code(&note.plan) else { return Ok(()) };
        if code.iter().any(|file| ticks.awaits_file(file))
            && self.is_on()?
            && let Some(status) = self.status_of(&note.plan)?
        {
            self.save(&status)?;
        }
        Ok(())
    }

    /// Records the edits to the file at `path`, if it is a checklist's document or a host's copy of
    /// a plan, and says whether it is.
    pub fn follow_list(&self, path: &Path, is_planning: bool) -> Result<bool> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            return Ok(false);
        }
        let path = resolve(path);
        if let Some(status) = self.plan_around(&path)? {
            let list = status.path_of(status.summary.position.spec_file.as_str());
            let is_list = resolve(&list) == path;
            if !is_list || status.has_unsaved_spec || status.summary.settled_spec.is_none() {
                self.save(&status)?;
                self.take_up(&status, None);
            }
            return Ok(true);
        }
        self.follow_host_copy(&path, is_planning)
    }

    /// Records what is left when the agent's turn ends. `turn` is the host's id for it, or empty.
    pub fn after_turn(&self, turn: &str) -> Result<()> {
        let Some(note) = self.note() else { return Ok(()) };
        if !self.is_on()? {
            return Ok(());
        }
        let Some(status) = self.status_of(&note.plan)? else { return Ok(()) };
        let awaits_code = self.ticks_awaiting_code(&note.plan).is_some();
        if (status.has_unsaved_spec || awaits_code) && !self.has_ticks_put_away(&status)? {
            self.save(&status)?;
        }
        // The person's next request may be about anything, so no more code is expected.
        let baselines = Baselines::of(&self.ledger.env);
        if let Some(mut baseline) = baselines.get(note.plan.origin, None)
            && let Some(ticks) = baseline.ticks.as_mut().filter(|it| !it.awaited.is_empty())
        {
            ticks.awaited.clear();
            baselines.put(&baseline);
        }
        let Some(approved_in) = &note.approved_in else { return Ok(()) };
        if approved_in == turn {
            self.record_rest(&status)?;
        }
        // A plan with no tasks would otherwise dispute the code of every other plan.
        if status.summary.work.is_none() {
            baselines.finish(note.plan.origin, None, &[]);
        }
        self.put_note(&ConversationNote { approved_in: None, ..note });
        Ok(())
    }

    /// Whether the list lacks recorded ticks, and has just those of the present commit. A stash or a
    /// switch of branches leaves it so, and then nobody has unticked anything.
    fn has_ticks_put_away(&self, status: &PlanStatus) -> Result<bool> {
        if !status.has_unsaved_spec || self.ledger.env.repo.tree.is_none() {
            return Ok(false);
        }
        let list = status.path_of(status.summary.position.spec_file.as_str());
        let git = Git::at(self.ledger.checkout());
        let Some(name) = self.ledger.name_in_checkout(&list) else { return Ok(false) };
        let Some(committed) = git.contents(&[format!("HEAD:{name}")])?.pop().flatten() else {
            return Ok(false);
        };
        let (_, plan) = self.ledger.plan(&Target::now(Some(status.name.clone())))?;
        let ticked = ticked_in(&plan, &read_input(&list)?);
        let is_missing = |unit: &Unit| {
            plan.unit_status(&unit.id) == UnitStatus::Done && !ticked.contains(&unit.id)
        };
        Ok(plan.spec.units().iter().any(is_missing) && ticked == ticked_in(&plan, &committed))
    }

    /// Records as the plan's all the code that no tick has. That is right only for the turn in which
    /// the plan was approved, which is spent on carrying it out.
    fn record_rest(&self, status: &PlanStatus) -> Result<()> {
        let outcome = self.ledger.session(Access::Write, |session| {
            let mut transaction = Transaction::for_write(session.select(Some(&status.name))?)?;
            let plan = transaction.log().load()?;
            let Some(code) = work::rest(transaction.log(), &plan, &self.writer)? else {
                return Ok(None);
            };
            let action = Action::CodeChanged(Box::new(code));
            let proposal = Proposal { action, causes: Vec::new() };
            let event = make_event(session, &self.writer, &plan.position.tip(), proposal, &[])?;
            transaction.repair_before_write(&plan)?;
            transaction.commit(plan, vec![event], &Gathered::default()).map(Some)
        })?;
        match outcome {
            Some(outcome) => self.ledger.follow_up(&self.writer, outcome).require_files(),
            None => Ok(()),
        }
    }

    /// The checklist whose folder has the file at `path`, if it is to be followed.
    fn plan_around(&self, path: &Path) -> Result<Option<PlanStatus>> {
        let Some(folder) = path.ancestors().skip(1).find(|folder| folder.join(LEDGER).is_dir())
        else {
            return Ok(None);
        };
        if !self.is_on()? {
            return Ok(None);
        }
        let is_here = |status: &PlanStatus| resolve(&status.folder) == folder;
        // Most plans are called what their folder is, which saves opening all of them.
        let name = folder.file_name().and_then(|name| name.to_str()?.parse().ok());
        let by_name = name.and_then(|name| self.ledger.status(&Target::now(Some(name))).ok());
        let status = if let Some(status) = by_name.filter(is_here) {
            status
        } else if let Some(listed) = self.ledger.list(None)?.into_iter().find(is_here) {
            self.ledger.status(&Target::now(Some(listed.name)))?
        } else {
            return Ok(None);
        };
        Ok(Some(status).filter(is_followed))
    }

    /// Where a plan stands, unless it is gone, or is no longer followed.
    fn status_of(&self, plan: &PlanRef) -> Result<Option<PlanStatus>> {
        let Ok(name) = plan.name.parse() else { return Ok(None) };
        match self.ledger.status(&Target::now(Some(name))) {
            Ok(status) if status.summary.position.origin == plan.origin => {
                Ok(Some(status).filter(is_followed))
            }
            Err(error) if error.code() != Code::NotFound => Err(error),
            _ => Ok(None),
        }
    }

    fn ticks_awaiting_code(&self, plan: &PlanRef) -> Option<LastTicks> {
        let env = &self.ledger.env;
        let ticks = Baselines::of(env).get(plan.origin, None)?.ticks;
        ticks.filter(|ticks| ticks.awaits_code(env.now()))
    }

    fn save(&self, status: &PlanStatus) -> Result<Outcome> {
        let request = Request::Command(Command::SAVE);
        let outcome = self.ledger.write(Some(&status.name), &self.writer, &request)?;
        outcome.require_files()?;
        Ok(outcome)
    }

    /// Whether neither the repository nor the user has turned capture off.
    fn is_on(&self) -> Result<bool> {
        Ok(Personal::read()?.capture != Some(false)
            && Settings::in_checkout(self.ledger.checkout())?.capture)
    }
}

fn is_followed(status: &PlanStatus) -> bool {
    let position = &status.summary.position;
    matches!(position.flow, Flow::Checklist(_)) && !position.abandoned && !position.archived
}
