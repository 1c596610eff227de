//! Which files git ignores.

use std::collections::HashSet;
use std::path::Path;

use planlog_store::with_slashes;

use super::{Git, words};
use crate::env::repo;
use crate::error::Result;

/// How many files are named in one run of git, which is few enough for a command line on Windows.
const NAMES_PER_CALL: usize = 100;

impl Git<'_> {
    /// The files among `names` that git ignores and does not track. Outside a working tree there
    /// are none. The directory that the names start from need not exist yet.
    pub fn ignored<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<HashSet<String>> {
        let names: Vec<_> = names.into_iter().collect();
        let existing = self.directory.ancestors().find(|folder| folder.is_dir());
        let existing = existing.unwrap_or(self.directory);
        if names.is_empty() || !repo::is_in_work_tree(existing) {
            return Ok(HashSet::new());
        }
        if existing != self.directory {
            let below = self.directory.strip_prefix(existing).unwrap_or(self.directory);
            return Git::at(existing).ignored_below(&format!("{}/", with_slashes(below)), &names);
        }
        let mut input = String::new();
        for name in &names {
            input += &format!("./{name}\0");
        }
        // With the index, git would take a name such as `a[1]` for a pattern.
        match self.ask(&["check-ignore", "--no-index", "-z", "--stdin"], input.as_bytes()) {
            Ok(listed) => self.without_tracked(&listed.unwrap_or_default()),
            Err(error) => self.ignored_beyond_link(&names)?.ok_or(error),
        }
    }

    /// Whether git ignores this file and does not track it.
    pub fn ignores(&self, name: &str) -> Result<bool> {
        Ok(!self.ignored([name])?.is_empty())
    }

    pub fn tracks(&self, name: &str) -> Result<bool> {
        Ok(!self.tracked(&[name])?.is_empty())
    }

    /// As [`Self::ignored`], for names in a subfolder.
    fn ignored_below(&self, subfolder: &str, names: &[&str]) -> Result<HashSet<String>> {
        let paths: Vec<_> = names.iter().map(|name| format!("{subfolder}{name}")).collect();
        let ignored = self.ignored(paths.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(ignored
            .iter()
            .filter_map(|path| path.strip_prefix(subfolder))
            .map(String::from)
            .collect())
    }

    /// As [`Self::ignored`], when some of `names` lie beyond a symbolic link. Git refuses such a
    /// path, but does answer from inside the folder that the link leads to. Returns `None` if no
    /// name lies beyond a link.
    fn ignored_beyond_link(&self, names: &[&str]) -> Result<Option<HashSet<String>>> {
        let is_link =
            |path: &&Path| !path.as_os_str().is_empty() && self.directory.join(path).is_symlink();
        let mut folders = names.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
        let Some(link) = folders.find(is_link) else { return Ok(None) };
        let prefix = format!("{}/", link.display());
        let beyond: Vec<_> = names.iter().filter_map(|name| name.strip_prefix(&prefix)).collect();
        let others: Vec<_> =
            names.iter().copied().filter(|name| !name.starts_with(&prefix)).collect();
        let mut ignored = self.ignored(others)?;
        for name in Git::at(&self.directory.join(link)).ignored(beyond)? {
            ignored.insert(format!("{prefix}{name}"));
        }
        Ok(Some(ignored))
    }

    /// The files that `git check-ignore` has `listed`, apart from those that git tracks all the
    /// same.
    fn without_tracked(&self, listed: &[u8]) -> Result<HashSet<String>> {
        let listed = String::from_utf8_lossy(listed);
        let names =
            listed.split_terminator('\0').map(|name| name.strip_prefix("./").unwrap_or(name));
        let names: Vec<_> = names.collect();
        let mut ignored: HashSet<_> = names.iter().map(ToString::to_string).collect();
        for batch in names.chunks(NAMES_PER_CALL) {
            for tracked in self.tracked(batch)? {
                ignored.remove(&tracked);
            }
        }
        Ok(ignored)
    }

    fn tracked(&self, names: &[&str]) -> Result<Vec<String>> {
        self.list(&words("--literal-pathspecs ls-files -z --cached --", names), b"")
    }
}
