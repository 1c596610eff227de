//! An event in words, for `HISTORY.md` and `planlog log`.

use std::fmt::Display;

use planlog_format::EventId;
use planlog_workflow::{
    Action, Adjustment, Advance, Answered, Attainment, Completed, Created, CriterionResult, Event,
    Evidence, Handling, Label, NoteKind, Plan, Purpose, RaisedFinding, RecordId, Regressed, Review,
    Ruling, Saved, SecondLook, Severity, Triage, Turn, Usage, WrittenDecision, clip, count,
    lifecycle_actions, list, log_actions, own_actions, step_actions,
};

use crate::registry;

/// What an event did, as plain text that is not yet escaped. Each line starts with planlog's own
/// words, so a user's text never stands at the start of one.
pub struct Story {
    /// The event in one line.
    pub headline: String,
    /// Further lines, such as the findings that the event raised and the gates that it opened.
    pub details: Vec<String>,
}

impl Story {
    /// Tells of `event`. `plan` gives the labels, and may be at any later event. `log` is needed
    /// only to say what an undo or a redo was of.
    pub fn of(event: &Event, plan: &Plan, log: &[Event]) -> Self {
        let Some(action) = event.action() else {
            let headline = "An event that this version of planlog cannot read".into();
            return Self { headline, details: Vec::new() };
        };
        let mut details = particulars(action, plan);
        // An import's headline counts its findings, and an added finding is its own headline.
        if let Some(review) = action.review()
            && !matches!(action, Action::Imported(_))
        {
            let in_headline = usize::from(matches!(action, Action::FindingAdded(_)));
            details.extend(finding_lines(review, event.id(), plan).skip(in_headline));
        }
        details.extend(listed("Belongs to", action.belongs_to()));
        if let Some((_, Turn { role, usage: Some(usage), .. })) = action.turn() {
            details.push(usage_line(role, usage));
        }
        for WrittenDecision { choice, .. } in action.decisions() {
            details.push(format!("Decided, {}: {}", choice.topic, choice.chosen));
        }
        details.extend(action.gates().map(|gate| format!("Gate: {}", gate.question())));
        Self { headline: headline(action, event.id(), plan, log), details }
    }
}

