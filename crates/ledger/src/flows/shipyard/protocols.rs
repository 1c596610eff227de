//! The protocols that choose what an agent gets, and those that list and record issues.

use std::collections::BTreeSet;
use std::path::Path;

use planlog_documents::shipyard::{Issues, plan_files};
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::{Role, Scope, ShipyardCommand, leading_number};
use planlog_workflow::{Code, Command, FindingReport, Resolution};
use serde_json::{Value, json};

use super::Shipyard;
use super::tasks::plan_number;
use crate::env::identity::Writer;
use crate::env::settings::variable;
use crate::error::{Error, Result};
use crate::write::Request;

/// The most important comes first.
const CODEBASE_DOCS: [&str; 7] =
    ["CONVENTIONS", "STACK", "ARCHITECTURE", "CONCERNS", "TESTING", "INTEGRATIONS", "STRUCTURE"];
const MANIFESTS: [&str; 6] =
    ["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "requirements.txt", "Gemfile"];

/// What an agent is about to work on.
#[derive(Clone, Copy)]
pub struct AgentRequest {
    pub role: Role,
    /// As far as the caller has stated it.
    pub scope: Scope,
    /// The current one, if absent.
    pub phase: Option<u64>,
    /// A wave and a number. All of the phase's plans, if absent.
    pub plan: Option<(u64, u64)>,
}

impl AgentRequest {
    /// Unless the caller has counted the files, the plans say how many there are.
    fn is_sized_by_plans(self) -> bool {
        self.scope.files.is_none() && self.role.follows_plans()
    }
}

impl Shipyard<'_> {
    /// Those of `files` that are in `directory`, as an agent that works here must name them.
    pub(super) fn paths(
        &self,
        directory: &Path,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Vec<String> {
        let found = files.into_iter().map(|file| directory.join(file)).filter(|path| path.exists());
        found
            .map(|path| path.strip_prefix(&self.here).unwrap_or(&path).display().to_string())
            .collect()
    }

    /// The state, and the files with which a conversation starts.
    pub fn load(&self) -> Result<Value> {
        self.require()?;
        let state = self.state()?;
        let fixed = ["STATE.json", "HISTORY.md", "ROADMAP.md", "PROJECT.md", "config.json"];
        let mut files = Vec::from(fixed.map(String::from));
        for prefix in ["SUMMARY", "VERIFICATION"] {
            let phases = state.phase.saturating_sub(1)..=state.phase;
            files.extend(phases.flat_map(|phase| self.artifacts(phase, prefix)));
        }
        Ok(json!({ "state": state, "files": self.paths(self.folder.path(), files) }))
    }

    /// The phase of a request, and those of its plans that the request is about.
    fn plans(&self, AgentRequest { phase, plan, .. }: AgentRequest) -> Result<(u64, Vec<String>)> {
        let phase = phase.map_or_else(|| self.state().map(|state| state.phase), Ok)?;
        let mut plans = self.artifacts(phase, "PLAN");
        plans.retain(|file| plan.is_none() || plan_number(file) == plan);
        if let Some((wave, number)) = plan.filter(|_| plans.is_empty()) {
            let message = format!("phase {phase} has no plan {wave}.{number}");
            return Err(Error::new(
                Code::NotFound,
                message,
                "`planlog shipyard tasks` lists them.",
            ));
        }
        Ok((phase, plans))
    }

    fn scope(&self, request @ AgentRequest { scope, .. }: AgentRequest, plans: &[String]) -> Scope {
        if !request.is_sized_by_plans() {
            return scope;
        }
        let texts = plans.iter().filter_map(|plan| self.text(plan));
        let files = BTreeSet::from_iter(texts.flat_map(|text| plan_files(&text))).len();
        Scope { files: (files > 0).then_some(files), plans: scope.plans.max(plans.len()), ..scope }
    }

    pub fn route(&self, request: AgentRequest) -> Result<Value> {
        let plans = if request.is_sized_by_plans() { self.plans(request)?.1 } else { Vec::new() };
        self.routing(request.role, self.scope(request, &plans))
    }

    fn routing(&self, role: Role, scope: Scope) -> Result<Value> {
        let (config, (key, default, turns)) = (self.config()?, role.defaults());
        let routing = &config["model_routing"];
        let chosen = routing[key].as_str().or(routing[role.as_str()].as_str());
        let adjusts = config["context_tier"].as_str().is_none_or(|tier| tier == "auto");
        let model = if adjusts { default.for_tier(scope.tier()) } else { default };
        Ok(json!({
            "role": role,
            "model": chosen.unwrap_or(model.as_str()),
            "configured": chosen.is_some(),
            "scope": scope,
            "tier": scope.tier(),
            "max_turns": turns,
        }))
    }

    pub fn worktree(&self) -> Value {
        let directory = |which| self.git(&["rev-parse", "--path-format=absolute", which]);
        json!({
            "directory": self.here.display().to_string(),
            "branch": self.git(&["branch", "--show-current"]).filter(|name| !name.is_empty()),
            "worktree": directory("--git-dir") != directory("--git-common-dir"),
            "shipyard": self.folder.path().display().to_string(),
        })
    }

    pub fn codebase_docs(&self) -> Result<Vec<String>> {
        let (root, docs) = self.codebase(&self.config()?);
        Ok(self.paths(&root.path().join(docs), CODEBASE_DOCS.map(|name| format!("{name}.md"))))
    }

    /// What to give an agent.
    pub fn bundle(&self, request: AgentRequest) -> Result<Value> {
        use Role::*;
        self.require()?;
        let (AgentRequest { role, plan, .. }, (phase, plans)) = (request, self.plans(request)?);
        let scope = self.scope(request, &plans);
        let mut own = Vec::from(["PROJECT.md", "config.json"].map(String::from));
        let mut results = self.artifacts(phase, "SUMMARY");
        if let (Builder, Some((wave, _))) = (role, plan) {
            results.retain(|file| plan_number(file).is_some_and(|(other, _)| other < wave));
        }
        let named = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
        own.extend(match role {
            Builder => [plans, results].concat(),
            Reviewer | Simplifier => plans,
            Verifier => [named(&["ROADMAP.md"]), plans, results].concat(),
            Researcher | Architect => {
                [named(&["ROADMAP.md", "ISSUES.md"]), self.artifacts(phase, "RESEARCH")].concat()
            }
            Documenter => {
                let names = self.entries("phases");
                let phases = BTreeSet::from_iter(names.iter().filter_map(|n| leading_number(n)));
                phases.into_iter().flat_map(|phase| self.artifacts(phase, "SUMMARY")).collect()
            }
            Debugger => named(&["STATE.json", "HISTORY.md"]),
            Auditor | Mapper => Vec::new(),
        });
        if matches!(role, Researcher | Architect | Builder | Reviewer) {
            own.extend(self.artifacts(phase, "CONTEXT"));
        }
        let (mut files, docs) = (self.paths(self.folder.path(), own), self.codebase_docs()?);
        files.extend(match role {
            Builder | Reviewer => {
                docs.into_iter().filter(|d| d.ends_with("CONVENTIONS.md")).collect()
            }
            Researcher | Architect | Mapper => docs,
            Auditor => self.paths(&self.here, MANIFESTS),
            Documenter => self.paths(&self.here, ["docs"]),
            _ => Vec::new(),
        });
        let mut bundle = self.routing(role, scope)?;
        (bundle["files"], bundle["checkout"]) = (json!(files), self.worktree());
        if matches!(role, Reviewer | Auditor | Simplifier) {
            let base =
                self.latest_tag(&format!("pre-build-phase-{phase}")).unwrap_or("HEAD".into());
            let tracked =
                self.git(&self.on_code(&["diff", "--relative", "--name-only", "-z", &base]));
            let new = self.git(&self.on_code(&["ls-files", "-oz", "--exclude-standard"]));
            let changed = String::from_iter(tracked.into_iter().chain(new));
            bundle["changed"] = changed.split_terminator('\0').collect();
            bundle["diff"] = json!(format!("git diff {base}"));
        }
        Ok(bundle)
    }

    /// Whether a step's agents form a team. `team` is the person's answer, once there is one.
    pub fn dispatch(role: Role, name: &str, team: Option<bool>) -> Value {
        let is = |name, value| variable(name).map(|text| text == value);
        let available = is("SHIPYARD_TEAMS_ENABLED", "true")
            .or(is("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1"));
        match team {
            _ if available != Some(true) || !role.is_parallel() => {
                json!({ "dispatch_mode": "agent" })
            }
            Some(false) => json!({ "dispatch_mode": "agent" }),
            Some(true) => json!({
                "dispatch_mode": "team",
                "team": format!("shipyard-{name}"),
                "steps": ["TeamCreate", "TaskCreate", "TaskUpdate", "Task", "TaskList"],
                "cleanup": ["SendMessage(shutdown_request)", "TeamDelete"],
            }),
            None => json!({
                "dispatch_mode": null,
                "question": "Should these agents work as a team, or as separate subagents?",
                "options": ["team", "agent"],
            }),
        }
    }

    /// The open issues.
    pub fn issues(&self) -> Result<Value> {
        self.require()?;
        let text = self.current(self.plan()?.as_ref(), File::Issues).unwrap_or_default();
        let issues = Issues::read(&text);
        let rows =
            issues.open().map(|r| json!({ "id": r.alias, "severity": r.severity, "text": r.text }));
        Ok(json!({ "issues": Vec::from_iter(rows) }))
    }

    pub fn add_issue(
        &self,
        writer: &Writer,
        report: &FindingReport,
        source: &str,
    ) -> Result<Value> {
        self.transact(writer, |transaction, plan| {
            let id = Issues::read(&File::Issues.text(&plan).unwrap_or_default())
                .highest()
                .saturating_add(1);
            let order = ShipyardCommand::File { id, report: report.clone(), source: source.into() };
            let plan = super::intake::order(transaction, plan, writer, order)?;
            Ok(json!({ "added": plan.findings.last().map(|(_, finding)| &finding.alias) }))
        })
    }

    pub fn resolve_issue(&self, writer: &Writer, id: &str, note: &str) -> Result<Value> {
        self.transact(writer, |transaction, plan| {
            let mut open_ones = plan.labelled_findings().filter(|(_, finding)| finding.is_open());
            let found = open_ones.find(|(_, finding)| finding.alias.as_deref() == Some(id));
            let (label, _) = found.ok_or_else(|| {
                let hint = "`planlog shipyard issues` lists the open ones.";
                Error::new(Code::NotFound, format!("there is no open issue {id}"), hint)
            })?;
            let (findings, resolution) = (vec![label.to_string()], Resolution::Fixed);
            let command = Command::Resolve { findings, resolution, note: note.into() };
            transaction.request(writer, &Request::Command(command))?;
            Ok(json!({ "resolved": id }))
        })
    }
}
