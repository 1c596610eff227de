//! Runs git for a project, in the directory in which the command was given.

use planlog_workflow::Code;

use super::Shipyard;
use crate::env::git::Git;
use crate::error::{Error, Result};

impl Shipyard<'_> {
    /// What git prints, without the white space at its end, or `None` if it fails.
    pub(super) fn git(&self, arguments: &[&str]) -> Option<String> {
        let output = Git::at(&self.here).fetching().run(arguments, b"").ok()?;
        Some(String::from_utf8_lossy(&output).trim_end().into())
    }

    /// As [`Self::git`], for a step of a checkpoint or a rollback, which cannot go on without it.
    pub(super) fn git_step(&self, arguments: &[&str]) -> Result<String> {
        self.git(arguments).ok_or_else(|| {
            let command = format!("git {}", arguments[..2].join(" "));
            let hint = "Check the label, git's user name and `git status`, then try again.";
            Error::new(Code::Io, format!("`{command}` failed"), hint)
        })
    }

    /// Limits a git command to the working tree without the plan's folder, whose log must only grow.
    pub(super) fn code_only<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        [arguments, &["--", ":/", &self.without_folder]].concat()
    }
}
