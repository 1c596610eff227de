//! A digest of a plan, of bounded size. Everyday reads need nothing else.

use std::fmt;

use planlog_format::BlobHash;
use serde::{Deserialize, Serialize};

use crate::graph::Advice;
use crate::model::{
    Attainment, CriterionResult, DocName, GateKind, MAX_ROLES, Purpose, Severity, Unit,
};
use crate::registry::OwnDigest;
use crate::state::{
    Board, Finding, Hold, Label, OtherWork, Plan, Position, State, TaskFigures, WorkFigures,
    WorkGraph,
};
use crate::words::clip;

/// How many items each list of a summary shows.
const SHOWN: usize = 8;
/// How many documents a summary names: room for two from each role of the largest roster.
const SHOWN_DOCUMENTS: usize = 2 * MAX_ROLES;
/// How many of the units' paths a summary names.
const SHOWN_PATHS: usize = 200;

// The most characters that a summary keeps of each kind of text.
const FINDING_CHARS: usize = 120;
const TOPIC_CHARS: usize = 50;
const CHOICE_CHARS: usize = 70;
const PARAGRAPH_CHARS: usize = 300;

/// What `status`, `next` and `list` show of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Where the plan stands.
    pub position: Position,
    /// The plan's condition, in one word.
    pub state: State,
    /// What the plan is about, shortened: the workflow's own words, or else [`Plan::about`].
    pub about: Option<String>,
    /// What everyday reads need of the workflow's own state.
    pub own: OwnDigest,
    /// How many findings the plan has, open or not.
    pub findings: usize,
    /// The open findings.
    pub open: FindingSet,
    /// The open findings that call for a change to the spec.
    pub needing_spec_change: FindingSet,
    /// Those of them that the work should not go on past.
    pub missing_from_spec: FindingSet,
    /// The open findings that stop every move forward.
    pub blocking: FindingSet,
    /// The open findings that execution waits for.
    pub awaiting_amendment: FindingSet,
    /// The findings at issue in the first open gate.
    pub at_gate: FindingSet,
    /// The closed findings.
    pub resolved: FindingSet,
    /// How many decisions the plan has, replaced or not.
    pub decisions: usize,
    /// The newest decisions that still stand, newest first, as `topic: choice`.
    pub recent_decisions: Vec<(Label, String)>,
    /// The newest note of a dead end, shortened.
    pub last_dead_end: Option<String>,
    /// The spec's open questions on which no decision stands.
    pub open_questions: Vec<String>,
    /// The first few success criteria that the last verifier did not find met, each in a line.
    pub unmet_criteria: Vec<String>,
    /// The names of the recorded documents, in order and up to a limit.
    pub documents: Vec<DocName>,
    /// The text hash of the spec, while a change to it would be an amendment.
    pub settled_spec: Option<BlobHash>,
    /// Whether a spec has been saved that differs from the one settled before.
    pub has_newer_spec: bool,
    /// The paths that the first units own, up to a limit. Empty in execution, and after the end.
    pub unit_paths: Vec<String>,
    /// The size of the work graph, if there is one.
    pub graph: Option<GraphFigures>,
    /// Why the settled spec no longer makes a graph, shortened.
    pub graph_problem: Option<String>,
    /// The state of the units. Absent until execution, or work on a unit, has begun.
    pub work: Option<WorkFigures>,
    /// How far the tasks have come, if the plan is a list of them.
    pub tasks: Option<TaskFigures>,
    /// Whether work may go on. A gate on one unit does not stop the work.
    pub is_working: bool,
    /// Whether over four fifths of the pre-mortem's findings were already covered.
    pub high_overlap: bool,
}

/// A set of findings: its size, and its most severe members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingSet {
    /// How many findings the set has.
    pub count: usize,
    /// The first few findings, most severe first.
    pub worst: Vec<Headline>,
}

/// A finding in one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Headline {
    /// The finding's label.
    pub label: Label,
    /// How much the finding matters.
    pub severity: Severity,
    /// The finding's text, shortened.
    pub text: String,
}

/// The size and shape of a work graph.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphFigures {
    /// How many units the graph has.
    pub units: usize,
    /// How many units the largest batch has.
    pub width: usize,
    /// How many units the longest chain of dependencies has.
    pub critical_path: usize,
    /// How strongly to suggest working in parallel.
    pub advice: Advice,
}

impl Summary {
    /// Takes the work of other worktrees and branches into account. `plan` must be the plan that
    /// this summary was made from.
    pub fn add_other_work(&mut self, plan: &Plan, other: &OtherWork) {
        self.work = Board::new(plan, other).figures();
    }

    /// The recorded documents that the first open gate asks about, if that gate is an approval.
    pub fn up_for_approval(&self) -> impl Iterator<Item = &DocName> {
        let position = &self.position;
        let approval = position.gate().filter(|gate| gate.kind == GateKind::Approval);
        let asked_at = approval.and_then(|gate| position.index_of(gate.stages.first()?));
        let names = asked_at.into_iter().flat_map(|index| position.under_approval(index));
        names.filter(|name| self.documents.contains(name))
    }
}

