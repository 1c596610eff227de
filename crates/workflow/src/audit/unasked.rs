//! What agents did without asking: the things that a person might have wanted a say in.

use std::collections::HashMap;

use super::{Concern, Observation};
use crate::event::{Action, Answered, Completed, Event};
use crate::model::{Answer, RecordId, Resolution, Severity, Shortfall, StageKey};
use crate::replay::{Fate, Timeline};
use crate::state::{Label, Plan};
use crate::words::clip;

/// How much of a finding's text an audit quotes, so that there is room for the reason.
const QUOTED_CHARS: usize = 80;

/// One thing that an agent settled, with no evidence that a person had a part in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Unasked {
    /// The index of the event that did it.
    pub event: usize,
    /// What kind of thing it is.
    pub concern: Concern,
    /// What the agent did, as the start of a sentence: `Skipped the stage review`.
    pub deed: String,
    /// The finding that the agent closed, if that is what it did.
    pub finding: Option<RecordId>,
    /// The reason that the agent gave, if any.
    pub reason: Option<String>,
}

impl Unasked {
    /// All such things in a history, in replay order. `plan` is what `events` replay to. An event
    /// that was undone does not count, and neither does the closing of a finding that was reopened.
    pub fn all(plan: &Plan, events: &[Event]) -> Vec<Self> {
        let timeline = Timeline::of_replayed(plan, events);
        let mut found = Vec::new();
        // For each closed finding: how it was closed, and the deed if that was an agent's.
        let mut closed = HashMap::<RecordId, Vec<(Resolution, Option<Self>)>>::new();
        for (index, event) in events.iter().enumerate() {
            let Some((envelope, action)) = event.known() else { continue };
            let fate = timeline.fate(event);
            if fate == Fate::Undone {
                continue;
            }
            let is_agents = envelope.actor.is_agent();
            if is_agents && fate == Fate::Stands {
                found.extend(moves(index, action));
            }
            if let Action::FindingsReopened { findings, .. } = action {
                for id in findings {
                    closed.remove(id);
                }
            }
            for (id, resolution, note) in closings(event, action) {
                let earlier = closed.entry(id).or_default();
                if earlier.iter().all(|(how, _)| *how != resolution) {
                    let deed = Self::closing(index, plan, id, resolution, note);
                    earlier.push((resolution, deed.filter(|_| is_agents)));
                }
            }
        }
        found.extend(closed.into_values().flatten().filter_map(|(_, deed)| deed));
        found.sort_by_key(|unasked| (unasked.event, unasked.finding));
        found
    }

    /// The audit's item for this. It is absent if every audit has one already, whoever did it.
    pub(super) fn observation(&self, plan: &Plan) -> Option<Observation> {
        use Concern::{AgentAcceptedRisk, AgentClosedCritical, AgentSkip};
        if !matches!(self.concern, AgentClosedCritical | AgentAcceptedRisk | AgentSkip) {
            return None;
        }
        let mut detail = self.deed.clone();
        if let Some(finding) = self.finding.and_then(|id| plan.findings.get(&id)) {
            detail += &format!(" ({})", clip(&finding.text, QUOTED_CHARS));
        }
        if let Some(reason) = &self.reason {
            detail += &format!(": {reason}");
        }
        Some(Observation { event: self.event, concern: self.concern, detail, byline: None })
    }

    fn new(event: usize, concern: Concern, deed: String, reason: Option<&str>) -> Self {
        let reason = reason.filter(|reason| !reason.trim().is_empty()).map(String::from);
        Self { event, concern, deed, finding: None, reason }
    }

    /// Absent if the finding is open again, or if closing it so is everyday work.
    fn closing(
        event: usize,
        plan: &Plan,
        id: RecordId,
        resolution: Resolution,
        note: Option<&str>,
    ) -> Option<Self> {
        let (index, _, finding) = plan.findings.get_full(&id)?;
        if finding.is_open() {
            return None;
        }
        let label = Label::finding(index);
        let severity = finding.severity;
        let (concern, deed) = if severity == Severity::Critical {
            let deed = format!("Closed the critical finding {label} as {resolution}");
            (Concern::AgentClosedCritical, deed)
        } else if resolution == Resolution::Accepted {
            (Concern::AgentAcceptedRisk, format!("Accepted the {severity} risk {label}"))
        } else if resolution == Resolution::Deferred && severity.is_serious() {
            (Concern::AgentAcceptedRisk, format!("Deferred the {severity} risk {label}"))
        } else {
            return None;
        };
        Some(Self { finding: Some(id), ..Self::new(event, concern, deed, note) })
    }
}

