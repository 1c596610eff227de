//! The findings, as the generated region of `adversarial.md` shows them.

use std::fmt::Write;

use planlog_workflow::{Coverage, Finding, FindingSource, Hold, Label, Plan};

use crate::text::for_markdown;

const TITLE: &str = "## Findings in the ledger\n";

pub(crate) fn render(plan: &Plan) -> String {
    let mut out = String::from(TITLE);
    let mut group = None;
    for (label, finding) in plan.labelled_findings() {
        let key = (&finding.stage, finding.revision, finding.source == FindingSource::Plugin);
        if group.replace(key) != Some(key) {
            let _ = write!(
                out,
                "\n### {}\n\n| ID | Severity | Finding | Convergence | Addressed | Status |\n\
                 |---|---|---|---|---|---|\n",
                heading(plan, finding)
            );
        }
        row(&mut out, label, finding);
    }
    out
}

/// Whether a line could be one of the region's, or what is left of one that was cut short.
pub(crate) fn could_start(line: &str) -> bool {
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
    let position = &plan.position;
    match finding.stage.as_ref().and_then(|key| position.index_of(key)) {
        _ if finding.source == FindingSource::Plugin => "Plugin Review Findings".into(),
        Some(index) => {
            format!(
                "From {}, revision {}",
                for_markdown(&position.stages[index].def.title),
                finding.revision
            )
        }
        None if finding.source == FindingSource::Import => "Imported".into(),
        None => "After the plan closed".into(),
    }
}

fn row(out: &mut String, label: Label, finding: &Finding) {
    let _ = write!(out, "| {label} | {} | ", finding.severity);
    let tags = [
        (finding.is_open() && finding.hold == Some(Hold::Plan), "[BLOCKING] "),
        (finding.coverage == Some(Coverage::New), "[pre-mortem] "),
        (finding.coverage == Some(Coverage::Covered), "[pre-mortem] [COVERED] "),
        (finding.source == FindingSource::Plugin, "[plugin-review] "),
        (finding.architectural, "[architectural] "),
        (finding.is_open() && finding.source == FindingSource::Fallback, "[needs human review] "),
    ];
    out.extend(tags.into_iter().filter(|(applies, _)| *applies).map(|(_, tag)| tag));
    out.push_str(&for_markdown(&finding.text));
    if let Some(alias) = finding.alias.as_ref().filter(|alias| **alias != label.to_string()) {
        let _ = write!(out, " (reported as {})", for_markdown(alias));
    }
    let convergence = finding.convergence.map_or("", |word| word.as_str());
    let addressed = finding.addressed.map_or("", |word| word.as_str());
    let status = finding.status();
    out.extend([" | ", convergence, " | ", addressed, " | ", status]);
    for remark in &finding.remarks {
        let (text, actor) = (for_markdown(&remark.text), for_markdown(&remark.actor.to_string()));
        let _ = write!(out, "<br>{text} ({actor}, {})", remark.at.to_second());
    }
    out.push_str(" |\n");
}
