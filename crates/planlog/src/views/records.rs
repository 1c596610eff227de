//! Findings, decisions and overrides.

use planlog_ledger::workflow::{
    Addressed, Convergence, Coverage, Decision, DocName, Finding, FindingSource, Hold, Label,
    Likelihood, Plan, RecordId, Remark, Resolution, clip, count, list,
};
use planlog_ledger::{OverrideRow, PlanName, UnreadLine};
use serde::Serialize;
use serde_json::json;

use super::status::severity_style;
use crate::screen::{BOLD, DIM, PLAIN, Screen, WARN};

#[derive(Serialize)]
pub struct FindingRow<'a> {
    pub label: Label,
    pub id: RecordId,
    status: &'static str,
    needs_review: bool,
    #[serde(flatten)]
    pub finding: &'a Finding,
}

impl FindingRow<'_> {
    pub fn is_open(&self) -> bool {
        self.finding.is_open()
    }
}

pub fn findings(plan: &Plan) -> impl DoubleEndedIterator<Item = FindingRow<'_>> {
    plan.findings.iter().enumerate().map(|(index, (&id, finding))| FindingRow {
        label: Label::finding(index),
        id,
        status: match finding.resolution {
            None => "open",
            Some(Resolution::Unknown) => "unknown",
            Some(_) => "resolved",
        },
        needs_review: finding.is_open() && finding.source == FindingSource::Fallback,
        finding,
    })
}

pub fn finding_list(screen: &mut Screen, rows: &[FindingRow]) {
    let width = rows.last().map_or(0, |row| row.label.to_string().len());
    for FindingRow { label, finding, needs_review, .. } in rows {
        let status = match (finding.resolution, finding.hold) {
            (Some(resolution), _) => resolution.as_str(),
            (None, Some(hold)) => hold.as_str(),
            (None, None) if *needs_review => "unread",
            (None, None) => "open",
        };
        screen.styled(BOLD, format!("{:<width$}  ", label.to_string()));
        screen.styled(severity_style(finding.severity), format!("{:<9}", finding.severity));
        screen.styled(if finding.is_open() { PLAIN } else { DIM }, format!("{status:<10}"));
        screen.line(clip(&finding.text, 160));
    }
    if rows.is_empty() {
        screen.line("No findings.");
    }
}

/// The first few of the lines that were not taken. The JSON has every one.
pub fn unread(screen: &mut Screen, unread: &[UnreadLine]) {
    const SHOWN: usize = 5;
    for line in unread.iter().take(SHOWN) {
        screen.styled(WARN, format!("  {}", unread_line(line))).end();
    }
    if unread.len() > SHOWN {
        let more = count(unread.len() - SHOWN, "more line");
        screen.styled(WARN, format!("  And {more}, which `--json` lists as `unread`.")).end();
    }
}

pub fn unread_line(UnreadLine { file, line }: &UnreadLine) -> String {
    format!("{}: {line}", file.as_ref().map_or("The reply", DocName::as_str))
}

pub fn finding(screen: &mut Screen, FindingRow { label, id, finding, .. }: &FindingRow) {
    screen.styled(BOLD, label).text(" ").styled(severity_style(finding.severity), finding.severity);
    screen.text(format!(", {}: ", finding.status())).line(&finding.text);
    let words = [
        finding.convergence.map(Convergence::as_str),
        finding.addressed.map(Addressed::as_str),
        finding.likelihood.map(Likelihood::as_str),
        finding.coverage.map(Coverage::as_str),
        if finding.architectural { Some("architectural") } else { None },
        if finding.is_open() { finding.hold.map(Hold::as_str) } else { None },
    ];
    let stage = finding.stage.as_ref().map(|stage| format!(" in {stage}")).unwrap_or_default();
    let alias = finding.alias.as_ref().map(|alias| format!(", as {alias}")).unwrap_or_default();
    screen.line(format!(
        "  Raised{stage} (revision {}, source: {}{alias}) by event {}",
        finding.revision,
        finding.source,
        id.event.short()
    ));
    if words.iter().any(Option::is_some) {
        screen.line(format!("  Marked {}", list(words.into_iter().flatten())));
    }
    for Remark { at, actor, text } in &finding.remarks {
        screen.styled(DIM, format!("  {} {actor} ", at.to_second())).line(text);
    }
}

#[derive(Serialize)]
pub struct DecisionRow {
    plan: PlanName,
    label: Label,
    pub id: RecordId,
    #[serde(flatten, serialize_with = "with_choice_inline")]
    pub decision: Decision,
}

fn with_choice_inline<S: serde::Serializer>(
    decision: &Decision,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let Decision { choice, at, actor, stage, units, superseded_by } = decision;
    let rest = json!({
        "at": at,
        "actor": actor,
        "stage": stage,
        "units": units,
        "superseded_by": superseded_by,
    });
    super::merged(json!(choice), rest).serialize(serializer)
}

pub fn decisions(name: &PlanName, plan: &Plan) -> impl Iterator<Item = DecisionRow> {
    let labelled = plan.decisions.keys().zip(plan.labelled_decisions());
    labelled.map(|(&id, (label, decision))| DecisionRow {
        plan: name.clone(),
        label,
        id,
        decision: decision.clone(),
    })
}

pub fn decision_list(screen: &mut Screen, rows: &[DecisionRow]) {
    for DecisionRow { plan, label, decision, .. } in rows {
        let Decision { choice, at, actor, superseded_by, .. } = decision;
        screen
            .styled(BOLD, format!("{plan} {label} "))
            .line(format!("{}: {}", choice.topic, choice.chosen));
        if !choice.reason.is_empty() {
            screen.text("  Because: ").line(&choice.reason);
        }
        if !choice.rejected.is_empty() {
            screen.text("  Rejected: ").line(list(&choice.rejected));
        }
        screen.styled(DIM, format!("  {} {actor}", at.to_second()));
        if let Some(later) = superseded_by {
            screen.styled(WARN, format!(", superseded by {later}"));
        }
        screen.end();
    }
    if rows.is_empty() {
        screen.line("No decisions.");
    }
}

/// `hidden` counts the overrides that are too old or undated to be in `rows`.
pub fn overrides(screen: &mut Screen, rows: &[OverrideRow], hidden: usize) {
    for OverrideRow { plan, date, recommended, chosen, reason, stage, outcome } in rows {
        let what = match stage {
            Some(stage) if chosen == "skip" => format!("skipped {stage}"),
            _ => {
                if recommended == "halt" {
                    "overrode HALT".into()
                } else {
                    format!("took {chosen} instead of {recommended}")
                }
            }
        };
        let date = match date {
            Some(date) => date.date(),
            None => "undated   ".into(),
        };
        screen.text(date).text("  ").styled(BOLD, plan);
        if let Some(state) = outcome {
            screen.styled(DIM, format!(" ({state})"));
        }
        screen.line(format!(" {what}: {reason}"));
    }
    if hidden > 0 {
        screen
            .styled(DIM, format!("`planlog overrides --all` shows {hidden} older or undated too."))
            .end();
    } else if rows.is_empty() {
        screen.line("No overrides or skips.");
    }
}
