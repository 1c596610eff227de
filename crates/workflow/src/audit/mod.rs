//! What a reviewer of a plan's history should look at.

pub(crate) mod causes;
pub(crate) mod violation;

pub use self::causes::Causes;

use std::collections::BTreeMap;

use crate::audit::violation::violation;
use crate::event::{Action, Completed, Event, Regressed};
use crate::model::{
    Answer, AssessmentPhase, GateKind, LegacyState, Severity, StageKey, StageStatus, TriagePath,
};
use crate::replay::{Fate, Timeline, When};
use crate::state::Plan;
use crate::words::{count, list, list_some, words};

/// A stage completed at this or above counts as confident.
const CONFIDENT: f64 = 0.8;

words! {
    /// A kind of thing that an audit reports, and that a policy can forbid.
    Concern {
        RuleViolation = "rule_violation",
        Damaged = "damaged",
        BadSeal = "bad_seal",
        Unsealed = "unsealed",
        OpenCritical = "open_critical",
        Override = "override",
        Skip = "skip",
        Regression = "regression",
        UndoneRegression = "undone_regression",
        Carry = "carry",
        AmendmentAfterReview = "amendment_after_review",
        OutsideChange = "outside_change",
        OutsideOwnership = "outside_ownership",
        TakeOver = "take_over",
        Clash = "clash",
        FailedCheck = "failed_check",
        LapsedApproval = "lapsed_approval",
        LowConfidence = "low_confidence",
        MissingConfidence = "missing_confidence",
        MissingAssessment = "missing_assessment",
        RelayedAnswer = "relayed_answer",
        Undo = "undo",
        Redaction = "redaction",
        Overruled = "overruled",
        NoEffect = "no_effect",
        AcceptedGap = "accepted_gap",
        SetAside = "set_aside",
        Deleted = "deleted",
    }
}

impl Concern {
    /// Whether it describes the plan as it stands, and not something that happened once.
    pub fn is_standing(self) -> bool {
        matches!(
            self,
            Self::OpenCritical
                | Self::MissingAssessment
                | Self::Unsealed
                | Self::Damaged
                | Self::Deleted
        )
    }
}

/// One thing to look at, and the index of the event that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub event: usize,
    pub concern: Concern,
    pub detail: String,
}

/// A completion, and whether the plan later had to come back to that stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub event: usize,
    pub stage: StageKey,
    pub confident: bool,
    pub regressed: bool,
}

#[derive(Debug, Default)]
pub struct Audit {
    pub observations: Vec<Observation>,
    pub predictions: Vec<Prediction>,
}

impl Audit {
    /// `plan` is what `events` replay to.
    pub fn of(plan: &Plan, events: &[Event]) -> Self {
        let mut audit = Self::default();
        let timeline = Timeline::of_replayed(plan, events);
        Plan::walk(events, |when, before, index| {
            if when == When::After {
                return;
            }
            let (event, fate) = (&events[index], timeline.fate(&events[index]));
            let suffix = if fate == Fate::Undone { " (undone since)" } else { "" };
            let mut found = concerns(before, event, events);
            found.extend(violation(before, event, events).map(|why| (Concern::RuleViolation, why)));
            found.extend(void_move(fate).map(|(concern, why)| (concern, why.into())));
            let subjects = event.action().map_or(&[][..], Action::subjects);
            if fate == Fate::Stands && subjects.iter().any(|id| !plan.findings.contains_key(id)) {
                found
                    .push((Concern::NoEffect, "a finding that it names is not in the plan".into()));
            }
            for (concern, detail) in found {
                audit.observations.push(Observation {
                    event: index,
                    concern,
                    detail: detail + suffix,
                });
            }
            if let Some(action) = event.action().filter(|_| fate == Fate::Stands) {
                audit.predict(index, action);
            }
        });
        audit.observe_standing(plan, events);
        audit
    }

    fn predict(&mut self, event: usize, action: &Action) {
        if let Action::Completed(done) = action
            && let Some(confidence) = done.confidence
        {
            let (stage, confident) = (done.stage.clone(), f64::from(confidence) >= CONFIDENT);
            self.predictions.push(Prediction { event, stage, confident, regressed: false });
        }
        let target = action.regression().map(|regressed| &regressed.to);
        if let Some(last) = self.predictions.iter_mut().rfind(|made| Some(&made.stage) == target) {
            last.regressed = true;
        }
    }

