//! Tells by its files and its place which tool a folder is a plan of.

use std::fs;
use std::path::Path;

use planlog_workflow::checklist::{Keeper, NAME, TASKS_FILE};
use planlog_workflow::{Created, DocName, PlanRoot, Purpose, Workflow};

use crate::error::Result;
use crate::folder::hand_kept;
use crate::name::PlanName;
use crate::open::Ledger;

/// Whether `folder` is a plan of spec-kit, OpenSpec or Kiro.
pub(crate) fn is_tools_plan(folder: &Path) -> bool {
    keeper_of(folder).is_some()
}

/// The first event of a plan that follows `folder`, which lies in `root`.
pub(crate) fn begin_following(
    ledger: &Ledger,
    name: &PlanName,
    root: &PlanRoot,
    folder: &Path,
) -> Result<Created> {
    let workflow = Workflow { root: root.clone(), ..ledger.workflow(NAME)? };
    // A folder that has lost all its documents is here only for its journal, which has the keeper.
    let keeper = keeper_of(folder).unwrap_or(Keeper::SpecKit);
    let mut created = keeper.begin(Created::new(name.to_string(), workflow));

    let spellings = file_names(folder).into_iter().filter(|it| it.eq_ignore_ascii_case(TASKS_FILE));
    if let Some(list) = spellings.max().and_then(|name| name.parse::<DocName>().ok()) {
        let stages = created.workflow.stages.iter_mut();
        for stage in stages.filter(|stage| stage.purpose == Purpose::Specify) {
            stage.documents = vec![list.clone()];
        }
    }
    Ok(created)
}

/// In its tool's own folder, a plan is known by any one of its documents. Elsewhere it takes more,
/// since a design of planlog's own has a `requirements.md` and a `design.md` too.
fn keeper_of(folder: &Path) -> Option<Keeper> {
    if hand_kept::has_own_file(folder) {
        return None;
    }
    let names = file_names(folder);
    let has = |file: &str| names.iter().any(|name| name.eq_ignore_ascii_case(file));
    let has_any = |files: &[&str]| files.iter().any(|file| has(file));
    let is_below = |root: &str| folder.ancestors().skip(1).any(|above| above.ends_with(root));
    let is_in_specs = folder.parent().is_some_and(|parent| parent.ends_with("specs"));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_numbered = name.starts_with(|first: char| first.is_ascii_digit());

    if is_below("openspec/specs") {
        // These are the requirements as they stand, and no plans.
        None
    } else if is_below("openspec/changes") {
        has_any(&["proposal.md", "design.md", TASKS_FILE, ".openspec.yaml"])
            .then_some(Keeper::OpenSpec)
    } else if is_below(".kiro/specs") {
        has_any(&["requirements.md", "bugfix.md", "design.md", TASKS_FILE]).then_some(Keeper::Kiro)
    } else if has("spec.md") && (has_any(&["plan.md", TASKS_FILE]) || (is_in_specs && is_numbered))
    {
        Some(Keeper::SpecKit)
    } else if has(".openspec.yaml") || (has("proposal.md") && has(TASKS_FILE)) {
        Some(Keeper::OpenSpec)
    } else if has(".config.kiro") || (has_any(&["requirements.md", "bugfix.md"]) && has(TASKS_FILE))
    {
        Some(Keeper::Kiro)
    } else if is_in_specs && has(TASKS_FILE) {
        Some(Keeper::SpecKit)
    } else {
        None
    }
}

/// The names in `folder`. One that cannot be listed has none, and fails whoever looks for plans in it.
fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
