//! What a reviewer of a plan's history should look at.

use std::collections::BTreeMap;

use planlog_format::ancestry;

use crate::words::words;
use crate::*;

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
        LowConfidence = "low_confidence",
        MissingConfidence = "missing_confidence",
        MissingAssessment = "missing_assessment",
        RelayedAnswer = "relayed_answer",
        Undo = "undo",
        Redaction = "redaction",
        Overruled = "overruled",
        NoEffect = "no_effect",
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
        let timeline = Timeline::of(&events.iter().collect::<Vec<_>>());
        Plan::walk(events, |when, before, index| {
            if when == When::After {
                return;
            }
            let (event, fate) = (&events[index], timeline.fate(&events[index]));
            let suffix = if fate == Fate::Undone { " (undone since)" } else { "" };
            let mut found = concerns(before, event, events);
            found.extend(violation(before, event, events).map(|why| (Concern::RuleViolation, why)));
            if fate == Fate::Overruled {
                found.push((Concern::Overruled, "this move does not count after a merge".into()));
            }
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
        if let Action::Completed(done) = action {
            let (stage, confident) = (done.stage.clone(), f64::from(done.confidence) >= CONFIDENT);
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
        let position = &plan.position;
        let last_edit =
            plan.spec.log.iter().rev().find_map(SpecEntry::edit).map(|edit| places[&edit.event]);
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
            (Phase::Preflight, position.current != Some(0)),
            (Phase::Postflight, position.current.is_none() || position.abandoned),
        ];
        for (phase, is_due) in due {
            let applies = !was_imported && position.path().is_some_and(|path| path != Path::Light);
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

/// What is notable about one event, given the plan before it.
fn concerns(before: &Plan, event: &Event, events: &[Event]) -> Vec<(Concern, String)> {
    use Concern::*;
    let Some((envelope, action)) = event.known() else {
        return vec![(NoEffect, "this version of planlog cannot read it".into())];
    };
    let because =
        |reason: &Option<String>| reason.as_deref().unwrap_or("no reason given").to_owned();
    let went_back = |r: &Regressed| format!("from {} to {}: {}", r.from, r.to, r.reason);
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
                confidence.is_low().then(|| (LowConfidence, format!("{stage} at {confidence}"))),
            );
            found.extend(
                carried
                    .as_ref()
                    .map(|why| (Carry, format!("{stage} kept its earlier result: {why}"))),
            );
        }
        Action::Answered { option: Answer::Override, reason, .. } => {
            found.push((Override, format!("HALT: {}", because(reason))));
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
        Action::Imported(imported) => {
            found.extend(imported.state.iter().flat_map(|state| inherited(before, state)))
        }
        _ => {}
    }
    let option = match action {
        Action::Answered { option, .. } => Some(option.as_str()),
        Action::Settled { side, .. } => Some(side.as_str()),
        _ => None,
    };
    if let Some(option) = option.filter(|_| envelope.actor.is_agent()) {
        let user = envelope.user.as_deref().unwrap_or("an unknown person");
        found.push((RelayedAnswer, format!("an agent answered for {user}: {option}")));
    }
    found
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
            (StageStatus::Complete, None) => {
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

/// Why today's rules would not have produced this event. It is put to `decide` again, as the
/// command that it stands for.
fn violation(before: &Plan, event: &Event, events: &[Event]) -> Option<String> {
    let (envelope, action) = event.known()?;
    let mut facts = Facts { by_agent: envelope.actor.is_agent(), ..Facts::default() };
    if let Action::Undone { .. } | Action::Redone { .. } = action {
        let seen = ancestry(events.iter().map(|event| &event.entry), event.entry.parents());
        let earlier: Vec<_> = events.iter().filter(|event| seen.contains(&event.id())).collect();
        Timeline::inform(&earlier, matches!(action, Action::Undone { .. }), &mut facts);
    }
    if let Action::Completed(done) = action {
        for name in before.position.stage().into_iter().flat_map(|stage| &stage.def.documents) {
            let Some(version) =
                done.documents.get(name).copied().or(before.document(name.as_str()))
            else {
                continue;
            };
            let draft = Draft {
                version,
                blank: false,
                spec: done.spec.clone(),
                findings: Vec::new(),
                premortem: None,
            };
            facts.documents.insert(name.clone(), Ok(draft));
        }
        // What it took up may have stood in any of its documents.
        if let Some((name, version)) = done.documents.iter().next().or(before
            .documents
            .iter()
            .map(|(n, (v, _))| (n, v))
            .next())
            && !done.review.findings.is_empty()
        {
            let findings =
                done.review.findings.iter().map(|raised| raised.finding.clone()).collect();
            facts.documents.insert(
                name.clone(),
                Ok(Draft {
                    version: *version,
                    blank: false,
                    spec: None,
                    findings,
                    premortem: None,
                }),
            );
        }
    }
    match decide(before, command(before, action)?, &facts) {
        Err(refusal) => Some(format!("the rules would have refused it: {refusal}")),
        Ok(proposal) => {
            let differs =
                proposal.is_some_and(|proposal| outcome(&proposal.action) != outcome(action));
            differs.then(|| "the rules would have led elsewhere, or opened another gate".into())
        }
    }
}

/// The command for an action that rules apply to.
fn command(before: &Plan, action: &Action) -> Option<Command> {
    let text = |key: &StageKey| Some(key.to_string());
    let reports = |review: &Review| {
        review.findings.iter().map(|raised| raised.finding.clone()).collect::<Vec<_>>()
    };
    Some(match action.clone() {
        Action::Triaged { triage: Triage { steps, risks, path, reason, with, .. }, .. } => {
            Command::Triage {
                steps: steps?,
                risks,
                path: Some(path),
                reason,
                with: with.iter().filter_map(text).collect(),
            }
        }
        Action::Completed(done) => Command::Complete {
            stage: text(&done.stage),
            confidence: Some(done.confidence),
            note: None,
            carry: done.carried,
        },
        Action::Skipped { stage, reason, confidence, .. } => {
            Command::Skip { stage: text(&stage), reason, confidence }
        }
        Action::Regressed(regressed) => {
            Command::Regress { stage: text(&regressed.to), reason: regressed.reason }
        }
        Action::Rechecked { stage } => Command::Recheck { stage: stage.to_string() },
        Action::Answered { option, reason, .. } => {
            Command::Answer { option: option.to_string(), reason }
        }
        Action::Settled { holds, reason, .. } => {
            let side = before
                .position
                .gates
                .first()
                .and_then(|open| open.raised_by.iter().position(|id| *id == holds));
            Command::Answer { option: side.map_or(0, |side| side + 1).to_string(), reason }
        }
        Action::FindingAdded(review) => Command::AddFinding(reports(&review).pop()?),
        Action::Verdict { form, ruling, reply: version, review, .. } => {
            let alarming =
                review.findings.iter().any(|raised| raised.trigger == Some(Trigger::AlarmingReply));
            Command::Verdict {
                reply: Reply { form, ruling, findings: reports(&review), problem: None, alarming },
                version,
            }
        }
        Action::Abandoned { reason } => Command::Abandon { reason },
        Action::Reopened { .. } => Command::Reopen,
        Action::Undone { .. } => Command::Undo,
        Action::Redone { .. } => Command::Redo,
        _ => return None,
    })
}

/// The part of an action that the rules, and not its author, decided.
fn outcome(action: &Action) -> impl PartialEq {
    let advance = match action {
        Action::Completed(done) => Some(&done.advance),
        Action::Skipped { advance, .. } => Some(advance),
        _ => None,
    };
    let (recommended, target) = match action {
        Action::Triaged { triage, .. } => (Some(triage.recommended), None),
        Action::Undone { event } | Action::Redone { event } => (None, Some(event)),
        _ => (None, None),
    };
    let gates: Vec<_> = action.gates().map(|gate| (gate.kind, &gate.options)).collect();
    (advance, recommended, target, gates, action.regression().map(|r| (&r.to, &r.invalidated)))
}