/// One line on the action of the event `id`.
#[deny(clippy::wildcard_enum_match_arm)]
fn headline(action: &Action, id: EventId, plan: &Plan, log: &[Event]) -> String {
    match action {
        Action::Created(created) => created_line(created),
        Action::Imported(imported) => format!(
            "Imported {}, {} and {}",
            count(imported.documents.len() + imported.originals.len(), "file"),
            count(imported.review.findings.len(), "finding"),
            count(imported.decisions.len(), "decision"),
        ),
        Action::Triaged { triage, .. } if triage.is_override() => {
            let Triage { path, recommended, reason, .. } = triage;
            let line = format!("Triaged to the {path} path, overriding {recommended}");
            with_remark(line, reason.as_ref())
        }
        Action::Triaged { triage, .. } => format!("Triaged to the {} path", triage.path),
        Action::Completed(completed) => {
            let Completed { stage, confidence, note, .. } = &**completed;
            let rated = prefixed(" with confidence ", *confidence);
            with_remark(format!("Completed {stage}{rated}"), note.as_ref())
        }
        Action::Skipped { stage, reason, .. } => format!("Skipped {stage}: {reason}"),
        Action::Regressed(regressed) => regressed_line(regressed),
        Action::Rechecked { stage } => format!("Began a recheck of {stage}"),
        Action::Answered(answered) => {
            let Answered { gate, subject, option, reason, .. } = &**answered;
            let subject = prefixed(" for ", subject.as_ref());
            with_remark(format!("Answered {option} at the {gate} gate{subject}"), reason.as_ref())
        }
        Action::Asked { stage, refreshed: None, .. } => format!("Put {stage} to a person"),
        Action::Asked { stage, refreshed: Some((added, removed)), .. } => {
            if plan.position.index_of(stage) == plan.position.index_for(Purpose::Team) {
                format!("Refreshed for team change (+{added}, -{removed}).")
            } else {
                format!("Reviewers refreshed (+{added}, -{removed}).")
            }
        }
        Action::RosterAdjusted(adjustment) => {
            let Adjustment { stage, added, removed, .. } = &**adjustment;
            let added = added.iter().map(|name| format!("+{name}"));
            let removed = removed.iter().map(|name| format!("-{name}"));
            format!("Adjusted the {stage}: {}", list(added.chain(removed)))
        }
        Action::Saved(saved) => saved_line(saved, plan),

        Action::UnitClaimed { unit, from: None, .. } => format!("Claimed {unit}"),
        Action::UnitClaimed { unit, from: Some(from), reason, .. } => {
            with_remark(format!("Took {unit} over from {from}"), reason.as_ref())
        }
        Action::UnitDone(done) => {
            let verb = if done.ticked.is_some() { "Ticked" } else { "Finished" };
            let task = done.task.as_ref().map(|words| format!(" “{words}”")).unwrap_or_default();
            with_remark(format!("{verb} {}{task}", done.unit), done.note.as_ref())
        }
        Action::CheckFailed { unit, check } => {
            with_remark(format!("The check of {unit} failed"), check.failure.as_ref())
        }
        Action::UnitFailed { unit, reason, .. } => format!("Gave up on {unit}: {reason}"),
        Action::UnitReleased { unit, reason, .. } => {
            with_remark(format!("Released {unit}"), reason.as_ref())
        }

        Action::FindingAdded(review) => {
            format!("Raised {}", finding_lines(review, id, plan).next().unwrap_or_default())
        }
        Action::Verdict { ruling, review, turn, .. } => {
            verdict_line(*ruling, review, turn.as_ref())
        }
        Action::Replied { stage, turn, .. } => {
            with_remark(format!("Recorded the reply of {} in {stage}", turn.role), turn.vote)
        }
        Action::StepFailed { stage, turn } => {
            let reason = turn.failure.as_ref().map(|failure| &failure.reason);
            with_remark(format!("A dead end: {} gave no reply in {stage}", turn.role), reason)
        }
        Action::ReviewersChosen { roles, .. } => format!("Chose the reviewers {}", list(roles)),

        Action::FindingsResolved { findings, resolution, note } => {
            format!("Resolved {} as {resolution}: {note}", finding_labels(findings, plan))
        }
        Action::FindingsReopened { findings, note } => {
            with_remark(format!("Reopened {}", finding_labels(findings, plan)), note.as_ref())
        }
        Action::Decided { choice, .. } => {
            let label = prefixed(" ", decision_label(RecordId { event: id, index: 0 }, plan));
            format!("Decided{label}, {}: {}", choice.topic, choice.chosen)
        }
        Action::Noted { kind, text, findings, .. } => {
            let what = match kind {
                NoteKind::Insight => "Noted",
                NoteKind::Mistake => "Noted a mistake",
                NoteKind::DeadEnd => "Noted a dead end",
            };
            if findings.is_empty() {
                format!("{what}: {text}")
            } else {
                format!("{what} on {}: {text}", finding_labels(findings, plan))
            }
        }
        Action::Assessed { phase, note, .. } => {
            with_remark(format!("Made the {phase} assessment"), note.as_ref())
        }

        Action::Paused { reason } => with_remark("Paused".into(), reason.as_ref()),
        Action::Resumed {} => "Resumed".into(),
        Action::Abandoned { reason } => format!("Abandoned: {reason}"),
        Action::Archived { reason } => with_remark("Archived".into(), reason.as_ref()),
        Action::Reopened { .. } => "Reopened the plan".into(),

        Action::Forked { from } => format!("Forked from {from}"),
        Action::Undone { event } => format!("Undid {}", mention_event(*event, plan, log)),
        Action::Redone { event } => format!("Redid {}", mention_event(*event, plan, log)),
        Action::Settled { side, reason, .. } => {
            with_remark(format!("Settled a merge in favour of ({side})"), reason.as_ref())
        }
        Action::Sealed { .. } => "Sealed the log up to here".into(),
        Action::Redaction(redaction) => {
            let size = events_and_blobs(redaction.events.len(), redaction.blobs.len());
            with_remark(format!("Redacted text in {size}"), redaction.reason.as_ref())
        }
        Action::GapsAccepted { events, blobs } => {
            let size = events_and_blobs(events.len(), blobs.len());
            format!("Went on without {size} that the journal lacks")
        }

        own_actions!() => registry::own_headline(action, id, plan),
    }
}

