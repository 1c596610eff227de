//! The `hooks` object. Each of the host's events, such as `PreToolUse`, has a list of groups, and each
//! group has a list of handlers. In Cursor and Copilot a handler stands in the place of its group.

use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::{Map, Value};

use crate::error::Malformed;
use crate::json;

/// The key of a group's list of handlers. Hosts call this inner list `hooks` too.
const HANDLERS: &str = "hooks";
/// Ends a handler's command, so that it succeeds where planlog is not installed. Some hosts stop a
/// tool on any other status. sh and PowerShell both take this, and Windows PowerShell has no `||`.
const SUCCEED: &str = "; exit 0";

/// Makes `wanted` the only planlog hooks. If those hooks are already installed, nothing moves.
pub(crate) fn install(events: &CstObject, wanted: &Value) -> Result<(), Malformed> {
    if planlog_hooks(&events.to_serde_value().unwrap_or_default()) == *wanted {
        return Ok(());
    }
    remove(events);
    for (event, groups) in fields(wanted) {
        // This only refuses a key that is there twice.
        json::unique_property(events, event)?;
        let Some(list) = events.array_value_or_create(event) else {
            return Err(Malformed::NotArray(format!("hooks.{event}")));
        };
        for group in items(groups) {
            list.append(json::to_input(group));
        }
    }
    Ok(())
}

/// Takes out planlog's handlers, and each group and event that had no other handler. Returns
/// whether planlog had any handler.
pub(crate) fn remove(events: &CstObject) -> bool {
    let mut has_removed = false;
    for event in events.properties() {
        let Some(groups) = event.array_value() else { continue };
        for group in groups.elements() {
            let (ours, theirs): (Vec<_>, Vec<_>) = handlers_of(&group)
                .into_iter()
                .partition(|handler| runs_planlog(&handler.to_serde_value().unwrap_or_default()));
            if ours.is_empty() {
                continue;
            }
            has_removed = true;
            if theirs.is_empty() {
                group.remove();
                // The event goes only with its last group.
                json::remove_if_empty(events, &event.decoded_name().unwrap_or_default());
            } else {
                ours.into_iter().for_each(CstNode::remove);
            }
        }
    }
    has_removed
}

fn handlers_of(group: &CstNode) -> Vec<CstNode> {
    match group.as_object().and_then(|group| group.array_value(HANDLERS)) {
        Some(handlers) => handlers.elements(),
        None => vec![group.clone()],
    }
}

/// A copy of `events` with only planlog's handlers, and the groups and events that have them.
fn planlog_hooks(events: &Value) -> Value {
    let mut our_events = Map::new();
    for (event, groups) in fields(events) {
        let our_groups: Vec<_> = items(groups).filter_map(with_planlog_handlers_only).collect();
        if !our_groups.is_empty() {
            our_events.insert(event.clone(), our_groups.into());
        }
    }
    our_events.into()
}

/// `None` if the group has no handler of planlog's.
fn with_planlog_handlers_only(group: &Value) -> Option<Value> {
    if runs_planlog(group) {
        return Some(group.clone());
    }
    let ours: Vec<_> =
        items(&group[HANDLERS]).filter(|handler| runs_planlog(handler)).cloned().collect();
    if ours.is_empty() {
        return None;
    }
    let mut group = group.clone();
    group[HANDLERS] = ours.into();
    Some(group)
}

/// Whether a handler runs `planlog hook`, with any arguments and no second command. A longer
/// script is the user's own.
fn runs_planlog(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default().trim();
    let (program, rest) = split_program(command.strip_suffix(SUCCEED).unwrap_or(command));
    let program_name = program.rsplit(['/', '\\']).next();
    let listed_arguments = items(&handler["args"]).filter_map(Value::as_str);
    let first_argument = rest.split_whitespace().chain(listed_arguments).next();
    let has_more_commands = rest.contains([';', '&', '|', '\n']);
    matches!(program_name, Some("planlog" | "planlog.exe"))
        && first_argument == Some("hook")
        && !has_more_commands
}

/// Splits a command line into its program, which may be in quotes, and the rest.
fn split_program(command: &str) -> (&str, &str) {
    const QUOTES: [char; 2] = ['"', '\''];
    let split = match command.strip_prefix(QUOTES) {
        Some(quoted) => quoted.split_once(QUOTES),
        None => command.split_once(' '),
    };
    split.unwrap_or((command, ""))
}

/// The elements of an array. Any other value has none.
fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// The fields of an object. Any other value has none.
fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
