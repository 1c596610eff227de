//! Says what is wrong with a folder or a file that `import` cannot take.

use std::fs;
use std::path::Path;

use planlog_workflow::{BUILT_IN, Code, list};

use super::STATE;
use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::has_journal;
use crate::name::quote;
use crate::registry;
use crate::text::input::{lossy_text, read_input};

/// Refuses to copy in another tool's plan, or a bare task list. Some of their files have the same
/// names as a design's or a brainstorm's. `name` is the folder's path for messages.
pub(super) fn check_is_not_foreign(folder: &Path, name: &str) -> Result<()> {
    if has_journal(folder) || hand_kept::has_own_file(folder) {
        return Ok(());
    }
    if registry::is_tools_plan(folder) {
        let message = format!("{name} is another tool's plan, which is followed where it is");
        let hint =
            "Run `planlog import` in the repository that has it, below that repository's top.";
        return Err(Error::new(Code::Invalid, message, hint));
    }
    if !folder.join("tasks.md").is_file() {
        return Ok(());
    }
    let message = format!("{name} has a task list, but is no plan of spec-kit, OpenSpec or Kiro");
    let list = quote(&format!("{name}/tasks.md"));
    let hint = format!("`planlog new NAME --from {list}` starts a plan from a copy of it.");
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
    let from = quote(name);
    let hint = format!("Name a plan's folder. `planlog new NAME --from {from}` takes a file in.");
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
