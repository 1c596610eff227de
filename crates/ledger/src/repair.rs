//! `verify`, `rebuild` and `restore`. They trust no cache, and append no event, except to
//! keep the lines that others have added to a `phases` plan's files.

use std::borrow::Cow;
use std::collections::HashSet;

use planlog_format::{Channel, EventId, Redaction, ancestry};
use planlog_render::Projection;
use planlog_store::{Access, Committed, Folder, JOURNAL};
use planlog_workflow::{Code, DocName, Plan, count};
use serde::Serialize;

use crate::input::is_conflicted;
use crate::name::quote;
use crate::open::{Files, Open, Trust};
use crate::session::Session;
use crate::{Error, Fault, Ledger, PlanName, Result, SealCheck, Standard, Target, Writer, facts};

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
}

/// Asks git nothing, so that every event that counted when the folder went still counts.
pub(crate) struct NothingSetAside;

impl Committed for NothingSetAside {
    fn set_aside(&self, _: &HashSet<EventId>) -> std::io::Result<HashSet<EventId>> {
        Ok(HashSet::new())
    }
}

impl Ledger {
    /// Checks every hash and compares every file, in the named plan or in all.
    pub fn verify(&self, name: Option<&PlanName>, standard: &Standard) -> Result<Vec<Inspection>> {
        let commit = self.base_commit(standard)?;
        let mut found = self.session(Access::Verify, |session| {
            let mut found = session.inspect(name, |open, plan| {
                let fixes = open.survey(plan, &[], Trust::Nothing)?;
                Ok(fixes
                    .iter()
                    .filter(|fix| fix.is_possible())
                    .filter_map(|fix| fix.fault())
                    .collect())
            })?;
            let mut shared = Inspection::new(None);
            if session.store().salvaged.is_some() {
                let problem = "it was damaged, and has been replaced".into();
                shared.faults.push(Fault { file: "the store".into(), problem });
            }
            shared.faults.extend(session.overrides_fault(&self.repo.checkout)?);
            found.extend(Some(shared).filter(|shared| !shared.faults.is_empty()));
            Ok(found)
        })?;
        let signers = if found.iter().all(|plan| plan.seals.is_empty()) {
            None
        } else {
            self.signers(standard)?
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
        for (plan, growth) in commit.iter().flat_map(|commit| self.growth_since(commit)) {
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
                    found[index].beyond_repair.push(Fault { file: JOURNAL.into(), problem })
                }
            }
        }
        Ok(found)
    }

    /// Writes again whatever differs from the log. A named plan whose folder is gone comes back.
    pub fn rebuild(&self, name: Option<&PlanName>) -> Result<Vec<Inspection>> {
        self.session(Access::Verify, |session| {
            name.into_iter().try_for_each(|name| session.bring_back(name))?;
            let mut found = session.inspect(name, |open, plan| {
                open.folder.tidy();
                let writer = Writer::new(Channel::Import);
                let taken = plan.phases.as_ref().map(|_| open.take_in(plan.clone(), &writer, None));
                let plan = &taken.transpose()?.map_or(Cow::Borrowed(plan), Cow::Owned);
                let repaired = open.align(plan, &[], Trust::Nothing);
                open.cache.files.failure = repaired.as_ref().err().map(Error::to_string);
                open.save_cache()?;
                repaired
            })?;
            if let Some(fault) = session.write_overrides(&self.repo.checkout)? {
                found.push(Inspection { faults: vec![fault], ..Inspection::new(None) });
            }
            Ok(found)
        })
    }

    /// Puts back a file as the log has it, and says whether that changed it.
    pub fn restore(&self, target: &Target, file: &str) -> Result<(PlanName, bool)> {
        self.session(Access::Write, |session| {
            let mut open = session.select(target.plan.as_ref())?;
            let changed = open.restore(target, file).map_err(|error| error.about(&open.name))?;
            Ok((open.name, changed))
        })
    }
}

impl Session<'_> {
    fn inspect(
        &self,
        name: Option<&PlanName>,
        look: impl Fn(&mut Open, &Plan) -> Result<Vec<Fault>>,
    ) -> Result<Vec<Inspection>> {
        let mut found = Vec::new();
        let names = name.map_or_else(|| self.names(), |name| Ok([name.clone()].into()))?;
        for each in self.ledger.progress.over(names) {
            let inspection = Inspection::new(Some(each.clone()));
            found.push(match Open::find(self, &each, Trust::Nothing) {
                Ok(Some(open)) => open.inspect(inspection, &look)?,
                Ok(None) if name.is_some() => return Err(self.no_such_plan(&each)),
                Ok(None) => continue,
                Err(error) => inspection.refused(JOURNAL, error),
            });
            self.store().check()?;
        }
        // A branch or a fork from elsewhere can bring back an event that was redacted here.
        let mapped: HashSet<_> =
            found.iter().flat_map(|plan| plan.mapped.iter().copied()).collect();
        for Inspection { plan, beyond_repair, refusal, .. } in
            found.iter_mut().filter(|_| !mapped.is_empty())
        {
            let Some(mut open) =
                plan.as_ref().and_then(|name| self.named(name, Trust::Caches).ok())
            else {
                continue;
            };
            if let Some(index) = open
                .events()?
                .iter()
                .position(|e| mapped.contains(&e.id()) && !e.entry.is_replacement())
            {
                let problem = format!(
                    "event {} of {} still holds text that was redacted",
                    index + 1,
                    open.name
                );
                refusal.get_or_insert(Error::new(
                    Code::Damaged,
                    &problem,
                    "Run `planlog redact -` again, with the same text.",
                ));
                beyond_repair.push(Fault { file: JOURNAL.into(), problem });
            }
        }
        Ok(found)
    }

    fn bring_back(&self, name: &PlanName) -> Result<()> {
        let Some(record) = self.store().record(name.as_str())? else { return Ok(()) };
        if self.home(name, Some(&record))?.is_some() {
            return Ok(());
        }
        let home = &self.ledger.repo.checkout;
        if let Some(mut open) =
            Open::reconciled(self, name, home, Files::default(), &NothingSetAside)?
        {
            open.write_out()?;
            self.ledger
                .notice(format!("The folder of {name} was gone, and has been brought back."));
        }
        Ok(())
    }
}

