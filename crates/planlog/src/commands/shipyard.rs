//! The `phases` workflow: stand-ins for Shipyard's scripts, and its protocols.

use clap::{Args, Subcommand};
use planlog_ledger::shipyard::{AgentRequest, Shipyard, StepRequest, severity};
use planlog_ledger::workflow::shipyard::{Job, PlanNumber, Role, Scope, StepKind, commit_problems};
use planlog_ledger::workflow::{Choice, Code, FindingReport, Severity};
use planlog_ledger::{Error, Result};
use serde_json::{Value, json};

use super::examples;
use crate::arguments::one_of;
use crate::context::Context;
use crate::views;
use crate::views::next::Guidance;

const SETTINGS_HELP: &str = "interaction_mode=interactive|autonomous, \
    git_strategy=per_task|per_phase|manual, review_depth=detailed|lightweight, \
    iac_validation=auto|true|false, true or false for security_audit, simplification_review and \
    documentation_generation, codebase_docs_path=DIR, context_tier=TIER, model_routing.KEY=MODEL";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Shipyard's scripts and protocols, on the ledger
    #[command(subcommand, after_help = examples!("shipyard state-read --human"))]
    Shipyard(Verb),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Update the state, as state-write.sh does
    #[command(after_help = examples!(
        "shipyard state-write --phase 2 --position 'Wave 1' --status building",
    ))]
    StateWrite {
        /// --phase N, --position T, --status S, --blocker T, --note T, --raw JSON or --recover
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        flags: Vec<String>,
    },
    /// Print the context for a new conversation, as state-read.sh does
    #[command(after_help = examples!("shipyard state-read --human"))]
    StateRead {
        /// --human; others are ignored
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        flags: Vec<String>,
    },
    /// Tag the commit and mark the log, as checkpoint.sh does
    #[command(after_help = examples!(
        "shipyard checkpoint pre-build-phase-2",
        "shipyard checkpoint --prune 30",
    ))]
    Checkpoint {
        /// A label, or --prune [DAYS]
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Return the code and the state to a checkpoint, keeping what that discards
    #[command(after_help = examples!("shipyard rollback pre-build-phase-2"))]
    Rollback {
        /// A tag or a label; without one, list the checkpoints
        checkpoint: Option<String>,
        /// Leave the branch and the working tree alone
        #[arg(long, requires = "checkpoint")]
        state_only: bool,
    },
    /// Write config.json, or change settings in it
    #[command(after_help = examples!(
        "shipyard init",
        "shipyard init security_audit=false model_routing.review=opus",
    ))]
    Init {
        #[arg(value_name = "KEY=VALUE", value_parser = setting, help = SETTINGS_HELP)]
        settings: Vec<(String, String)>,
    },
    /// Record a step that `next` has given, once its file is written
    #[command(after_help = examples!("shipyard record roadmap", "shipyard record build --for 1.2"))]
    Record {
        /// The step
        #[arg(value_parser = one_of::<StepKind>(StepKind::WORDS))]
        step: StepKind,
        /// The plan that was built or reviewed
        #[arg(long = "for", value_name = "WAVE.N", value_parser = plan_number)]
        #[arg(required_if_eq_any = [("step", "build"), ("step", "review")])]
        plan_number: Option<PlanNumber>,
        /// Leave the discussion out
        #[arg(long, requires = "reason")]
        skip: bool,
        /// Why it is left out, or why a blocked project may resume
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show the state and the files to read first
    #[command(after_help = examples!("shipyard load --json"))]
    Load,
    /// Choose a role's model and turn limit
    #[command(after_help = examples!("shipyard route builder --for 2.1", "shipyard route verifier --files 25"))]
    Route(AgentArgs),
    /// Show the directory, the branch, and whether this is a linked worktree
    #[command(after_help = examples!("shipyard worktree"))]
    Worktree,
    /// List the codebase documents that exist
    #[command(after_help = examples!("shipyard docs"))]
    Docs,
    /// Show what to give an agent: model, turn limit, files and checkout
    #[command(after_help = examples!("shipyard context builder --phase 3 --for 2.1"))]
    Context(AgentArgs),
    /// List a phase's plans as tasks, with what blocks each
    #[command(after_help = examples!("shipyard tasks --phase 3"))]
    Tasks {
        /// The phase; the current one if absent
        #[arg(long)]
        phase: Option<u64>,
        /// One task for each phase of the roadmap instead
        #[arg(long, conflicts_with = "phase")]
        roadmap: bool,
    },
    /// List, add or resolve issues
    #[command(after_help = examples!(
        "shipyard issues --add 'The cache has no limit' --severity low",
    ))]
    Issues {
        /// File an issue
        #[arg(long, value_name = "TEXT", group = "verb")]
        add: Option<String>,
        /// high, medium (important) or low (suggestion)
        #[arg(long, default_value = "medium")]
        #[arg(value_parser = |word: &str| severity(word).ok_or("it is no severity"))]
        severity: Severity,
        /// The role that found it
        #[arg(long, default_value = "manual")]
        source: String,
        /// Move an issue to the resolved table; name one with no id by some of its words
        #[arg(long, value_name = "ID", group = "verb")]
        resolve: Option<String>,
        /// How it was resolved
        #[arg(long, value_name = "TEXT", default_value = "Resolved")]
        note: String,
        /// List the open issues, as happens by default
        #[arg(long, group = "verb")]
        list: bool,
    },
    /// Record an answer about a phase, as a decision and in its CONTEXT file
    #[command(after_help = examples!(
        "shipyard discuss 3 Sessions --question 'Tokens or cookies?' --chosen Cookies",
    ))]
    Discuss {
        /// The phase
        phase: u64,
        /// What the question is about
        topic: String,
        /// What was asked
        #[arg(long, value_name = "TEXT")]
        question: String,
        /// The answer
        #[arg(long, value_name = "TEXT")]
        chosen: String,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Check a commit message; usable as git's commit-msg hook
    #[command(after_help = examples!("shipyard commit-check .git/COMMIT_EDITMSG"))]
    CommitCheck {
        /// The file that holds the message, or - for standard input
        file: std::path::PathBuf,
    },
    /// Say whether a step's agents run as a team or as subagents
    #[command(after_help = examples!("shipyard dispatch builder build-phase-3-wave-1 --mode team"))]
    Dispatch {
        /// The agents' role
        role: Role,
        /// The command and scope, which name the team
        name: String,
        /// The person's answer
        #[arg(long, value_parser = ["team", "agent"])]
        mode: Option<String>,
    },
}

