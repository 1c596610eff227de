//! JSON settings, edited in place so that comments, order and indentation stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::part::Edited;
use crate::{SERVER, hooks};

const SERVERS: &str = "mcpServers";

/// JSON with comments and trailing commas. Anything looser is more likely a mistake.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) fn add(text: &str, server: Option<&Value>, events: Option<&Value>) -> Edited {
    let root = parse(text)?;
    let settings = root.object_value_or_create().ok_or("it is not a JSON object")?;
    if let Some(Value::Object(fields)) = server {
        // Other fields of an older entry, such as `env`, are the user's.
        let entry = object(&object(&settings, SERVERS)?, SERVER)?;
        for (name, value) in fields {
            match property(&entry, name)? {
                Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
                Some(old) => old.set_value(input(value)),
                None => drop(entry.append(name, input(value))),
            }
        }
    }
    if let Some(events) = events {
        hooks::add(&object(&settings, "hooks")?, events)?;
    }
    Ok(root.to_string())
}

/// Takes out planlog's entries, and whatever held nothing else.
pub(crate) fn remove(text: &str) -> Edited {
    let root = parse(text)?;
    let Some(settings) = root.object_value() else { return Ok(text.into()) };
    if let Some(servers) = property(&settings, SERVERS)?.and_then(|found| found.object_value())
        && let Some(entry) = property(&servers, SERVER)?
    {
        entry.remove();
        prune(&settings, SERVERS);
    }
    if let Some(events) = property(&settings, "hooks")?.and_then(|found| found.object_value())
        && hooks::remove(&events)
    {
        prune(&settings, "hooks");
    }
    let edited = root.to_string();
    Ok(if edited != text && is_hollow(&edited) { String::new() } else { edited })
}

/// The value of a settings file; null if it has none.
pub(crate) fn value(text: &str) -> Value {
    parse(text).ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &SYNTAX).map_err(|error| error.to_string())
}

/// A repeated name is refused, since a host might read the other one.
pub(crate) fn property(parent: &CstObject, name: &str) -> Result<Option<CstObjectProp>, String> {
    let all = parent.properties().into_iter();
    let mut named = all.filter(|property| property.decoded_name().as_deref() == Some(name));
    match (named.next(), named.next()) {
        (first, None) => Ok(first),
        _ => Err(format!("`{name}` appears twice")),
    }
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    property(parent, name)?;
    parent.object_value_or_create(name).ok_or_else(|| format!("`{name}` is not an object"))
}

/// Removes a property whose object or array holds nothing, not even a comment.
pub(crate) fn prune(parent: &CstObject, name: &str) {
    if let Some(property) = parent.get(name)
        && property.value().is_some_and(|value| is_hollow(&value.to_string()))
    {
        property.remove();
    }
}

fn is_hollow(text: &str) -> bool {
    matches!(text.split_whitespace().collect::<String>().as_str(), "{}" | "[]")
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
