//! Adding to the record, which is legal at a gate and on a closed plan too.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use planlog_ledger::format::Invalid;
use planlog_ledger::workflow::{
    self, AssessmentPhase, Choice, Confidence, Coverage, DocName, FindingReport, NoteKind,
    Resolution, Severity, Vector,
};
use planlog_ledger::{Request, Result};

use super::examples;
use crate::arguments::{At, Body, Text, one_of};
use crate::context::Context;
use crate::views;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add, resolve, reopen or list findings
    #[command(subcommand, after_help = examples!(
        "finding add 'Tokens never expire' --severity critical",
        "finding resolve F1-F3 F7 --note 'See the Expiry section'",
        "finding resolve F4 --as accepted --note 'Rare, and a retry mends it'",
        "finding list --open",
    ))]
    Finding(Finding),
    /// Record a reviewer's reply and the findings in it
    #[command(after_help = examples!("verdict judge-reply.md", "verdict - < reply.json"))]
    Verdict {
        /// JSON, bare or inside prose, or Markdown findings; - for standard input
        file: PathBuf,
    },
    /// Record a decision and its reason
    #[command(after_help = examples!(
        "decide 'Token store' --chosen Redis --reason 'Expiry is built in' --rejected Postgres",
    ))]
    Decide {
        /// What was to be decided
        #[arg(allow_hyphen_values = true)]
        topic: Text,
        /// The choice
        #[arg(long, value_name = "X")]
        chosen: Text,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Text,
        /// An option that was turned down; repeat for several
        #[arg(long, value_name = "Y")]
        rejected: Vec<String>,
        /// The earlier decision that this replaces, such as D2
        #[arg(long, value_name = "D")]
        supersedes: Option<String>,
        #[command(flatten)]
        owners: Owners,
    },
    /// Record an insight, a mistake or a dead end
    #[command(after_help = examples!(
        "note 'The gateway already checks signatures'",
        "note 'Cookies fail across domains' --kind dead-end",
        "note 'Seen in production too' --on F2",
    ))]
    Note {
        #[command(flatten)]
        body: Body,
        /// What kind of note it is
        #[arg(long, default_value = "insight", value_parser = one_of::<NoteKind>(NoteKind::WORDS))]
        kind: NoteKind,
        /// A finding that it is about
        #[arg(long, value_name = "F")]
        on: Vec<String>,
        #[command(flatten)]
        owners: Owners,
    },
    /// Record a self-assessment, before or after the work
    #[command(after_help = examples!("assess preflight know=0.6 context=0.8 uncertainty=0.4"))]
    Assess {
        /// Before the work, or after it
        #[arg(value_parser = one_of::<AssessmentPhase>(AssessmentPhase::WORDS))]
        phase: AssessmentPhase,
        /// From 0 to 1: engagement, know, do, context, clarity, coherence, signal, density, state,
        /// change, completion, impact, uncertainty
        #[arg(required = true, value_name = "VECTOR=VALUE", value_parser = rating)]
        vectors: Vec<(Vector, Confidence)>,
        /// The reasoning behind the figures
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
    },
    /// Record the documents as they are now; a changed spec becomes an amendment
    #[command(after_help = examples!(
        "save",
        "save --fixes F2 F4-F6 --note 'Added the Expiry section'",
    ))]
    Save {
        /// The findings that the spec's change resolves
        #[arg(long, value_name = "F", num_args = 1..)]
        fixes: Vec<String>,
        /// A file that you deleted on purpose, so that it is not restored
        #[arg(long, value_name = "FILE")]
        forget: Vec<DocName>,
        /// What changed, and why
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
    },
}

