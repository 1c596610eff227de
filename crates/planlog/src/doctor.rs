//! `doctor`: looks for whatever keeps planlog from working here, and changes no setting or plan.

use std::env;
use std::fmt::Display;
use std::path::Path;

use planlog_hosts::{Host, Installation, find_on_path};
use planlog_ledger::format::Actor;
use planlog_ledger::workflow::count;
use planlog_ledger::{
    Error, Inspection, Ledger, Result, Unshared, VerifyOptions, quote, real_path,
};
use serde::Serialize;

use crate::commands::setup::setup_for;
use crate::context::Context;
use crate::hints::explain;

/// What one check found.
#[derive(Serialize)]
pub struct Check {
    pub topic: Topic,
    /// The host or plan that was checked, if it was one.
    pub subject: Option<String>,
    pub level: Level,
    pub message: String,
    /// The command that mends it, or that leads to the cause. Every fault has one.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Path,
    Host,
    Guard,
    Plan,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// It may be as someone meant it.
    Warning,
    Fault,
}

impl Topic {
    fn ok(self, message: impl Into<String>) -> Check {
        let message = message.into();
        Check { topic: self, subject: None, level: Level::Ok, message, command: None }
    }

    fn warning(self, message: impl Into<String>, command: Option<String>) -> Check {
        Check { level: Level::Warning, command, ..self.ok(message) }
    }

    fn fault(self, message: impl Into<String>, command: String) -> Check {
        Check { level: Level::Fault, command: Some(command), ..self.ok(message) }
    }

    /// A check that could not be made. `command` is worth running once the cause is gone.
    fn failed(self, error: &Error, command: String) -> Check {
        let refusal = explain(error);
        self.fault(format!("{}. {}", refusal.message, refusal.hint), command)
    }
}

impl Check {
    fn about(self, subject: impl Display) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }
}

pub fn examine(context: &Context) -> Vec<Check> {
    let ledger = &context.ledger;
    let mut checks = vec![check_path()];
    checks.extend(check_hosts(ledger));
    let verify = || String::from("planlog verify");
    checks.push(check_guard(context).unwrap_or_else(|error| Topic::Guard.failed(&error, verify())));
    match check_plans(ledger) {
        Ok(found) => checks.extend(found),
        Err(error) => checks.push(Topic::Plan.failed(&error, verify())),
    }
    checks
}

fn check_path() -> Check {
    let own = env::current_exe().unwrap_or_default();
    let folder = own.parent().unwrap_or(&own).display().to_string();
    let put_first = if cfg!(windows) {
        format!("$env:Path = '{};' + $env:Path", folder.replace('\'', "''"))
    } else {
        format!("export PATH={}:\"$PATH\"", quote(&folder))
    };
    let is_own = |found: &Path| real_path(found).ok() == real_path(&own).ok();
    match find_on_path(&env::var_os("PATH").unwrap_or_default()) {
        Some(found) if is_own(&found) => Topic::Path.ok(format!("planlog is {}.", found.display())),
        Some(found) => Topic::Path.warning(
            format!("Hosts will run {}, which is not this program.", found.display()),
            Some(put_first),
        ),
        None => Topic::Path.fault(
            "planlog is not on PATH, where hosts look for it. Put this in your shell's profile.",
            put_first,
        ),
    }
}

fn check_hosts(ledger: &Ledger) -> Vec<Check> {
    let mut hosts = Host::used_in(ledger.checkout());
    if hosts.is_empty() && setup_for(ledger, Host::Claude).has_plugin() {
        hosts.push(Host::Claude);
    }
    if hosts.is_empty() {
        let message = "This project has no agent's files, so no agent knows of planlog.";
        return vec![Topic::Host.warning(message, Some("planlog setup HOST".into()))];
    }
    let mut checks = Vec::new();
    for host in hosts {
        let setup = setup_for(ledger, host);
        let command = format!("planlog setup {host}");
        let installation = setup.installation();
        let is_absent = installation == Ok(Installation::Absent);
        let check = match installation {
            Ok(Installation::Current) => Topic::Host.ok("It is set up."),
            Ok(Installation::Plugin) => Topic::Host.ok("It has the plugin."),
            Ok(Installation::Absent) => {
                Topic::Host.fault("The project has its files, but it is not set up.", command)
            }
            Ok(Installation::Outdated(file)) => {
                Topic::Host.fault(format!("planlog's part of {file} is missing or old."), command)
            }
            Err(refusal) => Topic::Host.failed(&refusal.into(), command),
        };
        checks.push(check.about(host));
        if !is_absent {
            let warnings = setup.warnings().into_iter();
            checks.extend(warnings.map(|text| Topic::Host.warning(text, None).about(host)));
        }
    }
    checks
}

