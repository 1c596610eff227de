//! An event in words, for `HISTORY.md` and `planlog log`.

use planlog_workflow::*;

/// Plain text, not yet escaped. Each line starts with planlog's own words.
pub struct Story {
    pub headline: String,
    pub details: Vec<String>,
}

impl Story {
    /// `plan` gives the labels, and may be at any later event. `log` is needed only to say what
    /// an undo or a redo was of.
    pub fn of(event: &Event, plan: &Plan, log: &[Event]) -> Self {
        let Some(action) = event.action() else {
            let headline = "An event that this version of planlog cannot read".into();
            return Self { headline, details: Vec::new() };
        };
        let own = |index| RecordId { event: event.id(), index };
        let mut details = particulars(action);
        let findings = action.review().into_iter().flat_map(|review| &review.findings);
        let mut raised = findings.enumerate().map(|(index, RaisedFinding { finding, .. })| {
            let label = plan
                .labels(&[own(index)])
                .next()
                .map_or("Finding, since undone".into(), |l| l.to_string());
            let closed = finding.resolved.map(|how| format!(", {how}")).unwrap_or_default();
            format!(
                "{label} ({}{closed}): {}",
                finding.severity.unwrap_or(Severity::Medium),
                finding.text
            )
        });
        let headline = match action {
            Action::FindingAdded(_) => format!("Raised {}", raised.next().unwrap_or_default()),
            Action::Decided { choice, supersedes } => {
                let label = |id: &RecordId| plan.decisions.get_index_of(id).map(Label::decision);
                details
                    .extend(supersedes.as_ref().and_then(label).map(|l| format!("Supersedes {l}")));
                let label = label(&own(0)).map(|label| format!(" {label}")).unwrap_or_default();
                format!("Decided{label}, {}: {}", choice.topic, choice.chosen)
            }
            Action::Undone { event: id } | Action::Redone { event: id } => {
                let verb = if matches!(action, Action::Undone { .. }) { "Undid" } else { "Redid" };
                match log.iter().position(|other| other.id() == *id) {
                    Some(index) => format!(
                        "{verb} event {}: {}",
                        index + 1,
                        Self::of(&log[index], plan, &[]).headline
                    ),
                    None => format!("{verb} event {}", id.short()),
                }
            }
            _ => headline(action, plan),
        };
        if !matches!(action, Action::Imported(_)) {
            details.extend(raised);
        }
        details.extend(
            action.turn().and_then(|(_, turn)| Some((&turn.role, turn.usage.as_ref()?))).map(
                |(role, usage)| {
                    let cost =
                        usage.cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
                    format!(
                        "Worker: {} as {role}, {:.1} s{cost}",
                        usage.worker,
                        usage.millis as f64 / 1000.0
                    )
                },
            ),
        );
        details.extend(action.decisions().iter().map(|WrittenDecision { choice, .. }| {
            format!("Decided, {}: {}", choice.topic, choice.chosen)
        }));
        details.extend(action.gates().map(|gate| format!("Gate: {}", gate.question())));
        Self { headline, details }
    }
}

