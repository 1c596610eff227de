//! Checks a stored event against today's rules.

use planlog_format::EventId;

use super::concern::stated;
use crate::decide::decide;
use crate::event::{Action, Completed, Event, Regressed, Review, UnitDone};
use crate::model::{Confidence, FindingReport, SecondLook, Shortfall, Standing, Triage, Trigger};
use crate::replay::Timeline;
use crate::replay::apply::ancestors;
use crate::seam::{
    Command, DocumentFacts, Facts, Pick, Reply, Stated, TakeOver, TriageRequest, UnitCommand,
};
use crate::state::Plan;
use crate::{own_actions, record_actions, step_actions};

/// Why today's rules would not have produced this event. The event is turned back into the command
/// that it stands for, and that command is decided again.
pub(super) fn violation(before: &Plan, event: &Event, events: &[Event]) -> Option<String> {
    let (envelope, action) = event.known()?;
    // The author may have had events that are now missing. After a gap was accepted, no author did.
    if event.entry.follows_gap() || before.gaps.iter().any(|gap| !gap.is_accepted) {
        return None;
    }
    let command = command(before, action)?;
    let mut facts = Facts { actor: Some(envelope.actor.clone()), ..Facts::default() };
    if let Action::Undone { .. } | Action::Redone { .. } = action {
        let earlier = ancestors(events, event.entry.follows());
        let is_undo = matches!(action, Action::Undone { .. });
        Timeline::add_undo_facts(&earlier, is_undo, &mut facts);
    }
    if let Action::UnitClaimed { replaces, .. } = action {
        // A claim names the claims that other branches had ended, which this log may not show.
        facts.other_work.ended_claims.extend(replaces);
    }
    if let Action::Completed(done) = action {
        recall_documents(before, done, &mut facts);
        recall_written_findings(before, done, &mut facts);
        facts.unit_files_are_untouched = done.shortfall == Some(Shortfall::NothingBuilt);
    }
    before.position.flow.rules().recall_facts(before, action, &mut facts);

    match decide(before, command, &facts) {
        Err(refusal) => Some(format!("the rules would have refused it: {refusal}")),
        Ok(Some(proposal)) if outcome(&proposal.action) != outcome(action) => {
            Some("the rules would have led elsewhere, or opened another gate".into())
        }
        Ok(_) => None,
    }
}

/// Adds the stage's documents to `facts`, with what the completion says was read from them.
fn recall_documents(before: &Plan, done: &Completed, facts: &mut Facts) {
    let Some(index) = before.position.current else { return };
    let members = done.advance.gates.iter().flat_map(|gate| &gate.members);
    let picks: Vec<_> = members.map(Pick::named).collect();
    for name in before.position.documents_of(index) {
        let version = done.documents.get(&name).copied().or(before.document(name.as_str()));
        let Some(version) = version else { continue };
        let document = DocumentFacts {
            spec: done.spec.clone(),
            picks: picks.clone(),
            ..DocumentFacts::new(version)
        };
        facts.documents.insert(name, Ok(document));
    }
}

/// Adds the findings that a completion took up to `facts`. The event does not say which document
/// they stood in, and any document serves.
fn recall_written_findings(before: &Plan, done: &Completed, facts: &mut Facts) {
    if done.review.findings.is_empty() {
        return;
    }
    let earlier = before.documents.iter().map(|(name, (version, _))| (name, version));
    let Some((name, version)) = done.documents.iter().chain(earlier).next() else { return };
    let entry = facts.documents.entry(name.clone()).or_insert(Ok(DocumentFacts::new(*version)));
    if let Ok(document) = entry {
        document.findings = reports(&done.review);
    }
}

