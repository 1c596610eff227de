//! What an audit found, grouped for a reviewer.

use std::collections::BTreeMap;

use planlog_workflow::{Concern, Observation, clip};
use serde::Serialize;

use crate::text::for_terminal;

const DETAIL_CHARS: usize = 300;

#[derive(Serialize)]
pub struct Attention {
    title: &'static str,
    /// A rule was set aside or a review went stale, as against the workflow taking its course.
    grave: bool,
    count: usize,
    /// Event numbers, and what happened.
    items: Vec<(usize, String)>,
}

/// Grave ones first. Open findings and damage are left out, since the page has them anyway.
pub fn groups(observations: &[Observation], with_items: bool) -> Vec<Attention> {
    let mut groups = BTreeMap::new();
    for Observation { event, concern, detail } in observations {
        let Some((title, grave)) = heading(*concern) else { continue };
        let empty = Attention { title, grave, count: 0, items: Vec::new() };
        let group = groups.entry((!grave, *concern)).or_insert(empty);
        group.count += 1;
        if with_items {
            group.items.push((event + 1, for_terminal(&clip(detail, DETAIL_CHARS)).into()));
        }
    }
    groups.into_values().collect()
}

fn heading(concern: Concern) -> Option<(&'static str, bool)> {
    use Concern::*;
    Some(match concern {
        Damaged | OpenCritical | SetAside | Deleted => return None,
        RuleViolation => ("Against the rules", true),
        BadSeal => ("Bad seals", true),
        Unsealed => ("Not sealed", true),
        Override => ("Overrides", true),
        UndoneRegression => ("Regressions undone", true),
        AmendmentAfterReview => ("Amendments after review", true),
        OutsideChange => ("Files changed while planning", true),
        OutsideOwnership => ("Changes outside a unit's files", true),
        Clash => ("Work that clashed in a merge", true),
        AcceptedGap => ("Gaps accepted", true),
        LapsedApproval => ("Lapsed approvals", true),
        LowConfidence => ("Low confidence", true),
        Skip => ("Skipped stages", false),
        Regression => ("Regressions", false),
        Carry => ("Results carried over", false),
        TakeOver => ("Claims taken over", false),
        FailedCheck => ("Failed checks", false),
        MissingConfidence => ("No confidence stated", false),
        MissingAssessment => ("Missing self-assessments", false),
        RelayedAnswer => ("Answers relayed by an agent", false),
        Undo => ("Undo and redo", false),
        Redaction => ("Redactions", false),
        Overruled => ("Moves overruled in a merge", false),
        NoEffect => ("Events with no effect", false),
    })
}
