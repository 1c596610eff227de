//! What to do now: `next`, and the brief that `resume` gives.

use planlog_ledger::workflow::{
    self, DocName, Due, Expected, Next, Purpose, Stage, StageStatus, blueprint::ReviewOption, clip,
    list,
};
use planlog_ledger::{Ledger, PlanName, PlanStatus, Result};
use serde_json::{Value, json};

use super::{merged, outcome, status};
use crate::screen::*;

/// A brief is read at the start of every conversation, so it stays under this.
const BRIEF_BYTES: usize = 3_000;

pub struct Step<'a> {
    status: &'a PlanStatus,
    next: Next,
    folder: String,
    /// One for each of `next`'s steps.
    prompts: Vec<String>,
    /// Empty unless the reviewers are still to be chosen.
    menu: Vec<ReviewOption>,
}

impl<'a> Step<'a> {
    pub fn of(ledger: &Ledger, status: &'a PlanStatus) -> Result<Self> {
        let next = ledger.next(status)?;
        let is_open =
            |stage: &Stage| stage.def.purpose == Purpose::Review && stage.pass.reviewers.is_empty();
        let offers_menu =
            next.due == Due::Review && status.summary.position.stage().is_some_and(is_open);
        let menu = if offers_menu { ledger.review_menu() } else { Vec::new() };
        Ok(Self {
            status,
            prompts: ledger.prompts(status, &next.steps),
            next,
            folder: ledger.display(&status.folder),
            menu,
        })
    }

    fn path(&self, name: &DocName) -> String {
        match &self.status.memory {
            Some(_) => self.status.path_of(name.as_str()).display().to_string(),
            None => format!("{}/{name}", self.folder),
        }
    }

    /// The command that sends a role's reply back.
    fn submit(&self, step: &workflow::Step) -> String {
        self.status.name.command(&format!("submit FILE --role {}", step.role))
    }

    pub fn json(&self) -> Value {
        let (next, command) =
            (&self.next, |arguments: &String| self.status.name.command(arguments));
        let steps = next.steps.iter().zip(&self.prompts).map(|(step, prompt)| {
            let form = match step.reply {
                Expected::Findings(form) | Expected::Vote(form) => Some(form),
                Expected::Notes | Expected::Document(_) => None,
            };
            json!({
                "role": step.role,
                "prompt": prompt,
                "inputs": step.inputs.iter().map(|name| self.path(name)).collect::<Value>(),
                "reply_form": form,
                "command": self.submit(step),
            })
        });
        let step = json!({
            "due": next.due,
            "instruction": next.instruction,
            "steps": steps.collect::<Value>(),
            "output": next.output.as_ref().map(|name| self.path(name)),
            "template": next.template,
            "menu": self.menu,
            "command": next.command.as_ref().map(command),
            "alternatives": next.alternatives.iter().map(command).collect::<Value>(),
        });
        merged(status::fixed_keys(self.status), step)
    }

    pub fn text(&self, screen: &mut Screen) {
        let (next, name) = (&self.next, &self.status.name);
        status::headline(screen, self.status);
        status::obstacles(screen, self.status);
        match &self.status.summary.work {
            Some(work) if work.has_begun() => super::units::progress(screen, work),
            _ if next.due == Due::Execute => {
                outcome::planning_summary(screen, self.status, &self.folder)
            }
            _ => {}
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
                screen
                    .blank()
                    .text("Send the reply back with: ")
                    .styled(COMMAND, self.submit(step))
                    .end();
            }
        }
        if let Some(template) = next.template.filter(|_| next.steps.is_empty()) {
            screen.blank().text(template);
        }
        if next.output.is_some() || next.steps.is_empty() {
            self.command(screen.blank());
        }
        for alternative in &next.alternatives {
            screen.text("Or:    ").styled(COMMAND, name.command(alternative)).end();
        }
    }

    fn command(&self, screen: &mut Screen) {
        self.next.output.iter().for_each(|name| screen.text("Write: ").line(self.path(name)));
        for command in self.next.command.iter().map(|arguments| self.status.name.command(arguments))
        {
            screen.text("Run:   ").styled(COMMAND, command).end();
        }
    }

    /// The stage and the next step first; then as much of the rest as there is room for.
    pub fn brief(&self) -> String {
        let (summary, position) = (&self.status.summary, &self.status.summary.position);
        let mut screen = Screen::default();
        status::headline(&mut screen, self.status);
        screen.line(&self.next.instruction);
        self.command(&mut screen);
        screen.line(format!("`{}` gives the whole step.", self.status.name.command("next")));
        screen.blank().line(format!("Folder: {}", self.folder));
        summary.about.iter().for_each(|about| screen.line(format!("About: {about}")));
        let done = position
            .included_stages()
            .filter(|stage| stage.status.is_done() && !stage.off_path)
            .map(|stage| {
                match stage.confidence.filter(|_| stage.status == StageStatus::Complete) {
                    Some(confidence) => format!("{} {confidence}", stage.def.key),
                    None => format!("{} {}", stage.def.key, stage.status),
                }
            });
        let (revision, spent, budget, done) =
            (position.revision, position.regressions, position.budget, list(done));
        screen.text(format!("Revision {revision}, {spent} of {budget} regressions spent."));
        screen.line(if done.is_empty() { done } else { format!(" Done: {done}.") });
        if let Some(last) = position.regression_log.last() {
            screen.line(format!(
                "Last went back to {}: {}",
                last.to_stage,
                clip(&last.reason, 160)
            ));
        }
        if position.outdated_reviews().next().is_some() {
            screen.line(format!(
                "Reviews older than the spec: {}",
                list(position.outdated_reviews())
            ));
        }
        if summary.open.count > 0 {
            screen.line(format!("Open findings ({}):", summary.open.count));
            for line in summary.open.worst.iter().take(5) {
                screen.line(format!("  {} {}: {}", line.label, line.severity, line.text));
            }
        }
        if summary.decisions > 0 {
            screen.line(format!("Decisions ({}), newest first:", summary.decisions));
            for (label, text) in summary.recent_decisions.iter().take(5) {
                screen.line(format!("  {label} {text}"));
            }
        }
        let mut brief = screen.plain();
        if brief.len() > BRIEF_BYTES {
            brief.truncate(
                brief[..brief.floor_char_boundary(BRIEF_BYTES)]
                    .rfind('\n')
                    .map_or(0, |end| end + 1),
            );
        }
        brief
    }
}

pub fn menu(screen: &mut Screen, options: &[ReviewOption], plan: &PlanName) {
    for (option, number) in options.iter().zip(1..) {
        let plugins: std::collections::BTreeSet<_> =
            option.roles.iter().filter_map(|role| Some(role.split_once(':')?.0)).collect();
        let from = if plugins.is_empty() { String::new() } else { format!(" ({})", list(plugins)) };
        screen.line(format!("  [{number}] {}{from}", option.title));
    }
    screen.line(format!(
        "`{}` chooses one or more. Until then it is the first.",
        plan.command("review N")
    ));
}
