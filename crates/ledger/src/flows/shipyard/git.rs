//! Runs git for a project, at the top of its code.
//!
//! A project need not be in a repository, and its repository need not have a commit. Git fails in
//! both cases, and only those two failures are taken for an answer.

use planlog_workflow::Code;

use super::Shipyard;
use crate::env::git::Git;
use crate::env::repo;
use crate::error::{Error, ErrorKind, Result};

impl Shipyard<'_> {
    /// What git prints, without the white space at its end. Outside a repository that is nothing.
    pub(super) fn ask_git(&self, arguments: &[&str]) -> Result<String> {
        match self.git(arguments) {
            Err(_) if !repo::is_in_work_tree(&self.top) => Ok(String::new()),
            answer => answer,
        }
    }

    /// Runs a step of a checkpoint or a rollback, which needs a repository, and returns what git
    /// prints. An error names the step, and says what to check.
    pub(super) fn git_step(&self, arguments: &[&str]) -> Result<String> {
        self.git(arguments).map_err(|error| {
            let ErrorKind::GitFailed { complaint, .. } = error.kind() else { return error };
            let message = format!("`git {}` failed: {complaint}", arguments[..2].join(" "));
            let hint = "Check the label, git's user name and `git status`, then try again.";
            Error::new(Code::Io, message, hint)
        })
    }

    /// Whether the project is in a repository whose current branch has a commit.
    pub(super) fn has_commit(&self) -> Result<bool> {
        // With this option, a `HEAD` that names no commit prints nothing and is no failure.
        Ok(!self.ask_git(&["rev-parse", "--revs-only", "HEAD"])?.is_empty())
    }

    /// Limits a git command to the working tree without the plan's folder, whose log must only
    /// grow.
    pub(super) fn code_only<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        [arguments, &["--", ":/", &self.without_folder]].concat()
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let output = Git::at(&self.top).fetching().run(arguments, b"")?;
        Ok(String::from_utf8_lossy(&output).trim_end().into())
    }
}
