//! What `import` did, and the drift report of a dry run.

use planlog_ledger::workflow::{Flow, count};
use planlog_ledger::{Error, ImportCounts, ImportOutcome, ImportReport, Result};
use serde_json::{Value, json};

use super::columns::pad;
use super::{following, merged, records, status, with_failure};
use crate::hints::explain;
use crate::screen::{BAD, BOLD, Screen, WARN};

/// Each plan's name, and how its import went.
type Reports = [(String, Result<ImportReport>)];

/// The first plan's failure, if any plan could not be imported.
pub fn failure(reports: &Reports) -> Option<Error> {
    let mut failed =
        reports.iter().filter_map(|(name, report)| Some((name, explain(report.as_ref().err()?))));
    let (name, first) = failed.next()?;
    let others = match failed.count() {
        0 => String::new(),
        more => format!(" (and {} more)", count(more, "plan")),
    };
    let message = format!("{name} could not be imported{others}: {}", first.message);
    Some(Error::new(first.code, message, &first.hint))
}

pub fn json(reports: &Reports, dry_run: bool, failure: Option<&Error>) -> Value {
    let plans = reports.iter().map(|(name, report)| match report {
        Ok(ImportReport { outcome, status, drift, migrated, counts, unread, followed, .. }) => {
            let more = json!({
                "outcome": outcome,
                "migrated": migrated,
                "recorded": counts,
                "drift": drift,
                "unread": unread,
                "followed": followed,
            });
            merged(status::fixed_keys(status), more)
        }
        Err(error) => json!({ "plan": name, "outcome": "failed", "error": explain(error) }),
    });
    with_failure(json!({ "dry_run": dry_run, "plans": plans.collect::<Value>() }), failure)
}

pub fn text(screen: &mut Screen, reports: &Reports, dry_run: bool) {
    if reports.is_empty() {
        screen.line(
            "There is no hand-kept plan in .claude/plans, .gsd/specs or a folder that planlog.toml names, \
             and no plan of spec-kit, OpenSpec or Kiro in its usual place. Give a path to import from elsewhere.",
        );
        return;
    }
    let is_followed =
        |report: &Result<ImportReport>| matches!(report, Ok(it) if it.followed.is_some());
    let (followed, others): (Vec<_>, Vec<_>) = reports.iter().partition(|(_, it)| is_followed(it));
    for (name, report) in &others {
        screen.styled(BOLD, name);
        match report {
            Ok(report) => plan_lines(screen, report, dry_run),
            Err(error) => screen.text(": ").styled(BAD, "cannot be imported: ").line(error),
        }
    }
    let succeeded: Vec<_> = others.iter().filter_map(|(_, report)| report.as_ref().ok()).collect();
    if !succeeded.is_empty() || followed.is_empty() {
        screen.end();
        totals(screen, &succeeded, dry_run);
    }
    if !followed.is_empty() {
        if !others.is_empty() {
            screen.blank();
        }
        following::text(screen, followed.iter().flat_map(|(_, report)| report), dry_run);
    }
}

fn totals(screen: &mut Screen, reports: &[&ImportReport], dry_run: bool) {
    let changed: Vec<_> =
        reports.iter().filter(|report| report.outcome != ImportOutcome::Unchanged).collect();
    let plans = count(changed.len(), "plan");
    let drifted = changed.iter().filter(|report| !report.drift.is_empty()).count();
    if drifted > 0 {
        let problems = count(changed.iter().map(|report| report.drift.len()).sum(), "problem");
        screen.styled(BOLD, format!("{problems} in {drifted} of {plans}.")).end();
    }
    let replaces_files =
        reports.iter().any(|report| report.status.summary.position.flow == Flow::Blueprint);
    if changed.is_empty() {
        screen.line("There was nothing to bring in.");
    } else if dry_run {
        screen.line(format!(
            "Nothing was changed. `planlog import` brings in {plans}: \
             it keeps every original byte, and from then on generates the state files \
             from the log."
        ));
    } else if replaces_files {
        screen.line(format!(
            "Brought in {plans}. `planlog cat FILE --original` shows a file that was replaced."
        ));
    } else {
        screen.line(format!("Brought in {plans}."));
    }
}

/// What follows a plan's name.
fn plan_lines(screen: &mut Screen, report: &ImportReport, dry_run: bool) {
    let summary = &report.status.summary;
    let stage =
        summary.position.stage_key().map(|stage| format!(" at {stage}")).unwrap_or_default();
    let done = match (report.outcome, dry_run) {
        (ImportOutcome::Unchanged, _) => return screen.line(": already in the ledger, unchanged"),
        (ImportOutcome::Imported, true) => "would import",
        (ImportOutcome::Imported, false) => "imported",
        (ImportOutcome::Adopted, true) => "would adopt edits to",
        (ImportOutcome::Adopted, false) => "adopted edits to",
    };
    let files = count(report.counts.files, "file");
    let findings = count(report.counts.findings, "finding");
    let decisions = count(report.counts.decisions, "decision");
    let ImportCounts { finished, unknown, corrected, .. } = report.counts;
    let what = match (report.counts.files == 0 && finished + corrected > 0, dry_run) {
        (true, true) => format!("would correct an earlier import, and add {findings}"),
        (true, false) => format!("corrected an earlier import, and added {findings}"),
        (false, _) => format!("{done} {files}, with {findings} and {decisions}"),
    };
    screen.line(format!(" ({}{stage}): {what}", summary.state));
    if finished > 0 {
        screen.line(format!("  Finished already: {}.", count(finished, "task")));
    }
    if corrected > 0 {
        screen.line(format!(
            "  No longer counted as open: {} of an earlier import.",
            count(corrected, "finding")
        ));
    }
    if unknown > 0 {
        screen.line(format!(
            "  Status unknown, and not counted as open: {}.",
            count(unknown, "finding")
        ));
    }
    records::unread(screen, &report.unread);
    if report.migrated {
        screen.line(
            "  From before Blueprint v2, so it gets that version's defaults: \
             vanilla mode, pre-mortem skipped.",
        );
    }
    for drift in &report.drift {
        screen.styled(WARN, format!("  {}", pad(drift.file, 16))).line(&drift.message);
    }
}
