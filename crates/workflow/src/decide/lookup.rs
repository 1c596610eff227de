//! Finds the stage, finding, decision or unit that a person named.

use std::ops::RangeInclusive;

use indexmap::IndexSet;

use crate::model::RecordId;
use crate::refusal::{Code, Refusal};
use crate::seam::{Decided, Facts};
use crate::state::{Label, Plan, Position};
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

/// The findings that `names` mean, each once. A name is a label, a range of labels, an id or an
/// alias, and one string may hold several names with commas between them.
pub(super) fn findings(plan: &Plan, names: &[String]) -> Decided<Vec<RecordId>> {
    let mut ids = IndexSet::new();
    for name in names.iter().flat_map(|name| name.split(',')).map(str::trim) {
        if let Some(range) = plan.finding_range(name) {
            ids.extend(plan.findings[range].keys().copied());
        } else if !name.is_empty() {
            ids.insert(plan.find_finding(name)?);
        }
    }
    Ok(ids.into_iter().collect())
}

/// The ids of the units that a record belongs to: those that are `named`, or else those that the
/// actor holds.
pub(super) fn owning_units(plan: &Plan, facts: &Facts, named: &[String]) -> Decided<Vec<String>> {
    let mut ids = IndexSet::new();
    for name in named {
        ids.insert(plan.unit(name.trim())?.id.clone());
    }
    if named.is_empty() {
        for (id, progress) in &plan.work.units {
            if progress.claims.iter().any(|claim| Some(&claim.holder) == facts.actor.as_ref()) {
                ids.insert(id.clone());
            }
        }
    }
    Ok(ids.into_iter().collect())
}

impl Plan {
    /// The finding that a label, an id or an alias means. A label wins over an alias that is spelt
    /// the same.
    pub fn find_finding(&self, name: &str) -> Result<RecordId, Refusal> {
        if let Some(index) = self.finding_index(name)
            && let Some((id, _)) = self.findings.get_index(index)
        {
            return Ok(*id);
        }
        if let Ok(id) = name.parse::<RecordId>()
            && self.findings.contains_key(&id)
        {
            return Ok(id);
        }
        let mut aliased = Vec::new();
        for (id, finding) in &self.findings {
            if finding.alias.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(name)) {
                aliased.push(*id);
            }
        }
        let hint = "`planlog finding list` shows each finding's label.";
        match aliased[..] {
            [id] => Ok(id),
            [] => Err(Code::NotFound.because(format!("there is no finding `{name}`"), hint)),
            _ => {
                let message = format!("`{name}` could be {}", list_some(self.labels(&aliased), 10));
                Err(Code::Ambiguous.because(message, hint))
            }
        }
    }

    /// The decision that a label or an id means.
    pub fn find_decision(&self, name: &str) -> Result<RecordId, Refusal> {
        if let Ok(label) = name.parse::<Label>()
            && label.letter == 'D'
            && let Some((id, _)) = self.decisions.get_index(label.number - 1)
        {
            return Ok(*id);
        }
        if let Ok(id) = name.parse::<RecordId>()
            && self.decisions.contains_key(&id)
        {
            return Ok(id);
        }
        let hint = "`planlog decisions` shows each decision's label.";
        Err(Code::NotFound.because(format!("there is no decision `{name}`"), hint))
    }

    /// The index of the finding that has `name` as its label.
    fn finding_index(&self, name: &str) -> Option<usize> {
        let label: Label = name.parse().ok()?;
        let exists = label.letter == 'F' && label.number <= self.findings.len();
        if exists { Some(label.number - 1) } else { None }
    }

    /// The indexes of the findings in a range of labels, such as `F2-F5`.
    fn finding_range(&self, name: &str) -> Option<RangeInclusive<usize>> {
        let (first, last) = name.split_once('-')?;
        let range = self.finding_index(first)?..=self.finding_index(last)?;
        if range.is_empty() { None } else { Some(range) }
    }
}
