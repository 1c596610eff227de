//! A plan's summary as a note in a Markdown vault.

use std::fmt::Write;

use planlog_workflow::{Plan, TriagePath};
use serde_json::json;

use crate::text::for_markdown;

/// Where in the vault the notes go.
pub const FOLDER: &str = "Engineering/Blueprints";
/// What stands below this line is the user's.
pub const MARKER: &str = "<!-- user-content -->";
const SLUG_BYTES: usize = 80;
const FINDINGS: usize = 10;

/// The note. `existing` is what the file holds now, of which the user's part is kept; in a file
/// with no marker, that is all of it.
pub fn note(name: &str, project: &str, date: &str, plan: &Plan, existing: &str) -> String {
    let position = &plan.position;
    let stage = position.stage_key().map_or("complete".into(), |key| key.to_string());
    // A JSON string is a YAML one too.
    let [project, blueprint] = [project, name].map(|text| {
        match text.chars().all(|c| c.is_ascii_lowercase() || c == '-') {
            true => text.to_owned(),
            false => json!(text).to_string(),
        }
    });
    let mut out = format!(
        "---\ntype: blueprint\ndate: {date}\nproject: {project}\nblueprint: {blueprint}\nstage: {stage}\npath: {}\n\
         tags: [blueprint]\nschema_version: 1\n---\n\n# Blueprint: {}\n\n## Summary\n\nAbout: {}\n\n## Current Status\n\n",
        position.path().unwrap_or(TriagePath::Full),
        for_markdown(name),
        for_markdown(plan.about().unwrap_or(name)),
    );
    for stage in position.included_stages() {
        let confidence =
            stage.confidence.map(|confidence| format!(" ({confidence})")).unwrap_or_default();
        let _ = writeln!(out, "- {}: {}{confidence}", for_markdown(&stage.def.title), stage.status);
    }
    out += "\n## Key Decisions\n\n";
    for (label, made) in plan.standing_decisions() {
        let choice = &made.choice;
        let _ = writeln!(
            out,
            "- {label} {}",
            for_markdown(&format!("{}: {}. {}", choice.topic, choice.chosen, choice.reason))
        );
    }
    out += "\n## Adversarial Findings\n\n";
    let mut findings: Vec<_> = plan.labelled_findings().collect();
    findings.sort_by_key(|(_, finding)| finding.severity);
    for (label, finding) in findings.into_iter().take(FINDINGS) {
        let status = finding.status();
        let _ = writeln!(
            out,
            "- {label} ({}, {status}): {}",
            finding.severity,
            for_markdown(&finding.text)
        );
    }
    let theirs = existing
        .split_once(MARKER)
        .map_or_else(|| format!("\n{existing}"), |(_, below)| below.into());
    format!("{out}\n{MARKER}{theirs}")
}

pub fn slug(text: &str) -> String {
    let kept = text
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "");
    if kept.is_empty() {
        "unnamed".into()
    } else {
        kept[..kept.floor_char_boundary(SLUG_BYTES)].into()
    }
}
