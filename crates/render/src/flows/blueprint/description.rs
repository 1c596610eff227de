//! The `describe.md` that a triage starts. From then on it is the author's document.

use planlog_workflow::{Risk, TriagePath, list};

use crate::text::for_markdown;

/// The text of a new `describe.md`: the plan's name and summary, and what its triage found.
pub fn first_description(
    name: &str,
    summary: Option<&str>,
    steps: u32,
    risks: &[Risk],
    path: TriagePath,
) -> String {
    let summary = summary.map(|text| format!("**Summary:** {}\n\n", for_markdown(text)));
    let risks = if risks.is_empty() { "none".into() } else { list(risks) };
    format!(
        "# Change: {}\n\n{}## Triage\n- Steps: {steps}\n- Risk flags: {risks}\n- Path: {path}\n",
        for_markdown(name),
        summary.unwrap_or_default(),
    )
}