fn check_guard(context: &Context) -> Result<Check> {
    let (ledger, writer) = (&context.ledger, &context.base_writer);
    if !ledger.has_plans() {
        return Ok(Topic::Guard.ok("There are no plans to guard."));
    }
    let seen_by_hook = ledger.take_doctor_call();
    let is_own = |seen: &String| writer.conversation.as_ref().is_none_or(|own| own == seen);
    let Some(conversation) = seen_by_hook.filter(is_own) else {
        return Ok(without_hook(writer.detected_agent.as_ref()));
    };
    let Some(status) = ledger.governing(&conversation)? else {
        let message = "The hook runs, but this conversation has taken up no open plan.";
        return Ok(match ledger.list(None)?.iter().find(|plan| plan.is_open()) {
            Some(latest) => Topic::Guard.warning(message, Some(latest.name.command("resume"))),
            None => Topic::Guard.ok(message),
        });
    };
    let check = if status.summary.position.paused {
        let message = "The guard is lifted, since the plan is paused.";
        Topic::Guard.warning(message, Some(status.name.command("resume")))
    } else if status.limits_edits() {
        Topic::Guard.ok("The guard is armed, and denies edits to the project's files.")
    } else {
        Topic::Guard.ok("The guard is armed, and the plan's stage allows edits.")
    };
    Ok(check.about(&status.name))
}

/// The guard's check when no hook has seen this command.
fn without_hook(agent: Option<&Actor>) -> Check {
    let Some(Actor::Agent(name)) = agent else {
        return Topic::Guard
            .ok("No agent gave this command. To check a conversation, have its agent run it.");
    };
    let Ok(host) = name.parse::<Host>() else {
        return Topic::Guard.warning(format!("planlog has no hooks for {name}."), None);
    };
    let message = format!("No hook saw this command, so nothing is guarded. {}", host.next_step());
    Topic::Guard.fault(message, format!("planlog setup {host}"))
}

fn check_plans(ledger: &Ledger) -> Result<Vec<Check>> {
    let inspections = ledger.verify(None, &VerifyOptions::default())?;
    let mut checks: Vec<_> = inspections.iter().filter_map(damage).collect();
    match ledger.unshared_plans() {
        Ok(plans) => checks.extend(plans.iter().map(|plan| unshared(ledger, plan))),
        Err(error) => checks.push(Topic::Plan.failed(&error, "git status".into())),
    }
    if checks.is_empty() {
        let plans = count(inspections.len(), "plan");
        checks.push(Topic::Plan.ok(format!("{plans}; none is damaged, ignored or uncommitted.")));
    }
    Ok(checks)
}

fn damage(found: &Inspection) -> Option<Check> {
    let fault = found.beyond_repair.first().or(found.faults.first())?;
    // For what `rebuild` cannot mend, `verify` lists it all and gives the way out.
    let verb = if found.beyond_repair.is_empty() { "rebuild" } else { "verify" };
    let command = found.plan.as_ref().map_or(format!("planlog {verb}"), |name| name.command(verb));
    let check = Topic::Plan.fault(format!("{}: {}.", fault.file, fault.problem), command);
    Some(Check { subject: found.plan.as_ref().map(ToString::to_string), ..check })
}

fn unshared(ledger: &Ledger, plan: &Unshared) -> Check {
    let folder = quote(&ledger.display(&plan.folder));
    let (message, command) = match &plan.ignored {
        Some(segment) => (
            "Git ignores its journal, so no other clone gets it. This shows the rule to remove.",
            format!("git -C {folder} check-ignore -v {}", quote(segment)),
        ),
        None => (
            "It has files that are not committed.",
            format!(
                "git -C {folder} add . && git -C {folder} commit -m {} .",
                quote(&format!("Record the plan {}", plan.name))
            ),
        ),
    };
    Topic::Plan.warning(message, Some(command)).about(&plan.name)
}
