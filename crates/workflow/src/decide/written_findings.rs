//! Tells which of the findings that are written in a plan's documents are new to the plan.

use std::collections::{HashMap, HashSet};

use super::Wording;
use crate::model::{FindingReport, Severity};
use crate::seam::Facts;
use crate::state::Plan;

/// The findings in the documents that the plan does not have yet, each once.
pub(super) fn new_findings(plan: &Plan, facts: &Facts) -> Vec<FindingReport> {
    let reports: Vec<_> = facts.readable().flat_map(|document| &document.findings).collect();
    if reports.is_empty() {
        return Vec::new();
    }
    let mut known = KnownFindings::of(plan, &reports);
    let mut new = Vec::new();
    for report in reports {
        let wording = Wording::of(&report.text);
        if !known.has_text(report, &wording) && !known.has_namesake(report, &wording) {
            known.worst.insert(wording, report.severity.unwrap_or(Severity::Medium));
            new.push(report.clone());
        }
    }
    new
}

/// A plan's findings, arranged for recognising them in a document.
struct KnownFindings {
    /// The worst severity that each text has been given.
    worst: HashMap<Wording, Severity>,
    /// The findings under each label and alias, in upper case.
    by_name: HashMap<String, Vec<(Severity, Wording)>>,
    /// The texts that the documents have now.
    in_documents: HashSet<Wording>,
}

impl KnownFindings {
    fn of(plan: &Plan, written: &[&FindingReport]) -> Self {
        let mut known = Self {
            worst: HashMap::new(),
            by_name: HashMap::new(),
            in_documents: written.iter().map(|report| Wording::of(&report.text)).collect(),
        };
        for (label, finding) in plan.labelled_findings() {
            let wording = Wording::of(&finding.text);
            for name in finding.alias.iter().cloned().chain([label.to_string()]) {
                let namesakes = known.by_name.entry(name.to_uppercase()).or_default();
                namesakes.push((finding.severity, wording.clone()));
            }
            let worst = known.worst.entry(wording).or_insert(finding.severity);
            *worst = finding.severity.min(*worst);
        }
        known
    }

    fn has_text(&self, report: &FindingReport, wording: &Wording) -> bool {
        self.worst.get(wording).is_some_and(|known| is_no_worse(report, *known))
    }

    /// Under a known name, a line with no severity is a remark on that finding. A close text is a
    /// rewording of that finding, provided that the old text has gone from the documents.
    fn has_namesake(&self, report: &FindingReport, wording: &Wording) -> bool {
        let Some(alias) = &report.alias else { return false };
        let Some(namesakes) = self.by_name.get(&alias.to_uppercase()) else { return false };
        if report.severity.is_none() {
            return true;
        }
        namesakes.iter().any(|(severity, old)| {
            is_no_worse(report, *severity)
                && !self.in_documents.contains(old)
                && old.could_be_reworded_as(wording)
        })
    }
}

/// A finding that has been rated more severe than `known` counts as a new one.
fn is_no_worse(report: &FindingReport, known: Severity) -> bool {
    // The most severe sorts first.
    report.severity.is_none_or(|severity| known <= severity)
}
