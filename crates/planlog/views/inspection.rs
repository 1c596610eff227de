//! What `verify` found, or `rebuild` did.

use planlog_ledger::{Error, Fault, Inspection};
use planlog_workflow::{Code, count, list};
use serde_json::{Value, json};

use crate::screen::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Verify,
    Rebuild,
}

pub struct Findings {
    job: Job,
    inspections: Vec<Inspection>,
    pub failure: Option<Error>,
}

impl Findings {
    pub fn new(job: Job, inspections: Vec<Inspection>) -> Self {
        let refusal = inspections.iter().find_map(|found| found.refusal.clone());
        let mendable: Vec<_> = inspections.iter().flat_map(|found| &found.faults).collect();
        let others: Vec<_> = inspections.iter().flat_map(|found| &found.beyond_repair).collect();
        let failure = match (job, others.iter().chain(&mendable).next()) {
            (Job::Rebuild, _) => refusal,
            (Job::Verify, None) => None,
            (Job::Verify, Some(Fault { file, problem })) => {
                let hint = match refusal {
                    Some(Error(refusal)) => refusal.hint,
                    None if mendable.is_empty() => {
                        "Mend those files, then run `planlog verify` again.".into()
                    }
                    None => "Run `planlog rebuild`. It keeps a copy of anything that it replaces."
                        .into(),
                };
                let problems = count(mendable.len() + others.len(), "problem");
                Some(Error::new(Code::Drift, format!("{problems}; first, {file}: {problem}"), hint))
            }
        };
        Self { job, inspections, failure }
    }

    pub fn json(&self) -> Value {
        let mut value = json!({ "ok": self.failure.is_none(), "plans": self.inspections });
        if let Some(Error(refusal)) = &self.failure {
            value["error"] = json!(refusal);
        }
        value
    }

    pub fn text(&self, screen: &mut Screen) {
        for Inspection { plan, events, head, faults, beyond_repair, unrecorded, .. } in
            &self.inspections
        {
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
                let done = if self.job == Job::Rebuild { "wrote " } else { "" };
                screen.line(format!("  {done}{file}: {problem}"));
            }
            for Fault { file, problem } in beyond_repair {
                screen.line(format!("  {file}: {problem}"));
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
