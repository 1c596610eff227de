//! Raising findings, and which of them suggest a regression.

use std::collections::{HashMap, HashSet};

use super::{lookup, refuse, regression, required};
use crate::decide::Wording;
use crate::event::{Action, RaisedFinding, Review};
use crate::model::{
    Addressed, Convergence, Coverage, FindingReport, GateKind, Purpose, ReplyForm, Resolution,
    Severity, Trigger, Version,
};
use crate::refusal::Code;
use crate::seam::{Decided, Facts, Reply};
use crate::state::{Finding, FindingSource, Plan};

/// How alike two texts under one id must be to count as one finding, reworded.
const REWORDED: f64 = 0.7;
/// How alike two texts must be to say the same, whatever their ids.
const SAME: f64 = 0.9;

pub(super) fn add(plan: &Plan, mut report: FindingReport) -> Decided {
    report.text = required(report.text, "the finding")?;
    let review = review(plan, stage_under_review(plan), vec![report], FindingSource::Hand, false);
    Ok(Action::FindingAdded(Box::new(review)))
}

pub(super) fn verdict(plan: &Plan, reply: Reply, version: Version) -> Decided {
    let index = stage_under_review(plan);
    let def = index.map(|index| &plan.position.stages[index].def);
    if let Some(def) = def.filter(|def| !def.purpose.is_review() && plan.position.gate().is_none())
    {
        let hint = "Run `planlog recheck STAGE` to run a review again, or \
                    `planlog finding add TEXT --severity S` to record one finding.";
        return Err(
            Code::WrongStage.because(format!("the plan is at {}, not a review", def.key), hint)
        );
    }
    if def.is_some_and(|def| def.purpose == Purpose::Panel) {
        return refuse(plan, Code::WrongStage, "here each reviewer submits a verdict of their own");
    }
    if reply.form != ReplyForm::Json && reply.findings.is_empty() {
        return refuse(plan, Code::Invalid, "the reply is empty");
    }
    let Reply { form, ruling, findings, problem, alarming } = reply;
    let review = Box::new(review(plan, index, findings, form.into(), alarming));
    Ok(Action::Verdict { form, ruling, problem, reply: version, review, turn: None })
}

pub(super) fn reopen(
    plan: &Plan,
    names: &[String],
    note: Option<String>,
) -> Decided<Option<Action>> {
    let mut findings = lookup::findings(plan, names)?;
    findings.retain(|id| !plan.findings[id].is_open());
    Ok((!findings.is_empty()).then_some(Action::FindingsReopened { findings, note }))
}

/// The stage to which a new finding belongs: that of an open suggestion, else the current one.
fn stage_under_review(plan: &Plan) -> Option<usize> {
    let position = &plan.position;
    let gate = position.gates.iter().find(|open| open.gate.kind == GateKind::Regression);
    let raised_at = gate.and_then(|open| position.index_of(open.gate.stages.first()?));
    raised_at.or(position.current).filter(|_| !plan.state().is_closed())
}

/// Files `reports` under the stage at `index`, with the gate that they open there.
pub(super) fn review(
    plan: &Plan,
    index: Option<usize>,
    reports: Vec<FindingReport>,
    source: FindingSource,
    alarming: bool,
) -> Review {
    let position = &plan.position;
    let def = index.map(|index| &position.stages[index].def);
    let purpose = def.map(|def| def.purpose);
    let mut findings = Vec::new();
    let mut triggers = Vec::new();
    let earlier = if purpose == Some(Purpose::Premortem) { wordings(plan) } else { Vec::new() };
    for mut finding in reports {
        // A reviewer who accepts a finding agrees with it. Only the author can accept its risk.
        finding.resolved.take_if(|resolved| match source {
            FindingSource::Import => false,
            FindingSource::Document => *resolved == Resolution::Accepted,
            _ => *resolved != Resolution::Invalid,
        });
        if purpose == Some(Purpose::Premortem) {
            finding.coverage = Some(coverage(&finding, &earlier));
        }
        let trigger = purpose.and_then(|purpose| trigger(purpose, &finding, alarming));
        triggers.extend(trigger);
        findings.push(RaisedFinding { finding, trigger });
    }
    triggers.sort();
    triggers.dedup();
    let ends = index.zip(position.index_for(Purpose::Specify)).filter(|_| !triggers.is_empty());
    let gate = ends.map(|(index, target)| regression::suggest(position, index, target, triggers));
    let spec = plan.spec.settled.filter(|_| {
        !matches!(source, FindingSource::Hand | FindingSource::Import)
            && purpose.is_some_and(Purpose::is_review)
    });
    Review {
        stage: def.map(|def| def.key.clone()),
        spec: spec.map(|version| version.text),
        findings,
        gate,
    }
}

