//! The questions that planlog asks git. None of those here changes anything, and everyday
//! commands ask none.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use planlog_format::{EventId, Segment};
use planlog_store::{Committed, JOURNAL};
use planlog_workflow::{Code, Shelf, clip};

use crate::{Error, PlanName, Result, program, repo};

/// Few enough for a command line on Windows.
const NAMES_PER_CALL: usize = 100;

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

/// Git, run in one directory. If there is no repository or no git, every answer is empty.
pub(crate) struct Git<'a>(pub Option<&'a Path>);

impl Git<'_> {
    /// Those of `names` that git ignores. A git that fails, as in a repository of another user,
    /// is an error: to take that for "none" would let ignored text into tracked files.
    pub fn ignored<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<HashSet<String>> {
        let names: Vec<_> = names.into_iter().collect();
        let Some(folder) = self.0.filter(|folder| repo::is_in_work_tree(folder)) else {
            return Ok(HashSet::new());
        };
        let input: String = names.iter().flat_map(|name| ["./", name, "\0"]).collect();
        // With the index, git would take a name such as `a[1]` for a pattern.
        let cause = match self.ask(&["check-ignore", "--no-index", "-z", "--stdin"], &input) {
            Ok(output) => return Ok(self.untracked(&output)),
            Err(cause) => cause,
        };
        if self.line(&["rev-parse", "--is-inside-work-tree"]).as_deref() == Some("false") {
            return Ok(HashSet::new());
        }
        // Git answers for no path beyond a link, but does from inside the folder that it leads to.
        let is_link = |path: &Path| !path.as_os_str().is_empty() && folder.join(path).is_symlink();
        let mut folders = names.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
        let Some(link) = folders.find(|path| is_link(path)) else {
            let message = format!("git could not say which files it ignores: {cause}");
            return Err(Error::new(Code::Io, message, "Try again once `git status` works here."));
        };
        let prefix = format!("{}/", link.display());
        let beyond = names.iter().filter_map(|name| name.strip_prefix(&prefix));
        let beyond = Git(Some(&folder.join(link))).ignored(beyond.collect::<Vec<_>>())?;
        let others = names.iter().copied().filter(|name| !name.starts_with(&prefix));
        let mut ignored = self.ignored(others.collect::<Vec<_>>())?;
        ignored.extend(beyond.iter().map(|name| format!("{prefix}{name}")));
        Ok(ignored)
    }

    /// The names in a list of git's, without those that it tracks.
    fn untracked(&self, list: &[u8]) -> HashSet<String> {
        let list = String::from_utf8_lossy(list);
        let names: Vec<_> =
            list.split_terminator('\0').map(|n| n.trim_start_matches("./")).collect();
        let tracked = names.chunks(NAMES_PER_CALL).flat_map(|names| self.listed("--cached", names));
        let all: HashSet<_> = names.iter().map(ToString::to_string).collect();
        &all - &tracked.collect()
    }

    pub fn ignores(&self, name: &str) -> Result<bool> {
        Ok(!self.ignored([name])?.is_empty())
    }

    pub fn tracks(&self, name: &str) -> bool {
        !self.listed("--cached", &[name]).is_empty()
    }

    /// What `ls-files` lists of `names`, none of which is taken for a pattern.
    fn listed(&self, option: &str, names: &[&str]) -> Vec<String> {
        self.paths(&[&["--literal-pathspecs", "ls-files", "-z", option, "--"], names].concat(), "")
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
        let listed = |option| !self.listed(option, &[name]).is_empty();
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

    /// The output of a command that says "no" with status 1, or else why it failed.
    fn ask(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, String> {
        match self.output(arguments, input) {
            Ok(output) if matches!(output.status.code(), Some(0 | 1)) => Ok(output.stdout),
            Ok(output) => Err(clip(&String::from_utf8_lossy(&output.stderr), 400)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn output(&self, arguments: &[&str], input: &str) -> io::Result<Output> {
        let is_there = |folder: &&Path| folder.try_exists().unwrap_or(true);
        let folder = self.0.filter(is_there).ok_or(ErrorKind::NotFound)?;
        // With `current_dir`, a static binary would fork, which is slow in a long-lived server.
        let mut git = Command::new("git");
        git.arg("-C").arg(folder).args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
        for variable in FOREIGN_VARIABLES {
            git.env_remove(variable);
        }
        program::output(&mut git, input)
    }
}

/// For a `Git` in the plan's folder.
impl Committed for Git<'_> {
    fn set_aside(&self, lost: &HashSet<EventId>) -> io::Result<HashSet<EventId>> {
        // A revert that is not committed yet takes events out on purpose, though HEAD has them.
        let revert = self.ask(&["rev-parse", "--quiet", "--verify", "REVERT_HEAD"], "");
        let unknown = |cause| format!("it has lost events, and git could not say why: {cause}");
        let is_reverting = !revert.map_err(unknown).map_err(io::Error::other)?.is_empty();
        let current = self
            .run(&["cat-file", "blob", &format!("HEAD:./{JOURNAL}")], "")
            .filter(|_| !is_reverting);
        let mut candidates = lost.clone();
        for entry in Segment::parse(&current.unwrap_or_default()).entries {
            candidates.remove(&entry.id());
        }
        if candidates.is_empty() {
            return Ok(candidates);
        }
        // Each line that any commit added to the journal, stashes and reflogs included.
        let options = "log --all --reflog --full-history --root --diff-merges=first-parent -p -U0 \
                       --text --no-color --no-ext-diff --no-textconv --no-renames --format= --";
        let arguments: Vec<_> = options.split(' ').chain([JOURNAL]).collect();
        let patches = self.run(&arguments, "").unwrap_or_default();
        let added = patches.split(|&byte| byte == b'\n').filter_map(|line| {
            str::from_utf8(line.strip_prefix(br#"+{"id":""#)?.get(..64)?).ok()?.parse().ok()
        });
        Ok(added.filter(|id| candidates.contains(id)).collect())
    }
}
