//! Checks a stored event against today's rules.

use crate::decide::decide;
use crate::event::{Action, Event, Review};
use crate::model::{Confidence, StageKey, Triage, Trigger, Turn};
use crate::replay::Timeline;
use crate::replay::apply::ancestors;
use crate::seam::{Command, DocumentFacts, Facts, Reply, TakeOver, TriageRequest, UnitCommand};
use crate::state::Plan;

/// Why today's rules would not have produced this event. It is put to `decide` again, as the
/// command that it stands for.
pub(crate) fn violation(before: &Plan, event: &Event, events: &[Event]) -> Option<String> {
    let (envelope, action) = event.known()?;
    // Its author may have had events that are gone. After the gap was accepted, none did.
    if event.entry.follows_gap() || before.gaps.iter().any(|gap| !gap.is_accepted) {
        return None;
    }
    let mut facts = Facts { actor: Some(envelope.actor.clone()), ..Facts::default() };
    if let Action::Undone { .. } | Action::Redone { .. } = action {
        let earlier = ancestors(events, event.entry.follows());
        Timeline::add_undo_facts(&earlier, matches!(action, Action::Undone { .. }), &mut facts);
    }
    if let Action::UnitClaimed { replaces, .. } = action {
        // A claim names those that other branches had ended, which this log may not show.
        facts.other_work.ended_claims.extend(replaces);
    }
    if let Action::Completed(done) = action {
        let picks = done.advance.gates.iter().flat_map(|gate| gate.members.clone());
        for name in before
            .position
            .current
            .into_iter()
            .flat_map(|index| before.position.documents_of(index))
        {
            let version = done.documents.get(&name).copied().or(before.document(name.as_str()));
            let draft = |version| DocumentFacts {
                spec: done.spec.clone(),
                picks: picks.clone().collect(),
                ..DocumentFacts::new(version)
            };
            facts.documents.extend(version.map(|version| (name, Ok(draft(version)))));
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
            let draft =
                facts.documents.entry(name.clone()).or_insert(Ok(DocumentFacts::new(*version)));
            if let Ok(draft) = draft {
                draft.findings = findings;
            }
        }
    }
    before.position.flow.rules().recall_facts(before, action, &mut facts);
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
            Command::Triage(TriageRequest {
                steps: steps?,
                risks,
                path: Some(path),
                reason,
                with: with.iter().filter_map(text).collect(),
            })
        }
        Action::Completed(done) => Command::Complete {
            stage: text(&done.stage),
            confidence: done.confidence,
            note: None,
            carry: done.carried,
        },
        Action::Skipped { stage, reason, confidence, .. } => {
            Command::Skip { stage: text(&stage), reason, confidence }
        }
        Action::Regressed(regressed) if regressed.free => Command::Complete {
            stage: None,
            confidence: Some(Confidence::THRESHOLD),
            note: None,
            carry: None,
        },
        Action::RosterAdjusted(adjustment) => {
            Command::Roster { add: adjustment.added, remove: adjustment.removed }
        }
        Action::UnitClaimed { unit, commit, reason, .. } => {
            let take_over = reason.map(|reason| TakeOver { reason, older_than: None });
            Command::Unit(UnitCommand::Claim { unit: Some(unit), commit, take_over })
        }
        Action::UnitDone(done) => Command::Unit(UnitCommand::Done {
            unit: done.unit,
            evidence: done.evidence,
            note: None,
        }),
        Action::Regressed(regressed) => {
            Command::Regress { stage: text(&regressed.to), reason: regressed.reason }
        }
        Action::Rechecked { stage } => Command::Recheck { stage: stage.to_string() },
        Action::Answered(answered) => Command::Answer {
            option: answered.option.to_string(),
            on: answered.subject,
            reason: answered.reason,
        },
        Action::Settled { holds, reason, .. } => {
            let side = before
                .position
                .gates
                .first()
                .and_then(|open| open.raised_by.iter().position(|id| *id == holds));
            Command::Answer {
                option: side.map_or(0, |side| side + 1).to_string(),
                on: None,
                reason,
            }
        }
        Action::FindingAdded(review) => Command::AddFinding(reports(&review).pop()?),
        Action::Verdict { turn: Some(Turn { vote: Some(_), .. }), .. } => return None,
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
    let advance =
        action.advance().map(|advance| (&advance.passed, &advance.skipped, &advance.next));
    let (recommended, target) = match action {
        Action::Triaged { triage, .. } => (Some(triage.recommended), None),
        Action::Undone { event } | Action::Redone { event } => (None, Some(event)),
        _ => (None, None),
    };
    let gates: Vec<_> = action.gates().map(|gate| (gate.kind, &gate.options)).collect();
    (advance, recommended, target, gates, action.regression().map(|r| (&r.to, &r.invalidated)))
}
