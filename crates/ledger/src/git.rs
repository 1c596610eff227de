//! The questions that planlog asks git. None of those here changes anything, and everyday
//! commands ask none.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use planlog_format::{EventId, Journal};
use planlog_store::{Committed, JOURNAL};
use planlog_workflow::{Code, Shelf, clip};

use crate::{Error, PlanName, Result, program, repo};

/// Git, run in one directory. If there is no repository or no git, every answer is empty.
pub(crate) struct Git<'a>(pub Option<&'a Path>);

impl Git<'_> {
    /// Those of `names` that git ignores. A git that fails, as in a repository of another user,
    /// is an error: to take that for "none" would let ignored text into tracked files.
    pub fn ignored<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<HashSet<String>> {
        if !self.0.is_some_and(repo::is_in_work_tree) {
            return Ok(HashSet::new());
        }
        let input: String = names.into_iter().flat_map(|name| ["./", name, "\0"]).collect();
        let cause = match self.output(&["check-ignore", "-z", "--stdin"], &input) {
            Ok(output) if matches!(output.status.code(), Some(0 | 1)) => {
                let names = String::from_utf8_lossy(&output.stdout);
                let names = names.split_terminator('\0');
                return Ok(names.map(|name| name.trim_start_matches("./").into()).collect());
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(HashSet::new()),
            Err(error) => error.to_string(),
            Ok(output) => clip(&String::from_utf8_lossy(&output.stderr), 400),
        };
        let message = format!("git could not say which files it ignores: {cause}");
        Err(Error::new(Code::Io, message, "Try again once `git status` works here."))
    }

    pub fn ignores(&self, name: &str) -> Result<bool> {
        Ok(!self.ignored([name])?.is_empty())
    }

    pub fn tracks(&self, name: &str) -> bool {
        self.line(&["ls-files", "--cached", "--", name]).is_some()
    }

    pub fn setting(&self, name: &str) -> Option<String> {
        self.line(&["config", "--type=path", name])
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The content of each `COMMIT:PATH`.
    pub fn files(&self, names: &[String]) -> Vec<Option<Vec<u8>>> {
        let output = self.run(&["cat-file", "--batch=%(objectsize)"], &(names.join("\n") + "\n"));
        let mut rest = output.as_deref().unwrap_or_default();
        let next = |_| {
            let (header, after) = rest.split_at_checked(memchr::memchr(b'\n', rest)? + 1)?;
            rest = after;
            let (content, after) =
                rest.split_at_checked(str::from_utf8(header).ok()?.trim().parse().ok()?)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        names.iter().map(next).collect()
    }

    /// The journals in a commit, by their plans' names.
    pub fn journals(&self, commit: &str) -> Vec<(PlanName, Vec<u8>)> {
        let listing = self.run(
            &[&["ls-tree", "-r", "-z", "--name-only", commit, "--"], Shelf::WORDS].concat(),
            "",
        );
        let listing = String::from_utf8_lossy(listing.as_deref().unwrap_or_default());
        self.read_journals(listing.split('\0').map(|path| (commit.to_owned(), path)))
    }

    /// The journals that this branch's history has deleted, as they last were, newest first.
    pub fn deleted_journals(&self) -> Vec<(PlanName, Vec<u8>)> {
        let patterns: Vec<_> = Shelf::ALL
            .iter()
            .map(|shelf| repo::journal_path(*shelf, shelf.only_plan().unwrap_or("*")))
            .collect();
        let options = "log --full-history --diff-filter=D --no-renames --relative --name-only -z --format=%H --";
        let listing = self.run(
            &options.split(' ').chain(patterns.iter().map(String::as_str)).collect::<Vec<_>>(),
            "",
        );
        let (listing, mut commit) =
            (String::from_utf8_lossy(listing.as_deref().unwrap_or_default()), "");
        self.read_journals(listing.split(['\0', '\n']).map(|item| {
            commit = if item.contains('/') || item.is_empty() { commit } else { item };
            (format!("{commit}^"), item)
        }))
    }

    fn read_journals<'p>(
        &self,
        paths: impl Iterator<Item = (String, &'p str)>,
    ) -> Vec<(PlanName, Vec<u8>)> {
        let named = paths.filter_map(|(commit, path)| {
            let (name, _) = Shelf::plan_of(path).filter(|(_, file)| *file == JOURNAL)?;
            Some((name.parse::<PlanName>().ok()?, format!("{commit}:./{path}")))
        });
        let (names, objects): (Vec<_>, Vec<_>) = named.unzip();
        names
            .into_iter()
            .zip(self.files(&objects))
            .filter_map(|(name, bytes)| Some((name, bytes?)))
            .collect()
    }

    /// The current commit, and the files that differ from it.
    pub fn status(&self, with_untracked: bool) -> (Option<String>, Vec<String>) {
        let options = [
            "status",
            "--porcelain=v2",
            "--branch",
            "--no-ahead-behind",
            "-z",
            if with_untracked { "-uall" } else { "-uno" },
            "--no-renames",
        ];
        let output = self.run(&options, "").unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let commit = output
            .split('\0')
            .find_map(|item| item.strip_prefix("# branch.oid "))
            .filter(|id| !id.starts_with('('));
        // A changed file's path is its ninth field, and an unmerged one's its eleventh.
        let files = output.split('\0').filter_map(|item| match item.split_once(' ')?.0 {
            "1" => item.splitn(9, ' ').last(),
            "u" => item.splitn(11, ' ').last(),
            "?" => item.get(2..),
            _ => None,
        });
        (commit.map(String::from), files.map(String::from).collect())
    }

    /// The files that differ between two commits. Before the first commit there were none.
    pub fn differing(&self, old: Option<&str>, new: &str) -> Vec<String> {
        match old {
            Some(old) => self
                .paths(&["diff-tree", "-r", "-z", "--name-only", "--end-of-options", old, new], ""),
            None => self.paths(&["ls-tree", "-r", "-z", "--name-only", new], ""),
        }
    }

    /// The files changed by the commits that lead to `tip` and to none of `others`.
    pub fn committed<'c>(&self, tip: &str, others: impl Iterator<Item = &'c str>) -> Vec<String> {
        let ids = others.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let input: String = ids.flat_map(|id| ["^", id, "\n"]).collect();
        let options = "log --ignore-missing --first-parent --no-merges --no-renames --name-only -z --format= --stdin";
        self.paths(&options.split(' ').chain([tip, "--"]).collect::<Vec<_>>(), &input)
    }

    fn paths(&self, arguments: &[&str], input: &str) -> Vec<String> {
        let output = self.run(arguments, input).unwrap_or_default();
        String::from_utf8_lossy(&output).split_terminator('\0').map(String::from).collect()
    }

    /// Whether git can give this file's bytes back: it is as staged, or as a merge left it.
    pub fn holds(&self, name: &str) -> bool {
        let listed = |option| self.line(&["ls-files", option, "--", name]).is_some();
        listed("--unmerged") || (self.tracks(name) && !listed("--modified"))
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        let output = String::from_utf8(self.run(arguments, "")?).ok()?;
        Some(output.trim().to_owned()).filter(|line| !line.is_empty())
    }

    /// Git's output, if it succeeded.
    pub fn run(&self, arguments: &[&str], input: &str) -> Option<Vec<u8>> {
        let output = self.output(arguments, input).ok()?;
        output.status.success().then_some(output.stdout)
    }

    fn output(&self, arguments: &[&str], input: &str) -> io::Result<Output> {
        let mut git = Command::new("git");
        git.current_dir(self.0.ok_or(ErrorKind::NotFound)?)
            .args(arguments)
            .env("GIT_OPTIONAL_LOCKS", "0");
        // Inside one of git's own hooks these describe the caller's checkout, not this directory.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            git.env_remove(variable);
        }
        program::output(&mut git, input)
    }
}

