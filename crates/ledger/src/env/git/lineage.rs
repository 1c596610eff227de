//! Asks git what a commit came from, and which commit brought some text.

use super::{Git, words};
use crate::error::Result;

/// The commit that brought some text into the history.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub commit: String,
    /// The author's email address.
    pub author: String,
}

impl Git<'_> {
    /// The first commit after `base` and up to `tip` that put `text` in a file that matches `patterns`.
    pub fn arrival_of(
        &self,
        text: &str,
        patterns: &[String],
        base: &str,
        tip: &str,
    ) -> Result<Option<Arrival>> {
        let options = "-c log.follow=false log --no-show-signature --full-history --reverse \
                       --topo-order --diff-merges=first-parent --no-patch --no-renames \
                       --no-textconv -z --format=%H%x20%ae -S";
        let range = format!("{base}..{tip}");
        let mut arguments = words(options, &[text, &range, "--"]);
        arguments.extend(patterns.iter().map(String::as_str));
        let commits = self.list(&arguments, b"")?;
        let first = commits.first().and_then(|item| item.split_once(' '));
        Ok(first.map(|(commit, author)| Arrival { commit: commit.into(), author: author.into() }))
    }

    /// Whether `commit` has a parent that this clone lacks. Git treats such a commit of a shallow
    /// clone as a first commit, and only its object tells otherwise.
    pub fn lacks_parent_of(&self, commit: &str) -> Result<bool> {
        if self.commit(&format!("{commit}^"))?.is_some() {
            return Ok(false);
        }
        let object = self.run(&["cat-file", "commit", commit], b"")?;
        let object = String::from_utf8_lossy(&object);
        let mut header = object.lines().take_while(|line| !line.is_empty());
        Ok(header.any(|line| line.starts_with("parent ")))
    }
}