    fn observe_standing(&mut self, plan: &Plan, events: &[Event]) {
        let places: BTreeMap<_, _> = events.iter().map(Event::id).zip(0..).collect();
        for (id, (label, finding)) in plan.findings.keys().zip(plan.labelled_findings()) {
            if finding.is_open() && finding.severity == Severity::Critical {
                let detail = format!("{label} is still open: {}", finding.text);
                self.observations.push(Observation {
                    event: places[&id.event],
                    concern: Concern::OpenCritical,
                    detail,
                });
            }
        }
        for (id, detail) in &plan.work.clashes {
            self.observations.push(Observation {
                event: places[id],
                concern: Concern::Clash,
                detail: detail.clone(),
            });
        }
        let position = &plan.position;
        let last_edit = plan.spec.edits().next_back().map(|edit| places[&edit.event]);
        let is_listed = |event| {
            self.observations
                .iter()
                .any(|seen| (seen.event, seen.concern) == (event, Concern::AmendmentAfterReview))
        };
        if let Some(event) = last_edit
            .filter(|&event| position.outdated_reviews().next().is_some() && !is_listed(event))
        {
            let detail =
                format!("merged in, and not seen by {}", list(position.outdated_reviews()));
            self.observations.push(Observation {
                event,
                concern: Concern::AmendmentAfterReview,
                detail,
            });
        }
        let was_imported =
            matches!(events.get(1).and_then(Event::action), Some(Action::Imported(_)));
        let due = [
            (AssessmentPhase::Preflight, position.current != Some(0)),
            (AssessmentPhase::Postflight, position.current.is_none() || position.abandoned),
        ];
        for (phase, is_due) in due {
            let applies =
                !was_imported && position.path().is_some_and(|path| path != TriagePath::Light);
            if applies && is_due && !position.assessed.contains(&phase) {
                let detail = format!("no {phase} assessment was made");
                self.observations.push(Observation {
                    event: events.len() - 1,
                    concern: Concern::MissingAssessment,
                    detail,
                });
            }
        }
    }
}

/// Why a move that was not undone does not count.
fn void_move(fate: Fate) -> Option<(Concern, &'static str)> {
    match fate {
        Fate::Stands | Fate::Undone => None,
        Fate::Repeated => {
            Some((Concern::Overruled, "another branch made this move, so it counts once"))
        }
        Fate::Overruled => Some((Concern::Overruled, "this move does not count after a merge")),
        Fate::Stranded => {
            Some((Concern::NoEffect, "it follows a gap, and its stage or gate no longer holds"))
        }
    }
}

/// What is notable about one event, given the plan before it.
fn concerns(before: &Plan, event: &Event, events: &[Event]) -> Vec<(Concern, String)> {
    use Concern::*;
    let Some((envelope, action)) = event.known() else {
        return vec![(NoEffect, "this version of planlog cannot read it".into())];
    };

    let mut found =
        Vec::from_iter(action.regression().map(|regressed| (Regression, went_back(regressed))));
    match action {
        Action::Skipped { stage, reason, .. } => found.push((Skip, format!("{stage}: {reason}"))),
        Action::Triaged { triage, .. } if triage.is_override() => {
            found.push((
                Override,
                format!(
                    "{} instead of {}: {}",
                    triage.path,
                    triage.recommended,
                    because(&triage.reason)
                ),
            ));
        }
        Action::Completed(done) => {
            let Completed { stage, confidence, carried, outside, .. } = &**done;
            found.extend(
                (!outside.is_empty())
                    .then(|| (OutsideChange, format!("during {stage}: {}", list(outside)))),
            );
            found.extend(
                confidence
                    .filter(|c| c.is_low())
                    .map(|low| (LowConfidence, format!("{stage} at {low}"))),
            );
            found.extend(
                carried
                    .as_ref()
                    .map(|why| (Carry, format!("{stage} kept its earlier result: {why}"))),
            );
        }
        Action::Answered(answered) if answered.option == Answer::Override => {
            let what = if answered.gate == GateKind::Halt { "HALT" } else { "BLOCK" };
            found.push((Override, format!("{what}: {}", because(&answered.reason))));
        }
        Action::Answered(answered) => {
            let skipped = answered.advance.iter().flat_map(|advance| &advance.skipped);
            found.extend(
                skipped.map(|stage| (Skip, format!("{stage}: {}", because(&answered.reason)))),
            );
        }
        Action::Saved(saved) if saved.amendment.is_some() => {
            let stages =
                before.position.stages.iter().filter(|stage| stage.def.purpose.is_review());
            let reviewed =
                stages.filter(|stage| stage.status == StageStatus::Complete || stage.pass.reviewed);
            let reviews = list(reviewed.map(|stage| &stage.def.key));
            found.extend(
                (!reviews.is_empty())
                    .then(|| (AmendmentAfterReview, format!("the spec changed after {reviews}"))),
            );
        }
        Action::Undone { .. }
        | Action::Redone { .. }
        | Action::Redaction(_)
        | Action::GapsAccepted { .. } => found.extend(about_the_log(action, events)),
        Action::Imported(imported) => {
            found.extend(imported.state.iter().flat_map(|state| inherited(before, state)))
        }
        _ => found.extend(about_units(before, envelope, action)),
    }
    if let Action::Saved(saved) = action
        && !saved.gates.is_empty()
    {
        found.push((LapsedApproval, format!("{} changed", list(saved.documents.keys()))));
    }
    let option = match action {
        Action::Answered(answered) => Some(answered.option.as_str()),
        Action::RosterAdjusted(_) => Some(Answer::Adjust.as_str()),
        Action::Settled { side, .. } => Some(side.as_str()),
        _ => None,
    };
    if let Some(option) = option.filter(|_| envelope.actor.is_agent()) {
        let user = envelope.user.as_deref().unwrap_or("an unknown person");
        found.push((RelayedAnswer, format!("an agent answered for {user}: {option}")));
    }
    found
}