/// For a `Git` in the plan's folder.
impl Committed for Git<'_> {
    fn set_aside(&self, lost: &HashSet<EventId>) -> HashSet<EventId> {
        // A revert that is not committed yet takes events out on purpose, though HEAD has them.
        let is_reverting = self.commit("REVERT_HEAD").is_some();
        let current = self
            .run(&["cat-file", "blob", &format!("HEAD:./{JOURNAL}")], "")
            .filter(|_| !is_reverting);
        let mut candidates = lost.clone();
        for entry in Journal::parse(&current.unwrap_or_default()).entries {
            candidates.remove(&entry.id());
        }
        if candidates.is_empty() {
            return candidates;
        }
        // Each line that any commit added to the journal, stashes and reflogs included.
        let options = "log --all --reflog --full-history --root --diff-merges=first-parent -p -U0 \
                       --text --no-color --no-ext-diff --no-textconv --no-renames --format= --";
        let arguments: Vec<_> = options.split(' ').chain([JOURNAL]).collect();
        let patches = self.run(&arguments, "").unwrap_or_default();
        let added = patches.split(|&byte| byte == b'\n').filter_map(|line| {
            str::from_utf8(line.strip_prefix(br#"+{"id":""#)?.get(..64)?).ok()?.parse().ok()
        });
        added.filter(|id| candidates.contains(id)).collect()
    }
}
