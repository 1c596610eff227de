//! The `hooks` object, which has one shape in every host: events, then groups, then handlers.

use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::{Map, Value};

use crate::json;

/// Makes `wanted` the only planlog hooks. If they already are, they stay where they stand.
pub(crate) fn add(events: &CstObject, wanted: &Value) -> Result<(), String> {
    if installed(&events.to_serde_value().unwrap_or_default()) == *wanted {
        return Ok(());
    }
    remove(events);
    for (event, groups) in wanted.as_object().into_iter().flatten() {
        json::property(events, event)?;
        let list = events.array_value_or_create(event);
        let list = list.ok_or_else(|| format!("`hooks.{event}` is not an array"))?;
        for group in items(groups) {
            list.append(json::input(group));
        }
    }
    Ok(())
}

/// Takes out planlog's handlers, and groups and events that had no others. False if there were none.
pub(crate) fn remove(events: &CstObject) -> bool {
    let mut found = false;
    for event in events.properties() {
        for group in event.array_value().map(|list| list.elements()).unwrap_or_default() {
            let handlers = group.as_object().and_then(|group| group.array_value("hooks"));
            let handlers = handlers.map(|list| list.elements()).unwrap_or_default();
            let (ours, theirs): (Vec<_>, Vec<_>) = handlers
                .into_iter()
                .partition(|handler| is_ours(&handler.to_serde_value().unwrap_or_default()));
            found |= !ours.is_empty();
            if theirs.is_empty() && !ours.is_empty() {
                group.remove();
                json::prune(events, &event.decoded_name().unwrap_or_default());
            } else {
                ours.into_iter().for_each(CstNode::remove);
            }
        }
    }
    found
}

/// The same object with only planlog's handlers in it.
fn installed(events: &Value) -> Value {
    let own_share = |group: &Value| {
        let ours = Vec::from_iter(items(&group["hooks"]).filter(|h| is_ours(h)).cloned());
        (!ours.is_empty()).then(|| {
            let mut group = group.clone();
            group["hooks"] = ours.into();
            group
        })
    };
    let events = events.as_object().into_iter().flatten().filter_map(|(event, groups)| {
        let groups = Vec::from_iter(items(groups).filter_map(own_share));
        (!groups.is_empty()).then(|| (event.clone(), groups.into()))
    });
    Map::from_iter(events).into()
}

/// Whether a handler runs `planlog hook` and nothing else. A longer script is the user's own.
fn is_ours(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default().trim();
    let (program, rest) = match command.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split_once(['"', '\'']),
        None => command.split_once(' '),
    }
    .unwrap_or((command, ""));
    let mut words = rest.split_whitespace().chain(items(&handler["args"]).flat_map(Value::as_str));
    matches!(program.rsplit(['/', '\\']).next(), Some("planlog" | "planlog.exe"))
        && words.next() == Some("hook")
        && !rest.contains([';', '&', '|', '\n'])
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
