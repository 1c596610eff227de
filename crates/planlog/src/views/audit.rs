//! The audit, and what a redaction did.

use std::collections::BTreeMap;

use planlog_ledger::format::Timestamp;
use planlog_ledger::render::pull_request::FileRows;
use planlog_ledger::render::text::for_markdown;
use planlog_ledger::workflow::{Code, Concern, clip, count, list};
use planlog_ledger::{AuditItem, AuditReport, Calibration, Error, PlanName, Redacted};
use serde_json::{Value, json};

use super::columns::pad;
use super::{merged, with_failure};
use crate::screen::{BAD, DIM, Screen, WARN};

const STILL_IN_GIT: &str = "Git history may still hold it, and so may other clones, \
    other worktrees and backups. If it was a credential, revoke it.";

/// The most lines that the files with no plan take. The JSON has every one.
const FILE_LINES: usize = 40;

/// The error of a strict audit, if the report has anything that the policy forbids.
pub fn failure(report: &AuditReport) -> Option<Error> {
    let forbidden: Vec<_> = report.items.iter().filter(|item| item.forbidden).collect();
    let AuditItem { plan, kind, detail, .. } = forbidden.first()?;
    let (place, remedy) = match plan {
        Some(plan) => {
            (format!(" in {plan}"), format!("`{}` shows the events.", plan.command("log")))
        }
        None => (String::new(), "A plan accounts for the files that its units change.".into()),
    };
    let message = format!(
        "the policy forbids {}; first, {kind}{place}: {}",
        count(forbidden.len(), "item"),
        clip(detail, 200)
    );
    let hint = format!("Ask whoever owns the policy in planlog.toml. {remedy}");
    Some(Error::new(Code::Forbidden, message, hint))
}

pub fn json(report: &AuditReport, failure: Option<&Error>) -> Value {
    with_failure(json!(report), failure)
}

pub fn text(screen: &mut Screen, report: &AuditReport) {
    screen.line(totals(report));
    for (plan, items) in by_plan(report) {
        screen.heading(plan);
        for item in items {
            let [number, date, actor] = number_date_and_actor(item);
            let style = if item.forbidden { BAD } else { WARN };
            screen.styled(DIM, format!("  {number:>4} {date:<10} ")).styled(style, kind(item));
            screen
                .text(format!(": {} ", clip(&item.detail, 200)))
                .styled(DIM, format!("({actor})"))
                .end();
        }
    }
    if let Some((title, lines)) = unplanned_files(report) {
        screen.heading(title);
        for line in lines {
            screen.line(format!("  {line}"));
        }
    }
    if !report.calibration.is_empty() {
        screen.heading("Stages that had to be done again, by confidence at completion");
        screen.line(format!("  {:<12}{:<18}under 0.8", "", "0.8 and over"));
        for [stage, confident, unsure] in calibration_rows(report) {
            screen.line(format!("  {}{confident:<18}{unsure}", pad(&stage, 12)));
        }
    }
}

pub fn markdown(screen: &mut Screen, report: &AuditReport) {
    screen.text("# Audit\n\n").line(totals(report));
    for (plan, items) in by_plan(report) {
        screen.text(format!("\n## {}\n\n", for_markdown(plan.as_str())));
        screen.text("| Event | Date | Actor | Kind | Detail |\n|---|---|---|---|---|\n");
        for item in items {
            let [number, date, actor] = number_date_and_actor(item);
            screen.line(markdown_row(&[number, date, actor, kind(item), item.detail.clone()]));
        }
    }
    if let Some((title, lines)) = unplanned_files(report) {
        screen.text(format!("\n## {title}\n\n| File |\n|---|\n"));
        for line in lines {
            screen.line(markdown_row(&[line]));
        }
    }
    if !report.calibration.is_empty() {
        screen.text("\n## Stages that had to be done again\n\n");
        screen.text("| Stage | Completed at 0.8 and over | Completed under 0.8 |\n|---|---|---|\n");
        for cells in calibration_rows(report) {
            screen.line(markdown_row(&cells));
        }
    }
}

