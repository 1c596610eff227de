//! `state-read`: what a new conversation is told about the project.

use planlog_documents::shipyard::Issues;
use planlog_render::shipyard::File;
use planlog_store::{Access, Folder};
use planlog_workflow::Plan;
use planlog_workflow::shipyard::{StateFile, leading_number};
use serde_json::Value;

use super::Shipyard;
use super::files::{PRIVATE_CODEBASE, corrupt, raw_text, state_flaw};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::decoded;

const NO_PROJECT: &str = "No Shipyard project detected. Run /shipyard:init to get started.";
const COMMANDS: &str = "### Commands\n\
    /shipyard:init, /shipyard:plan, /shipyard:build, /shipyard:status, /shipyard:resume, \
    /shipyard:issues, /shipyard:ship. `planlog shipyard --help` lists the protocols.\n";
const HANDOFF: &str = "HANDOFF.md";
const CONSUMED_HANDOFF: &str = "HANDOFF.md.consumed";

/// A project's state, and its plan if the folder has a ledger.
struct Project {
    state: StateFile,
    plan: Option<Plan>,
}

impl Project {
    /// It is `None` if the log has no state yet.
    fn from_log(plan: Plan) -> Option<Self> {
        let state = StateFile::read(&File::State.text(&plan)?)?;
        Some(Self { state, plan: Some(plan) })
    }
}

/// How much an agent is told. Each tier has all that the ones before it have.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ContextTier {
    Minimal,
    Planning,
    Execution,
    Full,
}

impl ContextTier {
    /// The tier that `config.json` names, or else the one that suits the project's status.
    fn of(config: &Value, state: &StateFile) -> Self {
        match config["context_tier"].as_str() {
            Some("minimal") => Self::Minimal,
            Some("planning" | "brownfield") => Self::Planning,
            Some("execution") => Self::Execution,
            Some("full") => Self::Full,
            _ => match state.status.as_str() {
                "building" | "in_progress" => Self::Execution,
                _ => Self::Planning,
            },
        }
    }
}

