//! A plan as it was: as a new plan that goes on from there, or as a folder to look at.

use std::path::Path;

use planlog_format::{Actor, Channel, Redaction};
use planlog_store::{Access, Folder, JOURNAL, JournalState, Record};
use planlog_workflow::{Action, Code, Event, Proposal};

use crate::open::{Files, Open, Trust};
use crate::repair::NothingSetAside;
use crate::{Error, Ledger, Outcome, PlanName, Result, Standing, Target, Writer, redact, repo};

impl Ledger {
    /// Starts `name` with the target's history up to its moment, and nothing after.
    pub fn fork(&self, target: &Target, name: &PlanName, writer: &Writer) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| {
            let checkout = &self.repo.checkout;
            let folder = repo::folder(checkout, name)?;
            if folder.path().symlink_metadata().is_ok()
                || Open::find(session, name, Trust::Caches)?.is_some()
            {
                return Err(Error::new(
                    Code::Exists,
                    format!("{name} already exists"),
                    "Choose another name for the fork.",
                ));
            }
            session.check_name_is_free(name)?;
            let mut source = session.select(target.plan.as_ref())?;
            crate::propose::check_expectation(&source.cache.summary.position, writer)?;
            let journal = repo::journal_path(source.cache.summary.position.shelf, name.as_str());
            // A folder that hides itself from git, as Shipyard's does, has a fork that does too.
            let hides =
                source.folder.read(".gitignore")?.filter(|rules| rules.trim_ascii() == b"*");
            if hides.is_none()
                && self.git(source.folder.path()).ignores(JOURNAL)?
                && !self.git(checkout).ignores(&journal)?
            {
                let message = format!(
                    "git ignores {} but would track {name}, which would hold its history",
                    source.name
                );
                return Err(Error::new(
                    Code::NotAllowed,
                    message,
                    "Have git ignore the fork's folder too, then try again.",
                ));
            }
            target
                .at
                .iter()
                .try_for_each(|at| source.rewind(at))
                .map_err(|error| error.about(&source.name))?;
            // A damaged journal is no obstacle, since a fork is the way out of that.
            source.cache.journal.loss = None;
            source.check_writable()?;

            let mut log = source.take_events()?;
            let action = Action::Forked { from: source.name.to_string() };
            let forked = session.seal(
                writer,
                &source.cache.summary.position.heads,
                Proposal { action, causes: Vec::new() },
                &[],
            )?;
            let record = Record::new(name.as_str(), forked.id(), checkout.clone());
            let mut events = vec![forked];
            events.extend(redact::events(session, writer, &[record.origin], unvouched(&log))?);
            log.extend_from_slice(&events);
            let folder = repo::folder_on(checkout, source.cache.summary.position.shelf, name)?;
            hides.iter().try_for_each(|rules| folder.write(".gitignore", rules))?;
            session.store().set_record(&record)?;
            session.store().append(&record, 0, log.iter().map(|event| &event.entry))?;
            session.store().commit()?;

            let mut fork =
                Open::reconciled(session, name, checkout, Files::default(), &NothingSetAside)?
                    .expect("it has events");
            let plan = fork.write_out().map_err(|error| {
                let message =
                    format!("the fork was stored, but then a file could not be written: {error}");
                Error::new(
                    Code::Stored,
                    message,
                    "Make that file writable, then run `planlog rebuild`.",
                )
                .about(name)
            })?;
            if !plan.position.overrides.is_empty() {
                session.write_overrides(checkout)?;
            }
            fork.warn_if_ignored();
            Ok(Outcome { standing: fork.standing(), plan, events, log: Vec::new(), retried: None })
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// Fills `out`, which must be new or empty, as the plan's folder stood at the target's moment.
    pub fn replay(&self, target: &Target, out: &Path) -> Result<Standing> {
        if out.symlink_metadata().is_ok()
            && !out.read_dir().is_ok_and(|mut entries| entries.next().is_none())
        {
            let message = format!("{} exists and is not an empty folder", out.display());
            return Err(Error::new(Code::Exists, message, "Give `--out` a new folder."));
        }
        self.read(target, |open| {
            let mut plan = open.load()?;
            let writer = Writer {
                actor: Some(Actor::Agent("planlog".into())),
                ..Writer::new(Channel::Terminal)
            };
            for event in redact::events(
                open.session,
                &writer,
                &plan.position.heads.clone(),
                unvouched(open.events()?),
            )? {
                plan.apply(&event);
                open.pretend(event);
            }
            std::fs::create_dir_all(out).map_err(Error::io(out))?;
            let folder = Folder::new(out.canonicalize().map_err(Error::io(out))?);
            let is_tracked = repo::is_in_work_tree(folder.path())
                && !self.git(folder.path()).ignores(JOURNAL)?;
            if is_tracked && self.git(open.folder.path()).ignores(JOURNAL)? {
                let message =
                    format!("git ignores {} but would track {}", open.name, out.display());
                return Err(Error::new(
                    Code::NotAllowed,
                    message,
                    "Give `--out` a folder that git ignores, or one elsewhere.",
                ));
            }
            // Nothing that is set here is saved.
            open.folder = folder;
            (open.cache.journal, open.cache.files) = (JournalState::default(), Files::default());

            open.align(&plan, &[], Trust::Nothing)?;
            Ok(open.standing())
        })
    }
}

/// The replacements in `log` whose redaction came after it. A copy must vouch for them itself.
fn unvouched(log: &[Event]) -> Redaction {
    let entries = || log.iter().map(|event| &event.entry);
    let mut events: std::collections::BTreeMap<_, _> = entries()
        .filter(|entry| entry.is_replacement())
        .map(|entry| (entry.id(), entry.hash()))
        .collect();
    for made in entries().filter_map(Redaction::of) {
        events.retain(|id, hash| made.events.get(id) != Some(hash));
    }
    Redaction {
        events,
        reason: Some("carried over from a later redaction".into()),
        ..Redaction::default()
    }
}
