//! The readers, through the crate's public functions.

mod findings;
mod hostile;
mod legacy;
mod reply;
mod saving;
mod spec;
mod text;
mod work;

use planlog_workflow::Report;
use serde_json::Value;

/// Each report as its stated fields, in order, with spaces between them.
fn shown(reports: &[Report]) -> Vec<String> {
    let fields = |report| {
        let Value::Object(fields) = serde_json::to_value(report).unwrap() else { unreachable!() };
        let words = fields.iter().map(|(key, value)| value.as_str().unwrap_or(key));
        words.collect::<Vec<_>>().join(" ")
    };
    reports.iter().map(fields).collect()
}
