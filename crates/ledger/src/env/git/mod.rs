//! The questions that planlog asks git. No question changes anything. If git fails or is not
//! installed, the result is an error, and never the answer "none".

mod branch;
mod folder;
mod history;
mod ignore;
mod index;
mod objects;

use std::path::Path;
use std::process::{Command, Output};

use planlog_workflow::clip;

use crate::env::program;
use crate::error::{Error, ErrorKind, Result};

pub(crate) use self::folder::{BranchFiles, GitFolder, Versions};
pub(crate) use self::history::{Blamed, ChangedFile, Commit, HeadMove};
pub(crate) use self::index::{Index, Indexes};

/// The variables that are hidden from git. The caller, or one of git's own hooks, may have set them
/// for another checkout or for other paths.
const FOREIGN_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_CEILING_DIRECTORIES",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Git, run in one directory.
#[derive(Clone, Copy)]
pub(crate) struct Git<'a> {
    directory: &'a Path,
    /// Whether a partial clone may ask its server for an object.
    may_fetch: bool,
}

/// What `git status` says about a working tree.
pub(super) struct Status {
    /// The commit that is checked out. Absent before the first commit.
    pub commit: Option<String>,
    /// The files that differ from that commit.
    pub changed_files: Vec<String>,
}

impl<'a> Git<'a> {
    pub fn at(directory: &'a Path) -> Self {
        Self { directory, may_fetch: false }
    }

    /// Lets a partial clone fetch what it lacks. This is for a command whose user has named a
    /// commit, and so expects that commit to be read.
    pub fn fetching(self) -> Self {
        Self { may_fetch: true, ..self }
    }

    /// The value of one of git's settings. Absent if it is unset or empty.
    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let value = self.ask(&["config", "--type=path", name], b"")?;
        Ok(value.as_deref().map(trimmed_text).filter(|value| !value.is_empty()))
    }

    /// The files in git's index that match `pattern`, in which `*` also matches `/`.
    pub fn tracked_matching(&self, pattern: &str) -> Result<Vec<String>> {
        self.list(&["ls-files", "-z", "--", pattern], b"")
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        let id =
            self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit], b"")?;
        Ok(id.as_deref().map(trimmed_text))
    }

    pub(super) fn status(&self, with_untracked: bool) -> Result<Status> {
        let untracked = if with_untracked { "-uall" } else { "-uno" };
        let options = "status --porcelain=v2 --branch --no-ahead-behind -z --no-renames";
        let items = self.list(&words(options, &[untracked]), b"")?;
        let commit = items.iter().find_map(|item| item.strip_prefix("# branch.oid "));
        // Before the first commit, git gives `(initial)` in place of an id.
        let commit = commit.filter(|id| !id.starts_with('(')).map(String::from);
        let changed_files = items.iter().filter_map(|item| path_in_status(item)).map(String::from);
        Ok(Status { commit, changed_files: changed_files.collect() })
    }

    /// The files that differ between two commits. Without an `old` commit, they are all the files
    /// of `new`.
    pub fn differing(&self, old: Option<&str>, new: &str) -> Result<Vec<String>> {
        match old {
            Some(old) => {
                self.list(&words("diff-tree -r -z --name-only --end-of-options", &[old, new]), b"")
            }
            None => self.list(&["ls-tree", "-r", "-z", "--name-only", new], b""),
        }
    }

    /// How these `files` in the working tree differ from `commit`, as a patch.
    pub fn patch_since<'f>(
        &self,
        commit: &'f str,
        files: impl Iterator<Item = &'f str>,
    ) -> Result<String> {
        let options = "--literal-pathspecs diff --no-color --no-ext-diff --no-textconv";
        let mut arguments = words(options, &[commit, "--"]);
        arguments.extend(files);
        Ok(String::from_utf8_lossy(&self.run(&arguments, b"")?).into())
    }

    /// The items of a list that git separates with zero bytes.
    fn list(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<String>> {
        let output = self.run(arguments, input)?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(String::from).collect())
    }

    /// The output of a command that must succeed.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failed(arguments, &output)) }
    }

    /// The output of a command that answers "no" with exit status 1. That answer gives `None`.
    pub fn ask(&self, arguments: &[&str], input: &[u8]) -> Result<Option<Vec<u8>>> {
        let output = self.output(arguments, input)?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(failed(arguments, &output)),
        }
    }

    fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let mut git = Command::new("git");
        git.arg("-C").arg(self.directory).args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
        if !self.may_fetch {
            git.env("GIT_NO_LAZY_FETCH", "1");
        }
        for variable in FOREIGN_VARIABLES {
            git.env_remove(variable);
        }
        program::output(&mut git, input).map_err(|error| ErrorKind::GitNotStarted(error).into())
    }
}

/// The path in one item of `git status --porcelain=v2`. A header has none.
fn path_in_status(item: &str) -> Option<&str> {
    let (kind, rest) = item.split_once(' ')?;
    // A changed file's path is its ninth field, and an unmerged file's is its eleventh.
    match kind {
        "1" => item.splitn(9, ' ').last(),
        "u" => item.splitn(11, ' ').last(),
        "?" => Some(rest),
        _ => None,
    }
}

/// The last part of a path as git writes it, with `/` between the parts.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The arguments for git: `options` split at its spaces, and then `rest` as it is.
fn words<'w>(options: &'w str, rest: &[&'w str]) -> Vec<&'w str> {
    options.split_whitespace().chain(rest.iter().copied()).collect()
}

fn trimmed_text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().to_owned()
}

fn failed(arguments: &[&str], output: &Output) -> Error {
    let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('='));
    let complaint = clip(&String::from_utf8_lossy(&output.stderr), 400);
    ErrorKind::GitFailed { verb: verb.copied().unwrap_or_default().into(), complaint }.into()
}
