//! A hand-kept folder with no state file: its documents say which workflow it follows, and how
//! far it has come.

use std::ops::ControlFlow;
use std::path::Path;

use planlog_documents::says_approved;
use planlog_render::Projection;
use planlog_store::Folder;
use planlog_workflow::*;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::folder::{IgnoreFile, PlanFolder};
use crate::log::has_journal;
use crate::registry;
use crate::text::input::decoded;

/// The workflow of a hand-kept folder, if it is one.
pub(crate) fn workflow_of(folder: &Path) -> Option<&'static BuiltIn> {
    if folder.is_symlink() {
        return None;
    }
    let files = Folder::new(folder.into());
    let has_leftovers = has_leftovers(&files);
    if let ControlFlow::Break(workflow) = registry::recognise_own_folder(folder, has_leftovers) {
        return workflow;
    }
    let is_there = |file: &&str| {
        let is_leftover =
            || files.read(file).is_ok_and(|it| it.is_some_and(|it| Projection::is_stamped(&it)));
        files.stamp(file).is_some() && !(has_leftovers && is_leftover())
    };
    BUILT_IN.iter().find(|workflow| workflow.signs.iter().any(is_there))
}

/// Whether git has taken a plan away, as in a switch, and left the files that it ignores. A user
/// who takes planlog out of a folder deletes `HISTORY.md` too.
pub(crate) fn has_leftovers(folder: &Folder) -> bool {
    !has_journal(folder.path())
        && folder.stamp(&Projection::History.file_name()).is_some()
        && IgnoreFile::read(folder).is_ok_and(|rules| rules.has_block)
}

/// The workflow that a generated `state.json` names, if its folder has left planlog since.
pub(crate) fn former_workflow(folder: &Folder) -> Option<String> {
    #[derive(Deserialize)]
    struct Generated {
        workflow: String,
        #[serde(rename = "planlog")]
        _stamp: IgnoredAny,
    }
    if has_journal(folder.path()) || has_leftovers(folder) {
        return None;
    }
    let text = decoded(folder, "state.json").ok()??;
    Some(serde_json::from_str::<Generated>(&text).ok()?.workflow)
}

/// Whether a file of this name stands for its folder. A `state.json` does not: named by itself, it
/// is an edit to adopt.
pub(crate) fn is_sign(file: &Path) -> bool {
    let mut signs = BUILT_IN.iter().flat_map(|workflow| workflow.signs);
    signs.any(|sign| file.ends_with(sign)) && !file.ends_with("state.json")
}

/// Stages with a document are complete, and so is an approval that its document states.
/// Those before them that left no trace are skipped.
pub(crate) fn state_of(folder: &PlanFolder, position: &Position) -> LegacyState {
    let text = |name: &DocName| {
        decoded(&folder.files, name.as_str()).ok()?.filter(|text| !text.trim().is_empty())
    };
    let texts = |index: usize| position.stages[index].def.documents.iter().filter_map(text);
    let left_trace = |index: usize| match position.stages[index].def.purpose {
        Purpose::Approve => position
            .source_of(index)
            .and_then(|source| texts(source).next())
            .is_some_and(|text| says_approved(&text)),
        Purpose::Consult => {
            folder.file_names().iter().flatten().any(|name| name.as_str().starts_with("phase2-"))
        }
        _ => texts(index).next().is_some(),
    };
    let traces: Vec<_> = (0..position.stages.len()).map(left_trace).collect();
    let mut reached = traces.iter().rposition(|trace| *trace).map_or(0, |last| last + 1);
    // Whether a team was approved is not written down, so that is asked again.
    if reached > 0
        && matches!(position.stages[reached - 1].def.purpose, Purpose::Team | Purpose::Consult)
    {
        reached = position.index_for(Purpose::Team).unwrap_or(0);
    }
    let stages = position.stages.iter().zip(traces).take(reached).map(|(stage, left_trace)| {
        let status = if left_trace { StageStatus::Complete } else { StageStatus::Skipped };
        let skip_reason = (!left_trace).then(|| "the imported folder has no record of it".into());
        (stage.def.key.clone(), LegacyStage { status, skip_reason, ..LegacyStage::default() })
    });
    LegacyState {
        mode: position.mode,
        preference: position.preference(),
        revision: 1,
        stages: stages.collect(),
        ..LegacyState::default()
    }
}
