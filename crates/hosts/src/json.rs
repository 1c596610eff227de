//! JSON settings, edited in place so that comments, order and indentation stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::error::Malformed;
use crate::{SERVER, hooks};

const SERVERS: &str = "mcpServers";
const HOOKS: &str = "hooks";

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

/// Sets the fields of planlog's server entry, and planlog's hooks for `events`.
pub(crate) fn add(
    text: &str,
    server: Option<&Value>,
    events: Option<&Value>,
) -> Result<String, Malformed> {
    let root = parse(text)?;
    let settings = root.object_value_or_create().ok_or(Malformed::RootNotObject)?;
    if let Some(Value::Object(fields)) = server {
        let servers = object_or_create(&settings, SERVERS)?;
        // Other fields of an older entry, such as `env`, are the user's.
        let entry = object_or_create(&servers, SERVER)?;
        for (name, value) in fields {
            match unique_property(&entry, name)? {
                Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
                Some(old) => old.set_value(to_input(value)),
                None => {
                    entry.append(name, to_input(value));
                }
            }
        }
    }
    if let Some(events) = events {
        hooks::install(&object_or_create(&settings, HOOKS)?, events)?;
    }
    Ok(root.to_string())
}

/// Takes out planlog's entries, and each object or array that held nothing else.
pub(crate) fn remove(text: &str) -> Result<String, Malformed> {
    let root = parse(text)?;
    let Some(settings) = root.object_value() else { return Ok(text.into()) };
    if let Some(servers) =
        unique_property(&settings, SERVERS)?.and_then(|found| found.object_value())
        && let Some(entry) = unique_property(&servers, SERVER)?
    {
        entry.remove();
        remove_if_empty(&settings, SERVERS);
    }
    if let Some(events) = unique_property(&settings, HOOKS)?.and_then(|found| found.object_value())
        && hooks::remove(&events)
    {
        remove_if_empty(&settings, HOOKS);
    }
    let edited = root.to_string();
    Ok(if edited != text && is_empty_container(&edited) { String::new() } else { edited })
}

/// The value of a settings file, or null if the file is empty or cannot be parsed.
pub(crate) fn value(text: &str) -> Value {
    parse(text).ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

fn parse(text: &str) -> Result<CstRootNode, Malformed> {
    Ok(CstRootNode::parse(text, &SYNTAX)?)
}

/// The property with this name. A repeated name is refused, since planlog might edit one property
/// while the host reads the other.
pub(crate) fn unique_property(
    parent: &CstObject,
    name: &str,
) -> Result<Option<CstObjectProp>, Malformed> {
    let all = parent.properties().into_iter();
    let mut named = all.filter(|property| property.decoded_name().as_deref() == Some(name));
    let first = named.next();
    if named.next().is_some() {
        return Err(Malformed::RepeatedName(name.into()));
    }
    Ok(first)
}

fn object_or_create(parent: &CstObject, name: &str) -> Result<CstObject, Malformed> {
    unique_property(parent, name)?;
    parent.object_value_or_create(name).ok_or_else(|| Malformed::NotObject(name.into()))
}

/// Removes a property whose object or array holds nothing, not even a comment.
pub(crate) fn remove_if_empty(parent: &CstObject, name: &str) {
    if let Some(property) = parent.get(name)
        && property.value().is_some_and(|value| is_empty_container(&value.to_string()))
    {
        property.remove();
    }
}

fn is_empty_container(text: &str) -> bool {
    matches!(text.split_whitespace().collect::<String>().as_str(), "{}" | "[]")
}

pub(crate) fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), to_input(value))).collect(),
        ),
    }
}