impl Shipyard<'_> {
    /// What `state-read.sh` tells a new conversation, or with `human` the short form for a person.
    /// A directory with no project gives a text that says so, and no error.
    ///
    /// As in the script, this can write: it migrates a `STATE.md`, and restores a corrupt state
    /// from its backup. The text for an agent consumes `HANDOFF.md`, so only one conversation gets
    /// that.
    pub fn read_state(&self, writer: &Writer, human: bool) -> Result<String> {
        if self.is_link() {
            self.require_folder()?;
        }
        match self.project(writer)? {
            None if human => Ok(format!("{NO_PROJECT}\n")),
            None => Ok(framed(&format!("## No Shipyard Project Detected\n{NO_PROJECT}\n\n"))),
            Some(project) if human => Ok(self.for_a_person(&project)),
            Some(project) => self.for_an_agent(&project),
        }
    }

    /// The project as the log has it. If the log has no state, it is what the script would make of
    /// the files, or `None` if they have no state either.
    fn project(&self, writer: &Writer) -> Result<Option<Project>> {
        let plan = self.plan()?;
        if let Some(project) = plan.clone().and_then(Project::from_log) {
            return Ok(Some(project));
        }
        let state_text = raw_text(&self.folder, File::State.name());
        let flaw = state_flaw(&self.folder);
        if state_text.is_none() && self.state_from_state_md()?.is_none() {
            return Ok(None);
        }
        if let Some(flaw) = flaw {
            let backup = self.text(File::Backup.name());
            if backup.is_none_or(|backup| StateFile::flaw(&backup).is_some()) {
                return Err(corrupt(File::State.name(), &flaw));
            }
        } else if let Some(text) = state_text {
            return Ok(StateFile::read(&text).map(|state| Project { state, plan }));
        }
        // Taking the files in migrates `STATE.md` or restores the backup, unless a write came
        // first.
        self.transact(writer, |transaction, plan| {
            transaction.repair_before_write(&plan)?;
            Ok(Project::from_log(plan))
        })
    }

    fn for_a_person(&self, Project { state, plan }: &Project) -> String {
        let StateFile { phase, status, updated_at, .. } = state;
        let mut text = format!(
            "=== Shipyard State ===\nPhase:    {phase}\nStatus:   {status}\nPosition: {}\nUpdated:  {updated_at}\n",
            or_none(&state.position)
        );
        if let Some(blocker) = &state.blocker {
            text += &format!("Blocker:  {blocker}\n");
        }
        if let Some(history) = self.current_text(plan.as_ref(), File::History) {
            text += &format!("\n=== Recent History ===\n{}", last_lines(&history, 5));
        }
        let command = self.suggested_command(state).unwrap_or("/shipyard:status".into());
        format!("{text}\n=== Suggested Action ===\nRun: {command}\n")
    }

    fn for_an_agent(&self, project: &Project) -> Result<String> {
        // A conversation must be able to start, whatever the settings.
        let config = self.or_warn(self.config());
        let state = &project.state;
        let tier = ContextTier::of(&config, state);

        let mut sections = state_section(state);
        let handoff = self.consume_handoff()?.unwrap_or_default();
        sections += &section("Handoff Context (from previous session)", &handoff);
        if tier >= ContextTier::Planning {
            let summary = self.text("PROJECT.md").unwrap_or_default();
            sections += &section("PROJECT.md (summary)", &summary);
            sections += &self.roadmap_section(state.phase, &config);
        }
        if tier >= ContextTier::Execution {
            sections += &self.execution_sections(project);
        }
        if tier == ContextTier::Full {
            sections += &self.codebase_section(&config);
        }
        sections += &self.action_section(project);

        let text = framed(&sections);
        let size = text.chars().count() as u64;
        let limit = config["context_warn_threshold"].as_u64().unwrap_or(8000);
        if size <= limit {
            return Ok(text);
        }
        Ok(format!(
            "[SHIPYARD WARNING] Context size {size} chars exceeds threshold {limit}. \
             A lower context_tier in config.json makes it smaller.\n{text}"
        ))
    }

    /// The roadmap's part on the phase, or its start if it has none or the settings ask for that.
    fn roadmap_section(&self, phase: u64, config: &Value) -> String {
        let roadmap = self.text("ROADMAP.md").unwrap_or_default();
        let setting = &config["context_phase_scope"];
        let is_scoped = *setting != "false" && *setting != false;
        if is_scoped && let Some(part) = part_on_phase(&roadmap, phase) {
            return section(&format!("ROADMAP.md (Phase {phase})"), &part);
        }
        section("ROADMAP.md (first 80 lines)", &first_lines(&roadmap, 80))
    }

    fn execution_sections(&self, Project { state, plan }: &Project) -> String {
        let plans = self.artifacts(state.phase, "PLAN");
        let summaries = self.artifacts(state.phase, "SUMMARY");
        let mut excerpts = String::new();
        for file in plans.iter().take(3) {
            excerpts += &self.excerpt(&self.folder, file, 50);
        }
        for file in last_items(&summaries, 3) {
            excerpts += &self.excerpt(&self.folder, file, 30);
        }
        let lessons = self.text("LESSONS.md").unwrap_or_default();
        let history = self.current_text(plan.as_ref(), File::History).unwrap_or_default();
        let notes = self.current_text(plan.as_ref(), File::Notes).unwrap_or_default();
        [
            section("Current Phase Context", &excerpts),
            section("Recent Lessons Learned", &recent_lessons(&lessons)),
            section("Recent History", &last_lines(&history, 10)),
            section("Working Notes", &last_lines(&notes, 20)),
        ]
        .concat()
    }

    fn codebase_section(&self, config: &Value) -> String {
        let (folder, directory) = self.codebase_directory(config, PRIVATE_CODEBASE);
        let mut excerpts = String::new();
        for name in ["STACK", "ARCHITECTURE", "CONVENTIONS", "CONCERNS"] {
            excerpts += &self.excerpt(&folder, &format!("{directory}/{name}.md"), 40);
        }
        section("Codebase Analysis", &excerpts)
    }

    fn action_section(&self, Project { state, plan }: &Project) -> String {
        let issues = self.current_text(plan.as_ref(), File::Issues).unwrap_or_default();
        let open = Issues::read(&issues).open().count();
        let mut action = String::new();
        if let Some(command) = self.suggested_command(state) {
            action += &format!("Run: {command}\n");
        }
        if open > 0 {
            action += &format!("{open} tracked issue(s) are open. /shipyard:issues lists them.");
        }
        section("Recommended Action", &action)
    }

    /// The first lines of a file under its name, or nothing if the file is absent.
    fn excerpt(&self, folder: &Folder, file: &str, line_count: usize) -> String {
        let Some(text) = self.or_warn(decoded(folder, file)) else { return String::new() };
        let name = file.rsplit('/').next().unwrap_or(file);
        format!("#### {name}\n{}\n", first_lines(&text, line_count))
    }

    /// Reads `HANDOFF.md`, and renames it so that it is shown only once. A handoff that was
    /// consumed earlier, and would be overwritten, is salvaged first.
    fn consume_handoff(&self) -> Result<Option<String>> {
        let Some(handoff) = self.text(HANDOFF) else { return Ok(None) };
        if let Some(earlier) = self.folder.read(CONSUMED_HANDOFF)? {
            self.ledger.session_creating_store(Access::Write, |session| {
                Ok(session.store.salvage(self.name.as_str(), CONSUMED_HANDOFF, &earlier)?)
            })?;
        }
        // If another reader has renamed it first, both have read it.
        let folder = self.folder.path();
        let _ = std::fs::rename(folder.join(HANDOFF), folder.join(CONSUMED_HANDOFF));
        Ok(Some(handoff))
    }

    /// The Shipyard command that suits the project's status, if any does.
    fn suggested_command(&self, state: &StateFile) -> Option<String> {
        let phase = state.phase;
        let next = phase.saturating_add(1);
        let roadmap = self.text("ROADMAP.md").unwrap_or_default().to_lowercase();
        let has_next =
            roadmap.split("phase ").skip(1).any(|rest| leading_number(rest) == Some(next));
        let command = match state.status.as_str() {
            "ready" => format!("plan {phase}"),
            "planned" => format!("build {phase}"),
            "planning" => "status".into(),
            "building" | "in_progress" => "resume".into(),
            "complete" | "complete_with_gaps" if has_next => format!("plan {next}"),
            "complete" | "complete_with_gaps" => "ship".into(),
            "shipped" => "init".into(),
            _ => return None,
        };
        Some(format!("/shipyard:{command}"))
    }
}

