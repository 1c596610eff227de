//! The findings, as the generated region of `adversarial.md` shows them.

use std::fmt::Write;

use planlog_workflow::{Coverage, Finding, FindingSource, Hold, Label, Plan};

use crate::text::for_markdown;

const TITLE: &str = "## Findings in the ledger\n";

/// The region's text. Findings in a row that have the same origin share a table.
pub(super) fn render(plan: &Plan) -> String {
    let mut out = String::from(TITLE);
    let mut last_origin = None;
    for (label, finding) in plan.labelled_findings() {
        let origin = (&finding.stage, finding.revision, finding.source == FindingSource::Plugin);
        if last_origin != Some(origin) {
            last_origin = Some(origin);
            out += &format!(
                "\n### {}\n\n| ID | Severity | Finding | Convergence | Addressed | Status |\n\
                 |---|---|---|---|---|---|\n",
                heading(plan, finding)
            );
        }
        push_row(&mut out, label, finding);
    }
    out
}

/// Whether [`render`] could have written this line, whole or cut short.
pub(super) fn looks_generated(line: &str) -> bool {
    let starts = [
        TITLE.trim_end(),
        "### From ",
        "### Imported",
        "### Plugin Review Findings",
        "### After the plan closed",
        "| ID | Severity | Finding | Convergence |",
        "|---|---|---|---|---|---|",
    ];
    let is_row = line
        .strip_prefix("| F")
        .is_some_and(|rest| rest.chars().next().is_none_or(|c| c.is_ascii_digit()));
    is_row || starts.iter().any(|start| line.starts_with(start) || start.starts_with(line))
}

fn heading(plan: &Plan, finding: &Finding) -> String {
    if finding.source == FindingSource::Plugin {
        return "Plugin Review Findings".into();
    }
    let position = &plan.position;
    match finding.stage.as_ref().and_then(|key| position.index_of(key)) {
        Some(index) => {
            let title = for_markdown(&position.stages[index].def.title);
            format!("From {title}, revision {}", finding.revision)
        }
        None if finding.source == FindingSource::Import => "Imported".into(),
        None => "After the plan closed".into(),
    }
}

/// Writes in place, because every review renders the rows of all findings again.
fn push_row(out: &mut String, label: Label, finding: &Finding) {
    let _ = write!(out, "| {label} | {} | ", finding.severity);
    let tags = [
        (finding.is_open() && finding.hold == Some(Hold::Plan), "[BLOCKING] "),
        (finding.coverage == Some(Coverage::New), "[pre-mortem] "),
        (finding.coverage == Some(Coverage::Covered), "[pre-mortem] [COVERED] "),
        (finding.source == FindingSource::Plugin, "[plugin-review] "),
        (finding.architectural, "[architectural] "),
        (finding.is_open() && finding.source == FindingSource::Fallback, "[needs human review] "),
    ];
    for (applies, tag) in tags {
        if applies {
            out.push_str(tag);
        }
    }
    out.push_str(&for_markdown(&finding.text));
    if let Some(alias) = &finding.alias
        && *alias != label.to_string()
    {
        let _ = write!(out, " (reported as {})", for_markdown(alias));
    }
    let convergence = finding.convergence.map_or("", |word| word.as_str());
    let addressed = finding.addressed.map_or("", |word| word.as_str());
    let status = finding.status();
    out.extend([" | ", convergence, " | ", addressed, " | ", status]);
    for remark in &finding.remarks {
        let text = for_markdown(&remark.text);
        let actor = for_markdown(&remark.actor.to_string());
        let _ = write!(out, "<br>{text} ({actor}, {})", remark.at.to_second());
    }
    out.push_str(" |\n");
}
