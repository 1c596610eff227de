//! The readers, through the crate's public functions.

mod accounting;
mod decision_notes;
mod findings;
mod finished;
mod hostile;
mod judgements;
mod legacy;
mod lists;
mod phased;
mod reply;
mod reviews;
mod saving;
mod spec;
mod text;
mod work;

use planlog_documents::{decode, read_spec};
use planlog_workflow::FindingReport;
use serde_json::Value;

/// Each report as its stated fields, in order, with spaces between them.
fn shown(reports: &[FindingReport]) -> Vec<String> {
    let fields = |report| {
        let Value::Object(fields) = serde_json::to_value(report).unwrap() else { unreachable!() };
        let words = fields.iter().map(|(key, value)| value.as_str().unwrap_or(key));
        words.collect::<Vec<_>>().join(" ")
    };
    reports.iter().map(fields).collect()
}

/// The units of a document as `ID<DEP,DEP`, or else its problem.
fn graph(text: &str) -> String {
    let reading = read_spec(&decode(text.as_bytes()).unwrap());
    assert_eq!(reading.units.is_empty(), reading.problem.is_some());
    let units = reading.units.iter().map(|unit| format!("{}<{}", unit.id, unit.deps.join(",")));
    reading.problem.unwrap_or(units.collect::<Vec<_>>().join(" "))
}
