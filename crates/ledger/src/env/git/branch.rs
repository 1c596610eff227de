//! What a branch has changed since it left its base, whether or not that is committed.

use std::collections::{BTreeMap, HashSet};

use planlog_workflow::ChangeAction;

use super::{Git, path_in_status, trimmed_text, words};
use crate::error::Result;

impl Git<'_> {
    /// The commit at which the history of `HEAD` left that of `commit`. Absent if this clone has
    /// no commit that they share.
    pub fn merge_base(&self, commit: &str) -> Result<Option<String>> {
        Ok(self.ask(&["merge-base", "HEAD", commit], b"")?.as_deref().map(trimmed_text))
    }

    /// How the tracked files of the working tree differ from `commit`. A renamed file is one that
    /// was deleted and one that was made.
    pub fn tracked_changes_since(&self, commit: &str) -> Result<BTreeMap<String, ChangeAction>> {
        // `git diff` would rewrite the index. `diff-index` does not, but it lists a file that was
        // only touched, unless it is asked to count lines.
        let compare = |form| {
            let options = "diff-index -z --no-renames --no-ext-diff --no-textconv";
            self.list(&words(options, &[form, commit, "--"]), b"")
        };
        let counts = compare("--numstat")?;
        let differing: HashSet<_> =
            counts.iter().filter_map(|item| item.splitn(3, '\t').nth(2)).collect();
        let mut changes = BTreeMap::new();
        for [status, path] in compare("--name-status")?.as_chunks().0 {
            let action = match status.as_str() {
                "A" => ChangeAction::Create,
                "D" => ChangeAction::Delete,
                "M" if !differing.contains(path.as_str()) => continue,
                _ => ChangeAction::Modify,
            };
            changes.insert(path.clone(), action);
        }
        Ok(changes)
    }

    /// The files that differ from `HEAD`, staged or not, and those that git would begin to track.
    pub fn uncommitted_files(&self) -> Result<Vec<String>> {
        let options = "status -z --porcelain=v2 --no-renames --untracked-files=all";
        let items = self.list(&words(options, &[]), b"")?;
        Ok(items.iter().filter_map(|item| path_in_status(item)).map(String::from).collect())
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        self.list(&words("ls-files -z --others --exclude-standard", &[]), b"")
    }
}
