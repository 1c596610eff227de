//! What can be wrong with a journal, and what to tell its user.

use planlog_format::EventId;
use planlog_workflow::{Code, Refusal, count};
use serde::{Deserialize, Serialize};

use super::{Journal, LEDGER, segment_path};
use crate::error::Error;
use crate::name::quote;

/// Something that is wrong with a journal. Every command warns of it, and `verify` fails, until it
/// is dealt with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Trouble {
    /// A file is not as it was written, and none of its events is missing for good. `has_copy` is
    /// false if all that is wrong are lines that stand for no event.
    Damaged { file: String, problem: String, has_copy: bool },
    /// A line is damaged, and there is no sound copy. Writes wait.
    Unreadable { segment: String, problem: String },
    /// A segment is gone, and git did not take it. `events` is 0 if only git's index knows it.
    Lost { segment: String, events: usize },
    /// Events that count follow the `missing` events, which are not here.
    Gap { missing: Vec<EventId> },
    /// A segment holds events that follow none of this checkout's. They are left out.
    Stray { segment: String, events: usize, belongs: StrayHome },
    /// A merge has brought together several plans that took one name. The plan whose first event
    /// has the lowest id counts.
    OtherPlans,
}

/// Where the events are that a stray segment's events follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum StrayHome {
    Branch(String),
    /// Another plan's folder, from the top of the checkout.
    Folder(String),
    Stash,
    /// A sparse checkout leaves the rest of the journal out.
    OutsideSparseCheckout,
    Unknown,
}

impl Trouble {
    /// Whether the journal's bytes differ from the events that count.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::Unreadable { .. })
    }

    /// Whether `rebuild` puts the trouble right without being given an option.
    pub fn is_mendable(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::Lost { .. } | Self::OtherPlans)
    }

    /// The file that the trouble is in, and what is wrong with that file.
    pub fn fault(&self) -> Fault {
        let (file, problem) = match self {
            Self::Damaged { file, problem, .. } => (file.clone(), problem.clone()),
            Self::Unreadable { segment, problem } => {
                (segment_path(segment), format!("{problem}, and there is no sound copy"))
            }
            Self::Lost { segment, events: 0 } => {
                (segment_path(segment), "it was deleted, though git tracks it".into())
            }
            Self::Lost { segment, events } => {
                let events = count(*events, "event");
                (segment_path(segment), format!("it has lost {events}, now left out"))
            }
            Self::Gap { missing } => {
                let first = missing.first().map(EventId::short).unwrap_or_default();
                let gaps = count(missing.len(), "gap");
                (
                    LEDGER.into(),
                    format!("it has {gaps}: later events follow {first}, which is not here"),
                )
            }
            Self::Stray { segment, events, .. } => {
                let events = count(*events, "event");
                let problem =
                    format!("it is a stray, whose history is not here; {events} left out");
                (segment_path(segment), problem)
            }
            Self::OtherPlans => {
                (LEDGER.into(), "it also holds another plan that took this name".into())
            }
        };
        Fault { file, problem }
    }

    pub fn error(&self, journal: &Journal) -> Error {
        self.refusal(journal).into()
    }

    /// The fault with its file's whole path, and a hint on how to put it right.
    pub fn refusal(&self, journal: &Journal) -> Refusal {
        let Fault { file, problem } = self.fault();
        let path = journal.session.env.display(&journal.site.files.path().join(file));
        Code::Damaged.because(format!("{path}: {problem}"), self.hint(journal, &path))
    }

    /// How to put the trouble right. `path` is its file, as the user would type it.
    fn hint(&self, journal: &Journal, path: &str) -> String {
        let name = &journal.site.name;
        let rebuild = name.command("rebuild");
        let accept = name.command("rebuild --accept-gaps");
        match self {
            Self::Damaged { has_copy: false, .. } => {
                format!("`{rebuild}` writes the file again with its sound lines.")
            }
            Self::Damaged { has_copy: true, .. } => {
                format!("The sound copy counts, and `{rebuild}` mends the file from it.")
            }
            Self::Unreadable { .. } if journal.cache.rows.is_empty() => {
                "No event counts without the first. Fetch or copy the file from a clone that has it whole.".into()
            }
            Self::Unreadable { .. } => format!(
                "Writes wait. Fetch or copy the file from a clone that has it whole, or run `{accept}` to go on without that line."
            ),
            Self::Lost { .. } => format!(
                "`{rebuild}` brings it back, and `{}` lets it go.",
                name.command("rebuild --forget-lost")
            ),
            Self::Gap { .. } => format!(
                "If a commit was reverted, dropped or not picked on purpose, `{accept}` records that."
            ),
            Self::Stray { belongs: StrayHome::Branch(branch), .. } => {
                format!("It belongs on the branch {branch}: switch there and commit it.")
            }
            Self::Stray { belongs: StrayHome::Folder(folder), .. } => {
                format!("It belongs in {folder}/{LEDGER}: move it there.")
            }
            Self::Stray { belongs: StrayHome::Stash, .. } => {
                "Its history is in a stash, and `git stash pop` brings that back.".into()
            }
            Self::Stray { belongs: StrayHome::OutsideSparseCheckout, .. } => {
                let folder = quote(&journal.site.root.folder(name.as_str()));
                format!(
                    "The sparse checkout leaves its history out. Run `git sparse-checkout add {folder}`."
                )
            }
            Self::Stray { belongs: StrayHome::Unknown, .. } => format!(
                "Switch to where that history is, if you have it. In a plan that is here, `git add {}` makes it count after a gap.",
                quote(path)
            ),
            Self::OtherPlans => format!("`{rebuild}` gives one of them another name."),
        }
    }
}

/// A file that is not as the log says.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// The file's path within the plan's folder. For a file that belongs to no one plan, the path
    /// starts at the top of the checkout.
    pub file: String,
    /// What is wrong, as a clause such as "it is missing".
    pub problem: String,
}
