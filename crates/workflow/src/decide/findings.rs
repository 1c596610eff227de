//! Raising findings, and which of them suggest a regression.

use std::collections::BTreeSet;

use super::{Wording, lookup, refuse, regression, required, second_looks};
use crate::event::{Action, RaisedFinding, Review};
use crate::model::{
    Addressed, Convergence, Coverage, FindingReport, GateKind, Purpose, ReplyForm, Resolution,
    Severity, Trigger, Turn, Version, plugin,
};
use crate::refusal::Code;
use crate::seam::{Decided, Reply};
use crate::state::{Finding, FindingSource, Plan, Stage};

/// Where some findings come from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    source: FindingSource,
    /// They come from a reply that is [alarming](Reply::alarming).
    is_alarming: bool,
}

impl From<FindingSource> for Origin {
    fn from(source: FindingSource) -> Self {
        Self { source, is_alarming: false }
    }
}

/// Records one finding that is given by hand.
pub(super) fn add(plan: &Plan, mut report: FindingReport, units: Vec<String>) -> Decided {
    report.text = required(&report.text, "the finding")?;
    let review = review(plan, stage_under_review(plan), vec![report], FindingSource::Hand.into());
    Ok(Action::FindingAdded(Box::new(Review { units, ..review })))
}

/// Records a whole review that was made without planlog's steps. Findings that a review of this
/// pass has raised already are left out, and a verdict that only repeats them adds nothing.
pub(super) fn verdict(plan: &Plan, mut reply: Reply, version: Version) -> Decided<Option<Action>> {
    let index = stage_under_review(plan);
    if let Some(index) = index {
        let def = &plan.position.stages[index].def;
        if !def.purpose.is_review() && plan.position.gate().is_none() {
            let message = format!("the plan is at {}, not a review", def.key);
            let hint = "Run `planlog recheck STAGE` to run a review again, or \
                        `planlog finding add TEXT --severity S` to record one finding.";
            return Err(Code::WrongStage.because(message, hint));
        }
        if def.purpose == Purpose::Panel {
            let message = "here each reviewer submits a verdict of their own";
            return refuse(plan, Code::WrongStage, message);
        }
    }
    check_not_empty(plan, &reply)?;
    if let Some(index) = index
        && !reply.findings.is_empty()
    {
        let Stage { def, pass, .. } = &plan.position.stages[index];
        let raised = open_findings_from_reviews(plan, index);
        reply.findings.retain(|report| !raised.contains(&Gist::of_report(report)));
        if reply.findings.is_empty()
            && pass.judged
            && !second_looks::closes_any(plan, def.purpose, &reply)
        {
            return Ok(None);
        }
    }
    Ok(Some(record_reply(plan, index, reply, version, None)))
}

/// What a finding says, and all else that decides whether it opens a gate.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Gist<'a> {
    text: &'a str,
    severity: Severity,
    convergence: Option<Convergence>,
    addressed: Option<Addressed>,
    architectural: bool,
}

impl<'a> Gist<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let Finding { severity, convergence, addressed, architectural, .. } = *finding;
        Self { text: &finding.text, severity, convergence, addressed, architectural }
    }

    fn of_report(report: &'a FindingReport) -> Self {
        let FindingReport { convergence, addressed, architectural, .. } = *report;
        let severity = report.severity.unwrap_or(Severity::Medium);
        Self { text: &report.text, severity, convergence, addressed, architectural }
    }
}

/// The open findings that reviews have raised in the present pass of the stage at `index`.
fn open_findings_from_reviews(plan: &Plan, index: usize) -> BTreeSet<Gist<'_>> {
    let stage = &plan.position.stages[index];
    let mut gists = BTreeSet::new();
    for finding in plan.findings.values().skip(stage.pass.findings_before) {
        let is_of_stage = finding.stage.as_ref() == Some(&stage.def.key);
        if is_of_stage && finding.is_open() && finding.source != FindingSource::Hand {
            gists.insert(Gist::of_finding(finding));
        }
    }
    gists
}

/// A reply that could not be read gives at least one finding, unless it has no text.
pub(super) fn check_not_empty(plan: &Plan, reply: &Reply) -> Decided<()> {
    if reply.form == ReplyForm::Fallback && reply.findings.is_empty() {
        return refuse(plan, Code::Invalid, "the reply is empty");
    }
    Ok(())
}

/// The action that files a reply's findings under the stage at `index`. `turn` is present if the
/// reply ends a step.
pub(crate) fn record_reply(
    plan: &Plan,
    index: Option<usize>,
    reply: Reply,
    version: Version,
    turn: Option<Turn>,
) -> Action {
    let Reply { form, ruling, findings, problem, alarming, earlier, .. } = reply;
    let origin = Origin { source: form.into(), is_alarming: alarming };
    let mut review = Box::new(review(plan, index, findings, origin));
    let is_only_advice = turn.as_ref().is_some_and(|turn| plugin(&turn.role).is_some());
    if let Some(index) = index
        && !is_only_advice
    {
        second_looks::add_to_review(plan, index, &earlier, &mut review);
    }
    Action::Verdict { form, ruling, problem, reply: version, review, turn }
}

/// Closes the named findings.
pub(super) fn resolve(
    plan: &Plan,
    names: &[String],
    resolution: Resolution,
    note: &str,
) -> Decided {
    if resolution == Resolution::Unknown {
        let hint = format!("Choose one of {}.", Resolution::CHOICES.join(", "));
        return Err(Code::Invalid.because("only an import leaves a finding's status unknown", hint));
    }
    let findings = lookup::findings(plan, names)?;
    Ok(Action::FindingsResolved { findings, resolution, note: required(note, "--note")? })
}

