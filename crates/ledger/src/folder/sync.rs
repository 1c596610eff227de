//! Makes the changes that a diff calls for, keeping first any bytes that are not planlog's own.

use planlog_render::{Owner, Projection};
use planlog_store::{AfterPowerCut, Folder, Stamp};
use planlog_workflow::{DocName, Event, Plan};

use super::diff::{Diff, FileChange, Fix};
use super::{FolderState, GITIGNORE, IgnoreFile, PlanFolder, Written, segments};
use crate::env::settings::{self, Settings};
use crate::error::Result;
use crate::log::{Fault, PlanLog, Trust};
use crate::name::quote;

impl PlanFolder<'_> {
    /// Brings the folder in line with `plan`, of whose events `newer` have just been stored, and
    /// gives what it found wrong. It goes on past a file that cannot be written, and then fails
    /// with the first such error.
    ///
    /// The journal comes first, so that an interruption leaves a second copy of the events, and the
    /// `.gitignore` next, so that `git add` never meets a generated file.
    pub fn sync(
        &mut self,
        log: &mut PlanLog,
        plan: &Plan,
        newer: &[Event],
        trust: Trust,
    ) -> Result<Vec<Fault>> {
        let mut failure = segments::write_owed(log).err();
        failure = failure.or(self.write_ignore_rules(log).err());
        failure = failure.or(self.apply_pending_edits(log, plan).err());
        self.note_tracked(log);

        let fixes = Diff::new(self, log, plan, newer, trust).of_all()?;
        let mut repaired = Vec::new();
        for fix in fixes {
            // What only the store has may be a secret that someone took out of the journal.
            if log.journal.is_damaged() && self.reaches_git(log, &fix) {
                self.state.behind.insert(fix.file);
                continue;
            }
            // An ignored file that is absent, or has fallen behind in a switch, is no news.
            let is_routine = trust == Trust::Caches
                && self.is_kept_out_of_git(&fix.file)
                && (self.is_untouched(&fix.file) || self.files.stamp(&fix.file).is_none());
            match self.make(log, &fix) {
                Ok(()) if is_routine => {}
                Ok(()) => repaired.extend(fix.fault()),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        self.state.written = if failure.is_none() { Some(Written::of(plan)) } else { None };
        failure.map_or(Ok(repaired), Err)
    }

    /// Writes all of the plan, journal included, to an empty folder that is no plan's.
    pub fn export(&mut self, log: &PlanLog, plan: &Plan, out: Folder) -> Result<()> {
        (self.files, self.state) = (out, FolderState::default());
        segments::write_copy(log, &self.files)?;
        let fixes = Diff::new(self, log, plan, &[], Trust::Nothing).of_all()?;
        fixes.iter().try_for_each(|fix| self.make(log, fix))
    }

    /// What differs from the log. Nothing is changed.
    pub fn faults(&self, log: &PlanLog, plan: &Plan) -> Result<Vec<Fault>> {
        let mut fixes = Diff::new(self, log, plan, &[], Trust::Nothing).of_all()?;
        // Git carries no generated file, so that one is absent is no fault.
        fixes.retain(|fix| self.files.stamp(&fix.file).is_some() || self.reaches_git(log, fix));
        let mut faults: Vec<_> = fixes.iter().filter_map(Fix::fault).collect();
        if log.journal.is_owed_events() {
            let problem = "it lacks events that the store has".into();
            faults.insert(0, Fault { file: crate::log::LEDGER.into(), problem });
        }
        Ok(faults)
    }

    /// For a read: writes the generated files that are absent or out of date. It leaves alone any
    /// that git tracks or that someone has edited, and a failure does not fail the read.
    pub fn refresh(&mut self, log: &mut PlanLog) -> Result<()> {
        let store = self.session.store;
        if !store.is_on_disk() || log.journal.is_borrowed() || self.is_fresh(log) {
            return Ok(());
        }
        store.require_writer()?;
        if log.newer_event().is_none() {
            let plan = log.load()?;
            if let Err(error) = self.write_untracked(log, &plan) {
                store.check()?;
                self.session.env.notice(format!(
                    "Warning: the files of {} are not up to date: {}.",
                    self.name, error
                ));
            }
            self.session.note_overrides(&plan.position);
            log.keep_replayed(plan);
        }
        log.save()?;
        self.save()
    }

    fn is_fresh(&self, log: &PlanLog) -> bool {
        let position = &log.summary.position;
        let is_gone = |(file, stamp): (&String, &Option<Stamp>)| {
            stamp.is_some() && self.is_kept_out_of_git(file) && self.files.stamp(file).is_none()
        };
        let written = self.state.written.as_ref();
        self.state.failure.is_some()
            || (written.is_some_and(|written| written.is_at(&position.heads, position.events))
                && log.journal.repairs.is_none()
                && !log.journal.is_owed_events()
                && self.state.settings == self.settings_stamp()
                && !self.state.stamps.iter().any(is_gone))
    }

    fn write_untracked(&mut self, log: &mut PlanLog, plan: &Plan) -> Result<()> {
        if !log.journal.needs_fence() {
            segments::write_owed(log)?;
        }
        self.follow_settings()?;
        let log = &*log;
        let index = log.journal.index()?;
        let is_tracked = |file: &str| index.is_some_and(|index| index.tracks(file));
        self.note_tracked(log);
        // Without its rules, the generated files would show in `git status`.
        let mut may_create = IgnoreFile::read(&self.files)?.has_rules(&self.ignore_rules());
        if !is_tracked(GITIGNORE) && !may_create {
            self.write_ignore_rules(log)?;
            may_create = true;
        }
        for fix in Diff::new(self, log, plan, &[], Trust::Caches).of_generated()? {
            let is_allowed = match (&fix.change, self.files.stamp(&fix.file)) {
                (FileChange::Keep, _) => true,
                _ if is_tracked(&fix.file) || !self.is_kept_out_of_git(&fix.file) => false,
                _ if self.state.commits_generated && log.journal.is_damaged() => false,
                (_, None) => may_create,
                (_, Some(_)) => self.is_untouched(&fix.file),
            };
            if is_allowed {
                self.make(log, &fix)?;
            } else {
                self.state.behind.insert(fix.file);
            }
        }
        let files = &self.files;
        self.state.stamps.retain(|file, stamp| stamp.is_none() || files.stamp(file).is_some());
        self.state.written = Some(Written::of(plan));
        Ok(())
    }

    fn make(&mut self, log: &PlanLog, Fix { file, change, .. }: &Fix) -> Result<()> {
        let keep = |displaced: &Option<Vec<u8>>| match displaced {
            Some(bytes) => self.keep(log, file, bytes),
            None => Ok(()),
        };
        match change {
            FileChange::Keep => {}
            FileChange::Append(text) => self.files.append(file, text.as_bytes())?,
            FileChange::Write { bytes, displaced } => {
                keep(displaced)?;
                self.files.replace(file, bytes, self.must_survive(file))?;
            }
            FileChange::Remove { displaced } => {
                keep(displaced)?;
                self.files.remove(file)?;
            }
            FileChange::LeaveRemoved => {
                let [rebuild, forget] = ["rebuild", &format!("save --forget {}", quote(file))]
                    .map(|arguments| self.name.command(arguments));
                self.session.env.notice(format!(
                    "{file} was removed with git, so it is not put back. `{rebuild}` restores it, and `{forget}` lets it go."
                ));
                self.state.removed.insert(file.clone());
                return Ok(());
            }
            FileChange::Impossible => {
                self.state.behind.insert(file.clone());
                return Ok(());
            }
            FileChange::Unreadable(error) => return Err(error.clone()),
        }
        self.state.behind.remove(file);
        self.state.removed.remove(file);
        if file == DocName::FINDINGS && self.table.owner(file) == Owner::Both {
            // That it is rightly absent is worth noting too, since finding that out takes a replay.
            self.state.stamps.insert(file.clone(), self.files.stamp(file));
        } else if self.table.owner(file) != Owner::Author {
            self.set_stamp(file, self.files.stamp(file));
        }
        Ok(())
    }

    /// What a file must hold after a power cut. Only one that the log can make again whole needs
    /// no sync.
    fn must_survive(&self, file: &str) -> AfterPowerCut {
        // Otherwise the old text would pass for someone's edit, and be recorded.
        if matches!(self.table.projection(file), Some(Projection::Own(own)) if own.is_rewritten_by_others())
        {
            return AfterPowerCut::New;
        }
        match self.table.owner(file) {
            Owner::Generated | Owner::Shared => AfterPowerCut::Anything,
            Owner::Both => AfterPowerCut::OldOrNew,
            Owner::Author => AfterPowerCut::New,
        }
    }

    fn is_kept_out_of_git(&self, file: &str) -> bool {
        file == GITIGNORE || self.table.owner(file).is_kept_out_of_git()
    }

    /// Whether the change would put bytes where git tracks them or would. In doubt, it would.
    fn reaches_git(&self, log: &PlanLog, fix: &Fix) -> bool {
        if !matches!(fix.change, FileChange::Append(_) | FileChange::Write { .. }) {
            return false;
        }
        if self.state.commits_generated || !self.is_kept_out_of_git(&fix.file) {
            return true;
        }
        log.journal.index().map_or(true, |index| index.is_some_and(|it| it.tracks(&fix.file)))
    }

    fn settings_stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.checkout.join(settings::FILE))
    }

    /// Reads `commit_generated` again if the settings have changed.
    pub fn follow_settings(&mut self) -> Result<()> {
        let stamp = self.settings_stamp();
        if stamp != self.state.settings {
            self.state.commits_generated = Settings::in_checkout(&self.checkout)?.commit_generated;
            self.state.settings = stamp;
            self.state.stamps.remove(GITIGNORE);
        }
        Ok(())
    }

    fn ignore_rules(&self) -> Vec<String> {
        if self.state.commits_generated { Vec::new() } else { self.table.ignore_rules() }
    }

    fn write_ignore_rules(&mut self, log: &PlanLog) -> Result<()> {
        // Another plan of this name, with another table, may have been here last.
        if !self.is_untouched(GITIGNORE) || log.journal.repairs.is_some() {
            IgnoreFile::read(&self.files)?.set_rules(&self.files, &self.ignore_rules())?;
            self.state.stamps.insert(GITIGNORE.into(), self.files.stamp(GITIGNORE));
        }
        Ok(())
    }

    /// Notes the generated files that git tracks, if this command has asked it anyway.
    fn note_tracked(&mut self, log: &PlanLog) {
        if log.journal.repairs.is_some()
            && !self.state.has_advised_untracking
            && !self.state.commits_generated
            && let Ok(Some(index)) = log.journal.index()
        {
            let generated = index.tracked().filter(|f| self.table.owner(f).is_kept_out_of_git());
            self.state.tracked = generated.map(String::from).collect();
        }
    }
}
