//! The audit across plans, and the policy that `--strict` holds it to.

use std::collections::BTreeMap;

use planlog_format::{Actor, EventId, Timestamp, proven_ancestry};
use planlog_render::Story;
use planlog_render::pull_request::past_tense;
use planlog_workflow::{
    Accounted, Audit, Byline, ChangeAction, Concern, Delivered, Event, Observation, Prediction,
    StageKey,
};
use serde::Serialize;

use crate::env::settings::Settings;
use crate::env::ssh::Signers;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::change::Base;
use crate::queries::histories::{History, Period};
use crate::queries::plans::Moment;
use crate::queries::seals::{SealCheck, VerifyOptions};

/// What an audit looks at. The default is every plan, over all time.
#[derive(Clone, Debug, Default)]
pub struct AuditScope {
    /// The plan and the moment. If it names neither, every plan is audited, deleted ones included.
    pub target: Target,
    /// Events outside this period are left out.
    pub period: Period,
    /// The revision and the signers that are trusted.
    pub options: VerifyOptions,
}

/// What an audit found.
#[derive(Debug, Default, Serialize)]
pub struct AuditReport {
    /// How many plans were audited.
    pub plans: usize,
    /// What deserves a reviewer's attention, plan by plan and in the order of the events. The
    /// files that no plan accounts for come last.
    pub items: Vec<AuditItem>,
    /// For each stage, how well its authors' confidence foretold a return to it.
    pub calibration: BTreeMap<StageKey, Calibration>,
    /// The policy: the concerns that `planlog.toml` forbids.
    pub forbid: Vec<Concern>,
}

/// One thing that deserves a reviewer's attention, and the event that it is about.
#[derive(Clone, Debug, Serialize)]
pub struct AuditItem {
    /// The plan that has the event. A file that no plan accounts for has neither.
    pub plan: Option<PlanName>,
    /// The path of a file that no plan accounts for, from the top of the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The kind of concern.
    pub kind: Concern,
    /// The particulars, in words for a person.
    pub detail: String,
    /// The event's number, counted from 1. An event that is lost or stray has none.
    pub n: Option<usize>,
    /// The event's id.
    pub id: Option<EventId>,
    /// When it happened. It is absent if the event's format is unknown, or if an imported file does
    /// not say.
    pub at: Option<Timestamp>,
    /// Who made the event. It is absent if the event's format is unknown, or if the item is imported.
    pub actor: Option<Actor>,
    /// Whether it happened outside the ledger, before the event imported it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The author that the imported file names, if it names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Whether the policy forbids this, and it is newer than the trusted revision.
    pub forbidden: bool,
}

/// How often a stage had to be done again, by how confident its author had been.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Calibration {
    /// How often the stage was completed with a confidence of 0.8 or more.
    pub confident: usize,
    /// After how many of the confident completions the plan came back to the stage.
    pub confident_regressed: usize,
    /// How often the stage was completed with a confidence below 0.8.
    pub unsure: usize,
    /// After how many of the unsure completions the plan came back to the stage.
    pub unsure_regressed: usize,
}

impl Ledger {
    /// Lists what deserves a reviewer's attention in the plans of `scope`. An item that the policy
    /// forbids is marked, and does not fail the call. With a trusted revision, the plans are also
    /// compared with the code that has changed since.
    pub fn audit(&self, scope: &AuditScope) -> Result<AuditReport> {
        let commit = self.trusted_commit(&scope.options)?;
        let auditor = Auditor {
            settings: self.env.settings(commit.as_deref())?,
            signers: self.signers(&scope.options)?,
            base: commit.map(|commit| self.base_at(commit)).transpose()?,
            period: scope.period,
        };
        let audits =
            self.histories(&scope.target, |history, is_own| auditor.audit(history, is_own))?;

        let forbid = auditor.settings.audit.forbid.clone();
        let mut report = AuditReport { plans: audits.len(), forbid, ..AuditReport::default() };
        let mut shares = Vec::new();
        for audit in audits {
            let PlanAudit { items, predictions, accounted } = audit?;
            shares.extend(accounted);
            report.items.extend(items);
            for prediction in &predictions {
                report.calibration.entry(prediction.stage.clone()).or_default().add(prediction);
            }
        }
        if let Some(base) = &auditor.base {
            // A plan that was not audited may account for a file all the same.
            if scope.target.plan.is_some() || scope.target.at.is_some() {
                shares = self.accounted_since(base)?;
            }
            let forbidden = report.forbid.contains(&Concern::UnplannedFile);
            for (file, action) in self.unplanned_files(base, shares)? {
                report.items.push(AuditItem::of_unplanned_file(file, action, forbidden));
            }
        }
        Ok(report)
    }
}

