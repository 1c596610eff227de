//! The table of a plan's files: who owns each. Saving, repair, the guard and the `.gitignore` all
//! go by it. A name that is not in a plan's table is its author's, whatever it means in another
//! workflow.

use planlog_workflow::{DocName, Flow, Plan, Position, Purpose};

use super::{Projection, View};
use crate::registry;

/// Who writes a file.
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
            Projection::Findings | Projection::Transcript | Projection::Premortem => Self::Both,
            Projection::History
            | Projection::WorkGraph
            | Projection::SpecDiff
            | Projection::Backup(_) => Self::Generated,
            Projection::Own(file) => file.owner,
        }
    }

    /// Whether the folder's `.gitignore` names the file, because the log holds all of its text.
    pub fn is_kept_out_of_git(self) -> bool {
        matches!(self, Self::Generated | Self::Shared)
    }
}

/// How the folders of one workflow's plans differ from others.
#[derive(Debug)]
pub struct Layout {
    /// The generated files besides those that most workflows have.
    pub own_files: &'static [OwnFile],
    /// Whether the folder is another program's, which moves the documents about and may hide it from
    /// git. Such a folder gets only `own_files`, and only `rebuild` puts a missing document back.
    pub is_guest: bool,
    /// Whether the spec is also shown as `work-graph.json` and `spec.diff.md`.
    pub shows_spec: bool,
    /// Documents that `save` records even if the folder's listing does not show them.
    pub always_saved: &'static [&'static str],
    /// Files besides the stages' documents that may be in the folder before the plan begins.
    pub may_precede: &'static [&'static str],
    /// Files that `save` passes over.
    pub never_saved: &'static [&'static str],
    /// Whether `save` passes over every file that is not Markdown, such as a screenshot.
    pub saves_only_markdown: bool,
    /// A subfolder that the user may keep outside the checkout.
    pub outside_folder: Option<OutsideFolder>,
}

impl Layout {
    pub(crate) const PLAIN: Self = Self {
        own_files: &[],
        is_guest: false,
        shows_spec: true,
        always_saved: &[],
        may_precede: &[],
        never_saved: &[],
        saves_only_markdown: false,
        outside_folder: None,
    };
}

/// A subfolder whose real place differs from machine to machine, so only the store knows it.
/// A fork has none: it keeps all of its files in its own folder.
#[derive(Clone, Copy, Debug)]
pub struct OutsideFolder {
    /// Its name among the plan's files.
    pub name: &'static str,
    /// The key under which the store keeps its path.
    pub key: &'static str,
}

/// A generated file that only some workflows have.
#[derive(Debug)]
pub struct OwnFile {
    /// Its path in the plan's folder.
    pub name: &'static str,
    /// Never [`Owner::Author`].
    pub owner: Owner,
    /// How others' text stands beside planlog's.
    pub sharing: Sharing,
    /// The arguments of a command to use instead of editing it.
    pub command: &'static str,
    pub(crate) exists: fn(&Plan) -> bool,
    pub(crate) render: fn(View) -> Option<String>,
}

impl OwnFile {
    /// Whether others may change any part of it, and not only add to its end.
    pub fn is_rewritten_by_others(&self) -> bool {
        self.owner == Owner::Both && matches!(self.sharing, Sharing::Edits { .. })
    }

    /// A file that every plan of the workflow has, and that only planlog writes.
    pub(crate) const fn generated(
        name: &'static str,
        command: &'static str,
        render: fn(View) -> Option<String>,
    ) -> Self {
        Self {
            name,
            owner: Owner::Generated,
            sharing: Sharing::None,
            command,
            exists: |_| true,
            render,
        }
    }
}

impl PartialEq for OwnFile {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// How others' text stands beside planlog's in one file.
#[derive(Clone, Copy, Debug)]
pub enum Sharing {
    /// The file holds nobody else's text.
    None,
    /// Others change the file, and the next write records what they did.
    Edits {
        /// Whether a file that should hold the first bytes may hold the second.
        allows: fn(&[u8], &[u8]) -> bool,
    },
    /// planlog sets some fields in a text that is otherwise its author's.
    Fields {
        /// Sets the fields in the text, if there is one. The last argument is the project's path.
        fill: fn(&Plan, Option<&str>, &str) -> Option<String>,
        /// The text without the fields.
        authored: fn(&str) -> String,
    },
}

/// Every file that planlog may come to write in one plan's folder.
#[derive(Clone, Debug)]
pub struct FileTable {
    /// What is particular to the plan's workflow.
    pub layout: &'static Layout,
    /// The files with fixed names. The spec's backups have a revision's number in theirs.
    fixed: Vec<Projection>,
}

impl FileTable {
    /// The table of a plan.
    pub fn of(position: &Position) -> Self {
        Self::new(&position.flow, position.index_for(Purpose::Premortem).is_some())
    }

    /// The table that has every file which a plan of this flow could have.
    pub fn widest(flow: &Flow) -> Self {
        Self::new(flow, true)
    }

    fn new(flow: &Flow, has_premortem: bool) -> Self {
        use Projection::{Findings, History, Premortem, SpecDiff, Transcript, WorkGraph};
        let layout = registry::layout(flow);
        let mut fixed: Vec<_> = layout.own_files.iter().map(Projection::Own).collect();
        if !layout.is_guest {
            fixed.push(History);
            if layout.shows_spec {
                fixed.extend([WorkGraph, SpecDiff]);
            }
            fixed.extend([Findings, Transcript]);
            if has_premortem {
                fixed.push(Premortem);
            }
        }
        Self { layout, fixed }
    }

    pub(crate) fn into_fixed(self) -> Vec<Projection> {
        self.fixed
    }

    /// How a file is rendered, unless it is its author's alone.
    pub fn projection(&self, file: &str) -> Option<Projection> {
        if let Some(fixed) = self.fixed.iter().find(|fixed| fixed.fixed_name() == Some(file)) {
            return Some(*fixed);
        }
        let backup = Projection::Backup(file.parse::<DocName>().ok()?.backup_of()?);
        if self.has(backup) { Some(backup) } else { None }
    }

    /// How others' text stands beside planlog's in a file, apart from a marked region.
    pub fn sharing(&self, file: &str) -> Sharing {
        match self.projection(file) {
            Some(Projection::Own(own)) => own.sharing,
            _ => Sharing::None,
        }
    }

    /// As [`Self::projection`], on a file system that ignores letter case.
    pub fn projection_in_any_case(&self, file: &str) -> Option<Projection> {
        let has_name = |fixed: &Projection| {
            fixed.fixed_name().is_some_and(|name| name.eq_ignore_ascii_case(file))
        };
        self.fixed.iter().copied().find(has_name).or_else(|| self.projection(&file.to_lowercase()))
    }

    /// Who writes the file with this path in the plan's folder.
    pub fn owner(&self, file: &str) -> Owner {
        self.projection(file).map_or(Owner::Author, Owner::of)
    }

    /// Whether the plan has this file, or may come to have it.
    pub fn has(&self, projection: Projection) -> bool {
        self.fixed.contains(&projection)
            || (!self.layout.is_guest && matches!(projection, Projection::Backup(_)))
    }

    /// The patterns that keep the generated files out of git.
    pub fn ignore_rules(&self) -> Vec<String> {
        let ignored = self.fixed.iter().filter(|file| Owner::of(**file).is_kept_out_of_git());
        let mut names: Vec<_> = ignored.filter_map(|file| file.fixed_name()).collect();
        if !self.layout.is_guest {
            names.push(Projection::BACKUP_PATTERN);
        }
        names.into_iter().map(|name| format!("/{name}")).collect()
    }
}
