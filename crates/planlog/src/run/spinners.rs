//! What `run` shows on standard error while it works.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use planlog_ledger::render::text::for_terminal;

#[derive(Default)]
pub struct Spinners(MultiProgress);

impl Spinners {
    /// Adds a line with a spinner, which is shown until it is dropped.
    pub fn spinner(&self, message: String) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}")
            .expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style).with_message(message);
        let spinner = self.0.add(spinner.with_finish(ProgressFinish::AndClear));
        spinner.enable_steady_tick(Duration::from_millis(120));
        spinner
    }

    /// Prints a line above the spinners.
    pub fn say(&self, line: &str) {
        let _ = self.0.suspend(|| writeln!(io::stderr(), "{}", for_terminal(line)));
    }
}
