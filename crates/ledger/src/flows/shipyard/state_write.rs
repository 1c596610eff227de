//! `state-write`: the script's flags, checks and messages.

use planlog_store::Access;
use planlog_workflow::Code;
use planlog_workflow::shipyard::{self, Fields, ShipyardCommand, StateFile, Status};

use super::Shipyard;
use super::checkpoint::TagName;
use super::files::names_in_phases;
use super::lock::TeamLock;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::{GITIGNORE, IgnoreFile};
use crate::log::Session;
use crate::text::secrets;

/// The script's arguments.
#[derive(Default)]
struct Flags {
    fields: Fields,
    /// The text of `--raw`.
    raw: Option<String>,
    recover: bool,
}

impl Shipyard<'_> {
    /// Does what `state-write.sh` does, and returns the lines that it would print. `arguments` are
    /// the script's: `--phase`, `--position`, `--status`, `--blocker` and `--note`, each with a
    /// value, or `--raw JSON`, or `--recover`.
    ///
    /// Secrets in the values are masked, with a warning, unless [`Writer::not_a_secret`] is set.
    pub fn write_state(&self, writer: &Writer, arguments: &[String]) -> Result<Vec<String>> {
        self.require_folder()?;
        self.hide_from_git()?;
        let _lock = TeamLock::take(&self.root)?;
        let Flags { fields, raw, recover } = self.parse_flags(writer, arguments)?;
        if recover {
            self.recover(writer)?;
            return Ok(Vec::new());
        }
        if let Some(raw) = raw {
            check_raw_state(&raw)?;
            self.execute(writer, &ShipyardCommand::Raw(raw))?;
            return Ok(vec![format!("STATE.json updated (raw write) at {}", self.now_text())]);
        }
        if fields.phase.is_some() || fields.position.is_some() || fields.status.is_some() {
            return self.write_fields(writer, &fields);
        }
        let Some(note) = fields.note else { return Err(usage_error("No updates provided")) };
        self.execute(writer, &ShipyardCommand::Note(note))?;
        Ok(vec![note_added(&self.now_text())])
    }

    fn write_fields(&self, writer: &Writer, fields: &Fields) -> Result<Vec<String>> {
        let plan = self.execute(writer, &ShipyardCommand::Write(fields.clone()))?;
        let state_text = shipyard::state(&plan).and_then(|logged| logged.state.as_deref());
        let time = match state_text.and_then(StateFile::read) {
            Some(state) => state.updated_at,
            None => self.now_text(),
        };
        let mut lines = vec![format!(
            "STATE.json updated at {time}: Phase={} Position={} Status={}",
            or_question_mark(fields.phase),
            or_question_mark(fields.position.as_ref()),
            or_question_mark(fields.status),
        )];
        if fields.note.is_some() {
            lines.push(note_added(&time));
        }
        Ok(lines)
    }

    fn now_text(&self) -> String {
        self.ledger.env.now().to_second().to_string()
    }

    /// Has git ignore the folder, as the script does, unless it has ignore rules of its own. A
    /// folder whose journal git tracks is meant to be shared, and is not hidden, since git would
    /// then miss its new segments. Nor is a folder that the team has chosen in `planlog.toml`.
    fn hide_from_git(&self) -> Result<()> {
        if !super::project_root(&self.root).is_built_in() {
            return Ok(());
        }
        let has_own_rules = !IgnoreFile::read(&self.folder)?.is_only_planlogs();
        if self.is_fork() || has_own_rules || super::is_tracked(self.folder.path())? {
            return Ok(());
        }
        let hide = |session: &Session| {
            Ok(session.for_writing(self.folder.clone()).write(GITIGNORE, b"*\n")?)
        };
        self.ledger.session_creating_store(Access::Write, hide)
    }

    fn parse_flags(&self, writer: &Writer, arguments: &[String]) -> Result<Flags> {
        let mut flags = Flags::default();
        let mut phase = None;
        let mut status = None;
        let mut arguments = arguments.iter();
        while let Some(flag) = arguments.next() {
            let slot = match flag.as_str() {
                "--phase" => &mut phase,
                "--status" => &mut status,
                "--position" => &mut flags.fields.position,
                "--blocker" => &mut flags.fields.blocker,
                "--note" => &mut flags.fields.note,
                "--raw" => &mut flags.raw,
                "--recover" => {
                    flags.recover = true;
                    continue;
                }
                _ => return Err(usage_error(format!("Unknown argument: {flag}"))),
            };
            let Some(value) = arguments.next() else {
                return Err(usage_error(format!("{flag} requires a value")));
            };
            let masked = if writer.not_a_secret { value.clone() } else { secrets::mask(value) };
            if masked != *value {
                self.notice("Warning: possible secret detected in state content");
            }
            // An empty value counts as none, except that an empty blocker clears the blocker.
            *slot = if masked.is_empty() && flag != "--blocker" { None } else { Some(masked) };
        }
        flags.fields.phase = phase.as_deref().map(parse_phase).transpose()?;
        flags.fields.status = status.as_deref().map(parse_status).transpose()?;
        Ok(flags)
    }

    /// Works a state out from the highest numbered directory in `phases`, and writes it.
    fn recover(&self, writer: &Writer) -> Result<()> {
        self.notice("Recovering STATE.json from .shipyard/ artifacts...");
        let names = names_in_phases(&self.folder)?;
        let latest = names.iter().filter_map(|name| name.parse().ok()).max();
        let (status, position) = match latest {
            Some(phase) => self.status_and_position_of(phase),
            None => (Status::Ready, "Recovered state".into()),
        };
        let phase = latest.unwrap_or(1);
        let mut tags = Vec::new();
        for tag in self.or_warn(self.tags()) {
            let TagName { label, stamp } = TagName::parse(&tag);
            tags.push((stamp.unwrap_or("unknown").into(), label.into()));
        }
        self.execute(writer, &ShipyardCommand::Recover { phase, position, status, tags })?;
        self.notice(format!("STATE.json recovered: Phase={phase} Status={status}"));
        Ok(())
    }

    /// How far a phase has come, going by its files.
    fn status_and_position_of(&self, phase: u64) -> (Status, String) {
        if !self.artifacts(phase, "SUMMARY-").is_empty() {
            (Status::Complete, format!("Phase {phase} completed (recovered)"))
        } else if !self.artifacts(phase, "PLAN-").is_empty() {
            (Status::Planned, format!("Phase {phase} planned (recovered)"))
        } else {
            (Status::Ready, format!("Phase {phase} (recovered, status unknown)"))
        }
    }
}

