//! JSON settings, edited in place so that comments, order and indentation stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::error::Malformed;
use crate::{SERVER, hooks};

const HOOKS: &str = "hooks";
const VERSION: &str = "version";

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

/// What planlog keeps in one file of settings.
pub(crate) struct Entries {
    pub server: Option<Server>,
    pub hooks: Option<Hooks>,
}

pub(crate) struct Server {
    /// The key of the object that lists the host's servers.
    pub table: &'static str,
    pub entry: Value,
}

pub(crate) struct Hooks {
    /// The version that the file must state, if the host asks for one.
    pub version: Option<u64>,
    /// The handlers, or groups of them, by event.
    pub events: Value,
}

/// Sets the fields of planlog's server entry, and planlog's hooks.
pub(crate) fn add(text: &str, entries: &Entries) -> Result<String, Malformed> {
    let root = parse(text)?;
    let settings = root.object_value_or_create().ok_or(Malformed::RootNotObject)?;
    if let Some(Server { table, entry: Value::Object(fields) }) = &entries.server {
        let servers = object_or_create(&settings, table)?;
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
    if let Some(Hooks { version, events }) = &entries.hooks {
        if let Some(version) = version
            && unique_property(&settings, VERSION)?.is_none()
        {
            settings.append(VERSION, CstInputValue::Number(version.to_string()));
        }
        hooks::install(&object_or_create(&settings, HOOKS)?, events)?;
    }
    Ok(root.to_string())
}

/// Takes out planlog's entries, and each object or array that held nothing else.
pub(crate) fn remove(text: &str, entries: &Entries) -> Result<String, Malformed> {
    let root = parse(text)?;
    let Some(settings) = root.object_value() else { return Ok(text.into()) };
    if let Some(Server { table, .. }) = &entries.server
        && let Some(servers) =
            unique_property(&settings, table)?.and_then(|found| found.object_value())
        && let Some(entry) = unique_property(&servers, SERVER)?
    {
        entry.remove();
        remove_if_empty(&settings, table);
    }
    if let Some(events) = unique_property(&settings, HOOKS)?.and_then(|found| found.object_value())
        && hooks::remove(&events)
    {
        remove_if_empty(&settings, HOOKS);
        let needs_version = entries.hooks.as_ref().is_some_and(|hooks| hooks.version.is_some());
        if needs_version
            && settings.get(HOOKS).is_none()
            && let Some(version) = settings.get(VERSION)
        {
            version.remove();
        }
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
