//! `state-read`: what a new conversation is told about the project.

use std::fmt::Write;

use planlog_documents::shipyard::Issues;
use planlog_render::shipyard::File;
use planlog_store::Folder;
use planlog_workflow::Plan;
use planlog_workflow::shipyard::{StateFile, leading_number};
use serde_json::Value;

use super::{Shipyard, corrupt, state_flaw, text};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::decoded;

const NO_PROJECT: &str = "No Shipyard project detected. Run /shipyard:init to get started.";
const COMMANDS: &str = "### Commands\n\
    /shipyard:init, /shipyard:plan, /shipyard:build, /shipyard:status, /shipyard:resume, \
    /shipyard:issues, /shipyard:ship. `planlog shipyard --help` lists the protocols.\n";

impl Shipyard<'_> {
    /// The text for an agent, or with `human` for a person.
    pub fn read_state(&self, writer: &Writer, human: bool) -> Result<String> {
        let wrapped =
            |text: &str| format!("<EXTREMELY_IMPORTANT>\n{text}{COMMANDS}</EXTREMELY_IMPORTANT>");
        if self.is_link() {
            self.require()?;
        }
        let Some((state, plan)) = self.settled(writer)? else {
            let section = format!("## No Shipyard Project Detected\n{NO_PROJECT}\n\n");
            return Ok(if human { format!("{NO_PROJECT}\n") } else { wrapped(&section) });
        };
        if human {
            return Ok(self.for_a_person(&state, plan.as_ref()));
        }
        // A conversation must be able to start, whatever the settings.
        let config = self.or_warn(self.config());
        let text = wrapped(&self.sections(&state, plan.as_ref(), &config)?);
        let limit = config["context_warn_threshold"].as_u64().unwrap_or(8000);
        Ok(match text.chars().count() as u64 {
            size if size > limit => format!(
                "[SHIPYARD WARNING] Context size {size} chars exceeds threshold {limit}. \
                 A lower context_tier in config.json makes it smaller.\n{text}"
            ),
            _ => text,
        })
    }

    /// The log's state; without one, what the script would make of the files.
    fn settled(&self, writer: &Writer) -> Result<Option<(StateFile, Option<Plan>)>> {
        let logged = |plan: Plan| Some((StateFile::read(&File::State.text(&plan)?)?, Some(plan)));
        let plan = self.plan()?;
        if let Some(found) = plan.clone().and_then(logged) {
            return Ok(Some(found));
        }
        let backup = || self.text(File::Backup.name()).filter(|t| StateFile::flaw(t).is_none());
        match (text(&self.folder, File::State.name()), state_flaw(&self.folder)) {
            (None, _) if self.legacy()?.is_none() => Ok(None),
            (Some(actual), None) => Ok(StateFile::read(&actual).map(|state| (state, plan))),
            (_, Some(flaw)) if backup().is_none() => Err(corrupt(File::State.name(), &flaw)),
            // Taking the files in migrates or restores, unless a write came first.
            _ => self.transact(writer, |transaction, plan| {
                transaction.repair_before_write(&plan).map(|()| logged(plan))
            }),
        }
    }

    fn for_a_person(&self, state: &StateFile, plan: Option<&Plan>) -> String {
        let StateFile { phase, status, updated_at, .. } = state;
        let mut out = format!(
            "=== Shipyard State ===\nPhase:    {phase}\nStatus:   {status}\nPosition: {}\nUpdated:  {updated_at}\n",
            or_none(&state.position)
        );
        out.extend(state.blocker.iter().map(|blocker| format!("Blocker:  {blocker}\n")));
        if let Some(history) = self.current(plan, File::History) {
            let _ = write!(out, "\n=== Recent History ===\n{}", last(&history, 5));
        }
        let command = self.suggestion(state).unwrap_or("/shipyard:status".into());
        format!("{out}\n=== Suggested Action ===\nRun: {command}\n")
    }

    fn sections(&self, state: &StateFile, plan: Option<&Plan>, config: &Value) -> Result<String> {
        let mut out = String::new();
        let StateFile { phase, status, schema, .. } = state;
        let tier = match config["context_tier"].as_str() {
            Some(tier @ ("minimal" | "planning" | "execution" | "brownfield" | "full")) => tier,
            _ if matches!(status.as_str(), "building" | "in_progress") => "execution",
            _ => "planning",
        };
        let mut section = |title: &str, body: Option<String>| {
            if let Some(body) = body.filter(|body| !body.trim().is_empty()) {
                let _ = write!(out, "### {title}\n{}\n\n", body.trim_end());
            }
        };
        let (position, blocker) =
            (or_none(&state.position), state.blocker.as_deref().unwrap_or("none"));
        let fields = format!(
            "Phase: {phase}\nStatus: {status}\nPosition: {position}\nBlocker: {blocker}\nSchema: {schema}"
        );
        section("STATE.json", Some(fields));
        section("Handoff Context (from previous session)", self.consume_handoff()?);
        if tier != "minimal" {
            section("PROJECT.md (summary)", self.text("PROJECT.md"));
            let roadmap = self.text("ROADMAP.md").unwrap_or_default();
            let scope = &config["context_phase_scope"];
            match phase_section(&roadmap, *phase).filter(|_| *scope != "false" && *scope != false) {
                Some(part) => section(&format!("ROADMAP.md (Phase {phase})"), Some(part)),
                None => section("ROADMAP.md (first 80 lines)", Some(first(&roadmap, 80))),
            }
        }
        if matches!(tier, "execution" | "full") {
            let (plans, results) =
                (self.artifacts(*phase, "PLAN"), self.artifacts(*phase, "SUMMARY"));
            let plans = plans.iter().take(3).map(|file| (file, 50));
            let results = results.iter().skip(results.len().saturating_sub(3)).map(|f| (f, 30));
            let excerpts =
                plans.chain(results).map(|(file, n)| self.excerpt(&self.folder, file, n));
            section("Current Phase Context", Some(excerpts.collect()));
            section("Recent Lessons Learned", self.text("LESSONS.md").map(|text| lessons(&text)));
            section("Recent History", self.current(plan, File::History).map(|t| last(&t, 10)));
            section("Working Notes", self.current(plan, File::Notes).map(|t| last(&t, 20)));
        }
        if tier == "full" {
            let (root, docs) = self.codebase(config);
            let names = ["STACK", "ARCHITECTURE", "CONVENTIONS", "CONCERNS"];
            let excerpts = names.map(|name| self.excerpt(&root, &format!("{docs}/{name}.md"), 40));
            section("Codebase Analysis", Some(excerpts.concat()));
        }
        let open =
            Issues::read(&self.current(plan, File::Issues).unwrap_or_default()).open().count();
        let mut action =
            self.suggestion(state).map(|command| format!("Run: {command}\n")).unwrap_or_default();
        if open > 0 {
            let _ =
                write!(action, "{open} tracked issue(s) are open. /shipyard:issues lists them.");
        }
        section("Recommended Action", Some(action));
        Ok(out)
    }

    fn excerpt(&self, folder: &Folder, file: &str, lines: usize) -> String {
        let name = file.rsplit('/').next().unwrap_or(file);
        let text = self.or_warn(decoded(folder, file));
        text.map(|text| format!("#### {name}\n{}\n", first(&text, lines))).unwrap_or_default()
    }

    fn consume_handoff(&self) -> Result<Option<String>> {
        let Some(handoff) = self.text("HANDOFF.md") else { return Ok(None) };
        let (from, to) = ("HANDOFF.md", "HANDOFF.md.consumed");
        if let Some(earlier) = self.folder.read(to)? {
            self.ledger.session_creating(planlog_store::Access::Write, |session| {
                Ok(session.store.salvage(self.name.as_str(), to, &earlier)?)
            })?;
        }
        // If another reader has renamed it first, both have read it.
        let _ = std::fs::rename(self.folder.path().join(from), self.folder.path().join(to));
        Ok(Some(handoff))
    }

    fn suggestion(&self, state: &StateFile) -> Option<String> {
        let (phase, next) = (state.phase, state.phase.saturating_add(1));
        let roadmap = self.text("ROADMAP.md").unwrap_or_default().to_lowercase();
        let has_next = roadmap.split("phase ").skip(1).any(|t| leading_number(t) == Some(next));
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

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn first(text: &str, count: usize) -> String {
    joined(text.lines().take(count))
}

fn last(text: &str, count: usize) -> String {
    joined(text.lines().skip(text.lines().count().saturating_sub(count)))
}

fn phase_section(roadmap: &str, phase: u64) -> Option<String> {
    let starts =
        |line: &str| line.strip_prefix("## Phase ").and_then(leading_number) == Some(phase);
    let mut lines = roadmap.lines().skip_while(|line| !starts(line));
    let heading = lines.next()?;
    let body = lines.take_while(|line| !line.starts_with("## Phase ") && line.trim() != "---");
    Some(joined([heading].into_iter().chain(body)))
}

fn lessons(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let starts: Vec<_> = (0..lines.len()).filter(|&n| lines[n].starts_with("## [")).collect();
    let recent = &starts[starts.len().saturating_sub(5)..];
    let is_shown = |n: &usize| recent.iter().any(|start| (*start..=start + 8).contains(n));
    joined((0..lines.len()).filter(is_shown).map(|n| lines[n]))
}
