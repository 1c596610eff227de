//! Text and files that a command is given: as an argument, by path, or on standard input.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use clap::Args;
use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result, read_input, real_path, text_of, within_limit};

/// Where a command's files and standard input come from.
#[derive(Default)]
pub struct Input {
    /// What relative paths start from.
    pub directory: PathBuf,
    /// The text that stands in for standard input in an MCP call.
    pub stdin_text: Option<String>,
    /// Whether `stdin_text` has been read.
    pub was_text_read: Cell<bool>,
    /// The folder outside which no file may be read, if there is such a limit.
    pub confined_to: Option<PathBuf>,
    /// The files that have been read so far.
    pub files: RefCell<Vec<PathBuf>>,
}

impl Input {
    /// An argument's text, which is read from standard input if the argument is `-`.
    pub fn text(&self, Text(text): Text) -> Result<String> {
        if text == "-" { self.file_text(Path::new("-")) } else { Ok(text) }
    }

    /// As [`Self::text`], for an argument that may be left out.
    pub fn optional(&self, text: Option<Text>) -> Result<Option<String>> {
        text.map(|text| self.text(text)).transpose()
    }

    /// A command's main text, from its argument or from `--file`.
    pub fn body(&self, body: Body) -> Result<String> {
        match body.file {
            Some(file) => self.file_text(&file),
            None => Ok(self.optional(body.text)?.unwrap_or_default()),
        }
    }

    /// The bytes of a file, or of standard input if the path is `-`.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        if path == Path::new("-")
            && let Some(text) = &self.stdin_text
        {
            self.was_text_read.set(true);
            return within_limit(path, text.as_bytes().to_vec());
        }
        let path = self.path(path)?;
        let bytes = read_input(&path)?;
        // A pipe, such as a shell makes for `<(…)`, is no file that git could ignore.
        if path.is_file() && path != Path::new("-") {
            self.files.borrow_mut().push(std::path::absolute(&path).unwrap_or(path));
        }
        Ok(bytes)
    }

    /// Refuses to go on with a command that would lose an MCP call's `text`.
    pub fn require_text_read(&self) -> Result<()> {
        if self.was_text_read.get() || self.stdin_text.as_ref().is_none_or(String::is_empty) {
            return Ok(());
        }
        let message = "no `-` in the command stands for `text`, so nothing was recorded";
        let hint = "Put `-` in place of the TEXT or FILE that it is, or leave `text` out.";
        Err(Error::new(Code::Usage, message, hint))
    }

    /// Resolves a path that the caller named. An MCP server reads only inside the checkout, since
    /// the agent's host does not see what the server reads.
    pub fn path(&self, path: &Path) -> Result<PathBuf> {
        let full = if path == Path::new("-") { path.into() } else { self.directory.join(path) };
        let Some(root) = &self.confined_to else { return Ok(full) };
        let problem = if !real_path(&full).map_err(Error::io(&full))?.starts_with(root) {
            "is outside the checkout"
        } else if !full.is_file() && !full.is_dir() {
            // Reading a pipe could take for ever, and nobody is there to interrupt.
            "is not a regular file"
        } else {
            return Ok(full);
        };
        let hint = "Give `-` for the file, and its content as `text`.";
        Err(Error::new(Code::NotAllowed, format!("{} {problem}", path.display()), hint))
    }

    fn file_text(&self, path: &Path) -> Result<String> {
        text_of(&path.display().to_string(), &self.bytes(path)?)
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

// A command's main text. clap would show a doc comment here in place of the command's own.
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
