//! The questions that planlog asks git. None of those here changes anything. A git that fails or
//! is not installed is an error, and never the answer "none".

mod folder;
mod ignore;
mod index;
mod objects;

use std::path::Path;
use std::process::{Command, Output};

use planlog_workflow::clip;

use crate::env::program;
use crate::error::{Error, ErrorKind, Result};

pub(crate) use self::folder::{GitFolder, Versions};
pub(crate) use self::index::{Index, Indexes};

/// What the caller, or one of git's own hooks, may have set for another checkout or other paths.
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

impl<'a> Git<'a> {
    pub fn at(directory: &'a Path) -> Self {
        Self { directory, may_fetch: false }
    }

    /// For a command whose user has named a commit, and so expects it to be read.
    pub fn fetching(self) -> Self {
        Self { may_fetch: true, ..self }
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let value = self.ask(&["config", "--type=path", name], b"")?;
        Ok(value.as_deref().map(line).filter(|value| !value.is_empty()))
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        let id =
            self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit], b"")?;
        Ok(id.as_deref().map(line))
    }

    /// The current commit, and the files that differ from it.
    pub fn status(&self, with_untracked: bool) -> Result<(Option<String>, Vec<String>)> {
        let untracked = if with_untracked { "-uall" } else { "-uno" };
        let options = "status --porcelain=v2 --branch --no-ahead-behind -z --no-renames";
        let items = self.list(&words(options, &[untracked]), b"")?;
        let commit = items.iter().find_map(|item| item.strip_prefix("# branch.oid "));
        let commit = commit.filter(|id| !id.starts_with('('));
        // A changed file's path is its ninth field, and an unmerged one's its eleventh.
        let files = items.iter().filter_map(|item| match item.split_once(' ')?.0 {
            "1" => item.splitn(9, ' ').last(),
            "u" => item.splitn(11, ' ').last(),
            "?" => item.get(2..),
            _ => None,
        });
        Ok((commit.map(String::from), files.map(String::from).collect()))
    }

    /// The files that differ between two commits. Before the first commit there were none.
    pub fn differing(&self, old: Option<&str>, new: &str) -> Result<Vec<String>> {
        match old {
            Some(old) => {
                self.list(&words("diff-tree -r -z --name-only --end-of-options", &[old, new]), b"")
            }
            None => self.list(&["ls-tree", "-r", "-z", "--name-only", new], b""),
        }
    }

    /// The files changed by the commits that lead to `tip` and to none of `others`.
    pub fn committed<'c>(
        &self,
        tip: &str,
        others: impl Iterator<Item = &'c str>,
    ) -> Result<Vec<String>> {
        let ids = others.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let input: String = ids.flat_map(|id| ["^", id, "\n"]).collect();
        let options = "log --no-show-signature --ignore-missing --first-parent --no-merges \
                       --no-renames --name-only -z --format= --stdin";
        self.list(&words(options, &[tip, "--"]), input.as_bytes())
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

    /// The output of a command that says "no" with status 1.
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

/// The last part of a path as git writes it, with `/` between the parts.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `options`, split at its spaces, and then `rest`.
fn words<'w>(options: &'w str, rest: &[&'w str]) -> Vec<&'w str> {
    options.split_whitespace().chain(rest.iter().copied()).collect()
}

fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().to_owned()
}

fn failed(arguments: &[&str], output: &Output) -> Error {
    let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('='));
    let complaint = clip(&String::from_utf8_lossy(&output.stderr), 400);
    ErrorKind::GitFailed { verb: verb.copied().unwrap_or_default().into(), complaint }.into()
}
