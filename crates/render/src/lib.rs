//! Turns a plan into the bytes of its generated files.
//!
//! The result depends on the log, its blobs, the folder's name and [`LAYOUT`], and on nothing
//! else: no clock, time zone, locale, hash order or path.

mod brief;
mod compare;
mod description;
mod findings;
mod history;
mod json;
pub mod kiln;
mod manifest;
pub mod overrides;
mod prompt;
pub mod region;
pub mod report;
pub mod shipyard;
mod spec_diff;
mod state;
mod story;
mod table;
pub mod text;
mod transcript;
pub mod vault;
mod work_graph;

use planlog_format::BlobHash;
use planlog_workflow::{Action, DocName, Event, Plan, SpecEntry};
use serde::{Deserialize, Serialize};

pub use brief::brief;
pub use compare::{SectionChange, line_diff, section_changes};
pub use description::first_description;
pub use prompt::{Material, prompt};
pub use state::stage_status;
pub use story::Story;
pub use table::{FileTable, Owner};

/// The version of the files' layout, which each of them states.
pub const LAYOUT: u32 = 1;

/// What a projection is made from.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub name: &'a str,
    pub plan: &'a Plan,
    pub blob: &'a dyn Fn(BlobHash) -> Option<Vec<u8>>,
}

/// A generated file in a plan's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    State,
    Manifest,
    History,
    WorkGraph,
    SpecDiff,
    /// The marked region of `adversarial.md`; see [`region`].
    Findings,
    /// The marked region of `debate-log.md`.
    Transcript,
    /// The marked region of `premortem.md`.
    Premortem,
    /// A dual plan's `planning_state.md`.
    PlanningState,
    /// Its `MEMORY.md`, of which only some fields are generated; see [`kiln::memory`].
    Memory,
    /// The spec at the end of a revision.
    Backup(u32),
    Shipyard(shipyard::File),
}

/// How far a plan had come when its files were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub events: usize,
    spec_entries: usize,
}

impl Mark {
    pub fn of(plan: &Plan) -> Self {
        Self { events: plan.position.events, spec_entries: plan.spec.log.len() }
    }
}

/// What newer events do to a file that was right before them.
#[derive(Debug, PartialEq)]
pub enum Update {
    Nothing,
    Append(String),
    /// It may have changed anywhere.
    Render,
}

impl Projection {
    /// Matches the name of every [`Self::Backup`].
    pub const BACKUP_PATTERN: &str = "spec.md.revision-*.bak";

    const NAMED: [(Self, &str); 10] = [
        (Self::State, "state.json"),
        (Self::Manifest, "manifest.json"),
        (Self::History, "HISTORY.md"),
        (Self::WorkGraph, "work-graph.json"),
        (Self::SpecDiff, DocName::SPEC_HISTORY),
        (Self::Findings, DocName::FINDINGS),
        (Self::Transcript, DocName::TRANSCRIPT),
        (Self::Premortem, DocName::PREMORTEM),
        (Self::PlanningState, "planning_state.md"),
        (Self::Memory, planlog_workflow::kiln::MEMORY),
    ];

    /// The files that this plan has.
    pub fn all(plan: &Plan) -> Vec<Self> {
        if plan.phases.is_some() {
            let files = shipyard::File::ALL.into_iter().filter(|file| file.text(plan).is_some());
            return files.map(Self::Shipyard).collect();
        }
        let exists = |projection: &Self| match projection {
            Self::PlanningState | Self::Memory => plan.kiln.is_some(),
            Self::State => plan.kiln.is_none(),
            Self::Manifest => plan.position.is_blueprint(),
            Self::WorkGraph => plan.spec.graph.is_some(),
            Self::SpecDiff => plan.spec.log.iter().any(|entry| match entry {
                SpecEntry::Initial { .. } => false,
                SpecEntry::Imported(version) => !version.private,
                _ => true,
            }),
            Self::Findings => !plan.findings.is_empty(),
            Self::Transcript | Self::Premortem => {
                transcript::turns(plan, *projection).next().is_some()
            }
            _ => true,
        };
        let backups = plan.spec.backups.iter().filter(|(_, version)| !version.private);
        let named = Self::NAMED.into_iter().map(|(projection, _)| projection).filter(exists);
        named.chain(backups.map(|(revision, _)| Self::Backup(*revision))).collect()
    }

