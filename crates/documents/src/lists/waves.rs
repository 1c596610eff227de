//! Reads the waves with which a Kiro list ends.

use planlog_workflow::Likeness;
use serde_json::Value;

use super::Omissions;
use super::content::Content;
use super::entry::Collected;
use crate::json;
use crate::markdown::source_lines::SourceLine;
use crate::units::Ids;

/// The tasks of each wave, if the list has `{"waves": [{"tasks": ["1.1"]}]}` in a fence.
pub fn read<'a>(
    content: &Content<'a>,
    list: &Collected,
    omissions: &mut Omissions<'a>,
) -> Vec<Vec<usize>> {
    let names_waves = |line: &&SourceLine| line.text.contains("\"waves\"");
    let Some((fence, first)) = content
        .fences
        .iter()
        .rev()
        .find_map(|fence| Some((fence, fence.iter().find(names_waves)?)))
    else {
        return Vec::new();
    };
    let source: String = fence.iter().map(|line| line.text).collect();
    let value: Value = serde_json::from_str(&source).unwrap_or_default();
    let Some(listed) = value["waves"].as_array() else {
        omissions.add(*first, Likeness::Dependency);
        return Vec::new();
    };
    let ids = Ids::new(list.entries.iter().map(|entry| entry.task.unit.id.as_str()));
    let mut waves = Vec::new();
    let mut is_whole = true;
    for wave in listed {
        let names = json::texts(wave.get("tasks").unwrap_or(wave));
        let tasks: Vec<_> = names.iter().filter_map(|name| ids.find(name)).collect();
        is_whole &= !names.is_empty() && tasks.len() == names.len();
        waves.push(tasks);
    }
    if !is_whole {
        omissions.add(*first, Likeness::Dependency);
    }
    waves.retain(|wave| !wave.is_empty());
    waves
}
