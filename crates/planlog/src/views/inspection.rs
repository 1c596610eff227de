//! What `verify` found, or `rebuild` did.

use planlog_ledger::workflow::{Code, count, list};
use planlog_ledger::{Error, Fault, Inspection, SealCheck};
use serde_json::{Value, json};

use super::with_failure;
use crate::hints::explain;
use crate::screen::*;

const REBUILD: &str = "Run `planlog rebuild`. It keeps a copy of anything that it replaces.";
const BEYOND_REBUILD: &str =
    "`planlog rebuild` cannot mend this. Look at what changed with `git diff` and `git log -p`.";
const BAD_SEAL: &str = "If the seal is by someone whom you trust, add their key to the allowed \
    signers. Otherwise look at what changed with `git log -p`.";

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Verify,
    Rebuild,
}

pub struct Inspected {
    job: Job,
    inspections: Vec<Inspection>,
    pub failure: Option<Error>,
}

impl Inspected {
    pub fn new(job: Job, inspections: Vec<Inspection>) -> Self {
        let refusal = inspections.iter().find_map(|found| found.refusal.clone());
        let mendable: Vec<_> = inspections.iter().flat_map(|found| &found.faults).collect();
        let others: Vec<_> = inspections.iter().flat_map(|found| &found.beyond_repair).collect();
        let mut seals = inspections.iter().flat_map(|found| &found.seals);
        let has_bad_seal = seals.any(|seal| seal.problem.is_some());
        let failure = match (job, others.iter().chain(&mendable).next()) {
            (Job::Rebuild, _) => refusal,
            (Job::Verify, None) => None,
            (Job::Verify, Some(Fault { file, problem })) => {
                let hint = match refusal {
                    Some(error) => explain(&error).hint,
                    None if mendable.is_empty() && has_bad_seal => BAD_SEAL.into(),
                    None if mendable.is_empty() => BEYOND_REBUILD.into(),
                    None => REBUILD.into(),
                };
                let problems = count(mendable.len() + others.len(), "problem");
                Some(Error::new(Code::Drift, format!("{problems}; first, {file}: {problem}"), hint))
            }
        };
        Self { job, inspections, failure }
    }

    pub fn json(&self) -> Value {
        let report = json!({ "ok": self.failure.is_none(), "plans": self.inspections });
        with_failure(report, self.failure.as_ref())
    }

    pub fn text(&self, screen: &mut Screen) {
        for found in &self.inspections {
            let Inspection { plan, events, head, faults, beyond_repair, unrecorded, .. } = found;
            let (style, verdict) = match self.job {
                _ if !beyond_repair.is_empty() => (BAD, "damaged"),
                _ if faults.is_empty() => (GOOD, "ok"),
                Job::Verify => (BAD, "differs from the log"),
                Job::Rebuild => (GOOD, "repaired"),
            };
            screen
                .styled(BOLD, plan.as_ref().map_or("(all plans)", |name| name.as_str()))
                .text(": ")
                .styled(style, verdict);
            screen.line(
                head.map(|head| format!(" ({}, head {})", count(*events, "event"), head.short()))
                    .unwrap_or_default(),
            );
            for Fault { file, problem } in faults {
                let done = if self.job == Job::Rebuild { "mended " } else { "" };
                screen.line(format!("  {done}{file}: {problem}"));
            }
            for Fault { file, problem } in beyond_repair {
                screen.line(format!("  {file}: {problem}"));
            }
            for SealCheck { n, signer, .. } in
                found.seals.iter().filter(|seal| self.job == Job::Verify && seal.problem.is_none())
            {
                let signer = signer
                    .as_deref()
                    .unwrap_or("a key that was not checked, as no allowed signers are set");
                screen.line(format!("  sealed at event {n} by {signer}"));
            }
            for n in &found.redactions {
                screen.styled(WARN, format!("  event {n} is a redaction")).end();
            }
            if found.beside_redaction > 0 {
                let events = count(found.beside_redaction, "event");
                let line = format!("  {events} came from a clone that lacked the redaction");
                screen.styled(WARN, line + "; if in doubt, redact again").end();
            }
            if !found.redacted_since.is_empty() {
                let ids = list(found.redacted_since.iter().map(|id| id.short()));
                screen.styled(WARN, format!("  redacted since that commit: {ids}")).end();
            }
            if !unrecorded.is_empty() {
                screen
                    .styled(
                        DIM,
                        format!("  not yet recorded, and left alone: {}", list(unrecorded)),
                    )
                    .end();
            }
        }
        if self.inspections.is_empty() {
            screen.line("There are no plans here.");
        }
    }
}
