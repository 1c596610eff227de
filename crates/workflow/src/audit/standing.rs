//! What an audit reports about the plan as it stands after its last event.

use std::collections::BTreeMap;

use super::{Audit, Concern, Observation};
use crate::event::{Action, Event};
use crate::model::{AssessmentPhase, Severity, TriagePath};
use crate::state::Plan;
use crate::words::list;

impl Audit {
    pub(super) fn observe_standing(&mut self, plan: &Plan, events: &[Event]) {
        let places: BTreeMap<_, _> = events.iter().map(Event::id).zip(0..).collect();
        for (id, (label, finding)) in plan.findings.keys().zip(plan.labelled_findings()) {
            if finding.is_open() && finding.severity == Severity::Critical {
                let detail = format!("{label} is still open: {}", finding.text);
                self.observations.push(Observation {
                    event: places[&id.event],
                    concern: Concern::OpenCritical,
                    detail,
                });
            }
        }
        for (id, detail) in &plan.work.clashes {
            self.observations.push(Observation {
                event: places[id],
                concern: Concern::Clash,
                detail: detail.clone(),
            });
        }
        let position = &plan.position;
        let last_edit = plan.spec.edits().next_back().map(|edit| places[&edit.event]);
        let is_listed = |event| {
            self.observations
                .iter()
                .any(|seen| (seen.event, seen.concern) == (event, Concern::AmendmentAfterReview))
        };
        if let Some(event) = last_edit
            .filter(|&event| position.outdated_reviews().next().is_some() && !is_listed(event))
        {
            let detail =
                format!("merged in, and not seen by {}", list(position.outdated_reviews()));
            self.observations.push(Observation {
                event,
                concern: Concern::AmendmentAfterReview,
                detail,
            });
        }
        let was_imported =
            matches!(events.get(1).and_then(Event::action), Some(Action::Imported(_)));
        let due = [
            (AssessmentPhase::Preflight, position.current != Some(0)),
            (AssessmentPhase::Postflight, position.current.is_none() || position.abandoned),
        ];
        for (phase, is_due) in due {
            let applies =
                !was_imported && position.path().is_some_and(|path| path != TriagePath::Light);
            if applies && is_due && !position.assessed.contains(&phase) {
                let detail = format!("no {phase} assessment was made");
                self.observations.push(Observation {
                    event: events.len() - 1,
                    concern: Concern::MissingAssessment,
                    detail,
                });
            }
        }
    }
}
