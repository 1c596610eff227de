//! Returns a project's code and state to a checkpoint, and keeps all that this discards.

use std::path::{Path, PathBuf};

use planlog_workflow::shipyard::ShipyardCommand;
use planlog_workflow::{Code, list_some};
use serde_json::{Value, json};

use super::Shipyard;
use super::checkpoint::{TAG_PREFIX, has_checkpoint};
use crate::env::identity::Writer;
use crate::error::{Error, Result};

impl Shipyard<'_> {
    /// Returns the branch, the tracked files and the state to the checkpoint `wanted`, which is a
    /// tag, or a label whose latest tag is meant. With `state_only` the branch and the files stay.
    ///
    /// It first makes the checkpoint `pre-rollback`, and tags any uncommitted changes. The result
    /// has those tags as `kept` and `uncommitted`, with `checkpoint` and `state_restored`. It is
    /// refused if it would overwrite a file that git does not track.
    pub fn roll_back(&self, writer: &Writer, wanted: &str, state_only: bool) -> Result<Value> {
        let Some(tag) = self.latest_tag(wanted)? else {
            let hint = "`planlog shipyard rollback` lists the checkpoints.";
            return Err(Error::new(
                Code::NotFound,
                format!("there is no checkpoint {wanted}"),
                hint,
            ));
        };
        if self.is_fork() && !state_only {
            let hint = "Run the command again with `--state-only`.";
            return Err(Error::new(Code::NotAllowed, "a fork has no code of its own", hint));
        }
        let has_state = self.plan()?.is_some_and(|plan| has_checkpoint(&plan, &tag));
        if !state_only {
            self.check_nothing_is_in_the_way(&tag)?;
        }
        // Of the two events, the first checks the writer's expectation and the second has its key.
        let kept = self.make_checkpoint(&writer.unkeyed(), "pre-rollback")?;
        let mut uncommitted = None;
        if !state_only {
            uncommitted = self.tag_uncommitted_changes(&kept)?;
            self.reset_code(&tag)?;
        }
        if has_state {
            let writer = Writer { expect: None, ..writer.clone() };
            self.execute(&writer, &ShipyardCommand::RollBack { tag: tag.clone() })?;
        } else {
            self.notice("The log has no event for that tag, so the state stays as it is.");
        }
        Ok(json!({
            "checkpoint": tag,
            "state_restored": has_state,
            "kept": kept,
            "uncommitted": uncommitted,
        }))
    }

    /// Refuses if the checkpoint has a file where something lies that git does not track, since no
    /// tag could keep that.
    fn check_nothing_is_in_the_way(&self, tag: &str) -> Result<()> {
        let top = PathBuf::from(self.git_step(&["rev-parse", "--show-toplevel"])?);
        let diff =
            ["diff", "--cached", "--no-renames", "--name-only", "-z", "--diff-filter=D", tag];
        let only_in_checkpoint = self.git_step(&self.code_only(&diff))?;
        let mut in_the_way = Vec::new();
        for file in only_in_checkpoint.split_terminator('\0') {
            let path = top.join(file);
            if path.symlink_metadata().is_ok() || path.ancestors().any(Path::is_file) {
                in_the_way.push(file);
            }
        }
        if in_the_way.is_empty() {
            return Ok(());
        }
        let message = format!("the rollback would overwrite {}", list_some(in_the_way, 8));
        Err(Error::new(Code::Exists, message, "Move what is there aside, then try again."))
    }

    /// Keeps the uncommitted changes, if there are any, under a tag named after the checkpoint
    /// `kept`. It returns that tag's name.
    fn tag_uncommitted_changes(&self, kept: &str) -> Result<Option<String>> {
        let stash = self.git_step(&["stash", "create"])?;
        if stash.is_empty() {
            return Ok(None);
        }
        let name = kept.replace(TAG_PREFIX, "shipyard-uncommitted-");
        // The empty old value makes git refuse to move a tag that exists.
        self.git_step(&["update-ref", &format!("refs/tags/{name}"), &stash, ""])?;
        Ok(Some(name))
    }

    /// As `git reset --hard`, but it leaves the project's folder alone.
    fn reset_code(&self, tag: &str) -> Result<()> {
        self.git_step(&["reset", "--soft", &format!("{tag}^{{commit}}")])?;
        let changes = self.git_step(&self.code_only(&["status", "--porcelain", "-uno"]))?;
        if !changes.is_empty() {
            self.git_step(&self.code_only(&["restore", "--staged", "--worktree"]))?;
        }
        Ok(())
    }
}