/// The details that only this type of action has.
#[deny(clippy::wildcard_enum_match_arm)]
fn particulars(action: &Action, plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    match action {
        Action::Imported(imported) => {
            if imported.state.as_ref().is_some_and(|state| state.pre_v2) {
                lines.push(registry::MIGRATED.into());
            }
            if let Some(statuses) = &imported.statuses {
                lines.extend(listed("Finished already", &statuses.finished));
                let closed: Vec<_> = statuses.closed.iter().map(|closed| closed.finding).collect();
                if !closed.is_empty() {
                    lines.push(format!(
                        "No longer counted as open: {}",
                        finding_labels(&closed, plan)
                    ));
                }
            }
        }
        Action::Triaged { triage, .. } => {
            lines.extend(listed("Steps", triage.steps));
            lines.extend(listed("Risks", &triage.risks));
            lines.extend(listed("Also", &triage.with));
        }
        Action::Completed(completed) => {
            lines.extend(listed("Kept the earlier result", &completed.carried));
            lines.extend(listed("Ended as it is", &completed.reason));
            lines.extend(listed("Recorded", completed.documents.keys()));
            lines.extend(listed("Changed outside the plan", &completed.outside));
            lines.extend(completed.evidence.iter().flat_map(|evidence| evidence_lines(evidence)));
            lines.extend(passed_stages_line(&completed.advance));
        }
        Action::Skipped { advance, .. } => lines.extend(passed_stages_line(advance)),
        Action::Regressed(regressed) => {
            lines.extend(listed("Removed from the folder", &regressed.discarded));
        }
        Action::Answered(answered) => {
            let Answered { regression, approved, advance, dropped, .. } = &**answered;
            let approved =
                approved.iter().map(|(name, version)| format!("{name} {}", version.text.short()));
            lines.extend(regression.as_deref().map(regressed_line));
            lines.extend(listed("Approved", approved));
            lines.extend(listed("Skipped", advance.iter().flat_map(|advance| &advance.skipped)));
            lines.extend(listed("Also dropped", dropped));
        }
        Action::Asked { documents, .. } => lines.extend(listed("Recorded", documents.keys())),
        Action::RosterAdjusted(adjustment) => {
            if adjustment.handling == Handling::Capped {
                lines.push("Using lightweight path (re-run cap reached).".into());
            }
        }
        Action::Saved(saved) => {
            if !saved.gates.is_empty() {
                lines.push("Approval is asked for again".into());
            }
        }
        Action::UnitDone(done) => {
            lines = evidence_lines(&done.evidence);
            lines.extend(listed("In spite of a failed check", &done.reason));
        }
        Action::Verdict { problem, form, turn, review, .. } => {
            let is_vote = turn.as_ref().is_some_and(|turn| turn.vote.is_some());
            if !is_vote && let Some(problem) = problem {
                lines.push(format!("Read as {form}: {problem}"));
            }
            lines.extend(judgement_lines(review, plan));
        }
        Action::Decided { choice, supersedes, .. } => {
            lines.extend(listed("Reason", [&choice.reason]));
            lines.extend(listed("Rejected", &choice.rejected));
            if let Some(label) = supersedes.and_then(|id| decision_label(id, plan)) {
                lines.push(format!("Supersedes {label}"));
            }
        }
        Action::Assessed { vectors, .. } => {
            let vectors = vectors.iter().map(|(name, value)| format!("{name} {value}"));
            lines.extend(listed("Vectors", vectors));
        }
        Action::Rechecked { .. }
        | Action::UnitClaimed { .. }
        | Action::CheckFailed { .. }
        | Action::UnitFailed { .. }
        | Action::UnitReleased { .. }
        | Action::FindingAdded(_)
        | Action::FindingsResolved { .. }
        | Action::FindingsReopened { .. }
        | Action::Noted { .. }
        | step_actions!()
        | lifecycle_actions!()
        | log_actions!() => {}
        own_actions!() => lines = registry::own_details(action, plan),
    }
    lines
}

fn created_line(Created { name, workflow, mode, summary, .. }: &Created) -> String {
    let mut usual_stages = workflow.stages.iter().filter(|stage| !stage.paths.is_empty());
    let has_debates = usual_stages.any(|stage| stage.purpose.needs_verdict());
    let mode = if has_debates { format!(", {mode} mode") } else { String::new() };
    with_remark(format!("Created {name} ({}{mode})", workflow.name), summary.as_ref())
}

fn regressed_line(Regressed { from, to, reason, .. }: &Regressed) -> String {
    format!("Went back from {from} to {to}: {reason}")
}

fn saved_line(saved: &Saved, plan: &Plan) -> String {
    let mut line = if saved.amendment.is_some() {
        "Amended the spec".into()
    } else if !saved.forgotten.is_empty() {
        format!("Let go of {}", list(&saved.forgotten))
    } else if saved.documents.is_empty() {
        "Explained the spec's change".into()
    } else {
        format!("Saved {}", list(saved.documents.keys()))
    };
    if !saved.fixes.is_empty() {
        line += &format!(", fixing {}", finding_labels(&saved.fixes, plan));
    }
    with_remark(line, saved.note.as_ref())
}

fn verdict_line(ruling: Option<Ruling>, review: &Review, turn: Option<&Turn>) -> String {
    let findings = count(review.findings.len(), "finding");
    if let Some(Turn { role, vote: Some(vote), .. }) = turn {
        return format!("Recorded {vote} from {role}, with {findings}");
    }
    if !review.criteria.is_empty() {
        let all = review.criteria.len();
        let met = review.criteria.iter().filter(|one| one.result == Attainment::Met).count();
        let new = count(review.findings.len(), "new finding");
        return format!("Verified the work, with {met} of {all} criteria met and {new}");
    }
    let stage = prefixed(" for ", review.stage.as_ref());
    let ruling = ruling.map(|ruling| format!(", {ruling},")).unwrap_or_default();
    format!("Recorded a verdict{stage}{ruling} with {findings}")
}

