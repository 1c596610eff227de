//! The audit across plans, and the policy that `--strict` holds it to.

use std::collections::{BTreeMap, HashSet};

use planlog_format::{Actor, Entry, EventId, Timestamp, proven_ancestry};
use planlog_render::Story;
use planlog_workflow::{Audit, Concern, Event, Observation, StageKey};
use serde::Serialize;

use crate::env::settings::Settings;
use crate::error::Result;
use crate::log::chain_of;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::histories::{History, Period};
use crate::queries::plans::Moment;
use crate::queries::seals::{SealCheck, VerifyOptions};

#[derive(Clone, Debug, Default)]
pub struct AuditScope {
    pub target: Target,
    pub period: Period,
    pub options: VerifyOptions,
}

#[derive(Debug, Default, Serialize)]
pub struct AuditReport {
    pub plans: usize,
    pub items: Vec<AuditItem>,
    pub calibration: BTreeMap<StageKey, Calibration>,
    /// The policy.
    pub forbid: Vec<Concern>,
}

#[derive(Clone, Debug, Serialize)]
pub struct AuditItem {
    pub plan: PlanName,
    pub kind: Concern,
    pub detail: String,
    /// The event's number. One that is lost or stray has none.
    pub n: Option<usize>,
    pub id: EventId,
    pub at: Option<Timestamp>,
    pub actor: Option<Actor>,
    /// The policy forbids it, and it is newer than the trusted revision.
    pub forbidden: bool,
}

/// How often a stage had to be done again, by how confident its author had been.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Calibration {
    pub confident: usize,
    pub confident_regressed: usize,
    pub unsure: usize,
    pub unsure_regressed: usize,
}

impl Settings {
    /// Some things are a concern only where the settings ask for them.
    pub(crate) fn reports(&self, concern: Concern) -> bool {
        match concern {
            Concern::MissingAssessment => self.assessments,
            Concern::Unsealed => self.audit.forbid.contains(&concern),
            _ => true,
        }
    }
}

impl Ledger {
    pub fn audit(
        &self,
        AuditScope { target, period, options }: &AuditScope,
    ) -> Result<AuditReport> {
        let commit = self.base_commit(options)?;
        let (settings, signers) = (self.env.settings(commit.as_deref())?, self.signers(options)?);
        let mut trusted = HashSet::new();
        if let Some(commit) = &commit {
            for journal in self.journals_at(commit)? {
                trusted.extend(chain_of(&journal.segments).entries.iter().map(Entry::id));
            }
        }
        let forbid = settings.audit.forbid.clone();

        let parts = self.histories(target, |history, is_own| {
            let Moment { name, plan, events } = &history.moment;
            let mut audit = Audit::of(plan, events);
            audit.observations.extend(ledger_observations(history, signers.as_deref())?);
            // A plan that is as the trusted revision had it, or is not here, is not this change's doing.
            let is_touched = history.damage.is_some()
                || events.iter().any(|event| !trusted.contains(&event.id()));
            let item = |event: &Event, n, kind: Concern, detail| {
                let is_new =
                    if kind.is_standing() { is_touched } else { !trusted.contains(&event.id()) };
                let was_there = trusted.contains(&plan.position.origin);
                let is_judged = if commit.is_some() && history.is_gone {
                    kind == Concern::Deleted && was_there
                } else {
                    is_new
                };
                let (id, envelope) = (event.id(), event.entry.envelope());
                let (at, actor) = (envelope.map(|e| e.at), envelope.map(|e| e.actor.clone()));
                AuditItem {
                    plan: name.clone(),
                    kind,
                    detail,
                    n,
                    id,
                    at,
                    actor,
                    forbidden: is_judged && forbid.contains(&kind),
                }
            };
            let observed = audit
                .observations
                .into_iter()
                .filter(|o| o.concern.is_standing() || is_own(events[o.event].id()));
            let mut items: Vec<_> = observed
                .map(|o| item(&events[o.event], Some(o.event + 1), o.concern, o.detail))
                .collect();
            items.sort_by_key(|item| item.n);
            items.extend(history.left_out.iter().map(|event| {
                item(event, None, Concern::SetAside, Story::of(event, plan, &[]).headline)
            }));
            items.retain(|item| {
                settings.reports(item.kind) && item.at.is_none_or(|at| period.holds(at))
            });
            let counts = |event: &Event| {
                is_own(event.id()) && event.entry.envelope().is_some_and(|e| period.holds(e.at))
            };
            audit.predictions.retain(|prediction| counts(&events[prediction.event]));
            Ok::<_, crate::Error>((items, audit.predictions))
        })?;

        let mut report = AuditReport { plans: parts.len(), forbid, ..AuditReport::default() };
        for part in parts {
            let (items, predictions) = part?;
            report.items.extend(items);
            for prediction in predictions {
                let tally = report.calibration.entry(prediction.stage).or_default();
                let (made, regressed) = match prediction.confident {
                    true => (&mut tally.confident, &mut tally.confident_regressed),
                    false => (&mut tally.unsure, &mut tally.unsure_regressed),
                };
                (*made, *regressed) = (*made + 1, *regressed + usize::from(prediction.regressed));
            }
        }
        Ok(report)
    }
}

/// What the events alone cannot tell: whether seals hold, and whether the plan is still here.
pub(crate) fn ledger_observations(
    History { moment, is_gone, damage, .. }: &History,
    signers: Option<&[u8]>,
) -> Result<Vec<Observation>> {
    let (events, last) = (&moment.events, moment.events.len() - 1);
    let (mut found, mut vouched) = (Vec::new(), Vec::new());
    for mut seal in SealCheck::all(events) {
        seal.check(signers)?;
        vouched.extend(seal.signer.map(|_| events[seal.n - 1].id()));
        found.extend(seal.problem.map(|detail| Observation {
            event: seal.n - 1,
            concern: Concern::BadSeal,
            detail,
        }));
    }
    let open =
        events.len() - proven_ancestry(events.iter().map(|event| &event.entry), &vouched).len();
    if open > 0 {
        let detail = format!("no allowed signer has sealed {open} of its events");
        found.push(Observation { event: last, concern: Concern::Unsealed, detail });
    }
    found.extend(damage.clone().map(|detail| Observation {
        event: last,
        concern: Concern::Damaged,
        detail,
    }));
    if *is_gone {
        let detail = "its folder was deleted, or is on another branch".into();
        found.push(Observation { event: last, concern: Concern::Deleted, detail });
    }
    Ok(found)
}
