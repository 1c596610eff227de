//! The options that commands share, and the kinds of value that they take.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Args, FromArgMatches, Parser};
use planlog_format::{Invalid, Timestamp};
use planlog_ledger::{
    Error, Period, Reference, Result, Standard, read_input, text_of, within_limit,
};
use planlog_workflow::Code;

use crate::commands::Command;

/// An event-sourced planning ledger: every step of a plan is a hashed event, and its state files
/// are generated from the log.
#[derive(Parser)]
#[command(name = "planlog", version)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Parses a command line. clap copies the global options into every command that it knows, which
    /// costs more than `status` itself, so at first it is told only of the one that is named.
    pub fn read(line: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, clap::Error> {
        let line: Vec<OsString> = line.into_iter().map(Into::into).collect();
        let name = command_name(line.iter().skip(1).map(|word| word.to_string_lossy().into()));
        let quickly = || {
            let named = Command::named(&name?)?;
            let parser = Global::augment_args(clap::Command::new("planlog")).subcommand(named);
            Self::from_arg_matches_mut(&mut parser.try_get_matches_from(&line).ok()?).ok()
        };
        quickly().map_or_else(|| Self::try_parse_from(&line), Ok)
    }
}

/// The command's name among planlog's arguments, even if they do not parse.
pub fn command_name(mut words: impl Iterator<Item = String>) -> Option<String> {
    while let Some(word) = words.next() {
        match word.as_str() {
            "-C" | "-p" | "--plan" | "--actor" | "--expect" | "--key" => _ = words.next(),
            option if option.starts_with('-') => {}
            _ => return Some(word),
        }
    }
    None
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in this directory
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// The plan; needed only when several are open [env: PLANLOG_PLAN]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub plan: Option<String>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// human:NAME or agent:NAME; detected if absent. To `log`, a filter [env: PLANLOG_ACTOR]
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

impl From<Trusted> for Standard {
    fn from(Trusted { since, signers }: Trusted) -> Self {
        Self { since, signers }
    }
}

/// Text given as an argument, where `-` stands for standard input.
#[derive(Clone)]
pub struct Text(String);

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Input {
    pub fn text(&self, Text(text): Text) -> Result<String> {
        if text == "-" { self.file_text(Path::new("-")) } else { Ok(text) }
    }

    pub fn optional(&self, text: Option<Text>) -> Result<Option<String>> {
        text.map(|text| self.text(text)).transpose()
    }

    pub fn body(&self, body: Body) -> Result<String> {
        match body.file {
            Some(file) => self.file_text(&file),
            None => Ok(self.optional(body.text)?.unwrap_or_default()),
        }
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        match &self.given {
            Some(text) if path == Path::new("-") => within_limit(path, text.as_bytes().to_vec()),
            _ => read_input(&self.path(path)?),
        }
    }

    /// A path that the caller named. A server reads only inside the checkout, since the agent's
    /// host does not see what it reads.
    pub fn path(&self, path: &Path) -> Result<PathBuf> {
        let full = if path == Path::new("-") { path.into() } else { self.directory.join(path) };
        match &self.confined_to {
            Some(root) if !full.canonicalize().map_err(Error::io(&full))?.starts_with(root) => {
                let hint = "Give `-` for the file, and its content as `text`.";
                Err(Error::new(
                    Code::NotAllowed,
                    format!("{} is outside the checkout", path.display()),
                    hint,
                ))
            }
            _ => Ok(full),
        }
    }

    fn file_text(&self, path: &Path) -> Result<String> {
        text_of(&path.display().to_string(), &self.bytes(path)?)
    }
}

/// Where a command's files and standard input come from.
#[derive(Default)]
pub struct Input {
    /// What relative paths start from.
    pub directory: PathBuf,
    /// Stands in for standard input.
    pub given: Option<String>,
    pub confined_to: Option<PathBuf>,
}

/// A command's main text.
#[derive(Args)]
pub struct Body {
    /// The text, or - for standard input
    #[arg(required_unless_present = "file", allow_hyphen_values = true, value_parser = not_a_flag)]
    text: Option<Text>,
    /// Take the text from a file
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<PathBuf>,
}

/// A sentence may start with a dash, but a mistyped option must not be recorded as one.
fn not_a_flag(text: &str) -> Result<Text, &'static str> {
    let is_flag = text.len() > 1 && text.starts_with('-') && !text.contains(char::is_whitespace);
    if is_flag { Err("there is no such option") } else { Ok(Text(text.into())) }
}

/// Parses one of a closed set of words, and offers them in help and completions.
#[derive(Clone)]
pub struct Words<T>(&'static [&'static str], std::marker::PhantomData<T>);

pub fn one_of<T>(words: &'static [&'static str]) -> Words<T> {
    Words(words, std::marker::PhantomData)
}

impl<T> TypedValueParser for Words<T>
where
    T: FromStr<Err = Invalid> + std::fmt::Display + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<T, clap::Error> {
        let words = self.0;
        let parse = move |text: String| {
            let offered = text.parse().ok().filter(|word: &T| words.contains(&&*word.to_string()));
            offered.ok_or_else(|| format!("it is not one of: {}", words.join(", ")))
        };
        StringValueParser::new().try_map(parse).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}
