//! Output, gathered before it is printed. All text passes through one filter here, so nothing
//! from a plan can reach a terminal as an escape sequence.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use planlog_ledger::render::text::for_terminal;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

/// The output for one stream.
#[derive(Default)]
pub struct Screen {
    bytes: Vec<u8>,
    /// Where each style's escape sequence goes, if the output is to have colour.
    styles: Vec<(usize, Style)>,
}

impl Screen {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Adds text to the current line, with its control characters spelt out.
    pub fn text(&mut self, text: impl Display) -> &mut Self {
        self.bytes.extend(for_terminal(&text.to_string()).bytes());
        self
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.styles.push((self.bytes.len(), style));
        self.text(text);
        self.styles.push((self.bytes.len(), PLAIN));
        self
    }

    /// Adds text and ends the line. Further lines of `text` are indented, so that a user's text
    /// cannot pass for a line of planlog's own.
    pub fn line(&mut self, text: impl Display) {
        self.text(text.to_string().replace('\n', "\n      ")).end();
    }

    /// Ends the current line.
    pub fn end(&mut self) {
        self.bytes.push(b'\n');
    }

    /// Adds a blank line, if the previous line has been ended.
    pub fn blank(&mut self) -> &mut Self {
        self.end();
        self
    }

    /// A blank line, then a title.
    pub fn heading(&mut self, title: impl Display) -> &mut Self {
        self.blank().styled(BOLD, title).blank()
    }

    /// Adds a value as one line of JSON.
    pub fn json(&mut self, value: &impl serde::Serialize) {
        serde_json::to_writer(&mut self.bytes, value).expect("output serialises");
        self.end();
    }

    /// Adds a file's bytes. They are exact, unless they go to a terminal, which could act on them.
    pub fn file(&mut self, bytes: &[u8]) {
        if io::stdout().is_terminal() {
            self.text(String::from_utf8_lossy(bytes));
        } else {
            self.bytes.extend(bytes);
        }
    }

    /// The text so far, without styles.
    pub fn plain(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// Writes the output, with colour if the stream and the environment want colour.
    pub fn print(&self, mut stream: impl RawStream + AsLockedWrite) -> io::Result<()> {
        if self.styles.is_empty() || AutoStream::choice(&stream) == ColorChoice::Never {
            stream.write_all(&self.bytes)?;
            return stream.flush();
        }
        let mut coloured = Vec::new();
        let mut copied_to = 0;
        for &(position, style) in &self.styles {
            coloured.extend(&self.bytes[copied_to..position]);
            write!(coloured, "{}{style}", anstyle::Reset)?;
            copied_to = position;
        }
        coloured.extend(&self.bytes[copied_to..]);
        let mut stream = AutoStream::always(stream);
        stream.write_all(&coloured)?;
        stream.flush()
    }
}