/// What every plan in one audit is held to.
struct Auditor {
    settings: Settings,
    signers: Signers,
    /// The trusted revision, if one was named.
    base: Option<Base>,
    period: Period,
}

/// One plan's share of the report.
struct PlanAudit {
    items: Vec<AuditItem>,
    predictions: Vec<Prediction>,
    /// The changed files that the plan accounts for. Absent if there is no trusted revision.
    accounted: Option<Accounted>,
}

impl Auditor {
    /// `is_own` is false of the events that were already audited as another plan's.
    fn audit(&self, history: &History, is_own: &dyn Fn(EventId) -> bool) -> Result<PlanAudit> {
        let Moment { name, plan, events } = &history.moment;
        let Audit { mut observations, mut predictions } = Audit::of(plan, events);
        observations.extend(ledger_observations(history, &self.signers)?);

        let mut items = Vec::new();
        for Observation { event: index, concern, detail, byline } in observations {
            let event = &events[index];
            if concern.is_standing() || is_own(event.id()) {
                let item = AuditItem::new(name, event, Some(index + 1), concern, detail);
                items.push(match byline {
                    Some(Byline { date, author }) => {
                        AuditItem { at: date, actor: None, imported: true, author, ..item }
                    }
                    None => item,
                });
            }
        }
        for event in &history.left_out {
            let headline = Story::of(event, plan, &[]).headline;
            items.push(AuditItem::new(name, event, None, Concern::SetAside, headline));
        }
        self.mark_forbidden(history, &mut items);
        items.extend(self.against_code(history, is_own));
        items.sort_by_key(|item| (item.n.is_none(), item.n));
        items.retain(|item| {
            // An imported item with no date of its own falls in the period of its import.
            let at = item.at.or_else(|| Some(events[item.n? - 1].entry.envelope()?.at));
            self.settings.reports(item.kind) && at.is_none_or(|at| self.period.holds(at))
        });

        predictions.retain(|prediction| {
            let event = &events[prediction.event];
            is_own(event.id())
                && event.entry.envelope().is_some_and(|envelope| self.period.holds(envelope.at))
        });
        let accounted = self.base.as_ref().map(|base| base.accounted_by(history));
        Ok(PlanAudit { items, predictions, accounted })
    }

    /// The items that only a plan which has changed since the trusted revision has.
    fn against_code(&self, history: &History, is_own: &dyn Fn(EventId) -> bool) -> Vec<AuditItem> {
        let Some(base) = self.base.as_ref().filter(|base| base.is_behind(history)) else {
            return Vec::new();
        };
        let Moment { name, plan, events } = &history.moment;
        let observations =
            Delivered::of(plan, events).observations(|event| base.lacks(event) && is_own(event));
        let item = |Observation { event: index, concern, detail, .. }| AuditItem {
            forbidden: self.settings.audit.forbid.contains(&concern),
            ..AuditItem::new(name, &events[index], Some(index + 1), concern, detail)
        };
        observations.into_iter().map(item).collect()
    }