impl Plan {
    /// The plan's digest, without the work of other worktrees and branches.
    pub fn summary(&self) -> Summary {
        let workflow_about = self.position.flow.rules().about(self);
        let about = workflow_about.as_deref().or(self.about());
        let resolved = self.labelled_findings().filter(|(_, finding)| !finding.is_open());
        let settled_spec =
            if self.position.is_specified() { self.spec.settled_text() } else { None };
        Summary {
            position: self.position.clone(),
            state: self.state(),
            about: about.map(|text| clip(text, PARAGRAPH_CHARS)),
            own: self.position.flow.rules().digest(self),
            findings: self.findings.len(),
            open: self.open_findings_where(|_| true),
            needing_spec_change: self.open_findings_where(Finding::needs_spec_change),
            missing_from_spec: self.open_findings_where(|finding| {
                finding.is_pressing() && finding.needs_spec_change()
            }),
            blocking: self.open_findings_where(|finding| finding.hold == Some(Hold::Plan)),
            awaiting_amendment: self
                .open_findings_where(|finding| finding.hold == Some(Hold::Execution)),
            at_gate: self.findings_at_gate(),
            resolved: FindingSet::of(resolved),
            decisions: self.decisions.len(),
            recent_decisions: self.recent_decisions(),
            last_dead_end: self.last_dead_end.as_deref().map(|text| clip(text, PARAGRAPH_CHARS)),
            open_questions: self.open_questions().cloned().collect(),
            unmet_criteria: self.unmet_criteria(),
            documents: self.documents.keys().take(SHOWN_DOCUMENTS).cloned().collect(),
            settled_spec,
            has_newer_spec: self.has_newer_spec(),
            unit_paths: self.unit_paths(),
            graph: self.graph_figures(),
            graph_problem: self.spec.problem.as_deref().map(|text| clip(text, PARAGRAPH_CHARS)),
            work: Board::alone(self).figures(),
            tasks: self.task_figures(),
            is_working: self.is_working(),
            high_overlap: self.has_high_overlap(),
        }
    }

    fn open_findings_where(&self, keep: impl Fn(&Finding) -> bool) -> FindingSet {
        FindingSet::of(
            self.labelled_findings().filter(|(_, finding)| finding.is_open() && keep(finding)),
        )
    }

    fn findings_at_gate(&self) -> FindingSet {
        let ids: &[_] = match self.position.gate() {
            Some(gate) => &gate.findings,
            None => &[],
        };
        FindingSet::of(self.labels(ids).map(|label| (label, &self.findings[label.number - 1])))
    }

    fn unit_paths(&self) -> Vec<String> {
        if self.position.is_in(Purpose::Execute) || self.position.current.is_none() {
            return Vec::new();
        }
        self.spec.units().iter().flat_map(Unit::plain_paths).take(SHOWN_PATHS).collect()
    }

    fn has_newer_spec(&self) -> bool {
        let Some(settled) = self.spec.settled_text() else { return false };
        self.spec.versions.last() != Some(&settled)
    }

    fn unmet_criteria(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, CriterionResult { result, evidence, .. }) in self.criteria.iter().enumerate() {
            if *result != Attainment::Met && lines.len() < SHOWN {
                let name = CriterionResult::name(index);
                lines.push(clip(&format!("{name} is {result}. {evidence}"), PARAGRAPH_CHARS));
            }
        }
        lines
    }

    fn recent_decisions(&self) -> Vec<(Label, String)> {
        let mut recent = Vec::new();
        for (label, decision) in self.standing_decisions().rev().take(SHOWN) {
            let topic = clip(&decision.choice.topic, TOPIC_CHARS);
            let chosen = clip(&decision.choice.chosen, CHOICE_CHARS);
            recent.push((label, format!("{topic}: {chosen}")));
        }
        recent
    }

    /// The summary that the author stated, or else the spec's summary.
    pub fn about(&self) -> Option<&str> {
        self.position.summary.as_deref().or(self.spec.digest.summary.as_deref())
    }

    pub(crate) fn graph_figures(&self) -> Option<GraphFigures> {
        self.spec.graph.as_ref().map(|WorkGraph { units, schedule, .. }| GraphFigures {
            units: units.len(),
            width: schedule.width(),
            critical_path: schedule.critical_path.len(),
            advice: schedule.advice(self.position.preference()),
        })
    }
}

impl FindingSet {
    fn of<'a>(findings: impl Iterator<Item = (Label, &'a Finding)>) -> Self {
        let mut count = 0;
        let mut worst: Vec<(Label, &Finding)> = Vec::new();
        for (label, finding) in findings {
            count += 1;
            let place = worst.partition_point(|(_, other)| other.severity <= finding.severity);
            if place < SHOWN {
                worst.insert(place, (label, finding));
                worst.truncate(SHOWN);
            }
        }
        let headline = |(label, finding): (Label, &Finding)| Headline {
            label,
            severity: finding.severity,
            text: clip(&finding.text, FINDING_CHARS),
        };
        Self { count, worst: worst.into_iter().map(headline).collect() }
    }

    /// The labels shown, separated by spaces, as a command takes them.
    pub fn labels(&self) -> String {
        self.worst.iter().map(|line| line.label.to_string()).collect::<Vec<_>>().join(" ")
    }
}

impl Headline {
    /// The sentence that says where the findings stand whole.
    pub const IN_FULL: &str = "`planlog finding list --open --json` has each open finding in full.";
}

impl fmt::Display for Headline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}: {}", self.label, self.severity, self.text)
    }
}
