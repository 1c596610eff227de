//! The table of a plan's files: who owns each. Saving, repair, the guard and the `.gitignore` all
//! go by it. A name that is not in a plan's table is its author's, whatever it means in another
//! workflow.

use planlog_workflow::{Position, Purpose, Shelf};

use crate::Projection;
use crate::shipyard::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A document. planlog records it, and git tracks it.
    Author,
    /// planlog writes all of it, and git ignores it.
    Generated,
    /// planlog writes a part and the author the rest, so git tracks it.
    Both,
    /// Other tools add lines, which planlog records. The log then has all of it, and git ignores it.
    Shared,
}

impl Owner {
    fn of(projection: Projection) -> Self {
        match projection {
            Projection::Findings
            | Projection::Transcript
            | Projection::Premortem
            | Projection::Memory
            | Projection::Shipyard(File::Issues) => Self::Both,
            Projection::Shipyard(File::History | File::Notes) => Self::Shared,
            Projection::State
            | Projection::Manifest
            | Projection::History
            | Projection::WorkGraph
            | Projection::SpecDiff
            | Projection::PlanningState
            | Projection::Backup(_)
            | Projection::Shipyard(File::State | File::Backup | File::Checksum) => Self::Generated,
        }
    }

    pub fn is_kept_out_of_git(self) -> bool {
        matches!(self, Self::Generated | Self::Shared)
    }
}

/// Every file that planlog may come to write in one plan's folder.
#[derive(Clone, Debug)]
pub struct FileTable {
    fixed: Vec<Projection>,
    /// Whether it keeps each revision's spec, under a name with the revision's number.
    has_backups: bool,
}

impl FileTable {
    pub fn of(position: &Position) -> Self {
        use Projection::*;
        if position.shelf == Shelf::Shipyard {
            return Self { fixed: File::ALL.map(Shipyard).into(), has_backups: false };
        }
        let mut fixed =
            if position.kiln.is_some() { vec![PlanningState, Memory] } else { vec![State] };
        if position.is_blueprint() {
            fixed.push(Manifest);
        }
        fixed.extend([History, WorkGraph, SpecDiff, Findings, Transcript]);
        if position.index_for(Purpose::Premortem).is_some() {
            fixed.push(Premortem);
        }
        Self { fixed, has_backups: true }
    }

    /// How a file is rendered, unless it is its author's alone.
    pub fn projection(&self, file: &str) -> Option<Projection> {
        let fixed = self.fixed.iter().copied().find(|it| it.fixed_name() == Some(file));
        fixed.or_else(|| Projection::named(file).filter(|it| self.has(*it)))
    }

    /// As [`Self::projection`], on a file system that ignores letter case.
    pub fn projection_in_any_case(&self, file: &str) -> Option<Projection> {
        let matches =
            |it: &Projection| it.fixed_name().is_some_and(|name| name.eq_ignore_ascii_case(file));
        self.fixed.iter().copied().find(matches).or_else(|| self.projection(&file.to_lowercase()))
    }

    pub fn owner(&self, file: &str) -> Owner {
        self.projection(file).map_or(Owner::Author, Owner::of)
    }

    pub fn has(&self, projection: Projection) -> bool {
        self.fixed.contains(&projection)
            || (self.has_backups && matches!(projection, Projection::Backup(_)))
    }

    /// The patterns that keep the generated files out of git.
    pub fn ignore_rules(&self) -> Vec<String> {
        let ignored = self.fixed.iter().filter(|it| Owner::of(**it).is_kept_out_of_git());
        let mut names: Vec<_> = ignored.filter_map(|it| it.fixed_name()).collect();
        if self.has_backups {
            names.push(Projection::BACKUP_PATTERN);
        }
        names.into_iter().map(|name| format!("/{name}")).collect()
    }
}
