//! What an audit found, grouped and explained for a reviewer.

use std::collections::BTreeMap;

use planlog_workflow::{Concern, Observation};
use serde::Serialize;

use crate::text::for_terminal;

/// The observations of one kind.
#[derive(Serialize)]
pub(super) struct Attention {
    title: &'static str,
    /// What the kind means, for a reader who does not know planlog.
    #[serde(skip_serializing_if = "str::is_empty")]
    meaning: &'static str,
    /// Whether a rule was set aside or a review went stale. Otherwise the workflow took its course.
    grave: bool,
    count: usize,
    /// Event numbers, and what happened.
    items: Vec<(usize, String)>,
}

/// Groups the observations by kind, with the grave kinds first.
/// Without `with_items`, a group has only its title and count.
pub(super) fn groups(observations: &[Observation], with_items: bool) -> Vec<Attention> {
    let mut groups = BTreeMap::new();
    for Observation { event, concern, detail, .. } in observations {
        let Some(empty) = empty_group(*concern) else { continue };
        let group = groups.entry((!empty.grave, *concern)).or_insert(empty);
        group.count += 1;
        if with_items {
            group.items.push((event + 1, for_terminal(detail).into()));
        } else {
            group.meaning = "";
        }
    }
    groups.into_values().collect()
}

/// Findings and damage get no group, since the page shows them anyway. Nor do the kinds that only
/// the audit of a change has. A title that speaks for itself has no meaning.
fn empty_group(concern: Concern) -> Option<Attention> {
    let group =
        |title, meaning, grave| Some(Attention { title, meaning, grave, count: 0, items: vec![] });
    let grave = |title, meaning| group(title, meaning, true);
    let routine = |title, meaning| group(title, meaning, false);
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
        Concern::RuleViolation => grave("Against the rules", "planlog would have refused these."),
        Concern::BadSeal => grave("Bad seals", "A signature of the log does not hold."),
        Concern::Unsealed => grave("Not sealed", "Nobody has signed the log as it stands."),
        Concern::Override => grave("Overrides", "Someone went against the workflow's advice."),
        Concern::UndoneRegression => {
            grave("Regressions undone", "A return to an earlier stage was taken back.")
        }
        Concern::AmendmentAfterReview => {
            grave("Amendments after review", "The reviewers saw an earlier text.")
        }
        Concern::OutsideChange => {
            grave("Files changed while planning", "Code changed before the plan was ready.")
        }
        Concern::OutsideOwnership => grave("Changes outside a unit's files", ""),
        Concern::EmptyUnit => grave("Units finished without their work", ""),
        Concern::Clash => {
            grave("Work that clashed in a merge", "Two branches worked on one unit or file.")
        }
        Concern::AcceptedGap => grave("Gaps accepted", "Some of the plan's history is missing."),
        Concern::LapsedApproval => {
            grave("Lapsed approvals", "A document changed after a person had approved it.")
        }
        Concern::NothingBuilt => grave("Completed with nothing built", ""),
        Concern::UnmetCriteria => {
            grave("Completed against its verifier", "The last check of the work had failed.")
        }
        Concern::LowConfidence => {
            grave("Low confidence", "The author rated a stage's result under 0.5, out of 1.")
        }
        Concern::TaskDropped => grave("Tasks deleted while open", ""),
        Concern::TaskUnticked => grave("Tasks unticked", ""),
        Concern::OpenTasks => grave("Closed with open tasks", ""),
        Concern::SpecChanged => grave("Specs changed after work began", ""),
        Concern::TaskReworded => routine("Tasks reworded", ""),
        Concern::Skip => routine("Skipped stages", ""),
        Concern::Unverified => {
            routine("Completed with no verifier", "Nobody checked the work against the spec.")
        }
        Concern::Regression => routine("Regressions", "The plan went back to an earlier stage."),
        Concern::Carry => routine(
            "Results carried over",
            "After the plan went back, a stage kept its earlier result and was not done again.",
        ),
        Concern::TakeOver => routine("Claims taken over", "A unit was taken from its worker."),
        Concern::FailedCheck => routine("Failed checks", "The command that tests a unit failed."),
        Concern::MissingConfidence => {
            routine("No confidence stated", "The author did not rate a stage's result.")
        }
        Concern::UnknownCritical => routine(
            "Imported critical findings with no status",
            "The imported files do not say whether these were dealt with.",
        ),
        Concern::MissingAssessment => routine(
            "Missing self-assessments",
            "An agent rates its own grasp of the work before it (preflight) and after (postflight).",
        ),
        Concern::RelayedAnswer => routine(
            "Answers relayed by an agent",
            "The question was for a person, and the log cannot show that one was asked.",
        ),
        Concern::Pause => routine(
            "Pauses",
            "The guard keeps agents from editing code too early, except in a pause.",
        ),
        Concern::Undo => routine("Undo and redo", ""),
        Concern::Redaction => routine("Redactions", "Text was removed from the log for good."),
        Concern::Overruled => {
            routine("Moves overruled in a merge", "Two branches had each moved the plan on.")
        }
        Concern::NoEffect => routine("Events with no effect", ""),
    }
}
