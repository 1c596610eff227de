//! The text of `why` for code.

use planlog_ledger::workflow::{Resolution, clip, count, list};
use planlog_ledger::{CodeExplanation, DecisionBehind, FindingBehind, Link, Origin};

use super::status::severity_style;
use crate::screen::{BOLD, COMMAND, DIM, Screen};

/// How many plans are told of in full, and how many decisions and findings of each.
const PLANS_SHOWN: usize = 5;
const RECORDS_SHOWN: usize = 5;
const LINE_CHARS: usize = 240;

/// The newest plan comes first.
pub fn text(screen: &mut Screen, CodeExplanation { subject, origins, .. }: &CodeExplanation) {
    screen.styled(BOLD, subject).end();
    let mut plans = Vec::new();
    for origin in origins.iter().rev() {
        if !plans.contains(&&origin.plan) {
            plans.push(&origin.plan);
        }
    }
    let shows_counts = origins.len() > 1 || origins.iter().any(|origin| origin.lines > 1);
    for plan in plans.iter().take(PLANS_SHOWN) {
        let of_plan: Vec<_> = origins.iter().filter(|origin| origin.plan == **plan).collect();
        plan_story(screen.blank(), &of_plan, shows_counts);
    }
    if plans.len() > PLANS_SHOWN {
        screen
            .blank()
            .line(format!("Before those: {}. `--json` has them all.", list(&plans[PLANS_SHOWN..])));
    }
}

fn plan_story(screen: &mut Screen, origins: &[&Origin], shows_counts: bool) {
    let Origin { plan, about, state, unit, .. } = origins[0];
    screen.text("Plan ").styled(BOLD, plan);
    screen.styled(DIM, state.map_or(" (deleted)".into(), |state| format!(" ({state})")));
    screen.line(
        about.as_ref().map(|about| format!(": {}", clip(about, LINE_CHARS))).unwrap_or_default(),
    );
    for origin in origins {
        work(screen, origin, shows_counts);
    }
    let decisions = each_once(origins.iter().flat_map(|origin| &origin.decided));
    for DecisionBehind { label, choice } in decisions.iter().take(RECORDS_SHOWN) {
        screen.text("Decided ").styled(BOLD, label);
        screen.line(clip(&format!(", {}: {}", choice.topic, choice.chosen), LINE_CHARS));
        detail(screen, "Because", &choice.reason);
        detail(screen, "Rejected", &choice.rejected.join("; "));
    }
    let findings = each_once(origins.iter().flat_map(|origin| &origin.found));
    for FindingBehind { label, severity, text, resolution } in findings.iter().take(RECORDS_SHOWN) {
        screen
            .text("Finding ")
            .styled(BOLD, label)
            .text(", ")
            .styled(severity_style(*severity), severity);
        screen.line(format!(
            ", {}: {}",
            resolution.map_or("open", Resolution::as_str),
            clip(text, LINE_CHARS)
        ));
    }
    let mut approvals: Vec<_> = origins.iter().flat_map(|origin| &origin.approvals).collect();
    approvals.sort_by_key(|link| link.n);
    approvals.dedup_by_key(|link| link.n);
    for Link { at, actor, user, what, .. } in approvals {
        let user = user.as_ref().map(|user| format!(" for {user}")).unwrap_or_default();
        screen.line(format!("Approved by {actor}{user} on {}", at.date()));
        screen.text("  ").styled(DIM, clip(what, LINE_CHARS)).end();
    }
    let left_out = decisions.len().saturating_sub(RECORDS_SHOWN)
        + findings.len().saturating_sub(RECORDS_SHOWN);
    if left_out > 0 {
        screen.styled(DIM, format!("`--json` has {left_out} more decisions and findings.")).end();
    }
    if let (Some(unit), Some(_)) = (unit, state) {
        let command = plan.command(&format!("why {}", planlog_ledger::quote(unit)));
        screen.styled(DIM, "The events: ").styled(COMMAND, command).end();
    }
}

fn work(screen: &mut Screen, origin: &Origin, shows_count: bool) {
    let Origin { unit, task, sections, lines, at, actor, note, check, .. } = origin;
    match unit {
        Some(unit) => screen.text("Unit ").styled(BOLD, unit),
        None => screen.text("Work outside any unit"),
    };
    if let Some(task) = task.as_ref().filter(|task| !task.is_empty()) {
        screen.text(format!(": {}", clip(task, LINE_CHARS)));
    }
    if shows_count {
        screen.styled(DIM, format!(" ({})", count(*lines, "line")));
    }
    screen.end();
    screen.line(format!("  Built by {actor} on {}", at.date()));
    detail(screen, "Note", note.as_deref().unwrap_or_default());
    detail(screen, "Passed", check.as_ref().map_or("", |check| &check.command));
    detail(screen, "In the spec under", &list(sections));
}

/// An indented line, unless there is nothing to say.
fn detail(screen: &mut Screen, title: &str, text: &str) {
    if !text.is_empty() {
        screen.line(format!("  {title}: {}", clip(text, LINE_CHARS)));
    }
}

fn each_once<'a, T: PartialEq>(items: impl Iterator<Item = &'a T>) -> Vec<&'a T> {
    let mut unique = Vec::new();
    for item in items {
        if !unique.contains(&item) {
            unique.push(item);
        }
    }
    unique
}