/// The command that `action` stands for, or nothing if the audit does not check such an action.
#[deny(clippy::wildcard_enum_match_arm)]
fn command(before: &Plan, action: &Action) -> Option<Command> {
    let command = match action {
        Action::Triaged { triage, .. } => Command::Triage(triage_request(triage)?),
        Action::Completed(done) => Command::Complete {
            stage: Some(done.stage.to_string()),
            confidence: done.confidence,
            note: None,
            carry: done.carried.clone(),
            reason: done.reason.clone(),
        },
        Action::Skipped { stage, reason, confidence, .. } => Command::Skip {
            stage: Some(stage.to_string()),
            reason: reason.clone(),
            confidence: *confidence,
        },
        Action::Regressed(regressed) => regression_command(regressed),
        Action::Rechecked { stage } => Command::Recheck { stage: stage.to_string() },
        Action::RosterAdjusted(adjustment) => {
            Command::Roster { add: adjustment.added.clone(), remove: adjustment.removed.clone() }
        }
        Action::UnitClaimed { unit, commit, reason, .. } => Command::Unit(UnitCommand::Claim {
            unit: Some(unit.clone()),
            commit: commit.clone(),
            take_over: reason.clone().map(|reason| TakeOver { reason, older_than: None }),
        }),
        // No rule governs a box that is ticked by hand.
        Action::UnitDone(done) if done.ticked.is_some() => return None,
        Action::UnitDone(done) => Command::Unit(UnitCommand::Done {
            unit: done.unit.clone(),
            evidence: Box::new(done.evidence.clone()),
            note: None,
            reason: reason_to_overrule_check(before, done),
        }),
        Action::Answered(answered) => Command::Answer {
            option: answered.option.to_string(),
            on: answered.subject.clone(),
            reason: answered.reason.clone(),
        },
        Action::Settled { holds, reason, .. } => Command::Answer {
            option: side_number(before, *holds).to_string(),
            on: None,
            reason: reason.clone(),
        },
        Action::FindingAdded(review) => {
            Command::AddFinding { report: reports(review).pop()?, units: review.units.clone() }
        }
        Action::Verdict { form, ruling, reply: version, review, turn, .. } => {
            // A panel's vote and a verifier's reply have no command but `submit`, which the audit
            // does not check.
            let is_vote = turn.as_ref().is_some_and(|turn| turn.vote.is_some());
            if is_vote || !review.criteria.is_empty() {
                return None;
            }
            let alarming =
                review.findings.iter().any(|raised| raised.trigger == Some(Trigger::AlarmingReply));
            let earlier = review.earlier.iter().map(as_stated).collect();
            let reply =
                Reply { ruling: *ruling, alarming, earlier, ..Reply::new(*form, reports(review)) };
            Command::Verdict { reply, version: *version }
        }
        Action::Abandoned { reason } => Command::Abandon { reason: reason.clone() },
        Action::Reopened { .. } => Command::Reopen,
        Action::Undone { .. } => Command::Undo,
        Action::Redone { .. } => Command::Redo,

        Action::Created(_)
        | Action::Imported(_)
        | Action::Asked { .. }
        | Action::Saved(_)
        | Action::CheckFailed { .. }
        | Action::UnitFailed { .. }
        | Action::UnitReleased { .. }
        | Action::Paused { .. }
        | Action::Resumed {}
        | Action::Archived { .. }
        | Action::Forked { .. }
        | Action::Sealed { .. }
        | Action::Redaction(_)
        | Action::GapsAccepted { .. }
        | record_actions!()
        | step_actions!()
        | own_actions!() => return None,
    };
    Some(command)
}

/// An event of format 1 has no place for this reason, so one is supplied. The audit lists the failed
/// check all the same.
fn reason_to_overrule_check(before: &Plan, done: &UnitDone) -> Option<String> {
    let has_failed = before.work.units.get(&done.unit)?.has_failed_check;
    if has_failed && done.evidence.check.is_none() {
        Some(stated(done.reason.as_deref()).into())
    } else {
        None
    }
}

/// Nothing for an imported triage, whose steps are unknown.
fn triage_request(triage: &Triage) -> Option<TriageRequest> {
    Some(TriageRequest {
        steps: triage.steps?,
        risks: triage.risks.clone(),
        path: Some(triage.path),
        reason: triage.reason.clone(),
        with: triage.with.iter().map(ToString::to_string).collect(),
    })
}

/// A regression that spends no budget is what completing a failed review leads to.
fn regression_command(regressed: &Regressed) -> Command {
    if regressed.free {
        let confidence = Some(Confidence::THRESHOLD);
        Command::Complete { stage: None, confidence, note: None, carry: None, reason: None }
    } else {
        Command::Regress { stage: Some(regressed.to.to_string()), reason: regressed.reason.clone() }
    }
}

/// The number of the merge gate's option for the side that ends in `last_move`. If there is no such
/// side it is 0, which the rules refuse.
fn side_number(before: &Plan, last_move: EventId) -> usize {
    let Some(open) = before.position.gates.first() else { return 0 };
    open.raised_by.iter().position(|id| *id == last_move).map_or(0, |index| index + 1)
}

fn as_stated(look: &SecondLook) -> Stated<Standing> {
    Stated {
        name: look.finding.to_string(),
        judgement: look.standing,
        evidence: look.evidence.clone(),
    }
}

fn reports(review: &Review) -> Vec<FindingReport> {
    review.findings.iter().map(|raised| raised.finding.clone()).collect()
}

/// The part of an action that the rules, and not its author, decided.
fn outcome(action: &Action) -> impl PartialEq {
    let advance =
        action.advance().map(|advance| (&advance.passed, &advance.skipped, &advance.next));
    let regression = action.regression().map(|regressed| (&regressed.to, &regressed.invalidated));
    let gates: Vec<_> = action.gates().map(|gate| (gate.kind, &gate.options)).collect();
    let recommended_path =
        if let Action::Triaged { triage, .. } = action { Some(triage.recommended) } else { None };
    let undo_target = if let Action::Undone { event } | Action::Redone { event } = action {
        Some(event)
    } else {
        None
    };
    (advance, regression, gates, recommended_path, undo_target)
}