    /// Marks the items that the policy forbids, unless the trusted revision already had them.
    fn mark_forbidden(&self, history: &History, items: &mut [AuditItem]) {
        let Moment { plan, events, .. } = &history.moment;
        let plan_has_changed =
            history.damage.is_some() || events.iter().any(|event| !self.trusts(event.id()));
        for item in items {
            let is_new = if history.is_gone && self.base.is_some() {
                // All that a change can have done to a plan that is not here is to delete it.
                item.kind == Concern::Deleted && self.trusts(plan.position.origin)
            } else if item.kind.is_standing() {
                plan_has_changed
            } else {
                !item.id.is_some_and(|id| self.trusts(id))
            };
            item.forbidden = is_new && self.settings.audit.forbid.contains(&item.kind);
        }
    }

    fn trusts(&self, event: EventId) -> bool {
        self.base.as_ref().is_some_and(|base| !base.lacks(event))
    }
}

impl AuditItem {
    fn new(
        plan: &PlanName,
        event: &Event,
        n: Option<usize>,
        kind: Concern,
        detail: String,
    ) -> Self {
        let envelope = event.entry.envelope();
        Self {
            plan: Some(plan.clone()),
            file: None,
            kind,
            detail,
            n,
            id: Some(event.id()),
            at: envelope.map(|envelope| envelope.at),
            actor: envelope.map(|envelope| envelope.actor.clone()),
            imported: false,
            author: None,
            forbidden: false,
        }
    }

    fn of_unplanned_file(file: String, action: ChangeAction, forbidden: bool) -> Self {
        Self {
            plan: None,
            kind: Concern::UnplannedFile,
            detail: format!("{file} was {}", past_tense(action)),
            file: Some(file),
            n: None,
            id: None,
            at: None,
            actor: None,
            imported: false,
            author: None,
            forbidden,
        }
    }
}

impl Calibration {
    fn add(&mut self, prediction: &Prediction) {
        let regressed = usize::from(prediction.regressed);
        if prediction.confident {
            self.confident += 1;
            self.confident_regressed += regressed;
        } else {
            self.unsure += 1;
            self.unsure_regressed += regressed;
        }
    }
}

impl Settings {
    /// Whether a concern is reported. Two of them are, only where the settings ask for them.
    pub(super) fn reports(&self, concern: Concern) -> bool {
        match concern {
            Concern::MissingAssessment => self.assessments,
            Concern::Unsealed => self.audit.forbid.contains(&concern),
            _ => true,
        }
    }
}

/// What the events alone cannot tell: whether the seals hold, whether the journal is damaged, and
/// whether the plan is still here.
pub(super) fn ledger_observations(
    history: &History,
    signers: &Signers,
) -> Result<Vec<Observation>> {
    let events = &history.moment.events;
    let mut observations = Vec::new();
    let mut trusted_seals = Vec::new();
    for mut seal in SealCheck::all(events) {
        seal.check(signers)?;
        let index = seal.n - 1;
        if seal.signer.is_some() {
            trusted_seals.push(events[index].id());
        }
        if let Some(detail) = seal.problem {
            observations.push(Observation {
                event: index,
                concern: Concern::BadSeal,
                detail,
                byline: None,
            });
        }
    }

    // What is about the plan as a whole is put at its last event.
    let last = events.len() - 1;
    let sealed = proven_ancestry(events.iter().map(|event| &event.entry), &trusted_seals);
    let unsealed = events.len() - sealed.len();
    if unsealed > 0 {
        let detail = format!("no allowed signer has sealed {unsealed} of its events");
        observations.push(Observation {
            event: last,
            concern: Concern::Unsealed,
            detail,
            byline: None,
        });
    }
    if let Some(detail) = history.damage.clone() {
        observations.push(Observation {
            event: last,
            concern: Concern::Damaged,
            detail,
            byline: None,
        });
    }
    if history.is_gone {
        let detail = "its folder was deleted, or is on another branch".into();
        observations.push(Observation {
            event: last,
            concern: Concern::Deleted,
            detail,
            byline: None,
        });
    }
    Ok(observations)
}
