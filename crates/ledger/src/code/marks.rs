//! Marks in the store that a plan's files of code may have changed, so that the index of them is
//! brought up to date when it is next used.

use planlog_format::EventId;
use planlog_store::Store;
use planlog_workflow::{Action, Event, Plan};

use crate::error::Result;
use crate::name::PlanName;

/// Notes it if any of `events` records evidence or a spec, or changes what earlier events count for.
pub(crate) fn mark_change(
    store: &Store,
    name: &PlanName,
    plan: &Plan,
    events: &[Event],
) -> Result<()> {
    let names_files = |action: &Action| {
        let has_spec =
            action.documents().is_some_and(|all| all.contains_key(&plan.position.spec_file));
        let settles_spec = matches!(action, Action::Completed(done) if done.spec.is_some());
        has_spec || settles_spec || action.evidence().is_some() || action.revises_history()
    };
    if events.iter().filter_map(Event::action).any(names_files) {
        store.set_local(&key(Some(name.as_str())), &plan.position.head)?;
        store.set_local(&key(None), &plan.position.head)?;
    }
    Ok(())
}

/// The last event that was marked, in the plan called `name` or with no name in any plan.
pub(crate) fn last_change(store: &Store, name: Option<&str>) -> Result<Option<EventId>> {
    Ok(store.local(&key(name))?)
}

fn key(name: Option<&str>) -> String {
    format!("code-changed/{}", name.unwrap_or_default())
}
