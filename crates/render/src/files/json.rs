//! The steps that the generated JSON files have in common.

use planlog_workflow::Extras;
use serde_json::Value;

/// Drops the keys of an object that are null, since the schemas want them absent.
pub(crate) fn without_nulls(mut value: Value) -> Value {
    if let Some(object) = value.as_object_mut() {
        object.retain(|_, value| !value.is_null());
    }
    value
}

/// Adds an imported file's unknown keys after planlog's own. A key that both have keeps planlog's value.
pub(crate) fn with_extras(mut value: Value, extras: &Extras) -> Value {
    if let Some(object) = value.as_object_mut() {
        for (key, extra) in &extras.0 {
            object.entry(key).or_insert_with(|| extra.clone());
        }
    }
    value
}

/// The text of a JSON file: indented, and with a final line end.
pub(crate) fn file_text(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a generated file serialises") + "\n"
}
