//! A digest of a plan, of bounded size. Everyday reads need nothing else.

use planlog_format::BlobHash;
use serde::{Deserialize, Serialize};

use crate::graph::Advice;
use crate::model::{DocName, MAX_ROLES, Severity};
use crate::state::{
    Board, Decision, Finding, Hold, Label, OtherWork, Plan, Position, State, WorkFigures, WorkGraph,
};
use crate::words::clip;

/// How many items each list of a summary shows.
const SHOWN: usize = 8;
const TEXT_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub position: Position,
    pub state: State,
    /// The stated summary, or else the spec's.
    pub about: Option<String>,
    pub findings: usize,
    pub open: FindingSet,
    pub needing_spec_change: FindingSet,
    pub blocking: FindingSet,
    pub awaiting_amendment: FindingSet,
    pub at_gate: FindingSet,
    pub resolved: FindingSet,
    pub decisions: usize,
    /// The newest that still stand, as `topic: choice`.
    pub recent_decisions: Vec<(Label, String)>,
    pub documents: Vec<DocName>,
    /// The text hash of the spec, while a change to it would be an amendment.
    pub settled_spec: Option<BlobHash>,
    pub graph: Option<GraphFigures>,
    pub graph_problem: Option<String>,
    pub work: Option<WorkFigures>,
    pub is_working: bool,
    pub high_overlap: bool,
}

/// A set of findings: its size, and its most severe members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingSet {
    pub count: usize,
    pub worst: Vec<Headline>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Headline {
    pub label: Label,
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphFigures {
    pub units: usize,
    pub width: usize,
    pub critical_path: usize,
    pub advice: Advice,
}

impl Summary {
    /// Takes the work of other worktrees and branches into account. This summary is of `plan`.
    pub fn add_other_work(&mut self, plan: &Plan, other: &OtherWork) {
        self.work = Board::new(plan, other).figures();
    }
}

impl Plan {
    pub fn summary(&self) -> Summary {
        let those = |keep: &dyn Fn(&Finding) -> bool| {
            FindingSet::of(self.labelled_findings().filter(|(_, f)| f.is_open() && keep(f)))
        };
        let gate_findings = self.position.gate().map_or(&[][..], |gate| &gate.findings);
        let at_gate = self.labels(gate_findings).map(|l| (l, &self.findings[l.number - 1]));
        let standing = self.standing_decisions().rev();
        let headline = |(label, Decision { choice, .. }): (Label, &Decision)| {
            (label, format!("{}: {}", clip(&choice.topic, 50), clip(&choice.chosen, 70)))
        };
        Summary {
            position: self.position.clone(),
            state: self.state(),
            about: self
                .position
                .flow
                .rules()
                .about(self)
                .as_deref()
                .or(self.about())
                .map(|text| clip(text, 300)),
            findings: self.findings.len(),
            open: those(&|_| true),
            needing_spec_change: those(&Finding::needs_spec_change),
            blocking: those(&|finding| finding.hold == Some(Hold::Plan)),
            awaiting_amendment: those(&|finding| finding.hold == Some(Hold::Execution)),
            at_gate: FindingSet::of(at_gate),
            resolved: FindingSet::of(
                self.labelled_findings().filter(|(_, finding)| !finding.is_open()),
            ),
            decisions: self.decisions.len(),
            recent_decisions: standing.take(SHOWN).map(headline).collect(),
            documents: self.documents.keys().take(2 * MAX_ROLES).cloned().collect(),
            settled_spec: self
                .spec
                .settled
                .filter(|_| self.position.is_specified())
                .map(|v| v.text),
            graph: self.graph_figures(),
            graph_problem: self.spec.problem.as_deref().map(|text| clip(text, 300)),
            work: Board::alone(self).figures(),
            is_working: self.is_working(),
            high_overlap: self.has_high_overlap(),
        }
    }

    pub fn about(&self) -> Option<&str> {
        self.position.summary.as_deref().or(self.spec.digest.summary.as_deref())
    }

    pub fn graph_figures(&self) -> Option<GraphFigures> {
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
        let (mut count, mut worst) = (0, Vec::<(Label, &Finding)>::new());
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
            text: clip(&finding.text, TEXT_CHARS),
        };
        Self { count, worst: worst.into_iter().map(headline).collect() }
    }

    /// The labels shown, separated by spaces, as a command takes them.
    pub fn labels(&self) -> String {
        self.worst.iter().map(|line| line.label.to_string()).collect::<Vec<_>>().join(" ")
    }
}
