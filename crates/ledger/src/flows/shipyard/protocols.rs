//! The protocols that choose what an agent gets: its model, its files and whether it joins a team.

use std::collections::BTreeSet;

use planlog_documents::shipyard::plan_files;
use planlog_workflow::Code;
use planlog_workflow::shipyard::{PlanNumber, Role, Scope, Settings, leading_number, plan_number};
use serde_json::{Value, json};

use super::Shipyard;
use super::files::{CONFIG, names_in_phases};
use super::settings::invalid_setting;
use crate::env::settings::variable;
use crate::error::{Error, Result};

/// The codebase documents, the most important first.
const CODEBASE_DOCS: [&str; 7] =
    ["CONVENTIONS", "STACK", "ARCHITECTURE", "CONCERNS", "TESTING", "INTEGRATIONS", "STRUCTURE"];
/// The files in which an auditor finds a project's dependencies.
const MANIFESTS: [&str; 6] =
    ["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "requirements.txt", "Gemfile"];

/// What an agent is about to work on.
#[derive(Clone, Copy)]
pub struct AgentRequest {
    /// The agent's role.
    pub role: Role,
    /// The size of the work. If it has no count of files, they are counted in the phase's plans,
    /// provided that the role works from plans.
    pub scope: Scope,
    /// The phase, or `None` for the current one.
    pub phase: Option<u64>,
    /// The wave and the number of one plan, or `None` for all of the phase's plans.
    pub plan: Option<PlanNumber>,
}

impl AgentRequest {
    /// Unless the caller has counted the files, the plans say how many there are.
    fn is_sized_by_plans(self) -> bool {
        self.scope.files.is_none() && self.role.follows_plans()
    }
}

impl Shipyard<'_> {
    /// What a conversation starts with: the `state`, and the paths of the `files` to read. Those
    /// include the summaries and verifications of the current phase and of the one before.
    pub fn load(&self) -> Result<Value> {
        self.require_folder()?;
        let state = self.state()?;
        let mut files = owned(&["STATE.json", "HISTORY.md", "ROADMAP.md", "PROJECT.md", CONFIG]);
        for prefix in ["SUMMARY", "VERIFICATION"] {
            for phase in state.phase.saturating_sub(1)..=state.phase {
                files.extend(self.artifacts(phase, prefix));
            }
        }
        Ok(json!({ "state": state, "files": self.existing_paths(self.folder.path(), files) }))
    }

    /// Chooses an agent's `model` and `max_turns`, and gives the `role`, `scope` and `tier` that
    /// led to them. If `config.json` sets the model, that one stands and `configured` is true.
    /// `enabled` is false for a role whose step `config.json` turns off.
    pub fn route(&self, request: AgentRequest) -> Result<Value> {
        let mut plans = Vec::new();
        if request.is_sized_by_plans() {
            plans = self.plans_of(self.phase_of(request)?, request.plan)?;
        }
        self.routing(request.role, self.scope_of(request, &plans))
    }

    /// All that an agent is given: what [`Self::route`] says, the `files` for its role, and the
    /// `checkout` as [`Self::worktree`] describes it. A reviewer, an auditor or a simplifier also
    /// gets the files that have `changed` since the phase's build began, and a `diff` command.
    pub fn bundle(&self, request: AgentRequest) -> Result<Value> {
        self.require_folder()?;
        let role = request.role;
        let phase = self.phase_of(request)?;
        let plans = self.plans_of(phase, request.plan)?;
        let scope = self.scope_of(request, &plans);
        let documents = self.documents_for(request, phase, plans);
        let mut files = self.existing_paths(self.folder.path(), documents);
        files.extend(self.codebase_files_for(role)?);

        let mut bundle = self.routing(role, scope)?;
        bundle["files"] = json!(files);
        bundle["checkout"] = self.worktree();
        if matches!(role, Role::Reviewer | Role::Auditor | Role::Simplifier) {
            let base =
                self.latest_tag(&format!("pre-build-phase-{phase}"))?.unwrap_or("HEAD".into());
            bundle["changed"] = json!(self.changed_since(&base)?);
            bundle["diff"] = json!(format!("git diff {base}"));
        }
        Ok(bundle)
    }

    /// Where the command was given: the `directory`, its `branch` if it is on one, whether it is in
    /// a linked `worktree`, and the path of the project's folder as `shipyard`, if there is one.
    /// What git fails to say is `null`, with a warning.
    pub fn worktree(&self) -> Value {
        let branch = self.or_warn(self.ask_git(&["branch", "--show-current"]));
        json!({
            "directory": self.ledger.env.directory.display().to_string(),
            "branch": if branch.is_empty() { None } else { Some(branch) },
            "worktree": self.or_warn(self.is_linked_worktree().map(Some)),
            "shipyard": self.folder.exists().then(|| self.folder.path().display().to_string()),
        })
    }

    /// The paths of the codebase documents that exist, the most important first.
    pub fn codebase_docs(&self) -> Result<Vec<String>> {
        let (folder, directory) = self.codebase_directory(&self.config()?, self.usual_codebase());
        let files = CODEBASE_DOCS.map(|name| format!("{name}.md"));
        Ok(self.existing_paths(&folder.path().join(directory), files))
    }

    /// Whether a step's agents run as a team called `shipyard-NAME`, or as separate subagents.
    /// `team` is the person's answer, once there is one. If that is needed, `dispatch_mode` is
    /// `null` and the result has the `question` to ask.
    pub fn dispatch(role: Role, name: &str, team: Option<bool>) -> Value {
        let can_be_team = teams_are_available() && role.is_parallel();
        match team {
            Some(true) if can_be_team => json!({
                "dispatch_mode": "team",
                "team": format!("shipyard-{name}"),
                "steps": ["TeamCreate", "TaskCreate", "TaskUpdate", "Task", "TaskList"],
                "cleanup": ["SendMessage(shutdown_request)", "TeamDelete"],
            }),
            None if can_be_team => json!({
                "dispatch_mode": null,
                "question": "Should these agents work as a team, or as separate subagents?",
                "options": ["team", "agent"],
            }),
            _ => json!({ "dispatch_mode": "agent" }),
        }
    }

    fn is_linked_worktree(&self) -> Result<bool> {
        let git_directory = |which| self.ask_git(&["rev-parse", "--path-format=absolute", which]);
        Ok(git_directory("--git-dir")? != git_directory("--git-common-dir")?)
    }

    fn phase_of(&self, request: AgentRequest) -> Result<u64> {
        match request.phase {
            Some(phase) => Ok(phase),
            None => Ok(self.state()?.phase),
        }
    }

    /// The files of a phase's plans, or only of the `wanted` wave and number.
    pub(super) fn plans_of(&self, phase: u64, wanted: Option<PlanNumber>) -> Result<Vec<String>> {
        let mut plans = self.artifacts(phase, "PLAN");
        let Some((wave, number)) = wanted else { return Ok(plans) };
        plans.retain(|file| plan_number(file) == wanted);
        if plans.is_empty() {
            let message = format!("phase {phase} has no plan {wave}.{number}");
            return Err(Error::new(
                Code::NotFound,
                message,
                "`planlog shipyard tasks` lists them.",
            ));
        }
        Ok(plans)
    }

    /// The request's scope, with what the caller left open counted in `plans`.
    fn scope_of(&self, request: AgentRequest, plans: &[String]) -> Scope {
        let mut scope = request.scope;
        if request.is_sized_by_plans() {
            let texts = plans.iter().filter_map(|plan| self.text(plan));
            let files: BTreeSet<_> = texts.flat_map(|text| plan_files(&text)).collect();
            if !files.is_empty() {
                scope.files = Some(files.len());
            }
            scope.plans = scope.plans.max(plans.len());
        }
        scope
    }

    fn routing(&self, role: Role, scope: Scope) -> Result<Value> {
        let config = self.config()?;
        let (config_key, default_model, max_turns) = role.defaults();
        let routing = &config["model_routing"];
        let configured = routing[config_key].as_str().or(routing[role.as_str()].as_str());
        let follows_tier = config["context_tier"].as_str().is_none_or(|tier| tier == "auto");
        let model = if follows_tier { default_model.for_tier(scope.tier()) } else { default_model };
        Ok(json!({
            "role": role,
            "model": configured.unwrap_or(model.as_str()),
            "configured": configured.is_some(),
            "enabled": Settings::is_on(&config, role).map_err(invalid_setting)?,
            "scope": scope,
            "tier": scope.tier(),
            "max_turns": max_turns,
        }))
    }

    /// The files in the project's folder that the role reads. Some of them may not exist.
    pub(super) fn documents_for(
        &self,
        request: AgentRequest,
        phase: u64,
        plans: Vec<String>,
    ) -> Vec<String> {
        let role = request.role;
        let mut summaries = self.artifacts(phase, "SUMMARY");
        let mut documents = owned(&["PROJECT.md", CONFIG]);
        match role {
            Role::Builder => {
                // A builder of one plan reads only what the earlier waves did.
                if let Some((wave, _)) = request.plan {
                    summaries
                        .retain(|file| plan_number(file).is_some_and(|(other, _)| other < wave));
                }
                documents.extend(plans);
                documents.extend(summaries);
            }
            Role::Reviewer | Role::Simplifier => documents.extend(plans),
            Role::Verifier => {
                documents.push("ROADMAP.md".into());
                documents.extend(plans);
                documents.extend(summaries);
            }
            Role::Researcher | Role::Architect => {
                documents.extend(owned(&["ROADMAP.md", "ISSUES.md"]));
                documents.extend(self.artifacts(phase, "RESEARCH"));
            }
            Role::Documenter => {
                let names = self.or_warn(names_in_phases(&self.folder));
                let phases: BTreeSet<_> =
                    names.iter().filter_map(|name| leading_number(name)).collect();
                for phase in phases {
                    documents.extend(self.artifacts(phase, "SUMMARY"));
                }
            }
            Role::Debugger => documents.extend(owned(&["STATE.json", "HISTORY.md"])),
            Role::Auditor | Role::Mapper => {}
        }
        if matches!(role, Role::Researcher | Role::Architect | Role::Builder | Role::Reviewer) {
            documents.extend(self.artifacts(phase, "CONTEXT"));
        }
        documents
    }

    /// The paths of the files about the codebase that the role reads.
    pub(super) fn codebase_files_for(&self, role: Role) -> Result<Vec<String>> {
        let docs = self.codebase_docs()?;
        Ok(match role {
            Role::Builder | Role::Reviewer => {
                docs.into_iter().filter(|path| path.ends_with("CONVENTIONS.md")).collect()
            }
            Role::Researcher | Role::Architect | Role::Mapper => docs,
            Role::Auditor => self.existing_paths(&self.top, MANIFESTS),
            Role::Documenter => self.existing_paths(&self.top, ["docs"]),
            Role::Verifier | Role::Simplifier | Role::Debugger => Vec::new(),
        })
    }

    /// The tracked files that differ from the revision `base`, and then the untracked ones.
    fn changed_since(&self, base: &str) -> Result<Vec<String>> {
        let diff = self.code_only(&["diff", "--relative", "--name-only", "-z", base]);
        let tracked = match self.ask_git(&diff) {
            // Before the first commit there is nothing to compare with.
            Err(_) if base == "HEAD" && !self.has_commit()? => String::new(),
            answer => answer?,
        };
        let untracked =
            self.ask_git(&self.code_only(&["ls-files", "-oz", "--exclude-standard"]))?;
        let files = tracked + &untracked;
        Ok(files
            .split_terminator('\0')
            .map(|file| self.ledger.display(&self.top.join(file)))
            .collect())
    }
}

/// Shipyard's own variable decides if it is set, and the host's otherwise.
fn teams_are_available() -> bool {
    match variable("SHIPYARD_TEAMS_ENABLED") {
        Some(value) => value == "true",
        None => variable("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS").as_deref() == Some("1"),
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().copied().map(String::from).collect()
}
