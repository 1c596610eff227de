//! How each result looks, as text and as JSON. `docs/commands.md` is the contract for the JSON.

pub mod audit;
pub mod causes;
pub mod comparison;
pub mod events;
pub mod graph;
pub mod import;
pub mod inspection;
pub mod next;
pub mod outcome;
pub mod records;
pub mod roster;
pub mod status;
pub mod units;

use serde_json::Value;

/// One object with the keys of two.
pub fn merged(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}
