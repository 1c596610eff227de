//! Asks git what a commit came from.

use super::Git;
use crate::error::Result;

impl Git<'_> {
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
