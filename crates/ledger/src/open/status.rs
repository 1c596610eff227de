//! Where a plan stands, as every read and write reports it.

use std::path::{Path, PathBuf};

use planlog_render::FileTable;
use planlog_store::with_slashes;
use planlog_workflow::{Due, Next, State, Summary, list};

use crate::env::settings;
use crate::name::PlanName;
use crate::registry;

/// Where a plan stands.
#[derive(Clone, Debug)]
pub struct PlanStatus {
    /// The plan's name.
    pub name: PlanName,
    /// The whole path of the plan's folder.
    pub folder: PathBuf,
    /// The plan's folder, as the caller would type it.
    pub shown_folder: String,
    /// A dual plan's memory folder. Absent unless it lies outside the plan's folder.
    pub memory: Option<PathBuf>,
    /// The plan's stage, state and counts.
    pub summary: Summary,
    /// Whether the spec on disk differs from the settled one. It is looked at only for the present,
    /// and among several plans only for lists of tasks.
    pub has_unsaved_spec: bool,
}

impl PlanStatus {
    /// Whether there is still work to do, which an unrecorded edit may have added to a finished list.
    pub fn is_open(&self) -> bool {
        let Summary { state, tasks, .. } = &self.summary;
        let has_new_work = self.has_unsaved_spec && tasks.as_ref().is_some_and(|it| it.open() > 0);
        !state.is_closed() || (*state == State::Complete && has_new_work)
    }

    /// What the rules say is due.
    pub fn due(&self) -> Next {
        let next = self.due_by_the_log();
        if self.has_unsaved_spec { next.with_unsaved_spec(&self.summary.position) } else { next }
    }

    /// What would be due if the spec on disk were the settled one.
    pub(crate) fn due_by_the_log(&self) -> Next {
        let mut next = Next::of(&self.summary, settings::teams_are_on());
        let files = self.files_up_for_approval();
        if next.due == Due::Answer && !files.is_empty() {
            next.instruction += &format!(" Have them read {} first.", list(files));
        }
        registry::driver(&self.summary.position.flow).adjust_next(self, next)
    }

    /// The lines that sum up the open gate, with a path for each file. Empty if no
    /// gate is open.
    pub fn gate_summary(&self) -> Vec<String> {
        let position = &self.summary.position;
        let mut lines = position.gate().map(|gate| gate.summary.clone()).unwrap_or_default();
        let files = registry::driver(&position.flow).files_at_gates();
        for line in &mut lines {
            if let Some(file) = files.iter().find(|file| line.ends_with(**file)) {
                line.truncate(line.len() - file.len());
                *line += &self.shown_path(file);
            }
        }
        lines.extend(self.files_up_for_approval().iter().map(|path| format!("To approve: {path}")));
        lines
    }

    /// The paths of the documents that the open gate asks a person to approve, if it is an approval.
    fn files_up_for_approval(&self) -> Vec<String> {
        self.summary.up_for_approval().map(|name| self.shown_path(name.as_str())).collect()
    }

    /// The path of one of the plan's files, as the caller would type it. It is in full if the plan
    /// keeps some documents outside its folder.
    pub fn shown_path(&self, file: &str) -> String {
        match &self.memory {
            Some(_) => with_slashes(&self.path_of(file)),
            None => format!("{}/{file}", self.shown_folder),
        }
    }

    /// The whole path of one of the plan's files. The file need not exist.
    pub fn path_of(&self, file: &str) -> PathBuf {
        if let Some(memory) = &self.memory
            && let Some(outside) = FileTable::of(&self.summary.position).layout.outside_folder
            && let Ok(rest) = Path::new(file).strip_prefix(outside.name)
        {
            return memory.join(rest);
        }
        self.folder.join(file)
    }
}
