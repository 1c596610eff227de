//! What `verify` found, or `rebuild` did.

use planlog_ledger::format::EventId;
use planlog_ledger::workflow::{Code, count, list};
use planlog_ledger::{Error, Fault, Inspection, SealCheck};
use serde_json::{Value, json};

use super::with_failure;
use crate::hints::explain;
use crate::screen::{BAD, BOLD, DIM, GOOD, Screen, WARN};

const REBUILD: &str = "Run `planlog rebuild`. It keeps a copy of anything that it replaces.";
const BEYOND_REBUILD: &str =
    "`planlog rebuild` cannot mend this. Look at what changed with `git diff` and `git log -p`.";
const BAD_SEAL: &str = "If the seal is by someone whom you trust, have the allowed signers list \
    their key, for planlog and for that time. Otherwise look at what changed with `git log -p`.";

/// The command that made the inspections.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Verify,
    Rebuild,
}

pub struct Inspected {
    job: Job,
    inspections: Vec<Inspection>,
    /// The error with which the command ends, once the inspections have been shown.
    pub failure: Option<Error>,
}

impl Inspected {
    pub fn new(job: Job, inspections: Vec<Inspection>) -> Self {
        let refusal = inspections.iter().find_map(|found| found.refusal.clone());
        let failure = match job {
            Job::Rebuild => refusal,
            Job::Verify => verify_failure(&inspections, refusal.as_ref()),
        };
        Self { job, inspections, failure }
    }

    pub fn json(&self) -> Value {
        let report = json!({ "ok": self.failure.is_none(), "plans": self.inspections });
        with_failure(report, self.failure.as_ref())
    }

    pub fn text(&self, screen: &mut Screen) {
        for found in &self.inspections {
            headline(screen, found, self.job);
            faults(screen, found, self.job);
            if self.job == Job::Verify {
                good_seals(screen, found);
            }
            redactions(screen, found);
            if !found.unrecorded.is_empty() {
                let files = list(&found.unrecorded);
                screen.styled(DIM, format!("  not yet recorded, and left alone: {files}")).end();
            }
        }
        if self.inspections.is_empty() {
            screen.line("There are no plans here.");
        }
    }
}

/// The error for the faults that `verify` found, if any. A `refusal` supplies the hint.
fn verify_failure(inspections: &[Inspection], refusal: Option<&Error>) -> Option<Error> {
    let mendable: Vec<_> = inspections.iter().flat_map(|found| &found.faults).collect();
    let beyond_repair: Vec<_> = inspections.iter().flat_map(|found| &found.beyond_repair).collect();
    let Fault { file, problem } = beyond_repair.first().or(mendable.first())?;
    let mut seals = inspections.iter().flat_map(|found| &found.seals);
    let hint = if let Some(error) = refusal {
        explain(error).hint
    } else if !mendable.is_empty() {
        REBUILD.into()
    } else if seals.any(|seal| seal.problem.is_some()) {
        BAD_SEAL.into()
    } else {
        BEYOND_REBUILD.into()
    };
    let problems = count(mendable.len() + beyond_repair.len(), "problem");
    Some(Error::new(Code::Drift, format!("{problems}; first, {file}: {problem}"), hint))
}

fn headline(screen: &mut Screen, found: &Inspection, job: Job) {
    let name = found.plan.as_ref().map_or("(all plans)", |name| name.as_str());
    screen.styled(BOLD, name).text(": ");
    if !found.beyond_repair.is_empty() {
        screen.styled(BAD, "damaged");
    } else if found.faults.is_empty() {
        screen.styled(GOOD, "ok");
    } else if job == Job::Verify {
        screen.styled(BAD, "differs from the log");
    } else {
        screen.styled(GOOD, "repaired");
    }
    if let Some(head) = found.head {
        screen.text(format!(" ({}, head {})", count(found.events, "event"), head.short()));
    }
    screen.end();
}

fn faults(screen: &mut Screen, found: &Inspection, job: Job) {
    let done = if job == Job::Rebuild { "mended " } else { "" };
    for Fault { file, problem } in &found.faults {
        screen.line(format!("  {done}{file}: {problem}"));
    }
    for Fault { file, problem } in &found.beyond_repair {
        screen.line(format!("  {file}: {problem}"));
    }
}

fn good_seals(screen: &mut Screen, found: &Inspection) {
    for SealCheck { n, signer, .. } in found.seals.iter().filter(|seal| seal.problem.is_none()) {
        let signer = signer
            .as_deref()
            .unwrap_or("a key that was not checked, as no allowed signers are set");
        screen.line(format!("  sealed at event {n} by {signer}"));
    }
}

fn redactions(screen: &mut Screen, found: &Inspection) {
    for n in &found.redactions {
        screen.styled(WARN, format!("  event {n} is a redaction")).end();
    }
    if found.beside_redaction > 0 {
        let events = count(found.beside_redaction, "event");
        let line = format!("  {events} came from a clone that lacked the redaction");
        screen.styled(WARN, line + "; if in doubt, redact again").end();
    }
    if !found.redacted_since.is_empty() {
        let ids = list(found.redacted_since.iter().map(EventId::short));
        screen.styled(WARN, format!("  redacted since that commit: {ids}")).end();
    }
}