/// Reopens the named findings, or does nothing if all of them are open.
pub(super) fn reopen(
    plan: &Plan,
    names: &[String],
    note: Option<String>,
) -> Decided<Option<Action>> {
    let mut findings = lookup::findings(plan, names)?;
    findings.retain(|id| !plan.findings[id].is_open());
    if findings.is_empty() {
        return Ok(None);
    }
    Ok(Some(Action::FindingsReopened { findings, note }))
}

/// The stage to which a new finding belongs: the stage whose regression gate is open, or else the
/// current stage. A closed plan has none.
fn stage_under_review(plan: &Plan) -> Option<usize> {
    if plan.state().is_closed() {
        return None;
    }
    let position = &plan.position;
    let gate = position.gates.iter().find(|open| open.gate.kind == GateKind::Regression);
    let raised_at = gate.and_then(|open| position.index_of(open.gate.stages.first()?));
    raised_at.or(position.current)
}

/// Files `reports` under the stage at `index`, with the gate that they open there.
pub(super) fn review(
    plan: &Plan,
    index: Option<usize>,
    mut reports: Vec<FindingReport>,
    origin: Origin,
) -> Review {
    for report in &mut reports {
        report.resolved.take_if(|resolution| !may_close(origin.source, *resolution));
        // Any other finding has the date and the actor of its event.
        if origin.source != FindingSource::Import {
            report.byline = None;
        }
    }
    let Some(index) = index else { return Review::without_triggers(reports) };
    let position = &plan.position;
    let def = &position.stages[index].def;
    if def.purpose == Purpose::Premortem {
        let earlier = wordings(plan);
        for report in &mut reports {
            report.coverage = Some(coverage(report, &earlier));
        }
    }

    let mut review = Review { stage: Some(def.key.clone()), ..Review::default() };
    let mut triggers = Vec::new();
    for finding in reports {
        let trigger = trigger(def.purpose, &finding, origin);
        triggers.extend(trigger);
        review.findings.push(RaisedFinding { finding, trigger });
    }
    triggers.sort();
    triggers.dedup();
    if !triggers.is_empty()
        && let Some(target) = position.index_for(Purpose::Specify)
    {
        review.gate = Some(regression::suggest(position, index, target, triggers));
    }
    let has_read_spec = !matches!(origin.source, FindingSource::Hand | FindingSource::Import);
    if has_read_spec && def.purpose.is_review() {
        review.spec = plan.spec.settled.map(|version| version.text);
    }
    review
}

impl Review {
    /// Findings that belong to no stage, and so open no gate.
    pub(crate) fn without_triggers(reports: Vec<FindingReport>) -> Self {
        let raised = reports.into_iter().map(|finding| RaisedFinding { finding, trigger: None });
        Self { findings: raised.collect(), ..Self::default() }
    }
}

/// Whether a finding that arrives from `source` marked with `resolution` counts as closed. A
/// reviewer who accepts a finding agrees with it; only the author can accept its risk.
fn may_close(source: FindingSource, resolution: Resolution) -> bool {
    match source {
        FindingSource::Import => true,
        FindingSource::Document => resolution != Resolution::Accepted,
        _ => resolution == Resolution::Invalid,
    }
}

/// Why a finding in a stage of this purpose suggests going back, if it does.
fn trigger(purpose: Purpose, finding: &FindingReport, origin: Origin) -> Option<Trigger> {
    use Purpose::{Challenge, EdgeCases, Premortem};
    if finding.resolved.is_some() {
        return None;
    }
    let is_critical = finding.severity == Some(Severity::Critical);
    let is_unaddressed = finding.addressed != Some(Addressed::AlreadyInSpec);
    let is_agreed = finding.convergence == Some(Convergence::BothAgreed);
    let is_new = finding.coverage == Some(Coverage::New);
    match purpose {
        Challenge | EdgeCases | Premortem if origin.is_alarming && !is_critical => {
            Some(Trigger::AlarmingReply)
        }
        EdgeCases if finding.architectural => Some(Trigger::Architecture),
        Challenge | EdgeCases if is_critical && is_unaddressed => Some(Trigger::CriticalFinding),
        Challenge if is_critical && is_agreed => Some(Trigger::Convergence),
        Premortem if is_critical && is_new => Some(Trigger::NewFailure),
        _ => None,
    }
}

/// A failure is covered if its reviewer says so, or if an earlier review found the same and
/// rated it no lower.
fn coverage(report: &FindingReport, earlier: &[(&Finding, Wording)]) -> Coverage {
    let wording = Wording::of(&report.text);
    let severity = report.severity.unwrap_or(Severity::Medium);
    let was_found_before = earlier.iter().any(|(finding, earlier_wording)| {
        let is_from_premortem = finding.coverage.is_some();
        !is_from_premortem && finding.severity <= severity && earlier_wording.says_same_as(&wording)
    });
    let is_in_spec =
        report.coverage.is_none() && report.addressed == Some(Addressed::AlreadyInSpec);
    if was_found_before || is_in_spec {
        Coverage::Covered
    } else {
        report.coverage.unwrap_or(Coverage::New)
    }
}

fn wordings(plan: &Plan) -> Vec<(&Finding, Wording)> {
    plan.findings.values().map(|finding| (finding, Wording::of(&finding.text))).collect()
}
