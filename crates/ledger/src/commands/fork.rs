//! A plan as it was: as a new plan that goes on from there, or as a folder to look at.

use std::path::Path;

use planlog_format::{Actor, Channel};
use planlog_store::{Access, Folder};
use planlog_workflow::{Action, Code, Event, Plan, Proposal};

use crate::commands::redact;
use crate::env::identity::Writer;
use crate::env::repo;
use crate::error::{Error, Result};
use crate::folder::{GITIGNORE, IgnoreFile, hand_kept, is_plan_ignored};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, PlanStatus, Target};
use crate::write::{Gathered, Outcome, Transaction, check_expectation, make_event};

impl Ledger {
    /// Starts `name` with the target's history up to its moment, and nothing after.
    pub fn fork(&self, target: &Target, name: &PlanName, writer: &Writer) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| {
            let taken = session.here.folder(name)?;
            let has_files =
                taken.path().symlink_metadata().is_ok() && !hand_kept::has_leftovers(&taken);
            if has_files || session.find(name)?.is_some() {
                let message = format!("{name} already exists");
                return Err(Error::new(Code::Exists, message, "Choose another name for the fork."));
            }
            let journal = session.free_journal(name)?;
            let mut source = session.select(target.plan.as_ref())?;
            check_expectation(&source.log.summary.position, writer)?;
            source.log.journal.check_can_be_copied()?;
            source.log.journal.warn();
            let root =
                session.here.roots.for_plan(&source.log.journal.site.root.path, name.as_str());
            let folder = session.for_writing(session.here.folder_in(&root, name)?);
            // A folder that hides itself from git has a fork that does too.
            let hides = IgnoreFile::read(&source.folder.files)?.hides_everything();
            if !hides && would_expose(&source, folder.path())? {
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
            source.log.newer_event().map_or(Ok(()), Err)?;

            let (tip, mut events) = (source.log.summary.position.tip(), source.log.take_events()?);
            let (copied, unvouched) = (events.len(), redact::unvouched(&events));
            let action = Action::Forked { from: source.name().to_string() };
            let forked =
                make_event(session, writer, &tip, Proposal { action, causes: Vec::new() }, &[])?;
            let vouching = redact::events(session, writer, &tip.after(&forked.entry), unvouched)?;
            events.extend([forked].into_iter().chain(vouching));
            let plan = Plan::replay(&events).expect("the source has a first event");
            if hides {
                folder.write(GITIGNORE, b"*\n")?;
            }
            let mut transaction = Transaction::begin(journal, &plan, &root.path)?;
            let outcome = transaction.commit(plan, events, &Gathered::default());
            let mut outcome = outcome.map_err(|error| error.about(name))?;
            transaction.folder().warn_if_ignored();
            let own: Vec<Event> = outcome.events.split_off(copied);
            Ok(Outcome { events: own, log: Vec::new(), ..outcome })
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// Fills `out`, which must be new or empty, as the plan's folder stood at the target's moment.
    pub fn replay(&self, target: &Target, out: &Path) -> Result<PlanStatus> {
        if out.symlink_metadata().is_ok()
            && !out.read_dir().is_ok_and(|mut entries| entries.next().is_none())
        {
            let message = format!("{} exists and is not an empty folder", out.display());
            return Err(Error::new(Code::Exists, message, "Give `--out` a new folder."));
        }
        let whole = std::path::absolute(out).map_err(Error::io(out))?;
        self.read(target, |reader| {
            if repo::is_in_work_tree(&whole) && would_expose(reader, &whole)? {
                let message =
                    format!("git ignores {} but would track {}", reader.name(), out.display());
                let hint = "Give `--out` a folder that git ignores, or one elsewhere.";
                return Err(Error::new(Code::NotAllowed, message, hint));
            }
            if repo::is_in_work_tree(&whole) && !is_plan_ignored(&whole)? {
                reader.log.journal.check_can_be_copied()?;
            }
            let PlanReader { log, folder } = reader;
            let mut plan = log.load()?;
            let actor = Some(Actor::Agent("planlog".into()));
            let writer = Writer { actor, ..Writer::new(Channel::Terminal) };
            let (tip, unvouched) = (plan.position.tip(), redact::unvouched(log.events()?));
            for event in redact::events(log.session(), &writer, &tip, unvouched)? {
                plan.apply(&event);
                log.pretend(event);
            }
            std::fs::create_dir_all(out).map_err(Error::io(out))?;
            folder.export(log, &plan, Folder::new(out.canonicalize().map_err(Error::io(out))?))?;
            Ok(reader.status())
        })
    }
}

/// Whether git ignores the source, and would track a copy of it in `folder`.
fn would_expose(source: &PlanReader, folder: &Path) -> Result<bool> {
    Ok(is_plan_ignored(source.folder.files.path())? && !is_plan_ignored(folder)?)
}
