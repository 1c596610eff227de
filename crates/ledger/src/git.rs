//! The questions that planlog asks git. None of them changes anything, and everyday commands
//! ask none.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use planlog_format::{EventId, Journal};
use planlog_store::{Committed, JOURNAL};

/// Git, run in one directory. If there is no repository or no git, every answer is empty.
pub(crate) struct Git<'a>(pub Option<&'a Path>);

impl Git<'_> {
    /// Those of `names` that git ignores.
    pub fn ignored<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> HashSet<String> {
        let input: String = names.into_iter().flat_map(|name| ["./", name, "\0"]).collect();
        let output = self.run(&["check-ignore", "-z", "--stdin"], &input).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        output.split_terminator('\0').map(|name| name.trim_start_matches("./").into()).collect()
    }

    pub fn ignores(&self, name: &str) -> bool {
        !self.ignored([name]).is_empty()
    }

    pub fn user(&self) -> Option<String> {
        String::from_utf8(self.run(&["config", "user.name"], "")?).ok()
    }

    /// Git's output, if it succeeded.
    fn run(&self, arguments: &[&str], input: &str) -> Option<Vec<u8>> {
        let mut git = Command::new("git");
        git.current_dir(self.0?).args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
        // Inside one of git's own hooks these describe the caller's checkout, not this directory.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            git.env_remove(variable);
        }
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn().ok()?;
        let mut stdin = child.stdin.take()?;
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().ok()
        })?;
        output.status.success().then_some(output.stdout)
    }
}

/// For a `Git` in the plan's folder.
impl Committed for Git<'_> {
    fn set_aside(&self, lost: &HashSet<EventId>) -> HashSet<EventId> {
        let current = self.run(&["cat-file", "blob", &format!("HEAD:./{JOURNAL}")], "");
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