fn headline(action: &Action, plan: &Plan) -> String {
    let labels = |ids: &[RecordId]| match list(plan.labels(ids)) {
        known if known.is_empty() && !ids.is_empty() => "an undone finding".into(),
        known => known,
    };
    match action {
        Action::Created(created) => creation(created),
        Action::Imported(imported) => format!(
            "Imported {}, {} and {}",
            count(imported.documents.len() + imported.originals.len(), "file"),
            count(imported.review.findings.len(), "finding"),
            count(imported.decisions.len(), "decision"),
        ),
        Action::Triaged { triage, .. } if triage.is_override() => {
            let Triage { path, recommended, reason, .. } = triage;
            with(format!("Triaged to the {path} path, overriding {recommended}"), reason)
        }
        Action::Triaged { triage, .. } => format!("Triaged to the {} path", triage.path),
        Action::Completed(completed) => {
            let Completed { stage, confidence, note, .. } = &**completed;
            let rated =
                confidence.map(|value| format!(" with confidence {value}")).unwrap_or_default();
            with(format!("Completed {stage}{rated}"), note)
        }
        Action::Skipped { stage, reason, .. } => format!("Skipped {stage}: {reason}"),
        Action::Regressed(regressed) => went_back(regressed),
        Action::Rechecked { stage } => format!("Began a recheck of {stage}"),
        Action::Answered(answered) => {
            let Answered { gate, subject, option, reason, .. } = &**answered;
            let on = subject.as_ref().map(|subject| format!(" for {subject}")).unwrap_or_default();
            with(format!("Answered {option} at the {gate} gate{on}"), reason)
        }
        Action::Verdict { ruling, review, turn: None | Some(Turn { vote: None, .. }), .. } => {
            format!(
                "Recorded a verdict{}{} with {}",
                review.stage.as_ref().map(|stage| format!(" for {stage}")).unwrap_or_default(),
                ruling.map(|ruling| format!(", {ruling},")).unwrap_or_default(),
                count(review.findings.len(), "finding"),
            )
        }
        Action::FindingsResolved { findings, resolution, note } => {
            format!("Resolved {} as {resolution}: {note}", labels(findings))
        }
        Action::FindingsReopened { findings, note } => {
            with(format!("Reopened {}", labels(findings)), note)
        }
        Action::Noted { kind, text, findings } => {
            let what = match kind {
                NoteKind::Insight => "Noted",
                NoteKind::Mistake => "Noted a mistake",
                NoteKind::DeadEnd => "Noted a dead end",
            };
            let on = if findings.is_empty() { "" } else { " on " };
            format!("{what}{on}{}: {text}", labels(findings))
        }
        Action::Assessed { phase, note, .. } => with(format!("Made the {phase} assessment"), note),
        Action::Saved(saved) => {
            let what = match saved.amendment {
                Some(_) => "Amended the spec".into(),
                None if !saved.forgotten.is_empty() => {
                    format!("Let go of {}", list(&saved.forgotten))
                }
                None if saved.documents.is_empty() => "Explained the spec's change".into(),
                None => format!("Saved {}", list(saved.documents.keys())),
            };
            let fixing = if saved.fixes.is_empty() { "" } else { ", fixing " };
            with(format!("{what}{fixing}{}", labels(&saved.fixes)), &saved.note)
        }
        Action::Paused { reason } => with("Paused".into(), reason),
        Action::Resumed {} => "Resumed".into(),
        Action::Abandoned { reason } => format!("Abandoned: {reason}"),
        Action::Archived { reason } => with("Archived".into(), reason),
        Action::Reopened { .. } => "Reopened the plan".into(),
        Action::Replied { stage, turn, .. } => with(
            format!("Recorded the reply of {} in {stage}", turn.role),
            &turn.vote.map(|vote| vote.to_string()),
        ),
        Action::StepFailed { stage, turn } => with(
            format!("A dead end: {} gave no reply in {stage}", turn.role),
            &turn.failure.as_ref().map(|failure| failure.reason.clone()),
        ),
        Action::ReviewersChosen { roles, .. } => format!("Chose the reviewers {}", list(roles)),
        Action::Forked { from } => format!("Forked from {from}"),
        Action::Settled { side, reason, .. } => {
            with(format!("Settled a merge in favour of ({side})"), reason)
        }
        own_actions!() => crate::registry::headline(action),
        Action::Sealed { .. } => "Sealed the log up to here".into(),
        Action::Redaction(made) => {
            let size = events_and_blobs(made.events.len(), made.blobs.len());
            with(format!("Redacted text in {size}"), &made.reason)
        }
        Action::GapsAccepted { events, blobs } => {
            let size = events_and_blobs(events.len(), blobs.len());
            format!("Went on without {size} that the journal lacks")
        }
        _ => delegating(action, plan),
    }
}

fn creation(Created { name, workflow, mode, summary, .. }: &Created) -> String {
    let debates = workflow.stages.iter().any(|stage| stage.purpose.needs_verdict());
    let mode = if debates { format!(", {mode} mode") } else { String::new() };
    with(format!("Created {name} ({}{mode})", workflow.name), summary)
}

fn events_and_blobs(events: usize, blobs: usize) -> String {
    format!("{} and {}", count(events, "event"), count(blobs, "blob"))
}

