//! What to do now: `next`, and the brief that `resume` gives.

use std::collections::BTreeSet;

use planlog_ledger::format::{Actor, Channel};
use planlog_ledger::render::{background, reply_form};
use planlog_ledger::workflow::blueprint::ReviewOption;
use planlog_ledger::workflow::{
    DocName, Due, Expected, Next, Position, Purpose, Stage, StageStatus, Step, Summary,
    WorkFigures, clip, list,
};
use planlog_ledger::{HeldUnit, Ledger, PlanName, PlanStatus, Result, Writer};
use serde_json::{Value, json};

use super::{outcome, status};
use crate::screen::{COMMAND, DIM, Screen};

/// A brief is read at the start of every conversation, so it is cut to this size.
const BRIEF_BYTES: usize = 3_000;
/// How many findings a brief lists at most, and how many decisions.
const RECORDS_IN_BRIEF: usize = 5;

/// What is due from one caller.
pub struct Guidance<'a> {
    ledger: &'a Ledger,
    status: &'a PlanStatus,
    next: Next,
    /// The brief of the unit that the caller holds, if they are to work on it.
    unit_brief: Option<String>,
    /// The caller, if they hold that unit.
    holder: Option<Actor>,
}

/// What is due, with all that is needed to do it.
pub struct WholeStep<'a> {
    guidance: Guidance<'a>,
    /// The prompt for each of the steps that are due.
    prompts: Vec<String>,
    /// Empty unless the reviewers are still to be chosen.
    menu: Vec<ReviewOption>,
}

impl<'a> Guidance<'a> {
    /// The guidance for `caller`, who may hold a unit.
    pub fn of(ledger: &'a Ledger, status: &'a PlanStatus, caller: &Writer) -> Result<Self> {
        if let Some(HeldUnit { brief, next, holder }) = ledger.unit_held_by(status, caller)? {
            return Ok(Self {
                ledger,
                status,
                next,
                unit_brief: Some(brief),
                holder: Some(holder),
            });
        }
        let mut next = ledger.next(status)?;
        // A caller that is known to be an agent cannot write as a person, and so end their claim.
        if caller.detected_agent.is_some() || caller.channel == Channel::Mcp {
            next.alternatives.retain(|command| !names_a_person(command));
        }
        Ok(Self { ledger, status, next, unit_brief: None, holder: None })
    }

