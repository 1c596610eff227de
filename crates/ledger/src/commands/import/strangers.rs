//! Says what is wrong with a folder or a file that `import` cannot take.

use std::fs;
use std::path::Path;

use planlog_workflow::{BUILT_IN, Code, list};

use super::STATE;
use crate::error::{Error, Result};
use crate::log::has_journal;
use crate::text::input::{lossy_text, read_input};

/// Other tools, and the files that a folder of theirs has. Some of their other files have the same
/// names as a design's or a brainstorm's.
const OTHER_TOOLS: &[(&str, &[&str])] = &[
    ("a spec-kit feature", &["spec.md", "plan.md"]),
    ("a spec-kit feature", &["spec.md", "tasks.md"]),
    ("an OpenSpec change", &["proposal.md"]),
    ("a Kiro spec", &["requirements.md", "tasks.md"]),
    ("a task list", &["tasks.md"]),
];
/// Files that no other tool writes.
const OWN_FILES: &[&str] = &[STATE, "task-graph.json", "phase3-synthesis.md", "phase1-metaplan.md"];

/// Refuses a folder of a tool whose plans cannot be imported. `name` is its path for messages.
pub(super) fn check_is_not_foreign(folder: &Path, name: &str) -> Result<()> {
    let has = |file: &&str| folder.join(file).is_file();
    if has_journal(folder) || OWN_FILES.iter().any(has) {
        return Ok(());
    }
    let Some((kind, _)) = OTHER_TOOLS.iter().find(|(_, files)| files.iter().all(has)) else {
        return Ok(());
    };
    let message = format!("{name} looks like {kind}, which `import` does not take");
    let hint = if has(&"tasks.md") {
        format!("`planlog graph {name}/tasks.md` reads its tasks.")
    } else {
        "`planlog new NAME` starts a plan, to which you can copy its documents.".into()
    };
    Err(Error::new(Code::Invalid, message, hint))
}

/// Refuses a file that is not meant as a plan's state. `name` is its path for messages.
pub(super) fn check_is_state(file: &Path, name: &str) -> Result<()> {
    let is_named_state =
        file.file_name().is_some_and(|name| name.to_string_lossy().contains(STATE));
    if is_named_state {
        return Ok(());
    }
    let text = lossy_text(&read_input(file)?).to_lowercase();
    if text.trim_start().starts_with('{') && (text.contains("stages") || text.contains("current")) {
        return Ok(());
    }
    let message =
        format!("{name} is a file, and the only file that `import` takes by itself is a {STATE}");
    let hint = format!("Name a plan's folder. `planlog graph {name}` reads the tasks in a file.");
    Err(Error::new(Code::Invalid, message, hint))
}

/// The error for a folder in which no plan was recognised.
pub(super) fn holds_no_plan(name: &str) -> Error {
    let signs = list(BUILT_IN.iter().flat_map(|workflow| workflow.signs));
    let message = format!("{name} holds no plan that `import` knows: it has none of {signs}");
    Error::new(Code::NotFound, message, "Name a plan's folder, or a folder of plans.")
}

/// Whether `folder` has Markdown directly in it, and so may be meant as a plan.
pub(super) fn has_documents(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("md")))
}
