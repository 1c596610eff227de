//! One shape for every failure: a stable code, the cause, and what to do next.

use std::fmt;
use std::path::Path;

use planlog_store as store;
use planlog_workflow::{Code, Refusal};

use crate::name::PlanName;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub Refusal);

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self(code.because(message, hint))
    }

    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| store::Error::Io { path: path.into(), source }.into()
    }

    /// Makes the hint's commands work as they stand, however many plans there are.
    pub fn about(mut self, plan: &PlanName) -> Self {
        let mut parts: Vec<_> = self.0.hint.split('`').map(String::from).collect();
        for part in &mut parts {
            if part.starts_with("planlog ") && !part.contains(" -p ") {
                *part = plan.command(&part["planlog ".len()..]);
            }
        }
        self.0.hint = parts.join("`");
        self
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        use store::Error::*;
        let (code, hint) = match &error {
            Io { source, .. } if source.kind() == std::io::ErrorKind::NotFound => {
                (Code::NotFound, "Check the path, then run the command again.")
            }
            Io { .. } => {
                (Code::Io, "Check the path, its permissions and the free space, then try again.")
            }
            Unconfirmed { .. } => (Code::Io, "Look at `planlog log` before you repeat it."),
            Locked(_) => (Code::Locked, "Run the command again when the other one has finished."),
            Damaged(_) | NeedsWriter => {
                (Code::Io, "Run `planlog rebuild` to restore it from the journals.")
            }
            Newer(_) => (Code::NewerFormat, "It is left as it is. Upgrade planlog."),
            Symlink(_) => {
                (Code::Invalid, "Move the link aside and put a copy of its target there.")
            }
            TooLarge(_) => {
                (Code::TooLarge, "Split it, or keep the bulk outside the plan's folder.")
            }
        };
        Self::new(code, error.to_string(), hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