/// The findings that an action closes, each with its resolution and the reason for that.
fn closings<'a>(event: &Event, action: &'a Action) -> Vec<(RecordId, Resolution, Option<&'a str>)> {
    let each = |ids: &[RecordId], how, note| ids.iter().map(|id| (*id, how, note)).collect();
    let mut closed: Vec<_> = match action {
        Action::FindingsResolved { findings, resolution, note } => {
            each(findings, *resolution, Some(note.as_str()))
        }
        Action::Saved(saved) => each(&saved.fixes, Resolution::Fixed, saved.note.as_deref()),
        // Whoever runs an import did not settle what the folder says.
        Action::Imported(_) => return Vec::new(),
        _ => match action.parts().fixed {
            Some((findings, note)) => each(findings, Resolution::Fixed, Some(note)),
            None => Vec::new(),
        },
    };
    let Some(review) = action.review() else { return closed };
    for look in &review.earlier {
        if let Some(resolution) = look.standing.resolution() {
            closed.push((look.finding, resolution, Some(&look.evidence)));
        }
    }
    for (index, raised) in review.findings.iter().enumerate() {
        if let Some(resolution) = raised.finding.resolved {
            closed.push((RecordId { event: event.id(), index }, resolution, None));
        }
    }
    closed
}

/// What an agent's action settles, apart from findings.
fn moves(event: usize, action: &Action) -> Vec<Unasked> {
    let one = |concern, deed, reason| vec![Unasked::new(event, concern, deed, reason)];
    match action {
        Action::Skipped { stage, reason, .. } => vec![skip(event, stage, Some(reason))],
        Action::Triaged { triage, .. } if triage.is_override() => {
            let deed = format!("Took the {} path instead of {}", triage.path, triage.recommended);
            one(Concern::Override, deed, triage.reason.as_deref())
        }
        Action::Completed(done) => ending_short(event, done).into_iter().collect(),
        Action::UnitDone(done) if done.reason.is_some() => {
            let deed = format!("Finished {} although its check had failed", done.unit);
            one(Concern::FailedCheck, deed, done.reason.as_deref())
        }
        Action::Answered(answered) => answer(event, answered),
        Action::RosterAdjusted(adjustment) => {
            let deed = format!("Changed the roster of {} for a person", adjustment.stage);
            one(Concern::RelayedAnswer, deed, None)
        }
        Action::Settled { side, reason, .. } => {
            let deed = format!("Settled a merge for a person ({side})");
            one(Concern::RelayedAnswer, deed, reason.as_deref())
        }
        _ => Vec::new(),
    }
}

fn skip(event: usize, stage: &StageKey, reason: Option<&str>) -> Unasked {
    Unasked::new(event, Concern::AgentSkip, format!("Skipped the stage {stage}"), reason)
}

fn ending_short(event: usize, done: &Completed) -> Option<Unasked> {
    let (concern, how) = match done.shortfall? {
        Shortfall::NothingBuilt => (Concern::NothingBuilt, "with nothing built"),
        Shortfall::Unverified => (Concern::Unverified, "unverified"),
        Shortfall::Unmet => (Concern::UnmetCriteria, "although its verifier found it wanting"),
        Shortfall::OpenTasks => (Concern::OpenTasks, "with open tasks"),
    };
    Some(Unasked::new(event, concern, format!("Ended the work {how}"), done.reason.as_deref()))
}

fn answer(event: usize, answered: &Answered) -> Vec<Unasked> {
    let Answered { gate, subject, option, reason, advance, .. } = answered;
    // Asking to see the plan settles nothing.
    if *option == Answer::Show {
        return Vec::new();
    }
    let on = subject.as_ref().map(|subject| format!(" on {subject}")).unwrap_or_default();
    let deed = format!("Answered “{option}” for a person at the {gate} gate{on}");
    let mut found = vec![Unasked::new(event, Concern::RelayedAnswer, deed, reason.as_deref())];
    for stage in advance.iter().flat_map(|advance| &advance.skipped) {
        found.push(skip(event, stage, reason.as_deref()));
    }
    found
}
