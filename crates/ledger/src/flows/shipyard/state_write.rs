//! `state-write`: the script's flags, checks and messages.

use planlog_store::Access;
use planlog_workflow::Code;
use planlog_workflow::shipyard::{Fields, ShipyardCommand, StateFile, Status};

use super::Shipyard;
use super::checkpoint::label_and_stamp;
use super::lock::TeamLock;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::{GITIGNORE, IgnoreFile};
use crate::log::Session;
use crate::text::secrets;

fn wrong(message: impl Into<String>) -> Error {
    Error::new(Code::Invalid, message, "`planlog help shipyard state-write` shows the flags.")
}

impl Shipyard<'_> {
    /// Does what `arguments` ask, and gives the lines to print.
    pub fn write_state(&self, writer: &Writer, arguments: &[String]) -> Result<Vec<String>> {
        self.require()?;
        self.hide_from_git()?;
        let _lock = TeamLock::take(&self.root)?;
        let (fields, raw, recover) = self.parse(writer, arguments)?;
        let shown = |value: Option<String>| value.unwrap_or("?".into());
        let structured = format!(
            "Phase={} Position={} Status={}",
            shown(fields.phase.map(|phase| phase.to_string())),
            shown(fields.position.clone()),
            shown(fields.status.map(|status| status.to_string())),
        );
        let is_structured =
            fields.phase.is_some() || fields.position.is_some() || fields.status.is_some();
        let has_note = fields.note.is_some();
        let order = match (raw, fields.note.clone()) {
            _ if recover => return self.recover(writer).map(|()| Vec::new()),
            (Some(raw), _) => ShipyardCommand::Raw(checked(raw)?),
            _ if is_structured => ShipyardCommand::Write(fields),
            (_, Some(note)) => ShipyardCommand::Note(note),
            _ => return Err(wrong("No updates provided")),
        };
        let plan = self.order(writer, &order)?;
        let state = planlog_workflow::shipyard::state(&plan)
            .and_then(|record| StateFile::read(record.state.as_ref()?));
        let now = match (&order, state) {
            (ShipyardCommand::Write(_), Some(state)) => state.updated_at,
            _ => self.ledger.env.now().to_second().to_string(),
        };
        if let ShipyardCommand::Raw(_) = order {
            return Ok(vec![format!("STATE.json updated (raw write) at {now}")]);
        }
        let updated = is_structured.then(|| format!("STATE.json updated at {now}: {structured}"));
        let noted = has_note.then(|| format!("Note added to NOTES.md at {now}"));
        Ok(updated.into_iter().chain(noted).collect())
    }

    /// As the script does, has git ignore a folder that has no rules of its own. One whose journal
    /// git tracks is meant to be shared, and would lose its new segments.
    fn hide_from_git(&self) -> Result<()> {
        let has_own_rules = !IgnoreFile::read(&self.folder)?.is_only_planlogs();
        if self.is_fork() || has_own_rules || super::is_tracked(self.folder.path())? {
            return Ok(());
        }
        let hide = |session: &Session| {
            Ok(session.for_writing(self.folder.clone()).write(GITIGNORE, b"*\n")?)
        };
        self.ledger.session_creating(Access::Write, hide)
    }

    /// The fields, the text of `--raw`, and whether `--recover` is there.
    fn parse(&self, writer: &Writer, words: &[String]) -> Result<(Fields, Option<String>, bool)> {
        let (mut fields, mut raw, mut recover) = (Fields::default(), None, false);
        let (mut phase, mut status, mut words) = (None, None, words.iter());
        while let Some(flag) = words.next() {
            let slot = match flag.as_str() {
                "--phase" => &mut phase,
                "--status" => &mut status,
                "--position" => &mut fields.position,
                "--blocker" => &mut fields.blocker,
                "--note" => &mut fields.note,
                "--raw" => &mut raw,
                "--recover" => {
                    recover = true;
                    continue;
                }
                _ => return Err(wrong(format!("Unknown argument: {flag}"))),
            };
            let value = words.next().ok_or_else(|| wrong(format!("{flag} requires a value")))?;
            let masked = if writer.not_a_secret { value.clone() } else { secrets::mask(value) };
            if masked != *value {
                self.say("Warning: possible secret detected in state content");
            }
            *slot = Some(masked).filter(|text| !text.is_empty() || flag == "--blocker");
        }
        if let Some(text) = phase {
            let number = text.parse().ok().filter(|_| text.bytes().all(|b| b.is_ascii_digit()));
            let problem = || wrong(format!("--phase must be a positive integer, got '{text}'"));
            fields.phase = Some(number.ok_or_else(problem)?);
        }
        if let Some(text) = status {
            let known = Status::ALL.iter().find(|status| status.as_str() == text);
            let problem =
                || wrong(format!("--status must be one of: {}", Status::WORDS.join(", ")));
            fields.status = Some(*known.ok_or_else(problem)?);
        }
        Ok((fields, raw, recover))
    }

    fn recover(&self, writer: &Writer) -> Result<()> {
        self.say("Recovering STATE.json from .shipyard/ artifacts...");
        let latest = self.entries("phases").iter().filter_map(|name| name.parse().ok()).max();
        let has = |phase, prefix| !self.artifacts(phase, prefix).is_empty();
        let (status, position) = match latest {
            Some(n) if has(n, "SUMMARY-") => {
                (Status::Complete, format!("Phase {n} completed (recovered)"))
            }
            Some(n) if has(n, "PLAN-") => {
                (Status::Planned, format!("Phase {n} planned (recovered)"))
            }
            Some(n) => (Status::Ready, format!("Phase {n} (recovered, status unknown)")),
            None => (Status::Ready, "Recovered state".into()),
        };
        let (phase, tags) = (latest.unwrap_or(1), self.tags());
        let tags = tags.iter().map(|tag| label_and_stamp(tag));
        let tags = tags.map(|(label, stamp)| (stamp.unwrap_or("unknown").into(), label.into()));
        self.order(
            writer,
            &ShipyardCommand::Recover { phase, position, status, tags: tags.collect() },
        )?;
        self.say(format!("STATE.json recovered: Phase={phase} Status={status}"));
        Ok(())
    }
}

fn checked(raw: String) -> Result<String> {
    if let Some(flaw) = StateFile::flaw(&raw) {
        return Err(wrong(format!("--raw content is not valid JSON for a state: {flaw}")));
    }
    let json: serde_json::Value = serde_json::from_str(&raw).unwrap_or_default();
    if json["schema"].is_null() || json["schema"] == false {
        let hint = "Run the command again with a number for `schema`.";
        return Err(Error::new(
            Code::Damaged,
            "the state has no schema, so it was not written",
            hint,
        ));
    }
    Ok(raw)
}