impl Open<'_, '_> {
    fn inspect(
        mut self,
        mut found: Inspection,
        look: impl Fn(&mut Open, &Plan) -> Result<Vec<Fault>>,
    ) -> Result<Inspection> {
        let plan = self.load()?;
        (found.events, found.head) = (plan.position.events, Some(plan.position.head));
        if let Some(obstacle) = self.obstacle() {
            return Ok(found.refused(JOURNAL, obstacle));
        }
        match look(&mut self, &plan) {
            Ok(faults) => found.faults = faults,
            Err(error) => return Ok(found.refused("the folder", error)),
        }
        found.beyond_repair = self.lost_blobs(&plan);
        found.refusal = found.beyond_repair.first().map(|Fault { file, .. }| {
            let lost = count(found.beyond_repair.len(), "recorded version");
            let path = quote(&self.session.ledger.display(&self.folder.path().join(file)));
            let hint = format!(
                "If git has a copy (`git log -- {path}`), put it back with `git show REV:{path} > {path}`. The plan can go on without it."
            );
            Error::new(Code::Damaged, format!("{lost} of {} cannot be restored", self.name), hint)
        });
        let events = self.events()?;
        found.seals = SealCheck::all(events);
        found.mapped = events
            .iter()
            .filter_map(|event| Redaction::of(&event.entry))
            .flat_map(|made| made.events.into_keys())
            .collect();
        if let Some(last) = events.iter().rfind(|event| event.entry.is_of_type("redaction")) {
            let mut related = ancestry(events.iter().map(|event| &event.entry), &[last.id()]);
            let mut later = HashSet::from([last.id()]);
            for event in events {
                if event.entry.parents().iter().any(|parent| later.contains(parent)) {
                    later.insert(event.id());
                }
            }
            related.extend(later);
            found.beside_redaction = events.len() - related.len();
        }
        found.redactions = (1..)
            .zip(events)
            .filter(|(_, event)| event.entry.is_of_type("redaction"))
            .map(|(n, _)| n)
            .collect();
        for name in plan.document_names() {
            let bytes = self.folder.read_document(name.as_str()).unwrap_or_else(|error| {
                self.session.ledger.notice(format!("Warning: {name} was not compared: {error}."));
                None
            });
            let Some(bytes) = bytes else { continue };
            let recorded = plan.document(name.as_str()).map(|version| version.text);
            let has_markers = is_conflicted(&bytes);
            match facts::read(name, bytes, None) {
                Err(refusal) if has_markers => {
                    found.beyond_repair.push(Fault {
                        file: name.to_string(),
                        problem: refusal.message.replacen(name.as_str(), "it", 1),
                    });
                }
                Ok((draft, _)) if draft.blank && recorded.is_none() => {}
                Ok((draft, _)) if Some(draft.version.text) == recorded => {}
                _ => found.unrecorded.push(name.clone()),
            }
        }
        Ok(found)
    }

    pub fn lost_blobs(&self, plan: &Plan) -> Vec<Fault> {
        let lost =
            plan.blobs.iter().filter(|(hash, private)| !**private && self.blob(**hash).is_none());
        let problem = "it is missing or damaged, and the store has no copy; git may have one";
        lost.map(|(hash, _)| Fault { file: Folder::blob_name(*hash), problem: problem.into() })
            .collect()
    }

    fn restore(&mut self, target: &Target, file: &str) -> Result<bool> {
        self.check_writable()?;
        let now = self.load()?;
        let is_generated = Projection::of(&now, file).is_some_and(|p| !p.is_region());
        let mut bytes = self.file(&now, file);
        if let Some(at) = &target.at {
            if is_generated {
                let message =
                    format!("{file} is generated, so it always shows the plan as it is now");
                return Err(Error::new(
                    Code::Invalid,
                    message,
                    format!("`planlog cat {file} --at REF` shows an earlier one."),
                ));
            }
            self.rewind(at)?;
            let mut then = self.load()?;
            // Only the author's part of a shared file goes back.
            (then.findings, then.transcript) = (now.findings.clone(), now.transcript.clone());
            bytes = self.file(&then, file);
            if then.document(file).map(|v| v.text) != now.document(file).map(|v| v.text) {
                let save = self.name.command("save");
                self.session.ledger.notice(format!(
                    "That is an earlier version. Run `{save}` to record the return to it."
                ));
            }
        }
        let (bytes, actual) = (bytes?, self.folder.read(file)?);
        if actual.as_ref() == Some(&bytes) {
            return Ok(false);
        }
        let is_recorded = |old: &Vec<u8>| now.has_recorded(old);
        actual.iter().filter(|old| !is_recorded(old)).try_for_each(|old| self.keep(file, old))?;
        self.folder.write(file, &bytes)?;
        Ok(true)
    }
}
