//! What `verify` and `rebuild` report, and the walk over the plans that they share.

use std::collections::{BTreeSet, HashSet};

use planlog_format::{EventId, Redaction, ancestry};
use planlog_workflow::{Code, DocName, Event, Plan, count};
use serde::Serialize;

use crate::env::git::{Git, Index};
use crate::error::{Error, ErrorKind, Result};
use crate::log::{Fault, Found, Journal, LEDGER, Session, Trouble, Trust};
use crate::name::PlanName;
use crate::open::PlanReader;
use crate::queries::seals::SealCheck;
use crate::registry;
use crate::text::input::is_conflicted;
use crate::write::read_draft;

/// What `verify` or `rebuild` found in one plan, or in what the plans share.
#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    /// The plan. It is absent if this is about the store, git or `overrides.json`.
    pub plan: Option<PlanName>,
    /// How many events count in the plan.
    pub events: usize,
    /// The id of the last event, or after a merge a hash of all heads. It is absent if no plan
    /// could be read.
    pub head: Option<EventId>,
    /// For `verify`, what is wrong and can be put right. For `rebuild`, what was put right.
    pub faults: Vec<Fault>,
    /// What `rebuild` cannot put right.
    pub beyond_repair: Vec<Fault>,
    /// The events that `rebuild` has put back in the journal.
    pub put_back: Vec<EventId>,
    /// Documents with edits that are not recorded yet. That is the author's work, not a fault.
    pub unrecorded: Vec<DocName>,
    /// The numbers of the redaction events, counted from 1.
    pub redactions: Vec<usize>,
    /// The events that were redacted after the revision in
    /// [`VerifyOptions::since`](crate::VerifyOptions::since).
    pub redacted_since: Vec<EventId>,
    /// The plan's seals, oldest first. Only `verify` checks them.
    pub seals: Vec<SealCheck>,
    /// How many events were written elsewhere before the last redaction had arrived there.
    pub beside_redaction: usize,
    /// The events that the plan's redactions have replaced.
    #[serde(skip)]
    redacted_events: Vec<EventId>,
    /// One of the faults beyond repair as an error, for a caller that needs a code and a hint. Not
    /// every such fault gives one.
    #[serde(skip)]
    pub refusal: Option<Error>,
}

impl<'a> Session<'a> {
    /// Has `examine` fill in an inspection of each plan in this checkout, or `only` of the named
    /// one. An error in one plan becomes part of its inspection.
    pub(super) fn inspect(
        &'a self,
        only: Option<&PlanName>,
        examine: impl Fn(Found<'a>, &mut Inspection) -> Result<()>,
    ) -> Result<Vec<Inspection>> {
        self.searches_history.set(true);
        let names = match only {
            Some(name) => BTreeSet::from([name.clone()]),
            None => self.present_and_tracked_names()?,
        };
        if only.is_none() {
            self.warn_of_folders_outside_roots();
        }
        let mut inspections = Vec::new();
        for name in self.env.progress.over(names) {
            let found = if only.is_some() {
                self.journal(&name, Trust::Nothing)
            } else {
                self.own_journal(&name, Trust::Nothing)
            };
            let mut inspection = Inspection::new(Some(name.clone()));
            if let Err(error) = found.and_then(|found| examine(found, &mut inspection)) {
                inspection.add_fatal_error(error);
            }
            self.store.check()?;
            if inspection.head.is_some() || inspection.has_faults() {
                inspections.push(inspection);
            } else if only.is_some() {
                return Err(self.no_such_plan(&name)?);
            }
        }
        self.find_unredacted(&mut inspections)?;
        Ok(inspections)
    }

    fn present_and_tracked_names(&'a self) -> Result<BTreeSet<PlanName>> {
        self.here.roots.check()?;
        let mut names = self.tracked_names().unwrap_or_else(|error| {
            self.env.warn(&error);
            BTreeSet::new()
        });
        names.extend(self.names()?);
        Ok(names)
    }

    /// The plans that git tracks here, whether or not their folders are there.
    pub(super) fn tracked_names(&self) -> Result<BTreeSet<PlanName>> {
        if self.env.repo.common().is_none() {
            return Ok(BTreeSet::new());
        }
        let index = Index::read(Git::at(&self.here.root), &self.here.roots.paths())?;
        let files = index.tracked().filter_map(|path| self.here.roots.plan_of(path));
        let journals = files.filter(|(_, file)| file.starts_with(LEDGER));
        Ok(journals.filter_map(|(name, _)| name.parse().ok()).collect())
    }

    /// Reports each plan that has the original of an event which any inspected plan has redacted. A
    /// branch or a fork from elsewhere can bring such an event back.
    fn find_unredacted(&'a self, inspections: &mut [Inspection]) -> Result<()> {
        let redacted: HashSet<_> =
            inspections.iter().flat_map(|plan| &plan.redacted_events).copied().collect();
        if redacted.is_empty() {
            return Ok(());
        }
        let is_unredacted =
            |event: &Event| redacted.contains(&event.id()) && !event.entry.is_replacement();
        for inspection in inspections {
            let Some(name) = &inspection.plan else { continue };
            let Ok(log) = self.named(name) else { continue };
            let Some(index) = log.events()?.iter().position(is_unredacted) else { continue };
            let problem =
                format!("event {} of {} still holds text that was redacted", index + 1, log.name());
            let hint = "Run `planlog redact -` again, with the same text.";
            inspection.refusal.get_or_insert(Error::new(Code::Damaged, &problem, hint));
            inspection.beyond_repair.push(Fault { file: LEDGER.into(), problem });
        }
        Ok(())
    }
}

impl Inspection {
    pub(super) fn new(plan: Option<PlanName>) -> Self {
        Self { plan, ..Self::default() }
    }