fn parse_phase(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(phase) if text.bytes().all(|byte| byte.is_ascii_digit()) => Ok(phase),
        _ => Err(usage_error(format!("--phase must be a positive integer, got '{text}'"))),
    }
}

fn parse_status(text: &str) -> Result<Status> {
    let known = Status::ALL.iter().copied().find(|status| status.as_str() == text);
    known.ok_or_else(|| {
        usage_error(format!("--status must be one of: {}", Status::WORDS.join(", ")))
    })
}

fn check_raw_state(raw: &str) -> Result<()> {
    if let Some(flaw) = StateFile::flaw(raw) {
        return Err(usage_error(format!("--raw content is not valid JSON for a state: {flaw}")));
    }
    let json: serde_json::Value = serde_json::from_str(raw).unwrap_or_default();
    if json["schema"].is_null() || json["schema"] == false {
        let message = "the state has no schema, so it was not written";
        let hint = "Run the command again with a number for `schema`.";
        return Err(Error::new(Code::Damaged, message, hint));
    }
    Ok(())
}

fn or_question_mark(value: Option<impl ToString>) -> String {
    value.map_or("?".into(), |value| value.to_string())
}

fn note_added(time: &str) -> String {
    format!("Note added to NOTES.md at {time}")
}

fn usage_error(message: impl Into<String>) -> Error {
    Error::new(Code::Invalid, message, "`planlog help shipyard state-write` shows the flags.")
}
