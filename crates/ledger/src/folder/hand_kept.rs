//! Recognises a plan's folder that was kept by hand, without planlog. If it has no state file, its
//! documents say which workflow it follows and how far it has come.

use std::ops::ControlFlow;
use std::path::Path;

use planlog_documents::says_approved;
use planlog_render::{FileTable, Projection};
use planlog_store::Folder;
use planlog_workflow::{
    BUILT_IN, BuiltIn, Code, DocName, LegacyStage, LegacyState, Position, Purpose, StageStatus,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::DirEntry;

use crate::env::walk;
use crate::error::{Error, Result};
use crate::folder::{IgnoreFile, PlanFolder};
use crate::log::{Site, has_journal};
use crate::registry;
use crate::text::input::decoded;

/// The workflow that `folder` follows. Absent if it is no hand-kept plan.
pub(crate) fn workflow_of(folder: &Path) -> Option<&'static BuiltIn> {
    if folder.is_symlink() {
        return None;
    }
    let files = Folder::new(folder.into());
    let has_leftovers = has_leftovers(&files);
    if let ControlFlow::Break(workflow) = registry::recognise_own_folder(folder, has_leftovers) {
        return workflow;
    }
    let has_sign = |file: &&str| {
        // A generated file that a switch of branch left behind is no sign of a hand-kept plan.
        files.stamp(file).is_some() && !(has_leftovers && is_generated(&files, file))
    };
    BUILT_IN.iter().find(|workflow| workflow.signs.iter().any(has_sign))
}

/// Whether `folder` has a file that only planlog's own workflows write.
pub(crate) fn has_own_file(folder: &Path) -> bool {
    let own = ["state.json", "task-graph.json", "phase3-synthesis.md", "phase1-metaplan.md"];
    own.iter().any(|file| folder.join(file).is_file())
}

fn is_generated(files: &Folder, file: &str) -> bool {
    matches!(files.read(file), Ok(Some(bytes)) if Projection::is_stamped(&bytes))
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

/// Whether a user who names this file means its whole folder. That is not so for a `state.json`,
/// which by itself is an edit to adopt.
pub(crate) fn is_sign(file: &Path) -> bool {
    let mut signs = BUILT_IN.iter().flat_map(|workflow| workflow.signs);
    signs.any(|sign| file.ends_with(sign)) && !file.ends_with("state.json")
}

/// The state that a folder's documents imply. A stage that left a trace is complete, and an earlier
/// stage that left none is skipped.
pub(crate) fn state_of(folder: &PlanFolder, position: &Position) -> LegacyState {
    let traces: Vec<_> =
        (0..position.stages.len()).map(|index| has_left_trace(folder, position, index)).collect();
    let passed = stages_passed(position, &traces);
    let stages = position.stages.iter().zip(traces).take(passed);
    LegacyState {
        mode: position.mode,
        preference: position.preference(),
        revision: 1,
        stages: stages
            .map(|(stage, has_trace)| (stage.def.key.clone(), passed_stage(has_trace)))
            .collect(),
        ..LegacyState::default()
    }
}

/// Whether the folder shows that the stage at `index` was done. For most stages a document shows
/// that, and for an approval the approved document must say so.
fn has_left_trace(folder: &PlanFolder, position: &Position, index: usize) -> bool {
    let first_text = |index: usize| {
        let documents = &position.stages[index].def.documents;
        documents.iter().find_map(|name| text_unless_blank(&folder.files, name))
    };
    match position.stages[index].def.purpose {
        Purpose::Approve => {
            let approved = position.source_of(index).and_then(first_text);
            approved.is_some_and(|text| says_approved(&text))
        }
        Purpose::Consult => {
            let names = folder.file_names().unwrap_or_default();
            names.iter().any(|name| name.as_str().starts_with("phase2-"))
        }
        _ => first_text(index).is_some(),
    }
}

fn text_unless_blank(files: &Folder, name: &DocName) -> Option<String> {
    let Ok(Some(text)) = decoded(files, name.as_str()) else { return None };
    if text.trim().is_empty() { None } else { Some(text) }
}

/// How many stages lie behind the plan, given whether each has left a trace.
fn stages_passed(position: &Position, traces: &[bool]) -> usize {
    let Some(last) = traces.iter().rposition(|has_trace| *has_trace) else { return 0 };
    // No document says whether a team was approved, so that is asked again.
    if matches!(position.stages[last].def.purpose, Purpose::Team | Purpose::Consult) {
        return position.index_for(Purpose::Team).unwrap_or(0);
    }
    last + 1
}

fn passed_stage(has_trace: bool) -> LegacyStage {
    if has_trace {
        return LegacyStage { status: StageStatus::Complete, ..LegacyStage::default() };
    }
    LegacyStage {
        status: StageStatus::Skipped,
        skip_reason: Some("the imported folder has no record of it".into()),
        ..LegacyStage::default()
    }
}

/// Refuses to begin a plan in a folder that has the team's other files. The plan would record them,
/// put them back when they are deleted, and take them along when it is archived.
pub(crate) fn check_folder_is_free(site: &Site, position: &Position) -> Result<()> {
    let Site { checkout, root, files, name } = site;
    let mut above = files.path().ancestors().take_while(|path| *path != checkout.root);
    if let Some(file) = above.find(|path| path.is_file()) {
        let message =
            format!("{} is a file, so it cannot hold a plan", walk::name(&checkout.root, file));
        return Err(Error::new(Code::Invalid, message, "Choose another name or another `folder`."));
    }
    let is_of_this_kind =
        |workflow: &BuiltIn| workflow.only_plan.is_some() == root.only_plan.is_some();
    if root.is_built_in()
        || root.is_guest
        || has_leftovers(files)
        || workflow_of(files.path()).is_some_and(is_of_this_kind)
    {
        return Ok(());
    }

    let documents = position.stages.iter().flat_map(|stage| &stage.def.documents);
    let mut expected: Vec<&str> = documents.map(DocName::as_str).collect();
    expected.extend(FileTable::of(position).layout.may_precede);
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in walk::files(files.path(), is_visible) {
        let file = walk::name(files.path(), entry?.path());
        if !expected.contains(&file.as_str()) {
            let folder = root.folder(name.as_str());
            let message =
                format!("{folder} has other files, such as {file}, which would become the plan's");
            let hint = "Choose another name or another `folder`. If they are the plan's, move them there once it has begun.";
            return Err(Error::new(Code::Exists, message, hint));
        }
    }
    Ok(())
}
