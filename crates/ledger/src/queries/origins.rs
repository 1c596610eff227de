//! The story behind some code: its plan and unit, and what was decided, found and approved.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use planlog_documents::sections;
use planlog_format::{Actor, Timestamp};
use planlog_workflow::{
    Action, Answer, Bearing, Causes, Check, Choice, Fate, GateKind, Label, Plan, Resolution,
    Severity, State, Unit,
};
use serde::Serialize;

use super::trace::Share;
use super::why::{Link, about_unit, link};
use crate::name::PlanName;

/// Which planned work some code came from.
#[derive(Debug, Serialize)]
pub struct CodeExplanation {
    /// What was asked about, in words.
    pub subject: String,
    /// Each unit, and each plan's work outside any unit, that has a share in the code. The oldest
    /// comes first.
    pub origins: Vec<Origin>,
    /// The events behind each of those, in the same order.
    pub chain: Vec<Link>,
}

/// One unit's share in some code, and what lies behind the unit.
#[derive(Debug, Serialize)]
pub struct Origin {
    /// The plan's name.
    pub plan: PlanName,
    /// The unit's id. Absent for work outside any unit.
    pub unit: Option<String>,
    /// The labels of the decisions in `decided`.
    pub decisions: Vec<Label>,
    /// The labels of the findings in `found`.
    pub findings: Vec<Label>,
    /// What the plan is for, if it says.
    pub about: Option<String>,
    /// The plan's condition. Absent if its folder is no longer here.
    pub state: Option<State>,
    /// What the unit was to do, unless the spec no longer has the unit.
    pub task: Option<String>,
    /// The titles of the spec's sections that name the unit or the file.
    pub sections: Vec<String>,
    /// How many of the lines that were asked about come from this work.
    pub lines: usize,
    /// When the work was last finished.
    pub at: Timestamp,
    /// Who finished it.
    pub actor: Actor,
    /// What they said of it, if anything.
    pub note: Option<String>,
    /// The check that it passed, if one was run.
    pub check: Option<Check>,
    /// The decisions that still stand and bear on the work, the closest first.
    pub decided: Vec<DecisionBehind>,
    /// The findings that bear on the work, the closest first.
    pub found: Vec<FindingBehind>,
    /// The answers that approved the plan or this unit, oldest first.
    pub approvals: Vec<Link>,
}

/// A decision behind some code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DecisionBehind {
    /// The decision's label in its plan.
    pub label: Label,
    /// What was chosen and why, and what was rejected.
    #[serde(flatten)]
    pub choice: Choice,
}

/// A finding behind some code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FindingBehind {
    /// The finding's label in its plan.
    pub label: Label,
    /// How much it matters.
    pub severity: Severity,
    /// What was found.
    pub text: String,
    /// How it was closed. Absent while it is open.
    pub resolution: Option<Resolution>,
}

impl CodeExplanation {
    /// Tells the story of `shares`, which are in the order of time.
    pub(super) fn of(subject: String, shares: &[Share]) -> Self {
        let mut by_unit = IndexMap::<_, Vec<_>>::new();
        for share in shares {
            let plan = share.work.plan.moment.plan.position.origin;
            by_unit.entry((plan, share.work.unit())).or_default().push(share);
        }
        let mut explanation = Self { subject, origins: Vec::new(), chain: Vec::new() };
        let mut linked = BTreeSet::new();
        for shares in by_unit.values() {
            let Some((origin, chain)) = story(shares) else { continue };
            explanation.origins.push(origin);
            explanation.chain.extend(chain.into_iter().filter(|link| linked.insert(link.id)));
        }
        explanation
    }
}