fn went_back(Regressed { from, to, reason, .. }: &Regressed) -> String {
    format!("from {from} to {to}: {reason}")
}

/// What is notable about an action that changes what the log says.
fn about_the_log(action: &Action, events: &[Event]) -> Vec<(Concern, String)> {
    use Concern::*;
    let mut found = Vec::new();
    match action {
        Action::Undone { event: id } | Action::Redone { event: id } => {
            let verb = if matches!(action, Action::Undone { .. }) { "undid" } else { "redid" };
            let place = events.iter().position(|event| event.id() == *id);
            let target = place.and_then(|place| events[place].known());
            let kind = target.map_or("missing", |(envelope, _)| &envelope.kind);
            found.push((
                Undo,
                format!("{verb} event {} ({kind})", place.map_or(0, |place| place + 1)),
            ));
            let regression =
                target.and_then(|(_, action)| action.regression()).filter(|_| verb == "undid");
            found.extend(regression.map(|regressed| (UndoneRegression, went_back(regressed))));
        }
        Action::Redaction(made) => {
            let (events, blobs) =
                (count(made.events.len(), "event"), count(made.blobs.len(), "blob"));
            found.push((Redaction, format!("{events} and {blobs}: {}", because(&made.reason))));
        }
        Action::GapsAccepted { events, blobs } => {
            let (events, blobs) = (count(events.len(), "event"), count(blobs.len(), "blob"));
            found.push((AcceptedGap, format!("the plan goes on without {events} and {blobs}")));
        }
        _ => {}
    }
    found
}

fn about_units(
    before: &Plan,
    envelope: &planlog_format::Envelope,
    action: &Action,
) -> Vec<(Concern, String)> {
    use Concern::*;
    let mut found = Vec::new();
    match action {
        Action::UnitClaimed { unit, from: Some(from), reason, .. } => {
            found.push((TakeOver, format!("{unit} from {from}: {}", because(reason))));
        }
        Action::UnitReleased { unit, claims, reason } => {
            let held =
                before.work.units.get(unit).into_iter().flat_map(|progress| &progress.claims);
            let others = held
                .filter(|claim| claims.contains(&claim.event) && claim.holder != envelope.actor);
            // A claim that this log does not have was made on another branch.
            let is_known = |id| before.work.claims(unit).iter().any(|claim| claim.event == id);
            if reason.is_some() && !claims.iter().copied().all(is_known) {
                let detail =
                    format!("{unit} was released from another branch: {}", because(reason));
                found.push((TakeOver, detail));
            }
            found.extend(others.map(|claim| {
                (
                    TakeOver,
                    format!("{unit} was released from {}: {}", claim.holder, because(reason)),
                )
            }));
        }
        Action::UnitDone(done) if !done.evidence.outside.is_empty() => {
            found.push((
                OutsideOwnership,
                format!("{} changed {}", done.unit, list_some(&done.evidence.outside, 20)),
            ));
        }
        Action::CheckFailed { unit, check } => {
            found.push((FailedCheck, format!("{unit}: {}", because(&check.failure))))
        }
        _ => {}
    }
    found
}

fn because(reason: &Option<String>) -> &str {
    reason.as_deref().unwrap_or("no reason given")
}

/// What an imported state says had happened outside the ledger.
fn inherited(before: &Plan, state: &LegacyState) -> Vec<(Concern, String)> {
    let mut position = before.position.clone();
    position.adopt(state, false);
    let mut found = Vec::new();
    for stage in position.stages.iter().filter(|stage| state.stages.contains_key(&stage.def.key)) {
        let key = &stage.def.key;
        found.extend(match (stage.status, stage.confidence) {
            (StageStatus::Skipped, _) if !stage.off_path => {
                let reason = stage.skip_reason.as_deref().unwrap_or("no reason given");
                Some((Concern::Skip, format!("{key}, as imported: {reason}")))
            }
            (StageStatus::Complete, None) if position.needs_confidence => {
                Some((Concern::MissingConfidence, format!("{key}, as imported")))
            }
            (StageStatus::Complete, Some(low)) if low.is_low() => {
                Some((Concern::LowConfidence, format!("{key} at {low}, as imported")))
            }
            _ => None,
        });
    }
    for entry in state.regression_log.iter().skip(before.position.regression_log.len()) {
        let detail = format!(
            "from {} to {}, as imported: {}",
            entry.from_stage, entry.to_stage, entry.reason
        );
        found.push((Concern::Regression, detail));
    }
    if before.position.events > 1 && !state.stages.is_empty() {
        let detail = format!("a hand edit set {} without the rules", list(state.stages.keys()));
        found.push((Concern::Override, detail));
    }
    found
}
