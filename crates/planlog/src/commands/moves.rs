//! Moving a plan through its stages.

use clap::{ArgGroup, Args, Subcommand};
use planlog_ledger::workflow::{self, Code, Confidence, Risk, TriagePath, TriageRequest};
use planlog_ledger::{Error, Outcome, Request, Result, read_input, text_of};

use super::examples;
use crate::arguments::{Input, Text, one_of};
use crate::context::Context;
use crate::views;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Size the change, which chooses the light, standard or full path
    #[command(after_help = examples!(
        "triage --steps 5 --risk auth",
        "triage --steps 9 --path standard --reason 'Nine renames'",
        "triage --steps 4 --with premortem",
    ))]
    #[command(group = ArgGroup::new("size").arg("steps").required(true))]
    Triage(Triage),
    /// Finish the current stage and record its documents
    #[command(after_help = examples!(
        "complete --confidence 0.8",
        "complete specify --confidence 0.6 --note 'Rollback is untested'",
        "complete --carry --reason 'Only wording changed'",
    ))]
    Complete {
        /// Refuse unless this is the current stage
        stage: Option<String>,
        /// How far you trust the result, from 0 to 1; Blueprint needs it
        #[arg(long, value_name = "C", allow_negative_numbers = true)]
        confidence: Option<Confidence>,
        /// Why that confidence
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
        /// After a regression or recheck, keep the stage's earlier result
        #[arg(long, requires = "reason")]
        carry: bool,
        /// With --carry, why the earlier result still holds; else why execution ends unbuilt or unverified
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Leave the current stage out, with a reason
    #[command(after_help = examples!("skip review --reason 'Two debates were enough'"))]
    Skip {
        /// Refuse unless this is the current stage
        stage: Option<String>,
        /// Why it can be left out
        #[arg(long, value_name = "TEXT")]
        reason: Text,
    },
    /// Answer the open gate
    #[command(after_help = examples!(
        "answer regress",
        "answer override --reason 'The risk is accepted'",
        "answer approve --on Engineering",
    ))]
    Answer {
        /// One of the gate's options, or its number; `planlog status` lists them
        option: String,
        /// The role or the task whose gate it is [default: the first]
        #[arg(long, value_name = "WHICH")]
        on: Option<String>,
        /// Why; needed for override, changes, direct and edit
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Show the team or the reviewers, or adjust them at their gate
    #[command(after_help = examples!(
        "roster",
        "roster add data-minion",
        "roster add lucy margo remove seo-minion",
    ))]
    Roster {
        /// `add` and names, `remove` and names, or both; one call is one adjustment
        #[arg(value_name = "add|remove NAME", value_delimiter = ',')]
        changes: Vec<String>,
    },
    /// Go back to an earlier stage; a plan may do so three times (also: reset)
    #[command(alias = "reset", after_help = examples!(
        "regress specify --reason 'Tokens must expire'",
    ))]
    Regress {
        /// The stage to do again
        stage: String,
        /// What went wrong
        #[arg(long, value_name = "TEXT")]
        reason: Text,
    },
    /// Go back to the previous stage that was not skipped; counts as a regression
    #[command(after_help = examples!("back --reason 'A requirement was missed'"))]
    Back {
        /// What went wrong
        #[arg(long, value_name = "TEXT")]
        reason: Text,
    },
    /// Run an earlier review again, without spending a regression
    #[command(after_help = examples!("recheck challenge"))]
    Recheck {
        /// challenge, edge_cases, premortem or review
        #[expect(clippy::doc_markdown, reason = "the comment is help text")]
        stage: String,
    },
}

// The size of a change, as `triage` and `new` take it. A doc comment would replace their help.
#[derive(Args)]
#[group(requires = "steps")]
pub struct Triage {
    /// How many separate actions the change takes
    #[arg(long, value_name = "N", required = false)]
    steps: u32,
    /// A risk that applies; repeat for several
    #[arg(long = "risk", value_name = "FLAG", value_delimiter = ',')]
    #[arg(value_parser = one_of::<Risk>(Risk::WORDS))]
    risks: Vec<Risk>,
    /// Take another path than the recommended one; needs --reason
    #[arg(long, value_parser = one_of::<TriagePath>(TriagePath::WORDS))]
    path: Option<TriagePath>,
    /// Why that path
    #[arg(long, value_name = "TEXT")]
    reason: Option<Text>,
    /// Also run a stage that the path leaves out, such as approval or debrief
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    with: Vec<String>,
}