    /// What a file of this name is in some workflow other than `phases`. A [`FileTable`] says what
    /// it is in one plan.
    pub fn named(name: &str) -> Option<Self> {
        let fixed = Self::NAMED.into_iter().find(|(_, known)| *known == name);
        let backup = || name.parse::<DocName>().ok()?.backup_of().map(Self::Backup);
        fixed.map(|(projection, _)| projection).or_else(backup)
    }

    /// The file's name, unless it has a number in it.
    pub fn fixed_name(self) -> Option<&'static str> {
        match self {
            Self::Shipyard(file) => Some(file.name()),
            _ => Self::NAMED.into_iter().find(|(known, _)| *known == self).map(|(_, name)| name),
        }
    }

    /// Whether it is only a region of a file that is otherwise its author's.
    pub fn is_region(self) -> bool {
        matches!(self, Self::Findings | Self::Transcript | Self::Premortem)
    }

    /// Whether these bytes bear the stamp that planlog puts in what it generates.
    pub fn is_stamped(bytes: &[u8]) -> bool {
        let text = String::from_utf8_lossy(bytes);
        text.contains("<!-- Generated by planlog") || text.contains(r#""planlog": {"#)
    }

    pub fn file_name(self) -> String {
        match self {
            Self::Backup(revision) => DocName::backup(revision).to_string(),
            _ => self.fixed_name().unwrap_or_default().into(),
        }
    }

    /// Only `History` reads `events`, which are then all of the plan's. There is nothing to give
    /// if a blob that the file is made from has been lost.
    pub fn render(self, view: View, events: &[Event]) -> Option<Vec<u8>> {
        Some(match self {
            Self::Shipyard(file) => file.text(view.plan)?.into(),
            Self::State => state::render(view).into(),
            Self::Manifest => manifest::render(view).into(),
            Self::History => history::render(view, events).into(),
            Self::WorkGraph => work_graph::render(view.plan)?.into(),
            Self::SpecDiff => spec_diff::render(view)?,
            Self::Findings => findings::render(view.plan).into(),
            Self::Transcript | Self::Premortem => transcript::render(view, self)?.into(),
            Self::PlanningState => kiln::planning_state(view.plan)?.into(),
            Self::Memory => {
                let recorded = view
                    .plan
                    .document(&self.file_name())
                    .and_then(|version| (view.blob)(version.blob));
                kiln::memory(
                    view.plan,
                    recorded.as_deref().map(String::from_utf8_lossy).as_deref(),
                    ".",
                )?
                .into()
            }
            Self::Backup(revision) => (view.blob)(view.plan.spec.backups.get(&revision)?.blob)?,
        })
    }

    /// `newer` are the events after `since`.
    pub fn update(self, view: View, since: Mark, newer: &[Event]) -> Update {
        let plan = view.plan;
        let respecified = plan.spec.log.len() != since.spec_entries;
        let moved = newer.iter().filter_map(Event::action).any(|action| !action.only_records());
        match self {
            _ if newer.is_empty() => Update::Nothing,
            Self::Shipyard(_) => Update::Render,
            Self::State | Self::Manifest | Self::PlanningState | Self::Memory => Update::Render,
            Self::History => Update::Append(history::entries(plan, since.events, newer)),
            Self::Transcript | Self::Premortem
                if newer.iter().any(|event| event.action().and_then(Action::turn).is_some()) =>
            {
                Update::Render
            }
            Self::WorkGraph if moved => Update::Render,
            Self::Backup(revision) if respecified && revision + 1 == plan.position.revision => {
                Update::Render
            }
            Self::SpecDiff if respecified => {
                spec_diff::entries(view, since.spec_entries).map_or(Update::Render, Update::Append)
            }
            _ => Update::Nothing,
        }
    }
}
