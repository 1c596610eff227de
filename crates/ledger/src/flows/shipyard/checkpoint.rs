//! Checkpoints. Each is a git tag named `shipyard-checkpoint-LABEL-STAMP`, and an event in the log.

use std::time::Duration;

use planlog_format::Timestamp;
use planlog_workflow::shipyard::{self, ShipyardCommand};
use planlog_workflow::{Code, Plan};

use super::Shipyard;
use crate::env::clock;
use crate::env::identity::Writer;
use crate::error::{Error, Result};

pub(super) const TAG_PREFIX: &str = "shipyard-checkpoint-";
const MAX_LABEL_CHARS: usize = 64;
const SECONDS_PER_DAY: u64 = 86_400;

impl Shipyard<'_> {
    /// Does what `checkpoint.sh` does, and returns the lines that it would print. `arguments` are
    /// the script's: a label for a new checkpoint, or `--prune` and an age in days.
    ///
    /// As in the script, if git can name no current commit it makes no checkpoint and only warns.
    pub fn checkpoint(&self, writer: &Writer, arguments: &[String]) -> Result<Vec<String>> {
        let argument =
            |index: usize| arguments.get(index).map(String::as_str).filter(|text| !text.is_empty());
        if argument(0) == Some("--prune") {
            return Ok(vec![self.prune(argument(1).unwrap_or("30"))?]);
        }
        let label = clean_label(argument(0).unwrap_or("auto"))?;
        let tag = self.checkpoint_if_committed(writer, &label)?;
        Ok(tag.iter().map(|tag| format!("Checkpoint created: {tag}")).collect())
    }

    /// Makes a checkpoint and returns its tag, or only warns if git can name no current commit.
    pub(super) fn checkpoint_if_committed(
        &self,
        writer: &Writer,
        label: &str,
    ) -> Result<Option<String>> {
        let obstacle = match self.has_commit() {
            Ok(true) => {
                let tag = self.make_checkpoint(writer, label)?;
                self.warn_of_uncommitted_work();
                return Ok(Some(tag));
            }
            Ok(false) => "there is no git repository or commit".into(),
            Err(error) => error.to_string(),
        };
        self.notice(format!("Warning: no checkpoint was made, since {obstacle}"));
        Ok(None)
    }

    /// The names of the checkpoints' tags, in git's order. Outside a repository there are none.
    pub fn tags(&self) -> Result<Vec<String>> {
        let tags = self.ask_git(&["tag", "--list", &format!("{TAG_PREFIX}*")])?;
        Ok(tags.lines().map(String::from).collect())
    }

    /// The tag that has the name `wanted`, or the latest that has it as its label.
    pub(super) fn latest_tag(&self, wanted: &str) -> Result<Option<String>> {
        let mut tags = self.tags()?.into_iter();
        Ok(tags.rfind(|tag| tag == wanted || TagName::parse(tag).label == wanted))
    }

    /// Tags the current commit and records the tag in the log. It returns the tag's name.
    pub(super) fn make_checkpoint(&self, writer: &Writer, label: &str) -> Result<String> {
        // A tag's stamp counts seconds, so a second checkpoint of one label waits for the next.
        if self.tags()?.contains(&self.tag_for_now(label)) {
            clock::pause(Duration::from_secs(1));
        }
        let tag = self.tag_for_now(label);
        self.git_step(&["tag", &tag, "-a", "-m", &format!("Shipyard checkpoint: {label}")])?;
        // As in the script, a project that has no folder gets the tag alone.
        if self.require_folder().is_err() {
            return Ok(tag);
        }
        match self.execute(writer, &ShipyardCommand::Checkpoint { tag: tag.clone() }) {
            Ok(plan) if has_checkpoint(&plan, &tag) => Ok(tag),
            // Nothing was stored, since the writer's key has made this checkpoint before.
            Ok(_) => {
                self.delete_unrecorded_tag(&tag);
                Ok(self.latest_tag(label)?.unwrap_or(tag))
            }
            Err(error) => {
                if error.code() != Code::Stored {
                    self.delete_unrecorded_tag(&tag);
                }
                Err(error)
            }
        }
    }

    fn tag_for_now(&self, label: &str) -> String {
        let stamp = self.ledger.env.now().to_second().to_string().replace(['-', ':'], "");
        format!("{TAG_PREFIX}{label}-{stamp}")
    }

    fn delete_unrecorded_tag(&self, tag: &str) {
        if let Err(error) = self.git_step(&["tag", "-d", tag]) {
            self.notice(format!(
                "Warning: the tag {tag} is left, with no event in the log: {error}"
            ));
        }
    }

    fn warn_of_uncommitted_work(&self) {
        let status = self.or_warn(self.ask_git(&self.code_only(&["status", "--porcelain"])));
        if status.lines().any(|line| !line.starts_with("??")) {
            self.notice("Warning: the checkpoint does not hold your uncommitted changes");
        } else if !status.is_empty() {
            self.notice("Warning: the checkpoint does not hold your untracked files");
        }
    }

    /// Deletes the tags that are more than `days` old, and returns the line to print.
    fn prune(&self, days: &str) -> Result<String> {
        let max_age_seconds = match days.parse::<u64>() {
            Ok(number) if !days.starts_with('+') => number.saturating_mul(SECONDS_PER_DAY),
            _ => {
                let message = "days must be a positive integer";
                return Err(Error::new(Code::Invalid, message, "Try `--prune 30`."));
            }
        };
        let mut old_tags = self.tags()?;
        old_tags.retain(|tag| {
            let made = TagName::parse(tag).stamp.and_then(parse_stamp);
            made.is_some_and(|made| self.ledger.env.now().seconds_since(made) > max_age_seconds)
        });
        for tag in &old_tags {
            self.git_step(&["tag", "-d", tag])?;
        }
        Ok(format!("Pruned {} checkpoint(s) older than {days} days", old_tags.len()))
    }
}