impl Triage {
    pub fn request(self, input: &Input) -> Result<TriageRequest> {
        let Self { steps, risks, path, reason, with } = self;
        Ok(TriageRequest { steps, risks, path, reason: input.optional(reason)?, with })
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        use workflow::Command::{Answer, Complete, Recheck, Regress, Skip};
        let input = &context.input;
        let command = match self {
            Self::Triage(triage) => workflow::Command::Triage(triage.request(input)?),
            Self::Complete { stage, confidence, note, carry, reason } => {
                let note = input.optional(note)?;
                let reason = input.optional(reason)?;
                if carry {
                    Complete { stage, confidence, note, carry: reason, reason: None }
                } else {
                    Complete { stage, confidence, note, carry: None, reason }
                }
            }
            Self::Skip { stage, reason } => {
                Skip { stage, reason: input.text(reason)?, confidence: None }
            }
            Self::Roster { changes } if changes.is_empty() => return show_roster(context),
            Self::Roster { changes } => return adjust_roster(context, changes),
            Self::Answer { option, on, reason } => {
                let reason = input.optional(reason)?;
                return answer(context, Answer { option, on, reason });
            }
            Self::Regress { stage, reason } => {
                Regress { stage: Some(stage), reason: input.text(reason)? }
            }
            Self::Back { reason } => Regress { stage: None, reason: input.text(reason)? },
            Self::Recheck { stage } => Recheck { stage },
        };
        context.write(command)
    }
}

fn answer(context: &mut Context, command: workflow::Command) -> Result<()> {
    let outcome = context.write_without_showing(&Request::Command(command))?;
    // The answer `show` records nothing, and asks to see the spec.
    if recorded_nothing(&outcome) {
        show_spec(context, &outcome)
    } else {
        context.show_outcome(&outcome)
    }
}

fn show_spec(context: &mut Context, outcome: &Outcome) -> Result<()> {
    let file = outcome.status.summary.position.spec_file.as_str();
    let text = text_of(file, &read_input(&outcome.status.path_of(file))?)?;
    let more = || serde_json::json!({ "content": text });
    context.show_with_next(outcome, more, |screen, _| screen.text(&text).end());
    Ok(())
}

fn show_roster(context: &mut Context) -> Result<()> {
    let position = context.status()?.summary.position;
    context.show(
        || views::roster::json(&position),
        |screen, _| views::roster::text(screen, &position),
    );
    Ok(())
}

fn adjust_roster(context: &mut Context, words: Vec<String>) -> Result<()> {
    let outcome = context.write_without_showing(&Request::Command(roster_command(words)?))?;
    if !recorded_nothing(&outcome) {
        return context.show_outcome(&outcome);
    }
    let said = "No changes detected.";
    context.show(
        || views::merged(views::outcome::json(&outcome), serde_json::json!({ "did": said })),
        |screen, _| screen.line(said),
    );
    Ok(())
}

/// Reads words such as `add lucy margo remove sam`. Each name goes by the verb before it.
fn roster_command(words: Vec<String>) -> Result<workflow::Command> {
    let mut add = Vec::new();
    let mut remove = Vec::new();
    let mut current_list = None;
    for word in words {
        match word.trim_start_matches('-') {
            "" => {}
            "add" => current_list = Some(&mut add),
            "remove" => current_list = Some(&mut remove),
            _ => {
                let Some(names) = &mut current_list else {
                    let message = format!("`{word}` must follow `add` or `remove`");
                    let hint = "Run `planlog roster add NAME remove NAME`.";
                    return Err(Error::new(Code::Usage, message, hint));
                };
                names.push(word);
            }
        }
    }
    Ok(workflow::Command::Roster { add, remove })
}

fn recorded_nothing(outcome: &Outcome) -> bool {
    outcome.events.is_empty() && outcome.retried.is_none()
}
