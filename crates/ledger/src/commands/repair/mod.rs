//! `verify`, `rebuild` and `restore`. They trust no cache.

mod mend;
mod restore;
mod split;

use std::collections::{BTreeSet, HashSet};

use planlog_format::{Channel, EventId, Redaction, ancestry};
use planlog_store::{Access, FORMAT_1_SEGMENT};
use planlog_workflow::{Code, DocName, Event, Plan, count};
use serde::Serialize;

use crate::env::git::{Git, Index};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder;
use crate::log::{Fault, Found, Journal, LEDGER, Session, Trouble, Trust};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::queries::seals::{SealCheck, VerifyOptions};
use crate::text::input::is_conflicted;
use crate::write::{Transaction, read_draft};

pub(crate) use self::mend::Mending;

/// What `rebuild` may do besides mending.
#[derive(Clone, Copy, Debug, Default)]
pub struct Remedies {
    /// Let lost segments go, instead of bringing them back.
    pub forget_lost: bool,
    /// Record that the plan goes on without the events and blobs of which there is no copy.
    pub accept_gaps: bool,
}

/// What was found in one plan, or in what the plans share.
#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    /// Absent for the store and `overrides.json`.
    pub plan: Option<PlanName>,
    pub events: usize,
    pub head: Option<EventId>,
    /// For `verify`, what is wrong. For `rebuild`, what was put right.
    pub faults: Vec<Fault>,
    /// What `rebuild` cannot put right.
    pub beyond_repair: Vec<Fault>,
    /// The events that `rebuild` has put back in the journal.
    pub put_back: Vec<EventId>,
    /// Documents with edits that are not recorded yet. That is the author's work, not a fault.
    pub unrecorded: Vec<DocName>,
    /// The numbers of the redaction events.
    pub redactions: Vec<usize>,
    /// The events that were redacted after the commit that `--since` named.
    pub redacted_since: Vec<EventId>,
    pub seals: Vec<SealCheck>,
    /// How many events were written elsewhere before a redaction had arrived there.
    pub beside_redaction: usize,
    /// The events that the plan's redactions map.
    #[serde(skip)]
    mapped: Vec<EventId>,
    #[serde(skip)]
    pub refusal: Option<Error>,
}

impl Inspection {
    fn new(plan: Option<PlanName>) -> Self {
        Self { plan, ..Self::default() }
    }

    fn refused(mut self, file: &str, error: Error) -> Self {
        self.beyond_repair.push(Fault { file: file.into(), problem: error.to_string() });
        Self { refusal: Some(error), ..self }
    }

    /// Without git's answers, a deleted or shortened segment can pass unseen.
    fn add_git_failure(&mut self, failure: &Error) {
        self.beyond_repair.push(Fault { file: "git".into(), problem: failure.to_string() });
        self.refusal.get_or_insert(failure.clone());
    }

    /// Notes the trouble that a journal has now.
    fn add_trouble(&mut self, journal: &Journal, can_be_mended: impl Fn(&Trouble) -> bool) {
        for trouble in journal.trouble() {
            if can_be_mended(trouble) {
                self.faults.push(trouble.fault());
            } else {
                self.beyond_repair.push(trouble.fault());
                self.refusal.get_or_insert_with(|| trouble.error(journal));
            }
        }
    }
}

impl Ledger {
    /// Checks every hash and compares every file, in the named plan or in all.
    pub fn verify(
        &self,
        name: Option<&PlanName>,
        options: &VerifyOptions,
    ) -> Result<Vec<Inspection>> {
        let commit = self.base_commit(options)?;
        let mut found = self.session(Access::Verify, |session| {
            let mut found = session.inspect(name, verify_plan)?;
            let mut shared = Inspection::new(None);
            if session.store.salvaged.is_some() {
                let problem = "it was damaged, and has been replaced".into();
                shared.faults.push(Fault { file: "the store".into(), problem });
            }
            shared.faults.extend(session.overrides_fault()?);
            if name.is_none()
                && found.is_empty()
                && let Err(failure) = session.tracked_names()
            {
                shared.add_git_failure(&failure);
            }
            if !shared.faults.is_empty() || !shared.beyond_repair.is_empty() {
                found.push(shared);
            }
            Ok(found)
        })?;
        let signers = if found.iter().all(|plan| plan.seals.is_empty()) {
            None
        } else {
            self.signers(options)?
        };
        for Inspection { seals, beyond_repair, .. } in &mut found {
            for seal in seals {
                seal.check(signers.as_deref())?;
                let fault = |problem: &String| Fault {
                    file: format!("event {}", seal.n),
                    problem: problem.clone(),
                };
                beyond_repair.extend(seal.problem.as_ref().map(fault));
            }
        }
        for (plan, growth) in
            commit.map(|commit| self.growth_since(&commit)).transpose()?.unwrap_or_default()
        {
            if name.is_some_and(|name| *name != plan) {
                continue;
            }
            let known = found.iter().position(|inspection| inspection.plan.as_ref() == Some(&plan));
            let index = known.unwrap_or_else(|| {
                found.push(Inspection::new(Some(plan)));
                found.len() - 1
            });
            match growth {
                Ok(replaced) => found[index].redacted_since = replaced,
                Err(problem) => {
                    found[index].beyond_repair.push(Fault { file: LEDGER.into(), problem })
                }
            }
        }
        Ok(found)
    }

