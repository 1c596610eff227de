//! The rules for recording a step: whether it is due and done, and where it leaves the project.

use std::collections::BTreeMap;

use planlog_format::Timestamp;

use super::decide::{add_line, open_issue_saying, write};
use super::guidance::command_for;
use super::progress::Leg;
use super::{
    ChangeKind, Course, Fields, Job, ShipyardChange, ShipyardState, Status, StepKind, StepReport,
    StepTaken,
};
use crate::decide::lifecycle::{Movement, current_stage};
use crate::decide::{Wording, records, required};
use crate::event::{Review, WrittenDecision};
use crate::model::{Choice, FindingReport, Severity};
use crate::refusal::Code;
use crate::seam::Decided;
use crate::state::Plan;
use crate::words::{count, list_some};

/// How often one plan, or the checks of a phase, may fail before a person must look.
const MAX_FAILURES: usize = 3;

pub(super) fn record(
    plan: &Plan,
    files: &ShipyardState,
    report: &StepReport,
    now: Timestamp,
) -> Decided<ShipyardChange> {
    // Settings move nothing, so they may change while the plan is paused or closed.
    if report.job.step != StepKind::Settings {
        current_stage(plan, Movement::Forward)?;
    }
    let course = Course::new(&files.progress, &report.survey);
    let job = report.job;
    check_is_due(&course, job)?;
    let passed = if report.is_skipped { check_skip(report)? } else { judge(&course, report)? };

    let mut position = position_after(&course, report, passed);
    if let Some(reason) = &report.reason {
        position += &format!(": {}", required(reason, "--reason")?);
    }
    let change = match fields_after(&course, job, passed) {
        Some(fields) => write(files, Fields { position: Some(position), ..fields }, now),
        None => ShipyardChange {
            history: add_line(&files.history, now, &position),
            ..ShipyardChange::default()
        },
    };
    let issues = new_issues(plan, report);
    let source = job.step.role().filter(|_| !issues.is_empty());
    Ok(ShipyardChange {
        kind: ChangeKind::Stepped,
        step: Some(StepTaken { job, passed }),
        documents: report.documents.clone(),
        decisions: new_decisions(plan, &report.answers)?,
        review: Review::without_triggers(issues),
        source: source.map(|role| role.to_string()),
        ..change
    })
}

fn check_is_due(course: &Course, job: Job) -> Decided<()> {
    if course.accepts(job) {
        return Ok(());
    }
    let hint = match course.due().first() {
        Some(due) => format!("Next: `planlog {}`. `planlog next` explains.", command_for(*due)),
        None => "The project has shipped. `planlog next` says how to begin again.".into(),
    };
    Err(Code::WrongStage.because(format!("`{job}` is not due in phase {}", course.phase), hint))
}

/// Every other step leaves something that a later one needs, or has a switch in the settings.
fn check_skip(report: &StepReport) -> Decided<bool> {
    if report.job.step == StepKind::Discussion {
        return Ok(true);
    }
    let hint = "`planlog shipyard init KEY=false` turns an optional step off; `planlog help \
        shipyard init` has the keys.";
    Err(Code::NotAllowed.because("only a discussion can be skipped", hint))
}

/// Whether the step has passed. It is refused if its file does not tell.
fn judge(course: &Course, report: &StepReport) -> Decided<bool> {
    let job = report.job;
    if job.step == StepKind::Resume {
        required(report.reason.as_deref().unwrap_or_default(), "--reason")?;
    }
    let Some(file) = course.file_of(job) else { return Ok(true) };
    let not_ready = |problem: &str| {
        let hint = "`planlog next` has its form. Mend the file, and run this again.";
        Err(Code::NotReady.because(format!("{file} {problem}"), hint))
    };
    if !report.documents.contains_key(&file) {
        return not_ready("is missing or empty");
    }
    if job.step == StepKind::Roadmap && report.survey.phases.is_empty() {
        return not_ready("has no heading such as `## Phase 1: Title`");
    }
    check_waves_share_no_file(report)?;
    match report.passed {
        Some(passed) => Ok(passed),
        None => not_ready("has no line such as `Verdict: PASS`"),
    }
}

fn check_waves_share_no_file(report: &StepReport) -> Decided<()> {
    let mut owners = BTreeMap::new();
    for (&(wave, number), files) in &report.planned_files {
        for file in files {
            let first = *owners.entry((wave, file)).or_insert(number);
            if first != number {
                let message = format!(
                    "plans {wave}.{first} and {wave}.{number} are built at once, and both name {file}"
                );
                let hint = "Rename one of them into a later wave, and run this again.";
                return Err(Code::NotReady.because(message, hint));
            }
        }
    }
    Ok(())
}