/// Whether the log has an event for the tag.
pub(super) fn has_checkpoint(plan: &Plan, tag: &str) -> bool {
    shipyard::state(plan).is_some_and(|state| state.checkpoints.contains_key(tag))
}

/// Makes a label fit for a tag's name, by the script's rules.
fn clean_label(given: &str) -> Result<String> {
    let allowed = given.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "");
    let label = allowed.strip_prefix('-').unwrap_or(&allowed);
    if label.is_empty() {
        let message = "the label must contain at least one alphanumeric character";
        return Err(Error::new(Code::Invalid, message, "Try one such as pre-build-phase-2."));
    }
    Ok(label.chars().take(MAX_LABEL_CHARS).collect())
}

/// The parts of a checkpoint's tag.
pub(super) struct TagName<'a> {
    pub label: &'a str,
    /// When the tag was made. It is absent if the name does not end in a stamp.
    pub stamp: Option<&'a str>,
}

impl<'a> TagName<'a> {
    pub fn parse(tag: &'a str) -> Self {
        let name = tag.strip_prefix(TAG_PREFIX).unwrap_or(tag);
        match name.rsplit_once('-') {
            Some((label, stamp)) if parse_stamp(stamp).is_some() => {
                Self { label, stamp: Some(stamp) }
            }
            _ => Self { label: name, stamp: None },
        }
    }
}

/// Reads `YYYYMMDDTHHMMSSZ`, by putting back the separators of RFC 3339.
fn parse_stamp(stamp: &str) -> Option<Timestamp> {
    if stamp.len() != 16 || !stamp.is_ascii() {
        return None;
    }
    let date = format!("{}-{}-{}", &stamp[..4], &stamp[4..6], &stamp[6..8]);
    let time = format!("{}:{}:{}", &stamp[8..11], &stamp[11..13], &stamp[13..]);
    format!("{date}{time}").parse().ok()
}