    /// Writes again whatever differs from the log, and brings back what is lost. A named plan that
    /// git has taken away comes back too.
    pub fn rebuild(
        &self,
        name: Option<&PlanName>,
        remedies: Remedies,
        writer: &Writer,
    ) -> Result<Vec<Inspection>> {
        let writer = Writer { key: None, expect: None, ..writer.clone() };
        self.session(Access::Verify, |session| {
            let mut found = session.inspect(name, |found, inspection| {
                let mut mending = Mending::default();
                let mended = mending.rebuild(found, remedies, name.is_some(), &writer);
                inspection.faults.clone_from(&mending.faults);
                inspection.put_back.clone_from(&mending.put_back);
                rebuild_plan(mended?, &mending, inspection)
            })?;
            if let Some(fault) = session.write_overrides(&session.here)? {
                found.push(Inspection { faults: vec![fault], ..Inspection::new(None) });
            }
            Ok(found)
        })
    }
}

fn verify_plan(found: Found, inspection: &mut Inspection) -> Result<()> {
    inspection.add_trouble(found.journal(), Trouble::is_mendable);
    if let Some(failure) = &found.journal().repairs().git_failure {
        inspection.add_git_failure(failure);
    }
    let Found::Plan(log) = found else { return Ok(()) };
    let mut reader = PlanReader::new(log)?;
    reader.folder.refresh(&mut reader.log)?;
    let plan = reader.log.load()?;
    (inspection.events, inspection.head) = (plan.position.events, Some(plan.position.head_token()));
    reader.log.newer_event().map_or(Ok(()), Err)?;
    // While the journal is damaged, the files that git tracks are left behind on purpose.
    if !reader.log.journal.is_damaged() {
        inspection.faults.extend(reader.folder.faults(&reader.log, &plan)?);
    }
    describe(&reader, &plan, inspection)
}

fn rebuild_plan(found: Found, mending: &Mending, inspection: &mut Inspection) -> Result<()> {
    inspection.add_trouble(found.journal(), |_| false);
    let Found::Plan(mut log) = found else { return Ok(()) };
    mending.announce(&log)?;
    let mut plan = log.load()?;
    (inspection.events, inspection.head) = (plan.position.events, Some(plan.position.head_token()));
    log.newer_event().map_or(Ok(()), Err)?;

    let is_writable = log.obstacle().is_none();
    let has_segments = log.journal.listing.segments.keys().any(|name| name != FORMAT_1_SEGMENT);
    if has_segments {
        folder::write_attributes(&log.journal.site.files)?;
        if log.journal.needs_fence() {
            folder::close_old_journal(&mut log)?;
        }
    }
    let mut transaction = Transaction::for_repair(PlanReader::new(log)?)?;
    transaction.folder().files.remove_temporaries();
    if is_writable {
        plan =
            transaction.driver().take_in(&mut transaction, plan, &Writer::new(Channel::Import))?;
    }
    let repaired = transaction.sync(&plan, &[], Trust::Nothing);
    transaction.save()?;
    inspection.faults.extend(repaired?);
    (inspection.events, inspection.head) = (plan.position.events, Some(plan.position.head_token()));
    describe(transaction.reader(), &plan, inspection)
}

