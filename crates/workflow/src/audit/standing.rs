//! What an audit reports about the plan as it stands after its last event.

use std::collections::BTreeMap;

use planlog_format::EventId;

use super::{Audit, Concern, Observation};
use crate::event::{Action, Event};
use crate::model::{AssessmentPhase, Byline, Resolution, Severity, TriagePath};
use crate::state::{Plan, Position};
use crate::words::{list, list_some};

/// The index of each event in replay order.
type Indexes = BTreeMap<EventId, usize>;

impl Audit {
    pub(super) fn observe_standing(&mut self, plan: &Plan, events: &[Event]) {
        let indexes: Indexes = events.iter().map(Event::id).zip(0..).collect();
        self.observe_criticals(plan, events, &indexes);
        for (id, detail) in &plan.work.clashes {
            self.observe(indexes[id], (Concern::Clash, detail.clone()));
        }
        self.observe_merged_amendment(plan, &indexes);
        self.observe_missing_assessments(&plan.position, events);
    }

    fn observe_criticals(&mut self, plan: &Plan, events: &[Event], indexes: &Indexes) {
        let mut unknown = Vec::<(usize, Option<Byline>, Vec<_>)>::new();
        for (id, (label, finding)) in plan.findings.keys().zip(plan.labelled_findings()) {
            if finding.severity != Severity::Critical {
                continue;
            }
            let event = indexes[&id.event];
            let byline = imported_byline(events, event, id.index);
            if finding.is_open() {
                let detail = format!("{label} is still open: {}", finding.text);
                self.observations.push(Observation {
                    event,
                    concern: Concern::OpenCritical,
                    detail,
                    byline,
                });
            } else if finding.resolution == Some(Resolution::Unknown) {
                match unknown.last_mut() {
                    Some((same_event, same_byline, labels))
                        if *same_event == event && *same_byline == byline =>
                    {
                        labels.push(label);
                    }
                    _ => unknown.push((event, byline, vec![label])),
                }
            }
        }
        for (event, byline, labels) in unknown {
            let detail = format!("the imported files give no status for {}", list_some(labels, 20));
            self.observations.push(Observation {
                event,
                concern: Concern::UnknownCritical,
                detail,
                byline,
            });
        }
    }

    /// An amendment on one branch can outdate a review on another, which neither event shows.
    fn observe_merged_amendment(&mut self, plan: &Plan, indexes: &Indexes) {
        let Some(last_edit) = plan.spec.edits().next_back() else { return };
        let event = indexes[&last_edit.event];
        let concern = Concern::AmendmentAfterReview;
        let outdated = list(plan.position.outdated_reviews());
        let is_listed =
            self.observations.iter().any(|seen| seen.event == event && seen.concern == concern);
        if !outdated.is_empty() && !is_listed {
            self.observe(event, (concern, format!("merged in, and not seen by {outdated}")));
        }
    }

    fn observe_missing_assessments(&mut self, position: &Position, events: &[Event]) {
        let was_imported =
            matches!(events.get(1).and_then(Event::action), Some(Action::Imported(_)));
        if was_imported || position.path().is_none_or(|path| path == TriagePath::Light) {
            return;
        }
        for &phase in AssessmentPhase::ALL {
            let is_due = match phase {
                AssessmentPhase::Preflight => position.current != Some(0),
                AssessmentPhase::Postflight => position.current.is_none() || position.abandoned,
            };
            if is_due && !position.assessed.contains(&phase) {
                let detail = format!("no {phase} assessment was made");
                self.observe(events.len() - 1, (Concern::MissingAssessment, detail));
            }
        }
    }
}

/// The byline of the finding at `index` in the event at `event`, if that event only took it in from
/// a file that others wrote.
fn imported_byline(events: &[Event], event: usize, index: usize) -> Option<Byline> {
    let review = events[event].action()?.review_from_files()?;
    Some(review.findings.get(index)?.finding.byline.clone().unwrap_or_default())
}