    /// Adds the prompts, and whatever else the whole step shows.
    pub fn whole(mut self) -> Result<WholeStep<'a>> {
        let summary = &self.status.summary;
        self.next = self.ledger.explained(self.status, self.next)?;
        let lacks_reviewers =
            |stage: &Stage| stage.def.purpose == Purpose::Review && stage.pass.reviewers.is_empty();
        let offers_menu =
            self.next.due == Due::Review && summary.position.stage().is_some_and(lacks_reviewers);
        let menu = if offers_menu { self.ledger.review_menu() } else { Vec::new() };
        let prompts = self.ledger.prompts(self.status, &self.next.steps)?;
        Ok(WholeStep { guidance: self, prompts, menu })
    }

    /// The command that moves the plan on, if there is such a command.
    pub fn line(&self, screen: &mut Screen) {
        let Some(command) = &self.next.command else { return };
        screen.text("Next: ");
        if let Some(submit) = self.submit_document().filter(|_| self.is_out_of_reach()) {
            screen.styled(COMMAND, submit);
        } else {
            if let Some(file) = &self.next.output {
                screen.text(format!("write {}, then ", self.path(file)));
            }
            screen.styled(COMMAND, self.status.name.command(command));
        }
        screen.styled(DIM, "  (`planlog next` explains)").end();
    }

    /// The stage and the next step first; then as many whole lines of the rest as there is room for.
    pub fn brief(&self) -> String {
        let summary = &self.status.summary;
        let mut screen = Screen::default();
        status::headline(&mut screen, self.status);
        // An instruction of several lines would crowd out the rest.
        screen.line(self.next.instruction.lines().next().unwrap_or_default());
        self.write_and_run_lines(&mut screen);
        screen.line(format!("`{}` gives the whole step.", self.status.name.command("next")));
        screen.blank().line(match summary.tasks {
            Some(_) => format!("File: {}", super::tasks::path(self.status)),
            None => format!("Folder: {}", self.folder()),
        });
        if let Some(about) = &summary.about {
            screen.line(format!("About: {about}"));
        }
        if let Some(dead_end) = &summary.last_dead_end {
            screen.line(format!("Last dead end: {dead_end}"));
        }
        match &summary.tasks {
            Some(tasks) => super::tasks::open(&mut screen, tasks),
            None => stages_so_far(&mut screen, &summary.position),
        }
        super::units::progress(&mut screen, summary, self.holder.as_ref());
        records_so_far(&mut screen, summary);
        let mut brief = screen.plain();
        if brief.len() > BRIEF_BYTES {
            let fitting = &brief[..brief.floor_char_boundary(BRIEF_BYTES)];
            let whole_lines = fitting.rfind('\n').map_or(0, |end| end + 1);
            brief.truncate(whole_lines);
        }
        brief
    }

    fn folder(&self) -> String {
        self.ledger.display(&self.status.folder)
    }

    /// The command that has planlog write the document that is due, if there is such a command.
    fn submit_document(&self) -> Option<String> {
        let wanted = Expected::Document(self.next.output.clone()?);
        let step = self.next.steps.iter().find(|it| it.reply == wanted && it.command.is_none())?;
        Some(self.status.name.command(&format!("submit - --role {}", step.role)))
    }

    /// Whether the plan's files are in the main checkout, which hosts keep a worktree's agent out of.
    fn is_out_of_reach(&self) -> bool {
        !self.status.folder.starts_with(self.ledger.checkout())
    }

    fn write_and_run_lines(&self, screen: &mut Screen) {
        if let Some(name) = &self.next.output {
            match self.submit_document() {
                Some(submit) if self.is_out_of_reach() => {
                    screen.text("Send:  ").styled(COMMAND, submit);
                    screen.styled(DIM, format!("  (with {name} on standard input)")).end();
                    return;
                }
                None if self.is_out_of_reach() => {
                    screen.text("Write: ").text(self.path(name));
                    let advice = "  (if you cannot, have the plan committed and merge it here)";
                    screen.styled(DIM, advice).end();
                }
                _ => screen.text("Write: ").line(self.path(name)),
            }
        }
        if let Some(arguments) = &self.next.command {
            screen.text("Run:   ").styled(COMMAND, self.status.name.command(arguments)).end();
        }
    }

    fn path(&self, name: &DocName) -> String {
        self.status.shown_path(name.as_str())
    }
}

