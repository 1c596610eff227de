//! What to do now: `next`, and the brief that `resume` gives.

use planlog_ledger::{Ledger, Standing};
use planlog_workflow::{DocName, Due, Next, StageStatus, clip, list};
use serde_json::{Value, json};

use super::{merged, outcome, status};
use crate::screen::*;

/// A brief is read at the start of every conversation, so it stays under this.
const BRIEF_BYTES: usize = 3_000;

pub struct Step<'a> {
    standing: &'a Standing,
    next: Next,
    folder: String,
}

impl<'a> Step<'a> {
    pub fn new(ledger: &Ledger, standing: &'a Standing, next: Next) -> Self {
        Self { standing, next, folder: ledger.display(&standing.folder) }
    }

    fn path(&self, name: &DocName) -> String {
        format!("{}/{name}", self.folder)
    }

    pub fn json(&self) -> Value {
        let (next, command) =
            (&self.next, |arguments: &String| self.standing.name.command(arguments));
        let step = json!({
            "due": next.due,
            "instruction": next.instruction,
            "inputs": next.inputs.iter().map(|name| self.path(name)).collect::<Value>(),
            "output": next.output.as_ref().map(|name| self.path(name)),
            "reply_form": next.reply_form,
            "command": next.command.as_ref().map(command),
            "alternatives": next.alternatives.iter().map(command).collect::<Value>(),
        });
        merged(status::fixed_keys(self.standing), step)
    }

    pub fn text(&self, screen: &mut Screen) {
        status::headline(screen, self.standing);
        status::obstacles(screen, self.standing);
        if self.next.due == Due::Execute {
            outcome::planning_summary(screen, self.standing, &self.folder);
        }
        self.task(screen.blank());
        for alternative in &self.next.alternatives {
            screen.text("Or:    ").styled(COMMAND, self.standing.name.command(alternative)).end();
        }
    }

    fn task(&self, screen: &mut Screen) {
        let next = &self.next;
        screen.line(&next.instruction);
        if !next.inputs.is_empty() {
            screen.text("Read:  ").line(list(next.inputs.iter().map(|name| self.path(name))));
        }
        next.output.iter().for_each(|name| screen.text("Write: ").line(self.path(name)));
        next.reply_form.iter().for_each(|form| screen.text("Reply: ").line(form));
        for command in next.command.iter().map(|arguments| self.standing.name.command(arguments)) {
            screen.text("Run:   ").styled(COMMAND, command).end();
        }
    }

    /// The stage and the next step first; then as much of the rest as there is room for.
    pub fn brief(&self) -> String {
        let (summary, position) = (&self.standing.summary, &self.standing.summary.position);
        let mut screen = Screen::default();
        status::headline(&mut screen, self.standing);
        self.task(&mut screen);
        screen.blank().line(format!("Folder: {}", self.folder));
        summary.about.iter().for_each(|about| screen.line(format!("About: {about}")));
        let done = position.rail().filter(|stage| stage.status.is_done() && !stage.off_path).map(
            |stage| match stage.confidence.filter(|_| stage.status == StageStatus::Complete) {
                Some(confidence) => format!("{} {confidence}", stage.def.key),
                None => format!("{} {}", stage.def.key, stage.status),
            },
        );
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