/// The origin and the chain of the `shares` of one unit.
fn story(shares: &[&Share]) -> Option<(Origin, Vec<Link>)> {
    let last = &shares.last()?.work;
    let (envelope, action) = last.event().known()?;
    let opened = &last.plan;
    let plan = &opened.moment.plan;
    let causes = Causes::new(plan, &opened.moment.events);
    let link_at = |index| link(&causes, &opened.moment.name, opened.log.as_ref(), index);

    let unit = last.unit().and_then(|id| plan.unit(id).ok());
    // A record that names the file bears on the code, even if the unit did not own that file.
    let mut subject = unit.cloned().unwrap_or_default();
    subject.id = last.unit().unwrap_or_default().into();
    subject.files.extend(shares.iter().map(|share| share.path.clone()));
    let decided = decisions_behind(plan, &subject);
    let found = findings_behind(plan, &subject);
    let approvals = approvals(&causes, last.unit());

    let mut events: BTreeSet<_> = shares.iter().map(|share| share.work.index).collect();
    events.extend(last.unit().into_iter().flat_map(|id| about_unit(&causes, id)));
    events.extend(&approvals);
    let decision_ids =
        decided.iter().map(|it| plan.decisions.get_index(it.label.number - 1).map(|(id, _)| id));
    let finding_ids =
        found.iter().map(|it| plan.findings.get_index(it.label.number - 1).map(|(id, _)| id));
    events.extend(decision_ids.chain(finding_ids).flatten().flat_map(|id| causes.about(*id)));
    let chain = causes.with_causes(events).into_iter().filter_map(link_at).collect();

    let spec = opened.log.as_ref().map(|log| log.text(plan.spec.settled)).unwrap_or_default();
    let naming_it = sections(&spec).into_iter().filter(|section| subject.is_named_in(section.body));
    let origin = Origin {
        plan: opened.moment.name.clone(),
        unit: last.unit().map(String::from),
        decisions: decided.iter().map(|decision| decision.label).collect(),
        findings: found.iter().map(|finding| finding.label).collect(),
        about: plan.about().map(String::from),
        state: opened.log.as_ref().map(|_| plan.state()),
        task: unit.map(|unit| unit.description.clone()),
        sections: naming_it.map(|section| section.title).collect(),
        lines: shares.iter().map(|share| share.lines.len()).sum(),
        at: envelope.at,
        actor: envelope.actor.clone(),
        note: if let Action::UnitDone(done) = action { done.note.clone() } else { None },
        check: last.evidence().check.clone(),
        decided,
        found,
        approvals: approvals.into_iter().filter_map(link_at).collect(),
    };
    Some((origin, chain))
}

fn decisions_behind(plan: &Plan, subject: &Unit) -> Vec<DecisionBehind> {
    let mut behind = Vec::new();
    for (label, decision) in plan.standing_decisions() {
        let bearing = plan.bearing_on(subject, &decision.units, &decision.choice.to_string());
        if bearing != Bearing::None {
            behind.push((bearing, DecisionBehind { label, choice: decision.choice.clone() }));
        }
    }
    behind.sort_by_key(|(bearing, _)| *bearing);
    behind.into_iter().map(|(_, decision)| decision).collect()
}

/// Of the findings on the plan as a whole, only the serious ones are taken.
fn findings_behind(plan: &Plan, subject: &Unit) -> Vec<FindingBehind> {
    let mut behind = Vec::new();
    for (label, finding) in plan.labelled_findings() {
        let (severity, resolution) = (finding.severity, finding.resolution);
        let bearing = plan.bearing_on(subject, &finding.units, &finding.text);
        let bears =
            bearing == Bearing::Direct || (bearing == Bearing::General && severity.is_serious());
        if bears && !matches!(resolution, Some(Resolution::Invalid | Resolution::Duplicate)) {
            behind.push((
                bearing,
                FindingBehind { label, severity, text: finding.text.clone(), resolution },
            ));
        }
    }
    behind.sort_by_key(|(bearing, finding)| (*bearing, finding.severity));
    behind.into_iter().map(|(_, finding)| finding).collect()
}

/// The standing answers that approved the plan's documents, or the result of `unit`.
fn approvals(causes: &Causes, unit: Option<&str>) -> Vec<usize> {
    let approves = |action: &Action| {
        action.answer().is_some_and(|answered| match answered.gate {
            GateKind::Task => answered.option == Answer::Approve && answered.unit() == unit,
            _ => !answered.approved.is_empty(),
        })
    };
    let stands = |index: &usize| causes.timeline.fate(&causes.events[*index]) == Fate::Stands;
    causes.matching(approves).filter(stands).collect()
}