/// The phase, the status and the blocker after a step, or `None` if the state stays as it is.
fn fields_after(course: &Course, job: Job, passed: bool) -> Option<Fields> {
    let progress = &course.progress;
    let at_least = |leg: Leg| if progress.leg > leg { progress.leg.status() } else { leg.status() };
    let mut status = match job.step {
        StepKind::Roadmap if progress.phase.is_none() => Status::Ready,
        StepKind::Settings | StepKind::Project | StepKind::Roadmap => return None,
        StepKind::Discussion | StepKind::Research | StepKind::Resume => progress.leg.status(),
        StepKind::Plans => at_least(Leg::Planned),
        StepKind::Finish => Status::Complete,
        StepKind::Ship => Status::Shipped,
        _ => Status::Building,
    };
    let mut blocker = String::new();
    let earlier_failures = progress.failures.iter().filter(|plan| **plan == job.plan).count();
    if !passed && earlier_failures + 1 >= MAX_FAILURES {
        let subject = match job.plan {
            Some((wave, number)) => format!("plan {wave}.{number}"),
            None => format!("phase {}", course.phase),
        };
        status = Status::Blocked;
        blocker = format!("{subject} has failed {MAX_FAILURES} times, last in its {}", job.step);
    }
    let (phase, status, blocker) = (Some(course.phase), Some(status), Some(blocker));
    Some(Fields { phase, status, blocker, ..Fields::default() })
}

/// Where the project stands after a step, in the words that `STATE.json` and the history get.
fn position_after(course: &Course, report: &StepReport, passed: bool) -> String {
    let Job { step, plan } = report.job;
    let plan = plan.map(|(wave, number)| format!("Plan {wave}.{number}")).unwrap_or_default();
    let result = if passed { "passed" } else { "failed" };
    match step {
        StepKind::Settings => "Settings written".into(),
        StepKind::Project => "Project described".into(),
        StepKind::Roadmap => format!("Roadmap of {}", count(course.survey.phases.len(), "phase")),
        StepKind::Discussion if report.is_skipped => "Discussion skipped".into(),
        StepKind::Discussion => {
            format!("Discussed, with {}", count(report.answers.len(), "answer"))
        }
        StepKind::Research => "Researched".into(),
        StepKind::Plans => {
            let plans = course.plans().into_iter().map(|(wave, number)| format!("{wave}.{number}"));
            format!("Planned as {}", list_some(plans.collect::<Vec<_>>(), 12))
        }
        StepKind::Start => "Build started".into(),
        StepKind::Build if passed => format!("{plan} built"),
        StepKind::Build => format!("{plan} left unfinished"),
        StepKind::Review => format!("{plan} {result} its review"),
        StepKind::Verification => format!("Verification {result}"),
        StepKind::Audit => format!("Security audit {result}"),
        StepKind::Simplification => format!("Simplification review {result}"),
        StepKind::Documentation => "Documented".into(),
        StepKind::Repair if passed => "Repaired".into(),
        StepKind::Repair => "Repair left unfinished".into(),
        StepKind::Finish => "Phase complete".into(),
        StepKind::Ship => "Shipped".into(),
        StepKind::Resume => "Resumed".into(),
    }
}

/// The findings that are filed for later, numbered. Critical ones send the work back instead, and
/// those that an open issue already says are left out.
fn new_issues(plan: &Plan, report: &StepReport) -> Vec<FindingReport> {
    let mut issues: Vec<FindingReport> = Vec::new();
    let mut id = report.highest_issue;
    for finding in &report.findings {
        let wording = Wording::of(&finding.text);
        let is_known = open_issue_saying(plan, &wording).is_some()
            || issues.iter().any(|issue| Wording::of(&issue.text).says_same_as(&wording));
        if finding.severity != Some(Severity::Critical) && !is_known {
            id = id.saturating_add(1);
            issues.push(FindingReport {
                alias: Some(id.to_string()),
                text: finding.text.clone(),
                severity: finding.severity,
                ..FindingReport::default()
            });
        }
    }
    issues
}

/// The answers that `shipyard discuss` or an earlier record has not made decisions already.
fn new_decisions(plan: &Plan, answers: &[Choice]) -> Decided<Vec<WrittenDecision>> {
    let mut decisions = Vec::new();
    for answer in answers {
        let choice = records::checked_choice(answer)?;
        let is_same = |made: &Choice| made.topic == choice.topic && made.chosen == choice.chosen;
        if !plan.decisions.values().any(|made| is_same(&made.choice)) {
            decisions.push(WrittenDecision { choice, supersedes: None });
        }
    }
    Ok(decisions)
}
