//! Accounting for a plan's history, vouching for it, and taking a secret out of it.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use planlog_ledger::workflow::Code;
use planlog_ledger::{AuditScope, Error, Result, Why, variable};

use super::examples;
use crate::arguments::{At, Body, Dates, Text, Trusted};
use crate::context::Context;
use crate::views;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Explain a line of code, a file or a commit; or a finding, decision, unit or stage
    #[command(after_help = examples!("why src/token.rs:12", "why src/token.rs", "why HEAD", "why F2", "why W5"))]
    Why {
        /// PATH:LINE, PATH or a commit, in every plan; or a finding, decision, unit, stage or event
        subject: String,
        #[command(flatten)]
        at: At,
    },
    /// Show when each section of a document last changed, and what prompted it
    #[command(after_help = examples!("blame spec.md"))]
    Blame {
        /// Its name in the plan's folder [default: the spec]
        file: Option<String>,
        #[command(flatten)]
        at: At,
    },
    /// List what a reviewer should look at, in every plan, closed and deleted ones too
    #[command(after_help = examples!(
        "audit --from 2027-01-01 --to 2027-01-31 --format markdown",
        "audit --strict --since origin/main",
    ))]
    Audit {
        /// Exit 1 on anything that planlog.toml forbids
        #[arg(long)]
        strict: bool,
        /// How to print it
        #[arg(long, default_value = "text")]
        format: Format,
        #[command(flatten)]
        dates: Dates,
        #[command(flatten)]
        trusted: Trusted,
        #[command(flatten)]
        at: At,
    },
    /// Sign the plan's history so far with an SSH key
    #[command(after_help = examples!("seal", "seal --signing-key ~/.ssh/id_ed25519"))]
    Seal {
        /// The key [default: git's user.signingkey]
        #[arg(long, value_name = "FILE")]
        signing_key: Option<PathBuf>,
    },
    /// Remove a string from every plan, the store and salvage; this cannot be undone
    #[command(after_help = examples!("redact - --reason 'A password was pasted' < secret.txt"))]
    Redact {
        #[command(flatten)]
        secret: Body,
        /// Why; it is recorded
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let ledger = &context.ledger;
        match self {
            Self::Why { subject, at } => {
                match ledger.why_anything(&context.target(at), &subject)? {
                    Why::Plan(answer) => {
                        context.show(|| &answer, |screen, _| views::causes::why(screen, &answer));
                    }
                    Why::Code(answer) => {
                        context.show(|| &answer, |screen, _| views::origins::text(screen, &answer));
                    }
                }
            }
            Self::Blame { file, at } => {
                let file = match file {
                    Some(file) => file,
                    None => context.status()?.summary.position.spec_file.to_string(),
                };
                let rows = ledger.blame(&context.target(at), &file)?;
                context.show(|| &rows, |screen, _| views::causes::blame(screen, &rows));
            }
            Self::Audit { strict, format, dates, mut trusted, at } => {
                if strict && trusted.since.is_none() {
                    trusted.since = base_in_ci()?;
                }
                let scope = AuditScope {
                    target: context.target(at),
                    period: dates.into(),
                    options: trusted.options(&context.input)?,
                };
                audit(context, &scope, strict, format)?;
            }
            Self::Seal { signing_key } => {
                let writer = context.writer()?;
                let outcome =
                    ledger.seal(context.plan.as_ref(), signing_key.as_deref(), &writer)?;
                context.show_outcome(&outcome)?;
            }
            Self::Redact { secret, reason } => {
                let secret = context.input.body(secret)?;
                let reason = context.input.optional(reason)?;
                let writer = context.writer()?;
                let done =
                    ledger.redact(context.plan.as_ref(), &secret, reason.as_deref(), &writer)?;
                context.show(
                    || views::audit::redaction_json(&done),
                    |screen, _| views::audit::redaction(screen, &done),
                );
            }
        }
        Ok(())
    }
}

/// Shows the audit. If it is `strict`, this then fails on anything that the policy forbids.
fn audit(context: &mut Context, scope: &AuditScope, strict: bool, format: Format) -> Result<()> {
    let report = context.ledger.audit(scope)?;
    let failure = if strict { views::audit::failure(&report) } else { None };
    if format == Format::Json {
        context.json = true;
    }
    let view = if format == Format::Markdown { views::audit::markdown } else { views::audit::text };
    context
        .show(|| views::audit::json(&report, failure.as_ref()), |screen, _| view(screen, &report));
    failure.map_or(Ok(()), Err)
}

/// The base revision of the change that CI is checking. In CI the checkout is the change under
/// review, so the checkout must not supply its own policy.
fn base_in_ci() -> Result<Option<String>> {
    let github = variable("GITHUB_BASE_REF").map(|branch| format!("origin/{branch}"));
    let base = github.or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
    if base.is_none() && variable("CI").is_some_and(|value| value != "false") {
        let message = "in CI, the policy must come from a trusted revision";
        let hint =
            "Add `--since REV` with the base revision, or `--since HEAD` outside a pull request.";
        return Err(Error::new(Code::Usage, message, hint));
    }
    Ok(base)
}