/// Puts the sections for an agent between the script's tags, with the list of commands after them.
fn framed(sections: &str) -> String {
    format!("<EXTREMELY_IMPORTANT>\n{sections}{COMMANDS}</EXTREMELY_IMPORTANT>")
}

/// A section with a blank body is left out whole.
fn section(title: &str, body: &str) -> String {
    if body.trim().is_empty() {
        return String::new();
    }
    format!("### {title}\n{}\n\n", body.trim_end())
}

fn state_section(state: &StateFile) -> String {
    let StateFile { phase, status, schema, .. } = state;
    let position = or_none(&state.position);
    let blocker = state.blocker.as_deref().unwrap_or("none");
    let fields = format!(
        "Phase: {phase}\nStatus: {status}\nPosition: {position}\nBlocker: {blocker}\nSchema: {schema}"
    );
    section("STATE.json", &fields)
}

/// The lines from the phase's heading up to the next phase or rule.
fn part_on_phase(roadmap: &str, phase: u64) -> Option<String> {
    let is_heading =
        |line: &str| line.strip_prefix("## Phase ").and_then(leading_number) == Some(phase);
    let mut lines = roadmap.lines().skip_while(|line| !is_heading(line));
    let heading = lines.next()?;
    let body = lines.take_while(|line| !line.starts_with("## Phase ") && line.trim() != "---");
    Some(joined([heading].into_iter().chain(body)))
}

/// The last five lessons, each as its heading and the eight lines after that.
fn recent_lessons(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let headings: Vec<_> =
        (0..lines.len()).filter(|&index| lines[index].starts_with("## [")).collect();
    let recent = last_items(&headings, 5);
    let is_shown = |index: &usize| recent.iter().any(|&start| (start..=start + 8).contains(index));
    joined((0..lines.len()).filter(is_shown).map(|index| lines[index]))
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

fn first_lines(text: &str, count: usize) -> String {
    joined(text.lines().take(count))
}

fn last_lines(text: &str, count: usize) -> String {
    joined(text.lines().skip(text.lines().count().saturating_sub(count)))
}

fn last_items<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

/// The lines, each with a line end.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}
