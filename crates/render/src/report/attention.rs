//! What an audit found, grouped for a reviewer.

use std::collections::BTreeMap;

use planlog_workflow::{Concern, Observation, clip};
use serde::Serialize;

use crate::text::for_terminal;

const DETAIL_CHARS: usize = 300;

/// The observations of one kind.
#[derive(Serialize)]
pub(super) struct Attention {
    title: &'static str,
    /// Whether a rule was set aside or a review went stale. Otherwise the workflow took its course.
    grave: bool,
    count: usize,
    /// Event numbers, and what happened.
    items: Vec<(usize, String)>,
}

/// Groups the observations by kind, with the grave kinds first.
/// Without `with_items`, a group has only its count.
pub(super) fn groups(observations: &[Observation], with_items: bool) -> Vec<Attention> {
    let mut groups = BTreeMap::new();
    for Observation { event, concern, detail, .. } in observations {
        let Some(empty) = empty_group(*concern) else { continue };
        let group = groups.entry((!empty.grave, *concern)).or_insert(empty);
        group.count += 1;
        if with_items {
            group.items.push((event + 1, for_terminal(&clip(detail, DETAIL_CHARS)).into()));
        }
    }
    groups.into_values().collect()
}

/// Findings and damage get no group, since the page shows them anyway. Nor do the kinds that only
/// the audit of a change has.
fn empty_group(concern: Concern) -> Option<Attention> {
    let grave = |title| Some(Attention { title, grave: true, count: 0, items: Vec::new() });
    let routine = |title| Some(Attention { title, grave: false, count: 0, items: Vec::new() });
    match concern {
        Concern::Damaged
        | Concern::OpenCritical
        | Concern::SetAside
        | Concern::Deleted
        | Concern::UnplannedFile
        | Concern::UnbuiltUnit
        | Concern::AgentClosedCritical
        | Concern::AgentAcceptedRisk
        | Concern::AgentSkip => None,
        Concern::RuleViolation => grave("Against the rules"),
        Concern::BadSeal => grave("Bad seals"),
        Concern::Unsealed => grave("Not sealed"),
        Concern::Override => grave("Overrides"),
        Concern::UndoneRegression => grave("Regressions undone"),
        Concern::AmendmentAfterReview => grave("Amendments after review"),
        Concern::OutsideChange => grave("Files changed while planning"),
        Concern::OutsideOwnership => grave("Changes outside a unit's files"),
        Concern::EmptyUnit => grave("Units finished without their work"),
        Concern::Clash => grave("Work that clashed in a merge"),
        Concern::AcceptedGap => grave("Gaps accepted"),
        Concern::LapsedApproval => grave("Lapsed approvals"),
        Concern::NothingBuilt => grave("Completed with nothing built"),
        Concern::UnmetCriteria => grave("Completed against its verifier"),
        Concern::LowConfidence => grave("Low confidence"),
        Concern::TaskDropped => grave("Tasks deleted while open"),
        Concern::TaskUnticked => grave("Tasks unticked"),
        Concern::OpenTasks => grave("Closed with open tasks"),
        Concern::SpecChanged => grave("Specs changed after work began"),
        Concern::TaskReworded => routine("Tasks reworded"),
        Concern::Skip => routine("Skipped stages"),
        Concern::Unverified => routine("Completed with no verifier"),
        Concern::Regression => routine("Regressions"),
        Concern::Carry => routine("Results carried over"),
        Concern::TakeOver => routine("Claims taken over"),
        Concern::FailedCheck => routine("Failed checks"),
        Concern::MissingConfidence => routine("No confidence stated"),
        Concern::UnknownCritical => routine("Imported critical findings with no status"),
        Concern::MissingAssessment => routine("Missing self-assessments"),
        Concern::RelayedAnswer => routine("Answers relayed by an agent"),
        Concern::Pause => routine("Pauses"),
        Concern::Undo => routine("Undo and redo"),
        Concern::Redaction => routine("Redactions"),
        Concern::Overruled => routine("Moves overruled in a merge"),
        Concern::NoEffect => routine("Events with no effect"),
    }
}