/// The headline of an event about rosters, panels or work units.
fn delegating(action: &Action, plan: &Plan) -> String {
    match action {
        Action::Asked { stage, refreshed: Some((added, removed)), .. } => {
            match plan.position.index_of(stage) {
                index if index == plan.position.index_for(Purpose::Team) => {
                    format!("Refreshed for team change (+{added}, -{removed}).")
                }
                _ => format!("Reviewers refreshed (+{added}, -{removed})."),
            }
        }
        Action::Asked { stage, .. } => format!("Put {stage} to a person"),
        Action::RosterAdjusted(adjustment) => {
            let Adjustment { stage, added, removed, .. } = &**adjustment;
            let changes = added
                .iter()
                .map(|name| format!("+{name}"))
                .chain(removed.iter().map(|name| format!("-{name}")));
            format!("Adjusted the {stage}: {}", list(changes))
        }
        Action::UnitClaimed { unit, from: Some(from), reason, .. } => {
            with(format!("Took {unit} over from {from}"), reason)
        }
        Action::UnitClaimed { unit, .. } => format!("Claimed {unit}"),
        Action::UnitDone(done) => with(format!("Finished {}", done.unit), &done.note),
        Action::CheckFailed { unit, check } => {
            with(format!("The check of {unit} failed"), &check.failure)
        }
        Action::UnitFailed { unit, reason, .. } => format!("Gave up on {unit}: {reason}"),
        Action::UnitReleased { unit, reason, .. } => with(format!("Released {unit}"), reason),
        Action::Verdict { turn: Some(Turn { role, vote: Some(vote), .. }), review, .. } => {
            format!("Recorded {vote} from {role}, with {}", count(review.findings.len(), "finding"))
        }
        _ => String::new(),
    }
}

fn particulars(action: &Action) -> Vec<String> {
    fn listed<T: std::fmt::Display>(
        title: &str,
        items: impl IntoIterator<Item = T>,
    ) -> Option<String> {
        Some(list(items)).filter(|items| !items.is_empty()).map(|items| format!("{title}: {items}"))
    }
    let passed = |advance: &Advance| match &advance.because {
        Some(why) => {
            listed("Passed over", &advance.passed).map(|line| format!("{line}, since {why}"))
        }
        None => listed("Not on the path", &advance.passed),
    };
    let lines = match action {
        Action::Triaged { triage, .. } => vec![
            listed("Steps", triage.steps),
            listed("Risks", &triage.risks),
            listed("Also", &triage.with),
        ],
        Action::Completed(completed) => vec![
            listed("Kept the earlier result", &completed.carried),
            listed("Recorded", completed.documents.keys()),
            listed("Changed outside the plan", &completed.outside),
            passed(&completed.advance),
        ],
        Action::Skipped { advance, .. } => vec![passed(advance)],
        Action::Answered(answered) => vec![
            answered.regression.as_deref().map(went_back),
            listed(
                "Approved",
                answered
                    .approved
                    .iter()
                    .map(|(name, version)| format!("{name} {}", version.text.short())),
            ),
            listed("Skipped", answered.advance.iter().flat_map(|advance| &advance.skipped)),
            listed("Also dropped", &answered.dropped),
        ],
        Action::Regressed(regressed) => {
            vec![listed("Removed from the folder", &regressed.discarded)]
        }
        Action::Asked { documents, .. } => vec![listed("Recorded", documents.keys())],
        Action::RosterAdjusted(adjustment) if adjustment.handling == Handling::Capped => {
            vec![Some("Using lightweight path (re-run cap reached).".into())]
        }
        Action::Saved(saved) if !saved.gates.is_empty() => {
            vec![Some("Approval is asked for again".into())]
        }
        Action::UnitDone(done) => {
            let Evidence { commit, files, outside, unlisted, check } = &done.evidence;
            let more = (*unlisted > 0).then(|| format!("and {unlisted} more"));
            vec![
                listed("Commit", commit.iter().map(|id| id.chars().take(12).collect::<String>())),
                listed("Changed", files.iter().chain(&more)),
                listed("Outside its ownership", outside),
                listed("Passed", check.iter().map(|check| &check.command)),
            ]
        }
        Action::Verdict { turn: Some(Turn { vote: Some(_), .. }), .. } => Vec::new(),
        Action::Verdict { problem, form, .. } => {
            vec![problem.as_ref().map(|problem| format!("Read as {form}: {problem}"))]
        }
        Action::Decided { choice, .. } => {
            vec![listed("Reason", [&choice.reason]), listed("Rejected", &choice.rejected)]
        }
        Action::Assessed { vectors, .. } => {
            vec![listed("Vectors", vectors.iter().map(|(name, value)| format!("{name} {value}")))]
        }
        Action::Imported(imported) if imported.state.as_ref().is_some_and(|s| s.pre_v2) => {
            vec![Some(crate::registry::MIGRATED.into())]
        }
        _ => Vec::new(),
    };
    lines.into_iter().flatten().collect()
}

fn went_back(Regressed { from, to, reason, .. }: &Regressed) -> String {
    format!("Went back from {from} to {to}: {reason}")
}

fn with(headline: String, text: &Option<String>) -> String {
    text.iter().fold(headline, |headline, text| format!("{headline}: {text}"))
}
