//! Raising findings, and which of them suggest a regression.

use super::{Decided, lookup, refuse, regression, required};
use crate::report::Wording;
use crate::*;

/// How alike two texts under one id must be to count as one finding, reworded.
const REWORDED: f64 = 0.5;
/// How alike two texts must be to say the same, whatever their ids.
const SAME: f64 = 0.9;

pub(super) fn add(plan: &Plan, mut report: Report) -> Decided {
    report.text = required(report.text, "the finding")?;
    let review = review(plan, stage_under_review(plan), vec![report], Source::Hand, false);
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
    if reply.form != ReplyForm::Json && reply.findings.is_empty() {
        return refuse(plan, Code::Invalid, "the reply is empty");
    }
    let Reply { form, ruling, findings, problem, alarming } = reply;
    let review = Box::new(review(plan, index, findings, form.into(), alarming));
    Ok(Action::Verdict { form, ruling, problem, reply: version, review })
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
    reports: Vec<Report>,
    source: Source,
    alarming: bool,
) -> Review {
    let position = &plan.position;
    let def = index.map(|index| &position.stages[index].def);
    let purpose = def.map(|def| def.purpose);
    let mut findings = Vec::new();
    let mut triggers = Vec::new();
    let earlier = if purpose == Some(Purpose::Premortem) { wordings(plan) } else { Vec::new() };
    for mut finding in reports {
        if purpose == Some(Purpose::Premortem) {
            finding.coverage = Some(coverage(&finding, &earlier));
        }
        let trigger = purpose.and_then(|purpose| trigger(purpose, &finding, source, alarming));
        triggers.extend(trigger);
        findings.push(Raised { finding, trigger });
    }
    triggers.sort();
    triggers.dedup();
    let ends = index.zip(position.index_for(Purpose::Specify)).filter(|_| !triggers.is_empty());
    let gate = ends.map(|(index, target)| regression::suggest(position, index, target, triggers));
    Review { stage: def.map(|def| def.key.clone()), findings, gate }
}

fn trigger(purpose: Purpose, finding: &Report, source: Source, alarming: bool) -> Option<Trigger> {
    use Purpose::*;
    let critical = finding.severity == Some(Severity::Critical);
    let unaddressed = finding.addressed != Some(Addressed::AlreadyInSpec);
    let agreed = finding.convergence == Some(Convergence::BothAgreed);
    let new = finding.coverage == Some(Coverage::New);
    match purpose {
        _ if finding.resolved.is_some() => None,
        Challenge | EdgeCases | Premortem if alarming && source == Source::Fallback => {
            Some(Trigger::AlarmingReply)
        }
        EdgeCases if finding.architectural => Some(Trigger::Architecture),
        Challenge | EdgeCases if critical && unaddressed => Some(Trigger::CriticalFinding),
        Challenge if critical && agreed => Some(Trigger::Convergence),
        Premortem if critical && new => Some(Trigger::NewFailure),
        _ => None,
    }
}

/// A failure is covered if its reviewer says so, or if an earlier review found the same and
/// rated it no lower.
fn coverage(report: &Report, earlier: &[(&Finding, Wording)]) -> Coverage {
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
pub(super) fn written(plan: &Plan, facts: &Facts) -> Vec<Report> {
    let mut known = Known::default();
    let mut new = Vec::new();
    for draft in facts.documents.values().flatten().filter(|draft| !draft.findings.is_empty()) {
        if known.texts.is_empty() {
            plan.labelled_findings().for_each(|(label, finding)| {
                known.add(&finding.text, finding.alias.iter().cloned().chain([label.to_string()]));
            });
        }
        let fresh: Vec<_> = draft.findings.iter().filter(|report| !known.has(report)).collect();
        for report in fresh {
            known.add(&report.text, report.alias.clone());
            new.push(report.clone());
        }
    }
    new
}

/// The findings seen so far, by their text and by the names that they go by.
#[derive(Default)]
struct Known {
    texts: std::collections::HashSet<Wording>,
    by_name: std::collections::HashMap<String, Vec<Wording>>,
}

impl Known {
    fn add(&mut self, text: &str, names: impl IntoIterator<Item = String>) {
        let wording = Wording::of(text);
        for name in names {
            self.by_name.entry(name.to_uppercase()).or_default().push(wording.clone());
        }
        self.texts.insert(wording);
    }

    /// Under a known name, a line with no severity is a remark on that finding.
    fn has(&self, report: &Report) -> bool {
        let wording = Wording::of(&report.text);
        let namesakes =
            report.alias.as_ref().and_then(|name| self.by_name.get(&name.to_uppercase()));
        self.texts.contains(&wording)
            || namesakes.is_some_and(|texts| {
                report.severity.is_none() || texts.iter().any(|t| t.likeness(&wording) >= REWORDED)
            })
    }
}
