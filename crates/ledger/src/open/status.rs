//! Where a plan stands, as every read and write reports it.

use std::path::{Path, PathBuf};

use planlog_render::FileTable;
use planlog_workflow::{Next, Summary};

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
    /// A dual plan's memory folder. Absent unless it lies outside the plan's folder.
    pub memory: Option<PathBuf>,
    /// The plan's stage, state and counts.
    pub summary: Summary,
}

impl PlanStatus {
    /// What the rules say is due.
    pub fn due(&self) -> Next {
        let next = Next::of(&self.summary, settings::teams_are_on());
        registry::driver(&self.summary.position.flow).adjust_next(self, next)
    }

    /// The lines that sum up the open gate, with each file named by its whole path. Empty if no
    /// gate is open.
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
