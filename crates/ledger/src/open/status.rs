//! Where a plan stands, as every read and write reports it.

use std::path::PathBuf;

use planlog_render::FileTable;
use planlog_workflow::{Next, Summary};

use crate::env::settings;
use crate::name::PlanName;
use crate::registry;

/// Where a plan stands.
#[derive(Clone, Debug)]
pub struct PlanStatus {
    pub name: PlanName,
    pub folder: PathBuf,
    /// A dual plan's memory folder, if it is outside.
    pub memory: Option<PathBuf>,
    pub summary: Summary,
}

impl PlanStatus {
    /// What the rules say is due.
    pub fn due(&self) -> Next {
        let next = Next::of(&self.summary, settings::teams_are_on());
        registry::driver(&self.summary.position.flow).adjust_next(self, next)
    }

    /// The open gate's summary, with paths that can be opened.
    pub fn gate_summary(&self) -> Vec<String> {
        let position = &self.summary.position;
        let mut lines = position.gate().map(|gate| gate.summary.clone()).unwrap_or_default();
        let files = registry::driver(&position.flow).files_at_gates();
        for line in &mut lines {
            if let Some(file) = files.iter().find(|file| line.ends_with(**file)) {
                line.truncate(line.len() - file.len());
                *line += &self.path_of(file).to_string_lossy();
            }
        }
        lines
    }

    /// Where one of the plan's files is.
    pub fn path_of(&self, file: &str) -> PathBuf {
        if let Some(memory) = &self.memory
            && let Some(outside) = FileTable::of(&self.summary.position).layout.outside_folder
            && let Ok(rest) = std::path::Path::new(file).strip_prefix(outside.name)
        {
            return memory.join(rest);
        }
        self.folder.join(file)
    }
}