fn by_plan(report: &AuditReport) -> impl Iterator<Item = (&PlanName, &[AuditItem])> {
    let groups = report.items.chunk_by(|a, b| a.plan == b.plan);
    groups.filter_map(|items| Some((items[0].plan.as_ref()?, items)))
}

/// A title and a few lines for the files that no plan accounts for, if there are any.
fn unplanned_files(report: &AuditReport) -> Option<(String, Vec<String>)> {
    let files = report.items.iter().filter_map(|item| Some((item.file.as_deref()?, item)));
    let (paths, items): (Vec<_>, Vec<_>) = files.unzip();
    let mark = if items.first()?.forbidden { " (forbidden)" } else { "" };
    let FileRows { rows, left_out } = FileRows::of(&paths, FILE_LINES);
    let mut lines = Vec::new();
    for row in &rows {
        lines.push(match row.files[..] {
            [only] => items[only].detail.clone(),
            _ => format!("{} has {}", row.path, count(row.files.len(), "such file")),
        });
    }
    if left_out > 0 {
        lines.push(format!("and {left_out} more"));
    }
    if rows.len() < items.len() {
        lines.push("(--json lists every file)".into());
    }
    Some((format!("Changed files that no plan accounts for{mark}"), lines))
}

fn markdown_row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| for_markdown(cell)).collect();
    format!("| {} |", cells.join(" | "))
}

fn totals(report: &AuditReport) -> String {
    let mut counts = BTreeMap::<Concern, usize>::new();
    for item in &report.items {
        *counts.entry(item.kind).or_default() += 1;
    }
    let found = list(counts.into_iter().map(|(kind, n)| format!("{n} {kind}")));
    let found = if found.is_empty() { "nothing to report" } else { &found };
    format!("{}: {found}.", count(report.plans, "plan"))
}

/// Each cell is a dash if the item lacks that value, or says so if an imported file does not give it.
fn number_date_and_actor(item: &AuditItem) -> [String; 3] {
    let [no_date, no_actor] = if item.imported { ["no date", "author unknown"] } else { ["-"; 2] };
    let actor = item.actor.as_ref().map(ToString::to_string).or(item.author.clone());
    [
        item.n.map_or("-".into(), |n| n.to_string()),
        item.at.map_or(no_date.into(), Timestamp::date),
        actor.unwrap_or(no_actor.into()),
    ]
}

fn kind(item: &AuditItem) -> String {
    format!("{}{}", item.kind, if item.forbidden { " (forbidden)" } else { "" })
}

/// Each stage, with how often it was done again after a confident and after an unsure completion.
fn calibration_rows(report: &AuditReport) -> impl Iterator<Item = [String; 3]> {
    report.calibration.iter().map(|(stage, counts)| {
        let Calibration { confident, confident_regressed, unsure, unsure_regressed } = *counts;
        [stage.to_string(), share(confident_regressed, confident), share(unsure_regressed, unsure)]
    })
}

fn share(part: usize, whole: usize) -> String {
    if whole == 0 {
        return "-".into();
    }
    let rounded_percent = (100 * part + whole / 2) / whole;
    format!("{part} of {whole} ({rounded_percent}%)")
}

pub fn redaction_json(done: &Redacted) -> Value {
    merged(json!(done), json!({ "warning": STILL_IN_GIT }))
}

pub fn redaction(screen: &mut Screen, Redacted { plans, events, blobs, files }: &Redacted) {
    if plans.is_empty() {
        screen.line("No event or recorded document holds that text.");
    } else {
        screen.line(format!(
            "Redacted {} and {}, in {}.",
            count(*events, "event"),
            count(*blobs, "blob"),
            list(plans)
        ));
    }
    for file in files {
        screen.line(format!("Also removed it from {file}."));
    }
    screen.styled(WARN, STILL_IN_GIT).end();
}
