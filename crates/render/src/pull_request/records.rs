//! The sections on what was settled: without asking, in decisions, and about findings.

use std::collections::HashSet;

use planlog_workflow::{
    Action, Concern, Decision, Event, Finding, Label, Resolution, count, list_some,
};

use super::Section;
use super::outline::{LONG_CHARS, SHORT_CHARS, Source};

/// How many of a decision's rejected options, and of a record's units, are named.
const FEW: usize = 4;

impl Source<'_> {
    pub(super) fn unasked(&self) -> Section {
        let mut deeds: Vec<_> = self.unasked.iter().collect();
        // A plan with many gates has many relayed answers, which must not crowd out the rest.
        deeds.sort_by_key(|unasked| match unasked.concern {
            Concern::AgentClosedCritical => 0,
            Concern::AgentAcceptedRisk => 2,
            Concern::RelayedAnswer => 3,
            _ => 1,
        });
        let mut items = Vec::new();
        for unasked in deeds {
            let mut item = format!("**{}.**", self.quoter.prose(&unasked.deed, SHORT_CHARS));
            if let Some(finding) = unasked.finding.and_then(|id| self.plan.findings.get(&id)) {
                item += &format!(" {}", self.quoter.sentence(&finding.text, LONG_CHARS));
            }
            items.push(item + &self.why(unasked.reason.as_deref().unwrap_or_default()));
        }
        let mut section = self.section("Done without asking", items, "audit --since BASE");
        section.room = 2;
        if section.items.is_empty() {
            section.lead = "Nothing that the log records.".into();
        }
        section
    }

    pub(super) fn decisions(&self) -> Section {
        let mut items = Vec::new();
        for (id, (label, decision)) in
            self.plan.decisions.keys().zip(self.plan.labelled_decisions())
        {
            if decision.superseded_by.is_none() && self.is_new(id.event) {
                items.push(self.decision(label, decision));
            }
        }
        self.section("Decisions", items, "decisions")
    }

    fn decision(&self, label: Label, Decision { choice, units, .. }: &Decision) -> String {
        let topic = self.quoter.prose(&choice.topic, SHORT_CHARS);
        let colon = if topic.ends_with(['?', ':', '.']) { "" } else { ":" };
        let chosen = self.quoter.sentence(&choice.chosen, LONG_CHARS);
        let mut item = format!("**{label}**{} {topic}{colon} {chosen}", self.belonging(units));
        if !choice.reason.trim().is_empty() {
            item += &format!("\n  -{}", self.why(&choice.reason));
        }
        if !choice.rejected.is_empty() {
            let shown = choice.rejected.iter().take(FEW);
            let mut rejected: Vec<_> = shown.map(|it| self.quoter.prose(it, SHORT_CHARS)).collect();
            if choice.rejected.len() > FEW {
                rejected.push(format!("and {} more", choice.rejected.len() - FEW));
            }
            item += &format!("\n  - *Rejected:* {}", rejected.join("; "));
        }
        item
    }

    /// The open findings come first, then the risks that remain, and then those that are dealt with.
    pub(super) fn findings(&self) -> Section {
        let actions = self.new_events().filter_map(Event::action);
        let touched: HashSet<_> = actions.flat_map(Action::subjects).collect();
        let told_above: HashSet<_> = self.unasked.iter().filter_map(|it| it.finding).collect();
        let mut findings: Vec<_> =
            self.plan.findings.keys().zip(self.plan.labelled_findings()).collect();
        findings.retain(|(id, (_, finding))| {
            finding.is_open() || self.is_new(id.event) || touched.contains(id)
        });
        findings.sort_by_key(|(_, (_, it))| (!it.is_open(), !remains(it), it.severity));

        let mut items = Vec::new();
        for (id, (label, finding)) in findings {
            let is_news = !told_above.contains(id);
            let status = finding.status();
            let fate = if remains(finding) { format!("**{status}**") } else { status.into() };
            let limit = if remains(finding) && is_news { LONG_CHARS } else { SHORT_CHARS };
            let mut item = format!(
                "**{label}**{} {}, {fate}: {}",
                self.belonging(&finding.units),
                finding.severity,
                self.quoter.sentence(&finding.text, limit)
            );
            // That a fault was fixed needs no excuse.
            if is_news && finding.resolution != Some(Resolution::Fixed) {
                item += &self.why(reason_for_closing(finding).unwrap_or_default());
            }
            items.push(item);
        }
        self.section("Findings", items, "finding list")
    }

    pub(super) fn finding_figures(&self) -> Option<String> {
        let all = &self.plan.findings;
        let open = all.values().filter(|finding| finding.is_open()).count();
        if all.is_empty() {
            return None;
        }
        Some(format!("{open} of {} open", count(all.len(), "finding")))
    }

    /// A reason, with a space before it. It is empty if none was given.
    fn why(&self, reason: &str) -> String {
        let reason = self.quoter.sentence(reason, LONG_CHARS);
        if reason.is_empty() { reason } else { format!(" *Why:* {reason}") }
    }

    /// The units that a record belongs to, with a space before them. It is empty if there are none.
    fn belonging(&self, units: &[String]) -> String {
        if units.is_empty() {
            return String::new();
        }
        format!(" ({})", self.quoter.prose(&list_some(units, FEW), SHORT_CHARS))
    }
}

/// Whether what was found is still so.
fn remains(finding: &Finding) -> bool {
    matches!(finding.resolution, None | Some(Resolution::Accepted | Resolution::Deferred))
}

fn reason_for_closing(finding: &Finding) -> Option<&str> {
    let start = format!("Resolved as {}: ", finding.resolution?);
    finding.remarks.iter().rev().find_map(|remark| remark.text.strip_prefix(&start))
}
