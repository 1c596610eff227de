//! Finds the stage, finding or decision that a person named.

use indexmap::IndexSet;

use crate::model::RecordId;
use crate::refusal::{Code, Refusal};
use crate::seam::Decided;
use crate::state::{Finding, Label, Plan, Position};
use crate::words::{list, list_some};

impl Position {
    /// As [`Self::find`], for a stage that must exist.
    pub fn named(&self, name: &str) -> Result<usize, Refusal> {
        self.find(name).ok_or_else(|| {
            let keys = list(self.stages.iter().map(|stage| &stage.def.key));
            let hint = format!("The stages are {keys}. `planlog status` shows where the plan is.");
            Code::NotFound.because(format!("there is no stage `{name}`"), hint)
        })
    }
}

/// Takes labels, ranges of labels, ids and aliases, separated by spaces or commas.
pub(super) fn findings(plan: &Plan, names: &[String]) -> Decided<Vec<RecordId>> {
    let mut ids = IndexSet::new();
    for name in names.iter().flat_map(|name| name.split(',')).map(str::trim) {
        let range = name.split_once('-').and_then(|(first, last)| {
            Some(
                plan.finding_index(first.parse().ok()?)?
                    ..=plan.finding_index(last.parse().ok()?)?,
            )
        });
        match range.filter(|range| !range.is_empty()) {
            Some(range) => ids.extend(plan.findings[range].keys().copied()),
            None if name.is_empty() => {}
            None => _ = ids.insert(plan.find_finding(name)?),
        }
    }
    Ok(ids.into_iter().collect())
}

impl Plan {
    fn finding_index(&self, label: Label) -> Option<usize> {
        (label.letter == 'F' && label.number <= self.findings.len()).then(|| label.number - 1)
    }

    /// A label wins over an alias that is spelt the same.
    pub fn find_finding(&self, name: &str) -> Result<RecordId, Refusal> {
        let by_label = name.parse().ok().and_then(|label| self.finding_index(label));
        let by_id = || self.findings.get_index_of(&name.parse::<RecordId>().ok()?);
        let aliased = |(_, finding): &(Label, &Finding)| {
            finding.alias.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(name))
        };
        let matches: Vec<_> = match by_label.or_else(by_id) {
            Some(index) => vec![Label::finding(index)],
            None => self.labelled_findings().filter(aliased).map(|(label, _)| label).collect(),
        };
        let hint = "`planlog finding list` shows each finding's label.";
        match matches[..] {
            [label] => Ok(*self.findings.get_index(label.number - 1).expect("it was found").0),
            [] => Err(Code::NotFound.because(format!("there is no finding `{name}`"), hint)),
            _ => {
                let message = format!("`{name}` could be {}", list_some(matches, 10));
                Err(Code::Ambiguous.because(message, hint))
            }
        }
    }

    pub fn find_decision(&self, name: &str) -> Result<RecordId, Refusal> {
        let by_label = name.parse::<Label>().ok().filter(|label| label.letter == 'D');
        let by_label = by_label.and_then(|label| self.decisions.get_index(label.number - 1));
        let by_id = || self.decisions.get_key_value(&name.parse::<RecordId>().ok()?);
        by_label.or_else(by_id).map(|(id, _)| *id).ok_or_else(|| {
            let hint = "`planlog decisions` shows each decision's label.";
            Code::NotFound.because(format!("there is no decision `{name}`"), hint)
        })
    }
}