    pub(super) fn has_faults(&self) -> bool {
        !self.faults.is_empty() || !self.beyond_repair.is_empty()
    }

    pub(super) fn set_head(&mut self, plan: &Plan) {
        self.events = plan.position.events;
        self.head = Some(plan.position.head_token());
    }

    /// Notes the error that ended the inspection of a plan. It replaces any earlier refusal.
    fn add_fatal_error(&mut self, error: Error) {
        let is_of_event = error.code() == Code::NewerFormat
            || matches!(error.kind(), ErrorKind::MalformedEvent { .. });
        let file = if is_of_event { LEDGER } else { "the folder" };
        self.beyond_repair.push(Fault { file: file.into(), problem: error.to_string() });
        self.refusal = Some(error);
    }

    /// A failure of git is a fault, since a deleted or shortened segment could then pass unseen.
    pub(super) fn add_git_failure(&mut self, failure: &Error) {
        self.beyond_repair.push(Fault { file: "git".into(), problem: failure.to_string() });
        self.refusal.get_or_insert(failure.clone());
    }

    /// Notes the trouble that a journal has now.
    pub(super) fn add_trouble(
        &mut self,
        journal: &Journal,
        can_be_mended: impl Fn(&Trouble) -> bool,
    ) {
        for trouble in journal.trouble() {
            if can_be_mended(trouble) {
                self.faults.push(trouble.fault());
            } else {
                self.beyond_repair.push(trouble.fault());
                self.refusal.get_or_insert_with(|| trouble.error(journal));
            }
        }
    }

    /// Adds what both `verify` and `rebuild` say of a plan that could be read.
    pub(super) fn add_details(&mut self, reader: &PlanReader, plan: &Plan) -> Result<()> {
        self.add_missing_blobs(reader);
        let events = reader.log.events()?;
        self.seals = SealCheck::all(events);
        self.add_redactions(events);
        for name in plan.document_names() {
            self.compare_document(reader, plan, name);
        }
        Ok(())
    }

    fn add_missing_blobs(&mut self, reader: &PlanReader) {
        let missing = &reader.log.journal.repairs().missing_blobs;
        if missing.is_empty() {
            return;
        }
        for hash in missing {
            let problem = "it is a recorded version that no copy has".into();
            self.beyond_repair.push(Fault { file: format!("blob {}", hash.short()), problem });
        }
        let name = reader.name();
        let message =
            format!("{} of {name} cannot be restored", count(missing.len(), "recorded version"));
        let hint = format!(
            "Another clone may have a copy. The plan goes on without it, and `{}` records that.",
            name.command("rebuild --accept-gaps")
        );
        self.refusal.get_or_insert(Error::new(Code::Damaged, message, hint));
    }

    fn add_redactions(&mut self, events: &[Event]) {
        let mut last_redaction = None;
        for (number, event) in (1..).zip(events) {
            if let Some(redaction) = Redaction::of(&event.entry) {
                self.redactions.push(number);
                self.redacted_events.extend(redaction.events.into_keys());
                last_redaction = Some(event.id());
            }
        }
        if let Some(id) = last_redaction {
            self.beside_redaction = count_concurrent(events, id);
        }
    }

    /// Notes a document that has unrecorded edits, or the markers of a merge conflict.
    fn compare_document(&mut self, reader: &PlanReader, plan: &Plan, name: &DocName) {
        let bytes = match reader.folder.files.read_document(name.as_str()) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return,
            Err(error) => {
                let warning = format!("Warning: {name} was not compared: {error}.");
                reader.log.session().env.notice(warning);
                return;
            }
        };
        let has_markers = is_conflicted(&bytes);
        let driver = registry::driver(&plan.position.flow);
        let is_spec = *name == plan.position.spec_file;
        if is_spec && driver.can_resolve(&plan.position, &bytes) {
            let problem = "it has a merge conflict that is only about boxes".into();
            return self.faults.push(Fault { file: name.to_string(), problem });
        }
        let own_reading = if is_spec { driver.read_spec(&plan.position, &bytes) } else { None };
        match own_reading.unwrap_or_else(|| read_draft(name, bytes, None)) {
            Ok((draft, _)) => {
                let is_as_recorded = match plan.document(name.as_str()) {
                    Some(recorded) => draft.version.text == recorded.text,
                    None => draft.blank,
                };
                if !is_as_recorded || (is_spec && !driver.has_all_of(plan, &draft)) {
                    self.unrecorded.push(name.clone());
                }
            }
            Err(refusal) if has_markers => {
                let problem = refusal.message.replacen(name.as_str(), "it", 1);
                self.beyond_repair.push(Fault { file: name.to_string(), problem });
            }
            Err(_) => self.unrecorded.push(name.clone()),
        }
    }
}

/// How many of `events` are neither ancestors nor descendants of the event `id`.
fn count_concurrent(events: &[Event], id: EventId) -> usize {
    let mut descendants = HashSet::from([id]);
    for event in events {
        if event.entry.follows().iter().any(|parent| descendants.contains(parent)) {
            descendants.insert(event.id());
        }
    }
    let ancestors = ancestry(events.iter().map(|event| &event.entry), &[id]);
    events.len() - ancestors.union(&descendants).count()
}