fn trigger(purpose: Purpose, finding: &FindingReport, alarming: bool) -> Option<Trigger> {
    use Purpose::*;
    let critical = finding.severity == Some(Severity::Critical);
    let unaddressed = finding.addressed != Some(Addressed::AlreadyInSpec);
    let agreed = finding.convergence == Some(Convergence::BothAgreed);
    let new = finding.coverage == Some(Coverage::New);
    match purpose {
        _ if finding.resolved.is_some() => None,
        Challenge | EdgeCases | Premortem if alarming && !critical => Some(Trigger::AlarmingReply),
        EdgeCases if finding.architectural => Some(Trigger::Architecture),
        Challenge | EdgeCases if critical && unaddressed => Some(Trigger::CriticalFinding),
        Challenge if critical && agreed => Some(Trigger::Convergence),
        Premortem if critical && new => Some(Trigger::NewFailure),
        _ => None,
    }
}

/// A failure is covered if its reviewer says so, or if an earlier review found the same and
/// rated it no lower.
fn coverage(report: &FindingReport, earlier: &[(&Finding, Wording)]) -> Coverage {
    let (wording, severity) =
        (Wording::of(&report.text), report.severity.unwrap_or(Severity::Medium));
    let found_before = earlier.iter().any(|(finding, words)| {
        finding.coverage.is_none()
            && finding.severity <= severity
            && words.likeness(&wording) >= SAME
    });
    let in_spec = report.coverage.is_none() && report.addressed == Some(Addressed::AlreadyInSpec);
    if found_before || in_spec {
        Coverage::Covered
    } else {
        report.coverage.unwrap_or(Coverage::New)
    }
}

fn wordings(plan: &Plan) -> Vec<(&Finding, Wording)> {
    plan.findings.values().map(|finding| (finding, Wording::of(&finding.text))).collect()
}

/// The findings in the documents that the plan does not have yet.
pub(super) fn written(plan: &Plan, facts: &Facts) -> Vec<FindingReport> {
    let reports = || facts.documents.values().flatten().flat_map(|draft| &draft.findings);
    if reports().next().is_none() {
        return Vec::new();
    }
    let standing: HashSet<_> = reports().map(|report| Wording::of(&report.text)).collect();
    let (mut worst, mut named) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (label, finding) in plan.labelled_findings() {
        let wording = Wording::of(&finding.text);
        for name in finding.alias.iter().cloned().chain([label.to_string()]) {
            named.entry(name.to_uppercase()).or_default().push((finding.severity, wording.clone()));
        }
        worst
            .entry(wording)
            .and_modify(|known| *known = finding.severity.min(*known))
            .or_insert(finding.severity);
    }
    let mut is_new = |report: &&FindingReport| {
        let wording = Wording::of(&report.text);
        let is_no_worse =
            |known: &Severity| report.severity.is_none_or(|severity| *known <= severity);
        // Under a known name, a line with no severity is a remark on that finding; and a close
        // text is a rewording, if the old one has gone from the documents.
        let is_namesake = |(severity, old): &(Severity, Wording)| {
            report.severity.is_none()
                || (is_no_worse(severity)
                    && !standing.contains(old)
                    && old.likeness(&wording) >= REWORDED)
        };
        let namesakes = report.alias.as_ref().and_then(|name| named.get(&name.to_uppercase()));
        let is_known = worst.get(&wording).is_some_and(is_no_worse)
            || namesakes.is_some_and(|all| all.iter().any(is_namesake));
        if !is_known {
            worst.insert(wording, report.severity.unwrap_or(Severity::Medium));
        }
        !is_known
    };
    reports().filter(&mut is_new).cloned().collect()
}
