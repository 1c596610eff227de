//! What to do now: `next`, and the brief that `resume` gives.

use std::collections::BTreeSet;

use planlog_ledger::workflow::blueprint::ReviewOption;
use planlog_ledger::workflow::{
    DocName, Due, Expected, Next, Position, Purpose, Stage, StageStatus, Step, Summary, clip, list,
};
use planlog_ledger::{Ledger, PlanName, PlanStatus, Result};
use serde_json::{Value, json};

use super::{merged, outcome, status};
use crate::context::Context;
use crate::screen::{COMMAND, Screen};

/// A brief is read at the start of every conversation, so it is cut to this size.
const BRIEF_BYTES: usize = 3_000;
/// How many findings a brief lists at most, and how many decisions.
const RECORDS_IN_BRIEF: usize = 5;

/// What is due in a plan, with all that is needed to show it.
pub struct Guidance<'a> {
    status: &'a PlanStatus,
    next: Next,
    /// The plan's folder, as it is shown to the user.
    folder: String,
    /// The prompt for each of the steps in `next`.
    prompts: Vec<String>,
    /// Empty unless the reviewers are still to be chosen.
    menu: Vec<ReviewOption>,
}

impl<'a> Guidance<'a> {
    /// The guidance for a reader who is not known.
    pub fn of(ledger: &Ledger, status: &'a PlanStatus) -> Result<Self> {
        Ok(Self::showing(ledger, status, ledger.next(status)?))
    }

    /// The guidance for the one who gave the command, who may hold a unit.
    pub fn for_caller(context: &Context, status: &'a PlanStatus) -> Result<Self> {
        let ledger = &context.ledger;
        Ok(Self::showing(ledger, status, ledger.next_for(status, &context.writer()?)?))
    }

    fn showing(ledger: &Ledger, status: &'a PlanStatus, next: Next) -> Self {
        let lacks_reviewers =
            |stage: &Stage| stage.def.purpose == Purpose::Review && stage.pass.reviewers.is_empty();
        let offers_menu =
            next.due == Due::Review && status.summary.position.stage().is_some_and(lacks_reviewers);
        let menu = if offers_menu { ledger.review_menu() } else { Vec::new() };
        Self {
            status,
            prompts: ledger.prompts(status, &next.steps),
            next,
            folder: ledger.display(&status.folder),
            menu,
        }
    }

    pub fn json(&self) -> Value {
        let next = &self.next;
        let command = |arguments: &String| self.status.name.command(arguments);
        let steps = next.steps.iter().zip(&self.prompts);
        let guidance = json!({
            "due": next.due,
            "instruction": next.instruction,
            "steps": steps.map(|(step, prompt)| self.step_json(step, prompt)).collect::<Value>(),
            "output": next.output.as_ref().map(|name| self.path(name)),
            "template": next.template,
            "menu": self.menu,
            "command": next.command.as_ref().map(command),
            "alternatives": next.alternatives.iter().map(command).collect::<Value>(),
        });
        merged(status::fixed_keys(self.status), guidance)
    }

    pub fn text(&self, screen: &mut Screen) {
        let next = &self.next;
        let name = &self.status.name;
        status::headline(screen, self.status);
        status::obstacles(screen, self.status);
        if let Some(work) = &self.status.summary.work
            && work.has_begun()
        {
            super::units::progress(screen, work);
        } else if next.due == Due::Execute {
            outcome::planning_summary(screen, self.status, &self.folder);
        }
        if !self.menu.is_empty() {
            menu(screen.heading("Reviewers"), &self.menu, name);
        }
        if next.due == Due::Answer {
            screen.blank().line("A person chooses.");
        } else if next.output.is_none() || next.steps.is_empty() {
            screen.blank().line(&next.instruction);
        }
        for (step, prompt) in next.steps.iter().zip(&self.prompts) {
            screen.heading(format!("── {} ──", step.role)).text(prompt);
            if next.output.is_none() {
                screen.blank().text("Send the reply back with: ");
                screen.styled(COMMAND, self.submit_command(step)).end();
            }
        }
        // A step's prompt has the template in it already.
        if next.steps.is_empty()
            && let Some(template) = next.template
        {
            screen.blank().text(template);
        }
        if next.output.is_some() || next.steps.is_empty() {
            self.write_and_run_lines(screen.blank());
        }
        for alternative in &next.alternatives {
            screen.text("Or:    ").styled(COMMAND, name.command(alternative)).end();
        }
    }

