//! The error that every call on a ledger returns, and its kinds.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use planlog_store as store;
use planlog_workflow::{Code, Refusal};

use crate::name::PlanName;

/// The result of a call on a [`Ledger`](crate::Ledger).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, and the plan that it happened in. It displays as a description of the cause, without
/// advice.
#[derive(Clone, Debug)]
pub struct Error {
    kind: Arc<ErrorKind>,
    plan: Option<PlanName>,
}

/// What went wrong. Only a refusal comes with advice: what to do about the others depends on the
/// program that asked.
#[derive(Debug, thiserror::Error)]
pub enum ErrorKind {
    /// The request is not allowed as things stand, or is not valid. Nothing was stored.
    #[error(transparent)]
    Refused(Refusal),
    /// The store, or a file, could not be read or written.
    #[error(transparent)]
    Storage(store::Error),
    /// Git ran, and failed.
    #[error("`git {verb}` failed: {complaint}")]
    GitFailed {
        /// The subcommand, such as `ls-files`.
        verb: String,
        /// The start of what git wrote on standard error.
        complaint: String,
    },
    /// The checkout is a git repository, and git could not be started.
    #[error("this is a git repository, but git could not be run: {}", why_not_started(.0))]
    GitNotStarted(#[source] io::Error),
    /// `ssh-keygen`, which makes and checks seals, could not be started.
    #[error("the program for seals could not be run: {0}")]
    KeygenNotStarted(#[source] io::Error),
    /// Text may be private, and git could not say whether it is.
    #[error("git could not say which files it ignores: {0}")]
    IgnoredUnknown(#[source] Error),
    /// A file in the checkout, or a file of settings, is not in the form that it must have.
    #[error("{file} cannot be read: {source}")]
    Malformed {
        /// The file's name, as its author knows it.
        file: String,
        /// The error that the file's parser gave.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// Bytes that the caller gave are not text.
    #[error("{what} cannot be read: {source}")]
    NotText {
        /// What the bytes were given as, such as `the reply`.
        what: String,
        /// Why the bytes cannot be decoded.
        source: planlog_documents::ReadError,
    },
    /// The plan has an event that this version cannot read, so it must not be written.
    #[error(
        "event {number} of {plan} has a newer format or an unknown type; this is planlog {}, which knows format {}",
        env!("CARGO_PKG_VERSION"),
        planlog_format::VERSION
    )]
    NewerEvent {
        /// The plan that has the event.
        plan: PlanName,
        /// The event's place in the log, from 1.
        number: usize,
    },
    /// An event has a format and a type that this version knows, but not the data of that type. No
    /// planlog writes such an event, and the plan must not be written after it.
    #[error("the data of event {number} of {plan} does not fit its type: {source}")]
    MalformedEvent {
        /// The plan.
        plan: PlanName,
        /// The event's place in the log, from 1.
        number: usize,
        /// What is wrong with the data.
        source: serde_json::Error,
    },
    /// An event is in the log, but the plan's files do not show it yet. The write still counts as a
    /// success, and has this error in [`Outcome::unwritten`](crate::Outcome::unwritten).
    #[error("event {last_event} was stored, but then a file could not be written: {source}")]
    Unwritten {
        /// The number of the plan's last event.
        last_event: usize,
        /// Why the file could not be written.
        source: Error,
    },
    /// An earlier write left a file unwritten, and it still cannot be written. Nothing was stored.
    #[error(
        "the plan is held, and nothing was added after event {last_event}, which is stored: {source}"
    )]
    Held {
        /// The number of the plan's last event.
        last_event: usize,
        /// Why the file cannot be written.
        source: Error,
    },
    /// A redaction has reached the store, but a file may still hold the text.
    #[error("the store is redacted, but not every file: {0}")]
    PartlyRedacted(#[source] Error),
}

fn why_not_started(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound {
        "it is not on the PATH".into()
    } else {
        error.to_string()
    }
}

impl Error {
    /// A refusal. The `hint` says what to do instead, and never suggests destroying anything.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        code.because(message, hint).into()
    }

    /// For `map_err`: the failure of an operation on the file at `path`.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| store::Error::Io { path: path.into(), source }.into()
    }

    /// The same failure, as one that happened in `plan`, unless it already names another.
    pub fn about(self, plan: &PlanName) -> Self {
        Self { plan: self.plan.or_else(|| Some(plan.clone())), ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The plan that the call had chosen when it failed.
    pub fn plan(&self) -> Option<&PlanName> {
        self.plan.as_ref()
    }

    /// The failure in one word, which stays the same from release to release.
    pub fn code(&self) -> Code {
        match self.kind() {
            ErrorKind::Refused(refusal) => refusal.code,
            ErrorKind::Storage(error) => code_of_storage(error),
            ErrorKind::GitFailed { .. }
            | ErrorKind::GitNotStarted(_)
            | ErrorKind::KeygenNotStarted(_) => Code::Io,
            ErrorKind::Malformed { .. } | ErrorKind::NotText { .. } => Code::Invalid,
            ErrorKind::NewerEvent { .. } => Code::NewerFormat,
            ErrorKind::MalformedEvent { .. } => Code::Damaged,
            ErrorKind::Unwritten { .. } => Code::Stored,
            ErrorKind::Held { .. } => Code::Held,
            ErrorKind::IgnoredUnknown(cause) | ErrorKind::PartlyRedacted(cause) => cause.code(),
        }
    }

    /// Whether both errors would show a user the same code and message.
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        self.code() == other.code() && self.to_string() == other.to_string()
    }
}

fn code_of_storage(error: &store::Error) -> Code {
    match error {
        store::Error::Io { source, .. } if source.kind() == io::ErrorKind::NotFound => {
            Code::NotFound
        }
        store::Error::Io { .. }
        | store::Error::Unconfirmed { .. }
        | store::Error::Damaged(_)
        | store::Error::NeedsWriter => Code::Io,
        store::Error::Locked(_) => Code::Locked,
        store::Error::Newer(_) => Code::NewerFormat,
        store::Error::Symlink(_) => Code::Invalid,
        store::Error::TooLarge(_) => Code::TooLarge,
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind: Arc::new(kind), plan: None }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        ErrorKind::Refused(refusal).into()
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        ErrorKind::Storage(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kind.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind.source()
    }
}
