//! Makes the changes that a diff calls for. Bytes that may be a person's only copy are salvaged
//! before their file is replaced or deleted.

use planlog_render::{Owner, Projection};
use planlog_store::{AfterPowerCut, Folder, Stamp};
use planlog_workflow::{DocName, Event, Plan};

use super::diff::{Diff, FileChange, Fix};
use super::state::{FolderState, Written};
use super::{GITIGNORE, IgnoreFile, PlanFolder, segments};
use crate::env::git::Index;
use crate::env::settings::{self, Settings};
use crate::error::Result;
use crate::log::{Fault, LEDGER, PlanLog, Trust};
use crate::name::quote;

impl PlanFolder<'_> {
    /// Brings the folder in line with `plan`, and returns the faults that it repaired.
    /// `new_events` are the plan's last events, if this command has just stored them.
    ///
    /// A file that cannot be written does not stop the others from being written. The first such
    /// failure is returned at the end.
    pub fn sync(
        &mut self,
        log: &mut PlanLog,
        plan: &Plan,
        new_events: &[Event],
        trust: Trust,
    ) -> Result<Vec<Fault>> {
        let mut failures = Vec::new();
        // The journal comes first, so that an interruption leaves a second copy of the events.
        failures.extend(segments::write_owed(log).err());
        // The `.gitignore` comes next, so that `git add` never meets a generated file.
        failures.extend(self.write_ignore_rules(log).err());
        failures.extend(self.apply_pending_edits(log, plan).err());
        self.note_tracked_generated_files(log);

        let mut repaired = Vec::new();
        for fix in Diff::new(self, log, plan, new_events, trust).all_fixes()? {
            // What only the store has may be a secret that someone took out of the journal.
            if log.journal.is_damaged() && self.may_reach_git(log, &fix) {
                self.state.behind.insert(fix.file);
                continue;
            }
            let is_worth_reporting = trust == Trust::Nothing || !self.is_merely_stale(&fix.file);
            if let Err(error) = self.apply_fix(log, &fix) {
                failures.push(error);
            } else if is_worth_reporting {
                repaired.extend(fix.fault());
            }
        }

        if let Some(first_failure) = failures.into_iter().next() {
            self.state.written = None;
            return Err(first_failure);
        }
        self.state.written = Some(Written::of(plan));
        Ok(repaired)
    }

    /// Writes all of the plan, journal included, to `out`, an empty folder that is no plan's. From
    /// then on this value stands for `out`.
    pub fn export(&mut self, log: &PlanLog, plan: &Plan, out: Folder) -> Result<()> {
        self.files = out;
        self.state = FolderState::default();
        segments::write_copy(log, &self.files)?;
        for fix in Diff::new(self, log, plan, &[], Trust::Nothing).all_fixes()? {
            self.apply_fix(log, &fix)?;
        }
        Ok(())
    }

    /// Lists the files that differ from the log, and changes nothing.
    pub fn faults(&self, log: &PlanLog, plan: &Plan) -> Result<Vec<Fault>> {
        let mut faults = Vec::new();
        if log.journal.is_owed_events() {
            let problem = "it lacks events that the store has".into();
            faults.push(Fault { file: LEDGER.into(), problem });
        }
        for fix in Diff::new(self, log, plan, &[], Trust::Nothing).all_fixes()? {
            // A file that git does not carry is absent from every fresh clone, which is no fault.
            let exists = self.files.stamp(&fix.file).is_some();
            if exists || self.may_reach_git(log, &fix) {
                faults.extend(fix.fault());
            }
        }
        Ok(faults)
    }

    /// For a command that only reads: writes the generated files that are absent or out of date.
    /// A file that git tracks or that someone has edited is left alone, and a file that cannot be
    /// written gives only a warning.
    pub fn refresh(&mut self, log: &mut PlanLog) -> Result<()> {
        let store = self.session.store;
        if !store.is_on_disk() || log.journal.is_borrowed() || !self.needs_refresh(log) {
            return Ok(());
        }
        store.require_writer()?;
        if log.first_unreadable_event().is_none() {
            let plan = log.load()?;
            if let Err(error) = self.refresh_untracked_files(log, &plan) {
                store.check()?;
                self.session.env.notice(format!(
                    "Warning: the files of {} are not up to date: {error}.",
                    self.name
                ));
            }
            self.session.note_overrides(&plan.position);
            log.keep_replayed(plan);
        }
        log.save()?;
        self.save()
    }

    fn needs_refresh(&self, log: &PlanLog) -> bool {
        // The files of a held plan wait for a write or for `rebuild`.
        if self.state.failure.is_some() {
            return false;
        }
        !self.state.shows(&log.summary.position)
            || log.journal.was_read_in_full()
            || log.journal.is_owed_events()
            || self.state.settings != self.settings_stamp()
            || self.has_lost_an_ignored_file()
    }

    /// Whether a file that planlog keeps out of git has been deleted, as `git clean` does.
    fn has_lost_an_ignored_file(&self) -> bool {
        self.state.stamps.iter().any(|(file, stamp)| {
            stamp.is_some() && self.is_kept_out_of_git(file) && self.files.stamp(file).is_none()
        })
    }

    fn refresh_untracked_files(&mut self, log: &mut PlanLog, plan: &Plan) -> Result<()> {
        // Adding the fence would change a tracked file, which a read must not do.
        if !log.journal.needs_fence() {
            segments::write_owed(log)?;
        }
        self.follow_settings()?;
        let index = log.journal.index()?;
        self.note_tracked_generated_files(log);

        let mut has_ignore_rules = IgnoreFile::read(&self.files)?.has_rules(&self.ignore_rules());
        if !has_ignore_rules && !is_tracked(index, GITIGNORE) {
            self.write_ignore_rules(log)?;
            has_ignore_rules = true;
        }
        for fix in Diff::new(self, log, plan, &[], Trust::Caches).generated_fixes()? {
            if self.may_apply_in_read(log, index, &fix, has_ignore_rules) {
                self.apply_fix(log, &fix)?;
            } else {
                self.state.behind.insert(fix.file);
            }
        }

        // Otherwise a deleted file that was not written again would make every read refresh.
        let files = &self.files;
        self.state.stamps.retain(|file, stamp| stamp.is_none() || files.stamp(file).is_some());
        self.state.written = Some(Written::of(plan));
        Ok(())
    }

    /// Whether a command that only reads may make this change.
    fn may_apply_in_read(
        &self,
        log: &PlanLog,
        index: Option<&Index>,
        fix: &Fix,
        has_ignore_rules: bool,
    ) -> bool {
        let exists = self.files.stamp(&fix.file).is_some();
        if matches!(fix.change, FileChange::AlreadyRight) {
            return true;
        }
        if is_tracked(index, &fix.file) || !self.is_kept_out_of_git(&fix.file) {
            return false;
        }
        // What only the store has may be a secret that someone took out of the journal.
        if self.state.commits_generated && log.journal.is_damaged() {
            return false;
        }
        if exists {
            return self.is_untouched(&fix.file);
        }
        // Without the rules, a new file would show in `git status`.
        has_ignore_rules
    }

    /// Carries out one fix, and notes how it leaves the file.
    fn apply_fix(&mut self, log: &PlanLog, fix: &Fix) -> Result<()> {
        let file = &fix.file;
        match &fix.change {
            FileChange::AlreadyRight => self.note_up_to_date(file),
            FileChange::Append(text) => {
                self.files.append(file, text.as_bytes())?;
                self.note_up_to_date(file);
            }
            FileChange::Write { bytes, to_salvage } => {
                if let Some(old_bytes) = to_salvage {
                    self.salvage(log, file, old_bytes)?;
                }
                self.files.replace(file, bytes, self.needed_after_power_cut(file))?;
                self.note_up_to_date(file);
            }
            FileChange::Remove { to_salvage } => {
                if let Some(old_bytes) = to_salvage {
                    self.salvage(log, file, old_bytes)?;
                }
                self.files.remove(file)?;
                self.note_up_to_date(file);
            }
            FileChange::LeaveRemoved => {
                self.explain_removed_document(file);
                self.state.removed.insert(file.clone());
            }
            FileChange::BlobMissing => {
                self.state.behind.insert(file.clone());
            }
            FileChange::Unreadable(error) => return Err(error.clone()),
        }
        Ok(())
    }

    /// Notes that `file` matches the log, so that later commands need not read it.
    fn note_up_to_date(&mut self, file: &str) {
        self.state.behind.remove(file);
        self.state.removed.remove(file);
        let owner = self.table.owner(file);
        if file == DocName::FINDINGS && owner == Owner::Both {
            // This file's absence is noted too, since it takes a replay to learn that it is right.
            self.state.stamps.insert(file.into(), self.files.stamp(file));
        } else if owner != Owner::Author {
            self.set_stamp(file, self.files.stamp(file));
        }
    }

    fn explain_removed_document(&self, file: &str) {
        let rebuild = self.name.command("rebuild");
        let forget = self.name.command(&format!("save --forget {}", quote(file)));
        self.session.env.notice(format!(
            "{file} was removed with git, so it is not put back. `{rebuild}` restores it, and `{forget}` lets it go."
        ));
    }

    /// What `file` must hold after a power cut. Only a file that the log can make again in whole
    /// needs no sync.
    fn needed_after_power_cut(&self, file: &str) -> AfterPowerCut {
        // The old text of such a file would pass for another program's edit, and be recorded.
        if let Some(Projection::Own(own_file)) = self.table.projection(file)
            && own_file.is_rewritten_by_others()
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

    /// Whether `file` is one that git does not carry, and is either absent or as planlog left it.
    /// Every clone and every switch of branch leaves such files out of date.
    fn is_merely_stale(&self, file: &str) -> bool {
        self.is_kept_out_of_git(file)
            && (self.is_untouched(file) || self.files.stamp(file).is_none())
    }

    /// Whether the fix would put bytes in a file that git tracks or would track. If git cannot say,
    /// the answer is yes.
    fn may_reach_git(&self, log: &PlanLog, fix: &Fix) -> bool {
        if !matches!(fix.change, FileChange::Append(_) | FileChange::Write { .. }) {
            return false;
        }
        if self.state.commits_generated || !self.is_kept_out_of_git(&fix.file) {
            return true;
        }
        match log.journal.index() {
            Ok(index) => is_tracked(index, &fix.file),
            Err(_) => true,
        }
    }

    /// Reads `commit_generated` again if `planlog.toml` has changed.
    pub fn follow_settings(&mut self) -> Result<()> {
        let stamp = self.settings_stamp();
        if stamp != self.state.settings {
            self.state.commits_generated = Settings::in_checkout(&self.checkout)?.commit_generated;
            self.state.settings = stamp;
            // The rules depend on the setting, so the `.gitignore` must be compared again.
            self.state.stamps.remove(GITIGNORE);
        }
        Ok(())
    }

    fn settings_stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.checkout.join(settings::FILE))
    }

    fn ignore_rules(&self) -> Vec<String> {
        if self.state.commits_generated { Vec::new() } else { self.table.ignore_rules() }
    }

    fn write_ignore_rules(&mut self, log: &PlanLog) -> Result<()> {
        // A journal that has changed may be that of another plan, which needs other rules.
        if !self.is_untouched(GITIGNORE) || log.journal.was_read_in_full() {
            IgnoreFile::read(&self.files)?.set_rules(&self.files, &self.ignore_rules())?;
            self.state.stamps.insert(GITIGNORE.into(), self.files.stamp(GITIGNORE));
        }
        Ok(())
    }

    /// Notes the generated files that git tracks, for [`Self::advise_untracking`]. It looks only
    /// after a full reading of the journal, which has asked git for its index already.
    fn note_tracked_generated_files(&mut self, log: &PlanLog) {
        if log.journal.was_read_in_full()
            && !self.state.has_advised_untracking
            && !self.state.commits_generated
            && let Ok(Some(index)) = log.journal.index()
        {
            let is_generated = |file: &&str| self.table.owner(file).is_kept_out_of_git();
            self.state.tracked = index.tracked().filter(is_generated).map(String::from).collect();
        }
    }
}

/// Whether git tracks `file`. Outside a working tree there is no `index`.
fn is_tracked(index: Option<&Index>, file: &str) -> bool {
    index.is_some_and(|index| index.tracks(file))
}