impl WholeStep<'_> {
    pub fn json(&self) -> Value {
        let Guidance { status, next, unit_brief, .. } = &self.guidance;
        let command = |arguments: &String| status.name.command(arguments);
        let steps = next.steps.iter().zip(&self.prompts);
        json!({
            "due": next.due,
            "instruction": next.instruction,
            "background": self.background(),
            "brief": unit_brief,
            "steps": steps.map(|(step, prompt)| self.step_json(step, prompt)).collect::<Value>(),
            "output": next.output.as_ref().map(|name| self.guidance.path(name)),
            "template": next.template,
            "menu": self.menu,
            "command": next.command.as_ref().map(command),
            "alternatives": next.alternatives.iter().map(command).collect::<Value>(),
            "skip_would_miss": self.missed_by_skipping(),
        })
    }

    /// Where the plan stands, and the step. Planning is summed up if it `has_just_ended`, and
    /// otherwise until the work begins.
    pub fn text(&self, screen: &mut Screen, has_just_ended: bool) {
        let Guidance { status, next, unit_brief, .. } = &self.guidance;
        status::headline(screen, status);
        status::obstacles(screen, status);
        let summary = &status.summary;
        if summary.tasks.is_some() || summary.work.as_ref().is_some_and(WorkFigures::has_begun) {
            super::units::progress(screen, summary, self.guidance.holder.as_ref());
        } else if has_just_ended || next.due == Due::Execute {
            outcome::planning_summary(screen, status, &self.guidance.folder());
        }
        if !self.menu.is_empty() {
            menu(screen.heading("Reviewers"), &self.menu, &status.name);
        }
        if let Some(brief) = unit_brief {
            screen.blank().text(brief);
        }
        if next.due == Due::Answer {
            screen.blank().line("A person chooses.");
        } else if next.steps.first().is_none_or(|step| step.task != next.instruction) {
            screen.blank().text(&next.instruction).end();
        }
        if let Some(background) = self.background() {
            screen.text(background);
        }
        self.prompts_and_commands(screen);
    }

    /// What the author has to go on, where no step's prompt says it.
    fn background(&self) -> Option<String> {
        let Guidance { status, next, .. } = &self.guidance;
        if !matches!(next.due, Due::Work | Due::Write) || !next.steps.is_empty() {
            return None;
        }
        Some(background(&status.summary)).filter(|text| !text.is_empty())
    }

    fn prompts_and_commands(&self, screen: &mut Screen) {
        let Guidance { status, next, .. } = &self.guidance;
        for (step, prompt) in next.steps.iter().zip(&self.prompts) {
            screen.heading(format!("── {} ──", step.role)).text(prompt);
            if next.output.is_none() {
                screen.blank().text("Send the reply back with: ");
                screen.styled(COMMAND, self.submit_command(step)).end();
            } else if step.command.is_some() && next.steps.len() > 1 {
                screen.blank().text("Record it with: ");
                screen.styled(COMMAND, self.submit_command(step)).end();
            }
        }
        // A step's prompt has the template in it already.
        if next.steps.is_empty()
            && let Some(template) = next.template
        {
            screen.blank().text(template);
        }
        if next.command.is_some() && (next.output.is_some() || next.steps.is_empty()) {
            self.guidance.write_and_run_lines(screen.blank());
            if let Some(submit) = self.guidance.submit_document()
                && !self.guidance.is_out_of_reach()
            {
                screen.text("Or:    ").styled(COMMAND, submit);
                screen.styled(DIM, "  (writes that file from standard input)").end();
            }
        }
        for alternative in &next.alternatives {
            screen.text("Or:    ").styled(COMMAND, status.name.command(alternative));
            if let Some(meaning) = meaning_of(alternative) {
                screen.styled(DIM, format!("  ({meaning})"));
            }
            screen.end();
        }
        if let Some(missed) = self.missed_by_skipping() {
            screen.styled(DIM, format!("       This stage usually catches {missed}.")).end();
        }
    }

    /// What would go unnoticed, if a skip is on offer.
    fn missed_by_skipping(&self) -> Option<&'static str> {
        let Guidance { status, next, .. } = &self.guidance;
        if !next.alternatives.iter().any(|command| command.starts_with("skip")) {
            return None;
        }
        let position = &status.summary.position;
        position.usually_caught_by(position.current?)
    }

    fn step_json(&self, step: &Step, prompt: &str) -> Value {
        json!({
            "role": step.role,
            "prompt": prompt,
            "inputs": step.inputs.iter().map(|name| self.guidance.path(name)).collect::<Value>(),
            "reply_form": reply_form(&self.guidance.status.summary, step),
            "command": self.submit_command(step),
        })
    }

    /// The command that sends a role's reply back.
    fn submit_command(&self, step: &Step) -> String {
        let status = self.guidance.status;
        status.name.command(&step.submit_command(&status.summary.position))
    }
}

/// Whether a command's `--actor` is a person.
fn names_a_person(arguments: &str) -> bool {
    let actor = arguments.split_once("--actor ").map(|(_, actor)| actor);
    actor.is_some_and(|actor| actor.trim_start_matches(['\'', '"']).starts_with("human:"))
}

/// What an alternative does, if its name does not say.
fn meaning_of(arguments: &str) -> Option<&'static str> {
    match arguments.split(' ').next()? {
        "run" => Some("starts agent programs for the roles, on your account"),
        "verdict" => Some("records a whole review that was made some other way"),
        "complete" if arguments.contains("--reason") && !arguments.contains("--carry") => {
            Some("ends the plan unverified")
        }
        _ => None,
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
            screen.line(format!("  {line}"));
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