#[derive(Subcommand)]
pub enum Finding {
    /// Raise a finding; a critical one in a review suggests a regression
    #[command(after_help = examples!("finding add 'Tokens never expire' --severity critical"))]
    Add {
        #[command(flatten)]
        body: Body,
        /// How much it matters
        #[arg(long, value_name = "S", value_parser = one_of::<Severity>(Severity::WORDS))]
        severity: Severity,
        /// In edge_cases: it implies a change of architecture
        #[expect(clippy::doc_markdown, reason = "the comment is help text")]
        #[arg(long)]
        architectural: bool,
        /// In the pre-mortem: the spec or an earlier finding covers it
        #[arg(long)]
        covered: bool,
        #[command(flatten)]
        owners: Owners,
    },
    /// Close findings
    #[command(after_help = examples!(
        "finding resolve F1-F6 F9 --as accepted --note 'Out of scope'",
    ))]
    Resolve {
        /// Labels, ranges of labels, or the ids that the reviewer gave
        #[arg(required = true, value_name = "F")]
        findings: Vec<String>,
        /// How they were dealt with
        #[arg(long = "as", value_name = "HOW", default_value = "fixed")]
        #[arg(value_parser = one_of::<Resolution>(Resolution::CHOICES))]
        resolution: Resolution,
        /// What was done
        #[arg(long, value_name = "TEXT")]
        note: Text,
    },
    /// Open resolved findings again
    #[command(after_help = examples!("finding reopen F2 --note 'The fix misses refresh tokens'"))]
    Reopen {
        /// Labels, ranges of labels, or the ids that the reviewer gave
        #[arg(required = true, value_name = "F")]
        findings: Vec<String>,
        /// Why
        #[arg(long, alias = "reason", value_name = "TEXT")]
        note: Option<Text>,
    },
    /// List the findings
    #[command(after_help = examples!("finding list --open", "finding list --at rev:1 --json"))]
    List {
        /// Only those that are not resolved
        #[arg(long)]
        open: bool,
        #[command(flatten)]
        at: At,
    },
}

#[derive(Args)]
pub struct Owners {
    /// A work unit that it belongs to; repeat for several [default: the one that you hold]
    #[arg(long = "unit", value_name = "ID", value_delimiter = ',')]
    units: Vec<String>,
}

fn rating(text: &str) -> Result<(Vector, Confidence), Invalid> {
    let (vector, value) =
        text.split_once('=').ok_or_else(|| Invalid("write it as know=0.7".into()))?;
    Ok((vector.parse()?, value.parse()?))
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        use workflow::Command::{Assess, Decide, Note, Save};
        let command = match self {
            Self::Finding(finding) => return finding.run(context),
            Self::Verdict { file } => {
                let reply = context.input.bytes(&file)?;
                return context.write_request(&Request::Verdict(reply));
            }
            Self::Decide { topic, chosen, reason, rejected, supersedes, owners } => {
                let topic = context.input.text(topic)?;
                let chosen = context.input.text(chosen)?;
                let reason = context.input.text(reason)?;
                let choice = Choice { topic, chosen, reason, rejected };
                Decide { choice, supersedes, units: owners.units }
            }
            Self::Note { body, kind, on, owners } => {
                Note { kind, text: context.input.body(body)?, findings: on, units: owners.units }
            }
            Self::Assess { phase, vectors, note } => {
                Assess { phase, vectors, note: context.input.optional(note)? }
            }
            Self::Save { fixes, forget, note } => {
                Save { fixes, forget, note: context.input.optional(note)? }
            }
        };
        context.write(command)
    }
}

impl Finding {
    fn run(self, context: &mut Context) -> Result<()> {
        use workflow::Command::{AddFinding, ReopenFindings, Resolve};
        let command = match self {
            Self::Add { body, severity, architectural, covered, owners } => {
                let report = FindingReport {
                    text: context.input.body(body)?,
                    severity: Some(severity),
                    architectural,
                    coverage: if covered { Some(Coverage::Covered) } else { None },
                    ..FindingReport::default()
                };
                AddFinding { report, units: owners.units }
            }
            Self::Resolve { findings, resolution, note } => {
                Resolve { findings, resolution, note: context.input.text(note)? }
            }
            Self::Reopen { findings, note } => {
                ReopenFindings { findings, note: context.input.optional(note)? }
            }
            Self::List { open, at } => {
                let (_, plan) = context.ledger.plan(&context.target(at))?;
                let rows: Vec<_> =
                    views::records::findings(&plan).filter(|row| !open || row.is_open()).collect();
                context.show(|| &rows, |screen, _| views::records::finding_list(screen, &rows));
                return Ok(());
            }
        };
        context.write(command)
    }
}
