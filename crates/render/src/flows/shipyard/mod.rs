//! The files of the `phases` workflow, in Shipyard's formats.

mod issues;
pub(crate) mod phases;

use planlog_documents::shipyard::sha256;
use planlog_workflow::shipyard::{ChangeKind, ShipyardChange, StateFile};
use planlog_workflow::{Plan, clip, list};

use crate::files::{Layout, OwnFile, Owner, Sharing};

/// The entry of a [`File`] in the layout.
macro_rules! own_file {
    ($file:expr, $owner:expr) => {
        OwnFile {
            owner: $owner,
            sharing: Sharing::Edits { allows: |expected, actual| $file.allows(expected, actual) },
            exists: |plan| $file.text(plan).is_some(),
            ..OwnFile::generated($file.name(), "shipyard state-write", |view| $file.text(view.plan))
        }
    };
}

pub(crate) const LAYOUT: Layout = Layout {
    // The backup is written before the state, so that an interruption leaves one of them whole.
    own_files: &[
        own_file!(File::Backup, Owner::Generated),
        own_file!(File::State, Owner::Generated),
        own_file!(File::Checksum, Owner::Generated),
        own_file!(File::History, Owner::Shared),
        own_file!(File::Notes, Owner::Shared),
        own_file!(File::Issues, Owner::Both),
    ],
    is_guest: true,
    may_precede: &["PROJECT.md", "config.json"],
    // A handoff is read once and then deleted.
    never_saved: &["HANDOFF.md"],
    ..Layout::PLAIN
};

/// A file that planlog writes in Shipyard's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// The phase, position and status of the project.
    State,
    /// The backup of the state.
    Backup,
    /// The SHA-256 hash of the state.
    Checksum,
    /// The project's history, to which other programs add lines.
    History,
    /// The working notes, to which other programs add lines.
    Notes,
    /// The open and the resolved issues, which people also edit.
    Issues,
}

impl File {
    /// The file's name in the folder.
    pub const fn name(self) -> &'static str {
        match self {
            Self::State => "STATE.json",
            Self::Backup => "STATE.json.bak",
            Self::Checksum => "STATE.json.sha256",
            Self::History => "HISTORY.md",
            Self::Notes => "NOTES.md",
            Self::Issues => "ISSUES.md",
        }
    }

    /// What the file should hold, or nothing if the plan has no such file.
    pub fn text(self, plan: &Plan) -> Option<String> {
        let logged = planlog_workflow::shipyard::state(plan)?;
        let text = match self {
            Self::State => logged.state.clone()?,
            Self::Backup => logged.backup.clone()?,
            Self::Checksum => sha256(logged.state.as_ref()?.as_bytes()) + "\n",
            Self::History => logged.history.clone(),
            Self::Notes => logged.notes.clone(),
            Self::Issues => issues::render(plan, logged),
        };
        if text.is_empty() { None } else { Some(text) }
    }

    /// Whether `actual` is `expected` as other programs may change it. They may add to the history
    /// and the notes, and make any edit to the issues that does more than cut the file short.
    pub fn allows(self, expected: &[u8], actual: &[u8]) -> bool {
        match self {
            Self::History | Self::Notes => actual.starts_with(expected),
            Self::Issues => !expected.starts_with(actual),
            Self::State | Self::Backup | Self::Checksum => false,
        }
    }
}

/// One line on a change to Shipyard's files.
pub fn headline(change: &ShipyardChange) -> String {
    let state = change.state.as_deref().and_then(StateFile::read).unwrap_or_default();
    let position = format!("phase {}, {}: {}", state.phase, state.status, state.position);
    let position = position.trim_end_matches([':', ' ']);
    let tag = change.tag.as_deref().unwrap_or_default();
    match change.kind {
        ChangeKind::TakenIn => {
            let edits = [
                (File::History, &change.history),
                (File::Notes, &change.notes),
                (File::Issues, &change.issues),
            ];
            let edited = edits.into_iter().filter(|(_, edit)| !edit.adds.is_empty());
            format!("Took in what others wrote to {}", list(edited.map(|(file, _)| file.name())))
        }
        ChangeKind::Adopted => format!("Imported {position}"),
        ChangeKind::Written => format!("Moved to {position}"),
        ChangeKind::Recovered => format!("Recovered {position}"),
        ChangeKind::Noted => {
            let (_time, note) = change.notes.adds.split_once("] ").unwrap_or_default();
            format!("Working note: {}", clip(note.trim(), 200))
        }
        ChangeKind::Checkpoint => format!("Made the checkpoint {tag}"),
        ChangeKind::RolledBack => format!("Rolled back to {tag}"),
        ChangeKind::Discussed => format!("Added an answer to {}", list(change.documents.keys())),
        ChangeKind::Stepped => {
            let (_time, line) = change.history.adds.split_once("] ").unwrap_or_default();
            clip(line.trim(), 200)
        }
        ChangeKind::Filed => {
            format!("Filed an issue from {}", change.source.as_deref().unwrap_or("?"))
        }
    }
}
