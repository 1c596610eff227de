//! The command line, and the options that commands share.

mod dashes;
mod input;
mod words;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use planlog_ledger::format::Timestamp;
use planlog_ledger::{Period, Reference, VerifyOptions};

pub use input::{Body, Input, Text};
pub use words::one_of;

use crate::commands::Command;

/// An event-sourced planning ledger: every step of a plan is a hashed event, and its state files
/// are generated from the log.
#[derive(Parser)]
#[command(name = "planlog", bin_name = "planlog", version)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Parses a command line, from the program's name on.
    pub fn read(line: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, clap::Error> {
        let line: Vec<OsString> = line.into_iter().map(Into::into).collect();
        if let Some(cli) = Self::read_named_command(&line) {
            return Ok(cli);
        }
        let mut parser = Self::command();
        parser.build();
        Self::try_parse_from(dashes::attach_values(&parser, &line))
    }

    /// Parses with a parser that knows only the command that the line names. clap copies the global
    /// options into every command that it knows, which costs more than `status` itself.
    fn read_named_command(line: &[OsString]) -> Option<Self> {
        let name = command_name(line.iter().skip(1).map(|word| word.to_string_lossy().into()))?;
        let named = Command::named(&name)?;
        let parser = Global::augment_args(clap::Command::new("planlog")).subcommand(named);
        let mut matches = parser.try_get_matches_from(line).ok()?;
        Self::from_arg_matches_mut(&mut matches).ok()
    }
}

/// The command's name among planlog's arguments, even if they do not parse.
pub fn command_name(mut words: impl Iterator<Item = String>) -> Option<String> {
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            return Some(word);
        }
        let takes_value = ["-C", "-p", "--plan", "--actor", "--expect", "--key"].contains(&&*word);
        if takes_value {
            words.next();
        }
    }
    None
}

#[derive(Args, Default)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in this directory
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// The plan; needed only when several are open [env: PLANLOG_PLAN]
    #[expect(clippy::doc_markdown, reason = "the comment is help text")]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub plan: Option<String>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// human:NAME or agent:NAME; detected if absent. To `log`, a filter [env: PLANLOG_ACTOR]
    #[expect(clippy::doc_markdown, reason = "the comment is help text")]
    #[arg(long, global = true)]
    pub actor: Option<String>,
    /// Refuse a write unless the plan's head is this event
    #[arg(long, global = true, value_name = "HEAD")]
    pub expect: Option<String>,
    /// Name a write, so that a retry adds nothing
    #[arg(long, global = true, value_name = "K")]
    pub key: Option<String>,
    /// Record text although it looks like a credential
    #[arg(long, global = true)]
    pub not_a_secret: bool,
    /// Record the text of a given file although git ignores it
    #[arg(long, global = true)]
    pub share_ignored: bool,
}

#[derive(Args)]
pub struct At {
    /// As of an event number, an id prefix, a time, rev:N or stage:NAME
    #[arg(long, value_name = "REF")]
    pub at: Option<Reference>,
}

#[derive(Args)]
pub struct Dates {
    /// Only from this day or time on, in UTC unless it says otherwise
    #[arg(long, value_name = "TIME")]
    from: Option<Timestamp>,
    /// Only up to the end of this day or time
    #[arg(long, value_name = "TIME", value_parser = Timestamp::end_of)]
    to: Option<Timestamp>,
}

impl From<Dates> for Period {
    fn from(Dates { from, to }: Dates) -> Self {
        Self { from, to }
    }
}

#[derive(Args)]
pub struct Trusted {
    /// A git revision to trust; policy and signers are then taken from it
    #[arg(long, alias = "base", value_name = "REV")]
    pub since: Option<String>,
    /// An allowed-signers file for seals [default: from planlog.toml, else from git's settings]
    #[arg(long, alias = "allowed-signers", value_name = "FILE")]
    signers: Option<PathBuf>,
}

impl Trusted {
    pub fn options(self, input: &Input) -> planlog_ledger::Result<VerifyOptions> {
        let signers = self.signers.map(|file| input.path(&file)).transpose()?;
        Ok(VerifyOptions { since: self.since, signers })
    }
}
