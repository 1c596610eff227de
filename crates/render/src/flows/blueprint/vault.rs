//! A plan's summary as a note in a Markdown vault.

use planlog_workflow::{Plan, TriagePath};
use serde_json::json;

use crate::text::for_markdown;

/// Where in the vault the notes go.
pub const FOLDER: &str = "Engineering/Blueprints";
/// What stands below this line is the user's.
const MARKER: &str = "<!-- user-content -->";
const SLUG_BYTES: usize = 80;
const FINDINGS_SHOWN: usize = 10;

/// The note. `existing` is what the file holds now, of which the user's part is kept. In a file
/// with no marker, all of the text is the user's.
pub fn note(name: &str, project: &str, date: &str, plan: &Plan, existing: &str) -> String {
    let generated = front_matter(name, project, date, plan) + &summary(name, plan);
    match existing.split_once(MARKER) {
        Some((_, users_part)) => format!("{generated}\n{MARKER}{users_part}"),
        None => format!("{generated}\n{MARKER}\n{existing}"),
    }
}

fn front_matter(name: &str, project: &str, date: &str, plan: &Plan) -> String {
    let project = yaml_string(project);
    let blueprint = yaml_string(name);
    let stage = plan.position.stage().map_or("complete", |stage| stage.def.key.as_str());
    let path = plan.position.path().unwrap_or(TriagePath::Full);
    format!(
        "---\ntype: blueprint\ndate: {date}\nproject: {project}\nblueprint: {blueprint}\n\
         stage: {stage}\npath: {path}\ntags: [blueprint]\nschema_version: 1\n---\n"
    )
}

/// Quotes any text but a plain word. A JSON string is a YAML string too.
fn yaml_string(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_lowercase() || c == '-') {
        text.to_owned()
    } else {
        json!(text).to_string()
    }
}

fn summary(name: &str, plan: &Plan) -> String {
    let mut out = format!(
        "\n# Blueprint: {}\n\n## Summary\n\nAbout: {}\n\n## Current Status\n\n",
        for_markdown(name),
        for_markdown(plan.about().unwrap_or(name)),
    );
    for stage in plan.position.included_stages() {
        let confidence =
            stage.confidence.map(|confidence| format!(" ({confidence})")).unwrap_or_default();
        out += &format!("- {}: {}{confidence}\n", for_markdown(&stage.def.title), stage.status);
    }
    out += "\n## Key Decisions\n\n";
    for (label, made) in plan.standing_decisions() {
        let choice = &made.choice;
        let text = format!("{}: {}. {}", choice.topic, choice.chosen, choice.reason);
        out += &format!("- {label} {}\n", for_markdown(&text));
    }
    out += "\n## Adversarial Findings\n\n";
    let mut findings: Vec<_> = plan.labelled_findings().collect();
    findings.sort_by_key(|(_, finding)| finding.severity);
    for (label, finding) in findings.into_iter().take(FINDINGS_SHOWN) {
        let text = for_markdown(&finding.text);
        out += &format!("- {label} ({}, {}): {text}\n", finding.severity, finding.status());
    }
    out
}

/// `text` as a part of a file's name: short, in lower case, and with dashes for spaces.
pub fn slug(text: &str) -> String {
    let mut slug = text.to_lowercase().replace(' ', "-");
    slug.retain(|c| c.is_alphanumeric() || "._-".contains(c));
    if slug.is_empty() {
        return "unnamed".into();
    }
    slug.truncate(slug.floor_char_boundary(SLUG_BYTES));
    slug
}
