//! The audit, and what a redaction did.

use std::collections::BTreeMap;

use planlog_ledger::render::text::for_markdown;
use planlog_ledger::workflow::{Code, Concern, clip, count, list};
use planlog_ledger::{AuditItem, AuditReport, Calibration, Error, Redacted};
use serde_json::{Value, json};

use super::{merged, with_failure};
use crate::screen::*;

const STILL_IN_GIT: &str = "Git history may still hold it, and so may other clones, \
    other worktrees and backups. If it was a credential, revoke it.";

pub fn failure(report: &AuditReport) -> Option<Error> {
    let forbidden: Vec<_> = report.items.iter().filter(|item| item.forbidden).collect();
    let AuditItem { plan, kind, detail, .. } = forbidden.first()?;
    let message = format!(
        "the policy forbids {}; first, {kind} in {plan}: {}",
        count(forbidden.len(), "item"),
        clip(detail, 200)
    );
    let hint = format!(
        "Ask whoever owns the policy in planlog.toml. `{}` shows the events.",
        plan.command("log")
    );
    Some(Error::new(Code::Forbidden, message, hint))
}

pub fn json(report: &AuditReport, failure: Option<&Error>) -> Value {
    with_failure(json!(report), failure)
}

pub fn text(screen: &mut Screen, report: &AuditReport) {
    screen.line(totals(report));
    for items in report.items.chunk_by(|a, b| a.plan == b.plan) {
        screen.heading(&items[0].plan);
        for item in items {
            let [n, date, actor] = place(item);
            screen
                .styled(DIM, format!("  {n:>4} {date} "))
                .styled(if item.forbidden { BAD } else { WARN }, kind(item));
            screen
                .text(format!(": {} ", clip(&item.detail, 200)))
                .styled(DIM, format!("({actor})"))
                .end();
        }
    }
    if !report.calibration.is_empty() {
        screen.heading("Stages that had to be done again, by confidence at completion");
        screen.line(format!("  {:<12}{:<18}under 0.8", "", "0.8 and over"));
        for [stage, confident, unsure] in calibration(report) {
            screen.line(format!("  {stage:<12}{confident:<18}{unsure}"));
        }
    }
}

pub fn markdown(screen: &mut Screen, report: &AuditReport) {
    let row = |screen: &mut Screen, cells: &[String]| {
        screen.line(
            cells
                .iter()
                .fold("|".to_owned(), |line, cell| format!("{line} {} |", for_markdown(cell))),
        );
    };
    screen.text("# Audit\n\n").line(totals(report));
    for items in report.items.chunk_by(|a, b| a.plan == b.plan) {
        screen.text(format!("\n## {}\n\n", for_markdown(items[0].plan.as_str())));
        screen.text("| Event | Date | Actor | Kind | Detail |\n|---|---|---|---|---|\n");
        for item in items {
            row(screen, &[&place(item)[..], &[kind(item), item.detail.clone()]].concat());
        }
    }
    if !report.calibration.is_empty() {
        screen.text("\n## Stages that had to be done again\n\n");
        screen.text("| Stage | Completed at 0.8 and over | Completed under 0.8 |\n|---|---|---|\n");
        calibration(report).for_each(|cells| row(screen, &cells));
    }
}

fn totals(report: &AuditReport) -> String {
    let mut kinds = BTreeMap::<Concern, usize>::new();
    report.items.iter().for_each(|item| *kinds.entry(item.kind).or_default() += 1);
    let found = list(kinds.into_iter().map(|(kind, n)| format!("{n} {kind}")));
    format!(
        "{}: {}.",
        count(report.plans, "plan"),
        if found.is_empty() { "nothing to report" } else { &found }
    )
}

fn place(AuditItem { n, at, actor, .. }: &AuditItem) -> [String; 3] {
    [n.map(|n| n.to_string()), at.map(|at| at.date()), actor.as_ref().map(ToString::to_string)]
        .map(|text| text.unwrap_or("-".into()))
}

fn kind(item: &AuditItem) -> String {
    format!("{}{}", item.kind, if item.forbidden { " (forbidden)" } else { "" })
}

fn calibration(report: &AuditReport) -> impl Iterator<Item = [String; 3]> {
    let share = |part: usize, whole: usize| match (100 * part + whole / 2).checked_div(whole) {
        Some(percent) => format!("{part} of {whole} ({percent}%)"),
        None => "-".into(),
    };
    report.calibration.iter().map(
        move |(stage, Calibration { confident, confident_regressed, unsure, unsure_regressed })| {
            [
                stage.to_string(),
                share(*confident_regressed, *confident),
                share(*unsure_regressed, *unsure),
            ]
        },
    )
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
    files.iter().for_each(|file| screen.line(format!("Also removed it from {file}.")));
    screen.styled(WARN, STILL_IN_GIT).end();
}