/// A line for each success criterion and each earlier finding on which a review rules.
fn judgement_lines(review: &Review, plan: &Plan) -> Vec<String> {
    let with_evidence = |line: String, evidence: &String| {
        if evidence.is_empty() { line } else { format!("{line}: {evidence}") }
    };
    let mut lines = Vec::new();
    for (index, CriterionResult { criterion, result, evidence }) in
        review.criteria.iter().enumerate()
    {
        let name = CriterionResult::name(index);
        lines
            .push(with_evidence(format!("{name} ({}) is {result}", clip(criterion, 80)), evidence));
    }
    for SecondLook { finding, standing, evidence } in &review.earlier {
        let label = finding_labels(&[*finding], plan);
        lines.push(with_evidence(format!("Ruled {label} {standing}"), evidence));
    }
    lines
}

/// A line for each finding that the event `id` raised.
fn finding_lines(review: &Review, id: EventId, plan: &Plan) -> impl Iterator<Item = String> {
    review.findings.iter().enumerate().map(move |(index, RaisedFinding { finding, .. })| {
        let label = match plan.findings.get_index_of(&RecordId { event: id, index }) {
            Some(place) => Label::finding(place).to_string(),
            None => "Finding, since undone".into(),
        };
        let severity = finding.severity.unwrap_or(Severity::Medium);
        let resolution = prefixed(", ", finding.resolved);
        format!("{label} ({severity}{resolution}): {}", finding.text)
    })
}

fn usage_line(role: &str, usage: &Usage) -> String {
    #[expect(clippy::cast_precision_loss, reason = "no step takes 2^53 milliseconds")]
    let seconds = usage.millis as f64 / 1000.0;
    let cost = usage.cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    format!("Worker: {} as {role}, {seconds:.1} s{cost}", usage.worker)
}

fn passed_stages_line(advance: &Advance) -> Option<String> {
    match &advance.because {
        Some(why) => Some(format!("{}, since {why}", listed("Passed over", &advance.passed)?)),
        None => listed("Not on the path", &advance.passed),
    }
}

fn evidence_lines(evidence: &Evidence) -> Vec<String> {
    let Evidence { commit, files, outside, unlisted, check, missing, .. } = evidence;
    // Work that is known by its content may not be in the commit that was checked out.
    let is_known_by_content = !evidence.changes.is_empty() || evidence.changed_nothing;
    let commit = if is_known_by_content { None } else { commit.as_ref() };
    let short_commit = commit.map(|id| id.chars().take(12).collect::<String>());
    let more_files = if *unlisted > 0 { Some(format!("and {unlisted} more")) } else { None };
    let lines = [
        listed("Commit", short_commit),
        listed("Changed", files.iter().chain(&more_files)),
        if evidence.changed_nothing { Some("No file was changed".into()) } else { None },
        listed("Never made", missing),
        listed("Outside its ownership", outside),
        listed("Passed", check.as_ref().map(|check| &check.command)),
    ];
    lines.into_iter().flatten().collect()
}

/// Names an event by its number and headline, or by its id if `log` lacks the event.
fn mention_event(id: EventId, plan: &Plan, log: &[Event]) -> String {
    match log.iter().position(|event| event.id() == id) {
        Some(index) => {
            format!("event {}: {}", index + 1, Story::of(&log[index], plan, &[]).headline)
        }
        None => format!("event {}", id.short()),
    }
}

/// The labels of the findings among `ids` that the plan still has.
fn finding_labels(ids: &[RecordId], plan: &Plan) -> String {
    let labels = list(plan.labels(ids));
    if labels.is_empty() && !ids.is_empty() { "an undone finding".into() } else { labels }
}

/// A decision that has been undone has no label.
fn decision_label(id: RecordId, plan: &Plan) -> Option<Label> {
    plan.decisions.get_index_of(&id).map(Label::decision)
}

fn events_and_blobs(events: usize, blobs: usize) -> String {
    format!("{} and {}", count(events, "event"), count(blobs, "blob"))
}

/// The line `title: a, b`, or nothing if there is nothing to list.
fn listed<T: Display>(title: &str, items: impl IntoIterator<Item = T>) -> Option<String> {
    let items = list(items);
    if items.is_empty() { None } else { Some(format!("{title}: {items}")) }
}

/// `line`, followed by a colon and the remark if there is a remark.
fn with_remark(line: String, remark: Option<impl Display>) -> String {
    line + &prefixed(": ", remark)
}

/// `prefix` and then the value, or no text at all if there is no value.
fn prefixed(prefix: &str, value: Option<impl Display>) -> String {
    value.map(|value| format!("{prefix}{value}")).unwrap_or_default()
}
