//! How each result looks, as text and as JSON. `docs/reference/settings.md` is the contract for the
//! JSON.

pub mod audit;
pub mod causes;
mod columns;
pub mod comparison;
pub mod doctor;
pub mod events;
mod following;
pub mod graph;
pub mod import;
pub mod inspection;
pub mod next;
pub mod origins;
pub mod outcome;
pub mod records;
pub mod roster;
pub mod setup;
pub mod shipyard;
pub mod status;
mod tasks;
pub mod units;

use planlog_ledger::Error;
use serde_json::{Value, json};

use crate::hints::explain;

/// Adds the `error` key to a report whose contents make its command fail.
fn with_failure(mut report: Value, failure: Option<&Error>) -> Value {
    if let Some(error) = failure {
        report["error"] = json!(explain(error));
    }
    report
}

/// One object with the keys of two. A key that both have gets the second object's value.
pub fn merged(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}
