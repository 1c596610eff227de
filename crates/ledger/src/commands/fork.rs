//! Copies of a plan as it was at some moment: a new plan that goes on from there, or a folder to
//! look at.

use std::path::Path;

use planlog_format::{Actor, Channel};
use planlog_store::{Access, Folder, real_path};
use planlog_workflow::{Action, Code, Event, Plan, Proposal};

use crate::commands::redact;
use crate::env::identity::Writer;
use crate::env::repo;
use crate::error::{Error, Result};
use crate::folder::{GITIGNORE, IgnoreFile, hand_kept, is_plan_ignored};
use crate::log::Session;
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, PlanStatus, Target};
use crate::write::{Gathered, Outcome, Transaction, check_expectation, make_event};

impl Ledger {
    /// Starts the plan `name` with the target's history up to the target's moment. The outcome
    /// lists only the fork's own events, and not the copied ones.
    ///
    /// It is refused if the name is taken, or if git ignores the source but would track the fork.
    pub fn fork(&self, target: &Target, name: &PlanName, writer: &Writer) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| session.fork(target, name, writer))?;
        Ok(self.follow_up(writer, outcome))
    }

    /// Fills the folder `out` as the plan's own folder stood at the target's moment, and returns
    /// the plan's status at that moment.
    ///
    /// It is refused unless `out` is new or empty, and if git ignores the plan but would track
    /// `out`.
    pub fn replay(&self, target: &Target, out: &Path) -> Result<PlanStatus> {
        if out.symlink_metadata().is_ok() && !is_empty_folder(out) {
            let message = format!("{} exists and is not an empty folder", out.display());
            return Err(Error::new(Code::Exists, message, "Give `--out` a new folder."));
        }
        let absolute = std::path::absolute(out).map_err(Error::io(out))?;
        self.read(target, |reader| {
            if repo::is_in_work_tree(&absolute) && would_expose(reader, &absolute)? {
                let message =
                    format!("git ignores {} but would track {}", reader.name(), out.display());
                let hint = "Give `--out` a folder that git ignores, or one elsewhere.";
                return Err(Error::new(Code::NotAllowed, message, hint));
            }
            if repo::is_in_work_tree(&absolute) && !is_plan_ignored(&absolute)? {
                reader.log.journal.check_can_be_copied()?;
            }
            export(reader, out)?;
            Ok(reader.status())
        })
    }
}

impl<'a> Session<'a> {
    fn fork(&'a self, target: &Target, name: &PlanName, writer: &Writer) -> Result<Outcome> {
        let existing = self.here.folder(name)?;
        let has_files =
            existing.path().symlink_metadata().is_ok() && !hand_kept::has_leftovers(&existing);
        if has_files || self.find(name)?.is_some() {
            let message = format!("{name} already exists");
            return Err(Error::new(Code::Exists, message, "Choose another name for the fork."));
        }
        let journal = self.free_journal(name)?;
        let mut source = self.select(target.plan.as_ref())?;
        check_expectation(&source.log.summary.position, writer)?;
        source.log.journal.check_can_be_copied()?;
        source.log.journal.warn();
        let root =
            self.here.roots.for_new_folder(&source.log.journal.site.root.path, name.as_str());
        let folder = self.for_writing(self.here.folder_in(&root, name)?);
        // A folder that hides itself from git has a fork that does too.
        let hides_itself = IgnoreFile::read(&source.folder.files)?.hides_everything();
        if !hides_itself && would_expose(&source, folder.path())? {
            let message = format!(
                "git ignores {} but would track {name}, which would hold its history",
                source.name()
            );
            let hint = "Have git ignore the fork's folder too, then try again.";
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
        if let Some(at) = &target.at {
            source.log.rewind(at).map_err(|error| error.about(source.name()))?;
        }
        if let Some(error) = source.log.first_unreadable_event() {
            return Err(error);
        }

        let mut events = source.log.take_events()?;
        let copied_count = events.len();
        events.extend(self.first_events_of_fork(&source, &events, writer)?);
        let plan = Plan::replay(&events).expect("the source has a first event");
        if hides_itself {
            folder.write(GITIGNORE, b"*\n")?;
        }
        let mut transaction = Transaction::begin(journal, &plan, &root.path)?;
        let mut outcome = transaction
            .commit(plan, events, &Gathered::default())
            .map_err(|error| error.about(name))?;
        transaction.folder().warn_if_ignored();
        let own_events = outcome.events.split_off(copied_count);
        Ok(Outcome { events: own_events, log: Vec::new(), ..outcome })
    }

    /// The event that begins a fork, and a redaction for any `copied` event that was redacted
    /// after the moment of the fork.
    fn first_events_of_fork(
        &self,
        source: &PlanReader,
        copied: &[Event],
        writer: &Writer,
    ) -> Result<Vec<Event>> {
        let tip = source.log.summary.position.tip();
        let action = Action::Forked { from: source.name().to_string() };
        let forked = make_event(self, writer, &tip, Proposal { action, causes: Vec::new() }, &[])?;
        let tip = tip.after(&forked.entry);
        let mut events = vec![forked];
        events.extend(redact::redaction_events(self, writer, &tip, redact::unvouched(copied))?);
        Ok(events)
    }
}

/// Writes the reader's plan to `out`. The copy gets a redaction for any event that was redacted
/// after the reader's moment, since its journal would otherwise look damaged.
fn export(reader: &mut PlanReader, out: &Path) -> Result<()> {
    let PlanReader { log, folder } = reader;
    let mut plan = log.load()?;
    let actor = Some(Actor::Agent("planlog".into()));
    let writer = Writer { actor, ..Writer::new(Channel::Terminal) };
    let unvouched = redact::unvouched(log.events()?);
    let tip = plan.position.tip();
    for event in redact::redaction_events(log.session(), &writer, &tip, unvouched)? {
        plan.apply(&event);
        log.pretend(event);
    }
    std::fs::create_dir_all(out).map_err(Error::io(out))?;
    let real = real_path(out).map_err(Error::io(out))?;
    folder.export(log, &plan, Folder::new(real))?;
    Ok(())
}

fn is_empty_folder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether git ignores the source, and would track a copy of it in `folder`.
fn would_expose(source: &PlanReader, folder: &Path) -> Result<bool> {
    Ok(is_plan_ignored(source.folder.files.path())? && !is_plan_ignored(folder)?)
}