#[derive(Args)]
pub struct AgentArgs {
    /// Such as builder, reviewer or verifier
    role: Role,
    /// The phase; the current one if absent
    #[arg(long)]
    phase: Option<u64>,
    /// The plan that the agent works on; all of the phase's if absent
    #[arg(long = "for", value_name = "WAVE.N", value_parser = plan_number)]
    plan_number: Option<PlanNumber>,
    /// How many files the work touches; those that the plans name if absent
    #[arg(long, value_name = "N")]
    files: Option<usize>,
    /// How many plans it covers
    #[arg(long, value_name = "N", default_value_t = 1)]
    plans: usize,
    /// It involves security or personal data
    #[arg(long)]
    sensitive: bool,
    /// It spans phases
    #[arg(long)]
    cross_phase: bool,
}

impl AgentArgs {
    fn request(self) -> AgentRequest {
        let Self { role, phase, plan_number, files, plans, sensitive, cross_phase } = self;
        AgentRequest {
            role,
            scope: Scope { files, plans, sensitive, cross_phase },
            phase,
            plan: plan_number,
        }
    }
}

fn plan_number(text: &str) -> Result<PlanNumber, &'static str> {
    if let Some((wave, number)) = text.split_once('.')
        && let Ok(wave) = wave.parse()
        && let Ok(number) = number.parse()
    {
        return Ok((wave, number));
    }
    Err("it is not a plan's number, such as 2.1")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("it is not of the form KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

impl Verb {
    /// Whether the command stands in for a script, and so looks only in the caller's directory.
    fn is_script(&self) -> bool {
        matches!(self, Self::StateWrite { .. } | Self::StateRead { .. } | Self::Checkpoint { .. })
    }

    /// Whether the command is a step that `next` gives, and so ends with the one after it.
    fn is_step(&self) -> bool {
        matches!(self, Self::Init { .. } | Self::Record { .. } | Self::Discuss { .. })
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self::Shipyard(verb) = self;
        if let Verb::StateRead { flags } = &verb {
            return read_state(context, flags.iter().any(|flag| flag == "--human"));
        }
        let writer = context.writer()?;
        let Context { ledger, screen, input, plan, script_status, json, .. } = context;
        let yard = if verb.is_script() {
            ledger.shipyard(&input.directory, plan.as_ref())?
        } else {
            ledger.shipyard_around(&input.directory, plan.as_ref())?
        };
        let is_step = verb.is_step();
        let fail_as_script =
            |error: &Error| *script_status = Some(script_exit_status(error, &yard));
        let mut value = match verb {
            Verb::StateWrite { flags } => {
                json!({ "said": yard.write_state(&writer, &flags).inspect_err(fail_as_script)? })
            }
            Verb::Checkpoint { arguments } => {
                json!({ "said": yard.checkpoint(&writer, &arguments).inspect_err(fail_as_script)? })
            }
            Verb::StateRead { .. } => unreachable!("it is answered above"),
            Verb::Rollback { checkpoint: None, .. } => json!({ "checkpoints": yard.tags()? }),
            Verb::Rollback { checkpoint: Some(name), state_only } => {
                yard.roll_back(&writer, &name, state_only)?
            }
            Verb::Init { settings } => yard.init(&writer, &settings)?,
            Verb::Record { step, plan_number, skip, reason } => {
                let job = Job { step, plan: plan_number };
                yard.record(&writer, &StepRequest { job, is_skipped: skip, reason })?
            }
            Verb::Load => yard.load()?,
            Verb::Route(agent) => yard.route(agent.request())?,
            Verb::Worktree => yard.worktree(),
            Verb::Docs => json!({ "files": yard.codebase_docs()? }),
            Verb::Context(agent) => yard.bundle(agent.request())?,
            Verb::Tasks { roadmap: true, .. } => yard.phase_tasks()?,
            Verb::Tasks { phase, .. } => yard.tasks(phase)?,
            Verb::Issues { add: Some(text), severity, source, .. } => {
                let report =
                    FindingReport { text, severity: Some(severity), ..FindingReport::default() };
                yard.add_issue(&writer, &report, &source)?
            }
            Verb::Issues { resolve: Some(id), note, .. } => {
                yard.resolve_issue(&writer, &id, &note)?
            }
            Verb::Issues { .. } => yard.issues()?,
            Verb::Discuss { phase, topic, question, chosen, reason } => {
                let reason = reason.unwrap_or_default();
                let choice = Choice { topic, chosen, reason, rejected: Vec::new() };
                yard.discuss(&writer, phase, &question, &choice)?
            }
            Verb::CommitCheck { file } => check_commit(&planlog_ledger::read_input(&file)?)?,
            Verb::Dispatch { role, name, mode } => {
                Shipyard::dispatch(role, &name, mode.map(|mode| mode == "team"))
            }
        };
        if !*json {
            views::shipyard::text(screen, &value);
        }
        if is_step {
            let shown = yard.status().and_then(|status| {
                let step = Guidance::of(ledger, &status, &writer)?.whole()?;
                if *json {
                    value["next"] = step.json();
                } else {
                    step.text(screen.blank(), false);
                }
                Ok(())
            });
            // The step is stored, so it does not fail for lack of guidance.
            if let Err(error) = shown {
                ledger.warn(&error);
            }
        }
        if *json {
            screen.json(&value);
        }
        Ok(())
    }
}

/// Shipyard's callers join the two output streams and parse them. So unless the answer is for a
/// person, warnings and failures go inside the JSON.
fn read_state(context: &mut Context, human: bool) -> Result<()> {
    let read = context.writer().and_then(|writer| {
        let yard = context.ledger.shipyard(&context.input.directory, context.plan.as_ref())?;
        yard.read_state(&writer, human)
            .inspect_err(|error| context.script_status = Some(script_exit_status(error, &yard)))
    });
    context.json |= !human;
    match &read {
        _ if context.json => {
            let notices = context.ledger.take_notices();
            context.screen.json(&views::shipyard::state(&read, &notices));
        }
        Ok(text) => context.screen.file(text.as_bytes()),
        Err(_) => context.screen.json(&views::shipyard::state(&read, &[])),
    }
    read.map(drop)
}

/// The exit status with which Shipyard's own scripts report this kind of failure.
fn script_exit_status(error: &Error, yard: &Shipyard) -> u8 {
    match error.code() {
        Code::Locked => 4,
        Code::NotFound | Code::Io | Code::Stored | Code::Held => 3,
        Code::Invalid if yard.is_link() => 3,
        Code::Damaged => 2,
        _ => 1,
    }
}

fn check_commit(message: &[u8]) -> Result<Value> {
    let problems = commit_problems(&String::from_utf8_lossy(message));
    if problems.is_empty() {
        return Ok(json!({ "valid": true, "said": [] }));
    }
    let hint = "Write the subject like this: feat(auth): add token rotation";
    Err(Error::new(Code::Invalid, problems.join("; "), hint))
}