impl<'a> Session<'a> {
    /// Has `look` fill in an inspection of the named plan, or of each in this checkout.
    fn inspect(
        &'a self,
        name: Option<&PlanName>,
        look: impl Fn(Found<'a>, &mut Inspection) -> Result<()>,
    ) -> Result<Vec<Inspection>> {
        self.searches_history.set(true);
        let names = match name {
            Some(name) => [name.clone()].into(),
            None => {
                self.here.roots.check()?;
                let tracked = self.tracked_names().inspect_err(|error| self.env.warn(error));
                &self.names()? | &tracked.unwrap_or_default()
            }
        };
        let mut inspections = Vec::new();
        for each in self.env.progress.over(names) {
            let found = match name {
                Some(_) => self.journal(&each, Trust::Nothing),
                None => self.own_journal(&each, Trust::Nothing),
            };
            let mut inspection = Inspection::new(Some(each.clone()));
            if let Err(error) = found.and_then(|found| look(found, &mut inspection)) {
                let file = if error.code() == Code::NewerFormat { LEDGER } else { "the folder" };
                inspection = inspection.refused(file, error);
            }
            self.store.check()?;
            let Inspection { head, faults, beyond_repair, .. } = &inspection;
            if head.is_some() || !faults.is_empty() || !beyond_repair.is_empty() {
                inspections.push(inspection);
            } else if name.is_some() {
                return Err(self.no_such_plan(&each)?);
            }
        }
        self.find_unredacted(&mut inspections)?;
        Ok(inspections)
    }

    /// The plans that git tracks here, whether or not their folders are there.
    fn tracked_names(&self) -> Result<BTreeSet<PlanName>> {
        if self.env.repo.common().is_none() {
            return Ok(BTreeSet::new());
        }
        let index = Index::read(Git::at(&self.here.root), &self.here.roots.paths())?;
        let files = index.tracked().filter_map(|path| self.here.roots.plan_of(path));
        let journals = files.filter(|(_, file)| file.starts_with(LEDGER));
        Ok(journals.filter_map(|(name, _)| name.parse().ok()).collect())
    }

    /// A branch or a fork from elsewhere can bring back an event that was redacted here.
    fn find_unredacted(&'a self, inspections: &mut [Inspection]) -> Result<()> {
        let mapped: HashSet<_> =
            inspections.iter().flat_map(|plan| plan.mapped.iter().copied()).collect();
        if mapped.is_empty() {
            return Ok(());
        }
        for Inspection { plan, beyond_repair, refusal, .. } in inspections {
            let Some(Ok(log)) = plan.as_ref().map(|name| self.named(name)) else { continue };
            let is_unredacted =
                |it: &Event| mapped.contains(&it.id()) && !it.entry.is_replacement();
            if let Some(index) = log.events()?.iter().position(is_unredacted) {
                let (number, name) = (index + 1, log.name());
                let problem =
                    format!("event {number} of {name} still holds text that was redacted");
                let hint = "Run `planlog redact -` again, with the same text.";
                refusal.get_or_insert(Error::new(Code::Damaged, &problem, hint));
                beyond_repair.push(Fault { file: LEDGER.into(), problem });
            }
        }
        Ok(())
    }
}

/// Adds what both `verify` and `rebuild` say of a plan that could be read.
fn describe(reader: &PlanReader, plan: &Plan, found: &mut Inspection) -> Result<()> {
    let missing = &reader.log.journal.repairs().missing_blobs;
    for hash in missing {
        let problem = "it is a recorded version that no copy has".into();
        found.beyond_repair.push(Fault { file: format!("blob {}", hash.short()), problem });
    }
    if !missing.is_empty() {
        let (lost, name) = (count(missing.len(), "recorded version"), reader.name());
        let hint = format!(
            "Another clone may have a copy. The plan goes on without it, and `{}` records that.",
            name.command("rebuild --accept-gaps")
        );
        let message = format!("{lost} of {name} cannot be restored");
        found.refusal.get_or_insert(Error::new(Code::Damaged, message, hint));
    }
    let events = reader.log.events()?;
    found.seals = SealCheck::all(events);
    describe_redactions(events, found);

    for name in plan.document_names() {
        let bytes = reader.folder.files.read_document(name.as_str()).unwrap_or_else(|error| {
            let warning = format!("Warning: {name} was not compared: {error}.");
            reader.log.session().env.notice(warning);
            None
        });
        let Some(bytes) = bytes else { continue };
        let recorded = plan.document(name.as_str()).map(|version| version.text);
        let has_markers = is_conflicted(&bytes);
        match read_draft(name, bytes, None) {
            Err(refusal) if has_markers => {
                let problem = refusal.message.replacen(name.as_str(), "it", 1);
                found.beyond_repair.push(Fault { file: name.to_string(), problem });
            }
            Ok((draft, _)) if draft.blank && recorded.is_none() => {}
            Ok((draft, _)) if Some(draft.version.text) == recorded => {}
            _ => found.unrecorded.push(name.clone()),
        }
    }
    Ok(())
}

fn describe_redactions(events: &[Event], found: &mut Inspection) {
    for (number, event) in (1..).zip(events) {
        if let Some(made) = Redaction::of(&event.entry) {
            found.redactions.push(number);
            found.mapped.extend(made.events.into_keys());
        }
    }
    let Some(last) = found.redactions.last().map(|number| events[number - 1].id()) else { return };
    let mut later = HashSet::from([last]);
    for event in events {
        if event.entry.follows().iter().any(|parent| later.contains(parent)) {
            later.insert(event.id());
        }
    }
    let earlier = ancestry(events.iter().map(|event| &event.entry), &[last]);
    found.beside_redaction = events.len() - (&earlier | &later).len();
}
