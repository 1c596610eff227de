//! Checkpoints, each a git tag and an event, and the way back to one.

use planlog_format::Timestamp;
use planlog_workflow::shipyard::ShipyardCommand;
use planlog_workflow::{Code, list_some};
use serde_json::{Value, json};

use super::Shipyard;
use crate::env::clock;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::error::{Error, Result};

const PREFIX: &str = "shipyard-checkpoint-";
const MAX_LABEL_CHARS: usize = 64;
impl Shipyard<'_> {
    pub(super) fn git(&self, arguments: &[&str]) -> Option<String> {
        let output = Git::at(&self.here).fetching().run(arguments, b"").ok()?;
        Some(String::from_utf8_lossy(&output).trim_end().into())
    }

    /// Limits a git command to the working tree without the plan's folder, whose log must only grow.
    pub(super) fn on_code<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        [arguments, &["--", ":/", &self.without_folder]].concat()
    }

    fn must(&self, arguments: &[&str]) -> Result<String> {
        self.git(arguments).ok_or_else(|| {
            let command = format!("git {}", arguments[..2].join(" "));
            let hint = "Check the label, git's user name and `git status`, then try again.";
            Error::new(Code::Io, format!("`{command}` failed"), hint)
        })
    }

    pub fn tags(&self) -> Vec<String> {
        let tags = self.git(&["tag", "--list", &format!("{PREFIX}*")]).unwrap_or_default();
        tags.lines().map(String::from).collect()
    }

    /// The tag of this name, or the latest with this label.
    pub(super) fn latest_tag(&self, wanted: &str) -> Option<String> {
        self.tags().into_iter().rfind(|tag| tag == wanted || label_and_stamp(tag).0 == wanted)
    }

    /// The script, with its arguments. It gives the lines to print.
    pub fn checkpoint(&self, writer: &Writer, arguments: &[String]) -> Result<Vec<String>> {
        let argument = |index: usize| arguments.get(index).filter(|text| !text.is_empty());
        let label = argument(0).map_or("auto", String::as_str);
        if label == "--prune" {
            return Ok(vec![self.prune(argument(1).map_or("30", String::as_str))?]);
        }
        let label = label.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "");
        let label = label.strip_prefix('-').unwrap_or(&label);
        if label.is_empty() {
            let message = "the label must contain at least one alphanumeric character";
            return Err(Error::new(Code::Invalid, message, "Try one such as pre-build-phase-2."));
        }
        if self.git(&["rev-parse", "--verify", "HEAD"]).is_none() {
            self.say("Warning: no checkpoint was made, since there is no git repository or commit");
            return Ok(Vec::new());
        }
        let tag = self.mark(writer, &label[..label.len().min(MAX_LABEL_CHARS)])?;
        let status = self.git(&self.on_code(&["status", "--porcelain"])).unwrap_or_default();
        if status.lines().any(|line| !line.starts_with("??")) {
            self.say("Warning: the checkpoint does not hold your uncommitted changes");
        } else if !status.is_empty() {
            self.say("Warning: the checkpoint does not hold your untracked files");
        }
        Ok(vec![format!("Checkpoint created: {tag}")])
    }

    fn mark(&self, writer: &Writer, label: &str) -> Result<String> {
        let name = || {
            let stamp = self.ledger.env.now().to_second().to_string().replace(['-', ':'], "");
            format!("{PREFIX}{label}-{stamp}")
        };
        if self.tags().contains(&name()) {
            clock::pause(std::time::Duration::from_secs(1));
        }
        let tag = name();
        self.must(&["tag", &tag, "-a", "-m", &format!("Shipyard checkpoint: {label}")])?;
        if self.require().is_err() {
            return Ok(tag);
        }
        let untag = || self.git(&["tag", "-d", &tag]);
        let plan = self
            .order(writer, &ShipyardCommand::Checkpoint { tag: tag.clone() })
            .inspect_err(|error| {
                if error.code() != Code::Stored {
                    untag();
                }
            })?;
        if planlog_workflow::shipyard::state(&plan)
            .is_some_and(|record| record.checkpoints.contains_key(&tag))
        {
            return Ok(tag);
        }
        // The writer's key has made this checkpoint before.
        untag();
        Ok(self.latest_tag(label).unwrap_or(tag))
    }

    fn prune(&self, days: &str) -> Result<String> {
        let number = days.parse::<u64>().ok().filter(|_| !days.starts_with('+'));
        let number = number.ok_or_else(|| {
            Error::new(Code::Invalid, "days must be a positive integer", "Try `--prune 30`.")
        })?;
        let is_old = |tag: &String| {
            let made = label_and_stamp(tag).1.and_then(time);
            made.is_some_and(|at| {
                self.ledger.env.now().seconds_since(at) > number.saturating_mul(86_400)
            })
        };
        let old: Vec<_> = self.tags().into_iter().filter(is_old).collect();
        old.iter().try_for_each(|tag| self.must(&["tag", "-d", tag]).map(drop))?;
        Ok(format!("Pruned {} checkpoint(s) older than {days} days", old.len()))
    }

    /// Returns to a tag, or to the latest with this label. What that would discard is tagged first.
    pub fn roll_back(&self, writer: &Writer, wanted: &str, state_only: bool) -> Result<Value> {
        let tag = self.latest_tag(wanted).ok_or_else(|| {
            let hint = "`planlog shipyard rollback` lists the checkpoints.";
            Error::new(Code::NotFound, format!("there is no checkpoint {wanted}"), hint)
        })?;
        if self.is_fork() && !state_only {
            let hint = "Run the command again with `--state-only`.";
            return Err(Error::new(Code::NotAllowed, "a fork has no code of its own", hint));
        }
        let record =
            self.plan()?.and_then(|plan| planlog_workflow::shipyard::state(&plan).cloned());
        let has_state = record.is_some_and(|record| record.checkpoints.contains_key(&tag));
        if !state_only {
            self.check_nothing_is_in_the_way(&tag)?;
        }
        // Of the two events, the first checks the head and the second carries the key.
        let kept = self.mark(&writer.unkeyed(), "pre-rollback")?;
        let (writer, mut uncommitted) = (&Writer { expect: None, ..writer.clone() }, None);
        if !state_only {
            let stash = self.must(&["stash", "create"])?;
            if !stash.is_empty() {
                let name = kept.replace(PREFIX, "shipyard-uncommitted-");
                self.must(&["update-ref", &format!("refs/tags/{name}"), &stash, ""])?;
                uncommitted = Some(name);
            }
            self.must(&["reset", "--soft", &format!("{tag}^{{commit}}")])?;
            if !self.must(&self.on_code(&["status", "--porcelain", "-uno"]))?.is_empty() {
                self.must(&self.on_code(&["restore", "--staged", "--worktree"]))?;
            }
        }
        if has_state {
            self.order(writer, &ShipyardCommand::RollBack { tag: tag.clone() })?;
        } else {
            self.say("The log has no event for that tag, so the state stays as it is.");
        }
        Ok(
            json!({ "checkpoint": tag, "state_restored": has_state, "kept": kept, "uncommitted": uncommitted }),
        )
    }

    /// No tag can keep a file that git does not track.
    fn check_nothing_is_in_the_way(&self, tag: &str) -> Result<()> {
        let top = std::path::PathBuf::from(self.must(&["rev-parse", "--show-toplevel"])?);
        let diff =
            ["diff", "--cached", "--no-renames", "--name-only", "-z", "--diff-filter=D", tag];
        let returning = self.must(&self.on_code(&diff))?;
        let is_taken = |file: &&str| {
            let path = top.join(file);
            path.symlink_metadata().is_ok() || path.ancestors().any(std::path::Path::is_file)
        };
        let taken: Vec<_> = returning.split_terminator('\0').filter(is_taken).collect();
        if taken.is_empty() {
            return Ok(());
        }
        let message = format!("the rollback would overwrite {}", list_some(taken, 8));
        Err(Error::new(Code::Exists, message, "Move what is there aside, then try again."))
    }
}

pub(super) fn label_and_stamp(tag: &str) -> (&str, Option<&str>) {
    let name = tag.strip_prefix(PREFIX).unwrap_or(tag);
    let parts = name.rsplit_once('-').filter(|(_, stamp)| time(stamp).is_some());
    parts.map_or((name, None), |(label, stamp)| (label, Some(stamp)))
}

/// Reads `YYYYMMDDTHHMMSSZ`.
fn time(stamp: &str) -> Option<Timestamp> {
    let s = Some(stamp).filter(|stamp| stamp.len() == 16 && stamp.is_ascii())?;
    format!("{}-{}-{}:{}:{}", &s[..4], &s[4..6], &s[6..11], &s[11..13], &s[13..]).parse().ok()
}