    /// The stage and the next step first; then as many whole lines of the rest as there is room for.
    pub fn brief(&self) -> String {
        let summary = &self.status.summary;
        let mut screen = Screen::default();
        status::headline(&mut screen, self.status);
        screen.line(&self.next.instruction);
        self.write_and_run_lines(&mut screen);
        screen.line(format!("`{}` gives the whole step.", self.status.name.command("next")));
        screen.blank().line(format!("Folder: {}", self.folder));
        if let Some(about) = &summary.about {
            screen.line(format!("About: {about}"));
        }
        if let Some(dead_end) = &summary.last_dead_end {
            screen.line(format!("Last dead end: {dead_end}"));
        }
        stages_so_far(&mut screen, &summary.position);
        if let Some(work) = &summary.work {
            super::units::progress(&mut screen, work);
        }
        records_so_far(&mut screen, summary);
        let mut brief = screen.plain();
        if brief.len() > BRIEF_BYTES {
            let fitting = &brief[..brief.floor_char_boundary(BRIEF_BYTES)];
            let whole_lines = fitting.rfind('\n').map_or(0, |end| end + 1);
            brief.truncate(whole_lines);
        }
        brief
    }

    fn step_json(&self, step: &Step, prompt: &str) -> Value {
        let form = match step.reply {
            Expected::Findings(form) | Expected::Vote(form) => Some(form),
            Expected::Notes | Expected::Document(_) => None,
        };
        json!({
            "role": step.role,
            "prompt": prompt,
            "inputs": step.inputs.iter().map(|name| self.path(name)).collect::<Value>(),
            "reply_form": form,
            "command": self.submit_command(step),
        })
    }

    fn write_and_run_lines(&self, screen: &mut Screen) {
        if let Some(name) = &self.next.output {
            screen.text("Write: ").line(self.path(name));
        }
        if let Some(arguments) = &self.next.command {
            screen.text("Run:   ").styled(COMMAND, self.status.name.command(arguments)).end();
        }
    }

    /// A document's path. The path is in full if the plan keeps some documents outside its folder.
    fn path(&self, name: &DocName) -> String {
        match &self.status.memory {
            Some(_) => self.status.path_of(name.as_str()).display().to_string(),
            None => format!("{}/{name}", self.folder),
        }
    }

    /// The command that sends a role's reply back.
    fn submit_command(&self, step: &Step) -> String {
        self.status.name.command(&format!("submit FILE --role {}", step.role))
    }
}

fn stages_so_far(screen: &mut Screen, position: &Position) {
    let Position { revision, regressions, budget, .. } = position;
    screen.text(format!("Revision {revision}, {regressions} of {budget} regressions spent."));
    let done = position.included_stages().filter(|stage| stage.status.is_done() && !stage.off_path);
    let done = list(done.map(|stage| match (stage.status, stage.confidence) {
        (StageStatus::Complete, Some(confidence)) => format!("{} {confidence}", stage.def.key),
        (status, _) => format!("{} {status}", stage.def.key),
    }));
    if done.is_empty() {
        screen.end();
    } else {
        screen.line(format!(" Done: {done}."));
    }
    if let Some(last) = position.regression_log.last() {
        screen.line(format!("Last went back to {}: {}", last.to_stage, clip(&last.reason, 160)));
    }
    if position.outdated_reviews().next().is_some() {
        screen.line(format!("Reviews older than the spec: {}", list(position.outdated_reviews())));
    }
}

fn records_so_far(screen: &mut Screen, summary: &Summary) {
    if summary.open.count > 0 {
        screen.line(format!("Open findings ({}):", summary.open.count));
        for line in summary.open.worst.iter().take(RECORDS_IN_BRIEF) {
            screen.line(format!("  {} {}: {}", line.label, line.severity, line.text));
        }
    }
    if summary.decisions > 0 {
        screen.line(format!("Decisions ({}), newest first:", summary.decisions));
        for (label, text) in summary.recent_decisions.iter().take(RECORDS_IN_BRIEF) {
            screen.line(format!("  {label} {text}"));
        }
    }
}

/// The review stage's numbered options, each with the plugins that its roles come from.
pub fn menu(screen: &mut Screen, options: &[ReviewOption], plan: &PlanName) {
    for (option, number) in options.iter().zip(1..) {
        let plugins: BTreeSet<_> =
            option.roles.iter().filter_map(|role| Some(role.split_once(':')?.0)).collect();
        let from = if plugins.is_empty() { String::new() } else { format!(" ({})", list(plugins)) };
        screen.line(format!("  [{number}] {}{from}", option.title));
    }
    let choose = plan.command("review N");
    screen.line(format!("`{choose}` chooses one or more. Until then it is the first."));
}
